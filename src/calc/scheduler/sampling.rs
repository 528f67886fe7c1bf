//! On a large cluster the scheduler scores only a stretch of its ring of nodes, and where that starts is private.

use std::collections::BTreeMap;

use super::NodeId;
use super::topology::BETA_LABELS;
use crate::model::node::Node;

const ALWAYS_SCORED: usize = 100;

pub struct Rings {
    /// A scheduler lists the nodes by name when it starts, and appends those that join later.
    orders: Vec<Vec<NodeId>>,
    /// How many feasible nodes it finds before it stops. Upstream: `numFeasibleNodesToFind`.
    pub stretch: usize,
}

impl Rings {
    pub fn new(nodes: &[Node]) -> Self {
        let by_name: Vec<NodeId> = (0..nodes.len()).collect();
        let mut by_age = by_name.clone();
        by_age.sort_by_key(|node| nodes[*node].created);
        let mut orders = vec![across_zones(nodes, &by_name), across_zones(nodes, &by_age)];
        orders.dedup();
        let percent = 50usize.saturating_sub(nodes.len() / 125).max(5);
        Self { orders, stretch: (nodes.len() * percent / 100).max(ALWAYS_SCORED) }
    }

    /// The feasible nodes that have the highest total of some stretch, best first.
    pub fn winners(&self, feasible: &[NodeId], totals: &[i64]) -> Vec<NodeId> {
        let scored = feasible.iter().copied().zip(totals.iter().copied());
        if feasible.len() <= self.stretch {
            let best = totals.iter().copied().max();
            return scored.filter(|(_, total)| Some(*total) == best).map(|(node, _)| node).collect();
        }
        let mut total_of = vec![None; self.orders[0].len()];
        scored.for_each(|(node, total)| total_of[node] = Some(total));
        let mut winners = Vec::new();
        for order in &self.orders {
            let ring = order.iter().filter_map(|node| Some((*node, total_of[*node]?))).collect();
            winners.extend(best_of_some_stretch(ring, self.stretch));
        }
        winners.sort_unstable_by_key(|node| (std::cmp::Reverse(total_of[*node]), *node));
        winners.dedup();
        winners
    }
}

/// One node from each zone in turn. Upstream: `nodeTree.list`.
fn across_zones(nodes: &[Node], arrivals: &[NodeId]) -> Vec<NodeId> {
    let mut zones = BTreeMap::new();
    let turns = arrivals.iter().map(|id| {
        let zone = BETA_LABELS.map(|(beta, stable)| nodes[*id].label(beta).or(nodes[*id].label(stable)));
        let next = zones.len();
        let (position, seen) = zones.entry(zone).or_insert((next, 0usize));
        *seen += 1;
        (*seen, *position, *id)
    });
    let mut turns: Vec<_> = turns.collect();
    turns.sort_unstable();
    turns.into_iter().map(|(_, _, id)| id).collect()
}

/// A node wins a stretch if one fits between the nearest better nodes on its two sides.
fn best_of_some_stretch(mut ring: Vec<(NodeId, i64)>, stretch: usize) -> Vec<NodeId> {
    // With a best node last, no such gap wraps around.
    let top = (0..ring.len()).max_by_key(|place| ring[*place].1).unwrap_or_default();
    ring.rotate_left(top + 1);
    let best = ring[ring.len() - 1].1;
    let (mut winners, mut unbeaten) = (Vec::new(), Vec::<(usize, usize)>::new());
    for (place, (node, total)) in ring.iter().enumerate() {
        while let Some((beaten, gap_start)) = unbeaten.pop_if(|(earlier, _)| ring[*earlier].1 < *total) {
            if place - gap_start >= stretch {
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
    fn the_stretch_grows_with_the_cluster_as_upstream() {
        for (nodes, stretch) in [(10, 100), (200, 100), (250, 120), (500, 230), (1000, 420), (5000, 500)] {
            assert_eq!(Rings::new(&vec![Node::default(); nodes]).stretch, stretch, "{nodes}");
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn the_winners_are_those_found_by_trying_every_start(totals in prop::collection::vec(0..6i64, 8..30), stretch in 1..8usize) {
            let mut expected = BTreeSet::new();
            for start in 0..totals.len() {
                let seen = (start..start + stretch).map(|place| place % totals.len());
                let best = seen.clone().map(|node| totals[node]).max();
                expected.extend(seen.filter(|node| Some(totals[*node]) == best));
            }
            let found = best_of_some_stretch(totals.into_iter().enumerate().collect(), stretch);
            prop_assert_eq!(BTreeSet::from_iter(found), expected);
        }
    }
}
