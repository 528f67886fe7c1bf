//! `undo NAME`: back to earlier sizes.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::change::AgentChange;
use super::history::read_history;
use super::planning::{Planned, Planner};
use super::read::{read_named, read_run};
use super::show;
use crate::calc::agent::delivery::split::template::Template;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::Plan;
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
    let mut resized = Vec::new();
    if args.to_revision.is_none() && state.run.is_none() && state.canary().is_empty() {
        let present = undo::wanted(&state, (state.sizing()?.as_ref(), None), template, &observed)?;
        resized = planner.plan(&[present], &mut observed).await?;
        resized.retain(|Planned { plan, .. }| !plan.diff.has_changes() && !mended_nodes(plan).is_empty());
    }
    let target = args.to_revision.map_or_else(|| undo::last_change(&state), |number| undo::numbered(&state, number));
    let earlier = async {
        let target = target?;
        let wanted = undo::wanted(&state, target.as_target(), template, &observed)?;
        anyhow::Ok((target, planner.plan(&[wanted], &mut observed).await?))
    };
    // A pod that still has the earlier sizes was not resized since: the last change has not reached it.
    let is_behind = |plans: &[Planned]| {
        let is_earlier = |node: &&str| {
            let mut pods = plans.iter().flat_map(|planned| &planned.plan.pods);
            pods.all(|change| change.node != *node || change.has_its_size())
        };
        resized.iter().all(|planned| mended_nodes(&planned.plan).iter().all(is_earlier))
    };
    let plans = match earlier.await {
        Ok((target, plans)) if is_behind(&plans) => {
            let (number, from) = (target.number, target.describe_source());
            output::note(match plans.iter().any(|planned| show::has_work(&planned.plan)) {
                true => format!("{name} goes back to revision {number} ({from})."),
                false => format!("{name} has the sizes of revision {number} ({from}) already."),
            });
            plans
        }
        Err(error) if resized.is_empty() => return Err(error),
        _ => {
            output::note(format!(
                "Pods of {name} have been resized since its last revision, so this undoes only that."
            ));
            resized
        }
    };
    AgentChange::new(&plans, &observed, &args.consents.given(), args.rollout.pace.timeout, mode).run().await
}

fn mended_nodes(plan: &Plan) -> BTreeSet<&str> {
    plan.nodes_with(&[PodAction::Resize, PodAction::Replace])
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
