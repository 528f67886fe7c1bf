//! When a failed run is undone, and what it goes back to.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;

use super::desired::DesiredState;
use super::diff::Diff;
use super::observed::Observed;
use super::operation::Operation;
use super::steps::{Phase, Plan, Step};
use super::undo;
use super::wanted::{AsFound, Command, Goal, Wanted};
use crate::calc::agent::installed::state::AgentState;
use crate::error::problem;
use crate::model::snapshot::Snapshot;

/// Why a step failed. The operation that knows it adds it to its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The server refused a write, and would refuse it again.
    Refused,
    ControllerIsDown,
    /// Dead nodes, and pods that were failing before the run, use up the budget.
    EarlierFailures,
    /// The server has loaded the policy, and something else changes the sizes again.
    PolicyIsOverridden,
    /// Anything that may pass, such as a broken connection. The next run goes on from where this one stopped.
    Other,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ControllerIsDown => "the DaemonSet controller does not respond; is kube-controller-manager running?",
            Self::EarlierFailures => "nodes that had no working agent before this run use up the budget",
            Self::PolicyIsOverridden => "the policy has no effect",
            Self::Refused | Self::Other => "the step has failed",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// The DaemonSets that the failed run found.
    AsFound,
    /// The single, original DaemonSet.
    Original,
}

/// A run that continues an earlier one has not found a state that is worth going back to.
fn is_sound(AgentState { agent, .. }: &AgentState) -> bool {
    agent.journal.is_none() && !agent.members.iter().any(|member| member.is_held())
}

/// What gives an agent the sizes back that it had before the `failed` plan. `observed` has the agent as it is now.
pub fn earlier_sizes(failed: &Plan, observed: &Observed) -> Result<Wanted> {
    let (found, now) = (&failed.diff.state, &observed.agents[0]);
    if let Some(earlier) = undo::before_unfinished_run(found) {
        return undo::wanted(now, earlier.as_target(), None, observed);
    }
    if !is_sound(found) {
        return Err(problem(
            "this run took over an unfinished one, and has not seen them",
            "`apply` the last sizes that worked",
        ));
    }
    let sizes = failed.pods.iter().filter_map(|change| Some((change.node.clone(), change.before.clone()?)));
    // Where only some pods are resized, the plan says nothing about the others.
    let running =
        found.agent.pods_by_node(&found.pods).into_iter().map(|(node, pods)| (node.to_owned(), pods[0].spec.clone()));
    let is_patched = failed.diff.changed_daemon_sets().any(|change| change.patch.is_some());
    let is_written = !is_patched && failed.diff.changed_daemon_sets().next().is_some();
    let found = AsFound { state: found.clone(), sizes: running.chain(sizes).collect(), is_written, is_patched };
    Ok(Wanted::new(Command::Undo, now, Goal::Restore(found.into())))
}

/// The states to go back to. The second is tried only if the server refuses the first.
/// There are none if the run should stop where it is.
pub fn targets(plan: &Plan, step: &Step, cause: Cause) -> Vec<Target> {
    let found = &plan.diff.state.agent;
    let was_sound = is_sound(&plan.diff.state);
    let is_needed = match (&step.operation, cause) {
        (Operation::WaitForController, Cause::ControllerIsDown) => was_sound,
        (Operation::RollOut { .. }, Cause::EarlierFailures) => was_sound && plan.command != Command::Revert,
        (Operation::LabelPods, Cause::Refused) => true,
        // The groups own their pods by now. Going back would free them again, and needs the same name.
        (Operation::ReleaseName(_), _) => false,
        (_, Cause::Refused) => step.phase == Phase::Exposed,
        _ => false,
    };
    match (is_needed && plan.diff.handover.is_some(), was_sound) {
        (false, _) => Vec::new(),
        (true, false) => vec![Target::Original],
        (true, true) if found.is_split() => vec![Target::AsFound, Target::Original],
        (true, true) => vec![Target::AsFound],
    }
}

/// The plan that leads from the agent as it is `now` back to the target.
///
/// There is none once the rollout has given a node a new pod that works, because a rollback is not paced.
pub fn plan(target: Target, failed: &Plan, step: &Step, now: AgentState, nodes: &Snapshot) -> Result<Option<Plan>> {
    let found: BTreeSet<&str> = failed.diff.state.pods.iter().map(|pod| pod.uid.as_str()).collect();
    let has_new_pod = now.pods.iter().any(|pod| pod.ready && now.agent.has(pod) && !found.contains(pod.uid.as_str()));
    if matches!(step.operation, Operation::RollOut { .. }) && has_new_pod {
        return Ok(None);
    }
    let desired = match target {
        Target::AsFound => DesiredState::as_installed(&failed.diff.state.agent, &nodes.nodes)?,
        Target::Original => DesiredState::for_revert(&now.agent, &nodes.nodes, &now.namespace)?,
    };
    Ok(Some(Plan::for_rollback(Diff::draft(desired, now, nodes)?.finish(|_| None, false, nodes))))
}
