//! `watch`, and the loop behind `--watch`.

mod reload;
pub mod repeat;
mod stop;

use std::time::Duration;

use anyhow::Result;

use super::{Outcome, Source};
use crate::cli::watch::Command;

pub async fn run(command: Command, _source: &Source) -> Result<Outcome> {
    match command {}
}

/// In UTC, like every time in a cluster.
fn clock_time() -> String {
    jiff::Timestamp::now().strftime("%H:%M:%SZ").to_string()
}

/// `1m30s`, as a flag takes it.
fn spoken(length: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(length.as_secs_f64().round() as i64)).replace(' ', "")
}
