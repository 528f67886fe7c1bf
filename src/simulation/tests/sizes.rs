//! Moves an agent between its manifest's size, a split, a policy and a resize. Exit 0 means that each pod has its size.

use serde_json::{Value, json};

use super::checks::{SEEDS, random_world, repair_all, run_checked, run_to_the_end, strategy};
use crate::calc::agent::installed::pods::node_of;
use crate::model::object::{Json, decode};
use crate::model::resources::Requirements;
use crate::simulation::cluster::{agent, cores_of};
use crate::simulation::run::{Faults, Request, Stop};
use crate::simulation::world::{Event, World};

/// A command, with the millicores that it requests for each core. `revert` has none.
type Change = (&'static str, Option<i64>);

const SPLIT: &str = "apply daemonset/agent --via split";
const POLICY: &str = "apply daemonset/agent --via policy";
const RESIZE: &str = "resize agent";
const REVERT: Change = ("revert agent", None);

/// The containers of a pod that can be resized both ways, of one that cannot lose the CPU request that it gains, and of
/// one whose QoS class would change.
fn containers(shape: usize) -> Value {
    let resources = [json!({"requests": {"cpu": "50m"}}), json!({"requests": {"memory": "100Mi"}}), json!({})];
    let containers = ["b", "a"].map(|name| json!({"name": name, "image": "agent:1", "resources": resources[shape]}));
    json!({"spec": {"template": {"spec": {"containers": containers}}}})
}

fn request((line, per_core): Change) -> Request {
    let Some(per_core) = per_core else { return Request::new(line) };
    let requests = json!({"cpu": format!("{per_core}m/core")});
    Request::new(line)
        .with_file("--config", json!({"version": 2, "exact": true, "container": ["a", "b"], "requests": requests}))
}

/// Checks the spec of each pod on these nodes, and what its kubelet enforces.
fn assert_sizes(world: &World, nodes: &[String], shape: usize, (_, per_core): Change) {
    let pods =
        world.cluster.pods.iter().filter(|pod| !pod.terminating && nodes.iter().any(|node| node == node_of(pod)));
    for pod in pods {
        let mut wanted = containers(shape)["spec"]["template"]["spec"]["containers"][0]["resources"].take();
        if let Some(per_core) = per_core {
            *wanted.make(&["requests", "cpu"]) = format!("{}m", per_core * cores_of(node_of(pod))).into();
        }
        let wanted: Requirements = decode(&wanted).unwrap();
        if pod.spec.containers.iter().any(|it| it.resources != wanted || pod.in_effect(&it.name) != Some(&wanted)) {
            world.fail(&format!("{} should request {}", pod.name, wanted.requests.pair()));
        }
    }
}

fn ready_nodes(world: &World) -> Vec<String> {
    world.cluster.nodes.nodes.iter().filter(|node| node.is_ready()).map(|node| node.name.clone()).collect()
}

/// Makes the change in a healthy cluster. A pod that is born afterwards must get the same size.
fn complete(world: &mut World, shape: usize, change: Change) {
    run_to_the_end(world, &request(change));
    assert_sizes(world, &ready_nodes(world), shape, change);
    world.cluster.pods[0].terminating = true;
    world.settle();
    assert_sizes(world, &ready_nodes(world), shape, change);
}

#[test]
fn a_change_that_is_killed_at_any_write_is_finished_by_running_it_again() {
    let (split, policy) = ((SPLIT, Some(10)), (POLICY, Some(20)));
    for (shape, earlier, change) in [
        (0, None, policy),
        (2, None, policy),
        (0, Some(policy), REVERT),
        (1, Some(policy), REVERT),
        (0, Some(policy), split),
        (0, Some(split), policy),
    ] {
        for writes in 1.. {
            let mut world = World::new(writes as u64, &["c2-0", "c16-0"], agent("1", containers(shape)));
            world.watch_the_budget();
            earlier.into_iter().for_each(|earlier| world.finish(&request(earlier)));
            let faults = Faults { killed_after: Some((writes, 0)), ..Faults::default() };
            let result = run_checked(&mut world, &request(change), faults);
            complete(&mut world, shape, change);
            if result != Err(Stop::Killed) {
                break;
            }
        }
    }
}

#[test]
fn every_pod_has_its_size_after_a_success() {
    for seed in SEEDS {
        // A split leaves the pods of an OnDelete agent as they are, and `resize` replaces no pod.
        let (shape, is_on_delete) = (seed as usize % 3, seed % 4 == 3);
        let lines = [Some(POLICY), Some(POLICY), (!is_on_delete).then_some(SPLIT), (shape < 2).then_some(RESIZE)];
        let lines = Vec::from_iter(lines.into_iter().flatten());
        let mut changes =
            if is_on_delete { json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}) } else { strategy(seed) };
        json_patch::merge(&mut changes, &containers(shape));
        let mut world = random_world(seed, agent("1", changes));
        world.accident_rate = world.random.choice([0.0, 0.03]).unwrap();
        for _ in 0..4 {
            let (random, mut nodes) = (&mut world.random.fork(), ready_nodes(&world));
            let change = if random.usize(..4) == 0 {
                REVERT
            } else {
                (lines[random.usize(..lines.len())], random.choice([10, 20, 30]))
            };
            let faults = Faults {
                killed_after: (random.usize(..3) == 0).then(|| (random.usize(1..15), random.usize(..10))),
                ..Faults::default()
            };
            if run_checked(&mut world, &request(change), faults).is_ok() {
                nodes.retain(|node| ready_nodes(&world).contains(node));
                assert_sizes(&world, &nodes, shape, change);
            }
        }
        repair_all(&mut world);
        complete(&mut world, shape, (POLICY, Some(40)));
        complete(&mut world, shape, REVERT);
        if world.cluster.daemon_sets.len() != 1 || !world.cluster.all("mutatingadmissionpolicies").is_empty() {
            world.fail("revert has left a group or a policy");
        }
    }
}

#[test]
fn a_plan_is_given_up_if_a_policy_appears_while_it_waits_at_the_prompt() {
    let mut world = World::new(0, &["c2-0", "c16-0"], agent("1", containers(0)));
    let add_policy: Event = |world| {
        let policy = json!({"metadata": {"name": "nodeagent-size.ns.agent", "uid": "new"}});
        world.cluster.all_mut("mutatingadmissionpolicies").push(policy);
    };
    let faults = Faults { after_plan: Some(add_policy), ..Faults::default() };
    assert_eq!(world.run(&request((SPLIT, Some(10))), faults), Err(Stop::Untouched));
}

#[test]
fn pods_that_we_delete_keep_the_budget_even_with_parallel() {
    let mut changes = json!({"spec": {"updateStrategy": {"type": "OnDelete"}}});
    json_patch::merge(&mut changes, &containers(2));
    let mut world = random_world(0, agent("1", changes));
    complete(&mut world, 2, ("apply daemonset/agent --via policy --parallel", Some(10)));
}
