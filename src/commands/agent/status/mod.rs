//! `status`: whether every node has exactly one agent, and where that agent is dying.

mod show;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;

use super::history::read_history;
use super::observe::read_autoscalers;
use super::policies;
use super::read::{Depth, read_named, read_run, read_state};
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::autoscalers;
use crate::calc::agent::installed::pods::{REVISION_LABEL, agent_queries};
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::answers::{sized_node, trial_pod};
use crate::calc::agent::plan::pod_change::PodChange;
use crate::calc::agent::plan::sizer::{Scope, Sizer};
use crate::calc::agent::status::coverage::Status;
use crate::calc::risks::about;
use crate::change::agent::policy::create_in_dry_run;
use crate::change::driver::WRITES_AT_ONCE;
use crate::cli::agent::StatusArgs;
use crate::commands::all_agents::{self, AllAgents};
use crate::model::kind;
use crate::model::object::decode;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: &StatusArgs, source: &Source) -> Result<Outcome> {
    let Some(name) = &args.name else { return run_for_all(args, source).await };
    let ((mut state, observed), autoscalers) =
        tokio::try_join!(read_named(name, source), read_autoscalers(source, Some(source.namespace())))?;
    let selectors = state.agent.selectors([]);
    let (namespace, agent) = (state.namespace.clone(), state.agent.name.clone());
    (_, state.history) = tokio::try_join!(
        read_state(source, &mut state, &selectors, Depth::default()),
        read_history(source, (&namespace, &agent))
    )?;
    let mut status = check(&state, &observed.nodes, autoscalers.known(), source).await?;
    status.last_failure = state.history.failed().cloned();
    status.revisions = (!state.history.is_unknown).then_some(state.history.revisions);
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
    let (support, autoscalers) = tokio::try_join!(policies::support(source), read_autoscalers(source, namespace))?;
    let AllAgents { agents, snapshot } = all_agents::read(source, namespace, support, queries).await?;
    let check_one = async |found: Result<AgentState>| {
        let AgentState { namespace, agent, policies, .. } = found?;
        let queries = agent_queries(&kind::POD, &namespace, &agent.selectors([]))?;
        let pods = snapshot.pods.iter().filter(|pod| queries.iter().any(|query| query.admits_pod(pod)));
        let run = read_run(source, &namespace, &agent.name).await?;
        let state = AgentState { namespace, agent, pods: pods.cloned().collect(), run, policies, ..Default::default() };
        check(&state, &snapshot, autoscalers.known(), source).await.with_context(|| state.agent.name.clone())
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

async fn check(state: &AgentState, nodes: &Snapshot, autoscalers: &[Value], source: &Source) -> Result<Status> {
    let mut status = Status::of(state, &nodes.nodes)?;
    status.warnings.extend(autoscalers::describe(&state.namespace, &state.agent, autoscalers));
    check_policy(&mut status, state, nodes, source).await?;
    status.finish(state, nodes)?;
    Ok(status)
}

async fn check_policy(status: &mut Status, state: &AgentState, nodes: &Snapshot, source: &Source) -> Result<()> {
    let AgentState { namespace, agent, policies, .. } = state;
    let Some((daemon_set, cluster)) = agent.catch_all().zip(source.live()) else {
        status.check_without_policy(state, None);
        return Ok(());
    };
    let record = policies.record()?;
    let trial = match sized_node(daemon_set, &nodes.nodes).filter(|_| record.is_some() || policies.is_unknown) {
        Some(node) => {
            Some((node, create_in_dry_run(cluster, &trial_pod(&daemon_set.object, namespace, &node.name)).await))
        }
        None => None,
    };
    let pod = trial.as_ref().and_then(|(_, result)| result.as_ref().ok());
    let Some(record) = record else {
        status.check_without_policy(state, pod.map(|pod| health::sized_by(pod).is_some()));
        return Ok(());
    };
    // An unfinished run is reported as such. It may have been leaving the policy, so nothing is advised here.
    if state.run.is_some() {
        status.check_sizes(&[]);
        return Ok(());
    }
    let policy = SizingPolicy::from_record(&record);
    let problems = health::problems((policies, &record), &policy, (namespace, daemon_set), pod);
    let listed = source.read(&[Query::all(kind::LIMIT_RANGE).within(namespace.as_str()).optional()]).await?;
    let mut sizer = Sizer { scope: Scope::Containers(policy.containers()), ..Sizer::default() };
    sizer.admission = Admission { policy: Some(policy), limit_ranges: listed.all(&kind::LIMIT_RANGE)? };
    match trial {
        Some((node, Ok(pod))) if problems.is_empty() => {
            let admitted = decode(&pod["spec"])?;
            status.problems.extend(sizer.overridden(daemon_set, Some(node), &admitted)?);
            sizer.add_dry_run(daemon_set, Some(node), &admitted)?;
        }
        Some((_, Err(error))) => {
            status.warnings.push(format!("no dry run has shown that the policy still works: {error}"))
        }
        _ => {}
    }
    let too_small = some_of(sizer.admission.too_small(daemon_set, &nodes.nodes)?);
    if !too_small.is_empty() {
        status.warnings.push(format!("its size does not fit on {too_small}, so a pod there gets the manifest's size"));
    }
    status.check_sizes(&PodChange::of_agent(state, nodes, &sizer, None)?);
    status.problems.extend(problems);
    Ok(())
}
