//! Whether a node has room for one more pod.

use std::collections::BTreeMap;

use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::quantity::{Quantity, approximate};
use crate::model::resources::{PODS, Resources};

/// The pods that hold room on each node, by node name.
pub fn pods_by_node(pods: &[Pod]) -> BTreeMap<&str, Vec<&Pod>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for (node, pod) in pods.iter().filter(|pod| pod.is_active()).filter_map(|pod| Some((pod.node_name()?, pod))) {
        by_node.entry(node).or_default().push(pod);
    }
    by_node
}

/// What the node lacks for one more pod with these requests, beside `others`. Upstream: `noderesources.Fits`.
pub fn shortfall<'a>(node: &Node, others: impl IntoIterator<Item = &'a Pod>, requests: &Resources) -> Resources {
    let one_pod = Resources::from_iter([(PODS, Quantity::from_amount(PODS, 1))]);
    let mut total = requests.clone();
    total.add(&one_pod);
    let asked = total.clone();
    for pod in others {
        total.add(&pod.effective().requests);
        total.add(&one_pod);
    }
    let asked = asked.iter().filter(|(resource, amount)| {
        *amount > Quantity::ZERO && (*resource != PODS || node.allocatable.get(PODS).is_some())
    });
    let short = asked.map(|(resource, _)| {
        (resource, total.get(resource).unwrap_or_default() - node.allocatable.get(resource).unwrap_or_default())
    });
    short.filter(|(_, short)| *short > Quantity::ZERO).collect()
}

/// Describes a shortfall, such as `short by 48m cpu`.
pub fn short_by(short: &Resources) -> String {
    let amounts: Vec<_> = short
        .iter()
        .map(|(resource, amount)| format!("{} {resource}", approximate(resource, amount.amount(resource))))
        .collect();
    format!("short by {}", amounts.join(" and "))
}
