//! Everything about an agent. Each folder builds on the ones before it:
//!
//! 1. [`rules`]: the size that a container should have on a node.
//! 2. [`installed`]: what the cluster holds of an agent, and the records that we store there.
//! 3. [`delivery`]: the ways in which sizes reach pods, and the objects that each needs.
//! 4. [`plan`]: the operations that lead there, and the gate that decides whether they may run.
//! 5. [`review`]: a change of sizes as a person judges it.
//! 6. [`status`] and [`usage`]: whether an agent is well, and what it needs.

pub mod delivery;
pub mod installed;
pub mod plan;
pub mod review;
pub mod rules;
pub mod status;
pub mod usage;
