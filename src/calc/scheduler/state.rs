//! What is on each node, and how a planned move changes it.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::amounts::Amounts;
use super::eligibility::{Eligibility, NodeConstraints};
use super::images::Images;
use super::listers::Listers;
use super::sampling::Sampling;
use super::topology::{NodeId, Topology};
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::snapshot::Snapshot;

pub(super) type ClassId = usize;

/// An equivalence class: pods that the scheduler cannot tell apart. A selector is tested once for all of them.
pub(super) struct PodClass<'a> {
    pub sample: &'a Pod,
    pub amounts: Amounts,
    /// The node of each pod that is bound and not terminating.
    pub stable: Vec<NodeId>,
    /// The node of each pod that is terminating or nominated. It may be gone when the replacement is scheduled.
    pub transient: Vec<NodeId>,
}

pub struct Scheduler<'a> {
    pub nodes: &'a [Node],
    ids: FxHashMap<&'a str, NodeId>,
    pub(super) allocatable: Vec<Amounts>,
    /// What all the pods on each node request, including transient ones.
    pub(super) requested: Vec<Amounts>,
    pub(super) requested_by_stable: Vec<Amounts>,
    pub(super) classes: Vec<PodClass<'a>>,
    class_ids: FxHashMap<[usize; 4], ClassId>,
    by_namespace: FxHashMap<&'a str, Vec<ClassId>>,
    pub(super) with_pod_affinity: Vec<ClassId>,
    has_transient_pods: bool,
    pub(super) listers: Listers,
    pub(super) images: Images<'a>,
    pub(super) sampling: Sampling,
    topologies: FxHashMap<String, Rc<Topology>>,
    eligibilities: FxHashMap<NodeConstraints, Rc<Eligibility>>,
}

/// Replicas share these allocations, so the addresses identify a class.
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
            requested: vec![Amounts::default(); nodes.len()],
            requested_by_stable: vec![Amounts::default(); nodes.len()],
            classes: Vec::new(),
            class_ids: FxHashMap::default(),
            by_namespace: FxHashMap::default(),
            with_pod_affinity: Vec::new(),
            has_transient_pods: false,
            listers: Listers::new(snapshot)?,
            images: Images::new(nodes),
            sampling: Sampling::new(nodes),
            topologies: FxHashMap::default(),
            eligibilities: FxHashMap::default(),
        };
        for pod in snapshot.pods.iter().filter(|pod| pod.is_active()) {
            scheduler.add_pod(pod);
        }
        Ok(scheduler)
    }

    fn add_pod(&mut self, pod: &'a Pod) {
        let name = pod.node.as_ref().or(pod.nominated_node.as_ref());
        let Some(node) = name.and_then(|name| self.ids.get(name.as_str()).copied()) else { return };
        let id = *self.class_ids.entry(identity(pod)).or_insert_with(|| {
            let (id, affinity) = (self.classes.len(), &pod.spec.affinity);
            let amounts = Amounts::of_pod(&pod.spec, &pod.effective().requests);
            self.classes.push(PodClass { sample: pod, amounts, stable: Vec::new(), transient: Vec::new() });
            self.by_namespace.entry(&pod.namespace).or_default().push(id);
            if affinity.pod_affinity != Default::default() || affinity.pod_anti_affinity != Default::default() {
                self.with_pod_affinity.push(id);
            }
            id
        });
        let class = &mut self.classes[id];
        self.requested[node].add(&class.amounts);
        if pod.terminating || pod.node.is_none() {
            class.transient.push(node);
            self.has_transient_pods = true;
        } else {
            class.stable.push(node);
            self.requested_by_stable[node].add(&class.amounts);
        }
    }

    pub fn node_of(&self, pod: &Pod) -> Option<NodeId> {
        self.ids.get(pod.node_name()?).copied()
    }

    /// Whether some pod is terminating or nominated. If so, a prediction has to try more than one scenario.
    pub fn has_transient_pods(&self) -> bool {
        self.has_transient_pods
    }

    /// Updates the state as if `pod` were gone and a replacement with these requests ran on `target`.
    pub fn assume_move(&mut self, pod: &Pod, replacement: &Amounts, target: NodeId) {
        let Some((id, source)) = self.locate(pod) else { return };
        let class = &mut self.classes[id];
        if let Some(node) = class.stable.iter_mut().find(|node| **node == source) {
            *node = target;
        }
        for requested in [&mut self.requested, &mut self.requested_by_stable] {
            requested[source].remove(&class.amounts);
            requested[target].add(replacement);
        }
    }

    pub(super) fn locate(&self, pod: &Pod) -> Option<(ClassId, NodeId)> {
        self.class_ids.get(&identity(pod)).copied().zip(self.node_of(pod))
    }

    pub(super) fn classes_in(&self, namespace: &str) -> &[ClassId] {
        self.by_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub(super) fn topology(&mut self, key: &str) -> Rc<Topology> {
        Rc::clone(self.topologies.entry(key.to_owned()).or_insert_with(|| Rc::new(Topology::new(key, self.nodes))))
    }

    /// The result is cached, because most workloads of a cluster have the same node constraints.
    pub fn eligibility(&mut self, spec: &PodSpec) -> Rc<Eligibility> {
        Rc::clone(
            self.eligibilities
                .entry(NodeConstraints::of(spec))
                .or_insert_with(|| Rc::new(Eligibility::new(spec, self.nodes))),
        )
    }
}
