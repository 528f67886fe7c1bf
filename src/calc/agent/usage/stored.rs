//! An agent's usage as an object in a snapshot.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::error::problem;
use crate::model::object::{Json, decode};
use crate::model::usage::{AGENT_USAGE, AgentUsage, ContainerUsage, MOST_PERIODS, VERSION};

pub fn to_object(namespace: &str, name: &str, usage: &AgentUsage) -> Value {
    json!({
        "apiVersion": AGENT_USAGE.api_version, "kind": AGENT_USAGE.name,
        "metadata": {"namespace": namespace, "name": name}, "version": VERSION, "usage": usage,
    })
}

pub fn from_object(object: &Value) -> Result<AgentUsage> {
    let what = format!("the saved usage of {}", object.name());
    if !(1..=VERSION).any(|version| object["version"] == version) {
        let message =
            format!("{what} has format {}, and this release reads formats up to {VERSION}", object["version"]);
        return Err(problem(message, "upgrade kubectl-nodeagent"));
    }
    let usage: AgentUsage = decode(&object["usage"]).with_context(|| format!("cannot read {what}"))?;
    let periods = usage.window.periods;
    let matches = |used: &ContainerUsage| {
        used.periods.len() == periods && used.settled.iter().all(|settled| settled.period < periods)
    };
    if !(1..=MOST_PERIODS).contains(&periods) || !usage.containers.iter().all(matches) {
        return Err(problem(format!("{what} does not match its window"), "take the snapshot again"));
    }
    Ok(usage)
}
