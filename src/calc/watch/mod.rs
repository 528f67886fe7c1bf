//! What a stream of changes means, and when to act on it.

pub mod known;
pub mod queue;
pub mod relevance;
