//! The writes of a handover; `calc::agent::handover` says why they are in this order.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::Runner;
use super::roll::Wait;
use crate::calc::agent::canonical;
use crate::calc::agent::handover::{self, REVISION_LABEL, is_orphan, node_of};
use crate::calc::agent::plan::{Handover, Plan};
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::ApiError;
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::output;
use crate::output::progress::Progress;

const PATCHES_AT_ONCE: usize = 8;
/// A controller that has not yet seen a pod's new labels would start a second pod beside it. Nothing shows when it has.
const CACHE_LAG: Duration = Duration::from_secs(1);
/// The least that the controllers get for their part, whatever `--timeout` says: pods must not be left without an owner.
const LEAST_PATIENCE: Duration = Duration::from_secs(30);

impl Runner<'_> {
    fn wait_for_controllers(&self, label: &str) -> Wait {
        Wait::new(label, self.job.rollout.timeout.max(LEAST_PATIENCE))
    }

    /// Leaves the pods that change hands running, with no owner and the labels of their next one.
    pub(super) async fn free_pods(&self, plan: &Plan, handover: &Handover) -> Result<()> {
        self.stop_if_asked()?;
        self.write(&Request::apply(&kind::DAEMON_SET, &handover.holder, true))
            .await
            .context("cannot store the original")?;
        let family = &plan.state.family;
        let leaving = handover.giving_way.iter().filter_map(|name| family.member(name));
        let (catch_all, groups): (Vec<_>, Vec<_>) =
            leaving.partition(|member| family.catch_all().is_some_and(|own| own.name() == member.name()));
        for members in [catch_all, groups] {
            self.orphan(&members.iter().map(|member| &member.object).collect::<Vec<_>>()).await?;
        }
        let snapshot = self.read(&[kind::NODE, kind::CONTROLLER_REVISION]).await?;
        self.delete_orphaned(snapshot.all(&kind::CONTROLLER_REVISION)?).await?;
        let homes = plan.homes();
        let changes = snapshot.pods.iter().filter(|pod| is_orphan(pod)).filter_map(|pod| {
            // The catch-all adopts a pod that no DaemonSet wants, and deletes it.
            let home = handover::home(&homes, snapshot.node(node_of(pod))).or(homes.last().copied())?;
            Some((pod, handover::relabelling(pod, home)?))
        });
        self.relabel(changes.collect()).await?;
        // No DaemonSet adopts a pod that is shutting down; it would start the next one beside it.
        let leaving = |pod: &Pod| pod.terminating && snapshot.node(node_of(pod)).is_some_and(|node| node.is_ready());
        let mut wait = Wait::new("pods shutting down", LEAST_PATIENCE);
        let mut left = snapshot.pods.iter().filter(|pod| is_orphan(pod) && leaving(pod)).count();
        while left > 0 && wait.pause(0, left).await {
            left = self.read(&[]).await?.pods.iter().filter(|pod| is_orphan(pod) && leaving(pod)).count();
        }
        sleep(CACHE_LAG).await;
        Ok(())
    }

    async fn orphan(&self, daemon_sets: &[&Value]) -> Result<()> {
        for object in daemon_sets {
            self.delete(&kind::DAEMON_SET, object, Dependents::Orphan).await?;
        }
        let (mut wait, mut total) = (self.wait_for_controllers("pods released"), 0);
        let is_leaving = |uid: &str| daemon_sets.iter().any(|object| object.uid() == uid);
        while self.family().await?.members.iter().any(|member| is_leaving(&member.meta.uid)) {
            let owned = self
                .read(&[])
                .await?
                .pods
                .iter()
                .filter(|pod| pod.controller().is_some_and(|owner| is_leaving(&owner.uid)))
                .count();
            total = owned.max(total);
            anyhow::ensure!(
                wait.pause(total - owned, total).await,
                "the garbage collector has not released the pods; is it running, and has the DaemonSet a finalizer?"
            );
        }
        Ok(())
    }

    /// A new DaemonSet would adopt them, and `kubectl rollout undo` would then aim it at the wrong nodes.
    async fn delete_orphaned(&self, revisions: Vec<Value>) -> Result<()> {
        for revision in revisions.iter().filter(|revision| revision.list(&["metadata", "ownerReferences"]).is_empty()) {
            match self.delete(&kind::CONTROLLER_REVISION, revision, Dependents::Delete).await {
                Err(error) if error.downcast_ref().map(ApiError::kind) == Some(ErrorKind::Forbidden) => {
                    output::warn(
                        "you may not delete controllerrevisions, so the old ones stay: never `kubectl rollout undo` this agent",
                    );
                    break;
                }
                deleted => deleted?,
            }
        }
        Ok(())
    }

    async fn relabel(&self, changes: Vec<(&Pod, Value)>) -> Result<()> {
        let (total, mut done, mut progress) = (changes.len(), 0, Progress::new("pods labelled"));
        let patches = stream::iter(changes).map(async |(pod, labels)| {
            let patch = json!({"metadata": {"labels": labels}});
            match self
                .write(&Request::patch(Path::object(&kind::POD, &pod.namespace, &pod.name), Patch::Merge, &patch))
                .await
            {
                Err(error) if error.downcast_ref().map(ApiError::kind) == Some(ErrorKind::NotFound) => Ok(()),
                written => written.map(drop).with_context(|| format!("cannot label pod {}", pod.name)),
            }
        });
        let mut patches = patches.buffer_unordered(PATCHES_AT_ONCE);
        while patches.try_next().await?.is_some() {
            done += 1;
            progress.set(done, Some(total));
        }
        Ok(())
    }

    /// Until no orphan is left that one of the agent's DaemonSets selects.
    pub(super) async fn await_adoption(&self) -> Result<()> {
        let (family, mut wait, mut total) = (self.family().await?, self.wait_for_controllers("pods adopted"), 0);
        loop {
            let is_wanted = |pod: &&Pod| family.members.iter().any(|member| member.selector.matches(&pod.labels));
            let left = self
                .read(&[])
                .await?
                .pods
                .iter()
                .filter(|pod| is_orphan(pod) && !pod.terminating)
                .filter(is_wanted)
                .count();
            if left == 0 {
                return Ok(());
            }
            total = left.max(total);
            anyhow::ensure!(
                wait.pause(total - left, total).await,
                "the DaemonSet controller has not adopted the pods; is it running?"
            );
        }
    }

    /// Marks as up to date each pod of these DaemonSets that differs from its template only in where it may run.
    pub(super) async fn spare_unchanged_pods(&self, held: &[&str], essences: &BTreeMap<String, String>) -> Result<()> {
        if held.is_empty() {
            return Ok(());
        }
        let mut wait = self.wait_for_controllers("DaemonSets observed");
        let family = loop {
            let family = self.family().await?;
            let observed =
                held.iter().filter(|name| family.member(name).is_some_and(|member| member.is_observed())).count();
            if observed == held.len() {
                break family;
            }
            anyhow::ensure!(
                wait.pause(observed, held.len()).await,
                "the DaemonSet controller has not seen the change; is it running?"
            );
        };
        let snapshot = self.read(&[kind::CONTROLLER_REVISION]).await?;
        let revisions = snapshot.all(&kind::CONTROLLER_REVISION)?;
        let (mut changes, mut up_to_date) = (Vec::new(), BTreeMap::new());
        for member in held.iter().filter_map(|name| family.member(name)) {
            let Some(current) = handover::current_revision(member, &revisions) else { continue };
            let essence = canonical::essence(member.pod_template());
            for (pod, hash) in snapshot
                .pods
                .iter()
                .filter(|pod| member.owns(pod))
                .filter_map(|pod| Some((pod, pod.labels.get(REVISION_LABEL)?)))
            {
                let spared = hash != current && essences.get(hash) == Some(&essence);
                changes.extend(spared.then(|| (pod, json!({REVISION_LABEL: current}))));
                *up_to_date.entry(member.name()).or_insert(0) += usize::from(spared || hash == current);
            }
        }
        self.relabel(changes).await?;
        // Let roll before it has seen the labels, the controller would restart them after all.
        let mut wait = Wait::new("pods kept", LEAST_PATIENCE / 3);
        loop {
            let family = self.family().await?;
            let has_seen = |(name, count): &(&&str, &usize)| {
                family.member(name).is_some_and(|own| {
                    own.status.updated_number_scheduled >= own.status.desired_number_scheduled.min(**count)
                })
            };
            let seen = up_to_date.iter().filter(has_seen).count();
            if seen == up_to_date.len() || !wait.pause(seen, up_to_date.len()).await {
                return Ok(());
            }
        }
    }
}
