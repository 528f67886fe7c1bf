//! `revert`: back to the single, original DaemonSet.

use anyhow::Result;

use super::apply::{Order, show_and_carry_out};
use super::planning::Planner;
use super::state::{Named, read_named, read_run};
use crate::calc::agent::goal;
use crate::calc::agent::risks::Consent;
use crate::change::mode::Change;
use crate::cli::agent::RevertArgs;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: &RevertArgs, source: &Source) -> Result<Outcome> {
    let change = Change::begin(&args.change, source)?;
    let Named { snapshot, neighbours, family } = read_named(&args.agent, source).await?;
    let namespace = source.namespace();
    if !family.is_split() && read_run(source, namespace, &family.agent).await?.is_none() {
        output::note(format!("{} is a single DaemonSet already.", family.agent));
        args.change.output.map(|format| format.print(&Items { items: [(); 0] })).transpose()?;
        return Ok(Outcome::Done);
    }
    let goal = goal::of_revert(&family, &snapshot.nodes, namespace)?;
    let planner = Planner { source, checker: change.checker(), only_looks: change.checker().is_none() };
    let mut plans = [planner.plan(goal, family, namespace, &snapshot, &neighbours).await?];
    plans[0].risks.accept_going_back();
    planner.check_fit(&mut plans, &snapshot).await?;
    let consents =
        [(Consent::Force, args.force), (Consent::ForceConflicts, true), (Consent::SyncPaused, args.sync.sync_paused)];
    let order = Order {
        operation: "revert",
        question: "Revert this",
        rollout: args.rollout,
        output: args.change.output,
        consents: &consents,
    };
    show_and_carry_out(&plans, &snapshot, &order, change).await
}
