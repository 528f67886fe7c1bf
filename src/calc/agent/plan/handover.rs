//! A handover moves running pods from one DaemonSet to another, without restarting them.
//!
//! A DaemonSet's controller deletes a pod as soon as its node stops matching, and creates one wherever it has none.
//! So each DaemonSet that gains or loses a pod is deleted with its pods left running, each pod gets the labels of its
//! next owner, and the DaemonSets are created again and adopt them. This file decides which DaemonSets and which
//! labels. [`super::steps`] has the order.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::object_change::ObjectChange;
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::installed::pods::{
    GENERATION_LABEL, OUTDATED_REVISION, REVISION_LABEL, current_revision, is_orphan, node_of, revision_of,
};
use crate::calc::agent::installed::record::{AGENT_LABEL, GROUP_LABEL, Journal, NAME_FINALIZER, Original, Stored};
use crate::calc::agent::installed::{digest, managers, manifest, names};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;

const HOLDER_LABEL: &str = "kubectl-nodeagent/handover";

/// New values for some of a pod's labels. `None` removes the label.
pub type LabelChanges = BTreeMap<String, Option<String>>;

/// The first of these DaemonSets that selects the node.
pub fn selecting<'a>(daemon_sets: &[&'a DaemonSet], node: Option<&Node>) -> Option<&'a DaemonSet> {
    daemon_sets.iter().copied().find(|daemon_set| node.is_some_and(|node| daemon_set.selects(node)))
}

/// The names of the live DaemonSets that must be deleted, with their pods left running, for each pod to reach the
/// `wanted` DaemonSet of its node. Returns `None` if no handover is needed.
pub fn to_orphan(
    agent: &InstalledAgent,
    wanted: &[&DaemonSet],
    nodes: &Snapshot,
    pods: &[Pod],
) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for member in &agent.members {
        let successor = wanted.iter().find(|daemon_set| daemon_set.name() == member.name());
        // A selector is immutable. And when a DaemonSet becomes ours or stops being ours, a new object sheds the
        // field managers and owner references of the old one.
        let needs_new_object = successor.is_some_and(|successor| {
            successor.selector != member.selector
                || member.record.is_some() != successor.object.label(AGENT_LABEL).is_some()
        });
        if needs_new_object || member.is_terminating() || member.finalizers().any(|name| name == NAME_FINALIZER) {
            names.insert(member.name());
        }
    }
    let pods_by_node = agent.pods_by_node(pods);
    for node in &nodes.nodes {
        let Some(next_owner) = selecting(wanted, Some(node)) else { continue };
        let owners: Vec<Option<&Member>> = match pods_by_node.get(node.name.as_str()) {
            Some(pods) => pods.iter().map(|pod| present_owner(agent, pod, nodes)).collect(),
            // The node has just joined, or its pod is being replaced. It may get one at any moment.
            None if !pods.is_empty() => agent.members.iter().filter(|member| member.may_run(node)).map(Some).collect(),
            None => Vec::new(),
        };
        for owner in owners.into_iter().map(|owner| owner.map(|member| member.name())) {
            if owner != Some(next_owner.name()) {
                names.extend(owner);
                names.insert(next_owner.name());
            }
        }
    }
    if names.is_empty() && agent.journal.is_none() {
        return None;
    }
    // The catch-all's selector matches the pods of every group, so it would adopt any pod that is set free.
    if !names.is_empty() {
        names.extend(agent.catch_all().map(|catch_all| catch_all.name()));
    }
    Some(names.into_iter().filter(|name| agent.member(name).is_some()).map(str::to_owned).collect())
}

/// The DaemonSet that owns the pod. For an orphan, it is the one that may adopt and keep it at any moment.
fn present_owner<'a>(agent: &'a InstalledAgent, pod: &Pod, nodes: &Snapshot) -> Option<&'a Member> {
    let is_adopting = |member: &Member| {
        !member.is_terminating()
            && member.selector.matches(&pod.labels)
            && pod.labels.get(GROUP_LABEL) == member.template.metadata.labels.get(GROUP_LABEL)
            && nodes.node(node_of(pod)).is_some_and(|node| member.selects(node))
    };
    agent.members.iter().find(|member| if is_orphan(pod) { is_adopting(member) } else { member.owns(pod) })
}

/// The DaemonSet that is to adopt a pod, and the label changes that let it.
pub fn next_owner<'a>(pod: &Pod, wanted: &[&'a DaemonSet], nodes: &Snapshot) -> Option<(&'a DaemonSet, LabelChanges)> {
    // A pod on a node that no DaemonSet selects goes to the catch-all, which then deletes it.
    let owner = selecting(wanted, nodes.node(node_of(pod))).or(wanted.last().copied())?;
    let expression_keys = owner.selector.match_expressions.iter().map(|requirement| &requirement.key);
    let selector_keys = owner.selector.match_labels.keys().chain(expression_keys).map(String::as_str);
    let mut changes = LabelChanges::new();
    // A new DaemonSet has template generation 1. It would take a pod with that label for up to date, and never
    // give it its new size. No template has the generation label, so it is always removed.
    for key in selector_keys.chain([GROUP_LABEL, GENERATION_LABEL]) {
        let value = owner.template.metadata.labels.get(key);
        if pod.labels.get(key) != value {
            changes.insert(key.to_owned(), value.cloned());
        }
    }
    Some((owner, changes))
}

pub fn relabelled(pod: &Pod, changes: &LabelChanges) -> Labels {
    let mut labels = (*pod.labels).clone();
    for (key, value) in changes {
        match value {
            Some(value) => labels.insert(key.clone(), value.clone()),
            None => labels.remove(key),
        };
    }
    labels
}

/// The label changes for the orphans, and for those pods of `to_orphan` whose present owner would not mind them.
///
/// The latter are labelled before their owner is deleted, which shortens the time in which they have none.
pub fn label_changes<'a>(
    agent: &InstalledAgent,
    to_orphan: &BTreeSet<String>,
    wanted: &[&DaemonSet],
    snapshot: &'a Snapshot,
    revisions: &[Value],
) -> Vec<(&'a Pod, LabelChanges)> {
    let mut all = Vec::new();
    for pod in &snapshot.pods {
        let Some((next, changes)) = next_owner(pod, wanted, snapshot).filter(|(_, changes)| !changes.is_empty()) else {
            continue;
        };
        // A handover that was given up early leaves its group label on pods that stay with their owner.
        let has_stale_label = |name: &str| name == next.name() && changes.contains_key(GROUP_LABEL);
        let may_label = match present_owner(agent, pod, snapshot) {
            None => is_orphan(pod),
            // The owner must still select the pod, and must know it as up to date without the generation label.
            Some(owner) => {
                (to_orphan.contains(owner.name()) || has_stale_label(owner.name()))
                    && owner.selector.matches(&relabelled(pod, &changes))
                    && revision_of(pod) == current_revision(owner, revisions)
            }
        };
        if may_label {
            all.push((pod, changes));
        }
    }
    all
}

/// Whether the garbage collector is still taking one of these deleted DaemonSets out of its pods' owner references.
pub fn is_releasing_pods(agent: &InstalledAgent, deleted: &[Rc<ObjectChange>]) -> bool {
    let is_deleted = |uid: &str| deleted.iter().flat_map(|change| &change.live).any(|live| live.uid() == uid);
    // The garbage collector removes the `orphan` finalizer when it has released the last pod.
    let mut members = agent.members.iter().filter(|member| is_deleted(&member.meta.uid));
    members.any(|member| member.finalizers().any(|name| name != NAME_FINALIZER))
}

/// Whether the pod has no owner, or is about to lose it.
pub fn is_freed(pod: &Pod, to_orphan: &BTreeSet<String>) -> bool {
    is_orphan(pod)
        || pod.controller().is_some_and(|owner| owner.is_built_in_daemon_set() && to_orphan.contains(&owner.name))
}

/// The freed pods that should soon be gone. One on a node that is not Ready stays for as long as the node is down.
pub fn terminating_pods<'a>(pods: &'a [Pod], to_orphan: &BTreeSet<String>, nodes: &Snapshot) -> Vec<&'a Pod> {
    let is_node_ready = |pod: &Pod| nodes.node(node_of(pod)).is_none_or(|node| node.is_ready());
    pods.iter().filter(|pod| is_freed(pod, to_orphan) && pod.terminating && is_node_ready(pod)).collect()
}

/// How many orphans one of the agent's DaemonSets selects, and has yet to adopt.
pub fn awaiting_adoption(agent: &InstalledAgent, pods: &[Pod]) -> usize {
    let is_selected =
        |pod: &Pod| agent.members.iter().any(|member| !member.is_terminating() && member.selector.matches(&pod.labels));
    pods.iter().filter(|pod| is_orphan(pod) && !pod.terminating && is_selected(pod)).count()
}

/// The template hash of each revision that has pods, by revision hash. The journal has those of deleted revisions.
pub fn template_hashes(agent: &InstalledAgent, revisions: &[Value], pods: &[Pod]) -> BTreeMap<String, String> {
    let mut hashes = agent.journal.as_ref().map(|(journal, _)| journal.template_hashes.clone()).unwrap_or_default();
    let in_use: BTreeSet<&str> = pods.iter().filter_map(revision_of).collect();
    for revision in revisions {
        if let Some(hash) = revision.label(REVISION_LABEL).filter(|hash| in_use.contains(hash)) {
            hashes.insert(hash.to_owned(), digest::template_hash(revision.at(&["data", "spec", "template"])));
        }
    }
    hashes
}

/// The pods of a DaemonSet that need no restart, because they differ from its template only in where they may run.
/// Some have its current revision hash already.
pub fn unchanged_pods<'a>(
    daemon_set: &DaemonSet,
    current_revision: &str,
    pods: &'a [Pod],
    template_hashes: &BTreeMap<String, String>,
) -> Vec<&'a Pod> {
    let wanted_hash = digest::template_hash(daemon_set.pod_template());
    let is_unchanged =
        |revision: &str| revision == current_revision || template_hashes.get(revision) == Some(&wanted_hash);
    pods.iter().filter(|pod| daemon_set.owns(pod) && revision_of(pod).is_some_and(is_unchanged)).collect()
}

/// A controller spares a pod that has its template's generation as a label. This gives that label to the DaemonSet's
/// pods other than the `unchanged` ones, or takes it away. Their revision still says which template they have.
pub fn generation_labels<'a>(
    daemon_set: &DaemonSet,
    pods: &'a [Pod],
    unchanged: &[&Pod],
    are_spared: bool,
) -> Vec<(&'a Pod, LabelChanges)> {
    let Some(generation) = daemon_set.object.annotation(TEMPLATE_GENERATION) else { return Vec::new() };
    let unchanged = BTreeSet::from_iter(unchanged.iter().map(|pod| &pod.uid));
    let outdated = pods.iter().filter(|pod| daemon_set.owns(pod) && !pod.terminating && !unchanged.contains(&pod.uid));
    let is_relabelled = |pod: &&Pod| match are_spared {
        true => revision_of(pod) != Some(OUTDATED_REVISION),
        false => pod.labels.get(GENERATION_LABEL).is_some_and(|label| label == generation),
    };
    let labels = LabelChanges::from([(GENERATION_LABEL.to_owned(), are_spared.then(|| generation.to_owned()))]);
    outdated.filter(is_relabelled).map(|pod| (pod, labels.clone())).collect()
}

/// The DaemonSet that holds the journal and the original. Its node selector matches no node, so it has no pods.
///
/// A ConfigMap would need one more permission, and would show the original's env values to other readers.
pub fn journal_holder(journal: &Journal, original: &Original, catch_all: &DaemonSet) -> Value {
    let agent = names::agent_label(&journal.agent);
    // It copies the catch-all's labels and pod template, so that it passes the same admission rules.
    let mut holder = json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {
            "name": names::journal_holder(&journal.agent),
            "namespace": catch_all.meta.namespace,
            "labels": catch_all.meta.labels,
        },
        "spec": {"template": catch_all.pod_template()},
    });
    manifest::remove_metadata(&mut holder, |key| manifest::is_ours(key) || managers::is_operator_key(key));
    manifest::select_by(&mut holder, HOLDER_LABEL, &agent);
    *holder.make(&["spec", "template", "spec", "nodeSelector", HOLDER_LABEL]) = agent.into();
    managers::protect_from_pruning(&mut holder);
    journal.write(&mut holder);
    original.write(&mut holder);
    holder
}
