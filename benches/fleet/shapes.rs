//! Objects as large as those of a managed cluster. Every value that differs between copies has a fixed width.

use serde_json::{Value, json};

use crate::support::objects::{MACHINES, With, machine, pod_template, workload};

pub const REPLICAS: usize = 30;
pub const NAMESPACES: usize = 50;
/// Nodes this far apart differ only in their identity.
pub const NODE_SHAPES: usize = MACHINES.len() * 3;
/// Applications this far apart differ only in their identity. One in three has a sidecar.
pub const APP_SHAPES: usize = 3;
pub const AGENTS: usize = 10;
const THEN: &str = "2026-01-01T00:00:00Z";

pub fn node_name(number: usize) -> String {
    format!("node-{number:05}")
}

pub fn instance_id(number: usize) -> String {
    format!("i-{number:017}")
}

pub fn address(number: usize) -> String {
    format!("10.{}.{}.{}", 100 + number / 10_000, 100 + number / 100 % 100, 100 + number % 100)
}

pub fn app_name(number: usize) -> String {
    format!("app-{number:05}")
}

pub fn namespace(app: usize) -> String {
    format!("team-{:02}", app % NAMESPACES)
}

pub fn replica_set_name(app: usize) -> String {
    format!("{}-7c9f6d5b8", app_name(app))
}

pub fn pod_name(app: usize, replica: usize) -> String {
    format!("{}-r{replica:04}", replica_set_name(app))
}

fn has_sidecar(app: usize) -> bool {
    app.is_multiple_of(APP_SHAPES)
}

pub fn millicores_of_app(app: usize) -> usize {
    REPLICAS * if has_sidecar(app) { 25 } else { 20 }
}

fn type_and_zone(node: usize) -> (&'static str, String) {
    (MACHINES[node % NODE_SHAPES / 3].0, format!("eu-west-1{}", ["a", "b", "c"][node % 3]))
}

pub fn node(number: usize) -> Value {
    let (instance_type, zone) = type_and_zone(number);
    let image = |index: usize| {
        let name = format!("registry.example/team/image-{index}");
        json!({"names": [format!("{name}@sha256:{index:064}"), format!("{name}:1.{index}.0")], "sizeBytes": 50_000_000})
    };
    let conditions = ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(|name| {
        let status = if name == "Ready" { "True" } else { "False" };
        json!({"type": name, "status": status, "reason": format!("Kubelet{name}"), "lastHeartbeatTime": THEN, "lastTransitionTime": THEN})
    });
    machine(&node_name(number), instance_type).with(json!({
        "metadata": {"labels": {
            "kubernetes.io/arch": "amd64", "beta.kubernetes.io/instance-type": instance_type,
            "topology.kubernetes.io/region": "eu-west-1", "topology.kubernetes.io/zone": zone,
            "eks.amazonaws.com/nodegroup": "general", "eks.amazonaws.com/capacityType": "ON_DEMAND",
        }},
        "spec": {"providerID": format!("aws:///{zone}/{}", instance_id(number))},
        "status": {
            "conditions": conditions,
            "addresses": [{"type": "InternalIP", "address": address(number)}, {"type": "Hostname", "address": node_name(number)}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
            "nodeInfo": {
                "kubeletVersion": "v1.34.3", "osImage": "Amazon Linux 2023", "operatingSystem": "linux",
                "architecture": "amd64", "containerRuntimeVersion": "containerd://2.1.4", "kernelVersion": "6.12.40",
            },
            "images": (0..25).map(image).collect::<Value>(),
        },
    }))
}

/// Returns the nodes' instances as `aws ec2 describe-instances` prints them.
pub fn instances(nodes: usize) -> String {
    let instance = |number| {
        let (instance_type, zone) = type_and_zone(number);
        let instance = json!({
            "InstanceId": instance_id(number), "InstanceType": instance_type, "State": {"Code": 16, "Name": "running"},
            "Placement": {"AvailabilityZone": zone}, "PrivateIpAddress": address(number),
            "Tags": [{"Key": "eks:nodegroup-name", "Value": "general"}],
        });
        format!("{instance:#}")
    };
    format!(r#"{{"Reservations": [{{"Instances": [{}]}}]}}"#, (0..nodes).map(instance).collect::<Vec<_>>().join(",\n"))
}

fn template(app: usize) -> Value {
    let name = app_name(app);
    let probe = json!({"httpGet": {"path": "/healthz", "port": 8080}});
    let mut template = pod_template(&name, "20m", "48Mi");
    let extras = json!({
        "image": format!("registry.example/{name}:1"),
        "env": (0..10).map(|index| json!({"name": format!("SETTING_{index}"), "value": "v".repeat(24)})).collect::<Value>(),
        "ports": [{"name": "http", "containerPort": 8080}],
        "livenessProbe": probe, "readinessProbe": probe,
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
    });
    json_patch::merge(&mut template["spec"]["containers"][0], &extras);
    template["spec"]["volumes"] = json!([{"name": "config", "configMap": {"name": name}}]);
    if has_sidecar(app) {
        let resources =
            json!({"requests": {"cpu": "5m", "memory": "16Mi"}, "limits": {"cpu": "200m", "memory": "64Mi"}});
        template["spec"]["initContainers"] = json!([{"name": "proxy", "image": "registry.example/proxy:2", "restartPolicy": "Always", "resources": resources}]);
    }
    template
}

fn revised_template(app: usize) -> Value {
    template(app).with(json!({"metadata": {"labels": {"pod-template-hash": "7c9f6d5b8"}}}))
}

fn settled(app: usize, workload: Value) -> Value {
    workload.with(json!({
        "metadata": {"namespace": namespace(app)}, "spec": {"replicas": REPLICAS},
        "status": {"observedGeneration": 1, "replicas": REPLICAS, "readyReplicas": REPLICAS, "availableReplicas": REPLICAS},
    }))
}

fn owned_by(owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    let reference = json!({"apiVersion": "apps/v1", "kind": owner["kind"], "name": name, "uid": uid, "controller": true, "blockOwnerDeletion": true});
    json!({"metadata": {"ownerReferences": [reference]}})
}

pub fn deployment(app: usize) -> Value {
    settled(app, workload("Deployment", &app_name(app), template(app)))
}

pub fn replica_set(app: usize, deployment: &Value) -> Value {
    settled(app, workload("ReplicaSet", &replica_set_name(app), revised_template(app))).with(owned_by(deployment))
}

/// Returns the application's first replica, placed on the first node.
pub fn pod(app: usize, replica_set: &Value) -> Value {
    running(revised_template(app), &pod_name(app, 0), replica_set)
}

/// An agent has the pod template of an application that is beyond the last.
pub fn agent(number: usize, nodes: usize) -> Value {
    let app = 90_000 + number;
    let counts = [
        "currentNumberScheduled",
        "desiredNumberScheduled",
        "numberAvailable",
        "numberReady",
        "updatedNumberScheduled",
    ];
    let status: Value = counts.into_iter().map(|count| (count, nodes)).chain([("observedGeneration", 1)]).collect();
    let wanted = json!({"metadata": {"namespace": namespace(app)}, "status": status});
    workload("DaemonSet", &app_name(app), template(app)).with(wanted)
}

pub fn agent_pod_name(agent: &Value, node: usize) -> String {
    format!("{}-n{node:05}", agent["metadata"]["name"].as_str().unwrap())
}

/// Returns the agent's pod on the first node.
pub fn agent_pod(agent: &Value) -> Value {
    let labels = json!({"controller-revision-hash": "5d8f7b6c9", "pod-template-generation": "1"});
    let template = agent["spec"]["template"].clone().with(json!({"metadata": {"labels": labels}}));
    running(template, &agent_pod_name(agent, 0), agent)
}

fn running(template: Value, name: &str, owner: &Value) -> Value {
    let image = template["spec"]["containers"][0]["image"].as_str().unwrap().trim_end_matches(":1").to_owned();
    let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"];
    template.with(owned_by(owner)).with(json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": owner["metadata"]["namespace"]},
        "spec": {"nodeName": node_name(0)},
        "status": {
            "phase": "Running", "startTime": THEN, "podIP": address(0),
            "conditions": conditions.map(|name| json!({"type": name, "status": "True", "lastTransitionTime": THEN})),
            "containerStatuses": [{
                "name": "app", "ready": true, "started": true, "restartCount": 0, "state": {"running": {"startedAt": THEN}},
                "image": format!("{image}:1"), "imageID": format!("{image}@sha256:{}", "d".repeat(64)),
                "containerID": format!("containerd://{}", "c".repeat(64)),
            }],
        },
    }))
}
