//! The command line, defined once. Help, man pages and completions come from it.

pub mod agent;
pub mod complete;
#[cfg(test)]
mod examples;
#[cfg(test)]
mod generated;
pub mod help;
pub mod inventory;
pub mod rebalance;
pub mod recommend;
pub mod sizing;
pub mod sync;
pub mod typed;
pub mod values;
pub mod watch;

use crate::source::SourceArgs;

const EXAMPLES: &str = "\
Examples:
  kubectl nodeagent status -A --demo
  kubectl nodeagent recommend --demo
  kubectl nodeagent recommend daemonset/fluent-bit -n logging
  kubectl nodeagent apply daemonset/fluent-bit -n logging
  kubectl nodeagent apply --help

Exit status: 0 done; 1 a difference or a problem was found; 2 an error.";

/// Give every node exactly one agent of the right size
#[derive(clap::Parser)]
#[command(name = "kubectl-nodeagent", bin_name = "kubectl nodeagent", version, max_term_width = 110)]
#[command(after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub source: SourceArgs,
    /// Log to standard error: from 1, each operation and each decision of a rollout; from 6, each request too
    #[arg(short = 'v', long = "v", global = true, value_name = "LEVEL", default_value_t = 0)]
    #[arg(hide_default_value = true, hide_short_help = true, help_heading = "Cluster")]
    pub log_level: u8,
}

#[derive(clap::Subcommand)]
#[expect(clippy::large_enum_variant, reason = "a process has only one")]
pub enum Command {
    /// Work out each agent's sizes from what it has really used
    ///
    /// Reads the usage from Prometheus, or else from the kubelets. It says which agents are starved, leaking, undersized
    /// or oversized, why, and what they should get. It changes nothing. `apply` gives an agent these sizes, and
    /// `-o config` saves them.
    #[command(after_help = recommend::EXAMPLES)]
    Recommend(Box<recommend::RecommendArgs>),
    #[command(flatten)]
    Agent(agent::Command),
    #[command(flatten)]
    Inventory(inventory::Command),
    /// Spread replicas that have piled up on a few nodes
    ///
    /// Predicts where the default scheduler would put each replacement, and evicts a pod only if every node that
    /// it might choose is better. Each replacement must be Ready before its workload's next eviction.
    #[command(after_help = rebalance::EXAMPLES)]
    Rebalance(rebalance::RebalanceArgs),
    /// Match nodes to their cloud instances
    ///
    /// Sets their labels and addresses, and finds the nodes whose instance is gone.
    #[command(after_help = sync::EXAMPLES)]
    SyncNodes(sync::SyncArgs),
    /// Print what changes, or run a command for each change
    #[command(after_help = watch::EXAMPLES)]
    Watch(watch::WatchArgs),
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Cli::command().debug_assert();
    }
}
