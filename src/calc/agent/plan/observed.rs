//! The cluster as a plan sees it. Each part is read once.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::calc::agent::installed::node_autoscalers::NodeAutoscalers;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::inventory::limit_range::LimitRange;
use crate::model::kind::{self, Kind};
use crate::model::object::Meta;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

/// Beside DaemonSets, these adopt any pod that their selector matches and that has no controller.
pub const ADOPTING_KINDS: [Kind; 2] = [kind::REPLICA_SET, kind::REPLICATION_CONTROLLER];

/// The objects of one kind.
#[derive(Clone, Debug, Default)]
pub enum Part<T> {
    Present(Vec<T>),
    #[default]
    Absent,
    /// The user may not read them.
    Unknown,
}

impl<T> Part<T> {
    pub fn of(items: Vec<T>) -> Self {
        if items.is_empty() { Self::Absent } else { Self::Present(items) }
    }

    /// What the snapshot has of these kinds.
    pub fn listed(snapshot: &Snapshot, kinds: &[Kind]) -> Result<Self>
    where
        T: DeserializeOwned,
    {
        if kinds.iter().any(|kind| snapshot.was_refused(kind)) {
            return Ok(Self::Unknown);
        }
        kinds.iter().flat_map(|kind| snapshot.each(kind)).collect::<Result<_>>().map(Self::of)
    }

    /// The objects that are known to exist.
    pub fn known(&self) -> &[T] {
        match self {
            Self::Present(items) => items,
            Self::Absent | Self::Unknown => &[],
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}

#[derive(Default)]
pub struct Observed {
    pub nodes: Snapshot,
    pub server_minor: Option<u32>,
    /// The namespaces of the agents, by name.
    pub namespaces: BTreeMap<String, Namespace>,
    pub agents: Vec<AgentState>,
    /// The pods of all namespaces. They are costly, so they are read only for a plan that needs room.
    pub all_pods: Part<Pod>,
    pub priority_classes: Part<PriorityClass>,
    /// The node that each pod goes to which `--make-room` moves first, by the pod's UID.
    pub moved: BTreeMap<String, String>,
    pub node_autoscalers: NodeAutoscalers,
}

#[derive(Default)]
pub struct Namespace {
    pub daemon_sets: Vec<Value>,
    pub limit_ranges: Part<LimitRange>,
    pub quotas: Part<Value>,
    /// Its objects of the [`ADOPTING_KINDS`]. They are read only for a plan that has a handover.
    pub adopters: Part<Value>,
    /// Its VerticalPodAutoscalers.
    pub autoscalers: Part<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    pub metadata: Meta,
    pub value: i32,
    pub global_default: bool,
    pub preemption_policy: String,
}

impl Observed {
    /// `daemon_sets` are all those of the agents' namespaces, by namespace.
    pub fn new(nodes: Snapshot, daemon_sets: BTreeMap<String, Vec<Value>>, agents: Vec<AgentState>) -> Self {
        let namespace = |(name, daemon_sets)| (name, Namespace { daemon_sets, ..Namespace::default() });
        Self { nodes, namespaces: daemon_sets.into_iter().map(namespace).collect(), agents, ..Self::default() }
    }

    pub fn agent(&self, namespace: &str, name: &str) -> Result<(&AgentState, &Namespace)> {
        let state = self.agents.iter().find(|state| state.namespace == namespace && state.agent.name == name);
        state.zip(self.namespaces.get(namespace)).with_context(|| format!("{name} has not been read"))
    }
}
