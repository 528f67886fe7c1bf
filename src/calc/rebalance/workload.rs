//! ReplicaSets, with their Deployments and their pods.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::model::kind;
use crate::model::object::{Meta, controller};
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::selector::{Labels, Selector};
use crate::model::snapshot::Snapshot;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ReplicaSet {
    pub metadata: Meta,
    pub spec: ReplicaSetSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReplicaSetSpec {
    replicas: Option<usize>,
    min_ready_seconds: u32,
    pub selector: Selector,
    pub template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Template {
    pub metadata: Meta,
    pub spec: TemplateSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateSpec {
    pub termination_grace_period_seconds: Option<i64>,
    #[serde(flatten)]
    pub pod: PodSpec,
}

impl ReplicaSet {
    pub fn replicas(&self) -> usize {
        self.spec.replicas.unwrap_or(1)
    }

    pub fn min_ready(&self) -> Duration {
        Duration::from_secs(self.spec.min_ready_seconds.into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployment {
    metadata: Meta,
    status: DeploymentStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeploymentStatus {
    observed_generation: i64,
    replicas: usize,
    updated_replicas: usize,
}

impl Deployment {
    fn is_rolling_out(&self) -> bool {
        self.status.observed_generation < self.metadata.generation
            || self.status.updated_replicas < self.status.replicas
    }
}

pub struct Workload<'a> {
    pub replica_set: ReplicaSet,
    /// The name of the Deployment that owns it.
    pub deployment: Option<String>,
    /// Those of the ReplicaSet and the Deployment together.
    pub labels: Labels,
    /// The keys that the Deployment keeps copying to its ReplicaSet.
    pub inherited_annotations: Vec<String>,
    /// Neither finished nor terminating.
    pub pods: Vec<&'a Pod>,
    pub is_rolling_out: bool,
}

impl Workload<'_> {
    pub fn namespace(&self) -> &str {
        &self.replica_set.metadata.namespace
    }

    pub fn kind(&self) -> &'static str {
        if self.deployment.is_some() { "Deployment" } else { "ReplicaSet" }
    }

    pub fn name(&self) -> &str {
        self.deployment.as_deref().unwrap_or(&self.replica_set.metadata.name)
    }

    /// Fails with the reason why this is no time to take a replica away.
    pub fn check_steady(&self) -> Result<(), String> {
        let (wanted, ready) = (self.replica_set.replicas(), self.pods.iter().filter(|pod| pod.ready).count());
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

    /// Upstream: `IsPodAvailable`. Only for the plan: a run times its own replacements, whatever the nodes' clocks say.
    pub fn check_available(&self, now: Timestamp) -> Result<(), String> {
        let seconds = self.replica_set.spec.min_ready_seconds;
        let mut ready_since = self.pods.iter().filter_map(|pod| pod.ready_changed);
        if seconds > 0 && ready_since.any(|since| now.duration_since(since).as_secs() < seconds.into()) {
            return Err(format!("a replica has not yet been Ready for its minReadySeconds of {seconds}"));
        }
        Ok(())
    }
}

/// The ReplicaSet that counts this pod as one of its replicas, by UID.
pub fn counted_by(pod: &Pod) -> Option<&str> {
    let owner = pod.controller().filter(|owner| kind::REPLICA_SET.is(&owner.api_version, &owner.kind))?;
    (pod.is_active() && !pod.terminating).then_some(&owner.uid)
}

/// Of the revisions that one owner has, the largest stands for all.
pub fn workloads(snapshot: &Snapshot) -> Result<Vec<Workload<'_>>> {
    let mut pods = FxHashMap::<_, Vec<_>>::default();
    for pod in &snapshot.pods {
        if let Some(uid) = counted_by(pod) {
            pods.entry((pod.namespace.as_str(), uid)).or_default().push(pod);
        }
    }
    let deployments: Vec<Deployment> = snapshot.all(&kind::DEPLOYMENT)?;
    let deployments: FxHashMap<_, _> =
        deployments.iter().map(|own| ((&own.metadata.namespace, &own.metadata.name), own)).collect();
    let mut families = BTreeMap::<_, Vec<Workload>>::new();
    for replica_set in snapshot.all::<ReplicaSet>(&kind::REPLICA_SET)? {
        let meta = &replica_set.metadata;
        let owner = controller(&meta.owner_references);
        let name = owner.filter(|owner| kind::DEPLOYMENT.is(&owner.api_version, &owner.kind)).map(|owner| &owner.name);
        let deployment = name.and_then(|name| deployments.get(&(&meta.namespace, name)));
        let mut labels = meta.labels.clone();
        labels.extend(deployment.into_iter().flat_map(|own| own.metadata.labels.clone()));
        let head = owner.map_or((&meta.name, ""), |owner| (&owner.name, &owner.kind));
        families.entry((meta.namespace.clone(), head.0.clone(), head.1.to_owned())).or_default().push(Workload {
            deployment: name.cloned(),
            labels,
            inherited_annotations: deployment.iter().flat_map(|own| own.metadata.annotations.keys()).cloned().collect(),
            pods: pods.get(&(meta.namespace.as_str(), meta.uid.as_str())).cloned().unwrap_or_default(),
            is_rolling_out: deployment.is_some_and(|own| own.is_rolling_out()),
            replica_set,
        });
    }
    let largest = families.into_values().filter_map(|revisions| {
        let size = |own: &Workload| own.pods.len().max(own.replica_set.replicas());
        let running = revisions.iter().filter(|own| size(own) > 0).count();
        let largest = revisions.into_iter().max_by_key(size)?;
        Some(Workload { is_rolling_out: largest.is_rolling_out || running > 1, ..largest })
    });
    Ok(largest.collect())
}
