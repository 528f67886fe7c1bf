//! The sizing rules: the config file's format, which flags are merged into and the catch-all remembers.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value};

use super::amount::{self, Amount, Basis, SIZED_RESOURCES, Share};
use super::grouping::Grouping;
use crate::error::{closest, problem};
use crate::model::object::Json;
use crate::model::selector::{is_label_key, is_label_value};

const VERSION: u64 = 1;
const DEFAULT_GROUP_BY: &str = "node.kubernetes.io/instance-type";
const DEFAULT_POD_SLOTS: i64 = 110;
const RULE_KEYS: [&str; 7] = ["requests", "limits", "min", "max", "requestBounds", "limitBounds", "goMemLimit"];

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// What the rest was read from.
    pub source: Value,
    pub grouping: Grouping,
    pub container: Option<String>,
    pub everywhere: Layer,
    pub groups: BTreeMap<String, GroupSettings>,
}

#[derive(Clone, Debug, Default)]
pub struct GroupSettings {
    /// Makes the group exist before it has nodes.
    pub allocatable: Option<Basis>,
    pub layer: Layer,
}

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub rules: Rules,
    pub containers: BTreeMap<String, Rules>,
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub requests: Side,
    pub limits: Side,
    pub go_mem_limit: Option<Share>,
}

/// The rules for requests, or for limits, by resource.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub amounts: BTreeMap<String, Amount>,
    pub min: BTreeMap<String, i64>,
    pub max: BTreeMap<String, i64>,
}

impl Rules {
    fn overlay(mut self, later: &Self) -> Self {
        for (own, later) in [(&mut self.requests, &later.requests), (&mut self.limits, &later.limits)] {
            own.amounts.extend(later.amounts.clone());
            own.min.extend(later.min.clone());
            own.max.extend(later.max.clone());
        }
        Self { go_mem_limit: later.go_mem_limit.or(self.go_mem_limit), ..self }
    }
}

impl Settings {
    /// The containers to size in a group, each with its rules. `default` is the pod's default container.
    pub fn rules_for(&self, group: Option<&str>, default: &str) -> Vec<(String, Rules)> {
        let own = group.and_then(|group| self.groups.get(group)).map(|group| &group.layer);
        let layers = || [Some(&self.everywhere), own].into_iter().flatten();
        let first = self.container.as_deref().or(self.everywhere.containers.is_empty().then_some(default));
        let mut names: Vec<&str> = first.into_iter().collect();
        for name in layers().flat_map(|layer| layer.containers.keys()) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let rules = |name: &str| {
            let applying = layers().flat_map(|layer| [Some(&layer.rules), layer.containers.get(name)]).flatten();
            applying.fold(Rules::default(), Rules::overlay)
        };
        names.into_iter().map(|name| (name.to_owned(), rules(name))).collect()
    }

    pub fn parse(source: &Value) -> Result<Self> {
        let top = Place { value: source, path: String::new() };
        let version = top.get("version");
        if !version.value.is_null() && version.text()? != VERSION.to_string() {
            return Err(version.error(format!("this release reads version {VERSION}"), "upgrade kubectl-nodeagent"));
        }
        top.allow(&["version", "groupBy", "bands", "container", "containers", "groups", "kubescape"], &RULE_KEYS)?;
        let group = |(name, place): (String, Place)| {
            if !is_label_value(&name) {
                return Err(place.error("not a label value", "name the group as `groups` does"));
            }
            place.allow(&["allocatable", "containers"], &RULE_KEYS)?;
            Ok((
                name,
                GroupSettings { allocatable: place.get("allocatable").optional(Place::basis)?, layer: place.layer()? },
            ))
        };
        Ok(Self {
            source: if source.is_null() { Map::new().into() } else { source.clone() },
            grouping: top.grouping()?,
            container: top.get("container").optional(Place::text)?,
            everywhere: top.layer()?,
            groups: top.get("groups").entries()?.into_iter().map(group).collect::<Result<_>>()?,
        })
    }
}

/// Merges flags, given in the file's format, into `source` so that each wins over every part of it.
pub fn with_flags(mut source: Value, flags: &Value) -> Value {
    for key in ["requests", "limits", "min", "max"] {
        for resource in flags[key].as_object().into_iter().flat_map(Map::keys) {
            forget(&mut source, key, resource);
        }
    }
    // Bands belong to the label that they were written for.
    if flags["groupBy"].is_string() && flags["groupBy"] != *source.at(&["groupBy"]) {
        source.take_at(&["bands"]);
    }
    if let (Some(chosen), Some(Value::Object(containers))) = (flags["container"].as_str(), source.get_mut("containers"))
    {
        containers.retain(|name, _| name == chosen);
    }
    json_patch::merge(&mut source, flags);
    source
}

fn forget(value: &mut Value, key: &str, resource: &str) {
    value.take_at(&[key, resource]);
    value.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(|inner| forget(inner, key, resource));
}

/// A value with the keys that lead to it, for errors.
struct Place<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Place<'a> {
    fn get(&self, key: &str) -> Self {
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        Self { value: &self.value[key], path }
    }

    fn error(&self, what: impl std::fmt::Display, hint: impl Into<String>) -> anyhow::Error {
        problem(if self.path.is_empty() { what.to_string() } else { format!("{}: {what}", self.path) }, hint)
    }

    fn entries(&self) -> Result<Vec<(String, Self)>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => Ok(map.keys().map(|key| (key.clone(), self.get(key))).collect()),
            _ => Err(self.error("expected keys with values", "write `key: value` on each line, such as `cpu: 2%`")),
        }
    }

    fn allow(&self, own: &[&str], shared: &[&str]) -> Result<()> {
        let known = [own, shared].concat();
        let Some((key, place)) = self.entries()?.into_iter().find(|(key, _)| !known.contains(&key.as_str())) else {
            return Ok(());
        };
        let meant = closest(&key, known.iter().copied()).map(|meant| format!("did you mean `{meant}`?"));
        Err(place.error("unknown key", meant.unwrap_or_else(|| format!("the keys here are {}", known.join(", ")))))
    }

    fn optional<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Option<T>> {
        (!self.value.is_null()).then(|| read(self)).transpose()
    }

    fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(self.error("expected one value", "write it after the colon, such as `2%` or `100Mi + 8Mi/core`")),
        }
    }

    fn parsed<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        parse(&self.text()?).map_err(|why| self.error(why, "correct that value"))
    }

    fn per_resource<T>(&self, parse: fn(&str, &str) -> Result<T, String>) -> Result<BTreeMap<String, T>> {
        self.allow(&SIZED_RESOURCES, &[])?;
        let entries = self.entries()?.into_iter();
        entries.map(|(resource, place)| Ok((resource.clone(), place.parsed(|text| parse(&resource, text))?))).collect()
    }

    fn side(&self, amounts: &str, bounds: &str) -> Result<Side> {
        let own = self.get(bounds);
        own.allow(&["min", "max"], &[])?;
        let bound = |key| {
            let mut shared = self.get(key).per_resource(amount::fixed)?;
            shared.extend(own.get(key).per_resource(amount::fixed)?);
            anyhow::Ok(shared)
        };
        Ok(Side { amounts: self.get(amounts).per_resource(Amount::parse)?, min: bound("min")?, max: bound("max")? })
    }

    fn rules(&self) -> Result<Rules> {
        Ok(Rules {
            requests: self.side("requests", "requestBounds")?,
            limits: self.side("limits", "limitBounds")?,
            go_mem_limit: self.get("goMemLimit").optional(|place| place.parsed(Share::parse))?,
        })
    }

    fn layer(&self) -> Result<Layer> {
        let container =
            |(name, place): (String, Self)| place.allow(&[], &RULE_KEYS).and_then(|()| Ok((name, place.rules()?)));
        let containers = self.get("containers").entries()?.into_iter().map(container).collect::<Result<_>>()?;
        Ok(Layer { rules: self.rules()?, containers })
    }

    fn basis(&self) -> Result<Basis> {
        self.allow(&SIZED_RESOURCES, &["pods"])?;
        let read =
            |resource: &str| self.get(resource).optional(|place| place.parsed(|text| amount::fixed(resource, text)));
        match (read("cpu")?, read("memory")?) {
            (Some(cpu), Some(memory)) => Ok(Basis { cpu, memory, pods: read("pods")?.unwrap_or(DEFAULT_POD_SLOTS) }),
            _ => {
                Err(self
                    .error("needs both cpu and memory", "give what `kubectl describe node` will show as Allocatable"))
            }
        }
    }

    fn grouping(&self) -> Result<Grouping> {
        let label = self.get("groupBy").optional(Self::text)?.unwrap_or_else(|| DEFAULT_GROUP_BY.to_owned());
        if !is_label_key(&label) {
            return Err(self.get("groupBy").error("not a label key", format!("write one like {DEFAULT_GROUP_BY}")));
        }
        let place = self.get("bands");
        let edges: Option<Vec<i64>> =
            if place.value.is_null() { Some(Vec::new()) } else { serde_json::from_value(place.value.clone()).ok() };
        let bands = edges
            .filter(|edges| edges.is_sorted_by(|a, b| a < b) && edges.iter().all(|edge| *edge > 0))
            .ok_or_else(|| place.error("expected whole numbers above 0, rising", "write them like [4, 16, 64]"))?;
        Ok(Grouping { label, bands })
    }
}
