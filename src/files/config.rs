//! The sizing config: ours, or the config.json of kubescape's operator.

use anyhow::{Context, Result};
use serde_json::Value;

use super::documents;
use super::input::Input;
use crate::calc::agent::kubescape;
use crate::calc::agent::settings::Settings;
use crate::error::problem;

/// Checked, and in our format.
pub fn read(input: &Input) -> Result<Value> {
    let mut documents = documents::parse(&input.text()?, &input.to_string())?;
    // Under --watch, a file caught while it is being written would otherwise undo every rule.
    let Some(config) = documents.pop() else {
        return Err(problem(format!("{input} is empty"), "save it again; for the defaults, write `version: 1` in it"));
    };
    if !documents.is_empty() {
        return Err(problem(format!("{input} holds several documents"), "a config is one; manifests go to -f"));
    }
    let config = kubescape::settings(&config).unwrap_or(config);
    Ok(Settings::parse(&config).with_context(|| input.to_string())?.source)
}
