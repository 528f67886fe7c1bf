//! From sizing rules and nodes to node groups, and to each container's requests and limits.

pub mod amount;
pub mod config;
mod config_reader;
pub mod defaults;
pub mod edit;
pub mod file;
mod flags;
pub mod grouping;
pub mod groups;
pub mod input;
pub mod resolved;
pub mod size;
pub mod spelled;
#[cfg(test)]
mod tests;
