//! From a snapshot to a report or a plan. Pure: no network, file, clock or printing.

pub mod agent;
pub mod inventory;
pub mod mask;
pub mod owners;
pub mod rebalance;
pub mod scheduler;
pub mod sync;
pub mod watch;
