//! The objects of a simulated cluster, and the writes that its API server takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::TEMPLATE_GENERATION;
use crate::calc::agent::installed::pods::node_of;
use crate::calc::agent::installed::record::Run;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::handover::{LabelChanges, relabelled};
use crate::calc::agent::rules::defaults::DEFAULT_GROUP_BY;
use crate::fixtures;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::snapshot::Snapshot;

pub const NAMESPACE: &str = "ns";
pub const ORPHAN_FINALIZER: &str = "orphan";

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
fn node(name: &str, is_ready: bool) -> Node {
    let instance_type = name.split_once('-').unwrap().0;
    let cores: usize = instance_type[1..].parse().unwrap();
    let mut changes = json!({"metadata": {"labels": {DEFAULT_GROUP_BY: instance_type, "cores": cores.to_string()}}});
    if !is_ready {
        changes["spec"] = json!({"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]});
        changes["status"] = json!({"conditions": [{"type": "Ready", "status": "Unknown"}]});
    }
    fixtures::node(name, &cores.to_string(), &format!("{}Gi", cores * 4), changes)
}

#[derive(Default)]
pub struct Cluster {
    /// It has only the nodes.
    pub nodes: Snapshot,
    pub daemon_sets: BTreeMap<String, DaemonSet>,
    pub pods: Vec<Pod>,
    pub revisions: Vec<Value>,
    /// The command on the agent's Lease.
    pub run: Option<Run>,
    last_uid: usize,
    /// The agent as it was last decoded. Decoding it at every look would take most of a simulation's time.
    decoded: InstalledAgent,
}

impl Cluster {
    pub fn new_uid(&mut self) -> String {
        self.last_uid += 1;
        format!("{:05}", self.last_uid)
    }

    pub fn set_node(&mut self, name: &str, is_ready: bool) {
        let nodes = &mut self.nodes.nodes;
        nodes.retain(|node| node.name != name);
        nodes.push(node(name, is_ready));
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        if !is_ready {
            self.pods.iter_mut().filter(|pod| node_of(pod) == name).for_each(|pod| pod.ready = false);
        }
    }

    pub fn delete_node(&mut self, name: &str) {
        self.nodes.nodes.retain(|node| node.name != name);
        self.pods.retain(|pod| node_of(pod) != name);
    }

    pub fn copy_of_nodes(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        snapshot.nodes = self.nodes.nodes.clone();
        snapshot
    }

    pub fn daemon_set_objects(&self) -> Vec<Value> {
        self.daemon_sets.values().map(|daemon_set| daemon_set.object.clone()).collect()
    }

    pub fn agent(&mut self) -> &InstalledAgent {
        for member in &mut self.decoded.members {
            member.daemon_set.status = self.daemon_sets[member.name()].status.clone();
        }
        &self.decoded
    }

    pub fn state(&mut self) -> AgentState {
        AgentState {
            policies: Default::default(),
            namespace: NAMESPACE.into(),
            agent: self.agent().clone(),
            pods: self.pods.clone(),
            revisions: self.revisions.clone(),
            run: self.run.clone(),
            companions: Vec::new(),
        }
    }

    /// Creates or replaces a DaemonSet. It fails the test for a write that a real server would not take.
    pub fn apply(&mut self, mut object: Value) {
        let live = self.daemon_sets.get(object.name()).map(|live| live.object.clone()).unwrap_or_default();
        let uid = if live.is_null() { self.new_uid() } else { live.uid().to_owned() };
        assert!(live.is_null() || live["spec"]["selector"] == object["spec"]["selector"], "a selector is immutable");
        assert!(live.at(&["metadata", "deletionTimestamp"]).is_null(), "{} is still terminating", object.name());
        let generation = live.at(&["metadata", "generation"]).as_u64().unwrap_or(0);
        let template_generation: u64 = live.annotation(TEMPLATE_GENERATION).map_or(0, |text| text.parse().unwrap());
        let template_changes = live["spec"]["template"] != object["spec"]["template"];
        let metadata = json!({
            "uid": uid,
            "generation": generation + u64::from(live["spec"] != object["spec"]),
            "finalizers": live.at(&["metadata", "finalizers"]),
            "annotations": {TEMPLATE_GENERATION: (template_generation + u64::from(template_changes)).to_string()},
        });
        json_patch::merge(&mut object["metadata"], &metadata);
        self.store(object);
    }

    pub fn set_finalizer(&mut self, name: &str, finalizer: &str, is_set: bool) {
        let Some(live) = self.daemon_sets.get(name) else { return };
        let finalizers: Vec<&str> =
            live.finalizers().filter(|other| *other != finalizer).chain(is_set.then_some(finalizer)).collect();
        if finalizers.is_empty() && live.is_terminating() {
            return self.delete(name);
        }
        let mut object = live.object.clone();
        object["metadata"]["finalizers"] = finalizers.into();
        self.store(object);
    }

    /// Deletes a DaemonSet with `--cascade=orphan`.
    pub fn orphan(&mut self, name: &str) {
        self.set_finalizer(name, ORPHAN_FINALIZER, true);
        let Some(mut object) = self.daemon_sets.get(name).map(|live| live.object.clone()) else { return };
        object["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
        self.store(object);
    }

    pub fn delete(&mut self, name: &str) {
        self.daemon_sets.remove(name);
        self.decode();
    }

    pub fn label(&mut self, pod_name: &str, changes: &LabelChanges) {
        if let Some(pod) = self.pods.iter_mut().find(|pod| pod.name == pod_name) {
            pod.labels = Arc::new(relabelled(pod, changes));
        }
    }

    fn store(&mut self, object: Value) {
        let mut daemon_set = DaemonSet::new(object).unwrap();
        if let Some(live) = self.daemon_sets.get(daemon_set.name()) {
            daemon_set.status = live.status.clone();
        }
        self.daemon_sets.insert(daemon_set.name().to_owned(), daemon_set);
        self.decode();
    }

    fn decode(&mut self) {
        let objects = self.daemon_sets.values().map(|daemon_set| &daemon_set.object);
        self.decoded = InstalledAgent::find("agent", objects).unwrap();
    }
}
