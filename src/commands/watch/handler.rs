//! One run of the user's program.

use std::cell::Cell;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::time::timeout;

use super::list_watch::ListWatch;
use super::time::format_duration;
use crate::calc::watch::backlog::Job;
use crate::calc::watch::cached::CachedObject;
use crate::cli::watch::HandlerArgs;
use crate::error::problem;
use crate::output;

const LARGEST_OUTPUT: u64 = 16 << 20;
const LONGEST_LINE: u64 = 16 << 10;
/// The time between SIGTERM and SIGKILL. Processes that a handler leaves behind also get this long to finish output.
const GRACE: Duration = Duration::from_secs(2);

pub struct Handler<'a> {
    args: &'a HandlerArgs,
    list_watch: &'a ListWatch<'a>,
    has_started: Cell<bool>,
}

impl<'a> Handler<'a> {
    pub fn new(args: &'a HandlerArgs, list_watch: &'a ListWatch<'a>) -> Self {
        Self { args, list_watch, has_started: Cell::new(false) }
    }

    /// Whether the program has ever started. If not, the command line is wrong, and a retry would not help.
    pub fn has_started(&self) -> bool {
        self.has_started.get()
    }

    /// Runs the program once. `stdout` gets what it printed, whether or not it succeeds.
    pub async fn run(&self, job: &Job, object: &CachedObject, stdout: &mut Vec<u8>) -> Result<()> {
        let mut process = self.start(job, object)?;
        self.has_started.set(true);
        let pipes = (process.0.stdin.take(), process.0.stdout.take(), process.0.stderr.take());
        let (Some(mut input), Some(output), Some(errors)) = pipes else { anyhow::bail!("the handler has no pipes") };
        let (name, mut last_error_line) = (self.list_watch.name_of(&job.key), String::new());
        let ending = {
            let write_input = async move {
                // A handler need not read its input.
                let _ = input.write_all(format!("{}\n", object.text).as_bytes()).await;
            };
            let pipes = async {
                tokio::join!(write_input, collect(output, stdout), relay(errors, &name, &mut last_error_line))
            };
            let (mut pipes, mut end) = (std::pin::pin!(pipes), std::pin::pin!(process.end_within(self.args.timeout)));
            tokio::select! {
                _ = &mut pipes => end.await,
                ending = &mut end => {
                    let _ = timeout(GRACE, pipes).await;
                    ending
                }
            }
        };
        ensure!(stdout.len() as u64 <= LARGEST_OUTPUT, "the handler printed over {} MiB", LARGEST_OUTPUT >> 20);
        let failure = match ending? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => status.code().map_or(format!("ended by {status}"), |code| format!("exited with {code}")),
            None => format!("ran over --timeout {}", format_duration(self.args.timeout)),
        };
        Err(anyhow!("the handler {failure}{}{last_error_line}", if last_error_line.is_empty() { "" } else { ": " }))
    }

    fn start(&self, job: &Job, object: &CachedObject) -> Result<Process> {
        let (program, arguments) = self.args.command.split_first().ok_or_else(|| anyhow!("no handler is given"))?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).envs([
            ("NODEAGENT_EVENT", job.event.name()),
            ("NODEAGENT_KIND", &self.list_watch.query.kind.name),
            ("NODEAGENT_NAMESPACE", &job.key.namespace),
            ("NODEAGENT_NAME", &job.key.name),
            ("NODEAGENT_UID", &object.uid),
            ("NODEAGENT_CONTEXT", self.list_watch.source.live().map_or("", |cluster| cluster.context())),
        ]);
        // With its own process group, Ctrl-C does not reach the handler, and a timeout can kill its children too.
        #[cfg(unix)]
        command.process_group(0);
        command.kill_on_drop(true).spawn().map(Process).map_err(|cause| {
            let hint = "name an executable, like ./handler; for a shell command, write -- sh -c '...'";
            problem(format!("cannot run {:?}: {cause}", program.display().to_string()), hint)
        })
    }
}

async fn collect(output: ChildStdout, into: &mut Vec<u8>) {
    // At the limit the pipe is closed, which ends most programs.
    let _ = output.take(LARGEST_OUTPUT + 1).read_to_end(into).await;
}

/// Prints each line of the handler's standard error after the object's name, and keeps the last one in `last`.
async fn relay(errors: ChildStderr, name: &str, last: &mut String) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    while (&mut errors).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        let text = anstream::adapter::strip_str(String::from_utf8_lossy(&line).trim_end()).to_string();
        if !text.is_empty() {
            *last = text.replace('\t', "  ");
            output::note(format!("[{name}] {last}"));
        }
        line.clear();
    }
}

/// If this is dropped while the process runs, the process and its children are killed.
struct Process(Child);

impl Process {
    /// Waits for the process. If it runs past the limit, this kills it and returns None.
    async fn end_within(&mut self, limit: Duration) -> Result<Option<ExitStatus>> {
        if let Ok(status) = timeout(limit, self.0.wait()).await {
            return Ok(Some(status?));
        }
        // The process is not reaped between the two signals, so its ID cannot be reused for another group.
        self.end_group(false);
        tokio::time::sleep(GRACE).await;
        self.end_group(true);
        self.0.kill().await?;
        Ok(None)
    }

    /// Signals the process group. On a system without process groups this does nothing.
    fn end_group(&self, at_once: bool) {
        #[cfg(unix)]
        if let Some(group) = self.0.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            use rustix::process::Signal;
            // It fails only if the group is gone already.
            let _ = rustix::process::kill_process_group(group, if at_once { Signal::KILL } else { Signal::TERM });
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end_group(true);
    }
}
