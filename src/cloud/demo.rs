//! The instances of the built-in cluster. They differ a little from its nodes, so that there is something to sync.

use crate::calc::sync::addresses::{INTERNAL, of_kind};
use crate::calc::sync::instance::{INSTANCE_TYPE, Instance, Listing, State, ZONE};
use crate::model::node::Node;

pub fn listing(nodes: &[Node]) -> Listing {
    let mut instances = Vec::new();
    for node in nodes {
        let name = node.provider_id.rsplit('/').next().unwrap_or_default();
        let mut instance = machine(name, node.label(INSTANCE_TYPE), node.label(ZONE));
        (instance.provider_id, instance.internal_ips) = (node.provider_id.clone(), of_kind(node, INTERNAL));
        match node.name.as_str() {
            "compute-2" => instance.state = State::Stopped,
            "general-3" => instance.set_label(INSTANCE_TYPE, "m6i.2xlarge"),
            "system-1" => instance.external_ips = Some(vec![[203, 0, 113, 7].into()]),
            "system-5" => continue,
            _ => {}
        }
        instances.push(instance);
    }
    let never_joined = machine("i-0000000000000000d", Some("m5.2xlarge"), Some("eu-west-1a"));
    instances.push(Instance { internal_ips: vec![[192, 0, 2, 13].into()], ..never_joined });
    Listing { instances, ..Listing::default() }
}

fn machine(name: &str, instance_type: Option<&str>, zone: Option<&str>) -> Instance {
    let mut instance = Instance { name: name.into(), clusters: vec!["demo".into()], ..Instance::default() };
    instance.set_label(INSTANCE_TYPE, instance_type.unwrap_or_default());
    instance.set_label(ZONE, zone.unwrap_or_default());
    instance
}
