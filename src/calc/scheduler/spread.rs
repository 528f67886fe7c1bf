//! Upstream: the PodTopologySpread filter and score.

use std::rc::Rc;

use super::cohorts::{Cohort, count_domains};
use super::eligibility::Eligibility;
use super::new_pod::NewPod;
use super::state::{ClassId, Scheduler};
use super::topology::{DomainCounts, HOSTNAME, NodeId, Topology, ZONE};
use super::view::ClusterView;
use crate::model::affinity::SpreadConstraint;

/// Upstream: `systemDefaultConstraints`.
const DEFAULT_SKEWS: [(&str, i32); 2] = [(HOSTNAME, 3), (ZONE, 5)];

struct Constraint {
    topology: Rc<Topology>,
    max_skew: i64,
    min_domains: usize,
    honours_affinity: bool,
    honours_taints: bool,
    counts_itself: bool,
    counted: Vec<ClassId>,
}

/// Either the DoNotSchedule (hard) or the ScheduleAnyway (soft) constraints of a pod.
pub struct Constraints {
    each: Vec<Constraint>,
    /// This is false for the system's default constraints, where a node that lacks one of the labels still counts.
    needs_all_labels: bool,
    eligibility: Rc<Eligibility>,
}

/// The number of matching pods in each domain, and the most that a domain may have to take one more.
pub struct SkewLimit<'a> {
    pub counts: DomainCounts<'a>,
    most: i64,
}

impl SkewLimit<'_> {
    pub fn allows(&self, node: NodeId) -> bool {
        self.counts.at(node).is_some_and(|count| count <= self.most)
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
        let selector = scheduler.listers.default_selector(pod.namespace, pod.labels, pod.owner_selector);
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
        let mut each = Vec::new();
        for constraint in stated.iter().filter(|constraint| constraint.when_unsatisfiable == action) {
            let selector = constraint
                .label_selector
                .as_ref()
                .map(|base| pod.with_label_keys(base, &constraint.match_label_keys, &[]));
            let mut counted = Vec::new();
            if let Some(selector) = &selector
                && !selector.is_empty()
            {
                counted = scheduler.by_label.candidates(Some(pod.namespace), selector);
                counted.retain(|id| {
                    let placed = scheduler.classes[*id].sample;
                    *placed.namespace == pod.namespace && selector.matches(&placed.labels)
                });
            }
            each.push(Constraint {
                counted,
                topology: scheduler.topology(&constraint.topology_key),
                max_skew: constraint.max_skew.into(),
                min_domains: constraint.min_domains.unwrap_or(1).max(1) as usize,
                honours_affinity: constraint.node_affinity_policy.as_deref() != Some("Ignore"),
                honours_taints: constraint.node_taints_policy.as_deref() == Some("Honor"),
                counts_itself: selector.is_some_and(|selector| selector.matches(pod.labels)),
            });
        }
        Self { each, needs_all_labels: true, eligibility: scheduler.eligibility(pod.spec) }
    }

    /// Returns the topology of each constraint, with the classes of pods that are counted in it.
    pub fn counted(&self) -> impl Iterator<Item = (&Rc<Topology>, Vec<ClassId>)> {
        self.each.iter().map(|constraint| (&constraint.topology, constraint.counted.clone()))
    }

    fn takes_part(&self, node: NodeId) -> bool {
        !self.needs_all_labels || self.each.iter().all(|constraint| constraint.topology.domain(node).is_some())
    }

    /// Upstream: `matchNodeInclusionPolicies`.
    fn includes(&self, constraint: &Constraint, node: NodeId) -> bool {
        let eligibility = &self.eligibility.nodes[node];
        (eligibility.selected || !constraint.honours_affinity)
            && (eligibility.tolerated || !constraint.honours_taints)
            && self.takes_part(node)
    }

    fn count<'a>(&self, constraint: &'a Constraint, view: &ClusterView) -> DomainCounts<'a> {
        let mut counts = DomainCounts::new(&constraint.topology);
        let pods = constraint.counted.iter().flat_map(|class| view.nodes_without_terminating(*class));
        counts.add(pods.filter(|node| self.includes(constraint, *node)), 1);
        counts
    }

    pub fn limits(&self, view: &ClusterView, cohorts: &[Cohort]) -> Vec<SkewLimit<'_>> {
        let mut limits = Vec::new();
        for constraint in &self.each {
            let counts = self.count(constraint, view);
            let included = cohorts.iter().filter(|cohort| self.includes(constraint, cohort.node));
            let has_enough_domains = count_domains(&constraint.topology, included.clone()) >= constraint.min_domains;
            let least = included.filter_map(|cohort| counts.at(cohort.node)).min();
            let least = least.filter(|_| has_enough_domains).unwrap_or_default();
            limits.push(SkewLimit { counts, most: least + constraint.max_skew - i64::from(constraint.counts_itself) });
        }
        limits
    }

    /// Scores each feasible cohort from 0 to 100. The real scheduler sees at most `sample_size` nodes.
    pub fn scores(&self, view: &ClusterView, feasible: &[Cohort], sample_size: usize) -> Vec<i64> {
        let scored = || feasible.iter().enumerate().filter(|(_, cohort)| self.takes_part(cohort.node));
        let mut sums = vec![0.0; feasible.len()];
        for constraint in &self.each {
            let (topology, counts) = (&constraint.topology, self.count(constraint, view));
            let cohorts = scored().map(|(_, cohort)| cohort);
            let domains = if topology.key == HOSTNAME {
                cohorts.map(|cohort| cohort.size).sum()
            } else {
                count_domains(topology, cohorts)
            };
            let weight = ((domains.min(sample_size) + 2) as f64).ln();
            for (sum, Cohort { node, .. }) in sums.iter_mut().zip(feasible) {
                *sum += counts.at(*node).map_or(0.0, |count| count as f64 * weight + (constraint.max_skew - 1) as f64);
            }
        }
        let raw: Vec<i64> = sums.iter().map(|sum| (sum + 0.5) as i64).collect();
        let (mut least, mut most) = (i64::MAX, 0);
        for (place, _) in scored() {
            least = least.min(raw[place]);
            most = most.max(raw[place]);
        }
        let mut scores = vec![0; feasible.len()];
        for (place, _) in scored() {
            scores[place] = if most == 0 { 100 } else { (100 * (most + least - raw[place]) / most).max(0) };
        }
        scores
    }
}
