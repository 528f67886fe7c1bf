//! What a plan for some amounts would change besides those.

use std::collections::BTreeSet;

use super::{Review, group_of};
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::sizer::fields_of;
use crate::calc::agent::plan::wanted::ResourceField;

#[derive(Default)]
pub struct SideEffects {
    /// A group is rendered anew from the stored manifest and rules. It may have run something else, after a canary or
    /// an edit by hand.
    pub unexpected: BTreeSet<String>,
    /// A new group gets all of its sizes from the rules, and GOMEMLIMIT follows the memory limit.
    pub implied: BTreeSet<String>,
}

/// With no `groups`, the `named` amounts change everywhere. A template's container has the empty name.
pub fn find(named: &[ResourceField], groups: &[String], review: &Review, diff: &Diff) -> SideEffects {
    let mut effects = SideEffects::default();
    for transition in review.transitions.iter().filter(|transition| transition.nodes > 0) {
        let is_chosen = groups.is_empty() || groups.contains(&transition.group);
        let is_new = is_chosen && transition.action == "create";
        let found = if is_new { &mut effects.implied } else { &mut effects.unexpected };
        let (Some(before), after) = (&transition.before, &transition.after) else { continue };
        let kept =
            after.all_containers().map(|container| &container.name).filter(|name| before.container(name).is_some());
        for field in fields_of(kept).into_iter().filter(|field| field.of(before) != field.of(after)) {
            let in_template = ResourceField { container: String::new(), ..field.clone() };
            if !is_chosen || !named.contains(&field) && !named.contains(&in_template) {
                found.insert(format!("{field} on {}", transition.group));
            }
        }
    }
    for change in &diff.daemon_sets {
        for field in change.template_changes() {
            let described = format!("{field} on {}", group_of(change.object()));
            if field.contains("[GOMEMLIMIT]") {
                effects.implied.insert(described);
            } else if ![".resources", "spec.affinity"].iter().any(|part| field.contains(part)) {
                effects.unexpected.insert(described);
            }
        }
    }
    effects
}
