//! The queries. Each takes the highest value among a container's series and never their sum, because a restart, a
//! second scrape job and a second replica of the store each repeat them.

use std::collections::BTreeSet;

use super::options::Matcher;
use crate::model::usage::SLOTS;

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
/// The last character of a pod's name is one of these.
const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
/// A query is not asked in parts that are smaller than this share of the pods.
const MOST_PARTS: usize = 108;

/// A PromQL string. Its escapes include all of JSON's.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A regular expression that matches any of these texts, each followed by `suffix`.
fn any_of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>, suffix: &str) -> String {
    let escape = |c: char| if c.is_ascii_punctuation() && c != '-' { format!("\\{c}") } else { c.to_string() };
    let alternatives: BTreeSet<String> =
        texts.into_iter().map(|text| text.as_ref().chars().map(escape).collect::<String>() + suffix).collect();
    Vec::from_iter(alternatives).join("|")
}

/// Which series a query is about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    matchers: Vec<String>,
    /// The possible characters at the last two places of a pod's name, if this is a part of a selection.
    endings: Option<[&'static str; 2]>,
}

impl Selection {
    pub fn new(matchers: &[Matcher]) -> Self {
        let text = |matcher: &Matcher| format!("{}{}{}", matcher.label, matcher.operator, quoted(&matcher.value));
        Self { matchers: matchers.iter().map(text).collect(), endings: None }
    }

    pub fn with<T: AsRef<str>>(&self, label: &str, values: impl IntoIterator<Item = T>) -> Self {
        self.matching(label, &any_of(values, ""))
    }

    pub fn with_prefixes<T: AsRef<str>>(&self, label: &str, prefixes: impl IntoIterator<Item = T>) -> Self {
        self.matching(label, &any_of(prefixes, ".*"))
    }

    fn matching(&self, label: &str, expression: &str) -> Self {
        let matcher = format!("{label}=~{}", quoted(expression));
        Self { matchers: [&self.matchers[..], &[matcher]].concat(), ..*self }
    }

    /// Divides the pods by the random end of their names. There are no parts once they would be too small.
    pub fn parts(&self) -> Vec<Self> {
        let [before, last] = self.endings.unwrap_or([ALPHABET; 2]);
        let thirds = |letters: &'static str| {
            let size = letters.len().div_ceil(3);
            (0..letters.len()).step_by(size).map(move |start| &letters[start..letters.len().min(start + size)])
        };
        let endings: Vec<[&str; 2]> = match last.len() {
            _ if ALPHABET.len().pow(2) / (before.len() * last.len()) >= MOST_PARTS => Vec::new(),
            1 => thirds(before).map(|before| [before, last]).collect(),
            _ => thirds(last).map(|last| [before, last]).collect(),
        };
        endings.into_iter().map(|endings| Self { matchers: self.matchers.clone(), endings: Some(endings) }).collect()
    }

    fn of(&self, series: &str) -> String {
        let ending = self.endings.map(|[before, last]| match before {
            ALPHABET => format!("pod=~\".*[{last}]\""),
            _ => format!("pod=~\".*[{before}][{last}]\""),
        });
        format!("{series}{{{}}}", [&self.matchers[..], ending.as_slice()].concat().join(","))
    }
}

/// One question to the store. Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// Whether the store has the memory series now.
    HasUsage,
    /// Whether it had them at one of a few moments in the window.
    HadUsage {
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
    WasKilled {
        window: i64,
    },
    Restarts {
        window: i64,
    },
    LowestMemoryLimit {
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

impl Question {
    /// Whether its answer is the union of the answers for any division of the pods.
    pub fn is_about_pods(self) -> bool {
        !matches!(
            self,
            Self::HasUsage
                | Self::HadUsage { .. }
                | Self::Samples { .. }
                | Self::Allocatable { .. }
                | Self::Capacity { .. }
                | Self::Price { .. }
        )
    }

    pub fn about(self, selection: &Selection) -> String {
        let (memory, cpu) = (selection.of(MEMORY_SERIES), selection.of(CPU_SERIES));
        let over = |function: &str, series: &str, window: i64| {
            format!("max by ({CONTAINER}) ({function}({}[{window}s]))", selection.of(series))
        };
        let rates = |rate: u32| {
            let function = if rate > LONGEST_AVERAGE { "irate" } else { "rate" };
            format!("(max by ({CONTAINER}) ({function}({cpu}[{rate}s])))")
        };
        match self {
            Self::HasUsage => format!("count({memory})"),
            Self::HadUsage { window } => {
                format!("count_over_time(count({memory})[{window}s:{}s])", window / u64::from(SLOTS))
            }
            Self::Samples { stretch, period } => {
                format!(
                    "quantile(0.5, max_over_time(count_over_time({cpu}[{stretch}s])[{period}s:{}s]))",
                    period / SLOTS
                )
            }
            Self::MemoryPeak { period } => {
                format!("max by ({CONTAINER},{NODE},{INSTANCE_TYPE},{CLUSTER}) (max_over_time({memory}[{period}s]))")
            }
            Self::CpuPercentile { period, rate, percentile } => {
                let longest = period / RATES_PER_PERIOD;
                let step = STEPS.into_iter().rfind(|step| *step <= longest).unwrap_or(STEPS[0]);
                // Whole hours more leave the spread as it is.
                let step = step + longest.saturating_sub(step) / 3600 * 3600;
                format!("quantile_over_time({}, {}[{period}s:{step}s])", percentile / 100.0, rates(rate))
            }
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
            Self::WasKilled { window } => {
                let series =
                    selection.with("reason", ["OOMKilled"]).of("kube_pod_container_status_last_terminated_reason");
                format!("max by ({CONTAINER}) (max_over_time({series}[{window}s])) > 0")
            }
            Self::Restarts { window } => {
                let series = selection.of("kube_pod_container_status_restarts_total");
                format!(
                    "max by ({CONTAINER}) (max_over_time({series}[{window}s])) - min by ({CONTAINER}) (min_over_time({series}[{window}s]))"
                )
            }
            Self::LowestMemoryLimit { window } => {
                let series = selection.with("resource", ["memory"]).of("kube_pod_container_resource_limits");
                format!("min by ({CONTAINER}) (min_over_time({series}[{window}s]))")
            }
            Self::NodeOfPod { window } => {
                format!("max by (namespace,pod,node) (max_over_time({}[{window}s]))", selection.of("kube_pod_info"))
            }
            Self::Allocatable { window } => {
                let series = selection.with("resource", ["cpu", "memory"]).of("kube_node_status_allocatable");
                format!("max by (node,resource) (max_over_time({series}[{window}s]))")
            }
            Self::Capacity { window, series } => {
                format!("max by ({NODE}) (max_over_time({}[{window}s]))", selection.of(series))
            }
            Self::Price { series } => format!("max by (node) ({})", selection.of(series)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let matcher = r#"cluster=a"} or up{x="\"#.parse().unwrap();
        let selection = Selection::new(&[matcher]).with_prefixes("pod", ["a.b-", "c|d"]);
        assert_eq!(selection.of("up"), r#"up{cluster="a\"} or up{x=\"\\",pod=~"a\\.b-.*|c\\|d.*"}"#);
    }

    #[test]
    fn the_smallest_parts_hold_each_pod_once() {
        let (mut open, mut endings) = (vec![Selection::default()], Vec::new());
        while let Some(selection) = open.pop() {
            match (selection.parts(), selection.endings) {
                (parts, Some([before, last])) if parts.is_empty() => {
                    endings.extend(before.chars().flat_map(|before| last.chars().map(move |last| (before, last))));
                }
                (parts, _) => open.extend(parts),
            }
        }
        assert_eq!((endings.len(), BTreeSet::from_iter(endings).len()), (36 * 36, 36 * 36));
    }
}
