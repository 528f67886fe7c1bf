//! What requests cost.

use std::collections::BTreeMap;

use crate::model::usage::{NodePrices, PerResource};

/// US dollars for a core and for a GiB, for an hour. These are OpenCost's defaults, from GCP's us-central1 in 2024.
pub const DEFAULT_PRICES: PerResource<f64> = PerResource { cpu: 0.031611, memory: 0.004237 };
pub const HOURS_PER_MONTH: f64 = 730.0;
const GIBIBYTE: f64 = (1u64 << 30) as f64;

pub struct Prices<'a> {
    given: PerResource<Option<f64>>,
    by_node: BTreeMap<&'a str, PerResource<Option<f64>>>,
}

impl<'a> Prices<'a> {
    /// A price that the user has `given` wins over the store's, and that one over the default.
    pub fn new(given: PerResource<Option<f64>>, stored: &'a [NodePrices]) -> Self {
        Self { given, by_node: stored.iter().map(|prices| (prices.node.as_str(), prices.hourly)).collect() }
    }

    pub fn monthly(&self, node: &str, requests: PerResource<i64>) -> f64 {
        let hourly = PerResource::from_fn(|resource| {
            let stored = self.by_node.get(node).and_then(|prices| *prices.get(resource));
            self.given.get(resource).or(stored).unwrap_or(*DEFAULT_PRICES.get(resource))
        });
        (requests.cpu as f64 / 1000.0 * hourly.cpu + requests.memory as f64 / GIBIBYTE * hourly.memory)
            * HOURS_PER_MONTH
    }
}
