//! The question before a change.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, bail};

use crate::error::problem;
use crate::files::input::stdin_was_read;

/// Returns only if the user agrees.
pub fn confirm(question: &str) -> Result<()> {
    // After `helm template | apply -f -` the answer comes from the terminal itself.
    let can_answer = stdin().is_terminal() || stdin_was_read();
    let no_terminal = || {
        problem(
            "nothing was changed: there is no terminal to ask on",
            "pass --yes to go ahead, or --dry-run to only look",
        )
    };
    if !can_answer || !stderr().is_terminal() {
        return Err(no_terminal());
    }
    // A whole line, so that a stray key agrees to nothing and Ctrl-C leaves the cursor visible.
    let prompt = dialoguer::Input::<String>::new().with_prompt(format!("{} [y/N]", crate::output::printable(question)));
    let answer = prompt.allow_empty(true).interact_text().map_err(|_| no_terminal())?;
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        bail!("cancelled; nothing was changed");
    }
    Ok(())
}
