//! Usage without a store: which kubelets to read, and what their counters say about a container's life.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::agent::Agent;
use crate::calc::inventory::machine::Machine;
use crate::model::node::Node;
use crate::model::pod::{Phase, Pod};
use crate::model::resources::CPU;
use crate::model::usage::{ContainerUsage, Lifetime, MOST_PERIODS, PerResource, Period, SLOTS, Window};

/// Up to this many nodes are all read. A larger cluster gets a sample of about this size.
pub const MOST_NODES: usize = 500;
/// A sample has at least this many nodes of each group, where the group has them.
const FEWEST_OF_A_GROUP: usize = 10;

/// The pods that a kubelet may know of.
pub fn running_pods(agent: &Agent) -> impl Iterator<Item = &Pod> {
    agent.pods.iter().filter(|pod| pod.phase == Phase::Running && pod.node.is_some())
}

/// Nodes that agree in this can stand in for each other.
pub fn group_of(node: &Node) -> (&str, &str, i64) {
    let machine = Machine::of(node);
    (machine.pool, machine.instance_type, node.capacity.amount(CPU))
}

/// The nodes to read, with the groups taking turns. `nodes` are sorted by name.
///
/// A sample has the oldest pods of each agent in each pool and instance type, since those have the most history.
pub fn choose_nodes<'a>(agents: &[Agent], nodes: &'a [Node]) -> Vec<&'a Node> {
    let mut groups = BTreeMap::<_, BTreeMap<usize, Vec<(&Pod, &Node)>>>::new();
    let mut all = BTreeSet::new();
    for (index, pod) in
        agents.iter().enumerate().flat_map(|(index, agent)| running_pods(agent).map(move |pod| (index, pod)))
    {
        let Ok(at) = nodes.binary_search_by_key(&pod.node_name(), |node| Some(&*node.name)) else { continue };
        groups.entry(group_of(&nodes[at])).or_default().entry(index).or_default().push((pod, &nodes[at]));
        all.insert(at);
    }
    let wanted = if all.len() <= MOST_NODES { usize::MAX } else { (MOST_NODES / groups.len()).max(FEWEST_OF_A_GROUP) };
    let mut chosen = Vec::new();
    for by_agent in groups.into_values() {
        let mut of_group = BTreeSet::<&str>::new();
        for mut pods in by_agent.into_values() {
            // A node that another agent has brought in costs nothing more.
            pods.sort_by_key(|(pod, node)| {
                (!node.is_ready(), !of_group.contains(&*node.name), pod.started.unwrap_or(Timestamp::MAX), &node.name)
            });
            for (_, node) in pods.into_iter().take(wanted) {
                let turn = of_group.len();
                chosen.extend(of_group.insert(&node.name).then_some((turn, node)));
            }
        }
    }
    chosen.sort_by_key(|(turn, _)| *turn);
    chosen.into_iter().map(|(_, node)| node).collect()
}

/// cAdvisor's figures for one run of a container. Times are in seconds, and moments are since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    pub started: Option<f64>,
    /// When the counters were read, by the node's clock.
    pub read_at: Option<f64>,
    pub cpu_time: Option<f64>,
    pub cfs_periods: Option<f64>,
    pub throttled_periods: Option<f64>,
    pub memory_stalled_time: Option<f64>,
    pub working_set: Option<f64>,
    pub usage: Option<f64>,
    pub max_usage: Option<f64>,
    pub cache: Option<f64>,
    pub active_file: Option<f64>,
}

impl Counters {
    /// A restart begins the counters anew, but those of the whole pod go on. They still have the earlier run's peak, and
    /// what it has left in a tmpfs. All that the pod's `other` containers do not hold now is taken to be this one's.
    pub fn after_restart(self, pod: &Self, others: &[Self]) -> Self {
        let rest = |own: Option<f64>, whole: Option<f64>, of_other: fn(&Self) -> Option<f64>| {
            let rest = whole.unwrap_or(0.0) - others.iter().filter_map(of_other).sum::<f64>();
            own.map(|own| own.max(rest))
        };
        Self {
            working_set: rest(self.working_set, pod.working_set, |other| other.working_set),
            usage: rest(self.usage, pod.usage, |other| other.usage),
            max_usage: rest(self.max_usage, pod.max_usage, |other| other.usage),
            cache: rest(self.cache, pod.cache, |other| other.cache),
            active_file: rest(self.active_file, pod.active_file, |other| other.active_file),
            ..self
        }
    }
}

/// A container that a kubelet has reported.
pub struct Running<'a> {
    pub pod: &'a Pod,
    pub container: &'a str,
    pub counters: Counters,
}

impl Running<'_> {
    /// In seconds. If cAdvisor does not give the start, the pod's status does.
    fn age(&self, now: Timestamp) -> f64 {
        let restarted = self.pod.exits.iter().find(|exit| exit.container == self.container).and_then(|exit| exit.at);
        let by_status = restarted.or(self.pod.started).unwrap_or(now).as_second() as f64;
        let started = self.counters.started.filter(|started| *started > 0.0).unwrap_or(by_status);
        (self.counters.read_at.unwrap_or(now.as_second() as f64) - started).max(1.0)
    }

    fn summarise(&self, window: Window) -> Option<ContainerUsage> {
        let (counters, age) = (&self.counters, self.age(window.end));
        // The figures of a container that has just ended are zero.
        let working_set = counters.working_set.filter(|bytes| *bytes > 0.0)?;
        let usage = counters.usage.unwrap_or(0.0).max(working_set);
        let cpu = counters.cpu_time.map(|seconds| (seconds / age * 1e6).round() / 1e3);
        let now = PerResource { cpu, memory: Some(working_set) };
        let slots = (age / f64::from(window.period_seconds / SLOTS)).clamp(1.0, f64::from(SLOTS) * MOST_PERIODS as f64);
        let period = |periods_ago: usize| match (slots as u32).saturating_sub(periods_ago as u32 * SLOTS).min(SLOTS) {
            0 => Period::default(),
            slots => Period { seen: (1 << slots) - 1, high: now },
        };
        let throttling = counters.throttled_periods.zip(counters.cfs_periods).filter(|(_, all)| *all > 0.0);
        let peak = counters.max_usage.filter(|peak| *peak > 0.0).map(|peak| peak.max(usage));
        Some(ContainerUsage {
            pod: self.pod.name.clone(),
            container: self.container.to_owned(),
            node: self.pod.node_name()?.to_owned(),
            image: self.pod.spec.container(self.container)?.image.clone(),
            periods: (0..window.periods).rev().map(period).collect(),
            typical: now,
            throttled: throttling.map(|(throttled, all)| throttled / all),
            memory_stalled: counters.memory_stalled_time.map(|seconds| seconds / age),
            lifetime: Some(Lifetime { peak, usage, cache: counters.cache, active_file: counters.active_file }),
            ..ContainerUsage::default()
        })
    }
}

/// One agent's containers, in a window that reaches back to the start of its oldest pod, or for `longest`.
pub fn summarise(containers: &[Running], now: Timestamp, longest: Duration) -> (Window, Vec<ContainerUsage>) {
    let of_pod =
        |running: &Running| running.pod.started.map_or(0.0, |started| now.duration_since(started).as_secs_f64());
    let oldest = containers.iter().map(|running| running.age(now).max(of_pod(running))).fold(0.0, f64::max);
    // A window is rounded down to a whole second for each slot.
    let length = (oldest + f64::from(SLOTS) * MOST_PERIODS as f64).min(longest.as_secs_f64());
    let window = Window::ending(now, Duration::from_secs_f64(length));
    (window, containers.iter().filter_map(|running| running.summarise(window)).collect())
}
