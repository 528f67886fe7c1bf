//! What is free on each node, for the agents that get one size.

use std::collections::BTreeMap;

use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::usage::PerResource;

#[derive(Clone, Default)]
pub struct FreeRoom(BTreeMap<String, PerResource<i64>>);

impl FreeRoom {
    /// `pods` are those of every namespace.
    pub fn new(nodes: &[Node], pods: &[Pod]) -> Self {
        let allocatable = |node: &Node| PerResource::from_fn(|resource| node.allocatable.amount(resource));
        let mut room = Self(nodes.iter().map(|node| (node.name.clone(), allocatable(node))).collect());
        for pod in pods.iter().filter(|pod| pod.is_active()) {
            let (Some(node), requests) = (pod.node_name(), pod.effective().requests) else { continue };
            room.take(node, PerResource::from_fn(|resource| requests.amount(resource)));
        }
        room
    }

    pub fn take(&mut self, node: &str, amounts: PerResource<i64>) {
        if let Some(free) = self.0.get_mut(node) {
            *free = PerResource::from_fn(|resource| free.get(resource).saturating_sub(*amounts.get(resource)).max(0));
        }
    }

    pub fn on(&self, node: &str, resource: &str) -> i64 {
        self.0.get(node).map_or(0, |free| *free.get(resource))
    }
}
