//! What the operations of one plan share: the plan, how far each object has come, and ways to read the agent again.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::history::Batch;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::account::Reached;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::steps::Plan;
use crate::change::event::Event;
use crate::change::mode::Mode;
use crate::change::progress::State;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::api::ApiError;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;

/// How far a run that has failed has come with giving the agent its earlier sizes back.
#[derive(Clone, Copy, PartialEq)]
pub enum PutBack {
    NotTried,
    Unfinished,
    Done,
}

pub struct Executor<'a> {
    pub plan: &'a Plan,
    /// The nodes as they were when the plan was made.
    pub planned_nodes: &'a Snapshot,
    pub timeout: Duration,
    /// Whether a write may take fields from other field managers.
    pub forces_conflicts: bool,
    /// The run over several agents that this one is a part of.
    pub batch: Option<Batch>,
    /// Where result lines go. A rollback has none, and records no Events either.
    mode: Option<Mode<'a>>,
    /// The nodes that had no ready agent just before the first write.
    pub failing_before: RefCell<BTreeSet<String>>,
    /// The agent's pods just before the first write.
    pub pods_before: RefCell<Vec<Pod>>,
    /// The revisions that this run has added, and which of the run's writes those were.
    pub recorded: RefCell<(Vec<Value>, Range<usize>)>,
    pub put_back: Cell<PutBack>,
    /// The pods as they were just before they lost their owner.
    pub freed_pods: RefCell<Vec<Pod>>,
    /// The UIDs of the pods that were still terminating when a wait for them ended.
    pub stuck_pods: RefCell<BTreeSet<String>>,
    /// Whether a rollback has been completed.
    pub is_undone: Cell<bool>,
    /// Whether the guard was written, and no dry run has shown it in force.
    pub is_guard_unproven: Cell<bool>,
    /// What has become of each pod that was to be resized or replaced, by its name.
    pods: RefCell<BTreeMap<String, State>>,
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
        let state = &plan.diff.state;
        Self {
            plan,
            planned_nodes,
            timeout,
            forces_conflicts,
            batch: None,
            mode,
            failing_before: RefCell::default(),
            pods_before: Vec::from_iter(state.pods.iter().filter(|pod| state.agent.has(pod)).cloned()).into(),
            recorded: RefCell::default(),
            put_back: PutBack::NotTried.into(),
            freed_pods: RefCell::default(),
            stuck_pods: RefCell::default(),
            is_undone: false.into(),
            is_guard_unproven: false.into(),
            pods: RefCell::default(),
            objects: RefCell::default(),
        }
    }

    pub async fn acquire_lease(&self, writer: &Writer<'_>) -> Result<()> {
        let ((namespace, agent), batch) = (self.planned().id(), self.batch.as_ref().map(|batch| batch.started));
        writer.acquire_lease(namespace, agent, (&self.plan.command.to_string(), batch)).await
    }

    /// Whether this is one of many changes, whose steps are not told.
    pub fn is_quiet(&self) -> bool {
        self.mode.is_none_or(|mode| mode.is_quiet())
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

    pub fn note_pod(&self, name: &str, state: State) {
        self.pods.borrow_mut().insert(name.to_owned(), state);
    }

    pub fn pod_state(&self, name: &str) -> State {
        self.pods.borrow().get(name).copied().unwrap_or(State::NotStarted)
    }

    /// The object as this run last wrote it, or else as the plan found it.
    pub fn latest(&self, change: &ObjectChange) -> Value {
        let written = self.objects.borrow().get(&change.reference()).map(|(_, object)| object.clone());
        written.or(change.live.clone()).unwrap_or_else(|| change.object().clone())
    }

    /// Once a rollback starts, nothing of the plan is done any more.
    pub fn forget_progress(&self) {
        self.objects.borrow_mut().retain(|_, (_, object)| !kind::DAEMON_SET.describes(object));
    }

    pub fn forget(&self, change: &ObjectChange) {
        self.objects.borrow_mut().remove(&change.reference());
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
        // A policy has no namespace, and the roles allow Events only in the agent's.
        if Purpose::of(&object).is_none() {
            writer.record(Event::normal(&object, reason, &message)).await;
        }
        mode.report(change.result_line())
    }

    /// Prints a result line.
    pub fn report(&self, line: String) -> Result<()> {
        self.mode.map_or(Ok(()), |mode| mode.report(line))
    }

    /// All DaemonSets of the agent's namespace.
    pub async fn read_daemon_sets(&self, cluster: &Cluster) -> Result<Vec<Value>> {
        let query = Query::all(kind::DAEMON_SET).within(self.planned().namespace.as_str());
        cluster.read(&[query]).await?.all(&kind::DAEMON_SET)
    }

    pub async fn read_agent(&self, cluster: &Cluster) -> Result<InstalledAgent> {
        self.planned().agent.find_again(&self.read_daemon_sets(cluster).await?)
    }

    /// Reads the agent's DaemonSets and then `kinds`. The snapshot that is returned has the nodes.
    pub async fn read_state(&self, cluster: &Cluster, kinds: &[Kind]) -> Result<(AgentState, Snapshot)> {
        let agent = self.read_agent(cluster).await?;
        let mut snapshot = self.read(cluster, kinds).await?;
        let (pods, revisions) = (std::mem::take(&mut snapshot.pods), snapshot.all(&kind::CONTROLLER_REVISION)?);
        let namespace = self.planned().namespace.clone();
        Ok((AgentState { namespace, agent, pods, revisions, ..AgentState::default() }, snapshot))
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
