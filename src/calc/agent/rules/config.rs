//! What a config, the sizing flags or stored rules say about one agent, in the format of the config file.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::Result;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::amount::{Allocatable, Amount, BoundAmount, Share};
use super::defaults::{DEFAULT_GROUP_BY, Defaults};
use super::spelled::{self, Pair, Spelled};
use crate::error::problem;
use crate::model::object::is_default;
use crate::model::selector::{is_label_key, is_label_value};

/// As a container's name, this stands for the regular containers and the sidecars.
pub const EVERY_CONTAINER: &str = "*";
const RISING_BANDS: &str = "expected whole numbers above 0, rising, like [4, 16, 64]";

/// How the sizes reach the pods.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// A DaemonSet for each group.
    Split,
    /// A MutatingAdmissionPolicy, which sizes each pod as it is created.
    Policy,
}

impl FromStr for Via {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "split" => Ok(Self::Split),
            "policy" => Ok(Self::Policy),
            _ => Err("expected split or policy"),
        }
    }
}

/// Shares and bounds for the amounts that the rules do not name.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// kubescape's rule for its own agent. [`Defaults`] has its figures.
    Kubescape,
    /// What the rules do not name stays as the manifest has it, and only the given bounds apply.
    None,
}

impl FromStr for Preset {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "kubescape" => Ok(Self::Kubescape),
            "none" => Ok(Self::None),
            _ => Err("expected kubescape or none"),
        }
    }
}

/// Declares a section that has the keys of [`Sizing`] beside its other keys. `#[serde(flatten)]` alone would be
/// shorter, but in reading it neither refuses unknown keys nor says where an error is.
macro_rules! section {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$attribute])* pub $key: $type,)*
            #[serde(flatten)]
            pub sizing: Sizing,
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Default, Deserialize)]
                #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
                struct Keys {
                    $($(#[$attribute])* $key: $type,)*
                    requests: Pair<Amount>,
                    limits: Pair<Amount>,
                    min: Pair<BoundAmount>,
                    max: Pair<BoundAmount>,
                    request_bounds: Bounds,
                    limit_bounds: Bounds,
                    #[serde(deserialize_with = "spelled::plain")]
                    go_mem_limit: Option<Spelled<Share>>,
                }
                let Keys { $($key,)* requests, limits, min, max, request_bounds, limit_bounds, go_mem_limit } =
                    Keys::deserialize(deserializer)?;
                let sizing = Sizing { requests, limits, min, max, request_bounds, limit_bounds, go_mem_limit };
                Ok(Self { $($key,)* sizing })
            }
        }
    };
}

section! {
    /// The top level of a file, or an agent's section of it.
    Config {
        /// It is checked before the rest is read.
        #[serde(skip_serializing, deserialize_with = "ignored")]
        version: (),
        #[serde(deserialize_with = "label_key", skip_serializing_if = "is_default")]
        group_by: Option<String>,
        #[serde(deserialize_with = "bands", skip_serializing_if = "is_default")]
        bands: Vec<i64>,
        /// One name or several. [`EVERY_CONTAINER`] may be among them.
        #[serde(deserialize_with = "container_names", serialize_with = "one_or_several")]
        #[serde(skip_serializing_if = "is_default")]
        container: Vec<String>,
        #[serde(skip_serializing_if = "is_default")]
        containers: BTreeMap<String, ContainerConfig>,
        #[serde(skip_serializing_if = "is_default")]
        groups: BTreeMap<String, GroupConfig>,
        /// The amounts that a container has on every node, even on one that is in no group. No bound applies to them,
        /// and only a group's section for the same container wins over them.
        #[serde(skip_serializing_if = "is_default")]
        fixed: BTreeMap<String, Fixed>,
        /// Only kubescape's template dialect reads this section.
        #[serde(skip_serializing_if = "is_default")]
        kubescape: Value,
        /// Stored rules always have this, so that they do not depend on its default.
        #[serde(deserialize_with = "word", skip_serializing_if = "is_default")]
        preset: Option<Preset>,
        /// With `false`, the agent gets one size and stays one DaemonSet.
        #[serde(skip_serializing_if = "is_default")]
        split: Option<bool>,
        /// Without this, an agent keeps the method that it has, or gets the one that suits it.
        #[serde(deserialize_with = "word", skip_serializing_if = "is_default")]
        via: Option<Via>,
        /// The DaemonSet is left alone.
        #[serde(skip_serializing_if = "is_default")]
        skip: bool,
        /// The agents' sections, until the reader of the file has taken them out.
        #[serde(skip_serializing)]
        agents: BTreeMap<String, Config>,
    }
}

section! {
    /// An entry of `groups`.
    GroupConfig {
        /// With this, the group exists before it has any node.
        #[serde(deserialize_with = "allocatable", skip_serializing_if = "is_default")]
        allocatable: Option<DeclaredAllocatable>,
        #[serde(skip_serializing_if = "is_default")]
        containers: BTreeMap<String, ContainerConfig>,
    }
}

section! {
    /// An entry of `containers`, at the top level or in a group.
    ContainerConfig {}
}

/// The keys that every section has.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sizing {
    #[serde(skip_serializing_if = "is_default")]
    pub requests: Pair<Amount>,
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Pair<Amount>,
    #[serde(skip_serializing_if = "is_default")]
    pub min: Pair<BoundAmount>,
    #[serde(skip_serializing_if = "is_default")]
    pub max: Pair<BoundAmount>,
    #[serde(skip_serializing_if = "is_default")]
    pub request_bounds: Bounds,
    #[serde(skip_serializing_if = "is_default")]
    pub limit_bounds: Bounds,
    #[serde(skip_serializing_if = "is_default")]
    pub go_mem_limit: Option<Spelled<Share>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    #[serde(skip_serializing_if = "is_default")]
    pub min: Pair<BoundAmount>,
    #[serde(skip_serializing_if = "is_default")]
    pub max: Pair<BoundAmount>,
}

/// An entry of `fixed`. Each amount is a quantity or `none`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fixed {
    #[serde(skip_serializing_if = "is_default")]
    pub requests: Pair<Amount>,
    #[serde(skip_serializing_if = "is_default")]
    pub limits: Pair<Amount>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeclaredAllocatable {
    #[serde(deserialize_with = "spelled::cpu")]
    cpu: Option<Spelled<i64>>,
    #[serde(deserialize_with = "spelled::memory")]
    memory: Option<Spelled<i64>>,
    #[serde(deserialize_with = "spelled::plain", skip_serializing_if = "is_default")]
    pods: Option<Spelled<i64>>,
}

impl DeclaredAllocatable {
    pub fn with(&self, defaults: &Defaults) -> Allocatable {
        let or = |given: &Option<Spelled<i64>>, default| given.as_ref().map_or(default, |given| given.value);
        Allocatable { cpu: or(&self.cpu, 0), memory: or(&self.memory, 0), pods: or(&self.pods, defaults.pods) }
    }
}

/// What all the sections that apply to one container say together.
#[derive(Clone, Debug, Default)]
pub struct ContainerRules {
    pub requests: ResourceRules,
    pub limits: ResourceRules,
    pub go_mem_limit: Option<Share>,
    pub has_preset: bool,
    /// Whether the memory limit never goes below the manifest's.
    pub keeps_memory_limit: bool,
    pub defaults: Defaults,
}

/// The rules for a container's requests, or for its limits, by resource name.
#[derive(Clone, Debug, Default)]
pub struct ResourceRules {
    pub amounts: BTreeMap<&'static str, Amount>,
    pub min: BTreeMap<&'static str, BoundAmount>,
    pub max: BTreeMap<&'static str, BoundAmount>,
}

impl Sizing {
    /// Overwrites in `rules` whatever this section names.
    pub fn apply_to(&self, rules: &mut ContainerRules) {
        for (rules, amounts, bounds) in [
            (&mut rules.requests, &self.requests, &self.request_bounds),
            (&mut rules.limits, &self.limits, &self.limit_bounds),
        ] {
            rules.amounts.extend(amounts.values());
            // `requestBounds` and `limitBounds` win over the `min` and `max` beside them.
            rules.min.extend(self.min.values().chain(bounds.min.values()));
            rules.max.extend(self.max.values().chain(bounds.max.values()));
        }
        rules.go_mem_limit = self.go_mem_limit.as_ref().map(|share| share.value).or(rules.go_mem_limit);
    }
}

impl Fixed {
    /// Overwrites these amounts and their bounds in `rules`, except those that the group's `own` section names.
    pub fn apply_to(&self, rules: &mut ContainerRules, own: Option<&Sizing>) {
        for (rules, amounts, own) in [
            (&mut rules.requests, &self.requests, own.map(|own| &own.requests)),
            (&mut rules.limits, &self.limits, own.map(|own| &own.limits)),
        ] {
            for (resource, amount) in amounts.values().filter(|(name, _)| own.and_then(|own| own.get(name)).is_none()) {
                let bound = BoundAmount::Fixed(amount.quantity().unwrap_or(0));
                rules.amounts.insert(resource, amount);
                rules.min.insert(resource, bound);
                rules.max.insert(resource, bound);
            }
        }
    }
}

impl GroupConfig {
    /// The group's section for one container. A template's container has the empty name, and no section but the group.
    pub fn section_for(&self, container: &str) -> Option<&Sizing> {
        if container.is_empty() { Some(&self.sizing) } else { self.containers.get(container).map(|own| &own.sizing) }
    }

    pub fn make_section_for(&mut self, container: &str) -> &mut Sizing {
        match container {
            "" => &mut self.sizing,
            _ => &mut self.containers.entry(container.to_owned()).or_default().sizing,
        }
    }
}

impl Config {
    /// Refuses what the types alone allow. `path` goes before the key in an error.
    pub fn check(&self, path: &str) -> Result<()> {
        if !self.bands.is_sorted_by(|a, b| a < b) || self.bands.iter().any(|edge| *edge <= 0) {
            return Err(problem(format!("{path}bands: {RISING_BANDS}"), "correct that value"));
        }
        for (name, Fixed { requests, limits }) in &self.fixed {
            let mut amounts = requests.values().chain(limits.values()).map(|(_, amount)| amount);
            if amounts.any(|amount| amount != Amount::None && amount.quantity().is_none()) {
                let message = format!("{path}fixed.{name}: expected quantities, or `none`");
                return Err(problem(message, "a formula belongs under `containers`"));
            }
        }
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

    pub fn has_preset(&self) -> bool {
        self.preset == Some(Preset::Kubescape)
    }

    /// Whether a preset or an amount gives any container a size.
    pub fn names_a_size(&self) -> bool {
        let has_amount = |sizing: &mut Sizing| !is_default(&sizing.requests) || !is_default(&sizing.limits);
        self.has_preset() || !self.fixed.is_empty() || self.clone().every_section().any(has_amount)
    }

    /// The sizing keys of the top level, of each container, of each group, and of each container in a group.
    pub fn every_section(&mut self) -> impl Iterator<Item = &mut Sizing> {
        let groups = self.groups.values_mut().map(|group| (&mut group.sizing, &mut group.containers));
        [(&mut self.sizing, &mut self.containers)].into_iter().chain(groups).flat_map(|(own, containers)| {
            [own].into_iter().chain(containers.values_mut().map(|container| &mut container.sizing))
        })
    }
}

fn ignored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    IgnoredAny::deserialize(deserializer).map(drop)
}

fn allocatable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<DeclaredAllocatable>, D::Error> {
    match Option::deserialize(deserializer)? {
        Some(DeclaredAllocatable { cpu: None, .. } | DeclaredAllocatable { memory: None, .. }) => {
            Err(Error::custom("needs both cpu and memory, as `kubectl describe node` shows under Allocatable"))
        }
        declared => Ok(declared),
    }
}

fn label_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Option::<String>::deserialize(deserializer)? {
        Some(key) if !is_label_key(&key) => Err(Error::custom(format!("not a label key like {DEFAULT_GROUP_BY}"))),
        key => Ok(key),
    }
}

fn word<'de, D: Deserializer<'de>, T: FromStr<Err = &'static str>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Option::<String>::deserialize(deserializer)?.map(|text| text.parse()).transpose().map_err(Error::custom)
}

fn container_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let name = |value: &Value| value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string));
    let names = match Value::deserialize(deserializer)? {
        Value::Null => Some(Vec::new()),
        Value::Array(names) => names.iter().map(name).collect(),
        one => name(&one).map(|name| vec![name]),
    };
    names.ok_or_else(|| Error::custom("expected a name, a list of names, or '*'"))
}

fn one_or_several<S: Serializer>(names: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    if let [name] = names { name.serialize(serializer) } else { names.serialize(serializer) }
}

fn bands<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<i64>, D::Error> {
    let edges = serde_json::from_value::<Option<Vec<i64>>>(Value::deserialize(deserializer)?);
    edges.map(Option::unwrap_or_default).map_err(|_| Error::custom(RISING_BANDS))
}
