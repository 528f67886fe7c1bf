//! Which nodes form a group, and the affinity that says so to Kubernetes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::amount::Basis;
use super::record::Previous;
use super::settings::Settings;
use crate::model::node::Node;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::selector::{Operator, Requirement};
use crate::model::words::count;

/// A smaller change in allocatable keeps the size, so that a new node image restarts nothing.
const JITTER_PERCENT: i128 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    pub label: String,
    /// Where each band after the first begins. Empty for one group per value.
    pub bands: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(untagged)]
pub enum GroupKey {
    Value(String),
    Band { from: Option<i64>, below: Option<i64> },
}

impl GroupKey {
    /// The value of the group label, and the group's name for users.
    pub fn label(&self) -> String {
        match self {
            Self::Value(value) => value.clone(),
            Self::Band { from: Some(from), below: Some(below) } => format!("{from}-to-{}", below.saturating_sub(1)),
            Self::Band { from: None, below: Some(below) } => format!("under-{below}"),
            Self::Band { from, below: None } => format!("{}-up", from.unwrap_or_default()),
        }
    }

    pub fn condition(&self, label: &str) -> Vec<Requirement> {
        match self {
            Self::Value(value) => vec![Requirement::new(label, Operator::In, [value])],
            Self::Band { from, below } => {
                let above = from.map(|from| Requirement::new(label, Operator::Gt, [from - 1]));
                above.into_iter().chain(below.map(|below| Requirement::new(label, Operator::Lt, [below]))).collect()
            }
        }
    }
}

impl Grouping {
    fn all_bands(&self) -> impl Iterator<Item = GroupKey> {
        let edges = || self.bands.iter().copied().map(Some);
        let bands = [None].into_iter().chain(edges()).zip(edges().chain([None]));
        bands.filter(|_| !self.bands.is_empty()).map(|(from, below)| GroupKey::Band { from, below })
    }

    pub fn key_of(&self, node: &Node) -> Option<GroupKey> {
        let value = node.label(&self.label)?;
        if self.bands.is_empty() {
            return Some(GroupKey::Value(value.to_owned()));
        }
        let number: i64 = value.parse().ok()?;
        self.all_bands().nth(self.bands.partition_point(|edge| *edge <= number))
    }

    fn key_named(&self, name: &str) -> Option<GroupKey> {
        if self.bands.is_empty() {
            Some(GroupKey::Value(name.to_owned()))
        } else {
            self.all_bands().find(|band| band.label() == name)
        }
    }

    /// The earlier group's key, if this grouping could have made it.
    pub fn key_from(&self, previous: &Previous) -> Option<GroupKey> {
        let key = previous.record.group.as_ref().filter(|_| previous.record.group_by == self.label)?;
        self.key_named(&key.label()).filter(|own| own == key)
    }

    /// Alternatives that together match the nodes in none of the groups. The first is one requirement.
    /// Affinity cannot say "no integer", so such values are listed as they are met.
    pub fn remainder(&self, groups: &[&GroupKey], odd_values: &BTreeSet<String>) -> Vec<Vec<Requirement>> {
        if groups.is_empty() {
            return Vec::new();
        }
        if self.bands.is_empty() {
            let values: BTreeSet<String> = groups.iter().map(|key| key.label()).collect();
            return vec![vec![Requirement::new(&self.label, Operator::NotIn, values)]];
        }
        let unlabelled = vec![Requirement::new::<&str>(&self.label, Operator::DoesNotExist, [])];
        let empty_bands =
            self.all_bands().filter(|band| !groups.contains(&band)).map(|band| band.condition(&self.label));
        let odd = (!odd_values.is_empty()).then(|| vec![Requirement::new(&self.label, Operator::In, odd_values)]);
        [unlabelled].into_iter().chain(empty_bands).chain(odd).collect()
    }
}

pub struct Group<'a> {
    pub key: GroupKey,
    pub nodes: Vec<&'a Node>,
    pub basis: Basis,
}

pub struct Groups<'a> {
    /// Smallest first.
    pub groups: Vec<Group<'a>>,
    /// The nodes left to the catch-all.
    pub rest: Vec<&'a Node>,
    pub warnings: Vec<String>,
}

/// `nodes` are those that the agent may run on. An earlier group stays without nodes, unless pruned.
pub fn form<'a>(settings: &Settings, nodes: &[&'a Node], previous: &[Previous], prune: bool) -> Groups<'a> {
    let grouping = &settings.grouping;
    let (mut members, mut rest, mut warnings) = (BTreeMap::<GroupKey, Vec<&Node>>::new(), Vec::new(), Vec::new());
    for node in nodes {
        match grouping.key_of(node) {
            Some(key) => members.entry(key).or_default().push(node),
            None => rest.push(*node),
        }
    }
    let earlier: BTreeMap<GroupKey, Basis> =
        previous.iter().filter_map(|own| grouping.key_from(own).zip(own.record.allocatable)).collect();
    let mut declared = BTreeMap::new();
    for (name, group) in &settings.groups {
        match (grouping.key_named(name), group.allocatable) {
            (Some(key), Some(basis)) => drop(declared.insert(key, basis)),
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
        match steady(smallest(&nodes).or(declared.get(&key).copied()), earlier.get(&key).copied()) {
            Some(basis) => groups.push(Group { key, nodes, basis }),
            None => rest.extend(nodes),
        }
    }
    groups.sort_by_key(|group| (group.basis.cpu, group.basis.memory));
    warnings.extend(advice(grouping, &groups, nodes));
    Groups { groups, rest, warnings }
}

pub fn smallest(nodes: &[&Node]) -> Option<Basis> {
    nodes.iter().filter_map(|node| Basis::of(node)).reduce(|a, b| a.combine(b, i64::min))
}

/// The earlier figure, for each that has hardly changed.
pub fn steady(now: Option<Basis>, earlier: Option<Basis>) -> Option<Basis> {
    let settle = |now: i64, earlier: i64| {
        let jitter = (i128::from(now) - i128::from(earlier)).abs() * 100 < i128::from(earlier) * JITTER_PERCENT;
        if jitter { earlier } else { now }
    };
    now.zip(earlier).map(|(now, earlier)| now.combine(earlier, settle)).or(now).or(earlier)
}

fn advice(grouping: &Grouping, groups: &[Group], nodes: &[&Node]) -> Vec<String> {
    let label = &grouping.label;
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
    let mut advice: Vec<String> = groups.iter().filter_map(|group| mixed_sizes(label, group)).collect();
    let from_karpenter = nodes.iter().filter(|node| node.label("karpenter.sh/nodepool").is_some()).count();
    if from_karpenter > 0 && label.ends_with("/instance-type") {
        advice.push(format!(
            "Karpenter made {}, and before 1.14 it reserves room on each new node for the DaemonSets of all instance types \
             together; prefer --group-by karpenter.k8s.aws/instance-cpu --bands 4,16,64",
            count(from_karpenter, "node")
        ));
    }
    advice
}

fn mixed_sizes(label: &str, group: &Group) -> Option<String> {
    let largest = group.nodes.iter().filter_map(|node| Basis::of(node)).reduce(|a, b| a.combine(b, i64::max))?;
    let resource = [CPU, MEMORY].into_iter().find(|resource| largest.get(resource) / 2 >= group.basis.get(resource))?;
    let [low, high] = [group.basis, largest].map(|basis| approximate(resource, basis.get(resource)));
    Some(format!(
        "{label} says little about size: group {} has nodes of {low} to {high} {resource}, and is sized for the smallest. \
         Use --group-by with a label that tells them apart, or `resize` to size each pod for its own node",
        group.key.label()
    ))
}
