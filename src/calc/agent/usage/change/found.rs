//! A change of sizes, with what each node had before it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::nodes::{AgentNodes, PodSize};
use crate::model::node::Node;
use crate::model::usage::{AgentUsage, ChangeSource, PerResource, SizeChange, Stretch, Window};

/// A change that our own history does not have is looked for this many seconds back.
pub const LOOK_BACK: i64 = 30 * 86_400;
/// Pods that got new sizes no more than this many seconds apart were part of one rollout.
pub const ONE_ROLLOUT: i64 = 6 * 3600;

/// By node name.
pub type Sizes = BTreeMap<String, PodSize>;

/// Times are in seconds since 1970.
#[derive(Clone, Debug)]
pub struct Change {
    pub started: i64,
    /// When the last pod had its size, as far as that is known.
    pub ended: i64,
    /// When the change before it ended, if one is known.
    pub previous: Option<i64>,
    pub found_in: ChangeSource,
    /// Empty if the earlier requests are not known.
    pub before: Sizes,
    pub after: Sizes,
    pub reserved_before: Option<PerResource<i64>>,
    pub killed_before: Option<u32>,
}

/// An agent on the nodes that the cluster has now.
pub struct Placed<'a> {
    pub agent: &'a Agent,
    pub(super) nodes: AgentNodes<'a>,
}

impl<'a> Placed<'a> {
    pub fn new(agent: &'a Agent, nodes: &'a [Node]) -> Self {
        let window = Window { end: Timestamp::UNIX_EPOCH, periods: 1, period_seconds: 0 };
        Self { agent, nodes: AgentNodes::new(agent, &AgentUsage::new(String::new(), window, 0.0, Vec::new()), nodes) }
    }

    /// A change to the sizes that the pods have now. `before` has one for each node, or is `None` if they are not known.
    pub(super) fn change(&self, at: i64, found_in: ChangeSource, before: Option<Vec<Option<PodSize>>>) -> Change {
        let before = before.filter(|sizes| sizes.iter().all(Option::is_some));
        let names = || self.nodes.all.iter().map(|node| node.name.clone());
        Change {
            started: at,
            ended: at,
            previous: None,
            found_in,
            reserved_before: before.as_ref().map(|sizes| self.nodes.total(self.agent, sizes)),
            before: names().zip(before.into_iter().flatten().flatten()).collect(),
            after: names().zip(self.nodes.all.iter().map(|node| node.current.clone())).collect(),
            killed_before: None,
        }
    }
}

impl Change {
    pub fn summary(&self, before: Option<Stretch>, after: Option<Stretch>) -> SizeChange {
        let Self { found_in, reserved_before, killed_before, .. } = *self;
        let at = Timestamp::from_second(self.started).unwrap_or_default();
        SizeChange { at, found_in, reserved_before, killed_before, before, after }
    }

    /// What a container has requested on a node, under one of [`Self::before`] and [`Self::after`].
    pub fn request(sizes: &Sizes, node: &str, container: usize, resource: &str) -> Option<i64> {
        Some(sizes.get(node)?.get(container)?.get(resource).request.unwrap_or(0))
    }
}
