//! Hands a rebalance to the driver. One operation is all the moves of one workload, and several run at once.

use std::cell::Cell;

use anyhow::{Context, Result};

use super::moves::Mover;
use super::{requests, show};
use crate::calc::rebalance::WorkloadPlan;
use crate::calc::risks::{Consent, Risks};
use crate::change::driver::{Change, Done};
use crate::change::progress::{Progress, State};
use crate::change::stop::{Stopped, stopping};
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::api::{ApiError, ErrorKind};
use crate::error::problem;
use crate::model::words::count;
use crate::output;
use crate::output::data::Items;
use crate::output::page::{Page, View};

pub struct Rebalance<'a> {
    plans: &'a [WorkloadPlan],
    risks: Risks,
    /// The plans that have moves.
    moving: Vec<&'a WorkloadPlan>,
    /// How many workloads were looked at, and where.
    examined: usize,
    namespace: Option<&'a str>,
    mover: Mover<'a>,
    /// How many workloads this run has given up while they may be missing a replica.
    left_short: Cell<usize>,
}

impl<'a> Rebalance<'a> {
    pub fn new(
        plans: &'a [WorkloadPlan],
        risks: Risks,
        examined: usize,
        namespace: Option<&'a str>,
        mover: Mover<'a>,
    ) -> Self {
        let moving = plans.iter().filter(|plan| !plan.moves.is_empty()).collect();
        Self { plans, risks, moving, examined, namespace, mover, left_short: Cell::new(0) }
    }
}

impl<'a> Change for Rebalance<'a> {
    type Operation = &'a WorkloadPlan;

    const IS_ALL_OR_NOTHING: bool = false;

    fn operations(&self) -> &[&'a WorkloadPlan] {
        &self.moving
    }

    fn show(&self, view: View) -> Result<()> {
        match view {
            View::Data(format) => format.print(&Items { items: self.plans })?,
            View::Page(Page::Terminal) => show::plans(self.plans)?,
            View::Page(Page::Markdown) => show::markdown(self.plans)?,
        }
        show::summary(self.plans, self.examined, self.namespace);
        Ok(())
    }

    fn question(&self) -> String {
        format!("Evict {}", count(self.moving.iter().map(|plan| plan.moves.len()).sum(), "pod"))
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        (self.risks.clone(), if self.mover.settings.force { &[Consent::Force] } else { &[] })
    }

    /// A run that could not record a bad move would make it again each time.
    async fn check_contingencies(&self, writer: &Writer<'_>) -> Result<()> {
        let length = self.mover.settings.cooldown;
        if length.is_zero() {
            return Ok(());
        }
        // Permissions are given by namespace, so one workload of each is enough.
        for plan in self.moving.chunk_by(|a, b| a.namespace == b.namespace).map(|plans| plans[0]) {
            let Err(mut error) = writer.write_if_present(requests::cooldown(plan, length, "")?).await else { continue };
            if ApiError::within(&error).is_some_and(ApiError::is_lasting_refusal) {
                error = problem(error.to_string(), "allow `patch` on replicasets, or pass --cooldown 0 to go without");
            }
            return Err(error.context(format!("nothing was evicted: cannot record a cooldown in {}", plan.namespace)));
        }
        Ok(())
    }

    /// A dry run of an eviction spends none of a disruption budget, so each is tried as if it were the first.
    async fn check(&self, plan: &&WorkloadPlan, writer: &Writer<'_>) -> Result<Option<Done>> {
        let mut last_error = None;
        for planned in &plan.moves {
            let context = || format!("cannot evict {}/{}", plan.namespace, planned.pod);
            match writer.write(requests::eviction(plan, planned)).await.with_context(context) {
                Ok(_) => self.mover.mode.report(format!("pod/{} evicted", planned.pod))?,
                Err(error) => last_error.replace(error).iter().for_each(output::error),
            }
        }
        last_error.map_or(Ok(Some(Done::default())), Err)
    }

    async fn execute(&self, plan: &&WorkloadPlan, writer: &Writer<'_>) -> Result<Option<Done>> {
        // An eviction is one request and the rest is waiting, so a stop need not wait for anything.
        let result = tokio::select! {
            biased;
            () = stopping() => return Err(Stopped.into()),
            result = self.mover.move_workload(plan, writer) => result,
        };
        self.left_short.update(|short| short + usize::from(self.mover.ledger.leaves_short(plan)));
        if result.as_ref().is_err_and(|error| self.ends_the_run(error)) {
            self.mover.halt();
        }
        result.with_context(|| format!("{} in {}", plan.reference(), plan.namespace))?;
        Ok(Some(Done::default()))
    }

    /// A workload that is left short keeps its place among the `--parallel` ones. Otherwise a broken node would take
    /// a replica from every workload in turn.
    fn concurrency(&self, _: &&WorkloadPlan) -> usize {
        // One at a time keeps the lines of a dry run in the plan's order.
        if self.mover.mode.is_dry_run() { 1 } else { self.mover.settings.parallel - self.left_short.get() }
    }

    /// The server is out of reach, or no longer accepts the credentials.
    fn ends_the_run(&self, error: &anyhow::Error) -> bool {
        ApiError::within(error)
            .is_some_and(|error| error.refusal().is_none() || error.kind() == ErrorKind::Unauthorized)
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        if progress.is_dry_run {
            return progress.summary("workload", self.moving.iter().map(|plan| plan.name.as_str()));
        }
        let (mut lines, parallel) = (Vec::new(), self.mover.settings.parallel);
        if progress.is_stopped {
            lines.push("Interrupted: nothing more is evicted.".to_owned());
        } else if self.left_short.get() == parallel && progress.states.contains(&State::NotStarted) {
            let short = count(parallel, "workload");
            lines.push(format!("Stopped: {short} may be missing a replica, and --parallel allows no more."));
        }
        lines.extend(self.mover.ledger.account(&self.moving));
        lines
    }
}
