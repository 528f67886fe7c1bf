//! The harm that a pod's new size can do: now, and when the pod is next replaced.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::objects::loses_an_edit_to_the_catch_all;
use crate::calc::agent::installed::autoscalers;
use crate::calc::agent::plan::observed::Namespace;
use crate::calc::agent::plan::pod_change::{PodAction, PodChange};
use crate::calc::agent::plan::room::{MAKE_ROOM_HINT, requests, shortfall};
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks, lowered_limits};
use crate::error::hint;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::exact;
use crate::model::resources::{MEMORY, Resources};
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

/// The cluster autoscaler and Karpenter put these on a node that they are about to delete.
const LEAVING_TAINTS: [&str; 2] = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"];

pub const UNITS_HINT: &str = "check the amounts and their units: millicores are written like 250m";

pub fn check(plan: &Plan, nodes: &Snapshot, namespace: &Namespace, risks: &mut Risks) -> Result<()> {
    check_limits(plan, risks)?;
    check_pods_that_are_not_resized(plan, risks);
    check_tainted_nodes(plan, nodes, risks);
    let autoscaler =
        autoscalers::describe(&plan.diff.state.namespace, &plan.diff.state.agent, namespace.autoscalers.known());
    if let Some(autoscaler) = autoscaler.filter(|_| plan.changes_sizes()) {
        risks.require(Consent::Force, autoscaler, "set its updateMode to Off or delete it, or go ahead with --force");
    }
    Ok(())
}

fn check_limits(plan: &Plan, risks: &mut Risks) -> Result<()> {
    let (kills, mut lowered, mut killed) = (plan.diff.state.kills()?.memory_limits, BTreeSet::new(), BTreeSet::new());
    for change in plan.pods.iter().filter(|change| change.is_touched()) {
        let (running, mut limits) = (change.before.as_deref(), Vec::new());
        if let Some((running, new)) = running.zip(change.new_size()) {
            limits = lowered_limits(running, new);
        } else if let Some((old, new)) = change.next_before.as_deref().zip(change.new_next_size()) {
            // The next pod is no worse off if the running one has as little already.
            let against = |old: &PodSpec| lowered_limits(old, new);
            limits = running.filter(|_| !against(old).is_empty()).map_or_else(|| against(old), against);
        }
        let is_by_pod = matches!(change.action, PodAction::Resize | PodAction::Replace | PodAction::Skip);
        let name = if is_by_pod { change.name() } else { &change.daemon_set };
        lowered.extend(limits.iter().map(|limit| format!("{name} ({limit})")));
        for (container, hit) in kills.iter().filter(|_| !limits.is_empty()) {
            let limit = |spec: Option<&PodSpec>| spec?.container(container)?.resources.limit(MEMORY);
            let old = limit(running.or(change.next_before.as_deref())).unwrap_or(i64::MAX);
            if limit(change.new_size().or(change.new_next_size())).is_some_and(|new| new < old && new <= *hit) {
                killed.insert(format!("{container} at {}", exact(MEMORY, *hit)));
            }
        }
    }
    match plan.command {
        command if command.goes_back() && !killed.is_empty() => risks.require(
            Consent::Force,
            format!(
                "this lowers the memory limit of {}, and it has run out of memory before: {}",
                some_of(lowered),
                some_of(killed)
            ),
            match command {
                Command::Undo => "choose other sizes with --to-revision, or go ahead with --force",
                _ => "raise the limit in its manifest first, or go ahead with --force",
            },
        ),
        // Going back to the earlier size is what the user has asked for, unless an upgrade has replaced that.
        command if command.goes_back() && !lowered.is_empty() && !loses_an_edit_to_the_catch_all(&plan.diff) => {
            risks.warn(format!("this lowers the memory limit of {}", some_of(lowered)));
        }
        _ => risks.require_force_for_lower_limits(lowered),
    }
    Ok(())
}

fn check_pods_that_are_not_resized(plan: &Plan, risks: &mut Risks) {
    let mut skipped = BTreeMap::<String, Vec<String>>::new();
    for change in plan.pods_to(PodAction::Skip) {
        skipped.entry(plan.why_not_resized(change)).or_default().push(format!("\n  {}", change.place()));
    }
    for (reason, pods) in skipped {
        risks.warn(format!("cannot resize {}: {reason}{}", count(pods.len(), "pod"), pods.concat()));
    }
    // `restart` and a patch have warnings of their own.
    let is_said = plan.command == Command::Restart || plan.diff.daemon_sets.iter().any(|change| change.patch.is_some());
    if !is_said && plan.pods_to(PodAction::WhenDeleted).next().is_some() {
        risks.warn("the update strategy is OnDelete and stays so: running pods keep their size until deleted");
    }
    let replaced = plan.pods_to(PodAction::Replace).count();
    if replaced > 0 && plan.diff.strategy.is_on_delete() {
        risks.require(
            Consent::Force,
            format!("{} cannot be resized in place, and the update strategy is OnDelete", count(replaced, "pod")),
            "pass --force to have them deleted within the budget",
        );
    }
}

/// A running pod stays in spite of a NoSchedule taint, but a rollout deletes it and creates no other.
fn check_tainted_nodes(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    let (wanted, mut lost, mut kept, mut is_harmful) = (plan.diff.wanted_daemon_sets(), Vec::new(), Vec::new(), false);
    for change in plan.pods.iter().filter(|change| change.pod.is_some() && plan.diff.method.writes_template()) {
        let owner = wanted.iter().find(|daemon_set| daemon_set.name() == change.daemon_set);
        let Some((owner, node)) = owner.zip(nodes.node(&change.node)).filter(|(owner, node)| !owner.is_for(node))
        else {
            continue;
        };
        let rolls =
            plan.diff.daemon_sets.iter().any(|written| written.name() == owner.name() && written.restarts() > 0);
        if rolls {
            is_harmful |= node.taints.iter().all(|taint| !LEAVING_TAINTS.contains(&&*taint.key));
            lost.push(&node.name);
        } else if change.action == PodAction::Unchanged {
            kept.push(&node.name);
        }
    }
    let message = format!("the agent will not come back on {}: it does not tolerate a taint there", some_of(&lost));
    if is_harmful {
        let hint = "add a toleration or remove the taint, or go ahead with --force; `resize` restarts no pod";
        risks.require(Consent::Force, message, hint);
    } else if !lost.is_empty() {
        risks.warn(message);
    }
    if !kept.is_empty() && plan.changes_sizes() {
        risks.warn(format!("the pod on {} keeps its size: the agent does not tolerate a taint there", some_of(kept)));
    }
}

pub fn check_room(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    // Then a pod without room is skipped, and the next pod does not change.
    if !plan.diff.method.sizes_new_pods() {
        return;
    }
    let is_too_large = |change: &&PodChange| {
        let beyond = |node| shortfall(node, Resources::default(), &change.peak(requests).0);
        change.grows(requests) && nodes.node(&change.node).is_some_and(|node| !beyond(node).is_empty())
    };
    let mut on_nodes = plan.pods.iter().filter(|change| !change.node.is_empty()).peekable();
    if let Some(first) = on_nodes.peek().copied().filter(|_| on_nodes.all(|change| is_too_large(&change))) {
        let message = format!("a pod that requests {} fits on no node", first.peak(requests).0.pair());
        return risks.refuse(message, UNITS_HINT);
    }
    // A node that has no pod loses nothing, unless the one that it waits for grows or pushes others out.
    let loses = |change: &PodChange| change.is_bound() || change.next_before.is_some() && change.grows(requests);
    let harmful = |preempts: bool| {
        let changes = plan.pods.iter().filter(|change| preempts || loses(change));
        let misfits = changes.flat_map(|change| &change.misfit).filter(|misfit| misfit.preempts == preempts);
        some_of(misfits.map(|misfit| &misfit.node).collect::<BTreeSet<_>>())
    };
    for (nodes, harm) in [
        (harmful(true), "to fit, the agent would preempt other pods on"),
        (harmful(false), "the new size does not fit, so the agent's next pod would stay Pending on"),
    ] {
        if !nodes.is_empty() {
            risks.require(Consent::Force, format!("{harm} {nodes}"), room_hint(plan));
        }
    }
}

/// A higher limit reserves nothing, so it can end the kills while there is no room for a higher request.
fn room_hint(plan: &Plan) -> String {
    if plan.command != Command::Apply {
        return "make room there or choose a smaller size, or go ahead with --force".into();
    }
    let mut highest = BTreeMap::<&str, i64>::new();
    for change in &plan.pods {
        for container in change.after.lasting_containers() {
            let old =
                change.before.as_ref().and_then(|before| before.container(&container.name)?.resources.limit(MEMORY));
            if let Some((_, new)) = old.zip(container.resources.limit(MEMORY)).filter(|(old, new)| new > old) {
                highest.entry(&container.name).and_modify(|highest| *highest = new.max(*highest)).or_insert(new);
            }
        }
    }
    let via = if plan.diff.method.sizes_at_admission() { "--via=policy" } else { "--via=split" };
    let command = |(container, limit): (&str, i64)| {
        let limit = format!("--limits={MEMORY}={}", exact(MEMORY, limit));
        hint::for_agent("apply", plan.diff.state.id(), &[via, "-c", container, &limit]).to_string()
    };
    let ways = format!("{MAKE_ROOM_HINT}. You can also choose a smaller size, or go ahead with --force");
    match Vec::from_iter(highest.into_iter().filter(|_| !plan.diff.is_from_template).map(command)).join(" and ") {
        commands if commands.is_empty() => ways,
        commands => format!("{ways}. The limits alone need no room: {commands}"),
    }
}
