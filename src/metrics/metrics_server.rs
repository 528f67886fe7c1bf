//! The last resort: asks metrics-server again and again for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::options::UsageArgs;
use super::source::{Checked, Step, UsageSource, Wanted};
use crate::calc::agent::installed::pods::node_of;
use crate::calc::agent::usage::agent::Agent;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::error::api::ErrorKind;
use crate::model::object::{Json, decode};
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::usage::{AgentUsage, ContainerUsage, PerResource, Period, SLOTS, Window};
use crate::model::words::length_of_time;
use crate::output;
use crate::output::progress::Progress;
use crate::output::waiting::while_waiting_for;

const NAME: &str = "metrics-server";
const DEFAULT_LENGTH: Duration = Duration::from_mins(1);
/// This is metrics-server's resolution in its stock manifest.
const INTERVAL: Duration = Duration::from_secs(15);

pub struct MetricsServer<'a> {
    pub cluster: &'a Cluster,
    pub args: &'a UsageArgs,
}

/// By namespace, pod and container.
type Samples<'a> = BTreeMap<(&'a str, String, String), PerResource<Vec<f64>>>;

impl UsageSource for MetricsServer<'_> {
    fn read<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Vec<AgentUsage>>> {
        self.sample(wanted.agents).boxed_local()
    }

    fn check<'a>(&'a self, wanted: Wanted<'a>) -> LocalBoxFuture<'a, Result<Checked>> {
        let checked = |()| Checked { source: NAME.into(), route: "the API server".into(), history: "none".into() };
        async move { self.add_round(wanted.agents, &mut Samples::new()).await.map(checked) }.boxed_local()
    }
}

impl MetricsServer<'_> {
    async fn sample(&self, agents: &[Agent]) -> Result<Vec<AgentUsage>> {
        let (length, percentile) = (self.args.sample_for.unwrap_or(DEFAULT_LENGTH), self.args.percentile());
        let (started, rounds) = (Instant::now(), length.div_duration_f64(INTERVAL).ceil() as u32);
        let (mut samples, mut progress) = (Samples::new(), Progress::new("samples taken"));
        for round in 0..=rounds {
            sleep_until(started + (INTERVAL * round).min(length)).await;
            self.add_round(agents, &mut samples).await?;
            if round == 0 && rounds > 0 {
                output::note(format!("Sampling {NAME} for {length:?}."));
            }
            progress.set(round as usize + 1, Some(rounds as usize + 1));
        }

        let window = Window { end: Timestamp::now(), periods: 1, period_seconds: length.as_secs().max(1) as u32 };
        let warning = format!(
            "{} of samples proves little: it misses daily peaks, bursts and every pod that is gone. Sizes need a store \
             or the kubelets",
            length_of_time(window.hours())
        );
        let mut usage = Vec::new();
        for agent in agents {
            let mut containers = Vec::new();
            for (pod, container) in agent.pods.iter().flat_map(|pod| agent.containers().map(move |own| (pod, own))) {
                let key = (&*agent.namespace, pod.name.clone(), container.name.clone());
                let Some(((_, name, container), values)) = samples.remove_entry(&key) else { continue };
                let summary = summarise(values, percentile, rounds + 1);
                containers.push(ContainerUsage { pod: name, container, node: node_of(pod).to_owned(), ..summary });
            }
            usage.push(AgentUsage {
                unknown: vec!["page cache".into(), "starts".into(), "the kills of past pods".into()],
                warnings: vec![warning.clone()],
                ..AgentUsage::new(NAME.into(), window, percentile, containers)
            });
        }
        Ok(usage)
    }

    async fn add_round<'a>(&self, agents: &'a [Agent], samples: &mut Samples<'a>) -> Result<()> {
        for namespace in BTreeSet::from_iter(agents.iter().map(|agent| agent.namespace.as_str())) {
            for pod in while_waiting_for(NAME, self.list(namespace)).await?.list(&["items"]) {
                for container in pod.list(&["containers"]) {
                    let usage: Resources = decode(&container["usage"]).unwrap_or_default();
                    let key = (namespace, pod.name().to_owned(), container.text(&["name"]).to_owned());
                    let values = samples.entry(key).or_default();
                    for resource in [CPU, MEMORY] {
                        let used = usage.get(resource).map(|used| used.millionths(resource) as f64 / 1e6);
                        values.get_mut(resource).extend(used);
                    }
                }
            }
        }
        Ok(())
    }

    async fn list(&self, namespace: &str) -> Result<Value> {
        let path = Path::of_version("metrics.k8s.io/v1beta1").join("namespaces").join(namespace).join("pods");
        self.cluster.call(&Request::get(path)).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Step::Finding.failed(format!("{NAME} is not installed"), "choose another source with --usage-from")
            }
            _ => anyhow::Error::from(error).context(format!("{NAME} cannot be read")).context(Step::Reaching),
        })
    }
}

fn summarise(mut values: PerResource<Vec<f64>>, percentile: f64, rounds: u32) -> ContainerUsage {
    [&mut values.cpu, &mut values.memory].into_iter().for_each(|values| values.sort_by(f64::total_cmp));
    let at = |values: &[f64], percent: f64| {
        values.get((percent / 100.0 * (values.len() as f64 - 1.0)).ceil() as usize).copied()
    };
    let slots = (values.memory.len() as u32 * SLOTS / rounds).clamp(1, SLOTS);
    let high = PerResource { cpu: at(&values.cpu, percentile), memory: at(&values.memory, 100.0) };
    ContainerUsage {
        periods: vec![Period { seen: (1 << slots) - 1, high }],
        typical: PerResource::from_fn(|resource| at(values.get(resource), 50.0)),
        ..ContainerUsage::default()
    }
}
