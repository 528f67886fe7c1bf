//! The findings of `status` as a person reads them.

use anyhow::Result;
use jiff::Timestamp;

use crate::calc::agent::installed::history::{Revision, SizeSource};
use crate::calc::agent::rules::config::Via;
use crate::calc::agent::status::coverage::Status;
use crate::calc::agent::status::incidents::Incident;
use crate::calc::risks::about;
use crate::error::hint;
use crate::model::quantity::{approximate, exact};
use crate::model::resources::{CPU, MEMORY};
use crate::model::words::{count, length_of_time, some_of};
use crate::output;
use crate::output::style;
use crate::output::table::{Cell, Table};

pub fn one(status: &Status) -> Result<()> {
    let mut table = Table::new(["DAEMONSET", "DESIRED", "READY", "UPDATED", "STATE"])
        .dropping(&["UPDATED"])
        .shortening(&["DAEMONSET"]);
    for group in &status.items {
        let state = Cell::styled(if group.complete { style::GOOD } else { style::CAUTION }, group.state);
        let figures = [group.desired, group.ready, group.updated].map(|figure| Cell::from(figure.to_string()));
        table.row([Cell::from(&group.name)].into_iter().chain(figures).chain([state]));
    }
    table.print()?;
    let colour = if status.covered() == status.nodes { style::GOOD } else { style::BAD };
    let coverage = format!("Nodes with exactly one ready agent: {} of {}", status.covered(), status.nodes);
    output::print(&format!("\n{}\n", style::paint(colour, &coverage)))?;
    match status.via {
        Some(Via::Policy) => {
            output::line(format!("A policy sizes its pods. Pods with the wrong size: {}", status.wrong_size.len()))?
        }
        Some(Via::Split) | None => {}
    }
    faults(status).try_for_each(output::line)?;
    for (what, nodes) in
        [("on the catch-all, not sized", &status.on_catch_all), ("NotReady, counted apart", &status.not_ready)]
    {
        if !nodes.is_empty() {
            output::line(format!("{} {what}: {}", count(nodes.len(), "node"), some_of(nodes)))?;
        }
    }
    status.problems.iter().try_for_each(output::line)?;
    incidents(&status.incidents)?;
    revisions(&Vec::from_iter(status.revisions.iter().flatten().chain(&status.last_failure)))?;
    fixes(status)
}

fn faults(status: &Status) -> impl Iterator<Item = String> {
    let kinds = [
        ("No agent", &status.without_agent),
        ("More than one agent", &status.with_several),
        ("Wrong size", &status.wrong_size),
    ];
    kinds.into_iter().flat_map(|(heading, faults)| {
        faults.iter().map(move |fault| format!("{heading} on {}: {}", fault.node, fault.reason))
    })
}

fn incidents(incidents: &[Incident]) -> Result<()> {
    if incidents.is_empty() {
        return Ok(());
    }
    let headers = ["GROUP", "CONTAINER", "PODS", "RESTARTS", "OOM-KILLS", "LIMIT", "LAST-EXIT", "NODE"];
    let mut table = Table::new(headers).dropping(&["NODE", "PODS", "RESTARTS"]).shortening(&headers[..2]);
    for incident in incidents {
        let ago = |time| length_of_time(Timestamp::now().duration_since(time).as_secs_f64().max(0.0) / 3600.0);
        let when = incident.last_time.map(|time| format!(" {} ago", ago(time))).unwrap_or_default();
        table.row([
            Cell::from(incident.group.as_deref().unwrap_or_default()),
            Cell::from(&incident.container),
            incident.nodes.len().to_string().into(),
            incident.restarts.to_string().into(),
            kills(incident.oom_kills, incident.restarts),
            incident.memory_limit.map_or("-".into(), |limit| exact(MEMORY, limit)).into(),
            format!("{}{when}", incident.last_reason).into(),
            Cell::from(&incident.last_node),
        ]);
    }
    output::line("")?;
    table.print()
}

fn revisions(revisions: &[&Revision]) -> Result<()> {
    if revisions.is_empty() {
        return Ok(());
    }
    let mut table =
        Table::new(["REVISION", "TIME", "SOURCE", "METHOD", "RESERVED", "KILLS-BEFORE"]).dropping(&["KILLS-BEFORE"]);
    for revision @ Revision { number, time, sizing, reserved, before, .. } in revisions {
        let is_found = revision.source == SizeSource::Found;
        let method = match sizing {
            None => "-",
            Some(sizing) if sizing.via == Via::Policy => "policy",
            Some(sizing) if sizing.rules.config.is_split() => "split",
            Some(_) => "one size",
        };
        table.row([
            if revision.put_back.is_some() { "put back".into() } else { Cell::from(number.to_string()) },
            if is_found { "earlier".into() } else { time.strftime("%Y-%m-%d %H:%M UTC").to_string().into() },
            revision.describe_source().into(),
            method.into(),
            format!("{}/{}", approximate(CPU, reserved.cpu), approximate(MEMORY, reserved.memory)).into(),
            if is_found { "-".into() } else { kills(before.oom_kills, before.restarts) },
        ]);
    }
    output::line("")?;
    table.print()
}

/// The earlier restarts may have been kills too.
fn kills(number: u32, restarts: u32) -> Cell {
    match number {
        0 => Cell::from("0"),
        _ => Cell::styled(style::BAD, format!("{number}{}", if restarts > number { "+" } else { "" })),
    }
}

fn fixes(status: &Status) -> Result<()> {
    for fix in &status.fixes {
        output::line("")?;
        output::line(&fix.advice)?;
        fix.command.iter().try_for_each(|command| output::line(format!("  {command}")))?;
    }
    Ok(())
}

/// One row for each agent, and below them the first thing that is wrong with each.
pub fn all(statuses: &[Status], with_namespaces: bool) -> Result<()> {
    let headers = ["NAMESPACE", "AGENT", "METHOD", "OWNER", "COVERED", "RESERVED", "RESTARTS", "OOM-KILLS", "STATE"];
    let hidden = usize::from(!with_namespaces);
    let mut table =
        Table::new(&headers[hidden..]).dropping(&["OWNER", "RESERVED", "METHOD", "RESTARTS"]).shortening(&headers[..2]);
    for status in statuses {
        let method = match status.via {
            Some(Via::Split) if status.has_one_size => "one size",
            Some(Via::Split) => "split",
            Some(Via::Policy) => "policy",
            None if status.is_via_unknown => "cannot tell",
            None => "-",
        };
        let (colour, state) = match status.healthy {
            false => (style::BAD, "unhealthy"),
            true if status.oom_kills > 0 => (style::CAUTION, "killed"),
            true if status.suspected_kills > 0 => (style::CAUTION, "suspected kills"),
            true => (style::GOOD, "ok"),
        };
        let cells = [
            Cell::from(&status.namespace),
            Cell::from(&status.name),
            method.into(),
            status.owner.as_deref().unwrap_or("-").into(),
            format!("{}/{}", status.covered(), status.nodes).into(),
            status.reserved.rough_pair().into(),
            status.restarts.to_string().into(),
            kills(status.oom_kills, status.restarts),
            Cell::styled(colour, state),
        ];
        table.row(cells.into_iter().skip(hidden));
    }
    table.print()?;
    for status in statuses {
        let mut wrong = faults(status).chain(status.problems.iter().cloned());
        if let Some(first) = wrong.next() {
            let more = match wrong.count() {
                0 => String::new(),
                more => format!(
                    " ({} shows {more} more)",
                    hint::for_agent("status", (&status.namespace, &status.name), &[])
                ),
            };
            output::line("")?;
            output::line(format!("{}{more}", about(&status.name, &first)))?;
        }
        fixes(status)?;
    }
    Ok(())
}
