//! A DaemonSet's manifest, with the parts that we calculate on decoded.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::calc::agent::rules::resolved::ContainerNames;
use crate::calc::agent::rules::size::PodToSize;
use crate::calc::footprint::Footprint;
use crate::error::problem;
use crate::model::node::{Node, Taint};
use crate::model::object::{Json, Meta, decode};
use crate::model::placement::{self, Refusal};
use crate::model::pod::Pod;
use crate::model::pod_spec::{Container, PodTemplate};
use crate::model::selector::{Selector, is_dns_subdomain};
use crate::model::workload::{UpdateStrategy, Workload, WorkloadStatus};

const NOT_READY_TAINTS: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

#[derive(Clone, Debug)]
pub struct DaemonSet {
    pub object: Value,
    pub meta: Meta,
    pub selector: Selector,
    /// This includes the tolerations that the controller adds to each pod.
    pub template: PodTemplate,
    pub container_names: ContainerNames,
    pub min_ready: Duration,
    pub strategy: UpdateStrategy,
    pub status: WorkloadStatus,
}

impl DaemonSet {
    pub fn new(object: Value) -> Result<Self> {
        let workload: Workload = decode(&object).with_context(|| object.reference())?;
        let min_ready = workload.min_ready();
        let Workload { metadata, spec, status } = workload;
        let template = PodTemplate { spec: placement::as_daemon(spec.template.spec), ..spec.template };
        Ok(Self {
            object,
            meta: metadata,
            selector: spec.selector,
            container_names: container_names(&template),
            template,
            min_ready,
            strategy: spec.update_strategy,
            status,
        })
    }

    /// Reads a manifest that a user wrote, and refuses now what the server would refuse later.
    pub fn checked(object: Value) -> Result<Self> {
        let mut footprint = Footprint::DAEMON_SET;
        footprint.add(object.to_string().as_bytes(), &object.reference())?;
        let daemon_set = Self::new(object)?;
        let Self { selector, template, .. } = &daemon_set;
        let is_incomplete = |container: &Container| container.name.is_empty() || container.image.is_empty();
        let mistake = if !is_dns_subdomain(daemon_set.name()) {
            "metadata.name is missing, or not lower-case letters, digits, `-` and `.`"
        } else if template.spec.containers.is_empty() {
            "spec.template.spec.containers is missing"
        } else if template.spec.containers.iter().any(is_incomplete) {
            "a container has no name or no image"
        } else if selector.is_empty() || !selector.matches(&template.metadata.labels) {
            "spec.selector is missing, or does not match spec.template.metadata.labels"
        } else {
            return Ok(daemon_set);
        };
        let message = format!("{}: {mistake}", daemon_set.object.reference());
        Err(problem(message, "correct the manifest; if the file was cut off, save it again"))
    }

    pub fn name(&self) -> &str {
        &self.meta.name
    }

    pub fn pod_template(&self) -> &Value {
        self.object.at(&["spec", "template"])
    }

    /// Whether the controller would create a pod on the node now.
    pub fn may_run(&self, node: &Node) -> bool {
        placement::may_run(&self.template.spec, node).is_ok()
    }

    /// Whether the node should have a pod once it is Ready. This ignores the taints that a NotReady node gets.
    pub fn is_for(&self, node: &Node) -> bool {
        let spec = &self.template.spec;
        let lasting = |taint: &&Taint| taint.effect != "PreferNoSchedule" && !NOT_READY_TAINTS.contains(&&*taint.key);
        matches!(placement::may_run(spec, node), Ok(()) | Err(Refusal::Taint(_)))
            && node.taints.iter().filter(lasting).all(|taint| placement::tolerates(spec, taint))
    }

    /// Whether its node selector and affinity match the node. A running pod stays in spite of a NoSchedule taint.
    pub fn selects(&self, node: &Node) -> bool {
        placement::selects(&self.template.spec, node).is_ok()
    }

    pub fn pod_to_size(&self) -> PodToSize<'_> {
        PodToSize { spec: &self.template.spec, names: &self.container_names }
    }

    /// Whether the controller has seen the present spec. Until it has, the status describes an earlier one.
    pub fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.meta.generation.max(1)
    }

    /// Whether every pod is up to date and available. Upstream: `DaemonSetStatusViewer.Status`.
    pub fn is_complete(&self) -> bool {
        self.is_observed() && self.outdated() == 0 && self.unavailable() == 0
    }

    /// Whether its controller is replacing pods, or may be about to.
    pub fn is_rolling(&self) -> bool {
        !self.strategy.is_on_delete() && (!self.is_observed() || self.outdated() > 0)
    }

    pub fn is_terminating(&self) -> bool {
        self.meta.deletion_timestamp.is_some()
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> {
        self.object.list(&["metadata", "finalizers"]).iter().filter_map(Value::as_str)
    }

    pub fn owns(&self, pod: &Pod) -> bool {
        pod.controller().is_some_and(|owner| owner.is_built_in_daemon_set() && owner.name == self.name())
    }

    /// How many nodes lack an up-to-date pod, by its status.
    pub fn outdated(&self) -> usize {
        self.status.desired_number_scheduled.saturating_sub(self.status.updated_number_scheduled)
    }

    /// How many nodes lack an available pod, by its status.
    pub fn unavailable(&self) -> usize {
        self.status.desired_number_scheduled.saturating_sub(self.status.number_available)
    }

    /// The container as written, with the fields that [`PodTemplate`] leaves out.
    pub fn container(&self, name: &str) -> &Value {
        let mut all =
            ["containers", "initContainers"].into_iter().flat_map(|key| self.pod_template().list(&["spec", key]));
        all.find(|container| container["name"] == name).unwrap_or(&Value::Null)
    }
}

fn container_names(PodTemplate { metadata, spec }: &PodTemplate) -> ContainerNames {
    let named = metadata.annotations.get("kubectl.kubernetes.io/default-container");
    let default = named.and_then(|name| spec.container(name)).or(spec.containers.first());
    ContainerNames {
        default: default.map(|container| container.name.clone()).unwrap_or_default(),
        all: spec.lasting_containers().map(|container| container.name.clone()).collect(),
    }
}
