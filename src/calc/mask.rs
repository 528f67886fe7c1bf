//! Hides the places where objects hold credentials.

use serde_json::{Map, Value};

use super::agent::installed::record::{Original, Stored};
use crate::model::object::{Json, MASK, MASKED_ANNOTATION};

/// Holds a manifest as JSON text, which commands must still be able to read.
const ORIGINAL_ANNOTATION: &str = Original::ANNOTATION;
/// Parts of the annotation keys under which kubectl, kapp, Rancher and operators keep a copy of the object.
const COPY_ANNOTATIONS: [&str; 4] = ["last-applied", "/original", "cattle.io/applied", "last-config"];

/// How the keys of credentials end, in annotations such as Datadog's checks and in custom resources.
const CREDENTIAL_ENDINGS: [&str; 5] = ["password", "token", "apikey", "api_key", "api-key"];

/// Masks env values, args, commands, probe headers, mount options, termination messages and named credentials
/// wherever they nest, copies of the object in its annotations, and the data of a Secret. Says whether there was any.
pub fn mask(object: &mut Value) -> bool {
    let mut masked = false;
    if object.kind() == "Secret" {
        for key in ["data", "stringData"] {
            masked |= object.get_mut(key).is_some_and(hide);
        }
    }
    mask_within(object) | masked
}

/// Masks the object and, if that changed it, marks it as unfit to be applied.
pub fn mask_and_mark(object: &mut Value) {
    if mask(object) {
        *object.make(&["metadata", "annotations", MASKED_ANNOTATION]) = "true".into();
    }
}

fn mask_within(value: &mut Value) -> bool {
    match value {
        Value::Array(items) => any_of(items, mask_within),
        Value::Object(fields) => any_of(fields, |(key, field)| match (key.as_str(), field) {
            // A label named `command` is no command, and selectors must go on matching.
            ("labels" | "matchLabels" | "nodeSelector" | "selector" | "managedFields", _) => false,
            ("annotations", Value::Object(annotations)) => mask_annotations(annotations),
            ("args" | "command" | "mountOptions" | "volumeAttributes", field) => hide(field),
            ("flexVolume", field) => field.get_mut("options").is_some_and(hide),
            // It can be the end of the container's log.
            ("terminated", field) => field.get_mut("message").is_some_and(hide),
            (key, field) if field.is_string() && names_credential(key) => hide(field),
            ("env" | "extraEnv" | "envVars" | "httpHeaders", Value::Array(entries)) => any_of(entries, hide_value),
            ("env", field) => hide(field),
            (_, field) => mask_within(field),
        }),
        _ => false,
    }
}

fn names_credential(key: &str) -> bool {
    let ends_in = |ending: &&str| {
        key.as_bytes().rchunks(ending.len()).next().is_some_and(|end| end.eq_ignore_ascii_case(ending.as_bytes()))
    };
    CREDENTIAL_ENDINGS.iter().any(ends_in)
}

fn hide_value(entry: &mut Value) -> bool {
    if entry.is_object() { entry.get_mut("value").is_some_and(hide) } else { hide(entry) }
}

fn mask_annotations(annotations: &mut Map<String, Value>) -> bool {
    any_of(annotations, |(key, value)| {
        let manifest = value.as_str().filter(|text| text.starts_with(['{', '[']));
        let is_copy = COPY_ANNOTATIONS.iter().any(|part| key.contains(part));
        match manifest.and_then(|text| serde_json::from_str::<Value>(text).ok()) {
            Some(mut manifest) if key == ORIGINAL_ANNOTATION || !is_copy => {
                let masked = mask(&mut manifest);
                if masked {
                    *value = manifest.to_string().into();
                }
                masked
            }
            _ => (is_copy || names_credential(key)) && hide(value),
        }
    })
}

/// Replaces every text and keeps the shape.
fn hide(value: &mut Value) -> bool {
    match value {
        Value::String(text) if !text.is_empty() => {
            MASK.clone_into(text);
            true
        }
        Value::Array(items) => any_of(items, hide),
        Value::Object(fields) => any_of(fields.values_mut(), hide),
        _ => false,
    }
}

/// Unlike `Iterator::any`, visits every item.
fn any_of<T>(items: impl IntoIterator<Item = T>, visit: impl FnMut(T) -> bool) -> bool {
    items.into_iter().map(visit).filter(|masked| *masked).count() > 0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::LAST_APPLIED_ANNOTATION;

    fn container() -> Value {
        json!({
            "name": "app", "command": ["hunter2"], "args": ["--password", "hunter2"],
            "env": [{"name": "A", "value": "hunter2"}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": "s"}}}],
            "livenessProbe": {"exec": {"command": ["hunter2"]}, "httpGet": {"httpHeaders": [{"name": "X", "value": "hunter2"}]}},
        })
    }

    #[test]
    fn no_hiding_place_keeps_a_password() {
        let spec = json!({"containers": [container()], "ephemeralContainers": [container()]});
        for (case, mut object) in [
            ("a pod", json!({"spec": spec})),
            ("a CronJob", json!({"spec": {"jobTemplate": {"spec": {"template": {"spec": spec}}}}})),
            ("a custom resource", json!({"spec": {"workers": [{"env": {"A": "hunter2"}}, {"env": ["A=hunter2"]}]}})),
            ("a Secret", json!({"kind": "Secret", "data": {"a": "hunter2"}, "stringData": {"b": "hunter2"}})),
            ("last applied", json!({"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: r#"{"a": "hunter2"}"#}}})),
            ("any annotation with a spec", json!({"metadata": {"annotations": {"x.io/spec": spec.to_string()}}})),
            (
                "a crash",
                json!({"status": {"containerStatuses": [{"lastState": {"terminated": {"message": "hunter2"}}}]}}),
            ),
            (
                "a mount",
                json!({"spec": {"mountOptions": ["password=hunter2"], "csi": {"volumeAttributes": {"a": "hunter2"}}}}),
            ),
            ("a FlexVolume", json!({"spec": {"flexVolume": {"options": {"a": "hunter2"}}}})),
            ("a check", json!({"metadata": {"annotations": {"x.io/db.instances": r#"[{"password": "hunter2"}]"#}}})),
            (
                "named so",
                json!({"metadata": {"annotations": {"x.io/api-key": "hunter2"}}, "spec": {"authToken": "hunter2"}}),
            ),
            ("a broken original", json!({"metadata": {"annotations": {ORIGINAL_ANNOTATION: "{hunter2"}}})),
        ] {
            mask_and_mark(&mut object);
            assert!(!object.to_string().contains("hunter2"), "{case}: {object}");
            assert_eq!(object.annotation(MASKED_ANNOTATION), Some("true"), "{case}");
        }
    }

    #[test]
    fn the_stored_original_stays_a_manifest() {
        let mut object = json!({"metadata": {"annotations": {ORIGINAL_ANNOTATION: container().to_string()}}});
        assert!(mask(&mut object));
        let original: Value = serde_json::from_str(object.annotation(ORIGINAL_ANNOTATION).unwrap()).unwrap();
        assert_eq!(original["env"], json!([{"name": "A", "value": MASK}, container()["env"][1]]));
    }

    #[test]
    fn an_object_with_nothing_to_hide_is_left_alone() {
        let plain =
            json!({"metadata": {"labels": {"env": "prod"}}, "spec": {"selector": {"command": "x"}, "args": []}});
        let mut object = plain.clone();
        mask_and_mark(&mut object);
        assert_eq!(object, plain);
    }
}
