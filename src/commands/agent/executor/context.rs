//! What the operations of one plan share: the plan, how far each object has come, and ways to read the agent again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::InstalledAgent;
use crate::calc::agent::state::AgentState;
use crate::calc::rollout::account::Reached;
use crate::calc::rollout::object_change::{Action, ObjectChange};
use crate::calc::rollout::plan::Plan;
use crate::change::event::Event;
use crate::change::mode::Mode;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::commands::agent::read::agent_queries;
use crate::error::api::ApiError;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;

pub struct Executor<'a> {
    pub plan: &'a Plan,
    /// The nodes as they were when the plan was made.
    pub planned_nodes: &'a Snapshot,
    pub timeout: Duration,
    /// Whether a write may take fields from other field managers.
    pub forces_conflicts: bool,
    /// Where result lines go. A rollback has none, and records no Events either.
    mode: Option<Mode<'a>>,
    /// The nodes that had no ready agent just before the first write.
    pub failing_before: RefCell<BTreeSet<String>>,
    /// How far each object has come, and its latest version, by its reference.
    objects: RefCell<BTreeMap<String, (Reached, Value)>>,
}

impl<'a> Executor<'a> {
    pub fn new(
        plan: &'a Plan,
        planned_nodes: &'a Snapshot,
        timeout: Duration,
        forces_conflicts: bool,
        mode: Option<Mode<'a>>,
    ) -> Self {
        let (failing_before, objects) = Default::default();
        Self { plan, planned_nodes, timeout, forces_conflicts, mode, failing_before, objects }
    }

    pub fn is_rollback(&self) -> bool {
        self.mode.is_none()
    }

    /// The agent as it was when the plan was made.
    pub fn planned(&self) -> &'a AgentState {
        &self.plan.diff.state
    }

    pub fn reached(&self, change: &ObjectChange) -> Option<Reached> {
        self.objects.borrow().get(&change.reference()).map(|(reached, _)| *reached)
    }

    /// The object as this run last wrote it, or else as the plan found it.
    pub fn latest(&self, change: &ObjectChange) -> Value {
        let written = self.objects.borrow().get(&change.reference()).map(|(_, object)| object.clone());
        written.or(change.live.clone()).unwrap_or_else(|| change.object().clone())
    }

    /// After a rollback, nothing of the plan is done any more.
    pub fn forget_progress(&self) {
        self.objects.borrow_mut().retain(|_, (_, object)| !kind::DAEMON_SET.describes(object));
    }

    /// Awaits a write to an object, and notes for the account that it has `reached` this state, or may have.
    pub async fn track(
        &self,
        change: &ObjectChange,
        reached: Reached,
        write: impl Future<Output = Result<Value>>,
    ) -> Result<()> {
        let (reference, latest) = (change.reference(), self.latest(change));
        let before = self.objects.borrow_mut().insert(reference.clone(), (Reached::Unknown, latest));
        let result = write.await;
        let mut objects = self.objects.borrow_mut();
        match (&result, before) {
            (Ok(object), _) => objects.insert(reference, (reached, object.clone())),
            (Err(error), _) if ApiError::within(error).is_some_and(ApiError::may_have_been_written) => None,
            (Err(_), Some(before)) => objects.insert(reference, before),
            (Err(_), None) => objects.remove(&reference),
        };
        result.map(drop)
    }

    /// Records the Event and prints the result line of an object that is now as wanted.
    pub async fn complete(&self, change: &ObjectChange, writer: &Writer<'_>) -> Result<()> {
        let object = self.latest(change);
        self.objects.borrow_mut().insert(change.reference(), (Reached::Done, object.clone()));
        let Some(mode) = self.mode else { return Ok(()) };
        let reason = match change.action {
            Action::Create => "Created",
            Action::Delete => "Deleted",
            Action::Restart => "Restarted",
            _ => "Updated",
        };
        let (agent, command) = (&self.planned().agent.name, self.plan.command);
        let message = format!("{reason} {} of the agent {agent}, by {command}", object.reference());
        writer.record(Event::normal(&object, reason, &message)).await;
        mode.report(change.result_line())
    }

    /// All DaemonSets of the agent's namespace.
    pub async fn read_daemon_sets(&self, cluster: &Cluster) -> Result<Vec<Value>> {
        let query = Query::all(kind::DAEMON_SET).within(self.planned().namespace.as_str());
        cluster.read(&[query]).await?.all(&kind::DAEMON_SET)
    }

    pub async fn read_agent(&self, cluster: &Cluster) -> Result<InstalledAgent> {
        self.planned().agent.find_again(&self.read_daemon_sets(cluster).await?)
    }

    /// Reads all nodes, and the pods and ControllerRevisions that have the agent's labels, as far as `kinds` says.
    pub async fn read(&self, cluster: &Cluster, kinds: &[Kind]) -> Result<Snapshot> {
        let mut queries = Vec::new();
        for kind in kinds {
            match kind.namespaced {
                true => queries.extend(agent_queries(kind, &self.planned().namespace, &self.plan.diff.selectors)?),
                false => queries.push(Query::all(kind.clone())),
            }
        }
        cluster.read(&queries).await
    }
}
