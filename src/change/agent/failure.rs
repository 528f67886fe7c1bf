//! What follows an operation that has failed: perhaps a rollback, then an Event and the account.

use anyhow::Result;
use tokio::time::timeout;

use super::context::{Executor, PutBack};
use super::handover::is_refusal;
use super::{policy, run};
use crate::calc::agent::plan::account::{self, Reached};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::rollback::{self, Cause, Target};
use crate::calc::agent::plan::steps::Step;
use crate::change::driver::CLEANUP_TIMEOUT;
use crate::change::event::Event;
use crate::change::progress::Progress;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::hint;
use crate::model::kind;
use crate::output;
use crate::output::log;

/// Undoes a handover that cannot be finished, rather than leave pods without an owner or DaemonSets on hold.
pub async fn roll_back_if_needed(executor: &Executor<'_>, step: &Step, error: &anyhow::Error, writer: &Writer<'_>) {
    let cause = error.downcast_ref().copied().unwrap_or(if is_refusal(error) { Cause::Refused } else { Cause::Other });
    if cause == Cause::PolicyIsOverridden && executor.plan.diff.changes_sizing_policy() {
        output::note("The policy cannot work. Putting the policies back as they were.");
        let restored = async {
            policy::restore(executor, writer).await?;
            writer.delete_new_lease().await
        }
        .await;
        executor.is_undone.set(restored.is_ok());
        restored.unwrap_or_else(|error| output::error(&error.context("cannot put the policies back")));
    }
    for target in rollback::targets(executor.plan, step, cause) {
        let is_split = target == Target::AsFound && executor.planned().agent.is_split();
        let what = if is_split { "DaemonSets as they were" } else { "original DaemonSet" };
        let Err(error) = roll_back(executor, step, (target, what), writer).await else { return };
        let is_refused = is_refusal(&error);
        output::error(&error.context(format!("cannot put back the {what}")));
        if !is_refused {
            return;
        }
    }
}

async fn roll_back(
    executor: &Executor<'_>,
    failed: &Step,
    (target, what): (Target, &str),
    writer: &Writer<'_>,
) -> Result<()> {
    let (now, nodes) = executor.read_state(writer.cluster, &[kind::NODE, kind::POD, kind::CONTROLLER_REVISION]).await?;
    let Some(plan) = rollback::plan(target, executor.plan, failed, now, &nodes)? else { return Ok(()) };
    output::note(format!("The handover cannot be finished. Putting back the {what}."));
    executor.forget_progress();
    let rollback = Executor::new(&plan, &nodes, executor.timeout, true, None);
    carry_out(&rollback, executor, writer).await?;
    executor.is_undone.set(true);
    Ok(())
}

/// Carries out a plan that undoes the work of the `failed` one.
pub async fn carry_out(rollback: &Executor<'_>, failed: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    rollback.stuck_pods.replace(failed.stuck_pods.take());
    for step in &rollback.plan.steps {
        log::decision(format_args!("Rollback: {}", step.operation));
        run::operation(rollback, &step.operation, writer).await?;
    }
    Ok(())
}

/// The Event goes on the DaemonSet that the run was last working on, or else on the catch-all.
pub fn event(executor: &Executor, operation: &Operation, error: &anyhow::Error) -> Option<Event> {
    if matches!(operation, Operation::AcquireLease | Operation::RequireUnchanged)
        || !executor.plan.diff.method.sizes_new_pods()
    {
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
    if executor.put_back.get() == PutBack::Done {
        return vec![format!("{} is as it was before, with its earlier sizes.", executor.planned().agent.name)];
    }
    // Once some writes have been taken back, the list of what the run has written is no longer true.
    let keeps_failed_sizes = executor.put_back.get() == PutBack::Unfinished;
    let mut lines = match keeps_failed_sizes {
        true => Vec::new(),
        false => account::unfinished_objects(executor.plan, |change| executor.reached(change)),
    };
    if !has_started {
        return lines;
    }
    let pods: Vec<&str> = executor.plan.operations().flat_map(Operation::pods).map(String::as_str).collect();
    let states = pods.iter().map(|pod| executor.pod_state(pod)).collect();
    let summary = Progress { states, is_stopped: false, is_dry_run: false }.summary("pod", pods);
    if !executor.plan.diff.method.sizes_new_pods() {
        return summary;
    }
    lines.extend(summary.into_iter().take(1));
    match timeout(CLEANUP_TIMEOUT, executor.read_state(cluster, &[kind::POD])).await {
        Ok(Ok((now, _))) => {
            lines.extend(account::describe(&now.agent, &now.pods));
            lines.extend(account::describe_nodes(&now, executor.planned_nodes));
        }
        _ => {
            let status = hint::for_agent("status", executor.planned().id(), &[]);
            lines.push(format!("The agent could not be read again. {status} shows what it has now."))
        }
    }
    lines.push(account::next_step_hint(executor.plan, executor.is_undone.get(), keeps_failed_sizes));
    lines
}
