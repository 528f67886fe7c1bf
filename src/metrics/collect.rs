//! Reads the agents' usage from a store. The number of queries grows with the window, and not with the pods.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::answer::Sample;
use super::discovery::require_usage;
use super::options::{DEFAULT_PERCENTILE, DEFAULT_WINDOW, UsageArgs};
use super::promql::{CPU_SERIES, Question, Selection};
use super::store::Store;
use super::table::{Table, raise};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::attribution::{Attribution, pod_name_prefixes};
use crate::error::problem;
use crate::model::node::Node;
use crate::model::resources::{CPU, MEMORY};
use crate::model::usage::{AgentUsage, ContainerUsage, NodePrices, PastNode, Window};
use crate::model::words::some_of;
use crate::output::progress::Progress;

/// More would be faster only by taking the store from its other users.
const QUERIES_AT_ONCE: usize = 3;
/// The scrape interval is worked out from the samples of this many seconds.
const PROBE_SECONDS: u32 = 600;
/// The seconds over which a CPU rate is taken: at the least, and if the scrape interval is not known.
const SHORTEST_RATE: u32 = 60;
const DEFAULT_RATE: u32 = 300;
/// With more names than this, a query selects no name, so that its URL stays short.
const MOST_NAMES: usize = 50;

struct Collector<'a> {
    store: &'a Store<'a>,
    window: Window,
    /// Any series of this cluster.
    cluster: Selection,
    /// The series of the agents' pods.
    pods: Selection,
    table: Table<'a>,
}

/// The usage of each agent, in their order.
pub async fn collect(
    store: &Store<'_>,
    args: &UsageArgs,
    (agents, attribution): (&[Agent], Attribution<'_>),
    nodes: &[Node],
) -> Result<Vec<AgentUsage>> {
    let window = Window::ending(Timestamp::now(), args.window.unwrap_or(DEFAULT_WINDOW));
    let percentile = args.percentile.unwrap_or(DEFAULT_PERCENTILE);
    let cluster = Selection::new(&args.prometheus_selector);
    let pods = cluster
        .with("namespace", agents.iter().map(|agent| &agent.namespace))
        .with_prefixes("pod", agents.iter().flat_map(pod_name_prefixes));
    let mut collector =
        Collector { store, window, cluster, pods, table: Table::new(agents, attribution, window.periods) };

    collector.read_usage(agents, percentile, args).await?;
    let has = |table: &mut Table, resource| {
        table.rows().any(|(_, row)| row.periods.iter().any(|period| period.high.get(resource).is_some()))
    };
    let (has_cpu, has_memory) = (has(&mut collector.table, CPU), has(&mut collector.table, MEMORY));
    if !has_memory {
        require_usage(store, args).await?;
    }
    collector.read_kills().await?;
    collector.find_nodes_of_pods().await?;
    let (past_nodes, prices) = (collector.read_past_nodes(nodes).await?, collector.read_prices().await);
    let past: BTreeSet<&str> = past_nodes.iter().map(|node| node.name.as_str()).collect();
    if has_memory && collector.table.rows().all(|(_, row)| past.contains(row.node.as_str())) {
        return Err(problem(
            format!("{} has these agents only on nodes that this cluster does not have: {}", store.name, some_of(past)),
            "check that it is this cluster's store, and choose the cluster in it with --prometheus-selector",
        ));
    }

    let mut warnings = store.warnings();
    let prices = prices.unwrap_or_else(|error| {
        warnings.push(format!("OpenCost's prices could not be read: {error}"));
        Vec::new()
    });
    if has_memory && !has_cpu {
        warnings.push(format!("{} has no rate of {CPU_SERIES} for these pods, so CPU is not sized", store.name));
    }
    let usage = |containers| AgentUsage {
        source: store.name.clone(),
        window,
        percentile,
        containers,
        past_nodes: past_nodes.clone(),
        prices: prices.clone(),
        warnings: warnings.clone(),
    };
    Ok(collector.table.finish().map(usage).collect())
}

impl Collector<'_> {
    async fn ask(&self, question: Question, selection: &Selection) -> Result<Vec<Sample>> {
        self.store.ask(question, selection, self.window.end.as_second()).await
    }

    /// A rate needs two samples, so it is taken over a little more than two scrape intervals.
    async fn rate_seconds(&self, containers: &Selection) -> Result<u32> {
        // This cheap question fails at once on a store that is down, where the others would be asked in parts first.
        self.ask(Question::HasUsage, containers).await?;
        let question = Question::Samples { stretch: PROBE_SECONDS, period: self.window.period_seconds };
        let samples = self.ask(question, containers).await.unwrap_or_default().first().and_then(Sample::value);
        let rate = samples.filter(|samples| *samples >= 1.0).map(|samples| 2.5 * f64::from(PROBE_SECONDS) / samples);
        Ok(rate.map_or(DEFAULT_RATE, |rate| (rate as u32).clamp(SHORTEST_RATE, PROBE_SECONDS * 2)))
    }

    async fn read_usage(&mut self, agents: &[Agent], percentile: f64, args: &UsageArgs) -> Result<()> {
        let containers =
            self.pods.with("container", agents.iter().flat_map(Agent::containers).map(|container| &container.name));
        let (store, window, period) = (self.store, self.window, self.window.period_seconds);
        let (rate, last) = (self.rate_seconds(&containers).await?, window.periods - 1);
        // The peaks come first, since they say where each pod ran.
        let each_period = [
            Question::MemoryPeak { period },
            Question::CpuPercentile { period, rate, percentile },
            Question::Seen { period },
        ];
        let mut questions: Vec<(Question, &Selection, usize)> = Vec::new();
        for question in each_period {
            questions.extend((0..window.periods).rev().map(|index| (question, &containers, index)));
        }
        questions.extend(
            [Question::TypicalMemory { period }, Question::TypicalCpu { period, rate }]
                .map(|question| (question, &containers, last)),
        );
        let whole_window = period * window.periods as u32;
        questions.push((Question::CpuPercentile { period: whole_window, rate, percentile }, &containers, last));
        let specs = agents.iter().flat_map(|agent| agent.pods.iter().map(|pod| &*pod.spec));
        let limited = specs
            .flat_map(|spec| spec.lasting_containers())
            .filter(|container| container.resources.limits.amount(CPU) > 0);
        let limited: BTreeSet<&String> = limited.map(|container| &container.name).collect();
        let throttling = self.pods.with("container", &limited);
        if !limited.is_empty() {
            questions.push((Question::Throttled { window: i64::from(period) }, &throttling, last));
        }

        let (total, mut done, mut progress) = (questions.len(), 0, Progress::new("queries answered"));
        let answers = stream::iter(questions).map(async |(question, selection, index)| {
            anyhow::Ok((question, index, store.ask(question, selection, window.end_of(index)).await?))
        });
        let mut answers = answers.buffered(QUERIES_AT_ONCE);
        while let Some((question, index, samples)) = answers.try_next().await? {
            self.table.add(&samples, |row, value| match question {
                Question::MemoryPeak { .. } => raise(&mut row.periods[index].high.memory, value),
                Question::CpuPercentile { period, .. } if period == whole_window => {
                    raise(&mut row.cpu_in_window, millicores(value))
                }
                Question::CpuPercentile { .. } => raise(&mut row.periods[index].high.cpu, millicores(value)),
                Question::Seen { .. } => row.periods[index].seen |= value.round() as u32,
                Question::TypicalMemory { .. } => raise(&mut row.typical.memory, value),
                Question::TypicalCpu { .. } => raise(&mut row.typical.cpu, millicores(value)),
                _ => raise(&mut row.throttled, value),
            });
            let is_selected = |label: &str| args.prometheus_selector.iter().any(|matcher| matcher.label == label);
            self.table.require_one_cluster(&store.name, is_selected)?;
            done += 1;
            progress.set(done, Some(total));
        }
        Ok(())
    }

    /// From kube-state-metrics. Without it, only the pods' own statuses show kills.
    async fn read_kills(&mut self) -> Result<()> {
        let window = self.window.seconds();
        let killed = self.ask(Question::WasKilled { window }, &self.pods).await?;
        if killed.is_empty() {
            return Ok(());
        }
        self.table.add(&killed, |row, _| row.oom_kills = 1);
        let selection = narrowed(&self.pods, "pod", killed.iter().map(|sample| &*sample.labels.pod).collect());
        let selection = selection.with("container", killed.iter().map(|sample| &sample.labels.container));
        let (restarts, limits) = tokio::try_join!(
            self.ask(Question::Restarts { window }, &selection),
            self.ask(Question::LowestMemoryLimit { window }, &selection)
        )?;
        // The reason of the last exit stays for as long as the pod does. Without a restart, it is from before the window.
        let is_old = |row: &ContainerUsage| row.periods[0].seen != 0;
        self.table.add(&restarts, |row, restarts| match restarts as u32 {
            0 if is_old(row) => row.oom_kills = 0,
            restarts if row.oom_kills > 0 => row.oom_kills = restarts.max(1),
            _ => {}
        });
        self.table.add(&limits, |row, limit| row.killed_at = Some(limit).filter(|_| row.oom_kills > 0));
        Ok(())
    }

    /// For a store whose usage series do not name the node.
    async fn find_nodes_of_pods(&mut self) -> Result<()> {
        if self.table.rows().all(|(_, row)| !row.node.is_empty()) {
            return Ok(());
        }
        let samples = self.ask(Question::NodeOfPod { window: self.window.seconds() }, &self.pods).await?;
        let labels = samples.iter().map(|sample| &sample.labels).filter(|labels| !labels.node.is_empty());
        let nodes: BTreeMap<(&str, &str), &str> =
            labels.map(|labels| ((&*labels.namespace, &*labels.pod), &*labels.node)).collect();
        for (namespace, row) in self.table.rows().filter(|(_, row)| row.node.is_empty()) {
            row.node = nodes.get(&(namespace, &row.pod)).copied().unwrap_or_default().to_owned();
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
        let selection = narrowed(&self.cluster, "node", past.keys().map(String::as_str).collect());
        for sample in self.ask(Question::Allocatable { window }, &selection).await? {
            if let Some((node, value)) = past.get_mut(&sample.labels.node).zip(sample.value()) {
                let resource = sample.labels.resource.as_str();
                raise(node.allocatable.get_mut(resource), if resource == CPU { millicores(value) } else { value });
            }
        }
        // Without kube-state-metrics, cAdvisor still knows how large each machine was.
        if past.values().any(|node| node.allocatable.cpu.is_none()) {
            for (resource, series) in [(CPU, "machine_cpu_cores"), (MEMORY, "machine_memory_bytes")] {
                for sample in self.ask(Question::Capacity { window, series }, &self.cluster).await? {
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
            for sample in self.ask(Question::Price { series }, &self.cluster).await? {
                let node = sample.labels.node.clone();
                let prices = prices.entry(node.clone()).or_insert(NodePrices { node, ..NodePrices::default() });
                *prices.hourly.get_mut(resource) = sample.value();
            }
        }
        Ok(prices.into_values().collect())
    }
}

/// To a thousandth of a millicore, which keeps a snapshot short.
fn millicores(cores: f64) -> f64 {
    (cores * 1e6).round() / 1e3
}

fn narrowed(selection: &Selection, label: &str, names: BTreeSet<&str>) -> Selection {
    if names.len() <= MOST_NAMES { selection.with(label, names) } else { selection.clone() }
}
