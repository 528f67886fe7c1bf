//! Groups the nodes that differ only in their resources and images, so that the other plugins run once for each group.
//!
//! Two nodes are in one cohort if they suit the pod equally and share their domain in each topology that it uses. A
//! topology such as the hostname gives each node a domain of its own. Such domains count as the same while they hold
//! no pod that matters, so a cluster of thousands of nodes usually has a few cohorts, and one more for each replica.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::eligibility::Eligibility;
use super::topology::{NodeId, Topology};

#[derive(Clone, Copy)]
pub struct Cohort {
    /// The member that stands for all.
    pub node: NodeId,
    pub size: usize,
}

/// The cohorts as they would be without any pods.
pub struct Partition {
    cohort_of: Vec<u32>,
    members: Vec<Vec<NodeId>>,
}

/// The cohorts of one scheduling cycle.
pub struct Cohorts {
    /// For each node, an index into `each`.
    pub cohort_of: Vec<u32>,
    pub each: Vec<Cohort>,
}

impl Partition {
    pub fn new(eligibility: &Eligibility, topologies: &[Rc<Topology>]) -> Self {
        let mut cohort_of = numbered(eligibility.nodes.iter());
        for topology in topologies {
            let place = |node| if topology.is_alone(node) { None } else { Some(topology.domain(node)) };
            cohort_of = numbered(cohort_of.iter().enumerate().map(|(node, cohort)| (cohort, place(node))));
        }
        let mut members = vec![Vec::new(); cohort_of.iter().max().map_or(0, |last| *last as usize + 1)];
        for (node, cohort) in cohort_of.iter().enumerate() {
            members[*cohort as usize].push(node);
        }
        Self { cohort_of, members }
    }

    #[cfg(test)]
    pub fn of_single_nodes(nodes: usize) -> Self {
        Self { cohort_of: (0..nodes as u32).collect(), members: (0..nodes).map(|node| vec![node]).collect() }
    }

    /// Gives each of these nodes a cohort of its own.
    pub fn setting_apart(&self, nodes: impl Iterator<Item = NodeId>) -> Cohorts {
        let mut cohort_of = self.cohort_of.clone();
        let mut each: Vec<_> = self.members.iter().map(|nodes| Cohort { node: nodes[0], size: nodes.len() }).collect();
        for node in nodes {
            let left = &mut each[cohort_of[node] as usize];
            if left.size > 1 {
                left.size -= 1;
                cohort_of[node] = each.len() as u32;
                each.push(Cohort { node, size: 1 });
            }
        }
        for (cohort, members) in each.iter_mut().zip(&self.members) {
            let stayed = members.iter().find(|node| cohort_of[**node] == self.cohort_of[**node]);
            cohort.node = *stayed.expect("the last member of a cohort stays in it");
        }
        Cohorts { cohort_of, each }
    }
}

/// Numbers the values from zero, and gives equal values the same number.
fn numbered<T: Eq + Hash>(values: impl Iterator<Item = T>) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    let number = |value| {
        let next = numbers.len() as u32;
        *numbers.entry(value).or_insert(next)
    };
    values.map(number).collect()
}

/// Counts the domains in which the cohorts have nodes. The nodes without the label make one more domain.
pub fn count_domains<'a>(topology: &Topology, cohorts: impl Iterator<Item = &'a Cohort>) -> usize {
    let (alone, sharing): (Vec<&Cohort>, Vec<_>) = cohorts.partition(|cohort| topology.is_alone(cohort.node));
    let mut shared: Vec<_> = sharing.iter().map(|cohort| topology.domain(cohort.node)).collect();
    shared.sort_unstable();
    shared.dedup();
    shared.len() + alone.iter().map(|cohort| cohort.size).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::calc::scheduler::topology::{HOSTNAME, ZONE};
    use crate::fixtures;
    use crate::model::pod_spec::PodSpec;

    #[test]
    fn nodes_share_a_cohort_until_a_zone_a_cordon_or_a_pod_tells_them_apart() {
        let zones = [Some("a"), Some("a"), Some("a"), Some("b"), Some("b"), None, None];
        let node = |(id, zone): (usize, _)| {
            let changes = json!({"metadata": {"labels": {ZONE: zone}}, "spec": {"unschedulable": id == 4}});
            fixtures::node(&id.to_string(), "4", "8Gi", changes)
        };
        let nodes: Vec<_> = zones.into_iter().enumerate().map(node).collect();
        let topologies = [HOSTNAME, ZONE].map(|key| Rc::new(Topology::new(key, &nodes)));
        let partition = Partition::new(&Eligibility::new(&PodSpec::default(), &nodes), &topologies);
        // The expected values are the nodes that stand for each of the seven.
        for (with_pods, expected) in [
            (vec![], [0, 0, 0, 3, 4, 5, 5]),
            (vec![0, 0, 3], [0, 1, 1, 3, 4, 5, 5]),
            (vec![6, 5, 1], [0, 1, 0, 3, 4, 5, 6]),
        ] {
            let Cohorts { cohort_of, each } = partition.setting_apart(with_pods.into_iter());
            assert_eq!(cohort_of.iter().map(|cohort| each[*cohort as usize].node).collect::<Vec<_>>(), expected);
            assert_eq!(topologies.each_ref().map(|topology| count_domains(topology, each.iter())), [7, 3]);
        }
    }
}
