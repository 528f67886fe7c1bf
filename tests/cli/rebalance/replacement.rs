//! Deletes a replica, and finds out where the real scheduler places its replacement.
//!
//! Up to 1.34, kube-scheduler fills its cache and its queue from separate event handlers. On a busy machine it can
//! therefore place the replacement before it knows that the old pod is terminating, and count that pod in the topology
//! spread. So a scheduling gate holds the replacement until the scheduler has seen the deletion.

use serde_json::{Value, json};

use super::fixtures::{HOSTNAME, REQUIRED, pods_of, replica_set_path};
use crate::support::api::path_of;
use crate::support::objects::{is_ready, pod_template};
use crate::support::{Lab, eventually};

/// Merges the changes into the ReplicaSet's template, and waits until the controller has them.
pub fn patch_template(lab: &Lab, app: &str, changes: &Value) {
    let path = replica_set_path(lab, app);
    let changed = lab.api.patch(&path, &json!({"spec": {"template": changes}}));
    let is_seen = || lab.api.get(&path)["status"]["observedGeneration"] == changed["metadata"]["generation"];
    eventually("the controller has the template", is_seen);
}

/// Removes the pod, and returns the node of its replacement or nothing if the scheduler finds none.
pub fn replace(lab: &Lab, app: &str, name: &str) -> Option<String> {
    let (before, old) = (pods_of(lab, app), lab.pod_path(name));
    let gates = |gates: Value| json!({"spec": {"schedulingGates": gates}});
    patch_template(lab, app, &gates(json!([{"name": "example.com/held"}])));
    // The finalizer keeps the old pod until its replacement is scheduled, however slow the machine is.
    lab.api.patch(&old, &json!({"metadata": {"finalizers": ["example.com/shutting-down"]}}));
    lab.api.delete(&old);
    wait_until_scheduler_has_seen(lab, name);

    let is_new = |pod: &Value| before.iter().all(|known| known["metadata"]["uid"] != pod["metadata"]["uid"]);
    let replacement = || pods_of(lab, app).into_iter().find(is_new);
    eventually("the replacement exists", || replacement().is_some());
    let new = lab.pod_path(replacement().unwrap()["metadata"]["name"].as_str().unwrap());
    lab.api.patch(&new, &gates(Value::Null));
    patch_template(lab, app, &gates(Value::Null));
    eventually("the scheduler has decided", || {
        let pod = lab.api.get(&new);
        is_ready(&pod) || pod["status"]["conditions"][0]["reason"] == "Unschedulable"
    });
    let node = lab.api.get(&new)["spec"]["nodeName"].as_str().map(str::to_owned);
    lab.api.patch(&old, &json!({"metadata": {"finalizers": null}}));
    node
}

/// Labels the pod, and waits for a probe that can be scheduled only beside that label. The scheduler's cache then has
/// every earlier change to a bound pod. The probe requests nothing and has no labels, so it changes no score.
fn wait_until_scheduler_has_seen(lab: &Lab, name: &str) {
    let label = json!({"example.com/seen": name});
    lab.api.patch(&lab.pod_path(name), &json!({"metadata": {"labels": label}}));
    let mut spec = pod_template("probe", "0", "0")["spec"].take();
    spec["tolerations"] = json!([{"operator": "Exists"}]);
    spec["affinity"] =
        json!({"podAffinity": {REQUIRED: [{"labelSelector": {"matchLabels": label}, "topologyKey": HOSTNAME}]}});
    let probe = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "probe-"}, "spec": spec});
    let probe = path_of(&lab.create(&probe));
    eventually("the probe is scheduled", || lab.api.get(&probe)["spec"]["nodeName"].is_string());
    lab.api.delete(&probe);
}
