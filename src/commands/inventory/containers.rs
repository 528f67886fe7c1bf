//! `containers`: every container, with its resources and root controller.

use anyhow::Result;

use super::cells::{nothing_in, others, request_and_limit};
use super::owners;
use crate::calc::inventory::containers::{self, ContainerRow};
use crate::cli::inventory::ContainersArgs;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY};
use crate::model::selector::Labels;
use crate::outcome::Outcome;
use crate::output::listing::{Listing, Row};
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
    let rows = containers::rows(&snapshot.pods, &owners, args.container.as_deref());

    let mut listing = Listing::<ContainerRow<'_>>::new(&args.listing).when_empty(nothing_in(namespace));
    if namespace.is_none() {
        listing = listing.column("NAMESPACE", |row| row.namespace);
    }
    listing
        .column("POD", |row| row.pod)
        .column("CONTAINER", |row| match row.role {
            "regular" => row.name.to_owned(),
            role => format!("{}({role})", row.name),
        })
        .column("CPU", |row| request_and_limit(row.requests, row.limits, CPU))
        .column("MEMORY", |row| request_and_limit(row.requests, row.limits, MEMORY))
        .if_room("CONTROLLER", |row| {
            row.controller.map(|root| format!("{}/{}", root.kind.to_lowercase(), root.name)).unwrap_or_default()
        })
        .if_room("NODE", |row| row.node)
        .if_room("IMAGE", |row| row.image)
        .wide("PHASE", |row| format!("{:?}", row.phase))
        .wide("OTHER-REQUESTS", |row| others(row.requests))
        .print(&rows)?;
    Ok(Outcome::Done)
}

impl Row for ContainerRow<'_> {
    fn reference(&self) -> String {
        format!("{}/{}", self.pod, self.name)
    }

    fn labels(&self) -> Option<&Labels> {
        Some(self.labels)
    }
}
