//! What a handler prints under `--apply`.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::condition::require_custom;
use crate::model::object::Json;

/// The names of all the objects must fit in one annotation of their owner.
const MOST_OBJECTS: usize = 200;
const SHORTEST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_hours(24 * 365);

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// The strategic merge patches for the object and for its status subresource.
    pub patch: Option<Value>,
    pub status_patch: Option<Value>,
    pub objects: Vec<Value>,
    pub requeue_after: Option<Duration>,
}

impl Answer {
    /// Errors quote no value, because an answer may hold a Secret.
    pub fn parse(text: &str) -> Result<Self> {
        let mut answer = Self::default();
        let fields = match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => bail!("it is not a JSON object"),
            Err(error) => bail!("it is not JSON: {error}; anything else belongs on standard error"),
        };
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("patch" | "objects" | "requeueAfter", Value::Null) => {}
                ("patch", patch @ Value::Object(_)) => answer.split(patch)?,
                ("patch", _) => bail!("patch is not an object, as `kubectl patch -p` takes"),
                ("objects", Value::Array(objects)) => answer.objects = objects,
                ("objects", _) => bail!("objects is not a list"),
                ("requeueAfter", delay) => answer.requeue_after = Some(parse_delay(&delay)?),
                (key, _) => bail!("it has the key {key:?}; the keys are patch, objects and requeueAfter"),
            }
        }
        ensure!(answer.objects.len() <= MOST_OBJECTS, "it has over {MOST_OBJECTS} objects");
        for (index, object) in answer.objects.iter().enumerate() {
            for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"]] {
                ensure!(!object.text(path).is_empty(), "object {} has no {}", index + 1, path.join("."));
            }
        }
        Ok(answer)
    }

    /// Splits a patch between the object and its status, and refuses one that would touch the kubelet's conditions.
    fn split(&mut self, mut patch: Value) -> Result<()> {
        let status = patch.at(&["status"]);
        let replaces = |part: &Value| ["$patch", "$retainKeys"].iter().any(|key| part.get(key).is_some());
        ensure!(
            !replaces(status) && status.get("conditions").is_none_or(Value::is_array),
            "the patch would remove the kubelet's conditions; give status.conditions as a list, or leave it out"
        );
        for condition in patch.list(&["status", "conditions"]) {
            ensure!(condition["type"].is_string(), "a condition in the patch has no type");
            ensure!(condition["$patch"] != "replace", "the patch would remove the kubelet's conditions");
            require_custom(condition.text(&["type"]))?;
        }
        if let Some(status) = patch.take_at(&["status"])
            && !status.is_null()
            && status != json!({})
        {
            self.status_patch = Some(json!({"status": status}));
        }
        if patch != json!({}) {
            self.patch = Some(patch);
        }
        Ok(())
    }
}

fn parse_delay(value: &Value) -> Result<Duration> {
    let seconds = value.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    match seconds.or_else(|| value.as_str()?.parse::<SignedDuration>().ok()?.try_into().ok()) {
        Some(delay) => Ok(delay.clamp(SHORTEST_DELAY, LONGEST_DELAY)),
        None => bail!("requeueAfter is not a duration like \"30s\" or a number of seconds"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_split_between_the_object_and_its_status() {
        let answer = Answer::parse(r#"{"patch": {"spec": {"a": 1}, "status": {"b": 2}}, "requeueAfter": "1m30s"}"#);
        let (patch, status_patch) = (Some(json!({"spec": {"a": 1}})), Some(json!({"status": {"b": 2}})));
        assert_eq!(
            answer.unwrap(),
            Answer { patch, status_patch, objects: vec![], requeue_after: Some(Duration::from_secs(90)) }
        );
        assert_eq!(Answer::parse(r#"{"requeueAfter": 0}"#).unwrap().requeue_after, Some(SHORTEST_DELAY));
        assert_eq!(Answer::parse("{}").unwrap(), Answer::default());
    }

    #[test]
    fn a_wrong_answer_is_refused_with_its_fault() {
        for (text, fault) in [
            ("checking...\n{}", "not JSON: expected value at line 1"),
            (&"[".repeat(10_000), "not JSON: recursion limit"),
            ("[]", "not a JSON object"),
            (r#"{"object": []}"#, "the keys are"),
            (r#"{"patch": []}"#, "patch is not an object"),
            (r#"{"objects": [{"apiVersion": "v1", "kind": "Secret"}]}"#, "object 1 has no metadata.name"),
            (&json!({"objects": vec![1; 201]}).to_string(), "over 200"),
            (r#"{"requeueAfter": -1}"#, "not a duration"),
            (r#"{"patch": {"status": {"conditions": [{"type": "Ready"}]}}}"#, "belongs to the kubelet"),
            (r#"{"patch": {"status": {"conditions": null}}}"#, "would remove the kubelet's"),
            (r#"{"patch": {"status": {"$patch": "replace"}}}"#, "would remove the kubelet's"),
            (r#"{"patch": {"status": {"conditions": [{"type": "A", "$patch": "replace"}]}}}"#, "would remove"),
        ] {
            let error = Answer::parse(text).unwrap_err().to_string();
            assert!(error.contains(fault), "{error}");
        }
    }
}
