//! Whether pods fail for the size that a run has given them. What was failing before the run does not count.

use std::collections::BTreeMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};

use super::canary::{Proof, Suspect};
use super::room::requests;
use crate::calc::agent::installed::pods::node_of;
use crate::model::pod::{Exit, Pod, ResizeState};
use crate::model::quantity::exact;
use crate::model::resources::MEMORY;
use crate::model::words::lines_by_reason;

/// A container that has exited this recently is taken to be failing.
const RECENTLY: SignedDuration = SignedDuration::from_hours(1);
/// The scheduler may refuse a pod for this long, while the one before it shuts down.
const SCHEDULING_TIME: SignedDuration = SignedDuration::from_secs(45);
/// Among many pods, one may restart once for any reason. A canary may not.
const REPEATED_RESTARTS: u32 = 2;

/// The error of a run whose sizes must be taken back.
#[derive(Debug)]
pub struct SizeFailure {
    pub agent: String,
    pub failures: Vec<Failure>,
}

#[derive(Debug, PartialEq)]
pub struct Failure {
    pub pod: String,
    pub node: String,
    pub evidence: String,
}

impl fmt::Display for SizeFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let placed = |failure: &Failure| (failure.evidence.clone(), format!("{} on {}", failure.pod, failure.node));
        write!(f, "{} fails with its new size{}", self.agent, lines_by_reason(self.failures.iter().map(placed)))
    }
}

impl std::error::Error for SizeFailure {}

/// Which pods should be ready by now.
#[derive(Clone, Copy, PartialEq)]
pub enum Due {
    /// They are still being replaced.
    None,
    Canaries,
    /// The run has waited for them as long as it may.
    All,
}

/// `before` are the agent's pods just before the run, and `pods` those at `now`.
pub fn find(proof: &Proof, before: &[Pod], pods: &[Pod], due: Due, now: Timestamp) -> Vec<Failure> {
    let before: BTreeMap<&str, &Pod> =
        before.iter().filter(|pod| !pod.terminating).map(|pod| (node_of(pod), pod)).collect();
    let judge = |pod: &Pod| {
        let node = node_of(pod);
        let (suspect, old) = (proof.suspects.get(node)?, *before.get(node)?);
        let is_canary = proof.canaries.contains(node);
        let is_due = due == Due::All || is_canary && due == Due::Canaries;
        let case = Case { suspect, old, pod, is_canary, is_due, now };
        let evidence = case.unscheduled().or_else(|| case.under_lower_limit())?;
        Some(Failure { pod: pod.name.clone(), node: node.to_owned(), evidence })
    };
    pods.iter().filter(|pod| !pod.terminating).filter_map(judge).collect()
}

/// One pod, and the one that was on its node before the run. They are the same after a resize.
struct Case<'a> {
    suspect: &'a Suspect,
    old: &'a Pod,
    pod: &'a Pod,
    is_canary: bool,
    is_due: bool,
    now: Timestamp,
}

impl Case<'_> {
    fn unscheduled(&self) -> Option<String> {
        let Self { suspect, pod, old, .. } = self;
        let reason = pod.waiting_reason.as_ref().filter(|reason| reason.contains("Insufficient"))?;
        let has_waited = self.is_due || pod.created.is_some_and(|time| self.now.duration_since(time) > SCHEDULING_TIME);
        let is_larger = suspect.grows && !requests(&pod.spec).beyond(&requests(&old.spec)).is_empty();
        (is_larger && has_waited && pod.node.is_none() && pod.nominated_node.is_none())
            .then(|| format!("has no room for its larger requests: {reason}"))
    }

    fn under_lower_limit(&self) -> Option<String> {
        let Self { suspect, pod, old, .. } = self;
        if suspect.lowered.is_empty() || !suspect.is_on(&pod.spec) {
            return None;
        }
        let refusal = pod.allocation.resize.as_ref().filter(|delay| delay.state == ResizeState::Failed);
        if let Some(refusal) = refusal.filter(|_| suspect.since.is_some() || old.allocation.resize.as_ref() != refusal)
        {
            return Some(format!("its kubelet reports the resize as {refusal}"));
        }
        let was_well = suspect.since.is_some() || old.ready && old.exits.iter().all(|exit| !self.is_recent(exit));
        let is_about_size = self.is_canary || suspect.keeps_images;
        pod.exits.iter().find_map(|exit| self.exit(exit)).or_else(|| {
            let cause = pod.waiting_reason.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
            // A new pod that was never started may lack an image or a volume, but not memory.
            let has_started = pod.waiting_reason.as_ref().is_none_or(|reason| **reason == "CrashLoopBackOff");
            (self.is_due && !pod.ready && was_well && is_about_size && (has_started || self.is_canary))
                .then(|| format!("is not Ready{cause}"))
        })
    }

    fn exit(&self, exit: &Exit) -> Option<String> {
        let Self { suspect, pod, old, .. } = self;
        let (name, earlier) = (&exit.container, old.exits.iter().find(|earlier| earlier.container == exit.container));
        let lowered = || suspect.lowered.iter().filter(|field| field.container == *name);
        let of_this_pod = earlier.filter(|_| old.uid == pod.uid && suspect.since.is_none());
        let is_new = match suspect.since {
            Some(since) => exit.at.is_some_and(|at| at.as_second() >= since.as_second()),
            None => of_this_pod.is_none_or(|earlier| (earlier.restarts, earlier.at) != (exit.restarts, exit.at)),
        };
        let is_kill = |exit: &Exit| exit.is_oom_kill() || exit.is_suspected_kill();
        let was_failing = earlier.filter(|earlier| suspect.since.is_none() && (!old.ready || self.is_recent(earlier)));
        let limit = lowered().find(|field| field.resource == MEMORY).or(lowered().next()).filter(|_| is_new)?;
        let size = format!("the {} limit of {}", limit.resource, exact(&limit.resource, limit.of(&suspect.size)?));
        if limit.resource == MEMORY && exit.is_oom_kill() {
            return was_failing
                .is_none_or(|earlier| !is_kill(earlier))
                .then(|| format!("{name} was OOMKilled at {size}"));
        }
        let restarts = exit.restarts.saturating_sub(of_this_pod.map_or(0, |earlier| earlier.restarts));
        let counts =
            self.is_canary || suspect.keeps_images && (exit.is_suspected_kill() || restarts >= REPEATED_RESTARTS);
        (counts && was_failing.is_none() && (old.ready || suspect.since.is_some()))
            .then(|| format!("{name} exited with the code {} at {size}", exit.code))
    }

    fn is_recent(&self, exit: &Exit) -> bool {
        exit.at.is_some_and(|at| self.now.duration_since(at) < RECENTLY)
    }
}
