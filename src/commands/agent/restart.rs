//! `restart`: roll every group, within one budget.

use anyhow::Result;

use super::change::AgentChange;
use super::planning::Planner;
use super::read::{Depth, NamedAgent, read_named, read_state};
use crate::calc::agent::installed::state::unfinished;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::steps::Command;
use crate::calc::risks::Consent;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::agent::RestartArgs;
use crate::error::problem;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: &RestartArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let NamedAgent { agent, nodes, daemon_sets } = read_named(&args.agent, source).await?;
    let depth = if mode.server().is_some() { Depth::Pods } else { Depth::WhateverIsAllowed };
    let selectors = agent.selectors([]);
    let state = read_state(source, source.namespace(), agent, &selectors, depth).await?;
    let is_resumed = state.run.as_ref().is_some_and(|run| run.command == Command::Restart.to_string());
    if let Some(other) = unfinished(&state.agent, state.run.as_ref()).filter(|_| !is_resumed) {
        return Err(problem(other, "finish that first"));
    }
    let planner = Planner::for_change(source, mode, args.rollout.options());
    let plans = [planner.plan(Command::Restart, Diff::for_restart(state, &nodes)?, &nodes, &daemon_sets).await?];
    let consents = Consent::given([(Consent::Force, args.force)]);
    driver::run(&AgentChange::new(&plans, &nodes, &consents, args.rollout.timeout, mode), mode).await
}
