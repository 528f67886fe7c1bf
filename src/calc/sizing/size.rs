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

const MEBIBYTE: i64 = 1 << 20;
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
        sizes.push(size(name, &container_rules, written, allocatable, &place)?);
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

/// `written` is what the manifest says.
fn size(
    container: String,
    rules: &ContainerRules,
    written: Option<&Requirements>,
    allocatable: &Allocatable,
    place: &str,
) -> Result<Size> {
    let mut size =
        Size { container, resources: Requirements::default(), bounds: Bounds::default(), go_mem_limit: None };
    for resource in SIZED_RESOURCES {
        let written_request = written.and_then(|written| written.requests.get(resource));
        let written_limit = written.and_then(|written| written.limits.get(resource));
        // By default, a limit is sized only if the manifest has one.
        let share = |share| Amount::Formula(Formula::share(share));
        let default_limit =
            if written.is_none() || written_limit.is_some() { share(DEFAULT_LIMIT) } else { Amount::None };
        let defaults = |amount| match rules.is_exact {
            true => Defaults { amount: Amount::Keep, bounds: (0, i64::MAX) },
            false => Defaults { amount, bounds: default_bounds(resource) },
        };
        let request =
            amount(&rules.requests, resource, defaults(share(DEFAULT_REQUEST)), written_request, allocatable)?;
        let limit = amount(&rules.limits, resource, defaults(default_limit), written_limit, allocatable)?;
        if let (Some(request), Some(limit)) = (&request, &limit)
            && request.value > limit.value
        {
            let (request, limit) = (exact(resource, request.value), exact(resource, limit.value));
            return Err(problem(
                format!("{place} would request {request} of {resource}, above its limit of {limit}"),
                "raise --limits, or lower --requests, --min or --max",
            ));
        }
        let is_as_written =
            limit.as_ref().map(|limit| limit.value) == written_limit.map(|limit| limit.amount(resource));
        let keeps_go_mem_limit = rules.is_exact && rules.go_mem_limit.is_none() && is_as_written;
        if let Some(unrounded) = limit.as_ref().and_then(|limit| limit.unrounded)
            && resource == MEMORY
            && !keeps_go_mem_limit
        {
            let share = rules.go_mem_limit.unwrap_or(DEFAULT_GO_MEM_LIMIT);
            size.go_mem_limit = Some(format!("{}MiB", share.of(unrounded) / MEBIBYTE));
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

struct SizedAmount {
    value: i64,
    /// The value before memory is rounded down to a mebibyte. `None` if the manifest's value was kept.
    unrounded: Option<i64>,
    bound: Option<Bound>,
}

/// What applies where the rules say nothing.
struct Defaults {
    amount: Amount,
    bounds: (i64, i64),
}

fn amount(
    rules: &ResourceRules,
    resource: &str,
    defaults: Defaults,
    written: Option<Quantity>,
    allocatable: &Allocatable,
) -> Result<Option<SizedAmount>> {
    let formula = match rules.amounts.get(resource).unwrap_or(&defaults.amount) {
        Amount::Formula(formula) => formula,
        Amount::Keep => {
            return Ok(written.map(|written| SizedAmount {
                value: written.amount(resource),
                unrounded: None,
                bound: None,
            }));
        }
        Amount::None => return Ok(None),
    };
    let (default_min, default_max) = defaults.bounds;
    let (min, max) = match (rules.min.get(resource).copied(), rules.max.get(resource).copied()) {
        (Some(min), Some(max)) if min > max => {
            let message = format!(
                "the {resource} minimum {} is above the maximum {}",
                exact(resource, min),
                exact(resource, max)
            );
            return Err(problem(message, "lower --min or raise --max"));
        }
        // If the user gave only one bound, the default for the other gives way to it.
        (min, max) => {
            (min.unwrap_or(default_min.min(max.unwrap_or(i64::MAX))), max.unwrap_or(default_max.max(min.unwrap_or(0))))
        }
    };
    let wanted = formula.evaluate(resource, allocatable);
    let bound = (wanted < min).then_some(Bound::Min).or((wanted > max).then_some(Bound::Max));
    let clamped = wanted.clamp(min, max);
    let floors = resource == MEMORY && bound.is_none() && !formula.is_fixed();
    let value = if floors { (clamped / MEBIBYTE * MEBIBYTE).max(min) } else { clamped };
    Ok(Some(SizedAmount { value, unrounded: Some(clamped), bound }))
}
