//! `watch KIND -- COMMAND`: runs a handler for each object that needs it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::feed::Feed;
use super::handler::Handler;
use super::write::Writer;
use super::{clock_time, spoken};
use crate::calc::watch::answer::Answer;
use crate::calc::watch::backlog::{Backlog, Finish, Job};
use crate::calc::watch::seen::Event;
use crate::change::stop::{gracefully, stop_requested, stopping};
use crate::cli::change::{ChangeArgs, DryRun};
use crate::cli::watch::HandlerArgs;
use crate::error::problem;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;

/// How often a handler is asked in one job, while its object changes faster than it answers.
const MOST_ASKINGS: usize = 3;

struct Handling<'a> {
    args: &'a HandlerArgs,
    feed: &'a Feed<'a>,
    handler: Handler<'a>,
    writer: Option<Writer<'a>>,
    backlog: RefCell<Backlog>,
    news: Notify,
    start: Instant,
}

pub async fn run(args: &HandlerArgs, feed: &Feed<'_>) -> Result<Outcome> {
    // Only the server can tell whether a handler's answer changes anything.
    let dry_run = if args.dry_run == DryRun::None { DryRun::None } else { DryRun::Server };
    let change = ChangeArgs { yes: args.yes, dry_run, exit_code: false, output: None };
    let handling = Handling {
        args,
        feed,
        handler: Handler::new(args, feed),
        writer: Writer::begin(args, &change, feed)?,
        backlog: RefCell::default(),
        news: Notify::new(),
        start: Instant::now(),
    };
    let reading = feed.run(|update| {
        handling.backlog.borrow_mut().absorb(update, handling.now());
        handling.news.notify_one();
        Ok(())
    });
    gracefully(async {
        if feed.once {
            reading.await?;
            return handling.work().await;
        }
        tokio::select! {
            Err(error) = reading => Err(error),
            outcome = handling.work() => outcome,
        }
    })
    .await
}

impl Handling<'_> {
    /// Under `--once` time stands still, so that no retry or delay falls due.
    fn now(&self) -> Duration {
        if self.feed.once { Duration::ZERO } else { self.start.elapsed() }
    }

    async fn work(&self) -> Result<Outcome> {
        let (mut running, mut next_resync) = (FuturesUnordered::new(), self.args.resync);
        let (mut handled, mut failed) = (0, Vec::new());
        loop {
            let ending = stop_requested() || output::stdout_closed() && !self.feed.once;
            let mut has_room = !ending && running.len() < self.args.concurrency.into();
            while has_room && let Some(job) = self.backlog.borrow_mut().take(self.now()) {
                running.push(self.attend(job));
                has_room = running.len() < self.args.concurrency.into();
            }
            if running.is_empty() && (ending || self.feed.once) {
                break;
            }
            let next_due = self.backlog.borrow().next_due().filter(|_| has_room && !self.feed.once);
            tokio::select! {
                Some((job, finish, result)) = running.next() => {
                    let result = match result {
                        Err(error) if !self.handler.has_started() => return Err(error),
                        result => result,
                    };
                    handled += 1;
                    failed.extend((result.is_err() && self.feed.once).then(|| self.feed.name_of(&job.key)));
                    self.finish(&job, finish, result);
                }
                () = self.until(next_resync) => {
                    self.backlog.borrow_mut().resync(self.now());
                    next_resync = self.args.resync.map(|period| self.now() + period);
                }
                () = self.until(next_due) => {}
                () = self.news.notified() => {}
                () = stopping(), if !ending => {}
            }
        }
        if self.feed.once { self.account(handled, failed) } else { Ok(Outcome::Done) }
    }

    async fn until(&self, time: Option<Duration>) {
        match time {
            Some(time) => sleep_until(self.start + time).await,
            None => std::future::pending().await,
        }
    }

    async fn attend(&self, job: Job) -> (Job, Finish, Result<()>) {
        let mut finish = Finish::default();
        let mut result = self.ask(&job, &mut finish).await;
        if let Some(writer) = self.writer.as_ref().filter(|_| self.handler.has_started()) {
            let written = match job.event {
                Event::Removed => writer.release(&job.object).await,
                _ => writer.record(&job, result.as_ref().err()).await,
            };
            result = match (result, written) {
                (Err(first), Err(second)) => Err(anyhow!("{first:#}; also, {second:#}")),
                (result, written) => result.and(written),
            };
        }
        finish.failed = result.is_err();
        (job, finish, result)
    }

    /// Runs the handler, and prints or carries out what it answers.
    async fn ask(&self, job: &Job, finish: &mut Finish) -> Result<()> {
        let mut object = Rc::clone(&job.object);
        for _ in 0..MOST_ASKINGS {
            let mut printed = Vec::new();
            let result = self.handler.run(job, &object, &mut printed).await;
            let printed = String::from_utf8_lossy(&printed);
            let Some(writer) = self.writer.as_ref().filter(|_| self.args.apply) else {
                // Whole, so that the output of handlers that run side by side does not mix.
                return result.and(output::print(&printed));
            };
            // A pipeline whose first command fails prints nothing and exits with 0, which must not empty the set.
            if result.is_err() || job.event == Event::Removed || printed.trim().is_empty() {
                return result;
            }
            let answer = Answer::parse(&printed).context("the handler's answer cannot be used")?;
            let Some(newer) = writer.carry_out(job, &object, &answer, &mut finish.echoes).await? else {
                finish.again_after = answer.again_after;
                return Ok(());
            };
            object = newer;
        }
        Err(anyhow!("it changed each time before the handler's patch could be made"))
    }

    fn finish(&self, job: &Job, finish: Finish, result: Result<()>) {
        let retry = self.backlog.borrow_mut().finish(job, finish, self.now()).filter(|_| !self.feed.once);
        let verdict = match (result, retry) {
            (Ok(()), _) => "handled".to_owned(),
            (Err(error), None) => format!("failed: {error:#}"),
            (Err(error), Some(wait)) => format!("failed, next try in {}: {error:#}", spoken(wait)),
        };
        output::note(format!("{}  {}  {}: {verdict}", clock_time(), self.feed.name_of(&job.key), job.event.name()));
    }

    /// How `--once` ends.
    fn account(&self, handled: usize, mut failed: Vec<String>) -> Result<Outcome> {
        let left = std::iter::from_fn(|| self.backlog.borrow_mut().take(self.now())).count();
        if left > 0 || stop_requested() && handled == 0 {
            let message = format!("stopped with {handled} handled ({} failed) and {left} left", failed.len());
            return Err(problem(message, "run the command again"));
        }
        if !failed.is_empty() {
            failed.sort();
            let message = format!("{} of {} failed: {}", failed.len(), count(handled, "object"), some_of(&failed));
            return Err(problem(message, "the lines above say why; KIND/NAME runs the handler for one object"));
        }
        Ok(Outcome::Done)
    }
}
