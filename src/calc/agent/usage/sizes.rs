//! From a need to a request and a limit.

use std::ops::Range;

use super::agent::Agent;
use super::causes::diagnosis::Diagnosis;
use super::needs::{Need, Needs};
use super::nodes::{AgentNodes, RequestAndLimit};
use super::options::Options;
use super::readings;
use super::report::Basis;
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::calc::inventory::limit_range::Allowed;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::PerResource;

/// A limit below this multiple of the peak is raised.
pub const SAFE_LIMIT: f64 = 1.15;
/// The container runtime itself needs some memory to start a container.
const LEAST_MEMORY_LIMIT: i64 = 32 * MEBIBYTE;
/// An earlier request is kept up to this multiple of the new one.
pub const STILL_GOOD: f64 = 1.3;

/// An agent's needs on its nodes, and the rules by which they become sizes.
pub struct Sizer<'a> {
    pub agent: &'a Agent,
    pub nodes: &'a AgentNodes<'a>,
    pub options: &'a Options,
    /// One for each container.
    pub diagnoses: &'a [Diagnosis<'a>],
    /// One for each container.
    pub needs: Vec<PerResource<Needs>>,
    pub is_guaranteed: bool,
    /// For each container, the request above which its pod would not fit on some node.
    pub most_requests: Vec<PerResource<Option<i64>>>,
}

pub fn unit(resource: &str) -> i64 {
    if resource == CPU { 1 } else { MEBIBYTE }
}

/// Rounds up to a whole millicore or mebibyte, and large amounts to five or ten of them.
pub fn round_up(resource: &str, amount: f64) -> i64 {
    let unit = unit(resource);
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

/// The least that a change must free on these nodes to be worth restarting every pod: 10m or 16Mi on each, or a core or
/// 4Gi on all.
pub fn worth_a_restart(resource: &str, nodes: usize) -> f64 {
    let (on_each, on_all) = if resource == CPU { (10, 1000) } else { (16 * MEBIBYTE, 4096 * MEBIBYTE) };
    (nodes as i64 * on_each).min(on_all).max(nodes as i64 * negligible(resource)) as f64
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
        nodes: &'a AgentNodes<'a>,
        diagnoses: &'a [Diagnosis<'a>],
        options: &'a Options,
        periods: Range<usize>,
    ) -> Self {
        let needs = diagnoses.iter().map(|Diagnosis { history, effects, .. }| {
            PerResource::from_fn(|resource| {
                let readings = readings::read(history, resource, periods.clone());
                Needs::new(history, effects.get(resource), readings, resource, options.min_hours)
            })
        });
        let mut specs =
            agent.installed.members.iter().map(|member| &member.template.spec).chain([&agent.original.template.spec]);
        Self {
            agent,
            nodes,
            options,
            diagnoses,
            needs: needs.collect(),
            is_guaranteed: specs.any(|spec| spec.qos_class() == "Guaranteed"),
            most_requests: vec![PerResource::default(); diagnoses.len()],
        }
    }

    pub fn all_needs(&self) -> impl Iterator<Item = &Needs> {
        self.needs.iter().flat_map(|needs| [&needs.cpu, &needs.memory])
    }

    /// The most that any of these nodes gives the container now. There is no limit if one of them has none.
    pub fn current(&self, container: usize, resource: &str, group: &[usize]) -> RequestAndLimit {
        let live = group.iter().map(|node| &self.nodes.all[*node]).filter(|node| node.is_live);
        let most = live.map(|node| *node.current[container].get(resource)).reduce(|a, b| RequestAndLimit {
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

    /// What the namespace's LimitRanges allow a container.
    pub fn allowed(&self, resource: &str) -> Allowed {
        Allowed::of(&self.agent.limit_ranges, resource, self.needs.len() == 1)
    }

    /// The size for a need, in a group that has `current` now. What is still good of `previous` stays.
    pub fn size(
        &self,
        (container, resource): (usize, &str),
        need: Option<Need>,
        current: RequestAndLimit,
        previous: Option<RequestAndLimit>,
    ) -> RequestAndLimit {
        let Some(need) = need else { return previous.unwrap_or(current) };
        let allowed = self.allowed(resource);
        let current = RequestAndLimit { limit: current.limit.or(allowed.default_limit), ..current };
        let choice = Choice { sizer: self, container, resource, need, current, previous: previous.unwrap_or_default() };
        let request = choice.request().min(self.most_requests[container].get(resource).unwrap_or(i64::MAX));
        let limit = choice.limit(request);
        // With a limit and no request, a container would ask for its limit.
        let request = Some(request).filter(|request| *request > 0).or(limit.map(|_| unit(resource)));
        let request = if self.is_guaranteed { limit } else { request };
        within(allowed, resource, RequestAndLimit { request, limit })
    }
}

/// The choice of one container's request and limit for one resource, in one group.
struct Choice<'a> {
    sizer: &'a Sizer<'a>,
    container: usize,
    resource: &'a str,
    need: Need,
    current: RequestAndLimit,
    previous: RequestAndLimit,
}

impl Choice<'_> {
    fn is_measured(&self) -> bool {
        self.sizer.needs[self.container].get(self.resource).is_measured
    }

    /// Whether an earlier amount is not so far above a new one that it should go.
    fn is_near(&self, earlier: i64, new: i64) -> bool {
        earlier as f64 <= new as f64 * STILL_GOOD + negligible(self.resource) as f64
    }

    fn request(&self) -> i64 {
        let Self { need, current, .. } = self;
        let covering = |usage: f64| round_up(self.resource, usage * self.sizer.request_factor(self.resource));
        let floor =
            current.request.filter(|_| need.keep.request_for_peak).map_or(0, |now| now.min(covering(need.peak)));
        let mut request = covering(need.level).max(floor);
        if need.keep.request && covers(current.request, need) {
            request = current.request.unwrap_or(request);
        } else if !self.is_measured() {
            request = request.max(current.request.unwrap_or(0));
        }
        let is_good = |earlier: &i64| {
            covers(Some(*earlier), need)
                && self.is_near(*earlier, request)
                && *earlier as f64 >= need.peak.min(floor as f64)
                && (!need.keep.request || Some(*earlier) >= current.request)
        };
        let request = self.previous.request.filter(is_good).unwrap_or(request);
        // A margin is no reason to raise a limit that should stay.
        current
            .limit
            .filter(|limit| need.keep.limit && is_safe(Some(*limit), need))
            .map_or(request, |limit| request.min(limit))
    }

    fn limit(&self, request: i64) -> Option<i64> {
        let Self { sizer, resource, need, current, previous, .. } = *self;
        let least = if resource == MEMORY { LEAST_MEMORY_LIMIT } else { 0 };
        let for_peak =
            |peak: f64| round_up(resource, peak * sizer.limit_factor(resource, need.basis)).max(least).max(request);
        let may_lower = sizer.options.lowers_limits && self.is_measured() && !need.keep.limit;
        let rollback = 1.0 + sizer.diagnoses[self.container].effects.get(resource).rollback;
        let floor =
            current.limit.map_or(0, |limit| if may_lower { limit.min(for_peak(need.peak * rollback)) } else { limit });
        let new = for_peak(need.peak).max(floor);
        let is_good = |limit: &i64| {
            let covers_rollback = Some(*limit) >= current.limit || *limit as f64 >= need.peak * rollback * SAFE_LIMIT;
            let is_tight_enough =
                if may_lower { self.is_near(*limit, new) && covers_rollback } else { Some(*limit) >= current.limit };
            is_safe(Some(*limit), &need) && (*limit >= request || sizer.is_guaranteed) && is_tight_enough
        };
        let has_limit = current.limit.or(previous.limit).is_some()
            || sizer.is_guaranteed
            || sizer.options.adds_limits && resource == MEMORY && self.is_measured() && !need.keep.limit;
        has_limit.then(|| previous.limit.into_iter().chain(current.limit).find(is_good).unwrap_or(new))
    }
}

/// The nearest size that a LimitRange allows.
fn within(allowed: Allowed, resource: &str, size: RequestAndLimit) -> RequestAndLimit {
    let clamp = |amount: i64| amount.max(allowed.min.unwrap_or(0)).min(allowed.max.unwrap_or(i64::MAX));
    let limit = size.limit.map(clamp);
    let for_ratio = limit.zip(allowed.ratio).map(|(limit, ratio)| round_up(resource, limit as f64 / ratio).min(limit));
    RequestAndLimit { request: size.request.map(clamp).max(for_ratio), limit }
}
