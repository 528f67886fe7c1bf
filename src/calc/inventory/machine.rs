//! What a node's labels and provider ID say about the machine under it.

use serde::Serialize;

use crate::model::node::Node;

pub const INSTANCE_TYPE: [&str; 2] = ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"];
const REGION: [&str; 2] = ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"];
const ZONE: [&str; 2] = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
pub const POOL: [&str; 12] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "node.alibabacloud.com/nodepool-id",
    "alibabacloud.com/nodepool-id",
    "doks.digitalocean.com/node-pool",
    "kops.k8s.io/instancegroup",
    "hypershift.openshift.io/nodePool",
    "kubectl-nodeagent/pool",
];
const EKS_CAPACITY_TYPE: &str = "eks.amazonaws.com/capacityType";
const ROLE_PREFIX: &str = "node-role.kubernetes.io/";
/// kOps marks spot nodes with this label, which looks like a role but is not one.
const SPOT_ROLE: &str = "node-role.kubernetes.io/spot-worker";
/// These labels identify platforms that mark only their spot nodes. Their other nodes are on-demand.
const ON_DEMAND_UNLESS_SPOT: [&str; 5] = [
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
    "node.alibabacloud.com/instance-charge-type",
];

/// A field is empty if it is not known.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Machine<'a> {
    pub roles: Vec<&'a str>,
    pub provider: &'a str,
    #[serde(rename = "providerID")]
    pub provider_id: &'a str,
    pub instance_type: &'a str,
    pub instance_family: String,
    pub instance_size: String,
    pub region: &'a str,
    pub zone: &'a str,
    pub pool: &'a str,
    /// `spot`, `on-demand` or `reserved`.
    pub capacity_type: &'a str,
}

impl<'a> Machine<'a> {
    pub fn of(node: &'a Node) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|key| node.label(key)).unwrap_or_default();
        let (instance_family, instance_size) = family_and_size(first(&INSTANCE_TYPE));
        Self {
            roles: roles(node),
            provider: provider(&node.provider_id),
            provider_id: &node.provider_id,
            instance_type: first(&INSTANCE_TYPE),
            instance_family,
            instance_size,
            region: first(&REGION),
            zone: first(&ZONE),
            pool: first(&POOL),
            capacity_type: capacity_type(node),
        }
    }
}

/// Upstream: `findNodeRoles`.
fn roles(node: &Node) -> Vec<&str> {
    let by_key = node.labels.keys().filter(|key| *key != SPOT_ROLE).filter_map(|key| key.strip_prefix(ROLE_PREFIX));
    let mut roles: Vec<&str> = by_key.chain(node.label("kubernetes.io/role")).filter(|role| !role.is_empty()).collect();
    roles.sort_unstable();
    roles.dedup();
    roles
}

fn provider(id: &str) -> &str {
    match id.split_once("://") {
        Some((scheme, _)) => scheme,
        None if id.contains(".i-") => "alicloud",
        None if id.starts_with("i-") => "aws",
        None => "",
    }
}

fn family_and_size(instance_type: &str) -> (String, String) {
    // Azure puts the size in the middle: Standard_D2s_v3 is size 2 of the family Ds_v3.
    if let Some(name) = instance_type.strip_prefix("Standard_")
        && let Some(start) = name.find(|c: char| c.is_ascii_digit())
    {
        let end = name[start..].find(|c: char| !c.is_ascii_digit() && c != '-').map_or(name.len(), |end| start + end);
        return (format!("{}{}", &name[..start], &name[end..]), name[start..end].to_owned());
    }
    let (family, size) =
        instance_type.rsplit_once('.').or(instance_type.split_once('-')).unwrap_or((instance_type, ""));
    (family.to_owned(), size.to_owned())
}

fn capacity_type(node: &Node) -> &str {
    let is = |key, value: &str| node.label(key).is_some_and(|label| label.eq_ignore_ascii_case(value));
    let strategy = node.label("node.alibabacloud.com/spot-strategy");
    let spot = is(EKS_CAPACITY_TYPE, "spot")
        || is("cloud.google.com/gke-spot", "true")
        || is("cloud.google.com/gke-preemptible", "true")
        || is("kubernetes.azure.com/scalesetpriority", "spot")
        || is(SPOT_ROLE, "true")
        || strategy.is_some_and(|strategy| strategy.starts_with("Spot"))
        || node.label("machine.openshift.io/interruptible-instance").is_some();
    let on_demand = is(EKS_CAPACITY_TYPE, "on_demand")
        || strategy.is_some()
        || ON_DEMAND_UNLESS_SPOT.iter().any(|key| node.label(key).is_some());
    match node.label("karpenter.sh/capacity-type").or(node.label("kubectl-nodeagent/capacity-type")) {
        Some(stated) => stated,
        None if spot => "spot",
        None if is(EKS_CAPACITY_TYPE, "capacity_block") => "reserved",
        None if on_demand => "on-demand",
        // A value that EKS adds later is shown as it is.
        None => node.label(EKS_CAPACITY_TYPE).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures;

    #[test]
    fn each_cloud_s_types_split_into_family_and_size() {
        for (instance_type, family, size) in [
            ("m5.large", "m5", "large"),
            ("m7i-flex.large", "m7i-flex", "large"),
            ("ecs.g6.large", "ecs.g6", "large"),
            ("n1-standard-4", "n1", "standard-4"),
            ("Standard_D2s_v3", "Ds_v3", "2"),
            ("k3s", "k3s", ""),
        ] {
            assert_eq!(family_and_size(instance_type), (family.into(), size.into()));
        }
    }

    #[test]
    fn each_cloud_s_labels_give_provider_pool_and_capacity_type() {
        for (id, labels, expected) in [
            (
                "aws:///a/i-1",
                json!({"eks.amazonaws.com/nodegroup": "p", "eks.amazonaws.com/capacityType": "SPOT"}),
                "aws p spot",
            ),
            ("i-1", json!({"karpenter.sh/nodepool": "p", "karpenter.sh/capacity-type": "reserved"}), "aws p reserved"),
            ("i-1", json!({EKS_CAPACITY_TYPE: "CAPACITY_BLOCK"}), "aws  reserved"),
            ("i-1", json!({EKS_CAPACITY_TYPE: "NEW_KIND"}), "aws  NEW_KIND"),
            ("gce://p/z/n", json!({"cloud.google.com/gke-nodepool": "p"}), "gce p on-demand"),
            ("azure:///s", json!({"agentpool": "p", "kubernetes.azure.com/scalesetpriority": "spot"}), "azure p spot"),
            ("cn-hangzhou.i-1", json!({"node.alibabacloud.com/spot-strategy": "NoSpot"}), "alicloud  on-demand"),
            ("", json!({}), "  "),
        ] {
            let node =
                fixtures::node("n", "1", "1Gi", json!({"metadata": {"labels": labels}, "spec": {"providerID": id}}));
            let machine = Machine::of(&node);
            assert_eq!([machine.provider, machine.pool, machine.capacity_type].join(" "), expected);
        }
    }

    #[test]
    fn every_role_is_listed_and_the_spot_marker_is_none() {
        let labels =
            json!({"node-role.kubernetes.io/etcd": "", "node-role.kubernetes.io/control-plane": "", SPOT_ROLE: "true"});
        let node = fixtures::node("n", "1", "1Gi", json!({"metadata": {"labels": labels}}));
        assert_eq!((roles(&node), capacity_type(&node)), (vec!["control-plane", "etcd"], "spot"));
    }
}
