//! How many replicas of a workload each node holds.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::calc::scheduler::{Eligibility, NodeId};
use crate::model::node::Node;

/// Whether a move between nodes with these replica counts makes them more even, and does not just swap the counts.
pub fn narrows(source: usize, target: usize) -> bool {
    target + 2 <= source
}

#[derive(Clone)]
pub struct Spread {
    /// Nodes without a replica are left out.
    pub counts: BTreeMap<NodeId, usize>,
    pub eligibility: Rc<Eligibility>,
}

impl Spread {
    pub fn on(&self, node: NodeId) -> usize {
        self.counts.get(&node).copied().unwrap_or_default()
    }

    pub fn fullest(&self) -> usize {
        self.counts.values().copied().max().unwrap_or_default()
    }

    fn on_usable_nodes(&self) -> impl Iterator<Item = usize> {
        self.counts.iter().filter(|(node, _)| self.eligibility.usable[**node]).map(|(_, count)| *count)
    }

    pub fn empty_nodes(&self) -> usize {
        self.eligibility.usable_nodes - self.on_usable_nodes().count()
    }

    pub fn emptiest(&self) -> usize {
        if self.empty_nodes() > 0 { 0 } else { self.on_usable_nodes().min().unwrap_or_default() }
    }

    pub fn is_skewed(&self) -> bool {
        narrows(self.fullest(), self.emptiest())
    }

    /// Returns for each node whether a move to it from `source`, which has at least two replicas, would help.
    pub fn better_than(&self, source: NodeId) -> Vec<bool> {
        let (mut is_better, on_source) = (self.eligibility.usable.clone(), self.on(source));
        for (node, count) in &self.counts {
            is_better[*node] &= narrows(on_source, *count);
        }
        is_better
    }

    /// Records a move. A move always narrows the gap, so the count of `source` never drops to zero.
    pub fn shift(&mut self, source: NodeId, target: NodeId) {
        self.counts.entry(source).and_modify(|count| *count -= 1);
        *self.counts.entry(target).or_default() += 1;
    }

    pub fn by_name(&self, nodes: &[Node]) -> BTreeMap<String, usize> {
        self.counts.iter().map(|(node, count)| (nodes[*node].name.clone(), *count)).collect()
    }
}
