//! The address list that a node should have.

use std::net::IpAddr;

use super::instance::Instance;
use crate::model::node::{Address, Node};

pub const INTERNAL: &str = "InternalIP";
pub const EXTERNAL: &str = "ExternalIP";
/// The annotation in which the kubelet records its `--node-ip`.
pub const PROVIDED_IP: &str = "alpha.kubernetes.io/provided-node-ip";

pub fn of_kind(node: &Node, kind: &str) -> Vec<IpAddr> {
    node.addresses.iter().filter(|entry| entry.kind == kind).filter_map(|entry| entry.address.parse().ok()).collect()
}

pub fn provided(node: &Node) -> Vec<IpAddr> {
    let listed = node.annotations.get(PROVIDED_IP).into_iter().flat_map(|list| list.split(','));
    listed.filter_map(|ip| ip.trim().parse::<IpAddr>().ok()).filter(|ip| !ip.is_unspecified()).collect()
}

/// Returns the instance's IPs, then the host names that the node already has. An error gives the reason.
pub fn wanted(node: &Node, instance: &Instance, external_first: bool) -> Result<Vec<Address>, String> {
    if instance.private_ips().next().is_none() {
        return Ok(node.addresses.clone());
    }
    let (provided, had_external) = (provided(node), of_kind(node, EXTERNAL));
    let external = instance.external_ips.as_ref().unwrap_or(&had_external);
    let mut ips: Vec<_> = internal(node, instance, &provided).into_iter().map(|ip| (INTERNAL, ip)).collect();
    let at = if external_first { 0 } else { ips.len() };
    ips.splice(at..at, external.iter().map(|ip| (EXTERNAL, *ip)));

    let ips = prefer_provided(ips, &provided)
        .map_err(|ip| format!("its --node-ip {ip} is no address of {}", instance.name))?;
    let ips = ips.into_iter().map(|(kind, ip)| Address { kind: kind.into(), address: ip.to_string() });
    let still_true = |address: &&Address| match address.kind.as_str() {
        INTERNAL | EXTERNAL => false,
        "ExternalDNS" => had_external.iter().all(|ip| external.contains(ip)),
        _ => true,
    };
    let mut addresses = Vec::new();
    for address in ips.chain(node.addresses.iter().filter(still_true).cloned()) {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

fn internal(node: &Node, instance: &Instance, provided: &[IpAddr]) -> Vec<IpAddr> {
    let current = of_kind(node, INTERNAL);
    let in_use = |ip: &&IpAddr| instance.internal_ips.is_empty() || current.contains(ip) || provided.contains(ip);
    let unmentioned = |ip: &&IpAddr| instance.private_ips().all(|listed| listed.is_ipv6() != ip.is_ipv6());
    let mut ips = instance.internal_ips.clone();
    ips.extend(instance.spare_ips.iter().filter(in_use));
    ips.extend(current.iter().filter(unmentioned));
    // The first address decides the node's primary IP family, which must not flip.
    if let Some(primary) = current.first() {
        ips.sort_by_key(|ip| ip.is_ipv6() != primary.is_ipv6());
    }
    ips
}

/// Puts the provided IPs first, and drops all others of their type. Upstream: `GetNodeAddressesFromNodeIP`.
fn prefer_provided<'a>(ips: Vec<(&'a str, IpAddr)>, provided: &[IpAddr]) -> Result<Vec<(&'a str, IpAddr)>, IpAddr> {
    let mut chosen = Vec::new();
    for wanted in provided {
        let before = chosen.len();
        chosen.extend(ips.iter().filter(|(_, ip)| ip == wanted));
        if chosen.len() == before {
            return Err(*wanted);
        }
    }
    let others: Vec<_> = ips.into_iter().filter(|(kind, _)| chosen.iter().all(|(taken, _)| taken != kind)).collect();
    Ok([chosen, others].concat())
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{instance, ips, node};
    use super::*;

    fn addresses(text: &str) -> Vec<Address> {
        let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
        let kind = |short| match short {
            "in" => INTERNAL,
            "ex" => EXTERNAL,
            other => other,
        };
        pairs.map(|(short, address)| Address { kind: kind(short).into(), address: address.into() }).collect()
    }

    #[test]
    fn the_list_follows_the_instance_and_keeps_what_only_the_node_knows() {
        let machine = Instance {
            internal_ips: ips("10.0.0.1 10.0.0.2"),
            spare_ips: ips("fd00::1"),
            external_ips: Some(ips("192.0.2.1")),
            ..instance(1)
        };
        let plain = "in=10.0.0.1 in=10.0.0.2 ex=192.0.2.1";
        for (case, has, provided, expected) in [
            ("the hostname stays, last", "Hostname=a in=10.0.0.9", "", format!("{plain} Hostname=a")),
            ("the order is put right", "ex=192.0.2.1 in=10.0.0.2 in=10.0.0.1", "", plain.into()),
            (
                "the name of a lost IP goes",
                "ex=192.0.2.9 ExternalDNS=x InternalDNS=y",
                "",
                format!("{plain} InternalDNS=y"),
            ),
            ("IPv6 stays the primary family", "in=fd00::1", "", format!("in=fd00::1 {plain}")),
            (
                "a provided IP displaces its type",
                "Hostname=a",
                "10.0.0.2",
                "in=10.0.0.2 ex=192.0.2.1 Hostname=a".into(),
            ),
            ("two provided IPs keep their order", "", "fd00::1,10.0.0.1", "in=fd00::1 in=10.0.0.1 ex=192.0.2.1".into()),
            ("an unspecified IP provides nothing", "", "0.0.0.0", plain.into()),
        ] {
            let mut node = Node { addresses: addresses(has), ..node(1) };
            node.annotations.insert(PROVIDED_IP.into(), provided.into());
            node.addresses = wanted(&node, &machine, false).unwrap();
            assert_eq!(node.addresses, addresses(&expected), "{case}");
            assert_eq!(wanted(&node, &machine, false).unwrap(), node.addresses, "{case}, a second time");
        }
    }

    #[test]
    fn what_the_listing_does_not_mention_stays() {
        let node = Node { addresses: addresses("in=10.0.0.1 in=fd00::1 ex=192.0.2.1"), ..node(1) };
        for internal_ips in [ips("10.0.0.1"), Vec::new()] {
            assert_eq!(wanted(&node, &Instance { internal_ips, ..instance(1) }, false).unwrap(), node.addresses);
        }
    }
}
