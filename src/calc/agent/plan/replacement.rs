//! Replaces pods whose DaemonSet does not change, within the agent's budget.
//!
//! A pod is marked as outdated, and its controller then replaces it as in any rollout, with a surge if that is its
//! strategy. We delete a pod ourselves only where the controller would not.

use super::pace::Budget;
use super::progress::{GroupProgress, NodeState};
use super::wanted::RolloutOptions;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::{node_of, revision_of};
use crate::model::pod::Pod;

/// No ControllerRevision has this hash.
pub const OUTDATED_REVISION: &str = "nodeagent-outdated";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Mark,
    Delete,
}

pub fn way(daemon_set: &DaemonSet, options: RolloutOptions) -> Way {
    let (strategy, nodes) = (&daemon_set.strategy, daemon_set.status.desired_number_scheduled);
    let exceeds_its_own = options.max_unavailable.is_some_and(|pods| pods > strategy.pods_at_once(nodes));
    if strategy.is_on_delete() || exceeds_its_own && !strategy.surges() { Way::Delete } else { Way::Mark }
}

/// Chooses which of the `remaining` pods to replace now. There is no `budget` under `--parallel`.
pub fn next<'a>(
    remaining: &[&'a Pod],
    observed: &[GroupProgress],
    budget: Option<Budget>,
    options: RolloutOptions,
) -> Vec<(&'a Pod, Way)> {
    let surges = budget.is_some_and(|budget| budget.surges);
    let claim = |group: &GroupProgress| {
        let awaited = if way(&group.daemon_set, options) == Way::Mark { group.count(NodeState::Outdated) } else { 0 };
        group.disrupted(surges) + group.abandoned(surges) + awaited
    };
    let mut free = budget.map_or(usize::MAX, |budget| budget.pods.saturating_sub(observed.iter().map(claim).sum()));
    let mut chosen = Vec::new();
    for pod in remaining {
        let Some(group) = observed.iter().find(|group| group.daemon_set.owns(pod)) else { continue };
        let way = way(&group.daemon_set, options);
        let Some(node) = group.nodes.iter().find(|node| node.name == node_of(pod)) else { continue };
        // A pod that is down already costs nothing to replace, and its new size may be its cure.
        let is_down = !matches!(node.state, NodeState::UpToDate | NodeState::Outdated) && !pod.ready;
        if (is_down || free > 0) && (way == Way::Delete || revision_of(pod) != Some(OUTDATED_REVISION)) {
            free -= usize::from(!is_down);
            chosen.push((*pod, way));
        }
    }
    chosen
}
