//! Gives a few pods their new size before the others.

use std::rc::Rc;

use anyhow::Result;

use super::context::Executor;
use super::handover::{Marked, mark_pods};
use super::{replace, resize, rollout};
use crate::calc::agent::installed::pods::node_of;
use crate::calc::agent::plan::object_change::ObjectChange;
use crate::calc::agent::plan::pace::Pace;
use crate::change::writer::Writer;
use crate::model::kind;
use crate::model::pod::Pod;

/// A DaemonSet with a new template would replace any of its pods. So all are marked as up to date, and then only the
/// chosen ones as outdated. Its controller replaces those as in any rollout, with a surge if that is its strategy.
pub async fn try_on(executor: &Executor<'_>, nodes: &[String], writer: &Writer<'_>) -> Result<()> {
    resize::resize_pods(executor, Some(nodes), writer).await?;
    let plan = executor.plan;
    let replaced = Vec::from_iter(plan.pods.iter().filter(|change| change.restarts() && nodes.contains(&change.node)));
    if replaced.is_empty() {
        return Ok(());
    }
    let is_opened = |change: &&ObjectChange| {
        let rolls = change.wanted_daemon_set().is_some_and(|wanted| !wanted.strategy.is_on_delete());
        change.is_held_first && rolls && replaced.iter().any(|pod| pod.daemon_set == change.name())
    };
    let held = Vec::from_iter(plan.diff.daemon_sets.iter().filter(is_opened).cloned().map(Rc::new));
    if !held.is_empty() {
        mark_pods(executor, &held, Marked::All, writer).await?;
    }
    for change in &held {
        rollout::write(executor, change, Pace::Allowed(plan.budget().pods), writer).await?;
    }

    // A pod may have been replaced since the plan was made, with the old size or with the new one.
    let is_old = |pod: &Pod| {
        let planned = replaced.iter().find(|change| change.node == node_of(pod));
        let is_planned = planned.and_then(|change| change.pod.as_ref()).map(|old| old.uid == pod.uid);
        is_planned.is_some_and(|is_planned| {
            is_planned || plan.proof.suspects.get(node_of(pod)).is_some_and(|suspect| !suspect.is_on(&pod.spec))
        })
    };
    let (now, _) = executor.read_state(writer.cluster, &[kind::POD]).await?;
    let pods = now.agent.pods_by_node(&now.pods).into_values().flatten().filter(|pod| is_old(pod));
    replace::replace(executor, pods.cloned().collect(), writer).await?;

    for change in &held {
        rollout::write(executor, change, Pace::Held, writer).await?;
    }
    if held.is_empty() { Ok(()) } else { mark_pods(executor, &held, Marked::Unchanged, writer).await }
}
