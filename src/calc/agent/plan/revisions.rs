//! What a plan adds to the agent's history, and what it takes out.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::diff::Diff;
use super::pod_change::PodChange;
use super::wanted::{Command, Goal, Wanted};
use crate::calc::agent::installed::history::{self, Before, MOST_REVISIONS, Revision, SizeSource};
use crate::model::pod_spec::PodSpec;
use crate::model::resources::Resources;
use crate::model::usage::PerResource;

#[derive(Default)]
pub struct Revisions {
    /// The run gives them their time.
    pub added: Vec<Revision>,
    pub deleted: Vec<Value>,
}

/// A plan that leaves the rules and the method as they are adds no revision, even if it sizes a new group.
pub fn to_record(wanted: &Wanted, diff: &Diff, pods: &[PodChange]) -> Result<Revisions> {
    let (state, history) = (&diff.state, &diff.state.history);
    let failure = history.failure.as_ref().map(|(_, object)| object);
    let is_patch = diff.daemon_sets.iter().any(|change| change.patch.is_some());
    match (wanted.command, &wanted.goal) {
        (Command::Revert | Command::Remove, _) => {
            return Ok(Revisions {
                added: Vec::new(),
                deleted: history.objects.iter().chain(failure).cloned().collect(),
            });
        }
        (Command::Resize | Command::Restart, _) | (_, Goal::Restore(_)) => return Ok(Revisions::default()),
        (Command::Apply | Command::Undo | Command::SetResources, _) if is_patch => return Ok(Revisions::default()),
        (Command::Apply | Command::Undo | Command::SetResources, _) => {}
    }
    let before = before(pods);
    let revision = |number, source, sizing, reserved| {
        let (time, (restores, batch, lowered, put_back, canaries)) = (Timestamp::UNIX_EPOCH, Default::default());
        Revision { number, time, source, sizing, restores, batch, reserved, before, lowered, put_back, canaries }
    };
    let (found, sizing, latest) = (state.sizing()?, diff.sizing()?, history.latest());
    let (mut added, mut number) = (Vec::new(), latest.map_or(1, |latest| latest.number.saturating_add(1)));
    // A run that was cut off has recorded the sizes that it was on its way to.
    let resumed = state.unfinished_revision();
    let present = resumed.map_or(&found, |revision| &revision.sizing);
    if sizing != *present {
        if latest.is_none_or(|latest| latest.sizing != *present) && !state.agent.is_empty() {
            added.push(revision(number, SizeSource::Found, found, before.reserved));
            number = number.saturating_add(1);
        }
        let reserved = total(pods.iter().filter(|change| !change.node.is_empty()).map(|change| &*change.after));
        added.push(Revision { restores: wanted.restores, ..revision(number, wanted.source, sizing, reserved) });
    }
    let too_many = (history.objects.len() + added.len()).saturating_sub(MOST_REVISIONS);
    let outdated =
        history.objects.iter().take(too_many).chain(failure.filter(|_| !added.is_empty() || resumed.is_some()));
    Ok(Revisions { deleted: outdated.cloned().collect(), added })
}

fn before(pods: &[PodChange]) -> Before {
    let exits = || pods.iter().flat_map(|change| &change.pod).flat_map(|pod| &pod.exits);
    Before {
        reserved: total(pods.iter().filter_map(|change| change.before.as_deref())),
        oom_kills: exits().map(|exit| u32::from(exit.is_oom_kill())).sum(),
        restarts: exits().map(|exit| exit.restarts).fold(0, u32::saturating_add),
    }
}

fn total<'a>(pods: impl Iterator<Item = &'a PodSpec>) -> PerResource<i64> {
    let mut sum = Resources::default();
    pods.for_each(|pod| sum.add(&pod.effective().requests));
    history::amounts(&sum)
}
