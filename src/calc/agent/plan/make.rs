//! The one plan for every change to agents.

use anyhow::Result;

use super::answers::Answers;
use super::draft::{Draft, draft};
use super::gate::Gate;
use super::observed::Observed;
use super::room::Room;
use super::steps::Plan;
use super::wanted::{RolloutOptions, Wanted};
use super::{pods, revisions};

/// Returns a plan for each agent. They are carried out in this order, so each has the room and the quota that the
/// earlier ones leave. One that a batch leaves out takes none.
pub fn plans(wanted: &[Wanted], observed: &Observed, answers: &Answers, options: RolloutOptions) -> Result<Vec<Plan>> {
    let (mut room, mut gate, mut plans) = (Room::new(observed), Gate::new(observed, answers), Vec::new());
    for wanted in wanted {
        let Draft { diff, sizers: [before, sizer] } = draft(wanted, observed, answers)?;
        let pods = pods::plan(&diff, [&before, &sizer], observed, answers, &room)?;
        let revisions = revisions::to_record(wanted, &diff, &pods)?;
        let mut plan = Plan::new(wanted.command, diff, (pods, sizer), revisions, options)?;
        let before = gate.clone();
        plan.risks = gate.judge(&plan, &room)?;
        if wanted.batch_consents.as_ref().is_some_and(|given| plan.risks.standing(given).next().is_some()) {
            gate = before;
        } else {
            room.reserve(&plan.pods);
        }
        plans.push(plan);
    }
    Ok(plans)
}
