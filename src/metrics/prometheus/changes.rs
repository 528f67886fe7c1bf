//! Finds each agent's last change of sizes in a store, and reads how it fared on either side of that.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::answer::Sample;
use super::collector::{Collector, QUERIES_AT_ONCE, millicores, pods_of};
use super::promql::{Family, MEMORY_SERIES, Query, RESTARTS_SERIES};
use super::selection::Selection;
use super::table::Table;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::usage::attribution::Attribution;
use crate::calc::agent::usage::change::found::{Change, LOOK_BACK, ONE_ROLLOUT, Placed, Sizes};
use crate::calc::agent::usage::change::in_cluster;
use crate::calc::agent::usage::change::in_store::{self, Amount, Seen, Side, Sighting};
use crate::calc::agent::usage::proof::LEAST_HOURS;
use crate::metrics::source::Wanted;
use crate::model::resources::CPU;
use crate::model::usage::{CacheSeries, PerResource, SizeChange, Stretch, Window};

/// A stretch of time is looked at in about this many steps, of at least a minute.
const STEPS: i64 = 97;
/// Kills are counted if the store has the restarts for this share of the time for which it has the usage.
const LEAST_COVERAGE: f64 = 0.75;
/// A restart is counted when the container starts again, which is up to five minutes after its kill.
const SETTLING_SECONDS: i64 = 600;

fn step_of(length: i64) -> i64 {
    (length / STEPS).max(60)
}

pub struct ChangeReader<'a> {
    pub collector: &'a Collector<'a>,
    pub wanted: Wanted<'a>,
    pub families: &'a [Family],
    /// Whether the store has the series of kube-state-metrics.
    pub has_state: bool,
    /// For each agent, how to leave out its page cache, if it has much.
    pub caches: Vec<Option<CacheSeries>>,
}

impl ChangeReader<'_> {
    /// One for each agent. Only an agent that has changed costs queries of its own.
    pub async fn read(&self) -> Result<Vec<Option<SizeChange>>> {
        let (now, window) = (self.collector.window.end.as_second(), self.collector.window.seconds());
        let sightings = self.sightings(&self.collector.pods, now, LOOK_BACK, ONE_ROLLOUT).await?;
        let mut changes = Vec::new();
        for (index, agent) in self.wanted.agents.iter().enumerate() {
            let placed = Placed::new(agent, self.wanted.nodes);
            let seen = match in_store::find(&placed, &sightings[index], ONE_ROLLOUT) {
                Some(seen) => Some(self.with_exact_times(index, &placed, seen).await?),
                None => None,
            };
            let Some(change) = in_store::latest(in_cluster::find(&placed, now), seen) else {
                changes.push(None);
                continue;
            };
            let since = (now - change.ended - SETTLING_SECONDS).min(window);
            // What an earlier change has mended is not to the credit of this one.
            let until = change.previous.map_or(window, |previous| (change.started - previous).min(window));
            let (before, after) = tokio::try_join!(
                self.stretch(index, change.started.min(now), until, &change.before),
                self.stretch(index, now, since, &change.after)
            )?;
            changes.push(Some(change.summary(before, after)));
        }
        Ok(changes)
    }

    fn pods(&self, agent: usize) -> Selection {
        pods_of([&self.wanted.agents[agent]], &self.collector.cluster)
    }

    async fn with_exact_times(&self, agent: usize, placed: &Placed<'_>, mut seen: Seen) -> Result<Seen> {
        let end = seen.change.ended.min(self.collector.window.end.as_second());
        let length = end - seen.change.started + 600;
        let sightings = self.sightings(&self.pods(agent), end, length, step_of(length)).await?;
        if let Some(exact) = in_store::find(placed, &sightings[agent], step_of(length)) {
            (seen.change.started, seen.change.ended) = (exact.change.started, exact.change.ended);
        }
        Ok(seen)
    }

    /// For each agent, when each of its pods last had each request and limit.
    async fn sightings(&self, pods: &Selection, end: i64, length: i64, step: i64) -> Result<Vec<Vec<Sighting>>> {
        let (collector, agents) = (self.collector, self.wanted.agents);
        let mut attribution = Attribution::new(agents, self.wanted.daemon_sets, self.wanted.nodes);
        let mut found = Vec::from_iter(agents.iter().map(|_| Vec::new()));
        let sides =
            self.families.iter().flat_map(|family| [Side::Request, Side::Limit].map(|side| Some((*family, side))));
        let selection = &collector.in_state(pods);
        let answers = stream::iter(sides.chain([None]).filter(|_| self.has_state)).map(async |amounts| {
            anyhow::Ok((amounts, collector.store.ask(Query::LastSeen { amounts, length, step }, selection, end).await?))
        });
        let mut answers = answers.buffered(QUERIES_AT_ONCE);
        while let Some((amounts, samples)) = answers.try_next().await? {
            for sample in samples {
                let (labels, last) = (&sample.labels, sample.value().unwrap_or_default() as i64);
                let Some(agent) = attribution.agent_of(&labels.namespace, &labels.pod, "") else {
                    continue;
                };
                let amount = amounts.map(|(_, side)| {
                    let container = agents[agent].containers().position(|known| known.name == labels.container)?;
                    let resource = SIZED_RESOURCES.into_iter().find(|resource| *resource == labels.resource)?;
                    let value: f64 = labels.amount.parse().ok()?;
                    let value = if resource == CPU { millicores(value) } else { value };
                    Some(Amount { container, side, resource, value: value.round() as i64 })
                });
                if !matches!(amount, Some(None)) {
                    let (pod, node) = (labels.pod.clone(), labels.node.clone());
                    found[agent].push(Sighting { pod, node, amount: amount.flatten(), last });
                }
            }
        }
        Ok(found)
    }

    /// Returns `None` if the stretch is too short to tell anything, or the store has nothing of it.
    async fn stretch(&self, index: usize, end: i64, length: i64, sizes: &Sizes) -> Result<Option<Stretch>> {
        if (length as f64) < LEAST_HOURS * 3600.0 {
            return Ok(None);
        }
        let (Wanted { agents, daemon_sets, nodes, .. }, whole) = (self.wanted, self.collector);
        let mut part = Collector {
            window: Window { end: Timestamp::from_second(end)?, periods: 1, period_seconds: length as u32 },
            table: Table::new(agents, Attribution::new(agents, daemon_sets, nodes), 1),
            cluster: whole.cluster.clone(),
            pods: self.pods(index),
            exported: whole.exported.clone(),
            ..*whole
        };
        let (containers, step) = (part.containers(&agents[index..=index]), step_of(length) as u32);
        // This answer says which node each pod was on.
        let peaks = part.ask(Query::MemoryPeak { period: length as u32 }, &containers).await?;
        part.table.add(&peaks, |_, _| {});
        if peaks.is_empty() {
            return Ok(None);
        }
        part.find_nodes_of_pods().await?;

        let (mut times, mut above_request) = (BTreeSet::new(), PerResource::default());
        // For how many steps each container ran, so that a pod which hardly did counts for little.
        let mut lives = BTreeMap::new();
        for resource in SIZED_RESOURCES {
            let query = match resource {
                CPU => Query::CpuTrace { rate: whole.rate, length, step },
                _ => Query::Trace { cache: self.caches[index], length, step },
            };
            let (mut above, mut all) = (0, 0);
            for sample in part.ask(query, &containers).await? {
                let Some((_, row)) = part.table.find(&sample.labels).filter(|(agent, _)| *agent == index) else {
                    continue;
                };
                times.extend(sample.times());
                lives.insert((row.pod.clone(), row.container.clone()), sample.times().count() as f64);
                let container = agents[index].containers().position(|known| known.name == row.container);
                let Some(request) = container.and_then(|at| Change::request(sizes, &row.node, at, resource)) else {
                    continue;
                };
                let used = || sample.values().map(|value| if resource == CPU { millicores(value) } else { value });
                (above, all) = (above + used().filter(|used| *used > request as f64).count(), all + used().count());
            }
            *above_request.get_mut(resource) = (all > 0).then(|| above as f64 / all as f64);
        }
        let throttling = part.ask(Query::Throttled { window: length }, &containers).await?;
        part.table.add(&throttling, |row, share| row.throttled = Some(share));
        let moments = async |series, selection: &Selection| {
            let samples = part.ask(Query::Presence { series, window: length as u64 }, selection).await?;
            anyhow::Ok(samples.iter().filter_map(Sample::value).sum::<f64>())
        };
        let counts_kills = self.has_state
            && moments(RESTARTS_SERIES, &part.in_state(&part.pods)).await?
                >= LEAST_COVERAGE * moments(MEMORY_SERIES, &containers).await?;
        for family in self.families.iter().filter(|_| counts_kills) {
            part.read_kills(family).await?;
        }
        let rows = part.table.finish().nth(index).unwrap_or_default();
        let limited =
            rows.iter().filter_map(|row| row.throttled.zip(lives.get(&(row.pod.clone(), row.container.clone()))));
        let (throttled, all) =
            limited.fold((0.0, 0.0), |(sum, all), (share, steps)| (sum + share * steps, all + steps));
        Ok(Some(Stretch {
            hours: (times.len() as i64 * i64::from(step)).min(length) as f64 / 3600.0,
            oom_kills: counts_kills.then(|| rows.iter().map(|row| row.oom_kills).fold(0, u32::saturating_add)),
            throttled: (all > 0.0).then(|| throttled / all),
            above_request,
        }))
    }
}
