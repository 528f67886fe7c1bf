//! Writes what each node lacks: labels and provider ID, then addresses, and the taint last.

use std::cell::Cell;

use anyhow::{Result, bail};
use futures::{StreamExt, stream};
use serde_json::{Map, Value, json};

use super::{Account, MOST_CONFLICTS};
use crate::calc::sync::instance::Instance;
use crate::calc::sync::join::still_joined;
use crate::calc::sync::plan::{Action, Plan, Step};
use crate::calc::sync::update::{UNINITIALIZED, Update};
use crate::change::mode::Change;
use crate::change::stop::stop_requested;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::ApiError;
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::node::NodePools;
use crate::model::object::{Json, decode};
use crate::output::{self, progress::Progress};

const WRITES_AT_ONCE: usize = 8;
/// After this many failures that would befall any node, the rest are not attempted.
pub const MOST_GENERAL_FAILURES: usize = 8;

pub async fn all<'a>(cluster: &Cluster, change: Change<'_>, plan: &Plan<'a>, account: &mut Account<'a>) -> Result<()> {
    let steps: Vec<_> = plan.with(Action::Update).filter_map(|step| Some((step, step.machine?))).collect();
    let (total, general_failures) = (steps.len(), Cell::new(0));
    let attempts = stream::iter(steps).map(async |(step, instance)| {
        if general_failures.get() >= MOST_GENERAL_FAILURES || stop_requested() {
            return (step.name, None);
        }
        let mut writer = Writer { cluster, step, instance, dry_run: change.is_dry_run(), written: Vec::new() };
        let result = writer.run().await;
        general_failures.update(|count| count + usize::from(result.as_ref().is_err_and(is_general)));
        (step.name, Some(result))
    });
    let (mut results, mut progress) = (attempts.buffered(WRITES_AT_ONCE), Progress::new("nodes"));
    while let Some((name, result)) = results.next().await {
        match result {
            None => account.untried += 1,
            Some(Ok(verb)) => {
                account.done += 1;
                change.report(format!("node/{name} {verb}"))?;
            }
            Some(Err(error)) => {
                account.failed.push(name);
                output::error(&error);
            }
        }
        progress.set(account.done + account.failed.len(), Some(total));
    }
    Ok(())
}

/// Whether the fault lies with the server or the user's rights, not with one node.
pub fn is_general(error: &anyhow::Error) -> bool {
    error.downcast_ref::<ApiError>().is_some_and(|error| error.affects_every_object())
}

struct Writer<'a> {
    cluster: &'a Cluster,
    step: &'a Step<'a>,
    instance: &'a Instance,
    dry_run: bool,
    written: Vec<&'static str>,
}

impl Writer<'_> {
    /// The verb of the result line.
    async fn run(&mut self) -> Result<&'static str> {
        let mut conflicts = 0;
        let result = loop {
            match self.attempt().await {
                Err(error)
                    if error.downcast_ref().map(ApiError::kind) == Some(ErrorKind::Conflict)
                        && conflicts < MOST_CONFLICTS =>
                {
                    conflicts += 1;
                }
                result => break result,
            }
        };
        let written = self.written.join(", ");
        match result {
            Ok(false) => Ok("is gone"),
            Ok(true) if written.is_empty() => Ok("unchanged"),
            Ok(true) => {
                let initialized = self.written.contains(&"taint");
                let message = format!("Matched to instance {}: {written}", self.instance.name);
                self.record(if initialized { "InitializedNode" } else { "SyncedNode" }, &message).await;
                Ok(if initialized { "initialized" } else { "configured" })
            }
            Err(error) => {
                if !is_general(&error) {
                    self.record("FailedSyncNode", &format!("{error:#}")).await;
                }
                let partly =
                    if written.is_empty() || self.dry_run { String::new() } else { format!(" beyond its {written}") };
                Err(error.context(format!("cannot update node/{}{partly}", self.step.name)))
            }
        }
    }

    /// Starts from the node as it is now, and each write holds only if nobody else has written since.
    /// False if the node is gone.
    async fn attempt(&mut self) -> Result<bool> {
        let Some(mut object) = self.cluster.get(&kind::NODE, "", self.step.name).await? else { return Ok(false) };
        let node = NodePools::default().compact(decode(&object)?);
        if let Err(reason) = still_joined(self.step.node, &node, self.instance) {
            bail!("since the plan was made, {reason}");
        }
        let update = Update::of(&node, self.instance);
        if let Some(problem) = update.problems.iter().find(|problem| !self.step.update.problems.contains(problem)) {
            bail!("{problem}");
        }
        if !update.is_within(&self.step.update) {
            bail!("since the plan was made, its labels or addresses have changed");
        }
        let path = Path::object(&kind::NODE, "", self.step.name);

        let (mut identity, mut parts) = (json!({}), Vec::new());
        if !update.labels.is_empty() {
            let labels: Map<_, _> = update.labels.iter().map(|change| (change.key.into(), json!(change.to))).collect();
            identity["metadata"] = json!({"labels": labels});
            parts.push("labels");
        }
        if let Some(id) = &update.provider_id {
            identity["spec"] = json!({"providerID": id});
            parts.push("provider ID");
        }
        if !parts.is_empty() {
            object = self.patch(&path, &object, identity, &parts).await?;
        }
        if let Some(addresses) = &update.addresses {
            let patch = json!({"status": {"addresses": addresses.to}});
            object = self.patch(&path.clone().join("status"), &object, patch, &["addresses"]).await?;
        }
        if update.remove_taint && self.step.update.remove_taint {
            let others: Vec<_> =
                object.list(&["spec", "taints"]).iter().filter(|own| own["key"] != UNINITIALIZED).collect();
            self.patch(&path, &object, json!({"spec": {"taints": others}}), &["taint"]).await?;
        }
        Ok(true)
    }

    /// A merge patch replaces a list whole; a strategic one would merge addresses of one type into one.
    async fn patch(&mut self, path: &Path, base: &Value, mut patch: Value, parts: &[&'static str]) -> Result<Value> {
        *patch.make(&["metadata", "resourceVersion"]) = base.at(&["metadata", "resourceVersion"]).clone();
        let answer =
            self.cluster.call(&Request::patch(path.clone(), Patch::Merge, &patch).dry_run(self.dry_run)).await?;
        self.written.retain(|part| !parts.contains(part));
        self.written.extend(parts);
        Ok(answer)
    }

    async fn record(&self, reason: &str, message: &str) {
        if !self.dry_run {
            let metadata = json!({"name": self.step.name, "uid": self.step.node.uid});
            let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata});
            self.cluster.record_event(&node, reason, message).await;
        }
    }
}
