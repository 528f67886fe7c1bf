//! Hands the plans of every command that changes an agent to the driver. Several agents go one after another.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;

use super::make_room::Moves;
use super::planning::Planned;
use super::put_back::put_back;
use super::report::Others;
use super::show;
use crate::calc::agent::installed::history::Batch;
use crate::calc::agent::plan::failures::SizeFailure;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::{Phase, Step};
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::change::agent::context::{Executor, PutBack};
use crate::change::agent::{check, failure, history, run};
use crate::change::driver::{self, CLEANUP_TIMEOUT, Change, Done};
use crate::change::event::Event;
use crate::change::mode::Mode;
use crate::change::progress::{Progress, State};
use crate::change::stop::Stopped;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::output::page::View;

pub struct AgentChange<'a> {
    plans: &'a [Planned],
    observed: &'a Observed,
    consents: &'a [Consent],
    mode: Mode<'a>,
    /// Shows the plans in place of the usual way.
    show: Option<&'a dyn Fn(View) -> Result<()>>,
    /// Whether this is one pass of a watch, which tries a skipped pod again later.
    is_repeated: bool,
    /// The evictions that make room first.
    moves: Option<&'a Moves<'a>>,
    /// In a batch, whichever agent restarts pods holds this.
    turn: Option<&'a Mutex<()>>,
    /// One for each plan.
    executors: Vec<Executor<'a>>,
    steps: Vec<AgentStep<'a>>,
}

pub struct AgentStep<'a> {
    /// The index of its plan.
    agent: usize,
    step: &'a Step,
}

impl fmt::Display for AgentStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.step.operation.fmt(f)
    }
}

impl<'a> AgentChange<'a> {
    pub fn new(
        plans: &'a [Planned],
        observed: &'a Observed,
        consents: &'a [Consent],
        timeout: Duration,
        mode: Mode<'a>,
    ) -> Self {
        let (mut executors, mut steps) = (Vec::new(), Vec::new());
        for (agent, Planned { plan, .. }) in plans.iter().enumerate() {
            // Going back to the original takes its fields back by its nature.
            let forces_conflicts = plan.command == Command::Revert || consents.contains(&Consent::ForceConflicts);
            executors.push(Executor::new(plan, &observed.nodes, timeout, forces_conflicts, Some(mode)));
            steps.extend(plan.steps.iter().map(|step| AgentStep { agent, step }));
        }
        Self {
            plans,
            observed,
            consents,
            mode,
            show: None,
            is_repeated: false,
            moves: None,
            turn: None,
            executors,
            steps,
        }
    }

    pub fn shown_by(self, show: &'a dyn Fn(View) -> Result<()>) -> Self {
        Self { show: Some(show), ..self }
    }

    pub fn repeated(self) -> Self {
        Self { is_repeated: true, ..self }
    }

    pub fn after(self, moves: Option<&'a Moves<'a>>) -> Self {
        Self { moves, ..self }
    }

    /// For one agent of many. Whatever it fails of, it is left as it was.
    pub fn in_batch(mut self, batch: Option<&Batch>, turn: &'a Mutex<()>) -> Self {
        self.executors.iter_mut().for_each(|executor| executor.batch = batch.cloned());
        Self { turn: Some(turn), ..self }
    }

    pub fn is_put_back(&self) -> bool {
        self.executors.iter().all(|executor| executor.put_back.get() == PutBack::Done)
    }

    pub async fn run(&self) -> Result<Outcome> {
        self.conclude(driver::run(self, self.mode).await?)
    }

    /// A run that had to skip a pod has done what it can, and fails all the same. So does its server dry run.
    pub fn conclude(&self, outcome: Outcome) -> Result<Outcome> {
        if let Some(executor) = self.executors.iter().find(|executor| executor.is_guard_unproven.get()) {
            let name = &executor.planned().agent.name;
            return Err(problem(
                format!("{name} has its sizes, but its guard is not in force, so its owner may undo the split"),
                "see that the API server's admission plugin ValidatingAdmissionPolicy is on, and look at its log",
            ));
        }
        for Planned { plan, .. } in self.plans.iter().filter(|_| !self.is_repeated) {
            let skipped = plan.pods_to(PodAction::Skip).count();
            if skipped > 0 && self.mode.server().is_none() {
                return Ok(self.mode.outcome_of_work());
            } else if skipped > 0 {
                let message = format!(
                    "{}: {} could not be given the planned size",
                    plan.diff.state.agent.name,
                    count(skipped, "pod")
                );
                return Err(problem(message, "remove the cause that is given above, and run the command again"));
            }
        }
        Ok(outcome)
    }

    async fn clean_up(&self, executor: &Executor<'_>, step: &Step, error: &anyhow::Error, writer: &Writer<'_>) {
        failure::roll_back_if_needed(executor, step, error, writer).await;
        // What stays here is no harm: the run counts as unfinished, and the next one takes it over.
        let _ = tokio::time::timeout(CLEANUP_TIMEOUT, history::take_back(executor, writer)).await;
        let is_given_up =
            self.turn.is_some() && writer.has_written() && step.phase != Phase::Cleanup && !error.is::<Stopped>();
        if error.is::<SizeFailure>() || is_given_up {
            output::note(format!("Putting back the earlier sizes of {}.", executor.planned().agent.name));
            if let Err(error) = Box::pin(put_back(executor, self.mode, self.turn, writer)).await {
                output::error(&error.context("cannot put the earlier sizes back"));
            }
        }
    }
}

impl<'a> Change for AgentChange<'a> {
    type Operation = AgentStep<'a>;

    const IS_ALL_OR_NOTHING: bool = true;

    fn operations(&self) -> &[AgentStep<'a>] {
        &self.steps
    }

    fn show(&self, view: View) -> Result<()> {
        match self.show {
            _ if self.is_repeated && self.steps.is_empty() => Ok(()),
            Some(show) => show(view),
            None => show::run(
                self.plans,
                &Others { moves: self.moves.map_or(&[], Moves::plans), ..Others::default() },
                view,
            ),
        }
    }

    fn show_details(&self) -> Result<()> {
        show::common_changes(self.plans)
    }

    fn question(&self) -> String {
        let plan = &self.plans[0].plan;
        match plan.command {
            Command::Undo => "Undo this".into(),
            Command::Apply => "Apply this".into(),
            Command::Revert => "Revert this".into(),
            Command::Resize => "Resize them".into(),
            Command::SetResources => format!("Change daemonset.apps/{}", plan.diff.state.agent.name),
            Command::Restart => "Restart it".into(),
            Command::Remove => format!("Remove {}", plan.diff.state.agent.name),
        }
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        let mut risks = Risks::default();
        self.plans.iter().for_each(|planned| risks.extend(planned.plan.risks.clone()));
        self.moves.iter().for_each(|moves| risks.extend(moves.risks.clone()));
        (risks, self.consents)
    }

    fn unchanged(&self) -> Vec<String> {
        let plans = self.plans.iter().filter(|planned| planned.plan.command != Command::Resize);
        let changes = plans.flat_map(|planned| planned.plan.diff.changes());
        changes.filter(|change| change.action == Action::Unchanged).map(ObjectChange::result_line).collect()
    }

    fn expected_results(&self, AgentStep { step, .. }: &AgentStep) -> Vec<String> {
        step.operation.results()
    }

    async fn check(&self, AgentStep { agent, step }: &AgentStep<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let executor = &self.executors[*agent];
        let namespace = self.observed.namespaces.get(&executor.planned().namespace);
        let has_read_quotas = namespace.is_some_and(|namespace| !namespace.quotas.is_unknown());
        check::operation(executor, &step.operation, has_read_quotas, writer).await?;
        Ok(None)
    }

    async fn prepare(&self, cluster: &Cluster) -> Result<()> {
        let Some(moves) = self.moves else { return Ok(()) };
        moves.carry_out(cluster).await
    }

    async fn execute(&self, AgentStep { agent, step }: &AgentStep<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let executor = &self.executors[*agent];
        if let Err(error) = run::operation(executor, &step.operation, writer).await {
            self.clean_up(executor, step, &error, writer).await;
            return Err(error);
        }
        Ok(Some(Done::default()))
    }

    fn may_stop_before(&self, AgentStep { step, .. }: &AgentStep) -> bool {
        step.phase == Phase::Safe
    }

    fn failure_event(&self, AgentStep { agent, step }: &AgentStep, error: &anyhow::Error) -> Option<Event> {
        failure::event(&self.executors[*agent], &step.operation, error)
    }

    async fn account(&self, progress: &Progress, cluster: &Cluster) -> Vec<String> {
        let mut lines = Vec::new();
        for (agent, executor) in self.executors.iter().enumerate() {
            let states = || self.steps.iter().zip(&progress.states).filter(|(step, _)| step.agent == agent);
            if states().any(|(_, state)| *state != State::Done) {
                let has_started = states().any(|(_, state)| *state != State::NotStarted);
                lines.extend(failure::account(executor, has_started, cluster).await);
            }
        }
        lines
    }
}
