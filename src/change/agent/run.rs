//! Carries out one operation.

use std::time::Duration;

use anyhow::{Context, Result};

use super::apply::apply;
use super::context::Executor;
use super::handover::Marked;
use super::{canary, handover, history, policy, proof, replace, resize, rollout, verify};
use crate::calc::agent::plan::account::Reached;
use crate::calc::agent::plan::failures::Due;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::pace::Pace;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::write::Dependents;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;

/// A quota counts a deleted object until its controller has seen the deletion.
const QUOTA_LAG: Duration = Duration::from_secs(5);

pub async fn operation(executor: &Executor<'_>, operation: &Operation, writer: &Writer<'_>) -> Result<()> {
    let cluster = writer.cluster;
    let cannot = || format!("cannot {operation}");
    match operation {
        Operation::AcquireLease => executor.acquire_lease(writer).await?,
        Operation::RecordRevisions(revisions) => history::record(executor, revisions, writer).await?,
        Operation::DeleteRevisions(objects) => history::delete(objects, writer).await?,
        Operation::TryOnCanaries(nodes) => canary::try_on(executor, nodes, writer).await?,
        Operation::WatchCanaries(time) => proof::watch(executor, *time, Due::Canaries, cluster).await?,
        Operation::WatchPods(time) => proof::watch(executor, *time, Due::None, cluster).await?,
        Operation::RequireUnchanged => verify::require_unchanged(executor, cluster).await?,
        Operation::RequireNoAdopter => verify::require_no_adopter(executor, cluster).await?,
        Operation::RequireHandedOver => verify::require_handed_over(executor, writer).await?,
        Operation::Apply(change) => place(executor, change, Pace::AsWritten, writer).await?,
        Operation::ApplyHeld(change) => place(executor, change, Pace::Held, writer).await?,
        Operation::Delete(change) => delete(executor, change, Dependents::Delete, writer).await.with_context(cannot)?,
        Operation::StoreJournal(holder) => {
            apply(writer, &kind::DAEMON_SET, holder, |_| true).await.with_context(cannot)?;
        }
        Operation::WaitForController => handover::wait_for_controller(executor, cluster).await?,
        Operation::LabelPods => handover::label_pods(executor, writer).await?,
        Operation::HoldName(change) => handover::hold_name(change, writer).await.with_context(cannot)?,
        Operation::Orphan(change) => delete(executor, change, Dependents::Orphan, writer).await.with_context(cannot)?,
        Operation::WaitForOrphans(changes) => handover::wait_for_orphans(executor, changes, cluster).await?,
        Operation::DeleteOrphanedRevisions => handover::delete_orphaned_revisions(executor, writer).await?,
        Operation::WaitForTerminatingPods => handover::wait_for_terminating_pods(executor, cluster).await?,
        Operation::ReleaseName(change) => {
            handover::release_name(executor, change, writer).await.with_context(cannot)?
        }
        Operation::WaitForAdoption => handover::wait_for_adoption(executor, cluster).await?,
        Operation::MarkPodsUpToDate(changes) => {
            handover::mark_pods(executor, changes, Marked::Unchanged, writer).await?
        }
        // The rollout reports each DaemonSet as soon as that one is done.
        Operation::RollOut { changes, watched } => return rollout::roll_out(executor, changes, watched, writer).await,
        Operation::WaitForPolicy => policy::wait_for_policy(executor, cluster).await?,
        Operation::WaitForGuard => policy::wait_for_guard(executor, cluster).await?,
        Operation::WaitForGuardRemoval => policy::wait_for_guard_removal(executor, cluster).await?,
        Operation::ResizePods(_) => resize::resize_pods(executor, None, writer).await?,
        Operation::ReplacePods(_) => replace::replace_pods(executor, writer).await?,
        Operation::RequireSizes => resize::require_sizes(executor, cluster).await?,
        Operation::UnmarkPods => policy::unmark_pods(executor, writer).await?,
        Operation::DeleteJournal => {
            if let Some(holder) = executor.read_agent(cluster).await?.journal_holder() {
                writer.delete(&kind::DAEMON_SET, holder, Dependents::Delete).await.with_context(cannot)?;
            }
        }
        Operation::DeleteLease => writer.delete_lease().await?,
    }
    for change in operation.completes() {
        executor.complete(change, writer).await?;
    }
    Ok(())
}

async fn delete(
    executor: &Executor<'_>,
    change: &ObjectChange,
    dependents: Dependents,
    writer: &Writer<'_>,
) -> Result<()> {
    let live = executor.latest(change);
    let reached = if dependents == Dependents::Orphan { Reached::Orphaned } else { Reached::Done };
    executor
        .track(change, reached, async { writer.delete(&change.kind, &live, dependents).await.map(|()| live.clone()) })
        .await
}

/// The first write of an object in this run.
async fn place(executor: &Executor<'_>, change: &ObjectChange, pace: Pace, writer: &Writer<'_>) -> Result<()> {
    let mut wait = Wait::new(QUOTA_LAG);
    while let Err(error) = rollout::write(executor, change, pace, writer).await {
        if kind_of(&error) != Some(ErrorKind::QuotaExceeded) || !wait.pause().await {
            return Err(error);
        }
    }
    // Between the release of its name and this write, something else may have created the DaemonSet again.
    if change.action == Action::Recreate && executor.latest(change).at(&["metadata", "generation"]) != 1 {
        return Err(problem(
            format!(
                "something else created {} during the handover, so some nodes may have had two agents",
                change.reference()
            ),
            "find and pause whatever installs it, then run the command again",
        ));
    }
    Ok(())
}
