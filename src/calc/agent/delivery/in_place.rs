//! Sizing each running pod for its own node, in place.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::container::set_resources;
use crate::calc::agent::installed::agent::{InstalledAgent, Member};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::plan::room;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, Overridden, PodToSize, Size};
use crate::calc::risks;
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::{Pod, ResizeDelay, ResizeState};
use crate::model::pod_spec::PodSpec;
use crate::model::resources::{CPU, MEMORY, Requirements, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

/// The minor version from which the `resize` subresource is on by default.
const FIRST_MINOR: u32 = 33;
/// The kernel has no smaller CPU quota, so a kubelet may report this for a smaller amount.
const LEAST_ENFORCED_CPU: i64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Resize,
    Unchanged,
    Skip,
}

#[derive(Clone, Debug, Serialize)]
pub struct Resize {
    pub name: String,
    pub namespace: String,
    pub node: String,
    pub action: Action,
    pub reason: Option<String>,
    /// This and `after` are the sums over the sized containers.
    #[serde(serialize_with = "as_amounts")]
    pub before: Requirements,
    #[serde(flatten, serialize_with = "as_amounts")]
    pub after: Requirements,
    /// What a user of `resize` can do about the reason.
    #[serde(skip)]
    pub remedy: Option<&'static str>,
    #[serde(skip)]
    pub lacks_room: bool,
    /// Whether its spec is right already, and its kubelet has not followed.
    #[serde(skip)]
    pub is_unapplied: bool,
    /// Whether its node is Ready, and its status says which sizes are in effect.
    #[serde(skip)]
    pub has_reporting_kubelet: bool,
    #[serde(skip)]
    pub sized_containers: Vec<String>,
    #[serde(skip)]
    pub overridden: Vec<Overridden>,
    #[serde(skip)]
    pub old_spec: Arc<PodSpec>,
    #[serde(skip)]
    pub new_spec: PodSpec,
    /// A strategic merge patch for the `resize` subresource.
    #[serde(skip)]
    pub patch: Value,
}

/// What has become of a resize that the server has accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Applied,
    /// With the kubelet's reason, if it gives one.
    NotApplied(Option<ResizeDelay>),
    Gone,
}

impl Verdict {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::NotApplied(Some(delay)) if delay.state != ResizeState::InProgress)
    }
}

impl Resize {
    /// `now` is the pod as it is after the patch.
    pub fn verdict(&self, now: Option<&Pod>) -> Verdict {
        let Some(pod) = now.filter(|pod| !pod.terminating) else { return Verdict::Gone };
        let enforced = |amounts: &Resources| [amounts.amount(CPU).max(LEAST_ENFORCED_CPU), amounts.amount(MEMORY)];
        let figures = |size: &Requirements| [enforced(&size.defaulted_requests()), enforced(&size.limits)];
        let is_in_effect = |name: &String| {
            pod.in_effect(name).map(figures) == self.new_spec.container(name).map(|wanted| figures(&wanted.resources))
        };
        match &pod.allocation.resize {
            None if self.sized_containers.iter().all(is_in_effect) => Verdict::Applied,
            delay => Verdict::NotApplied(delay.clone()),
        }
    }

    /// Describes each memory limit that falls, with the pod's name.
    pub fn lowered_limits(&self) -> Vec<String> {
        let limits = risks::lowered_limits(&[&self.old_spec], &self.new_spec);
        limits.iter().map(|limit| format!("{} ({limit})", self.name)).collect()
    }
}

impl fmt::Display for Resize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "resize {}", self.name)
    }
}

/// `pods` are the agent's. `snapshot` has the nodes, and the pods of all namespaces if those could be read.
pub fn plan(
    agent: &InstalledAgent,
    pods: &[Pod],
    snapshot: &Snapshot,
    rules: &Rules,
    server_minor: Option<u32>,
) -> Result<Vec<Resize>> {
    let original = agent.original()?.map(|original| DaemonSet::new(original.manifest)).transpose()?;
    let mut plan = plan_with(agent, pods, snapshot, server_minor, rules.config.exact, |pod, owner, node| {
        let Some(allocatable) = Allocatable::of(node) else { return Ok(None) };
        let group = rules.grouping.key_of(node).map(|key| key.label());
        let running = PodToSize { spec: &pod.spec, ..owner.pod_to_size() };
        let written = original.as_ref().map_or(&owner.template.spec, |original| &original.template.spec);
        let to_size =
            PodToSize { spec: &size::with_written_bases(rules, running, written, group.as_deref())?, ..running };
        size::sizes(rules, Some(to_size), group.as_deref(), &allocatable, &format!("pod {}", pod.name)).map(Some)
    })?;
    for resize in &mut plan {
        if let Some((reason, remedy)) = resize.reason.as_mut().zip(resize.remedy) {
            *reason = format!("{reason}; {remedy}");
        }
    }
    Ok(plan)
}

/// Like [`plan`], with the sizes that `sizes_of` gives for a pod, its owner and its node.
/// GOMEMLIMIT cannot change in place. With `may_outgrow_go_mem_limit`, the memory limit may rise without it.
pub fn plan_with(
    agent: &InstalledAgent,
    pods: &[Pod],
    snapshot: &Snapshot,
    server_minor: Option<u32>,
    may_outgrow_go_mem_limit: bool,
    sizes_of: impl Fn(&Pod, &Member, &Node) -> Result<Option<Vec<Size>>>,
) -> Result<Vec<Resize>> {
    let by_node = room::pods_by_node(&snapshot.pods);
    let mut plan = Vec::new();
    for pod in pods.iter().filter(|pod| pod.is_active() && !pod.terminating) {
        let owner = agent.members.iter().find(|member| member.owns(pod));
        let Some((owner, node)) = owner.zip(pod.node_name().and_then(|name| snapshot.node(name))) else { continue };
        let Some(sizes) = sizes_of(pod, owner, node)? else { continue };
        let after = resized(&pod.spec, &sizes);
        let room = check_room(pod, &after, node, by_node.get(node.name.as_str()).map_or(&[][..], Vec::as_slice));
        let delay = pod.allocation.resize.as_ref().filter(|_| after == *pod.spec);
        let verdict = if let Some(delay) = delay {
            Err((format!("its kubelet reports the resize as {delay}"), None))
        } else if after == *pod.spec {
            Ok(Action::Unchanged)
        } else if let Some(minor) = server_minor.filter(|minor| *minor < FIRST_MINOR) {
            Err((format!("the server is 1.{minor}, and resizing needs 1.{FIRST_MINOR}"), Some("use `apply`")))
        } else {
            check(pod, &after, owner, may_outgrow_go_mem_limit)
                .and_then(|()| room.clone().map_err(|reason| (reason, None)))
                .map(|()| Action::Resize)
        };
        let action = verdict.clone().unwrap_or(Action::Skip);
        let (reason, remedy) = verdict.err().unzip();
        plan.push(Resize {
            name: pod.name.clone(),
            namespace: pod.namespace.to_string(),
            node: node.name.clone(),
            action,
            reason,
            remedy: remedy.flatten(),
            lacks_room: room.is_err(),
            is_unapplied: delay.is_some(),
            has_reporting_kubelet: node.is_ready() && !pod.allocation.containers.is_empty(),
            sized_containers: sizes.iter().map(|size| size.container.clone()).collect(),
            overridden: sizes.iter().flat_map(|size| size.overridden.clone()).collect(),
            before: match pod.allocation.resize {
                Some(_) => Requirements::sum(sizes.iter().filter_map(|size| pod.in_effect(&size.container))),
                None => total(&pod.spec, &sizes),
            },
            after: total(&after, &sizes),
            patch: patch(pod, &sizes),
            old_spec: pod.spec.clone(),
            new_spec: after,
        });
    }
    plan.sort_by(|a, b| (&a.node, &a.name).cmp(&(&b.node, &b.name)));
    Ok(plan)
}

pub fn resized(spec: &PodSpec, sizes: &[Size]) -> PodSpec {
    let mut spec = spec.clone();
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let Some(size) = sizes.iter().find(|size| size.container == container.name) else { continue };
        let merged = |present: &Resources, sized: &Resources| {
            present.iter().filter(|(name, _)| !SIZED_RESOURCES.contains(name)).chain(sized.iter()).collect()
        };
        container.resources = Requirements {
            requests: merged(&container.resources.requests, &size.resources.requests),
            limits: merged(&container.resources.limits, &size.resources.limits),
        };
    }
    spec
}

fn total(spec: &PodSpec, sizes: &[Size]) -> Requirements {
    Requirements::sum(
        sizes.iter().filter_map(|size| spec.container(&size.container)).map(|container| &container.resources),
    )
}

fn patch(pod: &Pod, sizes: &[Size]) -> Value {
    let mut patch = json!({"metadata": {"uid": pod.uid}});
    for (key, containers) in [("containers", &pod.spec.containers), ("initContainers", &pod.spec.init_containers)] {
        let sized = sizes
            .iter()
            .filter(|size| containers.iter().any(|container| container.name == size.container))
            .map(|size| {
                let mut container = json!({"name": size.container});
                set_resources(&mut container, size);
                container
            });
        if let list @ [_, ..] = sized.collect::<Vec<_>>().as_slice() {
            *patch.make(&["spec", key]) = list.into();
        }
    }
    patch
}

/// Fails with the reason why the server would refuse the resize (upstream: `ValidatePodResize`), or why it would
/// restart a container after all. The reason may come with a remedy.
fn check(
    pod: &Pod,
    after: &PodSpec,
    owner: &Member,
    may_outgrow_go_mem_limit: bool,
) -> Result<(), (String, Option<&'static str>)> {
    let (class, new_class) = (pod.spec.qos_class(), after.qos_class());
    if class != new_class {
        let remedy = if class == "Guaranteed" { "give --requests and --limits the same values" } else { "use `apply`" };
        return Err((format!("its QoS class would change from {class} to {new_class}"), Some(remedy)));
    }
    let old_containers = pod.spec.containers.iter().chain(&pod.spec.init_containers);
    for (old, new) in old_containers.zip(after.containers.iter().chain(&after.init_containers)) {
        let (name, written) = (&old.name, owner.container(&old.name));
        for resource in SIZED_RESOURCES {
            let [(old_request, old_limit), (new_request, new_limit)] = [&old.resources, &new.resources]
                .map(|resources| (resources.requests.get(resource), resources.limits.get(resource)));
            if (old_request, old_limit) == (new_request, new_limit) {
                continue;
            }
            if pod.spec.lasting_containers().all(|container| container.name != *name) {
                return Err((format!("{name} is an init container that has run"), None));
            }
            if old_request.is_some() && new_request.is_none() || old_limit.is_some() && new_limit.is_none() {
                return Err(("a running pod cannot lose a request or a limit".into(), None));
            }
            let restarts =
                |policy: &Value| policy["resourceName"] == resource && policy["restartPolicy"] == "RestartContainer";
            if written.list(&["resizePolicy"]).iter().any(restarts) {
                return Err((format!("its resizePolicy restarts {name} when {resource} changes"), None));
            }
            let has_go_mem_limit = written.list(&["env"]).iter().any(|variable| variable["name"] == "GOMEMLIMIT");
            let outgrows = may_outgrow_go_mem_limit && old_limit.is_some() && new_limit > old_limit;
            if resource == MEMORY && old_limit != new_limit && has_go_mem_limit && !outgrows {
                let remedy = "use `apply`, or --limits memory=keep";
                return Err(("its GOMEMLIMIT cannot follow the memory limit without a restart".into(), Some(remedy)));
            }
        }
    }
    Ok(())
}

fn check_room(pod: &Pod, after: &PodSpec, node: &Node, neighbours: &[&Pod]) -> Result<(), String> {
    let held = pod.effective().requests;
    let requests = after.effective().requests;
    let growing: Resources = requests.iter().filter(|(resource, amount)| Some(*amount) > held.get(resource)).collect();
    let others =
        neighbours.iter().copied().filter(|other| (&other.namespace, &other.name) != (&pod.namespace, &pod.name));
    let short = room::shortfall(node, others, &growing);
    if short.is_empty() { Ok(()) } else { Err(format!("no room: its node is {}", room::short_by(&short))) }
}
