//! What one read of a kubelet leaves open. Its peak of memory includes the cache and the start, and its average of CPU
//! hides every burst. This stage turns them into highs that err on the safe side.

use std::collections::BTreeSet;

use super::cache;
use super::diagnosis::{Diagnosis, LEAST_MEMORY, bytes};
use super::effects::Keep;
use super::fills_limit::{FULL, is_stalled};
use super::manifest::Manifest;
use crate::calc::agent::usage::kubelets::group_of;
use crate::calc::agent::usage::report::Cause;
use crate::model::usage::{ContainerUsage, Lifetime};

/// This multiple of the average stands in for the percentile of CPU. The 95th percentile of a load that swings by three
/// quarters each day is as high.
pub const BUSY_CPU: f64 = 1.75;
/// A container that is throttled in fewer of its CFS periods is well below its limit at the percentile.
const RARELY_THROTTLED: f64 = 0.05;
const WELL_BELOW_THE_LIMIT: f64 = 0.85;
/// A peak up to this multiple of the present memory is taken for a busy hour. A higher one may have been the start.
const BUSY_MEMORY: f64 = 1.5;
/// Usage that reaches this share of the limit makes the kernel take cache back.
const AT_THE_LIMIT: f64 = 0.995;

fn busy_cpu(average: f64, throttled: Option<f64>, limit: Option<f64>) -> f64 {
    let share = if throttled > Some(RARELY_THROTTLED) { 1.0 } else { WELL_BELOW_THE_LIMIT };
    (BUSY_CPU * average).min(limit.map_or(f64::MAX, |limit| share * limit)).max(average)
}

/// One container's memory.
struct Memory {
    /// What the kernel cannot take back, at present.
    held: f64,
    cache: f64,
    /// The peak of what is held. The cache is taken to have been as large then as it is now.
    peak: f64,
}

impl Memory {
    fn of(used: &ContainerUsage, lifetime: Lifetime, has_tmpfs: bool, limit: Option<f64>) -> Self {
        let working_set = used.typical.memory.unwrap_or_default();
        let held = match (lifetime.active_file, lifetime.cache) {
            // A container that waits for memory needs the cache that it has.
            _ if is_stalled(used) => working_set,
            (Some(active), _) => working_set - active,
            (None, Some(cache)) if !has_tmpfs => lifetime.usage - cache,
            (None, _) => working_set,
        };
        let held = held.max(0.0).min(working_set);
        let cache = lifetime.usage - held;
        // Cache that has reached the limit hides any other peak.
        let is_of_cache = |peak: &f64| cache > LEAST_MEMORY && limit.is_some_and(|limit| *peak >= AT_THE_LIMIT * limit);
        let peak = lifetime.peak.filter(|peak| !is_of_cache(peak)).map_or(held, |peak| held.max(peak - cache));
        Self { held, cache, peak }
    }

    /// What a request covers, apart from some room for cache.
    fn busy(&self) -> f64 {
        self.peak.min((BUSY_MEMORY * self.held).max(self.held + LEAST_MEMORY))
    }
}

pub fn interpret(diagnosis: &mut Diagnosis) {
    let Diagnosis { history, effects, warnings, .. } = diagnosis;
    if !history.usage.is_from_kubelets {
        return;
    }
    effects.cpu.keep = effects.cpu.keep.or(Keep::LIMIT);
    let (has_tmpfs, nodes) = (Manifest::of(history).has_tmpfs(), history.nodes);
    let (mut is_read, mut found, mut lacks_peaks) = (vec![false; nodes.all.len()], Vec::new(), false);
    for (index, life) in history.lives.iter_mut().enumerate() {
        let Some(lifetime) = life.used.lifetime else { continue };
        let (used, size) = (&mut life.used, nodes.all[life.node].in_effect[history.index]);
        let [cpu_limit, limit] = [size.cpu.limit, size.memory.limit].map(|limit| limit.map(|limit| limit as f64));
        let is_full = limit.is_some_and(|limit| used.typical.memory >= Some(FULL * limit));
        used.memory_stalled = used.memory_stalled.filter(|_| is_full);
        let memory = Memory::of(used, lifetime, has_tmpfs, limit);
        let cpu = used.typical.cpu.map(|average| busy_cpu(average, used.throttled, cpu_limit));
        let need = cache::with_room(memory.busy()).min(memory.busy() + memory.cache);
        for period in used.periods.iter_mut().filter(|period| period.seen != 0) {
            (period.high.cpu, period.high.memory) = (cpu, Some(need));
        }
        used.typical.memory = Some(memory.held);
        effects.memory.cover(life.node, memory.peak);
        let keep = match lifetime.peak {
            None => Keep::BOTH,
            Some(_) => {
                Keep { request_for_peak: memory.peak > need, limit: memory.cache > LEAST_MEMORY, request: false }
            }
        };
        effects.memory.keep_on(life.node, keep);
        (is_read[life.node], lacks_peaks) = (true, lacks_peaks || lifetime.peak.is_none());
        found.push((index, need, memory));
    }
    // The pod that was not read may be the leader, or the busiest.
    nodes.live().filter(|node| !is_read[*node]).for_each(|node| effects.memory.keep_on(node, Keep::LIMIT));
    let group = |node: usize| nodes.all[node].like.map(group_of);
    let read_groups = BTreeSet::from_iter(nodes.live().filter(|node| is_read[*node]).map(group));
    effects.memory.unread = nodes.live().filter(|node| !read_groups.contains(&group(*node))).collect();
    effects.cpu.unread = effects.memory.unread.clone();
    if lacks_peaks {
        warnings.push(
            "some nodes keep no peak of memory, which cgroup v2 has only from Linux 5.19; there, memory is sized from \
             what is used now, and does not fall"
                .into(),
        );
    }
    report_cache(diagnosis, &found);
    report_peaks(diagnosis, &found);
}

/// The index of a pod, what its request covers, and its memory.
type Found = (usize, f64, Memory);

fn report_cache(diagnosis: &mut Diagnosis, found: &[Found]) {
    let cached = found.iter().filter(|(.., memory)| cache::is_notable(memory.held + memory.cache, memory.held));
    if let Some((index, _, memory)) = cached.max_by(|a, b| a.2.cache.total_cmp(&b.2.cache)) {
        cache::report(diagnosis, *index, memory.cache, memory.held + memory.cache);
    }
}

fn report_peaks(diagnosis: &mut Diagnosis, found: &[Found]) {
    let peaks: Vec<&Found> = found.iter().filter(|(_, need, memory)| memory.peak > *need).collect();
    let Some((index, _, memory)) = peaks.iter().max_by(|a, b| a.2.peak.total_cmp(&b.2.peak)) else { return };
    let history = &diagnosis.history;
    // What most pods have had, one on a new node will have too.
    for (index, need, memory) in peaks.iter().filter(|_| peaks.len() * 2 > found.len()) {
        diagnosis.effects.memory.starts.add(history.size_of(&history.lives[*index]), memory.peak, *need);
    }
    let evidence = format!(
        "{} has used {} at some time, and uses {} now. That was its start or a burst, so the limit covers it. The \
         request neither rises to it nor falls below it.",
        history.place(&history.lives[*index]),
        bytes(memory.peak),
        bytes(memory.held)
    );
    diagnosis.report(Cause::PastPeak, evidence, None);
}
