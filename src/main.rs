//! Parse, run, and turn the outcome into an exit code.

mod calc;
mod change;
mod cli;
mod cloud;
mod cluster;
mod commands;
mod error;
mod files;
#[cfg(test)]
mod fixtures;
mod metrics;
mod model;
mod net;
mod outcome;
mod output;
#[cfg(test)]
mod simulation;
mod source;

use std::process::ExitCode;

use anyhow::Result;
use clap::FromArgMatches;

use crate::outcome::Outcome;

fn main() -> ExitCode {
    let outcome = run().unwrap_or_else(|error| {
        output::error(&error);
        Outcome::Failed
    });
    ExitCode::from(outcome as u8)
}

fn run() -> Result<Outcome> {
    if files::template_worker::is_requested() {
        return files::template_worker::serve().map(|()| Outcome::Done);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = match cli::complete::requested(std::env::args_os()) {
        Some(words) => runtime.block_on(commands::complete::run(&words)),
        None => {
            let matches = cli::help::command().get_matches();
            cli::typed::flags(&matches).remember();
            runtime.block_on(commands::run(cli::Cli::from_arg_matches(&matches)?))
        }
    };
    // A name lookup that hangs must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
