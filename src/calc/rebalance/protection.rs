//! Pods that are not evicted unless the user says so.

use jiff::{SignedDuration, Timestamp};

use crate::model::node::Node;
use crate::model::pod::Pod;

/// Upstream: `scheduling.SystemCriticalPriority`.
const CRITICAL_PRIORITY: i32 = 2_000_000_000;
const CRITICAL_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];

const DESCHEDULER_EVICT: &str = "descheduler.alpha.kubernetes.io/evict";
const DESCHEDULER_KEEP: &str = "descheduler.alpha.kubernetes.io/prefer-no-eviction";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub critical: bool,
    pub local_storage: bool,
    pub opted_out: bool,
}

/// Fails with what protects the pod, and the flag that overrides the protection.
pub fn check(pod: &Pod, node: &Node, allowed: Allowed, now: Timestamp) -> Result<(), String> {
    let from_file = annotation(pod, "kubernetes.io/config.source").is_some_and(|source| source != "api");
    if from_file || annotation(pod, "kubernetes.io/config.mirror").is_some() {
        return Err("it has static pods".into());
    }
    if pod.owners.iter().any(|owner| owner.kind == "DaemonSet") {
        return Err("its pods also belong to a DaemonSet".into());
    }
    let is_critical = pod.spec.priority.is_some_and(|priority| priority >= CRITICAL_PRIORITY)
        || CRITICAL_CLASSES.contains(&pod.spec.priority_class_name.as_str());
    if is_critical && !allowed.critical {
        return Err("its pods are critical (--allow critical)".into());
    }
    if !allowed.opted_out
        && let Some(key) = opt_out(pod, now)
    {
        return Err(format!("its pods opt out with {key} (--allow opted-out)"));
    }
    if !allowed.opted_out && node.annotations.get(DO_NOT_DISRUPT).is_some_and(|value| value == "true") {
        return Err(format!("{} opts out with {DO_NOT_DISRUPT} (--allow opted-out)", node.name));
    }
    if !allowed.local_storage
        && let Some(name) = local_volume(pod)
    {
        return Err(format!("its volume {name} is local storage (--allow local-storage)"));
    }
    Ok(())
}

fn annotation<'a>(pod: &'a Pod, key: &str) -> Option<&'a str> {
    pod.annotations.get(key).map(String::as_str)
}

fn opt_out(pod: &Pod, now: Timestamp) -> Option<&'static str> {
    // Karpenter also takes a duration, which runs from the pod's start.
    let undisturbed = |value: &str| match value.parse::<SignedDuration>() {
        Ok(length) => pod.started.is_none_or(|start| now.duration_since(start) < length),
        Err(_) => value == "true",
    };
    let opt_outs = [
        (DESCHEDULER_KEEP, annotation(pod, DESCHEDULER_KEEP).is_some()),
        // The descheduler treats any value as consent, but whoever wrote "false" meant the opposite.
        (DESCHEDULER_EVICT, annotation(pod, DESCHEDULER_EVICT) == Some("false")),
        (SAFE_TO_EVICT, annotation(pod, SAFE_TO_EVICT) == Some("false")),
        (DO_NOT_DISRUPT, annotation(pod, DO_NOT_DISRUPT).is_some_and(undisturbed)),
    ];
    opt_outs.into_iter().find_map(|(key, is_set)| is_set.then_some(key))
}

/// Returns the first volume whose data an eviction would lose, unless an annotation on the pod accepts that.
fn local_volume(pod: &Pod) -> Option<&str> {
    let consents = annotation(pod, SAFE_TO_EVICT) == Some("true")
        || annotation(pod, DESCHEDULER_EVICT).is_some_and(|value| value != "false");
    let is_safe = |name: &str| {
        annotation(pod, SAFE_VOLUMES).is_some_and(|list| list.split(',').any(|listed| listed.trim() == name))
    };
    let local = pod.spec.volumes.iter().filter(|volume| volume.host_path.0 || volume.empty_dir.is_some());
    local.map(|volume| volume.name.as_str()).find(|name| !consents && !is_safe(name))
}
