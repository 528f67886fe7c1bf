//! What a plan does to one object.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::compare;
use crate::calc::agent::delivery::split::render::Rendered;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{ADMITTED_ANNOTATION, Held, Kills, Original, Record, Stored};
use crate::calc::agent::installed::{digest, managers, manifest};
use crate::calc::mask::mask;
use crate::model::kind::Kind;
use crate::model::object::{FIELD_MANAGER, Json, MASKED_ANNOTATION};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    /// The DaemonSet is deleted with its pods left running, and then created again.
    Recreate,
    /// Only the time of the last restart is written to the pod template.
    Restart,
    Delete,
    Unchanged,
}

impl Action {
    /// The word for it in a plan.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update | Self::Restart => "update",
            Self::Recreate => "recreate",
            Self::Delete => "delete",
            Self::Unchanged => "none",
        }
    }

    /// The word that kubectl prints after the object's name.
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Create => "created",
            Self::Update | Self::Recreate => "configured",
            Self::Restart => "restarted",
            Self::Delete => "deleted",
            Self::Unchanged => "unchanged",
        }
    }
}

/// What the server has made of a write.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub object: Value,
    /// The fields that it takes from other managers, each with its manager's name.
    pub conflicts: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ObjectChange {
    pub kind: Kind,
    pub action: Action,
    pub live: Option<Value>,
    /// `None` if the object is deleted, or if a canary leaves it alone.
    pub wanted: Option<Value>,
    /// If the object is not ours, this strategic merge patch is written in place of `wanted`.
    pub patch: Option<Value>,
    /// What the server would make of `wanted`, if it was asked in a dry run.
    pub predicted: Option<Value>,
    /// The fields that the write would take from other field managers.
    pub conflicts: Vec<String>,
    /// Set for a wanted DaemonSet.
    pub rendered: Option<Rendered>,
    /// How many of its nodes run the agent now.
    pub running_pods: usize,
    /// The nodes whose pod it will replace.
    pub restarting: BTreeSet<String>,
    /// Whether it is written as `OnDelete` first. Pods can then join it, or stay in it, without a restart.
    pub is_held_first: bool,
}

impl ObjectChange {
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
            rendered: None,
            patch: None,
            running_pods: 0,
            restarting: BTreeSet::new(),
            is_held_first: false,
        }
    }

    /// The wanted object, or else the live one.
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

    /// Such as `daemonset.apps/name created`.
    pub fn result_line(&self) -> String {
        format!("{} {}", self.reference(), self.action.past_tense())
    }

    pub fn wanted_daemon_set(&self) -> Option<&DaemonSet> {
        self.rendered.as_ref().map(|rendered| &rendered.daemon_set)
    }

    /// Whether it is a policy that Git owns. Consent to change that covers the fields which its sync has written.
    pub fn is_synced_policy(&self) -> bool {
        Purpose::of(self.object()).is_some() && self.live.as_ref().and_then(managers::reconciler).is_some()
    }

    pub fn is_catch_all(&self) -> bool {
        self.rendered.as_ref().is_some_and(|rendered| rendered.group.is_none())
    }

    pub fn nodes(&self) -> &[String] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.nodes)
    }

    pub fn restarts(&self) -> usize {
        self.restarting.len()
    }

    /// The object after the change, as exactly as it is known.
    pub fn outcome(&self) -> Option<&Value> {
        self.predicted.as_ref().or(self.wanted.as_ref())
    }

    /// The object before and after, without defaults and without the annotations that are only bookkeeping.
    pub fn comparison(&self) -> (Option<Value>, Option<Value>) {
        let is_masked = self.live_has(MASKED_ANNOTATION);
        let comparable = |object: &Value| {
            let mut object = compare::normalized(object);
            let bookkeeping = [Original::ANNOTATION, Kills::ANNOTATION, ADMITTED_ANNOTATION, MASKED_ANNOTATION];
            let is_installers = |key: &str| managers::is_installer_key(key) || key == managers::SYNC_WAVE;
            manifest::remove_metadata(&mut object, |key| is_installers(key) || bookkeeping.contains(&key));
            if is_masked {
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
        compare::differences(before.at(&["spec", "template"]), after.at(&["spec", "template"]), "")
    }

    /// Whether a DaemonSet's node affinity or node selector changes.
    pub fn changes_placement(&self) -> bool {
        let (Some(live), Some(after)) = (&self.live, self.outcome()) else { return false };
        compare::placement(live) != compare::placement(after)
    }

    /// Takes the server's prediction into account, or the lack of one.
    pub fn finish(&mut self, prediction: Option<Prediction>) {
        if let Some(Prediction { object, conflicts }) = prediction {
            (self.predicted, self.conflicts) = (Some(object), conflicts);
        }
        if self.action == Action::Update && !self.live_has(Held::ANNOTATION) && self.is_up_to_date() {
            self.action = Action::Unchanged;
            self.conflicts.clear();
        }
        if self.action == Action::Recreate && self.live_has(Record::ANNOTATION) {
            self.conflicts = self.conflicts_of_recreation();
        }
        // A webhook may change the pod template on its way in, which must not look like an edit by hand.
        if let (Some(wanted), Some(predicted)) = (&mut self.wanted, &self.predicted) {
            let admitted = digest::of_template(predicted);
            if Record::read(wanted).ok().flatten().is_some_and(|record| record.digest != admitted) {
                *wanted.make(&["metadata", "annotations", ADMITTED_ANNOTATION]) = admitted.into();
            }
        }
    }

    fn live_has(&self, annotation: &str) -> bool {
        self.live.as_ref().is_some_and(|live| live.annotation(annotation).is_some())
    }

    fn is_up_to_date(&self) -> bool {
        let (Some(live), Some(wanted)) = self.comparison() else { return false };
        if live == wanted {
            return true;
        }
        // Without a prediction, fields that only the live pod template has are taken to be other managers', which
        // would stay. A field that the manifest has dropped is still noticed, because it changes the record.
        let mut differences = compare::differences(&live["spec"], &wanted["spec"], "").into_iter();
        self.predicted.is_none()
            && self.rendered.is_some()
            && self.patch.is_none()
            && compare::includes(&live, &wanted)
            && differences.all(|path| path.starts_with("template"))
    }

    /// The server reports no conflicts for an object that is deleted first, so they are read from its managed
    /// fields. The pod template needs no such check, because the record shows any edit to it.
    fn conflicts_of_recreation(&self) -> Vec<String> {
        let (Some(live), (Some(before), Some(after))) = (&self.live, self.comparison()) else { return Vec::new() };
        let mut conflicts = Vec::new();
        for key in ["minReadySeconds", "revisionHistoryLimit", "updateStrategy"] {
            let is_our_hold = key == "updateStrategy" && self.live_has(Held::ANNOTATION);
            if before["spec"][key] != after["spec"][key]
                && !is_our_hold
                && let Some(manager) = other_manager(live, key)
            {
                conflicts.push(format!("spec.{key} ({manager})"));
            }
        }
        conflicts
    }
}

/// The field manager, other than us, that owns this field of the spec.
fn other_manager<'a>(live: &'a Value, key: &str) -> Option<&'a str> {
    let entries = live.list(&["metadata", "managedFields"]).iter();
    let owning = entries.filter(|entry| !entry["fieldsV1"]["f:spec"][format!("f:{key}")].is_null());
    owning.map(|entry| entry.text(&["manager"])).find(|manager| !manager.starts_with(FIELD_MANAGER))
}
