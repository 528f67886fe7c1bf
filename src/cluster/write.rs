//! The writes that several commands make.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Cluster;
use super::request::{Patch, Path, Request};
use crate::error::api::{ApiError, if_present};
use crate::model::kind::{self, Kind};
use crate::model::object::{FIELD_MANAGER, Json};
use crate::output;

/// What becomes of the things that a deleted object owns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependents {
    Delete,
    Orphan,
}

impl Request {
    /// Server-side apply.
    pub fn apply(kind: &Kind, object: &Value, force: bool) -> Self {
        Self::patch(Path::object(kind, object.namespace(), object.name()), Patch::Apply { force }, object)
    }

    /// Deletes exactly this object, never a later one of the same name.
    pub fn delete_object(kind: &Kind, object: &Value, dependents: Dependents) -> Self {
        let policy = if dependents == Dependents::Orphan { "Orphan" } else { "Background" };
        let options = json!({"propagationPolicy": policy, "preconditions": {"uid": object.uid()}});
        Self::delete(Path::object(kind, object.namespace(), object.name()), &options)
    }
}

impl Cluster {
    /// An object that is already gone counts as deleted.
    pub async fn delete(&self, kind: &Kind, object: &Value, dependents: Dependents) -> Result<(), ApiError> {
        if_present(self.call(&Request::delete_object(kind, object, dependents)).await).map(drop)
    }

    /// Records an event on `object`, which needs only its apiVersion, kind and metadata. A reason that starts
    /// with `Failed` makes it a warning. The work it tells of is done either way, so a failure only warns.
    pub async fn record_event(&self, object: &Value, reason: &str, message: &str) {
        let namespace = if object.namespace().is_empty() { "default" } else { object.namespace() };
        let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let event = json!({
            "metadata": {"generateName": format!("{}-", object.name())},
            "involvedObject": {
                "apiVersion": object["apiVersion"], "kind": object.kind(),
                "namespace": object.namespace(), "name": object.name(), "uid": object.uid(),
            },
            "type": if reason.starts_with("Failed") { "Warning" } else { "Normal" },
            "reason": reason,
            "message": message.chars().take(1000).collect::<String>(),
            "source": {"component": FIELD_MANAGER},
            "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        });
        if let Err(error) = self.call(&Request::create(Path::collection(&kind::EVENT, namespace), &event).once()).await
        {
            output::warn(format!("events are not being recorded: {error}"));
        }
    }
}
