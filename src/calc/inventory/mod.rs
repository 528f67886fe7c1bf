//! What runs where, and how full it is.

pub mod containers;
pub mod limit_range;
pub mod machine;
pub mod nodes;
pub mod permissions;
pub mod quota;
pub mod set_resources;
pub mod workloads;
