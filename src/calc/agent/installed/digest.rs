//! The digests that records store. THIS FILE IS PART OF THE STORED FORMAT.
//!
//! A digest is the hash of a canonical form, in which a manifest and what a server made of it are spelled alike.
//! If any result here changed, every agent would look edited by hand after an upgrade of the plugin. A newly found
//! server default therefore goes into the diff's table, `plan::compare::is_server_default`, and never here.

use serde_json::{Map, Value, json};

use super::affinity::REQUIRED_AFFINITY;
use super::manifest::{self, RESTARTED_AT};
use super::record::GROUP_SELECTOR_LABELS;
use super::{managers, names};
use crate::model::object::{Json, drop_nulls};
use crate::model::quantity::{Quantity, exact};

const DIGEST_DIGITS: usize = 12;

/// An empty map under these keys means something other than no map.
const MEANINGFUL_WHEN_EMPTY: [&str; 4] = ["emptyDir", "labelSelector", "namespaceSelector", "downwardAPI"];
/// The server drops these when they are false. It keeps others, such as `privileged`, which are pointers in Go.
const DROPPED_WHEN_FALSE: [&str; 7] = ["hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"];
/// The user chooses the keys of these maps, so nothing in them is a default.
const FREE_MAPS: [&str; 5] = ["labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes"];

/// Says whether a field has its default value. `parent` is the key of the map that has the field, or of that map's list.
pub type Defaults = fn(parent: &str, key: &str, value: &Value) -> bool;

/// The defaults that version 1 of the records leaves out. Upstream: the `SetDefaults_` functions.
pub fn is_frozen_default(parent: &str, key: &str, value: &Value) -> bool {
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

/// Removes defaults, and gives each quantity one spelling.
fn simplify(parent: &str, value: &mut Value, is_default: Defaults) {
    let fields = match value {
        Value::Array(items) => return items.iter_mut().for_each(|item| simplify(parent, item, is_default)),
        Value::Object(fields) if !FREE_MAPS.contains(&parent) => fields,
        _ => return,
    };
    for (key, field) in fields.iter_mut() {
        match (parent, key.as_str()) {
            ("requests" | "limits" | "overhead", resource) => respell(resource, field),
            ("resourceFieldRef", "divisor") => respell("cpu", field),
            ("emptyDir", "sizeLimit") => respell("memory", field),
            _ => simplify(key, field, is_default),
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
        // A volume that has only a name is an emptyDir.
        "volumes" if fields.len() == 1 => {
            fields.insert("emptyDir".into(), json!({}));
        }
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

/// The canonical form of a pod template, without the time of its last restart.
pub fn canonical_template(template: &Value, is_default: Defaults) -> Value {
    let mut template = template.clone();
    template.take_at(&["metadata", "annotations", RESTARTED_AT]);
    // A ControllerRevision stores the template as a patch.
    template.take_at(&["$patch"]);
    drop_nulls(&mut template);
    simplify("template", &mut template, is_default);
    template
}

/// The canonical form of a whole object. Of a kind other than DaemonSet, only the metadata is respelled.
pub fn canonical_object(object: &Value, is_default: Defaults) -> Value {
    let mut object = manifest::cleaned(object);
    if object.kind() == "DaemonSet" {
        simplify("", &mut object, is_default);
    } else if let Some(metadata) = object.get_mut("metadata") {
        simplify("metadata", metadata, is_default);
    }
    object
}

fn hash(canonical: &Value) -> String {
    names::short_hash(&canonical.to_string(), DIGEST_DIGITS)
}

/// The digest of a DaemonSet's pod template.
pub fn of_template(daemon_set: &Value) -> String {
    hash(&canonical_template(daemon_set.at(&["spec", "template"]), is_frozen_default))
}

/// The digest of an original. It is the same for a manifest in a file and for what a server made of it.
pub fn of_manifest(manifest: &Value) -> String {
    let mut manifest = manifest.clone();
    manifest::remove_metadata(&mut manifest, managers::is_installer_key);
    manifest.take_at(&["metadata", "namespace"]);
    manifest.take_at(&manifest::RESTARTED_AT_PATH);
    hash(&canonical_object(&manifest, is_frozen_default))
}

/// The digest of a pod template without its node selector, required node affinity and group label.
/// A pod can move to another DaemonSet with the same template hash, and need not restart.
pub fn template_hash(pod_template: &Value) -> String {
    let mut template = pod_template.clone();
    template.take_at(&REQUIRED_AFFINITY[2..]);
    template.take_at(&["spec", "nodeSelector"]);
    for label in GROUP_SELECTOR_LABELS {
        template.take_at(&["metadata", "labels", label]);
    }
    hash(&canonical_template(&template, is_frozen_default))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The digests are those that version 0.1.0 stored for this manifest.
    #[test]
    fn the_digests_of_version_1_never_change() {
        let manifest: Value = serde_json::from_str(include_str!("digest_sample.json")).unwrap();
        let digests = [of_manifest(&manifest), of_template(&manifest), template_hash(&manifest["spec"]["template"])];
        assert_eq!(digests, ["e2887255b06c", "8fc48161a39d", "db043606e3cd"]);
    }
}
