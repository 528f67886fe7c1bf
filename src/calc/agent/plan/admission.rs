//! Whether the server would accept the new pods. It checks a DaemonSet without looking at them, so the controller
//! would otherwise delete a working pod and only then learn that it cannot create the next.

use serde_json::{Value, json};

use super::diff::Diff;
use super::handover;
use super::object_change::{Action, ObjectChange};
use crate::calc::agent::installed::affinity::REQUIRED_AFFINITY;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::inventory::limit_range::{self, LimitRange};
use crate::calc::risks::{Consent, Risks};
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;

/// Admission looks these up for a pod, so it cannot judge the pod before they exist.
const KINDS_THAT_PODS_NEED: [&str; 3] = ["ServiceAccount", "PriorityClass", "RuntimeClass"];
/// The server wants a UID in an owner reference, but does not look the owner up.
const UID_OF_UNBORN_OWNER: &str = "00000000-0000-0000-0000-000000000000";

/// Whether a dry run of the new pods would mean anything yet.
pub fn can_try_pods(diff: &Diff) -> bool {
    let mut created = diff.companions.iter().filter(|change| change.action == Action::Create);
    !created.any(|change| KINDS_THAT_PODS_NEED.contains(&change.kind.name.as_ref()))
}

/// The pod that the DaemonSet's controller would create on this node.
pub fn trial_pod(daemon_set: &Value, node: &str) -> Value {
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
            "metadata": {"name": null, "namespace": null, "generateName": format!("{}-", daemon_set.name()), "ownerReferences": [owner]},
        }),
    );
    pod
}

/// The live DaemonSet whose pod runs on this node now.
pub fn running_on<'a>(diff: &'a Diff, node: &str, nodes: &Snapshot) -> Option<&'a DaemonSet> {
    let live: Vec<&DaemonSet> = diff.state.agent.members.iter().map(|member| &member.daemon_set).collect();
    handover::selecting(&live, nodes.node(node))
}

/// Records that the server refused a trial pod. `old_pod_passes` says whether it accepts the pod that runs now.
pub fn add_refusal(change: &ObjectChange, cause: &str, old_pod_passes: bool, risks: &mut Risks) {
    let message = format!("the server would refuse the pods of {}: {cause}", change.name());
    if change.restarts == 0 {
        risks.warn(message);
    } else if old_pod_passes {
        risks.refuse(message, "change the manifest or the sizes to meet that rule, or have the rule changed");
    } else {
        // The trial is made as the user, and some rules treat users and controllers differently.
        let hint =
            "it refuses the running pods too. If the rule is about you and not the DaemonSet controller, pass --force";
        risks.require(Consent::Force, message, hint);
    }
}

/// Fills in the defaults that the LimitRanges give each new pod, and refuses a size that they forbid.
/// This needs no permission to create pods.
pub fn apply_limit_ranges(diff: &mut Diff, ranges: &[LimitRange], risks: &mut Risks) {
    if ranges.is_empty() {
        return;
    }
    let ranges: Vec<&LimitRange> = ranges.iter().collect();
    for index in 0..diff.daemon_sets.len() {
        let change = &diff.daemon_sets[index];
        let Some(wanted) = change.wanted_daemon_set().filter(|_| diff.creates_pods(change)) else { continue };
        let violations = limit_range::violations(&wanted.template.spec, &ranges);
        if !violations.is_empty() {
            add_refusal(change, &violations.join("; "), true, risks);
        }
        diff.daemon_sets[index].admitted_pod = Some(limit_range::admitted(&wanted.template.spec, &ranges));
    }
}
