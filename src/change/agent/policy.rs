//! The operations around an admission policy. The API server loads a changed one within a second or so.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::time::sleep;

use super::apply::apply;
use super::context::Executor;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::{Record, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::answers::{sized_node, trial_pod};
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::policy_change;
use crate::calc::agent::plan::rollback::Cause;
use crate::calc::agent::plan::sizer::OVERRIDDEN_HINT;
use crate::calc::agent::plan::steps::Plan;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::{ApiError, ErrorKind};
use crate::error::problem;
use crate::model::kind;
use crate::model::object::{Json, decode};
use crate::output;

const LOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// Where no dry run can show that the policy is loaded, we give the server this long.
const LOAD_TIME: Duration = Duration::from_secs(3);

pub async fn wait_for_policy(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let Plan { diff, sizer, .. } = executor.plan;
    let Some(daemon_set) = diff.pod_sources().pop() else { return Ok(()) };
    let Some(node) = sized_node(daemon_set, &executor.planned_nodes.nodes) else { return Ok(()) };
    let digest = policy_change::digest(&diff.policies)?;
    let trial = trial_pod(&daemon_set.object, &diff.state.namespace, &node.name);
    let mut wait = Wait::new(LOAD_TIMEOUT).with_progress_bar("waiting for the policy");
    loop {
        match create_in_dry_run(cluster, &trial).await {
            Ok(pod) if health::sized_by(&pod) == digest.as_deref() => {
                let overridden =
                    sizer.overridden(daemon_set, Some(node), &decode(&pod["spec"])?)?.filter(|_| digest.is_some());
                return overridden.map_or(Ok(()), |message| {
                    Err(problem(message, OVERRIDDEN_HINT).context(Cause::PolicyIsOverridden))
                });
            }
            Ok(_) => {}
            Err(error) if error.is_lasting_refusal() => {
                output::warn(format!(
                    "no dry run has shown that the server has loaded the change to the policy: {error}"
                ));
                sleep(LOAD_TIME).await;
                return Ok(());
            }
            Err(error) => return Err(error).context("cannot try a pod"),
        }
        ensure_not_stopped()?;
        wait.set_remaining(1);
        if !wait.pause().await {
            return Err(problem(
                format!("after {LOAD_TIMEOUT:?}, the server still does not admit a new pod as the plan says"),
                "see that its admission plugin MutatingAdmissionPolicy is on, and look at its log",
            ));
        }
    }
}

/// Goes on after the timeout, so that the pods get their sizes all the same. The run then fails at its end.
pub async fn wait_for_guard(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    executor.is_guard_unproven.set(!wait_until_original_is(true, executor, cluster).await?);
    Ok(())
}

/// Goes on after the timeout, since the refusal may then be another policy's.
pub async fn wait_for_guard_removal(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    wait_until_original_is(false, executor, cluster).await.map(drop)
}

/// Tries to create the agent's DaemonSet without a record, in dry runs. Returns whether that came out as wanted in time.
async fn wait_until_original_is(denied: bool, executor: &Executor<'_>, cluster: &Cluster) -> Result<bool> {
    let AgentState { namespace, agent, .. } = executor.planned();
    let wanted = executor.plan.diff.wanted_daemon_sets().into_iter().find(|wanted| wanted.name() == agent.name);
    let Some(mut original) = wanted.map(|wanted| wanted.object.clone()) else { return Ok(true) };
    original.take_at(&["metadata", "annotations", Record::ANNOTATION]);
    let path = Path::collection(&kind::DAEMON_SET, namespace.as_str());
    let (request, mut wait) = (Request::create(path, &original).dry_run(true), Wait::new(LOAD_TIMEOUT));
    while cluster.call(&request).await.is_err_and(|error| error.kind() == ErrorKind::Denied) != denied {
        ensure_not_stopped()?;
        if !wait.pause().await {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Puts the policies that this run has written back as it found them.
pub async fn restore(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    for change in executor.plan.diff.policies.iter().rev().filter(|change| executor.reached(change).is_some()) {
        match &change.live {
            Some(live) => drop(apply(writer, &change.kind, &manifest::cleaned(live), |_| true).await?),
            None => writer.delete(&change.kind, &executor.latest(change), Dependents::Delete).await?,
        }
        executor.forget(change);
    }
    Ok(())
}

/// A pod that keeps the policy's size keeps its marks, by which `status` knows it.
pub async fn unmark_pods(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let (now, _) = executor.read_state(writer.cluster, &[kind::POD]).await?;
    let left = executor.plan.nodes_with(&[PodAction::Skip, PodAction::WhenDeleted]);
    let pods = now.agent.pods_by_node(&now.pods).into_iter().filter(|(node, _)| !left.contains(node));
    let patches = stream::iter(pods.flat_map(|(_, pods)| pods).filter(|pod| health::was_sized(pod))).map(async |pod| {
        let path = Path::object(&kind::POD, &pod.namespace, &pod.name);
        writer.write_if_present(Request::patch(path, Patch::Merge, &health::without_marks())).await.map(drop)
    });
    if let Err(error) = patches.buffer_unordered(WRITES_AT_ONCE).try_collect::<()>().await {
        output::warn(format!("the policy's annotations stay on the pods until they are replaced: {error}"));
    }
    Ok(())
}

/// What the server would make of this pod.
pub async fn create_in_dry_run(cluster: &Cluster, pod: &Value) -> Result<Value, ApiError> {
    cluster.call(&Request::create(Path::collection(&kind::POD, pod.namespace()), pod).dry_run(true)).await
}
