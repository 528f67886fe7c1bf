//! The view of several agents: one row each.

use anyhow::Result;

use super::since;
use super::text::{backtest, explanations, money, pair, verdict_style};
use crate::calc::agent::usage::report::{Backtest, Recommendation, Total};
use crate::output::page::Page;
use crate::output::style;
use crate::output::table::{Cell, Table};

pub fn show(page: Page, results: &[Recommendation], shows_namespaces: bool) -> Result<()> {
    let mut table = Table::new(["AGENT", "VERDICT", "NODES", "RESERVED", "RECOMMENDED", "COST/MONTH", "WHY"])
        .dropping(&["NODES", "RESERVED", "RECOMMENDED", "COST/MONTH"])
        .shortening(&["AGENT"]);
    for Recommendation { summary, .. } in results {
        table.row([
            if shows_namespaces { format!("{}/{}", summary.namespace, summary.name) } else { summary.name.clone() }
                .into(),
            Cell::styled(verdict_style(summary.verdict), summary.verdict.text()),
            summary.nodes.to_string().into(),
            pair(summary.reserved).into(),
            summary.recommended.map_or("-".into(), pair).into(),
            summary.monthly_cost_change.map_or("-".into(), money).into(),
            Cell::styled(style::PLAIN, &summary.reason),
        ]);
    }
    let total = Total::of(results);
    let cells =
        ["TOTAL", "", "", &pair(total.reserved), &pair(total.recommended), &money(total.monthly_cost_change), ""];
    table.row(cells.map(|text| Cell::styled(style::STRONG, text)));
    page.table(table)?;
    page.list(results.iter().flat_map(|result| explanations(result, &format!("{}, ", result.summary.name))))?;
    let proof = |result: &Recommendation| Some(since::in_brief(&result.summary.name, result.since_change.as_ref()?));
    page.list(results.iter().filter_map(proof))?;

    let mut lines = vec!["Amounts are CPU/memory, over all nodes. Name one agent to see its evidence.".to_owned()];
    lines.extend(
        results.iter().filter_map(|result| result.backtest.clone()).reduce(Backtest::plus).iter().flat_map(backtest),
    );
    page.paragraph(&lines)
}
