//! A node, cut down to what some command reads.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::object::{Condition, Meta};
use super::resources::Resources;
use super::selector::Labels;
use super::sharing::Pool;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub created: Option<Timestamp>,
    pub labels: Labels,
    pub annotations: Labels,
    pub provider_id: String,
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
    pub capacity: Resources,
    /// If the node reports no allocatable resources, this is its capacity.
    pub allocatable: Resources,
    pub ready: Option<Condition>,
    pub addresses: Vec<Address>,
    pub kubelet_port: i32,
    pub info: Arc<SystemInfo>,
    pub images: Vec<Arc<Image>>,
}

impl Node {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    /// Returns 34 for a kubelet of version `v1.34.3`.
    pub fn kubelet_minor(&self) -> Option<u32> {
        self.info.kubelet_version.split('.').nth(1)?.parse().ok()
    }

    pub fn is_ready(&self) -> bool {
        self.ready.as_ref().is_some_and(|ready| ready.status == "True")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Address {
    #[serde(rename = "type")]
    pub kind: String,
    pub address: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SystemInfo {
    pub kubelet_version: String,
    pub os_image: String,
    pub operating_system: String,
    pub architecture: String,
    pub kernel_version: String,
    pub container_runtime_version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    pub names: Vec<String>,
    pub size_bytes: i64,
}

/// A node in the shape that Kubernetes gives it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeObject {
    pub metadata: Meta,
    pub spec: NodeSpec,
    pub status: NodeStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeStatus {
    pub capacity: Resources,
    pub allocatable: Resources,
    pub conditions: Vec<Condition>,
    pub addresses: Vec<Address>,
    pub daemon_endpoints: DaemonEndpoints,
    pub node_info: SystemInfo,
    pub images: Vec<Image>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DaemonEndpoints {
    pub kubelet_endpoint: Endpoint,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    #[serde(rename = "Port")]
    pub port: i32,
}

/// Turns [`NodeObject`]s into [`Node`]s that share what they have in common.
#[derive(Default)]
pub struct NodePools {
    info: Pool<SystemInfo>,
    images: Pool<Image>,
}

impl NodePools {
    pub fn compact(&mut self, NodeObject { metadata, spec, status }: NodeObject) -> Node {
        Node {
            name: metadata.name,
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            created: metadata.creation_timestamp,
            labels: metadata.labels,
            annotations: metadata.annotations,
            provider_id: spec.provider_id,
            unschedulable: spec.unschedulable,
            taints: spec.taints,
            allocatable: if status.allocatable.is_empty() { status.capacity.clone() } else { status.allocatable },
            capacity: status.capacity,
            ready: status.conditions.into_iter().find(|condition| condition.name == "Ready"),
            addresses: status.addresses,
            kubelet_port: status.daemon_endpoints.kubelet_endpoint.port,
            info: self.info.share(status.node_info),
            images: status.images.into_iter().map(|image| self.images.share(image)).collect(),
        }
    }
}
