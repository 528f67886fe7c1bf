//! Deletes a planned Node, if every rule still holds for exactly that object.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result};
use serde_json::json;

use super::instances::Instances;
use crate::calc::sync::agents::Agents;
use crate::calc::sync::plan::{Action, Plan, PruneRefusal, Rules, Step};
use crate::change::conflict::{DEFAULT_RETRIES, retry_on_conflict};
use crate::change::driver::Done;
use crate::change::event::Event;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::output;

/// Marks an error after which no node may be deleted.
#[derive(Debug)]
pub struct RecheckFailed;

impl fmt::Display for RecheckFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the check before deleting has failed")
    }
}

/// The user may have taken minutes to answer, so the nodes and the instances are read and judged again before the
/// first deletion, and after each conflict.
struct Recheck {
    by_uid: HashMap<String, Verdict>,
    refusal: Option<PruneRefusal>,
}

#[derive(Clone)]
struct Verdict {
    may_delete: bool,
    reason: Option<String>,
    /// The version of the Node that was judged.
    resource_version: String,
}

pub struct Deleter<'a> {
    instances: &'a Instances<'a>,
    recheck: RefCell<Option<Recheck>>,
}

impl<'a> Deleter<'a> {
    pub fn new(instances: &'a Instances<'a>) -> Self {
        Self { instances, recheck: None.into() }
    }

    /// Returns `None` if the node is left alone after all.
    pub async fn delete(&self, step: &Step<'_>, writer: &Writer<'_>) -> Result<Option<Done>> {
        let attempt =
            async |is_retry| match self.verdict(step, is_retry, writer.cluster).await.context(RecheckFailed)? {
                Some(verdict) if verdict.may_delete => delete_node(step, &verdict, writer).await.map(Some),
                Some(Verdict { reason, .. }) => {
                    let reason = reason.as_deref().unwrap_or("its instance is listed");
                    output::warn(format!("node/{} is kept after a second look: {reason}", step.name));
                    Ok(None)
                }
                None => {
                    output::note(format!("node/{} is left alone: it was deleted or replaced meanwhile", step.name));
                    Ok(None)
                }
            };
        retry_on_conflict(DEFAULT_RETRIES, attempt).await
    }

    /// Returns `None` if the Node no longer exists.
    async fn verdict(&self, step: &Step<'_>, must_read: bool, cluster: &Cluster) -> Result<Option<Verdict>> {
        let recheck = match self.recheck.take().filter(|_| !must_read) {
            Some(recheck) => recheck,
            None => self.read(cluster).await?,
        };
        let verdict = recheck.by_uid.get(&step.node.uid).cloned();
        if let Some(refusal) = recheck.refusal.as_ref().filter(|_| verdict.is_some()) {
            return Err(refusal.to_error());
        }
        self.recheck.replace(Some(recheck));
        Ok(verdict)
    }

    async fn read(&self, cluster: &Cluster) -> Result<Recheck> {
        let nodes = cluster.read(&[Query::all(kind::NODE)]).await?.nodes;
        let listing = self.instances.list(&nodes).await?;
        // The plan was held to --max-deletes, and nothing outside the plan is deleted.
        let rules = Rules { max_deletes: Some(usize::MAX), ..self.instances.rules() };
        let plan = Plan::new(&nodes, &listing, &Agents::default(), &rules);
        let verdict = |Step { node, action, reason, .. }: &Step| {
            let (may_delete, resource_version) = (*action == Action::Delete, node.resource_version.clone());
            (node.uid.clone(), Verdict { may_delete, reason: reason.clone(), resource_version })
        };
        Ok(Recheck { by_uid: plan.steps.iter().map(verdict).collect(), refusal: plan.prune_refusal })
    }
}

async fn delete_node(step: &Step<'_>, verdict: &Verdict, writer: &Writer<'_>) -> Result<Done> {
    let done = |what: &str| Done::with_result(format!("node/{} {what}", step.name));
    let Some(object) = writer.cluster.get(&kind::NODE, "", step.name).await? else { return Ok(done("is gone")) };
    if object.at(&["metadata", "deletionTimestamp"]).is_string() {
        return Ok(done("is already being deleted"));
    }
    let options = json!({"preconditions": {"uid": step.node.uid, "resourceVersion": verdict.resource_version}});
    let answer = writer.write_if_present(Request::delete(Path::object(&kind::NODE, "", step.name), &options)).await?;
    let has_finalizers = answer.is_some_and(|node| !node.list(&["metadata", "finalizers"]).is_empty());
    let message = format!("Deleted the node: its instance is {}", verdict.reason.as_deref().unwrap_or_default());
    let event = Some(Event::normal(&object, "DeletingNode", &message));
    Ok(Done { event, ..done(if has_finalizers { "deleted, once its finalizers allow" } else { "deleted" }) })
}
