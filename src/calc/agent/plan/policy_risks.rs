//! What the user should know before a policy is installed or removed, and what should stop that.

use std::collections::BTreeSet;

use anyhow::Result;

use super::diff::Diff;
use super::object_change::Action;
use crate::calc::agent::delivery::in_place::{self, Resize};
use crate::calc::agent::delivery::policy::{advice, pods};
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAMESPACE_LABEL};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::risks::Risks;
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

pub fn assess(diff: &Diff, nodes: &Snapshot, risks: &mut Risks) {
    for change in diff.policies.iter().filter(|change| change.action != Action::Delete) {
        let is_ours = |key| change.live.as_ref().is_none_or(|live| live.label(key) == change.object().label(key));
        if !is_ours(AGENT_LABEL) || !is_ours(NAMESPACE_LABEL) {
            let message = format!("{} exists and is not part of {}", change.reference(), diff.state.agent.name);
            risks.refuse(message, "it is never overwritten: delete or rename it");
        }
    }
    let Some(policy) = &diff.policy else { return };
    if diff.handover.is_none() {
        risks.warnings.extend(pods::describe_skipped(&policy.resizes, &diff.state.agent.name));
    }
    // In a split, the sizes come from the DaemonSets, and the checks for those apply.
    if diff.changed_daemon_sets().next().is_none() || policy.admission.is_in_force {
        risks.require_force_for_lower_limits(policy.resizes.iter().flat_map(Resize::lowered_limits));
    }
    if !policy.admission.is_in_force {
        return;
    }
    risks.warnings.extend(advice::against_policy(&nodes.nodes));
    let has_go_mem_limit =
        |name: &String| manifest::written_size(policy.daemon_set.container(name)).go_mem_limit.is_some();
    let keeps_pods =
        diff.restarts() == 0 && policy.resizes.iter().any(|resize| resize.action != in_place::Action::Skip);
    if keeps_pods && diff.has_changes() && policy.admission.policy.containers().iter().any(has_go_mem_limit) {
        let AgentState { agent, namespace, .. } = &diff.state;
        risks.warn(format!(
            "a running pod keeps its GOMEMLIMIT, and `status` does not check it; `kubectl nodeagent restart {} -n {namespace}` \
             gives each pod the policy's",
            agent.name
        ));
    }
    let pod_level = &policy.daemon_set.template.spec.resources;
    if !pod_level.requests.is_empty() || !pod_level.limits.is_empty() {
        let message =
            format!("{} has pod-level resources, and a policy leaves such a pod as it is", diff.state.agent.name);
        risks.refuse(message, "move them to its containers");
    }
    match forbidden_sizes(diff, nodes) {
        Ok(reasons) if reasons.is_empty() => {}
        Ok(reasons) => risks.refuse(
            format!("a LimitRange forbids these sizes: {}", some_of(reasons)),
            "keep the sizes within it with --min, --max and --limits, or have it changed",
        ),
        Err(error) => risks.refuse(error.to_string(), "correct the rules"),
    }
}

fn forbidden_sizes(diff: &Diff, nodes: &Snapshot) -> Result<BTreeSet<String>> {
    let mut reasons = BTreeSet::new();
    for policy in diff.policy.iter().filter(|policy| !policy.admission.limit_ranges.is_empty()) {
        for node in nodes.nodes.iter().filter(|node| policy.daemon_set.is_for(node)) {
            reasons.extend(
                policy.admission.violations(&policy.admission.new_pod(&policy.daemon_set.template.spec, node)?),
            );
        }
    }
    Ok(reasons)
}
