//! `workloads`: what each workload asks for.

use anyhow::Result;

use super::cells::{amount, nothing_in, others, request_and_limit};
use crate::calc::inventory::workloads::{self, WorkloadRow};
use crate::cli::inventory::WorkloadsArgs;
use crate::error::{hint, problem};
use crate::model::kind::{self, Kind};
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY};
use crate::model::selector::Labels;
use crate::model::workload::KINDS;
use crate::outcome::Outcome;
use crate::output;
use crate::output::listing::{Listing, Row};
use crate::source::Source;

pub async fn run(args: &WorkloadsArgs, source: &Source) -> Result<Outcome> {
    let namespace = source.scope(args.scope.all_namespaces);
    let mut kinds: Vec<Kind> =
        KINDS.into_iter().filter(|kind| args.kinds.is_empty() || args.kinds.contains(kind)).collect();
    let all_of = |kind: &Kind| Query::all(kind.clone()).within(namespace).optional();
    let selected = |kind| all_of(kind).labelled(args.scope.selector.clone()).with_fields(args.field_selector.clone());
    let snapshot =
        source.read(&kinds.iter().map(selected).chain([all_of(&kind::LIMIT_RANGE)]).collect::<Vec<_>>()).await?;

    let refused: Vec<_> = kinds.extract_if(.., |kind| snapshot.was_refused(kind)).map(|kind| kind.plural).collect();
    if kinds.is_empty() {
        let place = namespace.map_or("all namespaces".into(), |name| format!("the namespace {name}"));
        let message = format!("you may not list workloads in {place}");
        let doctor = hint::nodeagent_live(&["doctor", "workloads"]).with_typed_namespace();
        return Err(problem(message, format!("pass another -n; {doctor} lists what you lack")));
    }
    if !refused.is_empty() {
        output::warn(format!("you may not list {}, so they are missing", refused.join(", ")));
    }
    if snapshot.was_refused(&kind::LIMIT_RANGE) {
        output::warn("you may not list limitranges, so their defaults are missing");
    }
    // If the Deployments were never saved, their ReplicaSets are shown instead.
    kinds.retain(|kind| !snapshot.never_saved.contains(kind));
    if kinds.is_empty() {
        output::warn(format!(
            "the snapshot holds no such workloads; {} saves them",
            hint::nodeagent_live(&["snapshot"])
        ));
    }
    let rows = workloads::rows(&snapshot, &kinds, args.include_owned)?;
    let rows = if args.by_agent { workloads::sum_agents(rows) } else { rows };

    let mut listing = Listing::<WorkloadRow>::new(&args.listing).when_empty(nothing_in(namespace));
    if namespace.is_none() {
        listing = listing.column("NAMESPACE", |row| row.namespace.clone());
    }
    listing
        .column("NAME", Row::reference)
        .column("READY", |row| format!("{}/{}", row.ready.map_or("-".into(), |ready| ready.to_string()), row.replicas))
        .if_room("CPU", |row| per_pod(row, CPU))
        .if_room("MEMORY", |row| per_pod(row, MEMORY))
        .column("TOTAL-CPU", |row| amount(&row.total.requests, CPU))
        .column("TOTAL-MEMORY", |row| amount(&row.total.requests, MEMORY))
        .shortening(&["NAMESPACE", "NAME"])
        .wide("TOTAL-OTHER", |row| others(&row.total.requests))
        .wide("CPU-LIMITS", |row| amount(&row.total.limits, CPU))
        .wide("MEMORY-LIMITS", |row| amount(&row.total.limits, MEMORY))
        .wide("DEFAULTED", |row| if row.defaulted { "yes" } else { "no" })
        .wide("IMAGES", |row| row.images.join(","))
        .print(&rows)?;
    Ok(Outcome::Done)
}

fn per_pod(row: &WorkloadRow, resource: &str) -> String {
    let sign = if row.daemon_sets.len() > 1 { "<=" } else { "" };
    format!("{sign}{}", request_and_limit(&row.per_pod.requests, &row.per_pod.limits, resource))
}

impl Row for WorkloadRow {
    fn reference(&self) -> String {
        format!("{}/{}", self.kind.to_lowercase(), self.name)
    }

    fn labels(&self) -> Option<&Labels> {
        Some(&self.labels)
    }
}
