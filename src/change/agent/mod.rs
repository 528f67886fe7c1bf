//! Carries out the operations of an agent's plan. `plan::steps` decides which ones, and in which order.

pub mod apply;
mod canary;
pub mod check;
pub mod context;
pub mod failure;
mod handover;
pub mod history;
pub mod policy;
mod proof;
mod replace;
pub mod resize;
mod rollout;
pub mod run;
mod verify;
