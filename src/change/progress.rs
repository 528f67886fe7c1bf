//! What has become of each operation of a plan.

use crate::model::words::{count, some_of};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    NotStarted,
    /// It is under way, or was cut off.
    Started,
    Done,
    /// It turned out that there was nothing to do, or no longer a reason to.
    Skipped,
    Failed,
}

pub struct Progress {
    /// One for each operation, in the plan's order.
    pub states: Vec<State>,
    /// Whether the user asked the run to stop.
    pub is_stopped: bool,
    pub is_dry_run: bool,
}

impl Progress {
    pub fn is_complete(&self) -> bool {
        self.states.iter().all(|state| matches!(state, State::Done | State::Skipped))
    }

    /// The account of a plan that has one operation for each of `names`. It is empty if the plan is complete.
    pub fn summary<'a>(&self, noun: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        if self.is_complete() {
            return Vec::new();
        }
        let named: Vec<(&str, &State)> = names.into_iter().zip(&self.states).collect();
        let with = |wanted: State| named.iter().filter(move |(_, state)| **state == wanted).map(|(name, _)| *name);
        let done = if self.is_dry_run { "accepted" } else { "done" };
        let mut summary = format!("{} {done}", count(with(State::Done).count(), noun));
        for (state, words) in
            [(State::Failed, "failed"), (State::Started, "cut off"), (State::NotStarted, "not attempted")]
        {
            if with(state).next().is_some() {
                summary += &format!(", {} {words} ({})", with(state).count(), some_of(with(state)));
            }
        }
        vec![format!("{summary}."), "Running the command again does only what is left.".to_owned()]
    }
}
