//! What an agent has used, summarised. A snapshot stores it in this shape, so every source of usage ends here.
//!
//! CPU is in millicores, and memory in bytes.

use std::borrow::Cow;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::kind::Kind;
use super::resources::{CPU, MEMORY};

/// No server knows this kind. It exists only in snapshots.
pub const AGENT_USAGE: Kind = Kind {
    api_version: Cow::Borrowed("kubectl-nodeagent/v1"),
    name: Cow::Borrowed("AgentUsage"),
    plural: Cow::Borrowed("agentusages"),
    namespaced: true,
};
pub const VERSION: u32 = 1;
/// A period is divided into this many slots, to say when in it a container was seen.
pub const SLOTS: u32 = 24;
const FEWEST_PERIODS: u64 = 4;
pub const MOST_PERIODS: usize = 14;

/// One value for CPU and one for memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct PerResource<T> {
    pub cpu: T,
    pub memory: T,
}

impl<T> PerResource<T> {
    pub fn from_fn(mut of: impl FnMut(&'static str) -> T) -> Self {
        Self { cpu: of(CPU), memory: of(MEMORY) }
    }

    pub fn get(&self, resource: &str) -> &T {
        if resource == CPU { &self.cpu } else { &self.memory }
    }

    pub fn get_mut(&mut self, resource: &str) -> &mut T {
        if resource == CPU { &mut self.cpu } else { &mut self.memory }
    }
}

/// The time that was looked at, as equal periods of about a day.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub end: Timestamp,
    pub periods: usize,
    pub period_seconds: u32,
}

impl Window {
    pub fn ending(end: Timestamp, length: Duration) -> Self {
        let periods = (length.as_secs() / 86_400).clamp(FEWEST_PERIODS, MOST_PERIODS as u64);
        let slot_seconds = (length.as_secs() / periods / u64::from(SLOTS)).max(1) as u32;
        Self { end, periods: periods as usize, period_seconds: slot_seconds * SLOTS }
    }

    pub fn seconds(&self) -> i64 {
        i64::from(self.period_seconds) * self.periods as i64
    }

    pub fn hours(&self) -> f64 {
        self.seconds() as f64 / 3600.0
    }

    /// When a period ends, in seconds since 1970. The oldest period has the index 0.
    pub fn end_of(&self, period: usize) -> i64 {
        self.end.as_second() - i64::from(self.period_seconds) * (self.periods - 1 - period) as i64
    }

    /// How many hours these periods' [`Period::seen`] stand for.
    pub fn hours_seen(&self, seen: &[u32]) -> f64 {
        let slots: u32 = seen.iter().map(|slots| slots.count_ones().min(SLOTS)).sum();
        f64::from(slots) * f64::from(self.period_seconds) / f64::from(SLOTS) / 3600.0
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentUsage {
    /// Where it was read, such as `Prometheus at monitoring/prometheus:9090`.
    pub source: String,
    pub window: Window,
    /// Which percentile of CPU usage the periods hold, from 0 to 100.
    pub percentile: f64,
    pub containers: Vec<ContainerUsage>,
    /// What is known of the nodes that have left the cluster.
    #[serde(default)]
    pub past_nodes: Vec<PastNode>,
    #[serde(default)]
    pub prices: Vec<NodePrices>,
    /// Why the data may be incomplete.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// One container of one pod, present or past.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerUsage {
    pub pod: String,
    pub container: String,
    /// Empty if it is not known.
    pub node: String,
    /// One for each period of the window, oldest first.
    pub periods: Vec<Period>,
    /// The median in the last period.
    pub typical: PerResource<Option<f64>>,
    /// The percentile of CPU usage over the whole window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_in_window: Option<f64>,
    pub oom_kills: u32,
    /// The memory limit under which it was killed, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub killed_at: Option<f64>,
    /// The share of its CFS periods in which it was throttled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throttled: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Period {
    /// A bit for each slot in which the container was running. A bit means the same time for every container.
    pub seen: u32,
    /// The percentile of CPU usage, and the peak of the working set.
    pub high: PerResource<Option<f64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PastNode {
    pub name: String,
    pub instance_type: String,
    pub allocatable: PerResource<Option<f64>>,
    pub capacity: PerResource<Option<f64>>,
}

/// What a core and a GiB cost on one node, for an hour.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct NodePrices {
    pub node: String,
    pub hourly: PerResource<Option<f64>>,
}
