//! From what is installed and what is wanted to the operations that lead from one to the other.
//!
//! The files in reading order:
//!
//! 1. [`desired`]: the objects that a command wants in the cluster.
//! 2. [`diff`]: what happens to each object ([`object_change`]), and whether pods need a [`handover`].
//! 3. [`plan`]: the [`operation`]s, in order. **Start here to see what `apply` writes.**
//! 4. [`risks`], [`admission`], [`quota`], [`fit`] and [`outdated`]: what stops a plan before its first write.
//! 5. [`pace`]: how fast each group may roll, given its [`progress`].
//! 6. [`rollback`] and [`account`]: what is undone after a failure, and what the user is told.

pub mod account;
pub mod admission;
pub mod compare;
pub mod desired;
pub mod diff;
pub mod fit;
pub mod handover;
pub mod object_change;
pub mod operation;
pub mod outdated;
pub mod pace;
pub mod policy_change;
pub mod policy_risks;
pub mod progress;
pub mod quota;
pub mod risks;
pub mod rollback;
pub mod room;
pub mod steps;
#[cfg(test)]
mod tests;
