//! Whether a pod may run on a node, without regard to free resources.

use std::fmt;

use super::affinity::Toleration;
use super::node::{Node, Taint};
use super::pod_spec::PodSpec;

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal<'a> {
    OtherNode,
    NodeSelector { key: &'a str, value: &'a str },
    NodeAffinity,
    Taint(&'a Taint),
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherNode => f.write_str("nodeName names another node"),
            Self::NodeSelector { key, value } => write!(f, "lacks the label {key}={value}"),
            Self::NodeAffinity => f.write_str("does not match the node affinity"),
            Self::Taint(taint) => write!(f, "has the taint {taint}"),
        }
    }
}

/// Upstream: the NodeName, NodeAffinity and TaintToleration filters.
pub fn may_run<'a>(spec: &'a PodSpec, node: &'a Node) -> Result<(), Refusal<'a>> {
    if !spec.node_name.is_empty() && spec.node_name != node.name {
        return Err(Refusal::OtherNode);
    }
    selects(spec, node)?;
    match blocking_taint(spec, node) {
        Some(taint) => Err(Refusal::Taint(taint)),
        None => Ok(()),
    }
}

/// Upstream: `nodeaffinity.RequiredNodeAffinity.Match`.
pub fn selects<'a>(spec: &'a PodSpec, node: &Node) -> Result<(), Refusal<'a>> {
    if let Some((key, value)) = spec.node_selector.iter().find(|(key, value)| node.labels.get(*key) != Some(value)) {
        return Err(Refusal::NodeSelector { key, value });
    }
    match &spec.affinity.node_affinity.required {
        Some(required) if !required.matches(node) => Err(Refusal::NodeAffinity),
        _ => Ok(()),
    }
}

pub fn blocking_taint<'a>(spec: &PodSpec, node: &'a Node) -> Option<&'a Taint> {
    node.taints.iter().find(|taint| taint.effect != "PreferNoSchedule" && !tolerates(spec, taint))
}

pub fn tolerates(spec: &PodSpec, taint: &Taint) -> bool {
    spec.tolerations.iter().any(|toleration| toleration.tolerates(taint))
}

/// Adds the tolerations that the DaemonSet controller gives its pods. Upstream: `AddOrUpdateDaemonPodTolerations`.
pub fn as_daemon(mut spec: PodSpec) -> PodSpec {
    let always = [
        ("not-ready", "NoExecute"),
        ("unreachable", "NoExecute"),
        ("disk-pressure", "NoSchedule"),
        ("memory-pressure", "NoSchedule"),
        ("pid-pressure", "NoSchedule"),
        ("unschedulable", "NoSchedule"),
    ];
    let network = spec.host_network.then_some(("network-unavailable", "NoSchedule"));
    spec.tolerations.extend(always.into_iter().chain(network).map(|(name, effect)| Toleration {
        key: format!("node.kubernetes.io/{name}"),
        operator: "Exists".into(),
        value: String::new(),
        effect: effect.into(),
    }));
    spec
}
