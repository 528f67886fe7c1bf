//! Judges the sizes that are installed, by the harm that they do.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::fills_limit::is_stalled;
use super::findings::BADLY_THROTTLED;
use super::layout::LEAST_SAVING;
use super::report::{Basis, Cause, Verdict};
use super::sizes::{SAFE_LIMIT, Sizer, covers, is_safe, worth_a_restart};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::PerResource;
use crate::model::words::{count, length_of_time};

/// A peak of memory may pass the request by this factor.
const BRIEFLY_ABOVE: f64 = 1.03;

/// The ways in which a size falls short, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shortage {
    Killed,
    SuspectedKills,
    Stalled,
    Throttled,
    NearMemoryLimit,
    LimitBelowStartOrLeader,
    NoMemoryRequest,
    AboveMemoryRequest,
    NoCpuRequest,
    AboveCpuRequest,
    NearCpuLimit,
}

/// A missing section does not mean skip. If it did, an agent that once had too little data would never get one.
pub fn is_skipped_by_config(sizer: &Sizer) -> bool {
    let (agent, Some(file)) = (sizer.agent, &sizer.options.previous) else { return false };
    file.section_of(&agent.namespace, agent.name()).map_or(&file.top_level, |(_, section)| section).skip
}

/// The verdict on the sizes and its reason, where they reserve `reserved` and the new ones would reserve `chosen`.
pub fn judge(sizer: &Sizer, hours: f64, reserved: PerResource<i64>, chosen: PerResource<i64>) -> (Verdict, String) {
    let with = |verdict| move |reason| (verdict, reason);
    skipped(sizer)
        .map(with(Verdict::Skipped))
        .or_else(|| worst_shortage(sizer))
        .or_else(|| too_little_data(sizer, hours).map(with(Verdict::TooLittleData)))
        .or_else(|| spare(sizer, reserved, chosen).map(with(Verdict::Oversized)))
        .or_else(|| {
            is_estimate_uncovered(sizer).then(|| (Verdict::Undersized, "too small for its newest nodes".into()))
        })
        .or_else(|| young_version(sizer).map(with(Verdict::TooLittleData)))
        .unwrap_or((Verdict::Fine, String::new()))
}

/// No size mends a leak, so it stands beside the verdict on the sizes. Only starvation is worse.
pub fn with_leak(sizer: &Sizer, (verdict, reason): (Verdict, String)) -> (Verdict, String) {
    let leaks = sizer.diagnoses.iter().any(|diagnosis| diagnosis.has(Cause::Leak));
    if !leaks || matches!(verdict, Verdict::Starved | Verdict::Skipped) {
        return (verdict, reason);
    }
    let lives = sizer.diagnoses.iter().flat_map(|diagnosis| &diagnosis.history.lives);
    match lives.filter(|life| life.killed_by == Some(Cause::Leak)).map(|life| life.used.oom_kills as usize).sum() {
        0 => (Verdict::Leaking, "its memory keeps growing".into()),
        kills => (Verdict::Leaking, count(kills, "OOM kill")),
    }
}

fn skipped(sizer: &Sizer) -> Option<String> {
    let pod_level = &sizer.agent.original.template.spec.resources;
    let reasons = [
        (is_skipped_by_config(sizer), "the config says so"),
        (sizer.nodes.live().next().is_none(), "it runs on no node"),
        (!pod_level.requests.is_empty() || !pod_level.limits.is_empty(), "it has pod-level resources"),
    ];
    reasons.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason.into())
}

/// The worst way in which the installed sizes fall short on a node that is in the cluster now.
fn worst_shortage(sizer: &Sizer) -> Option<(Verdict, String)> {
    // For each, the nodes and the number of kills.
    let mut found = BTreeMap::<Shortage, (BTreeSet<usize>, usize)>::new();
    let mut note = |shortage, node, kills: u32| {
        let (nodes, total) = found.entry(shortage).or_default();
        nodes.insert(node);
        *total += kills as usize;
    };
    for (container, diagnosis) in sizer.diagnoses.iter().enumerate() {
        for (node, resource) in sizer.nodes.live().flat_map(|node| SIZED_RESOURCES.map(|resource| (node, resource))) {
            let kills = sizer.needs[container].get(resource).readings[node].oom_kills;
            shortages(sizer, (container, resource), node).for_each(|shortage| note(shortage, node, kills));
        }
        for life in diagnosis.history.lives.iter().filter(|life| sizer.nodes.all[life.node].is_live) {
            // One such exit may have been a drain or a reboot.
            if life.used.suspected_kills > 0 && life.used.suspected_kills.max(life.used.restarts) > 1 {
                note(Shortage::SuspectedKills, life.node, life.used.suspected_kills);
            }
            if is_stalled(&life.used) {
                note(Shortage::Stalled, life.node, 0);
            }
        }
    }
    let (shortage, (nodes, kills)) = found.pop_first()?;
    let is_from_kubelets = sizer.diagnoses.iter().any(|diagnosis| diagnosis.history.usage.is_from_kubelets);
    let what = match shortage {
        Shortage::Killed => &count(kills, "OOM kill"),
        Shortage::SuspectedKills => &count(kills, "suspected kill"),
        Shortage::Stalled => "waits for memory",
        Shortage::Throttled => "throttled",
        Shortage::NearMemoryLimit => "near its memory limit",
        Shortage::LimitBelowStartOrLeader if is_from_kubelets => "limit too low for its peak",
        Shortage::LimitBelowStartOrLeader => "limit too low to start or lead",
        Shortage::NoMemoryRequest => "no memory request",
        Shortage::AboveMemoryRequest => "memory above request",
        Shortage::NoCpuRequest => "no CPU request",
        Shortage::AboveCpuRequest if is_from_kubelets => "CPU likely above request",
        Shortage::AboveCpuRequest => "CPU above request",
        Shortage::NearCpuLimit => "near its CPU limit",
    };
    let verdict = if shortage <= Shortage::Throttled { Verdict::Starved } else { Verdict::Undersized };
    Some((verdict, format!("{what} on {}", count(nodes.len(), "node"))))
}

fn shortages(sizer: &Sizer, (container, resource): (usize, &str), node: usize) -> impl Iterator<Item = Shortage> {
    let (needs, size) =
        (sizer.needs[container].get(resource), *sizer.nodes.all[node].in_effect[container].get(resource));
    let (reading, need) = (&needs.readings[node], needs.by_node[node].filter(|need| need.basis != Basis::Estimated));
    let is_above = |slack: f64| need.is_some_and(|need| size.request.unwrap_or(0) as f64 * slack < need.level);
    let is_unsafe = need.is_some_and(|need| !is_safe(size.limit, &need));
    let cases = if resource == MEMORY {
        // A limit that has been raised since has ended the kills.
        let goes_on = |killed_at: f64| size.limit.map_or(is_above(1.0), |limit| limit as f64 <= killed_at);
        let is_near = size.limit.zip(reading.level).is_some_and(|(limit, peak)| peak * SAFE_LIMIT > limit as f64);
        [
            (reading.killed_at.is_some_and(goes_on), Shortage::Killed),
            (is_unsafe, if is_near { Shortage::NearMemoryLimit } else { Shortage::LimitBelowStartOrLeader }),
            (is_above(BRIEFLY_ABOVE), size.request.map_or(Shortage::NoMemoryRequest, |_| Shortage::AboveMemoryRequest)),
        ]
    } else {
        let is_throttled =
            reading.cut_off_at.is_some() || size.limit.is_some() && reading.throttled > Some(BADLY_THROTTLED);
        [
            (is_throttled, Shortage::Throttled),
            (is_unsafe, Shortage::NearCpuLimit),
            (is_above(1.0), size.request.map_or(Shortage::NoCpuRequest, |_| Shortage::AboveCpuRequest)),
        ]
    };
    cases.into_iter().filter(|(holds, _)| *holds).map(|(_, shortage)| shortage)
}

fn too_little_data(sizer: &Sizer, hours: f64) -> Option<String> {
    let needed = length_of_time(sizer.options.min_hours);
    (!sizer.all_needs().any(|needs| needs.is_measured)).then(|| match hours {
        0.0 => "no history".to_owned(),
        _ if hours >= sizer.options.min_hours => format!("no size of node has {needed} of history"),
        _ => format!("{} of history, needs {needed}", length_of_time(hours)),
    })
}

fn young_version(sizer: &Sizer) -> Option<String> {
    let hours = sizer.diagnoses.iter().find_map(|diagnosis| diagnosis.young_version)?;
    Some(format!("{} of its new image, needs {}", length_of_time(hours), length_of_time(sizer.options.min_hours)))
}

/// Says how much would be freed, if that is worth a restart.
pub fn spare(sizer: &Sizer, reserved: PerResource<i64>, chosen: PerResource<i64>) -> Option<String> {
    let share = |resource: &str| {
        let (now, freed) = (*reserved.get(resource) as f64, (reserved.get(resource) - chosen.get(resource)) as f64);
        if freed > worth_a_restart(resource, sizer.nodes.live().count()) { freed / now } else { 0.0 }
    };
    let (share, name) = if share(CPU) >= share(MEMORY) { (share(CPU), "CPU") } else { (share(MEMORY), MEMORY) };
    (share >= LEAST_SAVING).then(|| format!("{:.0}% of its {name} is spare", (share * 100.0).floor()))
}

/// Whether a size of node that has no history is short of what the others show that it will need.
fn is_estimate_uncovered(sizer: &Sizer) -> bool {
    let is_uncovered = |same_size: &[usize], container: usize, resource: &str| {
        let need = sizer.needs[container].get(resource).of_group(sizer.nodes, same_size);
        let current = sizer.current(container, resource, same_size);
        let is_short = |need| !covers(current.request, &need) || !is_safe(current.limit, &need);
        need.filter(|need| need.basis == Basis::Estimated).is_some_and(is_short)
    };
    sizer.nodes.by_size().values().any(|same_size| {
        (0..sizer.needs.len())
            .any(|container| SIZED_RESOURCES.iter().any(|resource| is_uncovered(same_size, container, resource)))
    })
}
