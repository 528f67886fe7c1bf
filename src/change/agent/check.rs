//! Has the server try one operation's writes in a dry run.

use anyhow::Result;
use serde_json::Value;

use super::apply::{apply, restart_request, try_apply};
use super::context::Executor;
use super::handover::{label_request, try_to_release_name};
use super::replace;
use crate::calc::agent::installed::pods::{REVISION_LABEL, revision_of};
use crate::calc::agent::installed::record::NAME_FINALIZER;
use crate::calc::agent::plan::handover::{LabelChanges, next_owner};
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::pace::Pace;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::policy_change::can_be_tried;
use crate::calc::agent::plan::replacement::{self, ReplaceBy};
use crate::change::writer::Writer;
use crate::cluster::write::Dependents;
use crate::error::api::{ErrorKind, kind_of};
use crate::model::kind;
use crate::model::object::Json;

/// `has_read_quotas` says that the plan has been checked against the quotas as a whole.
pub async fn operation(
    executor: &Executor<'_>,
    operation: &Operation,
    has_read_quotas: bool,
    writer: &Writer<'_>,
) -> Result<()> {
    let planned = executor.planned();
    let live = |change: &ObjectChange| change.live.clone().unwrap_or(Value::Null);
    let has_finalizer =
        |change: &ObjectChange| live(change).list(&["metadata", "finalizers"]).contains(&NAME_FINALIZER.into());
    match operation {
        Operation::AcquireLease => executor.acquire_lease(writer).await,
        Operation::Apply(change) if !can_be_tried(change, &planned.policies) => Ok(()),
        Operation::Apply(change) => write(executor, change, Pace::AsWritten, has_read_quotas, writer).await,
        Operation::ApplyHeld(change) => write(executor, change, Pace::Held, has_read_quotas, writer).await,
        Operation::RollOut { changes, .. } => {
            // The others were tried when the server was asked what it would make of them.
            for change in changes.iter().filter(|change| change.predicted.is_none()) {
                write(executor, change, Pace::AsWritten, has_read_quotas, writer).await?;
            }
            Ok(())
        }
        Operation::Delete(change) => writer.delete(&change.kind, &live(change), Dependents::Delete).await,
        Operation::Orphan(change) => writer.delete(&change.kind, &live(change), Dependents::Orphan).await,
        Operation::StoreJournal(holder) => apply(writer, &kind::DAEMON_SET, holder, |_| true).await.map(drop),
        Operation::ReleaseName(change) if has_finalizer(change) => try_to_release_name(&live(change), writer).await,
        Operation::LabelPods => label_one_pod_per_group(executor, writer).await,
        Operation::MarkPodsUpToDate(changes) => {
            let keeps_pods = changes.iter().any(|change| change.running_pods > change.restarts());
            let pod =
                planned.pods.iter().find(|pod| keeps_pods && planned.agent.has(pod) && revision_of(pod).is_some());
            let labels = LabelChanges::from([(REVISION_LABEL.to_owned(), Some("dry-run".to_owned()))]);
            match pod {
                Some(pod) => writer.write_if_present(label_request(pod, &labels)).await.map(drop),
                None => Ok(()),
            }
        }
        Operation::TryOnCanaries(nodes) => {
            let mut replaced = executor.plan.pods_to(PodAction::RollOut).filter(|change| nodes.contains(&change.node));
            let Some(pod) = replaced.find_map(|change| change.pod.as_ref()) else { return Ok(()) };
            replace::send(pod, ReplaceBy::Marking, writer).await
        }
        Operation::ReplacePods(_) => {
            let pod = executor.plan.pods_to(PodAction::Replace).find_map(|change| change.pod.as_ref());
            let owner = pod.and_then(|pod| planned.agent.members.iter().find(|member| member.owns(pod)));
            let Some((pod, owner)) = pod.zip(owner) else { return Ok(()) };
            replace::send(pod, replacement::way(owner, executor.plan.options), writer).await
        }
        // The resizes were tried for the plan.
        Operation::ResizePods(_) => Ok(()),
        // The run goes on without these if they are refused.
        Operation::RecordRevisions(_)
        | Operation::DeleteRevisions(_)
        | Operation::HoldName(_)
        | Operation::DeleteOrphanedRevisions
        | Operation::UnmarkPods => Ok(()),
        // These delete what the run itself will have written.
        Operation::ReleaseName(_) | Operation::DeleteJournal | Operation::DeleteLease => Ok(()),
        // These only read.
        Operation::RequireUnchanged
        | Operation::RequireSizes
        | Operation::WatchCanaries(_)
        | Operation::WatchPods(_)
        | Operation::RequireNoAdopter
        | Operation::RequireHandedOver
        | Operation::WaitForController
        | Operation::WaitForPolicy
        | Operation::WaitForGuard
        | Operation::WaitForGuardRemoval
        | Operation::WaitForOrphans(_)
        | Operation::WaitForTerminatingPods
        | Operation::WaitForAdoption => Ok(()),
    }
}

async fn write(
    executor: &Executor<'_>,
    change: &ObjectChange,
    pace: Pace,
    has_read_quotas: bool,
    writer: &Writer<'_>,
) -> Result<()> {
    let surges = executor.plan.budget().surges;
    if change.action == Action::Restart {
        return writer
            .write(restart_request(change, pace, surges, &jiff::Timestamp::now().to_string()))
            .await
            .map(drop);
    }
    match try_apply(writer, change, &pace.impose(change.object(), surges)).await {
        // The plan may delete another object of the kind first, which a dry run cannot know.
        Err(error)
            if kind_of(&error) == Some(ErrorKind::QuotaExceeded)
                && (has_read_quotas || change.action == Action::Recreate) =>
        {
            Ok(())
        }
        result => result.map(drop),
    }
}

async fn label_one_pod_per_group(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let (diff, planned) = (&executor.plan.diff, executor.planned());
    let (wanted, mut tried) = (diff.wanted_daemon_sets(), Vec::new());
    for pod in planned.pods.iter().filter(|pod| planned.agent.has(pod)) {
        if pod.controller().is_none_or(|owner| diff.orphans(&owner.name))
            && let Some((owner, labels)) = next_owner(pod, &wanted, executor.planned_nodes)
            && !labels.is_empty()
            && !tried.contains(&owner.name())
        {
            tried.push(owner.name());
            writer.write_if_present(label_request(pod, &labels)).await?;
        }
    }
    Ok(())
}
