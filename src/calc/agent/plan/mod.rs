//! From what is installed and what is wanted to the operations that lead from one to the other. [`make`] is the whole
//! of it, and is the place to start.
//!
//! The files in reading order:
//!
//! 1. [`wanted`], [`observed`] and [`answers`]: what a plan is made from.
//! 2. [`draft`]: what each delivery method writes. [`desired`] and [`diff`] say what happens to each object
//!    ([`object_change`], [`policy_change`]), and whether pods need a [`handover`].
//! 3. [`pods`]: what happens to each pod ([`pod_change`]), given the [`sizer`] and the [`room`] on its node.
//! 4. [`steps`]: the [`operation`]s, in order, with the [`canary`] that goes first and the [`revisions`] to record.
//! 5. [`gate`]: what stops a plan before its first write. [`outdated`] says when the cluster has overtaken it.
//! 6. [`pace`] and [`replacement`]: how fast pods may be replaced, given their [`progress`].
//! 7. [`failures`], [`rollback`] and [`account`]: when pods have failed for their size, what is undone after a
//!    failure, and what the user is told. [`undo`] says which earlier sizes a user gets back.

pub mod account;
pub mod answers;
pub mod canary;
pub mod compare;
pub mod desired;
pub mod diff;
pub mod draft;
pub mod failures;
pub mod gate;
pub mod handover;
pub mod make;
pub mod object_change;
pub mod observed;
pub mod operation;
pub mod outdated;
pub mod pace;
pub mod pod_change;
pub mod pods;
pub mod policy_change;
pub mod progress;
pub mod replacement;
pub mod revisions;
pub mod rollback;
pub mod room;
pub mod sizer;
pub mod steps;
pub mod undo;
pub mod wanted;
