//! `sync-nodes`: match nodes to their cloud instances.

mod change;
mod delete;
mod instances;
mod show;
mod update;

use std::borrow::Cow;
use std::cell::Cell;

use anyhow::Result;

use self::change::SyncChange;
use self::instances::Instances;
use super::watch::repeat::{LastGood, Repeat, Watched};
use crate::calc::sync::agents::Agents;
use crate::calc::sync::plan::Plan;
use crate::calc::watch::relevance::fingerprint;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::sync::SyncArgs;
use crate::cloud;
use crate::error::problem;
use crate::model::kind;
use crate::model::query::Query;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: SyncArgs, source: &Source) -> Result<Outcome> {
    if args.instances.is_empty() && args.provider.is_none() && !source.is_demo {
        return Err(problem("no instances to match the nodes to", "pass --instances FILE or --provider alibaba"));
    }
    let repeat = Repeat::begin(&args.repeat, &args.change, source, &args.instances)?;
    let files = cloud::files::read(&args.instances)?;
    let (mode, last_shown) = (Mode::begin(&args.change, source)?, Cell::new(None));
    let Some(repeat) = repeat else {
        return pass(&Instances { args: &args, files: &files }, source, mode, &last_shown).await;
    };

    let mut files = LastGood::new(files);
    let again = async || {
        let reading = cloud::files::read(&args.instances);
        let is_broken = reading.is_err();
        let mut files = Cow::Borrowed(files.update(reading));
        if is_broken {
            files.to_mut().why_incomplete = Some("the instances cannot be read again".into());
        }
        pass(&Instances { args: &args, files: &files }, source, mode, &last_shown).await
    };
    repeat.run(&[Watched::nodes(Query::all(kind::NODE))], again).await
}

/// `last_shown` is the fingerprint of the last plan, so that `--watch` does not print the same one again and again.
async fn pass(
    instances: &Instances<'_>,
    source: &Source,
    mode: Mode<'_>,
    last_shown: &Cell<Option<u64>>,
) -> Result<Outcome> {
    let snapshot = source.read(&[Query::all(kind::NODE), Query::all(kind::DAEMON_SET).optional()]).await?;
    let (listing, agents) = (instances.list(&snapshot.nodes).await?, Agents::new(snapshot.all(&kind::DAEMON_SET)?));
    let plan = Plan::new(&snapshot.nodes, &listing, &agents, &instances.rules());
    let risks = plan.risks(Some(&agents).filter(|_| !snapshot.was_refused(&kind::DAEMON_SET)));
    let mut is_new = true;
    if instances.args.repeat.watch {
        let current = Some(fingerprint(&serde_json::to_string(&show::Report::of(&plan))?));
        is_new = last_shown.replace(current) != current;
    }
    let outcome = driver::run(&SyncChange::new(&plan, risks, instances, is_new), mode).await?;
    Ok(if plan.prune_refusal.is_some() { Outcome::Failed } else { outcome })
}
