//! What became of each planned eviction. It is right at every instant, since a run can be stopped at any.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::calc::rebalance::WorkloadPlan;
use crate::model::words::{count, some_of};
use crate::output;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// The server's answer has not arrived.
    Asked,
    Evicted,
    Moved,
    Wasted,
    /// Its workload was scaled down or deleted meanwhile.
    Unneeded,
}

/// By the pod's UID. A pod that is not in it has not been evicted.
#[derive(Default)]
pub struct Ledger(RefCell<BTreeMap<String, Fate>>);

impl Ledger {
    pub fn set(&self, uid: &str, fate: Fate) {
        self.0.borrow_mut().insert(uid.to_owned(), fate);
    }

    pub fn strike(&self, uid: &str) {
        self.0.borrow_mut().remove(uid);
    }

    pub fn fate(&self, uid: &str) -> Option<Fate> {
        self.0.borrow().get(uid).copied()
    }

    /// Whether this run may have left the workload without one of its replicas.
    pub fn leaves_short(&self, plan: &WorkloadPlan) -> bool {
        plan.moves.iter().any(|planned| matches!(self.fate(&planned.uid), Some(Fate::Asked | Fate::Evicted)))
    }

    pub fn settled(&self) -> usize {
        self.0.borrow().values().filter(|fate| matches!(fate, Fate::Moved | Fate::Wasted)).count()
    }

    pub fn give_account(&self, plans: &[&WorkloadPlan]) {
        let moves = || plans.iter().flat_map(|plan| &plan.moves);
        let pods =
            |fate| moves().filter(|own| self.fate(&own.uid) == fate).map(|own| own.pod.as_str()).collect::<Vec<_>>();
        output::note(format!("Moved {} of {}.", pods(Some(Fate::Moved)).len(), count(moves().count(), "pod")));
        for (fate, heading) in [
            (Some(Fate::Wasted), "Evicted, to no gain"),
            (Some(Fate::Unneeded), "Evicted, with no replacement needed"),
            (Some(Fate::Evicted), "Evicted, with no replacement seen Ready"),
            (Some(Fate::Asked), "Perhaps evicted, as no answer came"),
            (None, "Not evicted"),
        ] {
            let pods = pods(fate);
            if !pods.is_empty() {
                output::note(format!("{heading}: {}", some_of(pods)));
            }
        }
    }
}
