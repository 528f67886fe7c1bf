//! What a command wants for one agent.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::calc::agent::delivery::agents::RenderedAgent;
use crate::calc::agent::delivery::method::Delivery;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::installed::record::NamedRecord;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::risks::Consent;
use crate::model::pod_spec::PodSpec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Apply,
    Revert,
    Undo,
    Resize,
    SetResources,
    Restart,
    Remove,
}

impl Command {
    /// Whether it asks for sizes that the agent has had before.
    pub fn goes_back(self) -> bool {
        matches!(self, Self::Revert | Self::Undo)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "apply",
            Self::Revert => "revert",
            Self::Undo => "undo",
            Self::Resize => "resize",
            Self::SetResources => "set-resources",
            Self::Restart => "restart",
            Self::Remove => "remove",
        })
    }
}

pub struct Wanted {
    pub command: Command,
    pub namespace: String,
    pub agent: String,
    pub goal: Goal,
    /// The manifest that the sizes were calculated from, if they were.
    pub manifest: Option<DaemonSet>,
    /// The records of the split that this one follows.
    pub previous: Vec<NamedRecord>,
    pub options: ApplyOptions,
    /// If the command names single amounts, a pod that does not restart changes only in those.
    pub named: Option<Vec<ResourceField>>,
    /// What the agent's history says about these sizes.
    pub source: SizeSource,
    pub restores: Option<u32>,
    /// In a run that goes on without the agents that are refused, these are the consents that it has.
    pub batch_consents: Option<Vec<Consent>>,
}

pub enum Goal {
    Deliver(Delivery),
    /// Takes back what a run has done.
    Restore(Box<AsFound>),
    Restart,
    Remove,
}

/// An agent as a run found it.
pub struct AsFound {
    pub state: AgentState,
    /// The size that was in effect on each node.
    pub sizes: BTreeMap<String, Arc<PodSpec>>,
    /// Whether the run set out to write a DaemonSet as a whole, and whether to patch one.
    pub is_written: bool,
    pub is_patched: bool,
}

/// One request or limit of a pod.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceField {
    pub container: String,
    /// `requests` or `limits`.
    pub side: &'static str,
    pub resource: String,
}

impl fmt::Display for ResourceField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} of {}", self.side, self.resource, self.container)
    }
}

/// The flags that say what becomes of a split's objects.
#[derive(Clone, Default)]
pub struct ApplyOptions {
    pub prune: bool,
    /// Whether only some groups change.
    pub is_canary: bool,
    /// The owner references to set. Without any, those of the last run stay.
    pub owners: Option<Vec<Value>>,
    /// Whether the split has a guard. Without this, the first split under Helm or Argo CD gets one.
    pub guard: Option<bool>,
    /// Whether a group that is outside its Helm release is written for that alone. `diff` ignores such marks.
    pub joins_helm_release: bool,
}

/// The flags that say how pods are replaced.
#[derive(Clone, Copy, Debug, Default)]
pub struct RolloutOptions {
    /// Every group rolls at once with its own strategy, and there is no budget.
    pub parallel: bool,
    /// Replaces the budget that the original's update strategy gives.
    pub max_unavailable: Option<usize>,
    /// `--timeout 0`: the run ends once everything is written.
    pub skips_waiting: bool,
    /// How long the canaries are watched. With zero, there are none.
    pub verify: Duration,
}

impl Wanted {
    pub fn new(command: Command, state: &AgentState, goal: Goal) -> Self {
        let (namespace, agent) = (state.namespace.clone(), state.agent.name.clone());
        let (manifest, previous, options, named, source, restores, batch_consents) = Default::default();
        Self { command, namespace, agent, goal, manifest, previous, options, named, source, restores, batch_consents }
    }

    pub fn rendered(command: Command, agent: &RenderedAgent, options: ApplyOptions) -> Self {
        Self {
            manifest: Some(agent.manifest.clone()),
            previous: agent.previous.clone(),
            options,
            source: agent.source,
            ..Self::new(command, &agent.state(), Goal::Deliver(agent.delivery.clone()))
        }
    }

    pub fn delivery(&self) -> Option<&Delivery> {
        match &self.goal {
            Goal::Deliver(delivery) => Some(delivery),
            Goal::Restore(_) | Goal::Restart | Goal::Remove => None,
        }
    }
}
