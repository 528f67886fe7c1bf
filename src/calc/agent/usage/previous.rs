//! The sizes that were chosen last time, which stay as long as they are good.

use std::collections::BTreeMap;

use anyhow::Result;

use super::agent::Agent;
use super::nodes::{AgentNodes, PodSize, RequestAndLimit, pod_size};
use crate::calc::agent::rules::file::ConfigFile;
use crate::calc::agent::rules::grouping::Grouping;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::{groups, size};
use crate::model::node::Node;

pub struct Previous {
    pub rules: Rules,
    /// `None` for one size.
    pub grouping: Option<Grouping>,
    /// What the rules give each node. It is `None` for a node that has left, or if they cannot be applied any more.
    pub sizes: Vec<Option<PodSize>>,
}

impl Previous {
    /// From the given config, or else from the rules that the agent was last applied with.
    pub fn find(agent: &Agent, nodes: &AgentNodes, given: Option<&ConfigFile>) -> Result<Option<Self>> {
        let given = given.map(|file| Rules::new(file.for_agent(&agent.namespace, agent.name()), file.defaults.clone()));
        let stored = agent.installed.stored_rules(&agent.policies)?;
        let Some(rules) = given.transpose()?.filter(|rules| !rules.config.skip).or(stored) else { return Ok(None) };
        let grouping = rules.config.is_split().then(|| rules.grouping.clone());
        Ok(Some(Self { sizes: sizes_under(&rules, agent, nodes), grouping, rules }))
    }

    pub fn of_manifest(agent: &Agent, nodes: &AgentNodes) -> Self {
        let written = pod_size(agent, &agent.original.template.spec);
        Self { rules: Rules::as_written(), grouping: None, sizes: vec![Some(written); nodes.all.len()] }
    }

    /// What all the nodes of a group had, if they had the same.
    pub fn shared(&self, container: usize, resource: &str, group: &[usize]) -> Option<RequestAndLimit> {
        let mut all = group.iter().filter_map(|node| Some(*self.sizes[*node].as_ref()?[container].get(resource)));
        all.next().filter(|first| all.all(|other| other == *first))
    }
}

/// What `apply` would give each node under these rules.
pub fn sizes_under(rules: &Rules, agent: &Agent, nodes: &AgentNodes) -> Vec<Option<PodSize>> {
    let live: Vec<&Node> = nodes.live().filter_map(|node| nodes.all[node].like).collect();
    let formed = groups::form(rules, &live, &BTreeMap::new(), true);
    let written = pod_size(agent, &agent.original.template.spec);
    let sized = |rules: &Rules, group: Option<&str>, allocatable| {
        let sizes = size::sizes(rules, Some(agent.original.pod_to_size()), group, &allocatable, "").ok()?;
        let of_container = |name: &str| sizes.iter().find(|size| size.container == name);
        let containers = agent.containers().map(|container| of_container(&container.name));
        let sizes = containers
            .zip(&written)
            .map(|(size, written)| size.map_or(*written, |size| RequestAndLimit::of(&size.resources)));
        Some(sizes.collect::<PodSize>())
    };
    let mut by_node = vec![None; nodes.all.len()];
    let mut give = |members: &[&Node], size: Option<PodSize>| {
        members.iter().filter_map(|node| nodes.index_of(&node.name)).for_each(|node| by_node[node] = size.clone());
    };
    for group in &formed.groups {
        give(&group.nodes, sized(rules, Some(&group.key.label()), group.allocatable));
    }
    match rules.config.is_split() {
        true => give(
            &formed.rest,
            rules.for_catch_all().map_or(Some(written.clone()), |fixed| sized(&fixed, None, Default::default())),
        ),
        false => give(&formed.rest, sized(rules, None, groups::smallest(&formed.rest).unwrap_or_default())),
    }
    by_node
}
