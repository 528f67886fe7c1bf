//! `sync-nodes`: one pass reads the nodes and their instances, shows the plan and carries it out.

mod delete;
mod show;
mod update;

use std::borrow::Cow;
use std::cell::Cell;

use anyhow::Result;
use jiff::Timestamp;

use super::watch::repeat::{LastGood, Repeat, Watched};
use crate::calc::agent::record::AGENT_LABEL;
use crate::calc::sync::agents::Agents;
use crate::calc::sync::instance::Listing;
use crate::calc::sync::plan::{Action, Plan, PruneRefusal, Rules};
use crate::calc::watch::relevance::fingerprint;
use crate::change::mode::Change;
use crate::cli::sync::{Provider, SyncArgs};
use crate::cloud;
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::query::Query;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

/// How often a write is tried again when its node has changed in between.
const MOST_CONFLICTS: usize = 5;

pub async fn run(args: SyncArgs, source: &Source) -> Result<Outcome> {
    if args.instances.is_empty() && args.provider.is_none() && !source.is_demo {
        return Err(problem("no instances to match the nodes to", "pass --instances FILE or --provider alibaba"));
    }
    let repeat = Repeat::begin(&args.repeat, &args.change, source, &args.instances)?;
    let files = cloud::files::read(&args.instances)?;
    let sync = Sync { args: &args, source, change: Change::begin(&args.change, source)?, shown: Cell::new(None) };
    let Some(repeat) = repeat else { return sync.pass(&files).await };

    let mut files = LastGood::new(files);
    let pass = async || {
        let reading = cloud::files::read(&args.instances);
        let is_broken = reading.is_err();
        let mut listing = Cow::Borrowed(files.update(reading));
        if is_broken {
            listing.to_mut().doubt = Some("the instances cannot be read again".into());
        }
        sync.pass(&listing).await
    };
    repeat.run(&[Watched::nodes(Query::all(kind::NODE))], pass).await
}

struct Sync<'a> {
    args: &'a SyncArgs,
    source: &'a Source,
    change: Change<'a>,
    /// The last plan, so that `--watch` does not print the same one again and again.
    shown: Cell<Option<u64>>,
}

/// The nodes whose change was carried out, failed or was not attempted.
#[derive(Default)]
struct Account<'a> {
    done: usize,
    failed: Vec<&'a str>,
    untried: usize,
}

impl Sync<'_> {
    async fn pass(&self, files: &Listing) -> Result<Outcome> {
        let agents = Query::all(kind::DAEMON_SET).labelled(AGENT_LABEL.parse().map_err(anyhow::Error::msg)?).optional();
        let snapshot = self.source.read(&[Query::all(kind::NODE), agents]).await?;
        let listing = self.listing(files, &snapshot.nodes).await?;
        let plan = Plan::new(&snapshot.nodes, &listing, &Agents::new(snapshot.all(&kind::DAEMON_SET)?), &self.rules());
        self.show(&plan)?;
        if snapshot.was_refused(&kind::DAEMON_SET) && plan.steps.iter().any(|step| !step.update.labels.is_empty()) {
            output::warn("you may not list DaemonSets, so nodes that move to another agent group go unnoticed");
        }
        let refusal = plan.prune_refusal.as_ref().map(refused);
        refusal.iter().for_each(output::error);

        let mut all_done = true;
        if plan.has_work() && self.change.confirm(&show::question(&plan))?.or(self.change.checker()).is_some() {
            all_done = self.carry_out(&plan, files).await?;
        }
        Ok(if all_done && refusal.is_none() { self.change.outcome(plan.has_work()) } else { Outcome::Failed })
    }

    async fn listing<'a>(&self, files: &'a Listing, nodes: &[Node]) -> Result<Cow<'a, Listing>> {
        Ok(match self.args.provider {
            Some(Provider::Alibaba) => Cow::Owned(cloud::ecs::list(&self.args.ecs, nodes).await?),
            None if self.args.instances.is_empty() => Cow::Owned(cloud::demo::listing(nodes)),
            None => Cow::Borrowed(files),
        })
    }

    fn rules(&self) -> Rules<'_> {
        let SyncArgs { selector, prune, max_deletes, .. } = self.args;
        Rules { selector, prune: *prune, max_deletes: *max_deletes, now: Timestamp::now() }
    }

    fn show(&self, plan: &Plan) -> Result<()> {
        let report = show::Report::of(plan);
        if self.args.repeat.watch {
            let current = Some(fingerprint(&serde_json::to_string(&report)?));
            if self.shown.replace(current) == current {
                return Ok(());
            }
        }
        match self.args.change.output {
            Some(format) => format.print(&report)?,
            None => show::print(plan)?,
        }
        show::warn(plan);
        Ok(())
    }

    /// False if something failed, of which it has then given an account.
    async fn carry_out(&self, plan: &Plan<'_>, files: &Listing) -> Result<bool> {
        let cluster = self.source.require_live("a change")?;
        let mut account = Account::default();
        update::all(cluster, self.change, plan, &mut account).await?;
        match account.untried {
            0 => self.delete_all(cluster, plan, files, &mut account).await?,
            _ => account.untried += plan.with(Action::Delete).count(),
        }
        if !account.failed.is_empty() {
            let done = if self.change.is_dry_run() { "accepted" } else { "done" };
            let mut message = format!("{} {done}, {} failed", count(account.done, "node"), account.failed.len());
            message += &format!(" ({})", some_of(&account.failed));
            if account.untried > 0 {
                message += &format!(", {} not attempted", account.untried);
            }
            output::error(&problem(
                message,
                "put the cause right and run the command again; it does only what is left",
            ));
        }
        Ok(account.failed.is_empty())
    }
}

fn refused(refusal: &PruneRefusal) -> anyhow::Error {
    let hint = match refusal {
        PruneRefusal::Doubt(_) => "list every instance of the cluster's account and regions, with all pages".into(),
        PruneRefusal::TooMany { wanted, .. } => format!("if they are all gone, pass --max-deletes {wanted}"),
    };
    problem(format!("no node is deleted: {refusal}"), hint)
}
