//! The binary, run as a user runs it. Tests in a module named `live` use a real control plane.

mod agent;
mod changes;
mod connection;
mod inventory;
mod layout;
mod rebalance;
mod recommend;
mod shipping;
mod support;
mod sync;
mod watch;
