//! Upstream: the PodTopologySpread filter and score.

use std::rc::Rc;

use super::cycle::Scene;
use super::state::CohortId;
use super::topology::{HOSTNAME, Tally, Topology, ZONE};
use super::{NewPod, NodeId, Scheduler, Standing};
use crate::model::affinity::SpreadConstraint;
use crate::model::selector::Selector;

/// Upstream: `systemDefaultConstraints`.
const DEFAULT_SKEWS: [(&str, i32); 2] = [(HOSTNAME, 3), (ZONE, 5)];

struct Constraint {
    topology: Rc<Topology>,
    max_skew: i64,
    min_domains: usize,
    honours_affinity: bool,
    honours_taints: bool,
    counts_itself: bool,
    counted: Vec<CohortId>,
}

/// The hard constraints of a pod, or its soft ones.
pub struct Constraints {
    each: Vec<Constraint>,
    /// With the system's defaults, a node that lacks one of the labels still takes part.
    needs_all_labels: bool,
    standing: Rc<Standing>,
}

/// A hard constraint with the pods counted.
pub struct Limit<'a> {
    pub tally: Tally<'a>,
    most: i64,
}

impl Limit<'_> {
    pub fn allows(&self, node: NodeId) -> bool {
        self.tally.at(node).is_some_and(|count| count <= self.most)
    }
}

impl Constraints {
    pub fn hard(scheduler: &mut Scheduler, pod: &NewPod) -> Self {
        Self::new(scheduler, pod, &pod.spec.topology_spread_constraints, "DoNotSchedule")
    }

    pub fn soft(scheduler: &mut Scheduler, pod: &NewPod) -> Self {
        if !pod.spec.topology_spread_constraints.is_empty() {
            return Self::new(scheduler, pod, &pod.spec.topology_spread_constraints, "ScheduleAnyway");
        }
        let selector = scheduler.surroundings.default_selector(pod.namespace, pod.labels, pod.owner_selector);
        let defaults = DEFAULT_SKEWS.map(|(key, max_skew)| SpreadConstraint {
            max_skew,
            topology_key: key.into(),
            when_unsatisfiable: "ScheduleAnyway".into(),
            label_selector: Some(selector.clone()),
            ..SpreadConstraint::default()
        });
        Self { needs_all_labels: false, ..Self::new(scheduler, pod, &defaults, "ScheduleAnyway") }
    }

    fn new(scheduler: &mut Scheduler, pod: &NewPod, stated: &[SpreadConstraint], action: &str) -> Self {
        let each = stated.iter().filter(|own| own.when_unsatisfiable == action).map(|own| {
            let selector = own.label_selector.as_ref().map(|base| pod.narrow(base, &own.match_label_keys, &[]));
            let counts = |id: &CohortId| {
                let matches = |own: &Selector| !own.is_empty() && own.matches(&scheduler.cohorts[*id].sample.labels);
                selector.as_ref().is_some_and(matches)
            };
            Constraint {
                counted: scheduler.cohorts_in(pod.namespace).iter().copied().filter(counts).collect(),
                topology: scheduler.topology(&own.topology_key),
                max_skew: own.max_skew.into(),
                min_domains: own.min_domains.unwrap_or(1).max(1) as usize,
                honours_affinity: own.node_affinity_policy.as_deref() != Some("Ignore"),
                honours_taints: own.node_taints_policy.as_deref() == Some("Honor"),
                counts_itself: selector.is_some_and(|selector| selector.matches(pod.labels)),
            }
        });
        Self { each: each.collect(), needs_all_labels: true, standing: scheduler.standing(pod.spec) }
    }

    fn takes_part(&self, node: NodeId) -> bool {
        !self.needs_all_labels || self.each.iter().all(|own| own.topology.domain(node).is_some())
    }

    /// Upstream: `matchNodeInclusionPolicies`.
    fn includes(&self, constraint: &Constraint, node: NodeId) -> bool {
        let standing = &self.standing.nodes[node];
        (standing.selected || !constraint.honours_affinity)
            && (standing.tolerated || !constraint.honours_taints)
            && self.takes_part(node)
    }

    fn count<'a>(&self, constraint: &'a Constraint, scene: &Scene) -> Tally<'a> {
        let mut tally = Tally::new(&constraint.topology);
        let pods = constraint.counted.iter().flat_map(|cohort| scene.staying(*cohort));
        tally.add(pods.filter(|node| self.includes(constraint, *node)), 1);
        tally
    }

    pub fn limits(&self, scene: &Scene) -> Vec<Limit<'_>> {
        let limits = self.each.iter().map(|constraint| {
            let tally = self.count(constraint, scene);
            let mut exists = vec![false; constraint.topology.domains];
            let included = (0..self.standing.nodes.len()).filter(|node| self.includes(constraint, *node));
            included.filter_map(|node| constraint.topology.domain(node)).for_each(|domain| exists[domain] = true);
            let counts = tally.sums.iter().zip(&exists).filter(|(_, exists)| **exists).map(|(count, _)| *count);
            let enough_domains = counts.clone().count() >= constraint.min_domains;
            let least = counts.min().filter(|_| enough_domains).unwrap_or_default();
            Limit { tally, most: least + constraint.max_skew - i64::from(constraint.counts_itself) }
        });
        limits.collect()
    }

    /// From 0 to 100 for each feasible node, of which the scheduler sees at most `stretch`.
    pub fn scores(&self, scene: &Scene, feasible: &[NodeId], stretch: usize) -> Vec<i64> {
        let scored = || feasible.iter().enumerate().filter(|(_, node)| self.takes_part(**node));
        let mut sums = vec![0.0; feasible.len()];
        for constraint in &self.each {
            let (topology, tally) = (&constraint.topology, self.count(constraint, scene));
            let domains = if topology.key == HOSTNAME {
                scored().count()
            } else {
                // The nodes without the label make one more domain.
                let mut seen = vec![false; topology.domains + 1];
                scored().for_each(|(_, node)| seen[topology.domain(*node).unwrap_or(topology.domains)] = true);
                seen.iter().filter(|seen| **seen).count()
            };
            let weight = ((domains.min(stretch) + 2) as f64).ln();
            for (sum, node) in sums.iter_mut().zip(feasible) {
                *sum += tally.at(*node).map_or(0.0, |count| count as f64 * weight + (constraint.max_skew - 1) as f64);
            }
        }
        let raw: Vec<i64> = sums.iter().map(|sum| (sum + 0.5) as i64).collect();
        let range = |(least, most): (i64, i64), (place, _): (usize, _)| (least.min(raw[place]), most.max(raw[place]));
        let (least, most) = scored().fold((i64::MAX, 0), range);
        let mut scores = vec![0; feasible.len()];
        for (place, _) in scored() {
            scores[place] = if most == 0 { 100 } else { 100 * (most + least - raw[place]) / most };
        }
        scores
    }
}
