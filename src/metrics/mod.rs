//! Where usage comes from: a Prometheus-compatible store, or else metrics-server.

mod answer;
mod causes;
pub mod collect;
mod collector;
pub mod connect;
pub mod discovery;
mod kills;
pub mod options;
mod promql;
pub mod sampling;
mod selection;
pub mod store;
mod table;
