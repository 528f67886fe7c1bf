//! What must hold at the end of any run.

use std::ops::Range;

use serde_json::{Value, json};

use crate::calc::agent::installed::pods::{is_orphan, node_of};
use crate::model::object::Json;
use crate::simulation::cluster::rolling_update;
use crate::simulation::run::{Faults, Request, Stop};
use crate::simulation::world::{World, is_broken};

/// Widen this range to try more seeds, or narrow it to repeat one.
pub const SEEDS: Range<u64> = 0..10;

/// An update strategy, as a merge patch.
pub fn strategy(seed: u64) -> Value {
    let strategies = [
        json!({"maxUnavailable": 1}),
        json!({"maxUnavailable": 2}),
        json!({"maxUnavailable": 3}),
        json!({"maxUnavailable": "25%"}),
        json!({"maxUnavailable": 0, "maxSurge": 2}),
    ];
    rolling_update(strategies[seed as usize % strategies.len()].clone())
}

pub fn random_world(seed: u64, original: Value) -> World {
    let mut world = World::new(seed, &[""; 0], original);
    for _ in 0..world.random.usize(3..12) {
        let name = world.new_node_name();
        world.add_node(&name);
    }
    world.settle();
    world.watch_the_budget();
    world
}

pub fn repair_all(world: &mut World) {
    world.accident_rate = 0.0;
    let nodes: Vec<String> = world.cluster.nodes.nodes.iter().map(|node| node.name.clone()).collect();
    nodes.iter().for_each(|node| world.repair(node));
    if world.random.bool() {
        world.settle();
    }
}

pub fn run_checked(world: &mut World, request: &Request, faults: Faults) -> Result<(), Stop> {
    let (accidents, was_healthy) = (world.accidents, world.nodes_down().is_empty());
    let (pods_before, was_finished) = (world.cluster.pods.clone(), is_finished(world));

    let result = world.run(request, faults);
    match result {
        Err(Stop::Killed) => return result,
        Err(Stop::Untouched) => {}
        _ => assert_covered(world, result != Err(Stop::Failed)),
    }
    // `resize` takes no Lease, and finishes no other run.
    if result.is_ok() && !is_finished(world) && (was_finished || !request.line.starts_with("resize")) {
        world.fail("a success has left a Lease or a journal");
    }
    if world.accidents > accidents || !was_healthy || !was_finished {
        return result;
    }
    // Nothing else went wrong, so the plan must come true exactly.
    let broken = world.cluster.pods.iter().filter(|pod| is_broken(pod) && !pod.terminating).count();
    let is_gone = |uid: &str| world.cluster.pods.iter().all(|pod| pod.uid != uid || pod.terminating);
    let restarted = pods_before.iter().filter(|pod| !pod.terminating && is_gone(&pod.uid)).count() as u64;
    let rows = world.last_plan.get("agents").unwrap_or(&world.last_plan["items"]);
    let planned: u64 = rows.list(&[]).iter().filter_map(|row| row["restarts"].as_u64()).sum();
    if broken > world.budget() {
        world.fail(&format!("the broken image has reached {broken} nodes"));
    } else if result.is_ok() && restarted > planned {
        world.fail(&format!("{restarted} pods have restarted, and the plan said {planned}"));
    } else if broken == 0 && matches!(result, Err(Stop::Untouched | Stop::Failed)) {
        world.fail("a command has failed in a healthy cluster");
    }
    result
}

/// In a healthy cluster, a command must work from whatever state earlier runs have left, and leave no work.
pub fn run_to_the_end(world: &mut World, request: &Request) {
    // A cluster that has not settled may overtake the plan.
    let mut results = (0..3).map(|_| run_checked(world, request, Faults::default()));
    if results.find(|result| *result != Err(Stop::Untouched)) != Some(Ok(())) {
        world.fail("the command cannot finish");
    }
    world.finish(&Request { line: format!("{} --dry-run=server --exit-code", request.line), ..request.clone() });
}

fn is_finished(world: &World) -> bool {
    world.cluster.all("leases").is_empty() && world.cluster.agent().journal.is_none()
}

/// A run that ends by itself leaves every pod with an owner, and a DaemonSet for every new node.
fn assert_covered(world: &World, must_have_own_strategies: bool) {
    let agent = world.cluster.agent();
    if let Some(pod) = world.cluster.pods.iter().find(|pod| is_orphan(pod) && !pod.terminating) {
        world.fail(&format!("the pod on {} has no owner", node_of(pod)));
    } else if agent.catch_all().is_none_or(|catch_all| catch_all.is_terminating()) {
        world.fail("a new node would get no agent");
    } else if must_have_own_strategies && agent.members.iter().any(|member| member.is_held()) {
        world.fail("a DaemonSet is left with a temporary update strategy");
    }
}
