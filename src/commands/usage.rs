//! Reads agents and their usage, for `recommend`, for `snapshot --usage`, and for an agent that has no rules.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::Value;

use super::agent::named::find_agent;
use super::agent::{node_autoscalers, policies};
use super::all_agents::{self, AllAgents};
use crate::calc::agent::installed::history::{HISTORY_LABEL, History};
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::installed::policies::Support;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::change::{found::Placed, in_cluster};
use crate::calc::agent::usage::options::Options;
use crate::calc::agent::usage::recommend::recommend;
use crate::calc::agent::usage::report::Recommendation;
use crate::calc::agent::usage::room::FreeRoom;
use crate::calc::agent::usage::{one_size, stored};
use crate::calc::inventory::limit_range::LimitRange;
use crate::cli::recommend::MeasureArgs;
use crate::error::{hint, problem};
use crate::metrics::choice::Sources;
use crate::metrics::options::UsageArgs;
use crate::metrics::source::{Checked, Wanted};
use crate::model::kind;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::usage::{AGENT_USAGE, AgentUsage};
use crate::output;
use crate::source::Source;

pub struct AgentsWithUsage {
    /// Sorted by namespace and name.
    pub agents: Vec<(Agent, AgentUsage)>,
    /// One for each agent that could not be read.
    pub errors: Vec<anyhow::Error>,
    pub nodes: Vec<Node>,
}

/// Agents without their pods, and what is around them.
struct Found {
    agents: Vec<Agent>,
    errors: Vec<anyhow::Error>,
    daemon_sets: Vec<Value>,
    nodes: Vec<Node>,
}

/// Reads the agents with these `names`, or without any all agents. Without a `namespace`, it looks in every one.
/// Their policies are read only if `support` says that the server has them.
pub async fn read(
    source: &Source,
    namespace: Option<&str>,
    names: &[&str],
    support: Support,
    args: &UsageArgs,
) -> Result<AgentsWithUsage> {
    let sources = Sources::new(args, source.live()).await?;
    let Found { agents, errors, daemon_sets, nodes } = find(source, namespace, names, support).await?;
    let agents = of_agents(source, &sources, args, agents, (daemon_sets.iter(), &nodes), true).await?;
    Ok(AgentsWithUsage { agents, errors, nodes })
}

/// Takes the steps that reading the agents' usage would take. Returns `None` if there are no agents.
pub async fn check(source: &Source, namespace: Option<&str>, args: &UsageArgs) -> Result<Option<Checked>> {
    let sources = Sources::new(args, source.live()).await?;
    let Found { mut agents, nodes, .. } = find(source, namespace, &[], Support::Unknown).await?;
    if agents.is_empty() {
        return Ok(None);
    }
    add_pods_and_limit_ranges(source, &mut agents).await?;
    let wanted = Wanted { agents: &agents, daemon_sets: &[], nodes: &nodes, finds_changes: false };
    sources.first_usable(wanted, async |source| source.check(wanted).await).await.map(Some)
}

async fn find(source: &Source, namespace: Option<&str>, names: &[&str], support: Support) -> Result<Found> {
    // For a few named agents, the policies of all the others are not worth a request each.
    let for_all = if names.is_empty() { support } else { Support::Unknown };
    let AllAgents { agents: mut found, snapshot } =
        all_agents::read(source, namespace, for_all, vec![Query::all(kind::NODE)]).await?;
    let daemon_sets: Vec<Value> = snapshot.all(&kind::DAEMON_SET)?;
    if !names.is_empty() {
        found = find_named(source, support, names, &daemon_sets).await?;
    }
    let (mut agents, mut errors) = (Vec::new(), Vec::new());
    for found in found {
        match found.and_then(|found| Agent::new(&found.namespace, found.agent, found.policies)) {
            Ok(agent) => agents.extend(agent),
            Err(error) => errors.push(error),
        }
    }
    Ok(Found { agents, errors, daemon_sets, nodes: snapshot.nodes })
}

/// Adds their pods and their usage. `daemon_sets` are all those of their namespaces, whose pods must be told apart.
pub async fn of_agents(
    source: &Source,
    sources: &Sources<'_>,
    args: &UsageArgs,
    mut agents: Vec<Agent>,
    (daemon_sets, nodes): (impl Iterator<Item = &Value>, &[Node]),
    finds_changes: bool,
) -> Result<Vec<(Agent, AgentUsage)>> {
    if agents.is_empty() {
        return Ok(Vec::new());
    }
    add_pods_and_limit_ranges(source, &mut agents).await?;
    if source.live().is_some() {
        add_revisions(source, &mut agents).await?;
    }
    let all_names: Vec<_> =
        daemon_sets.map(|object| (object.namespace().to_owned(), object.name().to_owned())).collect();
    let wanted = Wanted { agents: &agents, daemon_sets: &all_names, nodes, finds_changes };
    let mut usage = match sources.are_offline() {
        true => read_saved(source, args, &agents).await?,
        false => sources.first_usable(wanted, async |source| source.read(wanted).await).await?,
    };
    usage.iter().flat_map(|usage| &usage.warnings).for_each(output::warn);
    for (agent, usage) in agents.iter().zip(&mut usage).filter(|(_, usage)| finds_changes && usage.is_from_kubelets) {
        let change = in_cluster::find(&Placed::new(agent, nodes), usage.window.end.as_second());
        usage.change = change.map(|change| change.summary(None, None)).or(usage.change.take());
    }
    Ok(agents.into_iter().zip(usage).collect())
}

/// Adds our history of each agent's sizes, and the revisions of its DaemonSets. Both are ControllerRevisions.
async fn add_revisions(source: &Source, agents: &mut [Agent]) -> Result<()> {
    let of_namespace = async |agents: &mut [Agent]| {
        let query = Query::all(kind::CONTROLLER_REVISION).within(agents[0].namespace.as_str()).optional();
        let revisions: Vec<Value> = source.read(&[query]).await?.all(&kind::CONTROLLER_REVISION)?;
        for agent in agents {
            let label = names::agent_label(agent.name());
            let ours = revisions.iter().filter(|revision| revision.label(HISTORY_LABEL) == Some(&label));
            // `status` reports a damaged history. Sizes can do without it.
            agent.history = History::read(&Vec::from_iter(ours.cloned())).unwrap_or_default();
            let is_member = |owner: &Value| agent.installed.member(owner.text(&["name"])).is_some();
            let is_own = |revision: &&Value| revision.list(&["metadata", "ownerReferences"]).iter().any(is_member);
            agent.revisions = revisions.iter().filter(is_own).cloned().collect();
            // A pod that has its size back still shows the kill under the size that failed.
            for pod in &mut agent.pods {
                let counted = pod.exits.iter().filter(|exit| !agent.history.is_exit_of_failed_canary(pod, exit));
                pod.exits = counted.cloned().collect();
            }
        }
        anyhow::Ok(())
    };
    try_join_all(agents.chunk_by_mut(|a, b| a.namespace == b.namespace).map(of_namespace)).await.map(drop)
}

/// The recommendation for each agent, in their order. Those that must have one size share the room on the nodes.
pub async fn recommend_all(
    source: &Source,
    agents: &[(Agent, AgentUsage)],
    nodes: &[Node],
    options: &Options,
) -> Result<Vec<Result<Recommendation>>> {
    let mut options = options.clone();
    if agents.iter().any(|(agent, _)| one_size::is_required(agent, &options).unwrap_or_default()) {
        let all = source.read(&[Query::all(kind::POD).active().optional()]).await?;
        // Every cluster has pods in several namespaces, so a file with those of one is a part of it.
        let is_part = source.live().is_none()
            && !source.is_demo
            && all.pods.iter().all(|pod| pod.namespace == all.pods[0].namespace);
        options.room =
            (!all.was_refused(&kind::POD) && !all.lacks_pods && !is_part).then(|| FreeRoom::new(nodes, &all.pods));
    }
    let of_agent = |(agent, usage): &(Agent, AgentUsage)| {
        let result = recommend(agent, usage, nodes, &options)?;
        if let Some(room) = &mut options.room {
            result.growth.iter().for_each(|(node, amounts)| room.take(node, *amounts));
        }
        Ok(result)
    };
    Ok(agents.iter().map(of_agent).collect())
}

/// The flags, and what the cluster's autoscalers add to them.
pub async fn options(source: &Source, args: &MeasureArgs, group_by: Option<String>, nodes: &[Node]) -> Result<Options> {
    require_label(group_by.as_deref(), nodes)?;
    let autoscalers = node_autoscalers::read(source, nodes).await?;
    let options = args.options(group_by.or(autoscalers.required_grouping()));
    Ok(Options { scales_from_zero: autoscalers.scales_from_zero(), ..options })
}

/// Refuses a label to group by that no node has.
fn require_label(label: Option<&str>, nodes: &[Node]) -> Result<()> {
    let Some(label) = label.filter(|label| nodes.iter().all(|node| node.label(label).is_none())) else { return Ok(()) };
    let listing = hint::nodeagent(&["nodes", "-o", "yaml"]);
    Err(problem(format!("no node has the label {label}"), format!("{listing} shows their labels")))
}

async fn find_named(
    source: &Source,
    support: Support,
    names: &[&str],
    daemon_sets: &[Value],
) -> Result<Vec<Result<AgentState>>> {
    let (namespace, mut found) = (source.namespace(), BTreeMap::new());
    for name in names {
        let agent = find_agent(name, namespace, daemon_sets)?;
        let policies = policies::read_if_sized(source, support, namespace, &agent.name).await?;
        let state = AgentState { namespace: namespace.to_owned(), agent, policies, ..AgentState::default() };
        found.insert(state.agent.name.clone(), Ok(state));
    }
    Ok(found.into_values().collect())
}

async fn add_pods_and_limit_ranges(source: &Source, agents: &mut [Agent]) -> Result<()> {
    let mut queries = Vec::new();
    for agent in agents.iter() {
        queries.push(agent_queries(&kind::POD, &agent.namespace, &agent.installed.selectors([]))?);
    }
    let namespaces: BTreeSet<&str> = agents.iter().map(|agent| agent.namespace.as_str()).collect();
    let of_namespaces = namespaces.into_iter().map(|name| Query::all(kind::LIMIT_RANGE).within(name).optional());
    let read = source.read(&Vec::from_iter(queries.concat().into_iter().chain(of_namespaces))).await?;
    let (ranges, pods): (Vec<LimitRange>, _) = (read.all(&kind::LIMIT_RANGE)?, read.pods);
    for (agent, queries) in agents.iter_mut().zip(queries) {
        let is_own = |pod| agent.installed.has(pod) && queries.iter().any(|query| query.admits_pod(pod));
        agent.pods = pods.iter().filter(|pod| is_own(pod)).cloned().collect();
        agent.limit_ranges =
            ranges.iter().filter(|range| range.metadata.namespace == agent.namespace).cloned().collect();
    }
    Ok(())
}

async fn read_saved(source: &Source, args: &UsageArgs, agents: &[Agent]) -> Result<Vec<AgentUsage>> {
    if args.window.is_some() || args.percentile.is_some() {
        let message = "saved usage keeps the window and the percentile that it was read with";
        return Err(problem(message, "pass --window and --percentile to `snapshot --usage`"));
    }
    let objects: Vec<Value> = source.read(&[Query::all(AGENT_USAGE)]).await?.all(&AGENT_USAGE)?;
    let saved: BTreeMap<(&str, &str), &Value> =
        objects.iter().map(|object| ((object.namespace(), object.name()), object)).collect();
    let usage = |agent: &Agent| match saved.get(&(&agent.namespace, agent.name())) {
        Some(object) => stored::from_object(object),
        None => Err(problem(
            format!("the snapshot holds no usage of {}", agent.name()),
            "take it with `snapshot --usage`, or name a store with --prometheus URL",
        )),
    };
    agents.iter().map(usage).collect()
}
