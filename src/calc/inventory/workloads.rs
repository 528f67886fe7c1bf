//! What each workload asks for, per pod and over all its replicas.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limit_range::{LimitRange, admitted};
use crate::model::kind::{self, Kind};
use crate::model::object::{Condition, Json, Meta, controller};
use crate::model::pod_spec::PodTemplate;
use crate::model::resources::Requirements;
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;

pub const KINDS: [Kind; 7] = [
    kind::DEPLOYMENT,
    kind::STATEFUL_SET,
    kind::DAEMON_SET,
    kind::REPLICA_SET,
    kind::REPLICATION_CONTROLLER,
    kind::JOB,
    kind::CRON_JOB,
];

/// Where an object keeps the spec of its pods. Custom workloads mostly follow the Deployment.
pub fn pod_spec_path(object: &Value) -> Option<&'static [&'static str]> {
    const PATHS: [&[&str]; 3] =
        [&["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"], &["spec"]];
    PATHS.into_iter().find(|path| object.at(path).at(&["containers"]).is_array())
}

/// The fields of all seven kinds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Workload {
    metadata: Meta,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: Option<i32>,
    parallelism: Option<i32>,
    completions: Option<i32>,
    suspend: bool,
    template: PodTemplate,
    job_template: Option<Box<Workload>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    desired_number_scheduled: i32,
    number_ready: i32,
    ready_replicas: i32,
    ready: i32,
    succeeded: i32,
    conditions: Vec<Condition>,
}

impl Workload {
    /// The pods that it wants at once; for a CronJob, those of one run.
    fn replicas(&self, kind: &Kind) -> i32 {
        let ended = |own: &Condition| own.status == "True" && ["Complete", "Failed"].contains(&own.name.as_str());
        match &self.spec.job_template {
            _ if self.spec.suspend => 0,
            Some(job) => job.replicas(&kind::JOB),
            None if *kind == kind::JOB && self.status.conditions.iter().any(ended) => 0,
            None if *kind == kind::JOB => {
                let left = self.spec.completions.map_or(i32::MAX, |all| all.saturating_sub(self.status.succeeded));
                self.spec.parallelism.unwrap_or(1).min(left).max(0)
            }
            None if *kind == kind::DAEMON_SET => self.status.desired_number_scheduled,
            None => self.spec.replicas.unwrap_or(1),
        }
    }

    fn template(&self) -> &PodTemplate {
        self.spec.job_template.as_ref().map_or(&self.spec.template, |job| &job.spec.template)
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadRow {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub replicas: i32,
    /// None for a CronJob, whose pods belong to its Jobs.
    pub ready: Option<i32>,
    pub per_pod: Requirements,
    pub total: Requirements,
    /// Whether a LimitRange supplied any of it.
    pub defaulted: bool,
    pub images: Vec<String>,
    pub labels: Labels,
}

/// Without `with_owned`, what another listed kind controls is left out, so that no pod counts twice.
pub fn rows(snapshot: &Snapshot, kinds: &[Kind], with_owned: bool) -> Result<Vec<WorkloadRow>> {
    let ranges: Vec<LimitRange> = snapshot.all(&kind::LIMIT_RANGE)?;
    let is_owned = |workload: &Workload| {
        let owner = controller(&workload.metadata.owner_references);
        owner.is_some_and(|owner| kinds.iter().any(|kind| kind.is(&owner.api_version, &owner.kind)))
    };
    let mut rows = Vec::new();
    for kind in kinds {
        for workload in snapshot.each::<Workload>(kind) {
            let workload = workload?;
            if with_owned || !is_owned(&workload) {
                rows.push(row(kind, workload, &ranges));
            }
        }
    }
    rows.sort_by(|a, b| (&a.namespace, &a.kind, &a.name).cmp(&(&b.namespace, &b.kind, &b.name)));
    Ok(rows)
}

fn row(kind: &Kind, workload: Workload, ranges: &[LimitRange]) -> WorkloadRow {
    let ranges: Vec<_> =
        ranges.iter().filter(|range| range.metadata.namespace == workload.metadata.namespace).collect();
    let (spec, status) = (&workload.template().spec, &workload.status);
    let (per_pod, replicas) = (admitted(spec, &ranges).effective(), workload.replicas(kind));
    WorkloadRow {
        kind: kind.name.to_string(),
        replicas,
        ready: (*kind != kind::CRON_JOB).then(|| status.ready_replicas.max(status.number_ready).max(status.ready)),
        total: Requirements {
            requests: per_pod.requests.times(replicas.into()),
            limits: per_pod.limits.times(replicas.into()),
        },
        defaulted: per_pod != spec.effective(),
        per_pod,
        images: spec.lasting_containers().map(|container| container.image.clone()).collect(),
        namespace: workload.metadata.namespace,
        name: workload.metadata.name,
        labels: workload.metadata.labels,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::decode;

    #[test]
    fn replicas_are_the_pods_wanted_at_once() {
        let done = json!({"conditions": [{"type": "Complete", "status": "True"}]});
        for (kind, spec, status, expected) in [
            (kind::DEPLOYMENT, json!({}), json!({}), 1),
            (kind::STATEFUL_SET, json!({"replicas": 0}), json!({}), 0),
            (kind::DAEMON_SET, json!({}), json!({"desiredNumberScheduled": 7}), 7),
            (kind::JOB, json!({"parallelism": 5}), json!({}), 5),
            (kind::JOB, json!({"parallelism": 5, "completions": 10}), json!({"succeeded": 8}), 2),
            (kind::JOB, json!({"parallelism": 5}), done, 0),
            (kind::CRON_JOB, json!({"jobTemplate": {"spec": {"parallelism": 3}}}), json!({}), 3),
            (kind::CRON_JOB, json!({"suspend": true, "jobTemplate": {}}), json!({}), 0),
        ] {
            let workload: Workload = decode(&json!({"spec": spec, "status": status})).unwrap();
            assert_eq!(workload.replicas(&kind), expected, "{} {spec}", kind.name);
        }
    }
}
