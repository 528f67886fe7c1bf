//! `rebalance`: spread replicas that have piled up on some nodes.

mod admission;
mod change;
mod ledger;
mod moves;
mod read;
mod requests;
pub mod room;
mod show;
mod view;

use anyhow::Result;
use jiff::Timestamp;

use self::change::Rebalance;
use self::moves::{Mover, Settings};
use self::view::View;
use crate::calc::rebalance::workload::Replicas;
use crate::calc::rebalance::{self, Allowed, Options};
use crate::calc::scheduler::Version;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::rebalance::{Protected, RebalanceArgs};
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: RebalanceArgs, source: &Source) -> Result<Outcome> {
    let named = args.workload.as_ref().map(read::Named::new).transpose()?;
    let mode = Mode::begin(&args.change, source)?;
    let namespace = source.scope(args.scope.all_namespaces);
    let view = View::read(source, read::queries(namespace)).await?;
    let mut workloads = read::select(&view.snapshot, namespace, named.as_ref(), &args.scope.selector)?;
    let options = options(&args, read::scheduler_version(source, &view.snapshot).await);
    let plan = |workloads: &[Replicas]| rebalance::plan(&view.snapshot, workloads, &options);
    let (plans, risks) = admission::plan(mode.server(), &view.snapshot, &mut workloads, plan).await?;
    let examined = workloads.len();
    drop(workloads);
    if source.live().is_none() && !source.is_demo && plans.iter().any(|plan| !plan.moves.is_empty()) {
        read::warn_of_unseen_pods(&view.snapshot);
        read::warn_of_unseen_budgets(&view.snapshot);
    }
    let RebalanceArgs { timeout, cooldown, parallel, force, .. } = args;
    let settings = Settings { timeout, cooldown, parallel: parallel.get(), force, room: None };
    driver::run(&Rebalance::new(&plans, risks, examined, namespace, Mover::new(settings, options, view, mode)), mode)
        .await
}

fn options(args: &RebalanceArgs, version: Version) -> Options {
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
        version,
    }
}
