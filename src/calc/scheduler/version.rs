//! The release of Kubernetes whose scheduler is modelled.

use std::fmt;

use crate::model::node::Node;

/// A minor release of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Version(pub u32);

impl Version {
    /// A newer scheduler is taken to behave like this one.
    pub const NEWEST_MODELLED: Self = Self(36);
    /// The version that is assumed when nothing tells.
    pub const ASSUMED: Self = Self(34);

    /// A kubelet may not be newer than the control plane, so the newest one is the best guess at its version.
    pub fn of_newest_kubelet(nodes: &[Node]) -> Option<Self> {
        nodes.iter().filter_map(Node::kubelet_minor).max().map(Self)
    }

    /// Whether NodeResourcesBalancedAllocation scores how a pod changes a node's balance, and not the balance itself.
    pub(super) fn scores_change_of_balance(self) -> bool {
        self >= Self(36)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}
