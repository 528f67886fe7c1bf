//! Edits to a manifest. It stays a JSON value, so that fields which we do not know survive.

use serde_json::{Map, Value};

use super::names;
use super::record::{AGENT_LABEL, GROUP_LABEL, WrittenSize};
use crate::model::object::{Json, LAST_APPLIED_ANNOTATION, drop_nulls};

pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
pub const RESTARTED_AT_PATH: [&str; 5] = ["spec", "template", "metadata", "annotations", RESTARTED_AT];
pub const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
const SERVER_METADATA: [&str; 9] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
    "finalizers",
];

/// Returns the object without the fields that a server adds.
pub fn cleaned(object: &Value) -> Value {
    let mut object = object.clone();
    let is_live = !object.uid().is_empty();
    drop_nulls(&mut object);
    object.take_at(&["status"]);
    for key in SERVER_METADATA.into_iter().filter(|key| is_live || *key != "finalizers") {
        object.take_at(&["metadata", key]);
    }
    remove_metadata(&mut object, |key| [TEMPLATE_GENERATION, LAST_APPLIED_ANNOTATION].contains(&key));
    object
}

/// Removes labels and annotations from the object's metadata. Those of its pod template stay.
pub fn remove_metadata(object: &mut Value, unwanted: impl Fn(&str) -> bool) {
    for map in ["labels", "annotations"] {
        if let Some(Value::Object(mut entries)) = object.take_at(&["metadata", map]) {
            entries.retain(|key, _| !unwanted(key));
            if !entries.is_empty() {
                *object.make(&["metadata", map]) = entries.into();
            }
        }
    }
}

/// Whether a label or annotation key is this plugin's.
pub fn is_ours(key: &str) -> bool {
    key.starts_with("kubectl-nodeagent/")
}

pub fn label_with_agent(object: &mut Value, agent: &str, group: Option<&str>) {
    *object.make(&["metadata", "labels", AGENT_LABEL]) = names::agent_label(agent).into();
    if let Some(group) = group {
        *object.make(&["metadata", "labels", GROUP_LABEL]) = group.into();
    }
}

/// Makes the DaemonSet select only pods with this label, and gives its pods the label.
pub fn select_by(object: &mut Value, key: &str, value: &str) {
    *object.make(&["spec", "selector", "matchLabels", key]) = value.into();
    *object.make(&["spec", "template", "metadata", "labels", key]) = value.into();
}

/// Dropping the time of the `live` DaemonSet's last restart would restart its pods again.
pub fn keep_last_restart(object: &mut Value, live: Option<&Value>) {
    let restarted_at = live.map_or("", |live| live.text(&RESTARTED_AT_PATH));
    if restarted_at > object.text(&RESTARTED_AT_PATH) {
        *object.make(&RESTARTED_AT_PATH) = restarted_at.into();
    }
}

pub fn remove_if_empty(object: &mut Value, path: &[&str]) {
    let value = object.at(path);
    if value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty) {
        object.take_at(path);
    }
}

/// A DaemonSet's regular or init container of this name.
pub fn containers_named<'a>(object: &'a mut Value, name: &'a str) -> impl Iterator<Item = &'a mut Value> {
    let spec = object.make(&["spec", "template", "spec"]).as_object_mut().into_iter().flatten();
    let lists = spec.filter(|(key, _)| ["containers", "initContainers"].contains(&key.as_str()));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().filter(move |container| container["name"] == name)
}

/// A container's env entries for GOMEMLIMIT.
pub fn go_mem_limits(container: &mut Value) -> impl Iterator<Item = &mut Value> {
    let variables = container.get_mut("env").and_then(Value::as_array_mut).into_iter().flatten();
    variables.filter(|variable| variable["name"] == "GOMEMLIMIT")
}

pub fn written_size(container: &Value) -> WrittenSize {
    let go_mem_limit = go_mem_limits(&mut container.clone()).last().and_then(|variable| variable.get("value").cloned());
    WrittenSize { resources: container["resources"].clone(), go_mem_limit }
}

/// Gives a container of a DaemonSet back what [`written_size`] found in it.
pub fn restore_size(object: &mut Value, name: &str, written: &WrittenSize) {
    for container in containers_named(object, name) {
        container["resources"] = written.resources.clone();
        drop_nulls(container);
        if let Some(value) = &written.go_mem_limit {
            go_mem_limits(container).for_each(|variable| variable["value"] = value.clone());
        }
    }
}
