//! Manifests, snapshots, config and templates.

pub mod config;
pub mod demo;
pub mod documents;
pub mod input;
pub mod snapshot;
pub mod template;
mod yaml;
