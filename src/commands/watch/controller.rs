//! `watch KIND -- COMMAND`: runs a handler for each object that needs it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::handler::Handler;
use super::list_watch::ListWatch;
use super::time::{clock_time, format_duration};
use super::write::Writer;
use crate::calc::watch::answer::Answer;
use crate::calc::watch::backlog::{Backlog, Job, JobResult};
use crate::calc::watch::cached::Event;
use crate::change::mode::{ChangeArgs, DryRun};
use crate::change::stop::{gracefully, stop_requested, stopping};
use crate::cli::watch::HandlerArgs;
use crate::error::problem;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output;

/// If the object changes while its handler runs, the handler runs again. This limits those runs within one job.
const MOST_RUNS_PER_JOB: usize = 3;

struct Controller<'a> {
    args: &'a HandlerArgs,
    list_watch: &'a ListWatch<'a>,
    handler: Handler<'a>,
    writer: Option<Writer<'a>>,
    backlog: RefCell<Backlog>,
    /// Wakes the work loop when the watch has added to the backlog.
    backlog_changed: Notify,
    start: Instant,
}

pub async fn run(args: &HandlerArgs, list_watch: &ListWatch<'_>) -> Result<Outcome> {
    // Only the server can tell whether a handler's answer changes anything.
    let dry_run = if args.dry_run == DryRun::None { DryRun::None } else { DryRun::Server };
    let change = ChangeArgs { yes: args.yes, dry_run, exit_code: false, output: None };
    let controller = Controller {
        args,
        list_watch,
        handler: Handler::new(args, list_watch),
        writer: Writer::begin(args, &change, list_watch)?,
        backlog: RefCell::default(),
        backlog_changed: Notify::new(),
        start: Instant::now(),
    };
    let reading = list_watch.run(|update| {
        controller.backlog.borrow_mut().update(update, controller.now());
        controller.backlog_changed.notify_one();
        Ok(())
    });
    gracefully(async {
        if list_watch.once {
            reading.await?;
            return controller.work().await;
        }
        tokio::select! {
            Err(error) = reading => Err(error),
            outcome = controller.work() => outcome,
        }
    })
    .await
}

impl Controller<'_> {
    /// With `--once` this is always zero, so that no retry or delay ever becomes due.
    fn now(&self) -> Duration {
        if self.list_watch.once { Duration::ZERO } else { self.start.elapsed() }
    }

    async fn work(&self) -> Result<Outcome> {
        let (mut running, mut next_resync) = (FuturesUnordered::new(), self.args.resync);
        let (mut handled, mut failed) = (0, Vec::new());
        loop {
            let ending = stop_requested() || output::stdout_closed() && !self.list_watch.once;
            let mut has_room = !ending && running.len() < self.args.concurrency.into();
            while has_room && let Some(job) = self.backlog.borrow_mut().take(self.now()) {
                running.push(self.process(job));
                has_room = running.len() < self.args.concurrency.into();
            }
            if running.is_empty() && (ending || self.list_watch.once) {
                break;
            }
            let next_due = self.backlog.borrow().next_due().filter(|_| has_room && !self.list_watch.once);
            tokio::select! {
            Some((job, job_result, result)) = running.next() => {
                                let result = match result {
                                    Err(error) if !self.handler.has_started() => return Err(error),
                                    result => result,
                                };
                                handled += 1;
                                if result.is_err() && self.list_watch.once {
                                    failed.push(self.list_watch.name_of(&job.key));
                                }
                                self.finish(&job, job_result, result);
                            }
                            () = self.until(next_resync) => {
                                self.backlog.borrow_mut().resync(self.now());
                                next_resync = self.args.resync.map(|period| self.now() + period);
                            }
                            () = self.until(next_due) => {}
                            () = self.backlog_changed.notified() => {}
                            () = stopping(), if !ending => {}
                        }
        }
        if self.list_watch.once { self.summarize(handled, failed) } else { Ok(Outcome::Done) }
    }

    async fn until(&self, time: Option<Duration>) {
        match time {
            Some(time) => sleep_until(self.start + time).await,
            None => std::future::pending().await,
        }
    }

    async fn process(&self, job: Job) -> (Job, JobResult, Result<()>) {
        let mut job_result = JobResult::default();
        let mut result = self.run_handler(&job, &mut job_result).await;
        if let Some(writer) = self.writer.as_ref().filter(|_| self.handler.has_started()) {
            let written = match job.event {
                Event::Removed => writer.release(&job.object).await,
                _ => writer.set_condition(&job, result.as_ref().err()).await,
            };
            result = match (result, written) {
                (Err(first), Err(second)) => Err(anyhow!("{first:#}; also, {second:#}")),
                (result, written) => result.and(written),
            };
        }
        job_result.failed = result.is_err();
        (job, job_result, result)
    }

    /// Runs the handler. With `--apply` its answer is applied, and otherwise its output is printed.
    async fn run_handler(&self, job: &Job, job_result: &mut JobResult) -> Result<()> {
        let mut object = Rc::clone(&job.object);
        for _ in 0..MOST_RUNS_PER_JOB {
            let mut printed = Vec::new();
            let result = self.handler.run(job, &object, &mut printed).await;
            let printed = String::from_utf8_lossy(&printed);
            let Some(writer) = self.writer.as_ref().filter(|_| self.args.apply) else {
                // The output is printed in one piece, so that handlers that run side by side do not mix theirs.
                return result.and(output::print(&printed));
            };
            // Empty output is no answer. A shell pipeline whose first command fails prints nothing and exits with
            // 0, and that must not delete the owned objects.
            if result.is_err() || job.event == Event::Removed || printed.trim().is_empty() {
                return result;
            }
            let answer = Answer::parse(&printed).context("the handler's answer cannot be used")?;
            let Some(newer) = writer.apply_answer(job, &object, &answer, &mut job_result.patched_states).await? else {
                job_result.requeue_after = answer.requeue_after;
                return Ok(());
            };
            object = newer;
        }
        Err(anyhow!("it changed each time before the handler's patch could be made"))
    }

    fn finish(&self, job: &Job, job_result: JobResult, result: Result<()>) {
        let retry = self.backlog.borrow_mut().finish(job, job_result, self.now()).filter(|_| !self.list_watch.once);
        let verdict = match (result, retry) {
            (Ok(()), _) => "handled".to_owned(),
            (Err(error), None) => format!("failed: {error:#}"),
            (Err(error), Some(wait)) => format!("failed, next try in {}: {error:#}", format_duration(wait)),
        };
        output::note(format!(
            "{}  {}  {}: {verdict}",
            clock_time(),
            self.list_watch.name_of(&job.key),
            job.event.name()
        ));
    }

    /// Sums up a run with `--once`. It fails if a handler failed or did not get to run.
    fn summarize(&self, handled: usize, mut failed: Vec<String>) -> Result<Outcome> {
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
