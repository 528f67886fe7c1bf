//! Finds out why a container's usage is what it is.
//!
//! Each stage looks for one cause. If it finds it, it takes that part out of the history, so that the next stage and the
//! sizes see only what a settled pod needs, and it notes in its `Effects` what the limit must still allow for.
//! A stage that depends on a costly series also says which containers are worth asking about.

pub mod cache;
pub mod diagnosis;
pub mod effects;
pub mod fills_limit;
mod leader;
pub mod leak;
pub mod lifetime;
mod manifest;
pub mod startup;
mod suspected_kills;
mod throttling;
mod upgrade;

use self::diagnosis::Diagnosis;
use super::history::History;

pub fn diagnose(history: History, min_hours: f64) -> Diagnosis {
    // Cache and starts would hide the difference between versions, a leak would hide the leader, and any of them can
    // fill a limit.
    let stages = [
        lifetime::interpret,
        cache::set_aside,
        startup::set_aside,
        upgrade::set_aside,
        leak::set_aside,
        leader::set_aside,
        fills_limit::find,
        suspected_kills::find,
        throttling::find,
    ];
    let mut diagnosis = Diagnosis::new(history, min_hours);
    stages.iter().for_each(|stage| stage(&mut diagnosis));
    diagnosis
}
