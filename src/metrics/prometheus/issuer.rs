//! Runs a program that prints a credential for a store.

use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use tokio::process::Command;
use tokio::time::timeout;

use crate::metrics::source::Step;
use crate::output::waiting::while_waiting_for_program;

/// This leaves time to log in through a browser, and still ends a run that nobody attends.
const TIMEOUT: Duration = Duration::from_mins(3);

/// Returns its standard output. `name` and `hint` are for the messages.
pub async fn run(command: &mut Command, name: &str, hint: &str) -> Result<Vec<u8>> {
    let finish = async { command.stdout(Stdio::piped()).kill_on_drop(true).spawn()?.wait_with_output().await };
    let what = match while_waiting_for_program(name, timeout(TIMEOUT, finish)).await {
        Ok(Ok(output)) if output.status.success() => return Ok(output.stdout),
        Ok(Ok(output)) => format!("failed ({})", output.status),
        Ok(Err(error)) => format!("cannot be run: {error}"),
        Err(_) => format!("has not finished in {TIMEOUT:?}"),
    };
    Err(Step::LoggingIn.failed(format!("{name} {what}"), hint))
}
