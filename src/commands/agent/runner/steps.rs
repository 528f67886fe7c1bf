//! The order in which a plan is written.

use anyhow::{Context, Result};
use serde_json::Value;

use super::super::apply::Order;
use super::super::planning::foreign_fields;
use super::super::show::result_word;
use super::{Job, Runner, exclusively};
use crate::calc::agent::plan::Plan;
use crate::calc::agent::risks::Consent;
use crate::calc::agent::rollout::Pace;
use crate::calc::agent::step::{Action, Step};
use crate::change::mode::Change;
use crate::cluster::Cluster;
use crate::cluster::request::Request;
use crate::cluster::write::Dependents;
use crate::model::kind;
use crate::model::snapshot::Snapshot;

fn result_line(step: &Step) -> String {
    format!("{} {}", step.reference(), result_word(step.action))
}

pub async fn carry_out(
    plan: &Plan,
    nodes: &Snapshot,
    order: &Order<'_>,
    cluster: &Cluster,
    change: Change<'_>,
) -> Result<()> {
    let job = Job {
        operation: order.operation,
        namespace: &plan.state.namespace,
        family: &plan.state.family,
        selectors: plan.selectors.clone(),
        budget: plan.budget(nodes),
        rollout: order.rollout,
    };
    let force = order.consents.contains(&(Consent::ForceConflicts, true));
    let expected = plan.steps().filter(|step| step.action != Action::Unchanged).map(result_line).collect();
    exclusively(job, expected, cluster, change, async |runner| Steps { runner, plan, force }.write_all().await).await
}

struct Steps<'a> {
    runner: &'a Runner<'a>,
    plan: &'a Plan,
    force: bool,
}

impl Steps<'_> {
    async fn write_all(&self) -> Result<()> {
        let (runner, plan) = (self.runner, self.plan);
        for step in plan.steps().filter(|step| step.action == Action::Unchanged) {
            runner.done(&result_line(step))?;
        }
        for step in plan.companions.iter().filter(|step| matches!(step.action, Action::Create | Action::Update)) {
            self.finish(step, &self.apply(step, Pace::Own).await?).await?;
        }
        self.place().await?;
        self.roll().await?;
        for step in plan.companions.iter().filter(|step| step.action == Action::Delete) {
            runner.delete(&step.kind, step.object(), Dependents::Delete).await?;
            self.finish(step, step.object()).await?;
        }
        if plan.handover.is_some()
            && let Some((_, holder)) = runner.family().await?.journal
        {
            runner.delete(&kind::DAEMON_SET, &holder, Dependents::Delete).await?;
        }
        Ok(())
    }

    /// Gives every node its DaemonSet, and every pod its owner, with nothing restarted yet.
    async fn place(&self) -> Result<()> {
        let (runner, plan) = (self.runner, self.plan);
        let with = |actions: &'static [Action]| plan.daemon_sets.iter().filter(|step| actions.contains(&step.action));
        if let Some(handover) = &plan.handover {
            runner.free_pods(plan, handover).await?;
        }
        for step in with(&[Action::Delete]) {
            if !plan.handover.as_ref().is_some_and(|handover| handover.giving_way.contains(step.name())) {
                runner.delete(&step.kind, step.object(), Dependents::Delete).await?;
            }
            self.finish(step, step.object()).await?;
        }
        // The catch-all makes room before a group takes it.
        for step in with(&[Action::Update]).filter(|step| step.holds || step.changes_placement()).rev() {
            self.place_one(step).await?;
        }
        let (catch_all, groups): (Vec<_>, Vec<_>) = with(&[Action::Create, Action::Recreate])
            .partition(|step| step.part.as_ref().is_some_and(|part| part.group.is_none()));
        for steps in [groups, catch_all] {
            for step in steps {
                self.place_one(step).await?;
            }
            if plan.handover.is_some() {
                runner.await_adoption().await?;
            }
        }
        let held: Vec<&str> = plan.daemon_sets.iter().filter(|step| step.holds).map(Step::name).collect();
        runner.spare_unchanged_pods(&held, &plan.essences).await
    }

    async fn place_one(&self, step: &Step) -> Result<()> {
        let written = self.apply(step, if step.holds { Pace::Held } else { Pace::Own }).await?;
        if step.holds { Ok(()) } else { self.finish(step, &written).await }
    }

    async fn roll(&self) -> Result<()> {
        let (runner, plan) = (self.runner, self.plan);
        let is_due = |step: &Step| step.holds || step.action == Action::Update && !step.changes_placement();
        // A group that an earlier run left rolling must be through before the next one starts.
        let is_under_way = |step: &Step| {
            let live = plan.state.family.member(step.name()).filter(|_| step.action == Action::Unchanged);
            live.is_some_and(|live| {
                plan.state.run.is_some() && !live.is_complete() || plan.restarts() > 0 && live.is_rolling()
            })
        };
        let mut turns: Vec<&Step> = plan.daemon_sets.iter().filter(|step| is_due(step) || is_under_way(step)).collect();
        // The change may be the cure for a group in trouble. After those, the smallest finds a bad change most cheaply.
        turns.sort_by_key(|step| {
            let troubled = plan
                .state
                .family
                .member(step.name())
                .is_some_and(|live| step.action == Action::Update && live.is_troubled());
            let part = step.part.as_ref().map(|part| (part.group.is_none(), part.nodes.len()));
            (!troubled, is_due(step), part)
        });
        let mut started = Vec::new();
        for step in turns {
            let live = runner.daemon_set(step.name()).await?;
            let Some(part) = step.part.as_ref().filter(|_| is_due(step)) else {
                runner.await_turn_end(&live).await?;
                started.push(live);
                continue;
            };
            let rolls = if step.holds {
                live.status.updated_number_scheduled < live.status.desired_number_scheduled
            } else {
                !step.template_changes().is_empty() || plan.restarts() > 0 && live.is_rolling()
            };
            let written = match rolls {
                true => runner.roll(&part.daemon_set, async |pace| self.apply(step, pace).await).await?,
                false => self.apply(step, Pace::Own).await?,
            };
            started.extend(rolls.then(|| part.daemon_set.clone()));
            self.finish(step, &written).await?;
        }
        let new = plan
            .daemon_sets
            .iter()
            .filter(|step| step.action == Action::Create && !step.holds)
            .filter_map(|step| step.part.as_ref());
        runner.await_all(&started.iter().chain(new.map(|part| &part.daemon_set)).collect::<Vec<_>>()).await
    }

    async fn apply(&self, step: &Step, pace: Pace) -> Result<Value> {
        let (runner, object) = (self.runner, pace.imposed_on(step.object()));
        let ours_to_take = |field: &String| {
            self.force || field.starts_with("spec.updateStrategy") && (pace != Pace::Own || step.holds)
        };
        let written = match runner.write(&Request::apply(&step.kind, &object, false)).await {
            Err(error)
                if error
                    .downcast_ref()
                    .and_then(foreign_fields)
                    .is_some_and(|fields| fields.iter().all(ours_to_take)) =>
            {
                runner.write(&Request::apply(&step.kind, &object, true)).await
            }
            written => written,
        };
        runner.current.replace(written.as_ref().ok().or(step.live.as_ref()).or(Some(&object)).cloned());
        written.with_context(|| format!("cannot write {}", step.reference()))
    }

    async fn finish(&self, step: &Step, object: &Value) -> Result<()> {
        let reason = match step.action {
            Action::Create => "Created",
            Action::Delete => "Deleted",
            _ => "Updated",
        };
        self.runner.record(object, reason).await;
        self.runner.done(&result_line(step))
    }
}
