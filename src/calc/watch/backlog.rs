//! Which object a handler runs for next, and why. Its size follows the number of objects, not of events.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::known::{Difference, Key, Known, Update};
use super::queue::Queue;
use super::seen::{Event, Seen};

/// About an hour. Removals that fail for ever would pile up.
const MOST_REMOVAL_ATTEMPTS: u32 = 20;

pub struct Job {
    pub key: Key,
    pub event: Event,
    pub object: Rc<Seen>,
}

#[derive(Default)]
pub struct Finish {
    pub failed: bool,
    pub again_after: Option<Duration>,
    /// The states that the job's own patches gave the object, in order.
    pub echoes: Vec<u64>,
}

#[derive(Default, PartialEq)]
struct Todo {
    /// Handled before any later object of the same name.
    removed: Option<Rc<Seen>>,
    event: Option<Event>,
    /// Added, and no handler has heard of it.
    unmet: bool,
    running: bool,
    changed_while_running: bool,
    echoes: Vec<u64>,
}

#[derive(Default)]
pub struct Backlog {
    known: Known<Rc<Seen>>,
    queue: Queue<Key>,
    todo: BTreeMap<Key, Todo>,
}

impl Backlog {
    pub fn absorb(&mut self, update: Update<Rc<Seen>>, now: Duration) {
        let arrival = if self.known.has_listed() { Event::Added } else { Event::Existing };
        for Difference { key, before, after } in self.known.absorb(update) {
            match (before, after) {
                (Some(before), Some(after)) if before.uid == after.uid => {
                    if before.state != after.state {
                        self.changed(&key, after.state, now);
                    }
                }
                (before, after) => self.replaced(&key, before, after.map(|_| arrival), now),
            }
            self.tidy(&key);
        }
    }

    fn changed(&mut self, key: &Key, state: u64, now: Duration) {
        let todo = self.todo.entry(key.clone()).or_default();
        if todo.running {
            todo.changed_while_running = true;
        } else if let Some(echo) = todo.echoes.iter().position(|own| *own == state) {
            todo.echoes.drain(..=echo);
        } else {
            todo.event = todo.event.filter(|event| is_arrival(*event)).or(Some(Event::Changed));
            self.queue.add(key, now);
        }
    }

    /// An object that came and went while it waited for a handler is not handled at all.
    fn replaced(&mut self, key: &Key, gone: Option<Rc<Seen>>, arrival: Option<Event>, now: Duration) {
        let todo = self.todo.entry(key.clone()).or_default();
        let removed = todo.removed.take().or(gone.filter(|_| !todo.unmet));
        let unmet = arrival == Some(Event::Added);
        *todo = Todo { removed, event: arrival, unmet, running: todo.running, ..Todo::default() };
        if todo.removed.is_some() || todo.event.is_some() {
            self.queue.add(key, now);
        } else {
            self.queue.forget(key);
        }
    }

    pub fn resync(&mut self, now: Duration) {
        for key in self.known.keys() {
            self.todo.entry(key.clone()).or_default().event.get_or_insert(Event::Resync);
            self.queue.add(key, now);
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.queue.next_due()
    }

    pub fn take(&mut self, now: Duration) -> Option<Job> {
        loop {
            let key = self.queue.take(now)?;
            let todo = self.todo.entry(key.clone()).or_default();
            let (event, object) = match (&todo.removed, self.known.get(&key)) {
                (Some(removed), _) => (Event::Removed, Rc::clone(removed)),
                (None, Some(object)) => (std::mem::take(todo).event.unwrap_or(Event::Requeue), Rc::clone(object)),
                (None, None) => {
                    self.todo.remove(&key);
                    self.queue.forget(&key);
                    continue;
                }
            };
            todo.running = true;
            return Some(Job { key, event, object });
        }
    }

    /// Gives the time until the retry, if there is to be one.
    pub fn finish(&mut self, job: &Job, finish: Finish, now: Duration) -> Option<Duration> {
        let key = &job.key;
        let current = self.known.get(key).cloned();
        let still_there = job.event != Event::Removed && current.as_ref().is_some_and(|own| own.uid == job.object.uid);
        let may_retry =
            still_there || job.event == Event::Removed && self.queue.failures(key) + 1 < MOST_REMOVAL_ATTEMPTS;
        let retry = (finish.failed && may_retry).then(|| self.queue.failed(key, now));
        let todo = self.todo.entry(key.clone()).or_default();
        todo.running = false;
        if retry.is_none() {
            self.queue.succeeded(key);
            todo.removed.take_if(|_| job.event == Event::Removed);
            if todo.event.is_some() {
                self.queue.add(key, now);
            }
        }
        if still_there {
            todo.echoes = finish.echoes;
            todo.event = retry.map(|_| job.event).or(todo.event);
            if let Some(delay) = finish.again_after {
                self.queue.add(key, now + delay);
            }
        }
        if let (true, Some(current)) = (std::mem::take(&mut todo.changed_while_running), current) {
            self.changed(key, current.state, now);
        }
        self.tidy(key);
        retry
    }

    fn tidy(&mut self, key: &Key) {
        if self.todo.get(key) == Some(&Todo::default()) {
            self.todo.remove(key);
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

    /// Plays steps for the name `a`, which exists as `u1` in state 1, and gives each job's event, UID and state.
    /// `put UID STATE`, `gone`, `resync` and `wait` happen to it; `ok`, `fail`, `again` and `echo STATE` end a job.
    fn play(steps: &str) -> (Vec<String>, Backlog) {
        let key = Key { namespace: String::new(), name: "a".into() };
        let seen =
            |uid: &str, state: &str| Rc::new(Seen { state: state.parse().unwrap(), uid: uid.into(), text: "".into() });
        let (mut backlog, mut now, mut running, mut jobs) = (Backlog::default(), Duration::ZERO, None, Vec::new());
        backlog.absorb(Update::Listed([(key.clone(), seen("u1", "1"))].into()), now);
        for step in steps.split(", ") {
            match step.split(' ').collect::<Vec<_>>()[..] {
                ["put", uid, state] => backlog.absorb(Update::Put(key.clone(), seen(uid, state)), now),
                ["gone"] => backlog.absorb(Update::Gone(key.clone()), now),
                ["resync"] => backlog.resync(now),
                ["wait"] => now += Duration::from_hours(1),
                ["take"] => {
                    if let Some(job) = backlog.take(now) {
                        jobs.push(format!("{} {} {}", job.event.name(), job.object.uid, job.object.state));
                        assert!(running.replace(job).is_none(), "handled twice at once: {steps}");
                    }
                }
                [end, ref echoes @ ..] => {
                    let finish = Finish {
                        failed: end == "fail",
                        again_after: (end == "again").then_some(Duration::from_mins(1)),
                        echoes: echoes.iter().map(|state| state.parse().unwrap()).collect(),
                    };
                    running.take().map(|job| backlog.finish(&job, finish, now));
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
        assert_eq!((jobs.len(), backlog.todo.len()), (20, 0));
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
            prop_assert!(backlog.todo.is_empty() && backlog.next_due().is_none());
        }
    }
}
