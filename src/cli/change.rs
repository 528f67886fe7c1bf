//! The flags of every command that changes something.

use crate::output::page::PlanFormat;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DryRun {
    None,
    Client,
    Server,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Plan")]
pub struct ChangeArgs {
    /// Go ahead without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Only show the plan; with `server`, also have the server check it
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "none", default_missing_value = "client", hide_default_value = true)]
    pub dry_run: DryRun,
    /// Make a dry run exit with 1 if there is something to do
    #[arg(long)]
    pub exit_code: bool,
    /// Print the plan as data, or as Markdown for a pull request
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<PlanFormat>,
}
