//! Describes changes to an object in the words that an operator would use.

use serde_json::Value;

use super::fields::FieldChange;
use super::relevance::condition;
use crate::model::kind;
use crate::model::node::Taint;
use crate::model::object::MASK;
use crate::model::object::{Json, decode};

const LONGEST_VALUE: usize = 60;
const LONGEST_MESSAGE: usize = 200;

/// Summarises an object that was added or removed.
pub fn summary(object: &Value) -> String {
    let (node, phase) = (object.text(&["spec", "nodeName"]), object.text(&["status", "phase"]));
    if kind::NODE.describes(object) {
        let cordoned = (object.at(&["spec", "unschedulable"]) == true).then_some("cordoned");
        let parts = [Some(readiness(object)), object.label("node.kubernetes.io/instance-type"), cordoned];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    } else if kind::POD.describes(object) && !node.is_empty() {
        format!("{phase} on {node}").trim_start().to_owned()
    } else {
        phase.to_owned()
    }
}

fn readiness(object: &Value) -> &'static str {
    if condition(object, "Ready")["status"] == "True" { "Ready" } else { "NotReady" }
}

/// Returns one sentence for each thing that happened. `object` is the masked object after the changes.
pub fn sentences(changes: &[FieldChange], object: &Value) -> Vec<String> {
    let mut sentences: Vec<_> = changes.iter().flat_map(|change| describe(change, changes, object)).collect();
    sentences.dedup();
    sentences
}

fn describe(change: &FieldChange, all: &[FieldChange], object: &Value) -> Vec<String> {
    let (is_node, is_pod) = (kind::NODE.describes(object), kind::POD.describes(object));
    let path: Vec<_> = change.path.iter().map(String::as_str).collect();
    let sentence = match path[..] {
        ["metadata", "labels", key] => key_value("label", key, change),
        ["metadata", "annotations", key] => key_value("annotation", key, change),
        ["metadata", "deletionTimestamp"] if change.before.is_null() => "terminating".into(),
        ["spec", "unschedulable"] if is_node => if change.after == true { "cordoned" } else { "uncordoned" }.into(),
        ["spec", "taints"] if is_node => return taints(change),
        ["spec", "nodeName"] if is_pod => format!("scheduled to {}", change.after.text(&[])),
        ["status", "images"] if is_node => "its list of images changed".into(),
        ["status", "phase"] => field("phase", change),
        ["status", "conditions", name, "status" | "reason" | "message"] => {
            let status = all.iter().find(|other| other.path == ["status", "conditions", name, "status"]);
            return condition_sentence(name, status, object).into_iter().collect();
        }
        ["status", list @ ("containerStatuses" | "initContainerStatuses"), name, part, ..] if is_pod => {
            let status = object.list(&["status", list]).iter().find(|status| status["name"] == name);
            return status.and_then(|status| container_sentence(part, change, status)).into_iter().collect();
        }
        // These fields change only together with another one, which is described.
        ["metadata", "generation" | "deletionTimestamp" | "deletionGracePeriodSeconds"]
        | ["status", "observedGeneration"]
        | ["status", "conditions", _, "type" | "lastTransitionTime" | "observedGeneration"] => return Vec::new(),
        ["status", "startTime" | "hostIP" | "hostIPs" | "podIPs"] if is_pod => return Vec::new(),
        // The server leaves out a count of zero.
        ["status", _] if change.before.is_u64() || change.after.is_u64() => {
            let [before, after] = [&change.before, &change.after].map(|count| count.as_u64().unwrap_or(0));
            format!("{}: {before} -> {after}", path.join("."))
        }
        _ => field(&path.join("."), change),
    };
    vec![sentence]
}

fn condition_sentence(name: &str, status: Option<&FieldChange>, object: &Value) -> Option<String> {
    let now = condition(object, name);
    if now.is_null() {
        return Some(format!("condition {name} removed"));
    }
    let is_pod = kind::POD.describes(object);
    let steps = ["Initialized", "ContainersReady", "PodReadyToStartContainers"];
    if is_pod && (steps.contains(&name) || name == "PodScheduled" && now["status"] == "True") {
        return None;
    }
    let was_ready = status.is_some_and(|status| status.before == "True");
    let what = match (name == "Ready" && (is_pod || kind::NODE.describes(object)), status) {
        (true, Some(_)) if was_ready || now["status"] == "True" => format!("turned {}", readiness(object)),
        (true, _) => format!("is {}", readiness(object)),
        (false, Some(status)) if !status.before.is_null() => format!("{name} turned {}", now.text(&["status"])),
        (false, _) => format!("{name} is {}", now.text(&["status"])),
    };
    let why: Vec<_> =
        ["reason", "message"].iter().map(|part| now.text(&[part])).filter(|text| !text.is_empty()).collect();
    Some(with_reason(what, &shortened(&why.join(": "), LONGEST_MESSAGE)))
}

fn container_sentence(part: &str, change: &FieldChange, status: &Value) -> Option<String> {
    let ending = |state: &Value| format!("{}, exit {}", state.text(&["reason"]), state["exitCode"]);
    let (state, last) = (&status["state"], status.at(&["lastState", "terminated"]));
    let what = match part {
        "restartCount" if change.after != 0 && last.is_object() => with_reason("restarted".into(), &ending(last)),
        "restartCount" if change.after != 0 => "restarted".into(),
        "state" if state["terminated"].is_object() => with_reason("ended".into(), &ending(&state["terminated"])),
        "state" if state["waiting"].is_object() => with_reason("waits".into(), state.text(&["waiting", "reason"])),
        "state" => "runs".into(),
        "resources" if !change.before.is_null() => field(&change.path[4..].join("."), change),
        _ => return None,
    };
    Some(format!("container {} {what}", status.text(&["name"])))
}

pub fn with_reason(what: String, why: &str) -> String {
    if why.is_empty() { what } else { format!("{what} ({why})") }
}

fn taints(change: &FieldChange) -> Vec<String> {
    let [before, after] = [&change.before, &change.after].map(|list| decode::<Vec<Taint>>(list).unwrap_or_default());
    let removed = before.iter().filter(|taint| !after.contains(taint)).map(|taint| format!("taint {taint} removed"));
    let added = after.iter().filter(|taint| !before.contains(taint)).map(|taint| format!("taint {taint} added"));
    removed.chain(added).collect()
}

fn key_value(noun: &str, key: &str, change: &FieldChange) -> String {
    match (&change.before, &change.after, brief(&change.after)) {
        (Value::Null, _, Some(value)) => format!("{noun} {key}={value} added"),
        _ => field(&format!("{noun} {key}"), change),
    }
}

fn field(name: &str, FieldChange { before, after, .. }: &FieldChange) -> String {
    match (brief(before), brief(after)) {
        _ if after.is_null() => format!("{name} removed"),
        (_, Some(after)) if before.is_null() => format!("{name} set to {after}"),
        _ if before.is_null() => format!("{name} set"),
        _ if before == after => format!("{name} changed ({MASK})"),
        (Some(before), Some(after)) => format!("{name}: {before} -> {after}"),
        _ => format!("{name} changed"),
    }
}

/// Returns None for a value that is too long for a line.
fn brief(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), str::to_owned);
    (text.chars().count() <= LONGEST_VALUE).then_some(text)
}

pub fn shortened(text: &str, longest: usize) -> String {
    text.char_indices().nth(longest).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::calc::watch::fields::changed_fields;

    fn described(kind: &str, mut before: Value, mut after: Value) -> String {
        for object in [&mut before, &mut after] {
            json_patch::merge(object, &json!({"apiVersion": "v1", "kind": kind}));
        }
        let changes = changed_fields(before, after.clone());
        assert!(!json!(changes).to_string().contains("hunter"), "{changes:?}");
        sentences(&changes, &after).join("; ")
    }

    #[test]
    fn a_node_is_described_in_an_operators_words() {
        let status = |name, status, reason| json!({"status": {"conditions": [{"type": name, "status": status, "reason": reason}]}});
        let labels = |labels| json!({"metadata": {"labels": labels}});
        let taint = |key| json!({"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}});
        for (before, after, expected) in [
            (status("Ready", "True", ""), status("Ready", "Unknown", "Lost"), "turned NotReady (Lost)"),
            (status("Ready", "False", "Down"), status("Ready", "True", ""), "turned Ready"),
            (status("Ready", "False", "Down"), status("Ready", "Unknown", "Lost"), "is NotReady (Lost)"),
            (status("DiskPressure", "False", ""), status("DiskPressure", "True", ""), "DiskPressure turned True"),
            (status("Ours", "True", "Fine"), json!({}), "condition Ours removed"),
            (json!({}), labels(json!({"a": "1"})), "label a=1 added"),
            (labels(json!({"a": "1", "b": "1"})), labels(json!({"a": "2"})), "label a: 1 -> 2; label b removed"),
            (taint("a"), taint("b"), "taint a:NoSchedule removed; taint b:NoSchedule added"),
            (json!({}), json!({"spec": {"unschedulable": true}}), "cordoned"),
            (json!({"spec": {"unschedulable": true}}), json!({}), "uncordoned"),
        ] {
            assert_eq!(described("Node", before, after), expected);
        }
    }

    #[test]
    fn pods_and_other_kinds_are_described_without_their_credentials() {
        let app = |fields: Value| json!({"spec": {"containers": [{"name": "app", "image": fields[0], "args": [fields[1]], "env": [{"name": "A", "value": fields[2]}]}]}});
        let restarts = |count| json!({"status": {"containerStatuses": [{"name": "app", "restartCount": count, "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}]}});
        let data = |value: &str| json!({"data": {"key": value}});
        for (kind, before, after, expected) in [
            ("Pod", json!({}), json!({"spec": {"nodeName": "a"}}), "scheduled to a"),
            ("Pod", restarts(0), restarts(1), "container app restarted (OOMKilled, exit 137)"),
            ("Pod", app(json!(["a:1", "", ""])), app(json!(["a:2", "", ""])), "spec.containers.app.image: a:1 -> a:2"),
            (
                "Pod",
                app(json!(["a", "hunter1", "hunter1"])),
                app(json!(["a", "hunter2", "hunter2"])),
                "spec.containers.app.args changed (**MASKED**); spec.containers.app.env.A.value changed (**MASKED**)",
            ),
            ("Secret", data("hunter1"), data("hunter2"), "data.key changed (**MASKED**)"),
            ("Secret", json!({}), data("hunter2"), "data.key set to **MASKED**"),
            ("ConfigMap", data("a"), data(&"long".repeat(20)), "data.key changed"),
            ("Deployment", json!({"status": {"replicas": 1}}), json!({}), "status.replicas: 1 -> 0"),
            ("Odd", json!({"spec": [1]}), json!({"spec": {"a": 1}}), r#"spec: [1] -> {"a":1}"#),
        ] {
            assert_eq!(described(kind, before, after), expected);
        }
    }
}
