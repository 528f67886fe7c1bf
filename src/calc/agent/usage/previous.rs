//! The sizes that were chosen last time, which stay as long as they are good.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::agent::Agent;
use super::nodes::{AgentNodes, Allotment, PodSize, pod_size};
use crate::calc::agent::rules::grouping::Grouping;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::{config, groups, size};
use crate::model::node::Node;

pub struct Previous {
    pub rules: Rules,
    /// `None` for one size.
    pub grouping: Option<Grouping>,
    /// What the rules give each node. It is `None` for a node that has left, or if they cannot be applied any more.
    pub sizes: Vec<Option<PodSize>>,
}

/// The agent's own section in a config, if it has one.
pub fn section_of<'a>(config: &'a Value, agent: &Agent) -> Option<(String, &'a Value)> {
    let keys = [format!("{}/{}", agent.namespace, agent.name()), agent.name().to_owned()];
    keys.into_iter().find_map(|key| Some((key.clone(), config.get("agents")?.get(key)?)))
}

impl Previous {
    /// From the given config, or else from the rules that the agent was last applied with.
    pub fn find(agent: &Agent, nodes: &AgentNodes, given: Option<&Value>) -> Result<Option<Self>> {
        let given = given.map(|config| Rules::parse(&config::for_agent(config, &agent.namespace, agent.name())));
        let of_policy = agent.policies.record()?.map(|record| record.config);
        let stored = of_policy.or(agent.installed.catch_all_record().map(|record| record.config));
        let rules = match given.transpose()?.filter(|rules| !rules.config.skip) {
            Some(rules) => rules,
            None => match stored {
                Some(config) => Rules::parse(&config)?,
                None => return Ok(None),
            },
        };
        let grouping = rules.config.is_split().then(|| rules.grouping.clone());
        Ok(Some(Self { sizes: sizes_under(&rules, agent, nodes), grouping, rules }))
    }

    /// What all the nodes of a group had, if they had the same.
    pub fn shared(&self, container: usize, resource: &str, group: &[usize]) -> Option<Allotment> {
        let mut all = group.iter().filter_map(|node| Some(*self.sizes[*node].as_ref()?[container].get(resource)));
        all.next().filter(|first| all.all(|other| other == *first))
    }
}

/// What `apply` would give each node under these rules.
pub fn sizes_under(rules: &Rules, agent: &Agent, nodes: &AgentNodes) -> Vec<Option<PodSize>> {
    let live: Vec<&Node> = nodes.live().filter_map(|node| nodes.all[node].like).collect();
    let formed = groups::form(rules, &live, &BTreeMap::new(), true);
    let written = pod_size(agent, &agent.original.template.spec);
    let sized = |group: Option<&str>, allocatable| {
        let sizes = size::sizes(rules, Some(agent.original.pod_to_size()), group, &allocatable, "").ok()?;
        let of_container = |name: &str| sizes.iter().find(|size| size.container == name);
        let containers = agent.containers().map(|container| of_container(&container.name));
        let sizes = containers
            .zip(&written)
            .map(|(size, written)| size.map_or(*written, |size| Allotment::of(&size.resources)));
        Some(sizes.collect::<PodSize>())
    };
    let mut by_node = vec![None; nodes.all.len()];
    let mut give = |members: &[&Node], size: Option<PodSize>| {
        members.iter().filter_map(|node| nodes.index_of(&node.name)).for_each(|node| by_node[node] = size.clone());
    };
    for group in &formed.groups {
        give(&group.nodes, sized(Some(&group.key.label()), group.allocatable));
    }
    match rules.config.is_split() {
        true => give(&formed.rest, Some(written.clone())),
        false => give(&formed.rest, sized(None, groups::smallest(&formed.rest).unwrap_or_default())),
    }
    by_node
}
