//! `sync-nodes`.

use super::watch::RepeatArgs;
use crate::change::mode::ChangeArgs;
use crate::cloud::ecs::EcsArgs;
use crate::files::input::Input;
use crate::model::selector::Selector;

pub const EXAMPLES: &str = "\
Examples:
  kubectl nodeagent sync-nodes --demo
  kubectl nodeagent sync-nodes --instances machines.csv
  kubectl nodeagent sync-nodes --instances ec2.json --prune --dry-run
  kubectl nodeagent sync-nodes --provider alibaba --region cn-beijing
  kubectl nodeagent sync-nodes --provider alibaba --watch --dry-run";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Provider {
    Alibaba,
}

#[derive(clap::Args)]
pub struct SyncArgs {
    /// The JSON of aliyun, aws, gcloud or az, or a CSV or YAML list of machines; repeatable, `-` is standard input
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub instances: Vec<Input>,
    /// Ask this cloud for its instances
    #[arg(long, value_name = "CLOUD", conflicts_with = "instances")]
    pub provider: Option<Provider>,
    /// Only nodes with these labels: key=value, key!=value, key in (a,b), key, !key
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: Selector,
    /// Delete the Nodes that have been silent for five minutes and whose instances are gone
    #[arg(long)]
    pub prune: bool,
    /// Delete nothing if there is more than this to delete [default: a tenth of the nodes, at least 1]
    #[arg(long, value_name = "N", requires = "prune")]
    pub max_deletes: Option<usize>,
    /// Trust the list for nodes that are newer than it, and when it comes through a pipe and has no date
    #[arg(long, requires = "instances", help_heading = "Consent")]
    pub assume_current: bool,
    /// Go ahead although new labels take an agent off a node, or restart more of its pods than its budget allows
    #[arg(long, help_heading = "Consent")]
    pub force: bool,
    #[command(flatten)]
    pub ecs: EcsArgs,
    #[command(flatten)]
    pub change: ChangeArgs,
    #[command(flatten)]
    pub repeat: RepeatArgs,
}
