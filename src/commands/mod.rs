//! One file per command: read, calculate, then print or carry out.

pub mod agent;
mod all_agents;
pub mod complete;
mod inventory;
mod rebalance;
mod recommend;
mod sync;
mod usage;
mod watch;

use anyhow::Result;

use crate::cli::{self, Cli, Command};
use crate::outcome::Outcome;
use crate::output::log;
use crate::source::Source;

pub async fn run(mut cli: Cli) -> Result<Outcome> {
    log::set_level(cli.log_level);
    if let Command::Agent(cli::agent::Command::PostRender(args)) = &cli.command {
        agent::post_render::complete_source(args, &mut cli.source);
    }
    dispatch(cli.command, &Source::open(&cli.source)?).await
}

pub async fn dispatch(command: Command, source: &Source) -> Result<Outcome> {
    match command {
        Command::Recommend(args) => recommend::run(&args, source).await,
        Command::Agent(command) => agent::run(command, source).await,
        Command::Inventory(command) => inventory::run(command, source).await,
        Command::Rebalance(args) => rebalance::run(args, source).await,
        Command::SyncNodes(args) => sync::run(args, source).await,
        Command::Watch(args) => watch::run(args, source).await,
    }
}
