//! What the stages work on, and what they have found so far.

use super::effects::Effects;
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::calc::agent::usage::history::History;
use crate::calc::agent::usage::report::{Cause, Finding};
use crate::model::quantity::approximate;
use crate::model::resources::MEMORY;
use crate::model::usage::PerResource;

/// A cause that accounts for less memory than this is not worth telling apart.
pub const LEAST_MEMORY: f64 = (16 * MEBIBYTE) as f64;

pub struct Diagnosis<'a> {
    /// What is left of it is what a settled pod needs.
    pub history: History<'a>,
    pub effects: PerResource<Effects>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
    /// How many hours of history its version has, if that is too few to lower a size.
    pub young_version: Option<f64>,
    /// The hours of history that make a size of node count as measured.
    pub min_hours: f64,
}

impl<'a> Diagnosis<'a> {
    pub fn new(history: History<'a>, min_hours: f64) -> Self {
        let (effects, findings, warnings, young_version) = Default::default();
        Self { history, effects, findings, warnings, young_version, min_hours }
    }

    pub fn has(&self, cause: Cause) -> bool {
        self.findings.iter().any(|finding| finding.cause == cause)
    }

    pub fn report(&mut self, cause: Cause, evidence: String, remedy: Option<String>) {
        self.findings.push(Finding { cause, container: self.history.container.name.clone(), evidence, remedy });
    }
}

pub fn bytes(amount: f64) -> String {
    approximate(MEMORY, amount.ceil() as i64)
}

/// Whether memory is above `usual` by this factor, and by an amount that matters.
pub fn is_above(memory: f64, usual: f64, factor: f64) -> bool {
    memory > factor * usual && memory - usual > LEAST_MEMORY
}
