use std::num::NonZeroUsize;
use std::time::Duration;

use super::values::{Reference, ScopeArgs, duration};
use crate::change::mode::ChangeArgs;

pub const EXAMPLES: &str = "Examples:
  kubectl nodeagent rebalance --demo
  kubectl nodeagent rebalance -A --dry-run
  kubectl nodeagent rebalance deployment/web -n shop --rate 1
  kubectl nodeagent rebalance -A --max-evictions 20";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Protected {
    /// Pods with a system-critical priority
    Critical,
    /// Pods with an emptyDir or hostPath volume
    LocalStorage,
    /// Pods with the opt-out annotation of descheduler, cluster-autoscaler or Karpenter
    OptedOut,
}

#[derive(clap::Args)]
pub struct RebalanceArgs {
    /// One Deployment or ReplicaSet; by default, all in the namespace
    #[arg(value_name = "KIND/NAME", conflicts_with_all = ["all_namespaces", "selector"])]
    pub workload: Option<Reference>,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// The share of a workload's replicas that one run may evict; always at least one
    #[arg(long, value_name = "SHARE", default_value = "0.25", value_parser = share)]
    pub rate: f64,
    /// The most evictions in the whole run
    #[arg(long, value_name = "COUNT")]
    pub max_evictions: Option<usize>,
    /// Also evict pods that are protected by default; separate several with commas
    #[arg(long, value_name = "PODS", value_delimiter = ',')]
    pub allow: Vec<Protected>,
    /// How many workloads may be missing a replica at once
    #[arg(long, value_name = "COUNT", default_value = "4")]
    pub parallel: NonZeroUsize,
    /// How long to wait for each replacement to be Ready, and for a disruption budget
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = nonzero_duration)]
    pub timeout: Duration,
    /// How long later runs leave a workload alone after a move went wrong; 0 records nothing
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = duration)]
    pub cooldown: Duration,
    /// Also move workloads that are in a cooldown
    #[arg(long)]
    pub ignore_cooldown: bool,
    /// Go ahead although you may not check that a replacement would be admitted
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub change: ChangeArgs,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| *share > 0.0 && *share <= 1.0).ok_or("write a share above 0 and up to 1, like 0.25 or 25%")
}

fn nonzero_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|length| !length.is_zero()).ok_or_else(|| "allow some time, like 30s or 5m".into())
}
