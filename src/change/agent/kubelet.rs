//! Waits until the kubelets have applied the new sizes of pods, or have said why they will not.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use crate::calc::agent::delivery::in_place::{Resize, Verdict};
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::cluster::Cluster;
use crate::model::pod::Pod;
use crate::model::query::Query;
use crate::model::words::some_of;

/// A pod's condition may be left from an earlier resize, and a deferred one may get its room at once. So a refusal
/// counts only after nothing has happened for this long.
const SETTLE_TIME: Duration = Duration::from_secs(3);

/// Returns the verdict on each of `patched`. `queries` list their pods.
pub async fn wait_for_resizes<'a>(
    cluster: &Cluster,
    queries: &[Query],
    patched: &[&'a Resize],
    timeout: Duration,
) -> Result<Vec<(&'a Resize, Verdict)>> {
    let mut wait = Wait::new(timeout).with_progress_bar("resized");
    loop {
        let listed = cluster.read(queries).await?;
        let pods: BTreeMap<&str, &Pod> = listed.pods.iter().map(|pod| (pod.name.as_str(), pod)).collect();
        let verdicts: Vec<_> =
            patched.iter().map(|resize| (*resize, resize.verdict(pods.get(resize.name.as_str()).copied()))).collect();
        let open = || verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::NotApplied(_)));
        wait.set_progress(patched.len() - open().count(), patched.len());
        let is_settled = wait.idle() >= SETTLE_TIME && open().all(|(_, verdict)| verdict.is_refusal());
        ensure_not_stopped()?;
        if open().next().is_none() || is_settled || !wait.pause().await {
            return Ok(verdicts);
        }
    }
}

/// Says which pods keep their old size, and why. Pods with the same reason share a line.
pub fn describe_unapplied(verdicts: &[(&Resize, Verdict)]) -> Vec<String> {
    let mut by_reason = BTreeMap::<String, Vec<String>>::new();
    for (resize, verdict) in verdicts {
        if let Verdict::NotApplied(delay) = verdict {
            let reason = delay.as_ref().map_or("the kubelet has not answered".into(), ToString::to_string);
            by_reason.entry(reason).or_default().push(format!("{} on {}", resize.name, resize.node));
        }
    }
    by_reason.into_iter().map(|(reason, pods)| format!("{}: {reason}", some_of(pods))).collect()
}
