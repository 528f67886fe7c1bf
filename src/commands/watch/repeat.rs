//! `--watch`: runs a command's pass again whenever the cluster or a file changes, and every `--interval`.
//!
//! ```ignore
//! // First, so that standard input is refused before it is read. Nothing without --watch.
//! let repeat = Repeat::begin(&args.repeat, &args.change, source, &files)?;
//! let change = Change::begin(&args.change, source)?;
//! let config = load(&files)?;
//! let Some(repeat) = repeat else { return pass(&config, change).await };
//! let mut config = LastGood::new(config);
//! let watched = [Watched::nodes(Query::all(kind::NODE))];
//! repeat.run(&watched, async || pass(config.update(load(&files)), change).await).await
//! ```
//!
//! A pass reads the cluster afresh, and writes nothing when nothing differs: its own writes cause one more pass.
//! If it returns an error or [`Outcome::Failed`] it is retried with back-off. A long pass asks [`stop_requested`]
//! between its steps and returns early, and may race a wait against [`stopping`].

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

pub use super::reload::LastGood;
use super::reload::{follow_files, require_reloadable};
use crate::change::stop::{gracefully, stop_requested, stopping};

use super::{clock_time, spoken};
use crate::calc::watch::known::Known;
use crate::calc::watch::queue::Queue;
use crate::calc::watch::relevance::{self, fingerprint};
use crate::cli::change::{ChangeArgs, DryRun};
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

/// A burst is over after this much quiet.
const QUIET: Duration = Duration::from_secs(1);
/// A cluster that is never quiet still gets its pass.
const LONGEST_BURST: Duration = Duration::from_secs(5);

/// Objects whose changes cause a pass. An optional query that the server refuses is left to the interval.
pub struct Watched<'a> {
    query: Query,
    relevant: Box<dyn Fn(&Value) -> Value + 'a>,
}

impl<'a> Watched<'a> {
    /// `relevant` gives the parts of an object that matter, or null if the whole object does not.
    /// [`relevance`] has some to build on.
    pub fn new(query: Query, relevant: impl Fn(&Value) -> Value + 'a) -> Self {
        Self { query, relevant: Box::new(relevant) }
    }

    pub fn nodes(query: Query) -> Self {
        Self::new(query, relevance::of_node)
    }

    pub fn pods(query: Query) -> Self {
        Self::new(query, relevance::of_pod)
    }

    /// For DaemonSets and the like, whose status does not matter.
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

    /// For `-R`: files in subfolders count too.
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }

    /// Runs until SIGTERM or Ctrl-C. Fails only if a watch cannot be started, and then before the first pass.
    pub async fn run(&self, watched: &[Watched<'_>], pass: impl AsyncFnMut() -> Result<Outcome>) -> Result<Outcome> {
        let news = News { unlisted: Cell::new(watched.len()), ..News::default() };
        let files = follow_files(&self.files, self.recursive, |file| news.tell(|| file.to_string()));
        let watches = try_join_all(watched.iter().map(|watched| self.follow(watched, &news)));
        gracefully(async {
            tokio::select! {
                Err(error) = async { tokio::try_join!(watches, async { files.await; Ok(()) }) } => Err(error),
                () = self.run_passes(&news, pass) => Ok(Outcome::Done),
            }
        })
        .await
    }

    async fn follow(&self, watched: &Watched<'_>, news: &News) -> Result<()> {
        let mut known = Known::default();
        let keep = |object| Some((watched.relevant)(&object)).filter(|parts| !parts.is_null()).map(|p| fingerprint(&p));
        let followed = self.cluster.follow(&watched.query, keep, |update| {
            if !known.has_listed() {
                known.absorb(update);
                news.listed();
                return Ok(());
            }
            for change in known.absorb(update).iter().filter(|own| own.before.flatten() != own.after.flatten()) {
                news.tell(|| format!("{} {}", watched.query.kind.name.to_lowercase(), change.key));
            }
            Ok(())
        });
        let Err(error) = followed.await;
        if !watched.query.optional || !ApiError::within(&error).is_some_and(ApiError::is_forbidden_or_not_found) {
            return Err(error);
        }
        output::warn(format!("{error}, so their changes wait for the next run"));
        news.listed();
        Ok(())
    }

    async fn run_passes(&self, news: &News, mut pass: impl AsyncFnMut() -> Result<Outcome>) {
        // A change between the first pass and the start of a watch would be lost.
        while news.unlisted.get() > 0 && !stop_requested() {
            tokio::select! {
                () = news.arrived.notified() => {}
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
                () = news.burst() => queue.add(&(), start.elapsed()),
            }
            let Some(()) = queue.take(start.elapsed()) else { continue };
            let cause = news.take();
            if !first {
                output::note(format!("{} Running again{cause}", clock_time()));
            }
            let failed = pass().await.inspect_err(output::error).ok().is_none_or(|outcome| outcome == Outcome::Failed);
            if stop_requested() {
                return;
            }
            queue.add(&(), start.elapsed() + self.interval);
            if failed {
                output::note(format!("Trying again in {}.", spoken(queue.failed(&(), start.elapsed()))));
            } else {
                queue.succeeded(&());
            }
            if std::mem::take(&mut first) {
                output::note(format!("Watching for changes, and running every {}.", spoken(self.interval)));
            }
        }
    }
}

/// What has changed since the last pass began.
#[derive(Default)]
struct News {
    /// The watches that have yet to start.
    unlisted: Cell<usize>,
    first: RefCell<Option<String>>,
    changes: Cell<usize>,
    arrived: Notify,
}

impl News {
    fn listed(&self) {
        self.unlisted.update(|left| left - 1);
        self.arrived.notify_one();
    }

    fn tell(&self, what: impl FnOnce() -> String) {
        self.first.borrow_mut().get_or_insert_with(what);
        self.changes.update(|changes| changes + 1);
        self.arrived.notify_one();
    }

    /// Ends when something has changed and the changes have died down.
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
