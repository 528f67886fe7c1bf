//! The command line, defined once. Help, man pages and completions come from it.

pub mod agent;
pub mod change;
pub mod complete;
pub mod connection;
#[cfg(test)]
mod examples;
#[cfg(test)]
mod generated;
pub mod inventory;
pub mod rebalance;
pub mod sizing;
pub mod sync;
pub mod values;
pub mod watch;

const EXAMPLES: &str = "\
Examples:
  kubectl nodeagent groups --demo
  kubectl nodeagent diff daemonset/fluent-bit -n logging
  kubectl nodeagent apply daemonset/fluent-bit -n logging
  kubectl nodeagent apply --help

Exit status: 0 done; 1 a difference or a problem was found; 2 an error.";

/// Give every node exactly one agent of the right size
#[derive(clap::Parser)]
#[command(name = "kubectl-nodeagent", bin_name = "kubectl nodeagent", version, max_term_width = 110)]
#[command(after_help = EXAMPLES, mut_subcommands = housekeeping_last)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub source: connection::SourceArgs,
}

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Agent(agent::Command),
    #[command(flatten)]
    Inventory(inventory::Command),
    #[command(flatten)]
    Rebalance(rebalance::Command),
    #[command(flatten)]
    Sync(sync::Command),
    #[command(flatten)]
    Watch(watch::Command),
}

fn housekeeping_last(command: clap::Command) -> clap::Command {
    match command.get_name() {
        "snapshot" => command.display_order(100),
        "doctor" => command.display_order(101),
        _ => command,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Cli::command().debug_assert();
    }
}
