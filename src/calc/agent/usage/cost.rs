//! What requests cost.

use std::collections::{BTreeMap, BTreeSet};

use super::nodes::{PodSize, pod_requests};
use super::report::{CostChange, rounded};
use super::sizes::Sizer;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::resources::CPU;
use crate::model::usage::{NodePrices, PerResource};

/// US dollars for a core and for a GiB, for an hour. These are OpenCost's defaults, from GCP's us-central1 in 2024.
pub const DEFAULT_PRICES: PerResource<f64> = PerResource { cpu: 0.031611, memory: 0.004237 };
pub const HOURS_PER_MONTH: f64 = 730.0;
const GIBIBYTE: f64 = (1u64 << 30) as f64;

pub struct Costs<'a> {
    sizer: &'a Sizer<'a>,
    by_node: BTreeMap<&'a str, PerResource<Option<f64>>>,
}

impl<'a> Costs<'a> {
    pub fn new(sizer: &'a Sizer<'a>, stored: &'a [NodePrices]) -> Self {
        Self { sizer, by_node: stored.iter().map(|prices| (prices.node.as_str(), prices.hourly)).collect() }
    }

    /// A price that the user has given wins over the store's, and that one over the default.
    fn monthly(&self, node: &str, resource: &str, amount: i64) -> f64 {
        let stored = self.by_node.get(node).and_then(|prices| *prices.get(resource));
        let hourly = self.sizer.options.prices.get(resource).or(stored).unwrap_or(*DEFAULT_PRICES.get(resource));
        amount as f64 / if resource == CPU { 1000.0 } else { GIBIBYTE } * hourly * HOURS_PER_MONTH
    }

    /// More memory counts as ending kills on each size of node that has had one.
    pub fn change(&self, from: &[Option<PodSize>], to: &[Option<PodSize>]) -> CostChange {
        let Sizer { agent, nodes, needs, .. } = self.sizer;
        let was_killed = |node: &usize| needs.iter().any(|needs| needs.memory.readings[*node].killed_at.is_some());
        let killed: BTreeSet<_> = (0..nodes.all.len()).filter(was_killed).map(|node| nodes.all[node].size).collect();
        let [mut saving, mut ending_kills, mut other_growth] = [0.0; 3];
        for (index, resource) in nodes.live().flat_map(|node| SIZED_RESOURCES.map(|resource| (node, resource))) {
            let [from, to] = [from, to].map(|sizes| *pod_requests(agent, &sizes[index]).get(resource));
            let node = &nodes.all[index];
            match self.monthly(&node.name, resource, to.saturating_sub(from)) {
                change @ ..0.0 => saving -= change,
                change if resource != CPU && killed.contains(&node.size) => ending_kills += change,
                change => other_growth += change,
            }
        }
        CostChange { saving: rounded(saving), ending_kills: rounded(ending_kills), other_growth: rounded(other_growth) }
    }
}
