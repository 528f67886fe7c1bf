//! Plans, for the eye and as data.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::planning::Planned;
use crate::calc::agent::plan::Plan;
use crate::calc::agent::record::{AGENT_LABEL, GROUP_LABEL};
use crate::calc::agent::risks::{Consent, Obstacle, Risks};
use crate::calc::agent::sizing::Subject;
use crate::calc::agent::step::{Action, Step};
use crate::change::mode::Change;
use crate::error::problem;
use crate::model::object::Json;
use crate::model::quantity::exact;
use crate::model::resources::{CPU, MEMORY, Requirements, Resources, ToAmounts};
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};
use crate::output::data::DataFormat;
use crate::output::table::{Cell, Table};
use crate::output::{self, style};

/// `158m/611Mi`, with `-` for what is not set.
pub fn pair(resources: &Resources) -> String {
    let spelled =
        |resource| resources.get(resource).map_or("-".into(), |amount| exact(resource, amount.amount(resource)));
    format!("{}/{}", spelled(CPU), spelled(MEMORY))
}

/// Of the sized containers together; of the default container where none is sized.
fn size(step: &Step, plan: &Plan) -> Option<Requirements> {
    let daemon_set = &step.part.as_ref()?.daemon_set;
    let Subject::Pod { spec, default_container } = daemon_set.subject() else { return None };
    let sized = plan.daemon_sets.iter().flat_map(|step| &step.part).flat_map(|part| &part.sizes);
    let mut containers: Vec<_> = sized
        .map(|size| size.container.as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(|name| spec.container(name))
        .collect();
    if containers.is_empty() {
        containers.extend(spec.container(default_container));
    }
    Some(Requirements::sum(containers.iter().map(|container| &container.resources)))
}

pub fn result_word(action: Action) -> &'static str {
    match action {
        Action::Create => "created",
        Action::Update | Action::Recreate => "configured",
        Action::Delete => "deleted",
        Action::Unchanged => "unchanged",
    }
}

/// As `groups` and `--only-group` name it. A DaemonSet that is not split goes by its own name.
fn group_of(step: &Step) -> &str {
    let object = step.object();
    object.label(GROUP_LABEL).or(object.label(AGENT_LABEL).and(Some("(catch-all)"))).unwrap_or(step.name())
}

fn action_cell(action: Action) -> Cell {
    match action {
        Action::Create => Cell::styled(style::GOOD, "create"),
        Action::Update => Cell::styled(style::CAUTION, "update"),
        Action::Recreate => Cell::styled(style::CAUTION, "recreate"),
        Action::Delete => Cell::styled(style::BAD, "delete"),
        Action::Unchanged => Cell::styled(style::FAINT, "none"),
    }
}

pub fn as_data(plans: &[Planned], nodes: &Snapshot, format: DataFormat) -> Result<()> {
    let item = |plan: &Plan, step: &Step| {
        let size = size(step, plan).unwrap_or_default();
        json!({
            "kind": step.kind.name, "name": step.name(), "namespace": plan.state.namespace, "agent": plan.state.family.agent,
            "group": step.object().label(GROUP_LABEL),
            "action": step.action, "nodes": step.part.as_ref().map(|part| part.nodes.len()), "restarts": step.restarts,
            "requests": size.requests.to_amounts(), "limits": size.limits.to_amounts(), "changes": step.template_changes(),
        })
    };
    let agent = |Planned { plan, risks, misfits }: &Planned| {
        json!({
            "name": plan.state.family.agent, "namespace": plan.state.namespace, "handover": plan.handover.is_some(),
            "restarts": plan.restarts(), "maxUnavailable": plan.budget(nodes),
            "misfits": misfits, "warnings": risks.warnings, "obstacles": risks.obstacles,
        })
    };
    let items: Vec<Value> = plans.iter().flat_map(|own| own.plan.steps().map(|step| item(&own.plan, step))).collect();
    format.print(&json!({"items": items, "agents": plans.iter().map(agent).collect::<Vec<_>>()}))
}

pub fn as_text(Planned { plan, misfits, .. }: &Planned, nodes: &Snapshot, parallel: bool) -> Result<()> {
    output::line(format!(
        "Plan for {} in the namespace {} (sizes are CPU/memory):",
        plan.state.family.agent, plan.state.namespace
    ))?;
    let mut table = Table::new(["GROUP", "ACTION", "NODES", "REQUESTS", "LIMITS", "RESTARTS"]);
    for step in &plan.daemon_sets {
        let figures = step.part.as_ref().zip(size(step, plan)).map(|(part, size)| {
            [part.nodes.len().to_string(), pair(&size.requests), pair(&size.limits), step.restarts.to_string()]
        });
        let figures = figures.unwrap_or(["-"; 4].map(str::to_owned)).map(Cell::from);
        table.row([group_of(step).into(), action_cell(step.action)].into_iter().chain(figures));
    }
    table.print()?;
    let mut notes = Vec::new();
    for action in [Action::Create, Action::Update, Action::Delete] {
        let names: Vec<String> =
            plan.companions.iter().filter(|step| step.action == action).map(Step::reference).collect();
        notes.extend((!names.is_empty()).then(|| format!("Also {}: {}.", result_word(action), names.join(", "))));
    }
    let changed: BTreeSet<String> = plan.daemon_sets.iter().flat_map(Step::template_changes).collect();
    let beyond_size: Vec<_> =
        changed.iter().filter(|field| !field.contains(".resources") && !field.starts_with("spec.affinity")).collect();
    notes.extend(
        (!beyond_size.is_empty()).then(|| format!("The pod template also changes in {}.", some_of(beyond_size))),
    );
    notes.extend(
        plan.state
            .run
            .iter()
            .map(|run| format!("An unfinished `{}` from {} is taken over.", run.operation, run.started)),
    );
    notes.extend(
        plan.handover
            .iter()
            .map(|_| "Running pods are handed over to their new DaemonSet first, without stopping.".into()),
    );
    notes.push(restart_summary(plan.restarts(), plan.budget(nodes), parallel));
    notes.extend(misfits.iter().map(|misfit| format!("Does not fit: {misfit}.")));
    output::line("")?;
    notes.iter().try_for_each(output::line)
}

pub fn restart_summary(restarts: usize, budget: usize, parallel: bool) -> String {
    let pods = format!("{} will restart", count(restarts, "pod"));
    match (restarts, budget) {
        (0, _) => "No pod will restart.".into(),
        _ if parallel => format!("{pods}, in all groups at once."),
        (_, 0) => format!("{pods}, group by group; each new pod starts beside the old one."),
        _ => format!("{pods}, group by group; at most {} without an agent at a time.", count(budget, "node")),
    }
}

/// Tells of the risks, and fails if one lacks the user's consent. A client dry run only tells.
pub fn require_consent<'a>(
    risks: impl IntoIterator<Item = &'a Risks>,
    given: &[(Consent, bool)],
    change: &Change,
) -> Result<()> {
    let mut standing: Vec<&Obstacle> = Vec::new();
    for risks in risks {
        risks.warnings.iter().for_each(output::warn);
        for obstacle in &risks.obstacles {
            match obstacle.flag {
                Some(flag) if given.contains(&(flag, true)) => output::warn(&obstacle.message),
                Some(flag) if change.checker().is_none() => output::warn(format!(
                    "{}, which needs {}",
                    obstacle.message,
                    json!(flag).as_str().unwrap_or_default()
                )),
                _ => standing.push(obstacle),
            }
        }
    }
    let Some((last, others)) = standing.split_last() else { return Ok(()) };
    others.iter().for_each(|obstacle| output::error(&problem(&obstacle.message, &obstacle.hint)));
    Err(problem(format!("{}; nothing was changed", last.message), &last.hint))
}
