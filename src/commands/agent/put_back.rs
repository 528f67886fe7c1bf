//! Gives an agent its earlier sizes back, within the run that has failed.

use anyhow::{Result, ensure};
use tokio::sync::Mutex;

use super::planning::{Planned, Planner};
use super::policies;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::rollback;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::RolloutOptions;
use crate::change::agent::context::{Executor, PutBack};
use crate::change::agent::resize::WrongSizes;
use crate::change::agent::{failure, history};
use crate::change::mode::Mode;
use crate::change::writer::Writer;
use crate::model::kind;
use crate::model::words::some_of;

/// A pod that must be replaced gets the size of a new pod. If it had been resized before the run, that takes a second round.
const ROUNDS: usize = 2;

/// `turn` is held by whichever agent of a batch restarts pods. A plan that restarts any has it already, and an agent
/// that is down does not wait for it.
pub async fn put_back(
    failed: &Executor<'_>,
    mode: Mode<'_>,
    turn: Option<&Mutex<()>>,
    writer: &Writer<'_>,
) -> Result<()> {
    failed.put_back.set(PutBack::Unfinished);
    for round in 0..ROUNDS {
        let (plan, observed) = plan(failed, mode, writer).await?;
        let is_down = plan.pods.iter().any(|change| change.restarts() && change.is_down());
        let _turn = match turn.filter(|_| plan.restarts() > 0 && failed.plan.restarts() == 0 && !is_down) {
            Some(turn) => Some(turn.lock().await),
            None => None,
        };
        let result =
            failure::carry_out(&Executor::new(&plan, &observed.nodes, failed.timeout, true, None), failed, writer)
                .await;
        if round + 1 < ROUNDS && result.as_ref().is_err_and(|error| error.is::<WrongSizes>()) {
            continue;
        }
        result?;
        let skipped =
            some_of(plan.pods_to(PodAction::Skip).map(|change| format!("{} ({})", change.place(), change.reason())));
        ensure!(skipped.is_empty(), "these pods keep the new size: {skipped}");
        break;
    }
    failed.put_back.set(PutBack::Done);
    history::record_failure(failed, writer).await?;
    writer.delete_lease().await
}

async fn plan(failed: &Executor<'_>, mode: Mode<'_>, writer: &Writer<'_>) -> Result<(Plan, Observed)> {
    let (namespace, name) = failed.planned().id();
    let (nodes, daemon_sets, policies) = tokio::try_join!(
        async { failed.read(writer.cluster, &[kind::NODE]).await },
        failed.read_daemon_sets(writer.cluster),
        policies::read(mode.source, namespace, name),
    )?;
    let agent = failed.planned().agent.find_again(&daemon_sets)?;
    let state = AgentState { namespace: namespace.to_owned(), agent, policies, ..AgentState::default() };
    let mut observed = Observed::new(nodes, [(namespace.to_owned(), daemon_sets)].into(), vec![state]);
    let wanted = [rollback::earlier_sizes(failed.plan, &observed)?];
    let options = RolloutOptions { verify: Default::default(), ..failed.plan.options };
    let Planned { plan, .. } =
        Planner::for_change(mode.source, mode, options).plan(&wanted, &mut observed).await?.remove(0);
    Ok((plan.within_failed_run(), observed))
}
