//! `nodes`: how full each node is.

use std::collections::BTreeSet;

use anyhow::Result;

use super::cells::{amount, bar, with_percent};
use super::metrics;
use crate::calc::inventory::nodes::{self, GroupRow, Load, NodeMetrics, NodeRow};
use crate::cli::inventory::NodesArgs;
use crate::error::{closest, hint, problem};
use crate::model::kind;
use crate::model::quantity::approximate;
use crate::model::query::Query;
use crate::model::resources::{CPU, MEMORY, PODS};
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output::listing::{Listing, Row, label_header};
use crate::output::table::Cell;
use crate::output::{self, style};
use crate::source::Source;

pub async fn run(args: &NodesArgs, source: &Source) -> Result<Outcome> {
    let (snapshot, metrics) = futures::try_join!(read(args, source), usage(args, source))?;
    let all_pods_seen = !snapshot.was_refused(&kind::POD) && !snapshot.lacks_pods;
    let rows = nodes::rows(&snapshot.nodes, &snapshot.pods, all_pods_seen, &metrics);
    let resources = shown_resources(args, &rows)?;
    let columns = LoadColumns { resources: &resources, usage: !metrics.is_empty() };
    if args.group_by.is_empty() {
        print_nodes(args, &rows, &columns)?;
    } else {
        print_groups(args, &rows, &columns)?;
    }
    let waiting = snapshot.pods.iter().filter(|pod| pod.node.is_none()).count();
    if waiting > 0 && args.listing.is_table() && !args.listing.no_headers {
        output::note(format!("Not counted: {} waiting for a node.", count(waiting, "pod")));
    }
    Ok(Outcome::Done)
}

/// Reads the nodes and pods, or as many of them as the user may see.
async fn read(args: &NodesArgs, source: &Source) -> Result<Snapshot> {
    let mut nodes = Query::all(kind::NODE).labelled(args.selector.clone()).with_fields(args.field_selector.clone());
    let mut pods = Query::all(kind::POD).active().cached();
    // If the user selects or groups nodes, the command cannot go on without the Node objects.
    let selects_all = nodes == Query::all(kind::NODE);
    nodes.optional = selects_all && args.group_by.is_empty();
    if let [name] = args.names.as_slice() {
        (nodes.name, pods.node) = (Some(name.clone()), Some(name.clone()));
    }
    let mut snapshot = source.read(&[nodes.cached(), pods.clone().optional()]).await?;
    let nodes_refused = snapshot.was_refused(&kind::NODE);
    if snapshot.was_refused(&kind::POD) {
        let namespace = source.namespace();
        let in_namespace = source.read(&[Query { optional: !nodes_refused, ..pods.within(namespace) }]).await?;
        if in_namespace.was_refused(&kind::POD) {
            output::warn("you may not list pods, so requests, limits and free room are missing");
        } else {
            output::warn(format!(
                "you may not list the pods of all namespaces, so only those in {namespace} are counted"
            ));
        }
        snapshot.pods = in_namespace.pods;
    }
    if nodes_refused {
        output::warn("you may not list nodes, so their status, labels and allocatable resources are missing");
    }
    if nodes_refused || selects_all && snapshot.never_saved.contains(&kind::NODE) {
        snapshot.nodes = nodes::nodes_named_by(&snapshot.pods);
    }
    if let Some(unknown) = args.names.iter().find(|name| snapshot.node(name).is_none()) {
        return Err(problem(
            format!("node {unknown:?} was not found"),
            format!("{} lists them", hint::nodeagent(&["nodes"])),
        ));
    }
    snapshot.nodes.retain(|node| args.names.is_empty() || args.names.contains(&node.name));
    Ok(snapshot)
}

async fn usage(args: &NodesArgs, source: &Source) -> Result<Vec<NodeMetrics>> {
    if !args.usage {
        return Ok(Vec::new());
    }
    Ok(metrics::list_or_warn(source, &Query::all(metrics::NODE_METRICS)).await)
}

fn shown_resources<'a>(args: &'a NodesArgs, rows: &'a [NodeRow<'_>]) -> Result<Vec<&'a str>> {
    let offered = rows.iter().flat_map(|row| row.load.allocatable.iter().chain(row.load.requests.iter()));
    let offered: BTreeSet<&str> = offered.map(|(resource, _)| resource).collect();
    if let Some(unknown) = args.resources.iter().find(|name| !rows.is_empty() && !offered.contains(name.as_str())) {
        let hint = format!("the nodes have {}", Vec::from_iter(offered).join(", "));
        return Err(problem(format!("no node has the resource {unknown}"), hint));
    }
    if !args.resources.is_empty() {
        return Ok(args.resources.iter().map(String::as_str).filter(|resource| *resource != PODS).collect());
    }
    let of_interest = |resource: &&str| {
        let shown_unused = args.listing.is_wide() || resource.ends_with("/gpu");
        let is_device = resource.contains('/') || args.listing.is_wide() && ![CPU, MEMORY, PODS].contains(resource);
        let present = |load: &Load| load.taken(resource) > 0 || shown_unused && load.allocatable.amount(resource) > 0;
        is_device && rows.iter().any(|row| present(&row.load))
    };
    Ok([CPU, MEMORY].into_iter().chain(offered.into_iter().filter(of_interest)).collect())
}

fn print_nodes(args: &NodesArgs, rows: &[NodeRow<'_>], columns: &LoadColumns<'_>) -> Result<()> {
    let listing = Listing::<NodeRow<'_>>::new(&args.listing).column("NAME", |row| row.name).column("STATUS", |row| {
        let colour = match (row.ready, row.status.contains(',')) {
            (false, _) => style::BAD,
            (true, true) => style::CAUTION,
            (true, false) => style::PLAIN,
        };
        Cell::styled(colour, &row.status)
    });
    columns
        .add_to(listing, |row| &row.load)
        .wide("ROLES", |row| row.machine.roles.join(","))
        .wide("PROVIDER", |row| row.machine.provider)
        .wide("TYPE", |row| row.machine.instance_type)
        .wide("FAMILY", |row| row.machine.instance_family.clone())
        .wide("SIZE", |row| row.machine.instance_size.clone())
        .wide("REGION", |row| row.machine.region)
        .wide("ZONE", |row| row.machine.zone)
        .wide("POOL", |row| row.machine.pool)
        .wide("CAPACITY-TYPE", |row| row.machine.capacity_type)
        .wide("INTERNAL-IP", |row| row.internal_ip)
        .wide("EXTERNAL-IP", |row| row.external_ip)
        .wide("PORT", |row| if row.kubelet_port > 0 { row.kubelet_port.to_string() } else { String::new() })
        .wide("VERSION", |row| row.kubelet_version)
        .dropping(columns.spare_shares())
        .shortening(&["STATUS"])
        .shortening(&["NAME"])
        .print(rows)
}

fn print_groups(args: &NodesArgs, rows: &[NodeRow<'_>], columns: &LoadColumns<'_>) -> Result<()> {
    let keys: BTreeSet<&str> = rows.iter().flat_map(|row| row.labels.keys()).map(String::as_str).collect();
    for unknown in args.group_by.iter().filter(|key| !rows.is_empty() && !keys.contains(key.as_str())) {
        let by_ending = keys.iter().copied().find(|key| key.ends_with(&format!("/{unknown}")));
        let meant = by_ending.or(closest(unknown, keys.iter().copied())).map(|key| format!("; did you mean {key}?"));
        output::warn(format!("no node has the label {unknown}{}", meant.unwrap_or_default()));
    }
    let unmeasured = rows.iter().filter(|row| row.load.usage.is_none()).count();
    if columns.usage && unmeasured > 0 {
        output::warn(format!(
            "the usage leaves out {} that metrics-server has no figures for",
            count(unmeasured, "node")
        ));
    }
    let (groups, total) = nodes::group(rows, &args.group_by);
    let header = args.group_by.iter().map(|key| label_header(key)).collect::<Vec<_>>().join(",");
    let listing = Listing::<GroupRow>::new(&args.listing)
        .column(&header, |row| if row.name.is_empty() { "\"\"".to_owned() } else { row.name.clone() })
        .column("NODES", |row| row.nodes.to_string())
        .wide("READY", |row| row.ready_nodes.to_string());
    columns
        .add_to(listing, |row| &row.load)
        .dropping(columns.spare_shares())
        .shortening(&[&header])
        .total(total)
        .print(&groups)
}

struct LoadColumns<'a> {
    resources: &'a [&'a str],
    usage: bool,
}

impl<'a> LoadColumns<'a> {
    /// Whoever asks for usage wants to see that more than the share that is requested.
    fn spare_shares(&self) -> &'static [&'static str] {
        if self.usage { &["CPU%", "MEMORY%"] } else { &[] }
    }

    fn add_to<T: Row + 'a>(&self, mut listing: Listing<'a, T>, load: fn(&T) -> &Load) -> Listing<'a, T> {
        for &resource in self.resources {
            let alike = self.resources.iter().filter(|other| label_header(other) == label_header(resource)).count();
            let name = if alike > 1 { resource.to_uppercase() } else { label_header(resource) };
            let room = move |row: &T| load(row).allocatable.amount(resource);
            let share = move |row: &T, part: i64| with_percent(resource, part, room(row));
            listing = listing
                .if_room(&name, move |row| taken_of_all(load(row), resource))
                .column(&format!("{name}%"), move |row| bar(load(row).taken(resource), room(row)));
            if self.usage && [CPU, MEMORY].contains(&resource) {
                listing = listing.column(&format!("{name}-USED"), move |row| {
                    load(row).usage.as_ref().map_or("-".into(), |usage| share(row, usage.amount(resource)))
                });
            }
            listing = listing
                .wide(&format!("{name}-FREE"), move |row| amount(&load(row).free, resource))
                .wide(&format!("{name}-LIMITS"), move |row| share(row, load(row).limits.amount(resource)))
                .wide(&format!("{name}-DAEMONSETS"), move |row| {
                    share(row, load(row).daemon_sets.requests.amount(resource))
                })
                .wide(&format!("{name}-CAPACITY"), move |row| amount(&load(row).capacity, resource));
        }
        listing
            .if_room("PODS", move |row| taken_of_all(load(row), PODS))
            .wide("CONTAINERS", move |row| load(row).containers.to_string())
    }
}

/// Returns requested over allocatable, such as `1.2/7.9`.
fn taken_of_all(load: &Load, resource: &str) -> String {
    match (load.taken(resource), load.allocatable.get(resource)) {
        (0, None) => "-".into(),
        (taken, _) => format!("{}/{}", approximate(resource, taken), amount(&load.allocatable, resource)),
    }
}

impl Row for NodeRow<'_> {
    fn reference(&self) -> String {
        format!("node/{}", self.name)
    }

    fn labels(&self) -> Option<&Labels> {
        Some(self.labels)
    }
}

impl Row for GroupRow {
    fn reference(&self) -> String {
        self.name.clone()
    }

    fn labels(&self) -> Option<&Labels> {
        Some(&self.labels)
    }
}
