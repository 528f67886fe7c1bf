//! Writes chosen sizes as a config.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::agent::Agent;
use super::fit::{Line, Scale};
use super::layout::Layout;
use super::needs::Basis;
use super::nodes::{Allotment, pod_size};
use super::options::Options;
use super::previous::section_of;
use super::sizes::{Sizer, round_up};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::config::{self, VERSION};
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::model::object::Json;
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::CPU;

/// The line in the syntax of an amount, such as `120Mi + 14.5Mi/core`. It never comes out below the line.
pub fn formula(resource: &str, line: Line) -> String {
    let up = |value: f64, decimals: i32| (value * 10f64.powi(decimals)).ceil() / 10f64.powi(decimals);
    // The rate has three significant digits, and at most four decimals.
    let rate = |value: f64| up(value, (2 - value.log10().floor() as i32).clamp(0, 4));
    let growth = match line.scale {
        Scale::Cores if resource == CPU => format!("{}m/core", rate(line.rate)),
        Scale::Cores => format!("{}Mi/core", rate(line.rate / MEBIBYTE as f64)),
        Scale::NodeMemory => format!("{}%", rate(line.rate * 100.0).min(100.0)),
    };
    format!("{} + {growth}", exact(resource, round_up(resource, line.base)))
}

/// The request for a node of any size, if the container's usage grows with the node.
pub fn request_line(sizer: &Sizer, container: usize, resource: &str) -> Option<Line> {
    let fit = sizer.needs[container].get(resource).fit.as_ref()?;
    Some(fit.line.times(fit.cover * sizer.request_factor(resource)))
}

/// The agent's section. Each container has rules for types that join later, and each group has what differs from them.
pub fn write(sizer: &Sizer, layout: &Layout) -> Value {
    let mut section = match &layout.grouping {
        None => json!({"split": false}),
        Some(grouping) if grouping.bands.is_empty() => json!({"groupBy": grouping.label}),
        Some(grouping) => json!({"groupBy": grouping.label, "bands": grouping.bands}),
    };
    let written = pod_size(sizer.agent, &sizer.agent.original.template.spec);
    let groups = || layout.groups.iter().filter(|group| layout.grouping.is_none() || group.key.is_some());
    for (index, container) in sizer.agent.containers().enumerate() {
        let name = container.name.as_str();
        *section.make(&["containers", name]) = json!({});
        for resource in SIZED_RESOURCES {
            let text = |amount: Option<i64>| amount.map_or("none".to_owned(), |amount| exact(resource, amount));
            let sizes = || groups().map(|group| *group.size[index].get(resource));
            let has_limit = sizes().all(|size| size.limit.is_some());
            let most = Allotment {
                request: sizes().filter_map(|size| size.request).max(),
                limit: sizes().filter_map(|size| size.limit).max().filter(|_| has_limit),
            };
            let line = request_line(sizer, index, resource).filter(|_| layout.grouping.is_some());
            let mut set = |path: &[&str], value: String| {
                *section.make(&[&["containers", name], path, &[resource]].concat()) = value.into()
            };
            let (request, limit) = match line {
                Some(line) => {
                    let factor = sizer.limit_factor(resource, Basis::Estimated) / sizer.request_factor(resource);
                    let limit = has_limit.then(|| formula(resource, line.times(factor)));
                    // This keeps a later type from getting a lower limit than any node has now.
                    if let Some(least) = sizes().filter_map(|size| size.limit).min().filter(|_| has_limit) {
                        set(if sizer.is_guaranteed { &["min"] } else { &["limitBounds", "min"] }, text(Some(least)));
                    }
                    let request =
                        limit.clone().filter(|_| sizer.is_guaranteed).unwrap_or_else(|| formula(resource, line));
                    (request, limit.unwrap_or(text(None)))
                }
                None => (text(most.request), text(most.limit)),
            };
            // What is not named stays as the manifest has it.
            let written = written[index].get(resource);
            if request != text(written.request) || limit != text(written.limit) {
                set(&["requests"], request.clone());
            }
            // A limit of zero means none, but the server refuses any request above it.
            if limit != text(written.limit) || container.resources.limits.get(resource) == Some(Quantity::ZERO) {
                set(&["limits"], limit.clone());
            }
            for group in groups() {
                let (Some(key), size) = (&group.key, group.size[index].get(resource)) else { continue };
                for (side, own, shared) in [("requests", size.request, &request), ("limits", size.limit, &limit)] {
                    if text(own) != *shared {
                        *section.make(&["groups", &key.label(), "containers", name, side, resource]) = text(own).into();
                    }
                }
            }
        }
    }
    section
}

/// The keys that say nothing about sizes, and so stay when the sizes change.
const LASTING_KEYS: [&str; 3] = ["via", "goMemLimit", "skip"];

/// Copies those keys from an agent's previous rules. Returns a warning if the rules had a maximum, which does not stay.
pub fn carry_over(previous: &Value, section: &mut Value) -> Option<String> {
    for (key, value) in LASTING_KEYS.iter().filter_map(|key| Some((key, previous.get(key)?))) {
        *section.make(&[key]) = value.clone();
    }
    for (name, container) in previous["containers"].as_object().into_iter().flatten() {
        if let Some(share) = container.get("goMemLimit").filter(|_| section["containers"].get(name).is_some()) {
            *section.make(&["containers", name, "goMemLimit"]) = share.clone();
        }
    }
    has_key(previous, "max").then(|| "its previous rules have a `max`, which the new sizes do not keep to".to_owned())
}

fn has_key(value: &Value, key: &str) -> bool {
    value.as_object().into_iter().flatten().any(|(name, inner)| name == key || has_key(inner, key))
}

/// A warning if the top level of the previous config has rules, which the new one lacks.
pub fn dropped_top_level(previous: &Value) -> Option<String> {
    let is_kept = |key: &str| LASTING_KEYS.contains(&key) || ["version", "agents", "exact"].contains(&key);
    let mut dropped: Vec<&str> = previous.as_object()?.keys().map(String::as_str).filter(|key| !is_kept(key)).collect();
    dropped.extend((previous["exact"] != true && previous["skip"] != true).then_some("the default sizes"));
    (!dropped.is_empty()).then(|| {
        format!(
            "the new config drops the top-level rules ({}), so it leaves alone any agent without a section",
            dropped.join(", ")
        )
    })
}

/// An agent's rules as a section of an exact config.
pub fn from_rules(document: &Value) -> Value {
    let mut section = document.clone();
    section.take_at(&["version"]);
    if section.take_at(&["exact"]) != Some(true.into()) {
        *section.make(&["exact"]) = false.into();
    }
    section
}

/// The whole config. Sections of the previous one that are about other agents stay in it.
///
/// An agent is named with its namespace only if `is_qualified`, so that the file also serves a chart that names none.
pub fn config<'a>(
    sections: impl Iterator<Item = (&'a Agent, Option<&'a Value>)>,
    is_qualified: bool,
    options: &Options,
) -> Value {
    let (mut agents, mut replaced) = (Map::new(), BTreeSet::new());
    for (agent, section) in sections {
        let earlier = options.previous.as_ref().and_then(|previous| section_of(previous, agent)).map(|(key, _)| key);
        let qualified = format!("{}/{}", agent.namespace, agent.name());
        let key =
            if is_qualified || earlier.as_ref() == Some(&qualified) { qualified } else { agent.name().to_owned() };
        replaced.extend(earlier);
        agents.extend(section.map(|section| (key, section.clone())));
    }
    if let Some(previous) = &options.previous {
        for key in previous["agents"].as_object().into_iter().flat_map(Map::keys).filter(|key| !replaced.contains(*key))
        {
            let (namespace, name) = key.split_once('/').unwrap_or(("", key));
            agents.insert(key.clone(), from_rules(&config::for_agent(previous, namespace, name)));
        }
    }
    let mut config = json!({"version": VERSION, "exact": true, "agents": agents});
    for (key, value) in LASTING_KEYS.iter().filter_map(|key| Some((key, options.previous.as_ref()?.get(key)?))) {
        *config.make(&[key]) = value.clone();
    }
    config
}
