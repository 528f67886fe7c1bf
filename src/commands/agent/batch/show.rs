//! The plan of a batch: a row for each agent, and below them what they have to say, with nothing said twice.

use anyhow::Result;

use super::super::planning::Planned;
use super::super::report::{self, AgentResult, LeftOut, Others};
use super::super::show::{self, has_work};
use super::plan::BatchPlan;
use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::review::Reservation;
use crate::calc::rebalance::WorkloadPlan;
use crate::change::consent;
use crate::error::api::hint_of;
use crate::error::problem;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::words::{count, length_of_time, some_of};
use crate::output;
use crate::output::data::DataFormat;
use crate::output::page::{Page, View};
use crate::output::style;
use crate::output::table::{Cell, Table};

const MOST_WARNINGS: usize = 12;
const HEADERS: [&str; 9] = ["NAMESPACE", "AGENT", "FROM", "METHOD", "CPU", "MEMORY", "RESTARTS", "WARNINGS", "ACTION"];

pub fn plan(batch: &BatchPlan, moves: &[WorkloadPlan], view: View, is_wide: bool) -> Result<()> {
    match view {
        View::Data(format) => data(batch, moves, None, format)?,
        View::Page(page) => {
            if is_wide && batch.plans.iter().any(|planned| has_work(&planned.plan)) {
                show::plans(&batch.plans, view)?;
                output::line("")?;
            }
            page.markdown_title(&format!("Plan for {}", count(batch.plans.len() + batch.left_out.len(), "agent")))?;
            page.table(table(batch))?;
            show::moves(page, moves)?;
            page.statements(&notes(batch))?;
        }
    }
    remarks(batch, view, is_wide)
}

pub fn data(
    batch: &BatchPlan,
    moves: &[WorkloadPlan],
    results: Option<&[AgentResult]>,
    format: DataFormat,
) -> Result<()> {
    report::print(&batch.plans, &Others { moves, left_out: Some(&batch.left_out), results }, format)
}

/// The warnings and the errors.
pub fn remarks(batch: &BatchPlan, view: View, is_wide: bool) -> Result<()> {
    warn(batch, is_wide || view != View::Page(Page::Terminal));
    let standing = Vec::from_iter(batch.plans.iter().flat_map(|planned| batch.judge(planned).0));
    if view == View::Page(Page::Markdown) {
        consent::show_in_markdown(&standing)?;
    }
    standing.iter().for_each(|obstacle| output::error(&problem(&obstacle.message, &obstacle.hint)));
    let errors = batch.left_out.iter().filter_map(|agent| {
        let hint = hint_of(agent.error.as_ref()?).unwrap_or_default();
        Some((agent.name.as_str(), (without_name(&agent.name, &agent.reason), hint)))
    });
    for ((message, hint), names) in merged(errors) {
        let message = format!("{}: {message}", some_of(names));
        output::error(&if hint.is_empty() { anyhow::Error::msg(message) } else { problem(message, hint) });
    }
    Ok(())
}

fn table(batch: &BatchPlan) -> Table {
    let planned = batch
        .plans
        .iter()
        .zip(&batch.sources)
        .map(|(planned, source)| (planned.plan.diff.state.id(), row(batch, planned, *source)));
    let left_out = batch.left_out.iter().map(|LeftOut { namespace, name, reason, failed, .. }| {
        let action = if *failed {
            Cell::styled(style::BAD, "error")
        } else {
            Cell::styled(style::FAINT, format!("none: {reason}"))
        };
        ((namespace.as_str(), name.as_str()), Vec::from_iter(["-"; 6].map(Cell::from).into_iter().chain([action])))
    });
    let mut rows = Vec::from_iter(planned.chain(left_out));
    rows.sort_by_key(|(id, _)| *id);
    let mut table = Table::new(HEADERS).dropping(&["FROM", "NAMESPACE", "WARNINGS"]).shortening(&["ACTION", "AGENT"]);
    rows.into_iter()
        .for_each(|((namespace, name), cells)| table.row([namespace, name].map(Cell::from).into_iter().chain(cells)));
    table
}

fn row(batch: &BatchPlan, planned @ Planned { plan, review }: &Planned, source: SizeSource) -> Vec<Cell> {
    let (Reservation { before, after }, (standing, warnings)) = (review.reservation(), batch.judge(planned));
    let total = |resource| {
        let new = approximate(resource, after.amount(resource));
        match before.as_ref().map(|before| approximate(resource, before.amount(resource))).filter(|old| *old != new) {
            Some(old) => Cell::styled(style::FAINT, format!("{old} -> ")).followed_by(new.into()),
            None => new.into(),
        }
    };
    let method = match plan.diff.method {
        Method::OneSize => "one size",
        Method::Split => "split",
        Method::Policy => "policy",
        Method::InPlace => "in place",
    };
    let action = match (standing.is_empty(), has_work(plan)) {
        (false, _) => Cell::styled(style::BAD, "refused"),
        (true, false) => Cell::styled(style::FAINT, "none"),
        (true, true) => {
            Cell::styled(style::CAUTION, if plan.proof.canaries.is_empty() { "change" } else { "canary first" })
        }
    };
    let [restarts, warnings] = [plan.restarts(), warnings.len()].map(|number| Cell::from(number.to_string()));
    vec![source.text().into(), method.into(), total(CPU), total(MEMORY), restarts, warnings, action]
}

fn notes(batch: &BatchPlan) -> Vec<String> {
    let changed =
        Vec::from_iter(batch.plans.iter().filter(|planned| has_work(&planned.plan) && !batch.is_refused(planned)));
    let Some(total) = changed.iter().map(|planned| planned.review.reservation()).reduce(Reservation::plus) else {
        return vec!["Nothing changes.".into()];
    };
    let mut lines = vec![format!("Together, for {}: {}.", count(changed.len(), "agent"), total.describe())];
    let overhead = changed
        .iter()
        .flat_map(|Planned { review, .. }| review.overhead.iter().map(|line| (review.agent.as_str(), line)));
    lines.extend(merged(overhead).into_iter().map(|(line, names)| format!("{}: {line}", some_of(names))));
    if let Some(watched) = changed.iter().find(|planned| !planned.plan.proof.canaries.is_empty()) {
        let time = length_of_time(watched.plan.options.verify.as_secs_f64() / 3600.0);
        lines.push(format!("Lower limits are watched for {time} first, on one node of each group."));
    }
    lines.push(match changed.iter().map(|planned| planned.plan.restarts()).sum() {
        0 => "No pod will restart.".into(),
        restarts => {
            format!("{} will restart, one agent at a time and each within its own budget.", count(restarts, "pod"))
        }
    });
    lines
}

fn warn(batch: &BatchPlan, shows_all: bool) {
    let named = batch.plans.iter().flat_map(|planned| {
        let name = planned.review.agent.as_str();
        batch.judge(planned).1.into_iter().map(move |warning| (name, without_name(name, &warning).to_owned()))
    });
    let warnings = merged(named);
    let shown = if shows_all { warnings.len() } else { MOST_WARNINGS };
    for (text, names) in warnings.iter().take(shown) {
        let text = if shows_all { text } else { text.lines().next().unwrap_or_default() };
        output::warn(format!("{}: {text}", some_of(names)));
    }
    if warnings.len() > shown {
        output::note(format!("-o wide shows {}.", count(warnings.len() - shown, "more warning")));
    }
}

fn without_name<'a>(agent: &str, message: &'a str) -> &'a str {
    message.strip_prefix(agent).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(message)
}

/// Each distinct text, in the order of its first appearance, with the agents that have it.
fn merged<'a, T: PartialEq>(texts: impl Iterator<Item = (&'a str, T)>) -> Vec<(T, Vec<&'a str>)> {
    let mut found = Vec::<(T, Vec<&str>)>::new();
    for (agent, text) in texts {
        match found.iter_mut().find(|(known, _)| *known == text) {
            Some((_, agents)) => agents.push(agent),
            None => found.push((text, vec![agent])),
        }
    }
    found
}
