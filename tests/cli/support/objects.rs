//! Objects to start a test from.

use serde_json::{Value, json};

pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";

/// Instance types with the CPU and memory that EKS leaves allocatable on them.
pub const MACHINES: [(&str, &str, &str); 6] = [
    ("t3.medium", "1930m", "3388372Ki"),
    ("m5.large", "1930m", "7220184Ki"),
    ("m5.2xlarge", "7910m", "31285036Ki"),
    ("c6i.4xlarge", "15890m", "29298164Ki"),
    ("r6i.8xlarge", "31850m", "256690524Ki"),
    ("m6i.24xlarge", "95690m", "380254296Ki"),
];

pub trait With {
    /// Applies a JSON merge patch.
    fn with(self, changes: Value) -> Value;
}

impl With for Value {
    fn with(mut self, changes: Value) -> Value {
        json_patch::merge(&mut self, &changes);
        self
    }
}

/// A Ready node with no instance type.
pub fn node(name: &str, cpu: &str, memory: &str) -> Value {
    let room = json!({"cpu": cpu, "memory": memory, "pods": "110"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
        "status": {
            "capacity": room, "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}],
        },
    })
}

/// A node of one of the [`MACHINES`].
pub fn machine(name: &str, instance_type: &str) -> Value {
    let (_, cpu, memory) = MACHINES.iter().find(|machine| machine.0 == instance_type).unwrap();
    node(name, cpu, memory).with(json!({"metadata": {"labels": {INSTANCE_TYPE: instance_type}}}))
}

/// Returns a template with one container named `app`, and with the label `app`.
pub fn pod_template(app: &str, cpu: &str, memory: &str) -> Value {
    let container = json!({"name": "app", "image": "registry.example/app:1", "resources": {"requests": {"cpu": cpu, "memory": memory}}});
    json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}})
}

pub fn pod(name: &str, node: &str, cpu: &str, memory: &str) -> Value {
    pod_template(name, cpu, memory)
        .with(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"nodeName": node}}))
}

/// An `apps/v1` workload that selects its template's labels.
pub fn workload(kind: &str, name: &str, template: Value) -> Value {
    let labels = &template["metadata"]["labels"];
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    })
}

pub fn is_ready(pod: &Value) -> bool {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    pod["metadata"]["deletionTimestamp"].is_null()
        && conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// Returns a kubeconfig with one context, named `lab`.
pub fn kubeconfig(cluster: Value, user: Value) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    })
}
