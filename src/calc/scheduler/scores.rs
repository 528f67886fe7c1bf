//! The default profile's score plugins and their weights. Upstream: `prioritizeNodes`.

use super::cohorts::Cohort;
use super::prepared::PreparedPod;
use super::topology::NodeId;
use super::view::ClusterView;

pub struct Plugin {
    /// What the plugin scores, in words for the user.
    pub description: &'static str,
    pub weight: i64,
    /// The score of each cohort or node that was given, from 0 to 100.
    pub scores: Vec<i64>,
}

impl Plugin {
    /// Returns by how many points the plugin puts one cohort or node ahead of another, given their places in `scores`.
    pub fn lead(&self, ahead: usize, behind: usize) -> (i64, &'static str) {
        (self.weight * (self.scores[ahead] - self.scores[behind]), self.description)
    }
}

/// Runs the plugins that give all nodes of a cohort the same score. Each scales its scores to the feasible nodes.
pub fn by_cohort(view: &ClusterView, pod: &PreparedPod, feasible: &[Cohort]) -> [Plugin; 4] {
    let nodes = || feasible.iter().map(|cohort| &pod.eligibility.nodes[cohort.node]);
    let mut untainted = normalize(nodes().map(|node| node.soft_taints.into()).collect());
    for score in &mut untainted {
        *score = 100 - *score;
    }
    let preferred = normalize(nodes().map(|node| node.preference.into()).collect());
    [
        ("PreferNoSchedule taints", 3, untainted),
        ("preferred node affinity", 2, preferred),
        ("topology spread", 2, pod.soft_spread.scores(view, feasible, view.scheduler.sampling.sample_size)),
        ("preferred pod affinity", 2, pod.pod_affinity.scores(view, feasible)),
    ]
    .map(|(description, weight, scores)| Plugin { description, weight, scores })
}

/// Runs the other plugins one by one, to explain a choice. A prediction adds up their remembered scores instead.
pub fn by_node(view: &ClusterView, pod: &PreparedPod, nodes: [NodeId; 2]) -> [Plugin; 3] {
    let room = &view.scheduler.room;
    let free = |node: NodeId| pod.amounts.least_allocated(&room.allocatable[node], view.requested(node));
    let balance =
        |node: NodeId| pod.amounts.balanced_allocation(&room.allocatable[node], view.requested(node), room.version);
    let images = |node: NodeId| pod.image_scores.get(node).copied().unwrap_or_default().into();
    [
        ("free CPU and memory", nodes.map(free)),
        ("the balance of CPU and memory", nodes.map(balance)),
        ("cached images", nodes.map(images)),
    ]
    .map(|(description, scores)| Plugin { description, weight: 1, scores: scores.into() })
}

/// Upstream: `helper.DefaultNormalizeScore`.
fn normalize(mut raw: Vec<i64>) -> Vec<i64> {
    let largest = raw.iter().copied().max().unwrap_or_default();
    if largest > 0 {
        for value in &mut raw {
            *value = 100 * *value / largest;
        }
    }
    raw
}
