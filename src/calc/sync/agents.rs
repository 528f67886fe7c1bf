//! Which of an agent's DaemonSets a node has before and after its labels change.

use std::collections::BTreeMap;

use serde::Serialize;

use super::update::LabelChange;
use crate::calc::agent::installed::record::AGENT_LABEL;
use crate::model::node::Node;
use crate::model::placement;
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
pub struct Agents(BTreeMap<(String, String), Vec<Workload>>);

impl Agents {
    pub fn new(daemon_sets: Vec<Workload>) -> Self {
        let mut agents = Self::default();
        for mut daemon_set in daemon_sets {
            let (metadata, template) = (&daemon_set.metadata, &mut daemon_set.spec.template);
            template.spec = placement::as_daemon(std::mem::take(&mut template.spec));
            let agent = metadata.labels.get(AGENT_LABEL).unwrap_or(&metadata.name);
            agents.0.entry((metadata.namespace.clone(), agent.clone())).or_default().push(daemon_set);
        }
        agents
    }

    /// How many more nodes may lack this agent, beside those on which it is not available now.
    pub fn spare_budget(&self, Move { namespace, agent, .. }: &Move) -> usize {
        let members = || self.0.get(&(namespace.clone(), agent.clone())).into_iter().flatten();
        let nodes = members().map(|member| member.status.desired_number_scheduled).sum();
        let available: usize = members().map(|member| member.status.number_available).sum();
        let budget = members().map(|member| member.spec.update_strategy.max_unavailable(nodes)).min();
        budget.unwrap_or(0).saturating_sub(nodes.saturating_sub(available))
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
            let running =
                |node| members.iter().find(|member| placement::may_run(&member.spec.template.spec, node).is_ok());
            let [from, to] = [node, &relabelled].map(|node| running(node).map(|member| member.metadata.name.clone()));
            if from != to {
                moves.push(Move { namespace: namespace.clone(), agent: agent.clone(), from, to });
            }
        }
        moves
    }
}
