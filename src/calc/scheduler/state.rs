//! What is on each node, and how a planned move changes it.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::amounts::Amounts;
use super::cohorts::Partition;
use super::eligibility::{Eligibility, NodeConstraints};
use super::images::Images;
use super::label_index::{LabelIndex, SelectorIndex};
use super::listers::Listers;
use super::room::Room;
use super::sampling::Sampling;
use super::topology::{NodeId, Topology};
use super::version::Version;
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
    pub(super) room: Room,
    pub(super) classes: Vec<PodClass<'a>>,
    class_ids: FxHashMap<[usize; 4], ClassId>,
    pub(super) by_label: LabelIndex,
    /// The classes, by the selectors of their pod affinity and anti-affinity terms.
    pub(super) by_affinity_term: SelectorIndex,
    pub(super) by_host_port: FxHashMap<i32, Vec<ClassId>>,
    pub(super) listers: Listers,
    pub(super) images: Images<'a>,
    pub(super) sampling: Sampling,
    topologies: FxHashMap<String, Rc<Topology>>,
    eligibilities: FxHashMap<NodeConstraints, Rc<Eligibility>>,
    /// The key is the address of an eligibility, and the keys of the topologies.
    partitions: FxHashMap<(usize, Vec<String>), Rc<Partition>>,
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
    pub fn new(snapshot: &'a Snapshot, version: Version) -> Result<Self> {
        let nodes = snapshot.nodes.as_slice();
        let mut scheduler = Self {
            nodes,
            ids: nodes.iter().enumerate().map(|(id, node)| (node.name.as_str(), id)).collect(),
            room: Room::new(nodes, version),
            classes: Vec::new(),
            class_ids: FxHashMap::default(),
            by_label: LabelIndex::default(),
            by_affinity_term: SelectorIndex::default(),
            by_host_port: FxHashMap::default(),
            listers: Listers::new(snapshot)?,
            images: Images::new(nodes),
            sampling: Sampling::new(nodes),
            topologies: FxHashMap::default(),
            eligibilities: FxHashMap::default(),
            partitions: FxHashMap::default(),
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
            self.by_label.add(id, &pod.namespace, &pod.labels);
            for terms in [&affinity.pod_affinity, &affinity.pod_anti_affinity] {
                for term in terms.required.iter().chain(terms.preferred.iter().map(|entry| &entry.term)) {
                    if let Some(selector) = &term.label_selector {
                        self.by_affinity_term.add(id, term.only_namespace(&pod.namespace), selector);
                    }
                }
            }
            for port in pod.spec.host_ports() {
                self.by_host_port.entry(port.number).or_default().push(id);
            }
            id
        });
        let (class, is_transient) = (&mut self.classes[id], pod.terminating || pod.node.is_none());
        self.room.add_pod(node, &class.amounts, is_transient);
        if is_transient { class.transient.push(node) } else { class.stable.push(node) }
    }

    pub fn node_of(&self, pod: &Pod) -> Option<NodeId> {
        self.ids.get(pod.node_name()?).copied()
    }

    /// Whether some pod is terminating or nominated. If so, a prediction has to try more than one scenario.
    pub fn has_transient_pods(&self) -> bool {
        !self.room.nodes_with_transients.is_empty()
    }

    /// Updates the state as if `pod` were gone and a replacement with these requests ran on `target`.
    pub fn assume_move(&mut self, pod: &Pod, replacement: &Amounts, target: NodeId) {
        let Some((id, source)) = self.locate(pod) else { return };
        let class = &mut self.classes[id];
        if let Some(node) = class.stable.iter_mut().find(|node| **node == source) {
            *node = target;
        }
        self.room.assume_move(source, &class.amounts, target, replacement);
    }

    pub(super) fn locate(&self, pod: &Pod) -> Option<(ClassId, NodeId)> {
        self.class_ids.get(&identity(pod)).copied().zip(self.node_of(pod))
    }

    pub(super) fn partition(&mut self, eligibility: &Rc<Eligibility>, topologies: &[Rc<Topology>]) -> Rc<Partition> {
        let key = (Rc::as_ptr(eligibility).addr(), topologies.iter().map(|topology| topology.key.clone()).collect());
        Rc::clone(self.partitions.entry(key).or_insert_with(|| Rc::new(Partition::new(eligibility, topologies))))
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
