//! What `status` finds out about an agent.

pub mod coverage;
pub mod incidents;
