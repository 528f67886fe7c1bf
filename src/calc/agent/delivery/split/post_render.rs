//! Splits a new version of an agent's manifest exactly as the agent is split now, so that installing it moves no pod.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::render::{self, SplitInput};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest;
use crate::calc::agent::installed::record::{Kills, Record, Stored};
use crate::calc::agent::installed::state::unfinished;
use crate::error::problem;

/// Whether kustomize tells the objects of its input apart by this annotation. A copy must not have it.
pub fn is_identity_key(key: &str) -> bool {
    ["internal.config.kubernetes.io/", "config.kubernetes.io/", "config.k8s.io/", "kustomize.config.k8s.io/"]
        .iter()
        .any(|prefix| key.starts_with(prefix))
}

/// The catch-all and then the groups. No node is looked at: each group keeps the allocatable that it was sized for.
pub fn reproduce(object: &Value, installed: &InstalledAgent) -> Result<Vec<Value>> {
    if let Some(state) = unfinished(installed, None) {
        return Err(problem(format!("{}: {state}", installed.name), "finish that before you upgrade"));
    }
    let record = match installed.catch_all_record() {
        Some(record) if !record.from_template => record,
        Some(_) => {
            return Err(problem(
                format!("{} was made from a template", installed.name),
                "upgrade it with `apply --template`",
            ));
        }
        None => {
            return Err(problem(
                format!("the catch-all of {} is deleted or overwritten, and its rules are lost", installed.name),
                "`apply -f` its manifest with the sizing flags or --config that it had, and then upgrade",
            ));
        }
    };
    let mut rules = record.rules.clone();
    // A group that the rules declare but that has no DaemonSet, as in a canary, is for `apply` to create.
    rules.config.groups.values_mut().for_each(|group| group.allocatable = None);
    let mut original = manifest::cleaned(object);
    manifest::remove_metadata(&mut original, is_identity_key);
    let input = SplitInput { rules: &rules, nodes: &[], previous: &installed.records(), prune: false, withheld: &[] };
    if !record.canary.is_empty() {
        require_canary_stays_one(installed, &record.canary, &input)?;
    }
    let mut rendered = render::split(&DaemonSet::new(original)?, &input)?.rendered;
    if let Some(catch_all) = rendered.last_mut().map(|catch_all| &mut catch_all.daemon_set) {
        // The record still declares such a group.
        input.edit_record(catch_all, |new| (new.rules, new.canary) = (record.rules, record.canary))?;
        let kills = installed.catch_all().map(|live| Kills::read(&live.object)).transpose()?.flatten();
        kills.unwrap_or_default().keep_on(&mut catch_all.object);
    }
    rendered.rotate_right(1);
    let finish = |rendered: render::Rendered| {
        let mut object = rendered.daemon_set.object;
        manifest::keep_last_restart(
            &mut object,
            installed.member(&rendered.daemon_set.meta.name).map(|live| &live.object),
        );
        object
    };
    Ok(rendered.into_iter().map(finish).collect())
}

/// A canary's rules are stored for every group, so an upgrade would take them to the groups that have not tried them.
fn require_canary_stays_one(installed: &InstalledAgent, canary: &BTreeSet<String>, input: &SplitInput) -> Result<()> {
    let Some(running) = installed.original_daemon_set()? else { return Ok(()) };
    for rendered in render::split(&running, input)?.rendered {
        let Some(group) = rendered.group.map(|key| key.label()).filter(|group| !canary.contains(group)) else {
            continue;
        };
        let live = installed.member(rendered.daemon_set.name()).and_then(|member| member.record.as_ref());
        if live.map(|record| &record.digest)
            != Record::read(&rendered.daemon_set.object)?.map(|new| new.digest).as_ref()
        {
            let message = format!("{} has a canary, whose sizes this upgrade would take to {group}", installed.name);
            return Err(problem(message, "finish it with an `apply` without --only-group, and then upgrade"));
        }
    }
    Ok(())
}
