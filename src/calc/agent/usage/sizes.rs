//! From a need to a request and a limit.

use std::ops::Range;

use super::agent::Agent;
use super::needs::{Basis, Need, Needs};
use super::nodes::{AgentNodes, Allotment};
use super::options::Options;
use super::readings;
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, PerResource};

/// A limit below this multiple of the peak is raised.
const SAFE_LIMIT: f64 = 1.15;
/// The container runtime itself needs some memory to start a container.
const LEAST_MEMORY_LIMIT: i64 = 32 * MEBIBYTE;
/// An earlier request is kept up to this multiple of the new one.
const STILL_GOOD: f64 = 1.3;

/// An agent's needs on its nodes, and the rules by which they become sizes.
pub struct Sizer<'a> {
    pub agent: &'a Agent,
    pub nodes: &'a AgentNodes<'a>,
    pub options: &'a Options,
    /// One for each container.
    pub needs: Vec<PerResource<Needs>>,
    pub is_guaranteed: bool,
}

/// Rounds up to a whole millicore or mebibyte, and large amounts to five or ten of them.
pub fn round_up(resource: &str, amount: f64) -> i64 {
    let unit = if resource == CPU { 1 } else { MEBIBYTE };
    let units = (amount / unit as f64 - 1e-6).ceil().clamp(1.0, 1e9) as u64;
    let step = match units {
        ..250 => 1,
        250..1000 => 5,
        _ => 10,
    };
    units.next_multiple_of(step) as i64 * unit
}

/// A difference in a request that is too small to restart a pod for.
pub fn negligible(resource: &str) -> i64 {
    if resource == CPU { 2 } else { 4 * MEBIBYTE }
}

/// Whether a request covers the need.
pub fn covers(request: Option<i64>, need: &Need) -> bool {
    request.unwrap_or(0) as f64 >= need.level
}

/// Whether a limit is far enough above the need. No limit always is.
pub fn is_safe(limit: Option<i64>, need: &Need) -> bool {
    limit.is_none_or(|limit| limit as f64 >= need.peak * SAFE_LIMIT)
}

impl<'a> Sizer<'a> {
    /// Looks only at these periods of the usage.
    pub fn new(
        agent: &'a Agent,
        usage: &AgentUsage,
        nodes: &'a AgentNodes<'a>,
        options: &'a Options,
        periods: Range<usize>,
    ) -> Self {
        let needs = agent.containers().enumerate().map(|(index, container)| {
            PerResource::from_fn(|resource| {
                let readings = readings::read(usage, nodes, (index, &container.name), resource, periods.clone());
                Needs::new(usage, nodes, readings, resource, options.min_hours)
            })
        });
        let mut specs =
            agent.installed.members.iter().map(|member| &member.template.spec).chain([&agent.original.template.spec]);
        Self {
            agent,
            nodes,
            options,
            needs: needs.collect(),
            is_guaranteed: specs.any(|spec| spec.qos_class() == "Guaranteed"),
        }
    }

    pub fn all_needs(&self) -> impl Iterator<Item = &Needs> {
        self.needs.iter().flat_map(|needs| [&needs.cpu, &needs.memory])
    }

    /// The most that any of these nodes gives the container now. There is no limit if one of them has none.
    pub fn current(&self, container: usize, resource: &str, group: &[usize]) -> Allotment {
        let live = group.iter().map(|node| &self.nodes.all[*node]).filter(|node| node.is_live);
        let most = live.map(|node| *node.current[container].get(resource)).reduce(|a, b| Allotment {
            request: a.request.max(b.request),
            limit: a.limit.zip(b.limit).map(|(a, b)| a.max(b)),
        });
        most.unwrap_or_default()
    }

    pub fn request_factor(&self, resource: &str) -> f64 {
        1.0 + self.options.margin.get(resource)
    }

    /// A new limit is this multiple of the peak. A limit reserves nothing, except in a Guaranteed pod.
    pub fn limit_factor(&self, resource: &str, basis: Basis) -> f64 {
        let is_certain = resource == MEMORY && basis == Basis::Measured;
        let factor: f64 = match (self.is_guaranteed, is_certain) {
            (true, true) => 1.25,
            (true, false) | (false, true) => 1.5,
            (false, false) => 2.0,
        };
        factor.max(self.request_factor(resource))
    }

    /// The size for a need, in a group that has `current` now. What is still good of `previous` stays.
    pub fn size(
        &self,
        (needs, resource): (&Needs, &str),
        need: Option<Need>,
        current: Allotment,
        previous: Option<Allotment>,
    ) -> Allotment {
        let Some(need) = need else { return previous.unwrap_or(current) };
        let is_near = |earlier: i64, new: i64| earlier as f64 <= new as f64 * STILL_GOOD + negligible(resource) as f64;
        let mut request = round_up(resource, need.level * self.request_factor(resource));
        if !needs.is_measured {
            request = request.max(current.request.unwrap_or(0));
        }
        let earlier_request = previous.and_then(|previous| previous.request);
        request = earlier_request
            .filter(|earlier| covers(Some(*earlier), &need) && is_near(*earlier, request))
            .unwrap_or(request);

        let least = if resource == MEMORY { LEAST_MEMORY_LIMIT } else { 0 };
        let wanted = round_up(resource, need.peak * self.limit_factor(resource, need.basis)).max(least).max(request);
        let may_lower = self.options.lowers_limits && needs.is_measured;
        let is_good = |limit: &i64| {
            let is_tight_enough = if may_lower { is_near(*limit, wanted) } else { Some(*limit) >= current.limit };
            is_safe(Some(*limit), &need) && (*limit >= request || self.is_guaranteed) && is_tight_enough
        };
        let earlier_limit = previous.and_then(|previous| previous.limit);
        let has_limit = current.limit.or(earlier_limit).is_some()
            || self.is_guaranteed
            || self.options.adds_limits && resource == MEMORY && needs.is_measured;
        let new = if may_lower { wanted } else { wanted.max(current.limit.unwrap_or(0)) };
        let limit = has_limit.then(|| earlier_limit.into_iter().chain(current.limit).find(is_good).unwrap_or(new));
        Allotment { request: if self.is_guaranteed { limit } else { Some(request) }, limit }
    }
}
