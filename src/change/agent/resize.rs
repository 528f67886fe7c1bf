//! Resizes pods in place, waits for their kubelets, and checks in the end that every pod has its size.

use std::collections::BTreeMap;
use std::future::ready;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use serde_json::json;

use super::context::Executor;
use super::proof::require_no_failure;
use crate::calc::agent::delivery::in_place::{Verdict, resources_patch};
use crate::calc::agent::plan::failures::Due;
use crate::calc::agent::plan::pod_change::{PodAction, PodChange};
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::progress::State;
use crate::change::stop::{ensure_not_stopped, stop_requested};
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::ApiError;
use crate::error::problem;
use crate::model::kind;
use crate::model::pod::Pod;
use crate::model::words::{count, lines_by_reason};
use crate::output;

/// A pod's condition may be left from an earlier resize, and a deferred one may get its room at once. So a refusal
/// counts only after nothing has happened for this long.
const SETTLE_TIME: Duration = Duration::from_secs(3);

/// Marks the error of a run whose pods end with other sizes than planned. It holds the agent's name.
#[derive(Debug)]
pub struct WrongSizes(String);

impl std::fmt::Display for WrongSizes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Returns false if the pod is gone.
pub async fn send(change: &PodChange, writer: &Writer<'_>) -> Result<bool> {
    let Some(pod) = &change.pod else { return Ok(false) };
    let patch = json!({"metadata": {"uid": pod.uid}, "spec": resources_patch(&pod.spec, &change.after)});
    let path = Path::object(&kind::POD, &pod.namespace, &pod.name).join("resize");
    Ok(writer.write_if_present(Request::patch(path, Patch::Strategic, &patch)).await?.is_some())
}

pub fn is_about_the_pod(error: &anyhow::Error) -> bool {
    ApiError::within(error).is_some_and(ApiError::is_about_the_object)
}

/// The pods that have the wrong size now, apart from those that the plan leaves so.
pub async fn wrong_pods(executor: &Executor<'_>, cluster: &Cluster) -> Result<Vec<PodChange>> {
    let (now, nodes) = executor.read_state(cluster, &[kind::NODE, kind::POD]).await?;
    require_no_failure(executor, &now.pods, Due::None, cluster).await?;
    let (plan, resized) = (executor.plan, executor.plan.nodes_with(&[PodAction::Resize]));
    let left = plan.nodes_with(&[PodAction::Skip, PodAction::WhenDeleted]);
    // If new pods do not get the sizes, the plan says nothing about other nodes.
    let is_planned = |node: &str| !left.contains(node) && (plan.diff.method.sizes_new_pods() || resized.contains(node));
    let mut changes = PodChange::of_agent(&now, &nodes, &plan.sizer, None)?;
    changes.retain(|change| change.action != PodAction::Unchanged && is_planned(&change.node));
    Ok(changes)
}

/// Resizes the pods on the `first` nodes, or else all the others. One pod that the server refuses does not stop the rest.
pub async fn resize_pods(executor: &Executor<'_>, first: Option<&[String]>, writer: &Writer<'_>) -> Result<()> {
    let planned = executor.plan.pods.iter();
    let mut pending: Vec<PodChange> = match first {
        Some(nodes) => planned.filter(|change| nodes.contains(&change.node)).cloned().collect(),
        // Pods may have been born or replaced since the plan was made.
        None if executor.plan.diff.method.sizes_new_pods() => wrong_pods(executor, writer.cluster).await?,
        None => planned.filter(|change| executor.pod_state(change.name()) != State::Done).cloned().collect(),
    };
    let replaced = executor.plan.nodes_with(&[PodAction::Replace]);
    pending.retain(|change| change.action == PodAction::Resize && !replaced.contains(change.node.as_str()));

    let (mut awaited, mut refusals, mut ending) = (Vec::new(), Vec::new(), None);
    for batch in pending.chunks(WRITES_AT_ONCE * 4) {
        let writes = stream::iter(batch).take_while(|_| ready(!stop_requested()));
        let writes = writes.map(async |change| (change, send(change, writer).await)).buffered(WRITES_AT_ONCE);
        for (change, result) in writes.collect::<Vec<_>>().await {
            executor.note_pod(change.name(), if result.is_ok() { State::Done } else { State::Failed });
            match result {
                Ok(false) => output::warn(format!("pod {} is gone", change.name())),
                Ok(true) if !change.is_node_ready => {
                    output::warn(format!("{} gets its size once that node is Ready", change.place()));
                    executor.report(format!("pod/{} patched", change.name()))?
                }
                Ok(true) if !change.has_reporting_kubelet => {
                    executor.report(format!("pod/{} resized", change.name()))?
                }
                Ok(true) if executor.timeout.is_zero() => executor.report(format!("pod/{} patched", change.name()))?,
                Ok(true) => awaited.push(change),
                Err(error) if is_about_the_pod(&error) => refusals.push((error.to_string(), change.place())),
                Err(error) => ending = Some(Err(error).with_context(|| format!("cannot resize {}", change.name()))),
            }
        }
        ending.take().transpose()?.unwrap_or(());
    }
    ensure_not_stopped()?;
    let unapplied = wait_for_kubelets(executor, &awaited, writer.cluster).await?;
    let agent = &executor.planned().agent.name;
    let (what, hint) = match (&refusals[..], &unapplied[..]) {
        ([], []) => return Ok(()),
        ([], _) => (
            "the kubelet has not applied every resize",
            "the kubelet keeps trying unless it is infeasible; to take it back, `resize` to the old size",
        ),
        _ => ("not every pod could be resized", "run the command again for a new plan"),
    };
    Err(problem(format!("{agent}: {what}{}", lines_by_reason(refusals.into_iter().chain(unapplied))), hint))
}

/// Returns the reason and the place of each pod that keeps its old size.
async fn wait_for_kubelets(
    executor: &Executor<'_>,
    patched: &[&PodChange],
    cluster: &Cluster,
) -> Result<Vec<(String, String)>> {
    let (mut wait, mut verdicts) = (Wait::new(executor.timeout).with_progress_bar("resized"), Vec::new());
    while !patched.is_empty() {
        let listed = executor.read(cluster, &[kind::POD]).await?;
        require_no_failure(executor, &listed.pods, Due::None, cluster).await?;
        let pods: BTreeMap<&str, &Pod> = listed.pods.iter().map(|pod| (pod.name.as_str(), pod)).collect();
        verdicts = patched.iter().map(|change| Verdict::of(&change.after, pods.get(change.name()).copied())).collect();
        let open = || verdicts.iter().filter(|verdict| matches!(verdict, Verdict::NotApplied(_)));
        wait.set_progress(patched.len() - open().count(), patched.len());
        let is_settled = wait.idle() >= SETTLE_TIME && open().all(Verdict::is_refusal);
        if let Err(stopped) = ensure_not_stopped() {
            output::note(
                "The kubelets have not confirmed the new sizes. `resize --dry-run` shows any that they refuse.",
            );
            return Err(stopped.into());
        }
        if open().next().is_none() || is_settled || !wait.pause().await {
            break;
        }
    }
    let mut unapplied = Vec::new();
    for (change, verdict) in patched.iter().zip(verdicts) {
        match verdict {
            Verdict::Applied => executor.report(format!("pod/{} resized", change.name()))?,
            Verdict::Gone => output::warn(format!("pod {} is gone", change.name())),
            Verdict::NotApplied(delay) => {
                let reason = delay.map_or("the kubelet has not answered".into(), |delay| delay.to_string());
                unapplied.push((reason, change.place()));
            }
        }
    }
    Ok(unapplied)
}

/// A pod on a node that is not Ready cannot change until the node is back, so it is only named.
pub async fn require_sizes(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let (wrong, mut out_of_reach): (Vec<_>, Vec<_>) =
        wrong_pods(executor, cluster).await?.into_iter().partition(|change| change.is_node_ready);
    // A pod that this run has patched has been named already.
    out_of_reach
        .retain(|change| change.action != PodAction::Resize || executor.pod_state(change.name()) != State::Done);
    let described =
        |changes: &[PodChange]| lines_by_reason(changes.iter().map(|change| (change.difference(), change.place())));
    let agent = &executor.planned().agent.name;
    if !out_of_reach.is_empty() {
        output::warn(format!("{agent}: run the command again once these nodes are Ready{}", described(&out_of_reach)));
    }
    if wrong.is_empty() {
        return Ok(());
    }
    let hint =
        "run the command again; if a pod was not just replaced, look for a webhook or an autoscaler that sizes it too";
    let message = format!("{} did not get the planned size{}", count(wrong.len(), "pod"), described(&wrong));
    Err(problem(message, hint).context(WrongSizes(agent.clone())))
}
