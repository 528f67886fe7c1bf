//! One attempt to place a replacement. Upstream: `schedulePod`.

use std::fmt;

use rustc_hash::FxHashMap;

use super::affinity::Neighbours;
use super::amounts::{Amounts, Shortage};
use super::spread::Limit;
use super::state::CohortId;
use super::{Incoming, NodeId, Scheduler};
use crate::model::pod::Pod;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, PODS};

/// The instant at which the replacement is placed.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub evicted: &'a Pod,
    /// An evicted pod holds its room, ports and affinities while it shuts down, unless it has no grace period.
    pub evicted_lingers: bool,
    /// Whether the pods that were terminating or nominated on this node are absent by then.
    pub is_cleared: &'a dyn Fn(NodeId) -> bool,
}

/// The pods on the nodes at a [`Moment`].
pub(super) struct Scene<'a> {
    pub scheduler: &'a Scheduler<'a>,
    moment: Moment<'a>,
    evicted: Option<(CohortId, NodeId)>,
    /// What the evicted pod's node holds, if that pod is gone at once.
    vacated: Option<(NodeId, Amounts)>,
}

impl<'a> Scene<'a> {
    fn new(scheduler: &'a Scheduler, moment: Moment<'a>) -> Self {
        let mut scene = Self { scheduler, moment, evicted: scheduler.seat_of(moment.evicted), vacated: None };
        scene.vacated = scene.evicted.filter(|_| !moment.evicted_lingers).map(|(cohort, node)| {
            let mut held = scene.held(node).clone();
            held.remove(&scheduler.cohorts[cohort].amounts);
            (node, held)
        });
        scene
    }

    pub fn held(&self, node: NodeId) -> &Amounts {
        let (all, settled) = (&self.scheduler.held[node], &self.scheduler.held_by_settled[node]);
        match &self.vacated {
            Some((source, held)) if *source == node => held,
            _ if all.pods != settled.pods && (self.moment.is_cleared)(node) => settled,
            _ => all,
        }
    }

    fn evicted_from(&self, cohort: CohortId) -> Option<NodeId> {
        self.evicted.filter(|(own, _)| *own == cohort).map(|(_, node)| node)
    }

    /// The node of each pod that is not terminating.
    pub fn staying(&self, cohort: CohortId) -> impl Iterator<Item = NodeId> {
        let mut evicted = self.evicted_from(cohort);
        let settled = self.scheduler.cohorts[cohort].settled.iter().copied();
        settled.filter(move |node| evicted.take_if(|source| source == node).is_none())
    }

    /// The node of each pod, terminating or not.
    pub fn present(&self, cohort: CohortId) -> impl Iterator<Item = NodeId> {
        let passing = self.scheduler.cohorts[cohort].passing.iter().copied();
        let evicted = self.evicted_from(cohort).filter(|_| self.moment.evicted_lingers);
        self.staying(cohort).chain(evicted).chain(passing.filter(|node| !(self.moment.is_cleared)(*node)))
    }
}

/// Why a node cannot take the pod. It reads on from the node's name.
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
    pub(super) scene: Scene<'a>,
    pub(super) pod: &'a Incoming,
    ports_in_use: FxHashMap<NodeId, i32>,
    limits: Vec<Limit<'a>>,
    neighbours: Neighbours<'a>,
}

impl<'a> Cycle<'a> {
    pub fn new(scheduler: &'a Scheduler, pod: &'a Incoming, moment: Moment<'a>) -> Self {
        let scene = Scene::new(scheduler, moment);
        let holders = pod.port_holders.iter();
        Self {
            ports_in_use: holders.flat_map(|(id, port)| scene.present(*id).map(|node| (node, *port))).collect(),
            limits: pod.hard_spread.limits(&scene),
            neighbours: pod.relations.neighbours(&scene),
            scene,
            pod,
        }
    }

    /// The default profile's filters, in its order.
    pub fn filter(&self, node: NodeId) -> Result<(), Rejection<'a>> {
        if !self.pod.standing.nodes[node].admitted {
            return Err(Rejection::Unsuitable);
        }
        if let Some(number) = self.ports_in_use.get(&node) {
            return Err(Rejection::HostPort(*number));
        }
        self.pod
            .amounts
            .fits(&self.scene.scheduler.allocatable[node], self.scene.held(node))
            .map_err(Rejection::Short)?;
        if self.pod.reaches_volumes.as_ref().is_some_and(|reaches| !reaches[node]) {
            return Err(Rejection::Volume);
        }
        if let Some(limit) = self.limits.iter().find(|limit| !limit.allows(node)) {
            return Err(Rejection::Spread(&limit.tally.topology.key));
        }
        if !self.neighbours.has_those_needed(node) {
            return Err(Rejection::PodAffinity);
        }
        if self.neighbours.has_one_forbidden(node) { Err(Rejection::PodAntiAffinity) } else { Ok(()) }
    }

    pub(super) fn feasible(&self) -> Vec<NodeId> {
        (0..self.scene.scheduler.nodes.len()).filter(|node| self.filter(*node).is_ok()).collect()
    }

    /// Every node that the scheduler might choose, best first: it breaks ties at random. Empty if none fits.
    pub fn targets(&self) -> Vec<NodeId> {
        let feasible = self.feasible();
        self.scene.scheduler.rings.winners(&feasible, &self.totals(&feasible))
    }
}
