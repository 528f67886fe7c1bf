//! Writes what one node lacks: labels and provider ID first, then addresses, and the removal of the taint last.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::calc::sync::instance::Instance;
use crate::calc::sync::join::still_joined;
use crate::calc::sync::plan::Step;
use crate::calc::sync::update::{UNINITIALIZED, Update};
use crate::change::conflict::{DEFAULT_RETRIES, retry_on_conflict};
use crate::change::driver::Done;
use crate::change::event::Event;
use crate::change::writer::Writer;
use crate::cluster::request::{Patch, Path, Request};
use crate::model::kind;
use crate::model::node::NodePools;
use crate::model::object::{Json, decode};

const TAINT: &str = "taint";

pub async fn update(step: &Step<'_>, instance: &Instance, writer: &Writer<'_>) -> Result<Done> {
    let mut updater = Updater { step, instance, writer, written: Vec::new() };
    let result = retry_on_conflict(DEFAULT_RETRIES, async |_| updater.attempt().await).await;
    let written = updater.written.join(", ");
    let partly =
        if written.is_empty() || writer.is_dry_run() { String::new() } else { format!(" beyond its {written}") };
    let done = |what: &str| Done::with_result(format!("node/{} {what}", step.name));
    let Some(node) = result.with_context(|| format!("cannot {step}{partly}"))? else { return Ok(done("is gone")) };
    if written.is_empty() {
        return Ok(done("unchanged"));
    }
    let (reason, what) = if updater.written.contains(&TAINT) {
        ("InitializedNode", "initialized")
    } else {
        ("SyncedNode", "configured")
    };
    let event = Event::normal(&node, reason, &format!("Matched to instance {}: {written}", instance.name));
    Ok(Done { event: Some(event), ..done(what) })
}

struct Updater<'a, 'w> {
    step: &'a Step<'a>,
    instance: &'a Instance,
    writer: &'a Writer<'w>,
    /// The parts of the node that have been written, over all attempts.
    written: Vec<&'static str>,
}

impl Updater<'_, '_> {
    /// Starts from the node as it is now. Each write is a conflict if someone else has written since.
    /// Returns the node, or `None` if it is gone.
    async fn attempt(&mut self) -> Result<Option<Value>> {
        let Some(mut object) = self.writer.cluster.get(&kind::NODE, "", self.step.name).await? else { return Ok(None) };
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
                object.list(&["spec", "taints"]).iter().filter(|taint| taint["key"] != UNINITIALIZED).collect();
            self.patch(&path, &object, json!({"spec": {"taints": others}}), &[TAINT]).await?;
        }
        Ok(Some(object))
    }

    /// A merge patch replaces a list whole; a strategic one would merge addresses of one type into one.
    async fn patch(&mut self, path: &Path, base: &Value, mut patch: Value, parts: &[&'static str]) -> Result<Value> {
        *patch.make(&["metadata", "resourceVersion"]) = base.at(&["metadata", "resourceVersion"]).clone();
        let answer = self.writer.write(Request::patch(path.clone(), Patch::Merge, &patch)).await?;
        self.written.retain(|part| !parts.contains(part));
        self.written.extend(parts);
        Ok(answer)
    }
}
