//! Mixes the commands of a split with kills, refusals, nodes that join, leave and die, and failing pods.

use super::checks::{SEEDS, random_world, repair_all, run_checked, run_to_the_end, strategy};
use crate::calc::agent::installed::digest;
use crate::calc::agent::installed::pods::{is_orphan, node_of};
use crate::model::object::Json;
use crate::simulation::cluster::agent;
use crate::simulation::run::{Faults, Request};
use crate::simulation::world::World;

const COMMANDS_PER_SEED: usize = 5;

#[test]
fn the_promise_holds_through_kills_and_refusals() {
    SEEDS.for_each(|seed| simulate(seed, 0.0));
}

#[test]
fn the_promise_holds_while_nodes_and_pods_fail() {
    SEEDS.for_each(|seed| simulate(seed, 0.03));
}

fn simulate(seed: u64, accident_rate: f32) {
    let mut world = random_world(seed, agent("1", strategy(seed)));
    world.accident_rate = accident_rate;
    for _ in 0..COMMANDS_PER_SEED {
        let (request, faults) = (choose_request(&mut world, seed), choose_faults(&mut world));
        let _ = run_checked(&mut world, &request, faults);
        (0..world.random.usize(..20)).for_each(|_| world.tick());
    }
    mend_and_go_back(&mut world, seed);
}

fn choose_request(world: &mut World, seed: u64) -> Request {
    let random = &mut world.random;
    let image = random.choice(["1", "2", "3", "broken"]).unwrap();
    let sizing = ["--group-by cores --bands 4,16", "--group-by cores --bands 8", "--requests cpu=3%", ""];
    let flags = format!("{} {}", random.choice(sizing).unwrap(), random.choice(["--prune", ""]).unwrap());
    match random.usize(..8) {
        0 | 1 if world.cluster.agent().is_split() => Request::new("revert agent"),
        2 => Request::new("restart agent"),
        3..=5 => Request::apply_file(agent(image, strategy(seed)), &flags),
        _ => Request::apply(&flags),
    }
}

fn choose_faults(world: &mut World) -> Faults {
    let random = &mut world.random;
    let refused = random.choice(["c2", "c4", "c8", "under-4", "4-to-15", "8-up"]).filter(|_| random.bool());
    Faults {
        killed_after: random.bool().then(|| (random.usize(1..30), random.usize(..10))),
        refused_name: refused.map(|group| format!("agent-{group}")),
        ..Faults::default()
    }
}

fn mend_and_go_back(world: &mut World, seed: u64) {
    let manifest = agent("good", strategy(seed));
    repair_all(world);
    for request in [Request::apply_file(manifest.clone(), ""), Request::new("revert agent")] {
        run_to_the_end(world, &request);
        world.settle();
        for node in &world.cluster.nodes.nodes {
            let pods: Vec<_> = world.cluster.pods.iter().filter(|pod| node_of(pod) == node.name).collect();
            if !matches!(pods[..], [pod] if pod.ready && !is_orphan(pod) && pod.spec.containers[0].image == "agent:good")
            {
                world.fail(&format!("{} lacks exactly one good agent", node.name));
            }
        }
    }
    let left = world.cluster.daemon_set_objects();
    if left.len() != 1 || left[0].name() != "agent" || digest::of_manifest(&left[0]) != digest::of_manifest(&manifest) {
        world.fail("revert has not given the original back");
    }
}
