//! `apply`: give the agent its size on each node.

use anyhow::Result;
use serde_json::{Value, json};

use super::change::AgentChange;
use super::input::{AgentInput, require_unmasked};
use super::make_room::{self, Moves};
use super::measure::{Measurer, Purpose};
use super::planning::{Planned, Planner};
use super::read::{RenderOptions, read_and_render, require_daemon_set};
use super::watching::Watch;
use crate::calc::agent::delivery::agents::{Choices, Preference, RenderedAgent};
use crate::calc::agent::delivery::found::{Item, agents};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::compare;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::{ApplyOptions, Command, Wanted};
use crate::calc::agent::review::warnings;
use crate::calc::risks::{Consent, Risks};
use crate::change::mode::Mode;
use crate::cli::agent::{ApplyArgs, WantedArgs};
use crate::cli::values::Reference;
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

pub async fn run(args: &ApplyArgs, source: &Source) -> Result<Outcome> {
    let (agent, sizing) = (&args.wanted.agent, &args.wanted.sizing);
    let repeat = Repeat::begin(&args.repeat, &args.change, source, &AgentInput::files(agent, sizing))?;
    let read = || {
        let input = read_input(&args.wanted, source)?;
        input.namespaces(source).map(|namespaces| (input, namespaces))
    };
    let (input, namespaces) = read()?;
    let mode = Mode::begin(&args.change, source)?;
    let (measurer, watch) =
        (Measurer::new(&args.wanted.measure, Purpose::Install), Watch::new(!args.wanted.only_group.is_empty()));
    let consents = args.consents.given();
    let request = Request {
        args: &args.wanted,
        consents: &consents,
        measurer: &measurer,
        watch: args.repeat.watch.then_some(&watch),
    };
    let Some(repeat) = repeat else { return pass(args, &request, &input, source, mode).await };
    let daemon_sets =
        namespaces.iter().map(|namespace| Watched::specs(Query::all(kind::DAEMON_SET).within(namespace.as_str())));
    let watched: Vec<_> = daemon_sets.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let mut input = LastGood::new(input);
    let again = async || pass(args, &request, input.update(read().map(|(input, _)| input)), source, mode).await;
    repeat.recursive(agent.recursive).run(&watched, again).await
}

pub fn read_input(args: &WantedArgs, source: &Source) -> Result<AgentInput> {
    let mut input = AgentInput::read(&args.agent, &args.sizing, source)?;
    input.rules.measures_again = args.from_usage;
    Ok(input)
}

/// What `apply` and `diff` plan from, apart from the files.
pub struct Request<'a> {
    pub args: &'a WantedArgs,
    pub consents: &'a [Consent],
    pub measurer: &'a Measurer<'a>,
    pub watch: Option<&'a Watch>,
}

async fn pass(
    args: &ApplyArgs,
    request: &Request<'_>,
    input: &AgentInput,
    source: &Source,
    mode: Mode<'_>,
) -> Result<Outcome> {
    let planner = Planner::for_change(source, mode, args.rollout.options());
    let mut moves = Moves::if_wanted(args, mode);
    let (mut plans, observed) = plan(request, input, &planner, moves.as_mut()).await?;
    if let Some(watch) = request.watch {
        // Only now is it known which command holds an agent's Lease.
        plans.retain(|planned| !watch.leaves_alone(&planned.plan.diff.state));
        if plans.iter().all(|planned| planned.plan.steps.is_empty() && !planned.plan.risks.is_refused()) {
            return Ok(Outcome::Done);
        }
    }
    let change = AgentChange::new(&plans, &observed, request.consents, args.rollout.pace.timeout, mode);
    let outcome = change
        .after(moves.as_ref())
        .run()
        .await
        .inspect_err(|error| request.watch.iter().for_each(|watch| watch.saw_failure(error)))?;
    if let Some(watch) = request.watch.filter(|_| !mode.is_dry_run()) {
        plans.iter().for_each(|planned| watch.saw_sized(&planned.plan.diff.state));
    }
    Ok(outcome)
}

pub fn choices<'a>(args: &'a WantedArgs, consents: &[Consent]) -> Choices<'a> {
    let preference = if args.guard.wanted().is_some() || consents.contains(&Consent::SyncPaused) {
        Preference::Split
    } else if args.owner.is_some() {
        Preference::AsInstalled
    } else {
        Preference::Suitable
    };
    let may_lower_limits = consents.contains(&Consent::Force);
    Choices {
        prune: args.prune,
        only_groups: &args.only_group,
        is_canary: true,
        preference,
        may_lower_limits,
        ..Choices::default()
    }
}

/// Returns a plan for each agent in the input, with the warnings about its sizes and rules.
pub async fn plan(
    request: &Request<'_>,
    input: &AgentInput,
    planner: &Planner<'_>,
    moves: Option<&mut Moves<'_>>,
) -> Result<(Vec<Planned>, Observed)> {
    let args = request.args;
    let options = RenderOptions {
        choices: choices(args, request.consents),
        measurer: Some(request.measurer),
        leaves_alone: Some(&|state: &AgentState| request.watch.is_some_and(|watch| watch.leaves_alone(state))),
        ..Default::default()
    };
    let (items, mut observed) = read_and_render(input, planner.source, &options).await?;
    let others = items.iter().filter_map(|item| if let Item::Other(object) = item { Some(object) } else { None });
    let others: Vec<String> = others.map(Json::reference).collect();
    require_daemon_set(&items)?;
    if !others.is_empty() {
        output::note(format!("Left alone, for `kubectl apply`: {}", others.join(", ")));
    }
    let mut wanted = Vec::new();
    for agent in agents(&items) {
        wanted.push(wanted_for(args, agent, planner).await?);
    }
    let mut plans = make_room::plan(planner, &wanted, &mut observed, (moves, request.consents)).await?;
    for (agent, planned) in agents(&items).zip(&mut plans) {
        add_risks(args, agent, planned)?;
    }
    Ok((plans, observed))
}

pub async fn wanted_for(args: &WantedArgs, agent: &RenderedAgent, planner: &Planner<'_>) -> Result<Wanted> {
    check_flags(args, agent)?;
    let options = ApplyOptions {
        prune: args.prune,
        is_canary: !args.only_group.is_empty(),
        owners: owner_references(args.owner.as_ref(), &agent.namespace, planner.source).await?,
        guard: args.guard.wanted(),
        joins_helm_release: !planner.is_for_diff,
    };
    Ok(Wanted::rendered(Command::Apply, agent, options))
}

pub fn add_risks(args: &WantedArgs, agent: &RenderedAgent, Planned { plan, review }: &mut Planned) -> Result<()> {
    let risks = &mut plan.risks;
    // The table of a batch shows the growth of each agent.
    risks.warnings.extend(if args.batch.is_given() {
        review.warnings_of_harm()
    } else {
        review.warnings(!agent.rules.config.has_preset())
    });
    check_file(args, agent, risks)?;
    if !risks.requires(Consent::Force) {
        risks.warnings.extend(review.lower_memory_limit());
    }
    risks.warnings.extend(warnings::of_rules(agent));
    risks.warnings.extend(warnings::of_canary(agent, &args.only_group));
    Ok(())
}

fn check_flags(args: &WantedArgs, agent: &RenderedAgent) -> Result<()> {
    if agent.delivery.method().writes_template() {
        return require_unmasked(&agent.manifest.object);
    }
    let flags = [(args.owner.is_some(), "--owner"), (args.guard.guard, "--guard")];
    if let Some((_, flag)) = flags.iter().find(|(is_given, _)| *is_given) {
        let message = format!("{flag} is for a split, and {} is sized by a policy", agent.name());
        return Err(problem(message, "leave it out, or pass --via split"));
    }
    Ok(())
}

/// A policy changes only sizes. A user who has named that method knows it, and any other expects the file to be applied.
fn check_file(args: &WantedArgs, agent: &RenderedAgent, risks: &mut Risks) -> Result<()> {
    if args.agent.filename.is_empty() || agent.delivery.method().writes_template() {
        return Ok(());
    }
    let (manifest, running) = (&agent.manifest.object, agent.installed.original_daemon_set()?);
    output::note(format!("Left alone, for `kubectl apply`: {}", manifest.reference()));
    if running.is_some_and(|running| compare::changes_spec(&running.object, manifest)) {
        let message = format!("{}: the file differs from what runs, and a policy changes only sizes", agent.name());
        if agent.is_method_named {
            risks.warn(message);
        } else {
            risks.refuse(message, "install the file with the tool that owns the DaemonSet, or pass --via split");
        }
    }
    Ok(())
}

/// Returns `None` without `--owner`, and an empty list for `--owner none`.
async fn owner_references(owner: Option<&Reference>, namespace: &str, source: &Source) -> Result<Option<Vec<Value>>> {
    let (kind, name) = match owner {
        None => return Ok(None),
        Some(Reference { kind: None, name }) if name == "none" => return Ok(Some(Vec::new())),
        Some(Reference { kind: None, .. }) => {
            return Err(problem("--owner needs a kind", "write it like deployment/NAME"));
        }
        Some(Reference { kind: Some(kind), name }) => (kind, name),
    };
    let kind = match Kind::typed(kind) {
        Some(kind) => kind,
        None => source.require_live("an owner of that kind")?.kind_typed(kind).await?,
    };
    let Some(owner) = source.get(&kind, namespace, name).await? else {
        let message = format!("there is no {} {name} in {namespace}", kind.name);
        return Err(problem(message, "an owner lives in the agent's namespace"));
    };
    Ok(Some(vec![
        json!({"apiVersion": kind.api_version, "kind": kind.name, "name": name, "uid": owner.uid(), "controller": true}),
    ]))
}
