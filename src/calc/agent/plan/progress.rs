//! How far each of the agent's DaemonSets has rolled, counted from its pods as its controller counts.
//!
//! A DaemonSet's status would be cheaper to read, but it lags, and it counts a terminating pod as available.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde_json::Value;

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::installed::pods::{GENERATION_LABEL, current_revision, node_of, revision_of, why_no_agent};
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::model::workload::UpdateStrategy;

const NODE_IS_NOT_READY: &str = "the node is not Ready";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeState {
    /// It has an available pod of the current template.
    UpToDate,
    /// It has an available pod of an earlier template, and no other.
    Outdated,
    /// It has an available pod of an earlier template, and a new one beside it that is not available yet.
    Surging,
    /// It has only a pod of an earlier template, which is not available. Replacing that one takes nothing away.
    OutdatedAndUnavailable,
    /// Its pod is missing, terminating, or new and not available.
    Unavailable,
    /// It is dead, and its pod is stuck terminating since before a handover. No DaemonSet adopts such a pod, so no
    /// controller counts this node any more. We do, as the original's controller would have.
    Abandoned,
}

#[derive(Clone, Debug)]
pub struct NodeProgress {
    pub name: String,
    pub is_ready: bool,
    pub state: NodeState,
    /// Why it waits for a pod. Empty if it does not.
    pub cause: String,
}

#[derive(Clone, Debug)]
pub struct GroupProgress {
    pub daemon_set: DaemonSet,
    pub nodes: Vec<NodeProgress>,
    /// How many nodes should run its pod. A percentage in its update strategy is a share of these.
    pub desired: usize,
}

impl GroupProgress {
    pub fn count(&self, state: NodeState) -> usize {
        self.nodes.iter().filter(|node| node.state == state).count()
    }

    /// How many pods the controller replaces at once under this strategy, at the least and at the most.
    /// The two differ if it has yet to count a node that has joined or died, or if we have.
    pub fn pods_at_once(&self, strategy: &UpdateStrategy) -> RangeInclusive<usize> {
        let [ours, theirs] =
            [self.desired, self.daemon_set.status.desired_number_scheduled].map(|nodes| strategy.pods_at_once(nodes));
        ours.min(theirs)..=ours.max(theirs)
    }

    /// The nodes that the controller counts against its allowance.
    pub fn disrupted_nodes(&self, surges: bool) -> impl Iterator<Item = &NodeProgress> {
        self.nodes.iter().filter(move |node| match node.state {
            NodeState::Surging => surges,
            NodeState::OutdatedAndUnavailable | NodeState::Unavailable => !surges,
            NodeState::UpToDate | NodeState::Outdated | NodeState::Abandoned => false,
        })
    }

    /// How many nodes use up the budget without the controller's knowing.
    pub fn abandoned(&self, surges: bool) -> usize {
        if surges { 0 } else { self.count(NodeState::Abandoned) }
    }

    pub fn disrupted(&self, surges: bool) -> usize {
        let by_pods = self.disrupted_nodes(surges).count();
        // Whether `minReadySeconds` has passed depends on the clock, and the controller's may differ from ours.
        if surges || self.daemon_set.min_ready.is_zero() { by_pods } else { by_pods.max(self.daemon_set.unavailable()) }
    }
}

pub fn observe(
    agent: &InstalledAgent,
    pods: &[Pod],
    revisions: &[Value],
    nodes: &Snapshot,
    now: Timestamp,
) -> Vec<GroupProgress> {
    let members = agent.members.iter().filter(|member| !member.is_terminating());
    members.map(|member| observe_group(member, pods, revisions, nodes, now)).collect()
}

fn observe_group(
    daemon_set: &DaemonSet,
    pods: &[Pod],
    revisions: &[Value],
    nodes: &Snapshot,
    now: Timestamp,
) -> GroupProgress {
    // The controller counts the nodes that should run its pod, and any other node that still has one.
    let should_run = nodes.nodes.iter().filter(|node| daemon_set.may_run(node));
    let mut pods_by_node: BTreeMap<&str, Vec<&Pod>> = should_run.map(|node| (node.name.as_str(), Vec::new())).collect();
    let desired = pods_by_node.len();
    for pod in pods.iter().filter(|pod| pod.is_active() && daemon_set.owns(pod)) {
        // A surge replaces no pod on a node that could not take a second one.
        let is_skipped =
            daemon_set.strategy.surges() && nodes.node(node_of(pod)).is_some_and(|node| !daemon_set.may_run(node));
        if !is_skipped {
            pods_by_node.entry(node_of(pod)).or_default().push(pod);
        }
    }
    let revision = current_revision(daemon_set, revisions);
    let generation = daemon_set.object.annotation(TEMPLATE_GENERATION);
    let is_new = |pod: &Pod| {
        revision.is_some() && revision_of(pod) == revision
            || generation.is_some() && pod.labels.get(GENERATION_LABEL).map(String::as_str) == generation
    };
    let is_available = |pod: &&Pod| {
        let has_been_ready = |since: Timestamp| {
            now.duration_since(since).try_into().is_ok_and(|length: std::time::Duration| length >= daemon_set.min_ready)
        };
        pod.ready && (daemon_set.min_ready.is_zero() || pod.ready_changed.is_none_or(has_been_ready))
    };

    let mut progress = Vec::new();
    for (name, pods) in pods_by_node {
        let terminating = pods.iter().copied().find(|pod| pod.terminating);
        let (new, old): (Vec<&Pod>, Vec<&Pod>) =
            pods.into_iter().filter(|pod| !pod.terminating).partition(|pod| is_new(pod));
        let state = match (new.iter().any(is_available), old.iter().any(is_available)) {
            (true, _) => NodeState::UpToDate,
            (false, true) if new.is_empty() => NodeState::Outdated,
            (false, true) => NodeState::Surging,
            (false, false) if new.is_empty() && !old.is_empty() => NodeState::OutdatedAndUnavailable,
            (false, false) => NodeState::Unavailable,
        };
        // A node that is missing from the list has only just joined, or has just left.
        let is_ready = nodes.node(name).is_none_or(|node| node.is_ready());
        let cause = match state {
            NodeState::UpToDate | NodeState::Outdated => String::new(),
            _ if !is_ready => NODE_IS_NOT_READY.to_owned(),
            _ => why_no_agent(Some(daemon_set.name()), new.first().or(old.first()).copied().or(terminating)),
        };
        progress.push(NodeProgress { name: name.to_owned(), is_ready, state, cause });
    }
    for node in
        pods.iter().filter(|pod| pod.terminating && revision_of(pod).is_some()).flat_map(|pod| nodes.node(node_of(pod)))
    {
        if !node.is_ready() && daemon_set.selects(node) && progress.iter().all(|known| known.name != node.name) {
            let (name, cause) = (node.name.clone(), NODE_IS_NOT_READY.to_owned());
            progress.push(NodeProgress { name, is_ready: false, state: NodeState::Abandoned, cause });
        }
    }
    GroupProgress { daemon_set: daemon_set.clone(), nodes: progress, desired }
}
