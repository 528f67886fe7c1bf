//! Carries out a plan: several workloads at once, until all are done or the user stops it.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;

use super::ledger::Ledger;
use super::moving::Moving;
use super::view::View;
use crate::calc::rebalance::{Options, WorkloadPlan};
use crate::change::mode::Change;
use crate::change::stop::{gracefully, stopping};
use crate::cli::rebalance::RebalanceArgs;
use crate::cluster::Cluster;
use crate::error::api::ApiError;
use crate::error::api::ErrorKind;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::output::progress::Progress;

const REDRAW: Duration = Duration::from_millis(200);

pub struct Run<'a> {
    pub cluster: &'a Cluster,
    pub change: Change<'a>,
    pub args: &'a RebalanceArgs,
    pub options: Options,
    /// Held from a prediction until the replacement has its node, so that no two count on the same room.
    pub view: Mutex<View>,
    pub ledger: Ledger,
    failed: Cell<bool>,
    /// The server is out of reach, so no further eviction starts.
    pub halted: Cell<bool>,
}

impl<'a> Run<'a> {
    pub fn new(
        cluster: &'a Cluster,
        change: Change<'a>,
        args: &'a RebalanceArgs,
        options: Options,
        view: View,
    ) -> Self {
        let (view, ledger) = (Mutex::new(view), Ledger::default());
        Self { cluster, change, args, options, view, ledger, failed: Cell::new(false), halted: Cell::new(false) }
    }

    pub async fn carry_out(&self, plans: &[&WorkloadPlan]) -> Result<Outcome> {
        gracefully(async {
            tokio::select! {
                biased;
                () = stopping() => {
                    output::note("Interrupted: nothing more is evicted.");
                    self.failed.set(true);
                }
                () = self.move_workloads(plans) => {}
                () = self.show_progress(plans) => {}
            }
            Ok(())
        })
        .await?;
        self.ledger.give_account(plans);
        Ok(if self.failed.get() { Outcome::Failed } else { Outcome::Done })
    }

    /// A workload that is left short keeps its place among the `--parallel`, or a broken node would take a replica
    /// from every workload in turn.
    async fn move_workloads(&self, plans: &[&WorkloadPlan]) {
        let (waiting, places) = (RefCell::new(plans.iter()), self.args.parallel.get());
        let next = || waiting.borrow_mut().next();
        let work = || async {
            while let Some(plan) = next() {
                self.move_workload(plan).await;
                if self.ledger.leaves_short(plan) {
                    break;
                }
            }
        };
        futures::future::join_all((0..places.min(plans.len())).map(|_| work())).await;
        if next().is_some() {
            let short = count(places, "workload");
            output::note(format!("Stopped: {short} may be missing a replica, and --parallel allows no more."));
        }
    }

    async fn move_workload(&self, plan: &WorkloadPlan) {
        let Err(error) = (Moving { run: self, plan }).all().await else { return };
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<ApiError>());
        if causes.any(|cause| cause.refusal().is_none() || cause.kind() == ErrorKind::Unauthorized) {
            self.halted.set(true);
        }
        self.failed.set(true);
        output::error(&error.context(format!("{} in {}", plan.reference(), plan.namespace)));
    }

    async fn show_progress(&self, plans: &[&WorkloadPlan]) {
        let total = plans.iter().map(|plan| plan.moves.len()).sum();
        let mut progress = Progress::new("replicas replaced");
        loop {
            progress.set(self.ledger.settled(), Some(total));
            tokio::time::sleep(REDRAW).await;
        }
    }
}
