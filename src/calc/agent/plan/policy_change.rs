//! What a plan does to an agent's admission policies.

use anyhow::Result;
use serde_json::Value;

use super::compare;
use super::object_change::{Action, ObjectChange};
use crate::calc::agent::delivery::policy::sizing;
use crate::calc::agent::installed::policies::{self, Policies, Purpose, is_binding};
use crate::calc::agent::installed::record::{PolicyRecord, Stored};
use crate::model::object::Json;

/// The changes that give the agent the `wanted` policies and bindings. Other live ones are deleted, except a guard
/// that `keeps_guard` says should stay. A binding is created after its policy, and deleted before it.
pub fn objects(live: &Policies, wanted: Vec<Value>, keeps_guard: bool) -> Vec<ObjectChange> {
    let change = |live: Option<&Value>, wanted: Option<Value>| {
        ObjectChange::new(policies::kind_of(wanted.as_ref().or(live).unwrap_or(&Value::Null)), live.cloned(), wanted)
    };
    let wanted_ones = Policies { objects: wanted.clone(), ..Policies::default() };
    let is_kept = |object: &Value| keeps_guard && Purpose::of(object) == Some(Purpose::Guard);
    let mut unwanted: Vec<&Value> =
        live.objects.iter().filter(|object| wanted_ones.find(object).is_none() && !is_kept(object)).collect();
    // The policy that holds the record goes last, so that a run which is cut off can be repeated.
    unwanted.sort_by_key(|object| {
        (!is_binding(object), (Purpose::of(object) == Some(Purpose::Size)) != is_binding(object))
    });
    let written = wanted.into_iter().map(|object| change(live.find(&object), Some(object)));
    written.chain(unwanted.into_iter().map(|object| change(Some(object), None))).collect()
}

/// A policy of an earlier release stays as it is until there is another reason to write it.
pub fn as_released(live: &Policies, wanted: &Value) -> Option<Value> {
    let live = live.find(wanted)?;
    sizing::with_released_variables(wanted, live).filter(|same| compare::includes(live, same))
}

/// Whether a dry run of the change would mean anything. The server judges who may write a binding by its policy.
pub fn can_be_tried(change: &ObjectChange, live: &Policies) -> bool {
    let has_policy = || live.objects.iter().any(|other| other.name() == change.name() && !is_binding(other));
    Purpose::of(change.object()).is_none() || !is_binding(change.object()) || has_policy()
}

/// The digest that the policy leaves on a pod once these changes are made. `None` if there will be no policy.
pub fn digest(changes: &[ObjectChange]) -> Result<Option<String>> {
    let mut kept = changes
        .iter()
        .filter(|change| change.action != Action::Delete)
        .map(|change| PolicyRecord::read(change.object()));
    Ok(kept.find_map(Result::transpose).transpose()?.map(|record| record.digest))
}
