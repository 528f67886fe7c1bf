//! `apply`: give each group a DaemonSet of its size.

use anyhow::Result;

use super::change::AgentChange;
use super::input::AgentInput;
use super::planning::Planner;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::agent::ApplyArgs;
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::model::kind;
use crate::model::query::Query;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: &ApplyArgs, source: &Source) -> Result<Outcome> {
    let (agent, sizing) = (&args.wanted.agent, &args.wanted.sizing);
    let repeat = Repeat::begin(&args.repeat, &args.change, source, &AgentInput::files(agent, sizing))?;
    let read = || {
        let input = AgentInput::read(agent, sizing, source)?;
        input.namespaces(source).map(|namespaces| (input, namespaces))
    };
    let (input, namespaces) = read()?;
    let mode = Mode::begin(&args.change, source)?;
    let Some(repeat) = repeat else { return pass(args, &input, source, mode).await };
    let daemon_sets =
        namespaces.iter().map(|namespace| Watched::specs(Query::all(kind::DAEMON_SET).within(namespace.as_str())));
    let watched: Vec<_> = daemon_sets.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let mut input = LastGood::new(input);
    let again = async || pass(args, input.update(read().map(|(input, _)| input)), source, mode).await;
    repeat.recursive(agent.recursive).run(&watched, again).await
}

async fn pass(args: &ApplyArgs, input: &AgentInput, source: &Source, mode: Mode<'_>) -> Result<Outcome> {
    let planner = Planner::for_change(source, mode, args.rollout.options());
    let (plans, nodes) = planner.plan_apply(&args.wanted, input).await?;
    if args.repeat.watch && plans.iter().all(|planned| planned.plan.steps.is_empty()) {
        return Ok(Outcome::Done);
    }
    let consents = args.consents.given();
    driver::run(&AgentChange::new(&plans, &nodes, &consents, args.rollout.timeout, mode), mode).await
}
