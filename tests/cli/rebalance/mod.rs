//! `rebalance`, and the model of the scheduler behind it.

mod differential;
mod faults;
pub mod fixtures;
mod placement;
mod planning;
mod protection;
mod replacement;
mod running;
mod versions;
