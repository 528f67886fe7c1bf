//! A progress bar. It is drawn only on a terminal.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use tokio::time::sleep;

use super::style::printable;

/// Work that takes less time than this shows no bar.
const QUIET_START: Duration = Duration::from_millis(300);

/// This keeps the line under 80 columns even after a `^C`. A line that wraps is not erased.
const LONGEST_LABEL: usize = 40;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub(super) fn suspended<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// The bar disappears when this is dropped.
pub struct Progress {
    label: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(label: impl AsRef<str>) -> Self {
        Self {
            label: console::truncate_str(&printable(label.as_ref()), LONGEST_LABEL, "…").into_owned(),
            started: Instant::now(),
            bar: None,
        }
    }

    /// For work that cannot be counted. It returns once the spinner is drawn.
    pub async fn spinner(label: String) -> Self {
        let mut progress = Self::new(label);
        sleep(QUIET_START).await;
        progress.show("{spinner} {elapsed} {msg}");
        progress
    }

    pub fn set(&mut self, done: usize, total: Option<usize>) {
        if self.started.elapsed() < QUIET_START {
            return;
        }
        let bar = self.show(match total {
            Some(_) => "{spinner} {bar:14.cyan} {human_pos}/{human_len} {elapsed} {msg}",
            None => "{spinner} {human_pos} {elapsed} {msg}",
        });
        bar.set_length(total.unwrap_or(done) as u64);
        bar.set_position(done as u64);
    }

    fn show(&mut self, template: &str) -> &ProgressBar {
        let bar = self.bar.get_or_insert_with(|| {
            let bar = BARS.add(ProgressBar::no_length());
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        bar.set_message(self.label.clone());
        bar
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            BARS.remove(bar);
        }
    }
}
