//! A simulated cluster, in which tests run the real commands without a socket and without waiting.

mod admission;
mod api;
mod cluster;
mod controllers;
mod plan;
mod run;
mod tests;
mod world;
