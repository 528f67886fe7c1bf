//! Manifests, snapshots, config and templates.
//!
//! One reader serves every file of objects. `window` decodes the text, `reader` tells JSON from YAML, and `walk`
//! finds the objects and unpacks Lists. [`documents`] uses them to read a text whole, and [`snapshot`] to stream one.

pub mod chart;
pub mod config;
pub mod demo;
mod demo_usage;
pub mod documents;
pub mod input;
mod reader;
pub mod snapshot;
mod spool;
pub mod template;
mod template_engine;
pub mod template_worker;
mod walk;
mod window;
mod yaml;
