//! What one container has used on each node, over all the pods that the node has had.

use std::ops::Range;

use super::history::{History, Life};
use super::report::Cause;
use super::statistics::highest;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, Period};

/// History may have gaps, so this share of the required hours is enough.
pub const NEARLY_ALL: f64 = 0.9;
/// A pod that ran for fewer slots of a period has a CPU percentile that is mostly its start.
pub const FEWEST_SLOTS_FOR_CPU: u32 = 3;
/// With this many periods, the busiest one counts for CPU only as far as it shows in the percentile of the whole window.
const PERIODS_TO_SPARE_ONE: usize = 4;
/// CPU usage at this share of the limit is held down by it.
const AT_THE_LIMIT: f64 = 0.9;
/// With this share of throttled CFS periods, usage is held down already at half of the limit.
const THROTTLED: f64 = 0.1;
/// Memory that is this multiple of the limit at which it was killed has been under a higher one.
const BEYOND_THE_LIMIT: f64 = 1.02;

/// One resource of one container on one node.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub pods: usize,
    /// [`Period::seen`] for each period that was read.
    pub seen: Vec<u32>,
    /// The high of each period that has one, highest first.
    pub highs: Vec<f64>,
    /// What a request has to cover: the peak of memory, or the CPU percentile of a busy period.
    pub level: Option<f64>,
    /// The high of the last period, as a multiple of that of the first.
    pub trend: Option<f64>,
    /// The pod that had the highest high.
    pub top_pod: String,
    pub typical: Option<f64>,
    pub oom_kills: u32,
    /// The highest limit at which it was killed for want of memory, and not by a leak or as an earlier version.
    pub killed_at: Option<f64>,
    pub throttled: Option<f64>,
    /// The usage at which a settled pod was killed or throttled. It needed more than this.
    pub cut_off_at: Option<f64>,
}

/// A reading for each node, from these periods alone.
pub fn read(history: &History, resource: &str, periods: Range<usize>) -> Vec<Reading> {
    let (mut by_node, window) = (vec![Vec::new(); history.nodes.all.len()], history.usage.window);
    for life in &history.lives {
        let has_data = |period: &Period| period.seen != 0 || period.high != Default::default();
        // A container that is killed as it starts may have no samples at all.
        if life.used.periods[periods.clone()].iter().any(has_data)
            || periods.end == window.periods && !life.used.periods.iter().any(has_data)
        {
            by_node[life.node].push(life);
        }
    }
    let read_node = |(node, lives): (usize, &Vec<&Life>)| {
        let limit = history.nodes.all[node].in_effect[history.index].get(resource).limit.map(|limit| limit as f64);
        let mut reading = read_highs(lives, resource, periods.clone());
        if resource == CPU {
            settle_cpu_level(&mut reading, history.usage, lives, periods.end == window.periods);
            add_throttling(&mut reading, lives, limit);
        } else {
            add_kills(&mut reading, lives, periods.clone(), limit);
        }
        reading
    };
    by_node.iter().enumerate().map(read_node).collect()
}

fn read_highs(lives: &[&Life], resource: &str, periods: Range<usize>) -> Reading {
    let mut reading = Reading { pods: lives.len(), seen: vec![0; periods.len()], ..Reading::default() };
    let is_long = |period: &Period| resource != CPU || period.seen.count_ones() >= FEWEST_SLOTS_FOR_CPU;
    let has_long_period = lives.iter().any(|life| life.used.periods[periods.clone()].iter().any(is_long));
    let mut top = f64::MIN;
    for (offset, at) in periods.enumerate() {
        let mut high = None;
        for Life { used, .. } in lives {
            let period = &used.periods[at];
            let Some(value) = *period.high.get(resource) else { continue };
            reading.seen[offset] |= period.seen;
            if is_long(period) || !has_long_period {
                high = highest([high, Some(value)]);
                if value > top {
                    (top, reading.top_pod) = (value, used.pod.clone());
                }
            }
        }
        reading.highs.extend(high);
    }
    if let [first, _, .., last] = reading.highs[..] {
        reading.trend = Some(last / first).filter(|trend| trend.is_finite());
    }
    reading.highs.sort_by(|a, b| b.total_cmp(a));
    reading.level = reading.highs.first().copied();
    reading.typical = highest(lives.iter().map(|life| *life.used.typical.get(resource)));
    reading
}

/// Spares the busiest period, unless a pod has been above the others' highs for most of its time in the last one.
fn settle_cpu_level(reading: &mut Reading, usage: &AgentUsage, lives: &[&Life], has_last_period: bool) {
    if reading.highs.len() < PERIODS_TO_SPARE_ONE || usage.percentile > 99.0 {
        return;
    }
    let lasting = lives.iter().filter(|life| life.used.periods.iter().filter(|period| period.seen != 0).count() > 1);
    let in_window = highest(lasting.map(|life| life.used.cpu_in_window)).unwrap_or(0.0);
    let level = in_window.clamp(reading.highs[1], reading.highs[0]);
    let has_risen = lives.iter().filter(|life| has_last_period && life.used.typical.cpu > Some(level));
    let last = has_risen.filter_map(|life| life.used.periods.last());
    let risen = last.filter(|period| period.seen.count_ones() >= FEWEST_SLOTS_FOR_CPU).map(|period| period.high.cpu);
    reading.level = highest(risen.chain([Some(level)]));
}

fn add_throttling(reading: &mut Reading, lives: &[&Life], limit: Option<f64>) {
    reading.throttled = highest(lives.iter().map(|life| life.used.throttled));
    let share = if reading.throttled > Some(THROTTLED) { 0.5 } else { AT_THE_LIMIT };
    reading.cut_off_at = reading.level.filter(|level| limit.is_some_and(|limit| *level >= share * limit));
}

fn add_kills(reading: &mut Reading, lives: &[&Life], periods: Range<usize>, limit: Option<f64>) {
    let peak = |life: &&Life| highest(life.used.periods[periods.clone()].iter().map(|period| *period.high.get(MEMORY)));
    let killed_at = |life: &&Life| life.used.killed_at.or(highest([limit, peak(life)]));
    let killed = || lives.iter().filter(|life| life.used.oom_kills > 0);
    reading.oom_kills = killed().fold(0, |kills, life| kills.saturating_add(life.used.oom_kills));
    let for_want = killed().filter(|life| !matches!(life.killed_by, Some(Cause::Leak | Cause::Upgrade)));
    reading.killed_at = highest(for_want.map(killed_at));
    let unexplained = || killed().filter(|life| life.has_unexplained_kills());
    // A pod that has gone beyond that point shows the true peak.
    let is_passed = |cut: &f64| lives.iter().any(|life| peak(life) > Some(cut * BEYOND_THE_LIMIT));
    reading.cut_off_at = highest(unexplained().map(killed_at)).filter(|cut| !is_passed(cut));
    if let Some(life) = unexplained().next_back().filter(|_| reading.cut_off_at.is_some()) {
        reading.top_pod = life.used.pod.clone();
    }
}

/// How many hours at least one of these readings covers.
pub fn hours<'a>(usage: &AgentUsage, readings: impl IntoIterator<Item = &'a Reading>) -> f64 {
    let mut seen = vec![0; usage.window.periods];
    for reading in readings {
        seen.iter_mut().zip(&reading.seen).for_each(|(all, one)| *all |= one);
    }
    usage.window.hours_seen(&seen)
}
