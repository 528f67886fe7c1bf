//! `--watch`: runs a command again whenever the cluster or a file changes, and every `--interval`.
//! Each such run is called a pass.
//!
//! ```ignore
//! // Call this first, so that standard input is refused before it is read. It returns None without --watch.
//! let repeat = Repeat::begin(&args.repeat, &args.change, source, &files)?;
//! let mode = Mode::begin(&args.change, source)?;
//! let config = load(&files)?;
//! let Some(repeat) = repeat else { return pass(&config, mode).await };
//! let mut config = LastGood::new(config);
//! let watched = [Watched::nodes(Query::all(kind::NODE))];
//! repeat.run(&watched, async || pass(config.update(load(&files)), mode).await).await
//! ```
//!
//! A pass must read the cluster anew, and write nothing if nothing differs, because its writes trigger one more pass.
//! If it returns an error or [`Outcome::Failed`], it is retried with back-off. A long pass should check
//! [`stop_requested`] between its steps and return early, and can race a wait against [`stopping`].

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

pub use super::reload::LastGood;
use super::reload::{follow_files, require_reloadable};
use super::time::{clock_time, format_duration};
use crate::calc::watch::queue::Queue;
use crate::calc::watch::relevance::{self, fingerprint};
use crate::calc::watch::store::Store;
use crate::change::mode::{ChangeArgs, DryRun};
use crate::change::stop::{gracefully, stop_requested, stopping};
use crate::cli::watch::RepeatArgs;
use crate::cluster::Cluster;
use crate::error::api::ApiError;
use crate::error::problem;
use crate::files::input::Input;
use crate::model::query::Query;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

/// A burst of changes is over when none has come for this long.
const QUIET: Duration = Duration::from_secs(1);
/// A pass runs after this long even if the changes keep coming.
const LONGEST_BURST: Duration = Duration::from_secs(5);

/// Objects whose changes trigger a pass. If the server refuses an optional query, its changes wait for the interval.
pub struct Watched<'a> {
    query: Query,
    relevant: Box<dyn Fn(&Value) -> Value + 'a>,
}

impl<'a> Watched<'a> {
    /// `relevant` returns the parts of an object that matter, or null to ignore the object.
    /// The module [`relevance`] has such functions.
    pub fn new(query: Query, relevant: impl Fn(&Value) -> Value + 'a) -> Self {
        Self { query, relevant: Box::new(relevant) }
    }

    pub fn nodes(query: Query) -> Self {
        Self::new(query, relevance::of_node)
    }

    pub fn pods(query: Query) -> Self {
        Self::new(query, relevance::of_pod)
    }

    /// Watches DaemonSets or similar objects, and ignores their status.
    pub fn specs(query: Query) -> Self {
        Self::new(query, relevance::of_spec)
    }
}

pub struct Repeat<'a> {
    cluster: &'a Cluster,
    interval: Duration,
    files: Vec<Input>,
    recursive: bool,
}

impl<'a> Repeat<'a> {
    /// Checks the rules of `--watch`. `files` are the files and folders that a pass reads.
    pub fn begin(args: &RepeatArgs, change: &ChangeArgs, source: &'a Source, files: &[Input]) -> Result<Option<Self>> {
        if !args.watch {
            return Ok(None);
        }
        let cluster = source.require_live("--watch")?;
        if !change.yes && change.dry_run == DryRun::None {
            return Err(problem(
                "--watch cannot ask before each change",
                "pass --yes to go ahead, or --dry-run to only look",
            ));
        }
        if change.exit_code {
            return Err(problem("--exit-code is for a single run", "leave out --watch or --exit-code"));
        }
        files.iter().try_for_each(require_reloadable)?;
        Ok(Some(Self { cluster, interval: args.interval, files: files.to_vec(), recursive: false }))
    }

    /// Also follows the files in subfolders, for `-R`.
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }

    /// Runs until SIGTERM or Ctrl-C. It fails only if a watch cannot be started, which happens before the first pass.
    pub async fn run(&self, watched: &[Watched<'_>], pass: impl AsyncFnMut() -> Result<Outcome>) -> Result<Outcome> {
        let triggers = Triggers { unlisted: Cell::new(watched.len()), ..Triggers::default() };
        let files = follow_files(&self.files, self.recursive, |file| triggers.report(|| file.to_string()));
        let watches = try_join_all(watched.iter().map(|watched| self.follow(watched, &triggers)));
        gracefully(async {
            tokio::select! {
                Err(error) = async { tokio::try_join!(watches, async { files.await; Ok(()) }) } => Err(error),
                () = self.run_passes(&triggers, pass) => Ok(Outcome::Done),
            }
        })
        .await
    }

    async fn follow(&self, watched: &Watched<'_>, triggers: &Triggers) -> Result<()> {
        let mut store = Store::default();
        let keep = |object| {
            let parts = (watched.relevant)(&object);
            if parts.is_null() { None } else { Some(fingerprint(&parts)) }
        };
        let followed = self.cluster.follow(&watched.query, keep, |update| {
            if !store.has_listed() {
                store.update(update);
                triggers.listed();
                return Ok(());
            }
            for change in store.update(update).iter().filter(|delta| delta.before.flatten() != delta.after.flatten()) {
                triggers.report(|| format!("{} {}", watched.query.kind.name.to_lowercase(), change.key));
            }
            Ok(())
        });
        let Err(error) = followed.await;
        if !watched.query.optional || !ApiError::within(&error).is_some_and(ApiError::is_forbidden_or_not_found) {
            return Err(error);
        }
        output::warn(format!("{error}, so their changes wait for the next run"));
        triggers.listed();
        Ok(())
    }

    async fn run_passes(&self, triggers: &Triggers, mut pass: impl AsyncFnMut() -> Result<Outcome>) {
        // Wait for every watch to start, or a change between the first pass and that start would be missed.
        while triggers.unlisted.get() > 0 && !stop_requested() {
            tokio::select! {
                () = triggers.arrived.notified() => {}
                () = stopping() => {}
            }
        }
        let (start, mut queue, mut first) = (Instant::now(), Queue::default(), true);
        queue.add(&(), Duration::ZERO);
        while !output::stdout_closed() {
            tokio::select! {
                biased;
                () = stopping() => return,
                () = sleep_until(start + queue.next_due().unwrap_or_default()) => {}
                () = triggers.burst() => queue.add(&(), start.elapsed()),
            }
            if queue.take(start.elapsed()).is_none() {
                continue;
            }
            let cause = triggers.take();
            if !first {
                output::note(format!("{} Running again{cause}", clock_time()));
            }
            let failed = match pass().await {
                Ok(outcome) => outcome == Outcome::Failed,
                Err(error) => {
                    output::error(&error);
                    true
                }
            };
            if stop_requested() {
                return;
            }
            queue.add(&(), start.elapsed() + self.interval);
            if failed {
                output::note(format!("Trying again in {}.", format_duration(queue.failed(&(), start.elapsed()))));
            } else {
                queue.succeeded(&());
            }
            if std::mem::take(&mut first) {
                output::note(format!("Watching for changes, and running every {}.", format_duration(self.interval)));
            }
        }
    }
}

/// What has changed since the last pass began.
#[derive(Default)]
struct Triggers {
    /// The number of watches that have not started yet.
    unlisted: Cell<usize>,
    /// A description of the first change.
    first: RefCell<Option<String>>,
    changes: Cell<usize>,
    arrived: Notify,
}

impl Triggers {
    fn listed(&self) {
        self.unlisted.update(|left| left - 1);
        self.arrived.notify_one();
    }

    fn report(&self, what: impl FnOnce() -> String) {
        self.first.borrow_mut().get_or_insert_with(what);
        self.changes.update(|changes| changes + 1);
        self.arrived.notify_one();
    }

    /// Waits until something has changed and the burst of changes is over.
    async fn burst(&self) {
        while self.changes.get() == 0 {
            self.arrived.notified().await;
        }
        let began = Instant::now();
        while began.elapsed() < LONGEST_BURST && timeout(QUIET, self.arrived.notified()).await.is_ok() {}
    }

    fn take(&self) -> String {
        match (self.first.take(), self.changes.take()) {
            (None, _) => String::new(),
            (Some(first), 1) => format!(": {first} changed"),
            (Some(first), changes) => format!(": {first} changed, and {}", count(changes - 1, "more change")),
        }
    }
}
