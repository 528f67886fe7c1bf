//! The format of the config file. The sizing flags are merged into it, and the catch-all's record stores the result.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::amount::{self, Allocatable, Amount, Share};
use super::config_reader;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::resources::{CPU, MEMORY, PODS};
use crate::model::selector::{is_label_key, is_label_value};

const VERSION: &str = "1";
pub const DEFAULT_GROUP_BY: &str = "node.kubernetes.io/instance-type";
const DEFAULT_POD_SLOTS: i64 = 110;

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
            min: Quantities,
            max: Quantities,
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
        pub container: Option<String>,
        pub containers: BTreeMap<String, ContainerConfig>,
        pub groups: BTreeMap<String, GroupConfig>,
        /// Only kubescape's template dialect reads this section.
        pub kubescape: Value,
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

/// Millicores and bytes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Quantities {
    #[serde(deserialize_with = "cpu_quantity")]
    cpu: Option<i64>,
    #[serde(deserialize_with = "memory_quantity")]
    memory: Option<i64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Bounds {
    min: Quantities,
    max: Quantities,
}

/// What all the sections that apply to one container say together.
#[derive(Clone, Debug, Default)]
pub struct ContainerRules {
    pub requests: ResourceRules,
    pub limits: ResourceRules,
    pub go_mem_limit: Option<Share>,
}

/// The rules for a container's requests, or for its limits, by resource name.
#[derive(Clone, Debug, Default)]
pub struct ResourceRules {
    pub amounts: BTreeMap<&'static str, Amount>,
    pub min: BTreeMap<&'static str, i64>,
    pub max: BTreeMap<&'static str, i64>,
}

impl ResourceRules {
    /// `requestBounds` and `limitBounds` win over the `min` and `max` beside them.
    fn overwrite(&mut self, amounts: &Amounts, [min, max]: [&Quantities; 2], bounds: &Bounds) {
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
        if config_reader::read::<Versioned>(document)?.version.is_some_and(|version| version != VERSION) {
            return Err(problem(format!("version: this release reads version {VERSION}"), "upgrade kubectl-nodeagent"));
        }
        let config: Self = config_reader::read(document)?;
        match config.groups.keys().find(|name| !is_label_value(name)) {
            Some(name) => Err(problem(format!("groups.{name}: not a label value"), "name the group as `groups` does")),
            None => Ok(config),
        }
    }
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
    if let Some(chosen) = flags["container"].as_str()
        && let Some(Value::Object(containers)) = document.get_mut("containers")
    {
        containers.retain(|name, _| name == chosen);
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
