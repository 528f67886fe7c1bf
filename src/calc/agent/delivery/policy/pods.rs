//! The size that the API server gives a new pod, with or without a policy.

use anyhow::Result;

use super::sizing::SizingPolicy;
use crate::calc::agent::delivery::in_place;
use crate::calc::agent::rules::amount::Allocatable;
use crate::calc::agent::rules::size::{self, PodToSize, Size};
use crate::calc::inventory::limit_range::{self, LimitRange};
use crate::model::node::Node;
use crate::model::pod_spec::PodSpec;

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

    /// The sizes that the policy gives a new pod on this node. There are none for a node that has not reported yet.
    pub fn sizes(&self, template: &PodSpec, node: Option<&Node>) -> Result<Vec<Size>> {
        let (Some(SizingPolicy { rules, names }), Some(node)) = (&self.policy, node) else { return Ok(Vec::new()) };
        let Some(allocatable) = Allocatable::of(node) else { return Ok(Vec::new()) };
        let pod = PodToSize { spec: &limit_range::admitted(template, &self.ranges()), names };
        let group = rules.grouping.key_of(node).map(|key| key.label());
        size::sizes_at_admission(rules, pod, group.as_deref(), &allocatable)
    }

    /// The spec of a new pod on this node. The server fills in defaults before the policy, and again after it.
    pub fn new_pod(&self, template: &PodSpec, node: Option<&Node>) -> Result<PodSpec> {
        let sized = in_place::resized(&limit_range::admitted(template, &self.ranges()), &self.sizes(template, node)?);
        Ok(limit_range::admitted(&sized, &self.ranges()))
    }

    /// Why the LimitRanges forbid that pod, if they do.
    pub fn violations(&self, template: &PodSpec, node: Option<&Node>) -> Result<Vec<String>> {
        Ok(limit_range::violations(&in_place::resized(template, &self.sizes(template, node)?), &self.ranges()))
    }
}
