//! What an autoscaler will take the agent to need on a node that it has yet to add.

use std::collections::BTreeMap;

use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::node_autoscalers::{NodeAutoscalers, made_by_karpenter};
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::rules::groups::KARPENTER_POOL;
use crate::model::node::Node;
use crate::model::resources::{CPU, MEMORY, Resources};
use crate::model::words::some_of;

/// One sentence for each autoscaler. There are none if the plan leaves the sizes alone.
pub fn describe(plan: &Plan, nodes: &[Node], autoscalers: &NodeAutoscalers) -> Vec<String> {
    let sources = plan.diff.pod_sources();
    let Some((last, _)) = sources.split_last().filter(|_| plan.changes_sizes()) else { return Vec::new() };
    let of_pods = plan.pods.iter().filter(|change| !change.node.is_empty());
    let (sizes, written) = (range(of_pods.map(|change| change.after.effective().requests)), requests(last).pair());
    let mut lines = Vec::new();
    if nodes.iter().any(|node| made_by_karpenter(node) && sources.iter().any(|source| source.is_for(node))) {
        let assumed = match plan.diff.method {
            Method::OneSize => written.clone(),
            Method::Policy | Method::InPlace => {
                format!("the size of its newest pod, whatever the new node's type: {sizes}")
            }
            Method::Split if autoscalers.sums_groups() => {
                format!(
                    "the sum of all groups that could run in the NodePool: {}",
                    range(sums_by_pool(&sources, nodes))
                )
            }
            Method::Split if autoscalers.karpenter_version.is_some() => {
                format!("the size of the node's group ({sizes}), or else {written}")
            }
            Method::Split => format!(
                "the size of the node's group ({sizes}), or else {written}; before 1.14, the sum of the groups ({})",
                range(sums_by_pool(&sources, nodes))
            ),
        };
        lines.push(format!("For a new node, Karpenter will assume {assumed}."));
    }
    if autoscalers.scales_from_zero() {
        let assumed = match plan.diff.method {
            Method::OneSize => written,
            Method::Policy | Method::InPlace => format!("the manifest's {written}, although the pods have {sizes}"),
            Method::Split => format!("the size of the node's group ({sizes}), or else {written}"),
        };
        let groups = some_of(&autoscalers.groups_from_zero);
        lines.push(format!("For the first node of {groups}, cluster-autoscaler will assume {assumed}."));
    }
    lines
}

fn requests(daemon_set: &DaemonSet) -> Resources {
    daemon_set.template.spec.effective().requests
}

/// The catch-all, which is last, could run in any NodePool, unless the NodePools are the groups.
fn sums_by_pool(sources: &[&DaemonSet], nodes: &[Node]) -> impl Iterator<Item = Resources> {
    let mut pools = BTreeMap::<&str, Vec<&Node>>::new();
    for node in nodes {
        node.label(KARPENTER_POOL).into_iter().for_each(|pool| pools.entry(pool).or_default().push(node));
    }
    let is_by_pool =
        sources.last().is_some_and(|catch_all| catch_all.pod_template().to_string().contains(KARPENTER_POOL));
    pools.into_values().map(move |members| {
        let mut sum = Resources::default();
        for (index, source) in sources.iter().enumerate() {
            if members.iter().any(|node| source.is_for(node)) || index + 1 == sources.len() && !is_by_pool {
                sum.add(&requests(source));
            }
        }
        sum
    })
}

/// Such as `100m/128Mi to 637m/4Gi`.
fn range(sizes: impl Iterator<Item = Resources>) -> String {
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|size| (size.amount(CPU), size.amount(MEMORY)));
    let mut ends = Vec::from_iter([sizes.first(), sizes.last()].into_iter().flatten().map(Resources::pair));
    ends.dedup();
    ends.join(" to ")
}
