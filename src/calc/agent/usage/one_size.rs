//! One size for an agent that may have no groups. The limit covers the largest node, and the request fits on every one.

use std::collections::BTreeSet;

use anyhow::Result;

use super::agent::Agent;
use super::layout::{self, Layout};
use super::nodes::{PodSize, pod_requests};
use super::options::Options;
use super::previous::Previous;
use super::sizes::{STILL_GOOD, Sizer, unit};
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::model::quantity::exact;
use crate::model::resources::noun;
use crate::model::words::some_of;

/// For the sake of larger nodes, a request takes at most this share of a node beyond what that node needs.
const MOST_WASTE: f64 = 0.1;

pub struct OneSize {
    pub layout: Layout,
    /// What it would get if it could have groups.
    pub per_group: Layout,
    pub warnings: Vec<String>,
}

/// Whether the output or the user's rules allow no groups. Rules that `apply` made from usage do not count.
pub fn is_required(agent: &Agent, options: &Options) -> Result<bool> {
    let given = options.previous.as_ref().map(|file| file.for_agent(&agent.namespace, agent.name()));
    if let Some(config) = given.filter(|config| !config.skip || !config.is_split()) {
        return Ok(options.has_one_size || !config.is_split());
    }
    let mut sources = agent.history.revisions.iter().rev().map(|revision| revision.source);
    let origin = sources.find(|source| matches!(source, SizeSource::Usage | SizeSource::Config));
    let stored = agent.installed.stored_rules(&agent.policies)?.filter(|_| origin != Some(SizeSource::Usage));
    Ok(options.has_one_size || stored.is_some_and(|rules| !rules.config.is_split()))
}

/// Lowers what the sizer asks of a request, so that the verdict too expects no more than one size can give.
pub fn choose(sizer: &mut Sizer, previous: Option<&Previous>) -> OneSize {
    let (per_group, mut warnings) = (layout::choose(sizer, None), Vec::new());
    // A patch leaves no rules behind, so the manifest has the amounts that stay while they are good.
    let manifest = Previous::of_manifest(sizer.agent, sizer.nodes);
    let previous = previous.unwrap_or(&manifest);
    let lay_out = |sizer: &Sizer| Layout::new(sizer, None, Some(previous));
    let own_sizes = per_group.by_node(sizer.nodes);
    if sizer.is_guaranteed && !suits_every_node(sizer, &lay_out(sizer), &own_sizes) {
        sizer.is_guaranteed = false;
        let warning = "its pods become Burstable, since a request as high as the limit does not suit every node";
        warnings.push(warning.into());
    }
    for resource in SIZED_RESOURCES {
        for container in (0..sizer.needs.len()).filter(|_| per_group.grouping.is_some()) {
            if let Some(level) = level_of_most_nodes(sizer, &per_group, container, resource) {
                sizer.needs[container].get_mut(resource).lower_levels_to(level);
            }
        }
        let wanted = lay_out(sizer).groups.pop().map(|group| group.size).unwrap_or_default();
        let one_size = Some(previous).filter(|previous| previous.grouping.is_none()).unwrap_or(&manifest);
        let earlier = one_size.sizes.iter().chain(&manifest.sizes).flatten().next().unwrap_or(&wanted);
        warnings.extend(fit_into_room(sizer, [earlier, &wanted], &own_sizes, resource));
    }
    OneSize { layout: lay_out(sizer), per_group, warnings }
}

fn requests(size: &PodSize, resource: &str) -> Vec<i64> {
    size.iter().map(|container| container.get(resource).request.unwrap_or(0)).collect()
}

/// What a pod of this size takes of a node.
fn taken(sizer: &Sizer, size: &PodSize, resource: &str) -> i64 {
    *pod_requests(sizer.agent, &Some(size.clone())).get(resource)
}

/// What the agent's pod can ask for on each live node. Where one runs, that is at least what it has.
fn rooms(sizer: &Sizer, resource: &str) -> Vec<(usize, i64)> {
    let (agent, nodes) = (sizer.agent, sizer.nodes);
    let bound: BTreeSet<&str> = agent.pods.iter().filter_map(|pod| pod.node_name()).collect();
    let room = |index: usize| {
        let node = &nodes.all[index];
        let (allocatable, now) = (node.allocatable?.get(resource), taken(sizer, &node.current, resource));
        let Some(free) = sizer.options.room.as_ref().map(|room| room.on(&node.name, resource)) else {
            return Some((index, if sizer.options.trusts_room { allocatable } else { now }));
        };
        let held = if bound.contains(&*node.name) { now } else { 0 };
        let all = free.saturating_add(held);
        // In a surge a new pod starts beside the old one, in this rollout and in every later one.
        Some((index, if agent.original.strategy.surges() { free.min(all / 2).max(held) } else { all }))
    };
    nodes.live().filter_map(room).collect()
}

fn suits_every_node(sizer: &Sizer, one_size: &Layout, own_sizes: &[Option<PodSize>]) -> bool {
    SIZED_RESOURCES.iter().all(|resource| {
        let asked = one_size.groups.first().map_or(0, |group| taken(sizer, &group.size, resource));
        rooms(sizer, resource).into_iter().all(|(index, room)| {
            let (node, own) =
                (&sizer.nodes.all[index], own_sizes[index].as_ref().map_or(0, |own| taken(sizer, own, resource)));
            let allowed = node.allocatable.map_or(0.0, |size| size.get(resource) as f64 * MOST_WASTE);
            asked <= taken(sizer, &node.current, resource) || asked <= room && (asked - own) as f64 <= allowed
        })
    })
}

/// The need of the median node, or less if that would waste too much of a small one.
fn level_of_most_nodes(sizer: &Sizer, per_group: &Layout, container: usize, resource: &str) -> Option<f64> {
    let (nodes, needs) = (sizer.nodes, sizer.needs[container].get(resource));
    if !needs.follows(per_group.groups.iter().map(|group| &group.nodes)) {
        return None;
    }
    let (mut levels, mut most) = (Vec::new(), f64::MAX);
    for group in &per_group.groups {
        let Some(need) = needs.of_group(nodes, &group.nodes) else { continue };
        for node in group.nodes.iter().map(|node| &nodes.all[*node]).filter(|node| node.is_live) {
            levels.push(need.level);
            most = node.allocatable.map_or(most, |size| most.min(need.level + size.get(resource) as f64 * MOST_WASTE));
        }
    }
    levels.sort_by(f64::total_cmp);
    Some(levels.get(levels.len().checked_sub(1)? / 2)?.min(most))
}

/// Caps the requests at the room on the fullest node, and returns warnings. The verdict still compares with the real need.
fn fit_into_room(
    sizer: &mut Sizer,
    [earlier, wanted]: [&PodSize; 2],
    own_sizes: &[Option<PodSize>],
    resource: &str,
) -> Vec<String> {
    let [before, asked] = [earlier, wanted].map(|size| taken(sizer, size, resource));
    // A node that has room neither for its own need nor for today's size must not starve all the others.
    let (short, overfull): (Vec<_>, Vec<_>) =
        rooms(sizer, resource).into_iter().filter(|(_, room)| *room < asked).partition(|(node, room)| {
            let own = own_sizes[*node].as_ref().map_or(0, |own| taken(sizer, own, resource));
            *room >= own.min(taken(sizer, &sizer.nodes.all[*node].current, resource))
        });
    let (noun, mut warnings) = (noun(resource), Vec::new());
    let named = |nodes: &[(usize, i64)]| some_of(nodes.iter().map(|(node, _)| &sizer.nodes.all[*node].name));
    if !overfull.is_empty() {
        warnings.push(format!("there is too little free {noun} for its pod on {}, as there is now", named(&overfull)));
    }
    let Some(room) = short.iter().map(|(_, room)| *room).min() else { return warnings };
    // A little room that has come free is no reason to restart every pod.
    let room = if room as f64 <= before as f64 * STILL_GOOD { room.min(before) } else { room };
    let reason = match sizer.options.room {
        Some(_) => format!("there is no more room on {}", named(&short)),
        None => "the room on the nodes is not known without the pods of every namespace; --force trusts it".to_owned(),
    };
    // An init container can make a pod take more than the sum of its requests, so the largest sum is searched for.
    let with_sum = |sum: i64| share(sum, [earlier, wanted], resource);
    let (mut fits, mut too_much) = (0, asked);
    while too_much - fits > 1 {
        let middle = fits.midpoint(too_much);
        *(if taken(sizer, &with_sum(middle), resource) <= room { &mut fits } else { &mut too_much }) = middle;
    }
    let size = with_sum(fits);
    let [given, asked] = [taken(sizer, &size, resource), asked].map(|amount| exact(resource, amount));
    warnings.push(format!("its pod requests {given} of {noun} in place of {asked}, since {reason}"));
    for (most, request) in sizer.most_requests.iter_mut().zip(requests(&size, resource)) {
        *most.get_mut(resource) = Some(request);
    }
    warnings
}

/// Divides a sum between containers. Each keeps what it has and still wants, and they all grow by the same share.
fn share(sum: i64, [earlier, wanted]: [&PodSize; 2], resource: &str) -> PodSize {
    let (mut size, wanted) = (wanted.clone(), requests(wanted, resource));
    let kept: Vec<i64> = requests(earlier, resource).iter().zip(&wanted).map(|(a, b)| *a.min(b)).collect();
    let total = |amounts: &[i64]| amounts.iter().map(|amount| *amount as f64).sum::<f64>();
    let (from, to) = if total(&kept) <= sum as f64 { (kept, wanted) } else { (vec![0; kept.len()], kept) };
    let part = ((sum as f64 - total(&from)) / (total(&to) - total(&from)).max(1.0)).min(1.0);
    for (container, (from, to)) in size.iter_mut().zip(from.iter().zip(&to)) {
        container.get_mut(resource).request =
            Some(from + ((to - from) as f64 * part) as i64 / unit(resource) * unit(resource));
    }
    size
}
