//! Upstream: the PodTopologySpread filter and score.

use std::rc::Rc;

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
                let classes = scheduler.classes_in(pod.namespace).iter().copied();
                counted.extend(classes.filter(|id| selector.matches(&scheduler.classes[*id].sample.labels)));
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

    pub fn limits(&self, view: &ClusterView) -> Vec<SkewLimit<'_>> {
        let mut limits = Vec::new();
        for constraint in &self.each {
            let counts = self.count(constraint, view);
            let mut exists = vec![false; constraint.topology.domains];
            for node in 0..self.eligibility.nodes.len() {
                if self.includes(constraint, node)
                    && let Some(domain) = constraint.topology.domain(node)
                {
                    exists[domain] = true;
                }
            }
            let sums = counts.sums.iter().zip(&exists).filter(|(_, exists)| **exists).map(|(sum, _)| *sum);
            let least = if sums.clone().count() >= constraint.min_domains { sums.min().unwrap_or_default() } else { 0 };
            limits.push(SkewLimit { counts, most: least + constraint.max_skew - i64::from(constraint.counts_itself) });
        }
        limits
    }

    /// Scores each feasible node from 0 to 100. The real scheduler sees at most `sample_size` of them.
    pub fn scores(&self, view: &ClusterView, feasible: &[NodeId], sample_size: usize) -> Vec<i64> {
        let scored = || feasible.iter().enumerate().filter(|(_, node)| self.takes_part(**node));
        let mut sums = vec![0.0; feasible.len()];
        for constraint in &self.each {
            let (topology, counts) = (&constraint.topology, self.count(constraint, view));
            let domains = if topology.key == HOSTNAME {
                scored().count()
            } else {
                // The nodes without the label make one more domain.
                let mut seen = vec![false; topology.domains + 1];
                for (_, node) in scored() {
                    seen[topology.domain(*node).unwrap_or(topology.domains)] = true;
                }
                seen.iter().filter(|seen| **seen).count()
            };
            let weight = ((domains.min(sample_size) + 2) as f64).ln();
            for (sum, node) in sums.iter_mut().zip(feasible) {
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
            scores[place] = if most == 0 { 100 } else { 100 * (most + least - raw[place]) / most };
        }
        scores
    }
}
