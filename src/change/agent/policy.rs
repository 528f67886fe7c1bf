//! The operations around an admission policy. The API server loads a changed one within a second or so.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::time::sleep;

use super::apply::resize_request;
use super::context::Executor;
use super::kubelet;
use crate::calc::agent::delivery::in_place::{Action, Resize, Verdict};
use crate::calc::agent::delivery::policy::{health, pods};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::plan::{admission, policy_change};
use crate::calc::agent::rules::amount::Allocatable;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::stop::{ensure_not_stopped, stop_requested};
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::{ApiError, ErrorKind};
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::output;

const LOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// Where no dry run can show that the policy is loaded, we give the server this long.
const LOAD_TIME: Duration = Duration::from_secs(3);

pub async fn wait_for_policy(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let (diff, nodes) = (&executor.plan.diff, &executor.planned_nodes.nodes);
    let Some(policy) = &diff.policy else { return Ok(()) };
    let digest = policy_change::digest(&diff.policies)?;
    let mut wait = Wait::new(LOAD_TIMEOUT).with_progress_bar("waiting for the policy");
    loop {
        match try_new_pod(cluster, &diff.state.namespace, &policy.daemon_set, nodes).await {
            None => return Ok(()),
            Some(Ok(pod)) if health::sized_by(&pod) == digest.as_deref() => return Ok(()),
            Some(Ok(_)) => {}
            Some(Err(error)) if error.is_lasting_refusal() => {
                output::warn(format!(
                    "no dry run has shown that the server has loaded the change to the policy: {error}"
                ));
                sleep(LOAD_TIME).await;
                return Ok(());
            }
            Some(Err(error)) => return Err(error).context("cannot try a pod"),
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

/// Goes on after the timeout, since the refusal may then be another policy's.
pub async fn wait_for_guard_removal(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let Some(original) = executor.plan.diff.wanted_daemon_sets().pop() else { return Ok(()) };
    let path = Path::collection(&kind::DAEMON_SET, executor.planned().namespace.as_str());
    let (request, mut wait) = (Request::create(path, &original.object).dry_run(true), Wait::new(LOAD_TIMEOUT));
    while cluster.call(&request).await.is_err_and(|error| error.kind() == ErrorKind::Denied) && wait.pause().await {
        ensure_not_stopped()?;
    }
    Ok(())
}

/// Looks at the pods again, since some may have been born or replaced since the plan was made.
pub async fn resize_pods(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let Some(policy) = &executor.plan.diff.policy else { return Ok(()) };
    let (now, nodes) = executor.read_state(writer.cluster, &[kind::NODE, kind::POD]).await?;
    let mut resizes = policy.admission.resizes(&now.agent, None, &now.pods, &nodes)?;
    for resize in &mut resizes {
        if let Some(planned) = policy.resizes.iter().find(|planned| planned.lacks_room && planned.name == resize.name) {
            resize.clone_from(planned);
        }
    }
    let pending = resizes.iter_mut().filter(|resize| resize.action == Action::Resize);
    let writes = stream::iter(pending).take_while(|_| std::future::ready(!stop_requested()));
    let mut writes =
        writes.map(async |pod| (writer.write_if_present(resize_request(pod)).await, pod)).buffered(WRITES_AT_ONCE);
    let mut awaited = Vec::new();
    while let Some((result, pod)) = writes.next().await {
        match result {
            Ok(Some(_)) if pod.has_reporting_kubelet && !executor.timeout.is_zero() => awaited.push(pod.clone()),
            Ok(Some(_)) => executor.report(format!("pod/{} resized", pod.name))?,
            Ok(None) => {}
            Err(error) if is_about_the_pod(&error) => {
                (pod.action, pod.reason) = (Action::Skip, Some(error.to_string()))
            }
            Err(error) => return Err(error).with_context(|| format!("cannot {pod}")),
        }
    }
    drop(writes);
    if !awaited.is_empty() {
        let (queries, awaited) =
            (agent_queries(&kind::POD, &now.namespace, &now.agent.selectors([]))?, Vec::from_iter(&awaited));
        let verdicts = kubelet::wait_for_resizes(writer.cluster, &queries, &awaited, executor.timeout).await?;
        for (pod, _) in verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Applied) {
            executor.report(format!("pod/{} resized", pod.name))?;
        }
        for reason in kubelet::describe_unapplied(&verdicts) {
            output::warn(format!("{}: the kubelet has not resized {reason}", now.agent.name));
        }
    }
    if !policy.admission.is_in_force {
        // A pod that still has the policy's size keeps its marks, by which `status` knows it.
        let is_skipped = |name: &str| resizes.iter().any(|resize| resize.action == Action::Skip && resize.name == name);
        let marked = now.pods.iter().filter(|pod| now.agent.has(pod) && health::was_sized(pod));
        let marked = stream::iter(marked.filter(|pod| !is_skipped(&pod.name)));
        let patches = marked.map(async |pod| {
            let path = Path::object(&kind::POD, &pod.namespace, &pod.name);
            writer.write_if_present(Request::patch(path, Patch::Merge, &health::without_marks())).await.map(drop)
        });
        if let Err(error) = patches.buffer_unordered(WRITES_AT_ONCE).try_collect::<()>().await {
            output::warn(format!("the policy's annotations stay on the pods until they are replaced: {error}"));
        }
    }
    pods::describe_skipped(&resizes, &now.agent.name).into_iter().for_each(output::warn);
    Ok(ensure_not_stopped()?)
}

/// A pod that the server will not resize is only listed, so the check is for the permission.
pub async fn try_resize(pod: &Resize, dry_run: &Writer<'_>) -> Result<()> {
    match dry_run.write_if_present(resize_request(pod)).await {
        Err(error) if !is_about_the_pod(&error) => Err(error),
        _ => Ok(()),
    }
}

fn is_about_the_pod(error: &anyhow::Error) -> bool {
    ApiError::within(error).is_some_and(ApiError::is_about_the_object)
}

/// What the server makes of a new pod of this DaemonSet, in a dry run. `None` if no node could have one.
pub async fn try_new_pod(
    cluster: &Cluster,
    namespace: &str,
    daemon_set: &DaemonSet,
    nodes: &[Node],
) -> Option<Result<Value, ApiError>> {
    let node = nodes.iter().find(|node| daemon_set.is_for(node) && Allocatable::of(node).is_some())?;
    let pod = admission::trial_pod(&daemon_set.object, &node.name);
    Some(cluster.call(&Request::create(Path::collection(&kind::POD, namespace), &pod).dry_run(true)).await)
}
