//! The small clusters that these tests share.

mod cooldown;
mod mover;
mod planner;
mod protection;
mod spread;
mod workload;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::options::Options;
use super::plan::{Move, WorkloadPlan};
use super::planner::plan;
use super::protection::Allowed;
use super::workload::workloads;
use crate::calc::scheduler::Version;
use crate::fixtures;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};

/// 2026-01-01T12:00:00Z.
const NOW: Timestamp = Timestamp::constant(1_767_268_800, 0);
const NONE: Allowed = Allowed { critical: false, local_storage: false, opted_out: false };
const OPTIONS: Options = Options {
    rate: 1.0,
    max_evictions: None,
    allowed: NONE,
    ignore_cooldown: false,
    report_even: false,
    now: NOW,
    version: Version(34),
};

fn merged(mut object: Value, changes: Value) -> Value {
    json_patch::merge(&mut object, &changes);
    object
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn owned_by(kind: &str, name: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": true});
    json!({"metadata": {"ownerReferences": [owner]}})
}

fn container(name: &str, cpu: &str) -> Value {
    json!({"name": name, "resources": {"requests": {"cpu": cpu}}})
}

/// Returns a node with four cores for each letter of `names`.
fn nodes(names: &str) -> Vec<Node> {
    names.chars().map(|name| fixtures::node(&name.to_string(), "4", "8Gi", json!({}))).collect()
}

/// Returns the nodes `a` and `b`, with `changes` merged into `b`.
fn a_and_b(changes: Value) -> Vec<Node> {
    vec![fixtures::node("a", "4", "8Gi", json!({})), fixtures::node("b", "4", "8Gi", changes)]
}

/// Returns a ReplicaSet, then a Ready pod on the node named by each letter of `placement`.
/// The pods are `NAME-1`, `NAME-2` and so on, from oldest to newest.
fn replicas(name: &str, placement: &str) -> Vec<Value> {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container("app", "100m")]}});
    let mut objects = vec![json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet",
        "metadata": {"namespace": "shop", "name": name, "uid": name},
        "spec": {"replicas": placement.len(), "selector": {"matchLabels": {"app": name}}, "template": template},
    })];
    for (number, node) in (1..).zip(placement.chars()) {
        let (pod, created) = (format!("{name}-{number}"), format!("2026-01-01T00:00:{number:02}Z"));
        let identity = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": "shop", "name": pod, "uid": pod, "creationTimestamp": created},
            "spec": {"nodeName": node},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        objects.push(merged(merged(template.clone(), identity), owned_by("ReplicaSet", name)));
    }
    objects
}

/// Merges `changes` into one of the [`replicas`]: the ReplicaSet at index 0, or the pod with that number.
fn changed(mut objects: Vec<Value>, index: usize, changes: Value) -> Vec<Value> {
    json_patch::merge(&mut objects[index], &changes);
    objects
}

fn web(placement: &str) -> Vec<Value> {
    replicas("web", placement)
}

fn deployment(name: &str, changes: Value) -> Value {
    let metadata = json!({"namespace": "shop", "name": name});
    merged(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}), changes)
}

fn budget(name: &str, allowed: i32, changes: Value) -> Value {
    let budget = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"namespace": "shop", "name": name},
        "spec": {"selector": {"matchLabels": {"app": "web"}}}, "status": {"disruptionsAllowed": allowed},
    });
    merged(budget, changes)
}

fn snapshot(nodes: Vec<Node>, objects: &[Value]) -> Snapshot {
    let queries = [kind::POD, kind::REPLICA_SET, kind::DEPLOYMENT, kind::DISRUPTION_BUDGET].map(Query::all);
    let mut builder = SnapshotBuilder::default();
    builder.add_nodes(nodes);
    for object in objects {
        builder.add_if_wanted(object, &queries).unwrap();
    }
    builder.finish()
}

fn plans(snapshot: &Snapshot, options: &Options) -> Vec<WorkloadPlan> {
    plan(snapshot, &workloads(snapshot).unwrap(), options).unwrap()
}

fn described(planned: &Move) -> String {
    format!("{} {}>{}", planned.pod, planned.from, planned.targets.join("|"))
}

/// Returns each workload's moves as `POD FROM>TARGET|TARGET`, followed by the reason why it has no more.
fn outcome(snapshot: &Snapshot, options: &Options) -> String {
    let mut parts = Vec::new();
    for plan in plans(snapshot, options) {
        parts.extend(plan.moves.iter().map(described));
        parts.extend(plan.reason.map(|reason| format!("{}: {reason}", plan.name)));
    }
    parts.join(", ")
}

/// Returns the reason of a failed check, or `ok`.
fn verdict(result: Result<(), String>) -> String {
    result.err().unwrap_or("ok".into())
}
