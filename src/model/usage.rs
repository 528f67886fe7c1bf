//! What an agent has used, summarised. A snapshot stores it in this shape, so every source of usage ends here.
//!
//! CPU is in millicores, and memory in bytes.

use std::borrow::Cow;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::kind::Kind;
use super::object::is_default;
use super::resources::{CPU, MEMORY};

/// No server knows this kind. It exists only in snapshots.
pub const AGENT_USAGE: Kind = Kind {
    api_version: Cow::Borrowed("kubectl-nodeagent/v1"),
    name: Cow::Borrowed("AgentUsage"),
    plural: Cow::Borrowed("agentusages"),
    namespaced: true,
};
/// Version 2 added what tells the causes apart. All of that may be missing, so version 1 is read in the same way.
pub const VERSION: u32 = 2;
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

/// The ways to tell page cache from the rest of the working set, best first.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CacheSeries {
    /// The working set less the active file pages. This is exact.
    ActiveFile,
    /// The usage less the cache. This leaves out tmpfs.
    UsageAndCache,
    /// The working set less the cache. This leaves out tmpfs, and takes off the inactive pages a second time.
    Cache,
    /// RSS. This leaves out tmpfs and the kernel's memory, such as BPF maps.
    Rss,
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
    /// Whether the kubelets were read once, so that there is a [`Lifetime`] for each container and no history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_from_kubelets: bool,
    /// What [`ContainerUsage::without_cache`] was worked out from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_series: Option<CacheSeries>,
    /// What could not be told, for lack of a series, such as `page cache`.
    #[serde(default)]
    pub unknown: Vec<String>,
    /// What is known of the nodes that have left the cluster.
    #[serde(default)]
    pub past_nodes: Vec<PastNode>,
    #[serde(default)]
    pub prices: Vec<NodePrices>,
    /// Why the data may be incomplete.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The last change of its sizes, if one was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<SizeChange>,
}

/// Where a change of sizes was found.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeSource {
    /// The revisions that our own commands keep.
    History,
    /// The requests and limits that the store has of its pods.
    Store,
    /// The ControllerRevisions of its DaemonSets.
    DaemonSet,
    Policy,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeChange {
    pub at: Timestamp,
    pub found_in: ChangeSource,
    /// What the earlier sizes would reserve on today's nodes.
    pub reserved_before: Option<PerResource<i64>>,
    /// How many containers had an OOM kill as their last exit.
    pub killed_before: Option<u32>,
    pub before: Option<Stretch>,
    pub after: Option<Stretch>,
}

/// What a store has of an agent on one side of a change.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stretch {
    pub hours: f64,
    pub oom_kills: Option<u32>,
    pub throttled: Option<f64>,
    pub above_request: PerResource<Option<f64>>,
}

impl AgentUsage {
    pub fn new(source: String, window: Window, percentile: f64, containers: Vec<ContainerUsage>) -> Self {
        let (is_from_kubelets, cache_series, unknown, past_nodes, prices, warnings, change) = Default::default();
        Self {
            source,
            window,
            percentile,
            containers,
            is_from_kubelets,
            cache_series,
            unknown,
            past_nodes,
            prices,
            warnings,
            change,
        }
    }
}

/// One container of one pod, present or past.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerUsage {
    pub pod: String,
    pub container: String,
    /// Empty if it is not known.
    pub node: String,
    /// As the store names it. Empty if it is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub image: String,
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
    #[serde(skip_serializing_if = "is_default")]
    pub restarts: u32,
    /// Exits by SIGKILL that the runtime did not report as OOM kills.
    #[serde(skip_serializing_if = "is_default")]
    pub suspected_kills: u32,
    /// With this, each period has the average of CPU and the present working set.
    #[serde(skip_serializing_if = "is_default")]
    pub lifetime: Option<Lifetime>,

    // The rest is costly to read, so only a container that raises the question has it.
    /// The peak of memory in each period, without the page cache.
    #[serde(skip_serializing_if = "is_default")]
    pub without_cache: Vec<Option<f64>>,
    /// The least by which the working set of the settled container was above its RSS.
    #[serde(skip_serializing_if = "is_default")]
    pub least_outside_rss: Option<f64>,
    /// The share of the last period in which all of its tasks waited for memory.
    #[serde(skip_serializing_if = "is_default")]
    pub memory_stalled: Option<f64>,
    /// By period, for those in which it may have started.
    #[serde(skip_serializing_if = "is_default")]
    pub settled: Vec<Settled>,
    #[serde(skip_serializing_if = "is_default")]
    pub trace: Option<Trace>,
}

impl ContainerUsage {
    /// The highs of the periods that have one, oldest first.
    pub fn highs<'a>(&'a self, resource: &'a str) -> impl DoubleEndedIterator<Item = f64> + 'a {
        self.periods.iter().filter_map(|period| *period.high.get(resource))
    }

    pub fn peak(&self) -> Option<f64> {
        self.highs(MEMORY).reduce(f64::max)
    }

    pub fn slots(&self) -> u32 {
        self.periods.iter().map(|period| period.seen.count_ones()).sum()
    }
}

/// What a kubelet knows of a running container's memory, beside its working set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lifetime {
    /// The highest usage since it started. Under cgroup v2, a kernel before 5.19 does not keep it.
    pub peak: Option<f64>,
    /// The present usage, which includes all page cache.
    pub usage: f64,
    /// The page cache and the files in tmpfs.
    pub cache: Option<f64>,
    pub active_file: Option<f64>,
}

/// The highs of a period without the first minutes after each start. They are `None` if it never got past those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settled {
    pub period: usize,
    pub high: PerResource<Option<f64>>,
    pub without_cache: Option<f64>,
}

/// A container's memory at even steps, oldest first. It is without the page cache where that was read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Trace {
    pub step_seconds: u32,
    pub memory: Vec<f64>,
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
