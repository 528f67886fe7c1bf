//! Nodes grouped by the value of a label, and sums over those groups.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::model::node::Node;

/// An index into the snapshot's nodes.
pub type NodeId = usize;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
/// The deprecated region and zone labels, each with the label that replaced it.
pub const BETA_LABELS: [(&str, &str); 2] =
    [("failure-domain.beta.kubernetes.io/region", REGION), ("failure-domain.beta.kubernetes.io/zone", ZONE)];

pub struct Topology {
    pub key: String,
    domain_of: Vec<Option<u32>>,
    /// The number of nodes in each domain.
    sizes: Vec<u32>,
}

impl Topology {
    pub fn new(key: &str, nodes: &[Node]) -> Self {
        let mut numbers = FxHashMap::default();
        let domain_of = nodes.iter().map(|node| {
            let next = numbers.len() as u32;
            Some(*numbers.entry(node.label(key)?).or_insert(next))
        });
        let domain_of: Vec<_> = domain_of.collect();
        let mut sizes = vec![0; numbers.len()];
        for domain in domain_of.iter().flatten() {
            sizes[*domain as usize] += 1;
        }
        Self { key: key.to_owned(), domain_of, sizes }
    }

    /// Returns None for a node without the label.
    pub fn domain(&self, node: NodeId) -> Option<usize> {
        self.domain_of[node].map(|domain| domain as usize)
    }

    /// Whether the node has a domain to itself.
    pub fn is_alone(&self, node: NodeId) -> bool {
        self.domain(node).is_some_and(|domain| self.sizes[domain] == 1)
    }
}

/// A sum for each domain of a topology.
pub struct DomainCounts<'a> {
    pub topology: &'a Topology,
    pub sums: Vec<i64>,
}

impl<'a> DomainCounts<'a> {
    pub fn new(topology: &'a Rc<Topology>) -> Self {
        Self { topology, sums: vec![0; topology.sizes.len()] }
    }

    pub fn add(&mut self, nodes: impl Iterator<Item = NodeId>, amount: i64) {
        for domain in nodes.filter_map(|node| self.topology.domain(node)) {
            self.sums[domain] += amount;
        }
    }

    pub fn at(&self, node: NodeId) -> Option<i64> {
        self.topology.domain(node).map(|domain| self.sums[domain])
    }
}
