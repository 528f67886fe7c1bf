//! Looks at the pods for signs that their new size does not work.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::context::Executor;
use crate::calc::agent::plan::failures::{self, Due, Failure, SizeFailure};
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::cluster::Cluster;
use crate::model::kind;
use crate::model::pod::Pod;
use crate::model::words::{count, length_of_time};
use crate::output;
use crate::output::progress::Progress;

/// Fails with a [`SizeFailure`]. A pod on a node that is no longer Ready proves nothing.
pub async fn require_no_failure(executor: &Executor<'_>, pods: &[Pod], due: Due, cluster: &Cluster) -> Result<()> {
    let mut failures =
        failures::find(&executor.plan.proof, &executor.pods_before.borrow(), pods, due, Timestamp::now());
    if !failures.is_empty() {
        let (now, nodes) = executor.read_state(cluster, &[kind::NODE]).await?;
        let is_ours = |name: &str| pods.iter().any(|pod| pod.name == name && now.agent.has(pod));
        failures
            .retain(|failure| is_ours(&failure.pod) && nodes.node(&failure.node).is_some_and(|node| node.is_ready()));
    }
    fail_with(executor, "fails with its new size", failures)
}

async fn require_canaries(executor: &Executor<'_>, cluster: &Cluster) -> Result<()> {
    let (now, nodes) = executor.read_state(cluster, &[kind::NODE, kind::POD]).await?;
    let pods = Vec::from_iter(now.pods.iter().filter(|pod| now.agent.has(pod)).cloned());
    let lost = failures::lost_canaries(&executor.plan.proof, &pods, &nodes);
    fail_with(executor, "could not prove its new size, so run the command again", lost)
}

fn fail_with(executor: &Executor, summary: &'static str, failures: Vec<Failure>) -> Result<()> {
    let agent = executor.planned().agent.name.clone();
    if failures.is_empty() { Ok(()) } else { Err(SizeFailure { agent, summary, failures }.into()) }
}

pub async fn watch(executor: &Executor<'_>, time: Duration, due: Due, cluster: &Cluster) -> Result<()> {
    if due == Due::Canaries && !executor.is_quiet() {
        let (pods, time) =
            (count(executor.plan.proof.canaries.len(), "pod"), length_of_time(time.as_secs_f64() / 3600.0));
        output::note(format!("Watching {pods} with the new limits for {time}."));
    }
    let (mut wait, mut bar) =
        (Wait::new(time), Progress::new(format!("seconds of watching {}", executor.planned().agent.name)));
    loop {
        require_no_failure(executor, &executor.read(cluster, &[kind::POD]).await?.pods, due, cluster).await?;
        bar.set(wait.idle().min(time).as_secs() as usize, Some(time.as_secs() as usize));
        if !wait.pause().await {
            return if due == Due::Canaries { require_canaries(executor, cluster).await } else { Ok(()) };
        }
        ensure_not_stopped()?;
    }
}
