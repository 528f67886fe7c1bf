//! The built-in cluster: twelve nodes of four sizes, four agents with one size for all, and three applications.

use serde_json::{Value, json};

use super::demo_usage;
use crate::model::object::Json;

pub const NAMESPACE: &str = "demo";
pub const AGENT: &str = "log-shipper";
const CREATED: &str = "2026-01-01T00:00:00Z";

/// Each row is an instance type, its pool, the node count, cores, GiB, allocatable CPU and allocatable memory.
const MACHINES: [(&str, &str, usize, u32, u32, &str, &str); 4] = [
    ("t3.medium", "system", 5, 2, 4, "1930m", "3388372Ki"),
    ("m5.2xlarge", "general", 4, 8, 32, "7910m", "31285036Ki"),
    ("c6i.4xlarge", "compute", 2, 16, 32, "15890m", "29298164Ki"),
    ("m6i.24xlarge", "batch", 1, 96, 384, "95690m", "380254296Ki"),
];

pub fn objects() -> Vec<Value> {
    let mut objects = nodes();
    let names: Vec<String> = objects.iter().map(|node| node.name().to_owned()).collect();
    let agent = agent(&names);
    let mut usage = vec![demo_usage::of_log_shipper(&objects, &agent[..names.len()])];
    let mut others = Vec::new();
    for (name, [cpu, memory, limit], habit) in demo_usage::OTHER_AGENTS {
        let resources = json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": limit}});
        let other = with_pods(workload("DaemonSet", name, json!({"app": name}), resources), &names);
        usage.push(demo_usage::with_habit(&objects, &other[..names.len()], habit));
        others.extend(other);
    }
    objects.extend([usage, agent, others].concat());
    objects.extend(application("web", "500m", "1Gi", &[["general-1"; 4], ["general-2"; 4]].concat()));
    objects.extend(application("encoder", "6", "8Gi", &["compute-1", "compute-2", "batch-1"]));
    objects.extend(application("dns", "100m", "128Mi", &["system-1", "system-2"]));
    objects
}

fn nodes() -> Vec<Value> {
    let machines = MACHINES.iter().flat_map(|machine| (1..=machine.2).map(move |number| (machine, number)));
    let nodes = machines.enumerate().map(|(index, ((kind, pool, _, cores, gib, cpu, memory), number))| {
        let (name, zone) = (format!("{pool}-{number}"), format!("eu-west-1{}", ["a", "b", "c"][index % 3]));
        json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "uid": format!("node-{name}"), "creationTimestamp": CREATED, "labels": {
                "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
                "node.kubernetes.io/instance-type": kind,
                "topology.kubernetes.io/region": "eu-west-1", "topology.kubernetes.io/zone": zone,
                "eks.amazonaws.com/nodegroup": pool,
                "eks.amazonaws.com/capacityType": if *pool == "compute" { "SPOT" } else { "ON_DEMAND" },
            }},
            "spec": {"providerID": format!("aws:///{zone}/i-{:017x}", index + 1)},
            "status": {
                "capacity": {"cpu": cores.to_string(), "memory": format!("{gib}Gi"), "pods": "110"},
                "allocatable": {"cpu": cpu, "memory": memory, "pods": "110"},
                "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": CREATED}],
                "addresses": [{"type": "InternalIP", "address": format!("192.0.2.{}", index + 1)}, {"type": "Hostname", "address": name}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
                "nodeInfo": {"kubeletVersion": "v1.34.3", "osImage": "Amazon Linux 2023", "operatingSystem": "linux", "architecture": "amd64"},
            },
        })
    });
    nodes.collect()
}

fn agent(nodes: &[String]) -> Vec<Value> {
    let resources = json!({"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"memory": "1Gi"}});
    let mut agent = workload("DaemonSet", AGENT, json!({"app": AGENT}), resources);
    agent["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "GOMEMLIMIT", "value": "819MiB"}]);
    let mut objects = with_pods(agent, nodes);
    if let Some(on_largest_node) = objects.get_mut(nodes.len() - 1) {
        let last_state = json!({"terminated": {"reason": "OOMKilled", "exitCode": 137}});
        on_largest_node["status"]["containerStatuses"] =
            json!([{"name": AGENT, "ready": true, "restartCount": 14, "lastState": last_state}]);
    }
    objects
}

/// A pod for each node, and then the DaemonSet.
fn with_pods(mut agent: Value, nodes: &[String]) -> Vec<Value> {
    agent["spec"]["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    let count = nodes.len();
    agent["status"] = json!({
        "observedGeneration": 1, "desiredNumberScheduled": count, "currentNumberScheduled": count,
        "updatedNumberScheduled": count, "numberReady": count, "numberAvailable": count,
    });
    let mut objects = pods(&agent, nodes);
    objects.push(agent);
    objects
}

fn application(name: &str, cpu: &str, memory: &str, nodes: &[&str]) -> Vec<Value> {
    let resources = json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}});
    let mut deployment = workload("Deployment", name, json!({"app": name}), resources.clone());
    let labels = json!({"app": name, "pod-template-hash": "7c9f6d5b8"});
    let mut replica_set = workload("ReplicaSet", &format!("{name}-7c9f6d5b8"), labels, resources);
    replica_set["metadata"]["ownerReferences"] = owned_by(&deployment);
    let count = nodes.len();
    for scaled in [&mut deployment, &mut replica_set] {
        scaled["spec"]["replicas"] = count.into();
        scaled["status"] =
            json!({"observedGeneration": 1, "replicas": count, "readyReplicas": count, "availableReplicas": count});
    }
    deployment["status"]["updatedReplicas"] = count.into();
    let mut objects = pods(&replica_set, nodes);
    objects.extend([deployment, replica_set]);
    objects
}

fn workload(kind: &str, name: &str, labels: Value, resources: Value) -> Value {
    let app = labels.text(&["app"]);
    let container = json!({"name": app, "image": format!("registry.example/{app}:1.4.2"), "resources": resources});
    json!({
        "apiVersion": "apps/v1", "kind": kind,
        "metadata": {
            "name": name, "namespace": NAMESPACE, "uid": format!("{kind}-{name}"),
            "generation": 1, "creationTimestamp": CREATED, "labels": labels,
        },
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    })
}

fn pods(owner: &Value, nodes: &[impl AsRef<str>]) -> Vec<Value> {
    let pods = nodes.iter().enumerate().map(|(index, node)| {
        let name = format!("{}-{:05x}", owner.name(), (index + 7) * 0x9e37 % 0xfffff);
        let mut pod = owner["spec"]["template"].clone();
        let identity = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {
                "name": name, "namespace": NAMESPACE, "uid": format!("pod-{name}"),
                "creationTimestamp": CREATED, "ownerReferences": owned_by(owner),
            },
            "spec": {"nodeName": node.as_ref()},
            "status": {
                "phase": "Running", "startTime": CREATED,
                "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": CREATED}],
            },
        });
        json_patch::merge(&mut pod, &identity);
        pod
    });
    pods.collect()
}

fn owned_by(owner: &Value) -> Value {
    json!([{"apiVersion": "apps/v1", "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(), "controller": true}])
}
