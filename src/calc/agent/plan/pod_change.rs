//! What a plan does to one pod.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::sizer::{Scope, Sizer};
use crate::calc::agent::delivery::in_place::{self, ResizeBlocker};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::pods::node_of;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::rules::size::Overridden;
use crate::model::node::Node;
use crate::model::pod::{Pod, ResizeState};
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::approximate;
use crate::model::resources::{Requirements, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PodAction {
    #[default]
    Unchanged,
    /// The node has no pod, and its next pod changes.
    Create,
    /// Its DaemonSet gets a new template, and replaces it.
    RollOut,
    /// Its DaemonSet is replacing it already. If that rollout does not reach it, it is resized.
    Await,
    Resize,
    /// It cannot be resized, so we have it replaced.
    Replace,
    /// It can be neither resized nor replaced, and keeps the wrong size.
    Skip,
    /// Its DaemonSet has the strategy `OnDelete`, so it keeps its size until the user deletes it.
    WhenDeleted,
}

/// A node that has no room for its pod's new size.
#[derive(Clone, Debug, Serialize)]
pub struct Misfit {
    pub node: String,
    #[serde(serialize_with = "as_amounts")]
    pub short: Resources,
    /// The scheduler would evict pods of a lower priority to make room.
    pub preempts: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PodChange {
    /// It is empty for a DaemonSet that has no nodes.
    pub node: String,
    /// The DaemonSet that has the node afterwards.
    pub daemon_set: String,
    /// The node's group, by the rules that size it. It is empty for a node that is in none.
    pub group: String,
    pub pod: Option<Pod>,
    pub action: PodAction,
    /// Why it is not resized in place.
    pub blocker: Option<ResizeBlocker>,
    pub misfit: Option<Misfit>,
    /// What is in effect now, if anything runs.
    pub before: Option<Arc<PodSpec>>,
    /// What it should have. A pod that is skipped does not get this.
    pub after: Arc<PodSpec>,
    /// What a new pod on the node gets today, and once the plan is carried out.
    pub next_before: Option<Arc<PodSpec>>,
    pub next: Arc<PodSpec>,
    /// The containers whose size the plan sets and checks.
    pub containers: BTreeSet<String>,
    pub overridden: Vec<Overridden>,
    pub is_node_ready: bool,
    /// Whether its node is Ready, and its status says which sizes are in effect.
    pub has_reporting_kubelet: bool,
}

impl PodChange {
    /// Compares a running pod with the size that it should have. `next` is a new pod of `owner` on its node.
    /// Returns `None` if the plan says nothing about it.
    pub fn of_running(
        (pod, owner, node): (&Pod, &DaemonSet, &Node),
        next: Arc<PodSpec>,
        sizer: &Sizer,
        server_minor: Option<u32>,
    ) -> Result<Option<Self>> {
        let Some(target) = sizer.target(pod, owner, node, &next)? else { return Ok(None) };
        let (may_replace, may_outgrow_go_mem_limit) = match &sizer.scope {
            Scope::Rules(in_place) => (false, !in_place.rules.config.has_preset()),
            // A pod stays in spite of a NoSchedule taint, but no other would follow it.
            Scope::Nothing | Scope::Amounts(_) | Scope::Containers(_) | Scope::Earlier(_) => (owner.is_for(node), true),
        };
        let is_right = target.spec == *pod.spec;
        let checked = match pod.allocation.resize.as_ref().filter(|_| !target.containers.is_empty()) {
            // An earlier run may have given up waiting for the kubelet.
            None if is_right && !target.containers.is_empty() && is_lagging(pod) => Ok(PodAction::Resize),
            None if is_right => Ok(PodAction::Unchanged),
            Some(delay) if is_right && may_replace && delay.state == ResizeState::InProgress => Ok(PodAction::Resize),
            Some(delay) if is_right => Err(ResizeBlocker::new(format!("its kubelet reports the resize as {delay}"))),
            _ => in_place::check((pod, owner), &target.spec, server_minor, may_outgrow_go_mem_limit)
                .map(|()| PodAction::Resize),
        };
        let fallback = if may_replace { PodAction::Replace } else { PodAction::Skip };
        Ok(Some(Self {
            node: node.name.clone(),
            daemon_set: owner.name().to_owned(),
            group: String::new(),
            pod: Some(pod.clone()),
            action: checked.clone().unwrap_or(fallback),
            blocker: checked.err(),
            misfit: None,
            before: Some(in_effect(pod)),
            after: if is_right { pod.spec.clone() } else { target.spec.into() },
            next_before: None,
            next,
            containers: target.containers,
            overridden: target.overridden,
            is_node_ready: node.is_ready(),
            has_reporting_kubelet: node.is_ready() && !pod.allocation.containers.is_empty(),
        }))
    }

    /// Compares each of the agent's pods with a new pod of its present owner.
    pub fn of_agent(state: &AgentState, nodes: &Snapshot, sizer: &Sizer, minor: Option<u32>) -> Result<Vec<Self>> {
        let mut changes = Vec::new();
        for pod in state.agent.pods_by_node(&state.pods).into_values().flatten() {
            let owner = state.agent.members.iter().find(|member| member.owns(pod));
            let Some((owner, node)) = owner.zip(nodes.node(node_of(pod))) else { continue };
            let next = sizer.new_pod(owner, Some(node))?.into();
            changes.extend(Self::of_running((pod, owner, node), next, sizer, minor)?);
        }
        Ok(changes)
    }

    /// Whether each container has the requests and limits that it should.
    pub fn has_its_size(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.has_sizes_of(&self.after))
    }

    /// Whether its node has no pod that is Ready.
    pub fn is_down(&self) -> bool {
        self.pod.as_ref().is_none_or(|pod| !pod.ready)
    }

    pub fn name(&self) -> &str {
        self.pod.as_ref().map_or("", |pod| &pod.name)
    }

    /// Such as `agent-x7k2p on node-a`.
    pub fn place(&self) -> String {
        format!("{} on {}", self.name(), self.node)
    }

    pub fn reason(&self) -> &str {
        self.blocker.as_ref().map_or("", |blocker| &blocker.reason)
    }

    /// Whether a pod is bound to the node, and so holds room there.
    pub fn is_bound(&self) -> bool {
        self.before.is_some() && self.pod.as_ref().is_none_or(|pod| pod.node.is_some())
    }

    /// Whether the run ends with a new pod on the node.
    pub fn restarts(&self) -> bool {
        matches!(self.action, PodAction::RollOut | PodAction::Replace)
    }

    /// The size of the running pod once the plan is carried out, if the plan changes it.
    pub fn new_size(&self) -> Option<&PodSpec> {
        (self.restarts() || matches!(self.action, PodAction::Resize | PodAction::Await)).then_some(&self.after)
    }

    /// The size of the pod that comes next, if the plan changes that.
    pub fn new_next_size(&self) -> Option<&PodSpec> {
        let is_same = self.next_before.as_ref().is_some_and(|before| self.next.has_sizes_of(before));
        (!is_same).then_some(&self.next)
    }

    /// Whether the plan touches this pod or its successor.
    pub fn is_touched(&self) -> bool {
        self.action == PodAction::Create || self.new_size().is_some() || self.new_next_size().is_some()
    }

    /// The most that the pod or its successor comes to count for, by `measure`, and what it counts for today.
    pub fn peak(&self, measure: impl Fn(&PodSpec) -> Resources) -> (Resources, Resources) {
        let mut peak = Resources::default();
        let created = (self.action == PodAction::Create).then_some(&*self.next);
        [self.new_size(), self.new_next_size(), created]
            .into_iter()
            .flatten()
            .for_each(|new| peak.raise_to(&measure(new)));
        (peak, self.before.as_deref().map(measure).unwrap_or_default())
    }

    /// Whether it asks for more, by `measure`, than the pod that runs or would have run without the plan.
    pub fn grows(&self, measure: impl Fn(&PodSpec) -> Resources) -> bool {
        let (peak, _) = self.peak(&measure);
        let present = self.before.as_deref().or(self.next_before.as_deref()).map(measure).unwrap_or_default();
        !self.node.is_empty() && !peak.beyond(&present).is_empty()
    }

    /// Such as `has 10m/64Mi with the limits -/128Mi, and should have ...`.
    pub fn difference(&self) -> String {
        let [has, should_have] =
            self.totals().map(|size| format!("{} with the limits {}", size.requests.pair(), size.limits.pair()));
        format!("has {has}, and should have {should_have}")
    }

    /// The sums over the containers that the plan sizes, before and after.
    pub fn totals(&self) -> [Requirements; 2] {
        [self.before.as_deref(), Some(&self.after)].map(|spec| {
            Requirements::sum(self.containers.iter().filter_map(|name| Some(&spec?.container(name)?.resources)))
        })
    }
}

fn is_lagging(pod: &Pod) -> bool {
    !pod.spec.lasting_containers().all(|container| in_place::is_enforced(pod, container))
}

/// The pod's spec, with the sizes that its kubelet enforces while a resize is not applied.
pub fn in_effect(pod: &Pod) -> Arc<PodSpec> {
    let mut spec = pod.spec.clone();
    for granted in pod.allocation.containers.iter().filter(|_| pod.allocation.resize.is_some() || is_lagging(pod)) {
        if let Some(container) = Arc::make_mut(&mut spec).container_mut(&granted.name) {
            container.resources = granted.in_effect.clone();
        }
    }
    spec
}

impl Misfit {
    /// Such as `short by 48m cpu`.
    pub fn short_by(&self) -> String {
        let amount = |(resource, _)| format!("{} {resource}", approximate(resource, self.short.amount(resource)));
        format!("short by {}", self.short.iter().map(amount).collect::<Vec<_>>().join(" and "))
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.preempts { "it would preempt other pods" } else { "its pod would stay Pending" };
        write!(f, "{} is {}: {outcome}", self.node, self.short_by())
    }
}
