//! From what an agent has used to the sizes that it should have. docs/recommend.md describes the method.
//!
//! The steps, in order: `history` gathers each container's pods, `causes` sets aside what is no lasting need, `readings`
//! arranges the rest by node, `needs` says what each node needs, `sizes` turns that into requests and limits, `layout`
//! chooses the groups, `verdict` judges what is installed, and `section` writes the config. `recommend` runs them, and
//! `report` has the result. `one_size` takes the place of `layout` for an agent that may have no groups. `change` finds the
//! last change of sizes, and `proof` says how it went.

pub mod agent;
pub mod attribution;
mod backtest;
pub mod causes;
pub mod change;
pub mod cost;
mod evidence;
mod findings;
mod fit;
mod history;
pub mod kubelets;
mod layout;
mod needs;
mod nodes;
pub mod one_size;
pub mod options;
mod outliers;
mod previous;
pub mod proof;
mod readings;
pub mod recommend;
pub mod report;
pub mod room;
pub mod section;
mod sizes;
pub mod statistics;
pub mod stored;
#[cfg(test)]
mod tests;
mod verdict;
