//! `watch`, and the loop behind `--watch`.

mod controller;
mod handler;
mod list_watch;
mod print;
mod reload;
pub mod repeat;
mod time;
mod write;
mod write_set;

use anyhow::Result;

use self::list_watch::ListWatch;
use crate::cli::watch::WatchArgs;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: WatchArgs, source: &Source) -> Result<Outcome> {
    let list_watch = ListWatch::open(&args, source).await?;
    if args.handler.command.is_empty() {
        print::run(&args, &list_watch).await
    } else {
        controller::run(&args.handler, &list_watch).await
    }
}
