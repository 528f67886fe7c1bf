//! Compares manifests, so that the server's defaults and the spelling of quantities are no difference.

use serde_json::{Value, json};

use crate::calc::agent::installed::affinity::REQUIRED_AFFINITY;
use crate::calc::agent::installed::digest;
use crate::model::object::Json;

/// The diff's table of defaults. Nothing stored depends on it, so it can grow with Kubernetes.
fn is_server_default(parent: &str, key: &str, value: &Value) -> bool {
    match (parent, key) {
        ("spec", "volumeMode") => value == "Filesystem",
        ("iscsi", "iscsiInterface") => value == "default",
        _ => digest::is_frozen_default(parent, key, value),
    }
}

/// An object without what the server fills in.
pub fn normalized(object: &Value) -> Value {
    digest::canonical_object(object, is_server_default)
}

pub fn normalized_template(pod_template: &Value) -> Value {
    digest::canonical_template(pod_template, is_server_default)
}

/// The part of a DaemonSet that says which nodes it runs on.
pub fn placement(daemon_set: &Value) -> Value {
    let node_selector = daemon_set.at(&["spec", "template", "spec", "nodeSelector"]);
    normalized_template(&json!({"affinity": daemon_set.at(&REQUIRED_AFFINITY), "nodeSelector": node_selector}))
}

/// Whether `live` has every field of `wanted`, with the same value.
pub fn includes(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, field)| includes(&live[key], field)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(a, b)| includes(a, b))
        }
        _ => live == wanted,
    }
}

/// Whether a manifest has anything in its spec that the running DaemonSet lacks. Others may have added to that one.
pub fn changes_spec(running: &Value, manifest: &Value) -> bool {
    !includes(&normalized(running)["spec"], &normalized(manifest)["spec"])
}

/// The fields in which two values differ, such as `spec.containers[app].image`.
pub fn differences(a: &Value, b: &Value, path: &str) -> Vec<String> {
    match (a, b) {
        _ if a == b => Vec::new(),
        (Value::Object(left), Value::Object(right)) => {
            let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.flat_map(|key| differences(&a[key], &b[key], format!("{path}.{key}").trim_start_matches('.')))
                .collect()
        }
        (Value::Array(left), Value::Array(right))
            if left.len() == right.len() && left.iter().all(|item| item["name"].is_string()) =>
        {
            left.iter()
                .zip(right)
                .flat_map(|(a, b)| differences(a, b, &format!("{path}[{}]", a.text(&["name"]))))
                .collect()
        }
        _ => vec![path.to_owned()],
    }
}
