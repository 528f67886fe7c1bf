//! A run annotates a ReplicaSet after a move that went wrong, so that the next runs do not repeat the move.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::selector::Labels;

/// It goes on the ReplicaSet and not on its template, so it starts no rollout and a new revision does not have it.
const ANNOTATION: &str = "kubectl-nodeagent/rebalance-cooldown";
const VERSION: u64 = 1;

#[derive(Deserialize, Serialize)]
pub struct Cooldown {
    version: u64,
    until: Timestamp,
    reason: String,
}

impl Cooldown {
    pub fn new(until: Timestamp, reason: &str) -> Self {
        Self { version: VERSION, until, reason: reason.to_owned() }
    }
}

/// Returns an annotation key that is not among those that the Deployment copies to its ReplicaSet.
///
/// `kubectl rollout undo` copies a ReplicaSet's annotations to the Deployment. From then on the Deployment would
/// overwrite a new cooldown that used the same key.
pub fn key(inherited: &[String]) -> String {
    let mut key = ANNOTATION.to_owned();
    let mut number = 1;
    while inherited.contains(&key) {
        number += 1;
        key = format!("{ANNOTATION}-{number}");
    }
    key
}

/// Fails with the reason to leave the workload alone.
pub fn check(annotations: &Labels, now: Timestamp, ignored: bool) -> Result<(), String> {
    for (key, text) in annotations {
        if key.starts_with(ANNOTATION) {
            check_record(key, text, now, ignored)?;
        }
    }
    Ok(())
}

fn check_record(key: &str, text: &str, now: Timestamp, ignored: bool) -> Result<(), String> {
    let record: Value = serde_json::from_str(text).unwrap_or_default();
    if let Some(version) = record["version"].as_u64().filter(|version| *version > VERSION) {
        return Err(format!("its cooldown is in format {version}; upgrade kubectl-nodeagent to read it"));
    }
    if ignored {
        return Ok(());
    }
    match Cooldown::deserialize(&record) {
        Ok(cooldown) if cooldown.until <= now => Ok(()),
        Ok(Cooldown { until, reason, .. }) => {
            Err(format!("in cooldown until {} (--ignore-cooldown): {reason}", until.strftime("%Y-%m-%d %H:%M UTC")))
        }
        Err(_) => Err(format!("its annotation {key} cannot be read; remove it")),
    }
}
