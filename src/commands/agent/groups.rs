//! `groups`: the node groups, and the agent's size on each.

use std::collections::BTreeSet;

use anyhow::Result;

use super::input::AgentInput;
use super::read::{RenderOptions, read_and_render};
use crate::calc::groups::{self, GroupRow, Reserved};
use crate::calc::render::agents::agents;
use crate::calc::sizing::amount::SIZED_RESOURCES;
use crate::calc::sizing::size::{Bound, Bounds};
use crate::cli::agent::GroupsArgs;
use crate::model::kind;
use crate::model::quantity::approximate;
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::selector::Labels;
use crate::outcome::Outcome;
use crate::output;
use crate::output::listing::{Listing, Row};
use crate::source::Source;

impl Row for GroupRow {
    fn reference(&self) -> String {
        self.group.clone().unwrap_or_else(|| "(catch-all)".into())
    }

    fn labels(&self) -> Option<&Labels> {
        Some(&self.labels)
    }
}

pub async fn run(args: &GroupsArgs, source: &Source) -> Result<Outcome> {
    let rows = read(args, source).await?;
    let several = |of: fn(&GroupRow) -> &Option<String>| rows.iter().flat_map(of).collect::<BTreeSet<_>>().len() > 1;
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let reserved = groups::reserved(&rows);
    let mut listing = Listing::new(&args.listing).when_empty("No groups found.");
    if several(|row| &row.agent) {
        listing = listing.column("AGENT", |row: &GroupRow| text(&row.agent));
    }
    listing = listing.column("GROUP", GroupRow::reference);
    if several(|row| &row.container) {
        listing = listing.column("CONTAINER", |row| text(&row.container));
    }
    listing = listing
        .column("NODES", |row| row.nodes.to_string())
        .if_room("ALLOCATABLE", |row| {
            row.allocatable.map_or("-".into(), |allocatable| rough(allocatable.cpu, allocatable.memory))
        })
        .column("REQUESTS", |row| row.size.requests.pair())
        .column("LIMITS", |row| row.size.limits.pair())
        .column("BOUND", |row| bounds(&row.bounds));
    if reserved.before.is_some() {
        listing = listing
            .if_room("BEFORE", |row| row.before.as_ref().map_or("-".into(), |before| before.requests.pair()))
            .wide("LIMITS BEFORE", |row| row.before.as_ref().map_or("-".into(), |before| before.limits.pair()));
    }
    listing.wide("DAEMONSET", |row| text(&row.name)).print(&rows)?;
    if args.listing.is_table() && !args.listing.no_headers && !rows.is_empty() {
        print_reserved(&reserved)?;
    }
    Ok(Outcome::Done)
}

async fn read(args: &GroupsArgs, source: &Source) -> Result<Vec<GroupRow>> {
    let input = AgentInput::read(&args.agent, &args.sizing, source)?;
    if input.manifest.is_none() {
        let nodes = source.read(&[Query::all(kind::NODE).labelled(args.selector.clone())]).await?;
        let (rows, warnings) = groups::without_agent(&input.rules.top_level()?, &nodes.nodes)?;
        warnings.iter().for_each(output::warn);
        return Ok(groups::with_shared_labels(rows, &nodes));
    }
    let options =
        RenderOptions { node_selector: args.selector.clone(), are_daemon_sets_optional: true, ..Default::default() };
    let render = read_and_render(&input, source, &options).await?;
    let rows = agents(&render.items).flat_map(|agent| groups::of_agent(agent, &render.nodes));
    Ok(groups::with_shared_labels(rows.collect(), &render.nodes))
}

fn rough(cpu: i64, memory: i64) -> String {
    format!("{}/{}", approximate(CPU, cpu), approximate(MEMORY, memory))
}

/// `min` if it decided both resources, `max memory` if one.
fn bounds(bounds: &Bounds) -> String {
    let describe = |(bound, word): (Bound, &str)| {
        let hit =
            |resource: &&str| [&bounds.requests, &bounds.limits].iter().any(|side| side.get(*resource) == Some(&bound));
        match SIZED_RESOURCES.into_iter().filter(hit).collect::<Vec<_>>().as_slice() {
            [] => None,
            [resource] => Some(format!("{word} {}", &resource[..3])),
            _ => Some(word.to_owned()),
        }
    };
    let parts: Vec<String> = [(Bound::Min, "min"), (Bound::Max, "max")].into_iter().filter_map(describe).collect();
    if parts.is_empty() { "-".into() } else { parts.join(", ") }
}

fn print_reserved(reserved: &Reserved) -> Result<()> {
    let total = |resources: &Resources| rough(resources.amount(CPU), resources.amount(MEMORY));
    let before = reserved.before.as_ref().map(|before| format!(" (before: {})", total(before))).unwrap_or_default();
    output::line("")?;
    output::line(format!("CPU/memory reserved on all nodes: {}{before}", total(&reserved.sized)))?;
    output::line(format!("With one size for all, enough for the largest: {}", total(&reserved.one_size)))
}
