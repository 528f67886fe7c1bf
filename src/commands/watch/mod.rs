//! `watch`, and the loop behind `--watch`.

mod feed;
mod handle;
mod handler;
mod print;
mod reload;
pub mod repeat;
mod write;
mod write_set;

use std::time::Duration;

use anyhow::Result;

use self::feed::Feed;
use crate::cli::watch::WatchArgs;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: WatchArgs, source: &Source) -> Result<Outcome> {
    let feed = Feed::open(&args, source).await?;
    match args.handler.command.is_empty() {
        true => print::run(&args, &feed).await,
        false => handle::run(&args.handler, &feed).await,
    }
}

/// In UTC, like every time in a cluster.
fn clock_time() -> String {
    jiff::Timestamp::now().strftime("%H:%M:%SZ").to_string()
}

/// `1m30s`, as a flag takes it.
fn spoken(length: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(length.as_secs_f64().round() as i64)).replace(' ', "")
}
