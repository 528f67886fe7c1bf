//! Has pods replaced as `plan::replacement` decides, and waits for their successors.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::json;

use super::context::Executor;
use super::handover::label_request;
use super::proof::require_no_failure;
use super::resize::wrong_pods;
use super::rollout::{GRACE, Observer, with_causes};
use crate::calc::agent::installed::pods::{GENERATION_LABEL, OUTDATED_REVISION, REVISION_LABEL, node_of};
use crate::calc::agent::plan::failures::Due;
use crate::calc::agent::plan::handover::LabelChanges;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::progress::{NodeProgress, NodeState};
use crate::calc::agent::plan::replacement::{self, ReplaceBy};
use crate::change::progress::State;
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::write::Dependents;
use crate::error::problem;
use crate::model::kind;
use crate::model::pod::Pod;
use crate::output;

pub async fn send(pod: &Pod, way: ReplaceBy, writer: &Writer<'_>) -> Result<()> {
    match way {
        ReplaceBy::Marking => {
            let labels = [(REVISION_LABEL.into(), Some(OUTDATED_REVISION.into())), (GENERATION_LABEL.into(), None)];
            writer.write_if_present(label_request(pod, &LabelChanges::from(labels))).await.map(drop)
        }
        ReplaceBy::Deleting => {
            let object = json!({"metadata": {"namespace": *pod.namespace, "name": pod.name, "uid": pod.uid}});
            writer.delete(&kind::POD, &object, Dependents::Delete).await
        }
    }
}

pub async fn replace_pods(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let (planned, wrong) =
        (executor.plan.nodes_with(&[PodAction::Replace]), wrong_pods(executor, writer.cluster).await?);
    let pods = wrong.into_iter().filter(|change| planned.contains(change.node.as_str())).flat_map(|change| change.pod);
    replace(executor, pods.collect(), writer).await
}

pub async fn replace(executor: &Executor<'_>, mut awaited: Vec<Pod>, writer: &Writer<'_>) -> Result<()> {
    let (budget, options) = (executor.plan.budget(), executor.plan.options);
    let (total, mut observer) = (awaited.len(), Observer::new(executor));
    let mut wait = Wait::new(executor.timeout).with_progress_bar("pods replaced");
    loop {
        let observed = observer.observe(writer.cluster).await?;
        let nodes = observed.iter().flat_map(|group| &group.nodes);
        let by_name: BTreeMap<&str, &NodeProgress> = nodes.clone().map(|node| (node.name.as_str(), node)).collect();
        let by_uid: BTreeMap<&str, &Pod> = observer.pods.iter().map(|pod| (pod.uid.as_str(), pod)).collect();
        let running = |old: &Pod| by_uid.get(old.uid.as_str()).copied().filter(|pod| !pod.terminating);
        let remaining: Vec<&Pod> = awaited.iter().filter_map(running).collect();
        for (pod, way) in replacement::next(&remaining, &observed, budget, options) {
            send(pod, way, writer).await.with_context(|| format!("cannot replace pod {}", pod.name))?;
        }
        // Without a single working successor, the earlier failures may hide that the new size is broken.
        let excuses_failures = awaited.len() < total && wait.idle() >= GRACE.min(executor.timeout);
        let is_over = |old: &mut Pod| {
            let is_settled = |node: &NodeProgress| {
                let has_failed_before = excuses_failures && executor.failing_before.borrow().contains(&node.name);
                !node.is_ready || running(old).is_none() && (node.state == NodeState::UpToDate || has_failed_before)
            };
            options.skips_waiting || by_name.get(node_of(old)).copied().is_none_or(is_settled)
        };
        for pod in awaited.extract_if(.., is_over) {
            executor.note_pod(&pod.name, State::Done);
            let is_replaced = by_name.get(node_of(&pod)).is_some_and(|node| node.is_ready) && !options.skips_waiting;
            executor.report(format!(
                "pod/{} {}",
                pod.name,
                if is_replaced { "replaced" } else { "marked as outdated" }
            ))?;
        }
        let causes = with_causes(nodes);
        if awaited.is_empty() {
            if !causes.is_empty() && !options.skips_waiting {
                output::warn(format!("the pods are replaced, but there is no ready agent on {causes}"));
            }
            return Ok(());
        }
        wait.set_remaining(awaited.len());
        if !wait.pause().await {
            require_no_failure(executor, &observer.pods, Due::All, writer.cluster).await?;
            let cause =
                if causes.is_empty() { "the DaemonSet controller does not replace them".into() } else { causes };
            return Err(problem(
                format!("replacing the pods made no progress for {:?}: {cause}", executor.timeout),
                "mend the cause and run the command again, or allow more with --timeout or --max-unavailable",
            ));
        }
        ensure_not_stopped()?;
    }
}
