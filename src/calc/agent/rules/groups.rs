//! Forms the node groups, and finds the allocatable that each is sized for.

use std::collections::BTreeMap;

use anyhow::Result;

use super::amount::Allocatable;
use super::grouping::GroupKey;
use super::resolved::Rules;
use crate::error::{closest, problem};
use crate::model::node::Node;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::words::{count, some_of};

/// The labels that count a node's cores: on AWS, under EKS Auto Mode, and on Azure.
const KARPENTER_CORES: [&str; 3] =
    ["karpenter.k8s.aws/instance-cpu", "eks.amazonaws.com/instance-cpu", "karpenter.azure.com/sku-cpu"];
pub const KARPENTER_POOL: &str = "karpenter.sh/nodepool";
/// A change in allocatable below this keeps the size. A new node image often causes one, and should restart nothing.
const JITTER_PERCENT: i128 = 2;

pub struct Group<'a> {
    pub key: GroupKey,
    pub nodes: Vec<&'a Node>,
    pub allocatable: Allocatable,
}

pub struct Groups<'a> {
    /// The groups, smallest first.
    pub groups: Vec<Group<'a>>,
    /// The nodes left to the catch-all.
    pub rest: Vec<&'a Node>,
    pub warnings: Vec<String>,
}

/// Fails if the user has chosen a group that the agent does not have.
pub fn require_known(agent: &str, chosen: &[String], known: impl Iterator<Item = String>) -> Result<()> {
    let mut labels = Vec::new();
    for label in known {
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    let Some(unknown) = chosen.iter().find(|name| !labels.contains(name)) else { return Ok(()) };
    let hint = match closest(unknown, labels.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean {meant}?"),
        None if labels.is_empty() => "none of its nodes has the label by which groups are formed".into(),
        None => format!("the groups are {}", some_of(&labels)),
    };
    Err(problem(format!("{agent} has no group {unknown:?}"), hint))
}

/// `nodes` are those that the agent may run on, and `earlier` is what each group was last sized for.
/// An earlier group stays even if it has no nodes now, unless `prune` is set.
pub fn form<'a>(
    rules: &Rules,
    nodes: &[&'a Node],
    earlier: &BTreeMap<GroupKey, Allocatable>,
    prune: bool,
) -> Groups<'a> {
    if !rules.config.is_split() {
        return Groups { groups: Vec::new(), rest: nodes.to_vec(), warnings: Vec::new() };
    }
    let grouping = &rules.grouping;
    let (mut members, mut rest, mut warnings) = (BTreeMap::<GroupKey, Vec<&Node>>::new(), Vec::new(), Vec::new());
    for node in nodes {
        match grouping.key_of(node) {
            Some(key) => members.entry(key).or_default().push(node),
            None => rest.push(*node),
        }
    }
    let mut declared = BTreeMap::new();
    for (name, group) in &rules.config.groups {
        match (grouping.key_named(name), &group.allocatable) {
            (Some(key), Some(allocatable)) => {
                declared.insert(key, allocatable.with(&rules.defaults));
            }
            (Some(key), None) if members.contains_key(&key) || earlier.contains_key(&key) => {}
            _ => warnings.push(format!(
                "the config's group {name:?} matches no node; with `allocatable` it exists before its nodes do"
            )),
        }
    }
    for key in declared.keys().chain(earlier.keys().filter(|_| !prune)) {
        members.entry(key.clone()).or_default();
    }
    let mut groups = Vec::new();
    for (key, nodes) in members {
        match without_jitter(smallest(&nodes).or(declared.get(&key).copied()), earlier.get(&key).copied()) {
            Some(allocatable) => groups.push(Group { key, nodes, allocatable }),
            None => rest.extend(nodes),
        }
    }
    groups.sort_by_key(|group| (group.allocatable.cpu, group.allocatable.memory));
    warnings.extend(advice(rules, &groups, nodes));
    Groups { groups, rest, warnings }
}

pub fn smallest(nodes: &[&Node]) -> Option<Allocatable> {
    nodes.iter().filter_map(|node| Allocatable::of(node)).reduce(|a, b| a.combine(b, i64::min))
}

/// Keeps each earlier figure that has hardly changed.
pub fn without_jitter(now: Option<Allocatable>, earlier: Option<Allocatable>) -> Option<Allocatable> {
    let settle = |now: i64, earlier: i64| {
        let jitter = (i128::from(now) - i128::from(earlier)).abs() * 100 < i128::from(earlier) * JITTER_PERCENT;
        if jitter { earlier } else { now }
    };
    now.zip(earlier).map(|(now, earlier)| now.combine(earlier, settle)).or(now).or(earlier)
}

fn advice(rules: &Rules, groups: &[Group], nodes: &[&Node]) -> Vec<String> {
    let (grouping, label) = (&rules.grouping, &rules.grouping.label);
    if nodes.is_empty() {
        return vec!["there is no node that the agent may run on".into()];
    }
    if nodes.iter().all(|node| grouping.key_of(node).is_none()) {
        let lacking = if grouping.bands.is_empty() { "the label" } else { "a whole number in the label" };
        return vec![format!("no node has {lacking} {label}, so none is sized; choose another with --group-by")];
    }
    if !grouping.bands.is_empty() {
        return Vec::new();
    }
    // Without a preset, a config that names groups has chosen the sizes for all of their nodes.
    let by_formula = groups.iter().filter(|_| rules.config.has_preset() || rules.config.groups.is_empty());
    let mut advice: Vec<String> = by_formula.filter_map(|group| mixed_sizes(label, group)).collect();
    let from_karpenter = nodes.iter().filter(|node| node.label(KARPENTER_POOL).is_some()).count();
    if from_karpenter > 0 && label.ends_with("/instance-type") {
        let is_present = |label: &&str| nodes.iter().any(|node| node.label(label).is_some());
        let cores = KARPENTER_CORES.into_iter().find(is_present).unwrap_or(KARPENTER_CORES[0]);
        advice.push(format!(
            "Karpenter made {}, and before 1.14 it reserves room on each new node for every group that could run in its \
             NodePool, and for the catch-all. --group-by {cores} --bands 4,16,64 makes that sum smaller; only a NodePool \
             for each group avoids it",
            count(from_karpenter, "node")
        ));
    }
    advice
}

fn mixed_sizes(label: &str, group: &Group) -> Option<String> {
    let largest = group.nodes.iter().filter_map(|node| Allocatable::of(node)).reduce(|a, b| a.combine(b, i64::max))?;
    let resource =
        [CPU, MEMORY].into_iter().find(|resource| largest.get(resource) / 2 >= group.allocatable.get(resource))?;
    let [low, high] = [group.allocatable, largest].map(|allocatable| approximate(resource, allocatable.get(resource)));
    Some(format!(
        "{label} says little about size: group {} has nodes of {low} to {high} {resource}, and is sized for the smallest. \
         Use --group-by with a label that tells them apart, or `resize` to size each pod for its own node",
        group.key.label()
    ))
}
