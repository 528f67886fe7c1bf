//! `promise` and `sizes` run the real commands. The others test the pure plan, in states that can really occur.

mod accounts;
mod checks;
mod handovers;
mod hazards;
mod paces;
mod plans;
mod promise;
mod risks;
mod sizes;

use serde_json::json;

use super::cluster::agent;
use super::run::Request;

fn upgrade() -> Request {
    Request::apply_file(agent("2", json!({})), "")
}
