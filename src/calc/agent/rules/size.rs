//! From rules and a node's allocatable to a container's requests and limits.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::amount::{Allocatable, Amount, BoundAmount, Formula, SIZED_RESOURCES, Share};
use super::config::{ContainerRules, ResourceRules};
use super::defaults::Defaults;
use super::resolved::{ContainerNames, Rules};
use crate::error::{closest, problem};
use crate::model::node::Node;
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::{MEMORY, Requirements};

pub const MEBIBYTE: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Min,
    Max,
}

/// Which bound decided each amount, where one did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Bounds {
    pub requests: BTreeMap<&'static str, Bound>,
    pub limits: BTreeMap<&'static str, Bound>,
}

/// An amount that the user gave, and that a bound of the preset has replaced.
#[derive(Clone, Debug, PartialEq)]
pub struct Overridden {
    pub resource: &'static str,
    /// `request` or `limit`.
    pub field: &'static str,
    pub bound: Bound,
    pub asked: i64,
    pub given: i64,
}

/// The CPU and memory of one container. A request or limit that is absent here is removed from the container.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Size {
    pub container: String,
    pub resources: Requirements,
    pub bounds: Bounds,
    pub overridden: Vec<Overridden>,
    /// Such as `1222MiB`, if the memory limit was sized.
    pub go_mem_limit: Option<String>,
}

#[derive(Clone, Copy)]
pub struct PodToSize<'a> {
    pub spec: &'a PodSpec,
    pub names: &'a ContainerNames,
}

/// Sizes each container that the rules name. `place` is for error messages, such as `group m5.large`.
///
/// There is no `pod` for a template, or for `groups` without an agent. Every request and limit is then calculated.
pub fn sizes(
    rules: &Rules,
    pod: Option<PodToSize>,
    group: Option<&str>,
    allocatable: &Allocatable,
    place: &str,
) -> Result<Vec<Size>> {
    let mut sizes = Vec::new();
    for (name, container_rules) in rules.containers(group, pod.map_or(&ContainerNames::default(), |pod| pod.names)) {
        let written = pod.map(|pod| find_container(pod.spec, &name)).transpose()?.map(|container| &container.resources);
        let place = if name.is_empty() { place.to_owned() } else { format!("container {name} in {place}") };
        let size = size(name, &container_rules, written, allocatable)?;
        if let Some((resource, request, limit)) = request_above_limit(&size) {
            let (request, limit) = (request.to_text(resource), limit.to_text(resource));
            return Err(problem(
                format!("{place} would request {request} of {resource}, above its limit of {limit}"),
                "raise --limits, or lower --requests, --min or --max",
            ));
        }
        sizes.push(size);
    }
    Ok(sizes)
}

/// A running pod may have been sized already, so an amount that builds on the manifest's value must not build on the
/// pod's. Returns `running` with those values put back.
pub fn with_written_bases(
    rules: &Rules,
    running: PodToSize,
    written: &PodSpec,
    group: Option<&str>,
) -> Result<PodSpec> {
    let mut spec = running.spec.clone();
    for (name, rules) in rules.containers(group, running.names) {
        let container = spec.containers.iter_mut().chain(&mut spec.init_containers).find(|found| found.name == name);
        let Some((container, written)) = container.zip(written.container(&name)) else { continue };
        let (Requirements { requests, limits }, written) = (&mut container.resources, &written.resources);
        for resource in SIZED_RESOURCES {
            for (rule, amounts, base) in [
                (
                    AmountRule::for_request(&rules, resource)?,
                    &mut *requests,
                    written.defaulted_requests().get(resource),
                ),
                (AmountRule::for_limit(&rules, resource)?, &mut *limits, written.limits.get(resource)),
            ] {
                let AmountRule::Formula { formula, range, .. } = rule else { continue };
                if formula.adds_to_written {
                    amounts.set(resource, base.unwrap_or_default());
                } else if let Some(base) = base.filter(|_| range.is_written_the_min || range.is_written_the_max) {
                    amounts.set(resource, base);
                }
            }
        }
    }
    Ok(spec)
}

fn find_container<'a>(spec: &'a PodSpec, name: &str) -> Result<&'a Container> {
    spec.container(name).ok_or_else(|| {
        let names = || spec.containers.iter().chain(&spec.init_containers).map(|container| container.name.as_str());
        let listed = || format!("the containers are {}", names().collect::<Vec<_>>().join(", "));
        let hint = closest(name, names()).map_or_else(listed, |meant| format!("did you mean {meant}?"));
        problem(format!("there is no container named {name:?}"), hint)
    })
}

/// Like [`sizes`], but as a policy sizes a pod on this node: it passes over a container that the pod lacks, and lowers
/// a request to its limit. There are none for a node that has not reported yet.
pub fn sizes_at_admission(rules: &Rules, pod: PodToSize, node: &Node) -> Result<Vec<Size>> {
    let Some(allocatable) = &Allocatable::of(node) else { return Ok(Vec::new()) };
    let group = rules.grouping.key_of(node).map(|key| key.label());
    let mut sizes = Vec::new();
    for (name, container_rules) in rules.containers(group.as_deref(), pod.names) {
        let Some(written) = pod.spec.container(&name) else { continue };
        let mut size = size(name, &container_rules, Some(&written.resources), allocatable)?;
        while let Some((resource, _, limit)) = request_above_limit(&size) {
            size.resources.requests.set(resource, limit);
        }
        sizes.push(size);
    }
    Ok(sizes)
}

/// The first resource whose request is above its limit, with the two.
fn request_above_limit(size: &Size) -> Option<(&'static str, Quantity, Quantity)> {
    let both =
        |resource| Some((resource, size.resources.requests.get(resource)?, size.resources.limits.get(resource)?));
    SIZED_RESOURCES.into_iter().filter_map(both).find(|(_, request, limit)| request > limit)
}

/// `written` is what the manifest says.
fn size(
    container: String,
    rules: &ContainerRules,
    written: Option<&Requirements>,
    allocatable: &Allocatable,
) -> Result<Size> {
    let mut size = Size { container, ..Size::default() };
    for resource in SIZED_RESOURCES {
        let written_limit = written.and_then(|written| written.limit(resource));
        let request_rule = AmountRule::for_request(rules, resource)?;
        let written_request = written.and_then(|written| match request_rule {
            AmountRule::Keep => written.requests.get(resource),
            _ => written.defaulted_requests().get(resource),
        });
        let written_request = written_request.map(|request| request.amount(resource));
        let request = request_rule.evaluate(resource, written_request, allocatable);
        let limit = match AmountRule::for_limit(rules, resource)? {
            AmountRule::Formula { only_if_written: true, .. } if written.is_some() && written_limit.is_none() => None,
            rule => rule.evaluate(resource, written_limit, allocatable),
        };
        let is_as_written = limit.as_ref().map(|limit| limit.value) == written_limit;
        if let Some(unrounded) = limit.as_ref().and_then(|limit| limit.unrounded)
            && resource == MEMORY
            && !(is_as_written && keeps_go_mem_limit_with_the_limit(rules))
        {
            size.go_mem_limit = Some(format!("{}MiB", go_mem_limit_share(rules).of(unrounded) / MEBIBYTE));
        }
        let Size { resources, bounds, overridden, .. } = &mut size;
        for (field, sized, rules, amounts, bounds) in [
            ("request", request, &rules.requests, &mut resources.requests, &mut bounds.requests),
            ("limit", limit, &rules.limits, &mut resources.limits, &mut bounds.limits),
        ] {
            let Some(SizedAmount { value, asked, bound, .. }) = sized else { continue };
            amounts.set(resource, Quantity::from_amount(resource, value));
            let Some(bound) = bound else { continue };
            bounds.insert(resource, bound);
            let is_default_bound = !if bound == Bound::Min { &rules.min } else { &rules.max }.contains_key(resource);
            if is_default_bound && rules.amounts.contains_key(resource) {
                overridden.push(Overridden { resource, field, bound, asked, given: value });
            }
        }
    }
    Ok(size)
}

pub fn go_mem_limit_share(rules: &ContainerRules) -> Share {
    rules.go_mem_limit.unwrap_or(rules.defaults.go_mem_limit)
}

/// Whether GOMEMLIMIT stays as it is written for as long as the memory limit does.
pub fn keeps_go_mem_limit_with_the_limit(rules: &ContainerRules) -> bool {
    !rules.has_preset && rules.go_mem_limit.is_none()
}

struct SizedAmount {
    value: i64,
    /// The formula's result, before any bound.
    asked: i64,
    /// The value before memory is rounded down to a mebibyte. `None` if the manifest's value was kept.
    unrounded: Option<i64>,
    bound: Option<Bound>,
}

/// The bounds of one request or limit.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub min: i64,
    pub max: i64,
    /// Whether the manifest's value is a bound as well. It wins over `min` and `max`.
    pub is_written_the_min: bool,
    pub is_written_the_max: bool,
}

/// How one request or limit is worked out, with every default filled in. A policy compiles the same rule to CEL.
#[derive(Clone, Copy, Debug)]
pub enum AmountRule {
    Keep,
    None,
    Formula {
        formula: Formula,
        range: Range,
        /// By default, a limit is sized only if the manifest has one.
        only_if_written: bool,
    },
}

impl AmountRule {
    pub fn for_request(rules: &ContainerRules, resource: &str) -> Result<Self> {
        Self::new(rules, &rules.requests, resource, rules.defaults.request, false)
    }

    pub fn for_limit(rules: &ContainerRules, resource: &str) -> Result<Self> {
        // No limit plus anything is still no limit.
        let only_if_written = match rules.limits.amounts.get(resource) {
            Some(Amount::Formula(formula)) => formula.adds_to_written,
            _ => true,
        };
        let mut rule = Self::new(rules, &rules.limits, resource, rules.defaults.limit, only_if_written)?;
        if let Self::Formula { range, .. } = &mut rule {
            range.is_written_the_min |= resource == MEMORY && rules.keeps_memory_limit;
        }
        Ok(rule)
    }

    /// Only a preset has a default `share` and default bounds. A sum that starts from the manifest has no such bounds.
    fn new(
        container: &ContainerRules,
        rules: &ResourceRules,
        resource: &str,
        share: Share,
        only_if_written: bool,
    ) -> Result<Self> {
        let (default, Defaults { min, max, .. }) = (container.has_preset.then_some(share), &container.defaults);
        let formula = match (rules.amounts.get(resource), default) {
            (Some(Amount::Formula(formula)), _) => *formula,
            (None, Some(share)) => Formula::share(share),
            (Some(Amount::Keep), _) | (None, None) => return Ok(Self::Keep),
            (Some(Amount::None), _) => return Ok(Self::None),
        };
        let has_defaults = default.is_some() && !formula.adds_to_written;
        let (default_min, default_max) =
            if has_defaults { (*min.get(resource), *max.get(resource)) } else { (0, i64::MAX) };
        let (given_min, given_max) = (rules.min.get(resource).copied(), rules.max.get(resource).copied());
        let fixed = |bound, open| if let BoundAmount::Fixed(amount) = bound { amount } else { open };
        let (min, max) = match (given_min.map(|min| fixed(min, 0)), given_max.map(|max| fixed(max, i64::MAX))) {
            (Some(min), Some(max)) if min > max => {
                let (min, max) = (exact(resource, min), exact(resource, max));
                let message = format!("the {resource} minimum {min} is above the maximum {max}");
                return Err(problem(message, "lower --min or raise --max"));
            }
            // If the user gave only one bound, the default for the other gives way to it.
            (min, max) => (
                min.unwrap_or(default_min.min(max.unwrap_or(i64::MAX))),
                max.unwrap_or(default_max.max(min.unwrap_or(0))),
            ),
        };
        let [is_written_the_min, is_written_the_max] =
            [given_min, given_max].map(|bound| bound == Some(BoundAmount::Keep));
        Ok(Self::Formula {
            formula,
            range: Range { min, max, is_written_the_min, is_written_the_max },
            only_if_written,
        })
    }

    fn evaluate(self, resource: &str, written: Option<i64>, allocatable: &Allocatable) -> Option<SizedAmount> {
        let (formula, range) = match self {
            Self::Formula { formula, range, .. } => (formula, range),
            Self::Keep => {
                return written.map(|value| SizedAmount { value, asked: value, unrounded: None, bound: None });
            }
            Self::None => return None,
        };
        let base = written.filter(|_| formula.adds_to_written).unwrap_or(0);
        let asked = formula.evaluate(resource, allocatable).saturating_add(base);
        let clamped = asked.clamp(range.min, range.max);
        let floors = resource == MEMORY && clamped == asked && !formula.is_fixed();
        let rounded = if floors { (clamped / MEBIBYTE * MEBIBYTE).max(range.min) } else { clamped };
        let within_written = |amount: i64| match written {
            Some(written) if range.is_written_the_min && amount < written => written,
            Some(written) if range.is_written_the_max && amount > written => written,
            _ => amount,
        };
        let unrounded = within_written(clamped);
        let bound = (asked < unrounded).then_some(Bound::Min).or((asked > unrounded).then_some(Bound::Max));
        Some(SizedAmount { value: within_written(rounded), asked, unrounded: Some(unrounded), bound })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::decode;

    #[test]
    fn an_amount_can_start_from_the_manifest_or_be_bounded_by_it() {
        let node = Allocatable { cpu: 8000, memory: 10_000 * MEBIBYTE, pods: 110 };
        let vendor = json!({"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"memory": "6Gi"}});
        let zero = json!({"limits": {"cpu": 0, "memory": 0}});
        let sum = json!({"cpu": "keep+1m/core", "memory": "2Mi/core + keep"});
        for (config, written, expected) in [
            (json!({"requests": sum, "limits": sum}), &vendor, "18m/56Mi -/6160Mi"),
            (json!({"requests": sum, "limits": sum}), &json!({}), "8m/16Mi -/-"),
            (json!({"requests": sum, "max": {"memory": "50Mi"}}), &vendor, "18m/50Mi -/50Mi"),
            (
                json!({"requests": {"cpu": "keep+5m"}, "limits": {"cpu": "1"}}),
                &json!({"limits": {"cpu": "20m"}}),
                "25m/200Mi 1/-",
            ),
            (json!({"min": {"memory": "keep"}}), &vendor, "160m/200Mi -/6Gi"),
            (json!({"min": {"cpu": "keep"}, "requests": {"cpu": "0.5%"}}), &vendor, "40m/200Mi -/500Mi"),
            (json!({"max": {"cpu": "keep"}}), &vendor, "10m/200Mi -/500Mi"),
            (json!({"max": {"cpu": "keep"}}), &json!({}), "160m/200Mi -/-"),
            (json!({}), &zero, "160m/200Mi -/-"),
            (json!({"limits": {"cpu": "keep"}}), &zero, "160m/200Mi -/-"),
        ] {
            let spec = decode(&json!({"containers": [{"name": "", "resources": written}]})).unwrap();
            let pod = PodToSize { spec: &spec, names: &ContainerNames::default() };
            let sized = &sizes(&Rules::with_preset(&config).unwrap(), Some(pod), None, &node, "").unwrap()[0].resources;
            assert_eq!(format!("{} {}", sized.requests.pair(), sized.limits.pair()), expected, "{config}");
        }
    }
}
