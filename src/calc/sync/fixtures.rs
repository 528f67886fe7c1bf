//! In these fixtures, node N and instance N are the same machine: `i-N` at 10.0.0.N.

use std::net::IpAddr;

use serde_json::json;

use super::addresses::INTERNAL;
use super::instance::Instance;
use super::update::UNINITIALIZED;
use crate::model::node::{Address, Node, Taint};

pub fn ips(text: &str) -> Vec<IpAddr> {
    text.split_whitespace().map(|ip| ip.parse().unwrap()).collect()
}

pub fn instance(number: u8) -> Instance {
    Instance {
        name: format!("i-{number}"),
        provider_id: format!("aws:///us-east-1a/i-{number}"),
        internal_ips: ips(&format!("10.0.0.{number}")),
        ..Instance::default()
    }
}

pub fn with_ips(node: Node, text: &str) -> Node {
    let addresses = text.split_whitespace().map(|ip| Address { kind: INTERNAL.into(), address: ip.into() });
    Node { addresses: addresses.collect(), ..node }
}

pub fn node(number: u8) -> Node {
    let spec = json!({"spec": {"providerID": instance(number).provider_id}});
    with_ips(crate::fixtures::node(&format!("node-{number}"), "2", "4Gi", spec), &format!("10.0.0.{number}"))
}

/// Returns the node as a kubelet with an external cloud provider registers it.
pub fn uninitialized(number: u8) -> Node {
    let taint = Taint { key: UNINITIALIZED.into(), value: "true".into(), effect: "NoSchedule".into() };
    Node { provider_id: String::new(), taints: vec![taint], ..node(number) }
}
