//! Which nodes suit a pod by their labels, taints and conditions. This does not depend on the other pods.

use crate::model::affinity::{NodeAffinity, Toleration};
use crate::model::node::{Node, Taint};
use crate::model::placement::{blocking_taint, may_run, selects, tolerates};
use crate::model::pod_spec::PodSpec;
use crate::model::selector::Labels;

/// The parts of a pod spec on which its [`Eligibility`] depends.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct NodeConstraints(String, Labels, NodeAffinity, Vec<Toleration>);

impl NodeConstraints {
    pub fn of(spec: &PodSpec) -> Self {
        let affinity = spec.affinity.node_affinity.clone();
        Self(spec.node_name.clone(), spec.node_selector.clone(), affinity, spec.tolerations.clone())
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct NodeEligibility {
    /// The pod passes the filters for cordons, node name, node affinity and taints.
    pub admitted: bool,
    pub selected: bool,
    pub tolerated: bool,
    /// The number of PreferNoSchedule taints that the pod does not tolerate.
    pub soft_taints: u16,
    /// The sum of the weights of the preferred node affinity terms that the node matches.
    pub preference: i32,
}

pub struct Eligibility {
    pub(super) nodes: Vec<NodeEligibility>,
    /// Whether we want a replica on each node. This is stricter than the scheduler, which ignores node conditions.
    pub usable: Vec<bool>,
    pub usable_nodes: usize,
}

impl Eligibility {
    pub(super) fn new(spec: &PodSpec, nodes: &[Node]) -> Self {
        let cordon =
            Taint { key: "node.kubernetes.io/unschedulable".into(), effect: "NoSchedule".into(), ..Taint::default() };
        let ignores_cordon = tolerates(spec, &cordon);
        let judge = |node: &Node| {
            let soft = node.taints.iter().filter(|taint| taint.effect == "PreferNoSchedule" && !tolerates(spec, taint));
            let preferred = spec.affinity.node_affinity.preferred.iter().filter(|term| term.preference.matches(node));
            NodeEligibility {
                admitted: (!node.unschedulable || ignores_cordon) && may_run(spec, node).is_ok(),
                selected: selects(spec, node).is_ok(),
                tolerated: blocking_taint(spec, node).is_none(),
                soft_taints: soft.count().try_into().unwrap_or(u16::MAX),
                preference: preferred.map(|term| term.weight.clamp(0, 100)).sum(),
            }
        };
        let judged: Vec<_> = nodes.iter().map(judge).collect();
        let is_usable =
            |(node, judged): (&Node, &NodeEligibility)| judged.admitted && node.is_ready() && !node.unschedulable;
        let usable: Vec<_> = nodes.iter().zip(&judged).map(is_usable).collect();
        Self { nodes: judged, usable_nodes: usable.iter().filter(|usable| **usable).count(), usable }
    }
}
