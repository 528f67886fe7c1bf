//! `resize`: each running pod gets the size of its own node, in place.

use anyhow::Result;

use super::change::AgentChange;
use super::input::read_rules;
use super::measure::{Measurer, Purpose};
use super::planning::{Planned, Planner};
use super::read::{fail_with_all, read_named, read_run};
use super::watching::Watch;
use crate::calc::agent::delivery::found::{self, AgentSource};
use crate::calc::agent::delivery::in_place::InPlace;
use crate::calc::agent::delivery::method::Delivery;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::wanted::{Command, Goal, RolloutOptions, Wanted};
use crate::calc::agent::review::warnings;
use crate::calc::agent::rules::config::{Config, Preset};
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::risks::Consent;
use crate::change::mode::Mode;
use crate::cli::agent::ResizeArgs;
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::problem;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

pub async fn run(args: &ResizeArgs, source: &Source) -> Result<Outcome> {
    let repeat = Repeat::begin(&args.repeat, &args.change, source, args.sizing.config.as_slice())?;
    let rules = read_rules(&args.sizing)?;
    let mode = Mode::begin(&args.change, source)?;
    let measurer = &Measurer::new(&args.measure, Purpose::Print);
    let Some(repeat) = repeat else { return pass(args, (&rules, measurer), None, source, mode).await };
    let (state, _) = read_named(&args.agent.name, source).await?;
    let (agent, selectors) = (&state.agent, state.agent.selectors([]));
    let pods = agent_queries(&kind::POD, source.namespace(), &selectors)?.into_iter().map(Watched::pods);
    let watched: Vec<_> = pods.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let (mut rules, watch) = (LastGood::new(rules), Watch::new(!args.only_group.is_empty()));
    if state.is_sized() {
        watch.saw_sized(&state);
    }
    let next_pass = async || {
        // Another command stores its rules last, so until it ends, this one would undo its work.
        let run = read_run(source, source.namespace(), &agent.name).await?;
        if let Some(run) = run.filter(|run| run.command != Command::Resize.to_string()) {
            output::warn(format!("{} has an unfinished {}, so the watch waits for that", agent.name, run.command));
            return Ok(Outcome::Done);
        }
        pass(args, (rules.update(read_rules(&args.sizing)), measurer), Some(&watch), source, mode).await
    };
    repeat.run(&watched, next_pass).await
}

async fn pass(
    args: &ResizeArgs,
    (input, measurer): (&RulesInput, &Measurer<'_>),
    watch: Option<&Watch>,
    source: &Source,
    mode: Mode<'_>,
) -> Result<Outcome> {
    let (state, mut observed) = read_named(&args.agent.name, source).await?;
    if watch.is_some_and(|watch| watch.leaves_alone(&state)) {
        return Ok(Outcome::Done);
    }
    let (name, mut in_place) = (&state.agent.name, in_place(args, input, &state)?);
    if input.needs_usage(state.agent.stored_rules(&state.policies)?) {
        in_place.rules = measured(input, measurer, &state, &observed, source).await?;
    } else if in_place.rules.config.skip {
        output::note(format!("The config leaves {name} alone."));
    }
    let rules = &in_place.rules;
    if rules.config.skip {
        if let View::Data(format) = mode.view() {
            format.print(&Items { items: [(); 0] })?;
        }
        return Ok(Outcome::Done);
    }
    if state.policies.sizing().is_some() && input.is_given() {
        output::warn(format!("a policy sizes {name}, so a new pod gets the policy's size again; `apply` changes that"));
    }
    // A watch may be waiting for the first node of a group.
    if !args.repeat.watch {
        let groups = observed.nodes.nodes.iter().filter_map(|node| rules.grouping.key_of(node));
        require_known(name, &args.only_group, groups.map(|key| key.label()))?;
    }
    let has_preset = rules.config.has_preset();
    let wanted = Wanted::new(Command::Resize, &state, Goal::Deliver(Delivery::InPlace(in_place.into())));
    let options = RolloutOptions {
        skips_waiting: args.timeout.is_zero(),
        verify: args.proof.verify,
        ..RolloutOptions::default()
    };
    let mut plans = Planner::for_change(source, mode, options).plan(&[wanted], &mut observed).await?;
    for Planned { plan, review } in &mut plans {
        if plan.pods.is_empty() && !(args.selector.is_empty() && args.only_group.is_empty()) {
            output::warn(format!("{name} has no pod on the chosen nodes"));
        }
        let bounds = warnings::of_bounds(name, plan.pods_to(PodAction::Resize).flat_map(|pod| &pod.overridden));
        plan.risks.warnings.extend(review.warnings(!has_preset).into_iter().chain(bounds));
    }
    let consents = Consent::given([(Consent::Force, args.force)]);
    let change = AgentChange::new(&plans, &observed, &consents, args.timeout, mode);
    let Some(watch) = watch else { return change.run().await };
    change.repeated().run().await.inspect_err(|error| watch.saw_failure(error))
}

/// The rules skip an agent that is fine as it is.
async fn measured(
    input: &RulesInput,
    measurer: &Measurer<'_>,
    state: &AgentState,
    observed: &Observed,
    source: &Source,
) -> Result<Rules> {
    let daemon_sets = &observed.namespaces[&state.namespace].daemon_sets;
    let mut items = found::one(AgentSource::Installed(state.agent.clone()), (state, daemon_sets), input)?;
    let daemon_sets = [(state.namespace.clone(), daemon_sets.clone())].into();
    fail_with_all(measurer.complete(&mut items, input, source, &daemon_sets).await?)?;
    let section = found::agents(&items).find_map(|agent| agent.measured.clone());
    input.for_measured(section.unwrap_or(Config { skip: true, ..Config::default() }))
}

/// Flags that name amounts change only those in the running pods. Only a stored preset sizes the rest as well.
pub fn in_place(args: &ResizeArgs, input: &RulesInput, state: &AgentState) -> Result<InPlace> {
    let stored = state.agent.stored_rules(&state.policies)?;
    let has_preset = input.flags.has_preset() || stored.as_ref().is_some_and(|stored| stored.config.has_preset());
    let stands_alone = input.flags.preset == Some(Preset::None) || input.flags.names_a_size() && !has_preset;
    let canary = state.canary();
    if !canary.is_empty() && !stands_alone && input.config.is_none() && args.only_group.is_empty() {
        let message = format!(
            "{} has a canary on {}, whose rules this would take to every group",
            state.agent.name,
            some_of(canary)
        );
        return Err(problem(
            message,
            "choose groups with --only-group, give amounts with --exact, or finish the canary with `apply`",
        ));
    }
    let stored = if stands_alone { stored.map(Rules::without_sizes) } else { stored };
    Ok(InPlace {
        rules: input.for_agent(&state.namespace, &state.agent.name, stored)?,
        follows_stored_rules: !stands_alone && input.config.is_none(),
        original: state.agent.original_daemon_set()?,
        node_selector: args.selector.clone(),
        only_groups: args.only_group.clone(),
    })
}
