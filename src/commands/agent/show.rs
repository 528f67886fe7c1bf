//! An agent's plan as a person reads it, on a terminal or in a pull request.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::preflight::Planned;
use super::report;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::plan::compare;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::steps::{Command, Plan};
use crate::calc::agent::review::{Review, group_of};
use crate::calc::mask::mask;
use crate::model::resources::{Requirements, Resources};
use crate::model::words::{count, some_of};
use crate::output;
use crate::output::diff::Difference;
use crate::output::page::{Page, View};
use crate::output::table::{Cell, Table};
use crate::output::{data, style};

pub fn plans(plans: &[Planned], view: View) -> Result<()> {
    let page = match view {
        View::Data(format) => return report::print(plans, format),
        View::Page(page) => page,
    };
    let shown = plans.iter().filter(|planned| {
        page == Page::Markdown || planned.plan.diff.has_work() || planned.plan.command == Command::Restart
    });
    for (index, planned) in shown.enumerate() {
        output::print(if index > 0 { "\n" } else { "" })?;
        match planned.plan.command {
            Command::Restart => restart(page, &planned.plan)?,
            Command::Remove => removal(page, &planned.plan.diff)?,
            Command::Apply | Command::Revert => sizes(page, planned)?,
        }
    }
    Ok(())
}

fn title(diff: &Diff) -> String {
    format!("Plan for {} in the namespace {}", diff.state.agent.name, diff.state.namespace)
}

fn sizes(page: Page, planned: &Planned) -> Result<()> {
    let Planned { plan, review, .. } = planned;
    page.title(style::PLAIN, &title(&plan.diff))?;
    if !plan.diff.has_work() {
        return page.paragraph(&["Nothing changes.".into()]);
    }
    let (mut shown, others) = review.containers();
    if shown.is_empty() {
        shown.extend(others.first());
    }
    for container in shown {
        page.heading(&format!("Container {container} (CPU/memory)"))?;
        page.table(table(review, container))?;
    }
    page.statements(&notes(planned))
}

fn table(review: &Review, container: &str) -> Table {
    let headers: &[&str] = match review.is_by_node {
        true => &["NODES", "ACTION", "PODS", "REQUESTS", "LIMITS"],
        false => &["GROUP", "ACTION", "NODES", "REQUESTS", "LIMITS", "RESTARTS"],
    };
    let mut table = Table::new(headers).dropping(&["RESTARTS", "ACTION"]).shortening(&headers[..1]);
    for transition in &review.transitions {
        let (before, Some(after)) = transition.of_container(container) else { continue };
        let more = if review.is_by_node && transition.nodes > 1 { ", ..." } else { "" };
        let colour = match transition.action {
            "create" => style::GOOD,
            "none" => style::FAINT,
            "cannot resize" => style::BAD,
            _ => style::CAUTION,
        };
        let [requests, limits] = old_and_new(before, after);
        let cells = [
            format!("{}{more}", transition.group).into(),
            Cell::styled(colour, transition.action),
            transition.nodes.to_string().into(),
            requests,
            limits,
            transition.restarts.to_string().into(),
        ];
        table.row(cells.into_iter().take(headers.len()));
    }
    table
}

/// The cells for requests and for limits, such as `100m/128Mi -> 158m/611Mi`. What stays is shown once.
pub fn old_and_new(before: Option<&Requirements>, after: &Requirements) -> [Cell; 2] {
    let cell =
        |old: Option<&Resources>, new: &Resources| match old.map(Resources::pair).filter(|old| *old != new.pair()) {
            Some(old) => Cell::styled(style::FAINT, format!("{old} -> ")).followed_by(new.pair().into()),
            None => new.pair().into(),
        };
    [cell(before.map(|old| &old.requests), &after.requests), cell(before.map(|old| &old.limits), &after.limits)]
}

pub fn total(review: &Review) -> String {
    format!("Whole pods on {}: {}.", count(review.nodes(), "node"), review.reservation().describe())
}

/// What else the plan does.
fn notes(Planned { plan, misfits, review, .. }: &Planned) -> Vec<String> {
    let (diff, state) = (&plan.diff, &plan.diff.state);
    let mut lines = Vec::from_iter(review.describe_containers());
    if review.nodes() > 0 {
        lines.push(total(review));
    }
    let deleted = diff.daemon_sets.iter().filter(|change| change.action == Action::Delete);
    let deleted = some_of(deleted.map(|change| group_of(change.object())));
    if !deleted.is_empty() {
        lines.push(format!("These groups are deleted: {deleted}."));
    }
    if diff.is_via_policy() {
        let daemon_sets = if diff.handover.is_some() {
            "The groups become one DaemonSet again"
        } else {
            "The DaemonSet stays as it is"
        };
        lines.push(format!("A policy sizes each new pod for its own node. {daemon_sets}."));
    } else if diff.policy.is_some() {
        lines.push("The policy that sizes each new pod is removed.".into());
    }
    if diff
        .policies
        .iter()
        .any(|change| Purpose::of(change.object()) == Some(Purpose::Guard) && change.action == Action::Create)
    {
        lines.push("A guard will refuse writes that would undo the split.".into());
    }
    for action in [Action::Create, Action::Update, Action::Delete] {
        let companions = diff.companions.iter().filter(|change| change.action == action);
        let references: Vec<String> = companions.map(ObjectChange::reference).collect();
        if !references.is_empty() {
            lines.push(format!("Also {}: {}.", action.past_tense(), references.join(", ")));
        }
    }
    let mut fields: BTreeSet<String> = diff.daemon_sets.iter().flat_map(ObjectChange::template_changes).collect();
    fields.retain(|field| !field.contains(".resources") && !field.starts_with("spec.affinity"));
    if !fields.is_empty() {
        lines.push(format!("The pod template also changes in {}.", some_of(fields)));
    }
    if let Some(run) = &state.run {
        lines.push(format!("An unfinished `{}` from {} is taken over.", run.command, run.started));
    }
    if diff.handover.is_some() {
        lines.push("Running pods are handed over to their new DaemonSet first, without stopping.".into());
    }
    lines.push(restart_summary(plan));
    lines.extend(misfits.iter().map(|misfit| format!("Does not fit: {misfit}.")));
    lines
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

fn restart(page: Page, plan: &Plan) -> Result<()> {
    page.markdown_title(&title(&plan.diff))?;
    output::line(format!("{}: {}", plan.diff.state.agent.name, restart_summary(plan)))
}

fn removal(page: Page, diff: &Diff) -> Result<()> {
    let (agent, namespace) = (&diff.state.agent, &diff.state.namespace);
    let pods = count(diff.state.pods.iter().filter(|pod| agent.has(pod)).count(), "pod");
    page.markdown_title(&title(diff))?;
    output::line(format!("This uninstalls {} from the namespace {namespace}, and stops {pods}:", agent.name))?;
    match page {
        Page::Terminal => diff.changes().try_for_each(|change| output::line(format!("  {}", change.reference()))),
        Page::Markdown => page.list(diff.changes().map(ObjectChange::reference)),
    }
}

/// Every group is made from one manifest, so the change to that manifest is what they all have in common.
/// Env values and arguments are masked, since more people can read a pull request than the cluster.
pub fn common_changes(plans: &[Planned]) -> Result<()> {
    let spec = |manifest: &Value| {
        let mut spec = compare::normalized(manifest)["spec"].take();
        mask(&mut spec);
        data::yaml(&spec)
    };
    for Diff { manifest, state, .. } in plans.iter().map(|planned| &planned.plan.diff).filter(|diff| diff.has_work()) {
        let Some((wanted, running)) = manifest.as_ref().zip(state.agent.original()?) else { continue };
        let (name, before, after) = (state.agent.name.clone(), spec(&running.manifest)?, spec(&wanted.object)?);
        if before != after {
            Page::Markdown.subtitle(&format!("The change to the manifest of {name}, common to its groups"))?;
            Page::Markdown.diff(&output::diff::lines(&Difference { name, before, after }))?;
        }
    }
    Ok(())
}
