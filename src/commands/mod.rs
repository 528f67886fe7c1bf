//! One file per command: read, calculate, then print or carry out.

mod agent;
mod change;
pub mod complete;
mod inventory;
mod rebalance;
mod source;
mod stop;
mod sync;
mod watch;

use anyhow::Result;

use self::source::Source;
use crate::cli::{Cli, Command};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// Warnings and skipped objects included.
    Done = 0,
    /// A difference, a problem, or with `--exit-code` something to do.
    Found = 1,
    /// The command has already said what went wrong.
    Failed = 2,
}

impl Outcome {
    fn found_if(found: bool) -> Self {
        if found { Self::Found } else { Self::Done }
    }
}

pub async fn run(cli: Cli) -> Result<Outcome> {
    let source = &Source::open(&cli.source)?;
    match cli.command {
        Command::Agent(command) => agent::run(command, source).await,
        Command::Inventory(command) => inventory::run(command, source).await,
        Command::Rebalance(args) => rebalance::run(args, source).await,
        Command::SyncNodes(args) => sync::run(args, source).await,
        Command::Watch(args) => watch::run(args, source).await,
    }
}
