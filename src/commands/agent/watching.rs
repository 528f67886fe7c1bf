//! What `--watch` leaves alone, because a person has since decided otherwise.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::failures::SizeFailure;
use crate::calc::agent::plan::wanted::Command;
use crate::model::words::some_of;
use crate::output;

#[derive(Default)]
pub struct Watch {
    /// Whether the watch itself has `--only-group`.
    is_canary: bool,
    /// The agents that it has seen sized, by namespace and name.
    sized: RefCell<BTreeSet<(String, String)>>,
    /// The agents whose pods have failed with its sizes, by name.
    failed: RefCell<BTreeSet<String>>,
}

impl Watch {
    pub fn new(is_canary: bool) -> Self {
        Self { is_canary, ..Self::default() }
    }

    pub fn saw_sized(&self, state: &AgentState) {
        self.sized.borrow_mut().insert((state.namespace.clone(), state.agent.name.clone()));
    }

    /// Another pass would give the pods the same sizes, and have them fail again.
    pub fn saw_failure(&self, error: &anyhow::Error) {
        self.failed.borrow_mut().extend(error.downcast_ref::<SizeFailure>().map(|failure| failure.agent.clone()));
    }

    /// Says why in a warning, which is shown once.
    pub fn leaves_alone(&self, state: &AgentState) -> bool {
        let name = &state.agent.name;
        if state.is_sized() {
            self.saw_sized(state);
        }
        let was_sized = self.sized.borrow().contains(&(state.namespace.clone(), name.clone()));
        let is_ending = state
            .run
            .as_ref()
            .is_some_and(|run| [Command::Revert, Command::Remove].iter().any(|end| end.to_string() == run.command));
        let canary = state.canary();
        let reason = if self.failed.borrow().contains(name) {
            "has failed with these sizes, so the watch leaves it alone until it is started again".to_owned()
        } else if is_ending || was_sized && !state.is_sized() {
            "was reverted or removed, so the watch leaves it alone until an `apply` sizes it again".to_owned()
        } else if !canary.is_empty() && !self.is_canary {
            format!("has a canary on {}, so the watch leaves it alone until an `apply` finishes that", some_of(canary))
        } else {
            return false;
        };
        output::warn(format!("{name} {reason}"));
        true
    }
}
