//! Reads the cluster again, between the writes of a run, to see that it is still as the plan expects.

use anyhow::Result;
use serde_json::Value;

use super::apply::apply;
use super::context::Executor;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::{Purpose, Support, kind_of};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::account::Reached;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::observed::ADOPTING_KINDS;
use crate::calc::agent::plan::pace::Pace;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::agent::plan::{handover, outdated};
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::output;

const NODE_AFFINITY: [&str; 5] = ["spec", "template", "spec", "affinity", "nodeAffinity"];

pub async fn require_unchanged(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let daemon_sets = executor.read_daemon_sets(cluster).await?;
    let agent = executor.planned().agent.find_again(&daemon_sets)?;
    outdated::require_same_daemon_sets(executor.plan, &agent)?;
    let AgentState { namespace, policies, .. } = executor.planned();
    if let Support::Served(version) = policies.support
        && !policies.is_unknown
    {
        let [policy, _] = Purpose::Size.objects(version, namespace, &agent.name);
        outdated::require_same_policy(
            executor.plan,
            cluster.get(&kind_of(&policy), "", policy.name()).await?.as_ref(),
        )?;
    }
    if executor.plan.command == Command::Remove {
        return Ok(());
    }
    let mut nodes = executor.read(cluster, &[kind::NODE, kind::POD]).await?;
    let now = AgentState { agent, pods: std::mem::take(&mut nodes.pods), ..AgentState::default() };
    let failing = now.nodes_without_ready_agent(&nodes);
    executor.failing_before.replace(failing.iter().map(|node| node.name.clone()).collect());
    executor.pods_before.replace(now.pods.iter().filter(|pod| now.agent.has(pod)).cloned().collect());
    outdated::require_same_handover(executor.plan, &now, &nodes, &daemon_sets)
}

pub async fn require_no_adopter(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let Some(plan) = &executor.plan.diff.handover else { return Ok(()) };
    let mut pods = executor.read(cluster, &[kind::POD]).await?.pods;
    pods.retain(|pod| handover::is_freed(pod, &plan.to_orphan));
    executor.freed_pods.replace(pods);

    let queries = ADOPTING_KINDS.map(|kind| Query::all(kind).within(executor.planned().namespace.as_str()).optional());
    let (others, mut neighbours) = (cluster.read(&queries).await?, executor.read_daemon_sets(cluster).await?);
    for kind in &ADOPTING_KINDS {
        neighbours.extend(others.all::<Value>(kind)?);
    }
    outdated::require_no_adopter(executor.plan, executor.planned_nodes, &neighbours)
}

pub async fn require_handed_over(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let agent = executor.read_agent(writer.cluster).await?;
    require_not_overwritten(executor, agent.members.iter().map(|member| &member.daemon_set), writer).await?;
    let now = executor.read(writer.cluster, &[kind::NODE, kind::POD]).await?;
    outdated::require_pods_kept(executor.plan, &executor.freed_pods.take(), &agent, &now)
}

/// Fails if something else has written one of these DaemonSets since the plan was made or we last wrote it.
///
/// A catch-all that was overwritten with the original selects every node, so it is narrowed again first.
pub async fn require_not_overwritten<'a>(
    executor: &Executor<'_>,
    daemon_sets: impl Iterator<Item = &'a DaemonSet>,
    writer: &Writer<'_>,
) -> Result<()> {
    for now in daemon_sets {
        let Some(change) = executor.plan.diff.daemon_sets.iter().find(|change| change.name() == now.name()) else {
            continue;
        };
        let known = executor.latest(change);
        if executor.is_rollback() || !outdated::is_overwritten(&known, &now.object, 0) {
            continue;
        }
        let is_widened = change.is_catch_all() && known.at(&NODE_AFFINITY) != now.object.at(&NODE_AFFINITY);
        if is_widened && executor.plan.diff.manifest.is_some() && change.action != Action::Delete {
            let held = Pace::Held.impose(change.object(), false);
            let narrow = async { Ok(apply(writer, &change.kind, &held, |_| true).await?.object) };
            if let Err(error) = executor.track(change, Reached::Written, narrow).await {
                output::error(&error.context(format!("cannot keep {} off the nodes of the groups", change.name())));
            }
        }
        return Err(overwritten(change));
    }
    Ok(())
}

/// Fails if our last write to a DaemonSet was not the only one since we saw it as `known`.
pub fn require_single_write(executor: &Executor<'_>, change: &ObjectChange, known: &Value) -> Result<()> {
    match !executor.is_rollback() && outdated::is_overwritten(known, &executor.latest(change), 1) {
        true => Err(overwritten(change)),
        false => Ok(()),
    }
}

fn overwritten(change: &ObjectChange) -> anyhow::Error {
    let effect = if change.is_catch_all() { ", so some nodes may have had two agents" } else { "" };
    problem(
        format!("something else changed {} during this run{effect}", change.reference()),
        "find and pause whatever writes it, then run the command again",
    )
}
