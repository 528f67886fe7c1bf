//! An agent's plan as a person reads it, on a terminal or in a pull request.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::planning::Planned;
use super::report::{self, Others};
use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::plan::compare;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::operation::Operation;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::agent::review::{Review, group_of};
use crate::calc::inventory::set_resources;
use crate::calc::mask::mask;
use crate::calc::rebalance::{Move, WorkloadPlan};
use crate::model::group;
use crate::model::kind;
use crate::model::quantity::exact;
use crate::model::resources::{Requirements, Resources};
use crate::model::words::{count, length_of_time, some_of};
use crate::output;
use crate::output::diff::Difference;
use crate::output::page::{Page, View};
use crate::output::table::{Cell, Table};
use crate::output::{data, style};

const MOST_MISFITS: usize = 10;

pub fn plans(plans: &[Planned], view: View) -> Result<()> {
    run(plans, &Others::default(), view)
}

pub fn run(plans: &[Planned], others: &Others, view: View) -> Result<()> {
    let page = match view {
        View::Data(format) => return report::print(plans, others, format),
        View::Page(page) => page,
    };
    let shown = plans.iter().filter(|planned| {
        page == Page::Markdown
            || has_work(&planned.plan)
            || matches!(planned.plan.command, Command::Restart | Command::Resize)
    });
    for (index, planned) in shown.enumerate() {
        output::print(if index > 0 { "\n" } else { "" })?;
        match planned.plan.command {
            Command::Restart => restart(page, &planned.plan)?,
            Command::Remove => removal(page, &planned.plan.diff)?,
            Command::Resize => resizes(page, planned)?,
            Command::Apply | Command::Revert | Command::Undo | Command::SetResources => sizes(page, planned)?,
        }
    }
    moves(page, others.moves)
}

/// The evictions of `--make-room`.
pub fn moves(page: Page, plans: &[WorkloadPlan]) -> Result<()> {
    if plans.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(["NAMESPACE", "POD", "FROM", "TO"]).shortening(&["TO", "POD"]);
    for (plan, Move { pod, from, targets, .. }) in
        plans.iter().flat_map(|plan| plan.moves.iter().map(move |next| (plan, next)))
    {
        table.row([plan.namespace.as_str(), pod, from, &some_of(targets)]);
    }
    page.heading("These pods are evicted first, to make room")?;
    page.table(table)
}

pub fn has_work(plan: &Plan) -> bool {
    !plan.steps.is_empty() || plan.has_changes()
}

fn title(diff: &Diff) -> String {
    format!("Plan for {} in the namespace {}", diff.state.agent.name, diff.state.namespace)
}

fn sizes(page: Page, planned: &Planned) -> Result<()> {
    let Planned { plan, review, .. } = planned;
    page.title(style::PLAIN, &title(&plan.diff))?;
    if !has_work(plan) {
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
    let headers = ["GROUP", "ACTION", "NODES", "REQUESTS", "LIMITS", "RESTARTS"];
    let mut table = Table::new(headers).dropping(&["RESTARTS", "ACTION"]).shortening(&["GROUP"]);
    for transition in &review.transitions {
        let (before, Some(after)) = transition.of_container(container) else { continue };
        let colour = match transition.action {
            "create" => style::GOOD,
            "none" => style::FAINT,
            "cannot resize" => style::BAD,
            _ => style::CAUTION,
        };
        let [requests, limits] = old_and_new(before, after);
        table.row([
            Cell::from(&transition.group),
            Cell::styled(colour, transition.action),
            transition.nodes.to_string().into(),
            requests,
            limits,
            transition.restarts.to_string().into(),
        ]);
    }
    table
}

/// The cells for requests and for limits, such as `100m/128Mi -> 158m/611Mi`. What stays is shown once.
fn old_and_new(before: Option<&Requirements>, after: &Requirements) -> [Cell; 2] {
    let cell =
        |old: Option<&Resources>, new: &Resources| match old.map(Resources::pair).filter(|old| *old != new.pair()) {
            Some(old) => Cell::styled(style::FAINT, format!("{old} -> ")).followed_by(new.pair().into()),
            None => new.pair().into(),
        };
    [cell(before.map(|old| &old.requests), &after.requests), cell(before.map(|old| &old.limits), &after.limits)]
}

fn total(review: &Review) -> String {
    format!("Whole pods on {}: {}.", count(review.nodes(), "node"), review.reservation().describe())
}

/// What else the plan does, as its operations say.
fn notes(Planned { plan, review }: &Planned) -> Vec<String> {
    let changes = |action: Action| {
        let changes = plan.operations().flat_map(Operation::completes).map(|change| &**change);
        changes.filter(move |change| change.action == action)
    };
    let is_daemon_set = |change: &&ObjectChange| change.kind == kind::DAEMON_SET;
    let hands_over = plan.operations().any(|operation| matches!(operation, Operation::StoreJournal(_)));
    let mut lines = Vec::from_iter(review.describe_containers());
    if review.nodes() > 0 {
        lines.push(total(review));
    }
    let deleted = some_of(
        changes(Action::Delete).filter(is_daemon_set).map(|change| group_of(change.object())).collect::<BTreeSet<_>>(),
    );
    if !deleted.is_empty() {
        lines.push(format!("These groups are deleted: {deleted}."));
    }
    if plan.operations().any(|operation| matches!(operation, Operation::WaitForPolicy)) {
        let daemon_sets =
            if hands_over { "The groups become one DaemonSet again" } else { "The DaemonSet stays as it is" };
        lines.push(match plan.diff.method {
            Method::Policy => format!("A policy sizes each new pod for its own node. {daemon_sets}."),
            Method::OneSize | Method::Split | Method::InPlace => {
                "The policy that sizes each new pod is removed.".into()
            }
        });
    }
    if changes(Action::Create).any(|change| Purpose::of(change.object()) == Some(Purpose::Guard)) {
        lines.push("A guard will refuse writes that would undo the split.".into());
    }
    for action in [Action::Create, Action::Update, Action::Delete] {
        let companions =
            changes(action).filter(|change| !is_daemon_set(change) && Purpose::of(change.object()).is_none());
        let references: Vec<String> = companions.map(ObjectChange::reference).collect();
        if !references.is_empty() {
            lines.push(format!("Also {}: {}.", action.past_tense(), references.join(", ")));
        }
    }
    let written = changes(Action::Update).chain(changes(Action::Recreate)).filter(is_daemon_set);
    let mut fields: BTreeSet<String> = written.flat_map(ObjectChange::template_changes).collect();
    fields.retain(|field| !field.contains(".resources") && !field.starts_with("spec.affinity"));
    if !fields.is_empty() {
        lines.push(format!("The pod template also changes in {}.", some_of(fields)));
    }
    if let Some(run) = &plan.diff.state.run {
        lines.push(format!("An unfinished `{}` from {} is taken over.", run.command, run.started));
    }
    if hands_over {
        lines.push("Running pods are handed over to their new DaemonSet first, without stopping.".into());
    }
    lines.extend(review.overhead.iter().cloned());
    lines.extend(pod_notes(plan));
    lines
}

/// Says which pods restart, and which do not fit.
pub fn pod_notes(plan: &Plan) -> Vec<String> {
    let mut reasons = BTreeMap::<&str, usize>::new();
    plan.pods_to(PodAction::Replace).for_each(|change| *reasons.entry(change.reason()).or_default() += 1);
    let replaced =
        reasons.iter().map(|(reason, pods)| format!("{} cannot be resized in place: {reason}.", count(*pods, "pod")));
    let mut misfits = plan.pods.iter().flat_map(|change| &change.misfit);
    let mut lines: Vec<String> = replaced.chain(canaries(plan)).chain([restart_summary(plan)]).collect();
    lines.extend(misfits.by_ref().take(MOST_MISFITS).map(|misfit| format!("Does not fit: {misfit}.")));
    let more = Some(misfits.count()).filter(|more| *more > 0);
    lines.extend(
        more.map(|more| format!("It does not fit on {} either; -o json lists all.", count(more, "other node"))),
    );
    lines
}

fn canaries(Plan { proof, options, .. }: &Plan) -> Option<String> {
    let (nodes, time) = (some_of(&proof.canaries), length_of_time(options.verify.as_secs_f64() / 3600.0));
    (!nodes.is_empty()).then(|| format!("Lower limits are watched for {time} first, on {nodes}."))
}

fn restart_summary(plan: &Plan) -> String {
    let (restarts, budget) = (plan.restarts(), plan.budget());
    let pods = format!("{} will restart", count(restarts, "pod"));
    if restarts == 0 {
        "No pod will restart.".into()
    } else if plan.options.parallel && plan.pods_to(PodAction::Replace).count() < restarts {
        format!("{pods}, in all groups at once.")
    } else if budget.surges {
        format!("{pods}, {} at a time; each new pod starts beside the old one.", budget.pods)
    } else {
        format!("{pods}, with at most {} without an agent at a time.", count(budget.pods, "node"))
    }
}

fn resizes(page: Page, Planned { plan, review }: &Planned) -> Result<()> {
    page.markdown_title(&title(&plan.diff))?;
    let [resized, right, skipped] =
        [PodAction::Resize, PodAction::Unchanged, PodAction::Skip].map(|action| plan.pods_to(action).count());
    let summary = format!("{} to resize in place, {right} right already, {skipped} skipped.", count(resized, "pod"));
    if resized == 0 {
        return output::line(summary);
    }
    let mut table = Table::new(["POD", "NODE", "REQUESTS", "LIMITS"]).dropping(&["POD"]).shortening(&["NODE"]);
    for change in plan.pods_to(PodAction::Resize) {
        let [before, after] = change.totals();
        table.row(
            [Cell::from(change.name()), Cell::from(&change.node)].into_iter().chain(old_and_new(Some(&before), &after)),
        );
    }
    page.table(table)?;
    let notes = review.describe_containers().into_iter().chain([total(review)]).chain(review.overhead.clone());
    page.statements(&Vec::from_iter(notes.chain(canaries(plan)).chain([summary])))
}

/// The table of `set-resources`, for any workload.
pub fn edits(page: Page, plan: &set_resources::Plan) -> Result<()> {
    let reference = group::reference(&plan.api_version, &plan.kind, &plan.name);
    page.markdown_title(&format!("Plan for {reference} in the namespace {}", plan.namespace))?;
    let mut table = Table::new(["CONTAINER", "FIELD", "FROM", "TO"]).shortening(&["CONTAINER", "FIELD"]);
    for edit in &plan.changes {
        let resource = edit.resource.as_deref();
        let spelled =
            |amount: Option<i64>| amount.map_or("<none>".into(), |amount| exact(resource.unwrap_or(""), amount));
        table.row([
            Cell::from(edit.container.as_deref().unwrap_or("-")),
            resource.map_or(edit.field.into(), |resource| format!("{}.{resource}", edit.field)).into(),
            spelled(edit.from).into(),
            Cell::styled(style::ACCENT, spelled(edit.to)),
        ]);
    }
    page.table(table)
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
    for Diff { manifest, state, method, .. } in
        plans.iter().filter(|planned| has_work(&planned.plan)).map(|planned| &planned.plan.diff)
    {
        let Some((wanted, running)) =
            manifest.as_ref().filter(|_| method.writes_template()).zip(state.agent.original()?)
        else {
            continue;
        };
        let (name, before, after) = (state.agent.name.clone(), spec(&running.manifest)?, spec(&wanted.object)?);
        if before != after {
            Page::Markdown.subtitle(&format!("The change to the manifest of {name}, common to its groups"))?;
            Page::Markdown.diff(&output::diff::lines(&Difference { name, before, after }))?;
        }
    }
    Ok(())
}
