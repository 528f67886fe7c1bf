//! The operations of a handover. `plan::operation` says what each is for.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::context::Executor;
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::{REVISION_LABEL, current_revision, is_orphan, revision_of};
use crate::calc::agent::installed::record::NAME_FINALIZER;
use crate::calc::agent::plan::handover::{self, LabelChanges};
use crate::calc::agent::plan::object_change::ObjectChange;
use crate::calc::agent::plan::rollback::Cause;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::{ApiError, ErrorKind, kind_of};
use crate::model::kind;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::words::some_of;
use crate::output;
use crate::output::log;
use crate::output::progress::Progress;

/// The DaemonSet controller must have seen that a pod is free and has its new labels, or it starts a second pod
/// beside it. Nothing shows when it has, so we give its cache this long.
const CACHE_LAG: Duration = Duration::from_secs(1);
/// The controllers get at least this long, whatever `--timeout` says. Giving up would leave pods without an owner.
const MIN_CONTROLLER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a handover waits for a terminating pod. This is the default of `terminationGracePeriodSeconds`.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the controller gets to count the pods that were marked as up to date.
const MARK_TIMEOUT: Duration = Duration::from_secs(10);

fn wait_on_controllers(executor: &Executor, label: &str) -> Wait {
    Wait::new(executor.timeout.max(MIN_CONTROLLER_TIMEOUT)).with_progress_bar(label)
}

pub async fn wait_for_controller(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let mut wait = wait_on_controllers(executor, "waiting for the DaemonSet controller");
    loop {
        let holder = executor.read_agent(cluster).await?.journal_holder().cloned();
        if DaemonSet::new(holder.context("something else has deleted the stored original")?)?.is_observed() {
            return Ok(());
        }
        ensure_not_stopped()?;
        wait.set_remaining(1);
        ensure!(wait.pause().await, Cause::ControllerIsDown);
    }
}

pub async fn label_pods(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let diff = &executor.plan.diff;
    let Some(plan) = &diff.handover else { return Ok(()) };
    let agent = executor.read_agent(writer.cluster).await?;
    let snapshot = executor.read(writer.cluster, &[kind::NODE, kind::POD, kind::CONTROLLER_REVISION]).await?;
    let revisions = snapshot.all(&kind::CONTROLLER_REVISION)?;
    let changes = handover::label_changes(&agent, &plan.to_orphan, &diff.wanted_daemon_sets(), &snapshot, &revisions);
    write_labels(executor, changes, writer).await
}

pub fn label_request(pod: &Pod, labels: &LabelChanges) -> Request {
    let path = Path::object(&kind::POD, &pod.namespace, &pod.name);
    Request::patch(path, Patch::Merge, &json!({"metadata": {"labels": labels}}))
}

async fn write_labels(executor: &Executor<'_>, changes: Vec<(&Pod, LabelChanges)>, writer: &Writer<'_>) -> Result<()> {
    let (total, mut done, mut progress) = (changes.len(), 0, Progress::new("pods labelled"));
    let patches = stream::iter(changes).map(async |(pod, labels)| {
        match writer.write_if_present(label_request(pod, &labels)).await {
            // A rule against labels may be why the run is rolled back. The original adopts a pod with more labels too.
            Err(error) if executor.is_rollback() && is_refusal(&error) => Ok(()),
            result => result.map(drop).with_context(|| format!("cannot label pod {}", pod.name)),
        }
    });
    let mut patches = patches.buffer_unordered(WRITES_AT_ONCE);
    while patches.try_next().await?.is_some() {
        done += 1;
        progress.set(done, Some(total));
    }
    Ok(())
}

pub fn is_refusal(error: &anyhow::Error) -> bool {
    ApiError::within(error).is_some_and(ApiError::is_lasting_refusal)
}

fn patch_metadata(daemon_set: &Value, key: &str) -> Request {
    let path = Path::object(&kind::DAEMON_SET, daemon_set.namespace(), daemon_set.name());
    Request::patch(path, Patch::Strategic, &json!({"metadata": {"uid": daemon_set.uid(), key: [NAME_FINALIZER]}}))
}

fn release_name_request(daemon_set: &Value) -> Request {
    patch_metadata(daemon_set, "$deleteFromPrimitiveList/finalizers")
}

/// The finalizer is only a guard, so the handover goes on if a policy forbids it.
pub async fn hold_name(change: &ObjectChange, writer: &Writer<'_>) -> Result<()> {
    let Some(live) = &change.live else { return Ok(()) };
    match writer.write(patch_metadata(live, "finalizers")).await {
        Err(error) if is_refusal(&error) => {
            output::warn(format!(
                "nothing keeps another tool from creating {} again in the handover: {error}",
                change.name()
            ));
            Ok(())
        }
        Err(error) => Err(error),
        Ok(_) => try_to_release_name(live, &Writer::dry_run(writer.cluster)).await,
    }
}

/// Only a DaemonSet that has the finalizer can show whether a policy forbids removing it.
pub async fn try_to_release_name(daemon_set: &Value, dry_run: &Writer<'_>) -> Result<()> {
    let trial = dry_run.write_if_present(release_name_request(daemon_set)).await;
    trial.map(drop).with_context(|| format!("the handover needs to remove the finalizer {NAME_FINALIZER} again"))
}

pub async fn release_name(executor: &Executor<'_>, change: &ObjectChange, writer: &Writer<'_>) -> Result<()> {
    let agent = executor.read_agent(writer.cluster).await?;
    if let Some(live) = agent.member(change.name()).filter(|live| live.finalizers().any(|name| name == NAME_FINALIZER))
    {
        writer.write_if_present(release_name_request(&live.object)).await?;
    }
    Ok(())
}

pub async fn wait_for_orphans(executor: &Executor<'_>, changes: &[Rc<ObjectChange>], cluster: &Cluster) -> Result<()> {
    let is_deleted = |uid: &str| changes.iter().flat_map(|change| &change.live).any(|live| live.uid() == uid);
    let mut wait = wait_on_controllers(executor, "pods released");
    while handover::is_releasing_pods(&executor.read_agent(cluster).await?, changes) {
        let pods = executor.read(cluster, &[kind::POD]).await?.pods;
        wait.set_remaining(
            pods.iter().filter(|pod| pod.controller().is_some_and(|owner| is_deleted(&owner.uid))).count(),
        );
        ensure!(
            wait.pause().await,
            "the garbage collector has not released the pods; is kube-controller-manager running?"
        );
    }
    Ok(())
}

pub async fn delete_orphaned_revisions(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let snapshot = executor.read(writer.cluster, &[kind::CONTROLLER_REVISION]).await?;
    let revisions: Vec<Value> = snapshot.all(&kind::CONTROLLER_REVISION)?;
    for revision in revisions.iter().filter(|revision| revision.list(&["metadata", "ownerReferences"]).is_empty()) {
        match writer.delete(&kind::CONTROLLER_REVISION, revision, Dependents::Delete).await {
            Err(error) if is_refusal(&error) => {
                let cause =
                    if kind_of(&error) == Some(ErrorKind::Forbidden) { "you may not" } else { "the server refuses to" };
                output::warn(format!(
                    "{cause} delete controllerrevisions, so the old ones stay: never `kubectl rollout undo` this agent"
                ));
                break;
            }
            result => result.with_context(|| format!("cannot delete {}", revision.reference()))?,
        }
    }
    Ok(())
}

/// Goes on after the timeout, since a pod that is stuck must not keep all the others from their owners.
pub async fn wait_for_terminating_pods(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let Some(plan) = &executor.plan.diff.handover else { return Ok(()) };
    let mut wait = Wait::new(TERMINATION_TIMEOUT).with_progress_bar("pods shutting down");
    loop {
        let pods = executor.read(cluster, &[kind::POD]).await?.pods;
        let mut terminating = handover::terminating_pods(&pods, &plan.to_orphan, executor.planned_nodes);
        terminating.retain(|pod| !executor.stuck_pods.borrow().contains(&pod.uid));
        wait.set_remaining(terminating.len());
        if !terminating.is_empty() && wait.pause().await {
            continue;
        }
        if !terminating.is_empty() {
            let names = some_of(terminating.iter().map(|pod| &pod.name));
            output::warn(format!("these pods are stuck terminating, and each gets a new pod beside it: {names}"));
            executor.stuck_pods.borrow_mut().extend(terminating.iter().map(|pod| pod.uid.clone()));
        }
        if pods.iter().any(is_orphan) {
            sleep(CACHE_LAG).await;
        }
        return Ok(());
    }
}

pub async fn wait_for_adoption(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let agent = executor.read_agent(cluster).await?;
    let mut wait = wait_on_controllers(executor, "pods adopted");
    loop {
        let pods = executor.read(cluster, &[kind::POD]).await?.pods;
        let waiting = handover::awaiting_adoption(&agent, &pods);
        if waiting == 0 {
            return Ok(());
        }
        wait.set_remaining(waiting);
        ensure!(
            wait.pause().await,
            "the DaemonSet controller has not adopted the pods; is kube-controller-manager running?"
        );
    }
}

/// Which of a held DaemonSet's pods its controller should take for up to date.
#[derive(Clone, Copy, PartialEq)]
pub enum Marked {
    /// Those that need no restart.
    Unchanged,
    /// The others too, so that it replaces only the pods that we choose.
    All,
}

pub async fn mark_pods(
    executor: &Executor<'_>,
    changes: &[Rc<ObjectChange>],
    marked: Marked,
    writer: &Writer<'_>,
) -> Result<()> {
    let held = |agent: &InstalledAgent| -> Vec<Member> {
        changes.iter().filter_map(|change| agent.member(change.name())).cloned().collect()
    };
    // The controller creates a DaemonSet's current revision when it first sees the template.
    let mut wait = wait_on_controllers(executor, "DaemonSets observed");
    let members = loop {
        let members = held(&executor.read_agent(writer.cluster).await?);
        ensure!(members.len() == changes.len(), "something else has deleted one of the agent's DaemonSets");
        let unobserved = members.iter().filter(|member| !member.is_observed()).count();
        if unobserved == 0 {
            break members;
        }
        wait.set_remaining(unobserved);
        ensure!(
            wait.pause().await,
            "the DaemonSet controller has not seen the change; is kube-controller-manager running?"
        );
    };

    let snapshot = executor.read(writer.cluster, &[kind::POD, kind::CONTROLLER_REVISION]).await?;
    let revisions = snapshot.all(&kind::CONTROLLER_REVISION)?;
    let (mut marks, mut up_to_date) = (Vec::new(), Vec::new());
    for member in &members {
        let Some(current) = current_revision(member, &revisions) else { continue };
        let unchanged = handover::unchanged_pods(member, current, &snapshot.pods, &executor.plan.diff.template_hashes);
        log::decision(format_args!("{} keeps {} of its pods", member.name(), unchanged.len()));
        let others = handover::generation_labels(member, &snapshot.pods, &unchanged, marked == Marked::All);
        up_to_date.push((member.name(), unchanged.len() + if marked == Marked::All { others.len() } else { 0 }));
        marks.extend(others);
        let labels = LabelChanges::from([(REVISION_LABEL.to_owned(), Some(current.to_owned()))]);
        marks.extend(
            unchanged.into_iter().filter(|pod| revision_of(pod) != Some(current)).map(|pod| (pod, labels.clone())),
        );
    }
    write_labels(executor, marks, writer).await?;

    // Wait until the controller has seen the new labels, or it restarts these pods.
    let mut wait = Wait::new(MARK_TIMEOUT).with_progress_bar("pods kept");
    loop {
        let agent = executor.read_agent(writer.cluster).await?;
        let is_behind = |(name, pods): &&(&str, usize)| {
            agent
                .member(name)
                .is_some_and(|member| member.outdated() > 0 && member.status.updated_number_scheduled < *pods)
        };
        let behind = up_to_date.iter().filter(is_behind).count();
        wait.set_remaining(behind);
        if behind == 0 || !wait.pause().await {
            return Ok(());
        }
    }
}
