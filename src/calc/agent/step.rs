//! One object of a plan: what it is now, what is wanted, and whether those differ.

use serde::Serialize;
use serde_json::Value;

use super::record::{ADMITTED_ANNOTATION, Held, Original, Record, Stored};
use super::split::Part;
use super::{canonical, manifest, marks};
use crate::calc::mask::mask;
use crate::model::kind::Kind;
use crate::model::object::{FIELD_MANAGER, Json, MASKED_ANNOTATION};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    /// Deleted with its pods left running, and made again.
    Recreate,
    Delete,
    Unchanged,
}

pub struct Step {
    pub kind: Kind,
    pub action: Action,
    pub live: Option<Value>,
    /// None if it is deleted, or left alone by a canary.
    pub wanted: Option<Value>,
    /// What the server would make of `wanted`, if it was asked.
    pub predicted: Option<Value>,
    /// Other managers' fields that the write would take.
    pub conflicts: Vec<String>,
    /// For a DaemonSet that is wanted.
    pub part: Option<Part>,
    pub restarts: usize,
    /// Written as `OnDelete` first, so that pods can join or stay without a restart, and the rest wait their turn.
    pub holds: bool,
}

impl Step {
    pub fn new(kind: Kind, live: Option<Value>, wanted: Option<Value>) -> Self {
        let action = match (&live, &wanted) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Update,
        };
        Self {
            kind,
            action,
            live,
            wanted,
            predicted: None,
            conflicts: Vec::new(),
            part: None,
            restarts: 0,
            holds: false,
        }
    }

    pub fn object(&self) -> &Value {
        self.wanted.as_ref().or(self.live.as_ref()).unwrap_or(&Value::Null)
    }

    pub fn name(&self) -> &str {
        self.object().name()
    }

    /// `daemonset.apps/name`, as kubectl reports it.
    pub fn reference(&self) -> String {
        let kind = format!("{}.{}", self.kind.name.to_lowercase(), self.kind.group());
        format!("{}/{}", kind.trim_end_matches('.'), self.name())
    }

    pub(super) fn outcome(&self) -> Option<&Value> {
        self.predicted.as_ref().or(self.wanted.as_ref())
    }

    /// The object now and afterwards, without what is no difference.
    pub fn comparison(&self) -> (Option<Value>, Option<Value>) {
        let masked = self.live.as_ref().is_some_and(|live| live.annotation(MASKED_ANNOTATION).is_some());
        let comparable = |object: &Value| {
            let mut object = canonical::object(object);
            let bookkeeping = [Original::ANNOTATION, ADMITTED_ANNOTATION, MASKED_ANNOTATION];
            manifest::remove_metadata(&mut object, |key| marks::is_mark(key) || bookkeeping.contains(&key));
            if masked {
                mask(&mut object);
            }
            object
        };
        let after = if self.action == Action::Unchanged { self.live.as_ref() } else { self.outcome() };
        (self.live.as_ref().map(comparable), after.map(comparable))
    }

    /// The fields of the pod template that change.
    pub fn template_changes(&self) -> Vec<String> {
        let (Some(before), Some(after)) = self.comparison() else { return Vec::new() };
        canonical::differences(before.at(&["spec", "template"]), after.at(&["spec", "template"]), "")
    }

    /// Whether a DaemonSet's affinity or node selector changes.
    pub fn changes_placement(&self) -> bool {
        self.live
            .as_ref()
            .zip(self.outcome())
            .is_some_and(|(live, after)| canonical::placement(live) != canonical::placement(after))
    }

    pub(super) fn settle(&mut self) {
        let (before, after) = self.comparison();
        // Without a server to ask, fields that only the live object has are taken to be others', which stay.
        let covered = || match (&before, &after) {
            (Some(live), Some(wanted)) if self.predicted.is_none() && self.part.is_some() => {
                let outside_template = |path: &String| !path.starts_with("template");
                covers(live, wanted)
                    && !canonical::differences(&live["spec"], &wanted["spec"], "").iter().any(outside_template)
            }
            _ => false,
        };
        let has = |key| self.live.as_ref().is_some_and(|live| live.annotation(key).is_some());
        let held = has(Held::ANNOTATION);
        // The server reports no conflict with an object that is deleted first. The record covers the template.
        if let (Action::Recreate, true, Some(before), Some(after)) =
            (self.action, has(Record::ANNOTATION), &before, &after)
        {
            let changed = ["minReadySeconds", "revisionHistoryLimit", "updateStrategy"]
                .into_iter()
                .filter(|key| before["spec"][key] != after["spec"][key] && !(held && *key == "updateStrategy"));
            let live = self.live.as_ref().unwrap_or(&Value::Null);
            self.conflicts =
                changed.filter_map(|key| Some(format!("spec.{key} ({})", other_manager(live, key)?))).collect();
        }
        if self.action == Action::Update && !held && (before == after || covered()) {
            (self.action, self.conflicts) = (Action::Unchanged, Vec::new());
        }
        if let (Some(wanted), Some(predicted)) = (&mut self.wanted, &self.predicted) {
            let admitted = canonical::template_digest(predicted);
            if Record::read(wanted).ok().flatten().is_some_and(|record| record.digest != admitted) {
                *wanted.make(&["metadata", "annotations", ADMITTED_ANNOTATION]) = admitted.into();
            }
        }
    }
}

/// Who else manages that field of the spec.
fn other_manager<'a>(live: &'a Value, key: &str) -> Option<&'a str> {
    let entries = live.list(&["metadata", "managedFields"]).iter();
    let managing = entries.filter(|entry| !entry["fieldsV1"]["f:spec"][format!("f:{key}")].is_null());
    managing.map(|entry| entry.text(&["manager"])).find(|manager| *manager != FIELD_MANAGER)
}

/// Whether `live` has every field of `wanted`. A record is one of them, so a field dropped since shows too.
fn covers(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, field)| covers(&live[key], field)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(a, b)| covers(a, b))
        }
        _ => live == wanted,
    }
}
