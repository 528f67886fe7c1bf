//! The command line, defined once. Help, man pages and completions come from it.

pub mod agent;
pub mod change;
pub mod connection;
pub mod inventory;
pub mod rebalance;
pub mod sizing;
pub mod sync;
pub mod values;
pub mod watch;

/// Give every node exactly one agent of the right size
#[derive(clap::Parser)]
#[command(name = "kubectl-nodeagent", bin_name = "kubectl nodeagent", version, max_term_width = 110)]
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

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Cli::command().debug_assert();
    }
}
