//! One container's rules as a CEL expression. It mirrors `sizing::size`, in 64-bit integers.

use anyhow::Result;

use super::cel::{AMOUNT_FIELDS, GO_MEM_LIMIT};
use crate::calc::agent::rules::amount::{Allocatable, Formula, SIZED_RESOURCES};
use crate::calc::agent::rules::config::ContainerRules;
use crate::calc::agent::rules::size::{self, AmountRule, MEBIBYTE, Range};
use crate::model::resources::MEMORY;

const MILLION: i128 = 1_000_000;
/// The value of a field that is not to be set.
const UNSET: &str = "-1";

/// A map from each field to millicores, bytes or, for GOMEMLIMIT, mebibytes. It reads the map `written`, which has
/// the same for the pod as it came. Without `rules`, everything stays as it is written.
pub fn of_container(rules: Option<&ContainerRules>) -> Result<String> {
    let mut fields = Vec::new();
    for resource in SIZED_RESOURCES {
        let request = rules.map(|rules| AmountRule::for_request(rules, resource)).transpose()?;
        let limit = rules.map(|rules| AmountRule::for_limit(rules, resource)).transpose()?;
        fields.extend([(resource, request), (resource, limit)]);
    }
    let mut entries = Vec::new();
    for (field, (resource, rule)) in AMOUNT_FIELDS.into_iter().zip(fields) {
        let value = rule.map_or_else(|| format!("written['{field}']"), |rule| amount(rule, field, resource));
        entries.push(format!("'{field}': {value}"));
    }
    entries.push(format!("'{GO_MEM_LIMIT}': {}", rules.map(go_mem_limit).transpose()?.as_deref().unwrap_or(UNSET)));
    Ok(format!("{{{}}}", entries.join(",\n     ")))
}

/// The manifest's value for a field. A limit of 0 counts as not set.
fn written(field: &str) -> String {
    let value = format!("written['{field}']");
    if field.starts_with("limits/") { format!("({value} > 0 ? {value} : {UNSET})") } else { value }
}

fn amount(rule: AmountRule, field: &str, resource: &str) -> String {
    match rule {
        AmountRule::Keep => written(field),
        AmountRule::None => UNSET.to_owned(),
        AmountRule::Formula { formula, range, only_if_written } => {
            let value = bounded(formula, (field, resource), range, resource == MEMORY);
            if only_if_written { format!("written['{field}'] <= 0 ? {UNSET} : {value}") } else { value }
        }
    }
}

fn go_mem_limit(rules: &ContainerRules) -> Result<String> {
    let rule = AmountRule::for_limit(rules, MEMORY)?;
    let AmountRule::Formula { formula, range, .. } = rule else { return Ok(UNSET.to_owned()) };
    let (limit, share) = (amount(rule, "limits/memory", MEMORY), size::go_mem_limit_share(rules).0);
    let stays =
        if size::keeps_go_mem_limit_with_the_limit(rules) { " || limit == written['limits/memory']" } else { "" };
    let unrounded = bounded(formula, ("limits/memory", MEMORY), range, false);
    Ok(format!(
        "[{limit}].exists(limit, limit < 0{stays}) ? {UNSET} : \
         [{unrounded}].map(x, (x / {MILLION} * {share} + x % {MILLION} * {share} / {MILLION}) / {MEBIBYTE})[0]"
    ))
}

fn bounded(formula: Formula, (field, resource): (&str, &str), range: Range, may_floor: bool) -> String {
    let (Range { min, max, .. }, written) = (range, written(field));
    let mut value = if formula.is_fixed() && !formula.adds_to_written {
        formula.evaluate(resource, &Allocatable::default()).clamp(min, max).to_string()
    } else {
        let within =
            if may_floor && !formula.is_fixed() { format!("x / {MEBIBYTE} * {MEBIBYTE}") } else { "x".to_owned() };
        let above = if max < i64::MAX { format!("x > {max} ? {max} : ") } else { String::new() };
        let base = formula.adds_to_written.then(|| format!("[{written}, 0].max()"));
        let terms: Vec<String> = base.into_iter().chain(terms(formula, resource)).collect();
        format!("[{}].map(x, {above}[{within}, {min}].max())[0]", terms.join(" + "))
    };
    if range.is_written_the_min {
        value = format!("[{value}, {written}].max()");
    }
    if range.is_written_the_max {
        value = format!("[{value}].map(x, {written} >= 0 && x > {written} ? {written} : x)[0]");
    }
    value
}

/// The terms of the exact sum, rounded down. A term in millionths could overflow, so each is split into whole units and the rest.
fn terms(formula: Formula, resource: &str) -> Vec<String> {
    let Formula { share, fixed, per_core, per_pod, .. } = formula;
    let product = |factor: i128, of: &str| (factor != 0).then(|| format!("{of} * {factor}"));
    let wholes = [
        (fixed != 0).then(|| fixed.to_string()),
        product(share.0, &format!("variables.{resource} / {MILLION}")),
        product(per_core / (MILLION * 1000), "variables.cpu"),
        product(per_pod / MILLION, "variables.pods"),
    ];
    let millionths = [
        product(share.0, &format!("variables.{resource} % {MILLION}")),
        product(per_core % (MILLION * 1000), "variables.cpu").map(|term| format!("{term} / 1000")),
        product(per_pod % MILLION, "variables.pods"),
    ];
    let millionths: Vec<String> = millionths.into_iter().flatten().collect();
    let rest = (!millionths.is_empty()).then(|| format!("({}) / {MILLION}", millionths.join(" + ")));
    wholes.into_iter().chain([rest]).flatten().collect()
}
