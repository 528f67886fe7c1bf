//! One size for an agent that may have no groups. The limit covers the largest node, and the request fits on every one.

use std::collections::BTreeSet;

use anyhow::Result;

use super::agent::Agent;
use super::layout::{self, Layout};
use super::nodes::{PodSize, pod_size};
use super::options::Options;
use super::previous::Previous;
use super::sizes::Sizer;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::MEBIBYTE;
use crate::model::quantity::exact;
use crate::model::resources::{CPU, noun};
use crate::model::words::some_of;

/// For the sake of larger nodes, a request takes at most this share of a node beyond what that node needs.
const MOST_WASTE: f64 = 0.1;

pub struct OneSize {
    pub layout: Layout,
    /// What it would get if it could have groups.
    pub per_group: Layout,
    pub warnings: Vec<String>,
}

/// Whether the output or the user's rules allow no groups. One size that `apply` has chosen from usage is no such wish.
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
    let lay_out = |sizer: &Sizer| Layout::new(sizer, None, previous.or(Some(&manifest)));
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
        warnings.extend(fit_into_room(sizer, &wanted, &own_sizes, resource));
    }
    OneSize { layout: lay_out(sizer), per_group, warnings }
}

fn requests(size: &PodSize, resource: &str) -> Vec<i64> {
    size.iter().map(|container| container.get(resource).request.unwrap_or(0)).collect()
}

fn sum(size: &PodSize, resource: &str) -> i64 {
    requests(size, resource).into_iter().fold(0, i64::saturating_add)
}

/// What the agent's containers can ask for on each live node: what is free, and what its pod gives back.
fn rooms(sizer: &Sizer, resource: &str) -> Vec<(usize, i64)> {
    let (agent, nodes) = (sizer.agent, sizer.nodes);
    let bound: BTreeSet<&str> = agent.pods.iter().filter_map(|pod| pod.node_name()).collect();
    let room = |index: usize| {
        let (node, held) = (&nodes.all[index], sum(&nodes.all[index].current, resource));
        let allocatable = node.allocatable?.get(resource);
        let gives_back = bound.contains(&*node.name) && !agent.original.strategy.surges();
        let room = match &sizer.options.room {
            Some(room) => room.on(&node.name, resource).saturating_add(if gives_back { held } else { 0 }),
            // Nothing checks a patch again before it is merged, but `apply` does check a config.
            None if sizer.options.has_one_size => held,
            None => allocatable,
        };
        Some((index, room))
    };
    nodes.live().filter_map(room).collect()
}

fn suits_every_node(sizer: &Sizer, one_size: &Layout, own_sizes: &[Option<PodSize>]) -> bool {
    SIZED_RESOURCES.iter().all(|resource| {
        let asked = one_size.groups.first().map_or(0, |group| sum(&group.size, resource));
        rooms(sizer, resource).into_iter().all(|(index, room)| {
            let (node, own) = (&sizer.nodes.all[index], own_sizes[index].as_ref().map_or(0, |own| sum(own, resource)));
            let allowed = node.allocatable.map_or(0.0, |size| size.get(resource) as f64 * MOST_WASTE);
            asked <= sum(&node.current, resource) || asked <= room && (asked - own) as f64 <= allowed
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

/// Holds the requests to the room on the fullest node, and returns warnings.
fn fit_into_room(sizer: &mut Sizer, wanted: &PodSize, own_sizes: &[Option<PodSize>], resource: &str) -> Vec<String> {
    let (asked, written) = (sum(wanted, resource), pod_size(sizer.agent, &sizer.agent.original.template.spec));
    // A node that has room neither for its own need nor for today's size must not starve all the others.
    let (short, hopeless): (Vec<_>, Vec<_>) =
        rooms(sizer, resource).into_iter().filter(|(_, room)| *room < asked).partition(|(node, room)| {
            let own = own_sizes[*node].as_ref().map_or(0, |own| sum(own, resource));
            *room >= own.min(sum(&written, resource))
        });
    let (noun, mut warnings) = (noun(resource), Vec::new());
    let named = |nodes: &[(usize, i64)]| some_of(nodes.iter().map(|(node, _)| &sizer.nodes.all[*node].name));
    if !hopeless.is_empty() {
        warnings.push(format!("there is too little free {noun} for its pod on {}, as there is now", named(&hopeless)));
    }
    let Some(room) = short.iter().map(|(_, room)| *room).min() else { return warnings };
    let reason = match sizer.options.room {
        Some(_) => format!("there is no more room on {}", named(&short)),
        None => "the room on the nodes is not known without the pods of every namespace".to_owned(),
    };
    let shares = share(room, &requests(wanted, resource), &requests(&written, resource), resource);
    let [given, asked] = [shares.iter().sum(), asked].map(|amount| exact(resource, amount));
    warnings.push(format!("its pod requests {given} of {noun} in place of {asked}, since {reason}"));
    for (container, most) in shares.into_iter().enumerate() {
        *sizer.most_requests[container].get_mut(resource) = Some(most);
        sizer.needs[container].get_mut(resource).lower_levels_to(most as f64);
    }
    warnings
}

/// Divides the room between containers. Each keeps what it has and still wants, and they all grow by the same share.
fn share(room: i64, wanted: &[i64], written: &[i64], resource: &str) -> Vec<i64> {
    let kept: Vec<i64> = wanted.iter().zip(written).map(|(wanted, written)| *wanted.min(written)).collect();
    let total = |amounts: &[i64]| amounts.iter().map(|amount| *amount as f64).sum::<f64>();
    let (from, to) = if total(&kept) <= room as f64 { (kept, wanted.to_vec()) } else { (vec![0; kept.len()], kept) };
    let part = (room as f64 - total(&from)) / (total(&to) - total(&from)).max(1.0);
    let unit = if resource == CPU { 1 } else { MEBIBYTE };
    // Without a request, a container would ask for its limit.
    let between = |(from, to): (&i64, &i64)| (from + ((to - from) as f64 * part) as i64 / unit * unit).max(unit);
    from.iter().zip(&to).map(between).collect()
}
