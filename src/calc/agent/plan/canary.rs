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
use crate::calc::agent::installed::record::Kills;
use crate::model::pod_spec::PodSpec;
use crate::model::resources::MEMORY;

#[derive(Default)]
pub struct Proof {
    /// By node.
    pub suspects: BTreeMap<String, Suspect>,
    /// One node of each group in which a limit falls or is first set.
    pub canaries: BTreeSet<String>,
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
        if !options.verify.is_zero() {
            proof.choose_canaries(diff, pods);
            proof.add_pods_that_are_down(diff, pods, Budget::of(diff, options));
        }
        Ok(proof)
    }

    fn choose_canaries(&mut self, diff: &Diff, pods: &[PodChange]) {
        let mut groups = BTreeMap::<_, Vec<&PodChange>>::new();
        for change in pods.iter().filter(|change| change.is_node_ready && change.is_bound() && change.pod.is_some()) {
            groups.entry((&change.daemon_set, &change.group)).or_default().push(change);
        }
        let resumed_from = diff.state.run.as_ref().and_then(|run| run.started.parse::<Timestamp>().ok());
        for members in groups.values() {
            let at_risk = members.iter().filter(|change| change.action != PodAction::Await && self.is_lowered(change));
            // A pod that fails already could not show a failure. Among the others, the lowest limit is the riskiest.
            let trouble = |change: &&&PodChange| {
                let pod = change.pod.as_ref();
                let last_exit = pod.and_then(|pod| pod.exits.iter().map(|exit| exit.at).max());
                (pod.is_none_or(|pod| !pod.ready), last_exit, change.after.effective().limits.amount(MEMORY))
            };
            let Some(canary) = at_risk.min_by_key(trouble) else { continue };
            let suspect = self.suspects[&canary.node].clone();
            let has_size = |change: &&&PodChange| {
                let same_images = change.pod.as_ref().is_some_and(|pod| has_same_images(&pod.spec, &suspect.size));
                same_images && change.before.as_ref().is_some_and(|running| suspect.is_on(running))
            };
            match (members.iter().filter(has_size).min_by_key(trouble), resumed_from) {
                (Some(tried), Some(_)) => {
                    self.suspects.insert(tried.node.clone(), Suspect { since: resumed_from, ..suspect });
                    self.canaries.insert(tried.node.clone());
                }
                (Some(proven), None) if proven.pod.as_ref().is_some_and(|pod| pod.ready && pod.exits.is_empty()) => {}
                _ => {
                    self.canaries.insert(canary.node.clone());
                    self.first.insert(canary.node.clone());
                }
            }
        }
    }

    /// A pod that is down uses up the budget, and its new size may be its cure. So it does not wait for the canaries,
    /// unless its own limit falls and they can be replaced without it.
    fn add_pods_that_are_down(&mut self, diff: &Diff, pods: &[PodChange], budget: Budget) {
        let is_down = |change: &&PodChange| change.pod.as_ref().is_none_or(|pod| !pod.ready) && !change.node.is_empty();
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
