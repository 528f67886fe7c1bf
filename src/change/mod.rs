//! The one way to change a cluster.

pub mod mode;
mod prompt;
pub mod stop;
