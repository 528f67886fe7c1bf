//! `set-resources` on a DaemonSet. An agent that we have sized gets the amounts in its stored rules, so that they
//! last. Any other DaemonSet is patched.

use anyhow::Result;
use serde_json::{Value, json};

use super::change::AgentChange;
use super::input::{AgentInput, Manifest};
use super::planning::{Planned, Planner};
use super::read::{RenderOptions, read_agent, read_and_render};
use super::show;
use crate::calc::agent::delivery::agents::agents;
use crate::calc::agent::delivery::in_place::resources_patch;
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::{Amount, ApplyOptions, Command, Goal, Wanted};
use crate::calc::agent::review::unnamed;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::edit::{GroupEdit, NamedAmount};
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::resolved::{ContainerNames, RulesInput};
use crate::calc::inventory::set_resources::{self, Setting, choose_containers, suspect_cpu};
use crate::calc::risks::Consent;
use crate::change::mode::Mode;
use crate::cli::inventory::SetResourcesArgs;
use crate::error::problem;
use crate::files::template::TemplateFile;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

/// `name` is that of the DaemonSet. If it is one group of a split, only that group changes.
pub async fn run(args: &SetResourcesArgs, name: &str, source: &Source, mode: Mode<'_>) -> Result<Outcome> {
    let template = args.group.template.as_ref().map(TemplateFile::read).transpose()?;
    let (state, observed) = read_agent(name, source).await?;
    let mut groups = args.group.only_group.clone();
    if groups.is_empty() {
        groups.extend(state.agent.member(name).and_then(|member| member.group()));
    }
    let is_sized = |setting: &Setting| SIZED_RESOURCES.contains(&setting.resource.as_str());
    let is_for_policy = state.policies.sizing().is_some() && args.requests.iter().chain(&args.limits).any(is_sized);
    match state.agent.member(name).filter(|_| groups.is_empty() && !state.agent.is_split() && !is_for_policy) {
        Some(live) => patch(args, live, &state, observed, source, mode).await,
        None => edit_rules(args, (template, &groups), &state, &observed, source, mode).await,
    }
}

async fn patch(
    args: &SetResourcesArgs,
    live: &DaemonSet,
    state: &AgentState,
    mut observed: Observed,
    source: &Source,
    mode: Mode<'_>,
) -> Result<Outcome> {
    let (wanted, edit) = patched(args, live, state)?;
    let mut plans =
        Planner::for_change(source, mode, args.group.rollout.options()).plan(&[wanted], &mut observed).await?;
    plans.iter_mut().for_each(|planned| planned.plan.risks.warnings.extend(edit.warnings.clone()));
    let show = |view| match view {
        View::Data(format) => {
            let warnings = plans.iter().flat_map(|planned| planned.plan.risks.warnings.clone()).collect();
            format.print(&Items { items: [set_resources::Plan { warnings, patch: Value::Null, ..edit.clone() }] })
        }
        View::Page(_) if edit.changes.is_empty() => show::plans(&plans, view),
        View::Page(page) => {
            show::edits(page, &edit)?;
            plans.iter().try_for_each(|planned| page.statements(&show::pod_notes(&planned.plan)))
        }
    };
    let consents = args.group.consents.given();
    AgentChange::new(&plans, &observed, &consents, args.group.rollout.timeout, mode).shown_by(&show).run().await
}

/// What is wanted for a DaemonSet that is not ours, and the values that change in it.
pub fn patched(args: &SetResourcesArgs, live: &DaemonSet, state: &AgentState) -> Result<(Wanted, set_resources::Plan)> {
    let edit = set_resources::plan(&kind::DAEMON_SET, &live.object, &args.wanted(), &[])?;
    let mut object = live.object.clone();
    json_patch::merge(&mut object, &edit.patch);
    let pod = resources_patch(&live.template.spec, &DaemonSet::new(object.clone())?.template.spec);
    let patch = json!({"metadata": {"uid": object.uid()}, "spec": {"template": {"spec": pod}}});
    let goal = Goal::Deliver(Delivery::OneSize(OneSize::Patched { patch, object }));
    let containers = choose_containers(&live.object, &live.template.spec, &args.containers)?;
    Ok((Wanted { named: Some(named(args, &containers)), ..Wanted::new(Command::SetResources, state, goal) }, edit))
}

async fn edit_rules(
    args: &SetResourcesArgs,
    (template, groups): (Option<TemplateFile>, &[String]),
    AgentState { agent, policies, .. }: &AgentState,
    observed: &Observed,
    source: &Source,
    mode: Mode<'_>,
) -> Result<Outcome> {
    let (stored, amounts) = (agent.stored_rules(policies)?, amounts(args)?);
    let rules = stored.clone().unwrap_or_default();
    let original = agent.original()?.map(|original| DaemonSet::new(original.manifest)).transpose()?;
    let original = original.ok_or_else(|| {
        problem(format!("the catch-all of {} is gone, and its rules with it", agent.name), "`apply -f` its manifest")
    })?;
    let eligible = observed.nodes.nodes.iter().filter(|node| original.is_for(node));
    let of_nodes = eligible.filter_map(|node| rules.grouping.key_of(node)).map(|key| key.label());
    require_known(&agent.name, groups, of_nodes.chain(agent.members.iter().filter_map(|member| member.group())))?;

    let (manifest, names, containers) = match template {
        Some(template) => {
            let names = ContainerNames::default();
            let sized = rules.containers(None, &names).into_iter().map(|(name, _)| name);
            (Manifest::Template(template), names, sized.take(1).collect())
        }
        None => (
            Manifest::Live(agent.name.clone()),
            original.container_names.clone(),
            choose_containers(&original.object, &original.template.spec, &args.containers)?,
        ),
    };
    let named = named(args, &containers);
    let edit = GroupEdit { groups: Some(groups).filter(|groups| !groups.is_empty()), containers, amounts };
    let input = AgentInput { manifest: Some(manifest), rules: RulesInput::from(edit.apply_to(stored, &names)?) };
    // A policy has no DaemonSet for a group. An agent with one size for all is split as a whole.
    let only_groups = if policies.sizing().is_none() && rules.config.is_split() { groups } else { &[] };
    let (items, mut observed) =
        read_and_render(&input, source, &RenderOptions { only_groups, ..Default::default() }).await?;
    let options =
        ApplyOptions { is_canary: !only_groups.is_empty(), joins_helm_release: true, ..ApplyOptions::default() };
    let wanted = agents(&items).map(|agent| Wanted {
        named: Some(named.clone()),
        ..Wanted::rendered(Command::SetResources, agent, options.clone())
    });
    let planner = Planner::for_change(source, mode, args.group.rollout.options());
    let mut plans = planner.plan(&wanted.collect::<Vec<_>>(), &mut observed).await?;
    plans.iter_mut().for_each(|planned| add_risks(&edit, planned));
    let consents = args.group.consents.given();
    let outcome = AgentChange::new(&plans, &observed, &consents, args.group.rollout.timeout, mode).run().await?;
    if outcome == Outcome::Done && !mode.is_dry_run() {
        let place = if groups.is_empty() { "" } else { " under `groups`" };
        output::note(format!(
            "The rules stored with {} now hold this. If a config file sizes it, add it there{place} too.",
            agent.name
        ));
    }
    Ok(outcome)
}

fn add_risks(edit: &GroupEdit, Planned { plan, review }: &mut Planned) {
    // The flags of this command take only quantities, so no warning may advise `keep`.
    review.keep_source = None;
    plan.risks.warnings.extend(review.warnings(true));
    let unnamed = unnamed::changes(edit, review, &plan.diff);
    if !unnamed.following.is_empty() {
        plan.risks.warn(format!("{}: its stored rules also set {}", review.agent, some_of(unnamed.following)));
    }
    let others = some_of(unnamed.surprising);
    if !others.is_empty() {
        let hint = "what runs differs from the stored manifest and rules, as after a canary; `diff` shows how. \
            `resize --exact` with the same flags changes only the running pods, and --force goes ahead";
        plan.risks.require(Consent::Force, format!("{}: this would also change {others}", review.agent), hint);
    }
}

fn settings(args: &SetResourcesArgs) -> impl Iterator<Item = (&'static str, &Setting)> {
    let requests = args.requests.iter().map(|setting| ("requests", setting));
    requests.chain(args.limits.iter().map(|setting| ("limits", setting)))
}

pub fn named(args: &SetResourcesArgs, containers: &[String]) -> Vec<Amount> {
    let of_container = |name: &String| {
        let amount = |(side, setting): (_, &Setting)| Amount {
            container: name.clone(),
            side,
            resource: setting.resource.clone(),
        };
        settings(args).map(amount).collect::<Vec<_>>()
    };
    containers.iter().flat_map(of_container).collect()
}

pub fn amounts(args: &SetResourcesArgs) -> Result<Vec<NamedAmount<'_>>> {
    let mut amounts = Vec::new();
    for (field, Setting { resource, value }) in settings(args) {
        if !SIZED_RESOURCES.contains(&resource.as_str()) {
            let message = format!("a group has its own cpu and memory, but not its own {resource}");
            return Err(problem(message, "change the manifest, and `apply -f` it"));
        }
        let amount = value.map(|value| value.amount(resource));
        amount.and_then(|amount| suspect_cpu(resource, amount)).into_iter().for_each(output::warn);
        amounts.push(NamedAmount { field, resource, amount });
    }
    Ok(amounts)
}
