//! Why a store that answers has no usable data: it lacks the series, their labels, or enough history.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::answer::Sample;
use super::collector::pods_of;
use super::login::{ANONYMOUS, TENANT};
use super::promql::{MEMORY_SERIES, Query};
use super::selection::Selection;
use super::store::Store;
use crate::calc::agent::usage::agent::Agent;
use crate::metrics::options::UsageArgs;
use crate::metrics::source::Step;
use crate::model::usage::SLOTS;
use crate::model::words::length_of_time;

/// A store that scrapes a pod at all has done so once the pod has run for this many hours.
const SURELY_SCRAPED: f64 = 1.0;
/// Less history than this has not seen a whole day.
const NEARLY_A_DAY: f64 = 21.0;
/// The retention is measured at this many moments of the window.
const MOMENTS: u32 = 7 * SLOTS;

#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub store: &'a Store<'a>,
    pub args: &'a UsageArgs,
    pub window: Duration,
}

/// For how many hours the oldest pod has run.
fn oldest(agents: &[Agent]) -> f64 {
    let started = agents.iter().flat_map(|agent| &agent.pods).filter_map(|pod| pod.started).min();
    started.map_or(0.0, |started| Timestamp::now().duration_since(started).as_secs_f64() / 3600.0)
}

impl Checks<'_> {
    pub fn hours(&self) -> f64 {
        self.window.as_secs_f64() / 3600.0
    }

    fn cluster(&self) -> Selection {
        Selection::new(&self.args.prometheus_selector)
    }

    async fn ask(&self, query: Query, selection: &Selection) -> Result<Vec<Sample>> {
        self.store.ask(query, selection, Timestamp::now().as_second()).await
    }

    async fn lacks(&self, selection: &Selection) -> Result<bool> {
        let earlier = Query::HadUsage { window: self.window.as_secs(), moments: SLOTS };
        Ok(self.ask(Query::HasUsage, selection).await?.is_empty() && self.ask(earlier, selection).await?.is_empty())
    }

    /// Fails if the store does not have the kubelets' series.
    pub async fn require_usage(&self) -> Result<()> {
        if !self.lacks(&self.cluster()).await? {
            return Ok(());
        }
        let lacks = format!("{} has no series {MEMORY_SERIES}", self.store.name);
        Err(if self.store.login.is_anonymous {
            Step::LoggingIn.failed(
                format!("{lacks} for the tenant {ANONYMOUS}"),
                format!("name the tenant with --prometheus-header '{TENANT}: NAME'"),
            )
        } else if !self.args.prometheus_selector.is_empty() {
            Step::Labels.failed(format!("{lacks} that match --prometheus-selector"), "check the selector's labels")
        } else if !self.args.prometheus_header.is_empty() {
            Step::LoggingIn.failed(format!("{lacks} under these headers"), "check the tenant in --prometheus-header")
        } else {
            let hint = "have it scrape the kubelets' /metrics/cadvisor, or name another store with --prometheus";
            Step::Finding.failed(lacks, hint)
        })
    }

    /// Fails if no series can be tied to the agents' containers, and waiting would not change that.
    pub async fn require_labels(&self, agents: &[Agent]) -> Result<()> {
        self.require_usage().await?;
        let (name, pods) = (&self.store.name, pods_of(agents, &self.cluster()));
        let has_pods = !self.lacks(&pods).await?;
        let nearest = if has_pods { pods } else { self.cluster() };
        if self.lacks(&nearest.without("container", ["", "POD"])).await? {
            return Err(Step::Labels.failed(
                format!("the series {MEMORY_SERIES} in {name} have no label `container`, so waiting will not help"),
                "a kubelet reports only whole pods under cri-dockerd; with another runtime, keep that label in the \
                 scrape. --sample-for reads metrics-server instead",
            ));
        }
        if !has_pods && oldest(agents) > SURELY_SCRAPED {
            return Err(Step::Labels.failed(
                format!("{name} has no series {MEMORY_SERIES} with the `namespace` and `pod` of these agents"),
                "check that it is this cluster's store, and that its scrape keeps those labels and these namespaces. \
                 --usage-from kubelet needs no store",
            ));
        }
        Ok(())
    }

    /// Returns for how many hours of the window the store has the agents' usage.
    pub async fn require_retention(&self, agents: &[Agent]) -> Result<f64> {
        let query = Query::HadUsage { window: self.window.as_secs(), moments: MOMENTS };
        let samples = self.ask(query, &pods_of(agents, &self.cluster())).await?;
        let moments = samples.iter().filter_map(Sample::value).fold(0.0, f64::max);
        let hours = self.hours() * (moments / f64::from(MOMENTS)).min(1.0);
        self.judge_retention(hours, agents).map(|()| hours)
    }

    /// Fails if the history is too short for a size, and not because the pods are young.
    pub fn judge_retention(&self, hours: f64, agents: &[Agent]) -> Result<()> {
        let age = oldest(agents);
        if hours >= NEARLY_A_DAY.min(self.hours() / 2.0) || age < 2.0 * hours + SURELY_SCRAPED {
            return Ok(());
        }
        let (name, hours, age) = (&self.store.name, length_of_time(hours), length_of_time(age));
        Err(Step::Retention.failed(
            format!("{name} has {hours} of usage for pods that have run for up to {age}"),
            "wait if the store is new, or else raise its retention. --usage-from kubelet covers each pod's whole life",
        ))
    }
}
