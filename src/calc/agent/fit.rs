//! Where a new size does not fit beside what a node already runs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::step::Action;
use crate::model::node::Node;
use crate::model::object::Meta;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::{Quantity, approximate};
use crate::model::resources::{PODS, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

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

pub fn short_by(short: &Resources) -> String {
    let amounts: Vec<_> = short
        .iter()
        .map(|(resource, amount)| format!("{} {resource}", approximate(resource, amount.amount(resource))))
        .collect();
    format!("short by {}", amounts.join(" and "))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    metadata: Meta,
    value: i32,
    global_default: bool,
    preemption_policy: String,
}

/// The priority below which the pod preempts others; none if it never does.
fn preempts_below(spec: &PodSpec, classes: &[PriorityClass]) -> Option<i32> {
    let name = spec.priority_class_name.as_str();
    match (
        classes.iter().find(|class| if name.is_empty() { class.global_default } else { class.metadata.name == name }),
        name,
    ) {
        (Some(class), _) => (class.preemption_policy != "Never").then_some(class.value),
        (None, "") => Some(0),
        (None, "system-cluster-critical") => Some(2_000_000_000),
        // A class that cannot be read may be any.
        (None, _) => Some(2_000_001_000),
    }
}

pub fn pods_by_node(pods: &[Pod]) -> BTreeMap<&str, Vec<&Pod>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for (node, pod) in pods.iter().filter(|pod| pod.is_active()).filter_map(|pod| Some((pod.node_name()?, pod))) {
        by_node.entry(node).or_default().push(pod);
    }
    by_node
}

/// What the node lacks for one more pod with these requests, beside `others`. Upstream: `noderesources.Fits`.
pub fn shortfall<'a>(node: &Node, others: impl IntoIterator<Item = &'a Pod>, requests: &Resources) -> Resources {
    let one_pod = Resources::from_iter([(PODS, Quantity::from_amount(PODS, 1))]);
    let mut total = requests.clone();
    total.add(&one_pod);
    let asked = total.clone();
    for pod in others {
        total.add(&pod.effective().requests);
        total.add(&one_pod);
    }
    let asked = asked.iter().filter(|(resource, amount)| {
        *amount > Quantity::ZERO && (*resource != PODS || node.allocatable.get(PODS).is_some())
    });
    let short = asked.map(|(resource, _)| {
        (resource, total.get(resource).unwrap_or_default() - node.allocatable.get(resource).unwrap_or_default())
    });
    short.filter(|(_, short)| *short > Quantity::ZERO).collect()
}

impl Plan {
    /// The DaemonSets that will make new pods.
    pub fn making_pods(&self) -> impl Iterator<Item = &super::split::Part> {
        let changed = self.daemon_sets.iter().filter(|step| step.action != Action::Unchanged);
        let making = changed.filter(|step| {
            step.restarts > 0 || !step.holds && step.live.is_none() || self.original.strategy.is_on_delete()
        });
        making.filter_map(|step| step.part.as_ref()).filter(|part| !part.nodes.is_empty())
    }

    /// `all_pods` are those of every namespace.
    pub fn misfits(&self, nodes: &Snapshot, all_pods: &[Pod], classes: &[PriorityClass]) -> Vec<Misfit> {
        let by_node = pods_by_node(all_pods);
        let is_agent = |pod: &Pod| {
            *pod.namespace == self.state.namespace
                && self.state.pods.binary_search_by(|own| own.name.cmp(&pod.name)).is_ok()
                && self.state.family.has(pod)
        };
        let mut misfits = Vec::new();
        for part in self.making_pods() {
            let spec = &part.daemon_set.template.spec;
            let (requests, priority) = (spec.effective().requests, preempts_below(spec, classes));
            for node in part.nodes.iter().filter_map(|name| nodes.node(name)) {
                // The old agent makes room, unless the new one surges beside it.
                let staying = || {
                    by_node
                        .get(node.name.as_str())
                        .into_iter()
                        .flatten()
                        .copied()
                        .filter(|pod| part.daemon_set.strategy.surges() || !is_agent(pod))
                };
                let short = shortfall(node, staying(), &requests);
                if !short.is_empty() {
                    let safe = |priority| staying().filter(move |pod| pod.spec.priority.unwrap_or(0) >= priority);
                    let preempts =
                        priority.is_some_and(|priority| shortfall(node, safe(priority), &requests).is_empty());
                    misfits.push(Misfit { node: node.name.clone(), short, preempts });
                }
            }
        }
        misfits.sort_by(|a, b| a.node.cmp(&b.node));
        misfits
    }
}
