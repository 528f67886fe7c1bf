//! Finds the agent that the user has named.

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::agent::{InstalledAgent, agent_of};
use crate::error::{closest, hint, problem};
use crate::model::object::Json;

/// Finds the agent that the named DaemonSet is part of, among the DaemonSets of its namespace.
pub fn find_agent(name: &str, namespace: &str, daemon_sets: &[Value]) -> Result<InstalledAgent> {
    let named = daemon_sets.iter().find(|object| object.name() == name);
    let agent_name = named.map(agent_of).transpose()?.unwrap_or_else(|| name.to_owned());
    let agent = InstalledAgent::find(&agent_name, daemon_sets)?;
    if !agent.is_empty() {
        return Ok(agent);
    }
    let hint = match closest(name, daemon_sets.iter().map(Json::name)) {
        _ if std::path::Path::new(name).is_file() => "a file goes after -f".into(),
        Some(meant) => format!("did you mean {meant}?"),
        None => {
            let listing = hint::nodeagent(&["workloads", "-A", "--kind", "ds"]);
            format!("choose the namespace with -n; {listing} lists them all")
        }
    };
    Err(problem(format!("there is no DaemonSet {name} in the namespace {namespace}"), hint))
}
