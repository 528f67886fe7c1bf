//! The nodes from which a pod can reach its volumes. Upstream: the VolumeBinding and VolumeZone filters.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use super::topology::BETA_LABELS;
use crate::model::affinity::NodeSelector;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Meta;
use crate::model::pod_spec::PodSpec;
use crate::model::snapshot::Snapshot;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimOrVolume {
    metadata: Meta,
    spec: ClaimOrVolumeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimOrVolumeSpec {
    access_modes: Vec<String>,
    volume_name: String,
    node_affinity: VolumeAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VolumeAffinity {
    required: Option<NodeSelector>,
}

pub struct Storage {
    claims: BTreeMap<(String, String), ClaimOrVolume>,
    volumes: BTreeMap<String, ClaimOrVolume>,
}

impl Storage {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let claims = snapshot.all::<ClaimOrVolume>(&kind::VOLUME_CLAIM)?.into_iter();
        let volumes = snapshot.all::<ClaimOrVolume>(&kind::VOLUME)?.into_iter();
        Ok(Self {
            claims: claims
                .map(|claim| ((claim.metadata.namespace.clone(), claim.metadata.name.clone()), claim))
                .collect(),
            volumes: volumes.map(|volume| (volume.metadata.name.clone(), volume)).collect(),
        })
    }

    /// Returns for each node whether it can reach all the pod's volumes, or None if no volume limits that.
    pub fn reach(&self, namespace: &str, spec: &PodSpec, nodes: &[Node]) -> Result<Option<Vec<bool>>, String> {
        let mut bound = Vec::new();
        for volume in &spec.volumes {
            let disks = [volume.gce_persistent_disk, volume.aws_elastic_block_store, volume.iscsi, volume.rbd];
            if volume.ephemeral.0 || disks.iter().any(|disk| disk.0) {
                return Err(format!("cannot predict where its volume {} can be attached", volume.name));
            }
            if let Some(source) = &volume.persistent_volume_claim {
                bound.push(self.shared_volume(namespace, &source.claim_name)?);
            }
        }
        bound.retain(|volume| volume.is_tied_to_nodes());
        let reaches = |node| bound.iter().all(|volume| volume.is_reached_from(node));
        Ok((!bound.is_empty()).then(|| nodes.iter().map(reaches).collect()))
    }

    fn shared_volume(&self, namespace: &str, name: &str) -> Result<&ClaimOrVolume, String> {
        let unread = || format!("cannot predict its placement without the claim {name} and its volume");
        let claim = self.claims.get(&(namespace.to_owned(), name.to_owned())).ok_or_else(unread)?;
        if claim.metadata.deletion_timestamp.is_some() {
            return Err(format!("its claim {name} is being deleted, so no new pod can start"));
        }
        // The scheduler would put the pod on another node, where it would wait for the volume for ever.
        if !claim.spec.access_modes.iter().any(|mode| mode.ends_with("Many")) {
            return Err(format!("its claim {name} attaches to one node at a time"));
        }
        self.volumes.get(&claim.spec.volume_name).ok_or_else(unread)
    }
}

impl ClaimOrVolume {
    fn is_tied_to_nodes(&self) -> bool {
        let mut keys = BETA_LABELS.iter().flat_map(|(beta, stable)| [*beta, *stable]);
        self.spec.node_affinity.required.is_some() || keys.any(|key| self.metadata.labels.contains_key(key))
    }

    fn is_reached_from(&self, node: &Node) -> bool {
        let mut keys = BETA_LABELS.iter().flat_map(|(beta, stable)| [(*beta, *stable), (*stable, *stable)]);
        let has_no_zone = keys.clone().all(|(key, _)| node.label(key).is_none());
        let in_zone = keys.all(|(key, successor)| {
            let on_node = node.label(key).or(node.label(successor));
            self.metadata.labels.get(key).is_none_or(|values| values.split("__").any(|value| Some(value) == on_node))
        });
        (has_no_zone || in_zone) && self.spec.node_affinity.required.as_ref().is_none_or(|terms| terms.matches(node))
    }
}
