//! What all Kubernetes objects have, and helpers for those kept as JSON.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::group;
use super::selector::Labels;

pub const FIELD_MANAGER: &str = "kubectl-nodeagent";
/// What stands in place of a value that may be a credential.
pub const MASK: &str = "**MASKED**";
/// Set by `snapshot` on an object whose env values, args and commands it replaced.
pub const MASKED_ANNOTATION: &str = "kubectl-nodeagent/masked";
pub const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub labels: Labels,
    pub annotations: Labels,
    pub owner_references: Vec<Owner>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

impl Owner {
    pub fn reference(&self) -> String {
        group::reference(&self.api_version, &self.kind, &self.name)
    }

    /// This is false for a custom kind of the same name, such as OpenKruise's.
    pub fn is_built_in_daemon_set(&self) -> bool {
        self.kind == "DaemonSet" && !group::is_custom(&self.api_version)
    }
}

pub fn controller(owners: &[Owner]) -> Option<&Owner> {
    owners.iter().find(|owner| owner.controller)
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

/// Reads a type from an object. An error names the field at fault. As in Kubernetes, null means absent.
pub fn decode<T: DeserializeOwned>(object: &Value) -> Result<T> {
    T::deserialize(object).or_else(|_| {
        let mut object = object.clone();
        drop_nulls(&mut object);
        serde_path_to_error::deserialize(&object).map_err(|error| anyhow!("{error}"))
    })
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Access to an object that is kept as JSON. It never panics, whatever shape the user gave the object.
pub trait Json {
    /// Returns the value at `path`, or null.
    fn at(&self, path: &[&str]) -> &Value;
    /// Returns the value at `path`, and creates any maps that are missing on the way.
    fn make(&mut self, path: &[&str]) -> &mut Value;
    /// Removes the value at `path`.
    fn take_at(&mut self, path: &[&str]) -> Option<Value>;

    /// Returns the string at `path`, or an empty one.
    fn text(&self, path: &[&str]) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// Returns the list at `path`, or an empty one.
    fn list(&self, path: &[&str]) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn kind(&self) -> &str {
        self.text(&["kind"])
    }

    fn name(&self) -> &str {
        self.text(&["metadata", "name"])
    }

    fn namespace(&self) -> &str {
        self.text(&["metadata", "namespace"])
    }

    fn uid(&self) -> &str {
        self.text(&["metadata", "uid"])
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.at(&["metadata", "labels", key]).as_str()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.at(&["metadata", "annotations", key]).as_str()
    }

    /// Returns the kind and name as kubectl prints them, such as `daemonset/name`.
    fn reference(&self) -> String {
        group::reference(self.text(&["apiVersion"]), self.kind(), self.name())
    }
}

impl Json for Value {
    fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(self, |value, key| &value[*key])
    }

    fn make(&mut self, path: &[&str]) -> &mut Value {
        path.iter().fold(self, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[*key]
        })
    }

    fn take_at(&mut self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        parents.iter().try_fold(self, |value, key| value.get_mut(*key))?.as_object_mut()?.remove(*last)
    }
}

/// For `#[serde(skip_serializing_if)]`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
