//! Page cache. It is part of the working set and grows up to any limit, but the kernel takes it back before it kills.

use std::collections::BTreeMap;

use super::diagnosis::{Diagnosis, LEAST_MEMORY, bytes, is_above};
use super::fills_limit::{FULL, is_stalled};
use super::manifest::Manifest;
use crate::calc::agent::usage::history::{History, Life};
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::{highest, lowest};
use crate::model::resources::MEMORY;
use crate::model::usage::{CacheSeries, ContainerUsage};

/// Cache counts as a cause once the working set is this multiple of the rest.
const NOTABLE: f64 = 1.25;
/// The request has room for this much cache, as a share of the rest.
const ROOM: f64 = 0.1;
/// The kernel's memory changes with the load, so it is taken to reach this multiple of the least that was seen.
const KERNEL_GROWTH: f64 = 1.3;
/// At most this share of the cache is taken to be inactive, where no series says.
const MOST_INACTIVE: f64 = 0.1;

/// Whether a container's cache is worth reading in full, from a few samples of the series that shows it.
pub fn is_suspected(series: CacheSeries, used: &ContainerUsage, sample: f64) -> bool {
    let Some(working_set) = used.highs(MEMORY).next_back() else { return false };
    let cache = if series == CacheSeries::Rss { working_set - sample } else { sample };
    cache > LEAST_MEMORY.max((1.0 - 1.0 / NOTABLE) * 0.75 * working_set)
}

/// Whether the cache is worth a word, where it brings the memory from `rest` to `all`.
pub fn is_notable(all: f64, rest: f64) -> bool {
    is_above(all, rest, NOTABLE)
}

/// What is no cache, with the room for cache that a request has.
pub fn with_room(rest: f64) -> f64 {
    rest + LEAST_MEMORY.max(ROOM * rest)
}

pub fn set_aside(diagnosis: &mut Diagnosis) {
    let history = &diagnosis.history;
    let has_cache = |life: &Life| peaks(life).is_some_and(|(all, rest)| is_notable(all, rest));
    let Some(series) = history.usage.cache_series.filter(|_| history.lives.iter().any(has_cache)) else { return };
    let hidden = match series {
        CacheSeries::ActiveFile => Ok(vec![Some(0.0); history.lives.len()]),
        _ if Manifest::of(history).has_tmpfs() => {
            Err("its pod has a volume in memory, which cannot be told from cache")
        }
        CacheSeries::UsageAndCache => Ok(vec![Some(0.0); history.lives.len()]),
        CacheSeries::Cache => Ok(history.lives.iter().map(|life| inactive_pages(history, life)).collect()),
        CacheSeries::Rss => kernel_memory(history).ok_or("with RSS alone, it cannot be told from BPF maps or tmpfs"),
    };
    let hidden = match hidden {
        Ok(hidden) => hidden,
        Err(why) => {
            let name = &history.container.name;
            let warning = format!("much of the memory of container {name} may be page cache, but {why}");
            diagnosis.warnings.push(format!(
                "{warning}; it counts as needed, until the store has container_memory_total_active_file_bytes"
            ));
            return;
        }
    };
    let mut fullest: Option<(f64, f64, usize)> = None;
    for (index, (life, hidden)) in diagnosis.history.lives.iter_mut().zip(hidden).enumerate() {
        // A container that waits for memory needs the cache that it has.
        let Some(((all, rest), hidden)) = peaks(life).zip(hidden).filter(|_| !is_stalled(&life.used)) else { continue };
        if fullest.is_none_or(|(most, ..)| all - rest - hidden > most) {
            fullest = Some((all - rest - hidden, all, index));
        }
        keep_only_room_for_cache(&mut life.used, hidden);
    }
    if let Some((cache, all, index)) = fullest.filter(|(cache, ..)| *cache > LEAST_MEMORY) {
        report(diagnosis, index, cache, all);
    }
}

/// Names the pod with this index as the evidence.
pub fn report(diagnosis: &mut Diagnosis, index: usize, cache: f64, all: f64) {
    let place = diagnosis.history.place(&diagnosis.history.lives[index]);
    let evidence = format!(
        "Of the {} that {place} held, {} was page cache, which the kernel takes back before it kills.",
        bytes(all),
        bytes(cache)
    );
    diagnosis.report(Cause::Cache, evidence, Some("A higher limit would only be filled too.".into()));
}

/// The peak of the working set, and that of what is no cache.
fn peaks(life: &Life) -> Option<(f64, f64)> {
    life.used.peak().zip(highest(life.used.without_cache.iter().copied()))
}

/// `hidden` is what the series leaves out although it is no cache.
fn keep_only_room_for_cache(used: &mut ContainerUsage, hidden: f64) {
    let lower = |working_set: &mut Option<f64>, rest: Option<f64>| {
        let needed = rest.map(|rest| with_room(rest + hidden));
        *working_set = working_set.map(|all| needed.map_or(all, |needed| all.min(needed)));
    };
    // A pod that ends just inside a period can have a working set there and no sample of the difference.
    let mut known = None;
    for (at, (period, rest)) in used.periods.iter_mut().zip(&used.without_cache).enumerate() {
        known = rest.or(known);
        lower(&mut period.high.memory, known);
        let settled = used.settled.iter_mut().filter(|settled| settled.period == at);
        settled.for_each(|settled| lower(&mut settled.high.memory, settled.without_cache.or(known)));
    }
    lower(&mut used.typical.memory, known);
}

/// The inactive pages are the usage less the working set, and the usage is at most the limit.
fn inactive_pages(history: &History, life: &Life) -> Option<f64> {
    let (all, rest) = peaks(life)?;
    let below_limit = history.memory_limit(life.node).map(|limit| (limit - all).max(0.0));
    lowest([below_limit, Some(MOST_INACTIVE * (all - rest).max(0.0))])
}

/// With RSS alone, only what was seen to grow from a start up to the limit, without a kill, is taken for cache. BPF maps
/// are there from the start. Returns what is neither RSS nor cache in each pod, where that can be told.
fn kernel_memory(history: &History) -> Option<Vec<Option<f64>>> {
    let is_full = |life: &Life| {
        life.used.peak().zip(history.memory_limit(life.node)).is_some_and(|(peak, limit)| peak >= FULL * limit)
    };
    let is_killed = |life: &Life| life.used.oom_kills.max(life.used.suspected_kills) > 0;
    if history.count_nodes(is_full) * 2 < history.count_nodes(|_| true) || history.lives.iter().any(is_killed) {
        return None;
    }
    let mut by_size = BTreeMap::<Option<usize>, f64>::new();
    for life in &history.lives {
        let Some(((all, rss), least)) = peaks(life).zip(life.used.least_outside_rss) else { continue };
        if least < (all - rss) / 2.0 {
            let known = by_size.entry(history.size_of(life)).or_default();
            *known = known.max(least * KERNEL_GROWTH);
        }
    }
    // In a window without a start, the request that an earlier run chose still says how much is no cache.
    let from_request = |life: &Life| {
        let request = history.nodes.all[life.node].current[history.index].memory.request? as f64;
        let spare = (request / NOTABLE).min(request / (1.0 + ROOM) - LEAST_MEMORY) - peaks(life)?.1;
        history.has_rules.then_some(spare.max(0.0))
    };
    let hidden = |life: &Life| by_size.get(&history.size_of(life)).copied().or_else(|| from_request(life));
    Some(history.lives.iter().map(hidden).collect::<Vec<_>>()).filter(|hidden| hidden.iter().any(Option::is_some))
}
