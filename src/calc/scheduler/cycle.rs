//! One attempt to place a replacement. Upstream: `schedulePod`.

use std::fmt;

use rustc_hash::FxHashMap;

use super::affinity::AffinityCounts;
use super::amounts::Shortage;
use super::cohorts::{Cohort, Cohorts};
use super::prepared::PreparedPod;
use super::room::{INFEASIBLE, Score};
use super::scores::{self, Plugin};
use super::spread::SkewLimit;
use super::state::Scheduler;
use super::topology::NodeId;
use super::view::{ClusterView, Scenario};
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, PODS};

/// Why a node cannot take the pod. It is displayed as the rest of a sentence that starts with the node's name.
#[derive(Debug)]
pub enum Rejection<'a> {
    Unsuitable,
    HostPort(i32),
    Short(Shortage<'a>),
    Volume,
    Spread(&'a str),
    PodAffinity,
    PodAntiAffinity,
}

impl fmt::Display for Rejection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unsuitable => f.write_str("is cordoned, tainted or not selected"),
            Self::HostPort(number) => write!(f, "has host port {number} in use"),
            Self::Short(Shortage { resource: PODS, .. }) => f.write_str("is at its limit of pods"),
            Self::Short(Shortage { resource, free, needed }) => {
                let (free, needed) = (approximate(resource, free), approximate(resource, needed));
                write!(
                    f,
                    "has {free} {} free and a replica needs {needed}",
                    if resource == CPU { "CPU" } else { resource }
                )
            }
            Self::Volume => f.write_str("cannot reach its volume"),
            Self::Spread(key) => write!(f, "would break its spread over {key}"),
            Self::PodAffinity => f.write_str("does not meet its pod affinity"),
            Self::PodAntiAffinity => f.write_str("is ruled out by pod anti-affinity"),
        }
    }
}

struct Scored {
    /// The total score of each node.
    totals: Vec<Score>,
    /// The feasible cohorts, in the order in which the plugins have scored them.
    feasible: Vec<Cohort>,
    plugins: [Plugin; 4],
}

pub struct Cycle<'a> {
    view: ClusterView<'a>,
    pod: &'a PreparedPod,
    cohorts: Cohorts,
    ports_in_use: FxHashMap<NodeId, i32>,
    limits: Vec<SkewLimit<'a>>,
    affinity_counts: AffinityCounts<'a>,
}

impl<'a> Cycle<'a> {
    pub fn new(scheduler: &'a Scheduler, pod: &'a PreparedPod, scenario: Scenario<'a>) -> Self {
        let view = ClusterView::new(scheduler, scenario);
        let mut ports_in_use = FxHashMap::default();
        for (class, port) in &pod.port_holders {
            ports_in_use.extend(view.nodes_with_terminating(*class).map(|node| (node, *port)));
        }
        let cohorts =
            pod.partition.setting_apart(pod.counted.iter().flat_map(|class| view.nodes_with_terminating(*class)));
        Self {
            ports_in_use,
            limits: pod.hard_spread.limits(&view, &cohorts.each),
            cohorts,
            affinity_counts: pod.pod_affinity.affinity_counts(&view),
            view,
            pod,
        }
    }

    /// Runs the filter plugins of the default profile, in the same order.
    pub fn filter(&self, node: NodeId) -> Result<(), Rejection<'a>> {
        if !self.pod.eligibility.nodes[node].admitted {
            return Err(Rejection::Unsuitable);
        }
        if let Some(number) = self.ports_in_use.get(&node) {
            return Err(Rejection::HostPort(*number));
        }
        self.pod
            .amounts
            .fits(&self.view.scheduler.room.allocatable[node], self.view.requested(node))
            .map_err(Rejection::Short)?;
        if self.pod.reaches_volumes.as_ref().is_some_and(|reaches| !reaches[node]) {
            return Err(Rejection::Volume);
        }
        self.filter_by_topology(node)
    }

    fn filter_by_topology(&self, node: NodeId) -> Result<(), Rejection<'a>> {
        if let Some(limit) = self.limits.iter().find(|limit| !limit.allows(node)) {
            return Err(Rejection::Spread(&limit.counts.topology.key));
        }
        if !self.affinity_counts.satisfies_affinity(node) {
            return Err(Rejection::PodAffinity);
        }
        if self.affinity_counts.violates_anti_affinity(node) { Err(Rejection::PodAntiAffinity) } else { Ok(()) }
    }

    /// Applies the filters and the scores that can differ within a cohort.
    fn score_nodes(&self) -> Vec<Score> {
        let mut scores = self.view.resource_scores(&self.pod.amounts);
        for (score, images) in scores.iter_mut().zip(&self.pod.image_scores) {
            *score += Score::from(*images);
        }
        for node in self.ports_in_use.keys() {
            scores[*node] = INFEASIBLE;
        }
        for (score, reaches) in scores.iter_mut().zip(self.pod.reaches_volumes.iter().flatten()) {
            *score = if *reaches { *score } else { INFEASIBLE };
        }
        scores
    }

    /// Gives a negative total to exactly the nodes that [`Self::filter`] rejects.
    fn score(&self) -> Scored {
        let (mut totals, cohort_of) = (self.score_nodes(), &self.cohorts.cohort_of);
        let mut feasible = self.cohorts.each.clone();
        for (_, cohort) in totals.iter().zip(cohort_of).filter(|(total, _)| **total < 0) {
            feasible[*cohort as usize].size -= 1;
        }
        feasible.retain(|Cohort { node, size }| {
            *size > 0 && self.pod.eligibility.nodes[*node].admitted && self.filter_by_topology(*node).is_ok()
        });
        let plugins = scores::by_cohort(&self.view, self.pod, &feasible);
        let mut of_cohort = vec![INFEASIBLE; self.cohorts.each.len()];
        for (place, cohort) in feasible.iter().enumerate() {
            let sum: i64 = plugins.iter().map(|plugin| plugin.weight * plugin.scores[place]).sum();
            of_cohort[cohort_of[cohort.node] as usize] = sum as Score;
        }
        for (total, cohort) in totals.iter_mut().zip(cohort_of) {
            *total += of_cohort[*cohort as usize];
        }
        Scored { totals, feasible, plugins }
    }

    /// Returns every node that the scheduler might choose, best first. It breaks ties at random.
    pub fn targets(&self) -> Vec<NodeId> {
        self.view.scheduler.sampling.winners(&self.score().totals)
    }

    /// Describes the score plugin that does most to put `winner` ahead of the best feasible node among `rivals`.
    /// Returns None if `winner` is not ahead.
    pub fn deciding_plugin(&self, winner: NodeId, rivals: impl Iterator<Item = NodeId>) -> Option<&'static str> {
        let (Scored { totals, feasible, plugins }, cohort_of) = (self.score(), &self.cohorts.cohort_of);
        let rival =
            rivals.max_by_key(|node| totals[*node]).filter(|node| (0..totals[winner]).contains(&totals[*node]))?;
        let place = |node: NodeId| feasible.iter().position(|cohort| cohort_of[cohort.node] == cohort_of[node]);
        let (ahead, behind) = (place(winner)?, place(rival)?);
        let by_cohort = plugins.map(|plugin| plugin.lead(ahead, behind));
        let by_node = scores::by_node(&self.view, self.pod, [winner, rival]).map(|plugin| plugin.lead(0, 1));
        by_cohort.into_iter().chain(by_node).max_by_key(|(points, _)| *points).map(|(_, description)| description)
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use serde_json::{Value, json};

    use super::*;
    use crate::calc::scheduler::cohorts::Partition;
    use crate::calc::scheduler::topology::{HOSTNAME, ZONE};
    use crate::calc::scheduler::{NewPod, Version};
    use crate::fixtures::{self, seeded};
    use crate::model::selector::Selector;
    use crate::model::snapshot::SnapshotBuilder;

    const NODES: usize = 12;
    const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
    const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

    /// Merges up to `most` of the changes.
    fn some_of(changes: Vec<Value>, most: usize) -> impl Strategy<Value = Value> {
        subsequence(changes, 0..=most).prop_map(|chosen| {
            let mut merged = json!({});
            chosen.iter().for_each(|change| json_patch::merge(&mut merged, change));
            merged
        })
    }

    fn node_changes() -> impl Strategy<Value = Value> {
        let changes = vec![
            json!({"metadata": {"labels": {ZONE: "a"}}}),
            json!({"metadata": {"labels": {ZONE: "b"}}}),
            json!({"metadata": {"labels": {HOSTNAME: "twin"}}}),
            json!({"spec": {"taints": [{"key": "spot", "effect": "PreferNoSchedule"}]}}),
            json!({"spec": {"unschedulable": true}}),
            json!({"status": {"allocatable": {"pods": "1"}}}),
        ];
        some_of(changes, 2)
    }

    fn spec() -> impl Strategy<Value = Value> {
        let mut changes = vec![json!({"containers": [{"ports": [{"hostPort": 80}]}]})];
        for key in [HOSTNAME, ZONE] {
            let term = json!({"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": key});
            for kind in ["podAffinity", "podAntiAffinity"] {
                changes.push(json!({"affinity": {kind: {REQUIRED: [term]}}}));
                changes.push(json!({"affinity": {kind: {PREFERRED: [{"weight": 5, "podAffinityTerm": term}]}}}));
            }
            for (action, domains) in [("DoNotSchedule", 1), ("DoNotSchedule", 10), ("ScheduleAnyway", 1)] {
                let mut constraint = json!({"maxSkew": 1, "whenUnsatisfiable": action, "minDomains": domains});
                json_patch::merge(&mut constraint, &term);
                changes.push(json!({"topologySpreadConstraints": [constraint]}));
            }
        }
        some_of(changes, 2)
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn cohorts_give_the_totals_of_scoring_each_node(
            nodes in prop::collection::vec(node_changes(), NODES),
            pods in prop::collection::vec((0..NODES, select(&["web", "db"]), spec()), 1..8),
            has_grace_period: bool,
        ) {
            let mut builder = SnapshotBuilder::default();
            let node = |(id, changes): (usize, Value)| fixtures::node(&id.to_string(), "4", "8Gi", changes);
            builder.add_nodes(nodes.into_iter().enumerate().map(node).collect());
            for (id, (node, app, mut spec)) in pods.into_iter().enumerate() {
                spec["nodeName"] = node.to_string().into();
                let metadata = json!({"name": id.to_string(), "labels": {"app": app}});
                builder.add_pods(vec![fixtures::pod(json!({"metadata": metadata, "spec": spec}))]);
            }
            let snapshot = builder.finish();
            let (mut scheduler, evicted) = (Scheduler::new(&snapshot, Version::ASSUMED).unwrap(), &snapshot.pods[0]);
            let mut spec = (*evicted.spec).clone();
            spec.node_name.clear();
            let owner_selector = &Selector::of("app", &evicted.labels["app"]);
            let pod = NewPod { namespace: &evicted.namespace, labels: &evicted.labels, spec: &spec, owner_selector };
            let mut pod = PreparedPod::new(&mut scheduler, &pod).unwrap();
            let totals = |pod: &PreparedPod| {
                let cycle = Cycle::new(&scheduler, pod, Scenario { evicted, has_grace_period, transients_gone: &|_| false });
                let totals = cycle.score().totals.into_iter().enumerate();
                totals.map(|(node, total)| (total.max(-1), cycle.filter(node).is_ok())).collect::<Vec<_>>()
            };
            let by_cohort = totals(&pod);
            prop_assert!(by_cohort.iter().all(|(total, is_feasible)| (*total >= 0) == *is_feasible));
            pod.partition = Rc::new(Partition::of_single_nodes(NODES));
            prop_assert_eq!(by_cohort, totals(&pod));
        }
    }
}
