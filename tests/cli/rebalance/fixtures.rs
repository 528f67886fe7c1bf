//! Workloads whose replicas are piled up on a few nodes, in files and in a real cluster.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::objects::{With, is_ready, node, pod_template, workload};
use crate::support::{Lab, Run, Sandbox, eventually};

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
pub const COOLDOWN: &str = "kubectl-nodeagent/rebalance-cooldown";
pub const FOUR_ON_A: [&str; 4] = ["a"; 4];

pub fn worker(name: &str) -> Value {
    node(name, "4", "8Gi")
}

pub fn workers(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| worker(name)).collect()
}

pub fn in_zone(name: &str, zone: &str) -> Value {
    worker(name).with(json!({"metadata": {"labels": {ZONE: zone}}}))
}

pub fn tainted(name: &str, effect: &str) -> Value {
    worker(name).with(json!({"spec": {"taints": [{"key": "dedicated", "effect": effect}]}}))
}

pub fn template(app: &str) -> Value {
    pod_template(app, "500m", "1Gi")
}

pub fn term(app: &str, key: &str) -> Value {
    json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key})
}

pub fn budget(name: &str, app: &str, allowed: i32) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": app}}, "maxUnavailable": allowed},
        "status": {"disruptionsAllowed": allowed},
    })
}

/// Returns a pod on each of the nodes, then a ReplicaSet that will adopt them in a real cluster.
fn unowned(template: &Value, nodes: &[&str]) -> Vec<Value> {
    let app = template["metadata"]["labels"]["app"].as_str().unwrap();
    let pods = nodes.iter().enumerate().map(|(index, node)| {
        let identity = json!({"metadata": {"name": format!("{app}-{index}")}, "spec": {"nodeName": node}});
        template.clone().with(json!({"apiVersion": "v1", "kind": "Pod"})).with(identity)
    });
    pods.chain([workload("ReplicaSet", app, template.clone()).with(json!({"spec": {"replicas": nodes.len()}}))])
        .collect()
}

/// Returns Ready pods followed by their ReplicaSet, as a snapshot holds them.
pub fn saved(template: &Value, nodes: &[&str]) -> Vec<Value> {
    let app = &template["metadata"]["labels"]["app"];
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": true});
    let running = json!({
        "metadata": {"ownerReferences": [owner]},
        "status": {"phase": "Running", "startTime": "2020-01-01T00:00:00Z", "conditions": [{"type": "Ready", "status": "True"}]},
    });
    let complete = |object: Value| {
        let changes = if object["kind"] == "Pod" { running.clone() } else { json!({"metadata": {"uid": app}}) };
        object.with(changes)
    };
    unowned(template, nodes).into_iter().map(complete).collect()
}

/// Runs on a snapshot of the objects, which are in `default` unless they say otherwise.
pub fn offline(objects: &[Vec<Value>], arguments: &str) -> Run {
    let mut objects = objects.concat();
    for object in &mut objects {
        let is_cluster_scoped = ["Node", "Namespace", "PersistentVolume"].iter().any(|kind| object["kind"] == *kind);
        if !is_cluster_scoped && object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = "default".into();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write_list("cluster.json", &objects);
    sandbox.run(&format!("rebalance --snapshot cluster.json {arguments}"))
}

/// Returns the first move of the workload `web` as `from -> targets`, or else the reason why it has none.
pub fn verdict(objects: &[Vec<Value>], arguments: &str) -> String {
    let item = offline(objects, &format!("rs/web -o json {arguments}")).ok().items().remove(0);
    match item["moves"].get(0) {
        Some(first) => format!("{} -> {}", first["from"].as_str().unwrap(), targets(first).join(" ")),
        None => item["reason"].as_str().unwrap().to_owned(),
    }
}

pub fn targets(planned: &Value) -> Vec<&str> {
    planned["targets"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

pub fn add_nodes(lab: &Lab, nodes: &[Value]) {
    for node in nodes {
        lab.api.create(node);
    }
}

pub fn pile(lab: &Lab, template: &Value, nodes: &[&str]) {
    for object in unowned(template, nodes) {
        lab.create(&object);
    }
    settle(lab, template["metadata"]["labels"]["app"].as_str().unwrap(), nodes.len());
}

pub fn pods_of(lab: &Lab, app: &str) -> Vec<Value> {
    lab.api.list(&format!("/api/v1/namespaces/{}/pods?labelSelector=app%3D{app}", lab.namespace))
}

/// Waits until the workload has exactly this many pods, all owned and Ready.
pub fn settle(lab: &Lab, app: &str, replicas: usize) {
    eventually(&format!("{app} has settled"), || {
        let pods = pods_of(lab, app);
        pods.len() == replicas && pods.iter().all(|pod| is_ready(pod) && pod["metadata"]["ownerReferences"].is_array())
    });
}

/// Returns the number of replicas on each node, like `a=2 b=2`.
pub fn spread(lab: &Lab, app: &str) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for pod in pods_of(lab, app).iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()) {
        *counts.entry(pod["spec"]["nodeName"].as_str().unwrap_or("pending").to_owned()).or_default() += 1;
    }
    counts.iter().map(|(node, count)| format!("{node}={count}")).collect::<Vec<_>>().join(" ")
}

pub fn replica_set_path(lab: &Lab, name: &str) -> String {
    format!("/apis/apps/v1/namespaces/{}/replicasets/{name}", lab.namespace)
}

/// Four replicas of `web` on `a`, and an empty `b`.
pub fn skewed_lab() -> Lab {
    let lab = Lab::new();
    add_nodes(&lab, &workers(&["a", "b"]));
    pile(&lab, &template("web"), &FOUR_ON_A);
    lab
}

pub fn evictions(writes: &[String]) -> usize {
    writes.iter().filter(|write| write.starts_with("create pods/eviction ")).count()
}
