//! What each workload asks for, per pod and over all its replicas.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::limit_range::{LimitRange, admitted};
use crate::calc::agent::installed::record::{AGENT_LABEL, GROUP_LABEL};
use crate::model::kind::{self, Kind};
use crate::model::object::controller;
use crate::model::resources::{Requirements, as_amounts};
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;
use crate::model::workload::Workload;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadRow {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub replicas: usize,
    /// None for a CronJob, whose pods belong to its Jobs.
    pub ready: Option<usize>,
    #[serde(serialize_with = "as_amounts")]
    pub per_pod: Requirements,
    #[serde(serialize_with = "as_amounts")]
    pub total: Requirements,
    /// Whether a LimitRange supplied any of the requests or limits.
    pub defaulted: bool,
    pub images: Vec<String>,
    pub labels: Labels,
    /// The DaemonSets that this row sums. `per_pod` then has the largest amounts that any pod has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub daemon_sets: Vec<String>,
}

/// Replaces the DaemonSets of each split agent with their sum, under the name of the catch-all.
pub fn sum_agents(rows: Vec<WorkloadRow>) -> Vec<WorkloadRow> {
    let (mut summed, mut places) = (Vec::<WorkloadRow>::new(), BTreeMap::new());
    for mut row in rows {
        let Some(agent) = row.labels.get(AGENT_LABEL).filter(|_| row.kind == kind::DAEMON_SET.name).cloned() else {
            summed.push(row);
            continue;
        };
        let is_catch_all = row.labels.remove(GROUP_LABEL).is_none();
        if row.replicas == 0 {
            row.per_pod = Requirements::default();
        }
        let place = *places.entry((row.namespace.clone(), agent.clone())).or_insert(summed.len());
        let Some(sum) = summed.get_mut(place) else {
            let name = if is_catch_all { row.name.clone() } else { agent };
            summed.push(WorkloadRow { daemon_sets: vec![row.name], name, ..row });
            continue;
        };
        sum.replicas += row.replicas;
        sum.ready = sum.ready.zip(row.ready).map(|(a, b)| a + b);
        sum.total = Requirements::sum([&sum.total, &row.total]);
        sum.per_pod.requests.raise_to(&row.per_pod.requests);
        sum.per_pod.limits.raise_to(&row.per_pod.limits);
        sum.defaulted |= row.defaulted;
        row.images.retain(|image| !sum.images.contains(image));
        sum.images.extend(row.images);
        sum.daemon_sets.push(row.name);
    }
    summed
}

/// Unless `with_owned` is set, workloads that another listed kind controls are left out, so no pod counts twice.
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
    let spec = &workload.pod_template().spec;
    let (per_pod, replicas) = (admitted(spec, &ranges).effective(), workload.desired_pods(kind));
    WorkloadRow {
        kind: kind.name.to_string(),
        replicas,
        ready: (*kind != kind::CRON_JOB).then(|| workload.ready_pods()),
        total: Requirements {
            requests: per_pod.requests.times(replicas as i64),
            limits: per_pod.limits.times(replicas as i64),
        },
        defaulted: per_pod != spec.effective(),
        per_pod,
        images: spec.lasting_containers().map(|container| container.image.clone()).collect(),
        namespace: workload.metadata.namespace,
        name: workload.metadata.name,
        labels: workload.metadata.labels,
        daemon_sets: Vec::new(),
    }
}
