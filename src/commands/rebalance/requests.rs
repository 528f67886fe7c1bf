//! The requests of a rebalance: one workload's state, an eviction, and a cooldown.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::calc::rebalance::cooldown::Cooldown;
use crate::calc::rebalance::{Move, WorkloadPlan};
use crate::change::mode::Change;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::ErrorKind;
use crate::error::problem;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::output;

/// The workload's own objects and pods.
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

/// A run that could not record a bad move would make it again each time. Permissions go by namespace.
pub async fn check_cooldowns(cluster: &Cluster, plans: &[&WorkloadPlan], length: Duration) -> Result<()> {
    if length.is_zero() {
        return Ok(());
    }
    for plan in plans.chunk_by(|a, b| a.namespace == b.namespace).map(|plans| plans[0]) {
        let context = || format!("nothing was evicted: cannot record a cooldown in {}", plan.namespace);
        match cluster.call(&cooldown(plan, length, "")?.dry_run(true)).await {
            Err(error) if matches!(error.kind(), ErrorKind::Forbidden | ErrorKind::Denied | ErrorKind::Invalid) => {
                let hint = "allow `patch` on replicasets, or pass --cooldown 0 to go without";
                return Err(problem(error.to_string(), hint).context(context()));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).with_context(context),
            _ => {}
        }
    }
    Ok(())
}

/// Has the server check each eviction. Returns whether it accepted them all.
pub async fn try_evictions(cluster: &Cluster, plans: &[&WorkloadPlan], change: Change<'_>) -> Result<bool> {
    let mut accepted = true;
    for (plan, planned) in plans.iter().flat_map(|plan| plan.moves.iter().map(move |planned| (plan, planned))) {
        let context = format!("cannot evict {}/{}", plan.namespace, planned.pod);
        match cluster.call(&eviction(plan, planned).dry_run(true)).await {
            Ok(_) => change.report(format!("pod/{} evicted", planned.pod))?,
            Err(error) if error.refusal().is_none() => return Err(error).context(context),
            Err(error) => {
                output::error(&anyhow::Error::new(error).context(context));
                accepted = false;
            }
        }
    }
    Ok(accepted)
}
