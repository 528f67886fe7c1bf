//! Has the server try each workload's replacement in a dry run, before any replica is evicted.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::calc::rebalance::WorkloadPlan;
use crate::calc::rebalance::workload::Replicas;
use crate::calc::risks::{Consent, Risks};
use crate::change::agent::policy::create_in_dry_run;
use crate::change::driver::WRITES_AT_ONCE;
use crate::cluster::Cluster;
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::output;

enum Trial {
    Admitted,
    Refused(String),
    /// The dry run counts one pod more than the workload will have, so only the quota itself can tell.
    OverQuota,
    Forbidden,
}

/// Plans again without each workload whose replacement the server refuses, since the others may then move differently.
pub async fn plan(
    server: Option<&Cluster>,
    snapshot: &Snapshot,
    workloads: &mut [Replicas<'_>],
    make_plans: impl Fn(&[Replicas]) -> Result<Vec<WorkloadPlan>>,
) -> Result<(Vec<WorkloadPlan>, Risks)> {
    let (mut tried, mut is_unchecked) = (BTreeSet::new(), false);
    loop {
        let plans = make_plans(workloads)?;
        let moving = plans.iter().filter(|plan| !plan.moves.is_empty());
        let untried: Vec<_> = moving.filter(|plan| tried.insert(plan.replica_set_uid.clone())).collect();
        let trials = stream::iter(
            server.into_iter().flat_map(|cluster| untried.iter().map(|plan| try_replacement(cluster, plan))),
        );
        let trials: Vec<Trial> = trials.buffered(WRITES_AT_ONCE).try_collect().await?;
        let mut is_settled = true;
        for (plan, trial) in untried.iter().zip(trials) {
            match trial {
                Trial::Admitted => {}
                Trial::OverQuota | Trial::Forbidden if snapshot.was_refused(&kind::RESOURCE_QUOTA) => {
                    is_unchecked = true
                }
                Trial::OverQuota => {}
                Trial::Forbidden => output::warn(
                    "you may not create pods, so no dry run has shown that admission control accepts the replacements",
                ),
                Trial::Refused(reason) => {
                    let is_its = |workload: &&mut Replicas| workload.replica_set.metadata.uid == plan.replica_set_uid;
                    workloads.iter_mut().filter(is_its).for_each(|workload| workload.refusal = Some(reason.clone()));
                    is_settled = false;
                }
            }
        }
        if is_settled {
            let mut risks = Risks::default();
            if is_unchecked {
                let message = "you may not list resourcequotas, so one may refuse the replacements".to_owned();
                risks.require(
                    Consent::Force,
                    message,
                    "ask for the role in deploy/rbac/rebalance.yaml, or go ahead unchecked with --force",
                );
            }
            return Ok((plans, risks));
        }
    }
}

async fn try_replacement(cluster: &Cluster, plan: &WorkloadPlan) -> Result<Trial> {
    let query = Query::all(kind::REPLICA_SET).within(plan.namespace.as_str()).named(&plan.replica_set);
    let Some(owner) = cluster.read(&[query]).await?.all::<Value>(&kind::REPLICA_SET)?.pop() else {
        return Ok(Trial::Refused("its ReplicaSet has been deleted".into()));
    };
    let reference = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner.name(), "uid": owner.uid(), "controller": true});
    let metadata = json!({"name": null, "generateName": format!("{}-", owner.name()), "namespace": plan.namespace, "ownerReferences": [reference]});
    let mut pod = owner.at(&["spec", "template"]).clone();
    json_patch::merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
    Ok(match create_in_dry_run(cluster, &pod).await {
        Ok(_) => Trial::Admitted,
        Err(error) if error.kind() == ErrorKind::QuotaExceeded => Trial::OverQuota,
        Err(error) if error.kind() == ErrorKind::Forbidden => Trial::Forbidden,
        // This includes a webhook that is down, which would refuse the controller's pod too.
        Err(error) if error.refusal().is_some() => Trial::Refused(error.to_string()),
        Err(error) => return Err(error).context("nothing was evicted: cannot try a replacement"),
    })
}
