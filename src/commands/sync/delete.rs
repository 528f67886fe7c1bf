//! Deletes the planned Nodes, each only if every rule still holds for exactly that object.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::update::{MOST_GENERAL_FAILURES, is_general};
use super::{Account, MOST_CONFLICTS, Sync, refused};
use crate::calc::sync::agents::Agents;
use crate::calc::sync::instance::Listing;
use crate::calc::sync::plan::{Action, Plan, Rules, Step};
use crate::change::stop::stop_requested;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::error::api::ErrorKind;
use crate::error::api::{ApiError, if_present};
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::output;

impl Sync<'_> {
    /// The user may have taken minutes to answer, so the nodes are read and judged again, as after each conflict.
    pub(super) async fn delete_all<'a>(
        &self,
        cluster: &Cluster,
        plan: &Plan<'a>,
        files: &Listing,
        account: &mut Account<'a>,
    ) -> Result<()> {
        let mut pending: Vec<&'a Node> = plan.with(Action::Delete).map(|step| step.node).collect();
        let mut general_failures = 0;
        for conflicts in 0..=MOST_CONFLICTS {
            if pending.is_empty() {
                break;
            }
            let reading = async {
                let nodes = cluster.read(&[Query::all(kind::NODE)]).await?.nodes;
                anyhow::Ok((self.listing(files, &nodes).await?, nodes))
            };
            let (listing, nodes) = match reading.await {
                Ok(reading) => reading,
                Err(error) => {
                    account.give_up(&pending, &error.context("cannot check again before deleting"));
                    break;
                }
            };
            // The limit was held against the plan, and nothing outside the plan is deleted.
            let rules = Rules { max_deletes: Some(usize::MAX), ..self.rules() };
            let fresh = Plan::new(&nodes, &listing, &Agents::default(), &rules);
            let fresh_steps: HashMap<_, _> = fresh.steps.iter().map(|step| (step.node.uid.as_str(), step)).collect();
            pending.retain(|node| {
                let is_there = fresh_steps.contains_key(node.uid.as_str());
                if !is_there {
                    output::note(format!("node/{} is left alone: it was deleted or replaced meanwhile", node.name));
                }
                is_there
            });
            if let Some(refusal) = fresh.prune_refusal.as_ref().filter(|_| !pending.is_empty()) {
                account.give_up(&pending, &refused(refusal));
                break;
            }
            for node in std::mem::take(&mut pending) {
                let step = fresh_steps[node.uid.as_str()];
                if general_failures >= MOST_GENERAL_FAILURES || stop_requested() {
                    account.untried += 1;
                    continue;
                }
                if step.action != Action::Delete {
                    let reason = step.reason.as_deref().unwrap_or("its instance is listed");
                    output::warn(format!("node/{} is kept after a second look: {reason}", node.name));
                    continue;
                }
                match delete(cluster, step, self.change.is_dry_run()).await {
                    Ok(verb) => {
                        account.done += 1;
                        self.change.report(format!("node/{} {verb}", node.name))?;
                    }
                    Err(error) if error.kind() == ErrorKind::Conflict && conflicts < MOST_CONFLICTS => {
                        pending.push(node)
                    }
                    Err(error) => {
                        let error = anyhow::Error::new(error).context(format!("cannot delete node/{}", node.name));
                        general_failures += usize::from(is_general(&error));
                        account.give_up(&[node], &error);
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> Account<'a> {
    fn give_up(&mut self, nodes: &[&'a Node], error: &anyhow::Error) {
        self.failed.extend(nodes.iter().map(|node| node.name.as_str()));
        output::error(error);
    }
}

/// The verb of the result line.
async fn delete(cluster: &Cluster, step: &Step<'_>, dry_run: bool) -> Result<&'static str, ApiError> {
    let Some(object) = cluster.get(&kind::NODE, "", step.name).await? else { return Ok("is gone") };
    if object.at(&["metadata", "deletionTimestamp"]).is_string() {
        return Ok("is already being deleted");
    }
    let options = json!({"preconditions": {"uid": step.node.uid, "resourceVersion": step.node.resource_version}});
    let request = Request::delete(Path::object(&kind::NODE, "", step.name), &options).dry_run(dry_run);
    let answer = if_present(cluster.call(&request).await)?.unwrap_or_default();
    if !dry_run {
        let message = format!("Deleted the node: its instance is {}", step.reason.as_deref().unwrap_or_default());
        cluster.record_event(&object, "DeletingNode", &message).await;
    }
    Ok(if answer.list(&["metadata", "finalizers"]).is_empty() {
        "deleted"
    } else {
        "deleted, once its finalizers allow"
    })
}
