//! What follows an operation that has failed: perhaps a rollback, then an Event and the account.

use anyhow::Result;
use tokio::time::timeout;

use super::context::Executor;
use super::handover::{ControllerIsDown, is_refusal};
use super::rollout::BlockedByEarlierFailures;
use super::run;
use crate::calc::agent::state::AgentState;
use crate::calc::rollout::account::{self, Reached};
use crate::calc::rollout::desired::DesiredState;
use crate::calc::rollout::diff::Diff;
use crate::calc::rollout::operation::Operation;
use crate::calc::rollout::plan::{Command, Phase, Plan, Step};
use crate::change::driver::CLEANUP_TIMEOUT;
use crate::change::event::Event;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::model::kind;
use crate::output::{self, log};

/// Undoes a handover that cannot be finished, rather than leave pods without an owner or DaemonSets on hold.
pub async fn roll_back_if_needed(executor: &Executor<'_>, step: &Step, error: &anyhow::Error, writer: &Writer<'_>) {
    let (plan, before) = (executor.plan, &executor.planned().agent);
    // If this run continues an earlier one, the last sound state is the original.
    let was_sound = before.journal.is_none() && !before.members.iter().any(|member| member.is_held());
    let is_needed = match &step.operation {
        Operation::WaitForController => was_sound && error.is::<ControllerIsDown>(),
        Operation::LabelPods => is_refusal(error),
        Operation::RollOut { .. } => {
            was_sound && plan.command == Command::Apply && error.is::<BlockedByEarlierFailures>()
        }
        _ => step.phase == Phase::Exposed && is_refusal(error),
    };
    if plan.diff.handover.is_none() || !is_needed {
        return;
    }
    let what = if was_sound && before.is_split() { "DaemonSets as they were" } else { "original DaemonSet" };
    output::note(format!("The handover cannot be finished. Putting back the {what}."));
    match roll_back(executor, was_sound, writer).await {
        Ok(()) => executor.forget_progress(),
        Err(error) => output::error(&error.context(format!("cannot put back the {what}"))),
    }
}

async fn roll_back(executor: &Executor<'_>, was_sound: bool, writer: &Writer<'_>) -> Result<()> {
    let before = executor.planned();
    let agent = executor.read_agent(writer.cluster).await?;
    let mut nodes = executor.read(writer.cluster, &[kind::NODE, kind::POD, kind::CONTROLLER_REVISION]).await?;
    let desired = match was_sound {
        true => DesiredState::as_installed(&before.agent, &nodes.nodes)?,
        false => DesiredState::for_revert(&agent, &nodes.nodes, &before.namespace)?,
    };
    let (pods, revisions) = (std::mem::take(&mut nodes.pods), nodes.all(&kind::CONTROLLER_REVISION)?);
    let state = AgentState { namespace: before.namespace.clone(), agent, pods, revisions, ..AgentState::default() };
    let mut diff = Diff::draft(desired, state, &nodes, &[])?;
    diff.finish(&nodes);
    let plan = Plan::for_rollback(diff);
    let rollback = Executor::new(&plan, &nodes, executor.timeout, true, None);
    for step in &plan.steps {
        log::decision(format_args!("Rollback: {}", step.operation));
        run::operation(&rollback, &step.operation, writer).await?;
    }
    Ok(())
}

/// The Event goes on the DaemonSet that the run was last working on, or else on the catch-all.
pub fn event(executor: &Executor, operation: &Operation, error: &anyhow::Error) -> Option<Event> {
    if matches!(operation, Operation::AcquireLease | Operation::RequireUnchanged) {
        return None;
    }
    let written =
        executor.plan.diff.daemon_sets.iter().find(|change| executor.reached(change) == Some(Reached::Written));
    let catch_all = || executor.planned().agent.catch_all().map(|catch_all| catch_all.object.clone());
    let failed = || operation.completes().first().map(|change| executor.latest(change));
    let object = written.map(|change| executor.latest(change)).or_else(catch_all).or_else(failed)?;
    Some(Event::warning(&object, "Failed", &format!("{} failed: {error:#}", executor.plan.command)))
}

pub async fn account(executor: &Executor<'_>, has_started: bool, cluster: &Cluster) -> Vec<String> {
    let mut lines = account::unfinished_objects(executor.plan, |change| executor.reached(change));
    if !has_started {
        return lines;
    }
    let read =
        async { anyhow::Ok((executor.read_agent(cluster).await?, executor.read(cluster, &[kind::POD]).await?.pods)) };
    match timeout(CLEANUP_TIMEOUT, read).await {
        Ok(Ok((agent, pods))) => lines.extend(account::describe(&agent, &pods)),
        _ => lines
            .push("The agent could not be read again. `kubectl nodeagent status` shows what it has now.".to_owned()),
    }
    lines.push(account::way_out(executor.plan));
    lines
}
