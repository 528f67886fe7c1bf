//! Reads the agents' usage from a store. The number of queries grows with the window, and not with the pods.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;

use super::answer::Sample;
use super::changes::ChangeReader;
use super::checks::Checks;
use super::collector::{Collector, Request, millicores, pods_of};
use super::promql::{CONTAINERS, CPU_SERIES, Family, INIT_CONTAINERS, Query};
use super::selection::Selection;
use super::table::{MixedClusters, Table, raise};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::attribution::{Attribution, own_names};
use crate::error::api::hint_of;
use crate::metrics::source::{Step, Wanted};
use crate::model::node::Node;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, NodePrices, PastNode, Window};
use crate::model::words::some_of;

/// The scrape interval is worked out from the samples of this many seconds.
const PROBE_SECONDS: u32 = 600;
/// The seconds over which a CPU rate is taken: at the least, and if the scrape interval is not known.
const SHORTEST_RATE: u32 = 60;
const DEFAULT_RATE: u32 = 300;

/// The usage of each agent, in their order.
pub async fn collect(checks: Checks<'_>, wanted: Wanted<'_>) -> Result<Vec<AgentUsage>> {
    let (Wanted { agents, nodes, .. }, store) = (wanted, checks.store);
    let mut collector = read_one_cluster(checks, wanted).await?;
    let (window, percentile) = (collector.window, collector.percentile);
    collector.read_usage(agents).await?;
    let has = |table: &mut Table, resource| {
        table.rows().any(|(_, row)| row.periods.iter().any(|period| period.high.get(resource).is_some()))
    };
    let (has_cpu, has_memory) = (has(&mut collector.table, CPU), has(&mut collector.table, MEMORY));
    if !has_memory {
        checks.require_labels(agents).await?;
    }
    let has_state = collector.find_state().await?;
    let has_sidecars =
        agents.iter().any(|agent| agent.containers().count() > agent.original.template.spec.containers.len());
    let families = Vec::from_iter([CONTAINERS].into_iter().chain(has_sidecars.then_some(INIT_CONTAINERS)));
    for family in &families {
        collector.read_kills(family).await?;
        collector.read_images(family).await?;
    }
    let cache_series = collector.read_causes().await?;
    collector.check_owners(agents).await?;
    collector.find_nodes_of_pods().await?;
    let (past_nodes, prices) = (collector.read_past_nodes(nodes).await?, collector.read_prices().await);
    let past: BTreeSet<&str> = past_nodes.iter().map(|node| node.name.as_str()).collect();
    if has_memory && collector.table.rows().all(|(_, row)| past.contains(row.node.as_str())) {
        return Err(Step::Labels.failed(
            format!("{} has these agents only on nodes that this cluster does not have: {}", store.name, some_of(past)),
            "check that it is this cluster's store, and choose the cluster in it with --prometheus-selector",
        ));
    }

    let mut caches = vec![None; agents.len()];
    for ((agent, _), rows) in collector.table.by_container() {
        caches[agent] = caches[agent].or(cache_series.filter(|_| rows.iter().any(|row| !row.without_cache.is_empty())));
    }
    let reader = ChangeReader { collector: &collector, wanted, families: &families, has_state, caches };
    let changes = if wanted.finds_changes { reader.read().await } else { Ok(Vec::new()) };

    let mut warnings = store.warnings();
    let mut changes = changes.map(Vec::into_iter).unwrap_or_else(|error| {
        warnings.push(format!("what has happened since the last change of sizes could not be read: {error:#}"));
        Default::default()
    });
    let prices = prices.unwrap_or_else(|error| {
        warnings.push(format!("OpenCost's prices could not be read: {error}"));
        Vec::new()
    });
    if has_memory && !has_cpu {
        warnings.push(format!("{} has no rate of {CPU_SERIES} for these pods, so CPU is not sized", store.name));
    }
    let mut seen = vec![0; window.periods];
    for (_, row) in collector.table.rows() {
        seen.iter_mut().zip(&row.periods).for_each(|(all, period)| *all |= period.seen);
    }
    // The kills are worth a report all the same, and --min-history may be low enough.
    if let Err(error) = checks.judge_retention(window.hours_seen(&seen), agents) {
        warnings.push(format!("{error:#}; {}", hint_of(&error).unwrap_or_default()));
    }
    let has_images = collector.table.rows().any(|(_, row)| !row.image.is_empty());
    let known =
        [(cache_series.is_some(), "page cache"), (has_state, "the kills of past pods"), (has_images, "versions")];
    let unknown: Vec<String> = known.iter().filter(|(is_known, _)| !is_known).map(|(_, what)| (*what).into()).collect();
    let usage = |containers| AgentUsage {
        cache_series,
        unknown: unknown.clone(),
        past_nodes: past_nodes.clone(),
        prices: prices.clone(),
        warnings: warnings.clone(),
        change: changes.next().flatten(),
        ..AgentUsage::new(store.name.clone(), window, percentile, containers)
    };
    Ok(collector.table.finish().map(usage).collect())
}

/// Reads the peaks of memory, which also say where each pod ran. If they are from several clusters, it reads them again
/// for the one that has this cluster's pods.
async fn read_one_cluster<'a>(Checks { store, args, window }: Checks<'a>, wanted: Wanted<'a>) -> Result<Collector<'a>> {
    let (agents, window, percentile) = (wanted.agents, Window::ending(Timestamp::now(), window), args.percentile());
    let mut cluster = Selection::new(&args.prometheus_selector);
    let mut selected = Vec::from_iter(args.prometheus_selector.iter().map(|matcher| &*matcher.label));
    loop {
        let table = Table::new(agents, Attribution::new(agents, wanted.daemon_sets, wanted.nodes), window.periods);
        let (pods, exported) = (pods_of(agents, &cluster), Vec::new());
        let mut collector = Collector { store, window, percentile, rate: DEFAULT_RATE, cluster, pods, exported, table };
        collector.read_peaks(agents).await?;
        let Some(MixedClusters { label, all, ours }) =
            collector.table.mixed_clusters(|label| selected.contains(&label))
        else {
            return Ok(collector);
        };
        let named = |values: &[String]| some_of(values.iter().map(|value| format!("{label}={value:?}")));
        if ours.is_empty() {
            let without =
                if all.contains(&String::new()) { ", or leave NAME out for the series without it" } else { "" };
            return Err(Step::Labels.failed(
                format!("{} holds these agents for several clusters: {}", store.name, named(&all)),
                format!("say which one this is with --prometheus-selector {label}=NAME{without}"),
            ));
        }
        store.warn(format!("{} holds several clusters; only {} counts, which has our pods", store.name, named(&ours)));
        cluster = collector.cluster.with(label, ours);
        selected.push(label);
    }
}

impl Collector<'_> {
    async fn read_peaks(&mut self, agents: &[Agent]) -> Result<()> {
        let (containers, query) = (self.containers(agents), Query::MemoryPeak { period: self.window.period_seconds });
        let questions = (0..self.window.periods).rev().map(|index| (query, &containers, index)).collect();
        self.ask_all(questions, |table, (_, index), samples| {
            table.add(samples, |row, value| raise(&mut row.periods[index].high.memory, value));
            table.add_clusters(samples);
        })
        .await
    }

    /// A rate needs two samples, so it is taken over a little more than two scrape intervals.
    async fn rate_seconds(&self, containers: &Selection) -> Result<u32> {
        let question = Query::Samples { stretch: PROBE_SECONDS, period: self.window.period_seconds };
        let samples = self.ask(question, containers).await.unwrap_or_default();
        let samples = samples.iter().filter_map(Sample::value).reduce(f64::min);
        let rate = samples.filter(|samples| *samples >= 1.0).map(|samples| 2.5 * f64::from(PROBE_SECONDS) / samples);
        Ok(rate.map_or(DEFAULT_RATE, |rate| (rate as u32).clamp(SHORTEST_RATE, PROBE_SECONDS * 2)))
    }

    async fn read_usage(&mut self, agents: &[Agent]) -> Result<()> {
        let (containers, window, period) = (self.containers(agents), self.window, self.window.period_seconds);
        self.rate = self.rate_seconds(&containers).await?;
        let (rate, percentile, last) = (self.rate, self.percentile, window.periods - 1);
        let each_period = [Query::CpuPercentile { period, rate, percentile }, Query::Seen { period }];
        let mut questions: Vec<Request> = Vec::new();
        for question in each_period {
            questions.extend((0..window.periods).rev().map(|index| (question, &containers, index)));
        }
        questions.extend(
            [Query::TypicalMemory { period }, Query::TypicalCpu { period, rate }]
                .map(|question| (question, &containers, last)),
        );
        let whole_window = period * window.periods as u32;
        questions.push((Query::CpuPercentile { period: whole_window, rate, percentile }, &containers, last));
        let specs = agents
            .iter()
            .flat_map(|agent| agent.pods.iter().map(|pod| &*pod.spec).chain([&agent.original.template.spec]));
        let limited = specs
            .flat_map(|spec| spec.lasting_containers())
            .filter(|container| container.resources.limits.amount(CPU) > 0);
        let limited: BTreeSet<&String> = limited.map(|container| &container.name).collect();
        let throttling = self.pods.with("container", &limited);
        if !limited.is_empty() {
            questions.push((Query::Throttled { window: i64::from(period) }, &throttling, last));
        }

        self.ask_all(questions, |table, (question, index), samples| {
            table.add(samples, |row, value| match question {
                Query::CpuPercentile { period, .. } if period == whole_window => {
                    raise(&mut row.cpu_in_window, millicores(value))
                }
                Query::CpuPercentile { .. } => raise(&mut row.periods[index].high.cpu, millicores(value)),
                Query::Seen { .. } => row.periods[index].seen |= value.round() as u32,
                Query::TypicalMemory { .. } => raise(&mut row.typical.memory, value),
                Query::TypicalCpu { .. } => raise(&mut row.typical.cpu, millicores(value)),
                _ => raise(&mut row.throttled, value),
            });
        })
        .await
    }

    /// For a store whose usage series do not name the image.
    async fn read_images(&mut self, family: Family) -> Result<()> {
        if self.table.rows().any(|(_, row)| row.image.is_empty()) {
            let query = Query::Images { family, window: self.window.seconds() };
            for sample in self.ask(query, &self.in_state(&self.pods)).await? {
                let row = self.table.find(&sample.labels).filter(|(_, row)| row.image.is_empty());
                row.into_iter().for_each(|(_, row)| row.image.clone_from(&sample.labels.image));
            }
        }
        Ok(())
    }

    /// Asks only for the pods that have some other owner, of which there are few.
    async fn check_owners(&mut self, agents: &[Agent]) -> Result<()> {
        let pods = self.in_state(&self.pods);
        for others in
            [pods.without("owner_kind", ["DaemonSet"]), pods.without("owner_name", agents.iter().flat_map(own_names))]
        {
            let samples = self.ask(Query::Owners { window: self.window.seconds() }, &others).await?;
            samples.iter().for_each(|sample| self.table.check_owner(&sample.labels));
        }
        Ok(())
    }

    async fn read_past_nodes(&mut self, nodes: &[Node]) -> Result<Vec<PastNode>> {
        let live: BTreeSet<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
        let names = self
            .table
            .rows()
            .map(|(_, row)| row.node.clone())
            .filter(|name| !name.is_empty() && !live.contains(&**name));
        let mut past: BTreeMap<String, PastNode> =
            names.map(|name| (name.clone(), PastNode { name, ..PastNode::default() })).collect();
        if past.is_empty() {
            return Ok(Vec::new());
        }
        let window = self.window.seconds();
        let selection = self.in_state(&self.cluster).narrowed("node", past.keys().map(String::as_str).collect());
        for sample in self.ask(Query::Allocatable { window }, &selection).await? {
            if let Some((node, value)) = past.get_mut(&sample.labels.node).zip(sample.value()) {
                let resource = sample.labels.resource.as_str();
                raise(node.allocatable.get_mut(resource), if resource == CPU { millicores(value) } else { value });
            }
        }
        // Without kube-state-metrics, cAdvisor still knows how large each machine was.
        if past.values().any(|node| node.allocatable.cpu.is_none()) {
            for (resource, series) in [(CPU, "machine_cpu_cores"), (MEMORY, "machine_memory_bytes")] {
                for sample in self.ask(Query::Capacity { window, series }, &self.cluster).await? {
                    if let Some((node, value)) = past.get_mut(&self.table.node_of(&sample.labels)).zip(sample.value()) {
                        raise(node.capacity.get_mut(resource), if resource == CPU { millicores(value) } else { value });
                    }
                }
            }
        }
        let instance_type = |node: &PastNode| self.table.instance_types.get(&node.name).cloned().unwrap_or_default();
        Ok(past.into_values().map(|node| PastNode { instance_type: instance_type(&node), ..node }).collect())
    }

    /// From OpenCost, if it is there.
    async fn read_prices(&self) -> Result<Vec<NodePrices>> {
        let mut prices = BTreeMap::<String, NodePrices>::new();
        for (resource, series) in [(CPU, "node_cpu_hourly_cost"), (MEMORY, "node_ram_hourly_cost")] {
            for sample in self.ask(Query::Price { series }, &self.cluster).await? {
                let node = sample.labels.node.clone();
                let prices = prices.entry(node.clone()).or_insert(NodePrices { node, ..NodePrices::default() });
                *prices.hourly.get_mut(resource) = sample.value();
            }
        }
        Ok(prices.into_values().collect())
    }
}
