//! Reads the parts of the cluster that a plan is made from.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::Value;

use super::history::read_history;
use super::node_autoscalers;
use super::read::{Depth, read_companions, read_state};
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::installed::autoscalers;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::{ADOPTING_KINDS, Namespace, Observed, Part};
use crate::calc::agent::plan::wanted::{Command, Goal, Wanted};
use crate::error::api::ErrorKind;
use crate::model::kind::{self, Kind};
use crate::model::query::Query;
use crate::source::Source;

/// Adds each agent's pods and what its namespace says about them.
/// Without a server, the plan makes do with what the user may read.
pub async fn complete(source: &Source, observed: &mut Observed, wanted: &[Wanted], has_server: bool) -> Result<()> {
    let agents = observed.agents.iter_mut().filter_map(|state| {
        let wanted = wanted.iter().find(|wanted| state.id() == (&wanted.namespace, &wanted.agent))?;
        Some(agent(source, state, wanted, has_server))
    });
    let needed =
        observed.namespaces.iter_mut().filter(|(name, _)| wanted.iter().any(|wanted| wanted.namespace == **name));
    let namespaces = needed.map(|(name, parts)| namespace(source, name, parts));
    let server_minor = async {
        let Some(cluster) = source.live() else { return Ok(None) };
        Ok(cluster.minor_version().await?)
    };
    // They bear on the choice of a method, which only `apply` makes.
    let autoscalers = async {
        match wanted.iter().any(|wanted| wanted.command == Command::Apply) {
            true => node_autoscalers::read(source, &observed.nodes.nodes).await,
            false => Ok(Default::default()),
        }
    };
    (_, _, observed.server_minor, observed.node_autoscalers) =
        tokio::try_join!(try_join_all(agents), try_join_all(namespaces), server_minor, autoscalers)?;
    Ok(())
}

async fn agent(source: &Source, state: &mut AgentState, wanted: &Wanted, has_server: bool) -> Result<()> {
    let compares_templates = match &wanted.goal {
        Goal::Deliver(Delivery::Split(_) | Delivery::OneSize(OneSize::Rendered(_) | OneSize::Patched { .. })) => true,
        Goal::Deliver(Delivery::OneSize(OneSize::Original) | Delivery::Policy(_)) => {
            state.agent.is_split() || state.agent.members.iter().any(|member| member.is_held())
        }
        Goal::Restore(found) => found.is_written || found.is_patched,
        Goal::Deliver(Delivery::InPlace(_)) | Goal::Restart | Goal::Remove => false,
    };
    let split = wanted.delivery().and_then(Delivery::daemon_sets);
    let groups = split.iter().flat_map(|split| &split.rendered).map(|rendered| &rendered.daemon_set);
    let selectors = state.agent.selectors(groups.chain(&wanted.manifest));
    read_state(source, state, &selectors, Depth { revisions: compares_templates, is_optional: !has_server }).await?;
    if !matches!(wanted.command, Command::Resize | Command::Restart) {
        state.history = read_history(source, state.id()).await?;
    }
    if compares_templates {
        read_companions(source, state, split.map_or(&[], |split| &split.companions)).await?;
    }
    Ok(())
}

async fn namespace(source: &Source, name: &str, parts: &mut Namespace) -> Result<()> {
    let limit_ranges = async {
        let kinds = [kind::LIMIT_RANGE];
        Part::listed(&source.read(&optional(&kinds, name)).await?, &kinds)
    };
    (parts.limit_ranges, parts.autoscalers) = tokio::try_join!(limit_ranges, read_autoscalers(source, Some(name)))?;
    Ok(())
}

/// The VerticalPodAutoscalers of one namespace, or of all. There are none if the server does not know the kind.
pub async fn read_autoscalers(source: &Source, namespace: Option<&str>) -> Result<Part<Value>> {
    let kind = match source.kind_of(autoscalers::API_VERSION, autoscalers::KIND).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(Part::Unknown),
        found => found?,
    };
    let Some(kind) = kind else { return Ok(Part::Absent) };
    Part::listed(&source.read(&[Query::all(kind.clone()).within(namespace).optional()]).await?, &[kind])
}

/// A part that is read only for a plan that depends on it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LazyPart {
    Room,
    Quotas(String),
    Adopters(String),
}

pub async fn add(source: &Source, observed: &mut Observed, parts: &BTreeSet<LazyPart>) -> Result<()> {
    let read = async |part: &LazyPart| match part {
        LazyPart::Room => {
            source.read(&[Query::all(kind::POD).active().optional(), Query::all(kind::PRIORITY_CLASS).optional()]).await
        }
        LazyPart::Quotas(namespace) => source.read(&optional(&[kind::RESOURCE_QUOTA], namespace)).await,
        LazyPart::Adopters(namespace) => source.read(&optional(&ADOPTING_KINDS, namespace)).await,
    };
    for (part, listed) in parts.iter().zip(try_join_all(parts.iter().map(read)).await?) {
        match part {
            LazyPart::Room => {
                observed.priority_classes = Part::listed(&listed, &[kind::PRIORITY_CLASS])?;
                observed.all_pods = if listed.was_refused(&kind::POD) { Part::Unknown } else { Part::of(listed.pods) };
            }
            LazyPart::Quotas(name) => {
                observed.namespaces.entry(name.clone()).or_default().quotas =
                    Part::listed(&listed, &[kind::RESOURCE_QUOTA])?;
            }
            LazyPart::Adopters(name) => {
                observed.namespaces.entry(name.clone()).or_default().adopters = Part::listed(&listed, &ADOPTING_KINDS)?;
            }
        }
    }
    Ok(())
}

fn optional(kinds: &[Kind], namespace: &str) -> Vec<Query> {
    kinds.iter().map(|kind| Query::all(kind.clone()).within(namespace).optional()).collect()
}
