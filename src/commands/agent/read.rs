//! Reads what the cluster holds of an agent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use super::input::{AgentInput, Manifest, daemon_set_name};
use super::policies;
use crate::calc::agent::delivery::agents::{self, AgentSource, Item, RenderInput};
use crate::calc::agent::installed::agent::{InstalledAgent, agent_of};
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::installed::policies::Policies;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAMESPACE_LABEL, Run, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::rules::resolved::RulesInput;
use crate::calc::risks::about;
use crate::cli::values::Reference;
use crate::commands::all_agents::{self, AllAgents, FoundAgent};
use crate::error::api::ErrorKind;
use crate::error::{closest, problem};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::output;
use crate::source::Source;

#[derive(Default)]
pub struct RenderOptions<'a> {
    pub prune: bool,
    /// The objects of `--previous`.
    pub previous: Option<&'a [Value]>,
    pub only_groups: &'a [String],
    pub node_selector: Selector,
    /// Whether the command can go on if the user may not list DaemonSets.
    pub are_daemon_sets_optional: bool,
}

/// A render, with what was read for it.
pub type Render = (Vec<Item>, Observed);

pub async fn read_and_render(input: &AgentInput, source: &Source, options: &RenderOptions<'_>) -> Result<Render> {
    let (manifest, namespaces) = (input.require_manifest()?, input.namespaces(source)?);
    let optional = options.are_daemon_sets_optional && !matches!(manifest, Manifest::Live(_));
    let mut queries = vec![Query::all(kind::NODE).labelled(options.node_selector.clone())];
    queries
        .extend(namespaces.iter().map(|name| Query { optional, ..Query::all(kind::DAEMON_SET).within(name.as_str()) }));
    let nodes = source.read(&queries).await?;
    if nodes.was_refused(&kind::DAEMON_SET) && options.previous.is_none() {
        output::warn(
            "you may not list DaemonSets, so the names and sizes of running groups are not taken into account",
        );
    }
    let daemon_sets = by_namespace(&nodes, namespaces)?;
    let default_namespace = source.namespace();
    let agent = match manifest {
        Manifest::Objects(objects) => AgentSource::Manifests(objects),
        Manifest::Template(template) => AgentSource::Template(template),
        Manifest::Live(name) => {
            AgentSource::Installed(find_agent(name, default_namespace, &daemon_sets[default_namespace])?)
        }
    };
    let policies = read_policies(source, &agent).await?;
    let RenderOptions { previous, prune, only_groups, .. } = *options;
    let input = RenderInput {
        rules: &input.rules,
        nodes: &nodes.nodes,
        daemon_sets: &daemon_sets,
        policies: &policies,
        previous,
        default_namespace,
        prune,
        only_groups,
    };
    let mut items = agents::render(agent, &input)?;
    for item in items.iter_mut().filter(|_| matches!(manifest, Manifest::Template(_))) {
        // A template's agent has a name only now.
        if let Item::Agent(agent) = item {
            agent.policies = policies::read(source, &agent.namespace, agent.name()).await?;
        }
    }
    Ok(finish_render(items, nodes, daemon_sets))
}

/// Renders every agent in the cluster. One that cannot be rendered is left out with a warning.
pub async fn read_and_render_all(rules: &RulesInput, source: &Source, node_selector: &Selector) -> Result<Render> {
    let queries = vec![Query::all(kind::NODE).labelled(node_selector.clone())];
    let AllAgents { agents, snapshot: nodes } =
        all_agents::read(source, None, policies::support(source).await?, queries).await?;
    let daemon_sets = by_namespace(&nodes, BTreeSet::new())?;
    let render = |found: Result<FoundAgent>| {
        let FoundAgent { namespace, agent, policies } = found?;
        let state = AgentState { namespace, agent: agent.clone(), policies, ..AgentState::default() };
        let read = (&state, &*daemon_sets[&state.namespace]);
        agents::render_one(AgentSource::Installed(agent), read, rules, &nodes.nodes, (false, &[]))
    };
    let mut items = Vec::new();
    for rendered in agents.into_iter().map(render) {
        match rendered {
            Ok(rendered) => items.extend(rendered),
            Err(error) => output::warn(format!("{error:#}, so it is left out")),
        }
    }
    Ok(finish_render(items, nodes, daemon_sets))
}

fn finish_render(items: Vec<Item>, nodes: Snapshot, daemon_sets: BTreeMap<String, Vec<Value>>) -> Render {
    for split in agents::agents(&items).filter_map(|agent| agent.delivery.daemon_sets()) {
        split.warnings.iter().for_each(|warning| output::warn(about(&split.agent, warning)));
    }
    agents::skipped(&items).into_iter().for_each(output::note);
    let observed = Observed::new(nodes, daemon_sets, agents::agents(&items).map(|agent| agent.state()).collect());
    (items, observed)
}

/// The policies of each agent, by namespace and name.
async fn read_policies(source: &Source, agent: &AgentSource<'_>) -> Result<BTreeMap<(String, String), Policies>> {
    let mut names = BTreeSet::new();
    match agent {
        AgentSource::Installed(agent) => names.extend([(source.namespace().to_owned(), agent.name.clone())]),
        AgentSource::Manifests(objects) => {
            for object in objects.iter().filter(|object| kind::DAEMON_SET.describes(object)) {
                names.insert((agents::namespace_of(object, source.namespace()).to_owned(), agent_of(object)?));
            }
        }
        AgentSource::Template(_) => return Ok(BTreeMap::new()),
    }
    let (support, mut found) = (policies::support(source).await?, BTreeMap::new());
    for (namespace, name) in names {
        let policies = policies::read_with(source, support, &namespace, &name).await?;
        found.insert((namespace, name), policies);
    }
    Ok(found)
}

/// Finds the agent that the named DaemonSet is part of, among the DaemonSets of its namespace.
pub fn find_agent(name: &str, namespace: &str, daemon_sets: &[Value]) -> Result<InstalledAgent> {
    let named = daemon_sets.iter().find(|object| object.name() == name);
    let agent_name = named.map(agent_of).transpose()?.unwrap_or_else(|| name.to_owned());
    let agent = InstalledAgent::find(&agent_name, daemon_sets)?;
    if !agent.is_empty() {
        return Ok(agent);
    }
    let hint = match closest(name, daemon_sets.iter().map(Json::name)) {
        _ if std::path::Path::new(name).is_file() => "a file goes after -f".into(),
        Some(meant) => format!("did you mean {meant}?"),
        None => "choose the namespace with -n; `kubectl nodeagent workloads -A --kind ds` lists them all".into(),
    };
    Err(problem(format!("there is no DaemonSet {name} in the namespace {namespace}"), hint))
}

/// Reads the nodes, and the DaemonSets and policies of an agent that is named on the command line.
pub async fn read_named(name: &Reference, source: &Source) -> Result<(AgentState, Observed)> {
    read_agent(daemon_set_name(name)?, source).await
}

pub async fn read_agent(name: &str, source: &Source) -> Result<(AgentState, Observed)> {
    let namespace = source.namespace();
    let queries = [Query::all(kind::NODE), Query::all(kind::DAEMON_SET).within(namespace)];
    let (nodes, support) = tokio::try_join!(source.read(&queries), policies::support(source))?;
    let daemon_sets = nodes.all(&kind::DAEMON_SET)?;
    let found = find_agent(name, namespace, &daemon_sets);
    let policies =
        policies::read_with(source, support, namespace, found.as_ref().map_or(name, |agent| &agent.name)).await?;
    if found.is_err() && !policies.objects.is_empty() {
        return Err(problem(
            format!("there is no DaemonSet {name} in the namespace {namespace}, but its admission policies are left"),
            format!("`kubectl nodeagent remove {name} -n {namespace}` deletes them"),
        ));
    }
    let state = AgentState { namespace: namespace.to_owned(), agent: found?, policies, ..AgentState::default() };
    Ok((state.clone(), Observed::new(nodes, [(namespace.to_owned(), daemon_sets)].into(), vec![state])))
}

/// The DaemonSets by namespace. Each of `namespaces` has an entry, even if it has none.
fn by_namespace(snapshot: &Snapshot, namespaces: BTreeSet<String>) -> Result<BTreeMap<String, Vec<Value>>> {
    let mut daemon_sets: BTreeMap<String, Vec<Value>> = namespaces.into_iter().map(|name| (name, Vec::new())).collect();
    for object in snapshot.all::<Value>(&kind::DAEMON_SET)? {
        daemon_sets.entry(object.namespace().to_owned()).or_default().push(object);
    }
    Ok(daemon_sets)
}

#[derive(Clone, Copy, Default)]
pub struct Depth {
    /// Whether to read the pod templates that the pods were made from.
    pub revisions: bool,
    /// Whether to go on with whatever the user may read.
    pub is_optional: bool,
}

/// Adds the agent's pods, and the command that is running.
pub async fn read_state(
    source: &Source,
    state: &mut AgentState,
    selectors: &BTreeSet<String>,
    depth: Depth,
) -> Result<()> {
    let mut queries = agent_queries(&kind::POD, &state.namespace, selectors)?;
    if depth.revisions {
        queries.extend(agent_queries(&kind::CONTROLLER_REVISION, &state.namespace, selectors)?);
    }
    queries.iter_mut().for_each(|query| query.optional = depth.is_optional);
    let (snapshot, run) =
        tokio::try_join!(source.read(&queries), read_run(source, &state.namespace, &state.agent.name))?;
    if !snapshot.refused.is_empty() {
        output::warn("you may not list pods or controllerrevisions, so restarts and handovers are estimates");
    }
    (state.revisions, state.pods, state.run) = (snapshot.all(&kind::CONTROLLER_REVISION)?, snapshot.pods, run);
    Ok(())
}

/// Returns `None` also if the user may not read Leases. They still see an unfinished handover by its journal.
pub async fn read_run(source: &Source, namespace: &str, agent: &str) -> Result<Option<Run>> {
    let Some(cluster) = source.live() else { return Ok(None) };
    match cluster.get(&kind::LEASE, namespace, &names::lease(agent)).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
        lease => Ok(lease.context("cannot read the agent's Lease")?.as_ref().map(Run::read).transpose()?.flatten()),
    }
}

/// Adds the live companions to `state`, and the kinds of the `wanted` ones.
pub async fn read_companions(source: &Source, state: &mut AgentState, wanted: &[Value]) -> Result<()> {
    let mut names: BTreeSet<(String, String)> =
        state.agent.records().into_iter().flat_map(|named| named.record.kinds).collect();
    names.extend(wanted.iter().map(|object| (object.text(&["apiVersion"]).to_owned(), object.kind().to_owned())));
    let mut kinds: Vec<Kind> = Vec::new();
    for (api_version, name) in &names {
        let found = match source.live() {
            Some(cluster) => cluster.kind_of(api_version, name).await?,
            None => Kind::built_in(api_version, name),
        };
        match found {
            Some(kind) if !kinds.iter().any(|known| known.is(api_version, name)) => kinds.push(kind),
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
    let mut ours = Selector::of(AGENT_LABEL, &names::agent_label(&state.agent.name));
    ours.match_labels.insert(NAMESPACE_LABEL.into(), state.namespace.clone());
    for kind in &kinds {
        let listed =
            source.read(&[Query::all(kind.clone()).within(state.namespace.as_str()).labelled(ours.clone())]).await?;
        let mut live: Vec<Value> = listed.all(kind)?;
        for object in wanted.iter().filter(|object| kind.describes(object)) {
            if live.iter().all(|found| found.name() != object.name()) {
                live.extend(source.get(kind, &state.namespace, object.name()).await?);
            }
        }
        state.companions.extend(live.into_iter().map(|object| (kind.clone(), object)));
    }
    state.companion_kinds = kinds;
    Ok(())
}
