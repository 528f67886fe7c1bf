//! The parts of a pod's spec that some command reads. Replicas share one copy.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::affinity::{Affinity, SpreadConstraint, Toleration};
use super::quantity::Quantity;
use super::resources::{CPU, MEMORY, Requirements, Resources};
use super::selector::Labels;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    /// Pod-level resources.
    pub resources: Requirements,
    pub overhead: Resources,
    /// This is set only on templates. The node of a pod is in [`super::pod::Pod::node`].
    pub node_name: String,
    pub node_selector: Labels,
    pub affinity: Affinity,
    pub tolerations: Vec<Toleration>,
    pub topology_spread_constraints: Vec<SpreadConstraint>,
    pub host_network: bool,
    pub scheduler_name: String,
    pub priority_class_name: String,
    pub priority: Option<i32>,
    pub termination_grace_period_seconds: Option<i64>,
    pub scheduling_gates: Vec<Named>,
    pub resource_claims: Vec<Named>,
    /// A pod keeps only the volumes for which [`Volume::affects_placement`] is true.
    pub volumes: Vec<Volume>,
}

impl PodSpec {
    /// The regular containers, and then the init containers.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers)
    }

    pub fn container_mut(&mut self, name: &str) -> Option<&mut Container> {
        self.containers.iter_mut().chain(&mut self.init_containers).find(|container| container.name == name)
    }

    /// Whether each container of `other` has the same resources here. This pod may have further, injected ones.
    pub fn has_sizes_of(&self, other: &Self) -> bool {
        other
            .all_containers()
            .all(|theirs| self.container(&theirs.name).is_some_and(|own| own.resources == theirs.resources))
    }

    /// Finds a regular or an init container.
    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().chain(&self.init_containers).find(|container| container.name == name)
    }

    /// Returns the containers that run for as long as the pod does: regular ones and sidecars.
    pub fn lasting_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(self.init_containers.iter().filter(|container| container.is_sidecar()))
    }

    /// Upstream: `qos.ComputePodQOS`.
    pub fn qos_class(&self) -> &'static str {
        let has_pod_level = self.resources != Requirements::default();
        let containers = self.containers.iter().chain(&self.init_containers).map(|container| &container.resources);
        let counted: Vec<&Requirements> = if has_pod_level { vec![&self.resources] } else { containers.collect() };
        let pairs = || {
            counted.iter().flat_map(|resources| {
                let set = |amount: Option<Quantity>| amount.filter(|amount| *amount != Quantity::ZERO);
                let requests = resources.defaulted_requests();
                [CPU, MEMORY].map(|name| (set(requests.get(name)), set(resources.limits.get(name))))
            })
        };
        if pairs().all(|pair| pair == (None, None)) {
            "BestEffort"
        } else if pairs().all(|(request, limit)| limit.is_some() && request == limit) {
            "Guaranteed"
        } else {
            "Burstable"
        }
    }

    /// Returns the ports that the pod uses on its node, with the API server's defaults filled in.
    pub fn host_ports(&self) -> impl Iterator<Item = HostPort<'_>> {
        self.lasting_containers().flat_map(|container| &container.ports).filter_map(|port| {
            let number = if port.host_port == 0 && self.host_network { port.container_port } else { port.host_port };
            (number > 0).then(|| HostPort {
                number,
                protocol: if port.protocol.is_empty() { "TCP" } else { &port.protocol },
                ip: if port.host_ip.is_empty() { "0.0.0.0" } else { &port.host_ip },
            })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostPort<'a> {
    pub number: i32,
    pub protocol: &'a str,
    pub ip: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    pub image: String,
    pub resources: Requirements,
    pub ports: Vec<Port>,
    pub restart_policy: String,
}

impl Container {
    /// Call this only on an init container.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub container_port: i32,
    pub host_port: i32,
    pub protocol: String,
    #[serde(rename = "hostIP")]
    pub host_ip: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    pub host_path: Present,
    pub empty_dir: Option<EmptyDir>,
    pub persistent_volume_claim: Option<ClaimSource>,
    pub ephemeral: Present,
    pub csi: Present,
    pub gce_persistent_disk: Present,
    pub aws_elastic_block_store: Present,
    pub iscsi: Present,
    pub rbd: Present,
}

impl Volume {
    /// This is false for ConfigMaps, Secrets and tokens. Their random names would keep replicas from sharing a spec.
    pub fn affects_placement(&self) -> bool {
        *self != Self { name: self.name.clone(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct EmptyDir {
    pub medium: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSource {
    pub claim_name: String,
}

/// Whether a field is set, whatever it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Present(pub bool);

impl<'de> Deserialize<'de> for Present {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::<IgnoredAny>::deserialize(deserializer).map(|field| Self(field.is_some()))
    }
}

/// A workload's `spec.template`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PodTemplate {
    pub metadata: super::object::Meta,
    pub spec: PodSpec,
}
