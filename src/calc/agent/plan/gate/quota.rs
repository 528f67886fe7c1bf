//! Whether the namespace's ResourceQuotas have room for the plans of a run at their peak.
//!
//! A dry run cannot tell, because it tries each write alone and against today's usage.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::inventory::quota::{ResourceQuota, resource_of};
use crate::calc::risks::Risks;
use crate::model::kind::{self, Kind};
use crate::model::object::decode;
use crate::model::quantity::Quantity;
use crate::model::resources::{PODS, Resources};

/// What the plans that were judged so far add to each quota, by its namespace and name.
#[derive(Clone, Default)]
pub struct Quotas(BTreeMap<(String, String), Resources>);

impl Quotas {
    pub fn check(&mut self, plan: &Plan, quotas: &[Value], risks: &mut Risks) -> Result<()> {
        let objects = peak_object_counts(plan);
        // Pods that cannot be created take nothing away from a node that has none.
        let takes_nothing_away = !plan.diff.method.sizes_at_admission()
            && plan.pods.iter().all(|pod| pod.action == PodAction::Create || pod.node.is_empty() || !pod.is_touched());
        for quota in quotas {
            let quota: ResourceQuota = decode(quota)?;
            let (name, for_pods) = (&quota.metadata.name, peak_pod_usage(&quota, plan));
            // Where the server has tried a pod, it has said this itself.
            let is_untried = plan.sizer.admitted.is_empty() && risks.obstacles.is_empty();
            let mut new_pods = plan.pods.iter().filter(|change| change.restarts() || change.new_next_size().is_some());
            let missing = new_pods.find_map(|change| quota.missing_amount(&change.next));
            if let Some(missing) = missing.filter(|_| is_untried && !takes_nothing_away) {
                risks.refuse(format!("the ResourceQuota {name} refuses a pod without {missing}"), "set that amount");
            }
            let earlier = self.0.entry((plan.diff.state.namespace.clone(), name.clone())).or_default();
            for (key, hard) in quota.status.hard.iter() {
                let for_objects = objects.get(key).filter(|_| !quota.is_scoped());
                let Some(own) = for_objects.or(for_pods.get(key)) else { continue };
                let (used, needed) =
                    (quota.status.used.get(key).unwrap_or_default(), own + earlier.get(key).unwrap_or_default());
                earlier.set(key, needed);
                if used + needed <= hard {
                    continue;
                }
                let [peak, hard, used] = [used + needed, hard, used].map(|quantity| quantity.to_text(resource_of(key)));
                let message = format!(
                    "the ResourceQuota {name} allows {hard} of {key}, {used} is used, and this plan needs up to {peak}"
                );
                if for_objects.is_none() && takes_nothing_away {
                    risks.warn(message);
                } else {
                    risks.refuse(message, format!("raise {key} to {peak} in that quota first"));
                }
            }
        }
        Ok(())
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
            Operation::RecordRevisions(revisions) => add(&kind::CONTROLLER_REVISION, revisions.len() as i64),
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

/// The most that the agent's pods use beyond today's. Groups roll side by side, so every pod that grows may do
/// so before any other shrinks.
fn peak_pod_usage(quota: &ResourceQuota, plan: &Plan) -> Resources {
    let (budget, mut growth, mut largest_old) = (plan.budget(), Resources::default(), Resources::default());
    for change in plan.pods.iter().filter(|change| !change.node.is_empty() && change.is_touched()) {
        let (peak, old) = change.peak(|spec| quota.usage(spec));
        growth.add(&peak.beyond(&old));
        if change.restarts() {
            // A quota that is overdrawn already admits no new pod, even one that does not grow.
            growth.add(&peak.times(0));
            largest_old.raise_to(&old);
        }
    }
    // In a surge, some old pods still count while their replacements start.
    if budget.surges {
        for _ in 0..budget.pods.min(plan.restarts()) {
            growth.add(&largest_old);
        }
    }
    growth
}
