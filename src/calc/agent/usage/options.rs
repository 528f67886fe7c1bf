//! What the user can change about the method.

use super::room::FreeRoom;
use crate::calc::agent::rules::file::ConfigFile;
use crate::model::usage::PerResource;

#[derive(Clone)]
pub struct Options {
    /// Whether a node group can grow from no nodes, which bears on the method.
    pub scales_from_zero: bool,
    /// What a request adds to the need, such as 0.1.
    pub margin: PerResource<f64>,
    /// Nodes of one size count as measured once their history covers this many hours.
    pub min_hours: f64,
    pub lowers_limits: bool,
    pub adds_limits: bool,
    /// The only label to group by.
    pub group_by: Option<String>,
    /// What a core and a GiB cost for an hour, where the user has said so.
    pub prices: PerResource<Option<f64>>,
    /// The config that an earlier run printed.
    pub previous: Option<ConfigFile>,
    /// Whether the sizes are for an output that has no groups.
    pub has_one_size: bool,
    /// Whether a request may rise where the room is not known. `apply` checks a config again, and nothing checks a patch.
    pub trusts_room: bool,
    /// It is read only if some agent must have one size. `None` if it is not known.
    pub room: Option<FreeRoom>,
}
