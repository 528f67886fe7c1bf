//! Puts into words what is wrong with an agent, and where its new sizes should not be trusted.

use std::collections::BTreeSet;

use super::layout::{LEAST_SAVING, Layout};
use super::needs::{Basis, Needs};
use super::readings;
use super::report::{in_words, length_of_time};
use super::sizes::{Sizer, covers, is_safe};
use crate::calc::sizing::amount::SIZED_RESOURCES;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, PerResource};
use crate::model::words::{count, some_of};

/// A container that is throttled in this share of its CFS periods is named, even if its usage is far below its limit.
const BADLY_THROTTLED: f64 = 0.25;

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
                if !covers(current.request, &need) {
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
pub fn explain_layout(sizer: &Sizer, layout: &Layout) -> Vec<String> {
    match &layout.grouping {
        Some(grouping) => {
            let groups = count(layout.groups.iter().filter(|group| group.key.is_some()).count(), "group");
            let one_size = Layout::new(sizer, None, None).reserved;
            let one_size = in_words(PerResource::from_fn(|resource| *one_size.get(resource) as i64));
            vec![
                format!("Split it into {groups}, by {}.", grouping.label),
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
    let hours = readings::hours(usage, sizer.all_needs().flat_map(|needs| &needs.readings));
    let is_measured = sizer.all_needs().any(|needs| needs.is_measured);
    if is_measured && hours < 0.9 * usage.window.hours() {
        let (found, wanted) = (length_of_time(hours), length_of_time(usage.window.hours()));
        warnings.push(format!("the history covers only {found} of {wanted}, so it may lack the busiest ones"));
    }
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
    let unplaced = nodes.all.iter().filter(|node| node.allocatable.is_none() && node.like.is_none()).count();
    if unplaced > 0 && layout.grouping.is_some() {
        warnings.push(format!(
            "the size of {} is not known, so that history is left out",
            count(unplaced, "departed node")
        ));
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
            let small = some_of(
                live()
                    .filter(|node| node.allocatable.is_some_and(|size| request > size.get(resource) / 2))
                    .map(|node| &node.name),
            );
            if is_measured && !small.is_empty() {
                warnings.push(format!("its pod would reserve over half the {} of {small}", noun(resource)));
            }
        }
    }
    if is_measured && sizer.is_guaranteed && !sizer.options.lowers_limits {
        warnings.push("it is Guaranteed, so a request can fall only with its limit; --lower-limits allows that".into());
    }
    warnings
}

fn warn_of_container(sizer: &Sizer, (container, resource): (&str, &str), needs: &Needs, warnings: &mut Vec<String>) {
    let nodes = &sizer.nodes.all;
    let amount = |amount: f64| approximate(resource, amount.ceil() as i64);
    for freak in &needs.freaks {
        let reading = &needs.readings[freak.node];
        let verb = if reading.cut_off_at.is_some() && resource == MEMORY { "was killed at" } else { "used" };
        warnings.push(format!(
            "container {container} of pod {} on {} {verb} {} of {}, where {} is usual; the request leaves that out, and any limit covers it",
            reading.top_pod, nodes[freak.node].name, amount(freak.used), noun(resource), amount(freak.usual)
        ));
    }
    let named = |is_named: &dyn Fn(usize) -> bool| {
        some_of((0..nodes.len()).filter(|node| is_named(*node)).map(|node| &nodes[node].name))
    };
    let guessed = named(&|node| needs.by_node[node].is_some_and(|need| need.basis == Basis::Guessed));
    if !guessed.is_empty() {
        let cut = if resource == CPU { "throttled" } else { "killed" };
        warnings.push(format!(
            "container {container} was {cut} on {guessed}, and no healthy node shows what it needs; its {} there is a guess, so look again in a day",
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
