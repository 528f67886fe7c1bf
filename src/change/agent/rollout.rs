//! Observes the agent's pods, and writes what `plan::pace` decides, until they are rolled out.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use super::apply::{apply, paced_patch, restart_request};
use super::context::Executor;
use super::proof::require_no_failure;
use super::verify::{require_not_overwritten, require_single_write};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::plan::account::Reached;
use crate::calc::agent::plan::failures::Due;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::pace::{Decision, Pace, Rollout};
use crate::calc::agent::plan::progress::{self, GroupProgress, NodeProgress};
use crate::calc::agent::plan::rollback::Cause;
use crate::change::helm;
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::error::api::FieldConflict;
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};
use crate::output;
use crate::output::log;

/// After this long without progress, we stop waiting for pods that were failing before the run, and for a controller
/// that has never picked a new agent up.
pub const GRACE: Duration = Duration::from_secs(10);
/// The nodes are read again after this long, or after ten times as long as reading them took.
const NODE_REFRESH: Duration = Duration::from_secs(2);

pub async fn roll_out(
    executor: &Executor<'_>,
    changes: &[Rc<ObjectChange>],
    watched: &[String],
    writer: &Writer<'_>,
) -> Result<()> {
    let (plan, options) = (executor.plan, executor.plan.options);
    let budget = (!options.parallel).then(|| plan.budget());
    let mut rollout =
        Rollout::new(changes.iter().map(Rc::as_ref), watched, budget, executor.failing_before.borrow().clone());
    let carry_out = async |decisions: Vec<Decision>| {
        for decision in decisions {
            log::decision(&decision);
            let (Decision::Write { name, .. } | Decision::Finished { name }) = &decision;
            let Some(change) = changes.iter().find(|change| change.name() == name) else { continue };
            match decision {
                Decision::Write { pace, .. } => {
                    let known = executor.latest(change);
                    write(executor, change, pace, writer).await?;
                    require_single_write(executor, change, &known)?;
                }
                Decision::Finished { .. } => executor.complete(change, writer).await?,
            }
        }
        anyhow::Ok(())
    };
    let (mut observer, mut wait) =
        (Observer::new(executor), Wait::new(executor.timeout).with_progress_bar("pods rolled out"));
    loop {
        let observed = observer.observe(writer.cluster).await?;
        let mut names = changes.iter().map(|change| change.name()).chain(watched.iter().map(String::as_str));
        if let Some(name) = names.find(|name| observed.iter().all(|group| group.daemon_set.name() != *name)) {
            anyhow::bail!("something else has deleted {name}");
        }
        require_not_overwritten(executor, observed.iter().map(|group| &group.daemon_set), writer).await?;
        // The time is judged once for each look, so that the look before a timeout has always waited.
        let (has_waited, has_timed_out) = (wait.idle() >= GRACE.min(executor.timeout), wait.has_timed_out());
        carry_out(rollout.next(&observed, has_waited)).await?;
        if rollout.is_done(&observed, has_waited) {
            warn_of_lagging_nodes(&observed);
            return Ok(());
        }
        let is_unattended = executor.planned().agent.is_empty()
            && observed.iter().all(|group| group.daemon_set.status.observed_generation == 0);
        if is_unattended && has_waited && !options.skips_waiting {
            output::warn("no DaemonSet controller has picked the agent up, so its pods are not waited for");
            return Ok(());
        }
        let is_started = |change: &Rc<ObjectChange>| change.restarts() == 0 || rollout.has_started(change.name());
        if options.skips_waiting && changes.iter().all(is_started) {
            carry_out(rollout.release_all()).await?;
            for change in changes.iter().filter(|change| executor.reached(change) != Some(Reached::Done)) {
                executor.complete(change, writer).await?;
            }
            return Ok(());
        }
        let (done, total) = rollout.pods_rolled_out(&observed);
        wait.set_progress(done, total);
        if has_timed_out && wait.has_timed_out() {
            require_no_failure(executor, &observer.pods, Due::All, writer.cluster).await?;
            let error = stalled(executor, &rollout, &observed, writer.cluster).await;
            carry_out(rollout.release_blocked(&observed)).await?;
            return Err(error);
        }
        wait.pause().await;
        ensure_not_stopped()?;
    }
}

/// Writes a DaemonSet or a companion as it is wanted, with this pace.
pub async fn write(executor: &Executor<'_>, change: &ObjectChange, pace: Pace, writer: &Writer<'_>) -> Result<()> {
    let surges = executor.plan.budget().surges;
    let write = async {
        if change.action == Action::Restart {
            return writer.write(restart_request(change, pace, surges, &writer.started().unwrap_or_default())).await;
        }
        if let Some(patch) = &change.patch {
            let patched = writer.write(paced_patch(change, patch, pace, surges)).await?;
            return Ok(helm::give_up_fields(writer, &change.kind, patched).await);
        }
        let may_take = |conflict: &FieldConflict| {
            let is_paced = pace != Pace::AsWritten || change.is_held_first;
            // A recreated DaemonSet that has other managers was created by them a moment ago, and selects every node.
            executor.forces_conflicts
                || change.action == Action::Recreate
                || change.is_synced_policy()
                || is_paced && conflict.field.starts_with("spec.updateStrategy")
        };
        Ok(apply(writer, &change.kind, &pace.impose(change.object(), surges), may_take).await?.object)
    };
    executor
        .track(change, Reached::Written, write)
        .await
        .with_context(|| format!("cannot write {}", change.reference()))
}

/// Reads the DaemonSets and the pods at each look, and the nodes and the revisions only when they may have changed.
/// A look fails if a pod has failed for its size.
pub struct Observer<'a> {
    executor: &'a Executor<'a>,
    /// The pods of the last look.
    pub pods: Vec<Pod>,
    nodes: Snapshot,
    nodes_are_stale_at: Instant,
    revisions: Vec<Value>,
    /// The template generations for which `revisions` is complete.
    revisions_of: Option<Vec<String>>,
}

impl<'a> Observer<'a> {
    pub fn new(executor: &'a Executor<'a>) -> Self {
        Self {
            executor,
            pods: Vec::new(),
            nodes: Snapshot::default(),
            nodes_are_stale_at: Instant::now(),
            revisions: Vec::new(),
            revisions_of: None,
        }
    }

    pub async fn observe(&mut self, cluster: &Cluster) -> Result<Vec<GroupProgress>> {
        let started = Instant::now();
        if started >= self.nodes_are_stale_at {
            self.nodes = self.executor.read(cluster, &[kind::NODE]).await?;
            self.nodes_are_stale_at = Instant::now() + NODE_REFRESH.max(started.elapsed() * 10);
        }
        // The pods are read last. They then show everything that the controller did under an earlier allowance.
        let agent = self.executor.read_agent(cluster).await?;
        let generations = template_generations(&agent);
        if self.revisions_of.as_ref() != Some(&generations) {
            let snapshot = self.executor.read(cluster, &[kind::CONTROLLER_REVISION]).await?;
            self.revisions = snapshot.all(&kind::CONTROLLER_REVISION)?;
            self.revisions_of = agent.members.iter().all(|member| member.is_observed()).then_some(generations);
        }
        self.pods = self.executor.read(cluster, &[kind::POD]).await?.pods;
        require_no_failure(self.executor, &self.pods, Due::None, cluster).await?;
        Ok(progress::observe(&agent, &self.pods, &self.revisions, &self.nodes, Timestamp::now()))
    }
}

fn template_generations(agent: &InstalledAgent) -> Vec<String> {
    let generation = |object: &Value| format!("{} {:?}", object.uid(), object.annotation(TEMPLATE_GENERATION));
    agent.members.iter().map(|member| generation(&member.object)).collect()
}

/// Such as `node-a (pod x is not Ready), node-b (the node is not Ready)`.
pub fn with_causes<'a>(nodes: impl Iterator<Item = &'a NodeProgress>) -> String {
    some_of(nodes.filter(|node| !node.cause.is_empty()).map(|node| format!("{} ({})", node.name, node.cause)))
}

fn warn_of_lagging_nodes(observed: &[GroupProgress]) {
    let nodes = with_causes(
        observed.iter().filter(|group| !group.daemon_set.strategy.is_on_delete()).flat_map(|group| &group.nodes),
    );
    if !nodes.is_empty() {
        output::warn(format!("the rollout is done, but there is no ready agent on {nodes}"));
    }
}

async fn stalled(
    executor: &Executor<'_>,
    rollout: &Rollout,
    observed: &[GroupProgress],
    cluster: &Cluster,
) -> anyhow::Error {
    let nodes = with_causes(observed.iter().flat_map(|group| &group.nodes));
    let error = match rollout.first_lagging(observed) {
        Some(GroupProgress { daemon_set, .. }) => {
            // The controller records why it could not create a pod in an Event. The user may not be allowed to read it.
            let fields = format!("involvedObject.uid={},reason=FailedCreate", daemon_set.meta.uid);
            let events = Request::get(Path::collection(&kind::EVENT, daemon_set.meta.namespace.as_str()))
                .with("fieldSelector", fields);
            let events = cluster.call(&events.once()).await.unwrap_or_default();
            let refusal = events.list(&["items"]).last().map_or("", |event| event.text(&["message"]));
            let causes: String = [nodes.as_str(), refusal]
                .iter()
                .filter(|cause| !cause.is_empty())
                .map(|cause| format!("; {cause}"))
                .collect();
            problem(
                format!("{} did not get Ready, with no progress for {:?}{causes}", daemon_set.name(), executor.timeout),
                "mend the cause and run the command again, apply the last good manifest, or allow more time with --timeout",
            )
        }
        None => {
            let (name, budget) =
                (rollout.first_unfinished().unwrap_or("the agent"), count(executor.plan.budget().pods, "node"));
            problem(
                format!("{name} cannot roll: the budget of {budget} is spent on {nodes}"),
                "mend those first, or raise the budget with --max-unavailable",
            )
        }
    };
    if rollout.is_blocked_by_earlier_failures(observed) { error.context(Cause::EarlierFailures) } else { error }
}
