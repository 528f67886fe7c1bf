//! A work queue with delays and exponential back-off. Upstream: client-go's `workqueue`.
//!
//! kube-runtime's scheduler cannot cancel a retry or report that it is empty, and its runner is private.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(5);

/// How long to wait after this many failures in a row.
pub fn back_off(failures: u32) -> Duration {
    FIRST_RETRY.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_RETRY)
}

#[derive(Default)]
struct Entry {
    due: Option<Duration>,
    running: bool,
    failures: u32,
}

/// Holds each key once, and never hands out a key that is still running. Times are measured from any fixed start.
pub struct Queue<K> {
    entries: BTreeMap<K, Entry>,
    /// The entries that are due at some time and not running.
    waiting: BTreeSet<(Duration, K)>,
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), waiting: BTreeSet::new() }
    }
}

impl<K: Clone + Ord> Queue<K> {
    /// If the key is queued already, the earlier of the two times is kept.
    pub fn add(&mut self, key: &K, due: Duration) {
        let entry = self.entries.entry(key.clone()).or_default();
        let due = entry.due.map_or(due, |queued| queued.min(due));
        if let Some(earlier) = entry.due.replace(due) {
            self.waiting.remove(&(earlier, key.clone()));
        }
        if !entry.running {
            self.waiting.insert((due, key.clone()));
        }
    }

    /// Drops the key, with its pending retry and its count of failures.
    pub fn forget(&mut self, key: &K) {
        if let Some(due) = self.entries.remove(key).and_then(|entry| entry.due) {
            self.waiting.remove(&(due, key.clone()));
        }
    }

    pub fn failures(&self, key: &K) -> u32 {
        self.entries.get(key).map_or(0, |entry| entry.failures)
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.waiting.first().map(|(due, _)| *due)
    }

    /// Returns the key that has been due for longest. It counts as running until `succeeded` or `failed` is called.
    pub fn take(&mut self, now: Duration) -> Option<K> {
        if self.next_due()? > now {
            return None;
        }
        let (_, key) = self.waiting.pop_first()?;
        let entry = self.entries.get_mut(&key)?;
        (entry.due, entry.running) = (None, true);
        Some(key)
    }

    pub fn succeeded(&mut self, key: &K) {
        if let Some(due) = self.entries.remove(key).and_then(|entry| entry.due) {
            self.add(key, due);
        }
    }

    /// Queues the retry and returns the time until it.
    pub fn failed(&mut self, key: &K, now: Duration) -> Duration {
        let entry = self.entries.entry(key.clone()).or_default();
        (entry.running, entry.failures) = (false, entry.failures.saturating_add(1));
        let retry = now + back_off(entry.failures);
        let due = entry.due.map_or(retry, |queued| queued.min(retry));
        self.add(key, due);
        due.saturating_sub(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn at(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn changes_to_one_key_collapse_and_wait_for_its_run_to_end() {
        let mut queue = Queue::default();
        for (key, due) in [("a", 2), ("b", 1), ("a", 0), ("a", 9)] {
            queue.add(&key, at(due));
        }
        assert_eq!([queue.take(at(0)), queue.take(at(0))], [Some("a"), None]);
        queue.add(&"a", at(0));
        queue.add(&"a", at(0));
        assert_eq!([queue.take(at(9)), queue.take(at(9))], [Some("b"), None]);
        queue.succeeded(&"a");
        assert_eq!([queue.take(at(9)), queue.take(at(9))], [Some("a"), None]);
        queue.succeeded(&"a");
        queue.succeeded(&"b");
        assert!(queue.entries.is_empty() && queue.waiting.is_empty());
    }

    #[test]
    fn the_wait_doubles_up_to_five_minutes_and_a_success_resets_it() {
        let mut queue = Queue::default();
        queue.add(&(), at(0));
        let fail = |queue: &mut Queue<()>| queue.take(Duration::MAX).map(|()| queue.failed(&(), at(0)).as_secs());
        let waits: Vec<_> = (0..100).filter_map(|_| fail(&mut queue)).collect();
        assert_eq!((&waits[..4], waits[99]), (&[1, 2, 4, 8][..], 300));
        queue.take(Duration::MAX);
        queue.succeeded(&());
        queue.add(&(), at(0));
        assert_eq!(fail(&mut queue), Some(1));
    }
}
