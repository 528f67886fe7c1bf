//! Whether an agent's policy still does its work.

use serde_json::{Value, json};

use super::cel::{FALLBACK_ANNOTATION, SIZED_ANNOTATION, WRITTEN_ANNOTATION};
use super::sizing::SizingPolicy;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::{Policies, Purpose, STABLE};
use crate::calc::agent::installed::record::PolicyRecord;
use crate::calc::inventory::limit_range;
use crate::error::hint;
use crate::model::object::Json;
use crate::model::pod::Pod;

/// The digest of the policy that has sized this pod of a dry run.
pub fn sized_by(pod: &Value) -> Option<&str> {
    pod.annotation(SIZED_ANNOTATION)
}

pub fn was_sized(pod: &Pod) -> bool {
    pod.annotations.contains_key(SIZED_ANNOTATION)
}

/// Whether the pod has another size than its DaemonSet states, and no rollout explains that.
pub fn is_resized(pod: &Pod, owner: &DaemonSet) -> bool {
    !owner.is_rolling() && !pod.spec.has_sizes_of(&limit_range::admitted(&owner.template.spec, &[]))
}

/// A merge patch that takes the policy's annotations off a pod.
pub fn without_marks() -> Value {
    json!({"metadata": {"annotations": {SIZED_ANNOTATION: null, WRITTEN_ANNOTATION: null, FALLBACK_ANNOTATION: null}}})
}

/// The LimitRange because of which the pod was born with the manifest's size.
pub fn limited_by(pod: &Pod) -> Option<&str> {
    pod.annotations.get(FALLBACK_ANNOTATION).map(String::as_str)
}

/// `trial` is a new pod as the server admitted it in a dry run, if one could be made.
pub fn problems(
    (policies, record): (&Policies, &PolicyRecord),
    policy: &SizingPolicy,
    (namespace, daemon_set): (&str, &DaemonSet),
    trial: Option<&Value>,
) -> Vec<String> {
    let mut problems = Vec::new();
    let again = format!("{} mends that", hint::for_agent("apply", (namespace, daemon_set.name()), &[]));
    for object in [Purpose::Size, Purpose::Fallback]
        .iter()
        .flat_map(|purpose| purpose.objects(STABLE, namespace, daemon_set.name()))
    {
        if policies.find(&object).is_none() {
            problems.push(format!("the {} {} is gone; {again}", object.kind(), object.name()));
        }
    }
    if problems.is_empty() && trial.is_some_and(|pod| sized_by(pod) != Some(&record.digest)) {
        problems.push(format!(
            "the policy has stopped working: it does not size a new pod in a dry run; see whether {again}"
        ));
    }
    let spec = &daemon_set.template.spec;
    for name in policy.containers().iter().filter(|name| spec.container(name).is_none()) {
        problems.push(format!(
            "the policy sizes the container {name}, which the DaemonSet no longer has; `apply` new rules"
        ));
    }
    problems
}
