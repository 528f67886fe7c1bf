//! Time in the simulated cluster. At each tick some controllers and kubelets act, something may go wrong, and the
//! promise is checked.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::cluster::Cluster;
use crate::calc::agent::installed::pods::node_of;
use crate::model::pod::{Allocation, ContainerAllocation, Phase, Pod};
use crate::model::workload::UpdateStrategy;

const TYPES: [&str; 5] = ["c2", "c4", "c8", "c16", "c32"];

/// Something that happens in the cluster.
pub type Event = fn(&mut World);

/// What a run knew when it last looked at the pods and acted on what it saw.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub nodes_down: usize,
    pub accidents: usize,
}

pub struct World {
    pub cluster: Cluster,
    pub random: Rng,
    /// The chance, at each tick, that a node joins, leaves, dies or comes back, or that a pod fails.
    pub accident_rate: f32,
    /// The strategy that gives the budget. With `None`, nothing is checked.
    strategy: Option<UpdateStrategy>,
    /// The most nodes that there have been. A killed run may still use a budget that was a share of these.
    most_nodes: usize,
    /// On these nodes, no new pod gets Ready.
    pub bad_nodes: BTreeSet<String>,
    pub last_look: Look,
    /// How many times a node or a pod has changed through no fault of a rollout.
    pub accidents: usize,
    /// What has happened, for the message of a failed test.
    pub history: Vec<String>,
    /// What the last command has printed with `-o json`.
    pub last_plan: Value,
}

impl World {
    /// A cluster in which `original` runs on each of the nodes.
    pub fn new(seed: u64, nodes: &[impl AsRef<str>], original: Value) -> Self {
        let mut world = Self {
            cluster: Cluster::default(),
            random: Rng::with_seed(seed),
            accident_rate: 0.0,
            strategy: None,
            most_nodes: 0,
            bad_nodes: BTreeSet::new(),
            last_look: Look::default(),
            accidents: 0,
            history: vec![format!("seed {seed}")],
            last_plan: Value::Null,
        };
        nodes.iter().for_each(|name| world.add_node(name.as_ref()));
        world.cluster.apply(original);
        world.settle();
        world
    }

    /// From now on, the budget of the original DaemonSet must hold.
    pub fn watch_the_budget(&mut self) {
        self.strategy = Some(self.cluster.daemon_sets["agent"].strategy.clone());
        self.last_look.accidents = self.accidents;
    }

    pub fn tick(&mut self) {
        if self.random.f32() < self.accident_rate {
            self.have_an_accident();
        }
        self.act(0.5);
    }

    /// Lets the controllers and kubelets work until they have nothing left to do.
    pub fn settle(&mut self) {
        let mut quiet_ticks = 0;
        while quiet_ticks < 3 {
            let before = self.cluster.pods.clone();
            self.act(1.0);
            quiet_ticks = if self.cluster.pods == before { quiet_ticks + 1 } else { 0 };
        }
    }

    fn act(&mut self, chance: f32) {
        let mut names: Vec<String> = self.cluster.daemon_sets.keys().cloned().collect();
        self.random.shuffle(&mut names);
        for name in names {
            if self.random.f32() < chance {
                self.checked(&name, |cluster| cluster.sync_daemon_set(&name));
            }
        }
        if self.random.f32() < chance {
            self.cluster.load_policy();
        }
        self.checked("the garbage collector", Cluster::collect_garbage);
        let (cluster, random) = (&mut self.cluster, &mut self.random);
        cluster.pods.retain_mut(|pod| {
            if random.f32() >= chance || !cluster.nodes.node(node_of(pod)).is_some_and(|node| node.is_ready()) {
                return true;
            }
            // The kubelet starts a pod with the sizes in its spec, and follows a resize in its own time.
            let containers = pod.spec.containers.iter().map(|container| ContainerAllocation {
                name: container.name.clone(),
                in_effect: container.resources.clone(),
                allocated: Default::default(),
            });
            pod.allocation = Allocation { containers: containers.collect(), resize: None }.into();
            if pod.phase == Phase::Pending {
                pod.phase = Phase::Running;
                pod.ready = !is_broken(pod) && !self.bad_nodes.contains(node_of(pod));
            }
            !pod.terminating
        });
    }

    /// How many pods may be in the middle of being replaced.
    pub fn budget(&self) -> usize {
        self.strategy.as_ref().unwrap().pods_at_once(self.most_nodes)
    }

    /// Lets a controller or a command act, and fails the test if that breaks the budget or gives a node a second agent.
    pub fn checked<T>(&mut self, who: &str, act: impl FnOnce(&mut Cluster) -> T) -> T {
        let (down_before, pods_before) = (self.nodes_down().len(), self.cluster.pods.len());
        let result = act(&mut self.cluster);
        let Some(strategy) = &self.strategy else { return result };
        let budget = if strategy.surges() { 0 } else { self.budget() };
        // A run cannot undo the damage that it found, nor act on an accident before it has seen it.
        let limit = budget.max(self.last_look.nodes_down) + self.accidents - self.last_look.accidents;
        let down = self.nodes_down();
        if down.len() > down_before.max(limit) {
            self.fail(&format!("{who} leaves {down:?} without an agent, and the limit is {limit}"));
        }
        for new_pod in &self.cluster.pods[pods_before..] {
            let on_its_node = self.cluster.pods.iter().filter(|pod| pod.node == new_pod.node);
            // A surge puts a second pod of the same DaemonSet there.
            let is_double = |pod: &Pod| !pod.terminating && (budget > 0 || pod.owners != new_pod.owners);
            if on_its_node.filter(|pod| pod.uid != new_pod.uid).any(is_double) {
                self.fail(&format!("{who} starts a second agent on {}", node_of(new_pod)));
            }
        }
        result
    }

    /// The nodes that have no ready agent. As in Kubernetes, a dead node counts only while it has a pod of the agent.
    pub fn nodes_down(&self) -> Vec<&str> {
        let has_agent =
            |node: &str| self.cluster.pods.iter().any(|pod| pod.ready && !pod.terminating && node_of(pod) == node);
        let has_pod = |node: &str| self.cluster.pods.iter().any(|pod| node_of(pod) == node);
        let counted = self.cluster.nodes.nodes.iter().filter(|node| node.is_ready() || has_pod(&node.name));
        counted.map(|node| node.name.as_str()).filter(|node| !has_agent(node)).collect()
    }

    pub fn fail_pod_on(&mut self, node: &str) {
        self.accidents += 1;
        for pod in self.cluster.pods.iter_mut().filter(|pod| node_of(pod) == node) {
            (pod.ready, pod.phase) = (false, Phase::Running);
        }
    }

    pub fn kill_node(&mut self, node: &str) {
        self.accidents += 1;
        self.cluster.set_node(node, Some(false));
    }

    pub fn add_node(&mut self, node: &str) {
        self.accidents += 1;
        self.cluster.set_node(node, Some(true));
        self.most_nodes = self.most_nodes.max(self.cluster.nodes.nodes.len());
    }

    /// The node is Ready again, and its pods start anew.
    pub fn repair(&mut self, node: &str) {
        self.bad_nodes.remove(node);
        let is_dead = self.cluster.nodes.node(node).is_some_and(|node| !node.is_ready());
        self.accidents += usize::from(is_dead);
        self.cluster.set_node(node, Some(true));
        let pods = self.cluster.pods.iter_mut().filter(|pod| node_of(pod) == node && !pod.ready);
        pods.for_each(|pod| pod.phase = Phase::Pending);
    }

    pub fn new_node_name(&mut self) -> String {
        format!("{}-{}", self.random.choice(TYPES).unwrap(), self.cluster.new_uid())
    }

    pub fn have_an_accident(&mut self) {
        let nodes = &self.cluster.nodes.nodes;
        let (mut node, may_leave) = (self.random.choice(nodes).unwrap().name.clone(), nodes.len() > 2);
        let what = match self.random.usize(..8) {
            0 | 1 => {
                node = self.new_node_name();
                self.add_node(&node);
                "joins"
            }
            2 if may_leave => {
                self.accidents += 1;
                self.cluster.set_node(&node, None);
                "leaves"
            }
            3 => {
                self.kill_node(&node);
                "dies"
            }
            4 => {
                self.fail_pod_on(&node);
                "has a failing pod"
            }
            5 => {
                self.fail_pod_on(&node);
                self.bad_nodes.insert(node.clone());
                "fails every pod"
            }
            _ => {
                node = self.nodes_down().first().map_or(node, |down| (*down).to_owned());
                self.repair(&node);
                "is repaired"
            }
        };
        self.history.push(format!("  {node} {what}"));
    }

    pub fn fail(&self, message: &str) -> ! {
        let pod = |pod: &Pod| {
            let (owner, image) = (pod.controller().map(|owner| &owner.name), &pod.spec.containers[0].image);
            let (node, size) = (node_of(pod), pod.spec.containers[0].resources.requests.pair());
            format!("{} {node} {owner:?} {image} {size} ready={} terminating={}", pod.name, pod.ready, pod.terminating)
        };
        let pods: Vec<String> = self.cluster.pods.iter().map(pod).collect();
        panic!("{}\n\n{}\n\n{}: {message}", self.history.join("\n"), pods.join("\n"), self.history[0]);
    }
}

pub fn is_broken(pod: &Pod) -> bool {
    pod.spec.containers[0].image.ends_with(":broken")
}
