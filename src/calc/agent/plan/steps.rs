//! The order of a change. The server check, the output, the real run and the account all walk this one list.
//!
//! No progress is stored. A run can be killed between any two writes, and the next one plans from what it finds.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::canary::Proof;
use super::diff::Diff;
use super::object_change::{Action, ObjectChange};
use super::operation::Operation;
use super::pace::Budget;
use super::pod_change::{PodAction, PodChange};
use super::revisions::Revisions;
use super::room;
use super::sizer::Sizer;
use super::wanted::{Command, RolloutOptions};
use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::installed::agent::Member;
use crate::calc::agent::installed::policies::{Purpose, is_binding};
use crate::calc::agent::installed::record::NAME_FINALIZER;
use crate::calc::risks::Risks;

/// A limit that kills at once shows within this time.
const LAST_WATCH: Duration = Duration::from_secs(10);

pub struct Plan {
    pub command: Command,
    pub diff: Diff,
    /// Sorted by node.
    pub pods: Vec<PodChange>,
    pub sizer: Sizer,
    pub options: RolloutOptions,
    pub proof: Proof,
    /// Empty if there is nothing to do.
    pub steps: Vec<Step>,
    /// What the gate says.
    pub risks: Risks,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// Every pod has an owner and every node a DaemonSet, so the run can stop before this step.
    Safe,
    /// Some pod may have no owner, or some node no DaemonSet. A request to stop waits until this phase is over, and
    /// a failure that will not pass puts the DaemonSets back as they were.
    Exposed,
    /// The work is done, and only our bookkeeping is left to delete.
    Cleanup,
}

impl Plan {
    pub fn new(
        command: Command,
        mut diff: Diff,
        (pods, sizer): (Vec<PodChange>, Sizer),
        mut revisions: Revisions,
        options: RolloutOptions,
    ) -> Result<Self> {
        let proof = Proof::plan(command, &diff, &pods, options)?;
        if let Some(revision) = revisions.added.last_mut() {
            revision.lowered = proof.lowered_by_group(&pods);
        }
        for change in &mut diff.daemon_sets {
            change.is_held_first |= proof.first.iter().any(|node| change.restarting.contains(node));
        }
        let plan = Self { command, diff, pods, sizer, options, proof, steps: Vec::new(), risks: Risks::default() };
        let (diff, mut steps) = (&plan.diff, Steps::default());
        let is_unfinished = diff.handover.is_some() || diff.state.run.is_some();
        let has_pods = !plan.nodes_with(&[PodAction::Resize, PodAction::Replace, PodAction::Await]).is_empty();
        match diff.method {
            Method::InPlace if has_pods => {
                steps.try_on_canaries(&plan);
                steps.resize(&plan);
                steps.require_sizes(&plan);
            }
            Method::OneSize | Method::Split | Method::Policy if diff.has_changes() || is_unfinished || has_pods => {
                // One patch leaves nothing unfinished, and the namespace of an agent without DaemonSets may be gone.
                let is_one_step = diff.daemon_sets.iter().any(|change| change.patch.is_some())
                    || command == Command::Remove && diff.state.agent.is_empty();
                let takes_lease = is_unfinished || !is_one_step;
                steps.add(Phase::Safe, takes_lease.then_some(Operation::AcquireLease));
                steps.add(Phase::Safe, [Operation::RequireUnchanged]);
                let Revisions { added, deleted } = revisions;
                steps.add(Phase::Safe, (!added.is_empty()).then_some(Operation::RecordRevisions(added)));
                match command {
                    Command::Restart => steps.roll_out(&plan),
                    Command::Remove => steps.remove(diff),
                    Command::Apply | Command::Revert | Command::Undo | Command::Resize | Command::SetResources => {
                        steps.converge(&plan)
                    }
                }
                steps.add(Phase::Cleanup, (!deleted.is_empty()).then_some(Operation::DeleteRevisions(deleted)));
                steps.add(Phase::Cleanup, takes_lease.then_some(Operation::DeleteLease));
            }
            Method::OneSize | Method::Split | Method::Policy | Method::InPlace => {}
        }
        Ok(Self { steps: steps.0, ..plan })
    }

    /// Puts DaemonSets back after a failed run, which still holds the Lease. It restarts next to no pod, so it
    /// neither paces nor waits.
    pub fn for_rollback(diff: Diff) -> Self {
        let options = RolloutOptions { parallel: true, skips_waiting: true, ..RolloutOptions::default() };
        let (pods, sizer, proof, steps, risks) = Default::default();
        let plan = Self { command: Command::Revert, diff, pods, sizer, options, proof, steps, risks };
        let mut steps = Steps::default();
        steps.converge(&plan);
        // The failed run has stored the journal, and may have failed because no controller responds.
        steps.0.retain(|step| !matches!(step.operation, Operation::StoreJournal(_) | Operation::WaitForController));
        // A rollback goes on even if these checks would fail.
        steps.0.retain(|step| !matches!(step.operation, Operation::RequireNoAdopter | Operation::RequireHandedOver));
        Self { steps: steps.0, ..plan }
    }

    /// For a plan that takes back what a run has done, under that run's Lease. Its sizes need no proof.
    pub fn within_failed_run(mut self) -> Self {
        use Operation::{AcquireLease, DeleteLease, DeleteRevisions, RecordRevisions};
        self.steps.retain(|step| {
            !matches!(step.operation, AcquireLease | DeleteLease | RecordRevisions(_) | DeleteRevisions(_))
        });
        Self { proof: Proof::default(), ..self }
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.steps.iter().map(|step| &step.operation)
    }

    pub fn pods_to(&self, action: PodAction) -> impl Iterator<Item = &PodChange> {
        self.pods.iter().filter(move |change| change.action == action)
    }

    pub fn nodes_with(&self, actions: &[PodAction]) -> BTreeSet<&str> {
        self.pods.iter().filter(|change| actions.contains(&change.action)).map(|change| change.node.as_str()).collect()
    }

    fn names(&self, action: PodAction) -> Vec<String> {
        self.pods_to(action).map(|change| change.name().to_owned()).collect()
    }

    /// How many pods are replaced, by a rollout or one by one.
    pub fn restarts(&self) -> usize {
        self.diff.daemon_sets.iter().map(ObjectChange::restarts).sum::<usize>()
            + self.pods_to(PodAction::Replace).count()
    }

    /// Whether an object or a pod differs from what is wanted.
    pub fn has_changes(&self) -> bool {
        let differs = |pod: &PodChange| matches!(pod.action, PodAction::Resize | PodAction::Replace | PodAction::Skip);
        self.diff.has_changes() || self.pods.iter().any(differs)
    }

    /// Whether a pod or its successor gets another size, or pods change their owner.
    pub fn changes_sizes(&self) -> bool {
        let is_resized = |pod: &PodChange| {
            pod.new_next_size().is_some() || pod.action != PodAction::RollOut && pod.new_size().is_some()
        };
        self.command != Command::Restart && (self.diff.handover.is_some() || self.pods.iter().any(is_resized))
    }

    /// Whether it depends on what else runs on the nodes. A restart at the same size is taken to fit, unless it surges.
    pub fn needs_room(&self) -> bool {
        let may_not_fit = self.command != Command::Restart || self.budget().surges;
        let is_scheduled = |pod: &PodChange| may_not_fit && (pod.restarts() || pod.action == PodAction::Create);
        self.pods.iter().any(|pod| is_scheduled(pod) || pod.grows(room::requests))
    }

    /// Only a user of `resize` is told what to do instead, since the other methods replace such a pod.
    pub fn why_not_resized(&self, change: &PodChange) -> String {
        let remedy = change.blocker.as_ref().and_then(|blocker| blocker.remedy);
        match remedy.filter(|_| !self.diff.method.sizes_new_pods()) {
            Some(remedy) => format!("{}; {remedy}", change.reason()),
            None => change.reason().to_owned(),
        }
    }

    pub fn budget(&self) -> Budget {
        Budget::of(&self.diff, self.options)
    }
}

#[derive(Default)]
struct Steps(Vec<Step>);

impl Steps {
    fn add(&mut self, phase: Phase, operations: impl IntoIterator<Item = Operation>) {
        self.0.extend(operations.into_iter().map(|operation| Step { operation, phase }));
    }

    /// A change of size, from the first write to the last.
    fn converge(&mut self, plan: &Plan) {
        let (command, diff) = (plan.command, &plan.diff);
        // A resize needs no policy, so until the canaries have passed, no new pod gets the size.
        let are_resized = plan.pods.iter().all(|change| !change.restarts() || !plan.proof.first.contains(&change.node));
        let tries_first = are_resized && diff.method.sizes_at_admission();
        if tries_first {
            self.try_on_canaries(plan);
        }
        self.prepare_policies(diff);
        // Companions come first, because a new pod may mount one.
        let written = select(&diff.companions, is_written);
        self.add(Phase::Safe, written.into_iter().map(Operation::Apply));

        self.free_pods(diff);
        self.place_daemon_sets(diff);
        self.add(Phase::Safe, diff.handover.as_ref().map(|_| Operation::RequireHandedOver));

        // The rollout can take hours, and an upgrade in that time would undo the split.
        let guard = select(&diff.policies, |change| is_guard(change) && is_written(change));
        let wait = (!guard.is_empty()).then_some(Operation::WaitForGuard);
        self.add(Phase::Safe, guard.into_iter().map(Operation::Apply).chain(wait));

        // After a revert, the journal is needed only to find the companions that are still to be deleted.
        let deleted = select(&diff.companions, |change| change.action == Action::Delete);
        let mut delete_journal = diff.handover.as_ref().map(|_| Operation::DeleteJournal);
        if command == Command::Revert && deleted.is_empty() {
            self.add(Phase::Safe, delete_journal.take());
        }

        // A policy that is removed must be out of force before any pod is replaced.
        let removed = select(&diff.policies, |change| !is_guard(change) && change.action == Action::Delete);
        let (bindings, policies): (Vec<_>, Vec<_>) =
            removed.into_iter().partition(|change| is_binding(change.object()));
        let is_removed = diff.changes_sizing_policy() && plan.sizer.admission.policy.is_none();
        self.add(Phase::Safe, bindings.into_iter().map(Operation::Delete));
        self.add(Phase::Safe, is_removed.then_some(Operation::WaitForPolicy));

        if !tries_first {
            self.try_on_canaries(plan);
        }
        self.roll_out(plan);

        // What is left restarts no pod, such as a change to the catch-all's record.
        let rest = select(&diff.daemon_sets, |change| change.action == Action::Update && !is_rolled_out(change));
        self.add(Phase::Safe, rest.into_iter().map(Operation::Apply));
        // Companions are deleted last, because an old pod may have mounted one.
        self.add(Phase::Safe, deleted.into_iter().map(Operation::Delete));

        self.resize(plan);
        let replaced = plan.names(PodAction::Replace);
        self.add(Phase::Safe, (!replaced.is_empty()).then_some(Operation::ReplacePods(replaced)));
        self.require_sizes(plan);
        let is_marked = command == Command::Revert && diff.state.pods.iter().any(health::was_sized);
        self.add(Phase::Safe, (is_removed || is_marked).then_some(Operation::UnmarkPods));
        self.add(Phase::Safe, policies.into_iter().map(Operation::Delete));
        self.add(Phase::Cleanup, delete_journal);
    }

    fn try_on_canaries(&mut self, Plan { proof, options, .. }: &Plan) {
        let first = Vec::from_iter(proof.first.iter().cloned());
        self.add(Phase::Safe, (!first.is_empty()).then_some(Operation::TryOnCanaries(first)));
        self.add(Phase::Safe, (!proof.canaries.is_empty()).then_some(Operation::WatchCanaries(options.verify)));
    }

    fn require_sizes(&mut self, Plan { proof, options, .. }: &Plan) {
        let has_others =
            proof.suspects.iter().any(|(node, suspect)| !suspect.lowered.is_empty() && !proof.canaries.contains(node));
        let watch =
            (has_others && !proof.canaries.is_empty()).then_some(Operation::WatchPods(options.verify.min(LAST_WATCH)));
        self.add(Phase::Safe, (!options.skips_waiting).then_some(Operation::RequireSizes).into_iter().chain(watch));
    }

    /// A guard would refuse the original, and a policy must be in force before any pod is replaced.
    fn prepare_policies(&mut self, diff: &Diff) {
        let guard = select(&diff.policies, |change| is_guard(change) && change.action == Action::Delete);
        let wait = (!guard.is_empty() && diff.handover.is_some()).then_some(Operation::WaitForGuardRemoval);
        self.add(Phase::Safe, guard.into_iter().map(Operation::Delete).chain(wait));
        let written = select(&diff.policies, |change| !is_guard(change) && is_written(change));
        self.add(Phase::Safe, written.into_iter().map(Operation::Apply));
        self.add(Phase::Safe, diff.method.sizes_at_admission().then_some(Operation::WaitForPolicy));
    }

    /// While a policy changes, pods may be born with its earlier sizes.
    fn resize(&mut self, plan: &Plan) {
        let pods = plan.names(PodAction::Resize);
        let is_needed =
            !pods.is_empty() || plan.diff.changes_sizing_policy() || !plan.names(PodAction::Await).is_empty();
        self.add(Phase::Safe, is_needed.then_some(Operation::ResizePods(pods)));
    }

    /// The first half of a handover. Afterwards the pods that move have no owner, and the labels of their next one.
    fn free_pods(&mut self, diff: &Diff) {
        let Some(handover) = &diff.handover else { return };
        let holder = Rc::new(handover.journal_holder.clone());
        self.add(Phase::Safe, [Operation::StoreJournal(holder), Operation::WaitForController, Operation::LabelPods]);

        // The catch-all goes first, because it would adopt the pods that the groups set free.
        let orphaned = select(&diff.daemon_sets, |change| diff.orphans(change.name()));
        let (catch_all, groups): (Vec<_>, Vec<_>) =
            orphaned.into_iter().partition(|change| is_live_catch_all(diff, change));
        let is_terminating = |change: &ObjectChange| live(diff, change).is_some_and(|member| member.is_terminating());
        let to_hold: Vec<_> = catch_all.iter().filter(|change| !is_terminating(change)).cloned().collect();
        // A pod that is stuck is waited for while the others still have their owner.
        self.add(Phase::Safe, (!to_hold.is_empty()).then_some(Operation::WaitForTerminatingPods));
        self.add(Phase::Safe, [Operation::RequireNoAdopter]);
        self.add(Phase::Safe, to_hold.into_iter().map(Operation::HoldName));
        for changes in [catch_all, groups] {
            if !changes.is_empty() {
                self.add(Phase::Exposed, changes.iter().cloned().map(Operation::Orphan));
                self.add(Phase::Exposed, [Operation::WaitForOrphans(changes)]);
            }
        }
        self.add(
            Phase::Exposed,
            [Operation::DeleteOrphanedRevisions, Operation::LabelPods, Operation::WaitForTerminatingPods],
        );
    }

    /// Gives every node its DaemonSet and every pod its owner. No pod restarts yet.
    fn place_daemon_sets(&mut self, diff: &Diff) {
        let place = |change: Rc<ObjectChange>| {
            if change.is_held_first { Operation::ApplyHeld(change) } else { Operation::Apply(change) }
        };
        let wait_for_adoption = || diff.handover.as_ref().map(|_| Operation::WaitForAdoption);
        let dropped =
            select(&diff.daemon_sets, |change| change.action == Action::Delete && !diff.orphans(change.name()));
        let updated = select(&diff.daemon_sets, |change| change.action == Action::Update && change.is_held_first);
        let created = select(&diff.daemon_sets, |change| matches!(change.action, Action::Create | Action::Recreate));
        let (new_catch_all, new_groups): (Vec<_>, Vec<_>) =
            created.into_iter().partition(|change| change.is_catch_all());
        let name_held =
            select(&diff.daemon_sets, |change| diff.orphans(change.name()) && is_live_catch_all(diff, change));
        // While an agent is first installed, no node has anything to lose.
        let phase = if diff.state.agent.is_empty() { Phase::Safe } else { Phase::Exposed };

        self.add(phase, dropped.into_iter().map(Operation::Delete));
        // In reverse, so that the catch-all gives up its nodes before a group takes them.
        self.add(phase, updated.into_iter().rev().map(place));
        // The groups adopt their pods before the catch-all exists, because its selector matches all of them.
        self.add(phase, new_groups.into_iter().map(place));
        self.add(phase, wait_for_adoption());
        self.add(phase, name_held.into_iter().map(Operation::ReleaseName));
        if !new_catch_all.is_empty() {
            self.add(phase, new_catch_all.into_iter().map(place));
            self.add(phase, wait_for_adoption());
        }

        let held = select(&diff.daemon_sets, |change| change.is_held_first);
        if !held.is_empty() {
            self.add(phase, [Operation::MarkPodsUpToDate(held)]);
        }
    }

    fn roll_out(&mut self, plan: &Plan) {
        let diff = &plan.diff;
        let mut changes = select(&diff.daemon_sets, is_rolled_out);
        if changes.iter().all(|change| change.action != Action::Restart) {
            // The smallest group finds a bad change most cheaply.
            changes.sort_by_key(|change| (change.is_catch_all(), change.nodes().len()));
        }
        let must_watch = |change: &&ObjectChange| match live(diff, change) {
            _ if is_rolled_out(change) || change.action == Action::Delete => false,
            None => true,
            // An earlier run, or someone else, has left it rolling.
            Some(live) => {
                let is_awaited = plan.pods_to(PodAction::Await).any(|pod| pod.daemon_set == live.name());
                let is_in_the_way = changes.iter().any(|change| change.restarts() > 0) && live.is_rolling();
                // A pod that is not ready may be waiting for the size that comes next.
                let is_mended = |pod: &PodChange| {
                    pod.is_down()
                        && pod.daemon_set == live.name()
                        && matches!(pod.action, PodAction::Resize | PodAction::Replace)
                };
                let sizes_follow = diff.method.sizes_at_admission() || plan.pods.iter().any(is_mended);
                let is_resumed = diff.state.run.is_some() && !sizes_follow && !live.is_complete();
                is_awaited || is_in_the_way || is_resumed
            }
        };
        let watched: Vec<String> =
            diff.daemon_sets.iter().filter(must_watch).map(|change| change.name().to_owned()).collect();
        if !changes.is_empty() || !watched.is_empty() {
            self.add(Phase::Safe, [Operation::RollOut { changes, watched }]);
        }
    }

    fn remove(&mut self, diff: &Diff) {
        for change in diff.changes().cloned().map(Rc::new) {
            // A handover that was killed may have left our finalizer behind.
            let has_finalizer =
                live(diff, &change).is_some_and(|live| live.finalizers().any(|name| name == NAME_FINALIZER));
            let release_name = has_finalizer.then(|| Operation::ReleaseName(change.clone()));
            self.add(Phase::Safe, release_name.into_iter().chain([Operation::Delete(change)]));
        }
    }
}

fn select(changes: &[ObjectChange], is_selected: impl Fn(&ObjectChange) -> bool) -> Vec<Rc<ObjectChange>> {
    changes.iter().filter(|change| is_selected(change)).cloned().map(Rc::new).collect()
}

fn is_written(change: &ObjectChange) -> bool {
    matches!(change.action, Action::Create | Action::Update)
}

fn is_guard(change: &ObjectChange) -> bool {
    Purpose::of(change.object()) == Some(Purpose::Guard)
}

fn live<'a>(diff: &'a Diff, change: &ObjectChange) -> Option<&'a Member> {
    diff.state.agent.member(change.name()).filter(|member| change.kind.describes(&member.object))
}

fn is_live_catch_all(diff: &Diff, change: &ObjectChange) -> bool {
    diff.state.agent.catch_all().is_some_and(|catch_all| catch_all.name() == change.name())
}

/// Whether writing this DaemonSet as it is wanted may replace pods, so that it must wait for the budget.
fn is_rolled_out(change: &ObjectChange) -> bool {
    match change.action {
        Action::Restart => true,
        Action::Update => change.is_held_first || !change.template_changes().is_empty(),
        Action::Create | Action::Recreate => change.is_held_first,
        Action::Delete | Action::Unchanged => false,
    }
}
