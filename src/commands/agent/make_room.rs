//! `--make-room`: plans the agents together with the evictions that let their sizes fit.

use anyhow::Result;

use super::planning::{Planned, Planner};
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::room;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Wanted;
use crate::calc::rebalance::room::Needs;
use crate::calc::risks::Consent;
pub use crate::commands::rebalance::room::Moves;

/// Without `moves`, or if every size fits, these are the planner's own plans. No pod moves for an agent that is refused.
pub async fn plan(
    planner: &Planner<'_>,
    wanted: &[Wanted],
    observed: &mut Observed,
    (moves, consents): (Option<&mut Moves<'_>>, &[Consent]),
) -> Result<Vec<Planned>> {
    observed.moved.clear();
    let crowded = planner.plan(wanted, observed).await?;
    let lacks_room = crowded.iter().flat_map(|planned| &planned.plan.pods).any(|change| change.misfit.is_some());
    let Some(moves) = moves.filter(|_| lacks_room) else { return Ok(crowded) };
    let mut hopeful = Vec::from_iter(0..crowded.len());
    let is_batch = wanted.iter().any(|wanted| wanted.batch_consents.is_some());
    loop {
        moves.plan(needs(hopeful.iter().map(|index| &crowded[*index].plan))).await?;
        observed.moved = moves.each().map(|planned| (planned.uid.clone(), planned.targets[0].clone())).collect();
        let mut plans = planner.plan(wanted, observed).await?;
        match hopeful.iter().rposition(|index| plans[*index].plan.risks.standing(consents).next().is_some()) {
            Some(refused) if is_batch => drop(hopeful.remove(refused)),
            _ => {
                plans.iter_mut().for_each(|planned| say_that_room_was_sought(&mut planned.plan));
                return Ok(plans);
            }
        }
    }
}

fn needs<'a>(plans: impl Iterator<Item = &'a Plan>) -> Needs {
    let mut needs = Needs::new();
    for plan in plans {
        for change in plan.pods.iter().filter(|change| !change.node.is_empty()) {
            needs.entry(change.node.clone()).or_default().add(&room::needed(change, plan.budget().surges));
        }
    }
    needs
}

fn say_that_room_was_sought(plan: &mut Plan) {
    for obstacle in &mut plan.risks.obstacles {
        obstacle.hint = obstacle.hint.replace(
            room::MAKE_ROOM_HINT,
            "too few of the pods there may be evicted and are sure to find another node",
        );
    }
}
