//! The format of the config file. The sizing flags are merged into it, and the catch-all's record stores the result.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::amount::{self, Allocatable, Amount, BoundAmount, Share};
use super::config_reader;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::resources::{CPU, MEMORY, PODS};
use crate::model::selector::{is_dns_subdomain, is_label_key, is_label_value};

pub const VERSION: u8 = 2;
const KEYS_SINCE_VERSION_2: [&str; 5] = ["agents", "exact", "split", "skip", "via"];
pub const DEFAULT_GROUP_BY: &str = "node.kubernetes.io/instance-type";
/// As a container's name, this stands for the regular containers and the sidecars.
pub const EVERY_CONTAINER: &str = "*";
const DEFAULT_POD_SLOTS: i64 = 110;

/// How the sizes reach the pods.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// A DaemonSet for each group.
    Split,
    /// A MutatingAdmissionPolicy, which sizes each pod as it is created.
    Policy,
}

impl std::str::FromStr for Via {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "split" => Ok(Self::Split),
            "policy" => Ok(Self::Policy),
            _ => Err("expected split or policy"),
        }
    }
}

/// Declares a section that has the sizing keys beside its other keys. `#[serde(flatten)]` would be shorter, but it
/// neither refuses unknown keys nor says where an error is.
macro_rules! section {
    ($(#[$doc:meta])* $name:ident { $($other_keys:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            $($other_keys)*
            requests: Amounts,
            limits: Amounts,
            min: BoundAmounts,
            max: BoundAmounts,
            request_bounds: Bounds,
            limit_bounds: Bounds,
            go_mem_limit: Option<Share>,
        }

        impl $name {
            /// Overwrites in `rules` whatever this section names.
            pub fn apply_to(&self, rules: &mut ContainerRules) {
                rules.requests.overwrite(&self.requests, [&self.min, &self.max], &self.request_bounds);
                rules.limits.overwrite(&self.limits, [&self.min, &self.max], &self.limit_bounds);
                rules.go_mem_limit = self.go_mem_limit.or(rules.go_mem_limit);
            }
        }
    };
}

section! {
    /// The top level of the file.
    Config {
        /// It is checked before the rest is read.
        #[serde(rename = "version")]
        _version: IgnoredAny,
        #[serde(deserialize_with = "label_key")]
        pub group_by: Option<String>,
        #[serde(deserialize_with = "bands")]
        pub bands: Vec<i64>,
        /// One name or several. [`EVERY_CONTAINER`] may be among them.
        #[serde(deserialize_with = "container_names")]
        pub container: Vec<String>,
        pub containers: BTreeMap<String, ContainerConfig>,
        pub groups: BTreeMap<String, GroupConfig>,
        /// Only kubescape's template dialect reads this section.
        pub kubescape: Value,
        /// What the rules do not name stays as the manifest has it, and no default bound applies.
        pub exact: bool,
        /// With `false`, the agent gets one size and stays one DaemonSet.
        pub split: Option<bool>,
        /// Without this, an agent keeps the method that it has.
        #[serde(deserialize_with = "via")]
        pub via: Option<Via>,
        /// The DaemonSet is left alone.
        pub skip: bool,
        /// A section for each agent, by `NAME` or `NAMESPACE/NAME`. [`for_agent`] lays one over the top level.
        agents: BTreeMap<String, Config>,
    }
}

section! {
    /// An entry of `groups`.
    GroupConfig {
        /// With this, the group exists before it has any node.
        #[serde(deserialize_with = "allocatable")]
        pub allocatable: Option<Allocatable>,
        pub containers: BTreeMap<String, ContainerConfig>,
    }
}

section! {
    /// An entry of `containers`, at the top level or in a group.
    ContainerConfig {}
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Amounts {
    #[serde(deserialize_with = "cpu_amount")]
    cpu: Option<Amount>,
    #[serde(deserialize_with = "memory_amount")]
    memory: Option<Amount>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BoundAmounts {
    #[serde(deserialize_with = "cpu_bound")]
    cpu: Option<BoundAmount>,
    #[serde(deserialize_with = "memory_bound")]
    memory: Option<BoundAmount>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Bounds {
    min: BoundAmounts,
    max: BoundAmounts,
}

/// What all the sections that apply to one container say together.
#[derive(Clone, Debug, Default)]
pub struct ContainerRules {
    pub requests: ResourceRules,
    pub limits: ResourceRules,
    pub go_mem_limit: Option<Share>,
    pub is_exact: bool,
}

/// The rules for a container's requests, or for its limits, by resource name.
#[derive(Clone, Debug, Default)]
pub struct ResourceRules {
    pub amounts: BTreeMap<&'static str, Amount>,
    pub min: BTreeMap<&'static str, BoundAmount>,
    pub max: BTreeMap<&'static str, BoundAmount>,
}

impl ResourceRules {
    /// `requestBounds` and `limitBounds` win over the `min` and `max` beside them.
    fn overwrite(&mut self, amounts: &Amounts, [min, max]: [&BoundAmounts; 2], bounds: &Bounds) {
        self.amounts.extend(by_resource(amounts.cpu, amounts.memory));
        for min in [min, &bounds.min] {
            self.min.extend(by_resource(min.cpu, min.memory));
        }
        for max in [max, &bounds.max] {
            self.max.extend(by_resource(max.cpu, max.memory));
        }
    }
}

fn by_resource<T>(cpu: Option<T>, memory: Option<T>) -> impl Iterator<Item = (&'static str, T)> {
    [(CPU, cpu), (MEMORY, memory)].into_iter().filter_map(|(resource, value)| Some((resource, value?)))
}

impl Config {
    pub fn read(document: &Value) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<String>,
        }
        // A later version may have keys that this one would refuse as unknown.
        match config_reader::read::<Versioned>(document)?.version.as_deref() {
            None | Some("2") => {}
            Some("1") => {
                if let Some(key) = KEYS_SINCE_VERSION_2.iter().find(|key| document.get(key).is_some()) {
                    return Err(problem(format!("{key}: version 1 has no such key"), "write `version: 2`"));
                }
            }
            Some(_) => {
                return Err(problem("version: this release reads versions 1 and 2", "upgrade kubectl-nodeagent"));
            }
        }
        let config: Self = config_reader::read(document)?;
        config.check("")?;
        for (key, section) in &config.agents {
            if !key.splitn(2, '/').all(is_dns_subdomain) {
                return Err(problem(format!("agents.{key}: not a DaemonSet's name"), "write NAME or NAMESPACE/NAME"));
            }
            if !section.agents.is_empty() {
                return Err(problem(format!("agents.{key}.agents: unknown key"), "`agents` belongs at the top level"));
            }
            section.check(&format!("agents.{key}."))?;
        }
        Ok(config)
    }

    fn check(&self, path: &str) -> Result<()> {
        if let Some(name) = self.groups.keys().find(|name| !is_label_value(name)) {
            return Err(problem(format!("{path}groups.{name}: not a label value"), "name the group as `groups` does"));
        }
        if !self.is_split() && !self.groups.is_empty() {
            return Err(problem(
                format!("{path}groups: there are none with `split: false`"),
                "leave one of the two out",
            ));
        }
        Ok(())
    }

    pub fn is_split(&self) -> bool {
        self.split != Some(false)
    }
}

/// The config of one agent: the top level, with the agent's section laid over it. Without a name, only the top level.
pub fn for_agent(document: &Value, namespace: &str, name: &str) -> Value {
    let mut config = document.clone();
    let Some(sections) = config.take_at(&["agents"]) else { return config };
    match sections.get(format!("{namespace}/{name}")).or(sections.get(name)) {
        Some(section) => {
            let mut section = if section.is_null() { json!({}) } else { section.clone() };
            // A key with nothing under it is an empty section in the file, but a merge patch would remove it.
            fill_empty_containers(&mut section);
            if section.get("groupBy").is_some() {
                config.take_at(&["bands"]);
            }
            if section["split"] == false {
                config.take_at(&["groups"]);
            }
            json_patch::merge(&mut config, &section);
        }
        // An exact config that says nothing about a DaemonSet has nothing to change in it.
        None if config["exact"] == true && !name.is_empty() && !names_an_amount(&config) => {
            config["skip"] = true.into()
        }
        None => {}
    }
    config
}

/// Only the keys that say which groups and which container are meant.
pub fn without_sizes(document: &Value) -> Value {
    ["groupBy", "bands", "container"].into_iter().filter_map(|key| Some((key, document.get(key)?.clone()))).collect()
}

fn fill_empty_containers(section: &mut Value) {
    let containers = section.get_mut("containers").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    containers.filter(|rules| rules.is_null()).for_each(|rules| *rules = json!({}));
}

fn names_an_amount(section: &Value) -> bool {
    let mut entries = section.as_object().into_iter().flatten();
    entries.any(|(key, inner)| ["requests", "limits"].contains(&key.as_str()) || names_an_amount(inner))
}

fn parse_text<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    resource: &str,
    parse: fn(&str, &str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    parse(resource, &String::deserialize(deserializer)?).map(Some).map_err(Error::custom)
}

fn cpu_amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Amount>, D::Error> {
    parse_text(deserializer, CPU, Amount::parse)
}

fn memory_amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Amount>, D::Error> {
    parse_text(deserializer, MEMORY, Amount::parse)
}

fn cpu_bound<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BoundAmount>, D::Error> {
    parse_text(deserializer, CPU, BoundAmount::parse)
}

fn memory_bound<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BoundAmount>, D::Error> {
    parse_text(deserializer, MEMORY, BoundAmount::parse)
}

fn cpu_quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    parse_text(deserializer, CPU, amount::fixed)
}

fn memory_quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    parse_text(deserializer, MEMORY, amount::fixed)
}

fn pod_slots<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    Option::<String>::deserialize(deserializer)?
        .map(|text| amount::fixed(PODS, &text))
        .transpose()
        .map_err(Error::custom)
}

fn allocatable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Allocatable>, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Written {
        #[serde(deserialize_with = "cpu_quantity")]
        cpu: Option<i64>,
        #[serde(deserialize_with = "memory_quantity")]
        memory: Option<i64>,
        #[serde(deserialize_with = "pod_slots")]
        pods: Option<i64>,
    }
    match Option::deserialize(deserializer)? {
        None => Ok(None),
        Some(Written { cpu: Some(cpu), memory: Some(memory), pods }) => {
            Ok(Some(Allocatable { cpu, memory, pods: pods.unwrap_or(DEFAULT_POD_SLOTS) }))
        }
        Some(_) => Err(Error::custom("needs both cpu and memory, as `kubectl describe node` shows under Allocatable")),
    }
}

fn label_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Option::<String>::deserialize(deserializer)? {
        Some(key) if !is_label_key(&key) => Err(Error::custom(format!("not a label key like {DEFAULT_GROUP_BY}"))),
        key => Ok(key),
    }
}

fn via<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Via>, D::Error> {
    Option::<String>::deserialize(deserializer)?.map(|text| text.parse()).transpose().map_err(Error::custom)
}

fn container_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    names_in(&Value::deserialize(deserializer)?)
        .ok_or_else(|| Error::custom("expected a name, a list of names, or '*'"))
}

fn names_in(value: &Value) -> Option<Vec<String>> {
    let name = |value: &Value| value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string));
    match value {
        Value::Null => Some(Vec::new()),
        Value::Array(names) => names.iter().map(name).collect(),
        one => name(one).map(|name| vec![name]),
    }
}

fn bands<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<i64>, D::Error> {
    let edges = serde_json::from_value::<Option<Vec<i64>>>(Value::deserialize(deserializer)?);
    match edges.map(Option::unwrap_or_default) {
        Ok(edges) if edges.is_sorted_by(|a, b| a < b) && edges.iter().all(|edge| *edge > 0) => Ok(edges),
        _ => Err(Error::custom("expected whole numbers above 0, rising, like [4, 16, 64]")),
    }
}

/// Merges the flags, which are given in the file's format, into a config. A flag wins over every section.
pub fn with_flags(mut document: Value, flags: &Value) -> Value {
    for key in ["requests", "limits", "min", "max"] {
        for resource in flags[key].as_object().into_iter().flat_map(Map::keys) {
            remove_from_every_section(&mut document, key, resource);
        }
    }
    // Bands make sense only for the label that they were written for.
    if flags["groupBy"].is_string() && flags["groupBy"] != *document.at(&["groupBy"]) {
        document.take_at(&["bands"]);
    }
    // A flag that chooses the groups asks for a split.
    if flags["groupBy"].is_string() && document.at(&["split"]) == false {
        document.take_at(&["split"]);
    }
    let chosen = names_in(&flags["container"]).unwrap_or_default();
    if !chosen.is_empty()
        && let Some(Value::Object(containers)) = document.get_mut("containers")
    {
        containers.retain(|name, _| chosen.iter().any(|chosen| chosen == name || chosen == EVERY_CONTAINER));
    }
    json_patch::merge(&mut document, flags);
    document
}

fn remove_from_every_section(section: &mut Value, key: &str, resource: &str) {
    section.take_at(&[key, resource]);
    for inner in section.as_object_mut().into_iter().flat_map(Map::values_mut) {
        remove_from_every_section(inner, key, resource);
    }
}
