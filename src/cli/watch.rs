//! `watch`, and the flags that keep another command running.

use std::time::Duration;

use super::values::duration;

#[derive(clap::Subcommand)]
pub enum Command {}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Keep running")]
pub struct RepeatArgs {
    /// Run again whenever the cluster or a file changes; needs --yes or --dry-run
    #[arg(short, long)]
    pub watch: bool,
    /// With --watch, also run this long after the last run
    #[arg(long, value_name = "DURATION", default_value = "5m", requires = "watch", value_parser = period)]
    pub interval: Duration,
}

fn period(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|length| length.as_secs() > 0).ok_or_else(|| "write 1s or more".into())
}
