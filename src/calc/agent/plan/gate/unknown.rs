//! What the user may not read is unknown, not absent. A change that depends on it needs their consent.

use crate::calc::agent::plan::answers::{Answers, Trial};
use crate::calc::agent::plan::observed::{Namespace, Observed};
use crate::calc::agent::plan::pod_change::PodChange;
use crate::calc::agent::plan::room::{CRITICAL_PRIORITY, Room, requests};
use crate::calc::agent::plan::sizer::Scope;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::model::pod_spec::PodSpec;

const ASK_OR_FORCE: &str = "ask for the command's role in deploy/rbac, or go ahead unchecked with --force";

/// A policy overrides a DaemonSet's sizes and holds the agent's rules, so nearly every command depends on it.
pub fn check_policies(plan: &Plan, answers: &Answers, risks: &mut Risks) {
    let state = &plan.diff.state;
    let is_independent = matches!(&plan.sizer.scope, Scope::Rules(in_place) if !in_place.follows_stored_rules);
    if !state.policies.is_unknown || is_independent || plan.command == Command::Restart {
        return;
    }
    let name = &state.agent.name;
    match answers.is_sized_by_policy(state) {
        Some(true) => risks.refuse(
            format!("a policy sizes {name}, and you may not read it"),
            "ask for the command's role in deploy/rbac, and for deploy/rbac/policy.yaml to change the policy",
        ),
        Some(false) => {}
        // We never leave a policy on a split, and one that has no pods to size does no harm.
        None if state.agent.is_split() || state.agent.is_empty() => {}
        None if plan.command == Command::Remove => {
            risks.warn(format!("you may not read admission policies, so if one sizes {name}, it stays"));
        }
        None => {
            let message = format!("you may not read admission policies, so we cannot tell whether one sizes {name}");
            risks.require(Consent::Force, message, ASK_OR_FORCE);
        }
    }
}

/// A resize passes no webhook for new pods, so only a dry run shows whether something overrides a policy.
pub fn check_trials(plan: &Plan, answers: &Answers, risks: &mut Risks) {
    let trials: Vec<&Trial> = answers.trials(&plan.diff).map(|(_, _, trial)| trial).collect();
    let is_untried = trials.iter().all(|trial| matches!(trial, Trial::Forbidden | Trial::OverQuota));
    let (cause, hint) = match trials.first().filter(|_| is_untried && plan.diff.method.sizes_at_admission()) {
        Some(Trial::OverQuota) => {
            ("a ResourceQuota has no room for one more pod", "raise that quota, or go ahead unchecked with --force")
        }
        Some(_) => ("you may not create pods", ASK_OR_FORCE),
        None => return,
    };
    if plan.diff.changes_sizing_policy() && !risks.is_refused() {
        risks.require(
            Consent::Force,
            format!("{cause}, so no dry run shows that a new pod gets the policy's size"),
            hint,
        );
    }
}

pub fn check_parts(plan: &Plan, observed: &Observed, namespace: &Namespace, room: &Room, risks: &mut Risks) {
    // The server and the kubelet refuse a resize that does not fit, and the pod runs on. But a kubelet evicts others
    // to make room for a critical pod.
    let may_lose_pods = plan.diff.method.sizes_new_pods();
    let any = |is_at_risk: &dyn Fn(&PodChange) -> bool| may_lose_pods && plan.pods.iter().any(is_at_risk);
    let limits = |spec: &PodSpec| spec.effective().limits;
    let priority = |change: &PodChange| room.preempts_below(&change.next).unwrap_or_default();
    let needs_room = any(&|change| change.grows(requests) && (change.is_bound() || priority(change) > 0))
        || any(&|change| change.restarts() && plan.budget().surges && priority(change) > 0)
        || plan.pods.iter().any(|change| change.grows(requests) && priority(change) >= CRITICAL_PRIORITY);
    let needs_quota = any(&|change| change.is_bound() && (change.grows(requests) || change.grows(limits)));
    // A dry run has met the LimitRanges, but a policy also calculates from their defaults.
    let is_tried = !plan.sizer.admitted.is_empty() && plan.sizer.admission.policy.is_none();
    let needs_ranges = plan.changes_sizes() && !is_tried && any(&PodChange::is_bound);
    for (is_unknown, is_needed, what, consequence) in [
        (
            observed.all_pods.is_unknown(),
            needs_room,
            "the pods of all namespaces",
            "whether the new sizes fit is unchecked",
        ),
        (namespace.quotas.is_unknown(), needs_quota, "resourcequotas", "the plan is not checked against them"),
        (namespace.limit_ranges.is_unknown(), needs_ranges, "limitranges", "the plan is not checked against them"),
        (
            namespace.adopters.is_unknown(),
            plan.diff.handover.is_some(),
            "replicasets or replicationcontrollers",
            "one of them may adopt and delete the pods in the handover",
        ),
        (
            namespace.autoscalers.is_unknown(),
            plan.changes_sizes(),
            "verticalpodautoscalers",
            "one may size the agent too",
        ),
    ] {
        let message = format!("you may not list {what}, so {consequence}");
        if is_unknown && is_needed {
            risks.require(Consent::Force, message, ASK_OR_FORCE);
        } else if is_unknown && plan.pods.iter().any(PodChange::is_touched) {
            risks.warn(message);
        }
    }
}
