//! Carries out the operations of an agent's plan. `calc::rollout::plan` decides which ones, and in which order.

pub mod apply;
pub mod check;
pub mod context;
pub mod failure;
mod handover;
pub mod kubelet;
pub mod policy;
mod rollout;
pub mod run;
mod verify;
