//! `resize`: each running pod gets the size of its own node, in place.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::{StreamExt, stream};

use super::given::Sizing;
use super::show::{pair, require_consent};
use super::state::{Named, agent_queries, read_named};
use crate::calc::agent::resize::{self, Action, Resize};
use crate::calc::agent::risks::{Consent, Risks};
use crate::change::mode::Change;
use crate::cli::agent::ResizeArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::api::ErrorKind;
use crate::error::api::{ApiError, if_present};
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::table::Table;
use crate::source::Source;

const WRITES_AT_ONCE: usize = 8;

pub async fn run(args: &ResizeArgs, source: &Source) -> Result<Outcome> {
    let repeat = Repeat::begin(&args.repeat, &args.change, source, args.sizing.config.as_slice())?;
    let sizing = Sizing::read(&args.sizing)?;
    let change = Change::begin(&args.change, source)?;
    let Some(repeat) = repeat else { return pass(args, &sizing, source, change).await };
    let selectors = read_named(&args.agent, source).await?.family.selectors([]);
    let pods = agent_queries(&kind::POD, source.namespace(), &selectors)?.into_iter().map(Watched::pods);
    let watched: Vec<_> = pods.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let mut sizing = LastGood::new(sizing);
    repeat.run(&watched, async || pass(args, sizing.update(Sizing::read(&args.sizing)), source, change).await).await
}

async fn pass(args: &ResizeArgs, sizing: &Sizing, source: &Source, change: Change<'_>) -> Result<Outcome> {
    let mut plan = make_plan(args, sizing, source).await?;
    if let Some(cluster) = change.checker() {
        check(cluster, &mut plan).await?;
    }
    let pending = || plan.iter().filter(|resize| resize.action == Action::Resize);
    let has_work = pending().next().is_some();
    match args.change.output {
        _ if args.repeat.watch && !has_work => {}
        Some(format) => format.print(&Items { items: &plan })?,
        None => print(&plan)?,
    }
    warn_of_skipped(&plan);
    let mut risks = Risks::default();
    risks.check_lowered(
        pending().flat_map(|resize| resize.lowered_limits.iter().map(|drop| format!("{} ({drop})", resize.name))),
    );
    require_consent([&risks], &[(Consent::Force, args.force)], &change)?;
    let Some(cluster) = (if has_work { change.confirm("Resize them")? } else { None }) else {
        pending().try_for_each(|resize| change.report(format!("pod/{} resized", resize.name)))?;
        return Ok(change.outcome(has_work));
    };
    let mut results = stream::iter(pending())
        .map(async |resize| (resize, send(cluster, resize, false).await))
        .buffered(WRITES_AT_ONCE);
    let mut failed = Vec::new();
    while let Some((resize, result)) = results.next().await {
        match result {
            Ok(true) => change.report(format!("pod/{} resized", resize.name))?,
            Ok(false) => output::warn(format!("pod {} is gone", resize.name)),
            Err(error) => {
                output::error(&anyhow::Error::from(error).context(format!("cannot resize {}", resize.name)));
                failed.push(&resize.name);
            }
        }
        // Something is wrong with the server, and the rest would fail as slowly.
        if failed.len() >= WRITES_AT_ONCE {
            break;
        }
    }
    if failed.is_empty() {
        return Ok(Outcome::Done);
    }
    output::note(format!("Not resized: {}, and any pod not reported above. Run the command again.", some_of(failed)));
    Ok(Outcome::Failed)
}

async fn make_plan(args: &ResizeArgs, sizing: &Sizing, source: &Source) -> Result<Vec<Resize>> {
    let Named { mut snapshot, family, .. } = read_named(&args.agent, source).await?;
    let agents = source.read(&agent_queries(&kind::POD, source.namespace(), &family.selectors([]))?).await?.pods;
    let settings = sizing.settings(family.catch_all_record().map(|record| record.settings))?;
    let minor = match source.live() {
        Some(cluster) => cluster
            .call(&Request::get(Path::fixed("/version")))
            .await?
            .text(&["minor"])
            .trim_end_matches('+')
            .parse()
            .ok(),
        None => None,
    };
    let plan = resize::plan(&family, &agents, &snapshot, &settings, minor)?;
    if plan.iter().all(|resize| resize.action != Action::Resize) {
        return Ok(plan);
    }
    // Only now is it worth reading every pod, to see what room there is.
    let everything = source.read(&[Query::all(kind::POD).active().optional()]).await?;
    if everything.was_refused(&kind::POD) {
        output::warn("you may not list the pods of all namespaces, so whether there is room is unchecked");
    }
    snapshot.pods = everything.pods;
    resize::plan(&family, &agents, &snapshot, &settings, minor)
}

/// What the server would refuse, for a LimitRange or a quota say, is skipped with its reason.
async fn check(cluster: &Cluster, plan: &mut [Resize]) -> Result<()> {
    let pending = plan.iter_mut().filter(|resize| resize.action == Action::Resize);
    let mut results =
        stream::iter(pending).map(async |resize| (send(cluster, resize, true).await, resize)).buffered(WRITES_AT_ONCE);
    while let Some((result, resize)) = results.next().await {
        match result {
            Err(error) if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Invalid) => {
                (resize.action, resize.reason) = (Action::Skip, Some(error.to_string()));
            }
            Err(error) => return Err(anyhow::Error::from(error).context("nothing was changed")),
            Ok(_) => {}
        }
    }
    Ok(())
}

/// False if the pod is gone.
async fn send(cluster: &Cluster, resize: &Resize, dry_run: bool) -> Result<bool, ApiError> {
    let path = Path::object(&kind::POD, &resize.namespace, &resize.name).join("resize");
    Ok(if_present(cluster.call(&Request::patch(path, Patch::Strategic, &resize.patch).dry_run(dry_run)).await)?
        .is_some())
}

fn warn_of_skipped(plan: &[Resize]) {
    let mut by_reason = BTreeMap::<&str, Vec<String>>::new();
    for (reason, resize) in plan.iter().filter_map(|resize| Some((resize.reason.as_deref()?, resize))) {
        by_reason.entry(reason).or_default().push(format!("\n  {} on {}", resize.name, resize.node));
    }
    for (reason, pods) in by_reason {
        output::warn(format!("cannot resize {}: {reason}{}", count(pods.len(), "pod"), pods.concat()));
    }
}

fn print(plan: &[Resize]) -> Result<()> {
    let number = |action| plan.iter().filter(|resize| resize.action == action).count();
    if number(Action::Resize) > 0 {
        let mut table = Table::new(["POD", "NODE", "REQUESTS", "LIMITS", "BEFORE"]);
        for resize in plan.iter().filter(|resize| resize.action == Action::Resize) {
            table.row([
                &resize.name,
                &resize.node,
                &pair(&resize.after.requests),
                &pair(&resize.after.limits),
                &pair(&resize.before.requests),
            ]);
        }
        table.print()?;
        output::line("")?;
    }
    let (resized, right, skipped) = (number(Action::Resize), number(Action::Unchanged), number(Action::Skip));
    output::line(format!("{} to resize in place, {right} right already, {skipped} skipped.", count(resized, "pod")))
}
