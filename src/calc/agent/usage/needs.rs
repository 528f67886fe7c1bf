//! What one container needs of one resource on each node, and how well that is known.

use std::collections::BTreeSet;

use super::causes::effects::{Effects, Keep};
use super::fit::{self, Fit, Point};
use super::history::History;
use super::nodes::AgentNodes;
use super::outliers::{self, Outlier};
use super::readings::{self, NEARLY_ALL, Reading};
use super::report::Basis;
use super::statistics::highest;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::resources::CPU;
use crate::model::usage::{AgentUsage, PerResource};

/// The healthy nodes explain a kill if their estimate reaches this share of the limit.
const EXPLAINS_THE_CUT: f64 = 0.75;
/// A container that was cut off needs at least this multiple of where it was cut off.
const BEYOND_THE_CUT: f64 = 1.1;
/// If the healthy nodes do not explain the cut, this multiple is the guess.
pub const GUESS: f64 = 1.5;
/// The limit of a guess is twice its peak. A heap that fills its limit will then use this multiple of the old one.
const FILLED_WHEN_DOUBLED: f64 = 1.8;
const MOST_GUESSED_GROWTH: f64 = 8.0;
/// Even one size of node says something about a node that is up to this many times as large.
const ALWAYS_COMPARABLE: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need {
    /// What a request must cover.
    pub level: f64,
    /// What a limit must cover. This includes an outlier, a start and the leader.
    pub peak: f64,
    pub basis: Basis,
    pub keep: Keep,
}

impl Need {
    fn new(level: f64, peak: f64, basis: Basis) -> Self {
        Self { level, peak, basis, keep: Keep::default() }
    }

    /// What covers both.
    fn and(self, other: Self) -> Self {
        let needier = if (other.level, other.peak) > (self.level, self.peak) { other } else { self };
        Self { peak: self.peak.max(other.peak), keep: self.keep.or(other.keep), ..needier }
    }
}

pub struct Needs {
    pub readings: Vec<Reading>,
    /// For each node. It is `None` where nothing can be said.
    pub by_node: Vec<Option<Need>>,
    /// `None` if usage does not grow with the node.
    pub fit: Option<Fit>,
    pub outliers: Vec<Outlier>,
    /// Whether any node has enough history.
    pub is_measured: bool,
    /// How many departed nodes of unknown size do not count.
    pub left_out: usize,
    /// For each node whose need is estimated, what little was seen on it.
    seen: Vec<Option<Need>>,
    has_guesses: bool,
    /// The nodes that nothing measured stands in for, so that their request does not fall.
    pub unknown: Vec<usize>,
}

/// Whether each node has enough history. Nodes of one size count together, since each may live only for hours.
fn find_measured(usage: &AgentUsage, nodes: &AgentNodes, readings: &[Reading], min_hours: f64) -> Vec<bool> {
    let mut is_measured = vec![false; readings.len()];
    for same_size in nodes.by_size().values() {
        if readings::hours(usage, same_size.iter().map(|node| &readings[*node])) < min_hours * NEARLY_ALL {
            continue;
        }
        let hours = |node: usize| usage.window.hours_seen(&readings[node].seen);
        let longest = same_size.iter().map(|node| hours(*node)).fold(0.0, f64::max);
        for &node in same_size {
            is_measured[node] = readings[node].level.is_some()
                && readings[node].cut_off_at.is_none()
                && hours(node) >= (min_hours * NEARLY_ALL).min(longest / 2.0);
        }
    }
    is_measured
}

/// How many times as large as the smallest node that was cut off this one is, up to [`MOST_GUESSED_GROWTH`].
fn growth(nodes: &AgentNodes, readings: &[Reading], node: usize) -> f64 {
    let cores = |node: usize| nodes.all[node].allocatable.map(|size| size.cpu as f64);
    let smallest =
        (0..readings.len()).filter(|node| readings[*node].cut_off_at.is_some()).filter_map(cores).reduce(f64::min);
    cores(node).zip(smallest).map_or(1.0, |(own, smallest)| (own / smallest).clamp(1.0, MOST_GUESSED_GROWTH))
}

/// The need of a node that was cut off at `cut`, where the healthy nodes give this `estimate` for it.
fn estimate_above_limit(cut: f64, estimate: Option<f64>, growth: f64) -> Need {
    match estimate.filter(|estimate| *estimate >= cut * EXPLAINS_THE_CUT) {
        Some(estimate) => {
            let level = estimate.max(cut * BEYOND_THE_CUT);
            Need::new(level, level, Basis::CutOff)
        }
        // If smaller nodes are cut off too, this one lacks more than they do. A limit costs nothing, so it assumes the worst.
        None => Need::new(cut * GUESS * growth.sqrt(), cut * GUESS * growth, Basis::Guessed),
    }
}

/// A departed node of unknown size may have been any size, so it counts only where nothing else does.
/// Returns how many are left out.
fn leave_out_unknown_sizes(nodes: &AgentNodes, readings: &mut [Reading], is_measured: &mut [bool]) -> usize {
    let has_known_size = (0..readings.len()).any(|node| is_measured[node] && nodes.all[node].size.is_some());
    let is_left_out = |node: &usize| has_known_size && nodes.all[*node].size.is_none() && !nodes.all[*node].is_live;
    let mut left_out = 0;
    for node in (0..readings.len()).filter(is_left_out) {
        left_out += usize::from(std::mem::take(&mut readings[node]).pods > 0);
        is_measured[node] = false;
    }
    left_out
}

/// What the measured nodes say, about themselves and about the others.
struct Estimator<'a> {
    nodes: &'a AgentNodes<'a>,
    readings: &'a [Reading],
    is_measured: &'a [bool],
    outliers: &'a [Outlier],
    /// Nothing less than a tenth of a millicore or a mebibyte is told apart, which also keeps ratios finite.
    least: f64,
    fit: Option<Fit>,
    busiest: Option<f64>,
}

impl Estimator<'_> {
    fn measured(&self) -> impl Iterator<Item = usize> {
        (0..self.readings.len()).filter(|node| self.is_measured[*node])
    }

    fn outlier(&self, node: usize) -> Option<&Outlier> {
        self.outliers.iter().find(|outlier| outlier.node == node)
    }

    fn level(&self, node: usize) -> Option<f64> {
        self.outlier(node).map(|outlier| outlier.usual).or(self.readings[node].level).map(|level| level.max(self.least))
    }

    fn fitted(self, resource: &str) -> Self {
        let point =
            |node: usize| Some(Point { node: self.nodes.sizes[self.nodes.all[node].size?], usage: self.level(node)? });
        let fit = Fit::of(&Vec::from_iter(self.measured().filter_map(point)), resource);
        Self { fit, busiest: highest(self.measured().map(|node| self.level(node))), ..self }
    }

    fn estimate(&self, node: usize) -> Option<f64> {
        self.fit.as_ref().map_or(self.busiest, |fit| self.nodes.all[node].allocatable.map(|size| fit.estimate(size)))
    }

    /// The largest node that the measured ones can stand in for, if there is no fit. Usage that is flat from 2 to 8 cores
    /// is trusted up to 32, which is the same factor again.
    fn largest_comparable(&self) -> Option<PerResource<f64>> {
        let sizes = Vec::from_iter(self.measured().filter_map(|node| self.nodes.all[node].allocatable));
        (self.fit.is_none() && !sizes.is_empty()).then(|| {
            PerResource::from_fn(|resource| {
                let amounts = || sizes.iter().map(|size| size.get(resource).max(1) as f64);
                let (smallest, largest) = (amounts().fold(f64::MAX, f64::min), amounts().fold(0.0, f64::max));
                largest * (largest / smallest).max(ALWAYS_COMPARABLE)
            })
        })
    }

    /// The live nodes that are too large for the measured ones to stand in, and then those that are `unread`.
    fn unknown(&self, unread: &BTreeSet<usize>) -> (Vec<usize>, Vec<usize>) {
        let largest = self.largest_comparable();
        let is_beyond = |node: &usize| {
            self.nodes.all[*node].allocatable.zip(largest).is_some_and(|(size, largest)| {
                SIZED_RESOURCES.iter().any(|resource| size.get(resource) as f64 > *largest.get(resource))
            })
        };
        let is_estimated = |node: &usize| self.readings[*node].cut_off_at.is_none() && self.busiest.is_some();
        self.nodes
            .live()
            .filter(is_estimated)
            .filter(|node| is_beyond(node) || unread.contains(node))
            .partition(is_beyond)
    }

    /// The need of a node that was killed or throttled. Where usage follows the limit, healthy nodes explain nothing.
    fn of_cut_off(&self, node: usize, follows_the_limit: bool) -> Option<Need> {
        let cut = self.readings[node].cut_off_at?.max(self.least);
        if let Some(outlier) = self.outlier(node) {
            return Some(Need::new(outlier.usual.max(self.least), cut * GUESS, Basis::Measured));
        }
        if follows_the_limit {
            return Some(Need::new(cut * FILLED_WHEN_DOUBLED, cut, Basis::Guessed));
        }
        // Without a fit, the healthy nodes say nothing about a size that is larger than all of them.
        let is_as_large = |other: usize| self.nodes.all[other].size >= self.nodes.all[node].size;
        let is_comparable = self.fit.is_some() || self.measured().any(is_as_large);
        let estimate = self.estimate(node).filter(|_| is_comparable);
        Some(estimate_above_limit(cut, estimate, growth(self.nodes, self.readings, node)))
    }

    /// The smallest size on which every node with a history is cut off without an explanation, and where it is.
    fn first_guessed(&self, cut_off: &[Option<Need>]) -> Option<(usize, f64)> {
        let is_guessed = |node: &&usize| cut_off[**node].is_some_and(|need| need.basis == Basis::Guessed);
        self.nodes.by_size().into_iter().find_map(|(size, same_size)| {
            let guessed =
                same_size.iter().find(is_guessed).filter(|_| same_size.iter().all(|node| !self.is_measured[*node]))?;
            Some((size?, self.readings[*guessed].cut_off_at?))
        })
    }

    /// The need of a node that was not cut off.
    fn of_healthy(&self, node: usize, first_guessed: Option<(usize, f64)>) -> Option<Need> {
        let reading = &self.readings[node];
        let need =
            |level: f64, basis| Need::new(level, reading.highs.first().map_or(level, |high| high.max(level)), basis);
        match first_guessed.filter(|(size, _)| reading.level.is_none() && self.nodes.all[node].size > Some(*size)) {
            _ if self.is_measured[node] => Some(need(self.level(node)?, Basis::Measured)),
            Some((_, cut)) => {
                let guess = estimate_above_limit(cut, None, growth(self.nodes, self.readings, node));
                Some(Need { basis: Basis::Estimated, ..guess })
            }
            None => Some(need(self.estimate(node)?.max(self.level(node).unwrap_or(0.0)), Basis::Estimated)),
        }
    }

    /// The CPU of a young pod is mostly that of its start, but any peak of memory is a true one.
    fn seen(&self, node: usize, resource: &str) -> Option<Need> {
        let peak = self.readings[node].level.filter(|_| resource != CPU)?;
        Some(Need::new(self.outlier(node).map_or(peak, |outlier| outlier.usual), peak, Basis::Measured))
    }
}

/// Adds what the causes ask of the limit on a node.
fn with_effects(need: Need, history: &History, node: usize, effects: &Effects) -> Need {
    let keep = effects.keep.or(effects.keep_by_node.get(&node).copied().unwrap_or_default());
    if let Some(limit) = history.memory_limit(node).filter(|_| effects.filled.contains(&node)) {
        return Need { level: need.level.min(limit), peak: 0.0, keep, ..need };
    }
    let foreseen = effects.starts.peak(history.nodes.all[node].size, need.level) + effects.election;
    let foreseen = if foreseen > need.level { foreseen } else { 0.0 };
    let peak = need.peak.max(foreseen).max(effects.set_aside.get(&node).copied().unwrap_or(0.0));
    Need { peak, keep, ..need }
}

impl Needs {
    pub fn new(
        history: &History,
        effects: &Effects,
        mut readings: Vec<Reading>,
        resource: &str,
        min_hours: f64,
    ) -> Self {
        let nodes = history.nodes;
        let mut is_measured = find_measured(history.usage, nodes, &readings, min_hours);
        let left_out = leave_out_unknown_sizes(nodes, &mut readings, &mut is_measured);
        let outliers = outliers::find(nodes, &readings, &is_measured, resource);
        let least = if resource == CPU { 0.1 } else { f64::from(1 << 20) };
        let (is_measured, fit, busiest) = (&is_measured, None, None);
        let estimator = Estimator { nodes, readings: &readings, is_measured, outliers: &outliers, least, fit, busiest }
            .fitted(resource);

        let each = |need_of: &dyn Fn(usize) -> Option<Need>| Vec::from_iter((0..nodes.all.len()).map(need_of));
        let cut_off = each(&|node| estimator.of_cut_off(node, !effects.filled.is_empty()));
        let first_guessed = estimator.first_guessed(&cut_off);
        let finish = |node: usize, need: Option<Need>| need.map(|need| with_effects(need, history, node, effects));
        let mut by_node =
            each(&|node| finish(node, cut_off[node].or_else(|| estimator.of_healthy(node, first_guessed))));
        let (larger, unread) = estimator.unknown(&effects.unread);
        // A kubelet that is silent today is no reason for a split.
        let has_guesses = !larger.is_empty() || cut_off.iter().flatten().any(|need| need.basis == Basis::Guessed);
        let unknown = [larger, unread].concat();
        for node in &unknown {
            by_node[*node] = by_node[*node].map(|need| Need { keep: need.keep.or(Keep::BOTH), ..need });
        }
        let seen = each(&|node| finish(node, estimator.seen(node, resource)));
        let Estimator { fit, busiest, .. } = estimator;
        Self { readings, by_node, fit, outliers, is_measured: busiest.is_some(), left_out, seen, has_guesses, unknown }
    }

    /// From here on no request has to cover more than this. What a limit must cover stays.
    pub fn lower_levels_to(&mut self, most: f64) {
        self.by_node.iter_mut().chain(&mut self.seen).flatten().for_each(|need| need.level = need.level.min(most));
    }

    /// The need of a group, which is that of its neediest node.
    ///
    /// An estimate does not count where the group has measured nodes of that size. What little was seen still does.
    pub fn of_group(&self, nodes: &AgentNodes, group: &[usize]) -> Option<Need> {
        let needs = || group.iter().filter_map(|node| Some((*node, self.by_node[*node]?)));
        let is_measured = |(_, need): &(usize, Need)| need.basis == Basis::Measured;
        let measured_sizes: BTreeSet<_> = needs().filter(is_measured).map(|(node, _)| nodes.all[node].size).collect();
        let counted = needs().filter_map(|(node, need)| {
            let is_known =
                measured_sizes.contains(&nodes.all[node].size) || self.fit.is_none() && !measured_sizes.is_empty();
            let counts = need.basis != Basis::Estimated || !is_known && nodes.all[node].is_live;
            if counts { Some(need) } else { self.seen[node] }
        });
        let keep = needs().fold(Keep::default(), |keep, (_, need)| keep.or(need.keep));
        counted.reduce(Need::and).map(|need| Need { keep, ..need })
    }

    /// Whether the need follows the node, by its size or by these groups.
    pub fn follows<'a>(&self, groups: impl Iterator<Item = &'a Vec<usize>>) -> bool {
        let known =
            |node: &usize| self.by_node[*node].filter(|need| need.basis != Basis::Estimated).map(|need| need.level);
        let levels: Vec<Vec<f64>> = groups.map(|group| group.iter().filter_map(known).collect()).collect();
        // A guess stays in the group that it is for. Without any measurement, only the groups that have kills change.
        self.fit.is_some() || self.has_guesses || !self.is_measured || fit::groups_differ(&levels)
    }
}
