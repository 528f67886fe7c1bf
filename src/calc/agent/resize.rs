//! Sizing each running pod for its own node, in place.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::amount::{Basis, SIZED_RESOURCES};
use super::family::{Family, Member};
use super::settings::Settings;
use super::sizing::{self, Size, Subject};
use super::{fit, manifest, risks};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::Pod;
use crate::model::pod_spec::PodSpec;
use crate::model::quantity::Quantity;
use crate::model::resources::{MEMORY, Requirements, Resources, as_amounts};
use crate::model::snapshot::Snapshot;

/// The minor version from which the `resize` subresource is on by default.
const FIRST_MINOR: u32 = 33;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Resize,
    Unchanged,
    Skip,
}

#[derive(Debug, Serialize)]
pub struct Resize {
    pub name: String,
    pub namespace: String,
    pub node: String,
    pub action: Action,
    pub reason: Option<String>,
    /// Of the sized containers together.
    #[serde(serialize_with = "as_amounts")]
    pub before: Requirements,
    #[serde(flatten, serialize_with = "as_amounts")]
    pub after: Requirements,
    #[serde(skip)]
    pub lowered_limits: Vec<String>,
    /// A strategic merge patch for the `resize` subresource.
    #[serde(skip)]
    pub patch: Value,
}

/// `snapshot` has the nodes, and the pods of every namespace where they could be read.
pub fn plan(
    family: &Family,
    agents: &[Pod],
    snapshot: &Snapshot,
    settings: &Settings,
    server_minor: Option<u32>,
) -> Result<Vec<Resize>> {
    let by_node = fit::pods_by_node(&snapshot.pods);
    let mut plan = Vec::new();
    for pod in agents.iter().filter(|pod| pod.is_active() && !pod.terminating) {
        let owner = family.members.iter().find(|member| member.owns(pod));
        let Some((owner, node)) = owner.zip(pod.node_name().and_then(|name| snapshot.node(name))) else { continue };
        let (Some(basis), Subject::Pod { default_container, .. }) = (Basis::of(node), owner.subject()) else {
            continue;
        };
        let group = settings.grouping.key_of(node).map(|key| key.label());
        let subject = Subject::Pod { spec: &pod.spec, default_container };
        let sizes = sizing::sizes(settings, subject, group.as_deref(), &basis, &format!("pod {}", pod.name))?;
        let after = resized(&pod.spec, &sizes);
        let neighbours = by_node.get(node.name.as_str()).map_or(&[][..], Vec::as_slice);
        let verdict = match server_minor.filter(|minor| *minor < FIRST_MINOR) {
            _ if after == *pod.spec && pod.allocation.resize_infeasible => {
                Err("its kubelet reports the resize as infeasible".into())
            }
            _ if after == *pod.spec => Ok(Action::Unchanged),
            Some(minor) => Err(format!("the server is 1.{minor}, and resizing needs 1.{FIRST_MINOR}; use `apply`")),
            None => check(pod, &after, owner)
                .and_then(|()| check_room(pod, &after, node, neighbours))
                .map(|()| Action::Resize),
        };
        plan.push(Resize {
            name: pod.name.clone(),
            namespace: pod.namespace.to_string(),
            node: node.name.clone(),
            action: verdict.clone().unwrap_or(Action::Skip),
            lowered_limits: if verdict == Ok(Action::Resize) {
                risks::lowered_limits(&[&pod.spec], &after)
            } else {
                Vec::new()
            },
            reason: verdict.err(),
            before: total(&pod.spec, &sizes),
            after: total(&after, &sizes),
            patch: patch(pod, &sizes),
        });
    }
    plan.sort_by(|a, b| (&a.node, &a.name).cmp(&(&b.node, &b.name)));
    Ok(plan)
}

fn resized(spec: &PodSpec, sizes: &[Size]) -> PodSpec {
    let mut spec = spec.clone();
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let Some(size) = sizes.iter().find(|size| size.container == container.name) else { continue };
        let merged = |own: &Resources, sized: &Resources| {
            own.iter().filter(|(name, _)| !SIZED_RESOURCES.contains(name)).chain(sized.iter()).collect()
        };
        let own = &container.resources;
        container.resources = Requirements {
            requests: merged(&own.requests, &size.resources.requests),
            limits: merged(&own.limits, &size.resources.limits),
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
        let sized = sizes.iter().filter(|size| containers.iter().any(|own| own.name == size.container)).map(|size| {
            let mut container = json!({"name": size.container});
            manifest::set_resources(&mut container, size);
            container
        });
        if let list @ [_, ..] = sized.collect::<Vec<_>>().as_slice() {
            *patch.make(&["spec", key]) = list.into();
        }
    }
    patch
}

/// Upstream: `qos.ComputePodQOS`.
fn qos_class(spec: &PodSpec) -> &'static str {
    let containers = || spec.containers.iter().chain(&spec.init_containers);
    let pairs = || {
        containers().flat_map(|container| {
            let set = |amount: Option<Quantity>| amount.filter(|amount| *amount != Quantity::ZERO);
            SIZED_RESOURCES
                .map(|name| (set(container.resources.requests.get(name)), set(container.resources.limits.get(name))))
        })
    };
    match () {
        () if pairs().all(|pair| pair == (None, None)) => "BestEffort",
        () if pairs().all(|(request, limit)| limit.is_some() && request == limit) => "Guaranteed",
        () => "Burstable",
    }
}

/// Upstream: `ValidatePodResize`, and what would defeat the point of resizing in place.
fn check(pod: &Pod, after: &PodSpec, owner: &Member) -> Result<(), String> {
    let (class, new_class) = (qos_class(&pod.spec), qos_class(after));
    if class != new_class {
        let remedy = if class == "Guaranteed" { "give --requests and --limits the same values" } else { "use `apply`" };
        return Err(format!("its QoS class would change from {class} to {new_class}; {remedy}"));
    }
    for (old, new) in pod
        .spec
        .containers
        .iter()
        .chain(&pod.spec.init_containers)
        .zip(after.containers.iter().chain(&after.init_containers))
    {
        let (name, written) = (&old.name, owner.container(&old.name));
        for resource in SIZED_RESOURCES {
            let [old, new] =
                [old, new].map(|own| [own.resources.requests.get(resource), own.resources.limits.get(resource)]);
            let restarts =
                |policy: &Value| policy["resourceName"] == resource && policy["restartPolicy"] == "RestartContainer";
            let reason = match () {
                () if old == new => continue,
                () if pod.spec.lasting_containers().all(|own| own.name != *name) => format!("{name} is an init container that has run"),
                () if old.iter().zip(new).any(|(old, new)| old.is_some() && new.is_none()) => "a running pod cannot lose a request or a limit".into(),
                () if written.list(&["resizePolicy"]).iter().any(restarts) => format!("its resizePolicy restarts {name} when {resource} changes"),
                () if resource == MEMORY && old[1] != new[1] && written.list(&["env"]).iter().any(|own| own["name"] == "GOMEMLIMIT") => {
                    "its GOMEMLIMIT cannot follow the memory limit without a restart; use `apply`, or --limits memory=keep".into()
                }
                () => continue,
            };
            return Err(reason);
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
    let short = fit::shortfall(node, others, &growing);
    if short.is_empty() { Ok(()) } else { Err(format!("no room: its node is {}", fit::short_by(&short))) }
}
