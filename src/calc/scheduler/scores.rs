//! The default profile's score plugins and their weights. Upstream: `prioritizeNodes`.

use super::amounts::Amounts;
use super::{Cycle, NodeId};

struct Plugin {
    /// What the plugin cares about, as a user would put it.
    concern: &'static str,
    weight: i64,
    /// From 0 to 100 for each feasible node.
    scores: Vec<i64>,
}

impl Cycle<'_> {
    fn plugins(&self, feasible: &[NodeId]) -> [Plugin; 7] {
        let (pod, scene, scheduler) = (self.pod, &self.scene, self.scene.scheduler);
        let standings = || feasible.iter().map(|node| &pod.standing.nodes[*node]);
        let mut untainted = share_of_largest(standings().map(|own| own.soft_taints.into()).collect());
        untainted.iter_mut().for_each(|score| *score = 100 - *score);
        let preferred = share_of_largest(standings().map(|own| own.preference.into()).collect());
        let by_room = |score: fn(&Amounts, &Amounts, &Amounts) -> i64| {
            feasible.iter().map(|node| score(&pod.amounts, &scheduler.allocatable[*node], scene.held(*node))).collect()
        };
        let images = feasible.iter().map(|node| pod.image_scores.get(*node).copied().unwrap_or_default().into());
        [
            ("PreferNoSchedule taints", 3, untainted),
            ("preferred node affinity", 2, preferred),
            ("topology spread", 2, pod.soft_spread.scores(scene, feasible, scheduler.rings.stretch)),
            ("preferred pod affinity", 2, pod.relations.scores(scene, feasible)),
            ("free CPU and memory", 1, by_room(Amounts::least_allocated)),
            ("the balance of CPU and memory", 1, by_room(Amounts::balanced_allocation)),
            ("cached images", 1, images.collect()),
        ]
        .map(|(concern, weight, scores)| Plugin { concern, weight, scores })
    }

    pub(super) fn totals(&self, feasible: &[NodeId]) -> Vec<i64> {
        totals(&self.plugins(feasible))
    }

    /// What most puts `winner` ahead of the best feasible node among `rivals`. None if it is not ahead.
    pub fn advantage(&self, winner: NodeId, rivals: &dyn Fn(NodeId) -> bool) -> Option<&'static str> {
        let feasible = self.feasible();
        let plugins = self.plugins(&feasible);
        let totals = totals(&plugins);
        let winner = feasible.binary_search(&winner).ok()?;
        let rival = (0..feasible.len()).filter(|place| rivals(feasible[*place])).max_by_key(|place| totals[*place])?;
        let widest = plugins.iter().max_by_key(|own| own.weight * (own.scores[winner] - own.scores[rival]))?;
        (totals[winner] > totals[rival]).then_some(widest.concern)
    }
}

fn totals(plugins: &[Plugin; 7]) -> Vec<i64> {
    let mut totals = vec![0; plugins[0].scores.len()];
    for plugin in plugins {
        totals.iter_mut().zip(&plugin.scores).for_each(|(total, score)| *total += plugin.weight * score);
    }
    totals
}

/// Upstream: `helper.DefaultNormalizeScore`.
fn share_of_largest(mut raw: Vec<i64>) -> Vec<i64> {
    if let Some(largest) = raw.iter().copied().max().filter(|largest| *largest > 0) {
        raw.iter_mut().for_each(|value| *value = 100 * *value / largest);
    }
    raw
}
