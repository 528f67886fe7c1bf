//! `revert`: back to the single, original DaemonSet, and its size.

use anyhow::Result;

use super::change::AgentChange;
use super::planning::{Planned, Planner};
use super::read::read_named;
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::plan::wanted::{Command, Goal, Wanted};
use crate::calc::risks::Consent;
use crate::change::mode::Mode;
use crate::cli::agent::RevertArgs;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

pub async fn run(args: &RevertArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let (state, mut observed) = read_named(&args.agent.name, source).await?;
    let wanted = [Wanted::new(Command::Revert, &state, Goal::Deliver(Delivery::OneSize(OneSize::Original)))];
    let plans = Planner::for_change(source, mode, args.rollout.options()).plan(&wanted, &mut observed).await?;
    let is_idle = |Planned { plan, .. }: &Planned| {
        plan.steps.is_empty() && !plan.has_changes() && plan.risks.obstacles.is_empty()
    };
    if plans.iter().all(is_idle) {
        output::note(format!("{} is a single DaemonSet already.", state.agent.name));
        if let View::Data(format) = mode.view() {
            format.print(&Items { items: [(); 0] })?;
        }
        return Ok(Outcome::Done);
    }
    let consents = Consent::given([
        (Consent::Force, args.force),
        (Consent::ForceConflicts, args.force_conflicts),
        (Consent::SyncPaused, args.sync.sync_paused),
    ]);
    AgentChange::new(&plans, &observed, &consents, args.rollout.pace.timeout, mode).run().await
}
