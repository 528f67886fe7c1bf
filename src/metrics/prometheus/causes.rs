//! Reads what tells the causes apart. These queries are costly, so they are only about the containers that raise them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::answer::Sample;
use super::collector::{Collector, Request, millicores};
use super::promql::{ACTIVE_FILE_SERIES, CACHE_SERIES, Query, RSS_SERIES, USAGE_SERIES};
use super::selection::MOST_NAMES;
use super::table::{ContainerId, raise};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::causes::{cache, fills_limit, leak, startup};
use crate::model::resources::MEMORY;
use crate::model::usage::{CacheSeries, ContainerUsage, Settled, Trace};

/// The containers whose page cache has been read, and the series for that.
pub type Cached = (Option<CacheSeries>, BTreeSet<ContainerId>);

impl Collector<'_> {
    /// Returns how the store can tell page cache from the rest, if it can.
    pub async fn read_causes(&mut self) -> Result<Option<CacheSeries>> {
        let cached = self.find_cache().await?;
        self.read_cache(&cached).await?;
        self.read_pressure().await?;
        self.read_starts(&cached).await?;
        self.read_traces(&cached).await?;
        Ok(cached.0)
    }

    async fn glimpse(&self, series: &'static str, containers: &BTreeSet<ContainerId>) -> Result<Vec<Sample>> {
        let query = Query::Glimpse { series, window: self.window.seconds(), period: self.window.period_seconds };
        self.ask(query, &self.of_containers(containers)).await
    }

    async fn find_cache(&mut self) -> Result<Cached> {
        let all: BTreeSet<ContainerId> = self.table.by_container().into_keys().collect();
        for (cache, series) in [
            (CacheSeries::ActiveFile, ACTIVE_FILE_SERIES),
            (CacheSeries::Cache, CACHE_SERIES),
            (CacheSeries::Rss, RSS_SERIES),
        ] {
            let samples = if all.is_empty() { Vec::new() } else { self.glimpse(series, &all).await? };
            let suspect = |sample: &Sample| {
                let (agent, row) = self.table.find(&sample.labels)?;
                cache::is_suspected(cache, row, sample.value()?).then(|| (agent, row.container.clone()))
            };
            let suspects: BTreeSet<ContainerId> = samples.iter().filter_map(suspect).collect();
            if cache == CacheSeries::Cache
                && !suspects.is_empty()
                && !self.glimpse(USAGE_SERIES, &suspects).await?.is_empty()
            {
                return Ok((Some(CacheSeries::UsageAndCache), suspects));
            }
            if !samples.is_empty() {
                return Ok((Some(cache), suspects));
            }
        }
        Ok(Cached::default())
    }

    async fn read_cache(&mut self, (cache, suspects): &Cached) -> Result<()> {
        let Some(cache) = cache.filter(|_| !suspects.is_empty()) else { return Ok(()) };
        let (selection, periods, period) =
            (self.of_containers(suspects), self.window.periods, self.window.period_seconds);
        // RSS is read from every sample, so it has the peaks that fall between the steps of a difference.
        let mut queries = vec![Query::PeakWithoutCache { cache, period }];
        queries
            .extend((cache != CacheSeries::Rss).then_some(Query::PeakWithoutCache { cache: CacheSeries::Rss, period }));
        let mut requests: Vec<Request> = queries
            .into_iter()
            .flat_map(|query| (0..periods).map(move |at| (query, at)))
            .map(|(query, at)| (query, &selection, at))
            .collect();
        if cache == CacheSeries::Rss {
            requests.push((Query::LeastOutsideRss { window: self.window.seconds() }, &selection, periods - 1));
        }
        self.ask_all(requests, |table, (query, at), samples| {
            table.add(samples, |row, value| {
                row.without_cache.resize(periods, None);
                match query {
                    Query::PeakWithoutCache { cache: asked, .. }
                        if asked == cache || row.without_cache[at].is_some() =>
                    {
                        raise(&mut row.without_cache[at], value);
                    }
                    Query::LeastOutsideRss { .. } => row.least_outside_rss = Some(value),
                    _ => {}
                }
            });
        })
        .await
    }

    async fn read_pressure(&mut self) -> Result<()> {
        let agents = self.table.agents;
        let mut suspects = self.table.by_container();
        suspects.retain(|(agent, name), rows| {
            lowest_limit(&agents[*agent], name)
                .is_some_and(|limit| rows.iter().any(|row| fills_limit::is_suspected(row, limit)))
        });
        let suspects: BTreeSet<ContainerId> = suspects.into_keys().collect();
        if !suspects.is_empty() {
            let query = Query::MemoryStalled { period: self.window.period_seconds };
            let samples = self.ask(query, &self.of_containers(&suspects)).await?;
            self.table.add(&samples, |row, share| raise(&mut row.memory_stalled, share));
        }
        Ok(())
    }

    async fn read_starts(&mut self, (cache, cached): &Cached) -> Result<()> {
        let (period, rate, percentile) = (self.window.period_seconds, self.rate, self.percentile);
        let (mut suspects, mut periods) = (BTreeSet::new(), BTreeSet::new());
        // In a window of a few hours, a start would be much of a period.
        for (container, rows) in self.table.by_container().into_iter().filter(|_| period >= 3 * startup::SECONDS) {
            if !startup::is_suspected(&Vec::from_iter(rows.iter().map(|row| &**row))) {
                continue;
            }
            for row in rows {
                let starts = startup::periods_with_a_start(row);
                row.settled = starts.iter().map(|&period| Settled { period, ..Settled::default() }).collect();
                periods.extend(starts);
            }
            suspects.insert(container);
        }
        let with_cache: Vec<&ContainerId> = suspects.intersection(cached).collect();
        let (all, with_cache_selection) =
            (self.of_containers(&suspects), self.of_containers(with_cache.iter().copied()));
        let mut requests: Vec<Request> = Vec::new();
        for at in periods {
            requests.push((Query::SettledMemory { cache: None, period }, &all, at));
            requests.push((Query::SettledCpu { period, rate, percentile }, &all, at));
            requests.extend((!with_cache.is_empty()).then_some((
                Query::SettledMemory { cache: *cache, period },
                &with_cache_selection,
                at,
            )));
        }
        self.ask_all(requests, |table, (query, at), samples| {
            table.add(samples, |row, value| {
                let Some(settled) = row.settled.iter_mut().find(|settled| settled.period == at) else { return };
                match query {
                    Query::SettledMemory { cache: None, .. } => raise(&mut settled.high.memory, value),
                    Query::SettledMemory { .. } => raise(&mut settled.without_cache, value),
                    _ => raise(&mut settled.high.cpu, millicores(value)),
                }
            });
        })
        .await
    }

    /// A trace has many values, so only a sample of the pods gets one.
    async fn read_traces(&mut self, (cache, cached): &Cached) -> Result<()> {
        let (agents, window) = (self.table.agents, self.window);
        let mut wanted = Vec::new();
        for (container, rows) in self.table.by_container() {
            let pods = agents[container.0].pods.iter();
            let restarted = pods.filter(|pod| pod.exits.iter().any(|exit| exit.container == container.1));
            let restarted: BTreeSet<&str> = restarted.map(|pod| &*pod.name).collect();
            let is_suspected = |row: &&ContainerUsage| leak::is_suspected(row) || restarted.contains(&*row.pod);
            let suspects: Vec<&ContainerUsage> = rows.iter().map(|row| &**row).filter(is_suspected).collect();
            let sample = suspects.iter().step_by(suspects.len().div_ceil(MOST_NAMES).max(1));
            let Some((length, step)) = leak::trace_steps(window, &suspects) else { continue };
            let query = Query::Trace { cache: cache.filter(|_| cached.contains(&container)), length, step };
            wanted.push((query, container, Vec::from_iter(sample.map(|row| row.pod.clone()))));
        }
        let selections =
            wanted.iter().map(|(query, container, pods)| (*query, self.of_containers([container]).with("pod", pods)));
        let selections: Vec<_> = selections.collect();
        let requests = selections.iter().map(|(query, selection)| (*query, selection, window.periods - 1)).collect();
        self.ask_all(requests, |table, (query, _), samples| {
            for sample in samples {
                if let (Some((_, row)), Query::Trace { step, .. }) = (table.find(&sample.labels), query) {
                    row.trace = Some(Trace { step_seconds: step, memory: sample.values().collect() });
                }
            }
        })
        .await
    }
}

fn lowest_limit(agent: &Agent, container: &str) -> Option<f64> {
    let written =
        agent.containers().filter(|known| known.name == container).filter_map(|known| known.resources.limit(MEMORY));
    agent
        .pods
        .iter()
        .filter_map(|pod| pod.memory_limit_in_effect(container))
        .chain(written)
        .min()
        .map(|limit| limit as f64)
}
