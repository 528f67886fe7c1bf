//! Compares nodes with a listing of instances, and plans the changes that make them agree.

pub mod addresses;
mod age;
pub mod agents;
#[cfg(test)]
mod fixtures;
pub mod instance;
pub mod join;
pub mod plan;
pub mod provider_id;
pub mod prune;
pub mod update;
