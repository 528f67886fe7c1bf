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
use crate::model::snapshot::Snapshot;
use crate::model::words::lines_by_reason;

/// A container that has exited this recently is taken to be failing. The kubelet ends its back-off after as long.
const RECENTLY: SignedDuration = SignedDuration::from_mins(10);
/// The scheduler may refuse a pod for this long, while the one before it shuts down.
const SCHEDULING_TIME: SignedDuration = SignedDuration::from_secs(45);
/// Among many pods, one may restart once for any reason. A canary may not.
const REPEATED_RESTARTS: u32 = 2;

/// The error of a run whose sizes must be taken back.
#[derive(Debug)]
pub struct SizeFailure {
    pub agent: String,
    /// Such as `fails with its new size`.
    pub summary: &'static str,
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
        write!(f, "{} {}{}", self.agent, self.summary, lines_by_reason(self.failures.iter().map(placed)))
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

/// The canaries that other pods wait for, and that have not run with their size to the end of the watch.
pub fn lost_canaries(proof: &Proof, pods: &[Pod], nodes: &Snapshot) -> Vec<Failure> {
    let judge = |(node, pod): (&String, &String)| {
        let has_size = |pod: &Pod| node_of(pod) == node && !pod.terminating && proof.suspects[node].is_on(&pod.spec);
        let evidence = match nodes.node(node).is_some_and(|node| node.is_ready()) {
            true => Some("the canary was removed").filter(|_| !pods.iter().any(has_size)),
            false => Some("the canary's node is gone or not Ready"),
        };
        Some(Failure { pod: pod.clone(), node: node.clone(), evidence: evidence?.into() })
    };
    proof.awaited.iter().filter_map(judge).collect()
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
            // A canary is the healthiest pod of its group. If earlier kills excused it, nothing would be proved.
            return was_failing
                .is_none_or(|earlier| !is_kill(earlier) || self.is_canary && old.ready)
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::calc::agent::plan::wanted::ResourceField;
    use crate::fixtures;
    use crate::model::pod::{ERROR, OOM_KILLED};

    const NOW: Timestamp = Timestamp::constant(1_000_000, 0);

    fn pod(uid: &str, request: &str, limit: &str) -> Pod {
        let resources = json!({"requests": {"memory": request}, "limits": {"memory": limit}});
        let spec = json!({"nodeName": "n1", "containers": [{"name": "agent", "resources": resources}]});
        Pod { ready: true, ..fixtures::pod(json!({"metadata": {"name": uid, "uid": uid}, "spec": spec})) }
    }

    fn exited(pod: Pod, (reason, code): (&str, i32), restarts: u32, minutes_ago: i64) -> Pod {
        let at = Some(NOW - SignedDuration::from_mins(minutes_ago));
        Pod { exits: [Exit { container: "agent".into(), restarts, reason: reason.into(), code, at }].into(), ..pod }
    }

    fn waiting(pod: Pod, reason: &str) -> Pod {
        Pod { ready: false, waiting_reason: Some(Arc::new(reason.into())), ..pod }
    }

    fn evidence(suspect: Suspect, is_canary: bool, old: Pod, new: Pod, due: Due) -> String {
        let canaries = is_canary.then(|| "n1".to_owned()).into_iter().collect();
        let proof = Proof { suspects: [("n1".to_owned(), suspect)].into(), canaries, ..Proof::default() };
        find(&proof, &[old], &[new], due, NOW).into_iter().map(|failure| failure.evidence).collect()
    }

    #[test]
    fn only_a_new_failure_under_the_lower_limit_counts() {
        let (kill, crash) = ((OOM_KILLED, 137), (ERROR, 1));
        let (old, new, resized) =
            (|| pod("old", "10Mi", "1Gi"), || pod("new", "10Mi", "20Mi"), || pod("old", "10Mi", "20Mi"));
        let down = |pod| waiting(pod, "CrashLoopBackOff");
        let (killed, crashed) = (
            "agent was OOMKilled at the memory limit of 20Mi",
            "agent exited with the code 1 at the memory limit of 20Mi",
        );
        let limit = ResourceField { container: "agent".into(), side: "limits", resource: MEMORY.into() };
        let suspect = Suspect { size: new().spec, lowered: vec![limit], grows: false, keeps_images: true, since: None };
        // The last two columns are the evidence against any pod, and against a canary.
        for (case, before, after, due, expected) in [
            ("well", old(), new(), Due::All, ["", ""]),
            ("killed", old(), exited(new(), kill, 1, 0), Due::None, [killed, killed]),
            ("killed at the old limit", old(), exited(old(), kill, 1, 0), Due::All, ["", ""]),
            ("killed before too", exited(old(), kill, 3, 5), exited(new(), kill, 1, 0), Due::All, ["", killed]),
            ("in a kill loop", exited(down(old()), kill, 3, 1), exited(down(new()), kill, 1, 0), Due::All, ["", ""]),
            ("killed long ago", exited(old(), kill, 3, 40), exited(new(), kill, 1, 0), Due::None, [killed, killed]),
            ("an old kill", exited(old(), kill, 3, 900), exited(resized(), kill, 3, 900), Due::All, ["", ""]),
            ("crashed, now killed", exited(old(), crash, 3, 5), exited(new(), kill, 1, 0), Due::None, [killed, killed]),
            ("crashed once", old(), exited(new(), crash, 1, 0), Due::None, ["", crashed]),
            ("crashed twice", old(), exited(new(), crash, 2, 0), Due::None, [crashed, crashed]),
            ("once more", exited(old(), crash, 7, 900), exited(resized(), crash, 8, 0), Due::None, ["", crashed]),
            ("starting", old(), waiting(new(), "ErrImagePull"), Due::None, ["", ""]),
            ("no image", old(), waiting(new(), "ErrImagePull"), Due::All, ["", "is not Ready (ErrImagePull)"]),
            ("not Ready before", waiting(old(), "ErrImagePull"), waiting(new(), "ErrImagePull"), Due::All, ["", ""]),
        ] {
            let found =
                [false, true].map(|is_canary| evidence(suspect.clone(), is_canary, before.clone(), after.clone(), due));
            assert_eq!(found, expected, "{case}");
        }
    }

    #[test]
    fn a_larger_pod_gets_some_time_to_be_scheduled() {
        let larger = pod("new", "4Gi", "4Gi");
        let suspect =
            Suspect { size: larger.spec.clone(), lowered: Vec::new(), grows: true, keeps_images: true, since: None };
        for (reason, seconds, has_failed) in
            [("Insufficient memory", 5, false), ("Insufficient memory", 60, true), ("no free ports", 60, false)]
        {
            let created = Some(NOW - SignedDuration::from_secs(seconds));
            let pending =
                Pod { node: None, pinned_node: larger.node.clone(), created, ..waiting(larger.clone(), reason) };
            let found = evidence(suspect.clone(), false, pod("old", "10Mi", "4Gi"), pending, Due::None);
            assert_eq!(found.starts_with("has no room"), has_failed, "{reason} after {seconds} s: {found}");
        }
    }
}
