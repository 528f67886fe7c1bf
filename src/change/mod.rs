//! The one way to change a cluster. A command describes its plan as a [`driver::Change`], and [`driver::run`] does
//! the rest.

pub mod agent;
pub mod conflict;
pub mod consent;
pub mod driver;
pub mod event;
pub mod helm;
mod lease;
pub mod mode;
pub mod progress;
mod prompt;
pub mod stop;
pub mod wait;
pub mod writer;
