//! Upstream: the InterPodAffinity filter and score.

use std::rc::Rc;

use super::cohorts::Cohort;
use super::new_pod::NewPod;
use super::state::{ClassId, Scheduler};
use super::topology::{DomainCounts, NodeId, Topology};
use super::view::ClusterView;
use crate::model::affinity::{Affinity, PodTerm};
use crate::model::selector::Labels;

/// What the required affinity of an existing pod adds to the score. Upstream: `HardPodAffinityWeight`.
const REQUIRED_WEIGHT: i64 = 1;

/// The existing pods that count towards their topology domain. Each class of pods has a weight.
struct WeightedPods {
    topology: Rc<Topology>,
    classes: Vec<(ClassId, i64)>,
}

/// The existing pods that attract or repel the incoming pod, by its terms or by theirs.
#[derive(Default)]
pub struct InterPodAffinity {
    needed: Vec<WeightedPods>,
    /// The pod matches all its required terms. If no other pod does yet, it may go to any domain.
    matches_itself: bool,
    forbidden: Vec<WeightedPods>,
    preferred: Vec<WeightedPods>,
}

/// The number of pods in each domain that match the required terms.
pub struct AffinityCounts<'a> {
    needed: Vec<DomainCounts<'a>>,
    is_first: bool,
    forbidden: Vec<DomainCounts<'a>>,
}

impl AffinityCounts<'_> {
    pub fn satisfies_affinity(&self, node: NodeId) -> bool {
        self.needed.iter().all(|counts| counts.at(node).is_some_and(|count| count > 0 || self.is_first))
    }

    pub fn violates_anti_affinity(&self, node: NodeId) -> bool {
        self.forbidden.iter().any(|counts| counts.at(node).is_some_and(|count| count > 0))
    }
}

impl InterPodAffinity {
    pub fn new(scheduler: &mut Scheduler, pod: &NewPod) -> Result<Self, String> {
        let mut terms = Self::default();
        terms.add_incoming_terms(scheduler, pod)?;
        terms.add_existing_terms(scheduler, pod)?;
        Ok(terms)
    }

    fn add_incoming_terms(&mut self, scheduler: &mut Scheduler, pod: &NewPod) -> Result<(), String> {
        let affinity = &pod.spec.affinity;
        let required = &affinity.pod_affinity.required;
        let mut matching_all: Option<Vec<ClassId>> = None;
        self.matches_itself = true;
        for term in required {
            let mut classes = matching(scheduler, pod, term)?;
            classes.retain(|id| matching_all.as_ref().is_none_or(|earlier| earlier.binary_search(id).is_ok()));
            matching_all = Some(classes);
            self.matches_itself &=
                matches(scheduler, &as_created(pod, term), pod.namespace, pod.namespace, pod.labels)?;
        }
        for term in required {
            let classes = matching_all.iter().flatten().map(|id| (*id, 1)).collect();
            self.needed.push(WeightedPods { topology: scheduler.topology(&term.topology_key), classes });
        }
        for term in &affinity.pod_anti_affinity.required {
            let classes = matching(scheduler, pod, term)?;
            self.add(scheduler.topology(&term.topology_key), &classes, None);
        }
        for (term, weight) in preferences(affinity) {
            let classes = matching(scheduler, pod, term)?;
            self.add(scheduler.topology(&term.topology_key), &classes, Some(weight));
        }
        Ok(())
    }

    fn add_existing_terms(&mut self, scheduler: &mut Scheduler, pod: &NewPod) -> Result<(), String> {
        for id in scheduler.by_affinity_term.candidates(pod.namespace, pod.labels) {
            let placed = scheduler.classes[id].sample;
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

    /// Adds a preferred term if there is a weight, and a required anti-affinity term if there is none.
    fn add(&mut self, topology: Rc<Topology>, classes: &[ClassId], weight: Option<i64>) {
        let terms = if weight.is_some() { &mut self.preferred } else { &mut self.forbidden };
        let classes = classes.iter().map(|id| (*id, weight.unwrap_or(1)));
        match terms.iter_mut().find(|pods| pods.topology.key == topology.key) {
            Some(pods) => pods.classes.extend(classes),
            None => terms.push(WeightedPods { topology, classes: classes.collect() }),
        }
    }

    /// Returns each topology that a term uses, with the classes of pods that are counted in it.
    pub fn counted(&self) -> impl Iterator<Item = (&Rc<Topology>, Vec<ClassId>)> {
        let all = self.needed.iter().chain(&self.forbidden).chain(&self.preferred);
        all.map(|pods| (&pods.topology, pods.classes.iter().map(|(class, _)| *class).collect()))
    }

    pub fn affinity_counts(&self, view: &ClusterView) -> AffinityCounts<'_> {
        let needed = count_by_domain(&self.needed, view);
        let is_first = self.matches_itself && needed.iter().flat_map(|counts| &counts.sums).all(|count| *count == 0);
        AffinityCounts { needed, is_first, forbidden: count_by_domain(&self.forbidden, view) }
    }

    /// Scores each feasible cohort from 0 to 100. Even the smallest difference is scaled to that whole range.
    pub fn scores(&self, view: &ClusterView, feasible: &[Cohort]) -> Vec<i64> {
        let preferred = count_by_domain(&self.preferred, view);
        let sum = |cohort: &Cohort| preferred.iter().filter_map(|counts| counts.at(cohort.node)).sum();
        let mut scores: Vec<i64> = feasible.iter().map(sum).collect();
        let (least, most) = (scores.iter().copied().min().unwrap_or(0), scores.iter().copied().max().unwrap_or(0));
        for score in &mut scores {
            *score = if most == least { 0 } else { (100.0 * ((*score - least) as f64 / (most - least) as f64)) as i64 };
        }
        scores
    }
}

fn count_by_domain<'a>(terms: &'a [WeightedPods], view: &ClusterView) -> Vec<DomainCounts<'a>> {
    let mut all = Vec::new();
    for pods in terms {
        let mut counts = DomainCounts::new(&pods.topology);
        for (class, weight) in &pods.classes {
            counts.add(view.nodes_with_terminating(*class), *weight);
        }
        all.push(counts);
    }
    all
}

/// Returns the preferred terms with their weights. Anti-affinity has a negative weight.
fn preferences(affinity: &Affinity) -> impl Iterator<Item = (&PodTerm, i64)> {
    let attracting = affinity.pod_affinity.preferred.iter().map(|entry| (&entry.term, i64::from(entry.weight)));
    let repelling = affinity.pod_anti_affinity.preferred.iter().map(|entry| (&entry.term, -i64::from(entry.weight)));
    attracting.chain(repelling)
}

/// Returns the term as the API server stores it on a new pod, with the label keys merged into the selector.
fn as_created(pod: &NewPod, term: &PodTerm) -> PodTerm {
    let merge = |base| pod.with_label_keys(base, &term.match_label_keys, &term.mismatch_label_keys);
    PodTerm { label_selector: term.label_selector.as_ref().map(merge), ..term.clone() }
}

/// Returns the classes of existing pods that a term of the incoming pod matches, in ascending order.
fn matching(scheduler: &Scheduler, pod: &NewPod, term: &PodTerm) -> Result<Vec<ClassId>, String> {
    let mut term = as_created(pod, term);
    // Upstream also tests this selector against empty labels. If that matches, as NotIn does, every namespace matches.
    if let Some(selector) = term.namespace_selector.as_mut().filter(|selector| selector.matches(&Labels::new())) {
        *selector = Default::default();
    }
    let mut found = Vec::new();
    let Some(selector) = &term.label_selector else { return Ok(found) };
    for id in scheduler.by_label.candidates(term.only_namespace(pod.namespace), selector) {
        let class = &scheduler.classes[id];
        if matches(scheduler, &term, pod.namespace, &class.sample.namespace, &class.sample.labels)? {
            found.push(id);
        }
    }
    Ok(found)
}

/// Upstream: `AffinityTerm.Matches`. `term_namespace` is the namespace of the pod that has the term.
fn matches(
    scheduler: &Scheduler,
    term: &PodTerm,
    term_namespace: &str,
    namespace: &str,
    labels: &Labels,
) -> Result<bool, String> {
    let selected = || term.label_selector.as_ref().is_some_and(|selector| selector.matches(labels));
    let listed = term.namespaces.iter().any(|listed| listed == namespace);
    match &term.namespace_selector {
        None => Ok((listed || term.namespaces.is_empty() && namespace == term_namespace) && selected()),
        Some(_) if !selected() => Ok(false),
        Some(_) if listed => Ok(true),
        Some(selector) => (scheduler.listers.selects_namespace(selector, namespace))
            .ok_or_else(|| format!("cannot predict its pod affinity without the labels of the namespace {namespace}")),
    }
}
