//! Matches each node to its instance, by provider ID or else by internal IP.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use serde::Serialize;

use super::addresses;
use super::instance::{Instance, State};
use super::provider_id::{NO_PROVIDER, ProviderId};
use crate::model::node::Node;
use crate::model::words::some_of;

const EXCLUDING_LABELS: [&str; 3] = [
    "kubectl-nodeagent/exclude-node",
    "service.alibabacloud.com/exclude-node",
    "service.beta.kubernetes.io/exclude-node",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum MatchedBy {
    #[serde(rename = "providerID")]
    ProviderId,
    #[serde(rename = "internalIP")]
    InternalIp,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// The node is the instance at this index of the listing.
    Found(usize, MatchedBy),
    /// The listing has machines of the node's provider, but not this one.
    Absent,
    /// The node may be one of the listed machines, but we cannot tell which.
    Unsure(String),
    /// The node is excluded, or belongs to another provider.
    Foreign(String),
}

impl Link {
    pub fn index(&self) -> Option<usize> {
        if let Self::Found(index, _) = self { Some(*index) } else { None }
    }
}

/// Returns why a node is left alone: it has an exclusion label, or it is not a virtual machine.
/// Upstream: cloud-provider-alibaba-cloud's `IsExcludedNode`.
pub fn exclusion(node: &Node) -> Option<String> {
    if let Some(key) = EXCLUDING_LABELS.iter().find(|key| node.labels.contains_key(**key)) {
        return Some(format!("excluded by {key}"));
    }
    let id = node.provider_id.as_str();
    let kinds = [
        (id.starts_with("ack-hybrid://"), "hybrid"),
        (node.label("alibabacloud.com/lingjun-worker") == Some("true") && !id.contains('.'), "Lingjun"),
        (id.starts_with("aws://") && id.contains("/fargate-"), "Fargate"),
        (node.label("type") == Some("virtual-kubelet"), "virtual"),
    ];
    kinds.iter().find(|(is, _)| *is).map(|(_, kind)| format!("excluded as a {kind} node"))
}

/// Returns the addresses by which a node is looked up. IPv4 is preferred, because a listing may leave out IPv6.
pub fn identifying_ips(node: &Node) -> Vec<IpAddr> {
    let mut ips = addresses::of_kind(node, addresses::INTERNAL);
    if ips.is_empty() {
        ips = addresses::provided(node);
    }
    if ips.iter().any(IpAddr::is_ipv4) {
        ips.retain(IpAddr::is_ipv4);
    }
    ips
}

/// Checks that `now` is still the node `then`, and that it still matches the instance.
pub fn still_joined(then: &Node, now: &Node, instance: &Instance) -> Result<(), String> {
    if then.uid != now.uid {
        return Err("it was replaced by another node of that name".into());
    }
    if let Some(reason) = exclusion(now) {
        return Err(format!("it became {reason}"));
    }
    match &join(std::slice::from_ref(now), std::slice::from_ref(instance))[..] {
        [Link::Found(..)] => Ok(()),
        _ => Err(format!("it ceased to match {}", instance.name)),
    }
}

/// Returns one link for each node, in order.
pub fn join(nodes: &[Node], instances: &[Instance]) -> Vec<Link> {
    let index = Index::new(instances);
    let ids: Vec<_> = nodes.iter().map(|node| ProviderId::parse(&node.provider_id)).collect();
    let by_id: Vec<_> = ids.iter().map(|id| index.by_id(id.as_ref()?)).collect();
    let footprint = ClusterFootprint::of(by_id.iter().flatten().map(|position| &instances[*position]));
    let mut links = Vec::new();
    for ((node, id), found) in nodes.iter().zip(&ids).zip(&by_id) {
        links.push(match (exclusion(node), found) {
            (Some(reason), _) => Link::Foreign(reason),
            (None, Some(position)) => Link::Found(*position, MatchedBy::ProviderId),
            (None, None) => index.by_ip(node, id.as_ref(), &footprint),
        });
    }

    // Addresses get reused, so a match by address does not count if another node matches the same machine.
    let mut claims: HashMap<usize, Vec<&str>> = HashMap::new();
    for ((node, link), found) in nodes.iter().zip(&links).zip(by_id) {
        if let Some(position) = link.index().or(found) {
            claims.entry(position).or_default().push(&node.name);
        }
    }
    for (node, link) in nodes.iter().zip(&mut links) {
        if let Link::Found(position, MatchedBy::InternalIp) = *link
            && let Some(other) = claims[&position].iter().find(|name| **name != node.name)
        {
            *link = Link::Unsure(format!("its IP leads to {}, as does node {other}", instances[position].name));
        }
    }
    links
}

/// The cluster tags and networks of the instances that matched by ID. An address outside them is another machine's.
#[derive(Default)]
struct ClusterFootprint<'a> {
    clusters: HashSet<&'a String>,
    networks: HashSet<&'a String>,
}

impl<'a> ClusterFootprint<'a> {
    fn of(instances: impl Iterator<Item = &'a Instance>) -> Self {
        let mut footprint = Self::default();
        for instance in instances {
            footprint.clusters.extend(&instance.clusters);
            if !instance.network.is_empty() {
                footprint.networks.insert(&instance.network);
            }
        }
        footprint
    }

    /// Cluster tags decide if there are any, because a cluster may span several networks.
    fn may_hold(&self, instance: &Instance) -> bool {
        if !self.clusters.is_empty() && !instance.clusters.is_empty() {
            return instance.clusters.iter().any(|name| self.clusters.contains(name));
        }
        self.networks.is_empty() || instance.network.is_empty() || self.networks.contains(&instance.network)
    }
}

struct Index<'a> {
    instances: &'a [Instance],
    by_key: HashMap<String, Vec<(ProviderId, usize)>>,
    by_ip: HashMap<IpAddr, Vec<usize>>,
    providers: HashSet<String>,
    has_machines_without_id: bool,
}

impl<'a> Index<'a> {
    fn new(instances: &'a [Instance]) -> Self {
        let (by_key, by_ip, providers) = Default::default();
        let mut index = Self { instances, by_key, by_ip, providers, has_machines_without_id: false };
        for (position, instance) in instances.iter().enumerate() {
            for ip in instance.private_ips().collect::<HashSet<_>>() {
                index.by_ip.entry(*ip).or_default().push(position);
            }
            let Some(id) = ProviderId::parse(&instance.provider_id) else {
                index.has_machines_without_id = true;
                continue;
            };
            index.providers.insert(id.provider.clone());
            index.by_key.entry(id.key.clone()).or_default().push((id, position));
        }
        index
    }

    fn by_id(&self, id: &ProviderId) -> Option<usize> {
        self.by_key.get(&id.key)?.iter().find(|(listed, _)| id.names(listed)).map(|(_, position)| *position)
    }

    fn by_ip(&self, node: &Node, id: Option<&ProviderId>, footprint: &ClusterFootprint) -> Link {
        let ips = identifying_ips(node);
        let mut positions: Vec<usize> = ips.iter().filter_map(|ip| self.by_ip.get(ip)).flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions.retain(|position| {
            let instance = &self.instances[*position];
            // Two different provider IDs are two machines, whatever their addresses.
            (id.is_none() || instance.provider_id.is_empty()) && footprint.may_hold(instance)
        });
        let exists = |position: &usize| self.instances[*position].state != State::Terminated;
        if positions.iter().any(exists) {
            positions.retain(exists);
        }
        let has_all =
            |position: usize| ips.iter().all(|ip| self.instances[position].private_ips().any(|listed| listed == ip));
        // A Ready node cannot be a stopped machine. A wrong match would give it a provider ID, which is permanent.
        let is_off = |instance: &Instance| instance.state == State::Stopped && !instance.provider_id.is_empty();
        match (positions.as_slice(), id) {
            (&[position], _) if node.is_ready() && is_off(&self.instances[position]) => {
                Link::Unsure(format!("it is Ready, but its IP leads to the stopped {}", self.instances[position].name))
            }
            (&[position], _) if has_all(position) => Link::Found(position, MatchedBy::InternalIp),
            ([_], _) => Link::Unsure("it has several internal IPs".into()),
            ([_, ..], _) => {
                let names = positions.iter().map(|position| &self.instances[*position].name);
                Link::Unsure(format!("its IP leads to several instances: {}", some_of(names)))
            }
            ([], Some(id)) if self.instances.is_empty() || self.providers.contains(&id.provider) => Link::Absent,
            ([], Some(id)) if id.provider == NO_PROVIDER => Link::Foreign("of another provider".into()),
            ([], Some(id)) => Link::Foreign(format!("of another provider ({})", id.provider)),
            ([], None) if ips.is_empty() => Link::Unsure("no provider ID and no internal IP".into()),
            ([], None) if self.has_machines_without_id => Link::Absent,
            ([], None) => Link::Unsure("no provider ID, and no instance has its IP".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{instance, ips, node, uninitialized, with_ips};
    use super::*;

    #[test]
    fn a_node_is_joined_exactly_or_not_at_all() {
        let id = |text: &str| Node { provider_id: text.into(), ..node(1) };
        let labelled = |key: &str| Node { labels: [(key.into(), String::new())].into(), ..node(1) };
        let at = |number, text| Instance { internal_ips: ips(text), ..instance(number) };
        let without_id = Instance { provider_id: String::new(), ..instance(1) };
        let dead = Instance { state: State::Terminated, ..at(2, "10.0.0.1") };
        let of = |name: &str, instance| Instance { clusters: vec![name.into()], ..instance };
        let within = |name: &str, instance| Instance { network: name.into(), ..instance };
        let new = || uninitialized(1);
        for (case, nodes, instances, expected) in [
            ("by ID", vec![node(1)], vec![at(2, "10.0.0.1"), at(1, "10.0.0.9")], "Found(1, ProviderId)"),
            ("by IP", vec![new()], vec![instance(2), instance(1)], "Found(1, InternalIp)"),
            ("a reused IP is another machine", vec![node(1)], vec![at(2, "10.0.0.1")], "Absent"),
            ("an ID is no prefix", vec![node(1)], vec![instance(11)], "Absent"),
            ("an IP in two networks", vec![new()], vec![instance(1), at(2, "10.0.0.1")], "several instances"),
            ("the living owner of an IP", vec![new()], vec![dead, instance(1)], "Found(1, InternalIp)"),
            ("two IPs", vec![with_ips(new(), "10.0.0.1 10.0.0.2")], vec![instance(1)], "several internal IPs"),
            ("dual stack", vec![with_ips(new(), "fd00::1 10.0.0.1")], vec![instance(1)], "Found(0, InternalIp)"),
            ("a taken instance", vec![new(), node(2)], vec![at(2, "10.0.0.1")], "as does node node-2"),
            ("another cloud", vec![id("gce://p/us-east1-b/a")], vec![instance(1)], "another provider (gce)"),
            ("Fargate", vec![id("aws:///us-east-1a/x/fargate-ip-1")], vec![instance(1)], "Fargate"),
            ("hybrid", vec![id("ack-hybrid://a")], vec![without_id.clone()], "hybrid"),
            ("excluded", vec![labelled("service.beta.kubernetes.io/exclude-node")], vec![instance(1)], "excluded"),
            ("a machine of a plain list, by IP", vec![id("k3s://a")], vec![without_id], "Found(0, InternalIp)"),
            (
                "another cluster's IP",
                vec![new(), node(2)],
                vec![of("theirs", instance(1)), of("ours", instance(2))],
                "no instance has its IP",
            ),
            (
                "another network's IP",
                vec![new(), node(2)],
                vec![within("b", instance(1)), within("a", instance(2))],
                "no instance has its IP",
            ),
            (
                "an IP in this network and another",
                vec![new(), node(2)],
                vec![within("b", at(3, "10.0.0.1")), within("a", instance(1)), within("a", instance(2))],
                "Found(1, InternalIp)",
            ),
            (
                "a cluster in two networks",
                vec![new(), node(2)],
                vec![of("ours", within("b", instance(1))), of("ours", within("a", instance(2)))],
                "Found(0, InternalIp)",
            ),
            (
                "a stopped machine is no Ready node",
                vec![new()],
                vec![Instance { state: State::Stopped, ..instance(1) }],
                "the stopped i-1",
            ),
        ] {
            let link = format!("{:?}", join(&nodes, &instances)[0]);
            assert!(link.contains(expected), "{case}: {link}");
        }
    }
}
