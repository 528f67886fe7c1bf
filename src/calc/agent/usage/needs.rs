//! What one container needs of one resource on each node, and how well that is known.

use std::collections::BTreeSet;

use serde::Serialize;

use super::fit::{self, Fit, Point};
use super::freaks::{self, Freak};
use super::nodes::AgentNodes;
use super::readings::{self, Reading, highest};
use crate::model::resources::CPU;
use crate::model::usage::AgentUsage;

/// History may have gaps, so this share of the required hours is enough.
const NEARLY_ALL: f64 = 0.9;
/// The healthy nodes explain a kill if their estimate reaches this share of the limit.
const EXPLAINS_THE_CUT: f64 = 0.75;
/// A container that was cut off needs at least this multiple of where it was cut off.
const BEYOND_THE_CUT: f64 = 1.1;
/// If the healthy nodes do not explain the cut, this multiple is the guess.
const GUESS: f64 = 1.5;
const MOST_GUESSED_GROWTH: f64 = 8.0;

/// Where a need comes from, from the best known to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    Measured,
    /// There is too little history, so it comes from other nodes.
    Estimated,
    /// Kills or throttling hide it, so it comes from the healthy nodes.
    CutOff,
    /// Kills or throttling hide it, and the healthy nodes do not explain them.
    Guessed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need {
    /// What a request must cover.
    pub level: f64,
    /// What a limit must cover. This includes a freak.
    pub peak: f64,
    pub basis: Basis,
}

pub struct Needs {
    pub readings: Vec<Reading>,
    /// For each node. It is `None` where nothing can be said.
    pub by_node: Vec<Option<Need>>,
    /// `None` if usage does not grow with the node.
    pub fit: Option<Fit>,
    pub freaks: Vec<Freak>,
    /// Whether any node has enough history.
    pub is_measured: bool,
    /// How many departed nodes of unknown size do not count.
    pub left_out: usize,
    has_guesses: bool,
    is_cpu: bool,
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
fn beyond_the_cut(cut: f64, estimate: Option<f64>, growth: f64) -> Need {
    match estimate.filter(|estimate| *estimate >= cut * EXPLAINS_THE_CUT) {
        Some(estimate) => {
            let level = estimate.max(cut * BEYOND_THE_CUT);
            Need { level, peak: level, basis: Basis::CutOff }
        }
        // If smaller nodes are cut off too, this one lacks more than they do. A limit costs nothing, so it assumes the worst.
        None => Need { level: cut * GUESS * growth.sqrt(), peak: cut * GUESS * growth, basis: Basis::Guessed },
    }
}

impl Needs {
    pub fn new(
        usage: &AgentUsage,
        nodes: &AgentNodes,
        mut readings: Vec<Reading>,
        resource: &str,
        min_hours: f64,
    ) -> Self {
        let mut is_measured = find_measured(usage, nodes, &readings, min_hours);
        // A departed node of unknown size may have been any size, so it counts only where nothing else does.
        let mut left_out = 0;
        if (0..readings.len()).any(|node| is_measured[node] && nodes.all[node].size.is_some()) {
            for node in (0..readings.len()).filter(|node| nodes.all[*node].size.is_none() && !nodes.all[*node].is_live)
            {
                left_out += usize::from(std::mem::take(&mut readings[node]).pods > 0);
                is_measured[node] = false;
            }
        }
        let freaks = freaks::find(nodes, &readings, &is_measured, resource);
        let freak = |node: usize| freaks.iter().find(|freak| freak.node == node);
        // Nothing less than a tenth of a millicore or a mebibyte is told apart, which also keeps ratios finite.
        let least = if resource == CPU { 0.1 } else { f64::from(1 << 20) };
        let level =
            |node: usize| freak(node).map(|freak| freak.usual).or(readings[node].level).map(|level| level.max(least));
        let point = |node: usize| Some(Point { node: nodes.sizes[nodes.all[node].size?], usage: level(node)? });

        let measured = || (0..readings.len()).filter(|node| is_measured[*node]);
        let (busiest, fit) =
            (highest(measured().map(level)), Fit::of(&Vec::from_iter(measured().filter_map(point)), resource));
        let estimate = |node: usize| match &fit {
            Some(fit) => nodes.all[node].allocatable.map(|size| fit.estimate(size)),
            None => busiest,
        };

        let mut by_node = vec![None; readings.len()];
        for (node, reading) in readings.iter().enumerate() {
            let Some(cut) = reading.cut_off_at.map(|cut| cut.max(least)) else { continue };
            by_node[node] = Some(match freak(node) {
                Some(freak) => Need { level: freak.usual.max(least), peak: cut * GUESS, basis: Basis::Measured },
                None => {
                    // Without a fit, the healthy nodes say nothing about a size that is larger than all of them.
                    let is_comparable =
                        fit.is_some() || measured().any(|other| nodes.all[other].size >= nodes.all[node].size);
                    beyond_the_cut(cut, estimate(node).filter(|_| is_comparable), growth(nodes, &readings, node))
                }
            });
        }
        // The smallest size on which every node with a history is cut off, without an explanation.
        let is_guessed = |node: &usize| by_node[*node].is_some_and(|need: Need| need.basis == Basis::Guessed);
        let first_guessed = nodes.by_size().into_iter().find_map(|(size, same_size)| {
            let guessed = same_size
                .iter()
                .copied()
                .find(is_guessed)
                .filter(|_| same_size.iter().all(|node| !is_measured[*node]))?;
            Some((size?, readings[guessed].cut_off_at?))
        });
        for (node, reading) in readings.iter().enumerate().filter(|(_, reading)| reading.cut_off_at.is_none()) {
            let peak = |level: f64| reading.highs.first().map_or(level, |high| high.max(level));
            let need = |level: Option<f64>, basis| level.map(|level| Need { level, peak: peak(level), basis });
            let larger_than_guessed =
                first_guessed.filter(|(size, _)| reading.level.is_none() && nodes.all[node].size > Some(*size));
            by_node[node] = match larger_than_guessed {
                _ if is_measured[node] => need(level(node), Basis::Measured),
                Some((_, cut)) => {
                    Some(Need { basis: Basis::Estimated, ..beyond_the_cut(cut, None, growth(nodes, &readings, node)) })
                }
                None => {
                    need(estimate(node).and_then(|estimate| highest([Some(estimate), level(node)])), Basis::Estimated)
                }
            };
        }
        let has_guesses = by_node.iter().flatten().any(|need| need.basis == Basis::Guessed);
        Self {
            by_node,
            fit,
            freaks,
            left_out,
            is_measured: busiest.is_some(),
            has_guesses,
            is_cpu: resource == CPU,
            readings,
        }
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
            if need.basis != Basis::Estimated || !is_known && nodes.all[node].is_live {
                return Some(need);
            }
            // The CPU of a young pod is mostly that of its start, but any peak of memory is a true one.
            let peak = self.readings[node].level.filter(|_| !self.is_cpu)?;
            let usual = self.freaks.iter().find(|freak| freak.node == node).map(|freak| freak.usual);
            Some(Need { level: usual.unwrap_or(peak), peak, basis: Basis::Measured })
        });
        counted.reduce(|a, b| Need { peak: a.peak.max(b.peak), ..if b.level > a.level { b } else { a } })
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
