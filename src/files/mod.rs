//! Manifests, snapshots, config and templates.

pub mod demo;
pub mod documents;
pub mod input;
pub mod snapshot;
