//! What applies where the rules say nothing. It is stored with them, so a later release cannot change their sizes.

use serde::{Deserialize, Serialize};

use super::amount::Share;
use crate::model::usage::PerResource;

pub const DEFAULT_GROUP_BY: &str = "node.kubernetes.io/instance-type";

/// The defaults stay apart from the config because they are weaker than anything that it names. The shares and the
/// bounds are those of the preset, and apply only under it. Such a bound gives way to a given one, and such a limit is
/// set only where the manifest has one.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Defaults {
    pub group_by: String,
    pub request: Share,
    pub limit: Share,
    /// The bounds are in millicores and bytes.
    pub min: PerResource<i64>,
    pub max: PerResource<i64>,
    pub go_mem_limit: Share,
    /// The pod slots of a group whose `allocatable` leaves them out.
    pub pods: i64,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            group_by: DEFAULT_GROUP_BY.into(),
            request: Share::percent(2),
            limit: Share::percent(5),
            min: PerResource { cpu: 100, memory: 180 << 20 },
            max: PerResource { cpu: 2000, memory: 4 << 30 },
            go_mem_limit: Share::percent(80),
            pods: 110,
        }
    }
}
