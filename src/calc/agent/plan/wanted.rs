//! What a command wants for one agent.

use std::fmt;

use serde_json::Value;

use crate::calc::agent::delivery::agents::RenderedAgent;
use crate::calc::agent::delivery::method::Delivery;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::record::NamedRecord;
use crate::calc::agent::installed::state::AgentState;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Apply,
    Revert,
    Resize,
    SetResources,
    Restart,
    Remove,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "apply",
            Self::Revert => "revert",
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
}

pub enum Goal {
    Deliver(Delivery),
    Restart,
    Remove,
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
    /// Whether the split has a guard. Without this, the first split of a Helm release gets one.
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
}

impl Wanted {
    pub fn new(command: Command, state: &AgentState, goal: Goal) -> Self {
        let (namespace, agent) = (state.namespace.clone(), state.agent.name.clone());
        let (manifest, previous, options, named) = Default::default();
        Self { command, namespace, agent, goal, manifest, previous, options, named }
    }

    pub fn rendered(command: Command, agent: &RenderedAgent, options: ApplyOptions) -> Self {
        Self {
            manifest: Some(agent.manifest.clone()),
            previous: agent.previous.clone(),
            options,
            ..Self::new(command, &agent.state(), Goal::Deliver(agent.delivery.clone()))
        }
    }

    pub fn delivery(&self) -> Option<&Delivery> {
        match &self.goal {
            Goal::Deliver(delivery) => Some(delivery),
            Goal::Restart | Goal::Remove => None,
        }
    }
}
