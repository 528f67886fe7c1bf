//! What makes a render safe to merge over a running agent.
//!
//! A tool that syncs Git cannot hand a pod from one DaemonSet to another, and it resizes none. So a render that follows
//! `--previous` gives each node the DaemonSet that it has, and a render of a new policy changes the pod template.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::method::Delivery;
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::managers;
use crate::calc::agent::installed::record::NamedRecord;
use crate::calc::agent::rules::grouping::{GroupKey, Grouping};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::words::{count, some_of};

/// The annotation of the pod template that holds the digest of a rendered policy. A new digest rolls the pods.
const SIZES_PATH: [&str; 5] = ["spec", "template", "metadata", "annotations", "kubectl-nodeagent/sizes"];

pub const APPLY_FIRST: &str =
    "pause the sync, run `apply --sync-paused` with the same manifest and sizes, then render again";

/// The agent as `--previous` has it and as the cluster has it. They differ between an `apply` and its commit, and
/// between a commit and its sync. A render may follow either.
pub struct Running<'a>(Vec<&'a InstalledAgent>);

impl<'a> Running<'a> {
    /// Without `--previous`, a render is not limited by what runs.
    pub fn new(previous: Option<&'a InstalledAgent>, installed: &'a InstalledAgent) -> Self {
        let both = previous.into_iter().flat_map(|previous| [previous, installed]);
        Self(both.filter(|agent| !agent.is_empty()).collect())
    }

    pub fn is_unsplit(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|agent| !agent.is_split())
    }

    /// The records of the running groups that have nodes under this grouping.
    pub fn groups(&self, grouping: &Grouping, nodes: &[Node]) -> Vec<NamedRecord> {
        let keys: BTreeSet<GroupKey> = nodes.iter().filter_map(|node| grouping.key_of(node)).collect();
        let has_nodes = |named: &NamedRecord| {
            let key = named.record.group.as_ref();
            key.is_some_and(|key| keys.contains(key) && grouping.could_make(&named.record.group_by, key))
        };
        self.0.iter().flat_map(|agent| agent.records()).filter(has_nodes).collect()
    }

    /// The groups that do not exist yet, and whose nodes have a pod of another DaemonSet.
    pub fn new_groups(&self, grouping: &Grouping, nodes: &[Node]) -> Vec<GroupKey> {
        let known: BTreeSet<GroupKey> =
            self.groups(grouping, nodes).into_iter().filter_map(|named| named.record.group).collect();
        let served = nodes.iter().filter(|node| self.owners(node).next().is_some());
        let keys: BTreeSet<GroupKey> = served.filter_map(|node| grouping.key_of(node)).collect();
        keys.difference(&known).cloned().collect()
    }

    fn owners(&self, node: &Node) -> impl Iterator<Item = &str> {
        let members = self.0.iter().flat_map(|agent| &agent.members);
        members.filter(|member| member.is_for(node)).map(|member| member.name())
    }

    /// Fails if some node would go to another DaemonSet, as under a new grouping or another method.
    pub fn require_same_owners(&self, manifest: &DaemonSet, delivery: &Delivery, nodes: &[Node]) -> Result<()> {
        let wanted: Vec<&DaemonSet> = match delivery.daemon_sets() {
            Some(split) => split.rendered.iter().map(|rendered| &rendered.daemon_set).collect(),
            None => vec![manifest],
        };
        let moves = |node: &&Node| {
            let (owners, next) = (Vec::from_iter(self.owners(node)), wanted.iter().find(|next| next.is_for(node)));
            next.is_some_and(|next| !owners.is_empty() && !owners.contains(&next.name()))
        };
        let moved = Vec::from_iter(nodes.iter().filter(moves).map(|node| &node.name));
        if !moved.is_empty() {
            let (number, names) = (count(moved.len(), "node"), some_of(&moved));
            let message = format!(
                "this would move its pod on {number} ({names}) to another DaemonSet, and a sync does that with two agents or none"
            );
            return Err(problem(message, APPLY_FIRST));
        }
        // A node that joins such a group later would get a pod from the catch-all too.
        let members = self.0.iter().flat_map(|agent| &agent.members);
        let mut dropped = members.filter(|member| wanted.iter().all(|kept| kept.name() != member.name()));
        match dropped.find(|member| managers::is_kept_by_sync(&member.object)) {
            Some(group) => Err(problem(
                format!("this lacks the group {}, which a sync would not delete", group.name()),
                "delete it first with `apply --prune --sync-paused`",
            )),
            None => Ok(()),
        }
    }
}

/// The annotation that a rendered policy puts on its pod template. When it changes, the pods are replaced and get their sizes.
#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    /// The digest of this policy, whose rules are new.
    New,
    /// The rules have not changed, so the template keeps the value that it has, if any.
    Kept(Option<String>),
}

impl Mark {
    /// The mark of the first of these DaemonSets that has one.
    pub fn of<'a>(daemon_sets: impl IntoIterator<Item = &'a Value>) -> Self {
        Self::Kept(daemon_sets.into_iter().find_map(|object| object.at(&SIZES_PATH).as_str()).map(str::to_owned))
    }

    pub fn put_on(&self, manifest: &Value, digest: Option<String>) -> Value {
        let mut marked = manifest.clone();
        match if let Self::Kept(kept) = self { kept.clone() } else { digest } {
            Some(mark) => *marked.make(&SIZES_PATH) = mark.into(),
            None => drop(marked.take_at(&SIZES_PATH)),
        }
        marked
    }
}
