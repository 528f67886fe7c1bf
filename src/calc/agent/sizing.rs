//! From rules and a node's allocatable to a container's requests and limits.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::amount::{Amount, Basis, Formula, SIZED_RESOURCES, Share};
use super::settings::{Rules, Settings, Side};
use crate::error::{closest, problem};
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::{Quantity, exact};
use crate::model::resources::{CPU, MEMORY, Requirements, Resources};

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

/// CPU and memory only. One that is absent here is absent from the container.
#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub container: String,
    pub resources: Requirements,
    pub bounds: Bounds,
    /// Such as `1222MiB`, if the memory limit was sized.
    pub go_mem_limit: Option<String>,
}

/// What is being sized.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Pod {
        spec: &'a PodSpec,
        default_container: &'a str,
    },
    /// A template, or no agent at all: every amount is wanted.
    Unknown,
}

/// `place` is for errors, such as `group m5.large`.
pub fn sizes(
    settings: &Settings,
    subject: Subject,
    group: Option<&str>,
    basis: &Basis,
    place: &str,
) -> Result<Vec<Size>> {
    let default = if let Subject::Pod { default_container, .. } = subject { default_container } else { "" };
    let size = |(name, rules): (String, Rules)| {
        let container = match subject {
            Subject::Pod { spec, .. } => Some(&find_container(spec, &name)?.resources),
            Subject::Unknown => None,
        };
        let whose = if name.is_empty() { place.to_owned() } else { format!("container {name} in {place}") };
        size(name, &rules, container, basis, &whose)
    };
    settings.rules_for(group, default).into_iter().map(size).collect()
}

fn find_container<'a>(spec: &'a PodSpec, name: &str) -> Result<&'a Container> {
    spec.container(name).ok_or_else(|| {
        let names = || spec.containers.iter().chain(&spec.init_containers).map(|container| container.name.as_str());
        let listed = || format!("the containers are {}", names().collect::<Vec<_>>().join(", "));
        let hint = closest(name, names()).map_or_else(listed, |meant| format!("did you mean {meant}?"));
        problem(format!("there is no container named {name:?}"), hint)
    })
}

fn size(container: String, rules: &Rules, written: Option<&Requirements>, basis: &Basis, whose: &str) -> Result<Size> {
    let mut size =
        Size { container, resources: Requirements::default(), bounds: Bounds::default(), go_mem_limit: None };
    for resource in SIZED_RESOURCES {
        let own = |pick: fn(&Requirements) -> &Resources| Some(pick(written?).get(resource)?.amount(resource));
        let (own_request, own_limit) = (own(|own| &own.requests), own(|own| &own.limits));
        let default_limit = (written.is_none() || own_limit.is_some()).then_some(DEFAULT_LIMIT);
        let request = amount(&rules.requests, resource, Some(DEFAULT_REQUEST), own_request, basis)?;
        let limit = amount(&rules.limits, resource, default_limit, own_limit, basis)?;
        if let Some((request, limit)) =
            request.as_ref().zip(limit.as_ref()).filter(|(request, limit)| request.value > limit.value)
        {
            let (request, limit) = (exact(resource, request.value), exact(resource, limit.value));
            return Err(problem(
                format!("{whose} would request {request} of {resource}, above its limit of {limit}"),
                "raise --limits, or lower --requests, --min or --max",
            ));
        }
        if let Some(unrounded) = limit.as_ref().and_then(|limit| limit.unrounded).filter(|_| resource == MEMORY) {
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

struct Sized {
    value: i64,
    /// Before memory is floored to a mebibyte. None if the manifest's value was kept.
    unrounded: Option<i64>,
    bound: Option<Bound>,
}

fn amount(
    side: &Side,
    resource: &str,
    default: Option<Share>,
    written: Option<i64>,
    basis: &Basis,
) -> Result<Option<Sized>> {
    let default = default.map_or(Amount::None, |share| Amount::Formula(Formula::share(share)));
    let formula = match side.amounts.get(resource).unwrap_or(&default) {
        Amount::Formula(formula) => formula,
        Amount::Keep => return Ok(written.map(|value| Sized { value, unrounded: None, bound: None })),
        Amount::None => return Ok(None),
    };
    let (default_min, default_max) = default_bounds(resource);
    let (min, max) = match (side.min.get(resource).copied(), side.max.get(resource).copied()) {
        (Some(min), Some(max)) if min > max => {
            let message = format!(
                "the {resource} minimum {} is above the maximum {}",
                exact(resource, min),
                exact(resource, max)
            );
            return Err(problem(message, "lower --min or raise --max"));
        }
        // A bound that the user gave wins over the other one's default.
        (min, max) => {
            (min.unwrap_or(default_min.min(max.unwrap_or(i64::MAX))), max.unwrap_or(default_max.max(min.unwrap_or(0))))
        }
    };
    let wanted = formula.evaluate(resource, basis);
    let bound = (wanted < min).then_some(Bound::Min).or((wanted > max).then_some(Bound::Max));
    let clamped = wanted.clamp(min, max);
    let floors = resource == MEMORY && bound.is_none() && !formula.is_fixed();
    let value = if floors { (clamped / MEBIBYTE * MEBIBYTE).max(min) } else { clamped };
    Ok(Some(Sized { value, unrounded: Some(clamped), bound }))
}
