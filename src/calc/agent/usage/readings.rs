//! What one container has used on each node, over all the pods that the node has had.

use std::collections::BTreeMap;
use std::ops::Range;

use super::agent::Agent;
use super::nodes::{AgentNodes, Allotment, node_or_pod};
use crate::calc::agent::installed::pods::node_of;
use crate::model::resources::CPU;
use crate::model::usage::{AgentUsage, ContainerUsage, Period};

/// A pod that ran for fewer slots of a period has a CPU percentile that is mostly its start.
const FEWEST_SLOTS_FOR_CPU: u32 = 3;
/// With this many periods, the busiest one counts for CPU only as far as it shows in the percentile of the whole window.
const PERIODS_TO_SPARE_ONE: usize = 4;
/// CPU usage at this share of the limit is held down by it.
const AT_THE_LIMIT: f64 = 0.9;
/// With this share of throttled CFS periods, usage is held down already at half of the limit.
const THROTTLED: f64 = 0.1;
/// A kill in a pod's status counts for at least this many seconds, however short the window is.
const KILL_MEMORY_SECONDS: i64 = 86_400;

/// One resource of one container on one node.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub pods: usize,
    /// [`Period::seen`] for each period that was read.
    pub seen: Vec<u32>,
    /// The high of each period that has one, highest first.
    pub highs: Vec<f64>,
    /// What a request has to cover: the peak of memory, or the CPU percentile of a busy period.
    pub level: Option<f64>,
    /// The high of the last period, as a multiple of that of the first.
    pub trend: Option<f64>,
    /// The pod that had the highest high.
    pub top_pod: String,
    pub typical: Option<f64>,
    pub oom_kills: u32,
    pub throttled: Option<f64>,
    /// The usage at which it was killed or throttled. It needed more than this.
    pub cut_off_at: Option<f64>,
}

/// Adds the kills that only the pods' statuses show, and the limits of those that the store has no limit for.
pub fn with_kills_from_pods(agent: &Agent, usage: &AgentUsage) -> AgentUsage {
    let mut usage = usage.clone();
    let since = usage.window.end.as_second() - usage.window.seconds().max(KILL_MEMORY_SECONDS);
    let index: BTreeMap<(String, String), usize> = usage
        .containers
        .iter()
        .enumerate()
        .map(|(at, used)| ((used.pod.clone(), used.container.clone()), at))
        .collect();
    for pod in &agent.pods {
        for kill in
            pod.exits.iter().filter(|exit| exit.is_oom_kill() && exit.at.is_none_or(|at| at.as_second() >= since))
        {
            let (name, container) = (pod.name.clone(), kill.container.clone());
            let at = index.get(&(name.clone(), container.clone())).copied().unwrap_or_else(|| {
                let (node, periods) = (node_of(pod).to_owned(), vec![Period::default(); usage.window.periods]);
                usage.containers.push(ContainerUsage { pod: name, container, node, periods, ..Default::default() });
                usage.containers.len() - 1
            });
            // The status outlasts a resize in place, so the kill may have been under its DaemonSet's lower limit.
            let owner = agent.installed.members.iter().find(|member| member.owns(pod));
            let specs = [&*pod.spec].into_iter().chain(owner.map(|owner| &owner.template.spec));
            let limits =
                specs.filter_map(|spec| Allotment::of(&spec.container(&kill.container)?.resources).memory.limit);
            let used = &mut usage.containers[at];
            used.oom_kills = used.oom_kills.max(1);
            used.killed_at = used.killed_at.or(limits.min().map(|limit| limit as f64));
        }
    }
    usage
}

/// A reading for each node, from these periods alone. `container` is its index and its name.
pub fn read(
    usage: &AgentUsage,
    nodes: &AgentNodes,
    (index, name): (usize, &str),
    resource: &str,
    periods: Range<usize>,
) -> Vec<Reading> {
    let mut by_node = vec![Vec::new(); nodes.all.len()];
    for used in usage.containers.iter().filter(|used| used.container == name) {
        let has_data = |period: &Period| period.seen != 0 || period.high != Default::default();
        // A container that is killed as it starts may have no samples at all.
        let is_present = used.periods[periods.clone()].iter().any(has_data)
            || periods.end == usage.window.periods && !used.periods.iter().any(has_data);
        if let Some(node) = nodes.index_of(node_or_pod(&used.node, &used.pod)).filter(|_| is_present) {
            by_node[node].push(used);
        }
    }
    let limits = nodes.all.iter().map(|node| node.current[index].get(resource).limit.map(|limit| limit as f64));
    by_node.iter().zip(limits).map(|(pods, limit)| read_node(usage, pods, resource, periods.clone(), limit)).collect()
}

fn read_node(
    usage: &AgentUsage,
    pods: &[&ContainerUsage],
    resource: &str,
    periods: Range<usize>,
    limit: Option<f64>,
) -> Reading {
    let mut reading = Reading { pods: pods.len(), seen: vec![0; periods.len()], ..Reading::default() };
    let is_long = |period: &Period| resource != CPU || period.seen.count_ones() >= FEWEST_SLOTS_FOR_CPU;
    let has_long_period = pods.iter().any(|used| used.periods[periods.clone()].iter().any(is_long));
    let mut top = f64::MIN;
    for (offset, at) in periods.clone().enumerate() {
        let mut high = None;
        for used in pods {
            let period = &used.periods[at];
            let Some(value) = *period.high.get(resource) else { continue };
            reading.seen[offset] |= period.seen;
            if is_long(period) || !has_long_period {
                high = highest([high, Some(value)]);
                if value > top {
                    (top, reading.top_pod) = (value, used.pod.clone());
                }
            }
        }
        reading.highs.extend(high);
    }
    if let [first, _, .., last] = reading.highs[..] {
        reading.trend = Some(last / first).filter(|trend| trend.is_finite());
    }
    reading.highs.sort_by(|a, b| b.total_cmp(a));
    reading.level = reading.highs.first().copied();
    if resource == CPU && reading.highs.len() >= PERIODS_TO_SPARE_ONE && usage.percentile <= 99.0 {
        let lasting = pods.iter().filter(|used| used.periods.iter().filter(|period| period.seen != 0).count() > 1);
        let in_window = highest(lasting.map(|used| used.cpu_in_window)).unwrap_or(0.0);
        reading.level = Some(in_window.clamp(reading.highs[1], reading.highs[0]));
    }
    reading.typical = highest(pods.iter().map(|used| *used.typical.get(resource)));

    if resource == CPU {
        reading.throttled = highest(pods.iter().map(|used| used.throttled));
        let share = if reading.throttled > Some(THROTTLED) { 0.5 } else { AT_THE_LIMIT };
        reading.cut_off_at = reading.level.filter(|level| limit.is_some_and(|limit| *level >= share * limit));
        return reading;
    }
    let peak = |used: &ContainerUsage| highest(used.periods[periods.clone()].iter().map(|period| period.high.memory));
    let (killed, spared): (Vec<&ContainerUsage>, Vec<&ContainerUsage>) =
        pods.iter().partition(|used| used.oom_kills > 0);
    reading.oom_kills = killed.iter().fold(0, |kills, used| kills.saturating_add(used.oom_kills));
    let killed_at = highest(killed.iter().map(|used| highest([used.killed_at.or(limit), peak(used)])));
    // A pod that has gone beyond that point shows the true peak.
    reading.cut_off_at =
        killed_at.filter(|killed_at| highest(spared.iter().map(|used| peak(used))) <= Some(*killed_at));
    if let Some(used) = killed.last().filter(|_| reading.cut_off_at.is_some()) {
        reading.top_pod = used.pod.clone();
    }
    reading
}

pub fn highest(values: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    values.into_iter().flatten().reduce(f64::max)
}

/// How many hours at least one of these readings covers.
pub fn hours<'a>(usage: &AgentUsage, readings: impl IntoIterator<Item = &'a Reading>) -> f64 {
    let mut seen = vec![0; usage.window.periods];
    for reading in readings {
        seen.iter_mut().zip(&reading.seen).for_each(|(all, one)| *all |= one);
    }
    usage.window.hours_seen(&seen)
}
