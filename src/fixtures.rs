//! Small objects for unit tests.

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::model::node::{Node, NodePools};
use crate::model::object::decode;
use crate::model::pod::{Pod, PodPools};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A Ready node, with `changes` merged in.
pub fn node(name: &str, cpu: &str, memory: &str, changes: Value) -> Node {
    let mut object = json!({
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {
            "allocatable": {"cpu": cpu, "memory": memory, "pods": "110"},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    });
    json_patch::merge(&mut object, &changes);
    NodePools::default().compact(decode(&object).unwrap())
}

pub fn pod(object: Value) -> Pod {
    PodPools::default().compact(decode(&object).unwrap())
}
