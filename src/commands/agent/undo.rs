//! `undo NAME`: back to earlier sizes.

use anyhow::{Context, Result};

use super::change::AgentChange;
use super::planning::{Planned, Planner};
use super::read::{read_history, read_named, read_run};
use super::show;
use crate::calc::agent::delivery::split::template::Template;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::undo;
use crate::change::mode::Mode;
use crate::cli::agent::UndoArgs;
use crate::error::problem;
use crate::files::template::TemplateFile;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

pub async fn run(args: &UndoArgs, source: &Source) -> Result<Outcome> {
    let template = args.template.as_ref().map(TemplateFile::read).transpose()?;
    let template = template.as_ref().map(|template| template as &dyn Template);
    let mode = Mode::begin(&args.change, source)?;
    let (mut state, mut observed) = read_named(args.name.as_ref().context("no agent is named")?, source).await?;
    read_past(source, &mut state).await?;
    let (name, planner) = (&state.agent.name, Planner::for_change(source, mode, args.rollout.options()));

    // `resize` stores nothing, so the last change may show only in the pods.
    let mut plans = Vec::new();
    if args.to_revision.is_none() && state.run.is_none() && state.canary().is_empty() {
        let present = undo::wanted(&state, (state.sizing()?.as_ref(), None), template, &observed)?;
        plans = planner.plan(&[present], &mut observed).await?;
        plans.retain(|Planned { plan, .. }| {
            !plan.diff.has_changes() && !plan.nodes_with(&[PodAction::Resize, PodAction::Replace]).is_empty()
        });
    }
    if plans.is_empty() {
        let target =
            args.to_revision.map_or_else(|| undo::last_change(&state), |number| undo::numbered(&state, number))?;
        plans = planner.plan(&[undo::wanted(&state, target.as_target(), template, &observed)?], &mut observed).await?;
        let (number, from) = (target.number, target.describe_source());
        output::note(match plans.iter().any(|planned| show::has_work(&planned.plan)) {
            true => format!("{name} goes back to revision {number} ({from})."),
            false => format!("{name} has the sizes of revision {number} ({from}) already."),
        });
    } else {
        output::note(format!("Pods of {name} have been resized since its last revision, so this undoes only that."));
    }
    AgentChange::new(&plans, &observed, &args.consents.given(), args.rollout.pace.timeout, mode).run().await
}

/// Adds the agent's history, and the run that is unfinished.
pub async fn read_past(source: &Source, state: &mut AgentState) -> Result<()> {
    let (namespace, name) = state.id();
    (state.history, state.run) =
        tokio::try_join!(read_history(source, (namespace, name)), read_run(source, namespace, name))?;
    if state.history.is_unknown {
        let message =
            format!("you may not list controllerrevisions in {}, which hold the history of sizes", state.namespace);
        return Err(problem(message, "ask for the role in deploy/rbac/undo.yaml"));
    }
    Ok(())
}
