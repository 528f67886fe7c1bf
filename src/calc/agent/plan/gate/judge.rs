//! Takes each plan through every check.

use anyhow::Result;

use super::quota::Quotas;
use super::{admission, objects, policy, sizes, unknown};
use crate::calc::agent::plan::answers::Answers;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::room::Room;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::risks::Risks;

#[derive(Clone)]
pub struct Gate<'a> {
    observed: &'a Observed,
    answers: &'a Answers,
    quotas: Quotas,
}

impl<'a> Gate<'a> {
    pub fn new(observed: &'a Observed, answers: &'a Answers) -> Self {
        Self { observed, answers, quotas: Quotas::default() }
    }

    /// Judges the plans of one run in their order, since they share the quotas.
    pub fn judge(&mut self, plan: &Plan, room: &Room) -> Result<Risks> {
        let (state, nodes, mut risks) = (&plan.diff.state, &self.observed.nodes, Risks::default());
        let (_, namespace) = self.observed.agent(&state.namespace, &state.agent.name)?;
        unknown::check_policies(plan, self.answers, &mut risks);
        policy::check_owner(plan, &mut risks);
        objects::check(plan, nodes, namespace, &mut risks);
        policy::check(plan, nodes, &mut risks);
        sizes::check(plan, nodes, namespace, &mut risks)?;
        unknown::check_parts(plan, self.observed, namespace, room, &mut risks);

        // These depend on the state of the server, which files may not show as it is.
        let mut by_server = Risks::default();
        sizes::check_room(plan, nodes, &mut by_server);
        policy::check_small_nodes(plan, nodes, &mut by_server)?;
        admission::check(plan, nodes, self.answers, &mut by_server)?;
        self.quotas.check(plan, namespace.quotas.known(), &mut by_server)?;
        by_server.misfits = by_server.obstacles.iter().map(|obstacle| obstacle.message.clone()).collect();
        unknown::check_trials(plan, self.answers, &mut by_server);
        if !self.answers.is_from_server {
            by_server.turn_refusals_into_warnings();
        }
        risks.extend(by_server);
        let has_namesake = self.observed.agents.iter().filter(|other| other.agent.name == state.agent.name).count() > 1;
        let namespace = if has_namesake { format!("{}/", state.namespace) } else { String::new() };
        risks.name(&(namespace + &state.agent.name));
        Ok(risks)
    }
}
