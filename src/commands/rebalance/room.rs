//! The evictions of `apply --make-room`. They are planned, checked and carried out as those of a rebalance are.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::change::Rebalance;
use super::moves::{Mover, Settings};
use super::view::View;
use super::{admission, read};
use crate::calc::rebalance::room::{self, Needs};
use crate::calc::rebalance::workload::{Replicas, workloads};
use crate::calc::rebalance::{Allowed, Move, Options, WorkloadPlan};
use crate::calc::risks::Risks;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::change::stop::ensure_not_stopped;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::cli::agent::ApplyArgs;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::words::some_of;
use crate::outcome::Outcome;

/// These are the defaults of `rebalance`.
const PARALLEL: usize = 4;
const COOLDOWN: Duration = Duration::from_hours(24);
/// A replacement is waited for even under `--timeout 0`, since the room depends on it.
const LEAST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Moves<'a> {
    mode: Mode<'a>,
    timeout: Duration,
    /// It is read for the first plan, and handed to the run.
    cluster: RefCell<Option<(View, Options)>>,
    needs: Needs,
    plans: Vec<WorkloadPlan>,
    pub risks: Risks,
}

impl<'a> Moves<'a> {
    pub fn if_wanted(args: &ApplyArgs, mode: Mode<'a>) -> Option<Self> {
        let (timeout, (cluster, needs, plans, risks)) =
            (args.rollout.pace.timeout.max(LEAST_TIMEOUT), Default::default());
        args.make_room.then_some(Self { mode, timeout, cluster, needs, plans, risks })
    }

    pub fn plans(&self) -> &[WorkloadPlan] {
        &self.plans
    }

    pub fn each(&self) -> impl Iterator<Item = &Move> {
        self.plans.iter().flat_map(|plan| &plan.moves)
    }

    /// Replaces any earlier plan.
    pub async fn plan(&mut self, needs: Needs) -> Result<()> {
        let (view, options) = match self.cluster.take() {
            Some(read) => read,
            None => self.read().await.context("--make-room needs what `rebalance -A` reads")?,
        };
        let plan = |workloads: &[Replicas]| room::plan(&view.snapshot, workloads, &needs, &options);
        (self.plans, self.risks) =
            admission::plan(self.mode.server(), &view.snapshot, &mut workloads(&view.snapshot)?, plan).await?;
        (self.needs, self.cluster) = (needs, Some((view, options)).into());
        Ok(())
    }

    async fn read(&self) -> Result<(View, Options)> {
        let view = View::read(self.mode.source, read::queries(None)).await?;
        let options = Options {
            rate: 1.0,
            max_evictions: None,
            allowed: Allowed::default(),
            ignore_cooldown: false,
            report_even: false,
            now: Timestamp::now(),
            version: read::scheduler_version(self.mode.source, &view.snapshot).await,
        };
        Ok((view, options))
    }

    /// Returns once the nodes have their room.
    pub async fn carry_out(&self, cluster: &Cluster) -> Result<()> {
        let Some((view, options)) = self.cluster.take().filter(|_| !self.plans.is_empty()) else { return Ok(()) };
        // A node that had too little room, and that no pod leaves, is as the plan has shown it.
        let sources = BTreeSet::from_iter(self.each().map(|planned| planned.from.clone()));
        let hopeless = &room::short_nodes(&view.snapshot, &self.needs) - &sources;
        let settings = Settings {
            timeout: self.timeout,
            cooldown: COOLDOWN,
            parallel: PARALLEL,
            force: true,
            room: Some(&self.needs),
        };
        let change =
            Rebalance::new(&self.plans, Risks::default(), 0, None, Mover::new(settings, options, view, self.mode));
        driver::check(&change, &Writer::dry_run(cluster)).await?;
        let hint = "run the command again for a new plan";
        if driver::carry_out(&change, cluster, self.mode).await? == Outcome::Failed {
            return Err(problem("not every pod could be moved to make room", hint));
        }
        let mut wait = Wait::new(self.timeout).with_progress_bar("nodes with room");
        while !self.mode.is_dry_run() {
            let now = cluster.read(&[Query::all(kind::NODE), Query::all(kind::POD).active()]).await?;
            let short = &room::short_nodes(&now, &self.needs) - &hopeless;
            if short.is_empty() {
                break;
            }
            wait.set_remaining(short.len());
            let is_freeing =
                now.pods.iter().any(|pod| pod.terminating && pod.node_name().is_some_and(|node| short.contains(node)));
            if !is_freeing || !wait.pause().await {
                return Err(problem(format!("there is still too little room on {}", some_of(short)), hint));
            }
            ensure_not_stopped()?;
        }
        Ok(())
    }
}
