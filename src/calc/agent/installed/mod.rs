//! An agent as the cluster holds it: its DaemonSets, their pods, and the records that we store on them.

pub mod affinity;
pub mod agent;
pub mod autoscalers;
pub mod daemon_set;
pub mod digest;
pub mod history;
pub mod managers;
pub mod manifest;
pub mod names;
pub mod node_autoscalers;
pub mod pods;
pub mod policies;
pub mod record;
pub mod state;
