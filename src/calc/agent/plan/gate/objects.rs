//! What is risky about writing an agent's DaemonSets: other tools' objects and edits, lost nodes, and the budget.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::calc::agent::delivery::policy::advice;
use crate::calc::agent::installed::agent::Member;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAME_FINALIZER, NAMESPACE_LABEL};
use crate::calc::agent::installed::{digest, managers, names};
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::handover;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::observed::Namespace;
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::replacement::{self, ReplaceBy};
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::model::node::Node;
use crate::model::object::{Json, controller, decode};
use crate::model::selector::{Labels, Selector};
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

pub fn check(plan: &Plan, nodes: &Snapshot, namespace: &Namespace, all_risks: &mut Risks) {
    let (diff, mut risks) = (&plan.diff, Risks::default());
    if let Some(last) = diff.wanted_daemon_sets().last().filter(|_| diff.method.sizes_new_pods()) {
        risks.warnings.extend(surge_cannot_finish(last, &diff.state.agent.name));
    }
    match plan.command {
        Command::Apply | Command::Revert | Command::Undo | Command::Resize | Command::SetResources => {
            check_kept_companions(plan, &mut risks);
            check_names(diff, &namespace.daemon_sets, &mut risks);
            check_handover(diff, nodes, namespace.daemon_sets.iter().chain(namespace.adopters.known()), &mut risks);
            check_managers(plan, nodes, &mut risks);
            for change in diff.changes() {
                check_object(change, diff, &mut risks);
            }
            check_coverage(diff, nodes, &mut risks);
            if plan.command == Command::Undo {
                check_images(diff, nodes, &mut risks);
            }
            if plan.command == Command::Revert && !loses_an_edit_to_the_catch_all(diff) {
                // Going back undoes edits to groups by its nature.
                let is_expected = |consent| matches!(consent, Some(Consent::Force | Consent::ForceConflicts));
                let expected = risks.obstacles.extract_if(.., |obstacle| is_expected(obstacle.flag));
                risks.warnings.extend(expected.map(|obstacle| obstacle.message));
            }
        }
        Command::Restart => check_restart(diff, &mut risks),
        Command::Remove => check_managers(plan, nodes, &mut risks),
    }
    check_budget(plan, nodes, &mut risks);
    all_risks.extend(risks);
}

fn check_kept_companions(plan: &Plan, risks: &mut Risks) {
    let kept = some_of(&plan.diff.kept_companions);
    match plan.command {
        _ if kept.is_empty() => {}
        Command::Revert => {
            risks.warn(format!("the template's shared objects stay, since the agent may need them: {kept}"))
        }
        _ => risks.warn(format!("the template no longer renders {kept}; --prune deletes what is left over")),
    }
}

/// An object that has a wanted name and is not the agent's is never overwritten.
pub fn check_names(diff: &Diff, neighbours: &[Value], risks: &mut Risks) {
    let agent = &diff.state.agent;
    let new_holder =
        diff.handover.as_ref().filter(|_| agent.journal.is_none()).map(|handover| handover.journal_holder.name());
    let new_names =
        diff.daemon_sets.iter().filter(|change| change.live.is_none()).map(ObjectChange::name).chain(new_holder);
    let taken = new_names
        .filter_map(|name| neighbours.iter().find(|other| other.kind() == "DaemonSet" && other.name() == name));
    let label = names::agent_label(&agent.name);
    let is_ours = |live: &Value| {
        live.label(AGENT_LABEL) == Some(&label) && live.label(NAMESPACE_LABEL) == Some(&diff.state.namespace)
    };
    let foreign = diff.companions.iter().filter_map(|change| change.live.as_ref()).filter(|live| !is_ours(live));
    for other in taken.chain(foreign) {
        let message = format!("{} exists and is not part of {}", other.reference(), agent.name);
        risks.refuse(message, "it is never overwritten: delete or rename it, or rename the agent");
    }
}

/// Refuses a handover in which a DaemonSet could not be replaced, or its pods could be taken by a stranger.
/// `neighbours` are the pod controllers of the namespace.
pub fn check_handover<'a>(
    diff: &Diff,
    nodes: &Snapshot,
    neighbours: impl IntoIterator<Item = &'a Value>,
    risks: &mut Risks,
) {
    let agent = &diff.state.agent;
    if diff.handover.is_none() {
        return;
    }
    for member in agent.members.iter().filter(|member| diff.orphans(member.name())) {
        let foreign = some_of(member.finalizers().filter(|name| ![NAME_FINALIZER, "orphan"].contains(name)));
        if !foreign.is_empty() {
            risks.refuse(
                format!(
                    "{} must be deleted and created again, and the finalizer {foreign} would keep it Terminating",
                    member.name()
                ),
                "have the finalizer's owner remove it, and add it again afterwards",
            );
        }
    }
    let wanted = diff.wanted_daemon_sets();
    let mut freed_labels: BTreeSet<Labels> = BTreeSet::new();
    for pod in diff.state.pods.iter().filter(|pod| agent.has(pod)) {
        if pod.controller().is_none_or(|owner| diff.orphans(&owner.name)) {
            freed_labels.insert((*pod.labels).clone());
            freed_labels.extend(
                handover::next_owner(pod, &wanted, nodes).map(|(_, changes)| handover::relabelled(pod, &changes)),
            );
        }
    }
    let is_ours = |other: &Value| {
        other.kind() == "DaemonSet"
            && (agent.member(other.name()).is_some() || other.name() == names::journal_holder(&agent.name))
    };
    for other in neighbours.into_iter().filter(|other| !is_ours(other)) {
        if pod_selector(other).is_some_and(|selector| freed_labels.iter().any(|labels| selector.matches(labels))) {
            risks.refuse(
                format!(
                    "{} selects the pods of {} too, and would adopt and delete them in the handover",
                    other.reference(),
                    agent.name
                ),
                "give one of the two a selector of its own; `--via policy` and `resize` size the pods without a handover",
            );
        }
    }
}

/// The selector with which a controller adopts pods. A ReplicationController's is a plain map.
fn pod_selector(controller: &Value) -> Option<Selector> {
    let written = controller.at(&["spec", "selector"]);
    let selector = match controller.kind() {
        "ReplicationController" => Selector { match_labels: decode(written).ok()?, ..Selector::default() },
        _ => decode(written).ok()?,
    };
    (!selector.is_empty()).then_some(selector)
}

/// Looks for other tools that write to the DaemonSets which change.
fn check_managers(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    let (diff, agent) = (&plan.diff, &plan.diff.state.agent);
    let is_splitting = diff.method.writes_template() && diff.manifest.is_some();
    let alternative = match is_splitting && advice::suits_policy(diff.state.policies.support, &nodes.nodes) {
        true => ". Simpler here: `apply --via policy`, which leaves the DaemonSet alone",
        false => "",
    };
    let mut seen = BTreeSet::new();
    // If a patch is put back, the agent only has its old size again.
    let written = diff.changed_daemon_sets().filter(|change| change.patch.is_none());
    for member in written.filter_map(|change| agent.member(change.name())) {
        let (name, is_original) = (member.name(), member.record.is_none());
        let operator = controller(&member.meta.owner_references).filter(|_| is_original);
        let operator = operator.map(|owner| format!("{} {}", owner.kind, owner.name));
        if is_original && managers::is_from_kubescape_operator(&member.object) {
            risks.warn(
                "kubescape's operator made these DaemonSets: turn its nodeAgentAutoscaler off first, or it rewrites \
                 them; they lose its owner reference, so they outlive it",
            );
        } else if let Some(tool) = member.reconciler().or(operator) {
            if seen.insert(tool.clone()) {
                risks.require(
                    Consent::SyncPaused,
                    format!("{tool} manages {name}; if it puts it back halfway, every node gets two agents"),
                    format!("pause it and pass --sync-paused; make the same change in its source before you resume{alternative}"),
                );
            }
        } else if is_original && is_splitting && managers::is_from_helm(&member.object) {
            let has_guard = diff.policies.iter().any(|change| Purpose::of(change.object()) == Some(Purpose::Guard));
            let outcome = if has_guard { "is refused by the guard" } else { "can put two agents on every node" };
            risks.warn(format!(
                "Helm installed {name}: from now on, upgrade it with `post-render` as the post-renderer. \
                 An upgrade without it, or a rollback to before the split, {outcome}{alternative}"
            ));
        }
    }
}

fn check_object(change: &ObjectChange, diff: &Diff, risks: &mut Risks) {
    let name = change.name();
    if !change.conflicts.is_empty() && !change.is_synced_policy() {
        risks.require(
            Consent::ForceConflicts,
            format!("{} has fields that others manage: {}", change.reference(), some_of(&change.conflicts)),
            "put their values in the manifest, or take the fields over with --force-conflicts",
        );
    }
    let Some(live) = diff.state.agent.member(name).filter(|live| change.kind.describes(&live.object)) else { return };
    if change.action == Action::Unchanged && diff.orphans(name) {
        risks.refuse(format!("pods would have to move to or from {name}"), "leave out --only-group");
    }
    if let Some(wanted) = change.wanted_daemon_set().filter(|wanted| wanted.selector != live.selector) {
        risks.require(
            Consent::Force,
            format!("{name} selects {}, the manifest {}, and a selector cannot change", live.selector, wanted.selector),
            "keep the old selector, or pass --force to replace the DaemonSet and hand its pods over",
        );
    }
    if live.is_edited() {
        check_edit(change, live, risks);
    }
}

fn check_edit(change: &ObjectChange, live: &Member, risks: &mut Risks) {
    let name = live.name();
    if change.action == Action::Unchanged {
        return risks.warn(format!("{name} was edited by hand; the edit stays, and reaches no other group"));
    }
    let mut overwritten = change.template_changes();
    // We change the node affinity ourselves. It is named only if the edit cannot be anywhere else.
    if digest::template_hash(live.pod_template()) != digest::template_hash(change.object().at(&["spec", "template"])) {
        overwritten.retain(|field| !field.starts_with("spec.affinity"));
    }
    if overwritten.is_empty() && change.action != Action::Delete {
        return;
    }
    let fields = if overwritten.is_empty() { "it".to_owned() } else { some_of(overwritten) };
    risks.require(
        Consent::ForceConflicts,
        format!("{name} was edited by hand, and this would overwrite {fields}"),
        "make the edit in the manifest and `apply -f` it, or undo it with --force-conflicts",
    );
}

/// An upgrade by Helm or `kubectl set image` reaches only the catch-all, and the stored original knows nothing of it.
pub fn loses_an_edit_to_the_catch_all(diff: &Diff) -> bool {
    let wanted = diff.wanted_daemon_sets();
    let (Some(live), Some(original)) = (diff.state.agent.catch_all(), wanted.last()) else { return false };
    live.is_edited() && digest::template_hash(live.pod_template()) != digest::template_hash(original.pod_template())
}

/// Looks for nodes that have an agent now and would have none.
fn check_coverage(diff: &Diff, nodes: &Snapshot, risks: &mut Risks) {
    let (agent, wanted) = (&diff.state.agent, diff.wanted_daemon_sets());
    let is_dropped = |node: &Node| {
        agent.members.iter().any(|member| member.is_for(node))
            && !wanted.iter().any(|daemon_set| daemon_set.is_for(node))
    };
    let dropped: Vec<&String> = nodes.nodes.iter().filter(|node| is_dropped(node)).map(|node| &node.name).collect();
    if !dropped.is_empty() {
        risks.require(
            Consent::Force,
            format!("this takes the agent off {}: {}", count(dropped.len(), "node"), some_of(&dropped)),
            "check the manifest's nodeSelector, affinity and tolerations, or accept it with --force",
        );
    }
}

/// An undo changes sizes only, whatever consent is given.
fn check_images(diff: &Diff, nodes: &Snapshot, risks: &mut Risks) {
    let (wanted, mut changed) = (diff.wanted_daemon_sets(), BTreeSet::new());
    for live in &diff.state.agent.members {
        let on_its_nodes = nodes.nodes.iter().filter(|node| live.is_for(node));
        let successors = on_its_nodes.filter_map(|node| handover::selecting(&wanted, Some(node)));
        for successor in successors.chain(wanted.iter().copied().filter(|wanted| wanted.name() == live.name())) {
            for old in live.template.spec.all_containers() {
                let new = successor.template.spec.container(&old.name).filter(|new| new.image != old.image);
                changed.extend(new.map(|new| format!("{} to {}", old.image, new.image)));
            }
        }
    }
    if !changed.is_empty() {
        risks.refuse(
            format!("an undo never changes an image, and this one would change {}", some_of(changed)),
            "`apply -f` the manifest that should run on every node, then undo",
        );
    }
}

fn check_restart(diff: &Diff, risks: &mut Risks) {
    if diff.wanted_daemon_sets().iter().any(|daemon_set| daemon_set.strategy.is_on_delete()) {
        risks
            .warn("the update strategy is OnDelete: its pods are only marked as out of date, and restart when deleted");
    }
    if let Some(member) = diff.state.agent.members.iter().find(|member| managers::is_from_flux(&member.object)) {
        risks.warn(format!(
            "Flux manages {}. It would take back a restart by kubectl and so roll every group again, at once. This one \
             is written by the field manager {}, which Flux leaves alone",
            member.name(),
            managers::RESTART_MANAGER_UNDER_FLUX
        ));
    }
}

/// Nodes that have no ready agent use up the budget, as they do in any DaemonSet's rollout.
fn check_budget(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) {
    let (diff, budget) = (&plan.diff, plan.budget());
    let restarting = || plan.pods.iter().filter(|change| change.restarts());
    let replaces_pods = plan.pods_to(PodAction::Replace).next().is_some();
    if plan.options.parallel && !replaces_pods || restarting().next().is_none() {
        return;
    }
    let groups: BTreeSet<&str> = restarting().map(|change| change.daemon_set.as_str()).collect();
    let deletes_pods = replaces_pods
        && diff.state.agent.members.iter().any(|member| replacement::way(member, plan.options) == ReplaceBy::Deleting);
    if plan.options.skips_waiting && deletes_pods {
        risks
            .refuse("pods are replaced one after another, which --timeout 0 cannot wait for".into(), "allow some time");
    } else if plan.options.skips_waiting
        && !plan.options.parallel
        && (groups.len() > 1 || plan.command == Command::Restart && diff.daemon_sets.len() > 1)
    {
        risks.refuse(
            "groups share one budget, which --timeout 0 cannot keep".into(),
            "allow some time, or add --parallel",
        );
    }
    let without_agent = diff.state.nodes_without_ready_agent(nodes);
    let (failing, dead): (Vec<&Node>, Vec<&Node>) = without_agent.into_iter().partition(|node| node.is_ready());
    let named =
        |nodes: &[&Node]| format!("{} ({})", count(nodes.len(), "node"), some_of(nodes.iter().map(|node| &node.name)));
    let restarts_on_live_nodes = restarting().any(|change| nodes.node(&change.node).is_some_and(Node::is_ready));
    if dead.len() >= budget.pods && !budget.surges && restarts_on_live_nodes {
        risks.require(
            Consent::MaxUnavailable,
            format!("no pod could be replaced: the budget of {} is used up by {} not Ready", budget.pods, named(&dead)),
            format!("delete or repair those nodes, or pass --max-unavailable {}", dead.len() + 1),
        );
    } else if !dead.is_empty() {
        risks.warn(format!("{} not Ready: each counts against the budget of {}", named(&dead), budget.pods));
    }
    if !failing.is_empty() && !budget.surges && !diff.state.pods.is_empty() {
        risks.warn(format!(
            "the agent is not ready on {}: each counts against the budget of {} until its pod is Ready",
            named(&failing),
            budget.pods
        ));
    }
}

/// With `maxSurge`, a new pod starts beside the old one. That never happens if the two cannot share a node.
pub fn surge_cannot_finish(daemon_set: &DaemonSet, agent: &str) -> Option<String> {
    if !daemon_set.strategy.surges() {
        return None;
    }
    let template = &daemon_set.template;
    let avoids_itself = template.spec.affinity.pod_anti_affinity.required.iter().any(|term| {
        let is_own_namespace = term.namespaces.is_empty() || term.namespaces.contains(&daemon_set.meta.namespace);
        is_own_namespace
            && term.label_selector.as_ref().is_some_and(|selector| selector.matches(&template.metadata.labels))
    });
    let (what, waits_for) = match template.spec.host_ports().next() {
        Some(port) => (format!("host port {}", port.number), "the port that the old one holds"),
        None if avoids_itself => ("anti-affinity to its own pods".to_owned(), "the old one to leave its node"),
        None => return None,
    };
    Some(format!(
        "{agent} has {what} and maxSurge, so a rollout cannot finish: each new pod waits for {waits_for}. \
         Use maxUnavailable instead"
    ))
}
