//! From what an agent has used to the sizes that it should have. docs/recommend.md describes the method.
//!
//! The steps, in order: `nodes` and `readings` arrange the usage by node, `needs` says what each node needs, `sizes`
//! turns that into requests and limits, `layout` chooses the groups, and `section` writes the config.
//! `recommend` runs them, and `report` has the result.

pub mod agent;
pub mod attribution;
mod backtest;
pub mod cost;
mod evidence;
mod findings;
mod fit;
mod freaks;
mod layout;
mod needs;
mod nodes;
pub mod options;
mod previous;
mod readings;
pub mod recommend;
pub mod report;
pub mod section;
mod sizes;
pub mod stored;
#[cfg(test)]
mod tests;
