//! Reading what the cluster holds of one agent.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::given::daemon_set_name;
use crate::calc::agent::family::{self, Family};
use crate::calc::agent::names;
use crate::calc::agent::plan::State;
use crate::calc::agent::record::{AGENT_LABEL, NAMESPACE_LABEL, Run, Stored};
use crate::cli::agent::NamedAgent;
use crate::error::api::ErrorKind;
use crate::error::{closest, problem};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::output;
use crate::source::Source;

/// The agent that the named DaemonSet is part of.
pub fn find_family(name: &str, namespace: &str, neighbours: &[Value]) -> Result<Family> {
    let named = neighbours.iter().find(|object| object.name() == name);
    let family =
        Family::find(&named.map(family::agent_of).transpose()?.unwrap_or_else(|| name.to_owned()), neighbours, false)?;
    if !family.is_empty() {
        return Ok(family);
    }
    let hint = match closest(name, neighbours.iter().map(Json::name)) {
        _ if std::path::Path::new(name).is_file() => "a file goes after -f".into(),
        Some(meant) => format!("did you mean {meant}?"),
        None => "choose the namespace with -n; `kubectl nodeagent workloads -A --kind ds` lists them all".into(),
    };
    Err(problem(format!("there is no DaemonSet {name} in the namespace {namespace}"), hint))
}

/// An agent named on the command line, with the nodes and the namespace's DaemonSets.
pub struct Named {
    pub snapshot: Snapshot,
    pub neighbours: Vec<Value>,
    pub family: Family,
}

pub async fn read_named(agent: &NamedAgent, source: &Source) -> Result<Named> {
    let (name, namespace) = (daemon_set_name(&agent.name)?, source.namespace());
    let snapshot = source.read(&[Query::all(kind::NODE), Query::all(kind::DAEMON_SET).within(namespace)]).await?;
    let neighbours = snapshot.all(&kind::DAEMON_SET)?;
    Ok(Named { family: find_family(name, namespace, &neighbours)?, snapshot, neighbours })
}

/// The objects of a kind that carry the labels of the agent's pods.
pub fn agent_queries(kind: &Kind, namespace: &str, selectors: &BTreeSet<String>) -> Result<Vec<Query>> {
    let query = |text: &String| {
        let selector =
            text.parse::<Selector>().map_err(anyhow::Error::msg).context("the DaemonSet's selector is not valid")?;
        Ok(Query { active_only: *kind == kind::POD, ..Query::all(kind.clone()).within(namespace).labelled(selector) })
    };
    selectors.iter().map(query).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Pods,
    /// Also the pod templates that the pods were made from.
    Revisions,
    /// The same, as far as the user may read them.
    Estimate,
}

pub async fn read_state(
    source: &Source,
    namespace: &str,
    family: Family,
    selectors: &BTreeSet<String>,
    depth: Depth,
) -> Result<State> {
    let mut queries = agent_queries(&kind::POD, namespace, selectors)?;
    if depth != Depth::Pods {
        queries.extend(agent_queries(&kind::CONTROLLER_REVISION, namespace, selectors)?);
    }
    queries.iter_mut().for_each(|query| query.optional = depth == Depth::Estimate);
    let (snapshot, run) = tokio::try_join!(source.read(&queries), read_run(source, namespace, &family.agent))?;
    if !snapshot.refused.is_empty() {
        output::warn("you may not list pods or controllerrevisions, so restarts and handovers are estimates");
    }
    let revisions = snapshot.all(&kind::CONTROLLER_REVISION)?;
    Ok(State { namespace: namespace.to_owned(), family, pods: snapshot.pods, revisions, run, companions: Vec::new() })
}

/// Someone who may only view cannot read Leases, and still sees a handover by its journal.
pub async fn read_run(source: &Source, namespace: &str, agent: &str) -> Result<Option<Run>> {
    let Some(cluster) = source.live() else { return Ok(None) };
    match cluster.get(&kind::LEASE, namespace, &names::lease(agent)).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
        lease => Ok(lease.context("cannot read the agent's Lease")?.as_ref().map(Run::read).transpose()?.flatten()),
    }
}

/// Adds the live companions to `state`, and returns the kinds of the `wanted` ones.
pub async fn read_companions(source: &Source, state: &mut State, wanted: &[Value]) -> Result<Vec<Kind>> {
    let mut names: BTreeSet<(String, String)> =
        state.family.previous().into_iter().flat_map(|own| own.record.kinds).collect();
    names.extend(wanted.iter().map(|object| (object.text(&["apiVersion"]).to_owned(), object.kind().to_owned())));
    let mut kinds: Vec<Kind> = Vec::new();
    for (api_version, name) in &names {
        let found = match source.live() {
            Some(cluster) => cluster.kind_of(api_version, name).await?,
            None => Kind::built_in(api_version, name),
        };
        match found {
            Some(kind) if !kinds.iter().any(|own| own.is(api_version, name)) => kinds.push(kind),
            None if wanted.iter().any(|object| object.kind() == name && object["apiVersion"] == *api_version) => {
                let message = format!("the template renders a {name} ({api_version}), which the cluster does not know");
                return Err(problem(
                    message,
                    "install its CustomResourceDefinition first; from a snapshot, use `render`",
                ));
            }
            _ => {}
        }
    }
    let mut ours = Selector::of(AGENT_LABEL, &names::agent_label(&state.family.agent));
    ours.match_labels.insert(NAMESPACE_LABEL.into(), state.namespace.clone());
    for kind in &kinds {
        let listed =
            source.read(&[Query::all(kind.clone()).within(state.namespace.as_str()).labelled(ours.clone())]).await?;
        let mut live: Vec<Value> = listed.all(kind)?;
        for object in wanted.iter().filter(|object| kind.describes(object)) {
            if live.iter().all(|own| own.name() != object.name()) {
                live.extend(source.get(kind, &state.namespace, object.name()).await?);
            }
        }
        state.companions.extend(live.into_iter().map(|object| (kind.clone(), object)));
    }
    Ok(kinds)
}
