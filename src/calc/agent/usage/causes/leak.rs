//! Memory that grows for as long as a container runs. No limit is enough for that, so a higher one is no remedy.

use std::collections::BTreeMap;

use super::diagnosis::{Diagnosis, LEAST_MEMORY, bytes, is_above};
use super::effects::Keep;
use crate::calc::agent::usage::history::{History, Life};
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::{highest, lowest, median};
use crate::model::resources::MEMORY;
use crate::model::usage::{CacheSeries, ContainerUsage, SLOTS, Trace, Window};
use crate::model::words::{count, length_of_time};

/// Memory that grows by this factor may leak, and one that falls by it may have been restarted.
const NOTABLE: f64 = 1.15;
/// Without a fresh start to compare with, less growth than this may be that of the load or of the cluster.
const BEYOND_LOAD: f64 = 1.5;
/// A rise must have this many samples.
const FEWEST_SAMPLES: usize = 8;
/// A trace has at most this many.
const SAMPLES: i64 = 168;
/// One that ends in a kill must last this many hours, or the container is just short of memory. Any other must last
/// longer than a warm-up or a daily wave.
const HOURS_TO_A_KILL: f64 = 1.0;
const HOURS_WITHOUT_A_KILL: f64 = 48.0;
/// A leak does not level off: each quarter of a rise adds at least this share of what the average one does.
const STEADY: f64 = 0.4;
/// A pod may leak this many times as fast as the fastest that was traced.
const FASTEST: f64 = 3.0;

/// A stretch in which the memory rose steadily.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    pub from: f64,
    pub to: f64,
    pub per_hour: f64,
}

/// Whether a pod's memory over time is worth reading.
pub fn is_suspected(used: &ContainerUsage) -> bool {
    let without_cache: Vec<f64> = used.without_cache.iter().copied().flatten().collect();
    let highs: Vec<f64> = if without_cache.is_empty() { used.highs(MEMORY).collect() } else { without_cache };
    // The first period may hold the peak of a start.
    let has_grown = matches!(highs[..], [first, second, .., last] | [first, second @ last] if {
        is_above(last, first.min(second), NOTABLE) && highs.is_sorted_by(|a, b| *a == first || *b > 0.95 * a)
    });
    has_grown || has_restarted(used)
}

/// The length of a trace and its step, in seconds, for these pods. The more often they restart, the finer it is.
pub fn trace_steps(window: Window, suspects: &[&ContainerUsage]) -> Option<(i64, u32)> {
    let slot = f64::from(window.period_seconds / SLOTS);
    let between_restarts = |used: &&ContainerUsage| {
        f64::from(used.slots()) * slot / f64::from(used.restarts.max(used.oom_kills).saturating_add(1))
    };
    let fine_enough = median(suspects.iter().map(between_restarts))? / (2 * FEWEST_SAMPLES) as f64;
    let finest = HOURS_TO_A_KILL * 3600.0 / (2 * FEWEST_SAMPLES) as f64;
    let step = fine_enough.min(window.seconds() as f64 / SAMPLES as f64).max(finest) as u32;
    Some((window.seconds().min(i64::from(step) * SAMPLES), step))
}

/// The middle of each three samples is free of single bursts and of the peaks of starts.
fn smoothed(trace: &Trace) -> Vec<f64> {
    trace.memory.windows(3).filter_map(|three| median(three.iter().copied())).collect()
}

/// The longest steady rise. If the container has restarted, each fall is taken for a restart.
pub fn find_rise(trace: &Trace, has_restarted: bool) -> Option<Rise> {
    let smooth = smoothed(trace);
    let runs: Vec<&[f64]> = smooth.chunk_by(|a, b| !has_restarted || *a < NOTABLE * b).collect();
    let step_hours = f64::from(trace.step_seconds) / 3600.0;
    let rises = runs.iter().enumerate().filter_map(|(index, run)| {
        let hours = if index + 1 < runs.len() { HOURS_TO_A_KILL } else { HOURS_WITHOUT_A_KILL };
        let is_long = run.len() >= FEWEST_SAMPLES && run.len() as f64 * step_hours >= hours;
        Some((run.len(), steady_rise(Some(*run).filter(|_| is_long)?, step_hours)?))
    });
    let rises: Vec<(usize, Rise)> = rises.collect();
    // A load that now and then climbs to the limit is flat for most of the time.
    let last = runs.last().map_or(0, |run| run.len()).min((HOURS_WITHOUT_A_KILL / step_hours) as usize);
    let is_the_rule = rises.iter().map(|(length, _)| length).sum::<usize>() * 2 >= smooth.len() - last;
    rises.into_iter().max_by_key(|(length, _)| *length).map(|(_, rise)| rise).filter(|_| is_the_rule)
}

fn steady_rise(run: &[f64], step_hours: f64) -> Option<Rise> {
    let quarter = |at: usize| median(run[at * run.len() / 4..(at + 1) * run.len() / 4].iter().copied());
    let quarters = [quarter(0)?, quarter(1)?, quarter(2)?, quarter(3)?];
    let per_quarter = (quarters[3] - quarters[0]) / 3.0;
    let is_steady = quarters.windows(2).all(|pair| pair[1] - pair[0] >= STEADY * per_quarter);
    let (from, to) = (lowest(run.iter().copied())?, highest(run.iter().copied())?);
    let per_hour = per_quarter / (run.len() as f64 / 4.0 * step_hours);
    (is_steady && is_above(from + 4.0 * per_quarter, from, NOTABLE)).then_some(Rise { from, to, per_hour })
}

fn has_restarted(used: &ContainerUsage) -> bool {
    used.oom_kills.max(used.suspected_kills).max(used.restarts) > 0
}

/// Whether a fresh container is back where this rise began. Growth that a new pod takes over is that of the load.
fn is_undone_by_a_start(history: &History, life: &Life, rise: Rise) -> Option<bool> {
    let first_period = |life: &Life| life.used.periods.iter().position(|period| period.high.memory.is_some());
    let trace = life.used.trace.as_ref()?;
    if has_restarted(&life.used) && trace.memory.windows(2).any(|pair| pair[0] > NOTABLE * pair[1]) {
        return Some(true);
    }
    let others = history.lives.iter().filter(|other| other.node == life.node && other.used.pod != life.used.pod);
    let mut signs = others.filter_map(|other| match first_period(other)? < first_period(life)? {
        true => Some(is_above(other.used.highs(MEMORY).next_back()?, rise.from, NOTABLE + 0.1)),
        false => Some(is_above(rise.to, lowest(other.used.trace.as_ref()?.memory.iter().copied())?, NOTABLE + 0.1)),
    });
    signs.next().map(|first| first || signs.any(|is_undone| is_undone))
}

/// Whether the rise, carried back to the start of the container, has doubled its memory since then.
fn has_doubled_since_its_start(history: &History, life: &Life, rise: Rise) -> bool {
    let exit = life.pod.and_then(|pod| pod.exits.iter().find(|exit| exit.container == life.used.container)?.at);
    let Some(started) = exit.or(life.pod.and_then(|pod| pod.started)) else { return false };
    let growth = rise.per_hour * history.usage.window.end.duration_since(started).as_secs_f64() / 3600.0;
    (rise.to / 2.0..rise.to * NOTABLE).contains(&growth)
}

/// The rise, and whether the trace shows a fresh start.
fn find_leak(history: &History, life: &Life) -> Option<(Rise, bool)> {
    let rise = find_rise(life.used.trace.as_ref()?, has_restarted(&life.used))?;
    match is_undone_by_a_start(history, life, rise) {
        Some(is_undone) => is_undone.then_some((rise, true)),
        None if rise.to > BEYOND_LOAD * rise.from => Some((rise, false)),
        None => has_doubled_since_its_start(history, life, rise).then_some((rise, false)),
    }
}

fn has_long_trace(life: &Life) -> bool {
    life.used.trace.as_ref().is_some_and(|trace| trace.memory.len() >= FEWEST_SAMPLES)
}

fn own_rise(life: &Life) -> Option<Rise> {
    let trace = life.used.trace.as_ref()?;
    find_rise(trace, has_restarted(&life.used)).or_else(|| find_rise(trace, false))
}

/// The pods whose traces prove a leak. Only a sample has a trace, so they speak for the pods that look alike.
struct Leaks<'a> {
    history: &'a History<'a>,
    /// The need of a fresh container, by pod and by node.
    by_pod: BTreeMap<&'a str, f64>,
    by_node: BTreeMap<usize, f64>,
    per_hour: Vec<f64>,
    /// Whether most of the traced nodes leak, and whether most of all nodes seem to.
    is_typical: bool,
    is_widespread: bool,
    /// How many nodes leak.
    nodes: usize,
}

impl<'a> Leaks<'a> {
    fn find(history: &'a History<'a>) -> Self {
        let (mut by_pod, mut by_node, mut per_hour) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for life in &history.lives {
            let Some((rise, has_fresh_start)) = find_leak(history, life) else { continue };
            let need = fresh_need(history, life, has_fresh_start);
            by_pod.insert(&*life.used.pod, need);
            by_node.entry(life.node).and_modify(|known: &mut f64| *known = known.min(need)).or_insert(need);
            per_hour.push(rise.per_hour);
        }
        let is_typical = by_node.len() * 2 >= history.count_nodes(has_long_trace);
        let suspects = history.count_nodes(|life| is_suspected(&life.used));
        let is_widespread = is_typical && suspects * 2 >= history.count_nodes(|_| true);
        let nodes = if is_typical { suspects.max(by_node.len()) } else { by_node.len() };
        Self { history, by_pod, by_node, per_hour, is_typical, is_widespread, nodes }
    }

    /// What a fresh container needs in this pod, if it leaks.
    fn need_of(&self, life: &Life) -> Option<f64> {
        let history = self.history;
        let is_alike = self.is_widespread
            || self.by_node.contains_key(&life.node)
            || self.is_typical && !has_long_trace(life) && is_suspected(&life.used);
        let of_others = || {
            let of_size =
                self.by_node.iter().filter(|(node, _)| history.nodes.all[**node].size == history.size_of(life));
            let need = self.by_node.get(&life.node).copied().or_else(|| median(of_size.map(|(_, need)| *need)));
            Some(need.or(highest(self.by_node.values().copied()))?.min(most_to_follow(history, life)))
        };
        let by_likeness =
            || own_rise(life).map(|_| fresh_need(history, life, false)).or_else(of_others).filter(|_| is_alike);
        self.by_pod.get(&*life.used.pod).copied().or_else(by_likeness).filter(|need| self.explains_kills(life, *need))
    }

    /// A leak explains no kill that came far below the limit, or again at once, or more often than it fills the limit.
    fn explains_kills(&self, life: &Life, need: f64) -> bool {
        let limit = life.used.killed_at.or(self.history.memory_limit(life.node));
        let Some(limit) = limit.filter(|_| life.has_unexplained_kills()) else { return true };
        let traced =
            || life.used.trace.iter().flat_map(|trace| trace.memory.iter().copied()).filter(|_| has_long_trace(life));
        let came_near = highest(traced()).is_none_or(|most| most * BEYOND_LOAD > limit) || self.is_traced_in_part(life);
        let had_room = lowest(traced()).is_none_or(|least| least * BEYOND_LOAD <= limit) || own_rise(life).is_some();
        let hours =
            self.history.usage.window.hours_seen(&Vec::from_iter(life.used.periods.iter().map(|period| period.seen)));
        let fastest = highest(self.per_hour.iter().copied()).unwrap_or_default() * FASTEST;
        came_near && had_room && f64::from(life.used.oom_kills - 1) * (limit - need) <= fastest * hours
    }

    /// Whether its kills may have been before its trace begins.
    fn is_traced_in_part(&self, life: &Life) -> bool {
        let slot = self.history.usage.window.period_seconds / SLOTS;
        let traced =
            life.used.trace.as_ref().map_or(0.0, |trace| trace.memory.len() as f64 * f64::from(trace.step_seconds));
        traced * NOTABLE < f64::from(life.used.slots()) * f64::from(slot)
    }
}

pub fn set_aside(diagnosis: &mut Diagnosis) {
    let (history, leaks) = (&diagnosis.history, Leaks::find(&diagnosis.history));
    let Some(per_hour) = median(leaks.per_hour.iter().copied()) else { return };
    let needs: Vec<Option<f64>> = history.lives.iter().map(|life| leaks.need_of(life)).collect();
    let (rate, nodes, is_widespread) = (bytes(per_hour * 24.0), count(leaks.nodes, "node"), leaks.is_widespread);
    let growth = format!("Its memory grows by about {rate} a day on {nodes}, for as long as it runs.");
    let leaking = history.lives.iter().zip(&needs).filter_map(|(life, need)| Some((life, need.and(own_rise(life))?)));
    let evidence = Vec::from_iter([growth].into_iter().chain(next_kill(history, leaking))).join(" ");

    let effects = &mut diagnosis.effects.memory;
    for (life, need) in diagnosis.history.lives.iter_mut().zip(needs) {
        let Some(need) = need else { continue };
        life.cap_memory(need.max(LEAST_MEMORY));
        (life.killed_by, life.used.suspected_kills) = (life.killed_by.or(Some(Cause::Leak)), 0);
        effects.set_aside.remove(&life.node);
        effects.keep_on(life.node, Keep::BOTH);
    }
    effects.keep = effects.keep.or(if is_widespread { Keep::BOTH } else { Keep::default() });
    let remedy = "A higher limit would only delay the kills. Fix the leak, or restart it before they are due.";
    diagnosis.report(Cause::Leak, evidence, Some(remedy.into()));
}

/// What the container needs before it has leaked.
fn fresh_need(history: &History, life: &Life, has_fresh_start: bool) -> f64 {
    let traced = life.used.trace.as_ref().map_or(&[][..], |trace| &trace.memory);
    // The trace may be of RSS, and the rest is needed too.
    let above =
        life.used.peak().zip(highest(traced.iter().copied())).map_or(0.0, |(peak, traced)| (peak - traced).max(0.0));
    let is_of_rss = history.usage.cache_series == Some(CacheSeries::Rss) && !life.used.without_cache.is_empty();
    let need = lowest(traced.iter().copied()).unwrap_or_default() + if is_of_rss { above } else { 0.0 };
    if has_fresh_start { need } else { need.min(most_to_follow(history, life)) }
}

/// Without a start in the window, the need would rise from week to week. So a request that rules have set stays.
fn most_to_follow(history: &History, life: &Life) -> f64 {
    let request = history.nodes.all[life.node].current[history.index].memory.request;
    request.filter(|_| history.has_rules).map_or(f64::MAX, |request| request as f64)
}

fn next_kill<'a>(history: &History, leaks: impl Iterator<Item = (&'a Life<'a>, Rise)>) -> Option<String> {
    let is_running = |life: &Life| life.pod.is_some() || history.agent.pods.is_empty();
    let due = leaks.filter(|(life, _)| is_running(life)).filter_map(|(life, rise)| {
        let (limit, now) = (history.memory_limit(life.node)?, life.used.trace.as_ref()?.memory.last()?);
        Some(((limit - now).max(0.0) / rise.per_hour, (limit - rise.from).max(0.0) / rise.per_hour, life))
    });
    let (hours, every, life) = due.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let when =
        if hours < 1.0 { "within an hour".into() } else { format!("in about {}", length_of_time(hours.round())) };
    let (every, place) = (length_of_time(every.ceil()), history.place(life));
    Some(format!("It reaches its limit every {every}, and the next kill is due {when}, for {place}."))
}
