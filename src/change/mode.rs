//! Whether a change is real, a server dry run or a client dry run, and how its results are printed.

use anyhow::Result;

use super::prompt;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::outcome::Outcome;
use crate::output;
use crate::output::page::{Page, PlanFormat, View};
use crate::source::Source;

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

#[derive(Clone, Copy)]
pub struct Mode<'a> {
    pub source: &'a Source,
    args: &'a ChangeArgs,
    is_quiet: bool,
    cluster: Option<&'a Cluster>,
    dry_run: DryRun,
}

impl<'a> Mode<'a> {
    /// Checks the flags and names the context. Without a live cluster, every run is a client dry run.
    pub fn begin(args: &'a ChangeArgs, source: &'a Source) -> Result<Self> {
        let cluster = match args.dry_run {
            DryRun::Server => Some(source.require_live("--dry-run=server")?),
            _ => source.live(),
        };
        let dry_run = match (cluster, args.dry_run) {
            (Some(_), DryRun::None) if args.exit_code => {
                return Err(problem("--exit-code is for dry runs", "add --dry-run, or leave --exit-code out"));
            }
            (Some(cluster), dry_run) => {
                output::note(format!("Context: {} ({})", cluster.context(), cluster.address()));
                dry_run
            }
            (None, _) => {
                output::note("No live cluster: this only shows the plan.");
                DryRun::Client
            }
        };
        Ok(Self { source, args, is_quiet: false, cluster, dry_run })
    }

    /// For one of many changes. Only `-o wide` prints its result lines.
    pub fn quietly(self) -> Self {
        Self { is_quiet: self.args.output != Some(PlanFormat::Wide), ..self }
    }

    pub fn is_quiet(&self) -> bool {
        self.is_quiet
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// The server that writes go to, with or without `dryRun`. There is none in a client dry run.
    pub fn server(&self) -> Option<&'a Cluster> {
        self.cluster.filter(|_| self.dry_run != DryRun::Client)
    }

    pub fn view(&self) -> View {
        self.args.output.into()
    }

    /// Whether it will write without a question.
    pub fn is_unattended(&self) -> bool {
        self.args.yes && !self.is_dry_run() && self.cluster.is_some()
    }

    /// Asks the user, unless this is a dry run or `--yes` is given. Fails if they do not agree.
    pub(super) fn confirm(&self, question: &str) -> Result<()> {
        match self.cluster {
            Some(cluster) if !self.is_dry_run() && !self.args.yes => {
                prompt::confirm(&format!("{question} in {}?", cluster.context()))
            }
            _ => Ok(()),
        }
    }

    /// Prints a result line such as `daemonset.apps/x created`. With `-o`, it goes to standard error.
    pub fn report(&self, line: impl AsRef<str>) -> Result<()> {
        let suffix = match self.dry_run {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        };
        let line = format!("{}{suffix}", line.as_ref());
        if self.is_quiet {
            return Ok(());
        } else if self.view() == View::Page(Page::Terminal) {
            return output::line(line);
        }
        output::note(line);
        Ok(())
    }

    /// How a run ends that had work to do and met no error.
    pub fn outcome_of_work(&self) -> Outcome {
        Outcome::found_if(self.is_dry_run() && self.args.exit_code)
    }
}
