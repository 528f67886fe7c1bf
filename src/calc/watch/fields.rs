//! The fields in which two versions of an object differ, with credentials masked.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::seen::drop_noise;
use crate::calc::mask::mask;

/// A value that is absent is null. In `path`, an item of a list stands under its name or type.
#[derive(Debug, PartialEq, Serialize)]
pub struct FieldChange {
    pub path: Vec<String>,
    pub before: Value,
    pub after: Value,
}

/// Real values say whether something changed; only masked ones are shown. Masking keeps the shape.
#[derive(Clone, Copy)]
struct Side<'a> {
    real: &'a Value,
    shown: &'a Value,
}

const ABSENT: Side = Side { real: &Value::Null, shown: &Value::Null };

impl<'a> Side<'a> {
    /// Nothing for a value that is compared whole.
    fn parts(self) -> Option<BTreeMap<&'a str, Self>> {
        match self.shown {
            Value::Null => Some(BTreeMap::new()),
            Value::Object(fields) => {
                Some(fields.iter().map(|(key, shown)| (key.as_str(), Self { real: &self.real[key], shown })).collect())
            }
            Value::Array(items) => {
                let named = items.iter().enumerate().map(|(index, shown)| {
                    let name = shown["name"].as_str().or(shown["type"].as_str())?;
                    Some((name, Self { real: &self.real[index], shown }))
                });
                named.collect::<Option<BTreeMap<_, _>>>().filter(|parts| parts.len() == items.len())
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
        return changes.push(FieldChange { path, before: before.shown.clone(), after: after.shown.clone() });
    };
    for key in earlier.keys().chain(later.keys()).collect::<BTreeSet<_>>() {
        path.push(key);
        let [before, after] = [&earlier, &later].map(|parts| parts.get(key).copied().unwrap_or(ABSENT));
        compare(path, before, after, changes);
        path.pop();
    }
}
