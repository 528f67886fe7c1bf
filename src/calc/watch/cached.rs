//! An object as `watch` remembers it.

use std::rc::Rc;

use serde_json::Value;

use super::owned::RECORD_PREFIX;
use super::relevance::fingerprint;
use crate::model::object::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Existing,
    Added,
    Changed,
    Removed,
    Resync,
    /// The delay that the handler asked for is over.
    Requeue,
}

impl Event {
    pub fn name(self) -> &'static str {
        match self {
            Self::Existing => "existing",
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
            Self::Resync => "resync",
            Self::Requeue => "requeue",
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct CachedObject {
    /// A hash of the object. Two versions that differ only in heartbeats or in our own records have the same one.
    pub state: u64,
    pub uid: String,
    /// The object as JSON without managedFields. Text takes a tenth of the memory of a parsed value.
    pub text: Box<str>,
}

impl CachedObject {
    /// `written_condition` is the condition that this process writes. A change to it does not count as a change.
    pub fn new(mut object: Value, written_condition: Option<&str>) -> Rc<Self> {
        object.take_at(&["metadata", "managedFields"]);
        let (uid, text) = (object.uid().to_owned(), object.to_string().into());
        drop_noise(&mut object);
        if let Some(Value::Array(mut conditions)) = object.take_at(&["status", "conditions"]) {
            conditions.retain(|condition| Some(condition.text(&["type"])) != written_condition);
            conditions.sort_by(|a, b| a.text(&["type"]).cmp(b.text(&["type"])));
            if !conditions.is_empty() {
                *object.make(&["status", "conditions"]) = conditions.into();
            }
        }
        Rc::new(Self { state: fingerprint(&object), uid, text })
    }

    pub fn object(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

/// Removes the fields that change even when nothing has happened to the object.
pub fn drop_noise(object: &mut Value) {
    for field in ["managedFields", "resourceVersion"] {
        object.take_at(&["metadata", field]);
    }
    if let Some(Value::Object(mut annotations)) = object.take_at(&["metadata", "annotations"]) {
        annotations.retain(|key, _| !key.starts_with(RECORD_PREFIX));
        if !annotations.is_empty() {
            *object.make(&["metadata", "annotations"]) = annotations.into();
        }
    }
    for condition in object.pointer_mut("/status/conditions").and_then(Value::as_array_mut).into_iter().flatten() {
        for field in ["lastHeartbeatTime", "lastProbeTime", "lastUpdateTime"] {
            condition.take_at(&[field]);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn heartbeats_and_our_own_records_leave_the_state_alone() {
        let state = |metadata, conditions| {
            CachedObject::new(json!({"metadata": metadata, "status": {"conditions": conditions}}), Some("Ours")).state
        };
        let ready = json!({"type": "Ready", "status": "True"});
        for (what, metadata, conditions, same) in [
            ("a version", json!({"resourceVersion": "2", "managedFields": [1]}), json!([ready]), true),
            ("a heartbeat", json!({}), json!([{"type": "Ready", "status": "True", "lastHeartbeatTime": "1"}]), true),
            ("our condition", json!({}), json!([{"type": "Ours"}, ready]), true),
            ("our record", json!({"annotations": {"kubectl-nodeagent/set.a": "{}"}}), json!([ready]), true),
            ("another condition", json!({}), json!([{"type": "Theirs"}, ready]), false),
            ("an annotation", json!({"annotations": {"a": "b"}}), json!([ready]), false),
        ] {
            assert_eq!(state(metadata, conditions) == state(json!({}), json!([ready])), same, "{what}");
        }
    }
}
