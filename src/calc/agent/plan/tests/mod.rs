//! The tests of the whole folder. They share one simulated cluster, from which they get states that can really occur.

mod accounts;
mod cluster;
mod controllers;
mod handovers;
mod paces;
mod plans;
mod risks;
mod runner;
mod simulation;
mod world;
