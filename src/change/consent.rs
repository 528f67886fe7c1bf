//! Tells the user of a plan's risks, and stops a plan that lacks their consent.

use anyhow::Result;

use super::mode::Mode;
use crate::calc::risks::{Consent, Obstacle, Risks};
use crate::error::problem;
use crate::output;
use crate::output::page::Page;

/// Returns the obstacles that stand. A client dry run does not fail for lack of a flag. It names the flag in a warning.
pub fn warn<'a>(risks: &'a Risks, given: &[Consent], mode: Mode) -> Vec<&'a Obstacle> {
    risks.warnings.iter().for_each(output::warn);
    let (standing, accepted) = judge(risks, given, mode.server().is_some());
    accepted.iter().for_each(output::warn);
    standing
}

/// Returns the obstacles that stand, and a warning for each of the others.
pub fn judge<'a>(risks: &'a Risks, given: &[Consent], has_server: bool) -> (Vec<&'a Obstacle>, Vec<String>) {
    let (mut standing, mut accepted) = (Vec::new(), Vec::new());
    for obstacle in &risks.obstacles {
        match obstacle.flag {
            Some(consent) if given.contains(&consent) => accepted.push(obstacle.message.clone()),
            Some(consent) if !has_server => {
                accepted.push(format!("{}, which needs {}", obstacle.message, consent.flag()))
            }
            _ => standing.push(obstacle),
        }
    }
    (standing, accepted)
}

/// Repeats on standard output what has gone to standard error, since a pull request shows only the first.
pub fn show_in_markdown(standing: &[&Obstacle]) -> Result<()> {
    let refusals = standing.iter().map(|obstacle| format!("{}; {}", obstacle.message, obstacle.hint)).collect();
    for (heading, items) in [("Refused", refusals), ("Warnings", output::warnings())] {
        if !items.is_empty() {
            Page::Markdown.subtitle(heading)?;
            Page::Markdown.list(items.into_iter())?;
        }
    }
    Ok(())
}

pub fn refuse(standing: &[&Obstacle]) -> Result<()> {
    let Some((last, others)) = standing.split_last() else { return Ok(()) };
    for obstacle in others {
        output::error(&problem(&obstacle.message, &obstacle.hint));
    }
    Err(problem(format!("{}; nothing was changed", last.message), &last.hint))
}
