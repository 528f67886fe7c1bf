//! How full each node is, and the sums over groups of nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::machine::Machine;
use crate::model::node::{Address, Node};
use crate::model::object::Meta;
use crate::model::pod::Pod;
use crate::model::quantity::Quantity;
use crate::model::resources::{CPU, MEMORY, PODS, Requirements, Resources, as_amounts};
use crate::model::selector::Labels;

/// An item of metrics-server's list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeMetrics {
    pub metadata: Meta,
    pub usage: Resources,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    pub pods: usize,
    /// The number of regular containers and sidecars.
    pub containers: usize,
    #[serde(serialize_with = "as_amounts")]
    pub capacity: Resources,
    #[serde(serialize_with = "as_amounts")]
    pub allocatable: Resources,
    #[serde(serialize_with = "as_amounts")]
    pub requests: Resources,
    #[serde(serialize_with = "as_amounts")]
    pub limits: Resources,
    /// Allocatable minus requests. It is empty if some pods could not be read.
    #[serde(serialize_with = "as_amounts")]
    pub free: Resources,
    pub daemon_sets: Share,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_amounts")]
    pub usage: Option<Resources>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Share {
    pub pods: usize,
    #[serde(serialize_with = "as_amounts")]
    pub requests: Resources,
}

impl Default for Load {
    fn default() -> Self {
        let zero: Resources = [CPU, MEMORY].into_iter().map(|resource| (resource, Quantity::ZERO)).collect();
        Self {
            pods: 0,
            containers: 0,
            capacity: Resources::default(),
            allocatable: Resources::default(),
            requests: zero.clone(),
            limits: zero.clone(),
            free: Resources::default(),
            daemon_sets: Share { pods: 0, requests: zero },
            usage: None,
        }
    }
}

impl Load {
    fn add_pod(&mut self, pod: &Pod, requested: &Requirements) {
        self.pods += 1;
        self.containers += pod.spec.lasting_containers().count();
        self.requests.add(&requested.requests);
        self.limits.add(&requested.limits);
        if pod.controller().is_some_and(|owner| owner.kind == "DaemonSet") {
            self.daemon_sets.pods += 1;
            self.daemon_sets.requests.add(&requested.requests);
        }
    }

    fn add(&mut self, other: &Self) {
        self.pods += other.pods;
        self.containers += other.containers;
        self.capacity.add(&other.capacity);
        self.allocatable.add(&other.allocatable);
        self.requests.add(&other.requests);
        self.limits.add(&other.limits);
        self.free.add(&other.free);
        self.daemon_sets.pods += other.daemon_sets.pods;
        self.daemon_sets.requests.add(&other.daemon_sets.requests);
        if let Some(usage) = &other.usage {
            self.usage.get_or_insert_default().add(usage);
        }
    }

    /// Returns the amount of a resource that is requested. For `pods`, that is the number of pods.
    pub fn taken(&self, resource: &str) -> i64 {
        if resource == PODS { self.pods as i64 } else { self.requests.amount(resource) }
    }

    fn room(&self) -> Resources {
        let left = |(resource, all)| (resource, all - Quantity::from_amount(resource, self.taken(resource)));
        self.allocatable.iter().map(left).collect()
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeRow<'a> {
    pub name: &'a str,
    /// The status as `kubectl get nodes` prints it.
    pub status: String,
    pub ready: bool,
    #[serde(flatten)]
    pub machine: Machine<'a>,
    #[serde(rename = "internalIP")]
    pub internal_ip: &'a str,
    #[serde(rename = "externalIP")]
    pub external_ip: &'a str,
    pub addresses: &'a [Address],
    pub kubelet_port: i32,
    pub kubelet_version: &'a str,
    pub created: Option<Timestamp>,
    pub taints: Vec<String>,
    pub labels: &'a Labels,
    #[serde(flatten)]
    pub load: Load,
}

impl<'a> NodeRow<'a> {
    fn of(node: &'a Node, load: Load) -> Self {
        let address =
            |kind| node.addresses.iter().find(|entry| entry.kind == kind).map_or("", |entry| entry.address.as_str());
        let readiness = match &node.ready {
            None => "Unknown",
            Some(_) if node.is_ready() => "Ready",
            Some(_) => "NotReady",
        };
        Self {
            name: &node.name,
            status: format!("{readiness}{}", if node.unschedulable { ",SchedulingDisabled" } else { "" }),
            ready: node.is_ready(),
            machine: Machine::of(node),
            internal_ip: address("InternalIP"),
            external_ip: address("ExternalIP"),
            addresses: &node.addresses,
            kubelet_port: node.kubelet_port,
            kubelet_version: &node.info.kubelet_version,
            created: node.created,
            taints: node.taints.iter().map(ToString::to_string).collect(),
            labels: &node.labels,
            load,
        }
    }
}

/// Returns a placeholder for each node that the pods run on. It serves a user who may not read nodes.
pub fn nodes_named_by(pods: &[Pod]) -> Vec<Node> {
    let names: std::collections::BTreeSet<&str> = pods.iter().filter_map(Pod::node_name).collect();
    names.into_iter().map(|name| Node { name: name.to_owned(), ..Node::default() }).collect()
}

pub fn rows<'a>(nodes: &'a [Node], pods: &[Pod], all_pods_seen: bool, metrics: &[NodeMetrics]) -> Vec<NodeRow<'a>> {
    let mut loads: FxHashMap<&str, Load> = FxHashMap::default();
    // Replicas share their spec, so the requests of each distinct spec are calculated only once.
    let mut requested_by_spec = FxHashMap::default();
    for pod in pods.iter().filter(|pod| pod.is_active()) {
        let Some(node) = pod.node_name() else { continue };
        let key = (Arc::as_ptr(&pod.spec), Arc::as_ptr(&pod.allocation));
        loads.entry(node).or_default().add_pod(pod, requested_by_spec.entry(key).or_insert_with(|| requested(pod)));
    }
    for item in metrics {
        loads.entry(&item.metadata.name).or_default().usage = Some(item.usage.clone());
    }
    let row = |node: &'a Node| {
        let mut load = loads.remove(node.name.as_str()).unwrap_or_default();
        (load.capacity, load.allocatable) = (node.capacity.clone(), node.allocatable.clone());
        if all_pods_seen {
            load.free = load.room();
        }
        NodeRow::of(node, load)
    };
    nodes.iter().map(row).collect()
}

/// Rounds up the pod's amounts, as the scheduler does before it adds them up. Upstream: `framework.Resource.Add`.
fn requested(pod: &Pod) -> Requirements {
    let Requirements { requests, limits } = pod.effective();
    Requirements { requests: requests.times(1), limits: limits.times(1) }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupRow {
    /// The labels' values, joined by commas.
    pub name: String,
    /// The `--group-by` labels that these nodes have.
    pub labels: Labels,
    pub nodes: usize,
    pub ready_nodes: usize,
    #[serde(flatten)]
    pub load: Load,
}

impl GroupRow {
    fn add(&mut self, node: &NodeRow<'_>) {
        self.nodes += 1;
        self.ready_nodes += usize::from(node.ready);
        self.load.add(&node.load);
    }
}

/// Returns the groups, and the total over all of them.
pub fn group(nodes: &[NodeRow<'_>], keys: &[String]) -> (Vec<GroupRow>, GroupRow) {
    let mut groups = BTreeMap::new();
    let mut total = GroupRow { name: "TOTAL".into(), ..GroupRow::default() };
    for node in nodes {
        let values: Vec<Option<&String>> = keys.iter().map(|key| node.labels.get(key)).collect();
        let group = groups.entry(values).or_insert_with_key(|values| GroupRow {
            name: values.iter().map(|value| value.map_or("<none>", String::as_str)).collect::<Vec<_>>().join(","),
            labels: keys.iter().zip(values).filter_map(|(key, value)| Some((key.clone(), (*value)?.clone()))).collect(),
            ..GroupRow::default()
        });
        group.add(node);
        total.add(node);
    }
    (groups.into_values().collect(), total)
}
