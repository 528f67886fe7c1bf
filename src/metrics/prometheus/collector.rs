//! What the parts of one reading of a store share: the window, the selections, and the table that they fill.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};

use super::answer::Sample;
use super::promql::Query;
use super::selection::Selection;
use super::store::Store;
use super::table::{ContainerId, Table};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::attribution::pod_name_prefixes;
use crate::model::usage::Window;
use crate::output::progress::Progress;

/// More would be faster only by taking the store from its other users.
pub const QUERIES_AT_ONCE: usize = 3;

pub struct Collector<'a> {
    pub store: &'a Store<'a>,
    pub window: Window,
    pub percentile: f64,
    /// The seconds over which a CPU rate is taken.
    pub rate: u32,
    /// Any series of this cluster.
    pub cluster: Selection,
    /// The series of the agents' pods.
    pub pods: Selection,
    /// The labels that are renamed in the series of kube-state-metrics.
    pub exported: Vec<&'static str>,
    pub table: Table<'a>,
}

/// A query, its series, and the period at whose end it is asked.
pub type Request<'s> = (Query, &'s Selection, usize);

impl<'a> Collector<'a> {
    pub async fn ask(&self, query: Query, selection: &Selection) -> Result<Vec<Sample>> {
        self.store.ask(query, selection, self.window.end.as_second()).await
    }

    /// Asks a few at once, and hands over the answers in their order.
    pub async fn ask_all(
        &mut self,
        requests: Vec<Request<'_>>,
        mut take: impl FnMut(&mut Table<'a>, (Query, usize), &[Sample]),
    ) -> Result<()> {
        let (store, window) = (self.store, self.window);
        let (total, mut done, mut progress) = (requests.len(), 0, Progress::new("queries answered"));
        let answers = stream::iter(requests).map(async |(query, selection, period)| {
            anyhow::Ok(((query, period), store.ask(query, selection, window.end_of(period)).await?))
        });
        let mut answers = answers.buffered(QUERIES_AT_ONCE);
        while let Some((request, samples)) = answers.try_next().await? {
            take(&mut self.table, request, &samples);
            done += 1;
            progress.set(done, Some(total));
        }
        Ok(())
    }

    /// The same selection, for the series of kube-state-metrics.
    pub fn in_state(&self, selection: &Selection) -> Selection {
        selection.exporting(self.exported.iter().copied())
    }

    pub fn containers(&self, agents: &[Agent]) -> Selection {
        self.pods.with("container", agents.iter().flat_map(Agent::containers).map(|container| &container.name))
    }

    /// For a store whose usage series do not name the node.
    pub async fn find_nodes_of_pods(&mut self) -> Result<()> {
        if self.table.rows().all(|(_, row)| !row.node.is_empty()) {
            return Ok(());
        }
        let samples = self.ask(Query::NodeOfPod { window: self.window.seconds() }, &self.in_state(&self.pods)).await?;
        let labels = samples.iter().map(|sample| &sample.labels).filter(|labels| !labels.node.is_empty());
        let nodes: BTreeMap<(&str, &str), &str> =
            labels.map(|labels| ((&*labels.namespace, &*labels.pod), &*labels.node)).collect();
        for (namespace, row) in self.table.rows().filter(|(_, row)| row.node.is_empty()) {
            row.node = nodes.get(&(namespace, &row.pod)).copied().unwrap_or_default().to_owned();
        }
        Ok(())
    }

    pub fn of_containers<'c>(&self, containers: impl IntoIterator<Item = &'c ContainerId> + Clone) -> Selection {
        let agents = Vec::from_iter(containers.clone().into_iter().map(|(agent, _)| &self.table.agents[*agent]));
        pods_of(agents, &self.cluster).with("container", containers.clone().into_iter().map(|(_, name)| name))
    }
}

/// The series of these agents' pods, present and past, among those of `cluster`.
pub fn pods_of<'a>(agents: impl IntoIterator<Item = &'a Agent> + Clone, cluster: &Selection) -> Selection {
    cluster
        .with("namespace", agents.clone().into_iter().map(|agent| &agent.namespace))
        .with_prefixes("pod", agents.into_iter().flat_map(pod_name_prefixes))
}

/// To a thousandth of a millicore, which keeps a snapshot short.
pub fn millicores(cores: f64) -> f64 {
    (cores * 1e6).round() / 1e3
}
