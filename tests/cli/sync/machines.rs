//! Machine N, at 10.0.0.N, as each cloud lists it and as a node.

use serde_json::{Value, json};

use crate::support::objects::{self, With};
use crate::support::{Lab, Run};

pub const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";

pub fn aliyun(number: usize) -> Value {
    json!({
        "InstanceId": format!("i-{number}"), "RegionId": "cn-beijing", "ZoneId": "cn-beijing-h", "Status": "Running",
        "InstanceType": "ecs.g6.large", "InstanceChargeType": "PostPaid", "SpotStrategy": "SpotAsPriceGo",
        "InnerIpAddress": {"IpAddress": []},
        "VpcAttributes": {"PrivateIpAddress": {"IpAddress": [format!("10.0.0.{number}")]}},
        "PublicIpAddress": {"IpAddress": []}, "EipAddress": {"IpAddress": format!("192.0.2.{number}")},
        "Tags": {"Tag": [
            {"TagKey": "ack.alibabacloud.com/nodepool-id", "TagValue": "np1"},
            {"TagKey": "ack.aliyun.com", "TagValue": "c1"},
        ]},
    })
}

pub fn aws(number: usize, state: &str) -> Value {
    json!({
        "InstanceId": format!("i-{number}"), "InstanceType": "m5.large", "InstanceLifecycle": "spot",
        "Placement": {"AvailabilityZone": "us-east-1a"}, "State": {"Name": state},
        "PrivateIpAddress": format!("10.0.0.{number}"), "PublicIpAddress": format!("192.0.2.{number}"),
        "Tags": [{"Key": "eks:nodegroup-name", "Value": "web"}, {"Key": "kubernetes.io/cluster/c1", "Value": "owned"}],
    })
}

pub fn reservations(instances: &[Value]) -> Value {
    json!({"Reservations": instances.iter().map(|instance| json!({"Instances": [instance]})).collect::<Vec<_>>()})
}

/// What `aws ec2 describe-instances` prints for these running machines.
pub fn running(numbers: impl IntoIterator<Item = usize>) -> String {
    reservations(&numbers.into_iter().map(|number| aws(number, "running")).collect::<Vec<_>>()).to_string()
}

pub fn gcloud(number: usize) -> Value {
    let zone = "https://www.googleapis.com/compute/v1/projects/shop/zones/us-east1-b";
    json!({
        "kind": "compute#instance", "id": "4242", "name": format!("vm-{number}"), "status": "RUNNING",
        "zone": zone, "selfLink": format!("{zone}/instances/vm-{number}"),
        "machineType": format!("{zone}/machineTypes/e2-standard-4"),
        "networkInterfaces": [{"networkIP": format!("10.0.0.{number}"), "accessConfigs": [{"natIP": format!("192.0.2.{number}")}]}],
        "scheduling": {"provisioningModel": "SPOT", "preemptible": true}, "labels": {"goog-k8s-node-pool-name": "web"},
    })
}

pub fn az(number: usize) -> Value {
    json!({
        "id": format!("/subscriptions/s/resourceGroups/SHOP/providers/Microsoft.Compute/virtualMachines/vm-{number}"),
        "name": format!("vm-{number}"), "location": "westeurope", "zones": ["2"], "powerState": "VM running",
        "hardwareProfile": {"vmSize": "Standard_D2s_v3"}, "priority": "Spot", "tags": {"aks-managed-poolName": "web"},
        "privateIps": format!("10.0.0.{number}"), "publicIps": format!("192.0.2.{number}"),
    })
}

/// Returns a node as a kubelet with an external cloud provider registers it.
pub fn new_node(number: usize) -> Value {
    let name = format!("node-{number}");
    objects::node(&name, "2", "8Gi").with(json!({
        "spec": {"taints": [{"key": UNINITIALIZED, "value": "true", "effect": "NoSchedule"}]},
        "status": {"addresses": [
            {"type": "InternalIP", "address": format!("10.0.0.{number}")}, {"type": "Hostname", "address": name},
        ]},
    }))
}

/// An initialized node on AWS whose Ready condition has long had this status.
pub fn aws_node(number: usize, ready: &str) -> Value {
    let spec = json!({"providerID": format!("aws:///us-east-1a/i-{number}"), "taints": null});
    new_node(number).with(json!({"spec": spec})).with(readiness(ready))
}

pub fn readiness(status: &str) -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}})
}

pub fn lab_with(nodes: &[Value]) -> Lab {
    let lab = Lab::new();
    for node in nodes {
        lab.api.create(node);
    }
    lab
}

pub fn node_path(number: usize) -> String {
    format!("/api/v1/nodes/node-{number}")
}

pub fn names(lab: &Lab) -> Vec<Value> {
    lab.api.list("/api/v1/nodes").iter().map(|node| node["metadata"]["name"].clone()).collect()
}

pub fn is_uninitialized(lab: &Lab, number: usize) -> bool {
    lab.api.get(&node_path(number))["spec"].to_string().contains(UNINITIALIZED)
}

/// Returns the reasons of the Events for the node with this UID.
pub fn events(lab: &Lab, node: &Value) -> Vec<Value> {
    let uid = node["metadata"]["uid"].as_str().unwrap();
    let events = lab.api.list(&format!("/api/v1/events?fieldSelector=involvedObject.uid%3D{uid}"));
    events.iter().map(|event| event["reason"].clone()).collect()
}

#[track_caller]
pub fn writes_nothing(lab: &Lab, run: impl FnOnce() -> Run) {
    assert_eq!(lab.writes_during(|| drop(run())), [""; 0]);
}
