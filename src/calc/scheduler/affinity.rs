//! Upstream: the InterPodAffinity filter and score.

use std::rc::Rc;

use super::cycle::Scene;
use super::state::CohortId;
use super::topology::{Tally, Topology};
use super::{NewPod, NodeId, Scheduler};
use crate::model::affinity::{Affinity, PodTerm};
use crate::model::selector::Labels;

/// What a placed pod's required affinity adds to the score. Upstream: `HardPodAffinityWeight`.
const REQUIRED_WEIGHT: i64 = 1;

/// Pods that count towards the domain they are in, each cohort with a weight.
struct Influence {
    topology: Rc<Topology>,
    cohorts: Vec<(CohortId, i64)>,
}

#[derive(Default)]
pub struct Relations {
    needed: Vec<Influence>,
    /// The first pod of a group that wants its own kind may go anywhere.
    needs_own_kind: bool,
    forbidden: Vec<Influence>,
    preferred: Vec<Influence>,
}

/// The required terms with the pods counted.
pub struct Neighbours<'a> {
    needed: Vec<Tally<'a>>,
    is_first: bool,
    forbidden: Vec<Tally<'a>>,
}

impl Neighbours<'_> {
    pub fn has_those_needed(&self, node: NodeId) -> bool {
        self.needed.iter().all(|tally| tally.at(node).is_some_and(|count| count > 0 || self.is_first))
    }

    pub fn has_one_forbidden(&self, node: NodeId) -> bool {
        self.forbidden.iter().any(|tally| tally.at(node).is_some_and(|count| count > 0))
    }
}

impl Relations {
    pub fn new(scheduler: &mut Scheduler, pod: &NewPod) -> Result<Self, String> {
        let mut relations = Self::default();
        relations.add_own_terms(scheduler, pod)?;
        relations.add_terms_of_others(scheduler, pod)?;
        Ok(relations)
    }

    fn add_own_terms(&mut self, scheduler: &mut Scheduler, pod: &NewPod) -> Result<(), String> {
        let affinity = &pod.spec.affinity;
        let required = &affinity.pod_affinity.required;
        let mut matching_all: Option<Vec<CohortId>> = None;
        self.needs_own_kind = true;
        for term in required {
            let mut cohorts = matching(scheduler, pod, term)?;
            cohorts.retain(|id| matching_all.as_ref().is_none_or(|earlier| earlier.binary_search(id).is_ok()));
            matching_all = Some(cohorts);
            self.needs_own_kind &=
                matches(scheduler, &as_created(pod, term), pod.namespace, pod.namespace, pod.labels)?;
        }
        for term in required {
            let cohorts = matching_all.iter().flatten().map(|id| (*id, 1)).collect();
            self.needed.push(Influence { topology: scheduler.topology(&term.topology_key), cohorts });
        }
        let forbidding = affinity.pod_anti_affinity.required.iter().map(|term| (term, None));
        for (term, weight) in forbidding.chain(preferences(affinity).map(|(term, weight)| (term, Some(weight)))) {
            let cohorts = matching(scheduler, pod, term)?;
            self.add(scheduler.topology(&term.topology_key), &cohorts, weight);
        }
        Ok(())
    }

    fn add_terms_of_others(&mut self, scheduler: &mut Scheduler, pod: &NewPod) -> Result<(), String> {
        for id in scheduler.with_pod_affinity.clone() {
            let placed = scheduler.cohorts[id].sample;
            let affinity = &placed.spec.affinity;
            let forbidding = affinity.pod_anti_affinity.required.iter().map(|term| (term, None));
            let needing = affinity.pod_affinity.required.iter().map(|term| (term, REQUIRED_WEIGHT));
            let weighted = needing.chain(preferences(affinity)).map(|(term, weight)| (term, Some(weight)));
            for (term, weight) in forbidding.chain(weighted) {
                if matches(scheduler, term, &placed.namespace, pod.namespace, pod.labels)? {
                    self.add(scheduler.topology(&term.topology_key), &[id], weight);
                }
            }
        }
        Ok(())
    }

    /// A term without a weight forbids.
    fn add(&mut self, topology: Rc<Topology>, cohorts: &[CohortId], weight: Option<i64>) {
        let influences = if weight.is_some() { &mut self.preferred } else { &mut self.forbidden };
        let cohorts = cohorts.iter().map(|id| (*id, weight.unwrap_or(1)));
        match influences.iter_mut().find(|own| own.topology.key == topology.key) {
            Some(influence) => influence.cohorts.extend(cohorts),
            None => influences.push(Influence { topology, cohorts: cohorts.collect() }),
        }
    }

    pub fn neighbours(&self, scene: &Scene) -> Neighbours<'_> {
        let needed = tallies(&self.needed, scene);
        let is_first = self.needs_own_kind && needed.iter().flat_map(|tally| &tally.sums).all(|count| *count == 0);
        Neighbours { needed, is_first, forbidden: tallies(&self.forbidden, scene) }
    }

    /// From 0 to 100 for each feasible node. Any difference at all is stretched to the whole range.
    pub fn scores(&self, scene: &Scene, feasible: &[NodeId]) -> Vec<i64> {
        let tallies = tallies(&self.preferred, scene);
        let sum = |node: &NodeId| tallies.iter().filter_map(|tally| tally.at(*node)).sum();
        let mut scores: Vec<i64> = feasible.iter().map(sum).collect();
        let (least, most) = (scores.iter().copied().min().unwrap_or(0), scores.iter().copied().max().unwrap_or(0));
        for score in &mut scores {
            *score = if most == least { 0 } else { (100.0 * ((*score - least) as f64 / (most - least) as f64)) as i64 };
        }
        scores
    }
}

fn tallies<'a>(influences: &'a [Influence], scene: &Scene) -> Vec<Tally<'a>> {
    let count = |influence: &'a Influence| {
        let mut tally = Tally::new(&influence.topology);
        influence.cohorts.iter().for_each(|(cohort, weight)| tally.add(scene.present(*cohort), *weight));
        tally
    };
    influences.iter().map(count).collect()
}

fn preferences(affinity: &Affinity) -> impl Iterator<Item = (&PodTerm, i64)> {
    let signed = [(&affinity.pod_affinity, 1), (&affinity.pod_anti_affinity, -1)].into_iter();
    signed.flat_map(|(terms, sign)| terms.preferred.iter().map(move |own| (&own.term, sign * i64::from(own.weight))))
}

/// The term as the API server writes it on a pod.
fn as_created(pod: &NewPod, term: &PodTerm) -> PodTerm {
    let narrow = |base| pod.narrow(base, &term.match_label_keys, &term.mismatch_label_keys);
    PodTerm { label_selector: term.label_selector.as_ref().map(narrow), ..term.clone() }
}

/// The placed pods that one of the incoming pod's terms matches, in order.
fn matching(scheduler: &Scheduler, pod: &NewPod, term: &PodTerm) -> Result<Vec<CohortId>, String> {
    let mut term = as_created(pod, term);
    // Upstream also tries the incoming pod's namespace selector on no labels, where one of NotIn always matches.
    if let Some(selector) = term.namespace_selector.as_mut().filter(|own| own.matches(&Labels::new())) {
        *selector = Default::default();
    }
    let mut found = Vec::new();
    for (id, cohort) in scheduler.cohorts.iter().enumerate() {
        if matches(scheduler, &term, pod.namespace, &cohort.sample.namespace, &cohort.sample.labels)? {
            found.push(id);
        }
    }
    Ok(found)
}

/// Upstream: `AffinityTerm.Matches`. `home` is the namespace of the pod that carries the term.
fn matches(
    scheduler: &Scheduler,
    term: &PodTerm,
    home: &str,
    namespace: &str,
    labels: &Labels,
) -> Result<bool, String> {
    let selected = || term.label_selector.as_ref().is_some_and(|selector| selector.matches(labels));
    let listed = term.namespaces.iter().any(|own| own == namespace);
    match &term.namespace_selector {
        None => Ok((listed || term.namespaces.is_empty() && namespace == home) && selected()),
        Some(_) if !selected() => Ok(false),
        Some(_) if listed => Ok(true),
        Some(selector) => (scheduler.surroundings.selects_namespace(selector, namespace))
            .ok_or_else(|| format!("cannot predict its pod affinity without the labels of the namespace {namespace}")),
    }
}
