//! The requests of a rebalance: one workload's state, an eviction, and a cooldown.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use crate::calc::rebalance::cooldown::Cooldown;
use crate::calc::rebalance::{Move, WorkloadPlan};
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::model::kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;

/// Reads one workload's ReplicaSet, Deployment and pods.
pub async fn read_workload(cluster: &Cluster, plan: &WorkloadPlan) -> Result<Snapshot> {
    let of = |kind| Query::all(kind).within(plan.namespace.as_str());
    let mut queries =
        vec![of(kind::POD).labelled(plan.selector.clone()).active(), of(kind::REPLICA_SET).named(&plan.replica_set)];
    queries.extend((plan.kind == kind::DEPLOYMENT.name).then(|| of(kind::DEPLOYMENT).named(&plan.name)));
    cluster.read(&queries).await
}

pub fn eviction(plan: &WorkloadPlan, planned: &Move) -> Request {
    let eviction = json!({
        "apiVersion": "policy/v1", "kind": "Eviction",
        "metadata": {"name": planned.pod, "namespace": plan.namespace},
        "deleteOptions": {"preconditions": {"uid": planned.uid}},
    });
    Request::create(Path::object(&kind::POD, &plan.namespace, &planned.pod).join("eviction"), &eviction)
}

pub fn cooldown(plan: &WorkloadPlan, length: Duration, reason: &str) -> Result<Request> {
    let until = Timestamp::from_second(Timestamp::now().checked_add(length)?.as_second())?;
    let patch = json!({"metadata": {"annotations": {&plan.cooldown_key: serde_json::to_string(&Cooldown::new(until, reason))?}}});
    Ok(Request::patch(Path::object(&kind::REPLICA_SET, &plan.namespace, &plan.replica_set), Patch::Merge, &patch))
}
