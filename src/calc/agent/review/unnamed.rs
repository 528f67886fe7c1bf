//! What a plan for one amount would change besides that amount.

use std::collections::BTreeSet;

use super::{Review, group_of};
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::edit::GroupEdit;

#[derive(Default)]
pub struct Unnamed {
    /// A group is rendered anew from the stored manifest and rules. It may have run something else, after a canary or
    /// an edit by hand.
    pub surprising: BTreeSet<String>,
    /// A new group gets all of its sizes from the rules, and GOMEMLIMIT follows the memory limit.
    pub following: BTreeSet<String>,
}

pub fn changes(edit: &GroupEdit, review: &Review, diff: &Diff) -> Unnamed {
    let mut unnamed = Unnamed::default();
    for transition in review.transitions.iter().filter(|transition| transition.nodes > 0) {
        let is_chosen = edit.groups.is_none_or(|groups| groups.contains(&transition.group));
        let is_new = is_chosen && transition.action == "create";
        let found = if is_new { &mut unnamed.following } else { &mut unnamed.surprising };
        for container in transition.after.all_containers() {
            let (name, new) = (&container.name, &container.resources);
            let Some(old) = transition.of_container(name).0 else { continue };
            for (field, old, new) in [("requests", &old.requests, &new.requests), ("limits", &old.limits, &new.limits)]
            {
                for resource in SIZED_RESOURCES.into_iter().filter(|resource| old.get(resource) != new.get(resource)) {
                    if !(is_chosen && edit.names(name, field, resource)) {
                        found.insert(format!("{field}.{resource} of {name} on {}", transition.group));
                    }
                }
            }
        }
    }
    for change in &diff.daemon_sets {
        for field in change.template_changes() {
            let described = format!("{field} on {}", group_of(change.object()));
            if field.contains("[GOMEMLIMIT]") {
                unnamed.following.insert(described);
            } else if ![".resources", "spec.affinity"].iter().any(|part| field.contains(part)) {
                unnamed.surprising.insert(described);
            }
        }
    }
    unnamed
}
