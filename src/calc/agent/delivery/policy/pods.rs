//! The size that each pod should have under a policy, or once the policy is gone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::sizing::SizingPolicy;
use crate::calc::agent::delivery::in_place::{self, Action, Resize};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::size::{self, PodToSize, Size};
use crate::calc::inventory::limit_range::{self, LimitRange};
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::resources::{Requirements, Resources};
use crate::model::snapshot::Snapshot;
use crate::model::words::{count, some_of};

/// What the API server makes of the agent's pods.
pub struct Admission {
    pub policy: SizingPolicy,
    /// If not, the policy only says which containers have been sized.
    pub is_in_force: bool,
    pub limit_ranges: Vec<LimitRange>,
    /// The containers that an earlier policy sized. Those that this one does not size go back to the manifest's size.
    pub earlier_containers: BTreeSet<String>,
}

impl Admission {
    fn ranges(&self) -> Vec<&LimitRange> {
        self.limit_ranges.iter().collect()
    }

    /// The sizes that the policy gives a new pod on this node. There are none for a node that has not reported yet.
    pub fn sizes(&self, template: &PodSpec, node: &Node) -> Result<Vec<Size>> {
        let Some(allocatable) = Allocatable::of(node).filter(|_| self.is_in_force) else { return Ok(Vec::new()) };
        let (rules, written) = (&self.policy.rules, limit_range::admitted(template, &self.ranges()));
        let pod = PodToSize { spec: &written, names: &self.policy.names };
        size::sizes_at_admission(
            rules,
            pod,
            rules.grouping.key_of(node).map(|key| key.label()).as_deref(),
            &allocatable,
        )
    }

    /// The spec of a new pod on this node. The server fills in defaults before the policy, and again after it.
    pub fn new_pod(&self, template: &PodSpec, node: &Node) -> Result<PodSpec> {
        let sized = in_place::resized(&limit_range::admitted(template, &self.ranges()), &self.sizes(template, node)?);
        Ok(limit_range::admitted(&sized, &self.ranges()))
    }

    /// Why the LimitRanges forbid that pod, if they do.
    pub fn violations(&self, pod: &PodSpec) -> Vec<String> {
        limit_range::violations(pod, &self.ranges())
    }

    /// Compares each running pod with a new one on its node. That one is made from `template`, or else from its owner's.
    pub fn resizes(
        &self,
        agent: &InstalledAgent,
        template: Option<&PodSpec>,
        pods: &[Pod],
        nodes: &Snapshot,
    ) -> Result<Vec<Resize>> {
        let names = &self.policy.containers() | &self.earlier_containers;
        in_place::plan_with(agent, pods, nodes, None, true, |pod, owner, node| {
            let new_pod = self.new_pod(template.unwrap_or(&owner.template.spec), node)?;
            let sized = |amounts: &Resources| {
                amounts.iter().filter(|(resource, _)| SIZED_RESOURCES.contains(resource)).collect()
            };
            let size = |name: &String| {
                let Requirements { requests, limits } =
                    &new_pod.container(name).filter(|_| pod.spec.container(name).is_some())?.resources;
                let resources = Requirements { requests: sized(requests), limits: sized(limits) };
                Some(Size { container: name.clone(), resources, ..Size::default() })
            };
            Ok(Some(names.iter().filter_map(size).collect()))
        })
    }
}

/// A warning for each reason that keeps pods from being resized.
pub fn describe_skipped(resizes: &[Resize], agent: &str) -> Vec<String> {
    let mut by_reason = BTreeMap::<&str, Vec<&Resize>>::new();
    for resize in resizes.iter().filter(|resize| resize.action == Action::Skip) {
        by_reason.entry(resize.reason.as_deref().unwrap_or_default()).or_default().push(resize);
    }
    let describe = |(reason, pods): (&str, Vec<&Resize>)| {
        let names = some_of(pods.iter().map(|pod| format!("{} on {}", pod.name, pod.node)));
        let remedy = match pods.iter().any(|pod| pod.lacks_room) {
            true => "Make room first, since the next pod there would stay Pending or preempt others".to_owned(),
            false => format!("`kubectl nodeagent restart {agent} -n {}` replaces them", pods[0].namespace),
        };
        format!("cannot resize {} in place ({names}): {reason}. {remedy}", count(pods.len(), "pod"))
    };
    by_reason.into_iter().map(describe).collect()
}
