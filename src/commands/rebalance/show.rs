//! Prints the plan as text.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::calc::rebalance::{Move, WorkloadPlan};
use crate::model::words::count;
use crate::output;
use crate::output::page::Page;
use crate::output::style::{ACCENT, CAUTION, FAINT, GOOD, STRONG, Style, paint};
use crate::output::table::Table;

const LINE_WIDTH: usize = 80;
const INDENT: &str = "\n          ";
const MOST_BARS: usize = 36;
const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn plans(plans: &[WorkloadPlan]) -> Result<()> {
    let (moving, left): (Vec<_>, Vec<_>) = plans.iter().partition(|plan| !plan.moves.is_empty());
    let blocks: Vec<_> = moving.into_iter().chain(left).map(block).collect();
    output::print(&blocks.join("\n"))
}

pub fn markdown(plans: &[WorkloadPlan]) -> Result<()> {
    let page = Page::Markdown;
    let evictions = plans.iter().map(|plan| plan.moves.len()).sum();
    page.title(STRONG, &format!("Plan to rebalance: {}", count(evictions, "eviction")))?;
    for plan in plans {
        page.heading(&format!("{} in {}", plan.reference(), plan.namespace))?;
        if !plan.moves.is_empty() {
            let mut table = Table::new(["EVICT", "FROM", "TO"]);
            plan.moves.iter().for_each(|step| table.row([&step.pod, &step.from, &step.targets.join(" or ")]));
            page.table(table)?;
        }
        let heading = if plan.moves.is_empty() { "Left alone" } else { "No more" };
        page.paragraph(&Vec::from_iter(plan.reason.iter().map(|reason| format!("{heading}: {reason}"))))?;
    }
    Ok(())
}

fn block(plan: &WorkloadPlan) -> String {
    let size = format!("{}, {}", count(plan.replicas, "replica"), count(plan.usable_nodes, "usable node"));
    let title = format!("{} in {}", plan.reference(), plan.namespace);
    let gap = if title.len() + ": ".len() + size.len() <= LINE_WIDTH { " " } else { "\n  " };
    let mut lines = vec![format!("{}:{gap}{size}", paint(STRONG, &output::printable(&title)))];
    let tallest = plan.before.values().copied().max().unwrap_or_default();
    let before = picture(&plan.before, plan.empty_nodes[0], tallest, CAUTION);
    if plan.moves.is_empty() {
        lines.push(format!("  now     {before}"));
    } else {
        lines.push(format!("  before  {before}"));
        lines.push(format!("  after   {}", picture(&plan.after, plan.empty_nodes[1], tallest, GOOD)));
    }
    lines.extend(plan.moves.iter().map(eviction));
    if let Some(reason) = &plan.reason {
        let heading = if plan.moves.is_empty() { "left alone" } else { "no more" };
        let reason = wrapped(&output::printable(reason), "  :".len() + heading.len());
        lines.push(format!("  {}:{reason}", paint(CAUTION, heading)));
    }
    lines.join("\n") + "\n"
}

/// Goes on from `column`, with a space or a new line before each word.
fn wrapped(text: &str, mut column: usize) -> String {
    let place = |word: &str| {
        let width = word.chars().count();
        let fits = column + 1 + width <= LINE_WIDTH;
        column = width + if fits { column + 1 } else { INDENT.len() - 1 };
        format!("{}{word}", if fits { " " } else { INDENT })
    };
    text.split(' ').map(place).collect()
}

/// One bar for each node, the fullest first.
fn picture(spread: &BTreeMap<String, usize>, empty_nodes: usize, tallest: usize, style: Style) -> String {
    let mut counts: Vec<_> = spread.values().copied().chain(std::iter::repeat_n(0, empty_nodes)).collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    let height = |count: &usize| (count * (BARS.len() - 1)).div_ceil(tallest.max(*count).max(1));
    let mut bars: String = counts.iter().take(MOST_BARS).map(|count| BARS[height(count)]).collect();
    bars.extend((counts.len() > MOST_BARS).then_some('…'));
    let (fullest, emptiest) = (counts.first().unwrap_or(&0), counts.last().unwrap_or(&0));
    format!("{}  {}", paint(style, &bars), paint(FAINT, &format!("fullest {fullest}, emptiest {emptiest}")))
}

fn eviction(Move { pod, from, targets, target_count, .. }: &Move) -> String {
    let lead = "  evict   ";
    let fits = |parts: &[&str]| lead.len() + parts.iter().map(|part| part.len() + 3).sum::<usize>() - 3 <= LINE_WIDTH;
    let target = match targets.as_slice() {
        [first, second] if fits(&["", first, second]) => format!("{first} or {second}"),
        [first, _, ..] => format!("{first} or {}", count(target_count - 1, "other")),
        _ => targets.concat(),
    };
    let after_pod = if fits(&[pod, from, &target]) { "   " } else { INDENT };
    let after_source = if fits(&[from, &target]) { " " } else { INDENT };
    let (pod, from) = (output::printable(pod), output::printable(from));
    format!("{lead}{pod}{after_pod}{from}{after_source}→ {}", paint(ACCENT, &output::printable(&target)))
}

pub fn summary(plans: &[WorkloadPlan], examined: usize, namespace: Option<&str>) {
    let evictions: usize = plans.iter().map(|plan| plan.moves.len()).sum();
    let left = plans.iter().filter(|plan| plan.moves.is_empty()).count();
    let scope = namespace.map_or("any namespace".into(), |name| format!("the namespace {name}"));
    let opening = match (examined, evictions) {
        (0, _) => return output::note(format!("No Deployments or ReplicaSets found in {scope}.")),
        (_, 0) => "Nothing to evict".to_owned(),
        _ => format!("{} in {}", count(evictions, "eviction"), count(plans.len() - left, "workload")),
    };
    let rest = [(left, "left alone"), (examined - plans.len(), "already even")];
    let rest = rest
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, state)| format!("; {} {state}", count(*number, "workload")));
    output::note(format!("{}{opening}{}.", if plans.is_empty() { "" } else { "\n" }, rest.collect::<String>()));
}
