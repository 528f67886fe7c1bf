//! What a plan for one amount would change besides that amount.

use std::collections::BTreeSet;

use super::{Review, containers, group_of};
use crate::calc::rollout::diff::Diff;
use crate::calc::sizing::amount::SIZED_RESOURCES;
use crate::calc::sizing::edit::GroupEdit;

/// A group is rendered anew from the stored manifest and rules. It may have run something else, after a canary or an
/// edit by hand. A group that is new is meant to get all of its sizes from the rules.
pub fn changes(edit: &GroupEdit, review: &Review, diff: &Diff) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for transition in review.transitions.iter().filter(|transition| transition.nodes > 0) {
        let is_chosen = review.is_by_node || edit.groups.contains(&transition.group);
        if is_chosen && transition.action == "create" {
            continue;
        }
        for container in containers(&transition.after) {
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
        let fields = change.template_changes().into_iter();
        let others =
            fields.filter(|field| ![".resources", "[GOMEMLIMIT]", "spec.affinity"].iter().any(|f| field.contains(f)));
        found.extend(others.map(|field| format!("{field} on {}", group_of(change.object()))));
    }
    found
}
