//! One pod that does the work for the whole cluster. Any pod can be elected, so every limit must cover it.

use std::collections::{BTreeMap, BTreeSet};

use super::diagnosis::{Diagnosis, bytes, is_above};
use super::manifest::Manifest;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::history::History;
use crate::calc::agent::usage::needs::GUESS;
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::{highest, lowest, median};
use crate::model::resources::MEMORY;
use crate::model::usage::PerResource;

/// A pod stands out at this multiple of its peers.
const NOTABLE: f64 = 1.3;
/// If the role has never moved and the manifest does not mention one, its node may just be busy. It takes this multiple.
const UNMISTAKABLE: f64 = 2.0;
/// With fewer nodes, one that stands out proves nothing.
const FEWEST_NODES: usize = 3;
/// A pod whose excess is below this share of the leader's is no rival.
const RIVAL: f64 = 1.0 / 3.0;

/// A pod that was far above its peers in one period.
#[derive(Clone, Copy)]
struct Term {
    life: usize,
    period: usize,
    usual: f64,
    excess: f64,
}

/// For each node, what the pods on the other nodes of its size usually reach. A node that has no such peer is compared
/// with the next larger size, or with its own quietest period.
fn usual_by_node(history: &History, resource: &str) -> BTreeMap<usize, f64> {
    let mut highs = BTreeMap::<usize, Vec<f64>>::new();
    history.lives.iter().for_each(|life| highs.entry(life.node).or_default().extend(life.used.highs(resource)));
    let mut by_size = BTreeMap::<_, Vec<f64>>::new();
    for (node, highs) in &highs {
        by_size.entry(history.nodes.all[*node].size).or_default().extend(median(highs.iter().copied()));
    }
    by_size.values_mut().for_each(|levels| levels.sort_by(f64::total_cmp));
    let middle = |levels: &[f64]| levels.get(levels.len().saturating_sub(1) / 2).copied();
    let usual = |(node, highs): (&usize, &Vec<f64>)| {
        let mut sizes = by_size.range(history.nodes.all[*node].size..).map(|(_, levels)| levels);
        let peers = sizes.next().filter(|levels| levels.len() > 1).and_then(|levels| middle(levels));
        let alone = || lowest([sizes.find_map(|levels| middle(levels)), lowest(highs.iter().copied())]);
        Some((*node, peers.or_else(alone)?))
    };
    highs.iter().filter_map(usual).collect()
}

/// The periods in which a pod had the role. There are none unless nearly every period has one such pod, and most only one.
fn find_terms(history: &History, usual: &BTreeMap<usize, f64>) -> Option<Vec<Term>> {
    let mut by_period = BTreeMap::<usize, Vec<Term>>::new();
    for (index, life) in history.lives.iter().enumerate() {
        for (period, high) in
            life.used.periods.iter().enumerate().filter_map(|(at, period)| Some((at, period.high.memory?)))
        {
            let (terms, usual) = (by_period.entry(period).or_default(), *usual.get(&life.node)?);
            terms.extend(is_above(high, usual, NOTABLE).then_some(Term {
                life: index,
                period,
                usual,
                excess: high - usual,
            }));
        }
    }
    let top = |terms: &Vec<Term>| highest(terms.iter().map(|term| term.excess));
    let excess = median(by_period.values().map(top))?;
    by_period.values_mut().for_each(|terms| terms.retain(|term| term.excess >= RIVAL * excess));
    let nodes = |terms: &[Term]| BTreeSet::from_iter(terms.iter().map(|term| history.lives[term.life].node)).len();
    let periods_with = |wanted: fn(usize) -> bool| by_period.values().filter(|terms| wanted(nodes(terms))).count();
    let is_one_at_a_time = periods_with(|nodes| nodes > 0) * 4 >= by_period.len() * 3
        && periods_with(|nodes| nodes == 1) * 2 >= by_period.len();
    is_one_at_a_time.then(|| by_period.into_values().flatten().collect())
}

/// A leader is above its peers all the time, and a burst is not. The median is known for the last period.
fn is_sustained(history: &History, terms: &[Term]) -> bool {
    let latest = terms.iter().filter(|term| term.period + 1 == history.usage.window.periods);
    let shares: Vec<f64> = latest
        .filter_map(|term| Some((history.lives[term.life].used.typical.memory? - term.usual) / term.excess))
        .collect();
    shares.is_empty() || shares.iter().any(|share| *share > RIVAL)
}

pub fn set_aside(diagnosis: &mut Diagnosis) {
    let history = &diagnosis.history;
    let usual = PerResource::from_fn(|resource| usual_by_node(history, resource));
    if usual.memory.len() < FEWEST_NODES {
        return;
    }
    let Some(terms) = find_terms(history, &usual.memory).filter(|terms| is_sustained(history, terms)) else { return };
    let Some(top) = terms.iter().max_by(|a, b| a.excess.total_cmp(&b.excess)) else { return };
    let nodes: BTreeSet<usize> = terms.iter().map(|term| history.lives[term.life].node).collect();
    // A node that stands out in nearly every period has not handed the role on.
    let periods = |node: usize| {
        BTreeSet::from_iter(terms.iter().filter(|term| history.lives[term.life].node == node).map(|term| term.period))
            .len()
    };
    let all_periods = BTreeSet::from_iter(terms.iter().map(|term| term.period)).len();
    let has_moved = nodes.iter().all(|node| periods(*node) < all_periods);
    let factor = median(terms.iter().map(|term| 1.0 + term.excess / term.usual)).unwrap_or_default();
    if !has_moved && factor < UNMISTAKABLE && !Manifest::of(history).mentions_a_leader() {
        return;
    }
    let evidence = format!(
        "{} used {}, where {} is usual, and {}. Every limit covers that, and no request does.",
        history.place(&history.lives[top.life]),
        bytes(top.usual + top.excess),
        bytes(top.usual),
        if has_moved { "one pod at a time has done so" } else { "no other pod came near" }
    );
    for term in terms {
        let limit = diagnosis.history.memory_limit(diagnosis.history.lives[term.life].node);
        let life = &mut diagnosis.history.lives[term.life];
        for resource in SIZED_RESOURCES {
            let high = life.used.periods[term.period].high.get_mut(resource);
            let Some((used, usual)) = high.zip(usual.get(resource).get(&life.node).copied()) else { continue };
            let killed_at = life.used.killed_at.or(limit).filter(|_| life.used.oom_kills > 0 && resource == MEMORY);
            let is_killed_as_leader = killed_at.is_some() && life.killed_by.is_none_or(|cause| cause == Cause::Leader);
            let needed = killed_at.filter(|_| is_killed_as_leader).map_or(used, |limit| used.max(GUESS * limit));
            let effects = diagnosis.effects.get_mut(resource);
            effects.election = effects.election.max(needed - usual);
            *high = Some(used.min(usual));
            let typical = life.used.typical.get_mut(resource);
            *typical = typical.map(|typical| typical.min(usual));
        }
        (life.killed_by, life.used.cpu_in_window) = (life.killed_by.or(Some(Cause::Leader)), None);
    }
    let remedy = "A Deployment for the cluster-wide work would let every limit fall.";
    diagnosis.report(Cause::Leader, evidence, Some(remedy.into()));
}
