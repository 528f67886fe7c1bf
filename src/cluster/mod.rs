//! Everything that talks to an API server.

mod connect;
mod credentials;
mod discovery;
mod exec_plugin;
pub mod kubeconfig;
mod kuberc;
pub mod lines;
pub mod list;
mod oidc;
pub mod options;
pub mod port_forward;
pub mod request;
pub mod send;
pub mod watch;
pub mod write;

pub use connect::Cluster;
