//! Hands the plans of `apply`, `revert`, `restart` and `remove` to the driver. Several agents go one after another.

use std::fmt;
use std::time::Duration;

use anyhow::Result;

use super::preflight::Planned;
use super::show;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::policy_change::PolicyChange;
use crate::calc::agent::plan::steps::{Command, Phase, Step};
use crate::calc::risks::{Consent, Risks};
use crate::change::agent::context::Executor;
use crate::change::agent::{check, failure, run};
use crate::change::driver::{Change, Done};
use crate::change::event::Event;
use crate::change::mode::Mode;
use crate::change::progress::{Progress, State};
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::model::snapshot::Snapshot;
use crate::output::page::View;

pub struct AgentChange<'a> {
    plans: &'a [Planned],
    consents: &'a [Consent],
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
        nodes: &'a Snapshot,
        consents: &'a [Consent],
        timeout: Duration,
        mode: Mode<'a>,
    ) -> Self {
        let (mut executors, mut steps) = (Vec::new(), Vec::new());
        for (agent, Planned { plan, .. }) in plans.iter().enumerate() {
            // Going back to the original takes its fields back by its nature.
            let forces_conflicts = plan.command == Command::Revert || consents.contains(&Consent::ForceConflicts);
            executors.push(Executor::new(plan, nodes, timeout, forces_conflicts, Some(mode)));
            steps.extend(plan.steps.iter().map(|step| AgentStep { agent, step }));
        }
        Self { plans, consents, executors, steps }
    }
}

impl<'a> Change for AgentChange<'a> {
    type Operation = AgentStep<'a>;

    const IS_ALL_OR_NOTHING: bool = true;

    fn operations(&self) -> &[AgentStep<'a>] {
        &self.steps
    }

    fn show(&self, view: View) -> Result<()> {
        show::plans(self.plans, view)
    }

    fn show_details(&self) -> Result<()> {
        show::common_changes(self.plans)
    }

    fn question(&self) -> String {
        let plan = &self.plans[0].plan;
        match plan.command {
            Command::Apply => "Apply this".into(),
            Command::Revert => "Revert this".into(),
            Command::Restart => "Restart it".into(),
            Command::Remove => format!("Remove {}", plan.diff.state.agent.name),
        }
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        let mut risks = Risks::default();
        self.plans.iter().for_each(|planned| risks.extend(planned.risks.clone()));
        (risks, self.consents)
    }

    fn unchanged(&self) -> Vec<String> {
        let changes = self.plans.iter().flat_map(|planned| planned.plan.diff.changes());
        changes.filter(|change| change.action == Action::Unchanged).map(ObjectChange::result_line).collect()
    }

    fn expected_results(&self, AgentStep { agent, step }: &AgentStep) -> Vec<String> {
        let resized =
            self.plans[*agent].plan.diff.policy.iter().filter(|_| matches!(step.operation, Operation::ResizePods));
        let resized = resized.flat_map(PolicyChange::pending).map(|pod| format!("pod/{} resized", pod.name));
        step.operation.completes().iter().map(|change| change.result_line()).chain(resized).collect()
    }

    async fn check(&self, AgentStep { agent, step }: &AgentStep<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        check::operation(&self.executors[*agent], &step.operation, self.plans[*agent].has_read_quotas, writer).await?;
        Ok(None)
    }

    async fn execute(&self, AgentStep { agent, step }: &AgentStep<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let executor = &self.executors[*agent];
        if let Err(error) = run::operation(executor, &step.operation, writer).await {
            failure::roll_back_if_needed(executor, step, &error, writer).await;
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
