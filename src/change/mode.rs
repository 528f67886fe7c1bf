//! The rules that every change follows: name the context, show the plan, ask, then act.

use anyhow::Result;

use super::prompt;
use crate::cli::change::{ChangeArgs, DryRun};
use crate::cluster::Cluster;
use crate::error::problem;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

#[derive(Clone, Copy)]
pub struct Change<'a> {
    args: &'a ChangeArgs,
    cluster: Option<&'a Cluster>,
    dry_run: DryRun,
}

impl<'a> Change<'a> {
    /// Without a live cluster, every run is a dry one.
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
        Ok(Self { args, cluster, dry_run })
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// The server on which to try the plan with `dryRun`: any live one, except in a client dry run.
    pub fn checker(&self) -> Option<&'a Cluster> {
        self.cluster.filter(|_| self.dry_run != DryRun::Client)
    }

    /// Call it once the plan is shown. Gives the cluster to change, or nothing in a dry run.
    pub fn confirm(&self, action: &str) -> Result<Option<&'a Cluster>> {
        let cluster = self.cluster.filter(|_| !self.is_dry_run());
        if let Some(cluster) = cluster.filter(|_| !self.args.yes) {
            prompt::confirm(&format!("{action} in {}?", cluster.context()))?;
        }
        Ok(cluster)
    }

    /// A result line such as `daemonset.apps/x created`. With `-o`, standard output is left to the data.
    pub fn report(&self, line: impl AsRef<str>) -> Result<()> {
        let suffix = match self.dry_run {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        };
        let line = format!("{}{suffix}", line.as_ref());
        if self.args.output.is_none() {
            return output::line(line);
        }
        output::note(line);
        Ok(())
    }

    /// How a run that met no error ends.
    pub fn outcome(&self, had_work: bool) -> Outcome {
        Outcome::found_if(had_work && self.is_dry_run() && self.args.exit_code)
    }
}
