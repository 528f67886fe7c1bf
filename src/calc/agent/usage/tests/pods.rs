//! Whose a pod in a store was, and where it ran.

use serde_json::json;

use super::fleet::{FLAT, Fleet};
use crate::calc::agent::usage::attribution::{Attribution, drop_strangers};
use crate::fixtures;
use crate::model::usage::{ContainerUsage, Period};

#[test]
fn a_past_pod_is_the_agent_s_only_if_one_of_its_daemon_sets_could_have_named_it() {
    let fleet = Fleet::new(FLAT);
    let (agents, others) = ([fleet.agent()], [("ns".to_owned(), "agent-c4".to_owned())]);
    for (namespace, pod, instance_type, is_own) in [
        ("ns", "agent-x7k2p", "", true),
        ("other", "agent-x7k2p", "", false),
        ("ns", "agent-c96-x7k2p", "", true),
        ("ns", "agent-4-to-15-x7k2p", "", true),
        ("ns", "agent-m5-large-x7k2p", "m5.large", true),
        ("ns", "agent-c4-x7k2p", "", false),
        ("ns", "agent-operator-7c9f6d5b8-x7k2p", "", false),
        ("ns", "agent-0", "", false),
        ("ns", "é", "", false),
    ] {
        let found = Attribution::new(&agents, &others, &fleet.nodes).agent_of(namespace, pod, instance_type);
        assert_eq!(found.is_some(), is_own, "{pod}");
    }
}

#[test]
fn a_pod_of_a_past_group_ran_the_same_program_and_never_beside_the_agent() {
    for (image, slots, is_own) in [("a:0", 1, true), ("", 1, true), ("other:1", 1, false), ("a:0", 7, false)] {
        let mut fleet = Fleet::new(FLAT);
        let own = ContainerUsage { pod: "agent-x7k2p".into(), ..fleet.on("c2-0").clone() };
        let mut periods = vec![Period::default(); 7];
        periods[0].seen = slots;
        let guessed = ContainerUsage { pod: "agent-c2-x7k2p".into(), image: image.into(), periods, ..own.clone() };
        let mut containers = vec![own, guessed];
        drop_strangers(&fleet.agent(), &mut containers);
        assert_eq!(containers.len() == 2, is_own, "{image} {slots}");
    }
}

#[test]
fn each_stack_names_the_node_in_its_own_way() {
    let changes = json!({
        "metadata": {"labels": {"kubernetes.io/hostname": "short"}},
        "status": {"addresses": [{"type": "InternalIP", "address": "2001:db8::1"}]},
    });
    let nodes = [fixtures::node("long.example", "2", "4Gi", changes)];
    for (node, hostname, instance, expected) in [
        ("long.example", "", "192.0.2.1:10250", "long.example"),
        ("", "short", "", "long.example"),
        ("", "", "long.example:cadvisor", "long.example"),
        ("", "", "[2001:db8::1]:10250", "long.example"),
        ("gone", "", "[2001:db8::1]:10250", "gone"),
        ("", "", "", ""),
    ] {
        assert_eq!(Attribution::new(&[], &[], &nodes).node_named(node, hostname, instance), expected);
    }
}
