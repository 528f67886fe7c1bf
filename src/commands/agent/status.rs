//! `status`: whether every node has exactly one agent.

use anyhow::Result;

use super::policies;
use super::read::{Depth, NamedAgent, read_named, read_state};
use crate::calc::agent::state::AgentState;
use crate::calc::policy::health;
use crate::calc::policy::sizing::SizingPolicy;
use crate::calc::sizing::config::Via;
use crate::calc::status::Status;
use crate::cli::agent::StatusArgs;
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output::table::{Cell, Table};
use crate::output::{self, style};
use crate::source::Source;

pub async fn run(args: &StatusArgs, source: &Source) -> Result<Outcome> {
    let NamedAgent { agent, nodes, .. } = read_named(&args.agent, source).await?;
    let selectors = agent.selectors([]);
    let state = read_state(source, source.namespace(), agent, &selectors, Depth::Pods).await?;
    let mut status = Status::of(&state, &nodes.nodes)?;
    check_policy(&mut status, &state, &nodes, source).await?;
    match args.output {
        Some(format) => format.print(&status)?,
        None => print(&status)?,
    }
    status.warnings.iter().for_each(output::warn);
    Ok(Outcome::found_if(!status.is_healthy()))
}

async fn check_policy(status: &mut Status, state: &AgentState, nodes: &Snapshot, source: &Source) -> Result<()> {
    let AgentState { namespace, agent, pods, .. } = state;
    let policies = policies::read(source, namespace, &agent.name).await?;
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
    let trial = policies::try_new_pod(cluster, namespace, daemon_set, &nodes.nodes).await;
    if let Some(Err(error)) = &trial {
        status.warnings.push(format!("no dry run has shown that the policy still works: {error}"));
    }
    let trial = trial.and_then(Result::ok);
    status.problems.extend(health::problems((&policies, &record), &admission, (namespace, daemon_set), trial.as_ref()));
    Ok(())
}

fn print(status: &Status) -> Result<()> {
    let mut table = Table::new(["DAEMONSET", "DESIRED", "READY", "UPDATED", "STATE"]);
    for group in &status.items {
        let state = Cell::styled(if group.complete { style::GOOD } else { style::CAUTION }, group.state);
        let figures = [group.desired, group.ready, group.updated].map(|figure| Cell::from(figure.to_string()));
        table.row([Cell::from(&group.name)].into_iter().chain(figures).chain([state]));
    }
    table.print()?;
    let covered = status.nodes - status.without_agent.len() - status.with_several.len();
    let colour = if covered == status.nodes { style::GOOD } else { style::BAD };
    output::print(&format!(
        "\n{}\n",
        style::paint(colour, &format!("Nodes with exactly one ready agent: {covered} of {}", status.nodes))
    ))?;
    if status.via == Some(Via::Policy) {
        output::line(format!("A policy sizes its pods. Pods with the wrong size: {}", status.wrong_size.len()))?;
    }
    for (heading, faults) in [
        ("No agent", &status.without_agent),
        ("More than one agent", &status.with_several),
        ("Wrong size", &status.wrong_size),
    ] {
        faults.iter().try_for_each(|fault| output::line(format!("{heading} on {}: {}", fault.node, fault.reason)))?;
    }
    for (what, nodes) in
        [("on the catch-all, not sized", &status.on_catch_all), ("NotReady, counted apart", &status.not_ready)]
    {
        if !nodes.is_empty() {
            output::line(format!("{} {what}: {}", count(nodes.len(), "node"), some_of(nodes)))?;
        }
    }
    status.problems.iter().try_for_each(output::line)
}
