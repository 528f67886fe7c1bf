//! The dry runs that a plan needs, and the server's answers to them.
//!
//! The server checks a DaemonSet without looking at its pods. Its controller would otherwise delete a working pod and
//! only then learn that it cannot create the next.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::diff::Diff;
use super::handover::selecting;
use super::object_change::{Action, ObjectChange, Prediction};
use super::pod_change::{PodAction, PodChange};
use super::sizer::Sizer;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::delivery::{container, in_place};
use crate::calc::agent::installed::affinity::REQUIRED_AFFINITY;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::size::Size;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod_spec::PodSpec;
use crate::model::resources::SIDES;
use crate::model::snapshot::Snapshot;

/// Admission looks these up for a pod, so it cannot judge the pod before they exist.
const KINDS_THAT_PODS_NEED: [&str; 3] = ["ServiceAccount", "PriorityClass", "RuntimeClass"];
/// The server wants a UID in an owner reference, but does not look the owner up.
const UID_OF_UNBORN_OWNER: &str = "00000000-0000-0000-0000-000000000000";
/// No node has this name, so a policy that is in force leaves a pod for it as it is.
const NO_NODE: &str = "dry-run";
/// Under a policy, each node may have a size of its own. This many are tried, from the smallest to the largest.
const MOST_TRIED_SIZES: usize = 30;

/// A plan without answers is calculated from the manifests and the LimitRanges alone.
#[derive(Default)]
pub struct Answers {
    /// Whether there is a server to ask. A client dry run has none, and shows a plan even where it would be refused.
    pub is_from_server: bool,
    /// By [`object_key`]. It is `None` if the server could not tell.
    pub objects: BTreeMap<String, Option<Prediction>>,
    /// By the key of each [`TrialPod`].
    pub pods: BTreeMap<TrialKey, Trial>,
    /// The server's reason for refusing a resize, if it does, by [`resize_key`].
    pub resizes: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TrialKey {
    pub namespace: String,
    pub daemon_set: String,
    /// The node whose size is tried. It is `None` for a pod as it would be created today.
    pub node: Option<String>,
}

pub enum Trial {
    /// `is_sized` says that a policy of ours has left its mark on the pod.
    Admitted { spec: Box<PodSpec>, is_sized: bool },
    /// `is_new` says that the server accepts the pods that run now.
    Refused { cause: String, is_new: bool },
    /// The user may not create pods.
    Forbidden,
    /// A quota has no room for one pod more than the agent will have. It is judged over the whole plan instead.
    OverQuota,
}

pub struct TrialPod {
    pub key: TrialKey,
    pub pod: Value,
    /// The pod that runs there now. It is tried only if the new one is refused.
    pub present: Option<Value>,
}

pub fn object_key(change: &ObjectChange) -> String {
    format!("{}/{}", change.object().namespace(), change.reference())
}

/// Pods of one DaemonSet that go from the same size to the same size get the same answer.
pub fn resize_key(change: &PodChange) -> Option<String> {
    let pod = change.pod.as_ref().filter(|_| change.action == PodAction::Resize)?;
    let [there, back] =
        [(&*pod.spec, &*change.after), (&change.after, &pod.spec)].map(|(a, b)| in_place::resources_patch(a, b));
    Some(format!("{}/{} {back} {there}", pod.namespace, change.daemon_set))
}

impl Answers {
    pub fn prediction(&self, change: &ObjectChange) -> Option<Prediction> {
        self.objects.get(&object_key(change))?.clone()
    }

    pub fn refused_resize(&self, change: &PodChange) -> Option<&str> {
        self.resizes.get(&resize_key(change)?)?.as_deref()
    }

    /// The trials of the new pods of these DaemonSets.
    pub fn trials<'a>(&'a self, diff: &'a Diff) -> impl Iterator<Item = (&'a DaemonSet, &'a str, &'a Trial)> {
        let sources = diff.pod_sources();
        self.pods.iter().filter(|(key, _)| key.namespace == diff.state.namespace).filter_map(move |(key, trial)| {
            let daemon_set = sources.iter().find(|daemon_set| daemon_set.name() == key.daemon_set)?;
            Some((*daemon_set, key.node.as_deref()?, trial))
        })
    }

    /// Whether a policy sizes the agent's new pods today, as far as a dry run or else its running pods show.
    pub fn is_sized_by_policy(&self, state: &AgentState) -> Option<bool> {
        match self.pods.get(&probe_key(state)) {
            Some(Trial::Admitted { is_sized, .. }) => Some(*is_sized),
            _ => state.pods.iter().any(|pod| state.agent.has(pod) && health::was_sized(pod)).then_some(true),
        }
    }
}

fn probe_key(state: &AgentState) -> TrialKey {
    TrialKey { namespace: state.namespace.clone(), daemon_set: state.agent.name.clone(), node: None }
}

/// The pod that shows whether a policy sizes the agent, for a user who may not read policies.
pub fn probe(state: &AgentState, nodes: &Snapshot) -> Option<TrialPod> {
    let live = state.agent.catch_all().filter(|_| state.policies.is_unknown)?;
    let pod = trial_pod(&live.object, &state.namespace, &sized_node(live, &nodes.nodes)?.name);
    Some(TrialPod { key: probe_key(state), pod, present: None })
}

/// A node on which a policy would size a pod of this DaemonSet.
pub fn sized_node<'a>(daemon_set: &DaemonSet, nodes: &'a [Node]) -> Option<&'a Node> {
    nodes.iter().find(|node| daemon_set.is_for(node) && Allocatable::of(node).is_some())
}

/// One pod of each DaemonSet and size that the plan leads to. The sizes of a policy are written into it.
pub fn trial_pods(diff: &Diff, sizer: &Sizer, changes: &[PodChange], nodes: &Snapshot) -> Result<Vec<TrialPod>> {
    let mut created = diff.companions.iter().filter(|change| change.action == Action::Create);
    if !diff.method.sizes_new_pods() || created.any(|change| KINDS_THAT_PODS_NEED.contains(&change.kind.name.as_ref()))
    {
        return Ok(Vec::new());
    }
    let (state, mut trials) = (&diff.state, Vec::new());
    let live: Vec<&DaemonSet> = state.agent.members.iter().map(|member| &member.daemon_set).collect();
    let touched: BTreeSet<&str> = changes
        .iter()
        .filter(|change| change.action != PodAction::Unchanged || change.is_touched())
        .map(|change| change.daemon_set.as_str())
        .collect();
    for daemon_set in diff.pod_sources().into_iter().filter(|daemon_set| touched.contains(daemon_set.name())) {
        let mut by_size = BTreeMap::new();
        for node in
            changes.iter().filter(|pod| pod.daemon_set == daemon_set.name()).flat_map(|pod| nodes.node(&pod.node))
        {
            let sizes = sizer.admission.sizes(&daemon_set.template.spec, Some(node))?;
            let amounts = |size: &Size, side| SIZED_RESOURCES.map(|name| size.resources.side(side).amount(name));
            let order = sizes.iter().map(|size| SIDES.map(|side| amounts(size, side)));
            by_size.entry(order.collect::<Vec<_>>()).or_insert((node, sizes));
        }
        let (step, number) = (by_size.len().div_ceil(MOST_TRIED_SIZES).max(1), by_size.len());
        let written = diff.daemon_sets.iter().find(|change| change.name() == daemon_set.name());
        let tried = by_size.into_values().enumerate().filter(|(index, _)| index % step == 0 || index + 1 == number);
        for (_, (node, sizes)) in tried {
            let mut object = written.and_then(ObjectChange::outcome).unwrap_or(&daemon_set.object).clone();
            sizes.iter().for_each(|size| container::set_size(&mut object, size));
            let name = if state.policies.has_sizing_objects() { NO_NODE } else { &node.name };
            let (namespace, present) = (&state.namespace, selecting(&live, Some(node)));
            trials.push(TrialPod {
                key: TrialKey {
                    daemon_set: daemon_set.name().into(),
                    node: Some(node.name.clone()),
                    ..probe_key(state)
                },
                pod: trial_pod(&object, namespace, name),
                present: present.map(|present| trial_pod(&present.object, namespace, name)),
            });
        }
    }
    Ok(trials)
}

/// The pod that the DaemonSet's controller would create on this node.
pub fn trial_pod(daemon_set: &Value, namespace: &str, node: &str) -> Value {
    let uid = if daemon_set.uid().is_empty() { UID_OF_UNBORN_OWNER } else { daemon_set.uid() };
    let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": daemon_set.name(), "uid": uid, "controller": true});
    let on_this_node = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
    let mut pod = daemon_set.at(&["spec", "template"]).clone();
    *pod.make(&REQUIRED_AFFINITY[2..]) = json!({"nodeSelectorTerms": [on_this_node]});
    json_patch::merge(
        &mut pod,
        &json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": null, "namespace": namespace, "generateName": format!("{}-", daemon_set.name()), "ownerReferences": [owner]},
        }),
    );
    pod
}
