//! `diff`: what `apply` would change.

use anyhow::Result;

use super::apply::{self, Request};
use super::measure::{Measurer, Purpose};
use super::planning::Planner;
use super::show;
use crate::calc::agent::installed::manifest::remove_metadata;
use crate::calc::agent::installed::record::{Record, Stored};
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::mask::mask_for_diff;
use crate::change::consent;
use crate::cli::agent::DiffArgs;
use crate::model::object::Json;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data;
use crate::output::diff::Difference;
use crate::output::page::PlanFormat;
use crate::source::Source;

pub async fn run(args: &DiffArgs, source: &Source) -> Result<Outcome> {
    let input = apply::read_input(&args.wanted, source)?;
    let measurer = &Measurer::new(&args.wanted.measure, Purpose::Install);
    let request = Request { args: &args.wanted, consents: &[], measurer, watch: None };
    let (plans, _) = apply::plan(&request, &input, &Planner::for_diff(source), None).await?;
    let changes = || plans.iter().flat_map(|planned| planned.plan.diff.changes());
    match args.output {
        Some(_) => show::plans(&plans, args.output.into())?,
        None => output::diff::print(
            &changes().filter_map(|change| difference(change).transpose()).collect::<Result<Vec<_>>>()?,
        )?,
    }
    for risks in plans.iter().map(|planned| &planned.plan.risks) {
        risks.warnings.iter().chain(risks.obstacles.iter().map(|obstacle| &obstacle.message)).for_each(output::warn);
    }
    if args.output == Some(PlanFormat::Markdown) {
        consent::show_in_markdown(&[])?;
        show::common_changes(&plans)?;
    }
    let differs = plans.iter().any(|planned| planned.plan.has_changes());
    let pending = plans.iter().map(|planned| planned.plan.pods_to(PodAction::Resize).count());
    let resized =
        Some(pending.sum()).filter(|pods| *pods > 0).map(|pods| format!(", and {} be resized", count(pods, "pod")));
    if differs {
        let number = |actions: &[Action]| changes().filter(|change| actions.contains(&change.action)).count();
        output::note(format!(
            "{} to create, {} to change, {} to delete; {} would restart{}.",
            number(&[Action::Create]),
            number(&[Action::Update, Action::Recreate]),
            number(&[Action::Delete]),
            count(plans.iter().map(|planned| planned.plan.restarts()).sum(), "pod"),
            resized.unwrap_or_default(),
        ));
    }
    Ok(Outcome::found_if(differs || plans.iter().any(|planned| planned.plan.risks.is_refused())))
}

fn difference(change: &ObjectChange) -> Result<Option<Difference>> {
    let (before, after) = change.comparison();
    if before == after {
        return Ok(None);
    }
    let mut sides = [before, after];
    let mut without_record = sides.clone();
    without_record.iter_mut().flatten().for_each(|object| remove_metadata(object, |key| key == Record::ANNOTATION));
    // The record is shown only if nothing else changes. Otherwise it would repeat the other changes.
    if without_record[0] != without_record[1] {
        sides = without_record;
    }
    mask_for_diff(&mut sides);
    let [before, after] = sides.map(|side| side.as_ref().map(data::yaml).transpose());
    let name = format!("{}.{}.{}", change.kind.name, change.object().namespace(), change.name());
    Ok(Some(Difference { name, before: before?.unwrap_or_default(), after: after?.unwrap_or_default() }))
}
