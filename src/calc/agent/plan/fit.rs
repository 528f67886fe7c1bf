//! Where a new size does not fit beside what a node already runs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::diff::Diff;
use super::room::{pods_by_node, short_by, shortfall};
use crate::calc::risks::{Consent, Risks};
use crate::model::object::Meta;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::resources::{Resources, as_amounts};
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

/// A node that has no room for its new pod.
#[derive(Debug, Serialize)]
pub struct Misfit {
    pub node: String,
    #[serde(serialize_with = "as_amounts")]
    pub short: Resources,
    /// The scheduler would evict pods of a lower priority to make room.
    pub preempts: bool,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.preempts { "it would preempt other pods" } else { "its pod would stay Pending" };
        write!(f, "{} is {}: {outcome}", self.node, short_by(&self.short))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    metadata: Meta,
    value: i32,
    global_default: bool,
    preemption_policy: String,
}

/// The priority below which the pod preempts others. Returns `None` if it never preempts.
fn preempts_below(spec: &PodSpec, classes: &[PriorityClass]) -> Option<i32> {
    let name = spec.priority_class_name.as_str();
    match (
        classes.iter().find(|class| if name.is_empty() { class.global_default } else { class.metadata.name == name }),
        name,
    ) {
        (Some(class), _) => (class.preemption_policy != "Never").then_some(class.value),
        (None, "") => Some(0),
        (None, "system-cluster-critical") => Some(2_000_000_000),
        // A class that could not be read is taken for the highest, system-node-critical.
        (None, _) => Some(2_000_001_000),
    }
}

/// `all_pods` are those of every namespace.
pub fn misfits(diff: &Diff, nodes: &Snapshot, all_pods: &[Pod], classes: &[PriorityClass]) -> Vec<Misfit> {
    let (state, by_node) = (&diff.state, pods_by_node(all_pods));
    let is_agent = |pod: &Pod| {
        *pod.namespace == state.namespace
            && state.pods.binary_search_by(|agent_pod| agent_pod.name.cmp(&pod.name)).is_ok()
            && state.agent.has(pod)
    };
    let mut misfits = Vec::new();
    for change in diff.daemon_sets.iter().filter(|change| diff.creates_pods(change)) {
        let (Some(daemon_set), Some(spec)) = (change.wanted_daemon_set(), change.new_pod()) else { continue };
        let (requests, priority) = (spec.effective().requests, preempts_below(spec, classes));
        for node in change.nodes().iter().filter_map(|name| nodes.node(name)) {
            let mut staying = by_node.get(node.name.as_str()).cloned().unwrap_or_default();
            // The old agent makes room, unless the new one surges beside it.
            staying.retain(|pod| daemon_set.strategy.surges() || !is_agent(pod));
            let short = shortfall(node, staying.iter().copied(), &requests);
            if short.is_empty() {
                continue;
            }
            let preempts = priority.is_some_and(|priority| {
                let not_preemptible = staying.iter().copied().filter(|pod| pod.spec.priority.unwrap_or(0) >= priority);
                shortfall(node, not_preemptible, &requests).is_empty()
            });
            misfits.push(Misfit { node: node.name.clone(), short, preempts });
        }
    }
    misfits.sort_by(|a, b| a.node.cmp(&b.node));
    misfits
}

pub fn require_force_for_preemption(misfits: &[Misfit], risks: &mut Risks) {
    let nodes = some_of(misfits.iter().filter(|misfit| misfit.preempts).map(|misfit| &misfit.node));
    if !nodes.is_empty() {
        let message = format!("to fit, the agent would preempt other pods on {nodes}");
        risks.require(Consent::Force, message, "make room there or choose a smaller size, or accept it with --force");
    }
}
