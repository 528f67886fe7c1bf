//! From a snapshot to a report or a plan. Nothing here touches the network, a file, the clock or the terminal.
//!
//! The agent's folders build on each other in this order: `sizing`, `agent`, `render`, `policy`, `rollout`, `usage`.

pub mod agent;
pub mod footprint;
pub mod groups;
pub mod incidents;
pub mod inventory;
pub mod kubescape;
pub mod mask;
pub mod owners;
pub mod policy;
pub mod rebalance;
pub mod render;
pub mod resize;
pub mod review;
pub mod risks;
pub mod rollout;
pub mod room;
pub mod scheduler;
pub mod sizing;
pub mod status;
pub mod sync;
pub mod usage;
pub mod watch;
