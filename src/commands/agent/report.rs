//! An agent's plan as data.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::planning::Planned;
use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::record::GROUP_LABEL;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::pod_change::{Misfit, PodAction, PodChange};
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::agent::review::Reservation;
use crate::calc::agent::rules::config::Via;
use crate::calc::rebalance::WorkloadPlan;
use crate::calc::risks::Obstacle;
use crate::model::object::Json;
use crate::model::resources::{Requirements, as_amounts};
use crate::output::data::{DataFormat, Items};

/// What `diff`, `apply` and `revert` print with `-o`.
#[derive(Serialize)]
struct Report<'a> {
    items: Vec<ObjectItem<'a>>,
    agents: Vec<AgentItem<'a>>,
    #[serde(flatten)]
    others: &'a Others<'a>,
}

/// What a run has besides the plans of its agents.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Others<'a> {
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub moves: &'a [WorkloadPlan],
    /// Only a batch has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<&'a [LeftOut]>,
    /// Only a batch that has run without a question has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<&'a [AgentResult<'a>]>,
}

#[derive(Serialize)]
pub struct AgentResult<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub result: Ending,
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Unchanged,
    Changed,
    Refused,
    /// It failed, and has its earlier sizes.
    PutBack,
    /// It may have some of the new sizes.
    Failed,
    Unfinished,
}

/// An agent of a batch that has no plan.
#[derive(Serialize)]
pub struct LeftOut {
    pub namespace: String,
    pub name: String,
    pub reason: String,
    /// Whether it makes the exit code 2.
    pub failed: bool,
    #[serde(skip)]
    pub error: Option<anyhow::Error>,
}

#[derive(Serialize)]
struct ObjectItem<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    agent: &'a str,
    group: Option<&'a str>,
    action: Action,
    nodes: Option<usize>,
    restarts: usize,
    #[serde(flatten, serialize_with = "as_amounts")]
    size: Requirements,
    /// The fields of the pod template that change.
    changes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentItem<'a> {
    name: &'a str,
    namespace: &'a str,
    via: Via,
    /// The running pods that are sized one by one.
    pods: Vec<PodItem<'a>>,
    /// The containers that the rules size.
    containers: &'a BTreeSet<String>,
    reserved: Reservation,
    handover: bool,
    restarts: usize,
    max_unavailable: usize,
    /// The nodes that get a lower limit first.
    canaries: &'a BTreeSet<String>,
    overhead: &'a [String],
    misfits: Vec<&'a Misfit>,
    warnings: &'a [String],
    obstacles: &'a [Obstacle],
    /// What the run would do, in order and in words.
    operations: Vec<String>,
}

#[derive(Serialize)]
struct PodItem<'a> {
    name: &'a str,
    namespace: &'a str,
    node: &'a str,
    action: &'static str,
    reason: Option<String>,
    /// This and `after` are the sums over the sized containers.
    #[serde(serialize_with = "as_amounts")]
    before: Requirements,
    #[serde(flatten, serialize_with = "as_amounts")]
    after: Requirements,
}

#[derive(Serialize)]
struct RestartItem<'a> {
    name: &'a str,
    namespace: &'a str,
    restarts: usize,
}

#[derive(Serialize)]
struct RemoveItem<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    action: Action,
}

pub fn print(plans: &[Planned], others: &Others, format: DataFormat) -> Result<()> {
    let [Planned { plan, .. }] = plans else { return format.print(&report(plans, others)) };
    let (diff, namespace) = (&plan.diff, plan.diff.state.namespace.as_str());
    match plan.command {
        Command::Restart => {
            let items = diff.daemon_sets.iter();
            let items = items.map(|change| RestartItem { name: change.name(), namespace, restarts: change.restarts() });
            format.print(&Items { items: items.collect::<Vec<_>>() })
        }
        Command::Remove => {
            let items = diff.changes().map(|change| RemoveItem {
                kind: &change.kind.name,
                name: change.name(),
                namespace,
                action: change.action,
            });
            format.print(&Items { items: items.collect::<Vec<_>>() })
        }
        Command::Resize => format.print(&Items { items: pods(plan) }),
        Command::Apply | Command::Revert | Command::Undo | Command::SetResources => {
            format.print(&report(plans, others))
        }
    }
}

/// Where a DaemonSet's template gives the size, only the pods that need more than its rollout are listed.
fn pods<'a>(plan: &'a Plan) -> Vec<PodItem<'a>> {
    let lists_all = !plan.diff.method.writes_template() || plan.diff.changes_sizing_policy();
    let item = |change: &'a PodChange| {
        let action = match change.action {
            PodAction::Resize => "resize",
            PodAction::Replace => "replace",
            PodAction::Skip => "skip",
            PodAction::RollOut | PodAction::Await if lists_all => "replace",
            PodAction::Unchanged | PodAction::WhenDeleted if lists_all => "unchanged",
            PodAction::RollOut
            | PodAction::Await
            | PodAction::Unchanged
            | PodAction::WhenDeleted
            | PodAction::Create => return None,
        };
        let ([before, after], reason) =
            (change.totals(), change.blocker.as_ref().map(|_| plan.why_not_resized(change)));
        let (name, namespace) = (&change.pod.as_ref()?.name, &plan.diff.state.namespace);
        Some(PodItem { name, namespace, node: &change.node, action, reason, before, after })
    };
    plan.pods.iter().filter_map(item).collect()
}

/// The sum over the containers that the plan sizes. If it sizes none, this is the default container's.
fn size(change: &ObjectChange, diff: &Diff) -> Option<Requirements> {
    let pod = change.wanted_daemon_set()?.pod_to_size();
    let sizes = diff.daemon_sets.iter().flat_map(|change| &change.rendered).flat_map(|rendered| &rendered.sizes);
    let names: BTreeSet<&str> = sizes.map(|size| size.container.as_str()).collect();
    let mut containers: Vec<_> = names.into_iter().filter_map(|name| pod.spec.container(name)).collect();
    if containers.is_empty() {
        containers.extend(pod.spec.container(&pod.names.default));
    }
    Some(Requirements::sum(containers.iter().map(|container| &container.resources)))
}

fn report<'a>(plans: &'a [Planned], others: &'a Others) -> Report<'a> {
    let mut report = Report { items: Vec::new(), agents: Vec::new(), others };
    for Planned { plan, review } in plans {
        let Plan { diff, risks, .. } = plan;
        let (agent, namespace) = (diff.state.agent.name.as_str(), diff.state.namespace.as_str());
        report.items.extend(diff.changes().map(|change| ObjectItem {
            kind: &change.kind.name,
            name: change.name(),
            namespace,
            agent,
            group: change.object().label(GROUP_LABEL),
            action: change.action,
            nodes: change.rendered.as_ref().map(|rendered| rendered.nodes.len()),
            restarts: change.restarts(),
            size: size(change, diff).unwrap_or_default(),
            changes: change.template_changes(),
        }));
        report.agents.push(AgentItem {
            name: agent,
            namespace,
            via: match diff.method {
                Method::OneSize | Method::Split | Method::InPlace => Via::Split,
                Method::Policy => Via::Policy,
            },
            pods: pods(plan),
            containers: &review.sized,
            reserved: review.reservation(),
            handover: diff.handover.is_some(),
            restarts: plan.restarts(),
            max_unavailable: plan.budget().max_unavailable(),
            canaries: &plan.proof.canaries,
            overhead: &review.overhead,
            misfits: plan.pods.iter().flat_map(|change| &change.misfit).collect(),
            warnings: &risks.warnings,
            obstacles: &risks.obstacles,
            operations: plan.operations().map(ToString::to_string).collect(),
        });
    }
    report
}
