//! From an object up to its root controller.

mod chain;
mod index;

pub use chain::{Chain, Link, State};
pub use index::OwnerIndex;

use crate::model::kind;
use crate::model::object::Owner;

/// Real chains have up to five.
const MOST_LINKS: usize = 32;

/// A static pod's mirror names its node as its controller. Nothing is above a node.
fn is_node(owner: &Owner) -> bool {
    kind::NODE.is(&owner.api_version, &owner.kind)
}

/// Whether the object of this name is the one meant, and not a successor. Manifests have no UIDs.
fn is_meant(owner: &Owner, uid: &str) -> bool {
    owner.uid.is_empty() || uid.is_empty() || owner.uid == uid
}
