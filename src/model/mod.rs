//! What a cluster holds, and the Kubernetes rules that every command shares. Pure.

pub mod affinity;
pub mod duration;
pub mod group;
pub mod image;
pub mod kind;
pub mod node;
pub mod object;
pub mod placement;
pub mod pod;
pub mod pod_spec;
pub mod quantity;
pub mod query;
pub mod requests;
pub mod resources;
pub mod selector;
pub mod sharing;
pub mod snapshot;
pub mod usage;
pub mod words;
pub mod workload;
