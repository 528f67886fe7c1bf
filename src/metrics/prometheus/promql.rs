//! The queries. Each takes the highest value among a container's series and never their sum, because a restart, a
//! second scrape job and a second replica of the store each repeat them.

use super::selection::Selection;
use crate::calc::agent::usage::causes::startup;
use crate::calc::agent::usage::change::in_store::Side;
use crate::model::pod::{KILLED_BY_SIGNAL, OOM_KILLED};
use crate::model::usage::{CacheSeries, SLOTS};

pub const MEMORY_SERIES: &str = "container_memory_working_set_bytes";
pub const CPU_SERIES: &str = "container_cpu_usage_seconds_total";
const CONTAINER: &str = "namespace,pod,container";
/// The labels in which the common stacks name a series' node.
const NODE: &str = "node,kubernetes_io_hostname,instance";
const INSTANCE_TYPE: &str = "node_kubernetes_io_instance_type,beta_kubernetes_io_instance_type";
const CLUSTER: &str = "cluster,cluster_name,cluster_id,k8s_cluster_name";
/// A percentile is taken from at least this many CPU rates.
const RATES_PER_PERIOD: u32 = 300;
/// The seconds between two of them. Each of these spreads them evenly over any cycle from five minutes to an hour, so
/// that they do not fall in step with a cron job.
const STEPS: [u32; 7] = [35, 71, 123, 253, 505, 1051, 1955];
/// A rate over more seconds than this would smear a burst over its neighbours, so it is taken from two samples alone.
const LONGEST_AVERAGE: u32 = 100;
/// Memory that takes two series to work out is sampled at steps of at most this many seconds.
const MEMORY_STEP: u32 = 120;
/// Exits are counted at steps of this many seconds. A container that keeps failing restarts no more often.
const EXIT_STEP: u32 = 300;
/// Sizes are looked at more closely in the last two days, at steps of this many seconds.
const RECENT_STEP: i64 = 3600;
const RECENT_LENGTH: i64 = 2 * 86_400;
const PRESENCE_MOMENTS: u64 = 14;

pub const RESTARTS_SERIES: &str = "kube_pod_container_status_restarts_total";
pub const RSS_SERIES: &str = "container_memory_rss";
pub const CACHE_SERIES: &str = "container_memory_cache";
pub const USAGE_SERIES: &str = "container_memory_usage_bytes";
pub const ACTIVE_FILE_SERIES: &str = "container_memory_total_active_file_bytes";

/// kube-state-metrics has the same series under two prefixes. Sidecars are among the init containers.
pub type Family = &'static str;
pub const CONTAINERS: Family = "kube_pod_container";
pub const INIT_CONTAINERS: Family = "kube_pod_init_container";

/// Which end of a series' values over time.
#[derive(Clone, Copy, Debug)]
pub enum Extreme {
    Lowest,
    Highest,
}

/// One question to the store. Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    /// Whether the store has the memory series now.
    HasUsage,
    /// At how many moments of the window it had them.
    HadUsage {
        window: u64,
        moments: u32,
    },
    /// At how many of a few moments in the window each pod has this series.
    Presence {
        series: &'static str,
        window: u64,
    },
    /// How many samples a typical CPU series has in a stretch of this length, at its best in the period.
    Samples {
        stretch: u32,
        period: u32,
    },
    /// This answer also says which node and which cluster each pod is in.
    MemoryPeak {
        period: u32,
    },
    CpuPercentile {
        period: u32,
        rate: u32,
        percentile: f64,
    },
    /// The sum of a bit for each slot of the period in which the container ran.
    Seen {
        period: u32,
    },
    TypicalMemory {
        period: u32,
    },
    TypicalCpu {
        period: u32,
        rate: u32,
    },
    Throttled {
        window: i64,
    },
    /// The highest of a few samples, which is cheap.
    Glimpse {
        series: &'static str,
        window: i64,
        period: u32,
    },
    PeakWithoutCache {
        cache: CacheSeries,
        period: u32,
    },
    LeastOutsideRss {
        window: i64,
    },
    MemoryStalled {
        period: u32,
    },
    SettledMemory {
        cache: Option<CacheSeries>,
        period: u32,
    },
    SettledCpu {
        period: u32,
        rate: u32,
        percentile: f64,
    },
    /// This is answered with many values for each container.
    Trace {
        cache: Option<CacheSeries>,
        length: i64,
        step: u32,
    },
    CpuTrace {
        rate: u32,
        length: i64,
        step: u32,
    },
    /// The last time at which each container had each of its `amounts`, or without any at which each pod was there.
    LastSeen {
        amounts: Option<(Family, Side)>,
        length: i64,
        step: i64,
    },
    /// Any one series of kube-state-metrics, with all its labels.
    AnyState {
        window: i64,
        period: u32,
    },
    Images {
        family: Family,
        window: i64,
    },
    Owners {
        window: i64,
    },
    /// Each reason that the last exit has had at some time.
    ExitReasons {
        family: Family,
        window: i64,
    },
    Restarts {
        family: Family,
        extreme: Extreme,
        window: i64,
    },
    /// The restarts at which the last exit was an OOM kill.
    Kills {
        family: Family,
        window: i64,
    },
    /// The restarts at which the last exit was by SIGKILL and no OOM kill.
    SuspectedKills {
        family: Family,
        window: i64,
    },
    MemoryLimit {
        family: Family,
        extreme: Extreme,
        window: i64,
    },
    /// The highest limit at the time of an OOM kill.
    LimitOfKills {
        family: Family,
        window: i64,
    },
    NodeOfPod {
        window: i64,
    },
    Allocatable {
        window: i64,
    },
    Capacity {
        window: i64,
        series: &'static str,
    },
    Price {
        series: &'static str,
    },
}

impl Query {
    /// Whether its answer is the union of the answers for any division of the pods.
    pub fn is_about_pods(self) -> bool {
        !matches!(
            self,
            Self::HasUsage
                | Self::HadUsage { .. }
                | Self::Samples { .. }
                | Self::AnyState { .. }
                | Self::Allocatable { .. }
                | Self::Capacity { .. }
                | Self::Price { .. }
        )
    }

    pub fn to_promql(self, selection: &Selection) -> String {
        let (memory, cpu) = (selection.of(MEMORY_SERIES), selection.of(CPU_SERIES));
        let [namespace, pod, container, node] =
            ["namespace", "pod", "container", "node"].map(|label| selection.label(label));
        let by = format!("{namespace},{pod},{container}");
        let over = |function: &str, series: &str, window: i64| {
            format!("max by ({by}) ({function}({}[{window}s]))", selection.of(series))
        };
        let extreme_of = |extreme: Extreme, series: String, window: i64| {
            let function = if matches!(extreme, Extreme::Lowest) { "min" } else { "max" };
            format!("{function} by ({by}) ({function}_over_time({series}[{window}s]))")
        };
        let rates_where = |rate: u32, condition: &str| {
            let function = if rate > LONGEST_AVERAGE { "irate" } else { "rate" };
            format!("(max by ({by}) ({function}({cpu}[{rate}s]){condition}))")
        };
        let rates = |rate: u32| rates_where(rate, "");
        // Each run of a container has series of its own, so one that had a sample a while ago has settled.
        let settled = |series: &str, seconds: u32| format!(" and {series} offset {}s", startup::SECONDS + seconds);
        let without = |cache: Option<CacheSeries>| match cache {
            None => memory.clone(),
            Some(CacheSeries::ActiveFile) => format!("({memory} - {})", selection.of(ACTIVE_FILE_SERIES)),
            Some(CacheSeries::UsageAndCache) => {
                format!("({} - {})", selection.of(USAGE_SERIES), selection.of(CACHE_SERIES))
            }
            Some(CacheSeries::Cache) => format!("({memory} - {})", selection.of(CACHE_SERIES)),
            Some(CacheSeries::Rss) => selection.of(RSS_SERIES),
        };
        let sampled_peak = |expression: String, period: u32| {
            let step = (period / SLOTS).clamp(1, MEMORY_STEP);
            format!("max_over_time((clamp_min(max by ({by}) ({expression}), 0))[{period}s:{step}s])")
        };
        let limits = |family: Family| selection.with("resource", ["memory"]).of(&format!("{family}_resource_limits"));
        match self {
            Self::HasUsage => format!("count({memory})"),
            Self::HadUsage { window, moments } => {
                format!("count_over_time(count({memory})[{window}s:{}s])", (window / u64::from(moments)).max(1))
            }
            Self::Presence { series, window } => {
                let pods = format!("max by ({namespace},{pod}) ({})", selection.of(series));
                format!("count_over_time({pods}[{window}s:{}s]) or {pods} * 0 + 1", window / PRESENCE_MOMENTS)
            }
            Self::Samples { stretch, period } => {
                format!(
                    "quantile(0.5, max_over_time(count_over_time({cpu}[{stretch}s])[{period}s:{}s]))",
                    period / SLOTS
                )
            }
            Self::MemoryPeak { period } => {
                format!(
                    "max by ({CONTAINER},image,{NODE},{INSTANCE_TYPE},{CLUSTER}) (max_over_time({memory}[{period}s]))"
                )
            }
            Self::CpuPercentile { period, rate, percentile } => percentile_of(&rates(rate), percentile, period),
            // A subquery is evaluated at the multiples of its step, so a slot has the same bit in every series.
            Self::Seen { period } => {
                let (slot, range) = (period / SLOTS, period - 1);
                let bit = format!("scalar(2 ^ (floor(vector(time()) / {slot}) % 32))");
                format!("sum_over_time((max by ({CONTAINER}) ({memory}) * 0 + {bit})[{range}s:{slot}s])")
            }
            Self::TypicalMemory { period } => {
                format!("quantile_over_time(0.5, (max by ({CONTAINER}) ({memory}))[{period}s:{}s])", period / SLOTS)
            }
            Self::TypicalCpu { period, rate } => {
                format!("quantile_over_time(0.5, {}[{period}s:{}s])", rates(rate), period / SLOTS)
            }
            Self::Throttled { window } => format!(
                "{} / {}",
                over("increase", "container_cpu_cfs_throttled_periods_total", window),
                over("increase", "container_cpu_cfs_periods_total", window)
            ),
            Self::Glimpse { series, window, period } => {
                let series = selection.of(series);
                format!("max by ({by}) (max_over_time({series}[{window}s:{}s]) or {series})", period / 3)
            }
            Self::PeakWithoutCache { cache: CacheSeries::Rss, period } => {
                over("max_over_time", RSS_SERIES, period.into())
            }
            Self::PeakWithoutCache { cache, period } => sampled_peak(without(Some(cache)), period),
            Self::LeastOutsideRss { window } => {
                let outside = format!("({memory} - {}){}", selection.of(RSS_SERIES), settled(&memory, 0));
                format!("min_over_time((clamp_min(max by ({by}) ({outside}), 0))[{window}s:{}s])", 2 * startup::SECONDS)
            }
            Self::MemoryStalled { period } => {
                over("rate", "container_pressure_memory_stalled_seconds_total", period.into())
            }
            Self::SettledMemory { cache: None, period } => {
                let step = startup::SECONDS / 2;
                let peaks = format!("max_over_time({memory}[{step}s]){}", settled(&memory, step));
                format!("max_over_time((max by ({by}) ({peaks}))[{period}s:{step}s])")
            }
            Self::SettledMemory { cache, period } => sampled_peak(without(cache) + &settled(&memory, 0), period),
            Self::SettledCpu { period, rate, percentile } => {
                percentile_of(&rates_where(rate, &settled(&cpu, 0)), percentile, period)
            }
            Self::Trace { cache, length, step } => format!("(max by ({by}) ({}))[{length}s:{step}s]", without(cache)),
            Self::CpuTrace { rate, length, step } => format!("{}[{length}s:{step}s]", rates(rate)),
            Self::LastSeen { amounts, length, step } => {
                let present = match amounts {
                    None => format!("max by ({namespace},{pod},{node}) ({})", selection.of("kube_pod_info")),
                    Some((family, side)) => {
                        let side = if side == Side::Request { "requests" } else { "limits" };
                        let series =
                            selection.with("resource", ["cpu", "memory"]).of(&format!("{family}_resource_{side}"));
                        // With `by`, Prometheus 2.42 loses the labels of `count_values` in a subquery.
                        format!("count_values without () (\"amount\", max by ({by},{node},resource) ({series}))")
                    }
                };
                let last_in =
                    |length: i64, step: i64| format!("max_over_time(({present} * 0 + time())[{length}s:{step}s])");
                let recently = (step > RECENT_STEP).then(|| last_in(RECENT_LENGTH, RECENT_STEP) + " or ");
                format!("({present} * 0 + time()) or {}{}", recently.unwrap_or_default(), last_in(length, step))
            }
            Self::AnyState { window, period } => {
                let names = ["status_restarts_total", "status_last_terminated_reason"];
                let series = [CONTAINERS, INIT_CONTAINERS]
                    .map(|family| names.map(|name| selection.of(&format!("{family}_{name}"))));
                let any = format!("topk(1, {})", series.concat().join(" or "));
                format!("topk(1, {any} or last_over_time({any}[{window}s:{}s]))", period / 3)
            }
            Self::Images { family, window } => {
                format!("max by ({by},image) (max_over_time({}[{window}s]))", selection.of(&format!("{family}_info")))
            }
            Self::Owners { window } => {
                let series = selection.of("kube_pod_owner");
                format!("max by ({namespace},{pod},owner_kind,owner_name) (max_over_time({series}[{window}s]))")
            }
            Self::ExitReasons { family, window } => {
                let series = selection.of(&format!("{family}_status_last_terminated_reason"));
                format!("max by ({by},reason) (max_over_time({series}[{window}s])) > 0")
            }
            Self::Restarts { family, extreme, window } => {
                extreme_of(extreme, selection.of(&format!("{family}_status_restarts_total")), window)
            }
            Self::Kills { family, window } => {
                let (restarts, was_killed) = exits(selection, family, &by);
                format!("sum_over_time(({restarts} and {was_killed})[{window}s:{EXIT_STEP}s])")
            }
            Self::SuspectedKills { family, window } => {
                let (restarts, was_killed) = exits(selection, family, &by);
                let code = selection.of(&format!("{family}_status_last_terminated_exitcode"));
                let by_signal = format!("max by ({by}) ({code} == {KILLED_BY_SIGNAL})");
                format!("sum_over_time(({restarts} and {by_signal} unless {was_killed})[{window}s:{EXIT_STEP}s])")
            }
            Self::MemoryLimit { family, extreme, window } => extreme_of(extreme, limits(family), window),
            Self::LimitOfKills { family, window } => {
                let (restarts, was_killed) = exits(selection, family, &by);
                let before = format!("max by ({by}) ({} offset {EXIT_STEP}s)", limits(family));
                format!("max_over_time(({before} and {restarts} and {was_killed})[{window}s:{EXIT_STEP}s])")
            }
            Self::NodeOfPod { window } => {
                format!(
                    "max by ({namespace},{pod},{node}) (max_over_time({}[{window}s]))",
                    selection.of("kube_pod_info")
                )
            }
            Self::Allocatable { window } => {
                let series = selection.with("resource", ["cpu", "memory"]).of("kube_node_status_allocatable");
                format!("max by ({node},resource) (max_over_time({series}[{window}s]))")
            }
            Self::Capacity { window, series } => {
                format!("max by ({NODE}) (max_over_time({}[{window}s]))", selection.of(series))
            }
            Self::Price { series } => format!("max by (node) ({})", selection.of(series)),
        }
    }
}

fn percentile_of(rates: &str, percentile: f64, period: u32) -> String {
    let longest = period / RATES_PER_PERIOD;
    let step = STEPS.into_iter().rfind(|step| *step <= longest).unwrap_or(STEPS[0]);
    // Adding whole hours keeps the sampling phase.
    let step = step + longest.saturating_sub(step) / 3600 * 3600;
    format!("quantile_over_time({}, {rates}[{period}s:{step}s])", percentile / 100.0)
}

/// The number of restarts in the last step, and whether the last exit was an OOM kill. The series of an earlier reason
/// lingers for a few minutes in some stores, so the one with the newest sample counts.
fn exits(selection: &Selection, family: Family, by: &str) -> (String, String) {
    let total = selection.of(&format!("{family}_status_restarts_total"));
    let reason = format!("{family}_status_last_terminated_reason");
    let (killed, other) =
        (selection.with("reason", [OOM_KILLED]).of(&reason), selection.without("reason", [OOM_KILLED]).of(&reason));
    let is_outdated = format!("max by ({by}) (timestamp({other})) > max by ({by}) (timestamp({killed}))");
    (
        format!("(max by ({by}) ({total}) - max by ({by}) ({total} offset {EXIT_STEP}s) > 0)"),
        format!("(max by ({by}) ({killed} == 1) unless {is_outdated})"),
    )
}
