//! How usage grows with the size of a node: a base, plus a rate for each core or for each byte of node memory.

use std::collections::BTreeMap;

use crate::calc::agent::rules::amount::Allocatable;
use crate::model::resources::MEMORY;

/// Usage that grows by less than this factor from the smallest node to the largest counts as constant.
const LEAST_GROWTH: f64 = 1.15;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub node: Allocatable,
    pub usage: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Cores,
    NodeMemory,
}

impl Scale {
    fn of(self, node: Allocatable) -> f64 {
        match self {
            Self::Cores => node.cpu as f64 / 1000.0,
            Self::NodeMemory => node.memory as f64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub base: f64,
    pub rate: f64,
    pub scale: Scale,
}

impl Line {
    pub fn at(&self, node: Allocatable) -> f64 {
        self.base + self.rate * self.scale.of(node)
    }

    pub fn times(self, factor: f64) -> Self {
        Self { base: self.base * factor, rate: self.rate * factor, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub line: Line,
    /// For each measured size, rising: its place on the line's scale, and its mean usage as a multiple of the line.
    corrections: Vec<(f64, f64)>,
    /// The busiest node, as a multiple of the mean for its size.
    spread: f64,
    /// The line times this lies on or above every point.
    pub cover: f64,
}

impl Fit {
    /// Returns `None` if the points do not show that usage grows with the node. Each usage must be above zero.
    pub fn of(points: &[Point], resource: &str) -> Option<Self> {
        let scales = [Scale::Cores].into_iter().chain((resource == MEMORY).then_some(Scale::NodeMemory));
        let lines = scales.filter_map(|scale| least_squares(points, scale));
        // Within one family of instances both scales fit alike, and cores are the likelier cause.
        let rank = |line: &Line| error(points, line) * if line.scale == Scale::Cores { 0.9 } else { 1.0 };
        let line = lines.filter(|line| explains(points, line)).min_by(|a, b| rank(a).total_cmp(&rank(b)))?;

        let mut ratios = BTreeMap::<u64, Vec<f64>>::new();
        for point in points {
            ratios.entry(line.scale.of(point.node).to_bits()).or_default().push(point.usage / line.at(point.node));
        }
        let top = |ratios: &[f64]| ratios.iter().copied().fold(0.0, f64::max);
        let cover = ratios.values().map(|ratios| top(ratios)).fold(0.0, f64::max);
        let spreads = ratios.values().filter(|ratios| ratios.len() > 1).map(|ratios| top(ratios) / mean(ratios));
        let spread = spreads.reduce(f64::max).unwrap_or(cover.max(1.0));
        let corrections = ratios.iter().map(|(place, ratios)| (f64::from_bits(*place), mean(ratios))).collect();
        Some(Self { line, corrections, spread, cover })
    }

    /// What a busy node of this size would use. Few agents grow in a straight line, so the nearest measured sizes count
    /// for more than the line does.
    pub fn estimate(&self, node: Allocatable) -> f64 {
        let (place, line) = (self.line.scale.of(node), self.line);
        let (smaller, larger) = self.corrections.split_at(self.corrections.partition_point(|(at, _)| *at < place));
        let measured = |(at, correction): (f64, f64)| (line.base + line.rate * at) * correction;
        let usage = match (smaller.last().copied(), larger.first().copied()) {
            // Between two sizes, usage is taken to grow as a power of the size.
            (Some(low), Some(high)) => {
                measured(low) * (measured(high) / measured(low)).powf((place / low.0).ln() / (high.0 / low.0).ln())
            }
            // Beyond the measured sizes, a correction may raise the line but not lower it.
            (Some((_, nearest)), None) | (None, Some((_, nearest))) => line.at(node) * nearest.max(1.0),
            (None, None) => line.at(node),
        };
        usage * self.spread
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sum of the squared relative errors, so that small nodes count as much as large ones.
fn error(points: &[Point], line: &Line) -> f64 {
    points.iter().map(|point| (line.at(point.node) / point.usage - 1.0).powi(2)).sum()
}

fn weighted_sum(points: &[Point], term: impl Fn(&Point) -> f64) -> f64 {
    points.iter().map(|point| term(point) / point.usage.powi(2)).sum()
}

/// The rising line with the least [`error`] whose base is not negative.
fn least_squares(points: &[Point], scale: Scale) -> Option<Line> {
    let (x, weight) = (|point: &Point| scale.of(point.node), weighted_sum(points, |_| 1.0));
    let (mean_x, mean_y) = (weighted_sum(points, x) / weight, weighted_sum(points, |point| point.usage) / weight);
    let rate = weighted_sum(points, |point| (x(point) - mean_x) * (point.usage - mean_y))
        / weighted_sum(points, |point| (x(point) - mean_x).powi(2));
    let line = match mean_y - rate * mean_x {
        base if base >= 0.0 => Line { base, rate, scale },
        _ => {
            let rate =
                weighted_sum(points, |point| x(point) * point.usage) / weighted_sum(points, |point| x(point).powi(2));
            Line { base: 0.0, rate, scale }
        }
    };
    (rate.is_finite() && rate > 0.0).then_some(line)
}

/// Whether the line fits so much better than a constant that chance is no explanation.
fn explains(points: &[Point], line: &Line) -> bool {
    let base = weighted_sum(points, |point| point.usage) / weighted_sum(points, |_| 1.0);
    let (as_constant, as_line) = (error(points, &Line { base, rate: 0.0, ..*line }), error(points, line));
    let values = || points.iter().map(|point| line.at(point.node));
    let growth = values().fold(0.0, f64::max) / values().fold(f64::MAX, f64::min);
    // A few points prove nothing statistically, but growth to double needs no such proof.
    let is_plain = growth >= 2.0 && as_line <= 0.3 * as_constant;
    growth >= LEAST_GROWTH
        && (is_plain || is_significant(as_constant - as_line, as_line, points.len().saturating_sub(2)))
}

/// Whether these groups of usages differ by more than the usages within each do: an analysis of variance.
pub fn groups_differ(groups: &[Vec<f64>]) -> bool {
    let logarithms: Vec<Vec<f64>> = groups
        .iter()
        .filter(|group| !group.is_empty())
        .map(|group| group.iter().map(|usage| usage.ln()).collect())
        .collect();
    let squares = |values: &[f64]| {
        let centre = mean(values);
        values.iter().map(|value| (value - centre).powi(2)).sum::<f64>()
    };
    let all = logarithms.concat();
    let within: f64 = logarithms.iter().map(|group| squares(group)).sum();
    logarithms.len() > 1
        && is_significant(
            (squares(&all) - within) / (logarithms.len() - 1) as f64,
            within,
            all.len() - logarithms.len(),
        )
}

/// An F-test. Chance passes this threshold about once in a hundred times with ten nodes, and more rarely with more.
fn is_significant(explained: f64, unexplained: f64, degrees_of_freedom: usize) -> bool {
    let degrees = degrees_of_freedom as f64;
    degrees_of_freedom > 0 && explained > 1e-9 && explained * degrees > unexplained * (8.0 + 30.0 / degrees)
}
