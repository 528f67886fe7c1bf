//! `status`: whether every node has exactly one agent, and where that agent is dying.

mod show;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use jiff::Timestamp;

use super::policies;
use super::read::{Depth, NamedAgent, read_named, read_run, read_state};
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::pods::{REVISION_LABEL, agent_queries};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::status::coverage::Status;
use crate::calc::risks::about;
use crate::change::driver::WRITES_AT_ONCE;
use crate::cli::agent::{AgentName, StatusArgs};
use crate::commands::all_agents::{self, AllAgents, FoundAgent};
use crate::model::kind;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: &StatusArgs, source: &Source) -> Result<Outcome> {
    let Some(name) = args.name.clone() else { return run_for_all(args, source).await };
    let NamedAgent { agent, nodes, .. } = read_named(&AgentName { name }, source).await?;
    let selectors = agent.selectors([]);
    let mut state = read_state(source, source.namespace(), agent, &selectors, Depth::Pods).await?;
    state.policies = policies::read(source, source.namespace(), &state.agent.name).await?;
    let status = check(&state, &nodes, source).await?;
    match args.output {
        Some(format) => format.print(&status)?,
        None => show::one(&status)?,
    }
    Ok(conclude(&[status], args))
}

/// An agent that cannot be read is reported as an error, and the others are still shown.
async fn run_for_all(args: &StatusArgs, source: &Source) -> Result<Outcome> {
    let namespace = source.scope(args.all_namespaces);
    // The server can leave out most pods by this label. One that a file holds may have been written by hand.
    let labels: Selector = source.live().map_or("", |_| REVISION_LABEL).parse().map_err(anyhow::Error::msg)?;
    let pods = Query::all(kind::POD).within(namespace).labelled(labels).active().cached();
    let queries = vec![Query::all(kind::NODE).cached(), pods];
    let AllAgents { agents, snapshot } =
        all_agents::read(source, namespace, policies::support(source).await?, queries).await?;
    let check_one = async |found: Result<FoundAgent>| {
        let FoundAgent { namespace, agent, policies } = found?;
        let queries = agent_queries(&kind::POD, &namespace, &agent.selectors([]))?;
        let pods = snapshot.pods.iter().filter(|pod| queries.iter().any(|query| query.admits_pod(pod)));
        let run = read_run(source, &namespace, &agent.name).await?;
        let state = AgentState { namespace, agent, pods: pods.cloned().collect(), run, policies, ..Default::default() };
        check(&state, &snapshot, source).await.with_context(|| state.agent.name.clone())
    };
    let results: Vec<Result<Status>> = stream::iter(agents).map(check_one).buffered(WRITES_AT_ONCE).collect().await;
    let mut errors = Vec::new();
    let statuses: Vec<Status> =
        results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error)).ok()).collect();
    match (args.output, namespace) {
        (Some(format), _) => format.print(&Items { items: &statuses })?,
        (None, _) if !statuses.is_empty() => show::all(&statuses, args.all_namespaces)?,
        (None, _) if !errors.is_empty() => {}
        (None, Some(name)) => output::note(format!("The namespace {name} has no DaemonSet; -A looks in all of them.")),
        (None, None) => output::note("The cluster has no DaemonSet."),
    }
    let outcome = conclude(&statuses, args);
    errors.iter().for_each(output::error);
    Ok(if errors.is_empty() { outcome } else { Outcome::Failed })
}

fn conclude(statuses: &[Status], args: &StatusArgs) -> Outcome {
    for status in statuses {
        status.warnings.iter().for_each(|warning| output::warn(about(&status.name, warning)));
    }
    let since = args.fail_on_oom.and_then(|length| Timestamp::now().checked_sub(length).ok());
    let fails = |status: &Status| !status.healthy || since.is_some_and(|since| status.was_killed_since(since));
    Outcome::found_if(statuses.iter().any(fails))
}

async fn check(state: &AgentState, nodes: &Snapshot, source: &Source) -> Result<Status> {
    let mut status = Status::of(state, &nodes.nodes)?;
    check_policy(&mut status, state, nodes, source).await?;
    status.finish(state, nodes, &source.flags)?;
    Ok(status)
}

async fn check_policy(status: &mut Status, state: &AgentState, nodes: &Snapshot, source: &Source) -> Result<()> {
    let AgentState { namespace, agent, pods, policies, .. } = state;
    let (Some(record), Some(daemon_set), Some(cluster)) = (policies.record()?, agent.catch_all(), source.live()) else {
        if !agent.is_split() && pods.iter().any(health::was_sized) {
            status.warnings.push(format!(
                "a policy has sized pods of {}, and you may not read it or it is gone; if it is gone, `restart` gives \
                 them the manifest's size",
                agent.name
            ));
        }
        return Ok(());
    };
    let admission = policies::read_admission(source, namespace, SizingPolicy::from_record(&record)?, true).await?;
    status.check_sizes(&admission.resizes(agent, None, pods, nodes)?, pods);
    let trial = crate::change::agent::policy::try_new_pod(cluster, namespace, daemon_set, &nodes.nodes).await;
    if let Some(Err(error)) = &trial {
        status.warnings.push(format!("no dry run has shown that the policy still works: {error}"));
    }
    let trial = trial.and_then(Result::ok);
    status.problems.extend(health::problems((policies, &record), &admission, (namespace, daemon_set), trial.as_ref()));
    Ok(())
}
