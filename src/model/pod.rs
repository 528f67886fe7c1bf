//! A compact pod. It takes about 250 bytes, because whatever replicas have in common is shared.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::object::{self, Condition, Meta, Owner};
use super::pod_spec::PodSpec;
use super::resources::{MEMORY, Requirements, Resources};
use super::selector::Labels;
use super::sharing::Pool;

/// The prefixes of the annotations that some command reads. The others are often large and unique to a pod.
const KEPT_ANNOTATIONS: [&str; 5] = [
    "kubernetes.io/config.",
    "descheduler.alpha.kubernetes.io/",
    "cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/",
    "kubectl-nodeagent/",
];

pub const OOM_KILLED: &str = "OOMKilled";
pub const ERROR: &str = "Error";
/// The exit code after SIGKILL.
pub const KILLED_BY_SIGNAL: i32 = 137;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub namespace: Arc<String>,
    pub uid: String,
    pub labels: Arc<Labels>,
    pub annotations: Arc<Labels>,
    pub owners: Arc<Vec<Owner>>,
    pub spec: Arc<PodSpec>,
    /// The node that it is bound to.
    pub node: Option<Arc<String>>,
    /// The node for which its DaemonSet created it. This is known before the pod is bound.
    pub pinned_node: Option<Arc<String>>,
    pub nominated_node: Option<Arc<String>>,
    pub phase: Phase,
    pub terminating: bool,
    pub ready: bool,
    /// When `ready` last changed.
    pub ready_changed: Option<Timestamp>,
    pub created: Option<Timestamp>,
    pub started: Option<Timestamp>,
    /// Why it does not run: the scheduler's message, or a container's reason for waiting.
    pub waiting_reason: Option<Arc<String>>,
    pub allocation: Arc<Allocation>,
    /// One for each container that has restarted or failed.
    pub exits: Box<[Exit]>,
}

/// How often a container has restarted, and how it ended the last time.
#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub container: String,
    pub restarts: u32,
    /// Such as `Error` or `OOMKilled`. It is empty if the kubelet no longer knows.
    pub reason: String,
    pub code: i32,
    pub at: Option<Timestamp>,
}

impl Exit {
    pub fn is_oom_kill(&self) -> bool {
        self.reason == OOM_KILLED
    }

    /// The kernel's kill of a container is not always reported as one. A failed liveness probe can end in the same way.
    pub fn is_suspected_kill(&self) -> bool {
        self.reason == ERROR && self.code == KILLED_BY_SIGNAL
    }
}

impl Pod {
    pub fn controller(&self) -> Option<&Owner> {
        object::controller(&self.owners)
    }

    pub fn node_name(&self) -> Option<&str> {
        self.node.as_deref().map(String::as_str)
    }

    /// What the kubelet enforces, which differs from the spec while a resize is under way.
    pub fn in_effect(&self, container: &str) -> Option<&Requirements> {
        let granted = self.allocation.containers.iter().find(|granted| granted.name == container);
        granted.map(|granted| &granted.in_effect).or(self.spec.container(container).map(|written| &written.resources))
    }

    pub fn memory_limit_in_effect(&self, container: &str) -> Option<i64> {
        self.in_effect(container)?.limit(MEMORY)
    }

    /// Whether the pod holds resources on a node, or is waiting to. A terminating pod still does.
    pub fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    #[serde(other)]
    Unknown,
}

/// What the kubelet has granted, which differs from the spec while a resize is under way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub containers: Vec<ContainerAllocation>,
    /// Why the kubelet has not applied the spec's sizes, if it says so.
    pub resize: Option<ResizeDelay>,
}

impl Allocation {
    pub fn is_resize_infeasible(&self) -> bool {
        self.resize.as_ref().is_some_and(|delay| delay.state == ResizeState::Infeasible)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResizeDelay {
    pub state: ResizeState,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResizeState {
    InProgress,
    /// The node has no room now, and the kubelet will try again.
    Deferred,
    Infeasible,
    /// The container runtime refused it, and the kubelet will try again.
    Failed,
}

impl fmt::Display for ResizeDelay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.state {
            ResizeState::InProgress => "still in progress",
            ResizeState::Deferred => "deferred",
            ResizeState::Infeasible => "infeasible",
            ResizeState::Failed => "failed",
        })?;
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ContainerAllocation {
    pub name: String,
    pub in_effect: Requirements,
    pub allocated: Resources,
}

/// A pod in the shape that Kubernetes gives it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodObject {
    pub metadata: Meta,
    pub spec: PodSpec,
    pub status: PodStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: Phase,
    pub conditions: Vec<Condition>,
    pub start_time: Option<Timestamp>,
    pub nominated_node_name: String,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    pub state: ContainerState,
    pub last_state: ContainerState,
    pub restart_count: i32,
    pub resources: Option<Requirements>,
    pub allocated_resources: Resources,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ContainerState {
    pub waiting: Option<Waiting>,
    pub terminated: Option<Terminated>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Terminated {
    pub reason: String,
    pub exit_code: i32,
    pub finished_at: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Waiting {
    pub reason: String,
}

impl PodStatus {
    fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.name == name)
    }

    fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    fn waiting_reason(&self) -> String {
        if let Some(scheduled) = self.condition("PodScheduled")
            && scheduled.status == "False"
        {
            return scheduled.message.clone();
        }
        let waiting = self.containers().find_map(|container| container.state.waiting.as_ref());
        waiting.map(|waiting| waiting.reason.clone()).unwrap_or_default()
    }

    /// Until a killed container has been restarted, the kill is in its state and not in its last state.
    fn exits(&self) -> Box<[Exit]> {
        let exit = |container: &ContainerStatus| {
            let exits = || container.state.terminated.iter().chain(&container.last_state.terminated);
            let last = exits().find(|exit| exit.reason == OOM_KILLED).or(exits().next());
            let has_failed = last.is_some_and(|exit| exit.reason != "Completed");
            (container.restart_count > 0 || has_failed).then(|| Exit {
                container: container.name.clone(),
                restarts: container.restart_count.try_into().unwrap_or(0),
                reason: last.map(|exit| exit.reason.clone()).unwrap_or_default(),
                code: last.map_or(0, |exit| exit.exit_code),
                at: last.and_then(|exit| exit.finished_at),
            })
        };
        self.containers().filter_map(exit).collect()
    }

    fn resize_delay(&self) -> Option<ResizeDelay> {
        let condition = self.condition("PodResizePending").or(self.condition("PodResizeInProgress"))?;
        let state = match condition.reason.as_str() {
            "Deferred" => ResizeState::Deferred,
            "Infeasible" => ResizeState::Infeasible,
            "Error" => ResizeState::Failed,
            _ => ResizeState::InProgress,
        };
        Some(ResizeDelay { state, message: condition.message.clone() })
    }

    fn allocation(&self) -> Allocation {
        let granted = self.containers().filter_map(|container| {
            let in_effect = container.resources.clone()?;
            Some(ContainerAllocation {
                name: container.name.clone(),
                in_effect,
                allocated: container.allocated_resources.clone(),
            })
        });
        Allocation { containers: granted.collect(), resize: self.resize_delay() }
    }
}

/// Turns [`PodObject`]s into [`Pod`]s that share what they have in common.
#[derive(Default)]
pub struct PodPools {
    texts: Pool<String>,
    maps: Pool<Labels>,
    owners: Pool<Vec<Owner>>,
    specs: Pool<PodSpec>,
    allocations: Pool<Allocation>,
}

impl PodPools {
    pub fn compact(&mut self, PodObject { mut metadata, mut spec, status }: PodObject) -> Pod {
        metadata.annotations.retain(|key, _| KEPT_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix)));
        spec.volumes.retain(|volume| volume.affects_placement());
        let of_daemon_set = metadata.labels.contains_key("controller-revision-hash");
        let pinned_node = if of_daemon_set { take_pinned_node(&mut spec) } else { None };
        let ready = status.condition("Ready");
        Pod {
            name: metadata.name,
            namespace: self.texts.share(metadata.namespace),
            uid: metadata.uid,
            labels: self.maps.share(metadata.labels),
            annotations: self.maps.share(metadata.annotations),
            owners: self.owners.share(metadata.owner_references),
            node: self.text(std::mem::take(&mut spec.node_name)),
            pinned_node: pinned_node.and_then(|name| self.text(name)),
            spec: self.specs.share(spec),
            nominated_node: self.text(status.nominated_node_name.clone()),
            phase: status.phase,
            terminating: metadata.deletion_timestamp.is_some(),
            ready: ready.is_some_and(|ready| ready.status == "True"),
            ready_changed: ready.and_then(|ready| ready.last_transition_time),
            created: metadata.creation_timestamp,
            started: status.start_time,
            waiting_reason: self.text(status.waiting_reason()),
            allocation: self.allocations.share(status.allocation()),
            exits: status.exits(),
        }
    }

    fn text(&mut self, text: String) -> Option<Arc<String>> {
        (!text.is_empty()).then(|| self.texts.share(text))
    }
}

/// Removes the node affinity with which the DaemonSet controller pins a pod, and returns the node that it names.
/// That affinity differs for each pod, so it would keep their specs from being shared.
fn take_pinned_node(spec: &mut PodSpec) -> Option<String> {
    let required = &mut spec.affinity.node_affinity.required;
    let [term] = required.as_ref()?.terms.as_slice() else { return None };
    let ([], [field]) = (term.match_expressions.as_slice(), term.match_fields.as_slice()) else { return None };
    let name = field.values.first().filter(|name| field.accepts(Some(name)))?.clone();
    *required = None;
    Some(name)
}
