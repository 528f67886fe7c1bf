//! `set-resources` on a DaemonSet. An agent that we have sized gets the amounts in its stored rules, so that they
//! last. Any other DaemonSet is patched.

use anyhow::{Context, Result};
use serde_json::Value;

use super::change::AgentChange;
use super::planning::{Planned, Planner};
use super::read::read_agent;
use super::show;
use crate::calc::agent::delivery::agents::{Choices, Renderer};
use crate::calc::agent::delivery::found::{self, AgentSource, agents};
use crate::calc::agent::delivery::in_place::template_patch;
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::{ApplyOptions, Command, Goal, ResourceField, Wanted};
use crate::calc::agent::review::side_effects;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::edit::{GroupEdit, NamedAmount};
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::resolved::ContainerNames;
use crate::calc::inventory::set_resources::{self, Setting, choose_containers, suspect_cpu};
use crate::calc::risks::{Consent, about};
use crate::change::mode::Mode;
use crate::cli::inventory::SetResourcesArgs;
use crate::error::problem;
use crate::files::template::TemplateFile;
use crate::model::kind;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

pub enum Edit {
    /// The values that change in a DaemonSet that is not ours.
    Patch(set_resources::Plan),
    /// The stored rules change for these groups, or for every node if there are none.
    Rules { groups: Vec<String> },
}

pub async fn run(args: &SetResourcesArgs, name: &str, source: &Source, mode: Mode<'_>) -> Result<Outcome> {
    let template = args.group.template.as_ref().map(TemplateFile::read).transpose()?;
    let (state, mut observed) = read_agent(name, source).await?;
    let (wanted, edit) = wanted(args, name, template.as_ref(), &observed)?;
    let planner = Planner::for_change(source, mode, args.group.rollout.options());
    let mut plans = planner.plan(std::slice::from_ref(&wanted), &mut observed).await?;
    plans.iter_mut().for_each(|planned| add_risks(&wanted, &edit, planned));
    let consents = args.group.consents.given();
    let change = AgentChange::new(&plans, &observed, &consents, args.group.rollout.pace.timeout, mode);
    let groups = match &edit {
        Edit::Patch(edit) => return change.shown_by(&|view| show_patch(edit, &plans, view)).run().await,
        Edit::Rules { groups } => groups,
    };
    let outcome = change.run().await?;
    if outcome == Outcome::Done && !mode.is_dry_run() {
        output::note(format!(
            "The rules stored with {} now hold this. If a config file sizes it, add it there under `{}` too.",
            state.agent.name,
            if groups.is_empty() { "fixed" } else { "groups" }
        ));
    }
    Ok(outcome)
}

/// `name` is that of the DaemonSet. If it is one group of a split, only that group changes.
pub fn wanted(
    args: &SetResourcesArgs,
    name: &str,
    template: Option<&TemplateFile>,
    observed: &Observed,
) -> Result<(Wanted, Edit)> {
    let (state, mut groups) = (&observed.agents[0], args.group.only_group.clone());
    if groups.is_empty() {
        groups.extend(state.agent.member(name).and_then(|member| member.group()));
    }
    // A policy leaves resources other than CPU and memory to the DaemonSet.
    let names_a_size = settings(args).any(|(_, setting)| SIZED_RESOURCES.contains(&setting.resource.as_str()));
    let has_rules = state.agent.is_split() || names_a_size && state.agent.stored_rules(&state.policies)?.is_some();
    match state.agent.member(name).filter(|_| groups.is_empty() && !has_rules) {
        Some(live) => patch(args, live, state),
        None => Ok((edit_rules(args, template, &groups, observed)?, Edit::Rules { groups })),
    }
}

fn patch(args: &SetResourcesArgs, live: &DaemonSet, state: &AgentState) -> Result<(Wanted, Edit)> {
    let edit = set_resources::plan(&kind::DAEMON_SET, &live.object, &args.wanted(), &[])?;
    let mut object = live.object.clone();
    json_patch::merge(&mut object, &edit.patch);
    let (patch, _) = template_patch(live, &object)?;
    let goal = Goal::Deliver(Delivery::OneSize(OneSize::Patched { patch, object }));
    let named = Some(named(args, &choose_containers(&live.object, &live.template.spec, &args.containers)?));
    Ok((Wanted { named, ..Wanted::new(Command::SetResources, state, goal) }, Edit::Patch(edit)))
}

fn edit_rules(
    args: &SetResourcesArgs,
    template: Option<&TemplateFile>,
    groups: &[String],
    Observed { agents: states, nodes, namespaces, .. }: &Observed,
) -> Result<Wanted> {
    let state @ AgentState { agent, policies, namespace, .. } = &states[0];
    let (stored, amounts) = (agent.stored_rules(policies)?, amounts(args)?);
    let rules = stored.clone().unwrap_or_default();
    let original = agent.original_daemon_set()?.ok_or_else(|| {
        problem(format!("the catch-all of {} is gone, and its rules with it", agent.name), "`apply -f` its manifest")
    })?;
    let eligible = nodes.nodes.iter().filter(|node| original.is_for(node));
    let of_nodes = eligible.filter_map(|node| rules.grouping.key_of(node)).map(|key| key.label());
    require_known(&agent.name, groups, of_nodes.chain(agent.members.iter().filter_map(|member| member.group())))?;

    let (source, names, containers) = match template {
        Some(template) => {
            let names = ContainerNames::default();
            let sized = rules.containers(None, &names).into_iter().map(|(name, _)| name);
            (AgentSource::Template(template), names, sized.take(1).collect())
        }
        None => (
            AgentSource::Installed(agent.clone()),
            original.container_names.clone(),
            choose_containers(&original.object, &original.template.spec, &args.containers)?,
        ),
    };
    let named = Some(named(args, &containers));
    let edit = GroupEdit { groups: Some(groups).filter(|groups| !groups.is_empty()), containers, amounts };
    // A policy has no DaemonSet for a group. An agent with one size for all is split as a whole.
    let only_groups = if policies.sizing().is_none() && rules.config.is_split() { groups } else { &[] };
    let (read, rules) = ((state, &*namespaces[namespace].daemon_sets), edit.apply_to(stored, &names)?.into());
    let choices = Choices { only_groups, may_lower_limits: args.group.consents.force, ..Choices::default() };
    let items = Renderer { rules: &rules, nodes: &nodes.nodes, choices }.render(found::one(source, read, &rules)?)?;
    let rendered = agents(&items).next().with_context(|| format!("the rules of {} skip it", agent.name))?;
    let warnings = rendered.delivery.daemon_sets().into_iter().flat_map(|split| &split.warnings);
    warnings.for_each(|warning| output::warn(about(&agent.name, warning)));
    let options = ApplyOptions {
        is_canary: !only_groups.is_empty(),
        joins_helm_release: true,
        guard: args.group.guard.wanted(),
        ..ApplyOptions::default()
    };
    Ok(Wanted { named, source: SizeSource::SetResources, ..Wanted::rendered(Command::SetResources, rendered, options) })
}

fn show_patch(edit: &set_resources::Plan, plans: &[Planned], view: View) -> Result<()> {
    match view {
        View::Data(format) => {
            let warnings = plans.iter().flat_map(|planned| planned.plan.risks.warnings.clone()).collect();
            format.print(&Items { items: [set_resources::Plan { warnings, patch: Value::Null, ..edit.clone() }] })
        }
        View::Page(_) if edit.changes.is_empty() => show::plans(plans, view),
        View::Page(page) => {
            show::edits(page, edit)?;
            plans.iter().try_for_each(|planned| page.statements(&show::pod_notes(&planned.plan)))
        }
    }
}

fn add_risks(wanted: &Wanted, edit: &Edit, Planned { plan, review }: &mut Planned) {
    let groups = match edit {
        Edit::Patch(edit) => return plan.risks.warnings.extend(edit.warnings.clone()),
        Edit::Rules { groups } => groups,
    };
    // The flags of this command take only quantities, so no warning may advise `keep`.
    review.keep_source = None;
    plan.risks.warnings.extend(review.warnings(true));
    let effects = side_effects::find(wanted.named.as_deref().unwrap_or_default(), groups, review, &plan.diff);
    if !effects.implied.is_empty() {
        plan.risks.warn(format!("{}: its stored rules also set {}", review.agent, some_of(effects.implied)));
    }
    let others = some_of(effects.unexpected);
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

fn named(args: &SetResourcesArgs, containers: &[String]) -> Vec<ResourceField> {
    let of_container = |name: &String| {
        let amount = |(side, setting): (_, &Setting)| ResourceField {
            container: name.clone(),
            side,
            resource: setting.resource.clone(),
        };
        settings(args).map(amount).collect::<Vec<_>>()
    };
    containers.iter().flat_map(of_container).collect()
}

fn amounts(args: &SetResourcesArgs) -> Result<Vec<NamedAmount<'_>>> {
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
