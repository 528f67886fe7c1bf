//! Tells the user of a plan's risks, and stops a plan that lacks their consent.

use anyhow::Result;

use super::mode::Mode;
use crate::calc::risks::{Consent, Risks};
use crate::error::problem;
use crate::output;

/// A client dry run does not fail for lack of a flag. It names the flag in a warning.
pub fn require(risks: &Risks, given: &[Consent], mode: Mode) -> Result<()> {
    risks.warnings.iter().for_each(output::warn);
    let mut standing = Vec::new();
    for obstacle in &risks.obstacles {
        match obstacle.flag {
            Some(consent) if given.contains(&consent) => output::warn(&obstacle.message),
            Some(consent) if mode.server().is_none() => {
                output::warn(format!("{}, which needs {}", obstacle.message, consent.flag()));
            }
            _ => standing.push(obstacle),
        }
    }
    let Some((last, others)) = standing.split_last() else { return Ok(()) };
    for obstacle in others {
        output::error(&problem(&obstacle.message, &obstacle.hint));
    }
    Err(problem(format!("{}; nothing was changed", last.message), &last.hint))
}
