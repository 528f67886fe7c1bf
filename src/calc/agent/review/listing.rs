//! The groups and their sizes, as `groups` lists them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::calc::agent::delivery::agents::RenderedAgent;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::groups::{self, Groups};
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, Bounds, PodToSize, Size};
use crate::model::node::Node;
use crate::model::quantity::Quantity;
use crate::model::resources::{Requirements, Resources, as_amounts};
use crate::model::selector::Labels;
use crate::model::snapshot::Snapshot;

/// One container in one group.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupRow {
    /// Set with -A.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub agent: Option<String>,
    /// `None` for the catch-all.
    pub group: Option<String>,
    /// The name of the DaemonSet.
    pub name: Option<String>,
    pub container: Option<String>,
    pub nodes: usize,
    pub node_names: Vec<String>,
    pub allocatable: Option<Allocatable>,
    #[serde(flatten, serialize_with = "as_amounts")]
    pub size: Requirements,
    pub bounds: Bounds,
    pub go_mem_limit: Option<String>,
    /// What runs there now, or else what the manifest says.
    #[serde(serialize_with = "as_amounts")]
    pub before: Option<Requirements>,
    /// The labels that all of its nodes have in common.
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

/// Returns the sizes for no agent in particular, and the warnings about the grouping.
pub fn without_agent(rules: &Rules, nodes: &[Node]) -> Result<(Vec<GroupRow>, Vec<String>)> {
    let Groups { groups, rest, warnings } = groups::form(rules, &Vec::from_iter(nodes), &BTreeMap::new(), false);
    let names = |nodes: &[&Node]| nodes.iter().map(|node| node.name.clone()).collect::<Vec<_>>();
    let mut rows = Vec::new();
    for group in &groups {
        let label = group.key.label();
        for size in size::sizes(rules, None, Some(&label), &group.allocatable, &format!("group {label}"))? {
            rows.push(GroupRow {
                group: Some(label.clone()),
                allocatable: Some(group.allocatable),
                ..GroupRow::sized(&size, names(&group.nodes))
            });
        }
    }
    if !rest.is_empty() {
        rows.push(GroupRow {
            nodes: rest.len(),
            node_names: names(&rest),
            allocatable: groups::smallest(&rest),
            ..GroupRow::default()
        });
    }
    Ok((rows, warnings))
}

/// The catch-all is listed only if it has nodes.
pub fn of_agent(agent: &RenderedAgent, snapshot: &Snapshot) -> Vec<GroupRow> {
    let RenderedAgent { manifest, delivery, installed, rules, .. } = agent;
    let mut rows = Vec::new();
    for rendered in delivery.groups().iter().filter(|rendered| rendered.group.is_some() || !rendered.nodes.is_empty()) {
        let pod = rendered.daemon_set.pod_to_size();
        let sizes = if rendered.allocatable.is_none() { sizes_as_written(rules, pod) } else { rendered.sizes.clone() };
        let running = installed.member(rendered.daemon_set.name()).or(installed.catch_all());
        let before = running.map(|member| &member.daemon_set).or((!agent.is_from_template()).then_some(manifest));
        let allocatable = match rendered.group {
            Some(_) => rendered.allocatable,
            None => {
                let nodes: Vec<&Node> = rendered.nodes.iter().filter_map(|name| snapshot.node(name)).collect();
                groups::smallest(&nodes).or(rendered.allocatable)
            }
        };
        for size in &sizes {
            let container = if size.container.is_empty() { &pod.names.default } else { &size.container };
            let before = before.and_then(|daemon_set| daemon_set.template.spec.container(container));
            rows.push(GroupRow {
                agent: Some(agent.name().to_owned()),
                group: rendered.group.as_ref().map(|key| key.label()),
                name: Some(rendered.daemon_set.name().to_owned()),
                container: Some(container.to_owned()),
                allocatable,
                before: before.map(|container| container.resources.clone()),
                ..GroupRow::sized(size, rendered.nodes.clone())
            });
        }
    }
    rows
}

/// The resources that the catch-all has for the containers that the rules name.
fn sizes_as_written(rules: &Rules, pod: PodToSize) -> Vec<Size> {
    let as_written = rules.containers(None, pod.names).into_iter().map(|(container, _)| {
        let resources = pod.spec.container(&container).map(|written| written.resources.clone()).unwrap_or_default();
        Size { container, resources, ..Size::default() }
    });
    as_written.collect()
}

/// Gives each row the labels that all of its nodes have in common.
pub fn with_shared_labels(mut rows: Vec<GroupRow>, snapshot: &Snapshot) -> Vec<GroupRow> {
    for row in &mut rows {
        let mut nodes = row.node_names.iter().filter_map(|name| snapshot.node(name));
        row.labels = nodes.next().map(|first| first.labels.clone()).unwrap_or_default();
        nodes.for_each(|node| row.labels.retain(|key, value| node.labels.get(key) == Some(value)));
    }
    rows
}

/// The sum of the requests over all nodes.
#[derive(Debug, Default)]
pub struct Reserved {
    pub sized: Resources,
    /// The sum if every node got the largest size, as it must when one size has to be enough everywhere.
    pub one_size: Resources,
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
        let key = |row: &GroupRow| [&row.namespace, &row.agent, &row.container].map(Clone::clone);
        let alike = rows.iter().filter(|other| other.nodes > 0 && key(other) == key(row));
        alike.map(|other| other.size.defaulted_requests().amount(resource)).max().unwrap_or(0)
    };
    Reserved {
        sized: total(&|row, resource| row.size.defaulted_requests().amount(resource)),
        one_size: total(&|row, resource| {
            if row.size.requests.is_empty() && row.agent.is_none() { 0 } else { largest(row, resource) }
        }),
    }
}
