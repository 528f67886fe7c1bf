//! One spelling for manifests that mean the same, so that server defaults are no difference.

use serde_json::{Map, Value, json};

use super::manifest::{self, REQUIRED_AFFINITY, RESTARTED_AT};
use super::record::GROUP_LABEL;
use super::{kubescape, names};
use crate::model::object::{Json, drop_nulls};
use crate::model::quantity::{Quantity, exact};

const DIGEST_DIGITS: usize = 12;

/// An empty map under these keys means something else than no map.
const MEANINGFUL_WHEN_EMPTY: [&str; 4] = ["emptyDir", "labelSelector", "namespaceSelector", "downwardAPI"];
/// Plain booleans in Go, which the server drops when false. Pointers, such as `privileged`, keep their value.
const DROPPED_WHEN_FALSE: [&str; 7] = ["hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"];
/// Their keys are the user's, and an empty value counts.
const FREE_MAPS: [&str; 5] = ["labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes"];

/// Upstream: the `SetDefaults_` functions of apps/v1 and core/v1. `parent` is the key of the map, or of its list.
fn is_default(parent: &str, key: &str, value: &Value) -> bool {
    let default = match (parent, key) {
        ("spec", "revisionHistoryLimit") => json!(10),
        ("updateStrategy", "type") => json!("RollingUpdate"),
        ("rollingUpdate", "maxUnavailable") => json!(1),
        ("spec", "dnsPolicy") => json!("ClusterFirst"),
        ("spec", "restartPolicy") => json!("Always"),
        ("spec", "schedulerName") => json!("default-scheduler"),
        ("spec", "terminationGracePeriodSeconds") => json!(30),
        (_, "terminationMessagePath") => json!("/dev/termination-log"),
        (_, "terminationMessagePolicy") => json!("File"),
        ("ports", "protocol") => json!("TCP"),
        ("httpGet", "scheme") => json!("HTTP"),
        ("httpGet", "path") => json!("/"),
        (_, "timeoutSeconds" | "successThreshold") => json!(1),
        (_, "periodSeconds") => json!(10),
        (_, "failureThreshold") => json!(3),
        (_, "initialDelaySeconds" | "minReadySeconds" | "maxSurge" | "hostPort") => json!(0),
        (_, "defaultMode") => json!(0o644),
        ("serviceAccountToken", "expirationSeconds") => json!(3600),
        ("fieldRef", "apiVersion") => json!("v1"),
        ("resourceFieldRef", "divisor") => json!("0"),
        _ if DROPPED_WHEN_FALSE.contains(&key) => json!(false),
        _ => json!(""),
    };
    let empty = value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty) && !MEANINGFUL_WHEN_EMPTY.contains(&key);
    *value == default || empty || *value == ""
}

fn respell(resource: &str, value: &mut Value) {
    if let Ok(quantity) = serde_json::from_value::<Quantity>(value.clone()) {
        *value = exact(resource, quantity.amount(resource)).into();
    }
}

fn simplify(parent: &str, value: &mut Value) {
    let fields = match value {
        Value::Array(items) => return items.iter_mut().for_each(|item| simplify(parent, item)),
        Value::Object(fields) if !FREE_MAPS.contains(&parent) => fields,
        _ => return,
    };
    for (key, field) in fields.iter_mut() {
        match (parent, key.as_str()) {
            ("requests" | "limits" | "overhead", resource) => respell(resource, field),
            ("resourceFieldRef", "divisor") => respell("cpu", field),
            ("emptyDir", "sizeLimit") => respell("memory", field),
            _ => simplify(key, field),
        }
    }
    fields.retain(|key, field| !is_default(parent, key, field));
    match parent {
        "containers" | "initContainers" => {
            let image = fields.get("image").and_then(Value::as_str).unwrap_or_default();
            if fields.get("imagePullPolicy").is_some_and(|policy| policy == default_pull_policy(image)) {
                fields.remove("imagePullPolicy");
            }
        }
        "volumes" if fields.len() == 1 => drop(fields.insert("emptyDir".into(), json!({}))),
        "spec" => {
            if let Some(old_name) = fields.remove("serviceAccount") {
                fields.entry("serviceAccountName").or_insert(old_name);
            }
        }
        _ => {}
    }
}

fn default_pull_policy(image: &str) -> &'static str {
    let (name, pinned) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, "latest")) => "Always",
        None if !pinned => "Always",
        _ => "IfNotPresent",
    }
}

/// An object without what the server fills in.
pub fn object(object: &Value) -> Value {
    let mut object = manifest::cleaned(object);
    if object.kind() == "DaemonSet" {
        simplify("", &mut object);
    } else if let Some(metadata) = object.get_mut("metadata") {
        simplify("metadata", metadata);
    }
    object
}

/// A pod template, apart from when it was last restarted.
pub fn template(template: &Value) -> Value {
    let mut template = template.clone();
    template.take_at(&["metadata", "annotations", RESTARTED_AT]);
    template.take_at(&["$patch"]);
    drop_nulls(&mut template);
    simplify("template", &mut template);
    template
}

pub fn digest(canonical: &Value) -> String {
    names::digest(&canonical.to_string(), DIGEST_DIGITS)
}

pub fn template_digest(daemon_set: &Value) -> String {
    digest(&template(daemon_set.at(&["spec", "template"])))
}

/// A digest of a pod template apart from where it runs. A pod need not restart to join a DaemonSet of its own essence.
pub fn essence(pod_template: &Value) -> String {
    let mut rest = pod_template.clone();
    rest.take_at(&REQUIRED_AFFINITY[2..]);
    rest.take_at(&["spec", "nodeSelector"]);
    for label in [GROUP_LABEL, kubescape::GROUP_LABEL] {
        rest.take_at(&["metadata", "labels", label]);
    }
    digest(&template(&rest))
}

/// The part of a DaemonSet that says where it runs.
pub fn placement(daemon_set: &Value) -> Value {
    let spec = json!({"affinity": daemon_set.at(&REQUIRED_AFFINITY), "nodeSelector": daemon_set.at(&["spec", "template", "spec", "nodeSelector"])});
    template(&spec)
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
