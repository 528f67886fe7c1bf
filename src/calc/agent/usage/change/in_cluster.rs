//! The last change of sizes that the cluster remembers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::found::{Change, LOOK_BACK, ONE_ROLLOUT, Placed};
use crate::calc::agent::installed::agent::Member;
use crate::calc::agent::installed::history::SizeSource;
use crate::calc::agent::usage::nodes::{PodSize, pod_size};
use crate::calc::agent::usage::previous::{Previous, sizes_under};
use crate::model::object::{Json, decode};
use crate::model::usage::ChangeSource;

pub fn find(placed: &Placed, now: i64) -> Option<Change> {
    let (agent, ours) = (placed.agent, by_our_command(placed));
    let stored = agent.installed.stored_rules(&agent.policies).ok().flatten();
    let recorded = agent.history.latest().and_then(|revision| revision.sizing.as_ref()).map(|sizing| &sizing.rules);
    // The policy or the DaemonSets were then written by that command.
    if ours.is_some() && stored.is_some() && recorded == stored.as_ref() {
        return ours;
    }
    let other = if agent.policies.sizing().is_some() { of_policy(placed) } else { of_daemon_sets(placed) };
    let is_later = |other: &Change| ours.as_ref().is_none_or(|ours| other.started > ours.started + 60);
    other.filter(|other| other.started >= now - LOOK_BACK && is_later(other)).or(ours)
}

fn created(object: &Value) -> Option<i64> {
    Some(object.text(&["metadata", "creationTimestamp"]).parse::<Timestamp>().ok()?.as_second())
}

fn by_our_command(placed @ Placed { agent, nodes }: &Placed) -> Option<Change> {
    let (latest, earlier) =
        agent.history.revisions.split_last().filter(|(last, _)| last.source != SizeSource::Found)?;
    let before = match earlier.last().and_then(|revision| revision.sizing.as_ref()) {
        None => Some(Previous::of_manifest(agent, nodes).sizes),
        Some(sizing) => sizing.canary.is_empty().then(|| sizes_under(&sizing.rules, agent, nodes)),
    };
    let change = placed.change(latest.time.as_second(), ChangeSource::History, before);
    let reserved_before = change.reserved_before.or(Some(latest.before.reserved));
    let made = earlier.iter().filter(|revision| revision.source != SizeSource::Found);
    let previous = made.map(|revision| revision.time.as_second()).rfind(|time| *time < change.started - ONE_ROLLOUT);
    Some(Change { previous, reserved_before, killed_before: Some(latest.before.oom_kills), ..change })
}

/// Before a policy that has never changed, the pods had the manifest's size.
fn of_policy(placed @ Placed { agent, nodes }: &Placed) -> Option<Change> {
    let policy = agent.policies.sizing()?;
    let (at, before) = match policy["metadata"]["generation"] == 1 {
        true => (created(policy)?, Some(Previous::of_manifest(agent, nodes).sizes)),
        false => (agent.policies.sizing_written()?.as_second(), None),
    };
    Some(placed.change(at, ChangeSource::Policy, before))
}

fn of_daemon_sets(placed @ Placed { agent, nodes }: &Placed) -> Option<Change> {
    let members = agent.installed.members.iter();
    let mut changes: BTreeMap<&str, (i64, PodSize)> =
        members.clone().filter_map(|member| Some((member.name(), of_daemon_set(placed, member)?))).collect();
    let ended = changes.values().map(|(at, _)| *at).max()?;
    changes.retain(|_, (at, _)| *at >= ended - ONE_ROLLOUT);
    let before = nodes.all.iter().map(|node| {
        let member = members.clone().find(|member| node.like.is_some_and(|node| member.selects(node)));
        let earlier = member.and_then(|member| changes.get(member.name()));
        Some(earlier.map_or(&node.current, |(_, size)| size).clone())
    });
    let started = changes.values().map(|(at, _)| *at).min()?;
    Some(Change { ended, ..placed.change(started, ChangeSource::DaemonSet, Some(before.collect())) })
}

/// When its template got today's size, and the size before.
fn of_daemon_set(Placed { agent, .. }: &Placed, member: &Member) -> Option<(i64, PodSize)> {
    let is_own = |revision: &&Value| {
        revision.list(&["metadata", "ownerReferences"]).iter().any(|owner| owner["uid"] == *member.meta.uid)
    };
    let mut revisions = Vec::from_iter(agent.revisions.iter().filter(is_own));
    revisions.sort_by_key(|revision| revision["revision"].as_i64());
    let size =
        |revision: &Value| Some(pod_size(agent, &decode(revision.at(&["data", "spec", "template", "spec"])).ok()?));
    let now = pod_size(agent, &member.template.spec);
    let earlier = revisions.iter().rposition(|revision| size(revision).is_some_and(|size| size != now))?;
    // A rollback uses an old revision again, whose age says nothing about the rollback.
    let at = created(revisions.get(earlier + 1)?).filter(|at| Some(*at) >= created(revisions[earlier]))?;
    Some((at, size(revisions[earlier])?))
}
