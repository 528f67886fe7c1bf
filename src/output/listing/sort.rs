//! `--sort-by` and `--reverse`.

use std::cmp::Ordering;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::format::ListingArgs;
use super::jsonpath::Path;
use crate::error::problem;

/// Rows that tie keep their order.
pub fn sorted<'a, T: Serialize>(rows: &'a [T], args: &ListingArgs) -> Result<Vec<&'a T>> {
    let mut sorted = match &args.sort_by {
        Some(path) if !rows.is_empty() => sorted_by(rows, path)?,
        _ => rows.iter().collect(),
    };
    if args.reverse {
        sorted.reverse();
    }
    Ok(sorted)
}

fn sorted_by<'a, T: Serialize>(rows: &'a [T], path: &Path) -> Result<Vec<&'a T>> {
    let mut keyed: Vec<(Option<Value>, &T)> = Vec::new();
    for row in rows {
        let item = serde_json::to_value(row)?;
        keyed.push((path.find(&item).first().copied().cloned(), row));
    }
    if keyed.iter().all(|(key, _)| key.is_none()) {
        let item = serde_json::to_value(&rows[0])?;
        let fields: Vec<String> = item.as_object().into_iter().flatten().map(|(key, _)| format!(".{key}")).collect();
        return Err(problem(
            format!("no item has the field {path}"),
            format!("sort by or within {}", fields.join(" ")),
        ));
    }
    if keyed.iter().any(|(key, _)| key.as_ref().is_some_and(Value::is_object)) {
        return Err(problem(format!("{path} holds several values"), "name one of them, as in .requests.cpu"));
    }
    keyed.sort_by(|(a, _), (b, _)| compare(a.as_ref().unwrap_or_default(), b.as_ref().unwrap_or_default()));
    Ok(keyed.into_iter().map(|(_, row)| row).collect())
}

/// Missing values sort first, then numbers, then text.
fn compare(a: &Value, b: &Value) -> Ordering {
    let rank = |value: &Value| (!value.is_null(), !value.is_number(), !value.is_string());
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default())
        }
        _ => rank(a).cmp(&rank(b)).then_with(|| a.to_string().cmp(&b.to_string())),
    }
}
