//! Everything that talks to an API server.

mod connect;
mod credentials;
mod discovery;
pub mod error;
mod kubeconfig;
pub mod list;
mod proxy;
pub mod request;
pub mod rollout;
pub mod send;
pub mod watch;
pub mod write;

pub use connect::Cluster;
