//! Runs a template in a second process of this program, with limits on its time, its memory and its stack.
//!
//! Neither engine can be interrupted, and running out of memory or stack ends a process. So whatever a template does,
//! it ends only the worker, and the command reports which limit it met.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::template_engine::{self, Source};
use crate::calc::agent::delivery::split::template::Rendering;
use crate::error::{Problem, problem};

const ARGUMENT: &str = "__template";
const MOST_TIME: Duration = Duration::from_secs(5);
const MOST_MEMORY: u64 = 256 << 20;
const MOST_STACK: usize = 4 << 20;

#[derive(Deserialize, Serialize)]
enum Answer {
    Texts(Vec<String>),
    Refused { message: String, hint: String },
}

/// Returns the text of each rendering.
pub fn render(source: &Source, renderings: &[Rendering]) -> Result<Vec<String>> {
    let origin = &source.origin;
    let job = serde_json::to_vec(&(source, renderings))?;
    let run = || {
        // This link still leads to the running program after an upgrade has replaced its file.
        let mut command =
            Command::new(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? });
        command.arg(ARGUMENT).env_remove("RUST_BACKTRACE");
        let mut worker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // If this write fails, the worker has ended already, and its standard error says why.
        let _ = worker.stdin.take().map(|mut stdin| stdin.write_all(&job));
        worker.wait_with_output()
    };
    let ended = run().with_context(|| format!("cannot start the process that renders {origin}"))?;
    let last_words = String::from_utf8_lossy(&ended.stderr);
    match serde_json::from_slice(&ended.stdout) {
        Ok(Answer::Texts(texts)) => Ok(texts),
        Ok(Answer::Refused { message, hint }) => Err(problem(message, hint)),
        Err(_) if last_words.contains("overflowed its stack") => Err(problem(
            format!("{origin} is nested too deeply for the limit of {} MiB of stack", MOST_STACK >> 20),
            "look for parentheses, blocks or calls that are nested without end",
        )),
        Err(_) if ["memory", "capacity overflow"].iter().any(|words| last_words.contains(words)) => Err(problem(
            format!("{origin} is over the limit of {} MiB of memory", MOST_MEMORY >> 20),
            "look for a text or a list that keeps growing",
        )),
        Err(_) => bail!("the process that renders {origin} failed ({}): {}", ended.status, last_words.trim()),
    }
}

/// Whether this process was started as the worker.
pub fn is_requested() -> bool {
    env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT)
}

/// Does the work of the worker. It keeps the time itself, so that it also ends if the command that started it is killed.
pub fn serve() -> Result<()> {
    #[cfg(unix)]
    limit_memory();
    let (source, renderings): (Source, Vec<Rendering>) = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let (origin, (finish, finished)) = (source.origin.clone(), mpsc::channel());
    let work = move || drop(finish.send(template_engine::render(&source, &renderings)));
    thread::Builder::new().stack_size(MOST_STACK).spawn(work)?;
    let answer = match finished.recv_timeout(MOST_TIME) {
        Ok(Ok(texts)) => Answer::Texts(texts),
        Ok(Err(error)) => Answer::Refused {
            message: format!("{error:#}"),
            hint: error.downcast_ref::<Problem>().map(|problem| problem.hint.clone()).unwrap_or_default(),
        },
        Err(RecvTimeoutError::Timeout) => Answer::Refused {
            message: format!("{origin} is over the limit of {} seconds", MOST_TIME.as_secs()),
            hint: "look for a loop that runs too long".into(),
        },
        Err(RecvTimeoutError::Disconnected) => bail!("the engine gave no answer"),
    };
    let mut stdout = io::BufWriter::new(io::stdout());
    serde_json::to_writer(&mut stdout, &answer)?;
    Ok(stdout.flush()?)
}

#[cfg(unix)]
fn limit_memory() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    // A worker that meets a limit leaves no core dump.
    for (resource, limit) in [(Resource::Data, MOST_MEMORY), (Resource::Core, 0)] {
        // This fails where a lower limit is in force already, or where the system has no such limit.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}
