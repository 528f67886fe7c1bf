//! Whether the Eviction API would let a Ready pod go. Upstream: `EvictionREST.Create`.

use anyhow::Result;
use serde::Deserialize;

use crate::calc::scheduler::SelectorIndex;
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

/// The PodDisruptionBudgets.
#[derive(Default)]
pub struct Budgets {
    all: Vec<Budget>,
    index: SelectorIndex,
}

impl Budgets {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let (all, mut index) = (snapshot.all::<Budget>(&kind::DISRUPTION_BUDGET)?, SelectorIndex::default());
        for (id, budget) in all.iter().enumerate() {
            if let Some(selector) = &budget.spec.selector {
                index.add(id, Some(&budget.metadata.namespace), selector);
            }
        }
        Ok(Self { all, index })
    }

    /// One allowed disruption is enough for any number of moves, because the budget recovers between them.
    pub fn check(&self, pod: &Pod) -> Result<(), String> {
        let selects = |budget: &&Budget| {
            budget.metadata.namespace == *pod.namespace
                && budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels))
        };
        let candidates = self.index.candidates(&pod.namespace, &pod.labels);
        let mut selecting = candidates.iter().map(|id| &self.all[*id]).filter(selects);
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
