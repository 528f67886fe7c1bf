//! `-o html`: one page that loads nothing from elsewhere. The template escapes every text.

mod charts;

use anyhow::Result;
use serde::Serialize;

use self::charts::Figure;
use super::report::Report;
use super::since;
use super::text::{self, money, pair, with_cents};
use crate::calc::agent::usage::report::{Backtest, Recommendation, Total, Verdict};
use crate::model::usage::AgentUsage;
use crate::output;

#[derive(Serialize)]
struct Page {
    title: String,
    subtitle: String,
    tiles: Vec<Tile>,
    reserved: String,
    agents: Vec<Agent>,
    total: [String; 3],
    warnings: Vec<String>,
    method: Vec<String>,
}

#[derive(Serialize)]
struct Tile {
    amount: String,
    meaning: &'static str,
}

#[derive(Serialize)]
struct Agent {
    name: String,
    verdict: Verdict,
    verdict_text: &'static str,
    reason: String,
    /// What it reserves, what it should, and the change in cost.
    amounts: [String; 3],
    outline: String,
    explanations: Vec<String>,
    since_heading: Option<String>,
    since_rows: Vec<[String; 3]>,
    /// The change in kills, for the row of an agent that had some before its sizes changed.
    proof: Option<String>,
    figures: Vec<Figure>,
}

pub fn print(report: &Report) -> Result<()> {
    let (results, total) = (report.results, Total::of(report.results));
    let mut tiles = vec![Tile { amount: with_cents(total.cost.saving), meaning: "a month saved by lower requests" }];
    let costs = [
        (total.cost.ending_kills, "a month to end the OOM kills"),
        (total.cost.other_growth, "a month to cover other shortages"),
    ];
    let costs = costs.into_iter().filter(|(amount, _)| *amount > 0.0);
    tiles.extend(costs.map(|(amount, meaning)| Tile { amount: with_cents(amount), meaning }));
    if tiles.len() > 1 {
        let meaning = if total.monthly_cost_change > 0.0 { "a month more in all" } else { "a month saved in all" };
        tiles.push(Tile { amount: with_cents(total.monthly_cost_change), meaning });
    }
    let backtest = results.iter().filter_map(|result| result.backtest.clone()).reduce(Backtest::plus);
    let page = Page {
        title: report.title(),
        subtitle: report.subtitle(),
        tiles,
        reserved: text::totals(results).swap_remove(0),
        agents: results.iter().map(|result| agent(result, report.namespace.is_none(), report.usage)).collect(),
        total: [pair(total.reserved), pair(total.recommended), money(total.monthly_cost_change)],
        warnings: report.warnings.clone(),
        method: [text::method(report.usage, report.options), backtest.iter().flat_map(text::backtest).collect()]
            .concat(),
    };
    let mut tera = tera::Tera::new();
    tera.add_raw_template("page.html", include_str!("page.html"))?;
    let html = tera.render("page.html", &tera::Context::from_serialize(&page)?)?;
    output::print(&Vec::from_iter(html.split('\n').map(output::printable)).join("\n"))
}

fn agent(result: &Recommendation, shows_namespace: bool, usage: &AgentUsage) -> Agent {
    let (summary, change) = (&result.summary, result.since_change.as_ref());
    let unknown = || "no figure".to_owned();
    let kills = change.and_then(|change| change.before.oom_kills_per_day.zip(change.after.oom_kills_per_day));
    Agent {
        name: if shows_namespace { format!("{}/{}", summary.namespace, summary.name) } else { summary.name.clone() },
        verdict: summary.verdict,
        verdict_text: summary.verdict.text(),
        reason: summary.reason.clone(),
        amounts: [
            pair(summary.reserved),
            summary.recommended.map_or_else(unknown, pair),
            summary.monthly_cost_change.map_or_else(unknown, money),
        ],
        outline: text::outline(result).join(" "),
        explanations: text::explanations(result, ""),
        since_heading: change.map(since::heading),
        since_rows: change.map(since::rows).unwrap_or_default(),
        proof: kills.filter(|(before, _)| *before > 0.0).map(|(before, after)| {
            format!(
                "OOM kills a day went from {} to {} with its last change",
                since::a_day(before),
                since::a_day(after)
            )
        }),
        figures: result.containers.iter().flat_map(|container| charts::of_container(container, usage)).collect(),
    }
}
