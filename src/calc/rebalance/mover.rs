//! Finds one workload's next move, or the reason why it has none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::budgets::Budgets;
use super::plan::Move;
use super::spread::{Spread, narrows};
use super::workload::Replicas;
use super::{Options, cooldown, protection};
use crate::calc::scheduler::{Cycle, Incoming, Moment, NewPod, NodeId, Scheduler, ZONE};
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::words::count;

/// Bounds the work for a workload that is stuck on thousands of nodes.
const MOST_SOURCES_TRIED: usize = 100;
const MOST_TARGETS_LISTED: usize = 100;

/// An eviction, with every node on which the replacement may land.
pub struct Forecast<'a> {
    pub pod: &'a Pod,
    source: NodeId,
    targets: Vec<NodeId>,
}

impl Forecast<'_> {
    pub fn to_move(&self, scheduler: &Scheduler) -> Move {
        let name = |node: &NodeId| scheduler.nodes[*node].name.clone();
        Move {
            pod: self.pod.name.clone(),
            uid: self.pod.uid.clone(),
            from: name(&self.source),
            targets: self.targets.iter().take(MOST_TARGETS_LISTED).map(name).collect(),
            target_count: self.targets.len(),
        }
    }
}

pub struct Stuck {
    pub reason: String,
    pub rejected: Option<Box<Move>>,
}

impl From<String> for Stuck {
    fn from(reason: String) -> Self {
        Self { reason, rejected: None }
    }
}

pub struct Mover<'a> {
    pub spread: Spread,
    replacement: Incoming,
    lingers: bool,
    /// The pods that may be evicted on each node, newest last, or why none may.
    evictable: BTreeMap<NodeId, Result<Vec<&'a Pod>, String>>,
    /// Taking from these would undo a move.
    receivers: BTreeSet<NodeId>,
    /// Last among equally full nodes: those with one of the newer replicas, which an earlier run may have put there.
    spared: BTreeSet<NodeId>,
}

impl<'a> Mover<'a> {
    /// Fails with the reason to leave the whole workload alone.
    pub fn new(
        scheduler: &mut Scheduler,
        workload: &Replicas<'a>,
        spec: &PodSpec,
        spread: Spread,
        budgets: &Budgets,
        options: &Options,
    ) -> Result<Self, String> {
        workload.check_steady()?;
        if spread.standing.usable_nodes < 2 {
            return Err("it has fewer than two usable nodes".into());
        }
        let replica_set = &workload.replica_set;
        cooldown::check(&replica_set.metadata.annotations, options.now, options.ignore_cooldown)?;
        let template = &replica_set.spec.template;
        let (labels, owner_selector) = (&template.metadata.labels, &replica_set.spec.selector);
        let replacement =
            Incoming::new(scheduler, &NewPod { namespace: workload.namespace(), labels, spec, owner_selector })?;
        let mut pods = workload.pods.clone();
        pods.sort_by_key(|pod| (pod.created, Reverse(&pod.name)));
        let median = pods.get(pods.len().saturating_sub(1) / 2).and_then(|pod| pod.created);
        let newer = pods.iter().filter(|pod| pod.created > median);
        let spared = newer.filter_map(|pod| scheduler.node_of(pod)).collect();
        let mut evictable = BTreeMap::new();
        for (pod, node) in pods.into_iter().filter_map(|pod| Some((pod, scheduler.node_of(pod)?))) {
            let verdict = protection::check(pod, &scheduler.nodes[node], options.allowed, options.now)
                .and_then(|()| budgets.check(pod));
            match (evictable.entry(node).or_insert(Err(String::new())), verdict) {
                (Ok(pods), Ok(())) => Vec::push(pods, pod),
                (Ok(_), Err(_)) => {}
                (entry, verdict) => *entry = verdict.map(|()| vec![pod]),
            }
        }
        let lingers = template.spec.termination_grace_period_seconds != Some(0);
        Ok(Self { spread, replacement, lingers, evictable, receivers: BTreeSet::new(), spared })
    }

    /// Leaves only the planned pods to choose from. Of equally full nodes, that of the plan's next pod goes first.
    pub fn restrict_to(&mut self, moves: &[Move]) {
        let places: BTreeMap<_, _> = moves.iter().map(|planned| &planned.uid).zip(0..).collect();
        self.evictable.values_mut().flatten().for_each(|pods| pods.retain(|pod| places.contains_key(&pod.uid)));
        let place = |node: &NodeId| Some((places[&self.evictable[node].as_ref().ok()?.last()?.uid], *node));
        let first = self.evictable.keys().filter_map(place).min().map(|(_, node)| node);
        self.spared = self.evictable.keys().copied().filter(|node| Some(*node) != first).collect();
    }

    /// The nodes that have a replica to spare: the fullest first, then those not spared, then by fullest zone.
    fn sources(&self, scheduler: &Scheduler) -> Vec<NodeId> {
        let zone = |node: &NodeId| scheduler.nodes[*node].label(ZONE);
        let mut in_zone = BTreeMap::<_, usize>::new();
        self.spread.counts.iter().for_each(|(node, count)| *in_zone.entry(zone(node)).or_default() += count);
        let emptiest = self.spread.emptiest();
        let full = self.spread.counts.iter().filter(|(_, count)| narrows(**count, emptiest));
        let mut sources: Vec<_> = full.map(|(node, _)| *node).filter(|node| !self.receivers.contains(node)).collect();
        sources.sort_by_cached_key(|node| {
            Reverse((self.spread.on(*node), !self.spared.contains(node), in_zone[&zone(node)]))
        });
        sources
    }

    /// The first eviction that helps wherever the replacement lands.
    pub fn next(&self, scheduler: &Scheduler) -> Result<Forecast<'a>, Stuck> {
        let sources = self.sources(scheduler);
        let pods = sources.iter().filter_map(|node| Some((*node, *self.evictable.get(node)?.as_ref().ok()?.last()?)));
        let mut first_rejected = None;
        for (source, pod) in pods.take(MOST_SOURCES_TRIED) {
            let forecast = self.forecast(scheduler, pod, source);
            if !forecast.targets.is_empty() && forecast.targets.iter().all(|node| self.spread.is_better(source, *node))
            {
                return Ok(forecast);
            }
            first_rejected.get_or_insert(forecast);
        }
        if let Some(forecast) = first_rejected {
            return Err(Stuck {
                reason: self.explain(scheduler, &forecast),
                rejected: Some(forecast.to_move(scheduler).into()),
            });
        }
        let protected = sources.iter().find_map(|node| self.evictable.get(node)?.as_ref().err().cloned());
        Err(protected.unwrap_or_else(|| "its fullest nodes have no replica left that may go".into()).into())
    }

    fn cycle<'c>(
        &'c self,
        scheduler: &'c Scheduler,
        pod: &'c Pod,
        is_cleared: &'c dyn Fn(NodeId) -> bool,
    ) -> Cycle<'c> {
        Cycle::new(scheduler, &self.replacement, Moment { evicted: pod, evicted_lingers: self.lingers, is_cleared })
    }

    /// Terminating pods may all stay, all go, or at worst make room only where the replacement is not wanted.
    fn forecast(&self, scheduler: &Scheduler, pod: &'a Pod, source: NodeId) -> Forecast<'a> {
        let mut targets = self.cycle(scheduler, pod, &|_| false).targets();
        if scheduler.has_passing_pods() && !targets.is_empty() {
            let mut known: BTreeSet<_> = targets.iter().copied().collect();
            let futures: [&dyn Fn(NodeId) -> bool; 2] = [&|_| true, &|node| !self.spread.is_better(source, node)];
            for is_cleared in futures {
                let more = self.cycle(scheduler, pod, is_cleared).targets();
                if more.is_empty() {
                    return Forecast { pod, source, targets: more };
                }
                targets.extend(more.into_iter().filter(|node| known.insert(*node)));
            }
        }
        Forecast { pod, source, targets }
    }

    fn explain(&self, scheduler: &Scheduler, Forecast { pod, source, targets }: &Forecast) -> String {
        let cycle = self.cycle(scheduler, pod, &|_| false);
        let is_better = |node: NodeId| self.spread.is_better(*source, node);
        let mut better: Vec<_> = (0..scheduler.nodes.len()).filter(|node| is_better(*node)).collect();
        better.sort_by_key(|node| self.spread.on(*node));
        let rejections: Option<Vec<_>> = better.iter().map(|node| Some((*node, cycle.filter(*node).err()?))).collect();
        if let Some([(node, rejection), others @ ..]) = rejections.as_deref() {
            let others = match others.len() {
                0 => String::new(),
                more => format!("; {} cannot take one either", count(more, "other emptier node")),
            };
            return format!("{} {rejection}{others}", scheduler.nodes[*node].name);
        }
        let Some(worse) = targets.iter().copied().find(|node| !is_better(*node)) else {
            return "its replacement might find no node".into();
        };
        let name = &scheduler.nodes[worse].name;
        let place = if worse == *source {
            format!("back on {name}")
        } else if self.spread.standing.is_usable(worse) {
            format!("on {name}, which has {}", self.spread.on(worse))
        } else {
            format!("on {name}, which is cordoned or not Ready")
        };
        match cycle.advantage(worse, &is_better) {
            Some(concern) => format!("the scheduler would put it {place}, because of {concern}"),
            None => format!("the scheduler might as well put it {place}"),
        }
    }

    /// Goes on as if the replacement had landed on the likeliest target.
    pub fn assume(&mut self, scheduler: &mut Scheduler, Forecast { pod, source, targets }: &Forecast) {
        let Some(target) = targets.first().copied() else { return };
        scheduler.assume_move(pod, &self.replacement, target);
        self.spread.shift(*source, target);
        self.receivers.insert(target);
        if let Some(Ok(pods)) = self.evictable.get_mut(source) {
            pods.pop();
        }
    }
}
