//! `set-resources --only-group`: write an amount into the agent's stored rules, and apply them to that group.

use anyhow::Result;

use super::change::AgentChange;
use super::input::{AgentInput, Manifest};
use super::planning::Planner;
use super::policies;
use super::preflight::Planned;
use super::read::{NamedAgent, read_named};
use crate::calc::agent::delivery::agents::RenderedAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::review::unnamed;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::edit::{GroupEdit, NamedAmount};
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::resolved::ContainerNames;
use crate::calc::inventory::set_resources::{Setting, choose_containers, suspect_cpu};
use crate::calc::risks::Consent;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::agent::{AgentName, WantedArgs};
use crate::cli::inventory::SetResourcesArgs;
use crate::error::problem;
use crate::files::template::TemplateFile;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

pub async fn run(args: &SetResourcesArgs, source: &Source) -> Result<Outcome> {
    let (group, amounts) = (&args.group, amounts(args)?);
    let template = group.template.as_ref().map(TemplateFile::read).transpose()?;
    let mode = Mode::begin(&args.change, source)?;
    let NamedAgent { agent, nodes, .. } = read_named(&AgentName { name: args.object.clone() }, source).await?;
    let policies = policies::read(source, source.namespace(), &agent.name).await?;
    let stored = agent.stored_rules(&policies)?;
    let rules = stored.clone().unwrap_or_default();
    let original =
        agent.original()?.map(|original| DaemonSet::new(original.manifest)).transpose()?.ok_or_else(|| {
            problem(
                format!("the catch-all of {} is gone, and its rules with it", agent.name),
                "`apply -f` its manifest",
            )
        })?;
    let of_nodes =
        nodes.nodes.iter().filter(|node| original.is_for(node)).filter_map(|node| rules.grouping.key_of(node));
    let known = of_nodes.map(|key| key.label()).chain(agent.members.iter().filter_map(|member| member.group()));
    require_known(&agent.name, &group.only_group, known)?;

    let (manifest, names, containers) = match template {
        Some(template) => {
            let names = ContainerNames::default();
            let sized = rules.containers(None, &names).into_iter().map(|(name, _)| name);
            (Manifest::Template(template), names, sized.take(1).collect())
        }
        None => (
            Manifest::Live(agent.name.clone()),
            original.pod_to_size().names.clone(),
            choose_containers(&original.object, &original.template.spec, &args.containers)?,
        ),
    };
    let edit = GroupEdit { groups: Some(&group.only_group), containers, amounts };
    let input = AgentInput { manifest: Some(manifest), rules: edit.apply_to(stored, &names)?.into() };
    // A policy has no DaemonSet for a group. An agent with one size for all is split as a whole.
    let is_by_group = policies.sizing().is_none() && rules.config.is_split();
    let wanted = WantedArgs {
        only_group: group.only_group.iter().filter(|_| is_by_group).cloned().collect(),
        ..Default::default()
    };
    let assess = |_: &RenderedAgent, planned: &mut Planned| {
        // The flags of this command take only quantities, so no warning may advise `keep`.
        planned.review.keep_source = None;
        planned.risks.warnings.extend(planned.review.warnings(true));
        let unnamed = unnamed::changes(&edit, &planned.review, &planned.plan.diff);
        if !unnamed.following.is_empty() {
            planned.risks.warn(format!("{}: its stored rules also set {}", agent.name, some_of(unnamed.following)));
        }
        let others = some_of(unnamed.surprising);
        if !others.is_empty() {
            let hint = "what runs differs from the stored manifest and rules, as after a canary; `diff` shows how. \
                `resize --exact` with the same flags changes only the running pods, and --force goes ahead";
            planned.risks.require(Consent::Force, format!("{}: this would also change {others}", agent.name), hint);
        }
    };
    let planner = Planner::for_change(source, mode, group.rollout.options());
    let (plans, nodes) = planner.plan_each(&wanted, &input, assess).await?;
    let consents = group.consents.given();
    let outcome = driver::run(&AgentChange::new(&plans, &nodes, &consents, group.rollout.timeout, mode), mode).await?;
    if outcome == Outcome::Done && !mode.is_dry_run() {
        output::note(format!(
            "The rules stored with {} now hold this. If a config file sizes it, add it there under `groups` too.",
            agent.name
        ));
    }
    Ok(outcome)
}

fn amounts(args: &SetResourcesArgs) -> Result<Vec<NamedAmount<'_>>> {
    let mut amounts = Vec::new();
    for (field, settings) in [("requests", &args.requests), ("limits", &args.limits)] {
        for Setting { resource, value } in settings {
            if !SIZED_RESOURCES.contains(&resource.as_str()) {
                let message = format!("a group has its own cpu and memory, but not its own {resource}");
                return Err(problem(message, "change the manifest, and `apply -f` it"));
            }
            let amount = value.map(|value| value.amount(resource));
            amount.and_then(|amount| suspect_cpu(resource, amount)).into_iter().for_each(output::warn);
            amounts.push(NamedAmount { field, resource, amount });
        }
    }
    Ok(amounts)
}
