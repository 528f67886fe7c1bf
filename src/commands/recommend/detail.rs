//! The view of one agent: each container and group, with its evidence.

use anyhow::Result;

use super::text::{self, backtest, explanations, used, verdict_style};
use super::{chart, since};
use crate::calc::agent::usage::report::{Basis, ContainerReport, Evidence, Recommendation};
use crate::model::quantity::exact;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::AgentUsage;
use crate::output::page::Page;
use crate::output::style;
use crate::output::table::{Cell, Table};

pub fn show(page: Page, result: &Recommendation, usage: &AgentUsage) -> Result<()> {
    let summary = &result.summary;
    let reason = if summary.reason.is_empty() { String::new() } else { format!(" ({})", summary.reason) };
    page.title(verdict_style(summary.verdict), &format!("{}: {}{reason}", summary.name, summary.verdict.text()))?;
    page.paragraph(&text::outline(result))?;
    page.list(explanations(result, "").into_iter())?;
    if let Some(change) = &result.since_change {
        page.heading(&since::heading(change))?;
        let mut table = Table::new(["FIGURE", "BEFORE", "AFTER"]);
        since::rows(change).into_iter().for_each(|row| table.row(row.map(Cell::from)));
        page.table(table)?;
    }

    for container in result.containers.iter().filter(|container| !container.groups.is_empty()) {
        for resource in [CPU, MEMORY] {
            let name = if resource == CPU { "CPU" } else { "Memory" };
            let formula =
                container.formula.get(resource).as_ref().map(|formula| format!(" (for a new type: {formula})"));
            page.heading(&format!("{name} of container {}{}", container.name, formula.unwrap_or_default()))?;
            show_groups(page, container, resource, usage)?;
        }
        if container.node_sizes.len() > 1 && summary.hours > 0.0 {
            page.preformatted(&chart::lines(&container.node_sizes, usage))?;
        }
    }
    let bases = || {
        result
            .containers
            .iter()
            .flat_map(|container| &container.groups)
            .flat_map(|group| [group.cpu.basis, group.memory.basis])
    };
    let mut lines = Vec::new();
    for (basis, meaning) in [
        (Basis::Estimated, "Too little history, so it is estimated from the other nodes."),
        (Basis::CutOff, "Cut off by kills or throttling, so it is estimated from the healthy nodes."),
        (Basis::Guessed, "Cut off by kills or throttling that no healthy node explains: a guess."),
    ] {
        if summary.recommended.is_some() && bases().any(|found| found == Some(basis)) {
            lines.push(format!("{} {meaning}", mark(Some(basis))));
        }
    }
    lines.extend(result.backtest.iter().flat_map(backtest));
    page.paragraph(&lines)
}

fn mark(basis: Option<Basis>) -> &'static str {
    match basis {
        None | Some(Basis::Measured) => "",
        Some(Basis::Estimated) => "~",
        Some(Basis::CutOff) => "!",
        Some(Basis::Guessed) => "?",
    }
}

/// The CPU table says how much history there is, and the memory table has the kills.
fn show_groups(page: Page, container: &ContainerReport, resource: &str, usage: &AgentUsage) -> Result<()> {
    let [typical, high] = text::headers(usage, resource);
    let evidence: &[&str] =
        if resource == CPU { &["NODES", "PODS", "DAYS", &typical, &high] } else { &["KILLS", &typical, &high] };
    let has_limit = |group: &Evidence| group.get(resource).limit.or(group.get(resource).recommended_limit).is_some();
    let shows_limits = container.groups.iter().any(has_limit);
    let headers = [&["GROUP"][..], evidence, &["REQUEST"], if shows_limits { &["LIMIT"] } else { &[] }].concat();
    let mut table = Table::new(headers).dropping(&[&typical, "PODS", "NODES"]).shortening(&["GROUP"]);
    for group in &container.groups {
        let amounts = group.get(resource);
        let measured = |amount: Option<i64>| Cell::from(amount.map_or("-".into(), |amount| used(resource, amount)));
        let change = |now: Option<i64>, next: Option<i64>, mark: &str| {
            let text = |amount: Option<i64>| amount.map_or("none".into(), |amount| exact(resource, amount));
            match next.filter(|_| next != now) {
                Some(_) => Cell::from(format!("{} -> {}{mark}", text(now), text(next))),
                None => Cell::from(text(now)),
            }
        };
        let mut cells = vec![Cell::from(&group.name)];
        if resource == CPU {
            let days = (group.hours / 2.4).round() / 10.0;
            cells.extend([group.nodes.to_string(), group.pods.to_string(), days.to_string()].map(Cell::from));
        } else {
            cells.push(Cell::styled(
                if group.oom_kills > 0 { style::BAD } else { style::PLAIN },
                group.oom_kills.to_string(),
            ));
        }
        cells.extend([measured(amounts.typical), measured(amounts.high)]);
        cells.push(change(amounts.request, amounts.recommended_request, mark(amounts.basis)));
        cells.extend(shows_limits.then(|| change(amounts.limit, amounts.recommended_limit, "")));
        table.row(cells);
    }
    page.table(table)
}
