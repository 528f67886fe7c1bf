//! Time in the simulated cluster. At each tick some controllers and kubelets act, something may go wrong, and the
//! promise is checked.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::cluster::Cluster;
use crate::calc::agent::installed::pods::node_of;
use crate::model::pod::{Phase, Pod};

const TYPES: [&str; 5] = ["c2", "c4", "c8", "c16", "c32"];

/// What a run knew when it last looked at the pods and acted on what it saw.
#[derive(Clone, Copy, Default)]
pub struct Look {
    nodes_down: usize,
    accidents: usize,
}

pub struct World {
    pub cluster: Cluster,
    pub random: Rng,
    /// The chance, at each tick, that a node joins, leaves, dies or comes back, or that a pod fails.
    pub accident_rate: f32,
    /// How many nodes may lack a ready agent. With `None`, nothing is checked.
    pub max_unavailable: Option<usize>,
    /// On these nodes, no new pod gets Ready.
    pub bad_nodes: BTreeSet<String>,
    pub last_look: Look,
    /// How many times a node or a pod has changed through no fault of a rollout.
    pub accidents: usize,
    /// What has happened, for the message of a failed test.
    pub history: Vec<String>,
}

impl World {
    /// A cluster in which `original` runs on each of the nodes.
    pub fn new(seed: u64, nodes: &[impl AsRef<str>], original: Value) -> Self {
        let mut world = Self {
            cluster: Cluster::default(),
            random: Rng::with_seed(seed),
            accident_rate: 0.0,
            max_unavailable: None,
            bad_nodes: BTreeSet::new(),
            last_look: Look::default(),
            accidents: 0,
            history: vec![format!("seed {seed}")],
        };
        nodes.iter().for_each(|name| world.cluster.set_node(name.as_ref(), true));
        world.cluster.apply(original);
        world.settle();
        world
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
        self.checked("the garbage collector", Cluster::collect_garbage);
        let (cluster, random) = (&mut self.cluster, &mut self.random);
        cluster.pods.retain_mut(|pod| {
            if random.f32() >= chance || !cluster.nodes.node(node_of(pod)).is_some_and(|node| node.is_ready()) {
                return true;
            }
            if pod.phase == Phase::Pending {
                pod.phase = Phase::Running;
                pod.ready = !is_broken(pod) && !self.bad_nodes.contains(node_of(pod));
            }
            !pod.terminating
        });
    }

    /// Lets a controller act, and fails the test if that breaks the budget or gives a node a second agent.
    fn checked(&mut self, who: &str, act: impl FnOnce(&mut Cluster)) {
        let (down_before, pods_before) = (self.nodes_down().len(), self.cluster.pods.len());
        act(&mut self.cluster);
        let Some(budget) = self.max_unavailable else { return };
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
    }

    /// The nodes that have no ready agent. As in Kubernetes, a dead node counts only while it has a pod of the agent.
    pub fn nodes_down(&self) -> Vec<&str> {
        let has_agent =
            |node: &str| self.cluster.pods.iter().any(|pod| pod.ready && !pod.terminating && node_of(pod) == node);
        let has_pod = |node: &str| self.cluster.pods.iter().any(|pod| node_of(pod) == node);
        let counted = self.cluster.nodes.nodes.iter().filter(|node| node.is_ready() || has_pod(&node.name));
        counted.map(|node| node.name.as_str()).filter(|node| !has_agent(node)).collect()
    }

    pub fn look(&self) -> Look {
        Look { nodes_down: self.nodes_down().len(), accidents: self.accidents }
    }

    pub fn fail_pod_on(&mut self, node: &str) {
        self.accidents += 1;
        for pod in self.cluster.pods.iter_mut().filter(|pod| node_of(pod) == node) {
            (pod.ready, pod.phase) = (false, Phase::Running);
        }
    }

    pub fn kill_node(&mut self, node: &str) {
        self.accidents += 1;
        self.cluster.set_node(node, false);
    }

    pub fn add_node(&mut self, node: &str) {
        self.accidents += 1;
        self.cluster.set_node(node, true);
    }

    /// The node is Ready again, and its pods start anew.
    pub fn repair(&mut self, node: &str) {
        self.bad_nodes.remove(node);
        let is_dead = self.cluster.nodes.node(node).is_some_and(|node| !node.is_ready());
        self.accidents += usize::from(is_dead);
        self.cluster.set_node(node, true);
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
                self.cluster.delete_node(&node);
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
            format!("{} {owner:?} {image} ready={} terminating={}", node_of(pod), pod.ready, pod.terminating)
        };
        let pods: Vec<String> = self.cluster.pods.iter().map(pod).collect();
        panic!("{}\n\n{}\n\n{}: {message}", self.history.join("\n"), pods.join("\n"), self.history[0]);
    }
}

pub fn is_broken(pod: &Pod) -> bool {
    pod.spec.containers[0].image.ends_with(":broken")
}
