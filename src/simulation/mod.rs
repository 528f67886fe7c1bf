//! A simulated cluster, in which tests run the real commands without a socket and without waiting.
//!
//! Seeded runs mix splits, policies and resizes with kills, and with nodes and pods that fail. To run more of them,
//! widen `SEEDS` in `tests/checks.rs`. The table tests of the pure plan take their states from this cluster too.

mod admission;
mod api;
mod cluster;
mod controllers;
mod plan;
mod run;
mod tests;
mod world;
