//! From a snapshot to a report or a plan. Nothing here touches the network, a file, the clock or the terminal.

pub mod agent;
pub mod footprint;
pub mod inventory;
pub mod mask;
pub mod owners;
pub mod rebalance;
pub mod risks;
pub mod scheduler;
pub mod sync;
pub mod watch;
