//! What the user is told when a run ends before its plan does.

use super::object_change::{Action, ObjectChange};
use super::steps::Plan;
use super::wanted::Command;
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::pods::is_orphan;
use crate::calc::agent::installed::state::AgentState;
use crate::error::hint;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

/// How far a run has come with one object. An object that it has not touched has no such state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reached {
    /// A write was sent, and no answer says whether it happened.
    Unknown,
    Orphaned,
    /// The DaemonSet is written, but its pods are not all replaced and ready.
    Written,
    Done,
}

/// One line for each object that the plan has not finished with, in the plan's order.
pub fn unfinished_objects(plan: &Plan, reached: impl Fn(&ObjectChange) -> Option<Reached>) -> Vec<String> {
    let mut lines = Vec::new();
    for change in plan.steps.iter().flat_map(|step| step.operation.completes()) {
        let (reference, result) = (change.reference(), change.result_line());
        lines.push(match reached(change) {
            Some(Reached::Done) => continue,
            Some(Reached::Unknown) => format!("Perhaps done, as no answer came: {result}"),
            Some(Reached::Orphaned) if change.action == Action::Recreate => {
                format!("Deleted, and not created again: {reference}")
            }
            Some(Reached::Written) => format!("Written, but not rolled out: {result}"),
            Some(Reached::Orphaned) | None => format!("Not done: {result}"),
        });
    }
    lines
}

/// Describes the agent as it is now: its DaemonSets, its pods, and what a new node would get.
pub fn describe(agent: &InstalledAgent, pods: &[Pod]) -> Vec<String> {
    let existing = || agent.members.iter().filter(|member| !member.is_terminating());
    let pods: Vec<&Pod> = pods.iter().filter(|pod| agent.has(pod) && !pod.terminating).collect();
    let has_no_owner = |pod: &&&Pod| is_orphan(pod) || existing().all(|member| !member.owns(pod));
    let (ready, ownerless) = (pods.iter().filter(|pod| pod.ready).count(), pods.iter().filter(has_no_owner).count());

    let daemon_sets = match existing().count() {
        0 => "no DaemonSet".to_owned(),
        number => format!("{} ({})", count(number, "DaemonSet"), some_of(existing().map(|member| member.name()))),
    };
    let mut lines =
        vec![format!("{} now has {daemon_sets} and {}, of which {ready} ready.", agent.name, count(pods.len(), "pod"))];
    if ownerless > 0 {
        lines.push(format!(
            "No DaemonSet owns {ownerless} of the pods. They run on, but nothing replaces one that dies."
        ));
    }
    let held = some_of(existing().filter(|member| member.is_held()).map(|member| member.name()));
    if !held.is_empty() {
        lines.push(format!("These have a temporary update strategy, which keeps the budget: {held}."));
    }
    let has_catch_all = agent.catch_all().is_some_and(|catch_all| !catch_all.is_terminating());
    lines.push(String::from(match has_catch_all {
        true if ownerless == 0 => "Every pod has an owner, and a new node gets an agent.",
        true => "A new node gets an agent.",
        false if existing().next().is_some() => "A new node gets an agent only if it is in one of those groups.",
        false => "A new node gets no agent.",
    }));
    lines
}

/// Names the nodes that should have a pod and have none that is ready.
pub fn describe_nodes(state: &AgentState, nodes: &Snapshot) -> Option<String> {
    let without = state.nodes_without_ready_agent(nodes);
    let names = some_of(without.iter().map(|node| &node.name));
    (!without.is_empty()).then(|| format!("There is no ready agent on {}: {names}.", count(without.len(), "node")))
}

/// The command that ends the unfinished state.
pub fn next_step_hint(plan: &Plan, is_undone: bool, keeps_failed_sizes: bool) -> String {
    let (command, state) = (plan.command, &plan.diff.state);
    let hint = |verb: &str| hint::for_agent(verb, state.id(), &[]);
    if keeps_failed_sizes {
        return format!(
            "Some pods may still have the sizes that failed. {} takes them back; if nodes are down, raise its \
             --max-unavailable.",
            hint("undo")
        );
    } else if is_undone && plan.diff.method.sizes_at_admission() {
        return format!("The {command} was undone.");
    } else if is_undone {
        return format!(
            "The {command} was undone. Mend the cause and run the command again; until then `status` reports it as \
             unfinished."
        );
    }
    let again = format!("The {command} is unfinished. Running the command again goes on from here");
    match command {
        Command::Apply if plan.diff.handover.is_some() || plan.diff.method.sizes_at_admission() => {
            format!("{again}, and {} gives it up.", hint("revert"))
        }
        _ => format!("{again}."),
    }
}
