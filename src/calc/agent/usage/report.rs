//! The recommendation for one agent, as `-o json` prints it. CPU is in millicores, and memory in bytes.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde::Serialize;

use crate::calc::agent::rules::config::{Config, Via};
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{ChangeSource, PerResource};

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// It is killed, throttled or waits for memory.
    Starved,
    Leaking,
    /// It has not come to harm, but is above its request or could reach its limit.
    Undersized,
    Oversized,
    TooLittleData,
    Fine,
    Skipped,
}

impl Verdict {
    pub fn text(self) -> &'static str {
        match self {
            Self::Starved => "starved",
            Self::Leaking => "leaking",
            Self::Undersized => "undersized",
            Self::Oversized => "oversized",
            Self::TooLittleData => "too little data",
            Self::Fine => "fine",
            Self::Skipped => "skipped",
        }
    }
}

/// Where a need comes from, from the best known to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Basis {
    Measured,
    /// There is too little history, so it comes from other nodes.
    Estimated,
    /// Kills or throttling hide it, so it comes from the healthy nodes.
    CutOff,
    /// Kills or throttling hide it, and the healthy nodes do not explain them.
    Guessed,
}

/// Why a container's usage is not simply its need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Cache,
    Startup,
    Leader,
    Upgrade,
    Leak,
    FillsLimit,
    /// A kubelet's peak, of which it is not known whether it was a start.
    PastPeak,
}

impl Cause {
    pub fn text(self) -> &'static str {
        match self {
            Self::Cache => "page cache",
            Self::Startup => "start-up peak",
            Self::Leader => "leader",
            Self::Upgrade => "new version",
            Self::Leak => "leak",
            Self::FillsLimit => "fills its limit",
            Self::PastPeak => "past peak",
        }
    }
}

/// A cause in one container.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub cause: Cause,
    pub container: String,
    pub evidence: String,
    /// What to do, where that is not a change of size.
    pub remedy: Option<String>,
}

/// What `--lower-limits` would give a Guaranteed agent, whose requests fall only with its limits.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WithLowerLimits {
    pub recommended: PerResource<i64>,
    pub monthly_cost_change: f64,
}

/// The parts of a change in the monthly cost. None is negative.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CostChange {
    /// From the requests that fall.
    pub saving: f64,
    /// More memory on the sizes of node that have had kills.
    pub ending_kills: f64,
    pub other_growth: f64,
}

impl CostChange {
    pub fn net(self) -> f64 {
        rounded(self.ending_kills + self.other_growth - self.saving)
    }
}

/// What an agent that must have one size would get with a size for each group.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgainstGroups {
    pub group_by: String,
    pub groups: usize,
    pub recommended: PerResource<i64>,
    /// It is negative if one size reserves less, which it does by leaving nodes above their request.
    pub extra_monthly_cost: f64,
    pub nodes_above_request: usize,
}

/// How the agent has fared before and after the last change of its sizes.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SinceChange {
    pub at: Timestamp,
    pub found_in: ChangeSource,
    pub too_early: bool,
    pub before: Outcome,
    pub after: Outcome,
}

/// What is not known is `None`.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// On today's nodes.
    pub reserved: Option<PerResource<i64>>,
    /// How much history the next four figures are from.
    pub hours: f64,
    pub oom_kills: Option<u32>,
    pub oom_kills_per_day: Option<f64>,
    /// The share of CFS periods, on average over the containers that have a CPU limit.
    pub throttled: Option<f64>,
    /// The share of the time.
    pub above_request: PerResource<Option<f64>>,
    /// How many containers had an OOM kill as their last exit. This needs no store.
    pub killed_containers: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub namespace: String,
    pub name: String,
    pub verdict: Verdict,
    pub reason: String,
    pub causes: Vec<Cause>,
    pub nodes: usize,
    pub hours: f64,
    pub oom_kills: u32,
    /// The sum of its pods' requests.
    pub reserved: PerResource<i64>,
    /// `None` if there is too little data, or the agent is skipped.
    pub recommended: Option<PerResource<i64>>,
    pub monthly_cost_change: Option<f64>,
    /// The label to split by. It is `None` for one size.
    pub group_by: Option<String>,
    pub bands: Vec<i64>,
    /// The method that suits this agent and this cluster.
    pub via: Via,
    /// Whether a size differs from the previous config's, or without one from what is installed.
    pub needs_action: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recommendation {
    #[serde(flatten)]
    pub summary: Summary,
    pub findings: Vec<Finding>,
    pub with_lower_limits: Option<WithLowerLimits>,
    pub against_groups: Option<AgainstGroups>,
    pub cost: CostChange,
    pub since_change: Option<SinceChange>,
    /// Sentences that say why it is split as it is, or not at all.
    pub layout: Vec<String>,
    pub containers: Vec<ContainerReport>,
    pub backtest: Option<Backtest>,
    pub warnings: Vec<String>,
    /// Its section of the config. It has none if it should stay as it is installed.
    #[serde(skip)]
    pub section: Option<Config>,
    #[serde(skip)]
    pub is_sized_in_git: bool,
    /// What the sizes take of each node's free room.
    #[serde(skip)]
    pub growth: Vec<(String, PerResource<i64>)>,
}

impl Recommendation {
    /// By verdict, then by kills, then by how much its cost would change.
    pub fn worst_first(a: &Self, b: &Self) -> Ordering {
        let (a, b) = (&a.summary, &b.summary);
        let change = |summary: &Summary| summary.monthly_cost_change.unwrap_or(0.0).abs();
        a.verdict.cmp(&b.verdict).then(b.oom_kills.cmp(&a.oom_kills)).then(change(b).total_cmp(&change(a)))
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ContainerReport {
    pub name: String,
    /// The config's request for a type of node that joins later, where that grows with the node.
    pub formula: PerResource<Option<String>>,
    pub groups: Vec<Evidence>,
    /// The same evidence for each size of node.
    pub node_sizes: Vec<Evidence>,
    /// One for each of `node_sizes`.
    #[serde(skip)]
    pub over_time: Vec<PerResource<Highs>>,
}

/// The high of each period of the window, oldest first.
#[derive(Clone, Debug)]
pub struct Highs {
    pub measured: Vec<Option<f64>>,
    /// What the causes leave of it.
    pub needed: Vec<Option<f64>>,
}

/// One container on some nodes.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The group's name, or the size of the nodes.
    pub name: String,
    pub nodes: usize,
    /// This includes pods that no longer exist.
    pub pods: usize,
    pub hours: f64,
    pub oom_kills: u32,
    pub cpu: Amounts,
    pub memory: Amounts,
}

/// Where the nodes differ, each amount is the highest among them. `typical` is the median.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Amounts {
    pub typical: Option<i64>,
    /// The percentile of CPU usage, or the peak of memory.
    pub high: Option<i64>,
    pub basis: Option<Basis>,
    pub request: Option<i64>,
    pub limit: Option<i64>,
    pub recommended_request: Option<i64>,
    pub recommended_limit: Option<i64>,
}

impl Evidence {
    pub fn get(&self, resource: &str) -> &Amounts {
        PerResource { cpu: &self.cpu, memory: &self.memory }.get(resource)
    }
}

/// How sizes from the earlier part of the window would have done in the rest. It counts containers on nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    pub fitted_hours: f64,
    pub checked_hours: f64,
    pub containers: usize,
    pub above_request: PerResource<usize>,
    pub above_memory_limit: usize,
    /// These were killed or throttled, so what they would have used is not known. They are not among `containers`.
    pub cut_off: usize,
}

impl Backtest {
    pub fn plus(self, other: Self) -> Self {
        Self {
            fitted_hours: self.fitted_hours.max(other.fitted_hours),
            checked_hours: self.checked_hours.max(other.checked_hours),
            containers: self.containers + other.containers,
            above_request: PerResource::from_fn(|resource| {
                self.above_request.get(resource) + other.above_request.get(resource)
            }),
            above_memory_limit: self.above_memory_limit + other.above_memory_limit,
            cut_off: self.cut_off + other.cut_off,
        }
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub reserved: PerResource<i64>,
    /// An agent without a recommendation counts with what it reserves now.
    pub recommended: PerResource<i64>,
    pub monthly_cost_change: f64,
    pub cost: CostChange,
}

impl Total {
    pub fn of(recommendations: &[Recommendation]) -> Self {
        let summaries = || recommendations.iter().map(|recommendation| &recommendation.summary);
        let sum = |of: fn(&Summary) -> PerResource<i64>| {
            PerResource::from_fn(|resource| {
                summaries().map(|summary| *of(summary).get(resource)).fold(0, i64::saturating_add)
            })
        };
        let cost = |part: fn(&CostChange) -> f64| rounded(recommendations.iter().map(|one| part(&one.cost)).sum());
        Self {
            cost: CostChange {
                saving: cost(|cost| cost.saving),
                ending_kills: cost(|cost| cost.ending_kills),
                other_growth: cost(|cost| cost.other_growth),
            },
            reserved: sum(|summary| summary.reserved),
            recommended: sum(|summary| summary.recommended.unwrap_or(summary.reserved)),
            monthly_cost_change: rounded(summaries().filter_map(|summary| summary.monthly_cost_change).sum()),
        }
    }
}

/// Rounds to two decimals, and never to a negative zero.
pub fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

/// Such as `1.5 CPU and 3.2Gi`.
pub fn in_words(amounts: PerResource<i64>) -> String {
    format!("{} CPU and {}", approximate(CPU, amounts.cpu), approximate(MEMORY, amounts.memory))
}
