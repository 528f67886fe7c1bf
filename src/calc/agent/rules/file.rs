//! A config file, which has rules for any number of agents.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::config::{Config, Preset};
use super::config_reader;
use super::defaults::Defaults;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::selector::is_dns_subdomain;

const VERSION: u8 = 3;

#[derive(Clone, Debug, Default)]
pub struct ConfigFile {
    pub top_level: Config,
    /// Each agent's section, by `NAME` or `NAMESPACE/NAME`. It has been laid over the top level.
    pub sections: BTreeMap<String, Config>,
    /// Whether a DaemonSet without a section is left alone.
    pub skips_others: bool,
    /// A file without a version may be from before presets, so it leaves an agent the preset that it has.
    pub is_versioned: bool,
    pub defaults: Defaults,
}

impl ConfigFile {
    pub fn read(document: &Value) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<String>,
        }
        // A later version may have keys that this one would refuse as unknown.
        let version = config_reader::read::<Versioned>(document)?.version;
        if !matches!(version.as_deref(), None | Some("1" | "2" | "3")) {
            return Err(problem("version: this release reads versions 1 to 3", "upgrade kubectl-nodeagent"));
        }
        let document = &with_presets(document.clone(), matches!(version.as_deref(), Some("1" | "2")))?;
        let mut top_level: Config = config_reader::read(document)?;
        top_level.check("")?;
        let (mut top_keys, mut sections) = (document.clone(), BTreeMap::new());
        top_keys.take_at(&["agents"]);
        for (key, section) in std::mem::take(&mut top_level.agents) {
            if !key.splitn(2, '/').all(is_dns_subdomain) {
                return Err(problem(format!("agents.{key}: not a DaemonSet's name"), "write NAME or NAMESPACE/NAME"));
            }
            if !section.agents.is_empty() {
                return Err(problem(format!("agents.{key}.agents: unknown key"), "`agents` belongs at the top level"));
            }
            section.check(&format!("agents.{key}."))?;
            let merged = laid_over(top_keys.clone(), document["agents"][&key].clone());
            sections.insert(key, config_reader::read(&merged)?);
        }
        // Without a preset, a config that says nothing about a DaemonSet has nothing to change in it.
        let skips_others = document.get("agents").is_some() && !top_level.names_a_size();
        Ok(Self { top_level, sections, skips_others, is_versioned: version.is_some(), defaults: Defaults::default() })
    }

    /// The agent's own section and its key, if it has one.
    pub fn section_of(&self, namespace: &str, name: &str) -> Option<(&String, &Config)> {
        self.sections.get_key_value(&format!("{namespace}/{name}")).or(self.sections.get_key_value(name))
    }

    /// The agent's section, or else the top level. The empty name stands for no agent in particular.
    pub fn for_agent(&self, namespace: &str, name: &str) -> Config {
        match self.section_of(namespace, name) {
            Some((_, section)) => section.clone(),
            None if self.skips_others && !name.is_empty() => Config { skip: true, ..self.top_level.clone() },
            None => self.top_level.clone(),
        }
    }

    /// The file's text as a value. A section has `preset` and `skip` where the top level would say otherwise.
    pub fn document(&self) -> Value {
        let mut document = json!(self.top_level);
        *document.make(&["version"]) = VERSION.into();
        *document.make(&["agents"]) = json!({});
        for (key, config) in &self.sections {
            let section = document.make(&["agents", key]);
            *section = json!(config);
            section.take_at(&["preset"]);
            if config.has_preset() != self.top_level.has_preset() {
                *section.make(&["preset"]) = json!(config.preset.unwrap_or(Preset::None));
            }
            if self.top_level.skip {
                *section.make(&["skip"]) = config.skip.into();
            }
        }
        document
    }
}

/// The file's format lets a section act on the top level as a JSON merge patch.
fn laid_over(mut top_level: Value, mut section: Value) -> Value {
    // A container with nothing under it is an empty section in the file, but a merge patch would remove it.
    let containers = section.get_mut("containers").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    containers.filter(|rules| rules.is_null()).for_each(|rules| *rules = json!({}));
    if section.get("groupBy").is_some() {
        top_level.take_at(&["bands"]);
    }
    if section["split"] == false {
        top_level.take_at(&["groups"]);
    }
    if !section.is_null() {
        json_patch::merge(&mut top_level, &section);
    }
    top_level
}

/// The key `exact` says whether there is no preset. In versions 1 and 2, which `have_preset`, it is false by default.
fn with_presets(mut document: Value, have_preset: bool) -> Result<Value> {
    let translate = |section: &mut Value, path: &str, default: Option<Preset>| {
        let Some(section) = section.as_object_mut() else { return Ok(()) };
        let preset = match section.remove("exact") {
            None => default,
            Some(_) if section.contains_key("preset") => {
                return Err(problem(format!("{path}exact: `preset` says this already"), "leave one of the two out"));
            }
            Some(Value::Bool(is_exact)) => Some(if is_exact { Preset::None } else { Preset::Kubescape }),
            Some(_) => return Err(problem(format!("{path}exact: expected true or false"), "correct that value")),
        };
        if let Some(preset) = preset {
            section.entry("preset").or_insert(json!(preset));
        }
        Ok(())
    };
    translate(&mut document, "", have_preset.then_some(Preset::Kubescape))?;
    for (key, section) in document.get_mut("agents").and_then(Value::as_object_mut).into_iter().flatten() {
        translate(section, &format!("agents.{key}."), None)?;
    }
    Ok(document)
}
