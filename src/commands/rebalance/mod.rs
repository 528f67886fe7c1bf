//! `rebalance`: read, plan, show, and carry out.

mod ledger;
mod moving;
mod read;
mod requests;
mod run;
mod show;
mod view;

use anyhow::Result;
use jiff::Timestamp;

use self::view::View;
use crate::calc::rebalance::{self, Allowed, Options};
use crate::change::mode::Change;
use crate::cli::rebalance::{Protected, RebalanceArgs};
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: RebalanceArgs, source: &Source) -> Result<Outcome> {
    let named = args.workload.as_ref().map(read::Named::new).transpose()?;
    let change = Change::begin(&args.change, source)?;
    let namespace = source.scope(args.scope.all_namespaces);
    let view = View::read(source, read::queries(namespace)).await?;
    let options = options(&args);
    let workloads = read::select(&view.snapshot, namespace, named.as_ref(), &args.scope.selector)?;
    let plans = rebalance::plan(&view.snapshot, &workloads, &options)?;
    let examined = workloads.len();
    drop(workloads);

    match args.change.output {
        Some(format) => format.print(&Items { items: &plans })?,
        None => show::plans(&plans)?,
    }
    show::summary(&plans, examined, namespace);
    let moving: Vec<_> = plans.iter().filter(|plan| !plan.moves.is_empty()).collect();
    let evictions = moving.iter().map(|plan| plan.moves.len()).sum();
    if evictions == 0 {
        return Ok(Outcome::Done);
    }
    if source.live().is_none() && !source.is_demo {
        read::warn_of_unseen_pods(&view.snapshot);
    }
    if let Some(cluster) = change.checker() {
        requests::check_cooldowns(cluster, &moving, args.cooldown).await?;
        if change.is_dry_run() && !requests::try_evictions(cluster, &moving, change).await? {
            return Ok(Outcome::Failed);
        }
    }
    match change.confirm(&format!("Evict {}", count(evictions, "pod")))? {
        Some(cluster) => run::Run::new(cluster, change, &args, options, view).carry_out(&moving).await,
        None => Ok(change.outcome(true)),
    }
}

fn options(args: &RebalanceArgs) -> Options {
    Options {
        rate: args.rate,
        max_evictions: args.max_evictions,
        allowed: Allowed {
            critical: args.allow.contains(&Protected::Critical),
            local_storage: args.allow.contains(&Protected::LocalStorage),
            opted_out: args.allow.contains(&Protected::OptedOut),
        },
        ignore_cooldown: args.ignore_cooldown,
        report_even: args.workload.is_some(),
        now: Timestamp::now(),
    }
}
