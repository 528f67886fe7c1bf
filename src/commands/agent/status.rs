//! `status`: whether every node has exactly one agent.

use anyhow::Result;

use super::read::{Depth, NamedAgent, read_named, read_state};
use crate::calc::status::Status;
use crate::cli::agent::StatusArgs;
use crate::model::words::{count, some_of};
use crate::outcome::Outcome;
use crate::output::table::{Cell, Table};
use crate::output::{self, style};
use crate::source::Source;

pub async fn run(args: &StatusArgs, source: &Source) -> Result<Outcome> {
    let NamedAgent { agent, nodes, .. } = read_named(&args.agent, source).await?;
    let selectors = agent.selectors([]);
    let state = read_state(source, source.namespace(), agent, &selectors, Depth::Pods).await?;
    let status = Status::of(&state, &nodes.nodes)?;
    match args.output {
        Some(format) => format.print(&status)?,
        None => print(&status)?,
    }
    status.warnings.iter().for_each(output::warn);
    Ok(Outcome::found_if(!status.is_healthy()))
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
    for (heading, faults) in [("No agent", &status.without_agent), ("More than one agent", &status.with_several)] {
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
