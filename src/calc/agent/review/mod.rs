//! What a change does to the sizes of an agent's pods, in the terms in which a person judges it.

pub mod listing;
pub mod overhead;
pub mod side_effects;
#[cfg(test)]
mod tests;
pub mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::delivery::agents::RenderedAgent;
use super::delivery::method::Method;
use super::delivery::policy::sizing::SizingPolicy;
use super::delivery::split::render::Rendered;
use super::installed::agent::{InstalledAgent, Member};
use super::installed::record::{AGENT_LABEL, GROUP_LABEL};
use super::plan::object_change::Action;
use super::plan::pod_change::{PodAction, PodChange};
use super::plan::steps::Plan;
use super::rules::amount::SIZED_RESOURCES;
use crate::model::object::Json;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::approximate;
use crate::model::resources::{CPU, MEMORY, Requirements, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

pub const CATCH_ALL: &str = "(catch-all)";
const NO_GROUP: &str = "(no group)";

/// The nodes of one group whose pods all go from the same size to the same size.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// The name of the group. Under `resize`, it is the name of the first node.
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
    /// None if warnings must not advise the amount `keep`: for a template, or a command that does not accept it.
    pub keep_source: Option<KeepSource>,
    /// What the autoscalers will assume for a new node, in sentences.
    pub overhead: Vec<String>,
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

fn has_same_sizes(a: &PodSpec, b: &PodSpec) -> bool {
    a.all_containers()
        .map(|container| &container.resources)
        .eq(b.all_containers().map(|container| &container.resources))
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
        let RenderedAgent { manifest, delivery, installed, namespace, .. } = agent;
        let written = (!agent.is_from_template()).then_some(&manifest.template.spec);
        let mut review = Self { agent: agent.name().into(), namespace: namespace.clone(), ..Self::default() };
        review.keep_source = written.map(KeepSource::manifest);
        for rendered in delivery.groups() {
            review.add_group(
                rendered,
                |_| None,
                |node| ("", false, running_on(installed, node, nodes).or(written).cloned()),
            );
        }
        review
    }

    pub fn of_plan(plan: &Plan, nodes: &Snapshot) -> Self {
        let state = &plan.diff.state;
        let mut review =
            Self { agent: state.agent.name.clone(), namespace: state.namespace.clone(), ..Self::default() };
        let is_written = plan.diff.daemon_sets.iter().any(|change| change.rendered.is_some());
        match plan.diff.method {
            Method::OneSize | Method::Split if is_written => review.add_daemon_sets(plan, nodes),
            Method::OneSize | Method::Split | Method::Policy => review.add_pods_by_group(plan, nodes),
            Method::InPlace => {
                review.keep_source = Some(KeepSource::RunningPod);
                for change in &plan.pods {
                    review.sized.extend(change.containers.iter().cloned());
                    let before = change.before.as_deref();
                    review.add(
                        "",
                        &change.node,
                        "",
                        false,
                        before,
                        change.new_size().or(before).unwrap_or(&change.after),
                    );
                }
            }
        }
        review
    }

    fn add_daemon_sets(&mut self, Plan { command, diff, pods, .. }: &Plan, nodes: &Snapshot) {
        let agent = &diff.state.agent;
        let written = diff.manifest.as_ref().filter(|_| !diff.is_from_template).map(|written| &written.template.spec);
        self.keep_source = written.map(KeepSource::manifest);
        let pods: BTreeMap<&str, &PodChange> = pods.iter().map(|change| (change.node.as_str(), change)).collect();
        for change in &diff.daemon_sets {
            if let Some(rendered) = &change.rendered {
                // The original has no groups, so its rows are named by the groups that the nodes leave.
                let left = |node: &str| {
                    let on_node = |member: &&Member| nodes.node(node).is_some_and(|node| member.selects(node));
                    agent.members.iter().find(on_node).filter(|_| command.goes_back())?.group()
                };
                self.add_group(rendered, left, |node| {
                    let (mut before, pod) = (running_on(agent, node, nodes).or(written).cloned(), pods.get(node));
                    let Some(pod) = pod.filter(|pod| pod.action != PodAction::Unchanged) else {
                        return (change.action.verb(), false, before);
                    };
                    // A pod may have another size than its template, as after `resize`.
                    if let Some((before, running)) = before.as_mut().zip(pod.pod.as_ref().and(pod.before.as_ref())) {
                        take_sizes(before, running, &rendered.daemon_set.template.spec);
                    }
                    let is_by_pod = pod.blocker.is_some() || pod.action == PodAction::Resize;
                    (if is_by_pod { verb(pod.action) } else { change.action.verb() }, pod.restarts(), before)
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
        }
    }

    /// `row_of` may name a node's row. `on` gives its action, whether its pod restarts, and what runs there now.
    fn add_group(
        &mut self,
        rendered: &Rendered,
        row_of: impl Fn(&str) -> Option<String>,
        on: impl Fn(&str) -> (&'static str, bool, Option<PodSpec>),
    ) {
        self.sized.extend(rendered.sizes.iter().map(|size| size.container.clone()).filter(|name| !name.is_empty()));
        let group = rendered.group.as_ref().map_or(group_of(&rendered.daemon_set.object).into(), |key| key.label());
        let after = &rendered.daemon_set.template.spec;
        for node in &rendered.nodes {
            let ((action, restarts, before), row) = (on(node), row_of(node).unwrap_or_else(|| group.clone()));
            self.add(&row, &row, action, restarts, before.as_ref(), after);
        }
        if rendered.nodes.is_empty() {
            self.transitions.push(Transition {
                group,
                action: on("").0,
                after: after.clone(),
                ..Transition::default()
            });
        }
    }

    /// For a policy that is installed or removed, which has no DaemonSet for each group.
    fn add_pods_by_group(&mut self, plan: &Plan, nodes: &Snapshot) {
        let (policy, template) =
            (&plan.sizer.admission.policy, plan.diff.pod_sources().pop().map(|source| &source.template.spec));
        self.sized = policy.as_ref().map(SizingPolicy::containers).unwrap_or_default();
        self.keep_source = template.map(KeepSource::manifest);
        let earlier = || plan.diff.state.policies.record().ok()?.as_ref().map(SizingPolicy::from_record);
        let grouping = policy.clone().or_else(earlier).map(|policy| policy.rules).unwrap_or_default().grouping;
        for change in &plan.pods {
            let Some(node) = nodes.node(&change.node) else { continue };
            let group = grouping.key_of(node).map_or(NO_GROUP.into(), |key| key.label());
            let before = change.before.as_deref().or(change.next_before.as_deref()).or(template);
            self.add(&group, &group, verb(change.action), change.restarts(), before, &change.after);
        }
        self.transitions.sort_by_cached_key(|next| {
            let requests = next.after.effective().requests;
            SIZED_RESOURCES.map(|resource| requests.amount(resource))
        });
    }

    /// Counts one node. It joins an equal transition of the group `within`, or of any group if that is empty.
    fn add(
        &mut self,
        within: &str,
        name: &str,
        action: &'static str,
        restarts: bool,
        before: Option<&PodSpec>,
        after: &PodSpec,
    ) {
        let is_alike = |known: &Transition| {
            (within.is_empty() || known.group == within)
                && known.action == action
                && has_same_sizes(&known.after, after)
                && known
                    .before
                    .as_ref()
                    .zip(before)
                    .map_or(known.before.is_none() && before.is_none(), |(a, b)| has_same_sizes(a, b))
        };
        let index = self.transitions.iter().rposition(is_alike).unwrap_or_else(|| {
            let (group, before, after) = (name.to_owned(), before.cloned(), after.clone());
            self.transitions.push(Transition { group, action, nodes: 0, restarts: 0, before, after });
            self.transitions.len() - 1
        });
        self.transitions[index].nodes += 1;
        self.transitions[index].restarts += usize::from(restarts);
    }

    /// The containers that are sized or change their size, and the others that run for as long as the pod does.
    pub fn containers(&self) -> (Vec<&str>, Vec<&str>) {
        let (mut shown, mut others) = (Vec::new(), Vec::new());
        let changes = |name: &str| {
            let differs = |(before, after): (Option<_>, Option<_>)| before.is_some() && before != after;
            self.transitions.iter().any(|transition| differs(transition.of_container(name)))
        };
        for spec in self.transitions.iter().map(|transition| &transition.after) {
            for name in spec.all_containers().map(|container| container.name.as_str()) {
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

    pub fn describe_one(&self, resource: &str) -> String {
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

fn verb(action: PodAction) -> &'static str {
    match action {
        PodAction::Unchanged | PodAction::WhenDeleted => "none",
        PodAction::Create => "new pods",
        PodAction::RollOut | PodAction::Await | PodAction::Replace => "restart",
        PodAction::Resize => "resize",
        PodAction::Skip => "cannot resize",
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
