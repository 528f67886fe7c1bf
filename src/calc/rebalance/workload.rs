//! ReplicaSets, with their Deployments and their pods.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::model::kind;
use crate::model::object::controller;
use crate::model::pod::Pod;
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;
use crate::model::workload::Workload;

/// A ReplicaSet with its pods, and what its Deployment adds.
pub struct Replicas<'a> {
    pub replica_set: Workload,
    /// The name of the Deployment that owns it.
    pub deployment: Option<String>,
    /// The labels of the ReplicaSet and of the Deployment together.
    pub labels: Labels,
    /// The keys that the Deployment keeps copying to its ReplicaSet.
    pub inherited_annotations: Vec<String>,
    /// The pods that are neither finished nor terminating.
    pub pods: Vec<&'a Pod>,
    pub is_rolling_out: bool,
    /// Why the server would not admit a replacement, if a dry run has shown that.
    pub refusal: Option<String>,
}

impl Replicas<'_> {
    pub fn namespace(&self) -> &str {
        &self.replica_set.metadata.namespace
    }

    pub fn desired(&self) -> usize {
        self.replica_set.desired_pods(&kind::REPLICA_SET)
    }

    pub fn kind(&self) -> &'static str {
        if self.deployment.is_some() { "Deployment" } else { "ReplicaSet" }
    }

    pub fn name(&self) -> &str {
        self.deployment.as_deref().unwrap_or(&self.replica_set.metadata.name)
    }

    /// Fails with the reason why no replica should be evicted now.
    pub fn check_steady(&self) -> Result<(), String> {
        let (wanted, ready) = (self.desired(), self.pods.iter().filter(|pod| pod.ready).count());
        if self.replica_set.metadata.deletion_timestamp.is_some() {
            Err("it is being deleted".into())
        } else if wanted < 2 {
            Err("it has fewer than two replicas".into())
        } else if self.is_rolling_out {
            Err("it is in mid-rollout".into())
        } else if ready < wanted {
            Err(format!("it is short of replicas: {ready} of {wanted} are Ready"))
        } else if self.pods.len() > wanted {
            Err("it is scaling down".into())
        } else {
            Ok(())
        }
    }

    /// Checks minReadySeconds. Upstream: `IsPodAvailable`.
    ///
    /// Only the plan uses this. A run times its replacements itself, because the nodes' clocks may be wrong.
    pub fn check_available(&self, now: Timestamp) -> Result<(), String> {
        let seconds = self.replica_set.spec.min_ready_seconds;
        let mut ready_since = self.pods.iter().filter_map(|pod| pod.ready_changed);
        if seconds > 0 && ready_since.any(|since| now.duration_since(since).as_secs() < seconds.into()) {
            return Err(format!("a replica has not yet been Ready for its minReadySeconds of {seconds}"));
        }
        Ok(())
    }
}

fn is_rolling_out(deployment: &Workload) -> bool {
    let status = &deployment.status;
    status.observed_generation < deployment.metadata.generation || status.updated_replicas < status.replicas
}

/// Returns the UID of the ReplicaSet that counts this pod as one of its replicas.
pub fn counted_by(pod: &Pod) -> Option<&str> {
    let owner = pod.controller().filter(|owner| kind::REPLICA_SET.is(&owner.api_version, &owner.kind))?;
    (pod.is_active() && !pod.terminating).then_some(&owner.uid)
}

/// Returns one entry for each workload. If an owner has several ReplicaSets, the largest one is used.
pub fn workloads(snapshot: &Snapshot) -> Result<Vec<Replicas<'_>>> {
    let mut pods = FxHashMap::<_, Vec<_>>::default();
    for pod in &snapshot.pods {
        if let Some(uid) = counted_by(pod) {
            pods.entry((pod.namespace.as_str(), uid)).or_default().push(pod);
        }
    }
    let deployments: Vec<Workload> = snapshot.all(&kind::DEPLOYMENT)?;
    let deployments: FxHashMap<_, _> = deployments
        .iter()
        .map(|deployment| ((&deployment.metadata.namespace, &deployment.metadata.name), deployment))
        .collect();
    let mut by_owner = BTreeMap::<_, Vec<Replicas>>::new();
    for replica_set in snapshot.all::<Workload>(&kind::REPLICA_SET)? {
        let meta = &replica_set.metadata;
        let owner = controller(&meta.owner_references);
        let name = owner.filter(|owner| kind::DEPLOYMENT.is(&owner.api_version, &owner.kind)).map(|owner| &owner.name);
        let deployment = name.and_then(|name| deployments.get(&(&meta.namespace, name)));
        let mut labels = meta.labels.clone();
        labels.extend(deployment.into_iter().flat_map(|deployment| deployment.metadata.labels.clone()));
        let (owner_name, owner_kind) = owner.map_or((&meta.name, ""), |owner| (&owner.name, &owner.kind));
        by_owner.entry((meta.namespace.clone(), owner_name.clone(), owner_kind.to_owned())).or_default().push(
            Replicas {
                deployment: name.cloned(),
                labels,
                inherited_annotations: deployment
                    .iter()
                    .flat_map(|deployment| deployment.metadata.annotations.keys())
                    .cloned()
                    .collect(),
                pods: pods.get(&(meta.namespace.as_str(), meta.uid.as_str())).cloned().unwrap_or_default(),
                is_rolling_out: deployment.is_some_and(|deployment| is_rolling_out(deployment)),
                refusal: None,
                replica_set,
            },
        );
    }
    let largest = by_owner.into_values().filter_map(|revisions| {
        let size = |revision: &Replicas| revision.pods.len().max(revision.desired());
        let running = revisions.iter().filter(|revision| size(revision) > 0).count();
        let largest = revisions.into_iter().max_by_key(size)?;
        Some(Replicas { is_rolling_out: largest.is_rolling_out || running > 1, ..largest })
    });
    Ok(largest.collect())
}
