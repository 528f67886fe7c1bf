//! One attempt to place a replacement. Upstream: `schedulePod`.

use std::fmt;

use rustc_hash::FxHashMap;

use super::affinity::AffinityCounts;
use super::amounts::Shortage;
use super::prepared::PreparedPod;
use super::scores;
use super::spread::SkewLimit;
use super::state::Scheduler;
use super::topology::NodeId;
use super::view::{ClusterView, Scenario};
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, PODS};

/// Why a node cannot take the pod. It is displayed as the rest of a sentence that starts with the node's name.
#[derive(Debug)]
pub enum Rejection<'a> {
    Unsuitable,
    HostPort(i32),
    Short(Shortage<'a>),
    Volume,
    Spread(&'a str),
    PodAffinity,
    PodAntiAffinity,
}

impl fmt::Display for Rejection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unsuitable => f.write_str("is cordoned, tainted or not selected"),
            Self::HostPort(number) => write!(f, "has host port {number} in use"),
            Self::Short(Shortage { resource: PODS, .. }) => f.write_str("is at its limit of pods"),
            Self::Short(Shortage { resource, free, needed }) => {
                let (free, needed) = (approximate(resource, free), approximate(resource, needed));
                write!(
                    f,
                    "has {free} {} free and a replica needs {needed}",
                    if resource == CPU { "CPU" } else { resource }
                )
            }
            Self::Volume => f.write_str("cannot reach its volume"),
            Self::Spread(key) => write!(f, "would break its spread over {key}"),
            Self::PodAffinity => f.write_str("does not meet its pod affinity"),
            Self::PodAntiAffinity => f.write_str("is ruled out by pod anti-affinity"),
        }
    }
}

pub struct Cycle<'a> {
    view: ClusterView<'a>,
    pod: &'a PreparedPod,
    ports_in_use: FxHashMap<NodeId, i32>,
    limits: Vec<SkewLimit<'a>>,
    affinity_counts: AffinityCounts<'a>,
}

impl<'a> Cycle<'a> {
    pub fn new(scheduler: &'a Scheduler, pod: &'a PreparedPod, scenario: Scenario<'a>) -> Self {
        let view = ClusterView::new(scheduler, scenario);
        let mut ports_in_use = FxHashMap::default();
        for (class, port) in &pod.port_holders {
            ports_in_use.extend(view.nodes_with_terminating(*class).map(|node| (node, *port)));
        }
        Self {
            ports_in_use,
            limits: pod.hard_spread.limits(&view),
            affinity_counts: pod.pod_affinity.affinity_counts(&view),
            view,
            pod,
        }
    }

    /// Runs the filter plugins of the default profile, in the same order.
    pub fn filter(&self, node: NodeId) -> Result<(), Rejection<'a>> {
        if !self.pod.eligibility.nodes[node].admitted {
            return Err(Rejection::Unsuitable);
        }
        if let Some(number) = self.ports_in_use.get(&node) {
            return Err(Rejection::HostPort(*number));
        }
        self.pod
            .amounts
            .fits(&self.view.scheduler.allocatable[node], self.view.requested(node))
            .map_err(Rejection::Short)?;
        if self.pod.reaches_volumes.as_ref().is_some_and(|reaches| !reaches[node]) {
            return Err(Rejection::Volume);
        }
        if let Some(limit) = self.limits.iter().find(|limit| !limit.allows(node)) {
            return Err(Rejection::Spread(&limit.counts.topology.key));
        }
        if !self.affinity_counts.satisfies_affinity(node) {
            return Err(Rejection::PodAffinity);
        }
        if self.affinity_counts.violates_anti_affinity(node) { Err(Rejection::PodAntiAffinity) } else { Ok(()) }
    }

    fn feasible(&self) -> Vec<NodeId> {
        (0..self.view.scheduler.nodes.len()).filter(|node| self.filter(*node).is_ok()).collect()
    }

    /// Returns every node that the scheduler might choose, best first. It breaks ties at random.
    pub fn targets(&self) -> Vec<NodeId> {
        let feasible = self.feasible();
        let totals = scores::totals(&scores::run_plugins(&self.view, self.pod, &feasible));
        self.view.scheduler.sampling.winners(&feasible, &totals)
    }

    /// Describes the score plugin that does most to put `winner` ahead of the best feasible node among `rivals`.
    /// Returns None if `winner` is not ahead.
    pub fn deciding_plugin(&self, winner: NodeId, rivals: &dyn Fn(NodeId) -> bool) -> Option<&'static str> {
        let feasible = self.feasible();
        let plugins = scores::run_plugins(&self.view, self.pod, &feasible);
        let totals = scores::totals(&plugins);
        let winner = feasible.binary_search(&winner).ok()?;
        let rival = (0..feasible.len()).filter(|index| rivals(feasible[*index])).max_by_key(|index| totals[*index])?;
        let deciding =
            plugins.iter().max_by_key(|plugin| plugin.weight * (plugin.scores[winner] - plugin.scores[rival]))?;
        (totals[winner] > totals[rival]).then_some(deciding.description)
    }
}
