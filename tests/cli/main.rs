//! The binary, run as a user runs it. Tests in a module named `live` use a real control plane.

mod agent;
mod changes;
mod connection;
mod inventory;
mod layout;
mod limits;
mod rebalance;
mod recommend;
mod round_trip;
mod shipping;
mod support;
mod sync;
mod watch;
