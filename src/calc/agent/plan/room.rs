//! One count of the room on each node, for all the agents of a run.

use std::collections::BTreeMap;

use super::observed::{Observed, PriorityClass};
use super::pod_change::{Misfit, PodAction, PodChange};
use crate::calc::agent::installed::state::AgentState;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::resources::{PODS, Resources};

/// The priority of system-cluster-critical. From here on, a kubelet takes a pod for critical.
pub const CRITICAL_PRIORITY: i32 = 2_000_000_000;

pub const MAKE_ROOM_HINT: &str = "--make-room moves other pods away, where they have somewhere to go";

pub struct Room<'a> {
    /// The pods that hold room, by node name.
    pods: BTreeMap<&'a str, Vec<&'a Pod>>,
    classes: &'a [PriorityClass],
    /// What the agents that were planned so far add to each node. What they give back is not counted, since one of
    /// them may fail.
    growth: BTreeMap<String, Resources>,
}

/// What a pod takes of a node: its requests, and one of the node's pods.
pub fn requests(spec: &PodSpec) -> Resources {
    with_slot(spec.effective().requests)
}

fn with_slot(mut requests: Resources) -> Resources {
    requests.set(PODS, Quantity::from_amount(PODS, 1));
    requests
}

/// What the node lacks for `asked`, beside `taken`. Upstream: `noderesources.Fits`.
pub fn shortfall(node: &Node, mut taken: Resources, asked: &Resources) -> Resources {
    taken.add(asked);
    let is_asked =
        |resource: &str| asked.amount(resource) > 0 && (resource != PODS || node.allocatable.get(PODS).is_some());
    taken.beyond(&node.allocatable).iter().filter(|(resource, _)| is_asked(resource)).collect()
}

/// The room that the node must have free for this pod's change. With `surges`, a new pod starts beside the old one.
pub fn needed(change: &PodChange, surges: bool) -> Resources {
    let (mut peak, held) = change.peak(requests);
    if change.action == PodAction::Skip && change.misfit.is_some() {
        peak.raise_to(&requests(&change.after));
    }
    if change.is_bound() && !(surges && change.restarts()) { peak.beyond(&held) } else { peak }
}

impl<'a> Room<'a> {
    pub fn new(observed: &'a Observed) -> Self {
        let mut pods = BTreeMap::<_, Vec<_>>::new();
        for pod in observed.all_pods.known().iter().filter(|pod| pod.is_active()) {
            let node = observed.moved.get(&pod.uid).map(String::as_str).or(pod.node_name());
            node.into_iter().for_each(|node| pods.entry(node).or_default().push(pod));
        }
        Self { pods, classes: observed.priority_classes.known(), growth: BTreeMap::new() }
    }

    /// Says whether the pod and its successor fit. With `surges`, a new pod starts beside the old one.
    pub fn misfit(&self, change: &PodChange, node: &Node, state: &AgentState, surges: bool) -> Option<Misfit> {
        let (mut asked, held) = change.peak(requests);
        let is_scheduled_anew = change.restarts() || change.action == PodAction::Create;
        if !is_scheduled_anew {
            let growing = asked.beyond(&held);
            asked = asked.iter().filter(|(resource, _)| growing.get(resource).is_some()).collect();
        }
        if asked.is_empty() {
            return None;
        }
        let makes_room = |pod: &Pod| {
            let is_agent =
                || state.pods.binary_search_by(|own| own.name.cmp(&pod.name)).is_ok() && state.agent.has(pod);
            !(surges && is_scheduled_anew) && *pod.namespace == state.namespace && is_agent()
        };
        let short_beside = |lowest_priority: i32| {
            let mut taken = self.growth.get(&node.name).cloned().unwrap_or_default();
            for pod in self.pods.get(node.name.as_str()).into_iter().flatten() {
                if !makes_room(pod) && pod.spec.priority.unwrap_or(0) >= lowest_priority {
                    taken.add(&with_slot(pod.effective().requests));
                }
            }
            shortfall(node, taken, &asked)
        };
        let short = Some(short_beside(i32::MIN)).filter(|short| !short.is_empty())?;
        let preempts = self.preempts_below(&change.next).is_some_and(|priority| short_beside(priority).is_empty());
        Some(Misfit { node: node.name.clone(), short, preempts })
    }

    /// Counts what one agent's plan adds, for the agents that follow it.
    pub fn reserve(&mut self, changes: &[PodChange]) {
        for change in changes.iter().filter(|change| change.is_touched()) {
            self.growth.entry(change.node.clone()).or_default().add(&needed(change, false));
        }
    }

    /// The priority below which the pod preempts others. Returns `None` if it never preempts.
    pub fn preempts_below(&self, spec: &PodSpec) -> Option<i32> {
        let name = spec.priority_class_name.as_str();
        let is_its =
            |class: &&PriorityClass| if name.is_empty() { class.global_default } else { class.metadata.name == name };
        match (self.classes.iter().find(is_its), name) {
            (Some(class), _) => (class.preemption_policy != "Never").then_some(class.value),
            (None, "") => Some(0),
            (None, "system-cluster-critical") => Some(CRITICAL_PRIORITY),
            // A class that could not be read is taken for the highest, system-node-critical.
            (None, _) => Some(CRITICAL_PRIORITY + 1000),
        }
    }
}
