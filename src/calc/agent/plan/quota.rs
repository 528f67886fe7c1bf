//! Whether the namespace's ResourceQuotas have room for a plan at its peak.
//!
//! A dry run cannot tell, because it tries each write alone and against today's usage.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::object_change::{Action, ObjectChange};
use super::operation::Operation;
use super::steps::Plan;
use crate::calc::risks::Risks;
use crate::model::kind::{self, Kind};
use crate::model::object::Meta;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::resources::{CPU, MEMORY, PODS, Resources};
use crate::model::selector::{Operator, Requirement};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResourceQuota {
    metadata: Meta,
    spec: QuotaSpec,
    status: QuotaStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QuotaSpec {
    scopes: Vec<String>,
    scope_selector: ScopeSelector,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeSelector {
    match_expressions: Vec<ScopeRequirement>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScopeRequirement {
    scope_name: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct QuotaStatus {
    hard: Resources,
    used: Resources,
}

pub fn check(plan: &Plan, quotas: &[ResourceQuota], risks: &mut Risks) {
    let objects = peak_object_counts(plan);
    for quota in quotas {
        let for_pods = quota.peak_pod_usage(plan);
        for (key, hard) in quota.status.hard.iter() {
            let for_objects = objects.get(key).filter(|_| !quota.is_scoped());
            let Some(needed) = for_objects.or(for_pods.get(key)) else { continue };
            let used = quota.status.used.get(key).unwrap_or_default();
            if used + needed <= hard {
                continue;
            }
            let resource = key.trim_start_matches("requests.").trim_start_matches("limits.");
            let [peak, hard, used] = [used + needed, hard, used].map(|quantity| quantity.to_text(resource));
            let name = &quota.metadata.name;
            let message = format!(
                "the ResourceQuota {name} allows {hard} of {key}, {used} is used, and this plan needs up to {peak}"
            );
            if for_objects.is_none() && plan.diff.restarts() == 0 && !plan.diff.is_via_policy() {
                // No running pod is deleted, so the pods that cannot be created take nothing away.
                risks.warn(message);
            } else {
                risks.refuse(message, format!("raise {key} to {peak} in that quota first"));
            }
        }
    }
}

/// The most objects of each kind that exist beyond today's at any step, by the names that a quota has for the kind.
fn peak_object_counts(plan: &Plan) -> Resources {
    let (mut added, mut peak) = (BTreeMap::<Kind, i64>::new(), BTreeMap::<Kind, i64>::new());
    let mut add = |kind: &Kind, number: i64| {
        let total = added.entry(kind.clone()).or_default();
        *total += number;
        if number > 0 && *total >= 0 {
            peak.entry(kind.clone()).and_modify(|peak| *peak = (*peak).max(*total)).or_insert(*total);
        }
    };
    let state = &plan.diff.state;
    let is_name_held = |change: &ObjectChange| state.agent.catch_all().is_some_and(|live| live.name() == change.name());
    for step in &plan.steps {
        match &step.operation {
            Operation::AcquireLease if state.run.is_none() => add(&kind::LEASE, 1),
            Operation::StoreJournal(_) if state.agent.journal.is_none() => {
                add(&kind::DAEMON_SET, 1);
                add(&kind::CONTROLLER_REVISION, 1);
            }
            Operation::Apply(change) | Operation::ApplyHeld(change) if change.action != Action::Update => {
                add(&change.kind, 1);
                if change.rendered.is_some() {
                    add(&kind::CONTROLLER_REVISION, 1);
                }
            }
            Operation::RollOut { changes, .. } => {
                let updated = changes.iter().filter(|change| matches!(change.action, Action::Update | Action::Restart));
                add(&kind::CONTROLLER_REVISION, updated.count() as i64);
            }
            Operation::Orphan(change) if !is_name_held(change) => add(&change.kind, -1),
            Operation::Delete(change) | Operation::ReleaseName(change) => add(&change.kind, -1),
            _ => {}
        }
    }
    let mut counts = Resources::default();
    for (kind, number) in peak {
        let quantity = Quantity::from_amount(PODS, number);
        counts.set(format!("count/{}.{}", kind.plural, kind.group()).trim_end_matches('.'), quantity);
        if kind.group().is_empty() {
            counts.set(&kind.plural, quantity);
        }
    }
    counts
}

impl ResourceQuota {
    /// The most that the agent's pods use beyond today's. Groups roll side by side, so every pod that grows may do
    /// so before any other shrinks.
    fn peak_pod_usage(&self, plan: &Plan) -> Resources {
        let (diff, budget) = (&plan.diff, plan.budget());
        let pods = diff.state.agent.pods_by_node(&diff.state.pods);
        let (mut growth, mut largest_old) = (Resources::default(), Resources::default());
        for change in diff.daemon_sets.iter().filter(|change| diff.creates_pods(change) && !diff.is_via_policy()) {
            let new = change.new_pod().map(|spec| self.usage(spec)).unwrap_or_default();
            for node in change.nodes() {
                let old_pod = pods.get(node.as_str()).and_then(|pods| pods.first());
                let old = old_pod.map(|pod| self.usage(&pod.spec)).unwrap_or_default();
                let grown =
                    new.iter().map(|(key, new)| (key, (new - old.get(key).unwrap_or_default()).max(Quantity::ZERO)));
                growth.add(&grown.collect());
                largest_old.raise_to(&old);
            }
        }
        for resize in diff.policy.iter().flat_map(|policy| &policy.resizes).filter(|_| diff.is_via_policy()) {
            let (old, new) = (self.usage(&resize.old_spec), self.usage(&resize.new_spec));
            growth.add(
                &new.iter()
                    .map(|(key, new)| (key, (new - old.get(key).unwrap_or_default()).max(Quantity::ZERO)))
                    .collect(),
            );
        }
        // In a surge, some old pods still count while their replacements start.
        if budget.surges {
            for _ in 0..budget.pods.min(diff.restarts()) {
                growth.add(&largest_old);
            }
        }
        growth
    }

    /// What one pod counts for in this quota, under each name that a quota may have for it.
    fn usage(&self, spec: &PodSpec) -> Resources {
        let mut usage = Resources::default();
        if !self.covers(spec) {
            return usage;
        }
        let effective = spec.effective();
        for key in [PODS, "count/pods"] {
            usage.set(key, Quantity::from_amount(PODS, 1));
        }
        for (resource, quantity) in effective.requests.iter() {
            usage.set(resource, quantity);
            usage.set(&format!("requests.{resource}"), quantity);
        }
        for (resource, quantity) in effective.limits.iter() {
            usage.set(&format!("limits.{resource}"), quantity);
        }
        usage
    }

    fn is_scoped(&self) -> bool {
        !self.spec.scopes.is_empty() || !self.spec.scope_selector.match_expressions.is_empty()
    }

    /// Upstream: `podMatchesScopeFunc`. A DaemonSet's pod has no deadline, so it is never in the Terminating scope.
    fn covers(&self, spec: &PodSpec) -> bool {
        let effective = spec.effective();
        let is_best_effort =
            [CPU, MEMORY].iter().all(|name| effective.requests.amount(name) == 0 && effective.limits.amount(name) == 0);
        let class = Some(spec.priority_class_name.as_str()).filter(|name| !name.is_empty());
        let matches = |scope: &str, operator: Operator, values: &[String]| match scope {
            "NotTerminating" => true,
            "BestEffort" => is_best_effort,
            "NotBestEffort" => !is_best_effort,
            "PriorityClass" => Requirement::new(scope, operator, values).accepts(class),
            _ => false,
        };
        let mut expressions = self.spec.scope_selector.match_expressions.iter();
        self.spec.scopes.iter().all(|scope| matches(scope, Operator::Exists, &[]))
            && expressions.all(|scope| matches(&scope.scope_name, scope.operator, &scope.values))
    }
}
