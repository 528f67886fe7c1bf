//! Moving running pods from one DaemonSet to another.
//!
//! A controller deletes a pod whose node it no longer selects, and makes one where it has none. So every DaemonSet
//! that gains or loses a pod is deleted with its pods left running, the pods get the labels of their new home, and
//! the DaemonSets are made anew. The catch-all's selector matches every pod, so it goes first and comes back last.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::family::Family;
use super::manifest::{self, DaemonSet};
use super::record::{GROUP_LABEL, Journal, Original, Stored};
use super::{canonical, marks, names};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

pub const REVISION_LABEL: &str = "controller-revision-hash";
const GENERATION_LABEL: &str = "pod-template-generation";
const HOLDER_LABEL: &str = "kubectl-nodeagent/handover";

/// A pod that a DaemonSet made and no controller owns.
pub fn is_orphan(pod: &Pod) -> bool {
    pod.controller().is_none() && pod.labels.contains_key(REVISION_LABEL)
}

pub fn node_of(pod: &Pod) -> &str {
    pod.node.as_ref().or(pod.pinned_node.as_ref()).map_or("", |name| name)
}

impl Family {
    /// Its members' pods, and those between two owners.
    pub fn has(&self, pod: &Pod) -> bool {
        pod.is_active() && (is_orphan(pod) || self.members.iter().any(|member| member.owns(pod)))
    }
}

pub fn home<'a>(homes: &[&'a DaemonSet], node: Option<&Node>) -> Option<&'a DaemonSet> {
    homes.iter().copied().find(|home| node.is_some_and(|node| home.selects(node)))
}

fn is_labelled_for(pod: &Pod, home: &DaemonSet) -> bool {
    home.selector.matches(&pod.labels) && pod.labels.get(GROUP_LABEL) == home.template.metadata.labels.get(GROUP_LABEL)
}

/// The live DaemonSets that must give way for the pods to reach `homes`. None if no handover is needed.
pub fn giving_way(family: &Family, homes: &[&DaemonSet], nodes: &Snapshot, pods: &[Pod]) -> Option<BTreeSet<String>> {
    let (mut names, mut needed) = (BTreeSet::new(), family.journal.is_some());
    for member in &family.members {
        // A fresh object also sheds the field owners and owner references of whoever made the old one.
        let changes_hands =
            |home: &DaemonSet| member.record.is_some() != home.object.label(super::record::AGENT_LABEL).is_some();
        let home = homes.iter().find(|home| home.name() == member.name());
        if member.meta.deletion_timestamp.is_some()
            || home.is_some_and(|home| home.selector != member.selector || changes_hands(home))
        {
            names.insert(member.name());
        }
    }
    for pod in pods.iter().filter(|pod| family.has(pod) && !pod.terminating) {
        let Some(home) = home(homes, nodes.node(node_of(pod))) else { continue };
        let owner = pod.controller().map(|owner| owner.name.as_str());
        let on_its_way = owner.is_none() && is_labelled_for(pod, home) && family.member(home.name()).is_some();
        if owner != Some(home.name()) && !on_its_way {
            needed = true;
            names.extend(owner.into_iter().chain([home.name()]));
            names.extend(family.catch_all().map(|catch_all| catch_all.name()));
        }
    }
    if !names.is_empty() {
        names.extend(family.catch_all().map(|catch_all| catch_all.name()));
    }
    (needed || !names.is_empty())
        .then(|| names.into_iter().filter(|name| family.member(name).is_some()).map(str::to_owned).collect())
}

/// The label changes that ready an orphan for its home; none if it is ready.
pub fn relabelling(pod: &Pod, home: &DaemonSet) -> Option<Value> {
    let selected = home.selector.match_labels.keys().chain(home.selector.match_expressions.iter().map(|own| &own.key));
    // With its old generation, a new DaemonSet would take the pod for up to date, and it would keep its size for good.
    let keys = selected.map(String::as_str).chain([GROUP_LABEL, GENERATION_LABEL]);
    let wanted = |key: &str| home.template.metadata.labels.get(key);
    let changes: Map<_, _> = keys
        .filter(|key| pod.labels.get(*key) != wanted(key))
        .map(|key| (key.to_owned(), json!(wanted(key))))
        .collect();
    (!changes.is_empty()).then(|| changes.into())
}

/// The essence of each pod template that a pod may have been made from, by revision hash.
pub fn essences(family: &Family, revisions: &[Value], pods: &[Pod]) -> BTreeMap<String, String> {
    let in_use: BTreeSet<&str> =
        pods.iter().filter_map(|pod| pod.labels.get(REVISION_LABEL)).map(String::as_str).collect();
    let read = revisions.iter().filter_map(|revision| {
        let hash = revision.label(REVISION_LABEL).filter(|hash| in_use.contains(hash))?;
        Some((hash.to_owned(), canonical::essence(revision.at(&["data", "spec", "template"]))))
    });
    family.journal.iter().flat_map(|(journal, _)| journal.essences.clone()).chain(read).collect()
}

/// The hash that the DaemonSet gives its new pods.
pub fn current_revision<'a>(daemon_set: &DaemonSet, revisions: &'a [Value]) -> Option<&'a str> {
    let owned = revisions.iter().filter(|revision| {
        revision.list(&["metadata", "ownerReferences"]).iter().any(|owner| owner["uid"] == daemon_set.meta.uid)
    });
    owned.max_by_key(|revision| revision["revision"].as_i64())?.label(REVISION_LABEL)
}

/// A DaemonSet that runs nowhere and holds the journal and the original. Being a DaemonSet, it is exactly
/// as readable as the original, and needs no other permission.
pub fn holder(journal: &Journal, original: &Original, model: &DaemonSet) -> Value {
    let agent = names::agent_label(&journal.agent);
    // Labels and a pod template like the agent's, to pass the same admission rules.
    let mut holder = json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet",
        "metadata": {"name": names::journal(&journal.agent), "namespace": model.meta.namespace, "labels": model.meta.labels},
        "spec": {"template": model.pod_template()},
    });
    manifest::remove_metadata(&mut holder, |key| manifest::is_ours(key) || key.starts_with("kubescape.io/"));
    manifest::select_by(&mut holder, HOLDER_LABEL, &agent);
    *holder.make(&["spec", "template", "spec", "nodeSelector", HOLDER_LABEL]) = agent.into();
    marks::protect(&mut holder, false);
    journal.write(&mut holder);
    original.write(&mut holder);
    holder
}
