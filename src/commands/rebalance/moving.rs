//! One workload's moves, one at a time: check, evict, see where the replacement lands, and wait until it is Ready.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::sync::MutexGuard;

use super::ledger::Fate;
use super::requests;
use super::run::Run;
use super::view::View;
use crate::calc::rebalance::workload::{Replicas, counted_by, workloads};
use crate::calc::rebalance::{Move, Next, WorkloadPlan, narrows, recheck};
use crate::error::api::ErrorKind;
use crate::error::api::if_present;
use crate::error::problem;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;
use crate::output;

const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How long other workloads wait for a replacement to get its node.
const LONGEST_TURN: Duration = Duration::from_secs(15);

/// A budget needs a moment to see that a replacement is Ready, which is not worth telling.
const QUIET_WAIT: Duration = Duration::from_secs(3);

/// Polls often at first, and less as the wait grows.
struct Wait {
    start: Instant,
    limit: Duration,
}

impl Wait {
    fn up_to(limit: Duration) -> Self {
        Self { start: Instant::now(), limit }
    }

    fn is_over(&self) -> bool {
        self.start.elapsed() >= self.limit
    }

    async fn pause(&self) {
        tokio::time::sleep((self.start.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

/// An eviction that the server has accepted.
struct Eviction {
    planned: Move,
    /// The replicas just before, the evicted one included.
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
    /// Pods that this run evicted are still shutting down, and may be what stands in the way.
    Crowded(String),
    OverBudget(String),
    Stop(String),
}

pub struct Moving<'a> {
    pub run: &'a Run<'a>,
    pub plan: &'a WorkloadPlan,
}

impl<'a> Moving<'a> {
    pub async fn all(&self) -> Result<()> {
        for _ in &self.plan.moves {
            let Some((eviction, turn)) = self.evict_when_possible().await? else { break };
            if !self.follow(&eviction, turn).await? {
                break;
            }
        }
        Ok(())
    }

    fn title(&self) -> String {
        format!("{} in {}", self.plan.reference(), self.plan.namespace)
    }

    fn find<'s>(&self, own: &'s Snapshot) -> Result<Option<Replicas<'s>>> {
        Ok(workloads(own)?.into_iter().find(|found| found.replica_set.metadata.uid == self.plan.replica_set_uid))
    }

    async fn evict_when_possible(&self) -> Result<Option<(Eviction, MutexGuard<'a, View>)>> {
        let (mut wait, mut has_told) = (None, false);
        loop {
            let mut view = self.run.view.lock().await;
            if self.run.halted.get() {
                return Ok(None);
            }
            let wait = wait.get_or_insert_with(|| Wait::up_to(self.run.args.timeout));
            let awaited = match self.attempt(&mut view).await? {
                Attempt::Evicted(eviction) => return Ok(Some((eviction, view))),
                Attempt::OverBudget(cause) if wait.is_over() => {
                    let message = format!("its disruption budget allowed no eviction for {:?}: {cause}", wait.limit);
                    return Err(problem(message, "see `kubectl get pdb`, or allow more time with --timeout"));
                }
                Attempt::OverBudget(_) => "its disruption budget",
                Attempt::Crowded(_) if !wait.is_over() => "evicted pods to shut down",
                Attempt::Crowded(reason) | Attempt::Stop(reason) => {
                    output::note(format!("{} is left as it is now: {reason}", self.title()));
                    return Ok(None);
                }
            };
            drop(view);
            if !has_told && wait.start.elapsed() > QUIET_WAIT {
                output::note(format!("{} is waiting for {awaited}", self.title()));
                has_told = true;
            }
            wait.pause().await;
        }
    }

    async fn attempt(&self, view: &mut View) -> Result<Attempt> {
        let Run { cluster, ledger, options, .. } = self.run;
        view.refresh(cluster).await?;
        let own = requests::read_workload(cluster, self.plan).await?;
        view.update(self.plan, &own.pods);
        let Some(workload) = self.find(&own)? else { return Ok(Attempt::Stop("it has been deleted".into())) };
        let is_ours = |pod: &Pod| pod.terminating && ledger.fate(&pod.uid).is_some();
        let planned = match recheck(&view.snapshot, &workload, &self.plan.moves, options)? {
            Next::Evict(planned) => planned,
            Next::NoGain(reason) if view.snapshot.pods.iter().any(is_ours) => return Ok(Attempt::Crowded(reason)),
            Next::NoGain(reason) | Next::Stop(reason) => return Ok(Attempt::Stop(reason)),
        };
        ledger.set(&planned.uid, Fate::Asked);
        let Err(error) = cluster.call(&requests::eviction(self.plan, &planned)).await else {
            ledger.set(&planned.uid, Fate::Evicted);
            self.run.change.report(format!("pod/{} evicted from {}", planned.pod, planned.from))?;
            let replicas = workload.pods.iter().copied().cloned().collect();
            return Ok(Attempt::Evicted(Eviction { planned, replicas, min_ready: workload.replica_set.min_ready() }));
        };
        if !error.may_have_been_written() {
            ledger.strike(&planned.uid);
        }
        match error.kind() {
            ErrorKind::DisruptionBudget => Ok(Attempt::OverBudget(error.disruption_budget_message().to_owned())),
            ErrorKind::NotFound | ErrorKind::Conflict => Ok(Attempt::Stop(format!("{} has just changed", planned.pod))),
            _ => Err(error).with_context(|| format!("cannot evict {}", planned.pod)),
        }
    }

    /// Returns whether the move went as it should.
    async fn follow(&self, eviction: &Eviction, turn: MutexGuard<'_, View>) -> Result<bool> {
        let wait = Wait::up_to(self.run.args.timeout + eviction.min_ready);
        let (mut turn, mut ready_since, mut helped) = (Some(turn), None, true);
        loop {
            wait.pause().await;
            let own = requests::read_workload(self.run.cluster, self.plan).await?;
            let workload = self.find(&own)?;
            let replacement = workload.as_ref().and_then(|workload| eviction.replacement(workload));
            let is_decided = replacement.is_some_and(|pod| pod.node.is_some() || pod.trouble.is_some());
            if let Some(mut view) = turn.take_if(|_| is_decided || wait.start.elapsed() > LONGEST_TURN) {
                view.update(self.plan, &own.pods);
            }
            let lingers = own.pods.iter().any(|pod| pod.uid == eviction.planned.uid && counted_by(pod).is_some());
            let is_whole = workload.is_none_or(|own| own.pods.len() >= own.desired());
            if replacement.is_none() && is_whole && !lingers {
                self.run.ledger.set(&eviction.planned.uid, Fate::Unneeded);
                output::note(format!("{} has been scaled down, and needs no replacement", self.title()));
                return Ok(false);
            }
            if let Some((pod, node)) = replacement.and_then(|pod| Some((pod, pod.node_name()?))) {
                ready_since = pod.ready.then(|| ready_since.unwrap_or_else(Instant::now));
                if helped && !narrows(eviction.replicas_on(&eviction.planned.from), eviction.replicas_on(node)) {
                    helped = false;
                    self.landed_badly(&eviction.planned, node).await?;
                }
                if ready_since.is_some_and(|since| since.elapsed() >= eviction.min_ready) {
                    self.run.ledger.set(&eviction.planned.uid, if helped { Fate::Moved } else { Fate::Wasted });
                    return self.run.change.report(format!("pod/{} ready on {node}", pod.name)).map(|()| helped);
                }
            }
            if wait.is_over() {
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
        let (timeout, namespace) = (self.run.args.timeout, &self.plan.namespace);
        let (reason, object) = match replacement {
            Some(pod) => {
                let trouble = pod.trouble.as_ref().map(|trouble| format!(" ({trouble})")).unwrap_or_default();
                (
                    format!("the replacement {} was not Ready after {timeout:?}{trouble}", pod.name),
                    format!("pod/{}", pod.name),
                )
            }
            None => (format!("no replacement was created in {timeout:?}"), format!("rs/{}", self.plan.replica_set)),
        };
        if let Err(error) = self.cool_down(&reason).await {
            output::error(&error);
        }
        problem(reason, format!("see `kubectl describe -n {namespace} {object}`"))
    }

    async fn cool_down(&self, reason: &str) -> Result<()> {
        let length = self.run.args.cooldown;
        if length.is_zero() {
            return Ok(());
        }
        let answer = self.run.cluster.call(&requests::cooldown(self.plan, length, reason)?).await;
        if_present(answer).context("cannot record a cooldown")?;
        output::note(format!("{} is left alone for {:#}.", self.title(), jiff::SignedDuration::try_from(length)?));
        Ok(())
    }
}
