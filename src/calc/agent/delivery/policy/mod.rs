//! Admission policies: sizing an agent's pods inside the API server, and guarding a split.
//!
//! `sizing` builds a policy from the rules as a `table` and the CEL of `amounts`, and `pods` calculates the same sizes
//! here. A test on a real API server holds the two together.

pub mod advice;
mod amounts;
mod cel;
mod fallback;
pub mod guard;
pub mod health;
pub mod pods;
pub mod sizing;
mod table;
#[cfg(test)]
mod tests;
