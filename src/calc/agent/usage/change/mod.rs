//! Finds the last change of an agent's sizes, whoever made it. The cluster knows of some, and a store of any.

pub mod found;
pub mod in_cluster;
pub mod in_store;
