//! Prints the plan, as text or as data.

use anyhow::Result;
use serde::Serialize;

use crate::calc::sync::instance::State;
use crate::calc::sync::join::MatchedBy;
use crate::calc::sync::plan::{Action, Plan, Step, Unjoined};
use crate::calc::sync::update::{AddressChange, UNINITIALIZED};
use crate::model::node::Address;
use crate::model::words::{count, some_of};
use crate::output::page::Page;
use crate::output::style::{self, paint};
use crate::output::{self, table::Table};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    items: &'a [Step<'a>],
    unjoined: &'a [Unjoined<'a>],
    prune_refused: Option<String>,
}

impl<'a> Report<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let prune_refused = plan.prune_refusal.as_ref().map(ToString::to_string);
        Self { items: &plan.steps, unjoined: &plan.unjoined, prune_refused }
    }
}

pub fn question(plan: &Plan) -> String {
    match [Action::Update, Action::Delete].map(|action| plan.with(action).count()) {
        [updates, 0] => format!("Update {}", count(updates, "node")),
        [0, deletes] => format!("Delete {}", count(deletes, "node")),
        [updates, deletes] => format!("Update {} and delete {deletes}", count(updates, "node")),
    }
}

/// What changes comes last, next to the question.
pub fn print(page: Page, plan: &Plan) -> Result<()> {
    page.markdown_title("Plan to sync the nodes with their instances")?;
    let skipped = plan.with(Action::Skip).map(|step| [step.name, step.reason.as_deref().unwrap_or_default()]);
    table(page, ["LEFT ALONE", "REASON"], skipped)?;
    let stopped = plan.steps.iter().filter(|step| step.state == Some(State::Stopped));
    table(page, ["STOPPED", "INSTANCE"], stopped.map(|step| [step.name, step.instance.unwrap_or_default()]))?;
    let unjoined = plan.unjoined.iter().map(|unjoined| {
        let state = Some(if unjoined.state == State::Stopped { "stopped" } else { "running" });
        [Some(unjoined.instance), state, unjoined.instance_type, unjoined.zone, unjoined.internal_ip.as_deref()]
            .map(Option::unwrap_or_default)
    });
    table(page, ["NEVER JOINED", "STATE", "TYPE", "ZONE", "INTERNAL-IP"], unjoined)?;
    match page {
        Page::Terminal => output::print(&plan.with(Action::Update).map(described).collect::<String>())?,
        Page::Markdown => {
            let rows = plan.with(Action::Update).flat_map(|step| {
                changes(step).into_iter().map(|(sign, text)| [step.name.to_owned(), format!("{sign} {text}")])
            });
            table(page, ["TO UPDATE", "CHANGE"], rows)?
        }
    }
    let deleted = plan.with(Action::Delete).map(|step| {
        let since = step.node.ready.as_ref().and_then(|ready| ready.last_transition_time).unwrap_or_default();
        [step.name.to_owned(), step.reason.clone().unwrap_or_default(), format!("{since:.0}")]
    });
    table(page, ["TO DELETE", "INSTANCE", "SILENT SINCE"], deleted)?;

    let kinds = [
        (Action::Update, "to update"),
        (Action::Delete, "to delete"),
        (Action::None, "in sync"),
        (Action::Skip, "left alone"),
    ];
    let counts = kinds.map(|(action, words)| (plan.with(action).count(), words));
    let counts: Vec<_> =
        counts.iter().filter(|(number, _)| *number > 0).map(|(n, words)| format!("{n} {words}")).collect();
    if counts.is_empty() {
        output::note("No nodes found.");
        return Ok(());
    }
    output::line(format!("{}: {}.", count(plan.steps.len(), "node"), counts.join(", ")))
}

/// Prints nothing if there are no rows.
fn table<const N: usize>(
    page: Page,
    headers: [&str; N],
    rows: impl Iterator<Item = [impl AsRef<str>; N]>,
) -> Result<()> {
    let table = Table::new(headers).dropping(&["ZONE", "TYPE"]).folding("REASON").shortening(&[headers[0], "INSTANCE"]);
    let (mut table, mut rows) = (table, rows.peekable());
    if rows.peek().is_none() {
        return Ok(());
    }
    rows.for_each(|row| table.row(row));
    page.table(table)?;
    output::print("\n")
}

/// Each change with its sign.
fn changes(step: &Step) -> Vec<(char, String)> {
    let update = &step.update;
    let mut lines = Vec::new();
    for change in &update.labels {
        lines.push(match (&change.from, &change.to) {
            (Some(from), Some(to)) => ('~', format!("{}: {from} -> {to}", change.key)),
            (_, Some(to)) => ('+', format!("{}={to}", change.key)),
            (from, None) => ('-', format!("{}={}", change.key, from.as_deref().unwrap_or_default())),
        });
    }
    lines.extend(update.provider_id.iter().map(|id| ('+', format!("providerID {id}"))));
    lines.extend(update.addresses.iter().flat_map(address_lines));
    lines.extend(update.remove_taint.then(|| ('-', format!("taint {UNINITIALIZED}"))));
    lines.extend(update.problems.iter().map(|problem| ('!', problem.clone())));
    lines
}

fn described(step: &Step) -> String {
    let how = if step.joined_by == Some(MatchedBy::InternalIp) { ", found by IP" } else { "" };
    let instance = paint(style::FAINT, &format!("({}{how})", step.instance.unwrap_or_default()));
    let lines = changes(step).into_iter().map(|(sign, text)| {
        let colour = match sign {
            '+' => style::GOOD,
            '-' => style::BAD,
            _ => style::CAUTION,
        };
        format!("  {}\n", paint(colour, &format!("{sign} {text}")))
    });
    format!("{} {instance}\n{}\n", paint(style::STRONG, &format!("node/{}", step.name)), lines.collect::<String>())
}

fn address_lines(AddressChange { from, to }: &AddressChange) -> Vec<(char, String)> {
    let only_in = |sign, these: &[Address], those: &[Address]| {
        let only = these.iter().filter(|address| !those.contains(address));
        only.map(|address| (sign, format!("{} {}", address.kind, address.address))).collect::<Vec<_>>()
    };
    let mut lines = [only_in('-', from, to), only_in('+', to, from)].concat();
    if !from.iter().filter(|address| to.contains(address)).eq(to.iter().filter(|address| from.contains(address))) {
        let order: Vec<_> = to.iter().map(|address| address.address.as_str()).collect();
        lines.push(('~', format!("address order: {}", order.join(", "))));
    }
    lines
}

pub fn warn(plan: &Plan) {
    let tainted: Vec<_> = plan.steps.iter().filter(|step| step.stays_uninitialized()).map(|step| step.name).collect();
    if !tainted.is_empty() {
        output::warn(format!("the uninitialized taint stays on {}", some_of(tainted)));
    }
    if let Some(why_incomplete) = plan.why_incomplete.as_ref().filter(|_| plan.prune_refusal.is_none()) {
        output::warn(why_incomplete);
    }
}
