//! The plans of a batch. An agent that cannot be planned is left out, and does not keep the others from theirs.

use anyhow::Result;

use super::super::apply::{add_risks, choices, wanted_for};
use super::super::make_room::{self, Moves};
use super::super::measure::{Measurer, Purpose};
use super::super::planning::{Planned, Planner};
use super::super::report::LeftOut;
use super::choose::{Chosen, TOO_LITTLE_USAGE, failed};
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::Wanted;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::risks::{Consent, Obstacle, about};
use crate::change::consent;
use crate::cli::agent::WantedArgs;
use crate::error::problem;

pub struct BatchPlan {
    /// Sorted by namespace and name.
    pub plans: Vec<Planned>,
    /// Where the sizes of each plan come from.
    pub sources: Vec<SizeSource>,
    pub left_out: Vec<LeftOut>,
    pub observed: Observed,
    pub consents: Vec<Consent>,
    /// Without one, a missing consent is only a warning.
    has_server: bool,
}

impl BatchPlan {
    pub async fn of_sizes(
        args: &WantedArgs,
        rules: &RulesInput,
        planner: &Planner<'_>,
        (moves, consents): (Option<&mut Moves<'_>>, &[Consent]),
    ) -> Result<Self> {
        let (mut chosen, measurer) =
            (Chosen::read(&args.batch, planner.source).await?, Measurer::new(&args.measure, Purpose::Batch));
        if let Some(config) = &rules.config {
            chosen.check_sections(config, planner.source.scope(args.batch.all_namespaces));
        }
        let rendered = chosen.render(rules, choices(args, consents), &measurer, planner.source).await?;
        let lacks_usage = |agent: &LeftOut| agent.reason == TOO_LITTLE_USAGE;
        let has_no_verdict =
            chosen.observed.agents.iter().all(|state| !matches!(measurer.result(state.id()), Some(Ok(_))));
        if rendered.is_empty() && has_no_verdict && chosen.left_out.iter().any(lacks_usage) {
            return Err(problem(
                "no agent has sizing rules or enough usage",
                "wait, or lower --min-history; `recommend` shows what each has",
            ));
        }
        let mut wanted = Vec::new();
        for agent in &rendered {
            match wanted_for(args, agent, planner).await {
                Ok(one) => wanted.push(one),
                Err(error) => chosen.left_out.push(failed((&agent.namespace, agent.name()), error)),
            }
        }
        let mut plan = Self::new(chosen, wanted, planner, (moves, consents)).await?;
        for planned in &mut plan.plans {
            let Some(agent) =
                rendered.iter().find(|agent| (&*agent.namespace, agent.name()) == planned.plan.diff.state.id())
            else {
                continue;
            };
            add_risks(args, agent, planned)?;
            let of_usage =
                measurer.result((&agent.namespace, agent.name())).and_then(Result::ok).map(|result| result.warnings);
            let of_split = agent.delivery.daemon_sets().into_iter().flat_map(|split| split.warnings.clone());
            planned
                .plan
                .risks
                .warnings
                .extend(of_split.chain(of_usage.into_iter().flatten()).map(|text| about(agent.name(), &text)));
        }
        Ok(plan)
    }

    pub async fn new(
        Chosen { mut observed, mut left_out }: Chosen,
        mut wanted: Vec<Wanted>,
        planner: &Planner<'_>,
        (mut moves, consents): (Option<&mut Moves<'_>>, &[Consent]),
    ) -> Result<Self> {
        let has_server = planner.server.is_some() && !planner.is_for_diff;
        wanted.iter_mut().for_each(|wanted| wanted.batch_consents = has_server.then(|| consents.to_vec()));
        let plans = match make_room::plan(planner, &wanted, &mut observed, (moves.as_deref_mut(), consents)).await {
            Ok(plans) => plans,
            // Only a plan for each agent alone shows whose error it is.
            Err(_) => {
                for one in std::mem::take(&mut wanted) {
                    match planner.plan(std::slice::from_ref(&one), &mut observed).await {
                        Ok(_) => wanted.push(one),
                        Err(error) => left_out.push(failed((&one.namespace, &one.agent), error)),
                    }
                }
                make_room::plan(planner, &wanted, &mut observed, (moves, consents)).await?
            }
        };
        let sources = wanted.iter().map(|wanted| wanted.source).collect();
        Ok(Self { plans, sources, left_out, observed, consents: consents.to_vec(), has_server })
    }

    /// The obstacles that stand, and all the warnings.
    pub fn judge<'a>(&self, planned: &'a Planned) -> (Vec<&'a Obstacle>, Vec<String>) {
        let (standing, mut warnings) = consent::judge(&planned.plan.risks, &self.consents, self.has_server);
        warnings.extend(planned.plan.risks.warnings.iter().cloned());
        (standing, warnings)
    }

    pub fn is_refused(&self, planned: &Planned) -> bool {
        !self.judge(planned).0.is_empty()
    }
}
