//! Rolling one group at a time, within the budget of the whole agent.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::Runner;
use crate::calc::agent::handover::{REVISION_LABEL, current_revision};
use crate::calc::agent::manifest::DaemonSet;
use crate::calc::agent::rollout::Pace;
use crate::calc::agent::status::{agents_by_node, why_missing};
use crate::cluster::request::{Path, Request};
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::words::{count, some_of};
use crate::output;
use crate::output::progress::Progress;

const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How often a group that is not through is looked at node by node.
const CLOSER_LOOK: Duration = Duration::from_secs(10);

/// Polling that slows down, shows progress, and gives up when there has been none for too long.
pub struct Wait {
    progress: Progress,
    patience: Duration,
    best: usize,
    last_progress: Instant,
}

impl Wait {
    pub fn new(label: &str, patience: Duration) -> Self {
        Self { progress: Progress::new(label), patience, best: 0, last_progress: Instant::now() }
    }

    /// False once patience has run out.
    pub async fn pause(&mut self, done: usize, total: usize) -> bool {
        if done > self.best {
            (self.best, self.last_progress) = (done, Instant::now());
        }
        self.progress.set(done, Some(total));
        let stalled = self.last_progress.elapsed();
        // A larger agent makes each look dearer.
        let pause = (stalled / 8 + Duration::from_millis(total as u64)).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        if stalled < self.patience {
            sleep(pause).await;
        }
        stalled < self.patience
    }
}

/// A Ready node that lacks a ready agent, or an up-to-date one.
struct Laggard {
    node: String,
    daemon_set: String,
    /// None if it has a ready agent of an older template.
    missing: Option<String>,
}

fn describe<'a>(laggards: impl Iterator<Item = &'a Laggard>) -> String {
    some_of(laggards.filter_map(|laggard| Some(format!("{} ({})", laggard.node, laggard.missing.as_ref()?))))
}

impl Runner<'_> {
    /// Waits until the budget lets `wanted` roll, has `write` start it, and sees it through.
    pub async fn roll(&self, wanted: &DaemonSet, write: impl AsyncFn(Pace) -> Result<Value>) -> Result<Value> {
        self.stop_if_asked()?;
        if self.job.rollout.parallel || wanted.strategy.is_on_delete() {
            return write(Pace::Own).await;
        }
        let pace = self.await_budget(wanted).await?;
        output::log::decision(format_args!("{} rolls at the pace {pace:?}", wanted.name()));
        let written = write(pace).await?;
        self.current.replace(Some(written.clone()));
        self.rolling.replace(Some(wanted.name().to_owned()));
        self.await_ready(wanted).await?;
        if pace == Pace::Own { Ok(written) } else { write(Pace::Own).await }
    }

    /// For a group that was rolling before this run began.
    pub(super) async fn await_turn_end(&self, daemon_set: &DaemonSet) -> Result<()> {
        if self.job.rollout.parallel { Ok(()) } else { self.await_ready(daemon_set).await }
    }

    pub async fn await_all(&self, daemon_sets: &[&DaemonSet]) -> Result<()> {
        for daemon_set in daemon_sets {
            self.await_ready(daemon_set).await?;
        }
        Ok(())
    }

    async fn await_budget(&self, wanted: &DaemonSet) -> Result<Pace> {
        let (name, mut wait) = (wanted.name(), Wait::new("waiting for other nodes' agents", self.job.rollout.timeout));
        loop {
            let family = self.family().await?;
            if family
                .members
                .iter()
                .all(|member| member.name() == name || member.is_observed() && member.unavailable() == 0)
            {
                return Ok(Pace::Own);
            }
            let laggards = self.laggards().await?.0;
            let (here, elsewhere): (Vec<_>, Vec<_>) =
                laggards.iter().filter(|own| own.missing.is_some()).partition(|own| own.daemon_set == name);
            let own_budget = wanted
                .strategy
                .max_unavailable(family.member(name).map_or(0, |member| member.status.desired_number_scheduled));
            match Pace::within(self.job.budget, own_budget, here.len(), elsewhere.len()) {
                Pace::Held if wait.pause(0, elsewhere.len()).await => self.stop_if_asked()?,
                Pace::Held => {
                    let message = format!(
                        "{name} cannot roll: the budget of {} is spent on {}",
                        count(self.job.budget, "node"),
                        describe(elsewhere.into_iter())
                    );
                    return Err(problem(message, "mend those first, or pass --parallel to roll regardless"));
                }
                pace => return Ok(pace),
            }
        }
    }

    async fn await_ready(&self, wanted: &DaemonSet) -> Result<()> {
        let (name, timeout) = (wanted.name(), self.job.rollout.timeout);
        if timeout.is_zero() || wanted.strategy.is_on_delete() || self.unattended.get() {
            return Ok(());
        }
        let (mut wait, mut looked) = (Wait::new(&format!("{name} ready"), timeout), Instant::now());
        loop {
            let live = self.daemon_set(name).await?;
            if live.is_complete() {
                return Ok(());
            }
            self.stop_if_asked()?;
            let through = if live.is_observed() {
                live.status.updated_number_scheduled.saturating_sub(live.unavailable())
            } else {
                0
            };
            let patient = wait.pause(through, live.status.desired_number_scheduled).await;
            if patient && looked.elapsed() < CLOSER_LOOK {
                continue;
            }
            looked = Instant::now();
            // A first install has taken nothing away, so there is no budget to keep.
            if live.status.observed_generation == 0 && self.job.family.is_empty() {
                output::warn("no DaemonSet controller has picked the agent up, so its pods are not waited for");
                self.unattended.set(true);
                return Ok(());
            }
            let (mut laggards, down) = self.laggards().await?;
            laggards.retain(|laggard| laggard.daemon_set == name);
            let down: Vec<&String> = down.iter().filter(|(_, owner)| owner == name).map(|(node, _)| node).collect();
            if live.is_observed() && laggards.is_empty() && !down.is_empty() {
                output::warn(format!("{name} is through, but for nodes that are not Ready: {}", some_of(down)));
                return Ok(());
            }
            if !patient {
                return Err(self.stalled(&live, &laggards, &down).await);
            }
        }
    }

    async fn stalled(&self, live: &DaemonSet, laggards: &[Laggard], down: &[&String]) -> anyhow::Error {
        self.current.replace(Some(live.object.clone()));
        let missing = Some(describe(laggards.iter())).filter(|text| !text.is_empty());
        let blocked = (!down.is_empty()).then(|| format!("nodes that are not Ready hold it up: {}", some_of(down)));
        let fields = format!("involvedObject.uid={},reason=FailedCreate", live.meta.uid);
        let events = Request::get(Path::collection(&kind::EVENT, self.job.namespace)).with("fieldSelector", fields);
        let events = self.cluster.call(&events.once()).await.unwrap_or_default();
        let refusal = events.list(&["items"]).last().map(|event| event.text(&["message"]).to_owned());
        let reasons: String =
            [missing, blocked, refusal].iter().flatten().map(|reason| format!("; {reason}")).collect();
        problem(
            format!("{} did not get Ready, with no progress for {:?}{reasons}", live.name(), self.job.rollout.timeout),
            "mend the cause and run the command again, apply the last good manifest, or allow more time with --timeout",
        )
    }

    /// Also the nodes that are not Ready, each with its DaemonSet.
    async fn laggards(&self) -> Result<(Vec<Laggard>, Vec<(String, String)>)> {
        let (family, snapshot) = (self.family().await?, self.read(&[kind::NODE, kind::CONTROLLER_REVISION]).await?);
        let (agents, revisions) = (agents_by_node(&family, &snapshot.pods), snapshot.all(&kind::CONTROLLER_REVISION)?);
        let (mut laggards, mut down) = (Vec::new(), Vec::new());
        for member in &family.members {
            let (current, daemon_set) = (current_revision(member, &revisions), member.name().to_owned());
            for node in snapshot.nodes.iter().filter(|node| member.is_for(node)) {
                let pods = agents.get(node.name.as_str()).map_or(&[][..], Vec::as_slice);
                let mut ready = pods.iter().filter(|pod| pod.ready).peekable();
                let missing = ready.peek().is_none().then(|| why_missing(Some(&daemon_set), pods.first().copied()));
                if !node.is_ready() {
                    down.push((node.name.clone(), daemon_set.clone()));
                } else if !ready.any(|pod| pod.labels.get(REVISION_LABEL).map(String::as_str) == current) {
                    laggards.push(Laggard { node: node.name.clone(), daemon_set: daemon_set.clone(), missing });
                }
            }
        }
        Ok((laggards, down))
    }
}
