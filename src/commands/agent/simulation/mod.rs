//! A simulated cluster, in which tests run the real commands without a socket and without waiting.

mod admission;
mod api;
pub mod cluster;
mod controllers;
pub mod run;
mod tests;
pub mod world;
