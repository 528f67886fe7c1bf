//! Pods that used far more than their peers on nodes of the same size.

use super::readings::Reading;
use crate::model::resources::CPU;

/// A pod that was this many times above its peers in a single period is a freak.
const ONCE: f64 = 2.0;
/// One that is above them day after day may just have a busy node, so it gets more room.
const ALWAYS: f64 = 3.0;
/// At most one node in this many is a freak. More than that are a pattern.
const RARITY: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Freak {
    /// The index of its node.
    pub node: usize,
    pub used: f64,
    /// What its node is taken to need instead.
    pub usual: f64,
}

/// A difference below this is not worth a word.
fn least_excess(resource: &str) -> f64 {
    if resource == CPU { 20.0 } else { (32 << 20) as f64 }
}

/// Finds the freaks among `nodes`, which are all of one size. Only a measured node can be a peer.
pub fn find(nodes: &[usize], readings: &[Reading], is_measured: &[bool], resource: &str) -> Vec<Freak> {
    let used = |node: &usize| Some((*node, readings[*node].cut_off_at.or(readings[*node].level)?));
    let mut ranked: Vec<(usize, f64)> = nodes.iter().filter_map(used).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let is_far_above =
        |used: f64, usual: f64, factor: f64| used > factor * usual && used - usual > least_excess(resource);
    // What the node used in its busiest period but one. A pod that was cut off may have wanted more in any period.
    let otherwise = |node: usize| {
        let reading = &readings[node];
        reading.highs.iter().copied().find(|high| Some(*high) < reading.level).filter(|_| reading.cut_off_at.is_none())
    };
    for number in (1..=(ranked.len() / RARITY).max(1).min(ranked.len())).rev() {
        let (top, rest) = ranked.split_at(number);
        let peers = rest.iter().filter(|(node, _)| is_measured[*node]).count();
        let next = rest.first().map_or(0.0, |(_, used)| *used);
        let as_freak = |&(node, used): &(usize, f64)| {
            let once = otherwise(node).map(|own| own.max(next)).filter(|usual| is_far_above(used, *usual, ONCE));
            // With few peers, the node's own other periods must speak against it, and there must be several.
            let once = once.filter(|_| peers >= 2 || readings[node].highs.len() >= 3);
            let always = Some(next).filter(|usual| peers >= 2 && is_far_above(used, *usual, ALWAYS));
            Some(Freak { node, used, usual: always.or(once)? })
        };
        if let Some(freaks) = top.iter().map(as_freak).collect() {
            return freaks;
        }
    }
    Vec::new()
}
