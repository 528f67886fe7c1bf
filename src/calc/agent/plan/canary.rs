//! How a plan proves its sizes: which pods could fail for them, and which of those get them first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::diff::Diff;
use super::pace::Budget;
use super::pod_change::{PodAction, PodChange};
use super::room::requests;
use super::sizer::fields_of;
use super::wanted::{Command, ResourceField, RolloutOptions};
use crate::calc::agent::installed::history::Limit;
use crate::calc::agent::installed::record::Kills;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::resources::MEMORY;

#[derive(Default)]
pub struct Proof {
    /// By node.
    pub suspects: BTreeMap<String, Suspect>,
    /// One node of each group in which a limit falls or is first set.
    pub canaries: BTreeSet<String>,
    /// The canaries that other pods wait for, by node, each with the name that its pod had.
    pub awaited: BTreeMap<String, String>,
    /// The nodes whose pod changes before any other: the canaries, and those without a working agent.
    pub first: BTreeSet<String>,
}

/// A pod whose new size could make it fail.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub size: Arc<PodSpec>,
    /// The limits that fall or are first set.
    pub lowered: Vec<ResourceField>,
    /// Whether it will be scheduled anew with larger requests, for which the plan has seen room.
    pub grows: bool,
    /// With a new image, a pod may fail for another reason.
    pub keeps_images: bool,
    /// If it got the size in an earlier run that was cut off, this is when that began.
    pub since: Option<Timestamp>,
}

impl Proof {
    pub fn plan(command: Command, diff: &Diff, pods: &[PodChange], options: RolloutOptions) -> Result<Self> {
        // Whoever goes back to a limit that has killed has had to consent to that.
        let accepted = if command.goes_back() { diff.state.kills()? } else { Kills::default() };
        let mut proof = Self::default();
        if options.skips_waiting {
            return Ok(proof);
        }
        proof.suspects =
            pods.iter().filter_map(|change| Some((change.node.clone(), suspect(change, &accepted)?))).collect();
        proof.add_pods_of_unfinished_run(diff, pods);
        if !options.verify.is_zero() {
            proof.choose_canaries(diff, pods);
            proof.add_pods_that_are_down(diff, pods, Budget::of(diff, options));
        }
        Ok(proof)
    }

    /// For each group, the limits that fall. They are stored, since a run that resumes this one finds them in place already.
    pub fn lowered_by_group(&self, pods: &[PodChange]) -> BTreeMap<String, BTreeSet<Limit>> {
        let mut lowered = BTreeMap::<_, BTreeSet<_>>::new();
        for (change, suspect) in pods.iter().filter_map(|change| Some((change, self.suspects.get(&change.node)?))) {
            for ResourceField { container, resource, .. } in suspect.lowered.iter().cloned() {
                lowered.entry(change.group.clone()).or_default().insert(Limit { container, resource });
            }
        }
        lowered
    }

    /// The pods that got their lower limits from a run that was cut off have yet to prove them.
    fn add_pods_of_unfinished_run(&mut self, Diff { state, .. }: &Diff, pods: &[PodChange]) {
        let Some(revision) = state.unfinished_revision() else { return };
        let keeps_images =
            |change: &&PodChange| change.pod.as_ref().is_some_and(|pod| has_same_images(&pod.spec, &change.after));
        for change in pods.iter().filter(keeps_images) {
            let Some((limits, running)) = revision.lowered.get(&change.group).zip(change.before.as_ref()) else {
                continue;
            };
            let field = |Limit { container, resource }| ResourceField { container, side: "limits", resource };
            let (size, lowered) = (change.after.clone(), limits.iter().cloned().map(field).collect());
            let suspect = Suspect { size, lowered, grows: false, keeps_images: false, since: Some(revision.time) };
            if suspect.is_on(running) {
                self.suspects.entry(change.node.clone()).or_insert(suspect);
            }
        }
    }

    fn choose_canaries(&mut self, diff: &Diff, pods: &[PodChange]) {
        let mut groups = BTreeMap::<_, Vec<&PodChange>>::new();
        for change in pods.iter().filter(|change| change.is_node_ready && change.is_bound() && change.pod.is_some()) {
            groups.entry((&change.daemon_set, &change.group)).or_default().push(change);
        }
        for members in groups.values() {
            // A pod that fails already could not show a failure. Among the others, the lowest limit is the riskiest.
            let trouble = |change: &&PodChange| {
                let last_exit = change.pod.as_ref().and_then(|pod| pod.exits.iter().map(|exit| exit.at).max());
                (change.is_down(), last_exit, change.after.effective().limits.amount(MEMORY))
            };
            let lowered =
                members.iter().copied().filter(|change| change.action != PodAction::Await && self.is_lowered(change));
            let (tried, untried): (Vec<_>, Vec<_>) =
                lowered.partition(|change| self.suspects[&change.node].since.is_some());
            let is_unproven = |change: &&PodChange| {
                let suspect = &self.suspects[&change.node];
                let is_proof =
                    |pod: &Pod| pod.ready && pod.exits.is_empty() && has_same_images(&pod.spec, &suspect.size);
                let has_size = |other: &PodChange| other.before.as_ref().is_some_and(|running| suspect.is_on(running));
                diff.state.run.is_some()
                    || !members.iter().any(|other| has_size(other) && other.pod.as_ref().is_some_and(is_proof))
            };
            let next = untried.iter().copied().min_by_key(trouble).filter(is_unproven);
            let Some(canary) = tried.iter().copied().min_by_key(trouble).or(next) else { continue };
            self.canaries.insert(canary.node.clone());
            self.first.extend(tried.is_empty().then(|| canary.node.clone()));
            if untried.iter().any(|change| change.node != canary.node) {
                self.awaited.insert(canary.node.clone(), canary.name().to_owned());
            }
        }
    }

    /// A pod that is down uses up the budget, and its new size may be its cure. So it does not wait for the canaries,
    /// unless its own limit falls and they can be replaced without it.
    fn add_pods_that_are_down(&mut self, diff: &Diff, pods: &[PodChange], budget: Budget) {
        let is_down = |change: &&PodChange| change.is_down() && !change.node.is_empty();
        let replaces = pods.iter().any(|change| change.restarts() && self.first.contains(&change.node));
        let blocks = replaces && !diff.strategy.surges() && pods.iter().filter(is_down).count() >= budget.pods;
        for change in pods.iter().filter(is_down).filter(|change| change.is_node_ready && change.pod.is_some()) {
            let may_go = change.restarts() && replaces || change.action == PodAction::Resize;
            if may_go && !self.first.is_empty() && (blocks || !self.is_lowered(change)) {
                self.first.insert(change.node.clone());
            }
        }
    }

    fn is_lowered(&self, change: &PodChange) -> bool {
        self.suspects.get(&change.node).is_some_and(|suspect| !suspect.lowered.is_empty())
    }
}

impl Suspect {
    /// Whether a pod has the limits that fall.
    pub fn is_on(&self, pod: &PodSpec) -> bool {
        self.lowered.iter().all(|field| field.of(pod) == field.of(&self.size))
    }
}

fn suspect(change: &PodChange, accepted: &Kills) -> Option<Suspect> {
    let (pod, old, new) = (change.pod.as_ref()?, change.before.as_deref()?, change.new_size()?);
    let mut lowered = fields_of(new.all_containers().map(|container| &container.name));
    lowered.retain(|field| {
        let falls = field.of(new).is_some_and(|new| field.of(old).is_none_or(|old| new < old));
        field.side == "limits" && falls && old.container(&field.container).is_some()
    });
    let is_accepted = |field: &ResourceField| {
        field.resource == MEMORY
            && accepted.memory_limits.get(&field.container).is_some_and(|hit| field.of(new) <= Some(*hit))
    };
    let grows = change.restarts() && change.is_bound() && change.misfit.is_none() && change.grows(requests);
    let (keeps_images, size) = (has_same_images(&pod.spec, new), change.after.clone());
    ((grows || !lowered.is_empty()) && !lowered.iter().any(is_accepted)).then_some(Suspect {
        size,
        lowered,
        grows,
        keeps_images,
        since: None,
    })
}

fn has_same_images(old: &PodSpec, new: &PodSpec) -> bool {
    new.all_containers().all(|container| old.container(&container.name).is_some_and(|old| old.image == container.image))
}
