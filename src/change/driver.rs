//! Carries out every change the same way: show the plan, require consent, have the server check it, ask, walk its
//! operations, and give an account.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::stream::{self, FuturesUnordered};
use futures::{StreamExt, TryStreamExt};
use tokio::time::timeout;

use super::consent;
use super::event::Event;
use super::mode::Mode;
use super::progress::{Progress, State};
use super::stop::{Stopped, gracefully, stop_requested};
use super::writer::Writer;
use crate::calc::risks::{Consent, Risks};
use crate::cluster::Cluster;
use crate::error::api::ApiError;
use crate::outcome::Outcome;
use crate::output::page::{Page, View};
use crate::output::{self, log};

/// How many writes or dry runs are sent at the same time, where their order does not matter.
pub const WRITES_AT_ONCE: usize = 8;
/// After this many failures that any object would have met, the rest of the plan is not attempted.
const MAX_GENERAL_FAILURES: usize = 8;
/// How long each last request may take after a failure. The server may be the cause of that failure.
pub const CLEANUP_TIMEOUT: Duration = Duration::from_secs(3);

/// A plan, and how to carry out its operations.
pub trait Change {
    /// It displays as the end of the sentence "the server refuses to ...".
    type Operation: Display;

    /// If true, the server checks every operation before the first is carried out, and one failure ends the run.
    /// If false, the operations are independent: one that fails is reported, and the others go ahead.
    const IS_ALL_OR_NOTHING: bool;

    /// The operations, in order. There are none if there is nothing to do.
    fn operations(&self) -> &[Self::Operation];

    fn show(&self, view: View) -> Result<()>;

    /// Prints what follows the warnings in Markdown.
    fn show_details(&self) -> Result<()> {
        Ok(())
    }

    /// The question without the context's name, such as `Apply this`.
    fn question(&self) -> String;

    /// Carries out one operation. Returns `None` if it turned out that there was nothing to do.
    async fn execute(&self, operation: &Self::Operation, writer: &Writer) -> Result<Option<Done>>;

    /// The lines that say how far the run came. It is asked after every run that started, complete or not.
    async fn account(&self, progress: &Progress, cluster: &Cluster) -> Vec<String>;

    /// The plan's risks, and the consents that the user has given.
    fn risks(&self) -> (Risks, &[Consent]) {
        (Risks::default(), &[])
    }

    /// The result lines of the objects that need no operation.
    fn unchanged(&self) -> Vec<String> {
        Vec::new()
    }

    /// The result lines that a dry run prints in place of carrying out the operation.
    fn expected_results(&self, _operation: &Self::Operation) -> Vec<String> {
        Vec::new()
    }

    /// Has the server try the operation. `writer` is a dry run.
    async fn check(&self, operation: &Self::Operation, writer: &Writer<'_>) -> Result<Option<Done>> {
        self.execute(operation, writer).await
    }

    /// Has the server try any write that is not in the plan, but that a run may come to need.
    async fn check_contingencies(&self, _writer: &Writer<'_>) -> Result<()> {
        Ok(())
    }

    /// Carries out another change that this one needs first. It is called once the user has agreed.
    async fn prepare(&self, _cluster: &Cluster) -> Result<()> {
        Ok(())
    }

    /// What is said before the server's reason, if it refuses an operation in the check.
    fn refusal(&self, operation: &Self::Operation) -> String {
        format!("nothing was changed: the server refuses to {operation}")
    }

    /// The operation starts only while fewer than this many are under way. With 0, the run ends there.
    fn concurrency(&self, _operation: &Self::Operation) -> usize {
        1
    }

    /// Whether SIGTERM or Ctrl-C may end the run just before this operation.
    fn may_stop_before(&self, _operation: &Self::Operation) -> bool {
        true
    }

    /// Whether no further operation should start after this error.
    fn ends_the_run(&self, _error: &anyhow::Error) -> bool {
        Self::IS_ALL_OR_NOTHING
    }

    fn failure_event(&self, _operation: &Self::Operation, _error: &anyhow::Error) -> Option<Event> {
        None
    }
}

/// What an operation has to tell once it is done.
#[derive(Default)]
pub struct Done {
    /// Such as `node/a configured`. These lines are printed in the plan's order, whichever operation ends first.
    pub result: Option<String>,
    pub event: Option<Event>,
}

impl Done {
    pub fn with_result(result: String) -> Self {
        Self { result: Some(result), event: None }
    }
}

pub async fn run<C: Change>(change: &C, mode: Mode<'_>) -> Result<Outcome> {
    change.show(mode.view())?;
    let (risks, consents) = change.risks();
    let standing = consent::warn(&risks, consents, mode);
    if mode.view() == View::Page(Page::Markdown) {
        consent::show_in_markdown(&standing)?;
        change.show_details()?;
    }
    consent::refuse(&standing)?;
    let report_unchanged = || change.unchanged().iter().try_for_each(|line| mode.report(line));
    if change.operations().is_empty() {
        report_unchanged()?;
        return Ok(Outcome::Done);
    }
    if let Some(cluster) = mode.server() {
        check(change, &Writer::dry_run(cluster)).await?;
    }
    mode.confirm(&change.question())?;
    report_unchanged()?;
    if let Some(cluster) = mode.server() {
        change.prepare(cluster).await?;
    }
    match mode.server() {
        // Independent operations have not been checked yet. A server dry run walks them as the real run would.
        Some(cluster) if !mode.is_dry_run() || !C::IS_ALL_OR_NOTHING => carry_out(change, cluster, mode).await,
        _ => {
            for operation in change.operations() {
                log::decision(format_args!("Would {operation}"));
                change.expected_results(operation).iter().try_for_each(|line| mode.report(line))?;
            }
            Ok(mode.outcome_of_work())
        }
    }
}

/// This and [`carry_out`] are public for a change that is a part of another, which has shown it and asked.
pub async fn check<C: Change>(change: &C, dry_run: &Writer<'_>) -> Result<()> {
    change.check_contingencies(dry_run).await?;
    if !C::IS_ALL_OR_NOTHING {
        return Ok(());
    }
    let checks = stream::iter(change.operations()).map(async |operation| {
        change.check(operation, dry_run).await.map(drop).with_context(|| change.refusal(operation))
    });
    checks.buffered(WRITES_AT_ONCE).try_collect().await
}

pub async fn carry_out<C: Change>(change: &C, cluster: &Cluster, mode: Mode<'_>) -> Result<Outcome> {
    let writer = Writer::new(cluster, mode.is_dry_run());
    let mut states = vec![State::NotStarted; change.operations().len()];
    let result = tokio::select! {
        result = gracefully(walk(change, &writer, mode, &mut states)) => result,
        lost = writer.keep_lease() => Err(lost),
    };
    let is_resumed = writer.has_taken_lease_over();
    let _ = timeout(CLEANUP_TIMEOUT, writer.abandon_lease()).await;
    let progress = Progress { states, is_stopped: stop_requested(), is_dry_run: mode.is_dry_run() };
    let has_failed_untouched = C::IS_ALL_OR_NOTHING && !writer.has_written() && result.is_err();
    // What an earlier run has left unfinished needs an account, even if this one has changed nothing.
    if !has_failed_untouched || is_resumed {
        change.account(&progress, cluster).await.iter().for_each(output::note);
    }
    if has_failed_untouched {
        return result.map(|()| Outcome::Failed).context("nothing was changed");
    }
    result?;
    if !progress.is_complete() {
        return Ok(Outcome::Failed);
    }
    if progress.is_stopped {
        output::note("The request to stop came during the last step, so everything was done.");
    }
    Ok(mode.outcome_of_work())
}

/// Starts the operations in order, and waits for every one that it has started.
/// Returns the error that ended the run. Other errors are printed as they happen.
async fn walk<C: Change>(change: &C, writer: &Writer<'_>, mode: Mode<'_>, states: &mut [State]) -> Result<()> {
    let operations = change.operations();
    let mut running = FuturesUnordered::new();
    let (mut next, mut general_failures, mut ending) = (0, 0, None);
    let mut results = InOrder::default();
    let mut bar = (!C::IS_ALL_OR_NOTHING).then(|| output::progress::Progress::new("done"));
    loop {
        while ending.is_none() && general_failures < MAX_GENERAL_FAILURES {
            let Some(operation) = operations.get(next) else { break };
            if stop_requested() && change.may_stop_before(operation) {
                ending = Some(Stopped.into());
            } else if running.len() < change.concurrency(operation) {
                states[next] = State::Started;
                running.push(perform(change, next, writer));
                next += 1;
            } else {
                break;
            }
        }
        let Some((index, result)) = running.next().await else { return ending.map_or(Ok(()), Err) };
        let mut line = None;
        match result {
            Ok(Some(done)) => (states[index], line) = (State::Done, done.result),
            Ok(None) => states[index] = State::Skipped,
            Err(error) if error.is::<Stopped>() => ending = ending.or(Some(error)),
            Err(error) => {
                states[index] = State::Failed;
                general_failures += usize::from(ApiError::within(&error).is_some_and(ApiError::affects_every_object));
                if change.ends_the_run(&error) && ending.as_ref().is_none_or(|ending| ending.is::<Stopped>()) {
                    ending = Some(error);
                } else {
                    output::error(&error);
                }
            }
        }
        for line in results.release(index, line) {
            mode.report(line)?;
        }
        if let Some(bar) = &mut bar {
            bar.set(next - running.len(), Some(operations.len()));
        }
    }
}

/// Carries out or checks one operation, and records its Event.
async fn perform<C: Change>(change: &C, index: usize, writer: &Writer<'_>) -> (usize, Result<Option<Done>>) {
    let operation = &change.operations()[index];
    log::decision(format_args!("Step {} of {}: {operation}", index + 1, change.operations().len()));
    let mut result = if writer.is_dry_run() {
        change.check(operation, writer).await
    } else {
        change.execute(operation, writer).await
    };
    let event = match &mut result {
        Ok(done) => done.as_mut().and_then(|done| done.event.take()),
        Err(error) if error.is::<Stopped>() => None,
        Err(error) => change.failure_event(operation, error),
    };
    if let Some(event) = event {
        let _ = timeout(CLEANUP_TIMEOUT, writer.record(event)).await;
    }
    (index, result)
}

/// Holds an operation's result line back until all earlier operations have ended.
#[derive(Default)]
struct InOrder {
    next: usize,
    held: BTreeMap<usize, Option<String>>,
}

impl InOrder {
    fn release(&mut self, index: usize, line: Option<String>) -> Vec<String> {
        self.held.insert(index, line);
        let mut released = Vec::new();
        while let Some(line) = self.held.remove(&self.next) {
            released.extend(line);
            self.next += 1;
        }
        released
    }
}
