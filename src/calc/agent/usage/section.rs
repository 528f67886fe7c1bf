//! Writes chosen sizes as a config.

use std::collections::BTreeMap;

use anyhow::{Error, Result};
use serde_json::json;

use super::agent::Agent;
use super::fit::{Line, Scale};
use super::layout::Layout;
use super::nodes::{RequestAndLimit, pod_size};
use super::options::Options;
use super::report::Basis;
use super::sizes::{SAFE_LIMIT, Sizer, round_up};
use crate::calc::agent::rules::amount::{Amount, SIZED_RESOURCES};
use crate::calc::agent::rules::config::{Config, Sizing};
use crate::calc::agent::rules::file::ConfigFile;
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::calc::agent::rules::spelled::Spelled;
use crate::model::object::is_default;
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::CPU;

/// The line in the syntax of an amount, such as `120Mi + 14.5Mi/core`. It never comes out below the line.
fn formula(resource: &str, line: Line) -> String {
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
fn request_line(sizer: &Sizer, container: usize, resource: &str) -> Option<Line> {
    let fit = sizer.needs[container].get(resource).fit.as_ref()?;
    Some(fit.line.times(fit.cover * sizer.request_factor(resource)))
}

/// The limit for a node of any size. A node without a history gets a wide margin, and it too may start or lead.
fn limit_line(sizer: &Sizer, container: usize, resource: &str, request: Line) -> Line {
    let effects = sizer.diagnoses[container].effects.get(resource);
    let factor = sizer.limit_factor(resource, Basis::Estimated).max(effects.starts.highest_factor() * SAFE_LIMIT);
    let line = request.times(factor / sizer.request_factor(resource));
    Line { base: line.base + effects.election * SAFE_LIMIT, ..line }
}

/// The request that a section gives a type of node that joins later, if it depends on the node.
pub fn written_formula(section: &Config, container: &str, resource: &str) -> Option<String> {
    let requests = &section.containers.get(container)?.sizing.requests;
    let is_formula = matches!(requests.get(resource)?, Amount::Formula(formula) if !formula.is_fixed());
    requests.spelling(resource).filter(|_| is_formula).map(str::to_owned)
}

/// The agent's section. Each container has rules for types that join later, and each group has what differs from them.
pub fn write(sizer: &Sizer, layout: &Layout) -> Result<Config> {
    let mut section = Config::default();
    match layout.grouping.clone() {
        None => section.split = Some(false),
        Some(grouping) => (section.group_by, section.bands) = (Some(grouping.label), grouping.bands),
    }
    let written = pod_size(sizer.agent, &sizer.agent.original.template.spec);
    let groups = || layout.groups.iter().filter(|group| layout.grouping.is_none() || group.key.is_some());
    for (index, container) in sizer.agent.containers().enumerate() {
        let name = container.name.as_str();
        let own = &mut section.containers.entry(name.to_owned()).or_default().sizing;
        for resource in SIZED_RESOURCES {
            let fixed = |amount: Option<i64>| Spelled::fixed(resource, amount);
            let sum = |line: Line| Spelled::parse(resource, &formula(resource, line)).map_err(Error::msg);
            let sizes = || groups().map(|group| *group.size[index].get(resource));
            let has_limit = sizes().all(|size| size.limit.is_some());
            let most = RequestAndLimit {
                request: sizes().filter_map(|size| size.request).max(),
                limit: sizes().filter_map(|size| size.limit).max().filter(|_| has_limit),
            };
            let line = request_line(sizer, index, resource).filter(|_| layout.grouping.is_some());
            // No bound can keep two formulas within a ratio, and a usage that follows the limit has none.
            let (allowed, effects) = (sizer.allowed(resource), sizer.diagnoses[index].effects.get(resource));
            let line = line.filter(|_| allowed.ratio.is_none() && effects.filled.is_empty());
            let (request, limit) = match line {
                Some(line) => {
                    let limit = has_limit.then(|| sum(limit_line(sizer, index, resource, line))).transpose()?;
                    for (bounds, amount) in [(&mut own.min, allowed.min), (&mut own.max, allowed.max)] {
                        *bounds.get_mut(resource) =
                            amount.map(|amount| Spelled::quantity(resource, amount)).transpose().map_err(Error::msg)?;
                    }
                    // This keeps a later type from getting a lower limit than any node has now.
                    if let Some(least) = sizes().filter_map(|size| size.limit).min().filter(|_| has_limit) {
                        let min = if sizer.is_guaranteed { &mut own.min } else { &mut own.limit_bounds.min };
                        min.set(resource, Spelled::quantity(resource, least).map_err(Error::msg)?);
                    }
                    let request = limit.clone().filter(|_| sizer.is_guaranteed).map_or_else(|| sum(line), Ok)?;
                    (request, limit.unwrap_or(fixed(None)))
                }
                None => (fixed(most.request), fixed(most.limit)),
            };
            // What is not named stays as the manifest has it.
            let written = written[index].get(resource);
            if request != fixed(written.request) || limit != fixed(written.limit) {
                own.requests.set(resource, request.clone());
            }
            // A limit of zero means none, but the server refuses any request above it.
            if limit != fixed(written.limit) || container.resources.limits.get(resource) == Some(Quantity::ZERO) {
                own.limits.set(resource, limit.clone());
            }
            for group in groups() {
                let (Some(key), size) = (&group.key, group.size[index].get(resource)) else { continue };
                let (own_request, own_limit) = (fixed(size.request), fixed(size.limit));
                if (&own_request, &own_limit) == (&request, &limit) {
                    continue;
                }
                let in_group = section.groups.entry(key.label()).or_default().make_section_for(name);
                *in_group.requests.get_mut(resource) = Some(own_request).filter(|own| *own != request);
                *in_group.limits.get_mut(resource) = Some(own_limit).filter(|own| *own != limit);
            }
        }
    }
    Ok(section)
}

/// A template has no amounts of its own, so the section gets those that stay. Its groups differ in more than size.
pub fn for_template(agent: &Agent, mut section: Config) -> Config {
    for (container, written) in agent.containers().zip(pod_size(agent, &agent.original.template.spec)) {
        let own = &mut section.containers.entry(container.name.clone()).or_default().sizing;
        for resource in SIZED_RESOURCES {
            let RequestAndLimit { request, limit } = *written.get(resource);
            own.requests.get_mut(resource).get_or_insert(Spelled::fixed(resource, request));
            own.limits.get_mut(resource).get_or_insert(Spelled::fixed(resource, limit));
        }
    }
    Config { split: None, container: vec![agent.original.container_names.default.clone()], ..section }
}

/// The keys that say nothing about sizes, and so stay when the sizes change.
fn lasting_keys(previous: &Config) -> Config {
    let sizing = Sizing { go_mem_limit: previous.sizing.go_mem_limit.clone(), ..Sizing::default() };
    Config {
        via: previous.via,
        skip: previous.skip,
        split: previous.split.filter(|split| !split),
        sizing,
        ..Config::default()
    }
}

/// Copies those keys from an agent's previous rules. Returns a warning if the rules had a maximum, which does not stay.
pub fn carry_over(previous: &Config, section: &mut Config) -> Option<String> {
    Config { via: section.via, skip: section.skip, sizing: section.sizing, .. } = lasting_keys(previous);
    for (name, container) in &mut section.containers {
        container.sizing.go_mem_limit = previous.containers.get(name).and_then(|own| own.sizing.go_mem_limit.clone());
    }
    let has_max = |sizing: &mut Sizing| {
        [&sizing.max, &sizing.request_bounds.max, &sizing.limit_bounds.max].into_iter().any(|max| !is_default(max))
    };
    let has_max = previous.clone().every_section().any(has_max) && !section.every_section().any(has_max);
    has_max.then(|| "its previous rules have a `max`, which the new sizes do not keep to".to_owned())
}

/// A warning if the top level of the previous config has rules, which the new one lacks.
pub fn dropped_top_level(previous: &ConfigFile) -> Option<String> {
    let top_level = &previous.top_level;
    let (written, kept) = (json!(top_level), json!(lasting_keys(top_level)));
    let keys = written.as_object()?.keys().map(String::as_str);
    let mut dropped: Vec<&str> = keys.filter(|key| kept.get(key).is_none() && *key != "preset").collect();
    dropped.extend((top_level.has_preset() && !top_level.skip).then_some("the preset"));
    (!dropped.is_empty()).then(|| {
        format!(
            "the new config drops the top-level rules ({}), so it leaves alone any agent without a section",
            dropped.join(", ")
        )
    })
}

/// The whole config. Sections of the previous one that are about other agents stay in it.
///
/// An agent is named with its namespace only if `is_qualified`, so that the file also serves a chart that names none.
pub fn config<'a>(
    sections: impl Iterator<Item = (&'a Agent, Option<&'a Config>)>,
    is_qualified: bool,
    options: &Options,
) -> ConfigFile {
    let previous = options.previous.clone().unwrap_or_default();
    let (mut kept, mut new) = (previous.sections.clone(), BTreeMap::new());
    for (agent, section) in sections {
        let earlier = previous.section_of(&agent.namespace, agent.name()).map(|(key, _)| key);
        let qualified = format!("{}/{}", agent.namespace, agent.name());
        let key = if is_qualified || earlier == Some(&qualified) { qualified } else { agent.name().to_owned() };
        kept.retain(|other, _| Some(other) != earlier);
        new.extend(section.map(|section| (key, section.clone())));
    }
    new.extend(kept);
    ConfigFile { top_level: lasting_keys(&previous.top_level), sections: new, skips_others: true, ..previous }
}
