//! Puts into words why an agent has its groups, and where its new sizes should not be trusted.

use std::collections::BTreeSet;

use super::layout::{LEAST_SAVING, Layout};
use super::needs::Needs;
use super::outliers::is_far_above;
use super::readings::{self, NEARLY_ALL};
use super::report::{Basis, Cause, in_words};
use super::sizes::{Sizer, is_safe};
use super::statistics::median;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::config::Via;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY, noun};
use crate::model::usage::{AgentUsage, PerResource};
use crate::model::words::{count, length_of_time, some_of};

/// A container that is throttled in this share of its CFS periods is named, even if its usage is far below its limit.
pub const BADLY_THROTTLED: f64 = 0.25;
/// Memory whose daily peak has grown by this factor on most nodes is named.
const GROWING: f64 = 1.2;
const HOURS_OF_A_WEEK: f64 = 168.0;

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
                format!("The largest request on every node would reserve {one_size}."),
            ]
        }
        None if !sizer.all_needs().any(|needs| needs.is_measured) => {
            vec!["One size, until there is more history.".into()]
        }
        None if sizer.all_needs().any(|needs| !needs.unknown.is_empty()) => {
            vec!["One size, until every kind of node has a history.".into()]
        }
        None if sizer.all_needs().all(|needs| needs.fit.is_none()) => {
            vec!["A split is not worth it: its usage does not follow the node.".into()]
        }
        None => vec![
            format!(
                "A split is not worth it: usage grows with the node, but no grouping saves {}% and an amount that matters.",
                LEAST_SAVING * 100.0
            ),
            "--group-by tries a label of your own.".into(),
        ],
    }
}

pub fn warnings(sizer: &Sizer, usage: &AgentUsage, layout: &Layout) -> Vec<String> {
    let (nodes, mut warnings) = (sizer.nodes, Vec::new());
    let is_measured = sizer.all_needs().any(|needs| needs.is_measured);
    // The evidence of an upgrade says how much history is left.
    let is_upgraded = sizer.diagnoses.iter().any(|diagnosis| diagnosis.has(Cause::Upgrade));
    warnings.extend(gaps(sizer, usage, is_upgraded).into_iter().filter(|_| is_measured));
    warnings.extend(sizer.diagnoses.iter().flat_map(|diagnosis| diagnosis.warnings.clone()));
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
    // The kubelets that were not read are named with the reason, and a sample leaves out most on purpose.
    if is_measured && !unseen.is_empty() && !usage.is_from_kubelets {
        warnings.push(format!(
            "there is no history for {} ({}), so other nodes stand in",
            count(unseen.len(), "node"),
            some_of(&unseen)
        ));
    }
    let unknown = BTreeSet::from_iter(sizer.all_needs().flat_map(|needs| &needs.unknown));
    if !unknown.is_empty() {
        let names = some_of(unknown.into_iter().map(|node| &nodes.all[*node].name));
        warnings.push(format!("no node like {names} has enough history, so no request or limit falls there"));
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
                warnings.extend(dominant_node(sizer, (&container.name, resource), needs.get(resource), &group.nodes));
                let (most, need) = (sizer.allowed(resource).max, needs.get(resource).of_group(nodes, &group.nodes));
                let Some(most) = most.filter(|_| need.is_some_and(|need| !is_safe(most, &need))) else { continue };
                let (most, name) = (approximate(resource, most), &container.name);
                let warning = format!(
                    "a LimitRange allows at most {most} of {}, and container {name} needs more",
                    noun(resource)
                );
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
    }
    warnings
}

/// What the history lacks of the window.
fn gaps(sizer: &Sizer, usage: &AgentUsage, is_upgraded: bool) -> Vec<String> {
    let (window, mut gaps) = (usage.window, Vec::new());
    let hours =
        |resource: &str| readings::hours(usage, sizer.needs.iter().flat_map(|needs| &needs.get(resource).readings));
    if usage.is_from_kubelets {
        let age = length_of_time(hours(MEMORY));
        let gap = format!("no container has run for over {age}, so the busiest days may be missing");
        return Vec::from_iter((hours(MEMORY) < NEARLY_ALL * HOURS_OF_A_WEEK).then_some(gap));
    }
    let has_data = |period: &usize| usage.containers.iter().any(|used| used.periods[*period].seen != 0);
    let missing = (0..window.periods).rev().take_while(|period| !has_data(period)).count();
    if missing > 0 {
        let since = length_of_time(window.hours() * missing as f64 / window.periods as f64);
        gaps.push(format!("the history ends over {since} ago, so it says nothing about today"));
    }
    for (what, hours, whole) in
        [("history", hours(MEMORY), window.hours()), ("history of CPU", hours(CPU), hours(MEMORY))]
    {
        if hours > 0.0 && hours < 0.9 * whole && !is_upgraded {
            let (found, wanted) = (length_of_time(hours), length_of_time(window.hours()));
            gaps.push(format!("the {what} covers only {found} of {wanted}, so it may lack the busiest ones"));
        }
    }
    gaps
}

/// Names a pod that sets its group's size far above the others, though it has too few peers to count as an outlier.
fn dominant_node(sizer: &Sizer, (container, resource): (&str, &str), needs: &Needs, group: &[usize]) -> Option<String> {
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
    let trend = median(needs.readings.iter().map(|reading| reading.trend));
    if let Some(trend) = trend.filter(|trend| resource == MEMORY && *trend > GROWING) {
        let growth = (trend - 1.0) * 100.0;
        warnings.push(format!("the memory of container {container} grew by {growth:.0}% in the window; if that goes on, raise --memory-margin"));
    }
    for outlier in &needs.outliers {
        let reading = &needs.readings[outlier.node];
        let verb = if reading.cut_off_at.is_some() && resource == MEMORY { "was killed at" } else { "used" };
        warnings.push(format!(
            "container {container} of pod {} on {} {verb} {} of {}, where {} is usual; {effect}",
            reading.top_pod,
            nodes[outlier.node].name,
            amount(outlier.used),
            noun(resource),
            amount(outlier.usual)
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
