//! The one way to wait for the cluster: look, pause, and look again.
//!
//! It polls because the roles in deploy/rbac do not require `watch`.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::output::progress::Progress;

const MIN_PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSE: Duration = Duration::from_secs(2);

/// ```ignore
/// let mut wait = Wait::new(timeout);
/// while !is_done().await? {
///     ensure!(wait.pause().await, "it did not happen");
/// }
/// ```
///
/// The timeout counts from the last progress, so a large cluster needs no longer one than a small cluster.
/// A wait does not notice a request to stop. The caller checks for that where stopping is safe.
pub struct Wait {
    timeout: Duration,
    last_progress: Instant,
    done: usize,
    total: usize,
    bar: Option<Progress>,
}

impl Wait {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, last_progress: Instant::now(), done: 0, total: 0, bar: None }
    }

    pub fn with_progress_bar(self, label: &str) -> Self {
        Self { bar: Some(Progress::new(label)), ..self }
    }

    /// The timeout starts again whenever `done` is higher than it has been.
    pub fn set_progress(&mut self, done: usize, total: usize) {
        if done > self.done {
            (self.done, self.last_progress) = (done, Instant::now());
        }
        self.total = total;
        if let Some(bar) = &mut self.bar {
            bar.set(done, Some(total));
        }
    }

    /// For a caller that knows only how much is left.
    pub fn set_remaining(&mut self, remaining: usize) {
        let total = self.total.max(remaining);
        self.set_progress(total - remaining, total);
    }

    /// The time since the last progress, or since the start.
    pub fn idle(&self) -> Duration {
        self.last_progress.elapsed()
    }

    pub fn has_timed_out(&self) -> bool {
        self.idle() >= self.timeout
    }

    /// Pauses and returns true, or returns false at once if the time is up.
    pub async fn pause(&mut self) -> bool {
        if self.has_timed_out() {
            return false;
        }
        // The pause grows while nothing happens, and with the number of objects, since each look costs more then.
        sleep((self.idle() / 8 + Duration::from_millis(self.total as u64 / 2)).clamp(MIN_PAUSE, MAX_PAUSE)).await;
        true
    }
}
