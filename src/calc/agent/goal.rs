//! The objects that `apply` or `revert` wants in the cluster, with all that a render leaves out.

use anyhow::Result;
use serde_json::Value;

use super::family::{Family, revision_of};
use super::manifest::{self, DaemonSet, RESTARTED_AT};
use super::record::{Original, Previous, Stored};
use super::split::{Part, Split};
use super::{kubescape, marks};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;

const RESTART_PATH: [&str; 5] = ["spec", "template", "metadata", "annotations", RESTARTED_AT];
/// The server allows 256 KiB of annotations in all, and kubectl may keep a copy of its own there.
const LARGEST_ORIGINAL: usize = 120 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leftovers {
    /// Delete the DaemonSets that are not wanted, and the other objects of their groups.
    OfDroppedGroups,
    /// Also the other objects that the template no longer renders.
    All,
    /// A canary touches nothing else.
    None,
}

pub struct Goal {
    /// Its strategy gives the budget.
    pub original: DaemonSet,
    /// The catch-all is last.
    pub parts: Vec<Part>,
    pub companions: Vec<Value>,
    pub leftovers: Leftovers,
    /// What a resumed handover must still know.
    pub previous: Vec<Previous>,
}

/// `owners` replaces the owner references; without it, those of the last run stay.
pub fn of_apply(
    split: Split,
    family: &Family,
    previous: Vec<Previous>,
    namespace: &str,
    owners: Option<&[Value]>,
    leftovers: Leftovers,
) -> Result<Goal> {
    let original = original_to_store(&split, family)?;
    let recorded = family.members.iter().find(|member| member.record.is_some());
    let owners = owners.or(recorded.map(|member| member.object.list(&["metadata", "ownerReferences"])));
    let from_git =
        family.catch_all().is_some_and(|live| live.record.is_some() && marks::reconciler(&live.object).is_some());
    let Split { mut parts, mut companions, templated, .. } = split;
    for part in &mut parts {
        let mut object = part.daemon_set.object.take();
        let live = family.member(object.name());
        *object.make(&["metadata", "namespace"]) = namespace.into();
        // Once Git holds the groups, its tool must be able to prune them.
        let in_git = from_git && live.is_some_and(|live| marks::reconciler(&live.object).is_some());
        if (part.group.is_some() || templated) && !in_git {
            let as_kubescape = kubescape::made_by_operator(&object);
            marks::protect(&mut object, as_kubescape);
        }
        if part.group.is_none() {
            inherit_claims(&mut object, family);
            original.write(&mut object);
        }
        match owners {
            Some([]) => drop(object.take_at(&["metadata", "ownerReferences"])),
            Some(owners) => *object.make(&["metadata", "ownerReferences"]) = owners.into(),
            None => {}
        }
        let restarted = live.map_or("", |live| live.object.text(&RESTART_PATH));
        if restarted > object.text(&RESTART_PATH) {
            *object.make(&RESTART_PATH) = restarted.into();
        }
        part.daemon_set = DaemonSet::new(object)?;
    }
    companions.iter_mut().for_each(|object| marks::protect(object, false));
    Ok(Goal { original: split.original, parts, companions, leftovers, previous })
}

fn inherit_claims(object: &mut Value, family: &Family) {
    let mut claims = family.claims();
    manifest::remove_metadata(&mut claims, |key| object.label(key).or(object.annotation(key)).is_some());
    json_patch::merge(object, &claims);
}

fn original_to_store(split: &Split, family: &Family) -> Result<Original> {
    let revision = revision_of(&split.original.object);
    let original = match family.original()? {
        Some(earlier) if split.templated && earlier.adopted => Original { revision, ..earlier },
        // Another spelling of the same manifest is no reason to write.
        Some(earlier) if revision_of(&earlier.manifest) == revision => Original { revision, adopted: false, ..earlier },
        _ => Original { revision, manifest: split.original.object.clone(), adopted: false },
    };
    if original.manifest.to_string().len() > LARGEST_ORIGINAL {
        let message = format!("{} is over {} KiB, too large to keep for `revert`", split.agent, LARGEST_ORIGINAL >> 10);
        return Err(problem(message, "move its largest values into a ConfigMap, or install the output of `render`"));
    }
    Ok(original)
}

pub fn of_revert(family: &Family, nodes: &[Node], namespace: &str) -> Result<Goal> {
    let mut object = family.original()?.map(|original| original.manifest).ok_or_else(|| {
        problem(
            format!("the catch-all of {} is gone, and the original with it", family.agent),
            "`apply -f` its manifest, then revert",
        )
    })?;
    *object.make(&["metadata", "namespace"]) = namespace.into();
    inherit_claims(&mut object, family);
    let original = DaemonSet::new(object)?;
    let nodes = nodes.iter().filter(|node| original.is_for(node)).map(|node| node.name.clone()).collect();
    let part = Part { group: None, nodes, basis: None, sizes: Vec::new(), daemon_set: original.clone() };
    Ok(Goal {
        original,
        parts: vec![part],
        companions: Vec::new(),
        leftovers: Leftovers::All,
        previous: family.previous(),
    })
}
