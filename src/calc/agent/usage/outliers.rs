//! Pods that used far more than they usually do, or than their peers.

use super::nodes::AgentNodes;
use super::readings::Reading;
use super::statistics::highest;
use crate::model::resources::CPU;

/// A pod that was this many times above its usual periods and its peers had a spike.
const SPIKE: f64 = 2.0;
/// One that is above its peers day after day may just have a busy node, so it gets more room.
const ALWAYS: f64 = 3.0;
/// Spikes on more nodes than two, and than one in this many, are a pattern.
const NODES_PER_SPIKE: usize = 10;
/// The same for pods that are always above their peers, beyond one for each size of node.
const NODES_PER_OUTLIER: usize = 50;
/// A pod that was killed more often than this has no spike but a shortage.
const MOST_KILLS_OF_A_SPIKE: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Outlier {
    /// The index of its node.
    pub node: usize,
    pub used: f64,
    /// What its node is taken to need instead.
    pub usual: f64,
}

/// A small difference is not worth a word, whatever the factor.
pub fn is_far_above(resource: &str, used: f64, usual: f64, factor: f64) -> bool {
    used > factor * usual && used - usual > if resource == CPU { 20.0 } else { f64::from(32 << 20) }
}

fn used(reading: &Reading) -> Option<f64> {
    reading.cut_off_at.or(reading.level)
}

pub fn find(nodes: &AgentNodes, readings: &[Reading], is_measured: &[bool], resource: &str) -> Vec<Outlier> {
    let by_size = nodes.by_size();
    let spiked = (0..readings.len()).filter_map(|node| spike(node, &readings[node], resource)).count();
    let mut outliers = Vec::new();
    if spiked <= (readings.iter().filter_map(used).count() / NODES_PER_SPIKE).max(2) {
        outliers.extend(by_size.values().flat_map(|same_size| spikes(same_size, readings, resource)));
    }
    // What each node counts for as a peer.
    let mut levels: Vec<Option<f64>> = readings.iter().map(used).collect();
    outliers.iter().for_each(|outlier| levels[outlier.node] = Some(outlier.usual));
    for (size, same_size) in &by_size {
        // A size with few nodes borrows its peers from the sizes that are larger in every way.
        let is_larger = |other: &usize| {
            let both = size.zip(nodes.all[*other].size).map(|(own, other)| (nodes.sizes[own], nodes.sizes[other]));
            both.is_some_and(|(own, other)| other != own && other.cpu >= own.cpu && other.memory >= own.memory)
        };
        let larger: Vec<usize> = (0..readings.len()).filter(|other| same_size.len() < 3 && is_larger(other)).collect();
        let mut ranked: Vec<(usize, f64)> = same_size.iter().filter_map(|node| Some((*node, levels[*node]?))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        for number in (1..=(ranked.len() / NODES_PER_OUTLIER).max(1).min(ranked.len())).rev() {
            let (top, rest) = ranked.split_at(number);
            let peers = || rest.iter().map(|(node, _)| *node).chain(larger.iter().copied());
            let Some(busiest) = highest(peers().map(|node| levels[node])) else { continue };
            if peers().filter(|node| is_measured[*node]).count() >= 2
                && is_far_above(resource, top[number - 1].1, busiest, ALWAYS)
            {
                let usual = rest.first().map_or(busiest, |(_, level)| *level);
                outliers.retain(|outlier| top.iter().all(|(node, _)| *node != outlier.node));
                outliers.extend(top.iter().map(|&(node, level)| Outlier {
                    node,
                    used: used(&readings[node]).unwrap_or(level),
                    usual,
                }));
                break;
            }
        }
    }
    outliers
}

/// Whether the node was far above its own usual periods in just one.
fn spike(node: usize, reading: &Reading, resource: &str) -> Option<Outlier> {
    if reading.highs.len() < 3 || reading.oom_kills > MOST_KILLS_OF_A_SPIKE {
        return None;
    }
    let (used, median) = (used(reading)?, reading.highs[reading.highs.len() / 2]);
    let usual = reading.highs.iter().copied().find(|high| !is_far_above(resource, *high, median, SPIKE))?;
    let spiked_periods = reading.highs.iter().filter(|high| **high > usual).count();
    (spiked_periods <= 1 && is_far_above(resource, used, usual, SPIKE)).then_some(Outlier { node, used, usual })
}

/// The spikes among nodes of one size. If most of them have one, it belongs to that size.
fn spikes(same_size: &[usize], readings: &[Reading], resource: &str) -> Vec<Outlier> {
    let mut spikes: Vec<Outlier> =
        same_size.iter().filter_map(|node| spike(*node, &readings[*node], resource)).collect();
    let others = same_size.iter().filter(|node| spikes.iter().all(|spike| spike.node != **node));
    let others: Vec<f64> = others.filter_map(|node| used(&readings[*node])).collect();
    let busiest = others.iter().copied().fold(0.0, f64::max);
    spikes.retain(|spike| is_far_above(resource, spike.used, busiest, SPIKE));
    if spikes.len() > others.len().max(1) { Vec::new() } else { spikes }
}
