//! The nodes that an agent runs on or has run on, and what each of its containers is given there now.

use std::collections::BTreeMap;

use super::agent::Agent;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::grouping::{GroupKey, Grouping};
use crate::calc::inventory::machine::INSTANCE_TYPE;
use crate::model::node::Node;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::requests::aggregate;
use crate::model::resources::{CPU, MEMORY, Requirements, Resources};
use crate::model::usage::{AgentUsage, PastNode, PerResource};

/// Two nodes are of the same size if their CPU and their memory each differ by less than this share.
const SAME_SIZE: f64 = 0.1;

/// A container's request and limit for one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RequestAndLimit {
    pub request: Option<i64>,
    pub limit: Option<i64>,
}

/// One for each of the agent's containers, in their order.
pub type PodSize = Vec<PerResource<RequestAndLimit>>;

impl RequestAndLimit {
    /// A zero counts as none, and a missing request as the limit, as in the API server.
    pub fn of(resources: &Requirements) -> PerResource<Self> {
        let requests = resources.defaulted_requests();
        PerResource::from_fn(|resource| Self {
            request: Some(requests.amount(resource)).filter(|amount| *amount > 0),
            limit: Some(resources.limits.amount(resource)).filter(|amount| *amount > 0),
        })
    }
}

/// The size of a pod with this spec. A container that it lacks has the original's.
pub fn pod_size(agent: &Agent, spec: &PodSpec) -> PodSize {
    agent
        .containers()
        .map(|written| RequestAndLimit::of(&spec.container(&written.name).unwrap_or(written).resources))
        .collect()
}

/// What a pod of this size holds on its node, with its init containers counted as the scheduler counts them.
pub fn pod_requests(agent: &Agent, size: &Option<PodSize>) -> PerResource<i64> {
    let requests = aggregate(&agent.original.template.spec, |container| {
        let index = agent.containers().position(|sized| sized.name == container.name);
        let Some(size) = index.zip(size.as_ref()).map(|(index, size)| size[index]) else {
            return container.resources.defaulted_requests();
        };
        let mut requests = Resources::default();
        for resource in SIZED_RESOURCES {
            requests.set(resource, Quantity::from_amount(resource, size.get(resource).request.unwrap_or(0)));
        }
        requests
    });
    let pod_level = agent.original.template.spec.resources.defaulted_requests();
    PerResource::from_fn(|resource| {
        pod_level.get(resource).or(requests.get(resource)).map_or(0, |amount| amount.amount(resource))
    })
}

pub struct AgentNode<'a> {
    pub name: String,
    /// Whether it is in the cluster now.
    pub is_live: bool,
    /// The node itself. For one that has left, this is a node of the same type or size, whose groups it counts for.
    pub like: Option<&'a Node>,
    pub allocatable: Option<Allocatable>,
    /// An index into [`AgentNodes::sizes`].
    pub size: Option<usize>,
    /// What its pod has, or would get.
    pub current: PodSize,
    /// What the kubelet enforces, which differs while a resize is under way.
    pub in_effect: PodSize,
}

impl AgentNode<'_> {
    pub fn group(&self, grouping: &Grouping) -> Option<GroupKey> {
        grouping.key_of(self.like?)
    }
}

pub struct AgentNodes<'a> {
    pub all: Vec<AgentNode<'a>>,
    /// The distinct sizes of these nodes, smallest first.
    pub sizes: Vec<Allocatable>,
    by_name: BTreeMap<String, usize>,
}

/// The name under which the pods of an unknown node are kept apart.
pub fn node_or_pod<'a>(node: &'a str, pod: &'a str) -> &'a str {
    if node.is_empty() { pod } else { node }
}

impl<'a> AgentNodes<'a> {
    /// A node that the agent may no longer run on is left out, with its history.
    pub fn new(agent: &Agent, usage: &AgentUsage, nodes: &'a [Node]) -> Self {
        let (pods, written) = (agent.installed.pods_by_node(&agent.pods), &agent.original.template.spec);
        let spec_for = |node: &Node| {
            let member = agent.installed.members.iter().find(|member| member.selects(node));
            member.map_or(written, |member| &member.template.spec)
        };
        let is_served = |node: &&Node| agent.original.is_for(node) || pods.contains_key(node.name.as_str());
        let served: Vec<&Node> = nodes.iter().filter(is_served).collect();
        let mut all = Vec::new();
        for node in &served {
            let pod = pods.get(node.name.as_str()).map(|pods| pods[0]);
            let spec = pod.map_or_else(|| spec_for(node), |pod| &pod.spec);
            let (name, allocatable, current) = (node.name.clone(), Allocatable::of(node), pod_size(agent, spec));
            let granted = agent.containers().map(|container| pod?.in_effect(&container.name).map(RequestAndLimit::of));
            let in_effect = granted.zip(&current).map(|(granted, written)| granted.unwrap_or(*written)).collect();
            all.push(AgentNode { name, is_live: true, like: Some(node), allocatable, size: None, current, in_effect });
        }

        let described: BTreeMap<&str, &PastNode> = usage.past_nodes.iter().map(|node| (&*node.name, node)).collect();
        let mut departed: BTreeMap<&str, Option<&PastNode>> = BTreeMap::new();
        for name in usage.containers.iter().map(|used| node_or_pod(&used.node, &used.pod)) {
            if nodes.binary_search_by(|node| node.name.as_str().cmp(name)).is_err() {
                departed.insert(name, described.get(name).copied());
            }
        }
        for (name, past) in departed {
            let like = past.and_then(|past| find_like(past, &served));
            let reported = past.and_then(|past| as_allocatable(past.allocatable));
            let allocatable =
                reported.or(like.and_then(Allocatable::of)).or(past.and_then(|past| as_allocatable(past.capacity)));
            let current = pod_size(agent, like.map_or(written, spec_for));
            let (name, in_effect) = (name.to_owned(), current.clone());
            all.push(AgentNode { name, is_live: false, like, allocatable, size: None, current, in_effect });
        }

        let sizes = assign_sizes(&mut all);
        let by_name = all.iter().enumerate().map(|(index, node)| (node.name.clone(), index)).collect();
        Self { all, sizes, by_name }
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn indexes(&self) -> Vec<usize> {
        (0..self.all.len()).collect()
    }

    /// The indexes of the nodes that are in the cluster now.
    pub fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.all.len()).filter(|index| self.all[*index].is_live)
    }

    /// What pods of these sizes request on the nodes that are in the cluster now.
    pub fn total(&self, agent: &Agent, sizes: &[Option<PodSize>]) -> PerResource<i64> {
        let pods: Vec<PerResource<i64>> = self.live().map(|node| pod_requests(agent, &sizes[node])).collect();
        PerResource::from_fn(|resource| pods.iter().map(|pod| *pod.get(resource)).fold(0, i64::saturating_add))
    }

    /// The indexes of the nodes of each size, smallest first. Those of unknown size come before them.
    pub fn by_size(&self) -> BTreeMap<Option<usize>, Vec<usize>> {
        let mut by_size = BTreeMap::<_, Vec<usize>>::new();
        for (index, node) in self.all.iter().enumerate() {
            by_size.entry(node.size).or_default().push(index);
        }
        by_size
    }
}

fn as_allocatable(amounts: PerResource<Option<f64>>) -> Option<Allocatable> {
    let size = Allocatable { cpu: amounts.cpu? as i64, memory: amounts.memory? as i64, pods: 0 };
    (size.cpu > 0 && size.memory > 0).then_some(size)
}

fn is_same_size(a: Allocatable, b: Allocatable) -> bool {
    let is_close = |a: i64, b: i64| (a.abs_diff(b) as f64) < SAME_SIZE * a.max(b) as f64;
    is_close(a.cpu, b.cpu) && is_close(a.memory, b.memory)
}

fn find_like<'a>(past: &PastNode, nodes: &[&'a Node]) -> Option<&'a Node> {
    let has_type = |node: &Node| INSTANCE_TYPE.iter().any(|key| node.label(key) == Some(&past.instance_type));
    let has_size = |node: &Node| match (as_allocatable(past.allocatable), as_allocatable(past.capacity)) {
        (Some(allocatable), _) => Allocatable::of(node).is_some_and(|size| is_same_size(size, allocatable)),
        (None, Some(capacity)) => {
            let [cpu, memory] = [CPU, MEMORY].map(|resource| node.capacity.amount(resource));
            is_same_size(Allocatable { cpu, memory, pods: 0 }, capacity)
        }
        (None, None) => has_type(node),
    };
    let nodes = || nodes.iter().copied();
    nodes().find(|node| has_type(node) && has_size(node)).or_else(|| nodes().find(|node| has_size(node)))
}

fn assign_sizes(nodes: &mut [AgentNode]) -> Vec<Allocatable> {
    let mut known: Vec<Allocatable> = nodes.iter().filter_map(|node| node.allocatable).collect();
    known.sort_by_key(|size| (size.cpu, size.memory));
    let mut sizes: Vec<Allocatable> = Vec::new();
    for size in known {
        if !sizes.iter().any(|earlier| is_same_size(*earlier, size)) {
            sizes.push(size);
        }
    }
    for node in nodes {
        node.size = node.allocatable.and_then(|own| sizes.iter().position(|size| is_same_size(*size, own)));
    }
    sizes
}
