//! Replaces pods whose DaemonSet does not change, within the agent's budget.
//!
//! A pod is marked as outdated, and its controller then replaces it as in any rollout, with a surge if that is its
//! strategy. We delete a pod ourselves only where the controller would not.

use std::collections::BTreeMap;

use super::pace::Budget;
use super::progress::{GroupProgress, NodeState};
use super::wanted::RolloutOptions;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::{OUTDATED_REVISION, node_of, revision_of};
use crate::model::pod::Pod;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReplaceBy {
    Marking,
    Deleting,
}

pub fn way(daemon_set: &DaemonSet, options: RolloutOptions) -> ReplaceBy {
    let (strategy, nodes) = (&daemon_set.strategy, daemon_set.status.desired_number_scheduled);
    let exceeds_its_own = options.max_unavailable.is_some_and(|pods| pods > strategy.pods_at_once(nodes));
    if strategy.is_on_delete() || exceeds_its_own && !strategy.surges() {
        ReplaceBy::Deleting
    } else {
        ReplaceBy::Marking
    }
}

/// Chooses which of the `remaining` pods to replace now.
pub fn next<'a>(
    remaining: &[&'a Pod],
    observed: &[GroupProgress],
    budget: Budget,
    options: RolloutOptions,
) -> Vec<(&'a Pod, ReplaceBy)> {
    let surges = budget.surges;
    let claim = |group: &GroupProgress| {
        let awaited =
            if way(&group.daemon_set, options) == ReplaceBy::Marking { group.count(NodeState::Outdated) } else { 0 };
        group.disrupted(surges) + group.abandoned(surges) + awaited
    };
    let mut free = budget.pods.saturating_sub(observed.iter().map(claim).sum());
    let nodes = observed.iter().flat_map(|group| &group.nodes);
    let states: BTreeMap<&str, NodeState> = nodes.map(|node| (node.name.as_str(), node.state)).collect();
    let mut chosen = Vec::new();
    for pod in remaining {
        let Some(group) = observed.iter().find(|group| group.daemon_set.owns(pod)) else { continue };
        let way = way(&group.daemon_set, options);
        let Some(state) = states.get(node_of(pod)) else { continue };
        // A pod that is down already costs nothing to replace, and its new size may be its cure.
        let is_down = !matches!(state, NodeState::UpToDate | NodeState::Outdated) && !pod.ready;
        // A run that does not wait marks every pod at once, and the controller keeps the budget.
        let has_room = free > 0 || options.skips_waiting && way == ReplaceBy::Marking;
        if (is_down || has_room) && (way == ReplaceBy::Deleting || revision_of(pod) != Some(OUTDATED_REVISION)) {
            free = free.saturating_sub(usize::from(!is_down));
            chosen.push((*pod, way));
        }
    }
    chosen
}
