//! On a large cluster the scheduler scores only a sample of the nodes (`percentageOfNodesToScore`).
//!
//! It goes round its list of nodes as a ring, and stops when it has found enough feasible ones. We cannot see where
//! it starts, so any run of that many consecutive feasible nodes may be the sample.
//!
//! Scores are approximate at this size, because the model scales them over all nodes and the scheduler over its sample.

use std::collections::BTreeMap;

use super::room::Score;
use super::topology::{BETA_LABELS, NodeId};
use crate::model::node::Node;

const ALWAYS_SCORED: usize = 100;

pub struct Sampling {
    /// The orders that its list may have. It lists the nodes by name when it starts, and appends those that join later.
    orders: Vec<Vec<NodeId>>,
    /// How many feasible nodes it finds before it stops. Upstream: `numFeasibleNodesToFind`.
    pub sample_size: usize,
}

impl Sampling {
    pub fn new(nodes: &[Node]) -> Self {
        let by_name: Vec<NodeId> = (0..nodes.len()).collect();
        let mut by_age = by_name.clone();
        by_age.sort_by_key(|node| nodes[*node].created);
        let mut orders = vec![across_zones(nodes, &by_name), across_zones(nodes, &by_age)];
        orders.dedup();
        let percent = 50usize.saturating_sub(nodes.len() / 125).max(5);
        Self { orders, sample_size: (nodes.len() * percent / 100).max(ALWAYS_SCORED) }
    }

    /// Returns the feasible nodes that have the highest total score in at least one possible sample, best first.
    pub fn winners(&self, totals: &[Score]) -> Vec<NodeId> {
        if totals.iter().filter(|total| **total >= 0).count() <= self.sample_size {
            let best = totals.iter().copied().max().unwrap_or_default().max(0);
            return kept(0..totals.len(), |node| totals[node] == best);
        }
        let mut has_won = vec![false; totals.len()];
        for order in &self.orders {
            let ring = kept(order.iter().map(|node| (*node as u32, totals[*node])), |(_, total)| total >= 0);
            mark_best_of_some_sample(&ring, self.sample_size, &mut has_won);
        }
        let mut winners = kept(0..totals.len(), |node| has_won[node]);
        winners.sort_by_key(|node| std::cmp::Reverse(totals[*node]));
        winners
    }
}

/// Filters without a branch, which is faster than `Iterator::filter` when the answers follow no pattern.
fn kept<T: Copy + Default>(items: impl ExactSizeIterator<Item = T>, keep: impl Fn(T) -> bool) -> Vec<T> {
    let (mut kept, mut length) = (vec![T::default(); items.len()], 0);
    for item in items {
        kept[length] = item;
        length += usize::from(keep(item));
    }
    kept.truncate(length);
    kept
}

/// Orders the nodes by taking one from each zone in turn. Upstream: `nodeTree.list`.
fn across_zones(nodes: &[Node], arrivals: &[NodeId]) -> Vec<NodeId> {
    let mut zones = BTreeMap::new();
    let mut turns = Vec::new();
    for id in arrivals {
        let zone = BETA_LABELS.map(|(beta, stable)| nodes[*id].label(beta).or(nodes[*id].label(stable)));
        let next = zones.len();
        let (position, count) = zones.entry(zone).or_insert((next, 0usize));
        *count += 1;
        turns.push((*count, *position, *id));
    }
    turns.sort_unstable();
    turns.into_iter().map(|(_, _, id)| id).collect()
}

/// Returns a total that some node of every sample reaches. Every sample covers one whole stretch of at most half its
/// size, so the lowest of the stretches' best totals is one.
fn least_winning_total(ring: &[(u32, Score)], sample_size: usize) -> Score {
    let stretches = ring.len().div_ceil(sample_size.div_ceil(2));
    let best = |stretch: &[(u32, Score)]| stretch.iter().fold(0, |best, (_, total)| best.max(*total));
    ring.chunks(ring.len().div_ceil(stretches)).map(best).min().unwrap_or_default()
}

/// A node is the best of some sample if a whole sample fits between the nearest better nodes on its two sides.
fn mark_best_of_some_sample(ring: &[(u32, Score)], sample_size: usize, has_won: &mut [bool]) {
    let least = least_winning_total(ring, sample_size);
    let contenders = kept(0..ring.len(), |place| ring[place].1 >= least);
    // The walk starts at a best node and ends there a lap later, so that no gap between better nodes wraps around.
    let Some(top) = (0..contenders.len()).max_by_key(|index| ring[contenders[*index]].1) else { return };
    let this_lap = contenders[top..].iter().map(|place| (*place, ring[*place]));
    let next_lap = contenders[..=top].iter().map(|place| (place + ring.len(), ring[*place]));
    let mut unbeaten = Vec::<Unbeaten>::with_capacity(contenders.len() + 1);
    this_lap.chain(next_lap).for_each(|(place, (node, total))| {
        while let Some(beaten) = unbeaten.pop_if(|earlier| earlier.total < total) {
            has_won[beaten.node as usize] |= place - beaten.gap_start >= sample_size;
        }
        let gap_start = match unbeaten.last() {
            Some(equal) if equal.total == total => equal.gap_start,
            Some(better) => better.place + 1,
            None => 0,
        };
        unbeaten.push(Unbeaten { node, total, place, gap_start });
    });
    for best in unbeaten {
        has_won[best.node as usize] = true;
    }
}

/// A node after which the walk has not yet met a better one.
struct Unbeaten {
    node: u32,
    total: Score,
    place: usize,
    /// The place that follows the nearest better node before it.
    gap_start: usize,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    #[test]
    fn the_sample_grows_with_the_cluster_as_upstream() {
        for (nodes, sample_size) in [(10, 100), (200, 100), (250, 120), (500, 230), (1000, 420), (5000, 500)] {
            assert_eq!(Sampling::new(&vec![Node::default(); nodes]).sample_size, sample_size, "{nodes}");
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn the_winners_are_those_found_by_trying_every_start(totals in prop::collection::vec(-2..12i16, 1..60), sample_size in 1..20usize) {
            let feasible: Vec<NodeId> = (0..totals.len()).filter(|node| totals[*node] >= 0).collect();
            let mut expected = BTreeSet::new();
            for start in 0..feasible.len() {
                let seen = (start..start + sample_size).map(|place| feasible[place % feasible.len()]);
                let best = seen.clone().map(|node| totals[node]).max();
                expected.extend(seen.filter(|node| Some(totals[*node]) == best).map(|node| (-totals[node], node)));
            }
            let found = Sampling { orders: vec![(0..totals.len()).collect()], sample_size }.winners(&totals);
            prop_assert_eq!(found, expected.into_iter().map(|(_, node)| node).collect::<Vec<_>>());
        }
    }
}
