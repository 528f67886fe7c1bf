//! What each node has left, and how that scores. Upstream: NodeResourcesFit and NodeResourcesBalancedAllocation.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::amounts::Amounts;
use super::topology::NodeId;
use super::version::Version;
use crate::model::node::Node;

/// A node's score, or a sum of its weighted scores. It is negative for a node that cannot take the pod.
pub type Score = i16;
/// No sum of scores makes up for this, and two of it do not overflow.
pub const INFEASIBLE: Score = Score::MIN / 2;

/// The scores of one set of requests on each node. Workloads with equal requests share them.
struct Remembered {
    with_transients: Vec<Score>,
    /// This is filled in only for the nodes that have transient pods.
    without_transients: Vec<Score>,
    /// How many of the changes the scores include.
    changes_seen: usize,
}

pub struct Room {
    pub version: Version,
    pub allocatable: Vec<Amounts>,
    /// What all the pods on each node request, including transient ones.
    requested: Vec<Amounts>,
    requested_by_stable: Vec<Amounts>,
    pub nodes_with_transients: Vec<NodeId>,
    /// The nodes that moves have changed, in order, and the place of each node's last entry.
    changes: Vec<NodeId>,
    last_change: Vec<usize>,
    remembered: RefCell<FxHashMap<Amounts, Remembered>>,
}

impl Room {
    pub fn new(nodes: &[Node], version: Version) -> Self {
        Self {
            version,
            allocatable: nodes.iter().map(|node| Amounts::of(&node.allocatable)).collect(),
            requested: vec![Amounts::default(); nodes.len()],
            requested_by_stable: vec![Amounts::default(); nodes.len()],
            nodes_with_transients: Vec::new(),
            changes: Vec::new(),
            last_change: vec![0; nodes.len()],
            remembered: RefCell::default(),
        }
    }

    /// All pods must be added before any scores are asked for.
    pub fn add_pod(&mut self, node: NodeId, pod: &Amounts, is_transient: bool) {
        if !is_transient {
            self.requested_by_stable[node].add(pod);
        } else if !self.has_transients(node) {
            self.nodes_with_transients.push(node);
        }
        self.requested[node].add(pod);
    }

    pub fn assume_move(&mut self, source: NodeId, evicted: &Amounts, target: NodeId, replacement: &Amounts) {
        for requested in [&mut self.requested, &mut self.requested_by_stable] {
            requested[source].remove(evicted);
            requested[target].add(replacement);
        }
        for node in [source, target] {
            self.last_change[node] = self.changes.len();
            self.changes.push(node);
        }
    }

    fn has_transients(&self, node: NodeId) -> bool {
        self.requested[node].pods != self.requested_by_stable[node].pods
    }

    pub fn requested(&self, node: NodeId, transients_gone: &dyn Fn(NodeId) -> bool) -> &Amounts {
        let are_gone = self.has_transients(node) && transients_gone(node);
        if are_gone { &self.requested_by_stable[node] } else { &self.requested[node] }
    }

    /// Returns the sum of the two scores, each of which has the weight 1.
    pub fn score(&self, pod: &Amounts, node: NodeId, requested: &Amounts) -> Score {
        let allocatable = &self.allocatable[node];
        if pod.fits(allocatable, requested).is_err() {
            return INFEASIBLE;
        }
        (pod.least_allocated(allocatable, requested) + pod.balanced_allocation(allocatable, requested, self.version))
            as Score
    }

    /// Returns the score of each node. Only those that changed since the last call with these requests are worked out.
    pub fn scores(&self, pod: &Amounts, transients_gone: &dyn Fn(NodeId) -> bool) -> Vec<Score> {
        let update = |known: &mut Remembered, node: NodeId| {
            known.with_transients[node] = self.score(pod, node, &self.requested[node]);
            if self.has_transients(node) {
                known.without_transients[node] = self.score(pod, node, &self.requested_by_stable[node]);
            }
        };
        let mut remembered = self.remembered.borrow_mut();
        let known = remembered.entry(pod.clone()).or_insert_with(|| {
            let (nodes, changes_seen) = (self.allocatable.len(), self.changes.len());
            let mut new =
                Remembered { with_transients: vec![0; nodes], without_transients: vec![0; nodes], changes_seen };
            (0..nodes).for_each(|node| update(&mut new, node));
            new
        });
        for (place, node) in self.changes.iter().enumerate().skip(known.changes_seen) {
            if self.last_change[*node] == place {
                update(known, *node);
            }
        }
        known.changes_seen = self.changes.len();
        let mut scores = known.with_transients.clone();
        for node in self.nodes_with_transients.iter().filter(|node| transients_gone(**node)) {
            scores[*node] = known.without_transients[*node];
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::fixtures::{self, seeded};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn remembered_scores_follow_the_moves(moves in prop::collection::vec((0..4usize, 0..4usize, 0..3usize), 1..12)) {
            let nodes = ["1", "2", "3", "4"].map(|cpu| fixtures::node(cpu, cpu, "8Gi", json!({})));
            let pods = ["100m", "300m", "900m"].map(|cpu| {
                let pod = fixtures::pod(json!({"spec": {"containers": [{"resources": {"requests": {"cpu": cpu}}}]}}));
                Amounts::of_pod(&pod.spec, &pod.effective().requests)
            });
            let mut room = Room::new(&nodes, Version::NEWEST_MODELLED);
            for node in [1, 1, 2] {
                room.add_pod(node, &pods[1], true);
            }
            for (source, target, pod) in moves {
                let (pod, is_gone) = (&pods[pod], |node| node != source);
                let fresh: Vec<_> = (0..4).map(|node| room.score(pod, node, room.requested(node, &is_gone))).collect();
                prop_assert_eq!(room.scores(pod, &is_gone), fresh);
                room.assume_move(source, pod, target, pod);
            }
        }
    }
}
