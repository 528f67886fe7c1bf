//! Hands a batch to the driver. One operation is the whole change of one agent, under its own Lease.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::{StreamExt, stream};
use tokio::sync::Mutex;

use super::super::change::AgentChange;
use super::super::make_room::Moves;
use super::super::planning::Planned;
use super::super::report::{AgentResult, Ending};
use super::plan::BatchPlan;
use super::show;
use crate::calc::agent::installed::history::Batch;
use crate::calc::agent::plan::room;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::rebalance::WorkloadPlan;
use crate::calc::risks::{Consent, Risks};
use crate::change::driver::{self, Change, Done, WRITES_AT_ONCE};
use crate::change::mode::Mode;
use crate::change::progress::{Progress, State};
use crate::change::stop::{Stopped, ensure_not_stopped};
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
    /// It is `Refused` if the server has refused one of its writes in a dry run.
    ending: Cell<Ending>,
    error: RefCell<Option<String>>,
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
            idle.push((planned, change));
        } else {
            let (ending, error) = (Ending::Unfinished.into(), None.into());
            agents.push(OneAgent { planned, change: change.in_batch(batch, &turn), ending, error });
        }
    }
    // Those that restart pods wait for each other, and must not keep the rest from starting.
    agents.sort_by_key(|agent| agent.planned.plan.restarts() > 0);
    let change = BatchChange { plan, agents, moves, has_made_room: true.into(), turn: &turn, mode };
    let (outcome, mut others) = (driver::run(&change, mode).await, Vec::new());
    for (planned, idle) in &idle {
        let error = idle.conclude(Outcome::Done).inspect_err(output::error).err();
        has_failed |= error.is_some();
        others.push(result_of(
            planned,
            if error.is_some() { Ending::Failed } else { Ending::Unchanged },
            error.as_ref().map(text),
        ));
    }
    if let View::Data(format) = mode.view()
        && mode.is_unattended()
    {
        show::data(plan, change.moves(), Some(&change.results(others)), format)?;
    }
    let outcome = outcome?;
    Ok(if has_failed || change.agents.iter().any(OneAgent::is_refused) { Outcome::Failed } else { outcome })
}

fn text(error: &anyhow::Error) -> String {
    format!("{error:#}")
}

fn result_of(planned: &Planned, result: Ending, error: Option<String>) -> AgentResult<'_> {
    let (namespace, name) = planned.plan.diff.state.id();
    AgentResult { namespace, name, result, error }
}

impl<'a> BatchChange<'a> {
    fn moves(&self) -> &[WorkloadPlan] {
        self.moves.map_or(&[], Moves::plans)
    }

    /// Adds the agents that had work to do, or were refused.
    fn results(&self, mut results: Vec<AgentResult<'a>>) -> Vec<AgentResult<'a>> {
        for planned in &self.plan.plans {
            let obstacle = self.plan.judge(planned).0.first().map(|obstacle| obstacle.message.clone());
            results.extend(obstacle.map(|message| result_of(planned, Ending::Refused, Some(message))));
        }
        results
            .extend(self.agents.iter().map(|agent| result_of(agent.planned, agent.ending.get(), agent.error.take())));
        results.sort_by_key(|result| (result.namespace, result.name));
        results
    }

    fn undo_hint(&self) -> Hint {
        let namespaces = BTreeSet::from_iter(self.agents.iter().map(|agent| agent.planned.review.namespace.as_str()));
        match Vec::from_iter(namespaces)[..] {
            [namespace] => hint::nodeagent(&["undo", "--all", "-n", namespace]),
            _ => hint::nodeagent(&["undo", "-A"]),
        }
    }
}

impl OneAgent<'_> {
    fn is_refused(&self) -> bool {
        self.ending.get() == Ending::Refused
    }

    fn end(&self, ending: Ending, error: Option<&anyhow::Error>) {
        self.ending.set(ending);
        self.error.replace(error.map(text));
    }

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
        match view {
            // The data follows at the end, with the results.
            View::Data(_) if self.mode.is_unattended() => show::remarks(self.plan, view, false),
            _ => show::plan(self.plan, self.moves(), view, !self.mode.quietly().is_quiet()),
        }
    }

    fn question(&self) -> String {
        format!("Change {}", count(self.agents.iter().filter(|agent| !agent.is_refused()).count(), "agent"))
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
                agent.end(Ending::Refused, Some(&error));
                output::error(&error.context(agent.planned.review.agent.clone()));
            }
        }
        ensure!(self.agents.iter().any(|agent| !agent.is_refused()), "nothing was changed");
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
        Ok((!agent.is_refused()).then(|| Done::with_result(agent.result())))
    }

    async fn execute(&self, agent: &OneAgent<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let (plan, name) = (&agent.planned.plan, &agent.planned.review.agent);
        if agent.is_refused() {
            return Ok(None);
        }
        let grows = plan.pods.iter().any(|change| !room::needed(change, plan.budget().surges).is_empty());
        if grows && !self.has_made_room.get() {
            let error = anyhow!("{name} is left as it was, since the room for it was not made");
            agent.end(Ending::Refused, Some(&error));
            return Err(error);
        }
        let _turn = if plan.restarts() > 0 { Some(self.turn.lock().await) } else { None };
        ensure_not_stopped()?;
        let outcome = driver::carry_out(&agent.change, writer.cluster, self.mode.quietly()).await;
        let outcome = outcome.and_then(|outcome| agent.change.conclude(outcome));
        let ending = match &outcome {
            Ok(_) => Ending::Changed,
            Err(error) if error.is::<Stopped>() => Ending::Unfinished,
            Err(_) if agent.change.is_put_back() => Ending::PutBack,
            Err(_) => Ending::Failed,
        };
        agent.end(ending, outcome.as_ref().err());
        match outcome {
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
