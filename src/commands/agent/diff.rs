//! `diff`: what `apply` would change.

use anyhow::Result;
use serde_json::Value;

use super::given::Given;
use super::planning::{Planned, Planner};
use super::show;
use crate::calc::agent::manifest::remove_metadata;
use crate::calc::agent::record::{Record, Stored};
use crate::calc::agent::step::{Action, Step};
use crate::calc::mask::mask;
use crate::cli::agent::DiffArgs;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output::diff::Difference;
use crate::output::{self, data};
use crate::source::Source;

pub async fn run(args: &DiffArgs, source: &Source) -> Result<Outcome> {
    let given = Given::read(&args.wanted.agent, &args.wanted.sizing, source)?;
    let planner = Planner { source, checker: source.live(), only_looks: true };
    let (plans, nodes) = planner.for_apply(&args.wanted, &given).await?;
    let steps = || plans.iter().flat_map(|planned| planned.plan.steps());
    match args.output {
        Some(format) => show::as_data(&plans, &nodes, format)?,
        None => {
            output::diff::print(&steps().filter_map(|step| difference(step).transpose()).collect::<Result<Vec<_>>>()?)?
        }
    }
    for Planned { risks, .. } in &plans {
        risks.warnings.iter().chain(risks.obstacles.iter().map(|obstacle| &obstacle.message)).for_each(output::warn);
    }
    let differs = plans.iter().any(|planned| planned.plan.differs());
    if differs {
        let number = |actions: &[Action]| steps().filter(|step| actions.contains(&step.action)).count();
        output::note(format!(
            "{} to create, {} to change, {} to delete; {} would restart.",
            number(&[Action::Create]),
            number(&[Action::Update, Action::Recreate]),
            number(&[Action::Delete]),
            count(steps().map(|step| step.restarts).sum(), "pod"),
        ));
    }
    Ok(Outcome::found_if(differs))
}

fn difference(step: &Step) -> Result<Option<Difference>> {
    let (before, after) = step.comparison();
    if before == after {
        return Ok(None);
    }
    let mut sides = [before, after];
    let mut without_record = sides.clone();
    without_record.iter_mut().flatten().for_each(|object| remove_metadata(object, |key| key == Record::ANNOTATION));
    // The record only repeats the change, unless it is the change.
    if without_record[0] != without_record[1] {
        sides = without_record;
    }
    if step.kind == kind::SECRET {
        hide_secret(&mut sides);
    }
    let [before, after] = sides.map(|side| side.as_ref().map(data::yaml).transpose());
    let name = format!("{}.{}.{}", step.kind.name, step.object().namespace(), step.name());
    Ok(Some(Difference { name, before: before?.unwrap_or_default(), after: after?.unwrap_or_default() }))
}

fn hide_secret(sides: &mut [Option<Value>; 2]) {
    for secret in sides.iter_mut().flatten() {
        mask(secret);
    }
    if let [Some(before), Some(after)] = sides
        && before == after
    {
        *after.make(&["data"]) = "(changed)".into();
    }
}
