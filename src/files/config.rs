//! The sizing config: ours, or the config.json of kubescape's operator.

use anyhow::{Context, Result};

use super::documents;
use super::input::Input;
use crate::calc::agent::delivery::split::kubescape;
use crate::calc::agent::rules::file::ConfigFile;
use crate::error::problem;

/// Returns the config in our format, after checking it.
pub fn read(input: &Input) -> Result<ConfigFile> {
    let mut documents = documents::parse(&input.text()?, &input.to_string())?;
    // Under --watch, a file caught while it is being written would otherwise undo every rule.
    let Some(config) = documents.pop() else {
        return Err(problem(format!("{input} is empty"), "save it again"));
    };
    if !documents.is_empty() {
        return Err(problem(format!("{input} holds several documents"), "a config is one; manifests go to -f"));
    }
    let config = kubescape::translate_config(&config).unwrap_or(config);
    ConfigFile::read(&config).with_context(|| input.to_string())
}
