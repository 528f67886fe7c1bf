//! Which of a split agent's DaemonSets a node has before and after its labels change.

use std::collections::BTreeMap;

use serde::Serialize;

use super::update::LabelChange;
use crate::calc::agent::installed::record::AGENT_LABEL;
use crate::model::node::Node;
use crate::model::placement;
use crate::model::pod_spec::PodSpec;
use crate::model::workload::Workload;

/// `from` and `to` name DaemonSets. `None` means that the agent does not run on the node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Move {
    pub namespace: String,
    pub agent: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// The DaemonSets of each agent, by its namespace and name.
#[derive(Default)]
pub struct Agents(BTreeMap<(String, String), Vec<(String, PodSpec)>>);

impl Agents {
    pub fn new(daemon_sets: Vec<Workload>) -> Self {
        let mut agents = Self::default();
        for Workload { mut metadata, spec, .. } in daemon_sets {
            if let Some(agent) = metadata.labels.remove(AGENT_LABEL) {
                let member = (metadata.name, placement::as_daemon(spec.template.spec));
                agents.0.entry((metadata.namespace, agent)).or_default().push(member);
            }
        }
        agents
    }

    pub fn moves(&self, node: &Node, changes: &[LabelChange]) -> Vec<Move> {
        if changes.is_empty() || self.0.is_empty() {
            return Vec::new();
        }
        let mut relabelled = node.clone();
        for change in changes {
            match &change.to {
                Some(value) => relabelled.labels.insert(change.key.into(), value.clone()),
                None => relabelled.labels.remove(change.key),
            };
        }
        let mut moves = Vec::new();
        for ((namespace, agent), members) in &self.0 {
            let running = |node| members.iter().find(|(_, spec)| placement::may_run(spec, node).is_ok());
            let [from, to] = [node, &relabelled].map(|node| running(node).map(|(name, _)| name.clone()));
            if from != to {
                moves.push(Move { namespace: namespace.clone(), agent: agent.clone(), from, to });
            }
        }
        moves
    }
}
