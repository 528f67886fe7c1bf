//! What is on each node, and how a planned move changes it.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::amounts::Amounts;
use super::images::Images;
use super::sampling::Rings;
use super::standing::{Standing, Wishes};
use super::surroundings::Surroundings;
use super::topology::Topology;
use super::{Incoming, NodeId};
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::snapshot::Snapshot;

pub(super) type CohortId = usize;

/// Pods that the scheduler cannot tell apart, so that a selector is tried once for all of them.
pub(super) struct Cohort<'a> {
    pub sample: &'a Pod,
    pub amounts: Amounts,
    pub settled: Vec<NodeId>,
    /// Terminating or nominated: they may or may not be there when the replacement is placed.
    pub passing: Vec<NodeId>,
}

pub struct Scheduler<'a> {
    pub nodes: &'a [Node],
    ids: FxHashMap<&'a str, NodeId>,
    pub(super) allocatable: Vec<Amounts>,
    /// By all pods, passing ones included.
    pub(super) held: Vec<Amounts>,
    pub(super) held_by_settled: Vec<Amounts>,
    pub(super) cohorts: Vec<Cohort<'a>>,
    cohort_ids: FxHashMap<[usize; 4], CohortId>,
    by_namespace: FxHashMap<&'a str, Vec<CohortId>>,
    pub(super) with_pod_affinity: Vec<CohortId>,
    has_passing_pods: bool,
    pub(super) surroundings: Surroundings,
    pub(super) images: Images<'a>,
    pub(super) rings: Rings,
    topologies: FxHashMap<String, Rc<Topology>>,
    standings: FxHashMap<Wishes, Rc<Standing>>,
}

/// Replicas share these parts, so their addresses identify a cohort.
fn identity(pod: &Pod) -> [usize; 4] {
    [
        Arc::as_ptr(&pod.namespace).addr(),
        Arc::as_ptr(&pod.labels).addr(),
        Arc::as_ptr(&pod.spec).addr(),
        Arc::as_ptr(&pod.allocation).addr(),
    ]
}

impl<'a> Scheduler<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Result<Self> {
        let nodes = snapshot.nodes.as_slice();
        let mut scheduler = Self {
            nodes,
            ids: nodes.iter().enumerate().map(|(id, node)| (node.name.as_str(), id)).collect(),
            allocatable: nodes.iter().map(|node| Amounts::of(&node.allocatable)).collect(),
            held: vec![Amounts::default(); nodes.len()],
            held_by_settled: vec![Amounts::default(); nodes.len()],
            cohorts: Vec::new(),
            cohort_ids: FxHashMap::default(),
            by_namespace: FxHashMap::default(),
            with_pod_affinity: Vec::new(),
            has_passing_pods: false,
            surroundings: Surroundings::new(snapshot)?,
            images: Images::new(nodes),
            rings: Rings::new(nodes),
            topologies: FxHashMap::default(),
            standings: FxHashMap::default(),
        };
        snapshot.pods.iter().filter(|pod| pod.is_active()).for_each(|pod| scheduler.seat(pod));
        Ok(scheduler)
    }

    fn seat(&mut self, pod: &'a Pod) {
        let name = pod.node.as_ref().or(pod.nominated_node.as_ref());
        let Some(node) = name.and_then(|name| self.ids.get(name.as_str()).copied()) else { return };
        let id = *self.cohort_ids.entry(identity(pod)).or_insert_with(|| {
            let (id, affinity) = (self.cohorts.len(), &pod.spec.affinity);
            let amounts = Amounts::of_pod(&pod.spec, &pod.effective().requests);
            self.cohorts.push(Cohort { sample: pod, amounts, settled: Vec::new(), passing: Vec::new() });
            self.by_namespace.entry(&pod.namespace).or_default().push(id);
            if affinity.pod_affinity != Default::default() || affinity.pod_anti_affinity != Default::default() {
                self.with_pod_affinity.push(id);
            }
            id
        });
        let cohort = &mut self.cohorts[id];
        self.held[node].add(&cohort.amounts);
        if pod.terminating || pod.node.is_none() {
            cohort.passing.push(node);
            self.has_passing_pods = true;
        } else {
            cohort.settled.push(node);
            self.held_by_settled[node].add(&cohort.amounts);
        }
    }

    pub fn node_of(&self, pod: &Pod) -> Option<NodeId> {
        self.ids.get(pod.node_name()?).copied()
    }

    /// Whether some pod is terminating or nominated, which makes more than one [`super::Moment`] possible.
    pub fn has_passing_pods(&self) -> bool {
        self.has_passing_pods
    }

    /// Takes it that `pod` is gone and that its replacement runs on `target`.
    pub fn assume_move(&mut self, pod: &Pod, replacement: &Incoming, target: NodeId) {
        let Some((id, source)) = self.seat_of(pod) else { return };
        let cohort = &mut self.cohorts[id];
        if let Some(seat) = cohort.settled.iter_mut().find(|node| **node == source) {
            *seat = target;
        }
        for held in [&mut self.held, &mut self.held_by_settled] {
            held[source].remove(&cohort.amounts);
            held[target].add(&replacement.amounts);
        }
    }

    pub(super) fn seat_of(&self, pod: &Pod) -> Option<(CohortId, NodeId)> {
        self.cohort_ids.get(&identity(pod)).copied().zip(self.node_of(pod))
    }

    pub(super) fn cohorts_in(&self, namespace: &str) -> &[CohortId] {
        self.by_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub(super) fn topology(&mut self, key: &str) -> Rc<Topology> {
        Rc::clone(self.topologies.entry(key.to_owned()).or_insert_with(|| Rc::new(Topology::new(key, self.nodes))))
    }

    /// Most workloads of a cluster ask the same of a node, and share the answer.
    pub fn standing(&mut self, spec: &PodSpec) -> Rc<Standing> {
        Rc::clone(self.standings.entry(Wishes::of(spec)).or_insert_with(|| Rc::new(Standing::new(spec, self.nodes))))
    }
}
