//! Which of an agent's earlier sizes an undo gives it back.

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::observed::Observed;
use super::wanted::{ApplyOptions, Command, Goal, Wanted};
use crate::calc::agent::delivery::agents::{Choices, Renderer};
use crate::calc::agent::delivery::found::{self, AgentSource, agents};
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::delivery::split::template::Template;
use crate::calc::agent::installed::history::{Batch, Revision, SizeSource, Sizing};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::input::RulesInput;
use crate::error::{hint, problem};
use crate::model::words::some_of;

/// A run over the agents that an earlier one did not reach is a part of that one, if it comes within this time.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(24);

/// Earlier rules, applied to the manifest and the nodes of today. `restores` is the number of their revision.
pub fn wanted(
    state: &AgentState,
    (sizing, restores): (Option<&Sizing>, Option<u32>),
    template: Option<&dyn Template>,
    observed: &Observed,
) -> Result<Wanted> {
    let wanted = match sizing {
        None => Wanted::new(Command::Undo, state, Goal::Deliver(Delivery::OneSize(OneSize::Original))),
        Some(sizing) => {
            let rules = &RulesInput { via: Some(sizing.via), ..sizing.rules.clone().into() };
            let source = template.map_or(AgentSource::Installed(state.agent.clone()), AgentSource::Template);
            let found = found::one(source, (state, &observed.namespaces[&state.namespace].daemon_sets), rules)?;
            let choices = Choices { may_lower_limits: !sizing.keeps_memory_limits, ..Choices::default() };
            let items = Renderer { rules, nodes: &observed.nodes.nodes, choices }.render(found)?;
            let rendered = agents(&items).next().with_context(|| format!("those rules skip {}", state.agent.name))?;
            Wanted::rendered(
                Command::Undo,
                rendered,
                ApplyOptions { joins_helm_release: true, ..ApplyOptions::default() },
            )
        }
    };
    Ok(Wanted { source: SizeSource::Undo, restores, ..wanted })
}

/// The sizes from before the run that is unfinished, if that has recorded others.
pub fn before_unfinished_run(state: &AgentState) -> Option<&Revision> {
    let (run, revisions) = (state.run.as_ref()?, &state.history.revisions);
    revisions[..revisions.iter().position(|revision| revision.is_of(run))?].last()
}

/// The sizes before the last change. An undo that was cut off keeps its target.
pub fn last_change(state: &AgentState) -> Result<&Revision> {
    let (name, history) = (&state.agent.name, &state.history);
    let Some(latest) = history.latest() else {
        let revert = hint::for_agent("revert", state.id(), &[]);
        return Err(problem(
            format!("{name} has no history of sizes"),
            format!("{revert} gives it those of its manifest"),
        ));
    };
    let is_in_effect = match state.run.as_ref().filter(|run| run.command != Command::Restart.to_string()) {
        Some(run) if run.command == Command::Undo.to_string() => !latest.is_of(run),
        Some(run) => latest.is_of(run),
        None => latest.sizing == state.sizing()?,
    };
    let target = if is_in_effect || latest.is_canary() { history.before(latest) } else { Some(latest) };
    target.ok_or_else(|| {
        let status = hint::for_agent("status", state.id(), &[]);
        problem(
            format!("{name} has the oldest sizes of its history"),
            format!("{status} lists the others, for --to-revision"),
        )
    })
}

pub fn numbered(state: &AgentState, number: u32) -> Result<&Revision> {
    let (name, revisions) = (&state.agent.name, &state.history.revisions);
    match revisions.iter().find(|revision| revision.number == number) {
        Some(revision) if revision.is_canary() => Err(problem(
            format!("revision {number} of {name} was a canary, which only some groups had"),
            "choose the one before it or after it",
        )),
        Some(revision) => Ok(revision),
        None if revisions.is_empty() => last_change(state),
        None => {
            let numbers = some_of(revisions.iter().rev().map(|revision| revision.number.to_string()));
            Err(problem(format!("{name} has no revision {number}"), format!("it has {numbers}")))
        }
    }
}

/// When the last run over several agents was first started.
pub fn last_batch<'a>(agents: impl Iterator<Item = &'a AgentState>) -> Option<Timestamp> {
    let of_agent = |state: &AgentState| {
        let recorded = state.history.attempts().filter_map(|revision| Some(revision.batch.as_ref()?.started));
        recorded.chain(state.run.as_ref().and_then(|run| run.batch)).max()
    };
    agents.filter_map(of_agent).max()
}

/// What an undo of a whole run means for one agent.
pub enum OfBatch<'a> {
    /// The run has not reached it.
    Untouched,
    /// It failed in the run, and has its earlier sizes already.
    PutBack,
    /// The run took its Lease, and gave it no new rules.
    Begun,
    To(&'a Revision),
}

pub fn of_batch(state: &AgentState, started: Timestamp) -> Result<OfBatch<'_>> {
    let revisions = &state.history.revisions;
    let (Some(first), Some(last)) = (
        revisions.iter().find(|revision| revision.is_of_batch(started)),
        revisions.iter().rfind(|revision| revision.is_of_batch(started)),
    ) else {
        let is_begun = state.run.as_ref().is_some_and(|run| run.batch == Some(started));
        return Ok(match state.history.failed().filter(|failed| failed.is_of_batch(started)) {
            _ if is_begun => OfBatch::Begun,
            Some(_) => OfBatch::PutBack,
            None => OfBatch::Untouched,
        });
    };
    let Some(target) = state.history.before(first) else { return last_change(state).map(OfBatch::To) };
    let present = if state.run.is_some() {
        state.history.latest().and_then(|latest| latest.sizing.clone())
    } else {
        state.sizing()?
    };
    if present != last.sizing && present != target.sizing {
        let alone = hint::for_agent("undo", state.id(), &[&format!("--to-revision={}", target.number)]);
        return Err(problem(
            format!("{} has been sized again since that run", state.agent.name),
            format!("{alone} goes back all the same"),
        ));
    }
    Ok(OfBatch::To(target))
}

/// The batch that a run over the `changed` agents belongs to. A run that finishes an earlier one is undone with it.
pub fn batch_for(changed: &[&AgentState], all: &[AgentState], now: Timestamp) -> Batch {
    let recorded = all.iter().flat_map(|state| state.history.attempts()).flat_map(|revision| &revision.batch);
    let is_unfinished = |batch: &&Batch| {
        let was_cut_off = |state: &&AgentState| state.run.as_ref().is_some_and(|run| run.batch == Some(batch.started));
        let was_not_reached = |state: &&AgentState| {
            batch.agents.contains(&state.qualified_name())
                && !state.history.attempts().any(|revision| revision.is_of_batch(batch.started))
        };
        now.duration_since(batch.started) < LONGEST_PAUSE
            && changed.iter().all(|state| was_cut_off(state) || was_not_reached(state))
    };
    let earlier = recorded.max_by_key(|batch| batch.started).filter(is_unfinished).cloned();
    earlier
        .unwrap_or_else(|| Batch { started: now, agents: changed.iter().map(|state| state.qualified_name()).collect() })
}
