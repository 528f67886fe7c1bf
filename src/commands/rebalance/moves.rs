//! One workload's moves, one at a time: check, evict, see where the replacement lands, and wait until it is Ready.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::sync::{Mutex, MutexGuard};

use super::ledger::{Ledger, PodState};
use super::requests;
use super::view::View;
use crate::calc::rebalance::room::{self, Needs};
use crate::calc::rebalance::workload::{Replicas, counted_by, workloads};
use crate::calc::rebalance::{Move, Next, Options, WorkloadPlan, narrows, recheck};
use crate::change::mode::Mode;
use crate::change::wait::Wait;
use crate::change::writer::Writer;
use crate::error::api::{ApiError, ErrorKind};
use crate::error::{hint, problem};
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::output::{self, log};

/// The longest that other workloads wait for a replacement to be scheduled.
const SCHEDULING_TIMEOUT: Duration = Duration::from_secs(15);
/// A shorter wait is not mentioned. A disruption budget always needs a moment to see that a replacement is Ready.
const QUIET_WAIT: Duration = Duration::from_secs(3);

/// The flags that say how moves are carried out.
pub struct Settings<'a> {
    pub timeout: Duration,
    pub cooldown: Duration,
    pub parallel: usize,
    pub force: bool,
    /// With this, the moves are to make room, and not to spread the replicas.
    pub room: Option<&'a Needs>,
}

/// What the moves of all workloads share.
pub struct Mover<'a> {
    pub settings: Settings<'a>,
    pub mode: Mode<'a>,
    pub ledger: Ledger,
    options: Options,
    /// It is locked from a prediction until the replacement is scheduled, so that no two count on the same room.
    view: Mutex<View>,
    is_halted: Cell<bool>,
}

impl<'a> Mover<'a> {
    pub fn new(settings: Settings<'a>, options: Options, view: View, mode: Mode<'a>) -> Self {
        Self { settings, mode, ledger: Ledger::default(), options, view: Mutex::new(view), is_halted: Cell::new(false) }
    }

    /// No further eviction starts after this.
    pub fn halt(&self) {
        self.is_halted.set(true);
    }

    pub async fn move_workload(&self, plan: &WorkloadPlan, writer: &Writer<'_>) -> Result<()> {
        let moves = Moves { mover: self, plan, writer };
        for _ in &plan.moves {
            let Some((eviction, view)) = moves.evict_when_possible().await? else { break };
            if !moves.wait_for_replacement(&eviction, view).await? {
                break;
            }
        }
        Ok(())
    }
}

/// An eviction that the server has accepted.
struct Eviction {
    planned: Move,
    /// The replicas just before it, including the evicted one.
    replicas: Vec<Pod>,
    min_ready: Duration,
}

impl Eviction {
    fn replicas_on(&self, node: &str) -> usize {
        self.replicas.iter().filter(|pod| pod.node_name() == Some(node)).count()
    }

    fn replacement<'p>(&self, workload: &Replicas<'p>) -> Option<&'p Pod> {
        let known: BTreeSet<_> = self.replicas.iter().map(|pod| &pod.uid).collect();
        workload.pods.iter().copied().filter(|pod| !known.contains(&pod.uid)).min_by_key(|pod| pod.created)
    }
}

enum Attempt {
    Evicted(Eviction),
    /// No move helps now, but pods that this run evicted are still terminating and may be in the way.
    Crowded(String),
    OverBudget(String),
    Stop(String),
}

struct Moves<'a, 'w> {
    mover: &'a Mover<'a>,
    plan: &'a WorkloadPlan,
    writer: &'a Writer<'w>,
}

impl<'a> Moves<'a, '_> {
    fn title(&self) -> String {
        format!("{} in {}", self.plan.reference(), self.plan.namespace)
    }

    fn find<'s>(&self, snapshot: &'s Snapshot) -> Result<Option<Replicas<'s>>> {
        Ok(workloads(snapshot)?.into_iter().find(|found| found.replica_set.metadata.uid == self.plan.replica_set_uid))
    }

    /// Returns the eviction with the view still locked, or `None` if the workload is to be left as it is.
    async fn evict_when_possible(&self) -> Result<Option<(Eviction, MutexGuard<'a, View>)>> {
        let (timeout, mut wait, mut has_told) = (self.mover.settings.timeout, None, false);
        loop {
            let mut view = self.mover.view.lock().await;
            if self.mover.is_halted.get() {
                return Ok(None);
            }
            // The time spent waiting for the first turn does not count.
            let wait = wait.get_or_insert_with(|| Wait::new(timeout));
            let awaited = match self.attempt(&mut view).await? {
                Attempt::Evicted(eviction) => return Ok(Some((eviction, view))),
                Attempt::OverBudget(cause) if wait.has_timed_out() => {
                    let message = format!("its disruption budget allowed no eviction for {timeout:?}: {cause}");
                    let budgets = hint::kubectl(&["get", "pdb", "-n", &self.plan.namespace]);
                    return Err(problem(message, format!("see {budgets}, or allow more time with --timeout")));
                }
                Attempt::OverBudget(_) => "its disruption budget",
                Attempt::Crowded(_) if !wait.has_timed_out() => "evicted pods to shut down",
                Attempt::Crowded(reason) | Attempt::Stop(reason) => {
                    output::note(format!("{} is left as it is now: {reason}", self.title()));
                    return Ok(None);
                }
            };
            drop(view);
            if !has_told && wait.idle() > QUIET_WAIT {
                output::note(format!("{} is waiting for {awaited}", self.title()));
                has_told = true;
            }
            wait.pause().await;
        }
    }

    async fn attempt(&self, view: &mut View) -> Result<Attempt> {
        let (Mover { ledger, options, mode, .. }, cluster) = (self.mover, self.writer.cluster);
        view.refresh(cluster).await?;
        let current = requests::read_workload(cluster, self.plan).await?;
        view.update(self.plan, &current.pods);
        let Some(workload) = self.find(&current)? else { return Ok(Attempt::Stop("it has been deleted".into())) };
        let was_evicted = |pod: &Pod| pod.terminating && ledger.get(&pod.uid).is_some();
        let next = match self.mover.settings.room {
            Some(needs) => room::recheck(&view.snapshot, &workload, &self.plan.moves, needs, options)?,
            None => recheck(&view.snapshot, &workload, &self.plan.moves, options)?,
        };
        let planned = match next {
            Next::Evict(planned) => planned,
            Next::NoGain(reason) if view.snapshot.pods.iter().any(was_evicted) => return Ok(Attempt::Crowded(reason)),
            Next::NoGain(reason) | Next::Stop(reason) => return Ok(Attempt::Stop(reason)),
        };
        log::decision(format_args!(
            "Evicting {} from {}, for {}",
            planned.pod,
            planned.from,
            planned.targets.join(" or ")
        ));
        ledger.set(&planned.uid, PodState::EvictionSent);
        let Err(error) = self.writer.write(requests::eviction(self.plan, &planned)).await else {
            ledger.set(&planned.uid, PodState::Evicted);
            mode.report(format!("pod/{} evicted from {}", planned.pod, planned.from))?;
            let replicas = workload.pods.iter().copied().cloned().collect();
            return Ok(Attempt::Evicted(Eviction { planned, replicas, min_ready: workload.replica_set.min_ready() }));
        };
        if let Some(error) = ApiError::within(&error).filter(|error| !error.may_have_been_written()) {
            ledger.remove(&planned.uid);
            match error.kind() {
                ErrorKind::DisruptionBudget => {
                    return Ok(Attempt::OverBudget(error.disruption_budget_message().to_owned()));
                }
                ErrorKind::NotFound | ErrorKind::Conflict => {
                    return Ok(Attempt::Stop(format!("{} has just changed", planned.pod)));
                }
                _ => {}
            }
        }
        Err(error).with_context(|| format!("cannot evict {}", planned.pod))
    }

    /// Returns whether the replacement landed on a better node and became available.
    async fn wait_for_replacement(&self, eviction: &Eviction, view: MutexGuard<'_, View>) -> Result<bool> {
        let (ledger, planned) = (&self.mover.ledger, &eviction.planned);
        let mut wait =
            Wait::new(self.mover.settings.timeout + eviction.min_ready).with_progress_bar(&self.plan.reference());
        let (mut view, mut ready_since, mut has_helped) = (Some(view), None, true);
        loop {
            wait.pause().await;
            wait.set_remaining(1);
            let current = requests::read_workload(self.writer.cluster, self.plan).await?;
            let workload = self.find(&current)?;
            let replacement = workload.as_ref().and_then(|workload| eviction.replacement(workload));
            let is_decided = replacement.is_some_and(|pod| pod.node.is_some() || pod.waiting_reason.is_some());
            if let Some(mut view) = view.take_if(|_| is_decided || wait.idle() > SCHEDULING_TIMEOUT) {
                view.update(self.plan, &current.pods);
            }
            let is_still_counted = current.pods.iter().any(|pod| pod.uid == planned.uid && counted_by(pod).is_some());
            let has_enough = workload.is_none_or(|workload| workload.pods.len() >= workload.desired());
            if replacement.is_none() && has_enough && !is_still_counted {
                ledger.set(&planned.uid, PodState::NotReplaced);
                output::note(format!("{} has been scaled down, and needs no replacement", self.title()));
                return Ok(false);
            }
            if let Some(pod) = replacement
                && let Some(node) = pod.node_name()
            {
                ready_since = pod.ready.then(|| ready_since.unwrap_or_else(Instant::now));
                let helps = match self.mover.settings.room {
                    Some(_) => node != planned.from,
                    None => narrows(eviction.replicas_on(&planned.from), eviction.replicas_on(node)),
                };
                if has_helped && !helps {
                    has_helped = false;
                    self.landed_badly(planned, node).await?;
                }
                if ready_since.is_some_and(|since| since.elapsed() >= eviction.min_ready) {
                    ledger.set(&planned.uid, if has_helped { PodState::Moved } else { PodState::MovedToNoGain });
                    self.mover.mode.report(format!("pod/{} ready on {node}", pod.name))?;
                    return Ok(has_helped);
                }
            }
            if wait.has_timed_out() {
                return Err(self.never_ready(replacement).await);
            }
        }
    }

    async fn landed_badly(&self, planned: &Move, node: &str) -> Result<()> {
        let reason = match node == planned.from {
            true => format!("a replacement landed back on {node}"),
            false => format!("a replacement from {} landed on {node}, which is no better", planned.from),
        };
        output::warn(format!("{}: {reason}; the scheduler may not use the default profile", self.title()));
        self.cool_down(&reason).await
    }

    async fn never_ready(&self, replacement: Option<&Pod>) -> anyhow::Error {
        let (timeout, namespace) = (self.mover.settings.timeout, &self.plan.namespace);
        let (reason, object) = match replacement {
            Some(pod) => {
                let reason = pod.waiting_reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
                (
                    format!("the replacement {} was not Ready after {timeout:?}{reason}", pod.name),
                    format!("pod/{}", pod.name),
                )
            }
            None => (format!("no replacement was created in {timeout:?}"), format!("rs/{}", self.plan.replica_set)),
        };
        if let Err(error) = self.cool_down(&reason).await {
            output::error(&error);
        }
        problem(reason, format!("see {}", hint::kubectl(&["describe", "-n", namespace, &object])))
    }

    async fn cool_down(&self, reason: &str) -> Result<()> {
        let length = self.mover.settings.cooldown;
        if length.is_zero() {
            return Ok(());
        }
        self.writer
            .write_if_present(requests::cooldown(self.plan, length, reason)?)
            .await
            .context("cannot record a cooldown")?;
        output::note(format!("{} is left alone for {:#}.", self.title(), jiff::SignedDuration::try_from(length)?));
        Ok(())
    }
}
