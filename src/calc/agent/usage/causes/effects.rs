//! What the causes ask of a size, beyond what a settled pod needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::calc::agent::usage::statistics::highest;

/// Few starts are seen, so the next is taken to need this multiple of the worst.
const MARGIN: f64 = 1.1;

/// Which of the amounts that a container has now must not fall.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keep {
    pub request: bool,
    pub limit: bool,
    /// The request may fall, but not below what would cover the peak.
    pub request_for_peak: bool,
}

impl Keep {
    pub const LIMIT: Self = Self { request: false, limit: true, request_for_peak: false };
    pub const BOTH: Self = Self { request: true, ..Self::LIMIT };

    pub fn or(self, other: Self) -> Self {
        Self {
            request: self.request || other.request,
            limit: self.limit || other.limit,
            request_for_peak: self.request_for_peak || other.request_for_peak,
        }
    }
}

/// What the causes mean for one resource of a container, beyond what a settled pod needs. Nodes are given by index.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub keep: Keep,
    pub keep_by_node: BTreeMap<usize, Keep>,
    pub starts: Starts,
    /// How much more the leader needs.
    pub election: f64,
    /// By node, the highest usage that was taken out of the history and that the limit must cover.
    pub set_aside: BTreeMap<usize, f64>,
    /// By how much an earlier version was heavier, as a share of this one. A rollback must fit in a lowered limit.
    pub rollback: f64,
    /// The nodes on which the usage follows the limit, so that it is no reason to raise it.
    pub filled: BTreeSet<usize>,
    /// The nodes of each pool and instance type of which no kubelet was read.
    pub unread: BTreeSet<usize>,
}

impl Effects {
    pub fn keep_on(&mut self, node: usize, keep: Keep) {
        let known = self.keep_by_node.entry(node).or_default();
        *known = known.or(keep);
    }

    pub fn cover(&mut self, node: usize, usage: f64) {
        let known = self.set_aside.entry(node).or_default();
        *known = known.max(usage);
    }
}

/// A start, beside the settled pod. It is not known which of the two carries over to another size of node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Start {
    pub factor: f64,
    pub extra: f64,
}

/// The worst start that was seen on each size of node.
#[derive(Clone, Debug, Default)]
pub struct Starts(BTreeMap<Option<usize>, Start>);

impl Starts {
    pub fn add(&mut self, size: Option<usize>, start: f64, settled: f64) {
        let known = self.0.entry(size).or_default();
        *known = Start { factor: known.factor.max(start / settled.max(1.0)), extra: known.extra.max(start - settled) };
    }

    /// Adds starts that a limit may have cut off. They are lower bounds, and those on other sizes of node may say more.
    pub fn add_cut_off(&mut self, cut_off: Self) {
        let whole = self.clone();
        for (size, start) in cut_off.0 {
            let settled = start.extra / (start.factor - 1.0);
            self.add(size, (settled + start.extra).max(whole.peak(size, settled) / MARGIN), settled);
        }
    }

    /// What a start takes on a node of this size, where the settled pod needs `level`.
    pub fn peak(&self, size: Option<usize>, level: f64) -> f64 {
        let distance = |other: &Option<usize>| other.zip(size).map_or(usize::MAX, |(other, own)| other.abs_diff(own));
        match self.0.iter().min_by_key(|(other, _)| distance(other)) {
            None => level,
            Some((other, start)) if *other == size => MARGIN * level * start.factor,
            Some((_, start)) => MARGIN * (level * start.factor).max(level + start.extra),
        }
    }

    /// The highest multiple of the settled pod that a start takes on any size.
    pub fn highest_factor(&self) -> f64 {
        highest(self.0.values().map(|start| MARGIN * start.factor)).unwrap_or(1.0)
    }
}
