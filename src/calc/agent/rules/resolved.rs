//! The sizing rules of one agent: which containers are sized, and by which sections of the config.

use anyhow::Result;
use serde_json::{Value, json};

use super::config::{Config, ContainerRules, DEFAULT_GROUP_BY, EVERY_CONTAINER, Via, for_agent, with_flags};
use super::grouping::Grouping;
use crate::model::object::Json;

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
    /// The config as it was written. The catch-all's record stores this, so that a later run which spells it the
    /// same way finds nothing to change.
    pub document: Value,
    pub config: Config,
    pub grouping: Grouping,
}

impl Rules {
    pub fn parse(document: &Value) -> Result<Self> {
        let config = Config::read(document)?;
        let label = config.group_by.clone().unwrap_or_else(|| DEFAULT_GROUP_BY.to_owned());
        Ok(Self {
            document: if document.is_null() { json!({}) } else { document.clone() },
            grouping: Grouping { label, bands: config.bands.clone() },
            config,
        })
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let keys = |rules: &Self| {
            let mut document = rules.document.clone();
            document.take_at(&["version"]);
            document
        };
        keys(self) == keys(other)
    }

    /// The containers to size in a group, each with its rules.
    pub fn containers(&self, group: Option<&str>, pod: &ContainerNames) -> Vec<(String, ContainerRules)> {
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
        // Each section overwrites the ones before it.
        let rules_of = |name: &str| {
            let mut rules = ContainerRules { is_exact: config.exact, ..ContainerRules::default() };
            config.apply_to(&mut rules);
            if let Some(container) = config.containers.get(name) {
                container.apply_to(&mut rules);
            }
            if let Some(group) = group {
                group.apply_to(&mut rules);
                if let Some(container) = group.containers.get(name) {
                    container.apply_to(&mut rules);
                }
            }
            rules
        };
        names.into_iter().map(|name| (name.to_owned(), rules_of(name))).collect()
    }
}

/// What the user said about sizes in this run. The config and the flags are in the config file's format.
#[derive(Clone)]
pub struct RulesInput {
    pub config: Option<Value>,
    pub flags: Value,
    pub via: Option<Via>,
    /// Whether a new manifest is sized by the rules that are stored with the running agent.
    pub keeps_stored: bool,
}

impl RulesInput {
    /// `stored` is the config that the agent was last split with. A config file replaces it, and flags add to it.
    pub fn for_agent(&self, namespace: &str, name: &str, stored: Option<Value>) -> Result<Rules> {
        let document = self.config.as_ref().map(|config| for_agent(config, namespace, name));
        let mut rules = Rules::parse(&with_flags(document.or(stored).unwrap_or_else(|| json!({})), &self.flags))?;
        // The method shows in the cluster itself, so it is not stored with the rules.
        rules.document.take_at(&["via"]);
        rules.config.via = self.via.or(rules.config.via);
        Ok(rules)
    }

    pub fn is_given(&self) -> bool {
        self.config.is_some() || self.flags != json!({})
    }

    /// The rules for no agent in particular.
    pub fn top_level(&self) -> Result<Rules> {
        self.for_agent("", "", None)
    }
}
