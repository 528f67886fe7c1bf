//! One row for each container of each pod.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::calc::owners::OwnerIndex;
use crate::model::object::Meta;
use crate::model::pod::{Phase, Pod};
use crate::model::pod_spec::Container;
use crate::model::resources::{Resources, as_amounts};
use crate::model::selector::Labels;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerRow<'a> {
    pub namespace: &'a str,
    pub pod: &'a str,
    pub name: &'a str,
    /// `regular`, `init` or `sidecar`.
    #[serde(rename = "type")]
    pub role: &'static str,
    pub image: &'a str,
    pub node: &'a str,
    pub phase: Phase,
    #[serde(serialize_with = "as_amounts")]
    pub requests: &'a Resources,
    #[serde(serialize_with = "as_amounts")]
    pub limits: &'a Resources,
    /// The root controller, or None for a bare pod.
    pub controller: Option<Controller<'a>>,
    /// The labels of the pod.
    pub labels: &'a Labels,
    pub restarts: u32,
    /// Why it ended the last time, such as `OOMKilled`.
    pub termination_reason: Option<&'a str>,
    /// Set with --usage, for a container that metrics-server knows.
    #[serde(serialize_with = "as_amounts", skip_serializing_if = "Option::is_none")]
    pub usage: Option<&'a Resources>,
}

/// An item of metrics-server's list of pods.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PodMetrics {
    metadata: Meta,
    containers: Vec<ContainerMetrics>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerMetrics {
    name: String,
    usage: Resources,
}

pub fn add_usage<'a>(rows: &mut [ContainerRow<'a>], metrics: &'a [PodMetrics]) {
    let mut usage = HashMap::new();
    for PodMetrics { metadata, containers } in metrics {
        let key = |name| (metadata.namespace.as_str(), metadata.name.as_str(), name);
        usage.extend(containers.iter().map(|container| (key(container.name.as_str()), &container.usage)));
    }
    rows.iter_mut().for_each(|row| row.usage = usage.get(&(row.namespace, row.pod, row.name)).copied());
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Controller<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub api_version: &'a str,
}

/// Returns the rows of each pod in the order in which its containers start.
pub fn rows<'a>(pods: &'a [Pod], owners: &'a OwnerIndex, only: Option<&str>) -> Vec<ContainerRow<'a>> {
    let mut rows = Vec::new();
    for pod in pods {
        let root = owners.root(&pod.namespace, &pod.owners);
        let init_role = |container: &'a Container| (container, if container.is_sidecar() { "sidecar" } else { "init" });
        let regular = pod.spec.containers.iter().map(|container| (container, "regular"));
        let containers = pod.spec.init_containers.iter().map(init_role).chain(regular);
        let wanted = containers.filter(|(container, _)| only.is_none_or(|name| name == container.name));
        let exit = |container: &Container| pod.exits.iter().find(|exit| exit.container == container.name);
        rows.extend(wanted.map(|(container, role)| ContainerRow {
            namespace: &pod.namespace,
            pod: &pod.name,
            name: &container.name,
            role,
            image: &container.image,
            node: pod.node_name().unwrap_or_default(),
            phase: pod.phase,
            requests: &container.resources.requests,
            limits: &container.resources.limits,
            controller: root.map(|owner| Controller {
                kind: &owner.kind,
                name: &owner.name,
                api_version: &owner.api_version,
            }),
            labels: &pod.labels,
            restarts: exit(container).map_or(0, |exit| exit.restarts),
            termination_reason: exit(container).map(|exit| exit.reason.as_str()).filter(|reason| !reason.is_empty()),
            usage: None,
        }));
    }
    rows
}
