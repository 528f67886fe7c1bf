//! Usage from a store that has Prometheus's query API.
//!
//! `connect` finds a store and `service` a way to it, `store` asks one question over a `route`, `checks` says why there
//! is no usable data, and `collect` asks all that sizing needs.

mod answer;
mod aws;
mod causes;
mod changes;
mod checks;
mod collect;
mod collector;
pub mod connect;
mod discovery;
mod endpoints;
mod issuer;
mod kills;
mod login;
mod promql;
mod route;
mod selection;
mod service;
mod shards;
mod store;
mod table;
