//! `restart`: roll every group, within one budget.

use anyhow::Result;

use super::change::AgentChange;
use super::planning::Planner;
use super::read::read_named;
use crate::calc::agent::installed::state::{AgentState, unfinished};
use crate::calc::agent::plan::wanted::{Command, Goal, Wanted};
use crate::calc::risks::Consent;
use crate::change::mode::Mode;
use crate::cli::agent::RestartArgs;
use crate::error::problem;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: &RestartArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let (state, mut observed) = read_named(&args.agent.name, source).await?;
    let wanted = [Wanted::new(Command::Restart, &state, Goal::Restart)];
    let plans = Planner::for_change(source, mode, args.rollout.options()).plan(&wanted, &mut observed).await;
    for AgentState { agent, run, .. } in &observed.agents {
        let is_resumed = run.as_ref().is_some_and(|run| run.command == Command::Restart.to_string());
        if let Some(other) = unfinished(agent, run.as_ref()).filter(|_| !is_resumed) {
            return Err(problem(other, "finish that first"));
        }
    }
    let consents = Consent::given([(Consent::Force, args.force)]);
    AgentChange::new(&plans?, &observed, &consents, args.rollout.timeout, mode).run().await
}
