//! How a DaemonSet's controller labels its pods, and what we read from that.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::daemon_set::DaemonSet;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::query::Query;
use crate::model::selector::Selector;

/// The hash of the ControllerRevision that a pod was made from. The revision has the same label.
pub const REVISION_LABEL: &str = "controller-revision-hash";
/// The controller also takes a pod for up to date if this label equals its DaemonSet's template generation.
pub const GENERATION_LABEL: &str = "pod-template-generation";
/// No ControllerRevision has this hash.
pub const OUTDATED_REVISION: &str = "nodeagent-outdated";

/// Whether a DaemonSet made the pod, and no controller owns it now.
pub fn is_orphan(pod: &Pod) -> bool {
    pod.controller().is_none() && pod.labels.contains_key(REVISION_LABEL)
}

/// The node that the pod runs on, or was made for.
pub fn node_of(pod: &Pod) -> &str {
    pod.node.as_ref().or(pod.pinned_node.as_ref()).map_or("", |name| name)
}

pub fn revision_of(pod: &Pod) -> Option<&str> {
    pod.labels.get(REVISION_LABEL).map(String::as_str)
}

/// The revision hash that the DaemonSet gives its new pods.
pub fn current_revision<'a>(daemon_set: &DaemonSet, revisions: &'a [Value]) -> Option<&'a str> {
    let owned = revisions.iter().filter(|revision| {
        revision.list(&["metadata", "ownerReferences"]).iter().any(|owner| owner["uid"] == daemon_set.meta.uid)
    });
    owned.max_by_key(|revision| revision["revision"].as_i64())?.label(REVISION_LABEL)
}

/// Says why a node has no ready agent, given the DaemonSet that selects it and the pod that it has.
pub fn why_no_agent(daemon_set: Option<&str>, pod: Option<&Pod>) -> String {
    match (pod, daemon_set) {
        (Some(pod), _) if pod.terminating => format!("pod {} is still terminating", pod.name),
        (Some(pod), _) if pod.ready => format!("pod {} has not been Ready for minReadySeconds yet", pod.name),
        (Some(pod), _) => {
            let state = if pod.node.is_none() { "not scheduled" } else { "not Ready" };
            let cause = pod.waiting_reason.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
            format!("pod {} is {state}{cause}", pod.name)
        }
        (None, Some(name)) => format!("{name} has made no pod for it"),
        (None, None) => "no DaemonSet of the agent selects it; run `apply` again".into(),
    }
}

/// Queries for the objects of a kind that carry the labels of the agent's pods.
pub fn agent_queries(kind: &Kind, namespace: &str, selectors: &BTreeSet<String>) -> Result<Vec<Query>> {
    let query = |text: &String| {
        let selector =
            text.parse::<Selector>().map_err(anyhow::Error::msg).context("the DaemonSet's selector is not valid")?;
        Ok(Query { active_only: *kind == kind::POD, ..Query::all(kind.clone()).within(namespace).labelled(selector) })
    };
    selectors.iter().map(query).collect()
}
