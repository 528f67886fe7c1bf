//! `groups`: the node groups, and the agent's size on each.

use std::collections::BTreeSet;

use anyhow::Result;

use super::input::AgentInput;
use super::measure::{Measurer, Purpose};
use super::read::{RenderOptions, read_and_render, read_and_render_all, require_daemon_set};
use crate::calc::agent::delivery::found::agents;
use crate::calc::agent::review::listing::{self, GroupRow, Reserved};
use crate::calc::agent::review::{Reservation, Review, warnings};
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::{Bound, Bounds};
use crate::cli::agent::GroupsArgs;
use crate::model::kind;
use crate::model::quantity::approximate;
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY};
use crate::model::selector::Labels;
use crate::model::words::some_of;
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
    let input = AgentInput::read(&args.agent, &args.sizing, source)?;
    let (rows, reviews) = read(args, &input, source).await?;
    let has_sizes = args.all_namespaces || input.manifest.is_some() || input.rules.top_level()?.config.names_a_size();
    let several = |of: fn(&GroupRow) -> &Option<String>| rows.iter().flat_map(of).collect::<BTreeSet<_>>().len() > 1;
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let mut listing = Listing::new(&args.listing).when_empty("No groups found.");
    if args.all_namespaces {
        listing = listing.column("NAMESPACE", |row: &GroupRow| text(&row.namespace));
    }
    if args.all_namespaces || several(|row| &row.agent) {
        listing = listing.column("AGENT", |row: &GroupRow| text(&row.agent));
    }
    listing = listing.column("GROUP", GroupRow::reference);
    if several(|row| &row.container) {
        listing = listing.column("CONTAINER", |row| text(&row.container));
    }
    listing = listing.column("NODES", |row| row.nodes.to_string()).column("ALLOCATABLE", |row| {
        row.allocatable.map_or("-".into(), |allocatable| rough(allocatable.cpu, allocatable.memory))
    });
    if has_sizes {
        listing = listing
            .column("REQUESTS", |row| row.size.requests.pair())
            .column("LIMITS", |row| row.size.limits.pair())
            .column("BOUND", |row| bounds(&row.bounds));
    }
    if rows.iter().any(|row| row.before.is_some()) {
        listing = listing
            .column("BEFORE", |row| row.before.as_ref().map_or("-".into(), |before| before.requests.pair()))
            .column("LIMITS-BEFORE", |row| row.before.as_ref().map_or("-".into(), |before| before.limits.pair()));
    }
    // Names are shortened before the old requests go, since a size alone does not show whether it grows.
    listing
        .dropping(&["ALLOCATABLE", "BOUND", "LIMITS-BEFORE", "NAMESPACE"])
        .shortening(&["AGENT", "GROUP", "CONTAINER"])
        .dropping_last(&["BEFORE", "NODES"])
        .wide("DAEMONSET", |row| text(&row.name))
        .print(&rows)?;
    if has_sizes && args.listing.is_table() && !args.listing.no_headers && !rows.is_empty() {
        print_totals(&rows, &reviews)?;
    }
    Ok(Outcome::Done)
}

async fn read(args: &GroupsArgs, input: &AgentInput, source: &Source) -> Result<(Vec<GroupRow>, Vec<Review>)> {
    let measurer = &Measurer::new(&args.measure, Purpose::List);
    let (items, observed) = if args.all_namespaces {
        read_and_render_all(&input.rules, source, &args.selector, measurer).await?
    } else if input.manifest.is_some() {
        let node_selector = args.selector.clone();
        let options = RenderOptions {
            node_selector,
            are_daemon_sets_optional: true,
            measurer: Some(measurer),
            ..Default::default()
        };
        let (items, observed) = read_and_render(input, source, &options).await?;
        require_daemon_set(&items)?;
        (items, observed)
    } else {
        let nodes = source.read(&[Query::all(kind::NODE).labelled(args.selector.clone())]).await?;
        let (rows, warnings) = listing::without_agent(&input.rules.top_level()?, &nodes.nodes)?;
        warnings.iter().for_each(output::warn);
        return Ok((listing::with_shared_labels(rows, &nodes), Vec::new()));
    };
    let (mut rows, mut reviews, mut not_sized, mut by_policy) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for agent in agents(&items) {
        let namespace = args.all_namespaces.then(|| agent.namespace.clone());
        let of_agent = listing::of_agent(agent, &observed.nodes).into_iter();
        rows.extend(of_agent.map(|row| GroupRow { namespace: namespace.clone(), ..row }));
        let review = Review::of_render(agent, &observed.nodes);
        warnings::of_render(agent, &review).iter().for_each(output::warn);
        reviews.push(review);
        if agent.policies.sizing().is_some() {
            by_policy.push(agent.name());
        } else if args.all_namespaces && !agent.installed.is_split() {
            not_sized.push(agent.name());
        }
    }
    if args.listing.is_table() {
        for (what, names) in [
            ("Not sized yet, so their rows are only a proposal", not_sized),
            ("Sized by a policy, so BEFORE is the manifest's size and not what runs", by_policy),
        ] {
            if !names.is_empty() {
                output::note(format!("{what}: {}", some_of(names)));
            }
        }
    }
    Ok((listing::with_shared_labels(rows, &observed.nodes), reviews))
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

/// With an agent, the totals are those of whole pods. What one size would cost is said only of a saving, since
/// beside growth it would make that growth look like one.
fn print_totals(rows: &[GroupRow], reviews: &[Review]) -> Result<()> {
    output::line("")?;
    for review in reviews {
        let name = if reviews.len() > 1 { format!("{}: ", review.agent) } else { String::new() };
        review.describe_containers().iter().try_for_each(|line| output::line(format!("{name}{line}")))?;
    }
    let Reserved { sized, one_size } = listing::reserved(rows);
    let total = reviews.iter().map(Review::reservation).reduce(Reservation::plus);
    let total = total.unwrap_or(Reservation { before: None, after: sized.clone() });
    output::line(format!("Reserved on all nodes: {}", total.describe()))?;
    if !total.grows() && total.after.rough_pair() == sized.rough_pair() {
        let one_size = Reservation { before: None, after: one_size };
        output::line(format!("With one size for all, enough for the largest: {}", one_size.describe()))?;
    }
    Ok(())
}
