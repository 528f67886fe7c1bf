//! From rules and a node's allocatable to a container's requests and limits.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::amount::{Allocatable, Amount, Formula, SIZED_RESOURCES, Share};
use super::config::{ContainerRules, ResourceRules};
use super::rules::Rules;
use crate::error::{closest, problem};
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::{CPU, MEMORY, Requirements};

pub const MEBIBYTE: i64 = 1 << 20;
const DEFAULT_REQUEST: Share = Share::percent(2);
const DEFAULT_LIMIT: Share = Share::percent(5);
const DEFAULT_GO_MEM_LIMIT: Share = Share::percent(80);

fn default_bounds(resource: &str) -> (i64, i64) {
    if resource == CPU { (100, 2000) } else { (180 * MEBIBYTE, 4096 * MEBIBYTE) }
}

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

/// The CPU and memory of one container. A request or limit that is absent here is removed from the container.
#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub container: String,
    pub resources: Requirements,
    pub bounds: Bounds,
    /// Such as `1222MiB`, if the memory limit was sized.
    pub go_mem_limit: Option<String>,
}

#[derive(Clone, Copy)]
pub struct PodToSize<'a> {
    pub spec: &'a PodSpec,
    /// The container that is sized if the rules name none.
    pub default_container: &'a str,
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
    for (name, container_rules) in rules.containers(group, pod.map_or("", |pod| pod.default_container)) {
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

fn find_container<'a>(spec: &'a PodSpec, name: &str) -> Result<&'a Container> {
    spec.container(name).ok_or_else(|| {
        let names = || spec.containers.iter().chain(&spec.init_containers).map(|container| container.name.as_str());
        let listed = || format!("the containers are {}", names().collect::<Vec<_>>().join(", "));
        let hint = closest(name, names()).map_or_else(listed, |meant| format!("did you mean {meant}?"));
        problem(format!("there is no container named {name:?}"), hint)
    })
}

/// Like [`sizes`], but as a policy sizes a pod: it passes over a container that the pod lacks, and lowers a request
/// to its limit.
pub fn sizes_at_admission(
    rules: &Rules,
    pod: PodToSize,
    group: Option<&str>,
    allocatable: &Allocatable,
) -> Result<Vec<Size>> {
    let mut sizes = Vec::new();
    for (name, container_rules) in rules.containers(group, pod.default_container) {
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
    let mut size =
        Size { container, resources: Requirements::default(), bounds: Bounds::default(), go_mem_limit: None };
    for resource in SIZED_RESOURCES {
        let written_request = written.and_then(|written| written.requests.get(resource));
        let written_limit = written.and_then(|written| written.limits.get(resource));
        let request = AmountRule::for_request(rules, resource)?.evaluate(resource, written_request, allocatable);
        let limit = match AmountRule::for_limit(rules, resource)? {
            AmountRule::Formula { only_if_written: true, .. } if written.is_some() && written_limit.is_none() => None,
            rule => rule.evaluate(resource, written_limit, allocatable),
        };
        let is_as_written =
            limit.as_ref().map(|limit| limit.value) == written_limit.map(|limit| limit.amount(resource));
        if let Some(unrounded) = limit.as_ref().and_then(|limit| limit.unrounded)
            && resource == MEMORY
            && !(is_as_written && keeps_go_mem_limit_with_the_limit(rules))
        {
            size.go_mem_limit = Some(format!("{}MiB", go_mem_limit_share(rules).of(unrounded) / MEBIBYTE));
        }
        let Size { resources, bounds, .. } = &mut size;
        for (sized, amounts, bounds) in [
            (request, &mut resources.requests, &mut bounds.requests),
            (limit, &mut resources.limits, &mut bounds.limits),
        ] {
            let Some(sized) = sized else { continue };
            amounts.set(resource, Quantity::from_amount(resource, sized.value));
            bounds.extend(sized.bound.map(|bound| (resource, bound)));
        }
    }
    Ok(size)
}

pub fn go_mem_limit_share(rules: &ContainerRules) -> Share {
    rules.go_mem_limit.unwrap_or(DEFAULT_GO_MEM_LIMIT)
}

/// Whether GOMEMLIMIT stays as it is written for as long as the memory limit does.
pub fn keeps_go_mem_limit_with_the_limit(rules: &ContainerRules) -> bool {
    rules.is_exact && rules.go_mem_limit.is_none()
}

struct SizedAmount {
    value: i64,
    /// The value before memory is rounded down to a mebibyte. `None` if the manifest's value was kept.
    unrounded: Option<i64>,
    bound: Option<Bound>,
}

/// How one request or limit is worked out, with every default filled in. A policy compiles the same rule to CEL.
#[derive(Clone, Copy, Debug)]
pub enum AmountRule {
    Keep,
    None,
    Formula {
        formula: Formula,
        min: i64,
        max: i64,
        /// By default, a limit is sized only if the manifest has one.
        only_if_written: bool,
    },
}

impl AmountRule {
    pub fn for_request(rules: &ContainerRules, resource: &str) -> Result<Self> {
        Self::new(&rules.requests, resource, (!rules.is_exact).then_some(DEFAULT_REQUEST), false)
    }

    pub fn for_limit(rules: &ContainerRules, resource: &str) -> Result<Self> {
        let is_default = !rules.limits.amounts.contains_key(resource);
        Self::new(&rules.limits, resource, (!rules.is_exact).then_some(DEFAULT_LIMIT), is_default)
    }

    /// Exact rules have no `default`, and no default bounds either.
    fn new(rules: &ResourceRules, resource: &str, default: Option<Share>, only_if_written: bool) -> Result<Self> {
        let formula = match (rules.amounts.get(resource), default) {
            (Some(Amount::Formula(formula)), _) => *formula,
            (None, Some(share)) => Formula::share(share),
            (Some(Amount::Keep), _) | (None, None) => return Ok(Self::Keep),
            (Some(Amount::None), _) => return Ok(Self::None),
        };
        let (default_min, default_max) = if default.is_some() { default_bounds(resource) } else { (0, i64::MAX) };
        let (min, max) = match (rules.min.get(resource).copied(), rules.max.get(resource).copied()) {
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
        Ok(Self::Formula { formula, min, max, only_if_written })
    }

    fn evaluate(self, resource: &str, written: Option<Quantity>, allocatable: &Allocatable) -> Option<SizedAmount> {
        let (formula, min, max) = match self {
            Self::Formula { formula, min, max, .. } => (formula, min, max),
            Self::Keep => return Some(SizedAmount { value: written?.amount(resource), unrounded: None, bound: None }),
            Self::None => return None,
        };
        let wanted = formula.evaluate(resource, allocatable);
        let bound = (wanted < min).then_some(Bound::Min).or((wanted > max).then_some(Bound::Max));
        let clamped = wanted.clamp(min, max);
        let floors = resource == MEMORY && bound.is_none() && !formula.is_fixed();
        let value = if floors { (clamped / MEBIBYTE * MEBIBYTE).max(min) } else { clamped };
        Some(SizedAmount { value, unrounded: Some(clamped), bound })
    }
}
