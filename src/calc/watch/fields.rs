//! The fields in which two versions of an object differ, with credentials masked.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::cached::drop_noise;
use crate::calc::mask::mask;

/// An absent value is null. In `path`, a list item is identified by its name or type.
#[derive(Debug, PartialEq, Serialize)]
pub struct FieldChange {
    pub path: Vec<String>,
    pub before: Value,
    pub after: Value,
}

/// One version of a value. `real` is compared and `shown` is printed. Masking keeps the shape, so they line up.
#[derive(Clone, Copy)]
struct Side<'a> {
    real: &'a Value,
    shown: &'a Value,
}

const ABSENT: Side = Side { real: &Value::Null, shown: &Value::Null };

impl<'a> Side<'a> {
    /// Returns the fields of an object or the named items of a list, or None for a value that is compared whole.
    fn parts(self) -> Option<BTreeMap<&'a str, Self>> {
        match self.shown {
            Value::Null => Some(BTreeMap::new()),
            Value::Object(fields) => {
                Some(fields.iter().map(|(key, shown)| (key.as_str(), Self { real: &self.real[key], shown })).collect())
            }
            Value::Array(items) => {
                let mut parts = BTreeMap::new();
                for (index, shown) in items.iter().enumerate() {
                    let name = shown["name"].as_str().or(shown["type"].as_str())?;
                    parts.insert(name, Self { real: &self.real[index], shown });
                }
                // Repeated names cannot identify the items.
                (parts.len() == items.len()).then_some(parts)
            }
            _ => None,
        }
    }
}

pub fn changed_fields(before: Value, after: Value) -> Vec<FieldChange> {
    let [before, after] = [before, after].map(|mut real| {
        drop_noise(&mut real);
        let mut shown = real.clone();
        mask(&mut shown);
        (real, shown)
    });
    let [before, after] = [&before, &after].map(|(real, shown)| Side { real, shown });
    let mut changes = Vec::new();
    compare(&mut Vec::new(), before, after, &mut changes);
    changes
}

fn compare<'a>(path: &mut Vec<&'a str>, before: Side<'a>, after: Side<'a>, changes: &mut Vec<FieldChange>) {
    if before.real == after.real {
        return;
    }
    let Some((earlier, later)) = before.parts().zip(after.parts()) else {
        let path = path.iter().map(|part| (*part).to_owned()).collect();
        changes.push(FieldChange { path, before: before.shown.clone(), after: after.shown.clone() });
        return;
    };
    for key in earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>() {
        path.push(key);
        let [before, after] = [&earlier, &later].map(|parts| parts.get(key).copied().unwrap_or(ABSENT));
        compare(path, before, after, changes);
        path.pop();
    }
}
