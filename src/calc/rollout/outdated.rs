//! Whether the cluster has overtaken a plan, which may have waited at the prompt for any length of time.

use anyhow::{Error, Result};
use serde_json::{Value, json};

use super::plan::Plan;
use super::{handover, risks};
use crate::calc::agent::installed::InstalledAgent;
use crate::calc::agent::record::{Record, Stored};
use crate::calc::agent::state::AgentState;
use crate::calc::risks::Risks;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;

/// Fails if one of the agent's DaemonSets has been created, deleted or edited since the plan was made.
pub fn require_same_daemon_sets(plan: &Plan, now: &InstalledAgent) -> Result<()> {
    let planned = &plan.diff.state.agent;
    if versions(now, planned) != versions(planned, planned) {
        return Err(has_changed(&format!("{} has", now.name)));
    }
    Ok(())
}

/// Fails if the planned handover is no longer safe. `daemon_sets` are all those of the namespace.
pub fn require_same_handover(plan: &Plan, now: &AgentState, nodes: &Snapshot, daemon_sets: &[Value]) -> Result<()> {
    let diff = &plan.diff;
    // A node that has joined may have a pod which the plan does not hand over, and which its owner would delete.
    let moves_nodes = diff.changed_daemon_sets().any(|change| change.live.is_none() || change.is_held_first);
    let to_orphan = handover::to_orphan(&now.agent, &diff.wanted_daemon_sets(), nodes, &now.pods);
    if moves_nodes && to_orphan.is_some_and(|names| names.iter().any(|name| !diff.orphans(name))) {
        return Err(has_changed("the nodes have"));
    }
    let mut risks = Risks::default();
    risks::check_handover(diff, nodes, daemon_sets, &mut risks);
    risks.obstacles.pop().map_or(Ok(()), |obstacle| Err(problem(obstacle.message, obstacle.hint)))
}

fn has_changed(what: &str) -> Error {
    problem(format!("{what} changed since the plan was made"), "run the command again for a new plan")
}

/// What identifies the spec and the record of each DaemonSet. One that the plan found terminating may be gone by now.
fn versions(agent: &InstalledAgent, planned: &InstalledAgent) -> Vec<Value> {
    let was_terminating = |object: &Value| {
        planned.members.iter().any(|member| member.is_terminating() && member.meta.uid == object.uid())
    };
    let objects = agent.members.iter().map(|member| &member.object).chain(agent.journal_holder());
    let version = |object: &Value| {
        json!([object.uid(), object.at(&["metadata", "generation"]), object.annotation(Record::ANNOTATION)])
    };
    objects.filter(|object| !was_terminating(object)).map(version).collect()
}
