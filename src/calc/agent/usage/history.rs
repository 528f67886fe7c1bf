//! One container in all the pods that an agent has had.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::Agent;
use super::attribution;
use super::nodes::{AgentNodes, node_or_pod};
use super::report::Cause;
use super::statistics::lowest;
use crate::calc::agent::installed::pods::node_of;
use crate::model::pod::Pod;
use crate::model::pod_spec::Container;
use crate::model::resources::MEMORY;
use crate::model::usage::{AgentUsage, ContainerUsage, Period};

/// A kill in a pod's status counts for at least this many seconds, however short the window is.
const KILL_MEMORY_SECONDS: i64 = 86_400;

/// The container in one pod.
pub struct Life<'a> {
    /// An index into [`AgentNodes::all`].
    pub node: usize,
    /// `None` if the pod is gone.
    pub pod: Option<&'a Pod>,
    pub used: ContainerUsage,
    /// Why it was killed, if that was not because a settled pod needs more.
    pub killed_by: Option<Cause>,
}

impl Life<'_> {
    pub fn has_unexplained_kills(&self) -> bool {
        self.used.oom_kills > 0 && self.killed_by.is_none()
    }

    /// Lowers each figure of memory to at most this.
    pub fn cap_memory(&mut self, most: f64) {
        let highs = self.used.periods.iter_mut().map(|period| &mut period.high.memory);
        highs.chain([&mut self.used.typical.memory]).flatten().for_each(|value| *value = value.min(most));
    }
}

pub struct History<'a> {
    pub agent: &'a Agent,
    pub nodes: &'a AgentNodes<'a>,
    pub usage: &'a AgentUsage,
    /// The container's place among the agent's.
    pub index: usize,
    pub container: &'a Container,
    /// Whether the agent's sizes come from rules, so that a weekly run would see its own advice.
    pub has_rules: bool,
    pub lives: Vec<Life<'a>>,
}

impl<'a> History<'a> {
    /// One for each of the agent's containers.
    pub fn of_each(agent: &'a Agent, usage: &'a AgentUsage, nodes: &'a AgentNodes<'a>, has_rules: bool) -> Vec<Self> {
        let pods: BTreeMap<&str, &Pod> = agent.pods.iter().map(|pod| (&*pod.name, pod)).collect();
        let life = |used: &ContainerUsage| {
            let node = nodes.index_of(node_or_pod(&used.node, &used.pod))?;
            Some(Life { node, pod: pods.get(&*used.pod).copied(), used: used.clone(), killed_by: None })
        };
        let history = |(index, container): (usize, &'a Container)| {
            let lives = usage.containers.iter().filter(|used| used.container == container.name).filter_map(life);
            Self { agent, nodes, usage, index, container, has_rules, lives: lives.collect() }
        };
        agent.containers().enumerate().map(history).collect()
    }

    /// The memory limit that the kubelet enforces on a node.
    pub fn memory_limit(&self, node: usize) -> Option<f64> {
        self.nodes.all[node].in_effect[self.index].memory.limit.map(|limit| limit as f64)
    }

    pub fn size_of(&self, life: &Life) -> Option<usize> {
        self.nodes.all[life.node].size
    }

    /// How many nodes have had a pod of which this is true.
    pub fn count_nodes(&self, is_counted: impl Fn(&Life) -> bool) -> usize {
        BTreeSet::from_iter(self.lives.iter().filter(|life| is_counted(life)).map(|life| life.node)).len()
    }

    /// Such as `agent-x7k2p on node-1`.
    pub fn place(&self, life: &Life) -> String {
        format!("{} on {}", life.used.pod, self.nodes.all[life.node].name)
    }
}

/// Leaves out the pods that were not the agent's, and adds the kills that only the pods' statuses show.
pub fn complete(agent: &Agent, usage: &AgentUsage) -> AgentUsage {
    let mut usage = usage.clone();
    attribution::drop_strangers(agent, &mut usage.containers);
    let since = usage.window.end.as_second() - usage.window.seconds().max(KILL_MEMORY_SECONDS);
    let key = |(at, used): (usize, &ContainerUsage)| ((used.pod.clone(), used.container.clone()), at);
    let index: BTreeMap<(String, String), usize> = usage.containers.iter().enumerate().map(key).collect();
    for pod in &agent.pods {
        let kills = pod.exits.iter().filter(|exit| exit.is_oom_kill() || exit.is_suspected_kill());
        for kill in kills.filter(|kill| kill.at.is_none_or(|at| at.as_second() >= since)) {
            let (name, container) = (pod.name.clone(), kill.container.clone());
            let at = index.get(&(name.clone(), container.clone())).copied().unwrap_or_else(|| {
                let (node, periods) = (node_of(pod).to_owned(), vec![Period::default(); usage.window.periods]);
                usage.containers.push(ContainerUsage { pod: name, container, node, periods, ..Default::default() });
                usage.containers.len() - 1
            });
            let used = &mut usage.containers[at];
            let count = if kill.is_oom_kill() { &mut used.oom_kills } else { &mut used.suspected_kills };
            (*count, used.restarts) = ((*count).max(1), used.restarts.max(kill.restarts));
        }
        let own = agent.containers().filter_map(|container| index.get(&(pod.name.clone(), container.name.clone())));
        for at in own.copied().chain(index.len()..usage.containers.len()) {
            let used = &mut usage.containers[at];
            if used.pod == pod.name && used.oom_kills > 0 {
                used.killed_at = limit_of_kill(agent, pod, used);
            }
        }
    }
    usage
}

/// A store knows only the limit in the spec, which is not in effect while a resize waits. A status outlasts a resize, so
/// without a store the kill may have been under the DaemonSet's lower limit.
fn limit_of_kill(agent: &Agent, pod: &Pod, used: &ContainerUsage) -> Option<f64> {
    let owner = agent.installed.members.iter().find(|member| member.owns(pod));
    let written = owner.and_then(|owner| owner.template.spec.container(&used.container)?.resources.limit(MEMORY));
    let in_effect = pod.memory_limit_in_effect(&used.container).map(|limit| limit as f64);
    match used.killed_at {
        Some(stored) if pod.allocation.resize.is_none() => Some(stored),
        stored => lowest([stored.or(written.map(|limit| limit as f64)), in_effect]),
    }
}
