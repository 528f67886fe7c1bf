//! The groups and their sizes, as `groups` lists them.

use anyhow::Result;
use serde::Serialize;

use super::amount::{Basis, SIZED_RESOURCES};
use super::family::Family;
use super::grouping::{self, Groups};
use super::sizing::{self, Bounds, Size, Subject};
use super::split::{Inputs, Split};
use crate::model::node::Node;
use crate::model::quantity::Quantity;
use crate::model::resources::{Requirements, Resources, as_amounts};
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;

/// One container in one group.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupRow {
    pub agent: Option<String>,
    /// None for the catch-all.
    pub group: Option<String>,
    /// The DaemonSet.
    pub name: Option<String>,
    pub container: Option<String>,
    pub nodes: usize,
    pub node_names: Vec<String>,
    pub allocatable: Option<Basis>,
    #[serde(flatten, serialize_with = "as_amounts")]
    pub size: Requirements,
    pub bounds: Bounds,
    pub go_mem_limit: Option<String>,
    /// What runs there now, or else what the manifest says.
    #[serde(serialize_with = "as_amounts")]
    pub before: Option<Requirements>,
    /// Those that all its nodes have in common.
    pub labels: Labels,
}

impl GroupRow {
    fn sized(size: &Size, nodes: Vec<String>) -> Self {
        Self {
            container: Some(size.container.clone()).filter(|name| !name.is_empty()),
            nodes: nodes.len(),
            node_names: nodes,
            size: size.resources.clone(),
            bounds: size.bounds.clone(),
            go_mem_limit: size.go_mem_limit.clone(),
            ..Self::default()
        }
    }
}

/// The default sizes, for no agent in particular.
pub fn without_agent(inputs: &Inputs) -> Result<(Vec<GroupRow>, Vec<String>)> {
    let Groups { groups, rest, warnings } = grouping::form(inputs.settings, &Vec::from_iter(inputs.nodes), &[], false);
    let names = |nodes: &[&Node]| nodes.iter().map(|node| node.name.clone()).collect::<Vec<_>>();
    let mut rows = Vec::new();
    for group in &groups {
        let label = group.key.label();
        for size in
            sizing::sizes(inputs.settings, Subject::Unknown, Some(&label), &group.basis, &format!("group {label}"))?
        {
            rows.push(GroupRow {
                group: Some(label.clone()),
                allocatable: Some(group.basis),
                ..GroupRow::sized(&size, names(&group.nodes))
            });
        }
    }
    if !rest.is_empty() {
        rows.push(GroupRow {
            nodes: rest.len(),
            node_names: names(&rest),
            allocatable: grouping::smallest(&rest),
            ..GroupRow::default()
        });
    }
    Ok((rows, warnings))
}

/// The catch-all is listed only if it has nodes.
pub fn of_agent(split: &Split, family: &Family, inputs: &Inputs) -> Vec<GroupRow> {
    let mut rows = Vec::new();
    for part in split.parts.iter().filter(|part| part.group.is_some() || !part.nodes.is_empty()) {
        let Subject::Pod { spec, default_container } = part.daemon_set.subject() else { continue };
        let unsized_containers = || {
            let as_written = inputs.settings.rules_for(None, default_container).into_iter().map(|(container, _)| {
                let resources = spec.container(&container).map(|own| own.resources.clone()).unwrap_or_default();
                Size { container, resources, bounds: Bounds::default(), go_mem_limit: None }
            });
            as_written.collect()
        };
        let sizes: Vec<Size> = if part.sizes.is_empty() { unsized_containers() } else { part.sizes.clone() };
        let running = family.member(part.daemon_set.name()).or(family.catch_all()).map(|member| &member.daemon_set);
        let earlier = running.or((!split.templated).then_some(&split.original));
        let nodes: Vec<_> = inputs
            .nodes
            .iter()
            .filter(|node| part.group.is_none() && part.nodes.binary_search(&node.name).is_ok())
            .collect();
        for size in &sizes {
            let container = if size.container.is_empty() { default_container } else { &size.container };
            rows.push(GroupRow {
                agent: Some(split.agent.clone()),
                group: part.group.as_ref().map(|key| key.label()),
                name: Some(part.daemon_set.name().to_owned()),
                container: Some(container.to_owned()),
                allocatable: grouping::smallest(&nodes).or(part.basis),
                before: earlier.and_then(|own| own.template.spec.container(container)).map(|own| own.resources.clone()),
                ..GroupRow::sized(size, part.nodes.clone())
            });
        }
    }
    rows
}

pub fn with_shared_labels(mut rows: Vec<GroupRow>, snapshot: &Snapshot) -> Vec<GroupRow> {
    for row in &mut rows {
        let mut nodes = row.node_names.iter().filter_map(|name| snapshot.node(name));
        row.labels = nodes.next().map(|first| first.labels.clone()).unwrap_or_default();
        nodes.for_each(|node| row.labels.retain(|key, value| node.labels.get(key) == Some(value)));
    }
    rows
}

/// Requests over all nodes.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reserved {
    #[serde(serialize_with = "as_amounts")]
    pub sized: Resources,
    /// If every node got the largest size, as it must when one size has to be enough everywhere.
    #[serde(serialize_with = "as_amounts")]
    pub one_size: Resources,
    #[serde(serialize_with = "as_amounts")]
    pub before: Option<Resources>,
}

pub fn reserved(rows: &[GroupRow]) -> Reserved {
    let total = |amount: &dyn Fn(&GroupRow, &str) -> i64| -> Resources {
        let sum = |resource| {
            rows.iter()
                .fold(0i64, |sum, row| sum.saturating_add(amount(row, resource).saturating_mul(row.nodes as i64)))
        };
        SIZED_RESOURCES.into_iter().map(|resource| (resource, Quantity::from_amount(resource, sum(resource)))).collect()
    };
    let largest = |row: &GroupRow, resource: &str| {
        let alike = rows
            .iter()
            .filter(|other| other.nodes > 0 && (&other.agent, &other.container) == (&row.agent, &row.container));
        alike.map(|other| other.size.defaulted_requests().amount(resource)).max().unwrap_or(0)
    };
    let known = rows.iter().any(|row| row.before.is_some());
    Reserved {
        sized: total(&|row, resource| row.size.defaulted_requests().amount(resource)),
        one_size: total(&|row, resource| {
            if row.size.requests.is_empty() && row.agent.is_none() { 0 } else { largest(row, resource) }
        }),
        before: known.then(|| {
            total(&|row, resource| row.before.as_ref().map_or(0, |before| before.defaulted_requests().amount(resource)))
        }),
    }
}
