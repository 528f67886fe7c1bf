//! Records a handler's result as a condition on its node or pod.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::describe::shortened;
use super::relevance::condition;
use crate::error::problem;
use crate::model::object::Json;

const LONGEST_MESSAGE: usize = 500;

/// Upstream: `NodeConditionType`, `PodConditionType` and `kubetypes.PodConditionsByKubelet`.
const BUILT_IN: [&str; 13] = [
    "Ready",
    "MemoryPressure",
    "DiskPressure",
    "PIDPressure",
    "NetworkUnavailable",
    "PodScheduled",
    "PodReadyToStartContainers",
    "Initialized",
    "ContainersReady",
    "DisruptionTarget",
    "PodResizePending",
    "PodResizeInProgress",
    "AllContainersRestarting",
];

/// Refuses a built-in condition, because writing one could drain a node or take a pod out of its Service.
pub fn require_custom(name: &str) -> Result<()> {
    match BUILT_IN.iter().find(|built_in| built_in.eq_ignore_ascii_case(name)) {
        Some(built_in) => Err(problem(
            format!("the condition {built_in} belongs to the kubelet and the control plane"),
            "choose a name of your own, such as DiskChecked",
        )),
        None => Ok(()),
    }
}

/// Returns the strategic merge patch for the status that records the result, or None if it is recorded already.
pub fn result_patch(object: &Value, name: &str, failure: Option<&str>, now: Timestamp) -> Option<Value> {
    let mut wanted = json!({
        "type": name,
        "status": if failure.is_some() { "False" } else { "True" },
        "reason": failure.map(|_| "Error"),
        "message": failure.map(|message| shortened(message, LONGEST_MESSAGE)),
    });
    let present = condition(object, name);
    if ["status", "reason", "message"].iter().all(|part| present.text(&[part]) == wanted.text(&[part])) {
        return None;
    }
    // Upstream: `meta.SetStatusCondition`.
    if present["status"] != wanted["status"] {
        wanted["lastTransitionTime"] = now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string().into();
    }
    Some(json!({"metadata": {"uid": object.uid()}, "status": {"conditions": [wanted]}}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transition_time_moves_only_with_the_status() {
        let failed = json!({"type": "Ok", "status": "False", "reason": "Error", "message": "a"});
        for (what, present, failure, moves) in [
            ("the first result", json!({}), None, Some(true)),
            ("True again", json!({"type": "Ok", "status": "True"}), None, None),
            ("the same failure", failed.clone(), Some("a"), None),
            ("another failure", failed.clone(), Some("b"), Some(false)),
            ("a recovery", failed, None, Some(true)),
        ] {
            let patch =
                result_patch(&json!({"status": {"conditions": [present]}}), "Ok", failure, Timestamp::UNIX_EPOCH);
            assert_eq!(patch.map(|patch| condition(&patch, "Ok")["lastTransitionTime"].is_string()), moves, "{what}");
        }
    }
}
