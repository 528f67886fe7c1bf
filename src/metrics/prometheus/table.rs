//! Sorts the samples of many answers by agent, pod and container.

use std::collections::BTreeMap;

use super::answer::{Labels, Sample};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::attribution::Attribution;
use crate::model::usage::{ContainerUsage, Period};

/// The index of an agent, and the name of one of its containers.
pub type ContainerId = (usize, String);

pub struct Table<'a> {
    pub agents: &'a [Agent],
    pub attribution: Attribution<'a>,
    periods: usize,
    /// For each agent, by pod and container.
    rows: Vec<BTreeMap<(String, String), ContainerUsage>>,
    /// By node, where the series say it.
    pub instance_types: BTreeMap<String, String>,
    /// The values of each label that names a cluster, and for each whether a pod that runs here now has it.
    clusters: BTreeMap<&'static str, BTreeMap<String, bool>>,
}

/// The values of a label that names a cluster. The empty one stands for the series without it.
pub struct MixedClusters {
    pub label: &'static str,
    pub all: Vec<String>,
    /// Those that this cluster's running pods have.
    pub ours: Vec<String>,
}

/// Keeps the higher value, since the same container may come in several series.
pub fn raise(slot: &mut Option<f64>, value: f64) {
    *slot = Some(slot.map_or(value, |earlier| earlier.max(value)));
}

impl<'a> Table<'a> {
    pub fn new(agents: &'a [Agent], attribution: Attribution<'a>, periods: usize) -> Self {
        let rows = vec![BTreeMap::new(); agents.len()];
        Self { agents, attribution, periods, rows, instance_types: BTreeMap::new(), clusters: BTreeMap::new() }
    }

    /// The row of a container. It is `None` if that is not one of the agents' own.
    pub fn row(
        &mut self,
        namespace: &str,
        pod: &str,
        container: &str,
        instance_type: &str,
    ) -> Option<&mut ContainerUsage> {
        let agent = self.attribution.agent_of(namespace, pod, instance_type)?;
        self.agents[agent].containers().find(|known| known.name == container)?;
        Some(self.rows[agent].entry((pod.to_owned(), container.to_owned())).or_insert_with(|| ContainerUsage {
            pod: pod.to_owned(),
            container: container.to_owned(),
            node: self.attribution.node_of_live_pod(namespace, pod).unwrap_or_default().to_owned(),
            periods: vec![Period::default(); self.periods],
            ..ContainerUsage::default()
        }))
    }

    pub fn node_of(&self, labels: &Labels) -> String {
        self.attribution.node_named(&labels.node, &labels.kubernetes_io_hostname, &labels.instance)
    }

    /// Hands each sample's value to `store`, with its row.
    pub fn add(&mut self, samples: &[Sample], store: impl Fn(&mut ContainerUsage, f64)) {
        for sample in samples {
            let (labels, node) = (&sample.labels, self.node_of(&sample.labels));
            let Some(value) = sample.value() else { continue };
            let Some(row) = self.row(&labels.namespace, &labels.pod, &labels.container, labels.instance_type()) else {
                continue;
            };
            store(row, value);
            if row.image.is_empty() {
                row.image.clone_from(&labels.image);
            }
            if row.node.is_empty() {
                row.node = node;
            }
            if !labels.instance_type().is_empty() {
                let node = row.node.clone();
                self.instance_types.insert(node, labels.instance_type().to_owned());
            }
        }
    }

    /// Notes which clusters the samples are from. Only an answer that keeps those labels says so.
    pub fn add_clusters(&mut self, samples: &[Sample]) {
        for Sample { labels, .. } in samples {
            if self.find(labels).is_none() {
                continue;
            }
            let is_ours = self.attribution.node_of_live_pod(&labels.namespace, &labels.pod).is_some();
            for (label, cluster) in labels.clusters() {
                *self.clusters.entry(label).or_default().entry(cluster.to_owned()).or_default() |= is_ours;
            }
        }
    }

    /// A label by which some series are not known to be this cluster's. Another cluster's pods have names like ours, so
    /// they would pass for pods that have been replaced.
    pub fn mixed_clusters(&self, is_selected: impl Fn(&str) -> bool) -> Option<MixedClusters> {
        let is_mixed = |values: &BTreeMap<String, bool>| values.len() > 1 && values.values().any(|is_ours| !is_ours);
        let (label, values) = self.clusters.iter().find(|(label, values)| is_mixed(values) && !is_selected(label))?;
        let ours = values.iter().filter(|(_, is_ours)| **is_ours).map(|(value, _)| value.clone());
        Some(MixedClusters { label, all: values.keys().cloned().collect(), ours: ours.collect() })
    }

    /// Each row, with its agent's namespace.
    pub fn rows(&mut self) -> impl Iterator<Item = (&'a str, &mut ContainerUsage)> {
        let agents = self.agents.iter().zip(&mut self.rows);
        agents.flat_map(|(agent, rows)| rows.values_mut().map(|row| (agent.namespace.as_str(), row)))
    }

    /// The row that a sample is about and the index of its agent, if there is such a row already.
    pub fn find(&mut self, labels: &Labels) -> Option<(usize, &mut ContainerUsage)> {
        let agent = self.attribution.agent_of(&labels.namespace, &labels.pod, "")?;
        Some((agent, self.rows[agent].get_mut(&(labels.pod.clone(), labels.container.clone()))?))
    }

    /// The rows of each container of each agent.
    pub fn by_container(&mut self) -> BTreeMap<ContainerId, Vec<&mut ContainerUsage>> {
        let mut by_container = BTreeMap::<_, Vec<_>>::new();
        for (agent, rows) in self.rows.iter_mut().enumerate() {
            rows.values_mut().for_each(|row| by_container.entry((agent, row.container.clone())).or_default().push(row));
        }
        by_container
    }

    /// Drops a pod that is gone, if the owner in these labels shows that it was not its agent's.
    pub fn check_owner(&mut self, labels: &Labels) {
        let Labels { namespace, pod, owner_kind, owner_name, .. } = labels;
        let Some(agent) = self.attribution.agent_of(namespace, pod, "") else { return };
        if self.attribution.node_of_live_pod(namespace, pod).is_none()
            && !self.attribution.could_own(&self.agents[agent], owner_kind, owner_name)
        {
            self.rows[agent].retain(|(name, _), _| name != pod);
        }
    }

    /// The rows of each agent, in the agents' order.
    pub fn finish(self) -> impl Iterator<Item = Vec<ContainerUsage>> {
        self.rows.into_iter().map(|rows| rows.into_values().collect())
    }
}
