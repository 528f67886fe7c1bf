//! Where usage comes from: a Prometheus-compatible store, the kubelets, or metrics-server.

pub mod choice;
mod kubelet;
mod metrics_server;
pub mod options;
mod prometheus;
pub mod source;
