//! `-o csv`: the fields of `-o json`, with one column for each value and amounts as plain integers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::format::ListingArgs;
use super::row::{Row, label};
use crate::output::{self, printable};

const FIRST_COLUMNS: [&str; 4] = ["namespace", "pod", "kind", "name"];
/// These come after the others, so that a script that counts columns finds the others where they were.
const LAST_COLUMNS: [&str; 4] = ["causes", "controller.apiVersion", "restarts", "terminationReason"];

pub fn render<T: Row>(rows: &[&T], args: &ListingArgs) -> Result<String> {
    render_with(rows, args, |row, key| as_text(label(*row, key)))
}

/// For a command that has none of a listing's flags.
pub fn print_csv(rows: &[impl Serialize]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    output::print(&render_with(rows, &ListingArgs::default(), |_, _| String::new())?)
}

fn render_with<T: Serialize>(rows: &[T], args: &ListingArgs, label: impl Fn(&T, &str) -> String) -> Result<String> {
    let mut names = BTreeSet::new();
    for row in rows {
        names.extend(fields(row)?.into_keys());
    }
    let mut names: Vec<String> = names.into_iter().collect();
    names.sort_by_key(|name| FIRST_COLUMNS.iter().position(|first| first == name).unwrap_or(FIRST_COLUMNS.len()));
    names.sort_by_key(|name| LAST_COLUMNS.contains(&name.as_str()));

    let mut writer = csv::Writer::from_writer(Vec::new());
    if !args.no_headers {
        writer.write_record(names.iter().chain(&args.label_columns).map(|name| as_text(name)))?;
    }
    for row in rows {
        let mut fields = fields(row)?;
        let values = names.iter().map(|name| fields.remove(name).unwrap_or_default());
        writer.write_record(values.chain(args.label_columns.iter().map(|key| label(row, key))))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Flattens a row to its columns. Labels are left out, because they would add hundreds; `-L` picks some.
fn fields(row: &impl Serialize) -> Result<BTreeMap<String, String>> {
    let mut fields = BTreeMap::new();
    if let Value::Object(item) = serde_json::to_value(row)? {
        for (name, value) in item.into_iter().filter(|(name, _)| name != "labels") {
            flatten(name, value, &mut fields);
        }
    }
    Ok(fields)
}

fn flatten(name: String, value: Value, fields: &mut BTreeMap<String, String>) {
    let text = match value {
        Value::Object(inner) => {
            for (key, value) in inner {
                flatten(format!("{name}.{key}"), value, fields);
            }
            return;
        }
        Value::Null => return,
        Value::String(text) => as_text(&text),
        Value::Array(items) => as_text(&items.iter().map(super::jsonpath::plain).collect::<Vec<_>>().join(" ")),
        number => number.to_string(),
    };
    fields.insert(name, text);
}

/// Puts a quote before text that starts like a formula, so that a spreadsheet does not run it.
fn as_text(text: &str) -> String {
    format!("{}{}", if text.starts_with(['=', '+', '-', '@']) { "'" } else { "" }, printable(text))
}
