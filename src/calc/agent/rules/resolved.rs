//! The sizing rules of one agent: which containers are sized, and by which sections of the config.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::amount::SIZED_RESOURCES;
use super::config::{Config, ContainerConfig, ContainerRules, EVERY_CONTAINER, Preset, Sizing};
use super::config_reader;
use super::defaults::Defaults;
use super::grouping::Grouping;
use crate::model::selector::is_label_key;

/// The containers of a pod that the rules can mean without naming them.
#[derive(Clone, Debug, Default)]
pub struct ContainerNames {
    /// The container that is sized if the rules name none. It is empty if there is no pod to look at.
    pub default: String,
    /// The regular containers and the sidecars.
    pub all: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Rules {
    pub config: Config,
    pub defaults: Defaults,
    pub grouping: Grouping,
    /// Whether no memory limit goes below the manifest's. Only a policy sets this, and stores it in its own record.
    pub keeps_memory_limits: bool,
    /// Only a policy sets this too. A split has a DaemonSet for each group, and leaves the others unwritten.
    pub canary: Option<Box<Canary>>,
}

/// Limits rules to some groups.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Canary {
    pub groups: BTreeSet<String>,
    /// The rules that all other nodes keep. Without any, they have the manifest's size.
    pub others: Option<Rules>,
    pub others_keep_memory_limits: bool,
}

impl Rules {
    pub fn new(config: Config, defaults: Defaults) -> Result<Self> {
        config.check("")?;
        Ok(Self::unchecked(config, defaults))
    }

    fn unchecked(mut config: Config, defaults: Defaults) -> Self {
        config.preset.get_or_insert(Preset::None);
        let label = config.group_by.as_ref().unwrap_or(&defaults.group_by).clone();
        let grouping = Grouping { label, bands: config.bands.clone() };
        Self { grouping, config, defaults, keeps_memory_limits: false, canary: None }
    }

    /// Rules that leave the agent as its manifest has it, in one DaemonSet.
    pub fn as_written() -> Self {
        Self::unchecked(Config { split: Some(false), ..Config::default() }, Defaults::default())
    }

    /// The rules of a config file's top level.
    #[cfg(test)]
    pub fn parse(document: &Value) -> Result<Self> {
        Self::new(super::file::ConfigFile::read(document)?.top_level, Defaults::default())
    }

    /// Likewise, for a file of version 2.
    #[cfg(test)]
    pub fn with_preset(document: &Value) -> Result<Self> {
        let mut document = document.clone();
        document["version"] = 2.into();
        Self::parse(&document)
    }

    /// Whether the two would be stored alike, apart from how their amounts are spelled.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.stored() == other.stored()
    }

    fn stored(&self) -> StoredRules<Config> {
        // The method shows in the cluster itself, so it is not stored with the rules.
        StoredRules { config: Config { via: None, ..self.config.clone() }, defaults: self.defaults.clone() }
    }

    /// Only what says which groups and which containers are meant.
    pub fn without_sizes(self) -> Self {
        let Config { group_by, bands, container, .. } = self.config;
        Self { config: Config { group_by, bands, container, preset: Some(Preset::None), ..Config::default() }, ..self }
    }

    /// Rules under which a template has every variable, for learning its agent's name and placement.
    pub fn for_probe(&self) -> Self {
        let mut config = Config { preset: Some(Preset::Kubescape), fixed: Default::default(), ..self.config.clone() };
        config.every_section().for_each(|sizing| *sizing = Sizing::default());
        Self::unchecked(config, Defaults::default())
    }

    /// The rules for a split's catch-all, which keeps the manifest's amounts except for those that are fixed.
    /// Returns `None` if none is.
    pub fn for_catch_all(&self) -> Option<Self> {
        let Config { fixed, containers, sizing, .. } = &self.config;
        let section = |name: &String| {
            let own = containers.get(name).and_then(|own| own.sizing.go_mem_limit.clone());
            let sizing = Sizing { go_mem_limit: own.or(sizing.go_mem_limit.clone()), ..Sizing::default() };
            (name.clone(), ContainerConfig { sizing })
        };
        let containers = fixed.keys().map(section).collect();
        let config = Config { fixed: fixed.clone(), containers, ..Config::default() };
        (!fixed.is_empty()).then(|| Self::unchecked(config, self.defaults.clone()))
    }

    /// The groups that may be sized otherwise than the rest.
    pub fn named_groups(&self) -> BTreeSet<&str> {
        let of_canary = self.canary.iter().flat_map(|canary| {
            canary.groups.iter().chain(canary.others.iter().flat_map(|others| others.config.groups.keys()))
        });
        self.config.groups.keys().chain(of_canary).map(String::as_str).collect()
    }

    /// The containers to size in a group, each with its rules.
    pub fn containers(&self, group: Option<&str>, pod: &ContainerNames) -> Vec<(String, ContainerRules)> {
        let Some(canary) = &self.canary else { return self.own_containers(group, pod) };
        let of_others = |group| {
            let mut sized = canary.others.as_ref().map(|others| others.own_containers(group, pod)).unwrap_or_default();
            sized.iter_mut().for_each(|(_, rules)| rules.keeps_memory_limit = canary.others_keep_memory_limits);
            sized
        };
        if group.is_none_or(|group| !canary.groups.contains(group)) {
            return of_others(group);
        }
        // A policy would give a container that has no rules in its group those of the other nodes.
        let mut sized = self.own_containers(group, pod);
        for (name, _) in of_others(None) {
            if sized.iter().all(|(own, _)| *own != name) {
                sized.push((name, ContainerRules::default()));
            }
        }
        sized
    }

    fn own_containers(&self, group: Option<&str>, pod: &ContainerNames) -> Vec<(String, ContainerRules)> {
        let config = &self.config;
        let group = group.and_then(|name| config.groups.get(name));
        let default = (config.container.is_empty() && config.containers.is_empty()).then_some(&pod.default);
        let chosen = config.container.iter().flat_map(|name| match name.as_str() {
            EVERY_CONTAINER if pod.all.is_empty() => std::slice::from_ref(&pod.default),
            EVERY_CONTAINER => &pod.all,
            _ => std::slice::from_ref(name),
        });
        let with_sections = config.containers.keys().chain(group.iter().flat_map(|group| group.containers.keys()));
        let mut names: Vec<&str> = Vec::new();
        for name in default.into_iter().chain(chosen).chain(with_sections) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        // A container that is named only under `fixed` keeps its other amounts.
        let with_sizing = names.len();
        let only_fixed: Vec<&str> =
            config.fixed.keys().map(String::as_str).filter(|name| !names.contains(name)).collect();
        names.extend(only_fixed);
        let rules_of = |name: &str, is_only_fixed: bool| {
            let mut rules = ContainerRules {
                has_preset: config.has_preset() && !is_only_fixed,
                keeps_memory_limit: self.keeps_memory_limits,
                defaults: self.defaults.clone(),
                ..ContainerRules::default()
            };
            let own = group.and_then(|group| group.section_for(name));
            let of_container = config.containers.get(name).map(|container| &container.sizing);
            // Each section overwrites the ones before it.
            let sections = [Some(&config.sizing), of_container, group.map(|group| &group.sizing), own];
            sections.into_iter().flatten().for_each(|section| section.apply_to(&mut rules));
            if is_only_fixed {
                (rules.requests, rules.limits) = Default::default();
            }
            if let Some(fixed) = config.fixed.get(name) {
                fixed.apply_to(&mut rules, own);
            }
            (name.to_owned(), rules)
        };
        names.into_iter().enumerate().map(|(index, name)| rules_of(name, index >= with_sizing)).collect()
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::unchecked(Config::default(), Defaults::default())
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.says_the_same_as(other)
    }
}

/// Rules as a record has them.
#[derive(PartialEq, Deserialize, Serialize)]
struct StoredRules<C> {
    config: C,
    defaults: Defaults,
}

impl StoredRules<Value> {
    fn read(self) -> Result<Rules> {
        let Defaults { group_by, min, max, .. } = &self.defaults;
        let is_range = |resource: &&str| (0..=*max.get(resource)).contains(min.get(resource));
        ensure!(is_label_key(group_by) && SIZED_RESOURCES.iter().all(is_range), "the defaults are not valid");
        Rules::new(config_reader::read(&self.config)?, self.defaults)
    }
}

impl Serialize for Rules {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredRules::deserialize(deserializer)?.read().map_err(Error::custom)
    }
}
