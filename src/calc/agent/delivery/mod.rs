//! The ways in which sizes reach an agent's pods.

pub mod agents;
pub mod container;
pub mod in_place;
pub mod policy;
pub mod split;
