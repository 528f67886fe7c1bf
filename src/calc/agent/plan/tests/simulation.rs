//! Mixes commands, kills, refusals, nodes that join, leave and die, and failing pods, and checks the promise.
//!
//! [`World`] checks the budget at every tick. This file checks the state in which each run ends.

use std::ops::Range;

use serde_json::{Value, json};

use super::cluster::{agent, rolling_update};
use super::runner::{Faults, Request, Stop};
use super::world::{World, is_broken};
use crate::calc::agent::installed::digest;
use crate::calc::agent::installed::pods::{is_orphan, node_of};
use crate::calc::agent::installed::state::unfinished;
use crate::calc::agent::plan::risks;
use crate::calc::agent::plan::rollback::Cause;
use crate::calc::agent::plan::steps::{Command, Plan};
use crate::calc::risks::Consent;
use crate::model::object::Json;

/// Widen this range to try more seeds, or narrow it to repeat one.
const SEEDS: Range<u64> = 0..100;
const COMMANDS_PER_SEED: usize = 5;

#[test]
fn the_promise_holds_through_kills_and_refusals() {
    for seed in SEEDS {
        Simulation::new(seed, 0.0).run();
    }
}

#[test]
fn the_promise_holds_while_nodes_and_pods_fail() {
    for seed in SEEDS {
        Simulation::new(seed, 0.03).run();
    }
}

struct Simulation {
    world: World,
    /// The update strategy of every manifest, as a merge patch.
    strategy: Value,
}

impl Simulation {
    fn new(seed: u64, accident_rate: f32) -> Self {
        let strategies = [
            json!({"maxUnavailable": 1}),
            json!({"maxUnavailable": 2}),
            json!({"maxUnavailable": 3}),
            json!({"maxUnavailable": "25%"}),
            json!({"maxUnavailable": 0, "maxSurge": 2}),
        ];
        let strategy = rolling_update(strategies[seed as usize % strategies.len()].clone());
        let mut world = World::new(seed, &[""; 0], agent("1", strategy.clone()));
        for _ in 0..world.random.usize(3..12) {
            let name = world.new_node_name();
            world.cluster.set_node(&name, true);
        }
        world.settle();
        world.accident_rate = accident_rate;
        Self { world, strategy }
    }

    fn run(mut self) {
        for _ in 0..COMMANDS_PER_SEED {
            self.run_a_command();
            for _ in 0..self.world.random.usize(..20) {
                self.world.tick();
            }
        }
        self.mend_and_go_back();
    }

    fn choose_request(&mut self) -> Request {
        let random = &mut self.world.random;
        let (image, prune) = (random.choice(["1", "2", "3", "broken"]).unwrap(), random.bool());
        let flags = match random.usize(..4) {
            0 => json!({"groupBy": "cores", "bands": [4, 16]}),
            1 => json!({"groupBy": "cores", "bands": [8]}),
            2 => json!({"requests": {"cpu": "3%"}}),
            _ => json!({}),
        };
        let choice = random.usize(..8);
        let state = self.world.cluster.state();
        let may_restart = unfinished(&state.agent, state.run.as_ref()).is_none()
            || state.run.is_some_and(|run| run.command == Command::Restart.to_string());
        match choice {
            0 | 1 if state.agent.is_split() => Request::Revert,
            2 if may_restart => Request::Restart,
            3..=5 => Request::Apply { manifest: Some(agent(image, self.strategy.clone())), flags, prune },
            _ => Request::Apply { manifest: None, flags, prune },
        }
    }

    fn choose_faults(&mut self, plan: &Plan) -> Faults {
        let random = &mut self.world.random;
        let groups: Vec<&str> = plan.diff.daemon_sets.iter().map(|change| change.name()).collect();
        let refused = random.choice(groups).filter(|name| *name != "agent" && random.usize(..5) == 0);
        Faults { killed_after: random.bool().then(|| random.usize(..80)), refused_name: refused.map(str::to_owned) }
    }

    fn run_a_command(&mut self) {
        let request = self.choose_request();
        let plan = self.world.plan(&request);
        let faults = self.choose_faults(&plan);
        let world = &mut self.world;
        let details = match &request {
            Request::Apply { manifest, flags, prune } => {
                let image =
                    manifest.as_ref().map(|manifest| &manifest["spec"]["template"]["spec"]["containers"][0]["image"]);
                format!("{image:?} {flags} prune={prune}")
            }
            _ => String::new(),
        };
        world.history.push(format!("{} {details} {:?} {faults:?}", plan.command, plan.budget()));
        let risks = risks::assess(&plan, &world.cluster.nodes, &world.cluster.daemon_set_objects());
        if risks.obstacles.iter().any(|obstacle| matches!(obstacle.flag, None | Some(Consent::MaxUnavailable))) {
            return world.history.push("  is refused".into());
        }
        // A percentage gives another budget when nodes have left, and a killed run may still use the earlier one.
        world.max_unavailable = world.max_unavailable.max(Some(plan.budget().max_unavailable()));
        let (accidents, was_healthy) = (world.accidents, world.nodes_down().is_empty());
        let (pods_before, was_finished) = (world.cluster.pods.clone(), plan.diff.state.run.is_none());

        let result = world.run(&plan, faults);
        world.history.push(format!("  ends with {result:?}"));
        match result {
            Err(Stop::Killed | Stop::Overtaken) => return,
            Err(Stop::Failed(cause)) => assert_covered(world, cause == Cause::Refused),
            Ok(()) => assert_covered(world, true),
        }
        if result.is_ok() {
            let state = world.cluster.state();
            if let Some(left) = unfinished(&state.agent, state.run.as_ref()) {
                world.fail(&format!("after a success, {left}"));
            }
        }
        if world.accidents > accidents || !was_healthy || !was_finished {
            return;
        }
        // Nothing else went wrong, so the plan must come true exactly.
        let broken = world.cluster.pods.iter().filter(|pod| is_broken(pod) && !pod.terminating).count();
        let is_gone = |uid: &str| world.cluster.pods.iter().all(|pod| pod.uid != uid || pod.terminating);
        let restarted = pods_before.iter().filter(|pod| !pod.terminating && is_gone(&pod.uid)).count();
        if broken > plan.budget().pods {
            world.fail(&format!("the broken image has reached {broken} nodes"));
        } else if result.is_ok() && restarted > plan.diff.restarts() {
            world.fail(&format!("{restarted} pods have restarted, and the plan said {}", plan.diff.restarts()));
        } else if broken == 0 && matches!(result, Err(Stop::Failed(Cause::EarlierFailures | Cause::Other))) {
            world.fail("a rollout has stalled in a healthy cluster");
        }
    }

    /// Once the nodes are repaired, `apply` and `revert` must work from whatever state the runs have left.
    fn mend_and_go_back(&mut self) {
        let (world, manifest) = (&mut self.world, agent("good", self.strategy.clone()));
        world.accident_rate = 0.0;
        let nodes: Vec<String> = world.cluster.nodes.nodes.iter().map(|node| node.name.clone()).collect();
        nodes.iter().for_each(|node| world.repair(node));
        if world.random.bool() {
            world.settle();
        }
        let apply = Request::apply_file(manifest.clone());
        for request in [&apply, &Request::Revert] {
            let mut result = Err(Stop::Overtaken);
            while result == Err(Stop::Overtaken) {
                let plan = world.plan(request);
                world.history.push(format!("at last, {} {:?}", plan.command, plan.budget()));
                world.max_unavailable = world.max_unavailable.max(Some(plan.budget().max_unavailable()));
                result = world.run(&plan, Faults::default());
            }
            world.settle();
            let is_right = |node: &String| {
                let pods: Vec<_> = world.cluster.pods.iter().filter(|pod| node_of(pod) == node).collect();
                matches!(pods[..], [pod] if pod.ready && !is_orphan(pod) && pod.spec.containers[0].image == "agent:good")
            };
            if result.is_err() || !nodes.iter().all(is_right) || world.plan(request).diff.has_work() {
                world.fail(&format!("the last commands end with {result:?}, and leave work"));
            }
        }
        let left = world.cluster.daemon_set_objects();
        if left.len() != 1
            || left[0].name() != "agent"
            || digest::of_manifest(&left[0]) != digest::of_manifest(&manifest)
        {
            world.fail("revert has not given the original back");
        }
    }
}

/// A run that ends by itself leaves every pod with an owner, and a DaemonSet for every new node.
fn assert_covered(world: &mut World, must_have_own_strategies: bool) {
    let state = world.cluster.state();
    if let Some(pod) = state.pods.iter().find(|pod| is_orphan(pod) && !pod.terminating) {
        world.fail(&format!("the pod on {} has no owner", node_of(pod)));
    } else if state.agent.catch_all().is_none_or(|catch_all| catch_all.is_terminating()) {
        world.fail("a new node would get no agent");
    } else if must_have_own_strategies && state.agent.members.iter().any(|member| member.is_held()) {
        world.fail("a DaemonSet is left with a temporary update strategy");
    }
}
