//! From the change to an agent's objects to what happens on each node.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::answers::Answers;
use super::diff::Diff;
use super::handover::selecting;
use super::object_change::Action;
use super::observed::Observed;
use super::pod_change::{PodAction, PodChange, in_effect};
use super::room::Room;
use super::sizer::{Scope, Sizer, fields_of, with_amounts};
use crate::calc::agent::delivery::in_place::ResizeBlocker;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::{current_revision, revision_of};
use crate::calc::agent::rules::grouping::Grouping;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;

/// One change for each pod, each node that should have a pod and has none, and each DaemonSet without nodes.
/// `before` says what a new pod gets today, and `after` what it gets once the plan is carried out.
pub fn plan(
    diff: &Diff,
    [before, after]: [&Sizer; 2],
    observed: &Observed,
    answers: &Answers,
    room: &Room,
) -> Result<Vec<PodChange>> {
    let state = &diff.state;
    let live: Vec<&DaemonSet> = state.agent.members.iter().map(|member| &member.daemon_set).collect();
    let (afterwards, pods) = (diff.pod_sources(), state.agent.pods_by_node(&state.pods));
    let (mut old_pods, mut new_pods) = (NewPods::of(before), NewPods::of(after));
    let has_hidden_policy = state.policies.is_unknown && answers.is_sized_by_policy(state) == Some(true);
    let planner = Planner { diff, sizer: after, server_minor: observed.server_minor, has_hidden_policy, answers, room };
    let mut changes = Vec::new();
    for node in &observed.nodes.nodes {
        let (running, owner) = (pods.get(node.name.as_str()), selecting(&afterwards, Some(node)));
        let Some(owner) = owner.filter(|owner| running.is_some() || owner.is_for(node)) else { continue };
        let next = new_pods.on(owner, Some(node))?;
        let next_before = match selecting(&live, Some(node)) {
            // What a dry run has added to the new pod was added to the old one too.
            Some(live) if diff.keeps_new_pods(live.name(), owner.name()) => Some(next.clone()),
            live => live.map(|live| old_pods.on(live, Some(node))).transpose()?,
        };
        let (daemon_set, after) = (owner.name().to_owned(), next.clone());
        let without_pod = PodChange {
            node: node.name.clone(),
            daemon_set,
            after,
            next_before,
            next,
            is_node_ready: node.is_ready(),
            ..Default::default()
        };
        for pod in running.map_or(vec![None], |pods| pods.iter().copied().map(Some).collect()) {
            changes.extend(planner.on_node(without_pod.clone(), pod, owner, node)?);
        }
    }
    let grouping = grouping(diff, after)?;
    for change in &mut changes {
        let key = observed.nodes.node(&change.node).and_then(|node| grouping.key_of(node));
        change.group = key.map(|key| key.label()).unwrap_or_default();
    }
    for change in diff.changed_daemon_sets().filter(|change| change.nodes().is_empty()) {
        if let Some((wanted, live)) = change.wanted_daemon_set().zip(state.agent.member(change.name())) {
            let (next_before, next) = (Some(old_pods.on(live, None)?), new_pods.on(wanted, None)?);
            changes.push(PodChange { daemon_set: wanted.name().into(), next_before, next, ..PodChange::default() });
        }
    }
    Ok(changes)
}

/// That of the rules which size the pods afterwards, or else of those which did before.
fn grouping(diff: &Diff, after: &Sizer) -> Result<Grouping> {
    if let Scope::Rules(in_place) = &after.scope {
        return Ok(in_place.rules.grouping.clone());
    }
    Ok(diff.sizing()?.or(diff.state.sizing()?).map(|sizing| sizing.rules).unwrap_or_default().grouping)
}

/// Calculates each new pod once. Without a policy, all pods of a DaemonSet are the same.
struct NewPods<'a> {
    sizer: &'a Sizer,
    by_daemon_set: BTreeMap<String, Arc<PodSpec>>,
}

impl<'a> NewPods<'a> {
    fn of(sizer: &'a Sizer) -> Self {
        Self { sizer, by_daemon_set: BTreeMap::new() }
    }

    fn on(&mut self, daemon_set: &DaemonSet, node: Option<&Node>) -> Result<Arc<PodSpec>> {
        if let Some(known) = self.by_daemon_set.get(daemon_set.name()).filter(|_| self.sizer.admission.policy.is_none())
        {
            return Ok(known.clone());
        }
        let pod = Arc::new(self.sizer.new_pod(daemon_set, node)?);
        self.by_daemon_set.insert(daemon_set.name().to_owned(), pod.clone());
        Ok(pod)
    }
}

struct Planner<'a> {
    diff: &'a Diff,
    sizer: &'a Sizer,
    server_minor: Option<u32>,
    has_hidden_policy: bool,
    answers: &'a Answers,
    room: &'a Room<'a>,
}

impl Planner<'_> {
    /// `without_pod` is the change for the node if it had no pod.
    fn on_node(
        &self,
        without_pod: PodChange,
        pod: Option<&Pod>,
        owner: &DaemonSet,
        node: &Node,
    ) -> Result<Option<PodChange>> {
        let written = self.diff.changed_daemon_sets().find(|change| change.name() == owner.name());
        // A surge replaces no pod on a node that could not take a second one.
        let restarts = written.is_some_and(|change| change.restarting.contains(&node.name))
            && (owner.may_run(node) || !owner.strategy.surges());
        let mut change = match pod {
            // Of a policy that the user may not read, we know only what it has given the running pod.
            Some(pod) if restarts && self.has_hidden_policy => {
                let (size, pod) = (pod.spec.clone(), Some(pod.clone()));
                let [before, next_before] = [Some(size.clone()), Some(size.clone())];
                PodChange {
                    action: PodAction::RollOut,
                    pod,
                    before,
                    next_before,
                    after: size.clone(),
                    next: size,
                    ..without_pod
                }
            }
            _ if restarts => {
                // If the pods could not be read, the node is taken to run what its DaemonSet says.
                let before = pod.map(in_effect).or(without_pod.next_before.clone());
                let containers = self.sizer.amounts(owner.name()).into_iter().map(|amount| amount.container).collect();
                PodChange { action: PodAction::RollOut, pod: pod.cloned(), before, containers, ..without_pod }
            }
            None if !self.diff.method.sizes_new_pods() => return Ok(None),
            None if without_pod.new_next_size().is_some()
                || written.is_some_and(|change| self.diff.creates_pods(change)) =>
            {
                PodChange { action: PodAction::Create, ..without_pod }
            }
            None => without_pod,
            Some(pod) => {
                let running =
                    PodChange::of_running((pod, owner, node), without_pod.next, self.sizer, self.server_minor)?;
                let Some(running) = running else { return Ok(None) };
                self.without_rollout(PodChange { next_before: without_pod.next_before, ..running }, owner, node)
            }
        };
        if owner.is_for(node) || change.action == PodAction::Resize {
            change.misfit = self.room.misfit(&change, node, &self.diff.state, owner.strategy.surges());
        }
        Ok(Some(self.within_room(change, owner, node)))
    }

    /// Decides about a running pod that this plan does not roll out.
    fn without_rollout(&self, mut change: PodChange, owner: &DaemonSet, node: &Node) -> PodChange {
        let live = self.diff.state.agent.member(owner.name());
        let is_written = self.diff.changed_daemon_sets().any(|change| change.action != Action::Delete);
        let current = live.and_then(|live| current_revision(live, &self.diff.state.revisions));
        let is_outdated = current.is_none() || change.pod.as_ref().and_then(revision_of) != current;
        // `revert` and the end of a policy give every pod its size, even one whose template is outdated.
        let waits_for_template = is_outdated && !matches!(self.sizer.scope, Scope::Containers(_) | Scope::Earlier(_));
        let template_decides = self.diff.method.writes_template() && (is_written || waits_for_template);
        if template_decides && owner.strategy.is_on_delete() {
            if change.action != PodAction::Unchanged || is_written {
                change.action = PodAction::WhenDeleted;
            }
        } else if change.action != PodAction::Unchanged
            && template_decides
            && live.is_some_and(|live| live.is_rolling())
        {
            change.action = PodAction::Await;
        } else if let Some(refusal) = self.answers.refused_resize(&change) {
            change.blocker = Some(ResizeBlocker::new(refusal));
            change.action = if self.may_replace(owner, node) { PodAction::Replace } else { PodAction::Skip };
        }
        let is_kept_off = change.action == PodAction::Skip && self.diff.method.sizes_new_pods() && !owner.is_for(node);
        if let Some(blocker) = change.blocker.as_mut().filter(|_| is_kept_off) {
            blocker.reason += ", and a new pod would not tolerate a taint of its node";
        }
        if change.action == PodAction::Replace {
            change.after = replacement(&change).into();
        }
        change
    }

    /// A pod that works is not given up for one that would stay Pending. Only a new pod can preempt others safely.
    fn within_room(&self, mut change: PodChange, owner: &DaemonSet, node: &Node) -> PodChange {
        let is_ours = matches!(change.action, PodAction::Resize | PodAction::Replace) && change.is_bound();
        let Some(misfit) = change.misfit.as_ref().filter(|_| is_ours) else { return change };
        change.blocker = Some(ResizeBlocker::new(format!("no room: its node is {}", misfit.short_by())));
        change.action = PodAction::Skip;
        if misfit.preempts && self.may_replace(owner, node) {
            (change.action, change.after) = (PodAction::Replace, replacement(&change).into());
        }
        change
    }

    fn may_replace(&self, owner: &DaemonSet, node: &Node) -> bool {
        self.diff.method.sizes_new_pods() && owner.is_for(node)
    }
}

/// The pod that replaces this one. It is taken to get the same injected containers.
fn replacement(change: &PodChange) -> PodSpec {
    with_amounts(&change.after, &change.next, &fields_of(change.next.all_containers().map(|container| &container.name)))
}
