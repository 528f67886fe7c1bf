//! Puts into words what is wrong with an agent, and where its new sizes should not be trusted.

use std::collections::BTreeSet;

use super::freaks::is_far_above;
use super::layout::{LEAST_SAVING, Layout};
use super::needs::{Basis, Needs};
use super::readings;
use super::report::in_words;
use super::sizes::{Sizer, covers, is_safe};
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::config::Via;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, PerResource};
use crate::model::words::{count, length_of_time, some_of};

/// A container that is throttled in this share of its CFS periods is named, even if its usage is far below its limit.
const BADLY_THROTTLED: f64 = 0.25;
/// Memory whose daily peak has grown by this factor on most nodes is named.
const GROWING: f64 = 1.2;
/// A peak of memory may pass the request by this factor before the agent counts as starved.
const BRIEFLY_ABOVE: f64 = 1.03;

fn noun(resource: &str) -> &'static str {
    if resource == CPU { "CPU" } else { MEMORY }
}

/// The worst way in which the installed sizes fall short on a node that is in the cluster now, if they do.
pub fn starvation(sizer: &Sizer) -> Option<String> {
    let (mut kills, mut faults) = (0u32, <[BTreeSet<usize>; 6]>::default());
    let [killed, throttled, near_memory_limit, above_memory, above_cpu, near_cpu_limit] = &mut faults;
    for (container, needs) in sizer.needs.iter().enumerate() {
        for node in sizer.nodes.live() {
            for resource in SIZED_RESOURCES {
                let (needs, current) = (needs.get(resource), sizer.nodes.all[node].current[container].get(resource));
                let Some(need) = needs.by_node[node].filter(|need| need.basis != Basis::Estimated) else { continue };
                let reading = &needs.readings[node];
                // A limit that has been raised since has ended the kills.
                let is_cut_off = reading.cut_off_at.is_some_and(|cut| match current.limit {
                    Some(limit) => resource == CPU || limit as f64 <= cut,
                    None => !covers(current.request, &need),
                });
                let is_memory = resource == MEMORY;
                if is_cut_off {
                    kills = kills.saturating_add(reading.oom_kills);
                    (if is_memory { &mut *killed } else { &mut *throttled }).insert(node);
                }
                if !is_safe(current.limit, &need) {
                    (if is_memory { &mut *near_memory_limit } else { &mut *near_cpu_limit }).insert(node);
                }
                if current.request.unwrap_or(0) as f64 * if is_memory { BRIEFLY_ABOVE } else { 1.0 } < need.level {
                    (if is_memory { &mut *above_memory } else { &mut *above_cpu }).insert(node);
                }
            }
        }
    }
    let kills = count(kills as usize, "OOM kill");
    let names = [
        &kills,
        "throttled",
        "near its memory limit",
        "memory above request",
        "CPU above request",
        "near its CPU limit",
    ];
    let (name, nodes) = names.into_iter().zip(faults).find(|(_, nodes)| !nodes.is_empty())?;
    Some(format!("{name} on {}", count(nodes.len(), "node")))
}

/// Whether the estimate for some size of node that has no history of its own is above what it gets now.
pub fn is_estimate_uncovered(sizer: &Sizer, resource: &str) -> bool {
    sizer.nodes.by_size().values().any(|same_size| {
        sizer.needs.iter().enumerate().any(|(container, needs)| {
            let need =
                needs.get(resource).of_group(sizer.nodes, same_size).filter(|need| need.basis == Basis::Estimated);
            let current = sizer.current(container, resource, same_size);
            need.is_some_and(|need| !covers(current.request, &need) || !is_safe(current.limit, &need))
        })
    })
}

/// Says why the agent is split as it is, or is not.
pub fn explain_layout(sizer: &Sizer, layout: &Layout, via: Via) -> Vec<String> {
    let verb = match via {
        Via::Policy => "Size it in",
        Via::Split => "Split it into",
    };
    match &layout.grouping {
        Some(grouping) => {
            let groups = count(layout.groups.iter().filter(|group| group.key.is_some()).count(), "group");
            let one_size = Layout::new(sizer, None, None).reserved;
            let one_size = in_words(PerResource::from_fn(|resource| *one_size.get(resource) as i64));
            vec![
                format!("{verb} {groups}, by {}.", grouping.label),
                format!("One size for all nodes would reserve {one_size}."),
            ]
        }
        None if !sizer.all_needs().any(|needs| needs.is_measured) => {
            vec!["One size, until there is more history.".into()]
        }
        None if sizer.all_needs().all(|needs| needs.fit.is_none()) => {
            vec!["A split is not worth it: its usage does not follow the node.".into()]
        }
        None => vec![
            format!(
                "A split is not worth it: no grouping saves {}%, though usage grows with the node.",
                LEAST_SAVING * 100.0
            ),
            "--group-by tries a label of your own.".into(),
        ],
    }
}

pub fn warnings(sizer: &Sizer, usage: &AgentUsage, layout: &Layout) -> Vec<String> {
    let (nodes, mut warnings) = (sizer.nodes, Vec::new());
    let is_measured = sizer.all_needs().any(|needs| needs.is_measured);
    warnings.extend(gaps(sizer, usage).into_iter().filter(|_| is_measured));
    for (container, needs) in sizer.agent.containers().zip(&sizer.needs) {
        for resource in SIZED_RESOURCES {
            let needs = needs.get(resource);
            if is_measured && !needs.is_measured && needs.by_node.iter().all(Option::is_none) {
                warnings.push(format!(
                    "container {} has too little history of {}, so that stays as it is",
                    container.name,
                    noun(resource)
                ));
            }
            warn_of_container(sizer, (&container.name, resource), needs, &mut warnings);
        }
    }
    let lacks_history = |node: &usize| sizer.all_needs().all(|needs| needs.readings[*node].pods == 0);
    let unseen: Vec<&str> = nodes.live().filter(lacks_history).map(|node| &*nodes.all[node].name).collect();
    if is_measured && !unseen.is_empty() {
        warnings.push(format!(
            "there is no history for {} ({}), so other nodes stand in",
            count(unseen.len(), "node"),
            some_of(&unseen)
        ));
    }
    if let Some(nodes) = sizer.all_needs().map(|needs| needs.left_out).max().filter(|nodes| *nodes > 0) {
        warnings
            .push(format!("the size of {} is not known, so that history is left out", count(nodes, "departed node")));
    }
    for group in &layout.groups {
        let live = || group.nodes.iter().map(|node| &nodes.all[*node]).filter(|node| node.is_live);
        if let (Some(grouping), None) = (&layout.grouping, &group.key) {
            let names = some_of(live().map(|node| &node.name));
            warnings
                .push(format!("these nodes lack the label {}, and keep the manifest's size: {names}", grouping.label));
        }
        for resource in SIZED_RESOURCES {
            let request: i64 =
                group.size.iter().filter_map(|size| size.get(resource).request).fold(0, i64::saturating_add);
            let above = |share: i64| {
                let is_small = |size: Allocatable| request > size.get(resource) / share;
                some_of(live().filter(|node| node.allocatable.is_some_and(is_small)).map(|node| &node.name))
            };
            let mut shares =
                [(1, "could not be scheduled: it asks for more than all"), (2, "would reserve over half")].into_iter();
            if let Some((share, words)) = shares.find(|(share, _)| is_measured && !above(*share).is_empty()) {
                warnings.push(format!("its pod {words} the {} of {}", noun(resource), above(share)));
            }
            for (container, needs) in sizer.agent.containers().zip(&sizer.needs) {
                warnings.extend(lone_decider(sizer, (&container.name, resource), needs.get(resource), &group.nodes));
            }
        }
    }
    warnings
}

/// What the history lacks of the window.
fn gaps(sizer: &Sizer, usage: &AgentUsage) -> Vec<String> {
    let (window, mut gaps) = (usage.window, Vec::new());
    let hours =
        |resource: &str| readings::hours(usage, sizer.needs.iter().flat_map(|needs| &needs.get(resource).readings));
    let has_data = |period: &usize| usage.containers.iter().any(|used| used.periods[*period].seen != 0);
    let missing = (0..window.periods).rev().take_while(|period| !has_data(period)).count();
    if missing > 0 {
        let since = length_of_time(window.hours() * missing as f64 / window.periods as f64);
        gaps.push(format!("the history ends over {since} ago, so it says nothing about today"));
    }
    for (what, hours, whole) in
        [("history", hours(MEMORY), window.hours()), ("history of CPU", hours(CPU), hours(MEMORY))]
    {
        if hours > 0.0 && hours < 0.9 * whole {
            let (found, wanted) = (length_of_time(hours), length_of_time(window.hours()));
            gaps.push(format!("the {what} covers only {found} of {wanted}, so it may lack the busiest ones"));
        }
    }
    gaps
}

/// Names a pod that sets its group's size far above the others, though it has too few peers to count as a freak.
fn lone_decider(sizer: &Sizer, (container, resource): (&str, &str), needs: &Needs, group: &[usize]) -> Option<String> {
    let measured =
        |node: &usize| Some((*node, needs.by_node[*node].filter(|need| need.basis == Basis::Measured)?.level));
    let mut ranked: Vec<(usize, f64)> = group.iter().filter_map(measured).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let [(node, top), (_, next), ..] = ranked[..] else { return None };
    let [used, others] = [top, next].map(|amount| approximate(resource, amount.ceil() as i64));
    is_far_above(resource, top, next, 2.0).then(|| {
        format!(
            "container {container} of pod {} on {} sets its group's {} with {used}, where no other used over {others}",
            needs.readings[node].top_pod,
            sizer.nodes.all[node].name,
            noun(resource)
        )
    })
}

fn warn_of_container(sizer: &Sizer, (container, resource): (&str, &str), needs: &Needs, warnings: &mut Vec<String>) {
    let nodes = &sizer.nodes.all;
    let amount = |amount: f64| approximate(resource, amount.ceil() as i64);
    let effect = match sizer.is_guaranteed {
        true => "the limit covers that, and in a Guaranteed pod so does the request",
        false => "the request leaves that out, and any limit covers it",
    };
    let mut trends: Vec<f64> = needs.readings.iter().filter_map(|reading| reading.trend).collect();
    trends.sort_by(f64::total_cmp);
    if let Some(trend) = trends.get(trends.len() / 2).filter(|trend| resource == MEMORY && **trend > GROWING) {
        let growth = (trend - 1.0) * 100.0;
        warnings.push(format!("the memory of container {container} grew by {growth:.0}% in the window; if that goes on, raise --memory-margin"));
    }
    for freak in &needs.freaks {
        let reading = &needs.readings[freak.node];
        let verb = if reading.cut_off_at.is_some() && resource == MEMORY { "was killed at" } else { "used" };
        warnings.push(format!(
            "container {container} of pod {} on {} {verb} {} of {}, where {} is usual; {effect}",
            reading.top_pod,
            nodes[freak.node].name,
            amount(freak.used),
            noun(resource),
            amount(freak.usual)
        ));
    }
    let named = |is_named: &dyn Fn(usize) -> bool| {
        some_of((0..nodes.len()).filter(|node| is_named(*node)).map(|node| &nodes[node].name))
    };
    let guessed = named(&|node| needs.by_node[node].is_some_and(|need| need.basis == Basis::Guessed));
    if !guessed.is_empty() {
        let cut = if resource == CPU { "throttled" } else { "killed" };
        warnings.push(format!(
            "container {container} was {cut} on {guessed}, and no healthy node shows what it needs; its {} there is a guess, which stays until a pod passes the old limit or the window has moved on",
            noun(resource)
        ));
    }
    let throttled = named(&|node| {
        needs.readings[node].cut_off_at.is_none() && needs.readings[node].throttled > Some(BADLY_THROTTLED)
    });
    if !throttled.is_empty() {
        warnings.push(format!(
            "container {container} is throttled in short bursts on {throttled}; consider removing its CPU limit"
        ));
    }
}
