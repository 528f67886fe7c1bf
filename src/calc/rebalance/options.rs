//! What the user allows a run to do, and the circumstances of the run.

use jiff::Timestamp;

use super::protection::Allowed;
use crate::calc::scheduler::Version;

#[derive(Clone, Copy)]
pub struct Options {
    /// The share of a workload's replicas that one run may evict.
    pub rate: f64,
    pub max_evictions: Option<usize>,
    pub allowed: Allowed,
    pub ignore_cooldown: bool,
    /// Also report workloads that are not skewed.
    pub report_even: bool,
    pub now: Timestamp,
    /// The version of the scheduler that will place the replacements.
    pub version: Version,
}

impl Options {
    /// Returns how many replicas of a workload one run may evict. It is at least one.
    pub(super) fn allowance(&self, replicas: usize) -> usize {
        // In floating point, 0.29 times 100 is just under 29.
        ((self.rate * replicas as f64 + 1e-9) as usize).max(1)
    }
}
