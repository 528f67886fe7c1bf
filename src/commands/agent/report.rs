//! An agent's plan as data.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::preflight::Planned;
use crate::calc::agent::delivery::in_place::Resize;
use crate::calc::agent::installed::record::GROUP_LABEL;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::fit::Misfit;
use crate::calc::agent::plan::object_change::{Action, ObjectChange};
use crate::calc::agent::plan::steps::Command;
use crate::calc::agent::review::Reservation;
use crate::calc::agent::rules::config::Via;
use crate::calc::risks::Obstacle;
use crate::model::object::Json;
use crate::model::resources::{Requirements, as_amounts};
use crate::output::data::{DataFormat, Items};

/// What `diff`, `apply` and `revert` print with `-o`.
#[derive(Serialize)]
struct Report<'a> {
    items: Vec<ObjectItem<'a>>,
    agents: Vec<AgentItem<'a>>,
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
    /// Under a policy, and when one is removed: what each running pod has and should have.
    pods: &'a [Resize],
    /// The containers that the rules size.
    containers: &'a BTreeSet<String>,
    reserved: Reservation,
    handover: bool,
    restarts: usize,
    max_unavailable: usize,
    misfits: &'a [Misfit],
    warnings: &'a [String],
    obstacles: &'a [Obstacle],
    /// What the run would do, in order and in words.
    operations: Vec<String>,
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

pub fn print(plans: &[Planned], format: DataFormat) -> Result<()> {
    let [Planned { plan, .. }] = plans else { return format.print(&report(plans)) };
    let (diff, namespace) = (&plan.diff, plan.diff.state.namespace.as_str());
    match plan.command {
        Command::Restart => {
            let items = diff.daemon_sets.iter();
            let items = items.map(|change| RestartItem { name: change.name(), namespace, restarts: change.restarts });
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
        Command::Apply | Command::Revert => format.print(&report(plans)),
    }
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

fn report(plans: &[Planned]) -> Report<'_> {
    let mut report = Report { items: Vec::new(), agents: Vec::new() };
    for Planned { plan, risks, misfits, review, .. } in plans {
        let diff = &plan.diff;
        let (agent, namespace) = (diff.state.agent.name.as_str(), diff.state.namespace.as_str());
        report.items.extend(diff.changes().map(|change| ObjectItem {
            kind: &change.kind.name,
            name: change.name(),
            namespace,
            agent,
            group: change.object().label(GROUP_LABEL),
            action: change.action,
            nodes: change.rendered.as_ref().map(|rendered| rendered.nodes.len()),
            restarts: change.restarts,
            size: size(change, diff).unwrap_or_default(),
            changes: change.template_changes(),
        }));
        report.agents.push(AgentItem {
            name: agent,
            namespace,
            via: if diff.is_via_policy() { Via::Policy } else { Via::Split },
            pods: diff.policy.as_ref().map_or(&[], |policy| &policy.resizes),
            containers: &review.sized,
            reserved: review.reservation(),
            handover: diff.handover.is_some(),
            restarts: diff.restarts(),
            max_unavailable: plan.budget().max_unavailable(),
            misfits,
            warnings: &risks.warnings,
            obstacles: &risks.obstacles,
            operations: plan.steps.iter().map(|step| step.operation.to_string()).collect(),
        });
    }
    report
}
