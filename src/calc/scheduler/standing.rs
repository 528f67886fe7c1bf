//! How each node stands with a pod, whatever else runs there.

use super::NodeId;
use crate::model::affinity::{NodeAffinity, Toleration};
use crate::model::node::{Node, Taint};
use crate::model::placement::{blocking_taint, may_run, selects, tolerates};
use crate::model::pod_spec::PodSpec;
use crate::model::selector::Labels;

/// The parts of a spec on which a [`Standing`] depends.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Wishes(String, Labels, NodeAffinity, Vec<Toleration>);

impl Wishes {
    pub fn of(spec: &PodSpec) -> Self {
        let affinity = spec.affinity.node_affinity.clone();
        Self(spec.node_name.clone(), spec.node_selector.clone(), affinity, spec.tolerations.clone())
    }
}

pub(super) struct NodeStanding {
    pub admitted: bool,
    pub selected: bool,
    pub tolerated: bool,
    ready: bool,
    /// Untolerated PreferNoSchedule taints.
    pub soft_taints: u16,
    /// The weights of the preferred terms that the node matches.
    pub preference: i32,
}

pub struct Standing {
    pub(super) nodes: Vec<NodeStanding>,
    pub usable_nodes: usize,
}

impl Standing {
    pub(super) fn new(spec: &PodSpec, nodes: &[Node]) -> Self {
        let cordon =
            Taint { key: "node.kubernetes.io/unschedulable".into(), effect: "NoSchedule".into(), ..Taint::default() };
        let ignores_cordon = tolerates(spec, &cordon);
        let judge = |node: &Node| {
            let soft = node.taints.iter().filter(|taint| taint.effect == "PreferNoSchedule" && !tolerates(spec, taint));
            let preferred = spec.affinity.node_affinity.preferred.iter().filter(|term| term.preference.matches(node));
            NodeStanding {
                admitted: (!node.unschedulable || ignores_cordon) && may_run(spec, node).is_ok(),
                selected: selects(spec, node).is_ok(),
                tolerated: blocking_taint(spec, node).is_none(),
                ready: node.is_ready() && !node.unschedulable,
                soft_taints: soft.count().try_into().unwrap_or(u16::MAX),
                preference: preferred.map(|term| term.weight.clamp(0, 100)).sum(),
            }
        };
        let mut standing = Self { nodes: nodes.iter().map(judge).collect(), usable_nodes: 0 };
        standing.usable_nodes = (0..nodes.len()).filter(|node| standing.is_usable(*node)).count();
        standing
    }

    /// Whether a replica belongs there. The scheduler is less choosy: it does not read a node's conditions.
    pub fn is_usable(&self, node: NodeId) -> bool {
        self.nodes[node].admitted && self.nodes[node].ready
    }
}
