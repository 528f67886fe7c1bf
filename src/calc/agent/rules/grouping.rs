//! Which group a node belongs to, and the node affinity that says so to Kubernetes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::node::Node;
use crate::model::selector::{Operator, Requirement};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    pub label: String,
    /// The number at which each band after the first begins. If it is empty, each label value is a group.
    pub bands: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(untagged)]
pub enum GroupKey {
    Value(String),
    Band { from: Option<i64>, below: Option<i64> },
}

impl GroupKey {
    /// The group's name, which is also the value of our group label.
    pub fn label(&self) -> String {
        match self {
            Self::Value(value) => value.clone(),
            Self::Band { from: Some(from), below: Some(below) } => format!("{from}-to-{}", below.saturating_sub(1)),
            Self::Band { from: None, below: Some(below) } => format!("under-{below}"),
            Self::Band { from, below: None } => format!("{}-up", from.unwrap_or_default()),
        }
    }

    /// The node selector requirements that match this group.
    pub fn requirements(&self, label: &str) -> Vec<Requirement> {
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
    pub fn all_bands(&self) -> impl Iterator<Item = GroupKey> {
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

    pub fn key_named(&self, name: &str) -> Option<GroupKey> {
        if self.bands.is_empty() {
            Some(GroupKey::Value(name.to_owned()))
        } else {
            self.all_bands().find(|band| band.label() == name)
        }
    }

    /// Whether this grouping could have made an earlier group, which had this key under this label.
    pub fn could_make(&self, label: &str, key: &GroupKey) -> bool {
        label == self.label && self.key_named(&key.label()).as_ref() == Some(key)
    }

    /// Returns alternatives that together match the nodes in none of `groups`. The first has exactly one requirement.
    /// Node affinity cannot say "not an integer", so `odd_values` lists the values of that kind seen so far.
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
            self.all_bands().filter(|band| !groups.contains(&band)).map(|band| band.requirements(&self.label));
        let odd = (!odd_values.is_empty()).then(|| vec![Requirement::new(&self.label, Operator::In, odd_values)]);
        [unlabelled].into_iter().chain(empty_bands).chain(odd).collect()
    }
}
