//! On a large cluster the scheduler scores only a sample of the nodes (`percentageOfNodesToScore`).
//!
//! It goes round its list of nodes as a ring, and stops when it has found enough feasible ones. We cannot see where
//! it starts, so any run of that many consecutive feasible nodes may be the sample.

use std::collections::BTreeMap;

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
    pub fn winners(&self, feasible: &[NodeId], totals: &[i64]) -> Vec<NodeId> {
        let scored = feasible.iter().copied().zip(totals.iter().copied());
        if feasible.len() <= self.sample_size {
            let best = totals.iter().copied().max();
            return scored.filter(|(_, total)| Some(*total) == best).map(|(node, _)| node).collect();
        }
        let mut total_of = vec![None; self.orders[0].len()];
        for (node, total) in scored {
            total_of[node] = Some(total);
        }
        let mut winners = Vec::new();
        for order in &self.orders {
            let ring = order.iter().filter_map(|node| Some((*node, total_of[*node]?))).collect();
            winners.extend(best_of_some_sample(ring, self.sample_size));
        }
        winners.sort_unstable_by_key(|node| (std::cmp::Reverse(total_of[*node]), *node));
        winners.dedup();
        winners
    }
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

/// A node is the best of some sample if a whole sample fits between the nearest better nodes on its two sides.
fn best_of_some_sample(mut ring: Vec<(NodeId, i64)>, sample_size: usize) -> Vec<NodeId> {
    // Rotate a best node to the end, so that no gap between better nodes wraps around.
    let top = (0..ring.len()).max_by_key(|place| ring[*place].1).unwrap_or_default();
    ring.rotate_left(top + 1);
    let best = ring[ring.len() - 1].1;
    let (mut winners, mut unbeaten) = (Vec::new(), Vec::<(usize, usize)>::new());
    for (place, (node, total)) in ring.iter().enumerate() {
        while let Some((beaten, gap_start)) = unbeaten.pop_if(|(earlier, _)| ring[*earlier].1 < *total) {
            if place - gap_start >= sample_size {
                winners.push(ring[beaten].0);
            }
        }
        let gap_start = match unbeaten.last() {
            Some((equal, gap_start)) if ring[*equal].1 == *total => *gap_start,
            Some((better, _)) => better + 1,
            None => 0,
        };
        unbeaten.push((place, gap_start));
        if *total == best {
            winners.push(*node);
        }
    }
    winners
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
        fn the_winners_are_those_found_by_trying_every_start(totals in prop::collection::vec(0..6i64, 8..30), sample_size in 1..8usize) {
            let mut expected = BTreeSet::new();
            for start in 0..totals.len() {
                let seen = (start..start + sample_size).map(|place| place % totals.len());
                let best = seen.clone().map(|node| totals[node]).max();
                expected.extend(seen.filter(|node| Some(totals[*node]) == best));
            }
            let found = best_of_some_sample(totals.into_iter().enumerate().collect(), sample_size);
            prop_assert_eq!(BTreeSet::from_iter(found), expected);
        }
    }
}
