//! The last change of sizes that a store shows: on some node, the agent's pod has had another size than its last.

use std::collections::{BTreeMap, BTreeSet};

use super::found::{Change, ONE_ROLLOUT, Placed};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::nodes::{PodSize, RequestAndLimit, pod_size};
use crate::model::usage::ChangeSource;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    fn of(self, size: &mut RequestAndLimit) -> &mut Option<i64> {
        if self == Self::Request { &mut size.request } else { &mut size.limit }
    }
}

/// When a pod was last seen with one amount. Without one, it says only that the pod was there.
pub struct Sighting {
    pub pod: String,
    pub node: String,
    pub amount: Option<Amount>,
    pub last: i64,
}

pub struct Amount {
    /// The container's place among the agent's.
    pub container: usize,
    pub side: Side,
    pub resource: &'static str,
    pub value: i64,
}

pub struct Seen {
    pub change: Change,
    /// Whether the store has seen the sizes that the pods have now.
    pub is_current: bool,
}

/// Each size that each node has had, with the last time that it was seen, oldest first. Amounts of a kind that the store
/// has for no pod are taken to have stayed the same.
fn sizes_by_node<'a>(placed: &Placed, sightings: &'a [Sighting]) -> BTreeMap<&'a str, Vec<(i64, PodSize)>> {
    let (agent, nodes) = (placed.agent, &placed.nodes);
    let amounts = sightings.iter().filter_map(|seen| seen.amount.as_ref());
    let known: BTreeSet<(Side, &str)> = amounts.map(|amount| (amount.side, amount.resource)).collect();
    let mut by_pod = BTreeMap::<_, Vec<&Sighting>>::new();
    for seen in sightings.iter().filter(|seen| !seen.node.is_empty()) {
        by_pod.entry((&*seen.node, &*seen.pod)).or_default().push(seen);
    }
    let (written, mut by_node) = (pod_size(agent, &agent.original.template.spec), BTreeMap::<_, Vec<_>>::new());
    for ((node, _), mut own) in by_pod {
        let mut blank = nodes.index_of(node).map_or(&written, |node| &nodes.all[node].current).clone();
        for (size, (side, resource)) in (0..blank.len()).flat_map(|size| known.iter().map(move |kind| (size, kind))) {
            *side.of(blank[size].get_mut(resource)) = None;
        }
        if own.iter().any(|seen| seen.amount.is_some()) {
            own.retain(|seen| seen.amount.is_some());
        }
        for time in BTreeSet::from_iter(own.iter().map(|seen| seen.last)) {
            // Of the amounts that a resized pod has had, the one that ends next was in force. It is written last.
            own.sort_by_key(|seen| if seen.last < time { (0, seen.last) } else { (1, -seen.last) });
            let mut size = blank.clone();
            for Amount { container, side, resource, value } in own.iter().filter_map(|seen| seen.amount.as_ref()) {
                *side.of(size[*container].get_mut(resource)) = Some(*value).filter(|value| *value > 0);
            }
            by_node.entry(node).or_default().push((time, size));
        }
    }
    for (node, sizes) in &mut by_node {
        let current = nodes.index_of(node).map(|node| &nodes.all[node].current);
        sizes.sort_by_key(|(time, size)| (*time, Some(size) == current));
    }
    by_node
}

/// The store was asked at steps of this many seconds.
pub fn find(placed: &Placed, sightings: &[Sighting], step: i64) -> Option<Seen> {
    let (nodes, by_node) = (&placed.nodes, sizes_by_node(placed, sightings));
    let mut earlier: BTreeMap<&str, &(i64, PodSize)> = BTreeMap::new();
    for (node, sizes) in &by_node {
        let other = sizes.iter().rfind(|(_, size)| sizes.last().is_some_and(|(_, last)| size != last));
        earlier.extend(other.map(|other| (*node, other)));
    }
    let times = BTreeSet::from_iter(earlier.values().map(|(time, _)| *time));
    let ended = times.last()? + step;
    let started =
        times.into_iter().rev().reduce(|start, time| if start - time <= ONE_ROLLOUT { time } else { start })?;
    earlier.retain(|_, (time, _)| *time >= started);

    // A node that has joined since is counted as if it had been like the others of its size.
    let of_size: BTreeMap<_, _> =
        nodes.all.iter().filter_map(|node| Some((node.size, &earlier.get(&*node.name)?.1))).collect();
    let on_live_nodes = nodes.all.iter().map(|node| {
        let own = earlier.get(&*node.name).map(|(_, size)| size);
        Some(own.or(of_size.get(&node.size).copied()).unwrap_or(&node.current).clone())
    });
    let has_requests =
        |size: &PodSize| size.iter().any(|own| SIZED_RESOURCES.iter().any(|r| own.get(r).request.is_some()));
    let knows_requests = sightings.iter().flat_map(|seen| &seen.amount).any(|amount| amount.side == Side::Request)
        || !nodes.all.iter().any(|node| has_requests(&node.current));
    let before = knows_requests.then(|| on_live_nodes.collect());
    let changes = by_node.values().flat_map(|sizes| sizes.windows(2)).filter(|pair| pair[0].1 != pair[1].1);
    let previous = changes.map(|pair| pair[0].0 + step).filter(|ended| *ended < started - ONE_ROLLOUT).max();
    let mut change = Change { ended, previous, ..placed.change(started, ChangeSource::Store, before) };
    let mut is_current = true;
    for (node, (_, last)) in by_node.iter().filter_map(|(node, sizes)| Some((*node, sizes.last()?))) {
        if let Some(live) = nodes.index_of(node) {
            is_current &= nodes.all[live].current == *last;
        } else if knows_requests {
            change.before.insert(node.to_owned(), earlier.get(node).map_or(last, |(_, size)| size).clone());
            change.after.insert(node.to_owned(), last.clone());
        }
    }
    Some(Seen { change, is_current })
}

/// The later of the two changes. If they are the same one, the cluster has its start and the store its end.
pub fn latest(in_cluster: Option<Change>, in_store: Option<Seen>) -> Option<Change> {
    let (known, Seen { change: seen, is_current }) = match (in_cluster, in_store) {
        (Some(known), Some(seen)) => (known, seen),
        (known, seen) => return known.or(seen.map(|seen| seen.change)),
    };
    Some(if (seen.started - ONE_ROLLOUT..=seen.ended).contains(&known.started) {
        let sizes = if seen.before.is_empty() { known.clone() } else { seen.clone() };
        let Change { started, found_in, killed_before, .. } = known;
        Change {
            started,
            ended: seen.ended.max(known.ended),
            previous: seen.previous.max(known.previous),
            found_in,
            killed_before,
            ..sizes
        }
    } else if is_current || known.started < seen.started {
        seen
    } else {
        known
    })
}
