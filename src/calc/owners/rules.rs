//! The rules for following an owner reference, which a chain and an index share.

use crate::model::kind;
use crate::model::object::Owner;

/// The longest chain that is followed. Real chains have up to five links.
pub const MOST_LINKS: usize = 32;

/// The mirror of a static pod names its node as its controller. A chain ends there.
pub fn is_node(owner: &Owner) -> bool {
    kind::NODE.is(&owner.api_version, &owner.kind)
}

/// Whether the object with this UID is the owner, and not a later object of the same name. Manifests have no UIDs.
pub fn uid_matches(owner: &Owner, uid: &str) -> bool {
    owner.uid.is_empty() || uid.is_empty() || owner.uid == uid
}
