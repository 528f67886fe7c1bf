//! Decides which object a handler runs for next, and with which event.
//!
//! Changes to one object are merged while it waits, so memory grows with the number of objects and not of events.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::cached::{CachedObject, Event};
use super::queue::Queue;
use super::store::{Delta, Key, Store, Update};

/// This many attempts take about an hour. Without a limit, removals that always fail would pile up.
const MOST_REMOVAL_ATTEMPTS: u32 = 20;

pub struct Job {
    pub key: Key,
    pub event: Event,
    pub object: Rc<CachedObject>,
}

#[derive(Default)]
pub struct JobResult {
    pub failed: bool,
    pub requeue_after: Option<Duration>,
    /// The states that the job's patches gave the object, in order. Seeing one of them must not run the handler again.
    pub patched_states: Vec<u64>,
}

/// What is still to be done for one name.
#[derive(Default, PartialEq)]
struct Pending {
    /// The last state of a deleted object. It is handled before any later object of the same name.
    removed: Option<Rc<CachedObject>>,
    event: Option<Event>,
    /// The object was added, and no handler has run for it yet.
    never_handled: bool,
    running: bool,
    changed_while_running: bool,
    patched_states: Vec<u64>,
}

#[derive(Default)]
pub struct Backlog {
    store: Store<Rc<CachedObject>>,
    queue: Queue<Key>,
    pending: BTreeMap<Key, Pending>,
}

impl Backlog {
    pub fn update(&mut self, update: Update<Rc<CachedObject>>, now: Duration) {
        let arrival = if self.store.has_listed() { Event::Added } else { Event::Existing };
        for Delta { key, before, after } in self.store.update(update) {
            match (before, after) {
                (Some(before), Some(after)) if before.uid == after.uid => {
                    if before.state != after.state {
                        self.changed(&key, after.state, now);
                    }
                }
                (before, after) => self.replaced(&key, before, after.map(|_| arrival), now),
            }
            self.drop_if_idle(&key);
        }
    }

    fn changed(&mut self, key: &Key, state: u64, now: Duration) {
        let pending = self.pending.entry(key.clone()).or_default();
        if pending.running {
            pending.changed_while_running = true;
        } else if let Some(index) = pending.patched_states.iter().position(|patched| *patched == state) {
            pending.patched_states.drain(..=index);
        } else {
            if !pending.event.is_some_and(is_arrival) {
                pending.event = Some(Event::Changed);
            }
            self.queue.add(key, now);
        }
    }

    /// Records that an object was added, deleted, or replaced by another of the same name.
    /// An object that was added and deleted while it waited for a handler is not handled at all.
    fn replaced(&mut self, key: &Key, gone: Option<Rc<CachedObject>>, arrival: Option<Event>, now: Duration) {
        let pending = self.pending.entry(key.clone()).or_default();
        let removed = pending.removed.take().or(gone.filter(|_| !pending.never_handled));
        let never_handled = arrival == Some(Event::Added);
        *pending = Pending { removed, event: arrival, never_handled, running: pending.running, ..Pending::default() };
        if pending.removed.is_some() || pending.event.is_some() {
            self.queue.add(key, now);
        } else {
            self.queue.forget(key);
        }
    }

    pub fn resync(&mut self, now: Duration) {
        for key in self.store.keys() {
            self.pending.entry(key.clone()).or_default().event.get_or_insert(Event::Resync);
            self.queue.add(key, now);
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.queue.next_due()
    }

    pub fn take(&mut self, now: Duration) -> Option<Job> {
        loop {
            let key = self.queue.take(now)?;
            let pending = self.pending.entry(key.clone()).or_default();
            let (event, object) = match (&pending.removed, self.store.get(&key)) {
                (Some(removed), _) => (Event::Removed, Rc::clone(removed)),
                (None, Some(object)) => (std::mem::take(pending).event.unwrap_or(Event::Requeue), Rc::clone(object)),
                (None, None) => {
                    self.pending.remove(&key);
                    self.queue.forget(&key);
                    continue;
                }
            };
            pending.running = true;
            return Some(Job { key, event, object });
        }
    }

    /// Ends a job. Returns the time until its retry, if there will be one.
    pub fn finish(&mut self, job: &Job, result: JobResult, now: Duration) -> Option<Duration> {
        let key = &job.key;
        let current = self.store.get(key).cloned();
        let is_removal = job.event == Event::Removed;
        let still_there = !is_removal && current.as_ref().is_some_and(|object| object.uid == job.object.uid);
        let may_retry = still_there || is_removal && self.queue.failures(key) + 1 < MOST_REMOVAL_ATTEMPTS;
        let retry = if result.failed && may_retry { Some(self.queue.failed(key, now)) } else { None };
        let pending = self.pending.entry(key.clone()).or_default();
        pending.running = false;
        if retry.is_none() {
            self.queue.succeeded(key);
            if is_removal {
                pending.removed = None;
            }
            if pending.event.is_some() {
                self.queue.add(key, now);
            }
        }
        if still_there {
            pending.patched_states = result.patched_states;
            if retry.is_some() {
                pending.event = Some(job.event);
            }
            if let Some(delay) = result.requeue_after {
                self.queue.add(key, now + delay);
            }
        }
        if std::mem::take(&mut pending.changed_while_running)
            && let Some(current) = current
        {
            self.changed(key, current.state, now);
        }
        self.drop_if_idle(key);
        retry
    }

    fn drop_if_idle(&mut self, key: &Key) {
        if self.pending.get(key) == Some(&Pending::default()) {
            self.pending.remove(key);
        }
    }
}

fn is_arrival(event: Event) -> bool {
    matches!(event, Event::Existing | Event::Added)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    /// Plays steps for the name `a`, which starts with UID `u1` and state 1. Returns each job's event, UID and state.
    ///
    /// `put UID STATE`, `gone`, `resync` and `wait` happen to the object, and `take` starts a job. `ok`, `fail`,
    /// `again` and `echo` end the job; any states after them are those that its patches produced.
    fn play(steps: &str) -> (Vec<String>, Backlog) {
        let key = Key { namespace: String::new(), name: "a".into() };
        let cached = |uid: &str, state: &str| {
            Rc::new(CachedObject { state: state.parse().unwrap(), uid: uid.into(), text: "".into() })
        };
        let (mut backlog, mut now, mut running, mut jobs) = (Backlog::default(), Duration::ZERO, None, Vec::new());
        backlog.update(Update::Listed([(key.clone(), cached("u1", "1"))].into()), now);
        for step in steps.split(", ") {
            match step.split(' ').collect::<Vec<_>>()[..] {
                ["put", uid, state] => backlog.update(Update::Modified(key.clone(), cached(uid, state)), now),
                ["gone"] => backlog.update(Update::Deleted(key.clone()), now),
                ["resync"] => backlog.resync(now),
                ["wait"] => now += Duration::from_hours(1),
                ["take"] => {
                    if let Some(job) = backlog.take(now) {
                        jobs.push(format!("{} {} {}", job.event.name(), job.object.uid, job.object.state));
                        assert!(running.replace(job).is_none(), "handled twice at once: {steps}");
                    }
                }
                [end, ref patched_states @ ..] => {
                    let finish = JobResult {
                        failed: end == "fail",
                        requeue_after: (end == "again").then_some(Duration::from_mins(1)),
                        patched_states: patched_states.iter().map(|state| state.parse().unwrap()).collect(),
                    };
                    if let Some(job) = running.take() {
                        backlog.finish(&job, finish, now);
                    }
                }
                [] => unreachable!(),
            }
        }
        (jobs, backlog)
    }

    #[test]
    fn each_history_gives_the_fewest_jobs_that_tell_it() {
        for (what, steps, later_jobs) in [
            ("changes collapse", "put u1 2, take, put u1 3, ok, take, ok, take", "changed u1 3"),
            ("a heartbeat is nothing", "ok, put u1 1, take", ""),
            ("a retry waits", "fail, take", ""),
            ("a retry keeps its event", "fail, wait, take", "existing u1 1"),
            ("a change does not wait for the retry", "fail, put u1 2, take, ok, wait, take", "existing u1 2"),
            ("a removal has the last state", "ok, put u1 2, gone, take", "removed u1 2"),
            ("a removal is retried", "ok, gone, take, fail, wait, take", "removed u1 1, removed u1 1"),
            ("a namesake follows the removal", "ok, put u2 5, take, ok, take", "removed u1 1, added u2 5"),
            ("what came and went unseen is dropped", "gone, put u2 5, gone, ok, take, ok, take", "removed u1 1"),
            ("a resync", "ok, resync, take", "resync u1 1"),
            ("a delay", "again, take, wait, take", "requeue u1 1"),
            ("a removal ends the delay", "again, gone, take, ok, wait, take", "removed u1 1"),
            ("our patch, seen early", "put u1 2, echo 2, take", ""),
            ("our patches, seen late", "echo 2 3, put u1 2, take, put u1 3, take", ""),
            ("our patch keeps the delay", "again 2, put u1 2, take, wait, take", "requeue u1 2"),
            ("our patch, undone", "echo 2 3, put u1 3, put u1 2, take", "changed u1 2"),
        ] {
            assert_eq!(play(&format!("take, {steps}")).0[1..].join(", "), later_jobs, "{what}");
        }
    }

    #[test]
    fn a_removal_that_always_fails_is_given_up() {
        let (jobs, backlog) = play(&format!("gone{}", ", take, fail, wait".repeat(50)));
        assert_eq!((jobs.len(), backlog.pending.len()), (20, 0));
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn the_last_state_is_always_handled_and_nothing_is_left(
            steps in "((put u[12] [1-3]|gone|resync|wait|take|take|ok|fail|again), ){0,20}",
            last in "put u[12] 9|gone",
        ) {
            let (jobs, backlog) = play(&format!("{steps}{last}{}", ", ok, wait, take".repeat(5)));
            let ending = last.strip_prefix("put").unwrap_or("removed");
            prop_assert!(jobs.last().is_some_and(|job| job.contains(ending)), "{jobs:?}");
            prop_assert!(backlog.pending.is_empty() && backlog.next_due().is_none());
        }
    }
}
