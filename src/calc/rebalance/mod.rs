//! Which replicas to evict so that each replacement is sure to land on an emptier node.

mod budgets;
pub mod cooldown;
mod mover;
mod options;
mod plan;
mod planner;
mod protection;
mod replacement;
pub mod room;
mod spread;
#[cfg(test)]
mod tests;
pub mod workload;

pub use options::Options;
pub use plan::{Move, WorkloadPlan};
pub use planner::{Next, plan, recheck};
pub use protection::Allowed;
pub use spread::narrows;
