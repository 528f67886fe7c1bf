//! The objects of the simulated cluster.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::installed::pods::node_of;
use crate::model::node::NodePools;
use crate::model::object::{Json, decode};
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

pub const NAMESPACE: &str = "ns";
pub const ORPHAN_FINALIZER: &str = "orphan";
pub const REVISIONS: &str = "controllerrevisions";

/// A DaemonSet named `agent`, with `changes` merged in.
pub fn agent(image: &str, changes: Value) -> Value {
    let resources = json!({"requests": {"cpu": "50m", "memory": "100Mi"}, "limits": {"memory": "180Mi"}});
    let mut object = json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent", "namespace": NAMESPACE},
        "spec": {
            "selector": {"matchLabels": {"app": "agent"}},
            "template": {
                "metadata": {"labels": {"app": "agent"}},
                "spec": {"containers": [{"name": "app", "image": format!("agent:{image}"), "resources": resources}]},
            },
        },
    });
    json_patch::merge(&mut object, &changes);
    object
}

pub fn rolling_update(settings: Value) -> Value {
    json!({"spec": {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": settings}}})
}

/// The name says the type. `c8-0` is of the type `c8`, which has eight cores and 4Gi for each.
fn node(name: &str, is_ready: bool) -> Value {
    let (instance_type, cores) = (name.split_once('-').unwrap().0, cores_of(name));
    let taint = (!is_ready).then(|| json!({"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}));
    let labels = json!({"node.kubernetes.io/instance-type": instance_type, "cores": cores.to_string()});
    json!({
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taint.as_slice()},
        "status": {
            "allocatable": {"cpu": cores.to_string(), "memory": format!("{}Gi", cores * 4), "pods": "110"},
            "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "Unknown" }}],
        },
    })
}

pub fn cores_of(node: &str) -> i64 {
    node[1..].split_once('-').unwrap().0.parse().unwrap()
}

/// The pod as the API serves it.
pub fn pod_object(pod: &Pod) -> Value {
    let (containers, granted) = (pod.spec.containers.iter(), pod.allocation.containers.iter());
    let containers = containers.map(|it| json!({"name": it.name, "image": it.image, "resources": it.resources}));
    let statuses = granted.map(|it| json!({"name": it.name, "resources": it.in_effect}));
    let owners =
        pod.owners.iter().map(|it| json!({"kind": it.kind, "name": it.name, "uid": it.uid, "controller": true}));
    json!({
        "metadata": {
            "name": pod.name, "namespace": NAMESPACE, "uid": pod.uid, "labels": pod.labels,
            "annotations": pod.annotations, "ownerReferences": Vec::from_iter(owners),
            "deletionTimestamp": pod.terminating.then_some("2026-01-01T00:00:00Z"),
        },
        "spec": {"nodeName": pod.node, "containers": Vec::from_iter(containers)},
        "status": {
            "phase": pod.phase, "containerStatuses": Vec::from_iter(statuses),
            "conditions": [{"type": "Ready", "status": if pod.ready { "True" } else { "False" }}],
        },
    })
}

#[derive(Default)]
pub struct Cluster {
    /// It has only the nodes.
    pub nodes: Snapshot,
    pub daemon_sets: BTreeMap<String, DaemonSet>,
    pub pods: Vec<Pod>,
    /// The objects of every other kind, and the nodes as they are served, by the plural of their kind.
    pub others: BTreeMap<String, Vec<Value>>,
    /// The policy that sizes new pods.
    pub policy: Option<Value>,
    /// The pods and the DaemonSets as they were last listed.
    pub pod_texts: Vec<(Pod, String)>,
    pub daemon_set_texts: Vec<(Value, String)>,
    last_uid: usize,
}

impl Cluster {
    pub fn new_uid(&mut self) -> String {
        self.last_uid += 1;
        format!("{:05}", self.last_uid)
    }

    pub fn all(&self, plural: &str) -> &[Value] {
        self.others.get(plural).map_or(&[], Vec::as_slice)
    }

    pub fn all_mut(&mut self, plural: &str) -> &mut Vec<Value> {
        self.others.entry(plural.to_owned()).or_default()
    }

    /// With `None`, the node leaves.
    pub fn set_node(&mut self, name: &str, is_ready: Option<bool>) {
        let objects = self.all_mut("nodes");
        objects.retain(|node| node.name() != name);
        objects.extend(is_ready.map(|is_ready| node(name, is_ready)));
        objects.sort_by(|a, b| a.name().cmp(b.name()));
        self.nodes.nodes = objects.iter().map(|node| NodePools::default().compact(decode(node).unwrap())).collect();
        self.pods.retain_mut(|pod| {
            pod.ready &= node_of(pod) != name || is_ready == Some(true);
            node_of(pod) != name || is_ready.is_some()
        });
    }

    pub fn daemon_set_objects(&self) -> Vec<Value> {
        self.daemon_sets.values().map(|daemon_set| daemon_set.object.clone()).collect()
    }

    pub fn agent(&self) -> InstalledAgent {
        InstalledAgent::find("agent", &self.daemon_set_objects()).unwrap()
    }

    /// Creates or replaces a DaemonSet.
    pub fn apply(&mut self, object: Value) {
        self.store(self.versioned(object));
    }

    /// Fills in the fields of a DaemonSet that belong to the server.
    pub fn versioned(&self, mut object: Value) -> Value {
        let live = self.daemon_sets.get(object.name()).map_or(&Value::Null, |live| &live.object);
        let generation = live["metadata"]["generation"].as_u64().unwrap_or(0);
        let template_generation: u64 = live.annotation(TEMPLATE_GENERATION).map_or(0, |text| text.parse().unwrap());
        let template_changes = live["spec"]["template"] != object["spec"]["template"];
        let metadata = json!({
            "uid": live["metadata"]["uid"].as_str().map_or(format!("{}-{}", object.name(), self.last_uid), String::from),
            "generation": generation + u64::from(live["spec"] != object["spec"]),
            "annotations": {TEMPLATE_GENERATION: (template_generation + u64::from(template_changes)).to_string()},
        });
        json_patch::merge(&mut object, &json!({"metadata": metadata, "status": live["status"]}));
        object
    }

    /// A DaemonSet that is being deleted goes once it has no finalizer.
    pub fn store(&mut self, object: Value) {
        let daemon_set = DaemonSet::new(object).unwrap();
        self.last_uid += 1;
        self.daemon_sets.insert(daemon_set.name().to_owned(), daemon_set);
        self.daemon_sets.retain(|_, live| !live.is_terminating() || live.finalizers().next().is_some());
    }

    pub fn edit(&mut self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut object = self.daemon_sets[name].object.clone();
        change(&mut object);
        self.apply(object);
    }
}
