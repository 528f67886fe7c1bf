//! `apply`, `diff` and `undo` for many agents at once: one plan, one question and one summary.

mod choose;
mod plan;
mod run;
mod show;

use anyhow::Result;
use jiff::Timestamp;

use self::choose::Chosen;
use self::plan::BatchPlan;
use super::make_room::Moves;
use super::planning::Planner;
use super::show::has_work;
use super::undo::read_past;
use crate::calc::agent::plan::undo::{self, OfBatch};
use crate::change::mode::Mode;
use crate::cli::agent::{ApplyArgs, DiffArgs, UndoArgs};
use crate::error::problem;
use crate::outcome::Outcome;
use crate::output;
use crate::output::page::PlanFormat;
use crate::source::Source;

pub async fn apply(args: &ApplyArgs, source: &Source) -> Result<Outcome> {
    if args.repeat.watch {
        return Err(problem(
            "--watch follows one agent or one set of files",
            "name the agent, or run this on a schedule",
        ));
    }
    let input = super::apply::read_input(&args.wanted, source)?;
    let (mode, consents) = (Mode::begin(&args.change, source)?, args.consents.given());
    let (planner, mut moves) =
        (Planner::for_change(source, mode, args.rollout.options()), Moves::if_wanted(args, mode));
    let plan = BatchPlan::of_sizes(&args.wanted, &input.rules, &planner, (moves.as_mut(), &consents)).await?;
    let changed = plan.plans.iter().filter(|planned| has_work(&planned.plan) && !plan.is_refused(planned));
    let changed = Vec::from_iter(changed.map(|planned| &planned.plan.diff.state));
    let batch = undo::batch_for(&changed, &plan.observed.agents, Timestamp::now());
    run::run(&plan, (Some(&batch), moves.as_ref()), args.rollout.pace.timeout, mode).await
}

pub async fn diff(args: &DiffArgs, source: &Source) -> Result<Outcome> {
    let input = super::apply::read_input(&args.wanted, source)?;
    let plan = BatchPlan::of_sizes(&args.wanted, &input.rules, &Planner::for_diff(source), (None, &[])).await?;
    show::plan(&plan, &[], args.output.into(), args.output == Some(PlanFormat::Wide))?;
    let differs = plan.plans.iter().any(|planned| planned.plan.has_changes() || plan.is_refused(planned));
    Ok(if plan.left_out.iter().any(|agent| agent.failed) { Outcome::Failed } else { Outcome::found_if(differs) })
}

pub async fn undo(args: &UndoArgs, source: &Source) -> Result<Outcome> {
    let (mode, consents) = (Mode::begin(&args.change, source)?, args.consents.given());
    let mut chosen = Chosen::read(&args.batch, source).await?;
    futures::future::try_join_all(chosen.observed.agents.iter_mut().map(|state| read_past(source, state))).await?;
    let Some(started) = undo::last_batch(chosen.observed.agents.iter()) else {
        return Err(problem("no run over several agents is recorded here", "name one agent to undo its last change"));
    };
    output::note(format!("This undoes the run of {}.", started.strftime("%Y-%m-%d %H:%M UTC")));
    let (mut wanted, observed) = (Vec::new(), &chosen.observed);
    for state in &observed.agents {
        let earlier = undo::of_batch(state, started).and_then(|part| match part {
            OfBatch::Untouched => Ok(None),
            OfBatch::PutBack => {
                chosen.left_out.push(choose::left_alone(state.id(), "that run has put it back"));
                Ok(None)
            }
            OfBatch::Begun => undo::wanted(state, (state.sizing()?.as_ref(), None), None, observed).map(Some),
            OfBatch::To(target) => undo::wanted(state, target.as_target(), None, observed).map(Some),
        });
        match earlier {
            Ok(earlier) => wanted.extend(earlier),
            Err(error) => chosen.left_out.push(choose::failed(state.id(), error)),
        }
    }
    let plan =
        BatchPlan::new(chosen, wanted, &Planner::for_change(source, mode, args.rollout.options()), (None, &consents))
            .await?;
    run::run(&plan, (None, None), args.rollout.pace.timeout, mode).await
}
