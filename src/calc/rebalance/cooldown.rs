//! What a run leaves on a ReplicaSet after a move that went wrong, so that the next runs do not repeat it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::selector::Labels;

/// On the ReplicaSet's own metadata: that starts no rollout, and a new revision starts afresh.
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

/// `kubectl rollout undo` copies a ReplicaSet's annotations to its Deployment, which from then on overwrites them.
pub fn key(inherited: &[String]) -> String {
    let numbered = (2..).map(|number| format!("{ANNOTATION}-{number}"));
    std::iter::once(ANNOTATION.to_owned()).chain(numbered).find(|key| !inherited.contains(key)).unwrap_or_default()
}

/// Fails with the reason to leave the workload alone.
pub fn check(annotations: &Labels, now: Timestamp, ignored: bool) -> Result<(), String> {
    let mut records = annotations.iter().filter(|(key, _)| key.starts_with(ANNOTATION));
    records.try_for_each(|(key, text)| check_record(key, text, now, ignored))
}

fn check_record(key: &str, text: &str, now: Timestamp, ignored: bool) -> Result<(), String> {
    let record: Value = serde_json::from_str(text).unwrap_or_default();
    if let Some(version) = record["version"].as_u64().filter(|version| *version > VERSION) {
        return Err(format!("its cooldown is in format {version}; upgrade kubectl-nodeagent to read it"));
    }
    match Cooldown::deserialize(&record) {
        _ if ignored => Ok(()),
        Ok(cooldown) if cooldown.until <= now => Ok(()),
        Ok(Cooldown { until, reason, .. }) => {
            Err(format!("in cooldown until {} (--ignore-cooldown): {reason}", until.strftime("%Y-%m-%d %H:%M UTC")))
        }
        Err(_) => Err(format!("its annotation {key} cannot be read; remove it")),
    }
}
