//! What the user should know before a policy is installed, and what should stop that.

use crate::calc::agent::delivery::policy::advice;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAMESPACE_LABEL};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::object_change::Action;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::risks::Risks;
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;

pub fn check(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    let (diff, AgentState { agent, namespace, .. }) = (&plan.diff, &plan.diff.state);
    for change in diff.policies.iter().filter(|change| change.action != Action::Delete) {
        let is_ours = |key| change.live.as_ref().is_none_or(|live| live.label(key) == change.object().label(key));
        if !is_ours(AGENT_LABEL) || !is_ours(NAMESPACE_LABEL) {
            let message = format!("{} exists and is not part of {}", change.reference(), agent.name);
            risks.refuse(message, "it is never overwritten: delete or rename it");
        }
    }
    let policy = plan.sizer.admission.policy.as_ref().filter(|_| diff.method.sizes_at_admission());
    let Some((policy, daemon_set)) = policy.zip(diff.pod_sources().pop()) else { return };
    risks.warnings.extend(advice::against_policy(&nodes.nodes));
    let has_go_mem_limit = |name: &String| manifest::written_size(daemon_set.container(name)).go_mem_limit.is_some();
    let keeps_pods =
        plan.pods.iter().any(|pod| pod.pod.is_some() && matches!(pod.action, PodAction::Resize | PodAction::Unchanged));
    if keeps_pods && plan.has_changes() && policy.containers().iter().any(has_go_mem_limit) {
        risks.warn(format!(
            "a running pod keeps its GOMEMLIMIT, and `status` does not check it; `kubectl nodeagent restart {} -n {namespace}` \
             gives each pod the policy's",
            agent.name
        ));
    }
    let pod_level = &daemon_set.template.spec.resources;
    if !pod_level.requests.is_empty() || !pod_level.limits.is_empty() {
        let message = format!("{} has pod-level resources, and a policy leaves such a pod as it is", agent.name);
        risks.refuse(message, "move them to its containers");
    }
}
