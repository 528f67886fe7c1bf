//! A peak in the first minutes of a container. The limit must cover it on every node, and the request need not.

use super::diagnosis::{Diagnosis, bytes, is_above};
use super::effects::{Keep, Starts};
use crate::calc::agent::usage::history::Life;
use crate::calc::agent::usage::outliers::is_far_above;
use crate::calc::agent::usage::readings::FEWEST_SLOTS_FOR_CPU;
use crate::calc::agent::usage::report::Cause;
use crate::calc::agent::usage::statistics::{highest, lowest};
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{ContainerUsage, SLOTS};

/// A container counts as settled once it has run for this many seconds.
pub const SECONDS: u32 = 600;
/// A start is a cause once it takes this multiple of the settled memory, or of the settled CPU.
const NOTABLE: f64 = 1.2;
const NOTABLE_FOR_CPU: f64 = 1.5;
/// A start that was sampled at this share of the limit may have been cut off by it.
const NEAR_THE_LIMIT: f64 = 2.0 / 3.0;

/// The periods in which the container may have been starting.
pub fn periods_with_a_start(used: &ContainerUsage) -> Vec<usize> {
    let mut periods = (0..used.periods.len()).filter(|at| used.periods[*at].high.memory.is_some());
    if used.restarts > 0 {
        return periods.collect();
    }
    let slots = |at: usize| used.periods[at].seen.count_ones();
    // A start at the very beginning of the window shows only by its peak.
    let later = lowest(used.highs(MEMORY).skip(1));
    let has_peak = used.periods[0].high.memory.zip(later).is_some_and(|(first, later)| is_above(first, later, NOTABLE));
    let may_start = |first: &usize| *first > 0 || slots(0) < SLOTS || has_peak || !used.without_cache.is_empty();
    let Some(first) = periods.next().filter(may_start) else { return Vec::new() };
    // A start at the very end of a period goes on in the next.
    [first].into_iter().chain(periods.next().filter(|_| slots(first) < 2)).collect()
}

/// Whether a container's starts are worth reading, from its usage in all pods. Where most pods are short-lived, there is
/// nothing to compare a start with, and it weighs on the percentile of CPU too.
pub fn is_suspected(pods: &[&ContainerUsage]) -> bool {
    let has_peak = |used: &&ContainerUsage| {
        [used.periods.iter().map(|period| period.high.memory).collect(), used.without_cache.clone()].iter().any(
            |highs| {
                let start = highest(periods_with_a_start(used).into_iter().map(|at| highs.get(at).copied().flatten()));
                let later: Vec<f64> = highs.iter().copied().flatten().skip(usize::from(used.restarts == 0)).collect();
                let usual = lowest(later).filter(|_| used.slots() > SLOTS).or(used.typical.memory);
                start.zip(usual).is_some_and(|(start, usual)| is_above(start, usual, NOTABLE))
            },
        )
    };
    pods.iter().any(has_peak) || pods.iter().filter(|used| used.slots() < FEWEST_SLOTS_FOR_CPU).count() * 2 > pods.len()
}

/// The highs with and without the start. The latter is from the other periods if the pod settled only in those.
fn start_and_settled(used: &ContainerUsage, resource: &str) -> Option<(f64, f64)> {
    let start = highest(used.settled.iter().map(|settled| *used.periods[settled.period].high.get(resource)))?;
    let others = (0..used.periods.len()).filter(|at| used.settled.iter().all(|settled| settled.period != *at));
    let settled = highest(used.settled.iter().map(|settled| *settled.high.get(resource)));
    Some((start, settled.or_else(|| lowest(others.map(|at| *used.periods[at].high.get(resource))))?))
}

pub fn set_aside(diagnosis: &mut Diagnosis) {
    let (memory, cpu) = (set_memory_aside(diagnosis), set_cpu_aside(diagnosis));
    if let Some(evidence) = memory.or(cpu) {
        diagnosis.report(Cause::Startup, evidence, None);
    }
}

/// Returns the evidence, if there is a peak.
fn set_memory_aside(Diagnosis { history, effects, .. }: &mut Diagnosis) -> Option<String> {
    let peak = |life: &Life| {
        start_and_settled(&life.used, MEMORY).filter(|(start, settled)| is_above(*start, *settled, NOTABLE))
    };
    let peaks = history.lives.iter().filter_map(|life| Some((peak(life)?, life)));
    let ((start, settled), life) = peaks.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    let evidence = format!(
        "{} took {} while it started, and {} once it had settled. Every limit covers a start, and no request does.",
        history.place(life),
        bytes(start),
        bytes(settled)
    );
    let mut cut_off = Starts::default();
    for index in 0..history.lives.len() {
        let (size, limit) = (history.size_of(&history.lives[index]), history.memory_limit(history.lives[index].node));
        let life = &mut history.lives[index];
        if let Some((start, settled)) = peak(life) {
            let limit = life.used.killed_at.or(limit).unwrap_or(f64::MAX);
            let is_killed = life.used.oom_kills > 0 && settled * NOTABLE < limit && limit < f64::MAX;
            life.killed_by = is_killed.then_some(Cause::Startup);
            let start = if is_killed { start.max(limit) } else { start };
            (if start < NEAR_THE_LIMIT * limit { &mut effects.memory.starts } else { &mut cut_off })
                .add(size, start, settled);
        }
        // A container that is killed before it settles, again and again, is short of memory.
        if life.has_unexplained_kills() && start_and_settled(&life.used, MEMORY).is_none() {
            continue;
        }
        for settled in &life.used.settled {
            let high = &mut life.used.periods[settled.period].high.memory;
            effects.memory.cover(life.node, high.unwrap_or_default());
            *high = settled.high.memory.map(|settled| high.map_or(settled, |high| high.min(settled)));
        }
    }
    effects.memory.starts.add_cut_off(cut_off);
    Some(evidence)
}

/// Returns the evidence, if the starts raise the percentile.
fn set_cpu_aside(Diagnosis { history, effects, .. }: &mut Diagnosis) -> Option<String> {
    // A container that keeps restarting is rarely settled, so its starts are its usage.
    let has_started_once = |life: &Life| !life.used.settled.is_empty() && life.used.restarts == 0;
    let is_peak = |(start, settled): &(f64, f64)| is_far_above(CPU, *start, *settled, NOTABLE_FOR_CPU);
    let peaks = history
        .lives
        .iter()
        .filter(|life| has_started_once(life))
        .filter_map(|life| Some((start_and_settled(&life.used, CPU).filter(is_peak)?, life)));
    let (amounts, life) = peaks.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    let [start, settled] = [amounts.0, amounts.1].map(|amount| approximate(CPU, amount.ceil() as i64));
    let place = history.place(life);
    for Life { used, .. } in history.lives.iter_mut().filter(|life| has_started_once(life)) {
        used.settled.iter().for_each(|settled| used.periods[settled.period].high.cpu = settled.high.cpu);
        used.typical.cpu = used.typical.cpu.zip(highest(used.highs(CPU))).map(|(typical, high)| typical.min(high));
    }
    effects.cpu.keep = effects.cpu.keep.or(Keep::LIMIT);
    Some(format!("{place} used {start} of CPU with its start, and {settled} without. The request leaves starts out."))
}
