//! The size that the API server gives a new pod, with or without a policy.

use anyhow::Result;

use super::sizing::SizingPolicy;
use crate::calc::agent::delivery::in_place;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::agent::rules::size::{self, PodToSize, Size};
use crate::calc::inventory::limit_range::{self, LimitRange};
use crate::model::node::Node;
use crate::model::pod_spec::{Container, PodSpec};

/// What the API server makes of the agent's pods.
#[derive(Clone, Default)]
pub struct Admission {
    pub policy: Option<SizingPolicy>,
    pub limit_ranges: Vec<LimitRange>,
}

impl Admission {
    fn ranges(&self) -> Vec<&LimitRange> {
        self.limit_ranges.iter().collect()
    }

    /// A new pod as it would be without a policy.
    pub fn with_defaults(&self, template: &PodSpec) -> PodSpec {
        limit_range::admitted(template, &self.ranges())
    }

    /// The sizes that the policy gives a new pod on this node. There are none if the node could never hold them.
    pub fn sizes(&self, template: &PodSpec, node: Option<&Node>) -> Result<Vec<Size>> {
        Ok(node.map(|node| self.sizes_that_fit(template, node)).transpose()?.flatten().unwrap_or_default())
    }

    /// The names of the DaemonSet's nodes on which a pod keeps the manifest's size, because the policy's is too large.
    pub fn too_small<'a>(&self, daemon_set: &DaemonSet, nodes: &'a [Node]) -> Result<Vec<&'a str>> {
        let mut names = Vec::new();
        for node in nodes.iter().filter(|node| self.policy.is_some() && daemon_set.is_for(node)) {
            if self.sizes_that_fit(&daemon_set.template.spec, node)?.is_none() {
                names.push(node.name.as_str());
            }
        }
        Ok(names)
    }

    fn sizes_that_fit(&self, template: &PodSpec, node: &Node) -> Result<Option<Vec<Size>>> {
        let Some(SizingPolicy { rules, names }) = &self.policy else { return Ok(Some(Vec::new())) };
        let spec = &self.with_defaults(template);
        let sizes = size::sizes_at_admission(rules, PodToSize { spec, names }, node)?;
        let sized = in_place::resized(spec, &sizes);
        let fits = |resource: &&str| {
            let requests = sized.lasting_containers().map(|container| container.resources.defaulted_requests());
            requests.map(|requests| requests.amount(resource)).fold(0, i64::saturating_add)
                <= node.allocatable.amount(resource)
        };
        Ok((sizes.is_empty() || SIZED_RESOURCES.iter().all(fits)).then_some(sizes))
    }

    /// The spec of a new pod on this node. The server fills in defaults before the policy, and again after it.
    pub fn new_pod(&self, template: &PodSpec, node: Option<&Node>) -> Result<PodSpec> {
        let sized = in_place::resized(&self.with_defaults(template), &self.sizes(template, node)?);
        Ok(self.with_defaults(&sized))
    }

    /// Why the LimitRanges forbid that pod, if they do.
    pub fn violations(&self, template: &PodSpec, node: Option<&Node>) -> Result<Vec<String>> {
        // The policy would lower a request to a default limit, so the request is judged as the rules give it.
        let without_defaults = Self { policy: self.policy.clone(), limit_ranges: Vec::new() };
        let asked = in_place::resized(template, &without_defaults.sizes(template, node)?);
        let written = in_place::resized(template, &self.sizes(template, node)?);
        let is_lowered = |container: &Container| {
            let wanted = asked.container(&container.name).map(|asked| &asked.resources);
            SIZED_RESOURCES.into_iter().any(|resource| {
                let limit = container.resources.limit(resource);
                wanted.zip(limit).is_some_and(|(wanted, limit)| wanted.requests.amount(resource) > limit)
            })
        };
        let judged = if written.all_containers().any(is_lowered) { &asked } else { &written };
        Ok(limit_range::violations(judged, &self.ranges()))
    }
}
