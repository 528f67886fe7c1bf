//! Changing an agent in the cluster: alone, in an order that can be cut off anywhere, and with an account at the end.

mod handover;
mod lease;
mod roll;
mod steps;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio::time::timeout;

use self::lease::Lease;
pub use self::steps::carry_out;
use super::state::agent_queries;
use crate::calc::agent::family::Family;
use crate::calc::agent::kubescape;
use crate::calc::agent::manifest::DaemonSet;
use crate::calc::agent::record::{Record, Stored};
use crate::change::mode::Change;
use crate::change::stop::{gracefully, stop_requested};
use crate::cli::agent::RolloutArgs;
use crate::cluster::Cluster;
use crate::cluster::request::Request;
use crate::cluster::write::Dependents;
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::output;

/// For the last words to a server that may be the cause of the failure.
const PARTING: Duration = Duration::from_secs(3);

pub struct Job<'a> {
    pub operation: &'static str,
    pub namespace: &'a str,
    /// As it was when the plan was made.
    pub family: &'a Family,
    pub selectors: BTreeSet<String>,
    /// How many nodes may lack a ready agent.
    pub budget: usize,
    pub rollout: RolloutArgs,
}

pub struct Runner<'a> {
    job: Job<'a>,
    cluster: &'a Cluster,
    change: Change<'a>,
    lease: Lease<'a>,
    /// The result lines that are still to come.
    pending: RefCell<Vec<String>>,
    /// The DaemonSet being worked on, for the event if it fails.
    current: RefCell<Option<Value>>,
    /// The DaemonSet that was last let roll.
    rolling: RefCell<Option<String>>,
    /// No controller makes pods here, so there are none to wait for.
    unattended: Cell<bool>,
}

/// Does `work` while no other run changes the agent. `expected` are the result lines that it will report.
pub async fn exclusively<'a>(
    job: Job<'a>,
    expected: Vec<String>,
    cluster: &'a Cluster,
    change: Change<'a>,
    work: impl AsyncFnOnce(&Runner<'a>) -> Result<()>,
) -> Result<()> {
    let lease = Lease::acquire(cluster, job.namespace, &job.family.agent, job.operation)
        .await
        .context("nothing was changed")?;
    let runner = Runner {
        job,
        cluster,
        change,
        lease,
        pending: expected.into(),
        current: None.into(),
        rolling: None.into(),
        unattended: false.into(),
    };
    let guarded = async {
        runner.require_as_planned().await?;
        work(&runner).await
    };
    let result = tokio::select! {
        result = gracefully(guarded) => result,
        lost = runner.lease.keep_renewing() => Err(lost),
    };
    match result {
        Ok(()) => runner.lease.delete().await,
        Err(error) => {
            runner.give_account(&error).await;
            Err(error)
        }
    }
}

#[derive(Debug)]
struct Overtaken;

impl std::fmt::Display for Overtaken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("nothing was changed")
    }
}

impl Runner<'_> {
    /// The plan may have waited at the prompt for any length of time.
    async fn require_as_planned(&self) -> Result<()> {
        let versions = |family: &Family| -> Vec<Value> {
            let objects = family
                .members
                .iter()
                .map(|member| &member.object)
                .chain(family.journal.iter().map(|(_, holder)| holder));
            objects
                .map(|own| json!([own.uid(), own.at(&["metadata", "generation"]), own.annotation(Record::ANNOTATION)]))
                .collect()
        };
        if versions(&self.family().await?) != versions(self.job.family) {
            let message = format!("{} has changed since the plan was made", self.job.family.agent);
            return Err(problem(message, "run the command again for a new plan").context(Overtaken));
        }
        Ok(())
    }

    async fn give_account(&self, error: &anyhow::Error) {
        // Nothing was written, so nothing is unfinished that was not before.
        if error.is::<Overtaken>() && self.lease.is_new {
            return drop(timeout(PARTING, self.lease.delete()).await);
        }
        let current = self.current.borrow().clone().or_else(|| Some(self.job.family.catch_all()?.object.clone()));
        let parting = async {
            self.lease.release().await;
            if let Some(object) = current.filter(|_| !stop_requested()) {
                self.cluster
                    .record_event(&object, "Failed", &format!("{} failed: {error:#}", self.job.operation))
                    .await;
            }
        };
        let _ = timeout(PARTING, parting).await;
        let rolling = self.rolling.borrow().as_ref().map(|name| format!("daemonset.apps/{name} "));
        for line in self.pending.borrow().iter() {
            let begun = rolling.as_ref().is_some_and(|prefix| line.starts_with(prefix));
            output::note(format!("{}: {line}", if begun { "Written, but not rolled out" } else { "Not done" }));
        }
        output::note(format!("The {} is unfinished. Running the command again goes on from here.", self.job.operation));
    }

    pub fn started(&self) -> &str {
        &self.lease.run.started
    }

    pub fn done(&self, line: &str) -> Result<()> {
        self.pending.borrow_mut().retain(|pending| pending != line);
        self.change.report(line)
    }

    pub async fn record(&self, object: &Value, reason: &str) {
        let message = format!(
            "{reason} {} of the agent {}, by {}",
            object.reference(),
            self.job.family.agent,
            self.job.operation
        );
        self.cluster.record_event(object, reason, &message).await;
    }

    pub async fn write(&self, request: &Request) -> Result<Value> {
        self.lease.keep().await?;
        Ok(self.cluster.call(request).await?)
    }

    pub async fn delete(&self, kind: &Kind, object: &Value, dependents: Dependents) -> Result<()> {
        self.lease.keep().await?;
        self.cluster
            .delete(kind, object, dependents)
            .await
            .with_context(|| format!("cannot delete {}", object.reference()))
    }

    /// Between steps, where every pod has an owner.
    fn stop_if_asked(&self) -> Result<()> {
        if stop_requested() {
            bail!("stopped on request");
        }
        Ok(())
    }

    async fn family(&self) -> Result<Family> {
        let snapshot = self.cluster.read(&[Query::all(kind::DAEMON_SET).within(self.job.namespace)]).await?;
        let from_kubescape = self
            .job
            .family
            .members
            .iter()
            .any(|member| member.record.is_none() && kubescape::made_by_operator(&member.object));
        Family::find(&self.job.family.agent, &snapshot.all::<Value>(&kind::DAEMON_SET)?, from_kubescape)
    }

    async fn daemon_set(&self, name: &str) -> Result<DaemonSet> {
        let object = self.cluster.get(&kind::DAEMON_SET, self.job.namespace, name).await?;
        DaemonSet::new(object.with_context(|| format!("something else has deleted {name}"))?)
    }

    /// The agent's pods, and whichever of its revisions and of the nodes are asked for.
    async fn read(&self, kinds: &[Kind]) -> Result<Snapshot> {
        let of_kind = |kind: &Kind| match *kind == kind::NODE {
            true => Ok(vec![Query::all(kind::NODE)]),
            false => agent_queries(kind, self.job.namespace, &self.job.selectors),
        };
        self.cluster.read(&[kind::POD].iter().chain(kinds).map(of_kind).collect::<Result<Vec<_>>>()?.concat()).await
    }
}
