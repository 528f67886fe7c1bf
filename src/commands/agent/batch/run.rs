//! Hands a batch to the driver. One operation is the whole change of one agent, under its own Lease.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use tokio::sync::Mutex;

use super::super::change::AgentChange;
use super::super::make_room::Moves;
use super::super::planning::Planned;
use super::plan::BatchPlan;
use super::show;
use crate::calc::agent::installed::history::Batch;
use crate::calc::agent::plan::room;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::change::driver::{self, Change, Done, WRITES_AT_ONCE};
use crate::change::mode::Mode;
use crate::change::progress::{Progress, State};
use crate::change::stop::ensure_not_stopped;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::hint::{self, Hint};
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;
use crate::output::page::View;

/// Each agent has several requests under way, and all share one API server.
const AGENTS_AT_ONCE: usize = 16;

struct BatchChange<'a> {
    plan: &'a BatchPlan,
    agents: Vec<OneAgent<'a>>,
    moves: Option<&'a Moves<'a>>,
    has_made_room: Cell<bool>,
    /// Whichever agent restarts pods holds this, so that no node loses two agents at once.
    turn: &'a Mutex<()>,
    mode: Mode<'a>,
}

struct OneAgent<'a> {
    planned: &'a Planned,
    change: AgentChange<'a>,
    /// Whether the server has refused one of its writes in a dry run.
    is_refused: Cell<bool>,
}

impl fmt::Display for OneAgent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "size {}", self.planned.plan.diff.state.qualified_name())
    }
}

pub async fn run(
    plan: &BatchPlan,
    (batch, moves): (Option<&Batch>, Option<&Moves<'_>>),
    timeout: Duration,
    mode: Mode<'_>,
) -> Result<Outcome> {
    let (turn, mut agents, mut has_failed) =
        (Mutex::new(()), Vec::new(), plan.left_out.iter().any(|agent| agent.failed));
    let mut idle = Vec::new();
    for planned in &plan.plans {
        let change =
            AgentChange::new(std::slice::from_ref(planned), &plan.observed, &plan.consents, timeout, mode.quietly());
        if plan.is_refused(planned) {
            has_failed = true;
        } else if planned.plan.steps.is_empty() {
            idle.push(change);
        } else {
            agents.push(OneAgent { planned, change: change.in_batch(batch, &turn), is_refused: false.into() });
        }
    }
    // Those that restart pods wait for each other, and must not keep the rest from starting.
    agents.sort_by_key(|agent| agent.planned.plan.restarts() > 0);
    let change = BatchChange { plan, agents, moves, has_made_room: true.into(), turn: &turn, mode };
    let outcome = driver::run(&change, mode).await?;
    for error in idle.iter().filter_map(|change| change.conclude(Outcome::Done).err()) {
        output::error(&error);
        has_failed = true;
    }
    Ok(if has_failed || change.agents.iter().any(|agent| agent.is_refused.get()) { Outcome::Failed } else { outcome })
}

impl BatchChange<'_> {
    fn undo_hint(&self) -> Hint {
        let namespaces = BTreeSet::from_iter(self.agents.iter().map(|agent| agent.planned.review.namespace.as_str()));
        match Vec::from_iter(namespaces)[..] {
            [namespace] => hint::nodeagent(&["undo", "--all", "-n", namespace]),
            _ => hint::nodeagent(&["undo", "-A"]),
        }
    }
}

impl OneAgent<'_> {
    fn result(&self) -> String {
        let done = if self.planned.plan.command == Command::Undo { "undone" } else { "sized" };
        format!("{} {done}", self.planned.plan.diff.state.qualified_name())
    }
}

impl<'a> Change for BatchChange<'a> {
    type Operation = OneAgent<'a>;

    const IS_ALL_OR_NOTHING: bool = false;

    fn operations(&self) -> &[OneAgent<'a>] {
        &self.agents
    }

    fn show(&self, view: View) -> Result<()> {
        show::plan(self.plan, self.moves.map_or(&[], Moves::plans), view, !self.mode.quietly().is_quiet())
    }

    fn question(&self) -> String {
        format!("Change {}", count(self.agents.iter().filter(|agent| !agent.is_refused.get()).count(), "agent"))
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        (self.moves.map(|moves| moves.risks.clone()).unwrap_or_default(), &self.plan.consents)
    }

    fn expected_results(&self, agent: &OneAgent<'a>) -> Vec<String> {
        vec![agent.result()]
    }

    /// The agents are independent, but the steps of each are checked before the question, as those of one alone are.
    async fn check_contingencies(&self, writer: &Writer<'_>) -> Result<()> {
        let checks = stream::iter(&self.agents).map(async |agent| (agent, driver::check(&agent.change, writer).await));
        for (agent, result) in checks.buffered(WRITES_AT_ONCE).collect::<Vec<_>>().await {
            if let Err(error) = result {
                output::error(&error.context(agent.planned.review.agent.clone()));
                agent.is_refused.set(true);
            }
        }
        ensure!(self.agents.iter().any(|agent| !agent.is_refused.get()), "nothing was changed");
        Ok(())
    }

    async fn prepare(&self, cluster: &Cluster) -> Result<()> {
        if let Some(moves) = self.moves
            && let Err(error) = moves.carry_out(cluster).await
        {
            output::error(&error);
            self.has_made_room.set(false);
        }
        Ok(())
    }

    async fn check(&self, agent: &OneAgent<'a>, _: &Writer<'_>) -> Result<Option<Done>> {
        agent.change.conclude(Outcome::Done)?;
        Ok((!agent.is_refused.get()).then(|| Done::with_result(agent.result())))
    }

    async fn execute(&self, agent: &OneAgent<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let (plan, name) = (&agent.planned.plan, &agent.planned.review.agent);
        if agent.is_refused.get() {
            return Ok(None);
        }
        let grows = plan.pods.iter().any(|change| !room::needed(change, plan.budget().surges).is_empty());
        ensure!(self.has_made_room.get() || !grows, "{name} is left as it was, since the room for it was not made");
        let _turn = if plan.restarts() > 0 { Some(self.turn.lock().await) } else { None };
        ensure_not_stopped()?;
        let outcome = driver::carry_out(&agent.change, writer.cluster, self.mode.quietly()).await;
        match outcome.and_then(|outcome| agent.change.conclude(outcome)) {
            Err(error) if error.to_string().starts_with(name.as_str()) => Err(error),
            outcome => outcome.with_context(|| name.clone()).map(|_| Some(Done::with_result(agent.result()))),
        }
    }

    fn concurrency(&self, _: &OneAgent<'a>) -> usize {
        AGENTS_AT_ONCE
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        let with = |states: &'static [State]| {
            let agents = self.agents.iter().zip(&progress.states).filter(|(_, state)| states.contains(state));
            Vec::from_iter(agents.map(|(agent, _)| agent.planned.review.agent.as_str()))
        };
        let refused = self
            .plan
            .plans
            .iter()
            .filter(|planned| self.plan.is_refused(planned))
            .map(|planned| planned.review.agent.as_str());
        let unplanned = self.plan.left_out.iter().filter(|agent| agent.failed).map(|agent| agent.name.as_str());
        let (done, verb) = (with(&[State::Done]).len(), if progress.is_dry_run { "accepted" } else { "changed" });
        let mut summary = format!("{} {verb}", count(done, "agent"));
        for (names, words) in [
            (Vec::from_iter(refused.chain(with(&[State::Skipped]))), "refused"),
            (Vec::from_iter(unplanned.chain(with(&[State::Failed]))), "failed"),
            (with(&[State::Started, State::NotStarted]), "not finished"),
        ] {
            if !names.is_empty() {
                summary += &format!(", {} {words} ({})", names.len(), some_of(names));
            }
        }
        let is_undoable = done > 0 && !progress.is_dry_run && self.agents[0].planned.plan.command == Command::Apply;
        let undo = is_undoable.then(|| format!(" {} takes this run back.", self.undo_hint()));
        vec![format!("{summary}.{}", undo.unwrap_or_default())]
    }
}
