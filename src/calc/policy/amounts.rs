//! One container's rules as a CEL expression. It mirrors `sizing::size`, in 64-bit integers.

use anyhow::Result;

use super::cel::{AMOUNT_FIELDS, GO_MEM_LIMIT};
use crate::calc::sizing::amount::{Allocatable, Formula, SIZED_RESOURCES};
use crate::calc::sizing::config::ContainerRules;
use crate::calc::sizing::size::{self, AmountRule, MEBIBYTE};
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
        entries.push(format!("'{field}': {}", amount(rule.unwrap_or(AmountRule::Keep), field, resource)));
    }
    entries.push(format!("'{GO_MEM_LIMIT}': {}", rules.map(go_mem_limit).transpose()?.as_deref().unwrap_or(UNSET)));
    Ok(format!("{{{}}}", entries.join(",\n     ")))
}

fn amount(rule: AmountRule, field: &str, resource: &str) -> String {
    match rule {
        AmountRule::Keep => format!("written['{field}']"),
        AmountRule::None => UNSET.to_owned(),
        AmountRule::Formula { formula, min, max, only_if_written } => {
            let value = clamped(formula, resource, (min, max), resource == MEMORY);
            if only_if_written { format!("written['{field}'] < 0 ? {UNSET} : {value}") } else { value }
        }
    }
}

fn go_mem_limit(rules: &ContainerRules) -> Result<String> {
    let rule = AmountRule::for_limit(rules, MEMORY)?;
    let AmountRule::Formula { formula, min, max, .. } = rule else { return Ok(UNSET.to_owned()) };
    let (limit, share) = (amount(rule, "limits/memory", MEMORY), size::go_mem_limit_share(rules).0);
    let stays =
        if size::keeps_go_mem_limit_with_the_limit(rules) { " || limit == written['limits/memory']" } else { "" };
    let unrounded = clamped(formula, MEMORY, (min, max), false);
    Ok(format!(
        "[{limit}].exists(limit, limit < 0{stays}) ? {UNSET} : \
         [{unrounded}].map(x, (x / {MILLION} * {share} + x % {MILLION} * {share} / {MILLION}) / {MEBIBYTE})[0]"
    ))
}

fn clamped(formula: Formula, resource: &str, (min, max): (i64, i64), floors: bool) -> String {
    if formula.is_fixed() {
        return formula.evaluate(resource, &Allocatable::default()).clamp(min, max).to_string();
    }
    let within = if floors { format!("x / {MEBIBYTE} * {MEBIBYTE}") } else { "x".to_owned() };
    let above = if max < i64::MAX { format!("x > {max} ? {max} : ") } else { String::new() };
    format!("[{}].map(x, {above}[{within}, {min}].max())[0]", sum(formula, resource))
}

/// The exact sum, rounded down. A term in millionths could overflow, so each is split into whole units and the rest.
fn sum(formula: Formula, resource: &str) -> String {
    let Formula { share, fixed, per_core, per_pod } = formula;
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
    wholes.into_iter().chain([rest]).flatten().collect::<Vec<_>>().join(" + ")
}
