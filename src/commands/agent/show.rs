//! Prints an agent's plan, as text or as data.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::preflight::Planned;
use crate::calc::agent::policies::Purpose;
use crate::calc::agent::record::{AGENT_LABEL, GROUP_LABEL};
use crate::calc::resize::{self, Resize};
use crate::calc::risks::Obstacle;
use crate::calc::rollout::diff::Diff;
use crate::calc::rollout::fit::Misfit;
use crate::calc::rollout::object_change::{Action, ObjectChange};
use crate::calc::rollout::plan::{Command, Plan};
use crate::calc::rollout::policy_change::PolicyChange;
use crate::calc::sizing::amount::SIZED_RESOURCES;
use crate::calc::sizing::config::Via;
use crate::model::object::Json;
use crate::model::resources::{Requirements, as_amounts};
use crate::model::words::{count, some_of};
use crate::output::data::{DataFormat, Items};
use crate::output::table::{Cell, Table};
use crate::output::{self, style};

/// What `diff`, `apply` and `revert` print with `-o`.
#[derive(Serialize)]
struct Report<'a> {
    items: Vec<ObjectItem<'a>>,
    agents: Vec<AgentItem<'a>>,
}

#[derive(Serialize)]
struct ObjectItem<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    agent: &'a str,
    group: Option<&'a str>,
    action: Action,
    nodes: Option<usize>,
    restarts: usize,
    #[serde(flatten, serialize_with = "as_amounts")]
    size: Requirements,
    /// The fields of the pod template that change.
    changes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentItem<'a> {
    name: &'a str,
    namespace: &'a str,
    via: Via,
    /// Under a policy, and when one is removed: what each running pod has and should have.
    pods: &'a [Resize],
    handover: bool,
    restarts: usize,
    max_unavailable: usize,
    misfits: &'a [Misfit],
    warnings: &'a [String],
    obstacles: &'a [Obstacle],
    /// What the run would do, in order and in words.
    operations: Vec<String>,
}

#[derive(Serialize)]
struct RestartItem<'a> {
    name: &'a str,
    namespace: &'a str,
    restarts: usize,
}

#[derive(Serialize)]
struct RemoveItem<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    action: Action,
}

pub fn plans(plans: &[Planned], format: Option<DataFormat>) -> Result<()> {
    match (plans, format) {
        ([Planned { plan, .. }], _) if plan.command == Command::Restart => restart(plan, format),
        ([Planned { plan, .. }], _) if plan.command == Command::Remove => removal(&plan.diff, format),
        (_, Some(format)) => format.print(&report(plans)),
        (_, None) => plans.iter().filter(|planned| planned.plan.diff.has_work()).try_for_each(table),
    }
}

/// The sum over the containers that the plan sizes. If it sizes none, this is the default container's.
fn size(change: &ObjectChange, diff: &Diff) -> Option<Requirements> {
    let pod = change.wanted_daemon_set()?.pod_to_size();
    let sizes = diff.daemon_sets.iter().flat_map(|change| &change.rendered).flat_map(|rendered| &rendered.sizes);
    let names: BTreeSet<&str> = sizes.map(|size| size.container.as_str()).collect();
    let mut containers: Vec<_> = names.into_iter().filter_map(|name| pod.spec.container(name)).collect();
    if containers.is_empty() {
        containers.extend(pod.spec.container(pod.default_container));
    }
    Some(Requirements::sum(containers.iter().map(|container| &container.resources)))
}

fn report(plans: &[Planned]) -> Report<'_> {
    let mut report = Report { items: Vec::new(), agents: Vec::new() };
    for Planned { plan, risks, misfits, .. } in plans {
        let diff = &plan.diff;
        let (agent, namespace) = (diff.state.agent.name.as_str(), diff.state.namespace.as_str());
        report.items.extend(diff.changes().map(|change| ObjectItem {
            kind: &change.kind.name,
            name: change.name(),
            namespace,
            agent,
            group: change.object().label(GROUP_LABEL),
            action: change.action,
            nodes: change.rendered.as_ref().map(|rendered| rendered.nodes.len()),
            restarts: change.restarts,
            size: size(change, diff).unwrap_or_default(),
            changes: change.template_changes(),
        }));
        report.agents.push(AgentItem {
            name: agent,
            namespace,
            via: if diff.is_via_policy() { Via::Policy } else { Via::Split },
            pods: diff.policy.as_ref().map_or(&[], |policy| &policy.resizes),
            handover: diff.handover.is_some(),
            restarts: diff.restarts(),
            max_unavailable: plan.budget().max_unavailable(),
            misfits,
            warnings: &risks.warnings,
            obstacles: &risks.obstacles,
            operations: plan.steps.iter().map(|step| step.operation.to_string()).collect(),
        });
    }
    report
}

fn table(Planned { plan, misfits, .. }: &Planned) -> Result<()> {
    let (diff, state) = (&plan.diff, &plan.diff.state);
    output::line(format!(
        "Plan for {} in the namespace {} (sizes are CPU/memory):",
        state.agent.name, state.namespace
    ))?;
    match &diff.policy {
        Some(policy) if diff.is_via_policy() || diff.changed_daemon_sets().next().is_none() => {
            sizes_of_pods(policy, diff)?
        }
        _ => sizes_of_groups(diff)?,
    }
    output::line("")?;
    notes(plan, misfits)
}

/// One row for all the pods that go from the same size to the same size.
fn sizes_of_pods(policy: &PolicyChange, diff: &Diff) -> Result<()> {
    let mut rows = BTreeMap::<_, Vec<&Resize>>::new();
    for resize in &policy.resizes {
        let order = SIZED_RESOURCES.map(|resource| resize.after.requests.amount(resource));
        let action = match resize.action {
            _ if diff.restarts() > 0 => "restart",
            resize::Action::Resize => "resize",
            resize::Action::Skip => "cannot resize",
            resize::Action::Unchanged => "none",
        };
        let sizes =
            [&resize.after.requests, &resize.after.limits, &resize.before.requests].map(|amounts| amounts.pair());
        rows.entry((order, sizes, action)).or_default().push(resize);
    }
    let mut table = Table::new(["PODS", "ACTION", "REQUESTS", "LIMITS", "BEFORE", "NODES"]);
    for ((_, [requests, limits, before], action), pods) in rows {
        let nodes = format!("{}{}", pods[0].node, if pods.len() > 1 { ", ..." } else { "" });
        table.row([pods.len().to_string(), action.to_owned(), requests, limits, before, nodes]);
    }
    table.fit_terminal([5].into_iter());
    table.print()
}

fn sizes_of_groups(diff: &Diff) -> Result<()> {
    let mut table = Table::new(["GROUP", "ACTION", "NODES", "REQUESTS", "LIMITS", "RESTARTS"]);
    for change in &diff.daemon_sets {
        let figures = match size(change, diff) {
            Some(size) => [
                change.nodes().len().to_string(),
                size.requests.pair(),
                size.limits.pair(),
                change.restarts.to_string(),
            ],
            None => ["-"; 4].map(str::to_owned),
        };
        table.row([group_of(change).into(), action_cell(change.action)].into_iter().chain(figures.map(Cell::from)));
    }
    table.print()
}

/// What else the plan does.
fn notes(plan: &Plan, misfits: &[Misfit]) -> Result<()> {
    let (diff, state) = (&plan.diff, &plan.diff.state);
    if diff.is_via_policy() {
        let daemon_sets = if diff.handover.is_some() {
            "The groups become one DaemonSet again"
        } else {
            "The DaemonSet stays as it is"
        };
        output::line(format!("A policy sizes each new pod for its own node. {daemon_sets}."))?;
    } else if diff.policy.is_some() {
        output::line("The policy that sizes each new pod is removed.")?;
    }
    if diff
        .policies
        .iter()
        .any(|change| Purpose::of(change.object()) == Some(Purpose::Guard) && change.action == Action::Create)
    {
        output::line("A guard will refuse writes that would undo the split.")?;
    }
    for action in [Action::Create, Action::Update, Action::Delete] {
        let companions = diff.companions.iter().filter(|change| change.action == action);
        let references: Vec<String> = companions.map(ObjectChange::reference).collect();
        if !references.is_empty() {
            output::line(format!("Also {}: {}.", action.past_tense(), references.join(", ")))?;
        }
    }
    let mut fields: BTreeSet<String> = diff.daemon_sets.iter().flat_map(ObjectChange::template_changes).collect();
    fields.retain(|field| !field.contains(".resources") && !field.starts_with("spec.affinity"));
    if !fields.is_empty() {
        output::line(format!("The pod template also changes in {}.", some_of(fields)))?;
    }
    if let Some(run) = &state.run {
        output::line(format!("An unfinished `{}` from {} is taken over.", run.command, run.started))?;
    }
    if diff.handover.is_some() {
        output::line("Running pods are handed over to their new DaemonSet first, without stopping.")?;
    }
    output::line(restart_summary(plan))?;
    misfits.iter().try_for_each(|misfit| output::line(format!("Does not fit: {misfit}.")))
}

/// The name that `groups` shows and `--only-group` takes. A DaemonSet that is not split goes by its own name.
fn group_of(change: &ObjectChange) -> &str {
    let object = change.object();
    object.label(GROUP_LABEL).or(object.label(AGENT_LABEL).and(Some("(catch-all)"))).unwrap_or(change.name())
}

fn action_cell(action: Action) -> Cell {
    match action {
        Action::Create => Cell::styled(style::GOOD, "create"),
        Action::Update | Action::Restart => Cell::styled(style::CAUTION, "update"),
        Action::Recreate => Cell::styled(style::CAUTION, "recreate"),
        Action::Delete => Cell::styled(style::BAD, "delete"),
        Action::Unchanged => Cell::styled(style::FAINT, "none"),
    }
}

fn restart_summary(plan: &Plan) -> String {
    let (restarts, budget) = (plan.diff.restarts(), plan.budget());
    let pods = format!("{} will restart", count(restarts, "pod"));
    if restarts == 0 {
        "No pod will restart.".into()
    } else if plan.options.parallel {
        format!("{pods}, in all groups at once.")
    } else if budget.surges {
        format!("{pods}, {} at a time; each new pod starts beside the old one.", budget.pods)
    } else {
        format!("{pods}, with at most {} without an agent at a time.", count(budget.pods, "node"))
    }
}

fn restart(plan: &Plan, format: Option<DataFormat>) -> Result<()> {
    let Diff { state, daemon_sets, .. } = &plan.diff;
    let Some(format) = format else { return output::line(format!("{}: {}", state.agent.name, restart_summary(plan))) };
    let namespace = &state.namespace;
    let items =
        daemon_sets.iter().map(|change| RestartItem { name: change.name(), namespace, restarts: change.restarts });
    format.print(&Items { items: items.collect::<Vec<_>>() })
}

fn removal(diff: &Diff, format: Option<DataFormat>) -> Result<()> {
    let (agent, namespace) = (&diff.state.agent, &diff.state.namespace);
    if let Some(format) = format {
        let items = diff.changes().map(|change| RemoveItem {
            kind: &change.kind.name,
            name: change.name(),
            namespace,
            action: change.action,
        });
        return format.print(&Items { items: items.collect::<Vec<_>>() });
    }
    let pods = count(diff.state.pods.iter().filter(|pod| agent.has(pod)).count(), "pod");
    output::line(format!("This uninstalls {} from the namespace {namespace}, and stops {pods}:", agent.name))?;
    diff.changes().try_for_each(|change| output::line(format!("  {}", change.reference())))
}
