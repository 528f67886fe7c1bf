//! The default profile's score plugins and their weights. Upstream: `prioritizeNodes`.

use super::amounts::Amounts;
use super::prepared::PreparedPod;
use super::topology::NodeId;
use super::view::ClusterView;

pub struct Plugin {
    /// What the plugin scores, in words for the user.
    pub description: &'static str,
    pub weight: i64,
    /// The score of each feasible node, from 0 to 100.
    pub scores: Vec<i64>,
}

pub fn run_plugins(view: &ClusterView, pod: &PreparedPod, feasible: &[NodeId]) -> [Plugin; 7] {
    let scheduler = view.scheduler;
    let nodes = || feasible.iter().map(|node| &pod.eligibility.nodes[*node]);
    let mut untainted = normalize(nodes().map(|node| node.soft_taints.into()).collect());
    for score in &mut untainted {
        *score = 100 - *score;
    }
    let preferred = normalize(nodes().map(|node| node.preference.into()).collect());
    let by_resources = |score: fn(&Amounts, &Amounts, &Amounts) -> i64| {
        feasible.iter().map(|node| score(&pod.amounts, &scheduler.allocatable[*node], view.requested(*node))).collect()
    };
    let images = feasible.iter().map(|node| pod.image_scores.get(*node).copied().unwrap_or_default().into());
    [
        ("PreferNoSchedule taints", 3, untainted),
        ("preferred node affinity", 2, preferred),
        ("topology spread", 2, pod.soft_spread.scores(view, feasible, scheduler.sampling.sample_size)),
        ("preferred pod affinity", 2, pod.pod_affinity.scores(view, feasible)),
        ("free CPU and memory", 1, by_resources(Amounts::least_allocated)),
        ("the balance of CPU and memory", 1, by_resources(Amounts::balanced_allocation)),
        ("cached images", 1, images.collect()),
    ]
    .map(|(description, weight, scores)| Plugin { description, weight, scores })
}

/// Returns the weighted sum of the scores for each feasible node.
pub fn totals(plugins: &[Plugin; 7]) -> Vec<i64> {
    let mut totals = vec![0; plugins[0].scores.len()];
    for plugin in plugins {
        for (total, score) in totals.iter_mut().zip(&plugin.scores) {
            *total += plugin.weight * score;
        }
    }
    totals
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
