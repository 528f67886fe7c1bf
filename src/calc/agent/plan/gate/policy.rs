//! What the user should know before a policy is installed, and what should stop that.

use anyhow::Result;

use super::sizes::UNITS_HINT;
use crate::calc::agent::delivery::policy::advice;
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAMESPACE_LABEL};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::installed::{managers, manifest};
use crate::calc::agent::plan::object_change::Action;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::error::hint;
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

pub fn check(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    let (diff, AgentState { agent, .. }) = (&plan.diff, &plan.diff.state);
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
            "a running pod keeps its GOMEMLIMIT, and `status` does not check it; {} gives each pod the policy's",
            hint::for_agent("restart", diff.state.id(), &[])
        ));
    }
    let pod_level = &daemon_set.template.spec.resources;
    if !pod_level.requests.is_empty() || !pod_level.limits.is_empty() {
        let message = format!("{} has pod-level resources, and a policy leaves such a pod as it is", agent.name);
        risks.refuse(message, "move them to its containers");
    }
}

/// A tool that syncs the policy from Git would put it back within seconds, with the old sizes for each new pod.
pub fn check_owner(plan: &Plan, risks: &mut Risks) {
    let mut changed = plan.diff.policies.iter().filter(|change| change.action != Action::Unchanged);
    let Some((tool, change)) = changed.find_map(|change| Some((managers::reconciler(change.live.as_ref()?)?, change)))
    else {
        return;
    };
    let in_git = match (change.action, plan.command) {
        _ if Purpose::of(change.object()) == Some(Purpose::Guard) => "make this change to the guard in Git",
        (_, Command::Remove) => "delete the agent and its nodeagent-size and nodeagent-fallback objects in Git",
        (Action::Delete, Command::Apply) => "commit the output of `render --via split` once this run has split it",
        (Action::Delete, _) => {
            "commit the plain manifest in place of the render, without its nodeagent-size and nodeagent-fallback objects"
        }
        (_, Command::Undo) => "revert the commit that changed its sizes",
        _ => "put these sizes in the config, and commit the output of `render -f MANIFEST --config FILE --via policy`",
    };
    risks.require(
        Consent::SyncPaused,
        format!("{tool} keeps {} as Git has it, and would undo this", change.reference()),
        format!("{in_git}. To act here first, pause the sync and pass --sync-paused"),
    );
}

/// A policy leaves a pod as the manifest has it if the node could never hold its size.
pub fn check_small_nodes(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) -> Result<()> {
    let (diff, admission) = (&plan.diff, &plan.sizer.admission);
    let Some(daemon_set) = diff.pod_sources().pop().filter(|_| diff.method.sizes_at_admission()) else { return Ok(()) };
    let earlier = diff.state.policies.record()?.as_ref().map(SizingPolicy::from_record);
    let known = Admission { policy: earlier, ..admission.clone() }.too_small(daemon_set, &nodes.nodes)?;
    let too_small = admission.too_small(daemon_set, &nodes.nodes)?;
    let message = format!("the size does not fit on {}, so a pod there gets the manifest's size", some_of(&too_small));
    if too_small.iter().all(|node| known.contains(node)) {
        risks.warnings.extend((!too_small.is_empty()).then_some(message));
    } else if too_small.len() == nodes.nodes.iter().filter(|node| daemon_set.is_for(node)).count() {
        risks.refuse("a pod of this size fits on no node".into(), UNITS_HINT);
    } else {
        risks.require(Consent::Force, message, "choose a smaller size there, or go ahead with --force");
    }
    Ok(())
}
