//! What became of each planned eviction. It is kept up to date, since a run can stop at any moment.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::calc::rebalance::WorkloadPlan;
use crate::model::words::{count, some_of};

#[derive(Clone, Copy, PartialEq)]
pub enum PodState {
    /// The server's answer has not arrived.
    EvictionSent,
    Evicted,
    Moved,
    MovedToNoGain,
    /// Its workload was scaled down or deleted meanwhile.
    NotReplaced,
}

/// The key is the pod's UID. A pod that is not in it has not been evicted.
#[derive(Default)]
pub struct Ledger(RefCell<BTreeMap<String, PodState>>);

impl Ledger {
    pub fn set(&self, uid: &str, state: PodState) {
        self.0.borrow_mut().insert(uid.to_owned(), state);
    }

    pub fn remove(&self, uid: &str) {
        self.0.borrow_mut().remove(uid);
    }

    pub fn get(&self, uid: &str) -> Option<PodState> {
        self.0.borrow().get(uid).copied()
    }

    /// Whether this run may have left the workload without one of its replicas.
    pub fn leaves_short(&self, plan: &WorkloadPlan) -> bool {
        plan.moves
            .iter()
            .any(|planned| matches!(self.get(&planned.uid), Some(PodState::EvictionSent | PodState::Evicted)))
    }

    pub fn account(&self, plans: &[&WorkloadPlan]) -> Vec<String> {
        let moves = || plans.iter().flat_map(|plan| &plan.moves);
        let pods = |state| -> Vec<&str> {
            moves().filter(|planned| self.get(&planned.uid) == state).map(|planned| planned.pod.as_str()).collect()
        };
        let mut lines =
            vec![format!("Moved {} of {}.", pods(Some(PodState::Moved)).len(), count(moves().count(), "pod"))];
        for (state, heading) in [
            (Some(PodState::MovedToNoGain), "Evicted, to no gain"),
            (Some(PodState::NotReplaced), "Evicted, with no replacement needed"),
            (Some(PodState::Evicted), "Evicted, with no replacement seen Ready"),
            (Some(PodState::EvictionSent), "Perhaps evicted, as no answer came"),
            (None, "Not evicted"),
        ] {
            let pods = pods(state);
            if !pods.is_empty() {
                lines.push(format!("{heading}: {}", some_of(pods)));
            }
        }
        lines
    }
}
