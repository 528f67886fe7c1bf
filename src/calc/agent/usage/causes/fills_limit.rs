//! A heap that grows to whatever limit it gets. Its usage says more about the limit than about its need.

use std::collections::{BTreeMap, BTreeSet};

use super::diagnosis::Diagnosis;
use super::effects::Keep;
use super::manifest::Manifest;
use crate::calc::agent::usage::history::{History, Life};
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::median;
use crate::model::resources::MEMORY;
use crate::model::usage::ContainerUsage;

/// A container is full if its peak reaches this share of the limit.
pub const FULL: f64 = 0.85;
/// Its median must reach this share too. A heap that the manifest ties to the limit may swing further.
const USUALLY: f64 = 0.8;
const USUALLY_WITH_A_SETTING: f64 = 0.5;
/// A container that waits for memory for this share of the time is under pressure.
const STALLED: f64 = 0.01;

/// Whether the pressure on a container that has this limit is worth reading.
pub fn is_suspected(used: &ContainerUsage, limit: f64) -> bool {
    used.highs(MEMORY).next_back().is_some_and(|peak| peak >= FULL * limit)
}

pub fn is_stalled(used: &ContainerUsage) -> bool {
    used.memory_stalled > Some(STALLED)
}

/// By node, the peak of the last period as a share of the limit, and whether the container stayed near it.
fn fullness(history: &History, usually: f64) -> BTreeMap<usize, (f64, bool)> {
    let mut by_node = BTreeMap::new();
    for Life { node, used, .. } in
        history.lives.iter().filter(|life| life.pod.is_some() || history.agent.pods.is_empty())
    {
        let last = used.periods.last().filter(|period| period.seen != 0).and_then(|period| period.high.memory);
        let Some((peak, limit)) = last.zip(history.memory_limit(*node)) else { continue };
        let stays = used.typical.memory.is_none_or(|typical| typical >= usually * limit);
        by_node.insert(*node, (peak / limit, peak >= FULL * limit && stays));
    }
    by_node
}

/// An agent whose need follows the node is near its limit on the largest nodes only. This one is so on every size.
pub fn find(diagnosis: &mut Diagnosis) {
    let history = &diagnosis.history;
    let setting = Manifest::of(history).heap_setting();
    let fullness = fullness(history, if setting.is_some() { USUALLY_WITH_A_SETTING } else { USUALLY });
    let is_short = |life: &&Life| {
        life.has_unexplained_kills() && life.used.killed_at.is_none_or(|at| history.memory_limit(life.node) <= Some(at))
            || is_stalled(&life.used)
    };
    let short: BTreeSet<usize> = history.lives.iter().filter(is_short).map(|life| life.node).collect();
    let mut by_size = BTreeMap::<_, Vec<bool>>::new();
    for (node, (_, is_full)) in fullness.iter().filter(|(node, _)| !short.contains(node)) {
        by_size.entry(history.nodes.all[*node].size).or_default().push(*is_full);
    }
    let is_mostly_full = |nodes: &Vec<bool>| nodes.iter().filter(|is_full| **is_full).count() * 2 >= nodes.len();
    let full_sizes = by_size.values().filter(|nodes| is_mostly_full(nodes)).count();
    // Where most nodes have kills, the others are about to.
    if full_sizes == 0 || full_sizes * 5 < by_size.len() * 4 || short.len() * 2 > fullness.len() {
        return;
    }
    let share = median(fullness.values().map(|(share, _)| share.min(1.0))).unwrap_or_default() * 100.0;
    let signs =
        if short.is_empty() { "on every size of node, and is not killed" } else { "also where it is not killed" };
    let evidence = format!("It stays at about {share:.0}% of its limit {signs}, so its usage follows the limit.");
    let remedy = match setting {
        Some("GOMAXPROCS") => {
            "A higher limit would only be filled too. To use less, lower GOMAXPROCS or set GOMEMLIMIT.".into()
        }
        Some(setting) => {
            format!("A higher limit would only be filled too. To use less, lower {setting} and then the limit.")
        }
        None => "A higher limit would only be filled too. To use less, try a lower one on one group.".to_owned(),
    };
    let has_limit = |node: &usize| history.memory_limit(*node).is_some() && !short.contains(node);
    diagnosis.effects.memory.filled = (0..history.nodes.all.len()).filter(has_limit).collect();
    diagnosis.effects.memory.keep = diagnosis.effects.memory.keep.or(Keep::LIMIT);
    diagnosis.report(Cause::FillsLimit, evidence, Some(remedy));
}
