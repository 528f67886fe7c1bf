//! Whether the Eviction API would let a Ready pod go. Upstream: `EvictionREST.Create`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::model::kind;
use crate::model::object::Meta;
use crate::model::pod::Pod;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Budget {
    metadata: Meta,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    selector: Option<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: i64,
    disruptions_allowed: i32,
}

/// The PodDisruptionBudgets of each namespace.
#[derive(Default)]
pub struct Budgets(BTreeMap<String, Vec<Budget>>);

impl Budgets {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let mut budgets = Self::default();
        for budget in snapshot.all::<Budget>(&kind::DISRUPTION_BUDGET)? {
            budgets.0.entry(budget.metadata.namespace.clone()).or_default().push(budget);
        }
        Ok(budgets)
    }

    /// One allowed disruption is enough for any number of moves, because the budget recovers between them.
    pub fn check(&self, pod: &Pod) -> Result<(), String> {
        let selects =
            |budget: &&Budget| budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels));
        let mut selecting = self.0.get(pod.namespace.as_str()).into_iter().flatten().filter(selects);
        let Some(Budget { metadata: Meta { name, generation, .. }, status, .. }) = selecting.next() else {
            return Ok(());
        };
        if let Some(second) = selecting.next() {
            Err(format!(
                "two disruption budgets, {name} and {}, select it; Kubernetes evicts no such pod",
                second.metadata.name
            ))
        } else if status.observed_generation < *generation {
            Err(format!("the disruption budget {name} has not been evaluated yet"))
        } else if status.disruptions_allowed < 1 {
            Err(format!("the disruption budget {name} allows no eviction"))
        } else {
            Ok(())
        }
    }
}
