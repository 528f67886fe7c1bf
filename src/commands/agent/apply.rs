//! `apply`, and the part of it that `revert` shares.

use anyhow::Result;

use super::given::Given;
use super::planning::{Planned, Planner};
use super::{resolve, runner, show};
use crate::calc::agent::risks::Consent;
use crate::change::mode::Change;
use crate::cli::agent::{ApplyArgs, RolloutArgs};
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::problem;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::outcome::Outcome;
use crate::output::data::DataFormat;
use crate::source::Source;

pub async fn run(args: &ApplyArgs, source: &Source) -> Result<Outcome> {
    let (agent, sizing) = (&args.wanted.agent, &args.wanted.sizing);
    let repeat = Repeat::begin(&args.repeat, &args.change, source, &Given::files(agent, sizing))?;
    let read = || {
        let given = Given::read(agent, sizing, source)?;
        resolve::namespaces(&given, source).map(|namespaces| (given, namespaces))
    };
    let (given, namespaces) = read()?;
    let change = Change::begin(&args.change, source)?;
    let Some(repeat) = repeat else { return pass(args, &given, source, change).await };
    let daemon_sets =
        namespaces.iter().map(|namespace| Watched::specs(Query::all(kind::DAEMON_SET).within(namespace.as_str())));
    let watched: Vec<_> = daemon_sets.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let mut given = LastGood::new(given);
    let again = async || pass(args, given.update(read().map(|(given, _)| given)), source, change).await;
    repeat.recursive(agent.recursive).run(&watched, again).await
}

async fn pass(args: &ApplyArgs, given: &Given, source: &Source, change: Change<'_>) -> Result<Outcome> {
    let planner = Planner { source, checker: change.checker(), only_looks: change.checker().is_none() };
    let (mut plans, nodes) = planner.for_apply(&args.wanted, given).await?;
    if args.repeat.watch && !plans.iter().any(|planned| planned.plan.has_work()) {
        return Ok(Outcome::Done);
    }
    planner.check_fit(&mut plans, &nodes).await?;
    let consents = [
        (Consent::Force, args.force),
        (Consent::ForceConflicts, args.force_conflicts),
        (Consent::SyncPaused, args.sync.sync_paused),
    ];
    let order = Order {
        operation: "apply",
        question: "Apply this",
        rollout: args.rollout,
        output: args.change.output,
        consents: &consents,
    };
    show_and_carry_out(&plans, &nodes, &order, change).await
}

pub struct Order<'a> {
    pub operation: &'static str,
    pub question: &'static str,
    pub rollout: RolloutArgs,
    pub output: Option<DataFormat>,
    pub consents: &'a [(Consent, bool)],
}

pub async fn show_and_carry_out(
    plans: &[Planned],
    nodes: &Snapshot,
    order: &Order<'_>,
    change: Change<'_>,
) -> Result<Outcome> {
    let busy = || plans.iter().filter(|planned| planned.plan.has_work());
    match order.output {
        Some(format) => show::as_data(plans, nodes, format)?,
        None => busy().try_for_each(|planned| show::as_text(planned, nodes, order.rollout.parallel))?,
    }
    show::require_consent(plans.iter().map(|planned| &planned.risks), order.consents, &change)?;
    require_patience(
        order.rollout,
        busy().any(|planned| planned.plan.daemon_sets.iter().filter(|step| step.restarts > 0).count() > 1),
    )?;
    let has_work = busy().next().is_some();
    let cluster = if has_work { change.confirm(order.question)? } else { None };
    for Planned { plan, .. } in plans {
        match cluster.filter(|_| plan.has_work()) {
            Some(cluster) => runner::carry_out(plan, nodes, order, cluster, change).await?,
            None => plan.steps().try_for_each(|step| {
                change.report(format!("{} {}", step.reference(), show::result_word(step.action)))
            })?,
        }
    }
    Ok(change.outcome(has_work))
}

pub fn require_patience(rollout: RolloutArgs, several_roll: bool) -> Result<()> {
    if rollout.timeout.is_zero() && !rollout.parallel && several_roll {
        return Err(problem(
            "groups roll one after another, which --timeout 0 does not wait for",
            "allow some time, or add --parallel",
        ));
    }
    Ok(())
}
