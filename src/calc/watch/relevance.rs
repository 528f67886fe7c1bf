//! The parts of an object that can change a plan. Heartbeats, image lists and restart counts cannot.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::model::object::Json;

/// Hashes a value. Keeping only the hash lets a watch on a large cluster use little memory.
pub fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Returns the status condition of that type, or null.
pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.list(&["status", "conditions"]).iter().find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

fn identity(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let annotations = metadata["annotations"].as_object().into_iter().flatten();
    let ours: Vec<_> = annotations.filter(|(key, _)| key.starts_with("kubectl-nodeagent/")).collect();
    json!([metadata["uid"], metadata["labels"], ours, metadata["deletionTimestamp"].is_null()])
}

/// Returns a node's labels, our annotations, its spec, size and addresses, and whether it is Ready.
pub fn of_node(node: &Value) -> Value {
    let (status, ready) = (&node["status"], &condition(node, "Ready")["status"]);
    json!([identity(node), node["spec"], status["capacity"], status["allocatable"], status["addresses"], ready])
}

/// Returns a pod's labels, our annotations, its owners, spec and phase, and the reason why a resize is pending.
pub fn of_pod(pod: &Value) -> Value {
    let (owners, resize_pending) = (&pod["metadata"]["ownerReferences"], &condition(pod, "PodResizePending")["reason"]);
    json!([identity(pod), owners, pod["spec"], pod["status"]["phase"], resize_pending])
}

/// Returns an object's labels, our annotations and its spec.
pub fn of_spec(object: &Value) -> Value {
    json!([identity(object), object["spec"]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_plan_reads_is_relevant() {
        let ready = |status, beat| json!({"status": {"conditions": [{"type": "Ready", "status": status, "lastHeartbeatTime": beat}]}});
        for (what, change, to_node, to_pod) in [
            ("a heartbeat", ready("True", 2), false, false),
            ("readiness", ready("False", 1), true, false),
            ("a pulled image", json!({"status": {"images": [{"sizeBytes": 1}]}}), false, false),
            ("a restart", json!({"status": {"containerStatuses": [{"restartCount": 1}]}}), false, false),
            ("another tool's annotation", json!({"metadata": {"annotations": {"seen": "now"}}}), false, false),
            ("a label", json!({"metadata": {"labels": {"a": "b"}}}), true, true),
            ("a namesake", json!({"metadata": {"uid": "2"}}), true, true),
            ("the spec", json!({"spec": {"nodeName": "a"}}), true, true),
            ("the size", json!({"status": {"allocatable": {"cpu": "1"}}}), true, false),
            ("the phase", json!({"status": {"phase": "Running"}}), false, true),
        ] {
            let (before, mut after) = (ready("True", 1), ready("True", 1));
            json_patch::merge(&mut after, &change);
            let differs = |part: fn(&Value) -> Value| fingerprint(&part(&before)) != fingerprint(&part(&after));
            assert_eq!((differs(of_node), differs(of_pod)), (to_node, to_pod), "{what}");
        }
    }
}
