//! Where usage comes from: a Prometheus-compatible store, or else metrics-server.

mod answer;
pub mod collect;
pub mod connect;
pub mod discovery;
pub mod options;
mod promql;
pub mod sampling;
pub mod store;
mod table;
