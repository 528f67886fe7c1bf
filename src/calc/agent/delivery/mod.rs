//! The ways in which sizes reach an agent's pods. [`method`] lists them.

pub mod agents;
pub mod container;
pub mod found;
pub mod in_place;
pub mod method;
pub mod policy;
pub mod split;
