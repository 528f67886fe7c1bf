//! Whether the cluster has overtaken a plan: while it waited at the prompt, or while it is carried out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Error, Result};
use serde_json::{Value, json};

use super::gate::objects;
use super::handover;
use super::steps::Plan;
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::pods::node_of;
use crate::calc::agent::installed::record::{PolicyRecord, Record, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::risks::Risks;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

/// Fails if one of the agent's DaemonSets has been created, deleted or edited since the plan was made.
pub fn require_same_daemon_sets(plan: &Plan, now: &InstalledAgent) -> Result<()> {
    let planned = &plan.diff.state.agent;
    if versions(now, planned) != versions(planned, planned) {
        return Err(has_changed(&format!("{} has", now.name)));
    }
    Ok(())
}

/// Fails if the policy that sizes the agent has been created, deleted or edited since the plan was made.
pub fn require_same_policy(plan: &Plan, now: Option<&Value>) -> Result<()> {
    if plan.diff.state.policies.sizing().map(version::<PolicyRecord>) != now.map(version::<PolicyRecord>) {
        return Err(has_changed(&format!("the policy of {} has", plan.diff.state.agent.name)));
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
    require_no_adopter(plan, nodes, daemon_sets)
}

/// Fails if one of the namespace's controllers, its `neighbours`, would get in the way of the handover.
pub fn require_no_adopter(plan: &Plan, nodes: &Snapshot, neighbours: &[Value]) -> Result<()> {
    let mut risks = Risks::default();
    objects::check_handover(&plan.diff, nodes, neighbours, &mut risks);
    risks.obstacles.pop().map_or(Ok(()), |obstacle| Err(problem(obstacle.message, obstacle.hint)))
}

/// Fails if a stranger has adopted one of the `freed` pods, or more of them are gone than the budget allows.
/// `now` has the nodes and the pods.
pub fn require_pods_kept(plan: &Plan, freed: &[Pod], agent: &InstalledAgent, now: &Snapshot) -> Result<()> {
    let hint = "look for a ReplicaSet or another DaemonSet that selects these pods, then run the command again";
    let by_uid: BTreeMap<&str, &Pod> = now.pods.iter().map(|pod| (pod.uid.as_str(), pod)).collect();
    let (wanted, pods_by_node) = (plan.diff.wanted_daemon_sets(), agent.pods_by_node(&now.pods));
    let freed_uids: BTreeSet<&str> = freed.iter().map(|pod| pod.uid.as_str()).collect();
    let mut lost = BTreeSet::new();
    for before in freed.iter().filter(|pod| pod.ready && !pod.terminating) {
        let pod = by_uid.get(before.uid.as_str()).filter(|pod| !pod.terminating && pod.is_active());
        if let Some(owner) = pod.filter(|pod| !agent.has(pod)).and_then(|pod| pod.controller()) {
            return Err(problem(format!("{} {} has adopted the pod {}", owner.kind, owner.name, before.name), hint));
        }
        // A DaemonSet deletes a pod itself if its node is not selected any more, or has two.
        let node = node_of(before);
        let is_kept = |pods: &Vec<&Pod>| pods.iter().any(|pod| freed_uids.contains(pod.uid.as_str()));
        if !pods_by_node.get(node).is_some_and(is_kept) && handover::selecting(&wanted, now.node(node)).is_some() {
            lost.insert(node);
        }
    }
    if lost.len() > plan.budget().pods {
        let (number, names) = (count(lost.len(), "node"), some_of(lost));
        return Err(problem(
            format!("something else deleted the agent's pod on {number} in the handover: {names}"),
            hint,
        ));
    }
    Ok(())
}

/// Whether a DaemonSet has been replaced, or its spec changed more often than we wrote it, since it was as `known`.
pub fn is_overwritten(known: &Value, now: &Value, our_writes: i64) -> bool {
    let generation = |object: &Value| object.at(&["metadata", "generation"]).as_i64();
    generation(known).is_some_and(|before| known.uid() != now.uid() || generation(now) > Some(before + our_writes))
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
    objects.filter(|object| !was_terminating(object)).map(version::<Record>).collect()
}

fn version<R: Stored>(object: &Value) -> Value {
    json!([object.uid(), object.at(&["metadata", "generation"]), object.annotation(R::ANNOTATION)])
}
