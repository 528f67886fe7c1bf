//! Decides where an agent's rules come from: the config and the flags, the stored rules, or its usage.

use std::collections::BTreeSet;

use anyhow::Result;

use super::config::{Config, EVERY_CONTAINER, Preset, Sizing, Via};
use super::defaults::Defaults;
use super::file::ConfigFile;
use super::flags;
use super::resolved::{ContainerNames, Rules};

/// What the user said about sizes in this run.
#[derive(Clone, Default)]
pub struct RulesInput {
    pub config: Option<ConfigFile>,
    pub flags: Config,
    pub via: Option<Via>,
    /// `--keep-rules=false`: the rules that are stored with the agent do not count.
    pub starts_afresh: bool,
    /// `--from-usage`: the stored rules count only as far as the usage shows them to be good.
    pub measures_again: bool,
    /// The preset that the template is written for. It applies unless another is named or stored.
    pub implied_preset: Option<Preset>,
}

impl RulesInput {
    /// Flags that are given in the config file's format.
    #[cfg(test)]
    pub fn from_flags(flags: &serde_json::Value) -> Self {
        Self { flags: super::config_reader::read(flags).unwrap(), ..Self::default() }
    }

    /// `stored` is what the agent was last sized by. A config file replaces it, and flags add to it.
    pub fn for_agent(&self, namespace: &str, name: &str, stored: Option<Rules>) -> Result<Rules> {
        let (mut config, defaults) = match (&self.config, self.kept(stored)) {
            (Some(file), Some(stored)) if !file.is_versioned => {
                let config = file.for_agent(namespace, name);
                (Config { preset: config.preset.or(stored.config.preset), ..config }, stored.defaults)
            }
            (Some(file), _) => (file.for_agent(namespace, name), file.defaults.clone()),
            (None, stored) => stored.map(|rules| (rules.config, rules.defaults)).unwrap_or_default(),
        };
        flags::merge(&mut config, &self.flags);
        config.preset = config.preset.or(self.implied_preset);
        Rules::new(config, defaults)
    }

    /// The rules for a manifest with these containers. Stored rules stay with the containers that they were for, although
    /// the default one is no longer `earlier_default`, or the flags name others.
    pub fn for_manifest(
        &self,
        (namespace, name): (&str, &str),
        stored: Option<Rules>,
        (names, earlier_default): (&ContainerNames, &str),
    ) -> Result<Rules> {
        let (Some(Rules { mut config, defaults, .. }), None) = (self.kept(stored.clone()), &self.config) else {
            return self.for_agent(namespace, name, stored);
        };
        let default = names.all.iter().find(|known| *known == earlier_default).unwrap_or(&names.default);
        let is_implied = config.container.is_empty() && config.containers.is_empty();
        if is_implied && (*default != names.default || !self.flags.container.is_empty()) {
            config.container = vec![default.clone()];
        }
        let spelled_out = |chosen: &[String]| match chosen.iter().any(|name| name == EVERY_CONTAINER) {
            true => BTreeSet::from_iter(names.all.clone()),
            false => BTreeSet::from_iter(chosen.to_vec()),
        };
        let (chosen, mut sized) = (spelled_out(&self.flags.container), spelled_out(&config.container));
        sized.extend(config.containers.keys().cloned());
        let mut flags = self.flags.clone();
        if !chosen.is_empty() && chosen != sized {
            flags.container.clear();
            if flags.sizing != Sizing::default() && !flags.has_preset() {
                flags::merge_into_containers(&mut config, &std::mem::take(&mut flags.sizing), &Vec::from_iter(chosen));
            } else {
                config.container.extend(chosen.difference(&sized).cloned());
            }
        }
        let stored = Some(Rules::new(config, defaults)?);
        Self { flags, ..self.clone() }.for_agent(namespace, name, stored)
    }

    /// The stored rules, if they count. Those of an agent that was fine as its manifest has it say nothing.
    fn kept(&self, stored: Option<Rules>) -> Option<Rules> {
        stored.filter(|stored| !self.starts_afresh && *stored != Rules::as_written())
    }

    /// Whether nothing says how large the agent should be, so that only its usage can.
    pub fn needs_usage(&self, stored: Option<Rules>) -> bool {
        !self.names_sizes() && (self.measures_again || self.kept(stored).is_none())
    }

    /// Whether the config says how large this agent should be, or that it should be left alone.
    pub fn configures(&self, namespace: &str, name: &str) -> bool {
        self.config
            .as_ref()
            .is_some_and(|file| !file.skips_others || file.top_level.skip || file.section_of(namespace, name).is_some())
    }

    /// The rules for an agent whose usage has given this section. The grouping label was a part of that measurement.
    pub fn for_measured(&self, mut section: Config) -> Result<Rules> {
        let mut flags = self.flags.clone();
        if flags.bands.is_empty() {
            flags.group_by = None;
        } else {
            (section.split, section.groups) = Default::default();
        }
        let chosen = &flags.container;
        if !chosen.is_empty() && chosen.iter().all(|name| name != EVERY_CONTAINER) {
            section.groups.values_mut().for_each(|group| group.containers.retain(|name, _| chosen.contains(name)));
        }
        flags::merge(&mut section, &flags);
        Rules::new(section, Defaults::default())
    }

    pub fn is_given(&self) -> bool {
        self.config.is_some() || self.flags != Config::default()
    }

    /// Whether this run gives sizes, and not only groups, containers or bounds.
    pub fn names_sizes(&self) -> bool {
        self.config.is_some() || self.flags.names_a_size() || self.implied_preset.is_some()
    }

    /// The rules for no agent in particular.
    pub fn top_level(&self) -> Result<Rules> {
        self.for_agent("", "", None)
    }
}

/// An input that gives every agent these rules, whatever is stored with it.
impl From<Rules> for RulesInput {
    fn from(Rules { config: top_level, defaults, .. }: Rules) -> Self {
        let file = ConfigFile { top_level, defaults, is_versioned: true, ..ConfigFile::default() };
        Self { config: Some(file), ..Self::default() }
    }
}
