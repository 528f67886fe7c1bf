//! Finds one workload's next move, or the reason why it has none.
//!
//! A move's source must have at least two replicas more than its target. With a difference of one, the two nodes would
//! only swap their counts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::budgets::Budgets;
use super::options::Options;
use super::plan::Move;
use super::spread::{Spread, narrows};
use super::workload::Replicas;
use super::{cooldown, protection};
use crate::calc::scheduler::{Cycle, NewPod, NodeId, PreparedPod, Scenario, Scheduler, ZONE};
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::words::count;

/// This bounds the work for a workload that has replicas on thousands of nodes and cannot move any.
const MOST_SOURCES_TRIED: usize = 100;
const MOST_TARGETS_LISTED: usize = 100;

/// An eviction, with every node on which the replacement may land.
pub struct Prediction<'a> {
    pub pod: &'a Pod,
    pub source: NodeId,
    pub targets: Vec<NodeId>,
}

impl Prediction<'_> {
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

/// Why a workload has no next move.
pub struct NoMove {
    pub reason: String,
    /// The first eviction that was tried, if any was.
    pub rejected: Option<Box<Move>>,
}

impl From<String> for NoMove {
    fn from(reason: String) -> Self {
        Self { reason, rejected: None }
    }
}

pub struct Mover<'a> {
    pub spread: Spread,
    pub replacement: PreparedPod,
    has_grace_period: bool,
    /// For each node, the pods that may be evicted, newest last, or the reason why none may be.
    evictable: BTreeMap<NodeId, Result<Vec<&'a Pod>, String>>,
    /// The nodes that have received a replica in this plan. Evicting from them would undo a move.
    receivers: BTreeSet<NodeId>,
    /// Among equally full nodes, these are tried last. They hold a newer replica, which an earlier run may have moved.
    tried_last: BTreeSet<NodeId>,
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
        if spread.eligibility.usable_nodes < 2 {
            return Err("it has fewer than two usable nodes".into());
        }
        let replica_set = &workload.replica_set;
        cooldown::check(&replica_set.metadata.annotations, options.now, options.ignore_cooldown)?;
        let template = &replica_set.spec.template;
        let (labels, owner_selector) = (&template.metadata.labels, &replica_set.spec.selector);
        let replacement =
            PreparedPod::new(scheduler, &NewPod { namespace: workload.namespace(), labels, spec, owner_selector })?;
        let mut pods = workload.pods.clone();
        pods.sort_by_key(|pod| (pod.created, Reverse(&pod.name)));
        let median = pods.get(pods.len().saturating_sub(1) / 2).and_then(|pod| pod.created);
        let newer = pods.iter().filter(|pod| pod.created > median);
        let tried_last = newer.filter_map(|pod| scheduler.node_of(pod)).collect();
        let mut evictable = BTreeMap::new();
        for pod in pods {
            let Some(node) = scheduler.node_of(pod) else { continue };
            let verdict = protection::check(pod, &scheduler.nodes[node], options.allowed, options.now)
                .and_then(|()| budgets.check(pod));
            let on_node: &mut Result<Vec<&Pod>, String> = evictable.entry(node).or_insert(Err(String::new()));
            match (on_node.as_mut(), verdict) {
                (Ok(pods), Ok(())) => pods.push(pod),
                (Ok(_), Err(_)) => {}
                (Err(_), Ok(())) => *on_node = Ok(vec![pod]),
                (Err(_), Err(reason)) => *on_node = Err(reason),
            }
        }
        let has_grace_period = template.spec.termination_grace_period_seconds != Some(0);
        Ok(Self { spread, replacement, has_grace_period, evictable, receivers: BTreeSet::new(), tried_last })
    }

    /// Allows only the planned pods to be evicted. Among equally full nodes, the plan decides which goes first.
    pub fn restrict_to(&mut self, moves: &[Move]) {
        let positions: BTreeMap<_, _> = moves.iter().map(|planned| &planned.uid).zip(0..).collect();
        for pods in self.evictable.values_mut().flatten() {
            pods.retain(|pod| positions.contains_key(&pod.uid));
        }
        let position = |node: &NodeId| Some((positions[&self.next_pod_on(*node)?.uid], *node));
        let first = self.evictable.keys().filter_map(position).min().map(|(_, node)| node);
        self.tried_last = self.evictable.keys().copied().filter(|node| Some(*node) != first).collect();
    }

    pub fn evictable_on(&self, node: NodeId) -> &[&'a Pod] {
        self.evictable.get(&node).and_then(|pods| pods.as_deref().ok()).unwrap_or_default()
    }

    /// Returns the eviction if the replacement is sure to land on a node that `is_wanted`, and otherwise the failed one.
    pub fn predict(
        &self,
        scheduler: &Scheduler,
        (source, pod): (NodeId, &'a Pod),
        is_wanted: &[bool],
    ) -> Result<Prediction<'a>, Prediction<'a>> {
        let prediction = Prediction { pod, source, targets: self.targets(scheduler, pod, is_wanted) };
        let is_sure = !prediction.targets.is_empty() && prediction.targets.iter().all(|node| is_wanted[*node]);
        if is_sure { Ok(prediction) } else { Err(prediction) }
    }

    /// Returns the newest pod on the node that may be evicted.
    fn next_pod_on(&self, node: NodeId) -> Option<&'a Pod> {
        self.evictable_on(node).last().copied()
    }

    /// Returns the nodes that have a replica too many, fullest first. Among equally full nodes, those in
    /// `tried_last` come last, and otherwise the node in the fullest zone comes first.
    fn sources(&self, scheduler: &Scheduler) -> Vec<NodeId> {
        let zone = |node: &NodeId| scheduler.nodes[*node].label(ZONE);
        let mut in_zone = BTreeMap::<_, usize>::new();
        for (node, count) in &self.spread.counts {
            *in_zone.entry(zone(node)).or_default() += count;
        }
        let emptiest = self.spread.emptiest();
        let full = self.spread.counts.iter().filter(|(_, count)| narrows(**count, emptiest));
        let mut sources: Vec<_> = full.map(|(node, _)| *node).filter(|node| !self.receivers.contains(node)).collect();
        sources.sort_by_cached_key(|node| {
            Reverse((self.spread.on(*node), !self.tried_last.contains(node), in_zone[&zone(node)]))
        });
        sources
    }

    /// Returns the first eviction that helps wherever the replacement lands.
    pub fn next(&self, scheduler: &Scheduler) -> Result<Prediction<'a>, NoMove> {
        let sources = self.sources(scheduler);
        let pods = sources.iter().filter_map(|node| Some((*node, self.next_pod_on(*node)?)));
        let mut first_rejected = None;
        for (source, pod) in pods.take(MOST_SOURCES_TRIED) {
            match self.predict(scheduler, (source, pod), &self.spread.better_than(source)) {
                Ok(prediction) => return Ok(prediction),
                Err(prediction) => first_rejected.get_or_insert(prediction),
            };
        }
        if let Some(prediction) = first_rejected {
            return Err(NoMove {
                reason: self.explain(scheduler, &prediction),
                rejected: Some(prediction.to_move(scheduler).into()),
            });
        }
        for node in &sources {
            if let Some(Err(protection)) = self.evictable.get(node) {
                return Err(protection.clone().into());
            }
        }
        Err("its fullest nodes have no replica left that may go".to_owned().into())
    }

    fn cycle<'c>(
        &'c self,
        scheduler: &'c Scheduler,
        pod: &'c Pod,
        transients_gone: &'c dyn Fn(NodeId) -> bool,
    ) -> Cycle<'c> {
        let scenario = Scenario { evicted: pod, has_grace_period: self.has_grace_period, transients_gone };
        Cycle::new(scheduler, &self.replacement, scenario)
    }

    /// Collects the targets of three scenarios: terminating pods all stay, they all go, or they go only from the
    /// nodes where we do not want the replacement, which is the worst case.
    fn targets(&self, scheduler: &Scheduler, pod: &Pod, is_better: &[bool]) -> Vec<NodeId> {
        let mut targets = self.cycle(scheduler, pod, &|_| false).targets();
        if scheduler.has_transient_pods() && !targets.is_empty() {
            let scenarios: [&dyn Fn(NodeId) -> bool; 2] = [&|_| true, &|node| !is_better[node]];
            for transients_gone in scenarios {
                let more = self.cycle(scheduler, pod, transients_gone).targets();
                if more.is_empty() {
                    return more;
                }
                targets.extend(more);
            }
            let mut is_listed = vec![false; is_better.len()];
            targets.retain(|node| !std::mem::replace(&mut is_listed[*node], true));
        }
        targets
    }

    fn explain(&self, scheduler: &Scheduler, Prediction { pod, source, targets }: &Prediction) -> String {
        let cycle = self.cycle(scheduler, pod, &|_| false);
        let is_better = self.spread.better_than(*source);
        let better = || (0..is_better.len()).filter(|node| is_better[*node]);
        if better().all(|node| cycle.filter(node).is_err())
            && let Some(emptiest) = better().min_by_key(|node| self.spread.on(*node))
            && let Err(rejection) = cycle.filter(emptiest)
        {
            let others = match better().count() - 1 {
                0 => String::new(),
                more => format!("; {} cannot take one either", count(more, "other emptier node")),
            };
            return format!("{} {rejection}{others}", scheduler.nodes[emptiest].name);
        }
        let Some(worse) = targets.iter().copied().find(|node| !is_better[*node]) else {
            return "its replacement might find no node".into();
        };
        let name = &scheduler.nodes[worse].name;
        let place = if worse == *source {
            format!("back on {name}")
        } else if self.spread.eligibility.usable[worse] {
            format!("on {name}, which has {}", self.spread.on(worse))
        } else {
            format!("on {name}, which is cordoned or not Ready")
        };
        match cycle.deciding_plugin(worse, better()) {
            Some(plugin) => format!("the scheduler would put it {place}, because of {plugin}"),
            None => format!("the scheduler might as well put it {place}"),
        }
    }

    /// Updates the state as if the replacement had landed on the likeliest target.
    pub fn assume(&mut self, scheduler: &mut Scheduler, Prediction { pod, source, targets }: &Prediction) {
        let Some(target) = targets.first().copied() else { return };
        scheduler.assume_move(pod, &self.replacement.amounts, target);
        self.spread.shift(*source, target);
        self.receivers.insert(target);
        if let Some(Ok(pods)) = self.evictable.get_mut(source) {
            pods.retain(|other| other.name != pod.name);
        }
    }
}
