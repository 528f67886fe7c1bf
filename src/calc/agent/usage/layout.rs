//! Chooses whether to split an agent, and by which label.

use std::collections::{BTreeMap, BTreeSet};

use super::nodes::{AgentNodes, PodSize, pod_size};
use super::previous::Previous;
use super::sizes::{Sizer, worth_a_restart};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::grouping::{GroupKey, Grouping};
use crate::calc::inventory::machine::{INSTANCE_TYPE, POOL};
use crate::model::node::Node;
use crate::model::resources::CPU;
use crate::model::usage::PerResource;

/// A split must save this share of the CPU or of the memory that one size would reserve.
pub const LEAST_SAVING: f64 = 0.1;
/// Groups are more to look after than one size, so they must save this multiple of what a restart must.
const SPLIT_COST: f64 = 2.0;
/// Of the groupings that reserve at most this multiple of the best, the one with the fewest DaemonSets wins.
const AS_GOOD: f64 = 1.03;
/// The previous grouping stays up to this multiple, because a new one restarts every pod.
const STILL_GOOD: f64 = 1.2;

#[derive(Clone)]
pub struct Group {
    /// `None` for all nodes under one size, and in a split for the nodes that lack the label.
    pub key: Option<GroupKey>,
    /// Indexes of nodes, including those that have left.
    pub nodes: Vec<usize>,
    pub size: PodSize,
}

/// An agent's groups and their sizes.
#[derive(Clone)]
pub struct Layout {
    /// `None` for one size.
    pub grouping: Option<Grouping>,
    /// Smallest nodes first.
    pub groups: Vec<Group>,
    /// The sum of the containers' requests over all nodes.
    pub reserved: PerResource<f64>,
}

impl Layout {
    pub fn new(sizer: &Sizer, grouping: Option<Grouping>, previous: Option<&Previous>) -> Self {
        let (nodes, everywhere) = (sizer.nodes, sizer.nodes.indexes());
        let members = members(nodes, grouping.as_ref());
        // A container whose need does not differ between the groups gets one request in all of them.
        let follows: Vec<PerResource<bool>> = (sizer.needs.iter())
            .map(|needs| {
                PerResource::from_fn(|resource| needs.get(resource).follows(members.iter().map(|(_, group)| group)))
            })
            .collect();
        let overall: Vec<_> = (sizer.needs.iter())
            .map(|needs| PerResource::from_fn(|resource| needs.get(resource).of_group(nodes, &everywhere)))
            .collect();
        let size_of = |group: &[usize], container: usize, resource: &str| {
            let needs = sizer.needs[container].get(resource);
            let is_own = grouping.is_some() && *follows[container].get(resource);
            let need = if is_own { needs.of_group(nodes, group) } else { *overall[container].get(resource) };
            let previous = previous.and_then(|previous| previous.shared(container, resource, group));
            sizer.size((container, resource), need, sizer.current(container, resource, group), previous)
        };
        let (mut groups, mut reserved) = (Vec::new(), PerResource::<f64>::default());
        for (key, group) in members {
            let size: PodSize = match (&grouping, &key) {
                (Some(_), None) => pod_size(sizer.agent, &sizer.agent.original.template.spec),
                _ => (0..sizer.needs.len())
                    .map(|container| PerResource::from_fn(|resource| size_of(&group, container, resource)))
                    .collect(),
            };
            let live = group.iter().filter(|node| nodes.all[**node].is_live).count() as f64;
            for resource in SIZED_RESOURCES {
                let requests = size.iter().filter_map(|container| container.get(resource).request);
                *reserved.get_mut(resource) += live * requests.map(|request| request as f64).sum::<f64>();
            }
            groups.push(Group { key, nodes: group, size });
        }
        Self { grouping, groups, reserved }
    }

    /// Whether some node is left to the catch-all, where it keeps the manifest's size.
    pub fn leaves_nodes_out(&self) -> bool {
        self.grouping.is_some() && self.groups.iter().any(|group| group.key.is_none())
    }

    /// The size that each node gets.
    pub fn by_node(&self, nodes: &AgentNodes) -> Vec<Option<PodSize>> {
        let mut sizes = vec![None; nodes.all.len()];
        for group in &self.groups {
            group.nodes.iter().for_each(|node| sizes[*node] = Some(group.size.clone()));
        }
        sizes
    }

    /// How many times as much as `best` it reserves, of whichever resource is worse.
    fn excess_over(&self, best: PerResource<f64>) -> f64 {
        let excess = |resource| self.reserved.get(resource).max(1.0) / best.get(resource).max(1.0);
        SIZED_RESOURCES.map(excess).into_iter().fold(0.0, f64::max)
    }
}

/// The groups that have a node now, each with the departed nodes that were like its own.
fn members(nodes: &AgentNodes, grouping: Option<&Grouping>) -> Vec<(Option<GroupKey>, Vec<usize>)> {
    let mut members = BTreeMap::<Option<GroupKey>, Vec<usize>>::new();
    for (index, node) in nodes.all.iter().enumerate().filter(|(_, node)| grouping.is_none() || node.like.is_some()) {
        members.entry(grouping.and_then(|grouping| node.group(grouping))).or_default().push(index);
    }
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by_key(|(key, group)| (key.is_none(), group.iter().filter_map(|node| nodes.all[*node].size).min()));
    members
}

pub fn choose(sizer: &Sizer, previous: Option<&Previous>) -> Layout {
    let one_size = Layout::new(sizer, None, None);
    let mut splits = candidates(sizer);
    let nodes = sizer.nodes.live().count();
    splits.retain(|split| {
        SIZED_RESOURCES.iter().any(|resource| {
            let (before, after) = (one_size.reserved.get(resource), split.reserved.get(resource));
            before - after >= (before * LEAST_SAVING).max(SPLIT_COST * worth_a_restart(resource, nodes))
        })
    });
    if splits.iter().any(|split| !split.leaves_nodes_out()) {
        splits.retain(|split| !split.leaves_nodes_out());
    }
    let best = PerResource::from_fn(|resource| {
        splits.iter().chain([&one_size]).map(|layout| *layout.reserved.get(resource)).fold(f64::MAX, f64::min)
    });
    let least_excess = splits.iter().map(|split| split.excess_over(best)).fold(f64::MAX, f64::min);
    splits.retain(|split| split.excess_over(best) <= least_excess * AS_GOOD);
    let chosen = splits.into_iter().min_by_key(|split| split.groups.len()).unwrap_or(one_size);

    let is_measured = sizer.all_needs().any(|needs| needs.is_measured);
    let is_allowed = |grouping: &Grouping| sizer.options.group_by.as_ref().is_none_or(|label| *label == grouping.label);
    let grouping = match previous.filter(|previous| previous.grouping.as_ref().is_none_or(is_allowed)) {
        // Kills alone are no reason to change the groups.
        _ if !is_measured => previous.and_then(|previous| previous.grouping.clone()),
        Some(previous) if !previous.rules.config.has_preset() => {
            let as_before = Layout::new(sizer, previous.grouping.clone(), None);
            let is_good = as_before.excess_over(chosen.reserved) <= STILL_GOOD
                && as_before.leaves_nodes_out() <= chosen.leaves_nodes_out();
            if is_good { as_before.grouping } else { chosen.grouping }
        }
        _ => chosen.grouping,
    };
    Layout::new(sizer, grouping, previous)
}

fn candidates(sizer: &Sizer) -> Vec<Layout> {
    let live: Vec<&Node> = sizer.nodes.live().filter_map(|node| sizer.nodes.all[node].like).collect();
    let present: BTreeSet<&str> = live.iter().flat_map(|node| node.labels.keys()).map(String::as_str).collect();
    let counts_cores = |label: &str| {
        let cores = |node: &Node| (node.capacity.amount(CPU) + 999) / 1000;
        let mut values = live.iter().filter_map(|node| Some((node.label(label)?, cores(node))));
        (label.contains(CPU) || label.contains("core")) && values.all(|(value, cores)| value.parse() == Ok(cores))
    };
    let labels: Vec<&str> = match &sizer.options.group_by {
        Some(label) => vec![label],
        None => INSTANCE_TYPE
            .into_iter()
            .chain(POOL)
            .chain(present.iter().copied().filter(|label| counts_cores(label)))
            .collect(),
    };
    let mut layouts = Vec::new();
    for label in labels.into_iter().filter(|label| present.contains(label)) {
        if counts_cores(label) {
            layouts.extend(banded(sizer, label, &live));
        } else {
            layouts.push(Layout::new(sizer, Some(Grouping { label: label.to_owned(), bands: Vec::new() }), None));
        }
    }
    layouts
}

/// A layout for each number of bands. Each comes from the one before, without the edge that is missed least.
fn banded(sizer: &Sizer, label: &str, live: &[&Node]) -> Vec<Layout> {
    let values: BTreeSet<i64> = live.iter().filter_map(|node| node.label(label)?.parse().ok()).collect();
    let layout = |bands: Vec<i64>| Layout::new(sizer, Some(Grouping { label: label.to_owned(), bands }), None);
    let mut edges: Vec<i64> = values.into_iter().skip(1).collect();
    let mut layouts = Vec::from_iter((!edges.is_empty()).then(|| layout(edges.clone())));
    while edges.len() > 1 {
        let without = |edge: &i64| (*edge, layout(edges.iter().copied().filter(|other| other != edge).collect()));
        let excess = |layout: &Layout| layout.excess_over(layouts[0].reserved);
        let Some((edge, next)) = edges.iter().map(without).min_by(|a, b| excess(&a.1).total_cmp(&excess(&b.1))) else {
            break;
        };
        edges.retain(|other| *other != edge);
        layouts.push(next);
    }
    layouts
}
