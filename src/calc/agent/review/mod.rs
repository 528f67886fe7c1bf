//! What a change does to the sizes of an agent's pods, in the terms in which a person judges it.

pub mod listing;
#[cfg(test)]
mod tests;
pub mod unnamed;
pub mod warnings;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::delivery::agents::RenderedAgent;
use super::delivery::in_place::{self, Resize};
use super::delivery::split::render::Rendered;
use super::installed::agent::InstalledAgent;
use super::installed::record::{AGENT_LABEL, GROUP_LABEL};
use super::plan::diff::Diff;
use super::plan::object_change::Action;
use super::plan::policy_change::PolicyChange;
use super::rules::amount::SIZED_RESOURCES;
use crate::model::object::Json;
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY, Requirements, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

pub const CATCH_ALL: &str = "(catch-all)";

/// The nodes of one group whose pods all go from the same size to the same size.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// The name of the group. Pods that are sized one by one have the name of their first node.
    pub group: String,
    pub action: &'static str,
    pub nodes: usize,
    pub restarts: usize,
    /// What runs there now, or else what the manifest says. A template that is not installed has neither.
    pub before: Option<PodSpec>,
    pub after: PodSpec,
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    pub agent: String,
    pub namespace: String,
    /// The containers that the rules size.
    pub sized: BTreeSet<String>,
    pub transitions: Vec<Transition>,
    /// Whether each pod is sized for its own node, and not for a group.
    pub is_by_node: bool,
    /// None if warnings must not advise the amount `keep`: for a template, or a command that does not accept it.
    pub keep_source: Option<KeepSource>,
}

/// Where the amount `keep`, as in `--limits cpu=keep`, takes its value from.
#[derive(Clone, Debug)]
pub enum KeepSource {
    Manifest(Box<PodSpec>),
    RunningPod,
}

impl KeepSource {
    fn manifest(manifest: &PodSpec) -> Self {
        Self::Manifest(Box::new(manifest.clone()))
    }
}

/// The requests of the whole pods, summed over all nodes.
#[derive(Debug, Default, Serialize)]
pub struct Reservation {
    #[serde(serialize_with = "as_amounts")]
    pub before: Option<Resources>,
    #[serde(serialize_with = "as_amounts")]
    pub after: Resources,
}

fn containers(spec: &PodSpec) -> impl Iterator<Item = &Container> {
    spec.containers.iter().chain(&spec.init_containers)
}

fn has_same_sizes(a: &PodSpec, b: &PodSpec) -> bool {
    containers(a).map(|container| &container.resources).eq(containers(b).map(|container| &container.resources))
}

impl Transition {
    /// One container's resources before and after.
    pub fn of_container(&self, name: &str) -> (Option<&Requirements>, Option<&Requirements>) {
        let before = self.before.as_ref().and_then(|spec| spec.container(name));
        (before.map(|found| &found.resources), self.after.container(name).map(|found| &found.resources))
    }
}

impl Review {
    /// For `groups` and `render`, which read no pods.
    pub fn of_render(agent: &RenderedAgent, nodes: &Snapshot) -> Self {
        let RenderedAgent { split, installed, namespace, .. } = agent;
        let written = (!split.from_template).then_some(&split.original.template.spec);
        let mut review = Self { agent: split.agent.clone(), namespace: namespace.clone(), ..Self::default() };
        review.keep_source = written.map(KeepSource::manifest);
        for rendered in &split.rendered {
            review.add_group(rendered, "", |node| running_on(installed, node, nodes).or(written).cloned());
        }
        review
    }

    pub fn of_plan(diff: &Diff, nodes: &Snapshot) -> Result<Self> {
        let (agent, namespace) = (&diff.state.agent, &diff.state.namespace);
        let mut review = Self { agent: agent.name.clone(), namespace: namespace.clone(), ..Self::default() };
        match &diff.policy {
            Some(policy) if diff.is_via_policy() || diff.changed_daemon_sets().next().is_none() => {
                review.add_policy(policy, diff.restarts() > 0, nodes)?;
            }
            _ => review.add_daemon_sets(diff, nodes),
        }
        Ok(review)
    }

    /// For `resize`. A pod that is skipped keeps its size.
    pub fn of_resizes(agent: &str, namespace: &str, resizes: &[Resize]) -> Self {
        let mut review = Self { agent: agent.into(), namespace: namespace.into(), is_by_node: true, ..Self::default() };
        review.keep_source = Some(KeepSource::RunningPod);
        for resize in resizes {
            let after = if resize.action == in_place::Action::Resize { &resize.new_spec } else { &*resize.old_spec };
            review.sized.extend(resize.sized_containers.iter().cloned());
            review.add_pod(&resize.node, "", Some(&resize.old_spec), after);
        }
        review
    }

    fn add_daemon_sets(&mut self, diff: &Diff, nodes: &Snapshot) {
        let agent = &diff.state.agent;
        let written = diff.manifest.as_ref().filter(|_| !diff.is_from_template).map(|written| &written.template.spec);
        self.keep_source = written.map(KeepSource::manifest);
        let pods = agent.pods_by_node(&diff.state.pods);
        for change in &diff.daemon_sets {
            let first = self.transitions.len();
            if let Some(rendered) = &change.rendered {
                self.add_group(rendered, change.action.verb(), |node| {
                    let mut spec = running_on(agent, node, nodes).or(written)?.clone();
                    // A pod that was resized in place loses that size when it is replaced.
                    if let Some(pod) = pods.get(node).filter(|_| change.restarts > 0) {
                        take_sizes(&mut spec, &pod[0].spec, &rendered.daemon_set.template.spec);
                    }
                    Some(spec)
                });
            } else if let Some(live) = agent.member(change.name()).filter(|_| change.action == Action::Unchanged) {
                self.transitions.push(Transition {
                    group: group_of(&live.object).to_owned(),
                    action: change.action.verb(),
                    nodes: nodes.nodes.iter().filter(|node| live.is_for(node)).count(),
                    restarts: 0,
                    before: Some(live.template.spec.clone()),
                    after: live.template.spec.clone(),
                });
            }
            let mut restarts = change.restarts;
            let added = &mut self.transitions[first..];
            // Pods whose size changes are certain to restart.
            added.sort_by_key(|next| next.before.as_ref().is_some_and(|before| has_same_sizes(before, &next.after)));
            for transition in added {
                transition.restarts = restarts.min(transition.nodes);
                restarts -= transition.restarts;
            }
        }
    }

    fn add_group(&mut self, rendered: &Rendered, action: &'static str, before_on: impl Fn(&str) -> Option<PodSpec>) {
        self.sized.extend(rendered.sizes.iter().map(|size| size.container.clone()).filter(|name| !name.is_empty()));
        let (group, after) = (group_of(&rendered.daemon_set.object), &rendered.daemon_set.template.spec);
        let new =
            |before| Transition { group: group.into(), action, nodes: 0, restarts: 0, before, after: after.clone() };
        let mut transitions: Vec<Transition> = Vec::new();
        for before in rendered.nodes.iter().map(|node| before_on(node)) {
            let is_alike = |known: &Transition| match (&known.before, &before) {
                (Some(known), Some(before)) => has_same_sizes(known, before),
                (known, before) => known.is_none() && before.is_none(),
            };
            let index = transitions.iter().position(is_alike).unwrap_or_else(|| {
                transitions.push(new(before));
                transitions.len() - 1
            });
            transitions[index].nodes += 1;
        }
        self.transitions.extend(if transitions.is_empty() { vec![new(None)] } else { transitions });
    }

    fn add_policy(&mut self, policy: &PolicyChange, restarts: bool, nodes: &Snapshot) -> Result<()> {
        let PolicyChange { admission, daemon_set, resizes } = policy;
        self.is_by_node = true;
        self.sized = if admission.is_in_force { admission.policy.containers() } else { BTreeSet::new() };
        for resize in resizes {
            let action = match resize.action {
                _ if restarts => "restart",
                in_place::Action::Resize => "resize",
                in_place::Action::Skip => "cannot resize",
                in_place::Action::Unchanged => "none",
            };
            self.add_pod(&resize.node, action, Some(&resize.old_spec), &resize.new_spec);
        }
        let template = &daemon_set.template.spec;
        self.keep_source = Some(KeepSource::manifest(template));
        for node in nodes.nodes.iter().filter(|node| resizes.is_empty() && daemon_set.is_for(node)) {
            self.add_pod(&node.name, "new pods", Some(template), &admission.new_pod(template, node)?);
        }
        self.transitions.sort_by_cached_key(|next| {
            let requests = next.after.effective().requests;
            SIZED_RESOURCES.map(|resource| requests.amount(resource))
        });
        Ok(())
    }

    fn add_pod(&mut self, node: &str, action: &'static str, before: Option<&PodSpec>, after: &PodSpec) {
        let is_alike = |known: &&mut Transition| {
            known.action == action
                && has_same_sizes(&known.after, after)
                && known.before.as_ref().zip(before).is_some_and(|(known, before)| has_same_sizes(known, before))
        };
        match self.transitions.iter_mut().find(is_alike) {
            Some(known) => known.nodes += 1,
            None => {
                let (group, before, after) = (node.to_owned(), before.cloned(), after.clone());
                self.transitions.push(Transition { group, action, nodes: 1, restarts: 0, before, after });
            }
        }
    }

    /// The containers that are sized or change their size, and the others that run for as long as the pod does.
    pub fn containers(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut shown, mut others) = (Vec::new(), Vec::new());
        let changes = |name: &str| {
            let differs = |(before, after): (Option<_>, Option<_>)| before.is_some() && before != after;
            self.transitions.iter().any(|transition| differs(transition.of_container(name)))
        };
        for spec in self.transitions.iter().map(|transition| &transition.after) {
            for name in containers(spec).map(|container| container.name.as_str()) {
                if shown.contains(&name) || others.contains(&name) {
                    continue;
                } else if self.sized.contains(name) || changes(name) {
                    shown.push(name);
                } else if spec.lasting_containers().any(|container| container.name == name) {
                    others.push(name);
                }
            }
        }
        (shown, others)
    }

    /// Says which containers are sized, if the pod has more than those.
    pub fn describe_containers(&self) -> Option<String> {
        let (shown, others) = self.containers();
        let sized: Vec<&str> = shown.into_iter().filter(|name| self.sized.contains(*name)).collect();
        (!sized.is_empty() && !others.is_empty())
            .then(|| format!("Sized: {}. Not sized: {} (see --container).", sized.join(", "), others.join(", ")))
    }

    pub fn nodes(&self) -> usize {
        self.transitions.iter().map(|transition| transition.nodes).sum()
    }

    pub fn reservation(&self) -> Reservation {
        let of_one = |Transition { nodes, before, after, .. }: &Transition| {
            let held = |spec: &PodSpec| spec.effective().requests.times(*nodes as i64);
            Reservation { before: before.as_ref().map(held), after: held(after) }
        };
        let nothing = Reservation { before: Some(Resources::default()), after: Resources::default() };
        self.transitions.iter().filter(|next| next.nodes > 0).map(of_one).fold(nothing, Reservation::plus)
    }
}

impl Reservation {
    pub fn plus(mut self, other: Self) -> Self {
        self.after.add(&other.after);
        match self.before.as_mut().zip(other.before) {
            Some((total, before)) => total.add(&before),
            None => self.before = None,
        }
        self
    }

    pub fn grows(&self) -> bool {
        let grows =
            |before: &Resources| SIZED_RESOURCES.iter().any(|name| self.after.amount(name) > before.amount(name));
        self.before.as_ref().is_some_and(grows)
    }

    /// Such as `CPU 1.2 -> 6.1 (x5.1), memory 2Gi -> 1.5Gi (-25%)`.
    pub fn describe(&self) -> String {
        format!("CPU {}, memory {}", self.describe_one(CPU), self.describe_one(MEMORY))
    }

    fn describe_one(&self, resource: &str) -> String {
        let after = self.after.amount(resource);
        let text = |amount| approximate(resource, amount);
        match self.before.as_ref().map(|before| before.amount(resource)) {
            None => text(after),
            Some(before) if before == after => format!("{} (as now)", text(after)),
            Some(0) => format!("0 -> {}", text(after)),
            Some(before) => format!("{} -> {} ({})", text(before), text(after), growth(before, after)),
        }
    }
}

/// `+30%` below a doubling, and `x57` from there on.
fn growth(before: i64, after: i64) -> String {
    match after as f64 / before as f64 {
        factor @ 10.0.. => format!("x{factor:.0}"),
        factor @ 2.0.. => format!("x{factor:.1}"),
        factor => format!("{:+.0}%", (factor - 1.0) * 100.0),
    }
}

/// The name that `groups` shows and `--only-group` takes. A DaemonSet that is not split goes by its own name.
pub fn group_of(daemon_set: &serde_json::Value) -> &str {
    daemon_set.label(GROUP_LABEL).or(daemon_set.label(AGENT_LABEL).and(Some(CATCH_ALL))).unwrap_or(daemon_set.name())
}

fn running_on<'a>(agent: &'a InstalledAgent, node: &str, nodes: &Snapshot) -> Option<&'a PodSpec> {
    let node = nodes.node(node)?;
    agent.members.iter().find(|member| member.selects(node)).map(|member| &member.template.spec)
}

/// Takes over the pod's amounts, except those that only a LimitRange or the server's defaults have put there.
fn take_sizes(template: &mut PodSpec, pod: &PodSpec, after: &PodSpec) {
    for container in template.containers.iter_mut().chain(&mut template.init_containers) {
        let (Some(running), Some(next)) = (pod.container(&container.name), after.container(&container.name)) else {
            continue;
        };
        let Requirements { requests, limits } = &mut container.resources;
        for (written, running, next) in [
            (requests, &running.resources.requests, &next.resources.requests),
            (limits, &running.resources.limits, &next.resources.limits),
        ] {
            for resource in SIZED_RESOURCES {
                if let Some(amount) = written.get(resource).or(next.get(resource)).and(running.get(resource)) {
                    written.set(resource, amount);
                }
            }
        }
    }
}
