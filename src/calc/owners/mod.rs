//! Follows owner references from an object up to its root controller.

mod chain;
mod index;
mod rules;

pub use chain::{Chain, Link, State};
pub use index::OwnerIndex;
