//! `containers`: every container, with its resources and root controller.

use anyhow::Result;

use super::cells::{amount, nothing_in, others, percent, request_and_limit};
use super::{metrics, owners};
use crate::calc::inventory::containers::{self, ContainerRow};
use crate::cli::inventory::ContainersArgs;
use crate::model::group;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::selector::Labels;
use crate::outcome::Outcome;
use crate::output::listing::{Listing, Row};
use crate::output::style;
use crate::output::table::Cell;
use crate::source::Source;

pub async fn run(args: &ContainersArgs, source: &Source) -> Result<Outcome> {
    let namespace = source.scope(args.scope.all_namespaces);
    let pods = Query {
        name: args.pod.clone(),
        node: args.node.clone(),
        active_only: !args.include_finished && args.pod.is_none() && !args.field_selector.tests("status.phase"),
        labels: args.scope.selector.clone(),
        fields: args.field_selector.clone(),
        ..Query::all(kind::POD).within(namespace).cached()
    };
    let (snapshot, owners) = owners::pods_with_owners(source, pods).await?;
    let usage = match args.usage {
        true => {
            let query = Query::all(metrics::POD_METRICS).within(namespace).labelled(args.scope.selector.clone());
            metrics::list_or_warn(source, &query).await
        }
        false => Vec::new(),
    };
    let mut rows = containers::rows(&snapshot.pods, &owners, args.container.as_deref());
    containers::add_usage(&mut rows, &usage);

    let mut listing = Listing::<ContainerRow<'_>>::new(&args.listing).when_empty(nothing_in(namespace));
    if namespace.is_none() {
        listing = listing.column("NAMESPACE", |row| row.namespace);
    }
    listing = listing
        .column("POD", |row| row.pod)
        .column("CONTAINER", |row| match row.role {
            "regular" => row.name.to_owned(),
            role => format!("{}({role})", row.name),
        })
        .column("CPU", |row| request_and_limit(row.requests, row.limits, CPU))
        .column("MEMORY", |row| request_and_limit(row.requests, row.limits, MEMORY));
    if !usage.is_empty() {
        listing = listing.column("CPU-USED", |row| used(row, CPU)).column("MEMORY-USED", |row| used(row, MEMORY));
    }
    let has_restarts = rows.iter().any(|row| row.restarts > 0 || row.termination_reason.is_some());
    let last_spare: &[&str] = if usage.is_empty() { &["LAST-EXIT"] } else { &["LAST-EXIT", "CPU", "CPU-USED"] };
    listing
        .if_room("CONTROLLER", |row| {
            row.controller.map(|root| group::reference(root.api_version, root.kind, root.name)).unwrap_or_default()
        })
        .if_room("NODE", |row| row.node)
        .if_room("IMAGE", |row| row.image)
        .column("RESTARTS", |row| row.restarts.to_string())
        .column("LAST-EXIT", |row| match row.termination_reason {
            Some(reason) => Cell::styled(style::CAUTION, reason),
            None => "-".into(),
        })
        .dropping(if has_restarts { &[] } else { &["LAST-EXIT", "RESTARTS"] })
        .shortening(&["NAMESPACE", "POD", "CONTAINER"])
        .dropping_last(&[&["NAMESPACE"], last_spare].concat())
        .wide("PHASE", |row| format!("{:?}", row.phase))
        .wide("OTHER-REQUESTS", |row| others(row.requests))
        .print(&rows)?;
    Ok(Outcome::Done)
}

/// Such as `900Mi(703%/88%)`: the use, and its share of the request and of the limit.
fn used(row: &ContainerRow<'_>, resource: &str) -> String {
    let Some(usage) = row.usage else { return "-".into() };
    let share =
        |of: &Resources| percent(usage.amount(resource), of.amount(resource)).map_or("-".into(), |n| format!("{n}%"));
    format!("{}({}/{})", amount(usage, resource), share(row.requests), share(row.limits))
}

impl Row for ContainerRow<'_> {
    fn reference(&self) -> String {
        format!("{}/{}", self.pod, self.name)
    }

    fn labels(&self) -> Option<&Labels> {
        Some(self.labels)
    }
}
