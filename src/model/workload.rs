//! One model for every kind that runs pods from a template.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::kind::{self, Kind};
use super::object::{Condition, Json, Meta};
use super::pod_spec::PodTemplate;
use super::selector::Selector;

pub const KINDS: [Kind; 7] = [
    kind::DEPLOYMENT,
    kind::STATEFUL_SET,
    kind::DAEMON_SET,
    kind::REPLICA_SET,
    kind::REPLICATION_CONTROLLER,
    kind::JOB,
    kind::CRON_JOB,
];

/// The fields that we read from any of the [`KINDS`]. Those that a kind lacks have their defaults.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub metadata: Meta,
    pub spec: WorkloadSpec,
    pub status: WorkloadStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    pub replicas: Option<i32>,
    pub min_ready_seconds: i32,
    /// Empty for a ReplicationController, whose selector is a plain map.
    pub selector: Selector,
    pub template: PodTemplate,
    pub update_strategy: UpdateStrategy,
    parallelism: Option<i32>,
    completions: Option<i32>,
    suspend: bool,
    job_template: Option<Box<Workload>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadStatus {
    pub observed_generation: i64,
    pub replicas: usize,
    pub ready_replicas: usize,
    pub updated_replicas: usize,
    pub desired_number_scheduled: usize,
    pub updated_number_scheduled: usize,
    pub number_ready: usize,
    pub number_available: usize,
    /// The ready pods of a Job.
    ready: usize,
    succeeded: i32,
    conditions: Vec<Condition>,
}

impl Workload {
    /// How many pods it wants at once. For a CronJob, this is the number for one of its Jobs.
    pub fn desired_pods(&self, kind: &Kind) -> usize {
        let spec = &self.spec;
        let desired = match &spec.job_template {
            _ if spec.suspend => 0,
            Some(job) => return job.desired_pods(&kind::JOB),
            None if *kind == kind::DAEMON_SET => return self.status.desired_number_scheduled,
            None if *kind == kind::JOB && self.is_finished_job() => 0,
            None if *kind == kind::JOB => {
                let left = spec.completions.map_or(i32::MAX, |all| all.saturating_sub(self.status.succeeded));
                spec.parallelism.unwrap_or(1).min(left)
            }
            None => spec.replicas.unwrap_or(1),
        };
        desired.try_into().unwrap_or(0)
    }

    fn is_finished_job(&self) -> bool {
        let mut met = self.status.conditions.iter().filter(|condition| condition.status == "True");
        met.any(|condition| ["Complete", "Failed"].contains(&condition.name.as_str()))
    }

    /// Each kind reports this number in a different field.
    pub fn ready_pods(&self) -> usize {
        self.status.ready_replicas.max(self.status.number_ready).max(self.status.ready)
    }

    /// For a CronJob, this is the pod template of its Jobs.
    pub fn pod_template(&self) -> &PodTemplate {
        self.spec.job_template.as_ref().map_or(&self.spec.template, |job| &job.spec.template)
    }

    pub fn min_ready(&self) -> Duration {
        Duration::from_secs(self.spec.min_ready_seconds.try_into().unwrap_or(0))
    }
}

/// The `updateStrategy` of a DaemonSet or a StatefulSet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateStrategy {
    r#type: String,
    rolling_update: RollingUpdate,
}

/// Each field is a number or a percentage.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RollingUpdate {
    max_unavailable: Value,
    max_surge: Value,
}

impl UpdateStrategy {
    pub fn is_on_delete(&self) -> bool {
        self.r#type == "OnDelete"
    }

    /// Whether a new pod starts before the old one on its node stops.
    pub fn surges(&self) -> bool {
        !self.is_on_delete() && scaled(&self.rolling_update.max_surge, 1).is_some_and(|surge| surge > 0)
    }

    /// How many of `nodes` may lack a ready pod during a rollout. Upstream: `updatedDesiredNodeCounts`.
    pub fn max_unavailable(&self, nodes: usize) -> usize {
        if self.surges() { 0 } else { scaled(&self.rolling_update.max_unavailable, nodes).unwrap_or(1).max(1) }
    }

    /// How many pods a rolling update of `nodes` replaces at a time: its `maxSurge`, or else its `maxUnavailable`.
    pub fn pods_at_once(&self, nodes: usize) -> usize {
        if self.surges() {
            scaled(&self.rolling_update.max_surge, nodes).unwrap_or(1).max(1)
        } else {
            self.max_unavailable(nodes)
        }
    }
}

/// Reads a number, or a percentage of `total` rounded up.
fn scaled(value: &Value, total: usize) -> Option<usize> {
    if let Some(number) = value.as_u64() {
        return Some(number as usize);
    }
    let percent: usize = value.as_str()?.strip_suffix('%')?.parse().ok()?;
    Some(percent.saturating_mul(total).div_ceil(100))
}

/// Where an object keeps the spec of its pods. Custom workloads mostly follow the Deployment.
pub fn pod_spec_path(object: &Value) -> Option<&'static [&'static str]> {
    const PATHS: [&[&str]; 3] =
        [&["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"], &["spec"]];
    PATHS.into_iter().find(|path| object.at(path).at(&["containers"]).is_array())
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
            assert_eq!(workload.desired_pods(&kind), expected, "{} {spec}", kind.name);
        }
    }

    #[test]
    fn the_budget_is_the_originals_over_all_nodes() {
        for (rolling_update, expected) in [
            (json!({}), 1),
            (json!({"maxUnavailable": 3}), 3),
            (json!({"maxUnavailable": "10%"}), 2),
            (json!({"maxUnavailable": 0, "maxSurge": "10%"}), 0),
        ] {
            let strategy = UpdateStrategy::deserialize(json!({"rollingUpdate": rolling_update})).unwrap();
            assert_eq!(strategy.max_unavailable(12), expected, "{rolling_update}");
        }
    }

    #[test]
    fn a_replication_controller_is_read_in_spite_of_its_plain_selector() {
        let workload: Workload = decode(&json!({"spec": {"replicas": 2, "selector": {"app": "web"}}})).unwrap();
        assert_eq!(workload.desired_pods(&kind::REPLICATION_CONTROLLER), 2);
    }
}
