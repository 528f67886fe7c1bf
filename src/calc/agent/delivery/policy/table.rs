//! An agent's rules as a table in CEL, with a row for each group and container. `amounts` has the CEL that reads it.

use anyhow::Result;
use serde_json::Value;

use super::cel::{AMOUNT_FIELDS, GO_MEM_LIMIT, LONGEST_EXPRESSION, literal, variable};
use crate::calc::agent::rules::amount::{Allocatable, Formula};
use crate::calc::agent::rules::config::ContainerRules;
use crate::calc::agent::rules::resolved::{ContainerNames, Rules};
use crate::calc::agent::rules::size::{self, AmountRule, MEBIBYTE, Range};
use crate::model::resources::{CPU, MEMORY};

/// The name of the first variable that holds rows.
pub const TABLE: &str = "table";
/// The group of the rows for every node whose own group has no row for the container. No label value is this text.
pub const ANY_GROUP: &str = "*";
const MILLION: i128 = 1_000_000;
const LEGEND: &str = "\
// A container gets the row of its node's group, or else the row of *. `keep` is the manifest's value.
// % is of the node's allocatable, but for GOMEMLIMIT it is of the memory limit.";

/// The group, the container, each of `AMOUNT_FIELDS`, and GOMEMLIMIT.
type Row = [String; 7];

/// The table as variables. It takes more than one if it is too long for one expression.
pub fn variables(rules: &Rules, names: &ContainerNames) -> Result<Vec<Value>> {
    let rows: Vec<Row> = rows(rules, names)?.into_iter().map(|row| row.map(|cell| literal(cell) + ",")).collect();
    let titles = [&["group", "container"], &AMOUNT_FIELDS[..], &[GO_MEM_LIMIT]].concat();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).fold(titles[column].len(), usize::max);
    let widths: Vec<usize> = (0..titles.len()).map(width).collect();
    let aligned = |cells: &[&str]| {
        let padded =
            cells.iter().zip(&widths).map(|(cell, width)| cell.to_string() + &" ".repeat(width + 1 - cell.len()));
        padded.collect::<String>().trim_end_matches([' ', ',']).to_owned()
    };
    let heading = format!("{LEGEND}\n[\n// {}\n", aligned(&titles));
    let lines: Vec<String> =
        rows.iter().map(|row| format!("  [{}],\n", aligned(&row.each_ref().map(String::as_str)))).collect();
    let longest_line = lines.iter().map(String::len).fold(1, usize::max);
    let parts = lines.chunks((LONGEST_EXPRESSION.saturating_sub(heading.len() + 1) / longest_line).max(1));
    let name = |index: usize| if index == 0 { TABLE.to_owned() } else { format!("{TABLE}{}", index + 1) };
    Ok(parts
        .enumerate()
        .map(|(index, lines)| variable(&name(index), format!("{heading}{}]", lines.concat())))
        .collect())
}

/// A group has a row only for the containers that it sizes differently.
fn rows(rules: &Rules, names: &ContainerNames) -> Result<Vec<Row>> {
    let rows_of = |group: Option<&str>| -> Result<Vec<Row>> {
        let containers = rules.containers(group, names).into_iter();
        containers.map(|(name, rules)| row(group.unwrap_or(ANY_GROUP), name, &rules)).collect()
    };
    let common = rows_of(None)?;
    let mut rows = common.clone();
    for group in rules.named_groups() {
        rows.extend(rows_of(Some(group))?.into_iter().filter(|row| common.iter().all(|other| other[1..] != row[1..])));
    }
    Ok(rows)
}

fn row(group: &str, container: String, rules: &ContainerRules) -> Result<Row> {
    let memory_limit = AmountRule::for_limit(rules, MEMORY)?;
    let go_mem_limit = match (memory_limit, percent(size::go_mem_limit_share(rules).0)) {
        (AmountRule::Keep | AmountRule::None, _) => "keep".to_owned(),
        (_, share) if size::keeps_go_mem_limit_with_the_limit(rules) => format!("{share}, if resized"),
        (_, share) => share,
    };
    Ok([
        group.to_owned(),
        container,
        cell(AmountRule::for_request(rules, CPU)?, CPU),
        cell(AmountRule::for_limit(rules, CPU)?, CPU),
        cell(AmountRule::for_request(rules, MEMORY)?, MEMORY),
        cell(memory_limit, MEMORY),
        go_mem_limit,
    ])
}

/// Such as `keep`, `250m` or `2% + 8Mi/core, min 180Mi, max keep, if set`.
fn cell(rule: AmountRule, resource: &str) -> String {
    let (formula, range, only_if_written) = match rule {
        AmountRule::Keep => return "keep".to_owned(),
        AmountRule::None => return "none".to_owned(),
        AmountRule::Formula { formula, range, only_if_written } => (formula, range, only_if_written),
    };
    let Range { min, max, is_written_the_min, is_written_the_max } = range;
    let is_constant = formula.is_fixed() && !formula.adds_to_written;
    let constant = || whole(formula.evaluate(resource, &Allocatable::default()).clamp(min, max), resource);
    let parts = [
        Some(if is_constant { constant() } else { sum(formula, resource) }),
        (!is_constant && min > 0).then(|| format!("min {}", whole(min, resource))),
        (!is_constant && max < i64::MAX).then(|| format!("max {}", whole(max, resource))),
        is_written_the_min.then(|| "min keep".to_owned()),
        is_written_the_max.then(|| "max keep".to_owned()),
        only_if_written.then(|| "if set".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn sum(formula: Formula, resource: &str) -> String {
    let Formula { share, fixed, per_core, per_pod, adds_to_written } = formula;
    let terms = [
        adds_to_written.then(|| "keep".to_owned()),
        (fixed != 0 || formula.is_fixed()).then(|| whole(fixed, resource)),
        (share.0 != 0).then(|| percent(share.0)),
        (per_core != 0).then(|| rate(per_core, resource) + "/core"),
        (per_pod != 0).then(|| rate(per_pod, resource) + "/pod"),
    ];
    terms.into_iter().flatten().collect::<Vec<_>>().join(" + ")
}

/// The only units are `m`, `Mi` and bytes, so that CEL reads each number exactly.
fn whole(amount: i64, resource: &str) -> String {
    if resource == MEMORY && amount % MEBIBYTE != 0 {
        amount.to_string()
    } else {
        rate(i128::from(amount) * MILLION, resource)
    }
}

fn rate(millionths: i128, resource: &str) -> String {
    match resource {
        CPU => decimal(millionths) + "m",
        _ if millionths % i128::from(MEBIBYTE) == 0 => decimal(millionths / i128::from(MEBIBYTE)) + "Mi",
        _ => decimal(millionths),
    }
}

fn percent(millionths: i128) -> String {
    decimal(millionths * 100) + "%"
}

fn decimal(millionths: i128) -> String {
    format!("{}.{:06}", millionths / MILLION, millionths % MILLION)
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}
