//! What the user sees. Data goes to standard output, everything else to standard error.

pub mod data;
pub mod diff;
pub mod listing;
pub mod log;
pub mod page;
pub mod progress;
pub mod style;
pub mod table;
pub mod waiting;

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

pub use self::style::printable;
use crate::error::api::hint_of;

/// This limit keeps the memory of a command that runs for months from growing.
const MOST_REMEMBERED_WARNINGS: usize = 1000;

const WARNING: &str = "Warning: ";

static STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);
static WARNED: Mutex<Vec<String>> = Mutex::new(Vec::new());

#[cfg(test)]
#[derive(Default)]
pub struct Captured {
    pub stdout: String,
    pub stderr: Vec<String>,
}

#[cfg(test)]
thread_local! {
    /// While a test has set this, what its thread prints goes here.
    pub static CAPTURED: std::cell::RefCell<Option<Captured>> = const { std::cell::RefCell::new(None) };
}

/// Writes to standard output, dropping colour where it is not wanted. A closed pipe is no error:
/// `apply | head` must not stop halfway through a change.
pub fn print(text: &str) -> Result<()> {
    #[cfg(test)]
    if CAPTURED.with_borrow_mut(|captured| captured.as_mut().map(|to| to.stdout.push_str(text))).is_some() {
        return Ok(());
    }
    let written = progress::suspended(|| {
        let mut stdout = anstream::stdout().lock();
        stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
    });
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            STDOUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        written => written.context("cannot write to standard output"),
    }
}

/// One line of plain text on standard output.
pub fn line(text: impl AsRef<str>) -> Result<()> {
    print(&format!("{}\n", printable(text.as_ref())))
}

/// Whether the reader of standard output has gone away.
pub fn stdout_closed() -> bool {
    STDOUT_CLOSED.load(Ordering::Relaxed)
}

pub fn note(text: impl AsRef<str>) {
    tell("", text.as_ref());
}

/// Each distinct warning is shown once.
pub fn warn(text: impl AsRef<str>) {
    let mut warned = WARNED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if warned.len() >= MOST_REMEMBERED_WARNINGS {
        warned.clear();
    }
    if warned.iter().all(|earlier| earlier != text.as_ref()) {
        warned.push(text.as_ref().to_owned());
        let columns = style::terminal_width().filter(|_| std::io::stderr().is_terminal());
        let text = columns.map_or_else(|| text.as_ref().to_owned(), |columns| fold(WARNING, text.as_ref(), columns));
        tell(&style::paint(style::CAUTION, WARNING), &text);
    }
}

/// Breaks a text that follows `lead` between words. A command in backticks stays whole, so that it can be copied.
fn fold(lead: &str, text: &str, columns: usize) -> String {
    const NO_BREAK_SPACE: &str = "\u{a0}";
    let bind = |(index, part): (usize, &str)| part.replace(' ', if index % 2 == 1 { NO_BREAK_SPACE } else { " " });
    let bound = text.split('`').enumerate().map(bind).collect::<Vec<_>>().join("`");
    let options = textwrap::Options::new(columns).initial_indent(lead).subsequent_indent("  ");
    let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&bound, options).replacen(lead, "", 1).replace(NO_BREAK_SPACE, " ")
}

/// The warnings so far, in order.
pub fn warnings() -> Vec<String> {
    WARNED.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).clone()
}

/// An error with its causes, and its hint if it has one.
pub fn error(error: &anyhow::Error) {
    tell(&style::paint(style::BAD.bold(), "error: "), &format!("{error:#}"));
    if let Some(hint) = hint_of(error) {
        tell(&style::paint(style::ACCENT, "hint: "), hint);
    }
}

fn tell(prefix: &str, text: &str) {
    #[cfg(test)]
    if CAPTURED.with_borrow_mut(|captured| captured.as_mut().map(|to| to.stderr.push(text.into()))).is_some() {
        return;
    }
    let lines: Vec<_> = text.split('\n').map(printable).collect();
    // There is nowhere left to report a failure of standard error.
    let _ = progress::suspended(|| writeln!(anstream::stderr(), "{prefix}{}", lines.join("\n")));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_warning_folds_between_words_and_never_inside_a_command() {
        let folded = super::fold(super::WARNING, "log-shipper grows. `kubectl nodeagent recommend -A` says more", 24);
        assert_eq!(folded, "log-shipper\n  grows.\n  `kubectl nodeagent recommend -A`\n  says more");
    }
}
