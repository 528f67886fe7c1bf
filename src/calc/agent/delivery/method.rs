//! The delivery methods. Whatever depends on the method matches one of these types with no wildcard, or asks one of
//! the questions of [`Method`].

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::container;
use super::in_place::InPlace;
use super::policy::sizing::SizingPolicy;
use super::split::render::{Rendered, Split};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::groups::{self, Groups};
use crate::calc::agent::rules::size;
use crate::model::node::Node;

/// How sizes reach the pods, with what that needs.
#[derive(Clone, Debug)]
pub enum Delivery {
    /// The agent is one DaemonSet, whose template has the size for every node.
    OneSize(OneSize),
    /// Each group of nodes has a DaemonSet of its own.
    Split(Box<Split>),
    /// The API server sizes each new pod for its node.
    Policy(Box<ByPolicy>),
    /// Only the running pods change, and nothing is stored.
    InPlace(Box<InPlace>),
}

#[derive(Clone, Debug)]
pub enum OneSize {
    /// The rules give it, under `split: false`.
    Rendered(Box<Split>),
    /// It is the size that the agent had before we changed it.
    Original,
    /// This strategic merge patch gives it to a DaemonSet that is not ours, which then looks like `object`.
    Patched { patch: Value, object: Value },
}

#[derive(Clone, Debug)]
pub struct ByPolicy {
    pub policy: SizingPolicy,
    pub manifest: DaemonSet,
    /// The manifest with the size that the smallest node of each group gets.
    pub groups: Vec<Rendered>,
}

/// A [`Delivery`] without its data. It has no `PartialEq`, so that a new method cannot slip through a comparison.
#[derive(Clone, Copy, Debug, Default)]
pub enum Method {
    #[default]
    OneSize,
    Split,
    Policy,
    InPlace,
}

impl Method {
    /// Whether the sizes are written into a DaemonSet's pod template.
    pub fn writes_template(self) -> bool {
        match self {
            Self::OneSize | Self::Split => true,
            Self::Policy | Self::InPlace => false,
        }
    }

    /// Whether the API server sets the sizes when it admits a pod.
    pub fn sizes_at_admission(self) -> bool {
        match self {
            Self::Policy => true,
            Self::OneSize | Self::Split | Self::InPlace => false,
        }
    }

    /// Whether a new pod gets the sizes. Only then does it help to replace a pod.
    pub fn sizes_new_pods(self) -> bool {
        match self {
            Self::OneSize | Self::Split | Self::Policy => true,
            Self::InPlace => false,
        }
    }
}

impl Delivery {
    pub fn method(&self) -> Method {
        match self {
            Self::OneSize(_) => Method::OneSize,
            Self::Split(_) => Method::Split,
            Self::Policy(_) => Method::Policy,
            Self::InPlace(_) => Method::InPlace,
        }
    }

    /// The DaemonSets that were rendered for it, if any were.
    pub fn daemon_sets(&self) -> Option<&Split> {
        match self {
            Self::OneSize(OneSize::Rendered(split)) | Self::Split(split) => Some(split),
            Self::OneSize(OneSize::Original | OneSize::Patched { .. }) | Self::Policy(_) | Self::InPlace(_) => None,
        }
    }

    /// The size of each group. The nodes that are in no group come last.
    pub fn groups(&self) -> &[Rendered] {
        match self {
            Self::OneSize(OneSize::Rendered(split)) | Self::Split(split) => &split.rendered,
            Self::Policy(by_policy) => &by_policy.groups,
            Self::OneSize(OneSize::Original | OneSize::Patched { .. }) | Self::InPlace(_) => &[],
        }
    }
}

impl ByPolicy {
    /// Fails if the rules name a container that the manifest lacks, or give a group a request above its limit.
    pub fn new(policy: SizingPolicy, manifest: &DaemonSet, nodes: &[Node]) -> Result<Self> {
        let rules = &policy.rules;
        let eligible: Vec<&Node> = nodes.iter().filter(|node| manifest.is_for(node)).collect();
        let Groups { groups, rest, .. } = groups::form(rules, &eligible, &BTreeMap::new(), false);
        let groups = groups.into_iter().map(|group| (Some(group.key), Some(group.allocatable), group.nodes));
        let mut sized = Vec::new();
        for (group, allocatable, nodes) in groups.chain([(None, groups::smallest(&rest), rest)]) {
            let (label, pod) = (group.as_ref().map(|key| key.label()), manifest.pod_to_size());
            let place = label.as_ref().map_or("the nodes of no group".into(), |label| format!("group {label}"));
            let sizes = match &allocatable {
                Some(allocatable) => size::sizes(rules, Some(pod), label.as_deref(), allocatable, &place)?,
                None => Vec::new(),
            };
            let mut object = manifest.object.clone();
            sizes.iter().for_each(|size| container::set_size(&mut object, size));
            let nodes = nodes.iter().map(|node| node.name.clone()).collect();
            sized.push(Rendered { group, nodes, allocatable, sizes, daemon_set: DaemonSet::new(object)? });
        }
        Ok(Self { policy, manifest: manifest.clone(), groups: sized })
    }
}
