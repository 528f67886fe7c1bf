//! The cluster as a run knows it, kept fresh at a cost that suits its size.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::calc::rebalance::WorkloadPlan;
use crate::cluster::Cluster;
use crate::model::pod::Pod;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::source::Source;

/// A run spends at most one part in this many on reading the whole cluster again.
const READING_SHARE: u32 = 10;

pub struct View {
    pub snapshot: Snapshot,
    queries: Vec<Query>,
    fresh_until: Instant,
}

fn fresh_until(reading: Duration) -> Instant {
    Instant::now() + reading * READING_SHARE
}

impl View {
    pub async fn read(source: &Source, queries: Vec<Query>) -> Result<Self> {
        let start = Instant::now();
        let snapshot = source.read(&queries).await?;
        Ok(Self { snapshot, queries, fresh_until: fresh_until(start.elapsed()) })
    }

    pub async fn refresh(&mut self, cluster: &Cluster) -> Result<()> {
        let start = Instant::now();
        if start >= self.fresh_until {
            self.snapshot = cluster.read(&self.queries).await?;
            self.fresh_until = fresh_until(start.elapsed());
        }
        Ok(())
    }

    /// Takes in a newer reading of the pods that a workload selects.
    pub fn update(&mut self, plan: &WorkloadPlan, pods: &[Pod]) {
        self.snapshot.pods.retain(|pod| *pod.namespace != plan.namespace || !plan.selector.matches(&pod.labels));
        self.snapshot.pods.extend_from_slice(pods);
    }
}
