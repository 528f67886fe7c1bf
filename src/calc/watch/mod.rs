//! What a stream of changes means, and when to act on it.

pub mod answer;
pub mod backlog;
pub mod cached;
pub mod condition;
pub mod describe;
pub mod fields;
pub mod moves;
pub mod owned;
pub mod queue;
pub mod relevance;
pub mod store;
