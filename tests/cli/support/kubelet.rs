//! Stands in for every node's kubelet. A bound pod turns Ready, unless one of its images is tagged `:broken`.
//! One whose memory limit is below its [`NEED`] is killed.
//! A deleted pod is removed. A node's [`HEALTH`] annotation makes its kubelet misbehave.

use std::sync::Weak;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::api::{Api, MERGE, path_of};
use super::objects::With;

/// A deleted pod holds its resources and ports this long, so it is still there when its replacement is scheduled.
const SHUTDOWN: Duration = Duration::from_millis(400);

/// With the value `dead`, the kubelet does nothing. With `failing`, it starts pods that never get Ready.
pub const HEALTH: &str = "tests.example/kubelet";

/// A pod's annotation with the mebibytes that its first container uses.
pub const NEED: &str = "tests.example/mebibytes";

pub fn start(api: Api, running: Weak<()>) {
    thread::spawn(move || {
        while running.strong_count() > 0 {
            for mut event in api.watch("/api/v1/pods") {
                if event["type"] != "DELETED" && event["object"]["spec"]["nodeName"].is_string() {
                    sync_pod(&api, event["object"].take().with(json!({"apiVersion": "v1", "kind": "Pod"})));
                }
            }
            thread::sleep(Duration::from_millis(100));
        }
    });
}

/// Failed writes are ignored. They mean that the pod has changed again, so another event follows.
fn sync_pod(api: &Api, pod: Value) {
    let is_deleted = pod["metadata"]["deletionTimestamp"].is_string();
    let (is_killed, was_killed) = (
        is_over_its_limit(&pod),
        pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"] == "CrashLoopBackOff",
    );
    let has_changed = pod["metadata"]["annotations"][NEED].is_string() && is_killed != was_killed;
    if !is_deleted && pod["status"]["phase"] != "Pending" && !has_changed {
        return;
    }
    let node = api.try_get(&format!("/api/v1/nodes/{}", pod["spec"]["nodeName"].as_str().unwrap())).unwrap_or_default();
    let health = &node["metadata"]["annotations"][HEALTH];
    if health == "dead" {
        return;
    }
    if is_deleted {
        let api = api.clone();
        thread::spawn(move || {
            thread::sleep(SHUTDOWN);
            let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
            api.try_call("DELETE", &path_of(&pod), "application/json", &options)
        });
    } else {
        let containers = pod["spec"]["containers"].as_array().unwrap();
        let broken = health == "failing"
            || is_killed
            || containers.iter().any(|container| container["image"].as_str().unwrap().ends_with(":broken"));
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let conditions = [("PodScheduled", "True"), ("Ready", if broken { "False" } else { "True" })]
            .map(|(name, status)| json!({"type": name, "status": status, "lastTransitionTime": now}));
        let mut running = json!({
            "metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]},
            "status": {"phase": "Running", "startTime": now, "conditions": conditions},
        });
        if has_changed {
            let restarts =
                pod["status"]["containerStatuses"][0]["restartCount"].as_u64().unwrap_or(0) + u64::from(is_killed);
            let state = if is_killed { json!({"waiting": {"reason": "CrashLoopBackOff"}}) } else { json!({}) };
            running["status"]["containerStatuses"] = json!([{
                "name": containers[0]["name"], "image": containers[0]["image"], "imageID": "", "ready": !is_killed,
                "restartCount": restarts, "state": state,
                "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": now}},
            }]);
        }
        let _ = api.try_call("PATCH", &format!("{}/status", path_of(&pod)), MERGE, &running);
    }
}

fn is_over_its_limit(pod: &Value) -> bool {
    let mebibytes = |text: &Value| text.as_str()?.trim_end_matches("Mi").parse::<u64>().ok();
    let limit = mebibytes(&pod["spec"]["containers"][0]["resources"]["limits"]["memory"]);
    limit.zip(mebibytes(&pod["metadata"]["annotations"][NEED])).is_some_and(|(limit, need)| limit < need)
}
