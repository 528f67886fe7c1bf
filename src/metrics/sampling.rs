//! Without a store, asks metrics-server again and again for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

use super::table::Table;
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::attribution::Attribution;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::error::api::ErrorKind;
use crate::error::problem;
use crate::model::object::{Json, decode};
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::usage::{AgentUsage, PerResource, Period, SLOTS, Window};
use crate::model::words::length_of_time;
use crate::output;
use crate::output::progress::Progress;

pub const DEFAULT_LENGTH: Duration = Duration::from_mins(1);
/// This is metrics-server's resolution in its stock manifest.
const INTERVAL: Duration = Duration::from_secs(15);

/// The usage of each agent, in their order.
pub async fn sample(
    cluster: &Cluster,
    (agents, attribution): (&[Agent], Attribution<'_>),
    length: Duration,
    percentile: f64,
) -> Result<Vec<AgentUsage>> {
    let namespaces: BTreeSet<&str> = agents.iter().map(|agent| agent.namespace.as_str()).collect();
    let (started, rounds) = (Instant::now(), length.div_duration_f64(INTERVAL).ceil() as u32);
    // By namespace, pod and container.
    let mut samples = BTreeMap::<(&str, String, String), PerResource<Vec<f64>>>::new();
    let mut progress = Progress::new("samples taken");
    for round in 0..=rounds {
        sleep_until(started + (INTERVAL * round).min(length)).await;
        for namespace in &namespaces {
            for pod in read(cluster, namespace).await?.list(&["items"]) {
                for container in pod.list(&["containers"]) {
                    let usage: Resources = decode(&container["usage"]).unwrap_or_default();
                    let values = samples
                        .entry((namespace, pod.name().to_owned(), container.text(&["name"]).to_owned()))
                        .or_default();
                    for resource in [CPU, MEMORY] {
                        values
                            .get_mut(resource)
                            .extend(usage.get(resource).map(|used| used.millionths(resource) as f64 / 1e6));
                    }
                }
            }
        }
        if round == 0 && rounds > 0 {
            output::note(format!("Sampling metrics-server for {length:?}."));
        }
        progress.set(round as usize + 1, Some(rounds as usize + 1));
    }

    let mut table = Table::new(agents, attribution, 1);
    for ((namespace, pod, container), mut values) in samples {
        let Some(row) = table.row(namespace, &pod, &container, "") else { continue };
        [&mut values.cpu, &mut values.memory].into_iter().for_each(|values| values.sort_by(f64::total_cmp));
        let at = |values: &[f64], percent: f64| {
            values.get((percent / 100.0 * (values.len() as f64 - 1.0)).ceil() as usize).copied()
        };
        let slots = (values.memory.len() as u32 * SLOTS / (rounds + 1)).clamp(1, SLOTS);
        let high = PerResource { cpu: at(&values.cpu, percentile), memory: at(&values.memory, 100.0) };
        row.periods = vec![Period { seen: (1 << slots) - 1, high }];
        row.typical = PerResource::from_fn(|resource| at(values.get(resource), 50.0));
    }
    let window = Window { end: Timestamp::now(), periods: 1, period_seconds: length.as_secs().max(1) as u32 };
    let warning = format!(
        "{} of samples proves little: it misses daily peaks, bursts and every pod that is gone. Sizes need a store \
         with a day of history or more",
        length_of_time(window.hours())
    );
    let usage = |containers| AgentUsage {
        unknown: vec!["page cache".into(), "starts".into(), "the kills of past pods".into()],
        warnings: vec![warning.clone()],
        ..AgentUsage::new("metrics-server".into(), window, percentile, containers)
    };
    Ok(table.finish().map(usage).collect())
}

async fn read(cluster: &Cluster, namespace: &str) -> Result<serde_json::Value> {
    let path = Path::of_version("metrics.k8s.io/v1beta1").join("namespaces").join(namespace).join("pods");
    cluster.call(&Request::get(path)).await.map_err(|error| match error.kind() {
        ErrorKind::NotFound => problem(
            "there is no usage to read: no Prometheus was found, and metrics-server is not installed",
            "name a store with --prometheus",
        ),
        _ => anyhow::Error::from(error).context("cannot read usage from metrics-server"),
    })
}
