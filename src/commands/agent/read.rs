//! Reads what the cluster holds of an agent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

use super::input::{AgentInput, Manifest, daemon_set_name};
use super::measure::Measurer;
use super::named::find_agent;
use super::{node_autoscalers, policies};
use crate::calc::agent::delivery::agents::{Choices, Preference, RenderedAgent, Renderer};
use crate::calc::agent::delivery::found::{self, AgentSource, Finder, Item, agents};
use crate::calc::agent::installed::agent::agent_of;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::installed::policies::Policies;
use crate::calc::agent::installed::record::{AGENT_LABEL, NAMESPACE_LABEL, Run, Stored};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::risks::about;
use crate::cli::values::Reference;
use crate::commands::all_agents::{self, AllAgents};
use crate::error::api::ErrorKind;
use crate::error::{hint, problem};
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;
use crate::output;
use crate::source::Source;

#[derive(Default)]
pub struct RenderOptions<'a> {
    pub choices: Choices<'a>,
    /// The objects of `--previous`.
    pub previous: Option<&'a [Value]>,
    pub node_selector: Selector,
    /// Whether the command can go on if the user may not list DaemonSets.
    pub are_daemon_sets_optional: bool,
    /// It sizes the agents that have no rules. A command that always has rules needs none.
    pub measurer: Option<&'a Measurer<'a>>,
    /// Says which agents to leave alone, whatever their rules.
    pub leaves_alone: Option<&'a dyn Fn(&AgentState) -> bool>,
}

/// A render, with what was read for it.
pub type Render = (Vec<Item<RenderedAgent>>, Observed);

pub async fn read_and_render(input: &AgentInput, source: &Source, options: &RenderOptions<'_>) -> Result<Render> {
    let (manifest, namespaces) = (input.require_manifest()?, input.namespaces(source)?);
    let optional = options.are_daemon_sets_optional && !matches!(manifest, Manifest::Live(_));
    let mut queries = vec![Query::all(kind::NODE).labelled(options.node_selector.clone())];
    queries
        .extend(namespaces.iter().map(|name| Query { optional, ..Query::all(kind::DAEMON_SET).within(name.as_str()) }));
    let nodes = source.read(&queries).await?;
    if nodes.was_refused(&kind::DAEMON_SET) && options.previous.is_none() {
        output::warn(
            "you may not list DaemonSets, so the stored rules and the names and sizes of running groups are not taken into account",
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
    let (rules, previous) = (&input.rules, options.previous);
    let finder = Finder { rules, daemon_sets: &daemon_sets, policies: &policies, previous, default_namespace };
    let mut found = finder.find(agent)?;
    note_skipped(&found);
    for item in &mut found {
        let Item::Agent(agent) = item else { continue };
        if matches!(manifest, Manifest::Template(_)) {
            // A template's agent has a name only now.
            agent.state.policies = policies::read(source, &agent.state.namespace, &agent.state.agent.name).await?;
        }
        if options.leaves_alone.is_some_and(|leaves_alone| leaves_alone(&agent.state)) {
            *item = agent.skipped();
        }
    }
    if let Some(measurer) = options.measurer {
        fail_with_all(measurer.complete(&mut found, rules, source, &daemon_sets).await?)?;
    }
    let mut choices = options.choices;
    if choices.preference == Preference::Suitable {
        choices.scales_from_zero = node_autoscalers::read(source, &[]).await?.scales_from_zero();
    }
    let items = Renderer { rules, nodes: &nodes.nodes, choices }.render(found)?;
    Ok(finish_render(items, nodes, daemon_sets))
}

/// Renders every agent in the cluster. One that cannot be rendered is left out with a warning.
pub async fn read_and_render_all(
    rules: &RulesInput,
    source: &Source,
    node_selector: &Selector,
    measurer: &Measurer<'_>,
) -> Result<Render> {
    let queries = vec![Query::all(kind::NODE).labelled(node_selector.clone())];
    let AllAgents { agents: installed, snapshot: nodes } =
        all_agents::read(source, None, policies::support(source).await?, queries).await?;
    let daemon_sets = by_namespace(&nodes, BTreeSet::new())?;
    let leave_out = |error: anyhow::Error| output::warn(format!("{error:#}, so it is left out"));
    let find = |state: Result<AgentState>| {
        let state = state?;
        found::one(AgentSource::Installed(state.agent.clone()), (&state, &daemon_sets[&state.namespace]), rules)
    };
    let mut found: Vec<_> = installed.into_iter().flat_map(|state| find(state).map_err(leave_out)).flatten().collect();
    note_skipped(&found);
    let without_size = measurer.complete(&mut found, rules, source, &daemon_sets).await?;
    if found.is_empty() {
        fail_with_all(without_size)?;
    } else {
        without_size.iter().for_each(|error| output::warn(format!("left out: {error:#}")));
    }
    let renderer = Renderer { rules, nodes: &nodes.nodes, choices: Choices::default() };
    let items = found.into_iter().flat_map(|item| renderer.render(vec![item]).map_err(leave_out)).flatten().collect();
    Ok(finish_render(items, nodes, daemon_sets))
}

pub fn require_daemon_set<A>(items: &[Item<A>]) -> Result<()> {
    let other = |item: &Item<A>| if let Item::Other(object) = item { Some(object.reference()) } else { None };
    let Some(others) = items.iter().map(other).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let hint = "give the original manifest, a whole render of one, or the template with --template";
    Err(problem(format!("there is no DaemonSet to split among {}", some_of(others)), hint))
}

pub fn fail_with_all(mut errors: Vec<anyhow::Error>) -> Result<()> {
    let last = errors.pop();
    errors.iter().for_each(output::error);
    last.map_or(Ok(()), Err)
}

fn note_skipped<A>(items: &[Item<A>]) {
    let skipped =
        items.iter().filter_map(|item| if let Item::Skipped(object) = item { Some(object.name()) } else { None });
    let names = some_of(skipped);
    if !names.is_empty() {
        output::note(format!("The config leaves {names} alone."));
    }
}

fn finish_render(
    items: Vec<Item<RenderedAgent>>,
    nodes: Snapshot,
    daemon_sets: BTreeMap<String, Vec<Value>>,
) -> Render {
    for agent in agents(&items) {
        let of_split = agent.delivery.daemon_sets().into_iter().flat_map(|split| &split.warnings);
        of_split.for_each(|warning| output::warn(about(agent.name(), warning)));
        agent.why_this_method.iter().for_each(|reason| output::note(about(agent.name(), reason)));
    }
    let observed = Observed::new(nodes, daemon_sets, agents(&items).map(|agent| agent.state()).collect());
    (items, observed)
}

/// The policies of each agent, by namespace and name.
async fn read_policies(source: &Source, agent: &AgentSource<'_>) -> Result<BTreeMap<(String, String), Policies>> {
    let mut names = BTreeSet::new();
    match agent {
        AgentSource::Installed(agent) => names.extend([(source.namespace().to_owned(), agent.name.clone())]),
        AgentSource::Manifests(objects) => {
            for object in objects.iter().filter(|object| kind::DAEMON_SET.describes(object)) {
                names.insert((found::namespace_of(object, source.namespace()).to_owned(), agent_of(object)?));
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
            format!("{} deletes them", hint::for_agent("remove", (namespace, name), &[])),
        ));
    }
    let state = AgentState { namespace: namespace.to_owned(), agent: found?, policies, ..AgentState::default() };
    Ok((state.clone(), Observed::new(nodes, [(namespace.to_owned(), daemon_sets)].into(), vec![state])))
}

/// The DaemonSets by namespace. Each of `namespaces` has an entry, even if it has none.
pub fn by_namespace(snapshot: &Snapshot, namespaces: BTreeSet<String>) -> Result<BTreeMap<String, Vec<Value>>> {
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
    state.companions.clear();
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
