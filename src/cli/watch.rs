//! `watch`, and the flags that keep another command running.

use std::ffi::OsString;
use std::time::Duration;

use super::values::{ScopeArgs, duration};
use crate::change::mode::DryRun;
use crate::model::selector::{is_label_key, is_label_value};

pub const EXAMPLES: &str = "\
Examples:
  kubectl nodeagent watch nodes
  kubectl nodeagent watch pods -A -l app=web -o json
  kubectl nodeagent watch nodes --resync 10m -- ./check-node
  kubectl nodeagent watch nodes --condition DiskChecked --dry-run -- ./check-disk
  kubectl nodeagent watch nodes --apply --dry-run -- ./node-config
  kubectl nodeagent watch nodes --demo --once -- printenv NODEAGENT_NAME";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum EventFormat {
    Json,
}

#[derive(clap::Args)]
pub struct WatchArgs {
    /// What to watch: nodes, pods or any other kind; KIND/NAME for one object
    #[arg(value_name = "KIND")]
    pub kind: String,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Print one JSON object a line
    #[arg(short, long, value_name = "FORMAT", conflicts_with = "command")]
    pub output: Option<EventFormat>,
    /// Print the objects that exist at the start, too
    #[arg(long, conflicts_with = "command")]
    pub existing: bool,
    /// Print or handle what exists, then exit
    #[arg(long)]
    pub once: bool,
    #[command(flatten)]
    pub handler: HandlerArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Handler", group = clap::ArgGroup::new("writes").multiple(true).requires("command"))]
pub struct HandlerArgs {
    /// A program to run for each existing, changed or removed object, with no shell. It gets the object on standard
    /// input, and NODEAGENT_EVENT, NODEAGENT_NAME and NODEAGENT_NAMESPACE
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// How many handlers may run at once
    #[arg(long, value_name = "N", default_value = "5", requires = "command")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    pub concurrency: u16,
    /// End a handler that runs longer than this
    #[arg(long, value_name = "DURATION", default_value = "1m", requires = "command", value_parser = period)]
    pub timeout: Duration,
    /// Handle every object again this often
    #[arg(long, value_name = "DURATION", requires = "command", conflicts_with = "once", value_parser = period)]
    pub resync: Option<Duration>,
    /// Record each result as this condition on the node or pod: True if the handler succeeded
    #[arg(long, value_name = "NAME", group = "writes", value_parser = condition_name)]
    pub condition: Option<String>,
    /// Carry out what the handler prints: {"patch": {...}, "objects": [...], "requeueAfter": "5m"}
    #[arg(long, group = "writes")]
    pub apply: bool,
    /// The name of the set that holds the handler's objects [default: one for each command line and selector]
    #[arg(long, value_name = "NAME", requires = "apply", value_parser = set_name)]
    pub set: Option<String>,
    /// Allow the writes of --condition and --apply
    #[arg(short, long)]
    pub yes: bool,
    /// Run the handler, but only have the server check the writes
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, requires = "writes")]
    #[arg(default_value = "none", default_missing_value = "server", hide_default_value = true)]
    pub dry_run: DryRun,
}

fn condition_name(text: &str) -> Result<String, String> {
    is_label_key(text).then(|| text.to_owned()).ok_or_else(|| "write a name like DiskChecked or example.com/Ok".into())
}

/// It becomes part of an annotation's key.
fn set_name(text: &str) -> Result<String, String> {
    let valid = (1..=50).contains(&text.len()) && is_label_value(text);
    valid.then(|| text.to_owned()).ok_or_else(|| "write up to 50 letters, digits and dashes, like node-config".into())
}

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
