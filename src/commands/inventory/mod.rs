//! What runs where, how full it is and who owns it.

mod cells;
mod containers;
mod doctor;
mod find_controller;
mod metrics;
mod nodes;
mod owners;
mod set_resources;
mod snapshot;
mod workloads;

use anyhow::Result;

use crate::cli::inventory::Command;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(command: Command, source: &Source) -> Result<Outcome> {
    match command {
        Command::Nodes(args) => nodes::run(&args, source).await,
        Command::Containers(args) => containers::run(&args, source).await,
        Command::Workloads(args) => workloads::run(&args, source).await,
        Command::FindController(args) => find_controller::run(&args, source).await,
        Command::SetResources(args) => set_resources::run(&args, source).await,
        Command::Snapshot(args) => snapshot::run(&args, source).await,
        Command::Doctor(args) => doctor::run(&args, source).await,
    }
}
