//! Tells replicas from shards by the series that they hold, so that every query of a run sees the same data.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};

use super::answer::Sample;
use super::promql::{MEMORY_SERIES, Query, RESTARTS_SERIES};
use super::selection::Selection;
use super::store::Store;

/// The service proxy picks a pod at random. It misses one of two this often in a row once in 30,000 runs.
const DRAWS: usize = 16;
const DRAWS_AT_ONCE: usize = 4;
/// Replicas scrape at different moments, so one may lack this share of what all have together.
const NEGLIGIBLE: f64 = 0.05;

/// At how many moments of the window each series has each pod, by series, namespace and pod.
type Holdings = BTreeMap<(&'static str, String, String), f64>;

/// What is asked of each pod of a store.
pub struct Probe {
    pub pods: Selection,
    pub window: Duration,
    /// In seconds since 1970.
    pub now: i64,
}

impl Probe {
    async fn ask(&self, store: &Store<'_>, series: &'static str, pods: &Selection) -> Result<Holdings> {
        let samples = store.ask(Query::Presence { series, window: self.window.as_secs() }, pods, self.now).await?;
        let held = |sample: Sample| {
            let moments = sample.value().unwrap_or_default();
            ((series, sample.labels.namespace, sample.labels.pod), moments)
        };
        Ok(samples.into_iter().map(held).collect())
    }

    async fn holdings(&self, store: &Store<'_>) -> Result<Holdings> {
        let mut holdings = self.ask(store, MEMORY_SERIES, &self.pods).await?;
        // The series of kube-state-metrics may have that exporter's own namespace and pod.
        for pods in [&self.pods, &self.pods.exporting(["namespace", "pod"])] {
            holdings.extend(self.ask(store, RESTARTS_SERIES, pods).await?);
        }
        Ok(holdings)
    }
}

fn total(holdings: &Holdings) -> f64 {
    holdings.values().sum()
}

fn add(all: &mut Holdings, more: &Holdings) {
    for (key, moments) in more {
        let known = all.entry(key.clone()).or_default();
        *known = known.max(*moments);
    }
}

/// The indexes of the fewest that hold everything together, the fullest first.
fn fewest(each: &[Holdings]) -> Vec<usize> {
    let mut by_total: Vec<usize> = (0..each.len()).collect();
    by_total.sort_by(|a, b| total(&each[*b]).total_cmp(&total(&each[*a])));
    let (mut chosen, mut held) = (Vec::new(), Holdings::new());
    for index in by_total {
        let is_more = |(key, moments): (_, &f64)| held.get(key).is_none_or(|known| *moments > known + 1.0);
        if chosen.is_empty() || each[index].iter().any(is_more) {
            add(&mut held, &each[index]);
            chosen.push(index);
        }
    }
    chosen
}

/// Makes one store of those of several pods: the replica with the most history, and each pod that has what it lacks.
pub async fn join<'a>(stores: Vec<Store<'a>>, probe: &Probe) -> Result<Option<Store<'a>>> {
    if stores.len() < 2 {
        return Ok(stores.into_iter().next());
    }
    let each = try_join_all(stores.iter().map(|store| probe.holdings(store))).await?;
    let mut stores: Vec<Option<Store>> = stores.into_iter().map(Some).collect();
    Ok(fewest(&each).into_iter().filter_map(|index| stores[index].take()).reduce(|mut joined, shard| {
        joined.routes.extend(shard.routes);
        joined
    }))
}

/// Whether all the pods that the service proxy picks from have the same data.
pub async fn are_alike(store: &Store<'_>, probe: &Probe) -> Result<bool> {
    let draws = stream::iter(0..DRAWS).map(|_| probe.ask(store, MEMORY_SERIES, &probe.pods));
    let (mut draws, mut all, mut least) = (draws.buffer_unordered(DRAWS_AT_ONCE), Holdings::new(), f64::MAX);
    while let Some(one) = draws.try_next().await? {
        add(&mut all, &one);
        least = least.min(total(&one));
    }
    Ok(least >= (1.0 - NEGLIGIBLE) * total(&all))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_replica_and_every_shard_is_chosen() {
        for (case, each, expected) in [
            ("replicas", &[&[("a", 8.0), ("b", 7.0)][..], &[("a", 7.0), ("b", 8.0)]][..], &[0][..]),
            ("a replica that lost its disk", &[&[("a", 1.0)], &[("a", 8.0)]], &[1]),
            ("two replicas of two shards", &[&[("a", 8.0)], &[("a", 8.0)], &[("b", 8.0)], &[("b", 8.0)]], &[0, 2]),
            ("a target that has moved", &[&[("a", 8.0), ("b", 2.0)], &[("b", 6.0)]], &[0, 1]),
            ("no data", &[&[], &[]], &[0]),
        ] {
            let held = |(pod, moments): &(&str, f64)| ((MEMORY_SERIES, String::new(), (*pod).to_owned()), *moments);
            let each: Vec<Holdings> = each.iter().map(|pods| pods.iter().map(held).collect()).collect();
            assert_eq!(fewest(&each), expected, "{case}");
        }
    }
}
