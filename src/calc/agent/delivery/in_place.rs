//! Resizing a running pod: the size that rules give it, whether the server allows that, and the patch.

use anyhow::Result;
use serde_json::{Value, json};

use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::rules::amount::{Allocatable, SIZED_RESOURCES};
use crate::calc::agent::rules::resolved::Rules;
use crate::calc::agent::rules::size::{self, PodToSize, Size};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::pod::{Pod, ResizeDelay, ResizeState};
use crate::model::pod_spec::{Container, PodSpec};
use crate::model::resources::{CPU, MEMORY, Requirements, Resources, SIDES};
use crate::model::selector::Selector;

/// The minor version from which the `resize` subresource is on by default.
pub const FIRST_MINOR: u32 = 33;
/// The kernel has no smaller CPU quota, so a kubelet may report this for a smaller amount.
const LEAST_ENFORCED_CPU: i64 = 10;

/// Rules that size each running pod for its own node.
#[derive(Clone, Debug)]
pub struct InPlace {
    pub rules: Rules,
    /// Whether they build on the rules that are stored with the agent, if it has any.
    pub follows_stored_rules: bool,
    /// The manifest that relative amounts build on.
    pub original: Option<DaemonSet>,
    pub node_selector: Selector,
    /// If there are none, every group is resized.
    pub only_groups: Vec<String>,
}

impl InPlace {
    /// Returns `None` if the node is not chosen, or has not reported its allocatable yet.
    pub fn sizes(&self, pod: &Pod, owner: &DaemonSet, node: &Node) -> Result<Option<Vec<Size>>> {
        let (rules, group) = (&self.rules, self.rules.grouping.key_of(node).map(|key| key.label()));
        let is_chosen = self.node_selector.matches(&node.labels)
            && (self.only_groups.is_empty() || group.as_ref().is_some_and(|group| self.only_groups.contains(group)));
        let Some(allocatable) = Allocatable::of(node).filter(|_| is_chosen && pod.node.is_some()) else {
            return Ok(None);
        };
        let running = PodToSize { spec: &pod.spec, ..owner.pod_to_size() };
        let written = &self.original.as_ref().unwrap_or(owner).template.spec;
        let to_size =
            PodToSize { spec: &size::with_written_bases(rules, running, written, group.as_deref())?, ..running };
        size::sizes(rules, Some(to_size), group.as_deref(), &allocatable, &format!("pod {}", pod.name)).map(Some)
    }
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
    /// `now` is the pod as it is after the patch that gave it the sizes of `wanted`.
    pub fn of(wanted: &PodSpec, now: Option<&Pod>) -> Self {
        let Some(pod) = now.filter(|pod| !pod.terminating) else { return Self::Gone };
        let is_in_effect = wanted.lasting_containers().all(|container| is_enforced(pod, container));
        match &pod.allocation.resize {
            None if is_in_effect => Self::Applied,
            delay => Self::NotApplied(delay.clone()),
        }
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::NotApplied(Some(delay)) if delay.state != ResizeState::InProgress)
    }
}

/// Whether the pod's status shows the CPU and memory of `wanted`, or shows none.
pub fn is_enforced(pod: &Pod, wanted: &Container) -> bool {
    let enforced = |amounts: &Resources| [amounts.amount(CPU).max(LEAST_ENFORCED_CPU), amounts.amount(MEMORY)];
    let figures = |size: &Requirements| [enforced(&size.defaulted_requests()), enforced(&size.limits)];
    pod.in_effect(&wanted.name).map(figures) == Some(figures(&wanted.resources))
}

pub fn resized(spec: &PodSpec, sizes: &[Size]) -> PodSpec {
    let mut spec = spec.clone();
    for size in sizes {
        let Some(container) = spec.container_mut(&size.container) else { continue };
        for (side, resource) in SIDES.into_iter().flat_map(|side| SIZED_RESOURCES.map(|resource| (side, resource))) {
            container.resources.put(side, resource, size.resources.side(side).get(resource));
        }
    }
    spec
}

/// A strategic merge patch that gives the containers of `before` the resources that they have in `after`.
/// It names every container of a list, in order, because the merge would otherwise reorder them.
pub fn resources_patch(before: &PodSpec, after: &PodSpec) -> Value {
    let mut patch = json!({});
    for (key, containers) in [("containers", &before.containers), ("initContainers", &before.init_containers)] {
        let mut entries = Vec::new();
        for old in containers {
            let mut entry = json!({"name": old.name});
            let new = after.container(&old.name).unwrap_or(old);
            for (side, old, new) in SIDES.map(|side| (side, old.resources.side(side), new.resources.side(side))) {
                for (resource, _) in old.iter().chain(new.iter()).filter(|(name, _)| old.get(name) != new.get(name)) {
                    let text = new.get(resource).map(|quantity| quantity.to_text(resource));
                    *entry.make(&["resources", side, resource]) = text.into();
                }
            }
            entries.push(entry);
        }
        if entries.iter().any(|entry| entry.get("resources").is_some()) {
            patch[key] = entries.into();
        }
    }
    patch
}

/// The patch that gives a `live` DaemonSet the resources that `wanted` has, and the DaemonSet after that patch.
pub fn template_patch(live: &DaemonSet, wanted: &Value) -> Result<(Value, Value)> {
    let pod = resources_patch(&live.template.spec, &DaemonSet::new(wanted.clone())?.template.spec);
    let mut object = live.object.clone();
    *object.make(&["spec", "template"]) = wanted.at(&["spec", "template"]).clone();
    Ok((json!({"metadata": {"uid": object.uid()}, "spec": {"template": {"spec": pod}}}), object))
}

/// Why a pod cannot be resized in place.
#[derive(Clone, Debug, PartialEq)]
pub struct ResizeBlocker {
    pub reason: String,
    /// What a user of `resize` can do about it.
    pub remedy: Option<&'static str>,
}

impl ResizeBlocker {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: None }
    }

    fn with_remedy(reason: impl Into<String>, remedy: &'static str) -> Self {
        Self { reason: reason.into(), remedy: Some(remedy) }
    }
}

/// Fails with the reason why the server would refuse the resize (upstream: `ValidatePodResize`), or why it would
/// restart a container after all. GOMEMLIMIT cannot change in place; with `may_outgrow_go_mem_limit`, the memory limit
/// may rise without it.
pub fn check(
    (pod, owner): (&Pod, &DaemonSet),
    after: &PodSpec,
    server_minor: Option<u32>,
    may_outgrow_go_mem_limit: bool,
) -> Result<(), ResizeBlocker> {
    if let Some(minor) = server_minor.filter(|minor| *minor < FIRST_MINOR) {
        let reason = format!("the server is 1.{minor}, and resizing needs 1.{FIRST_MINOR}");
        return Err(ResizeBlocker::with_remedy(reason, "use `apply`"));
    }
    if pod.node.is_none() {
        return Err(ResizeBlocker::new("it is not scheduled"));
    }
    let (class, new_class) = (pod.spec.qos_class(), after.qos_class());
    if class != new_class {
        let remedy = if class == "Guaranteed" { "give --requests and --limits the same values" } else { "use `apply`" };
        return Err(ResizeBlocker::with_remedy(
            format!("its QoS class would change from {class} to {new_class}"),
            remedy,
        ));
    }
    for (old, new) in pod.spec.all_containers().zip(after.all_containers()) {
        let (name, written) = (&old.name, owner.container(&old.name));
        for resource in SIZED_RESOURCES {
            let [(old_request, old_limit), (new_request, new_limit)] = [&old.resources, &new.resources]
                .map(|resources| (resources.requests.get(resource), resources.limits.get(resource)));
            if (old_request, old_limit) == (new_request, new_limit) {
                continue;
            }
            if pod.spec.lasting_containers().all(|container| container.name != *name) {
                return Err(ResizeBlocker::new(format!("{name} is an init container that has run")));
            }
            if old_request.is_some() && new_request.is_none() || old_limit.is_some() && new_limit.is_none() {
                return Err(ResizeBlocker::new("a running pod cannot lose a request or a limit"));
            }
            let restarts =
                |policy: &Value| policy["resourceName"] == resource && policy["restartPolicy"] == "RestartContainer";
            if written.list(&["resizePolicy"]).iter().any(restarts) {
                return Err(ResizeBlocker::new(format!("its resizePolicy restarts {name} when {resource} changes")));
            }
            let has_go_mem_limit = written.list(&["env"]).iter().any(|variable| variable["name"] == "GOMEMLIMIT");
            let outgrows = may_outgrow_go_mem_limit && old_limit.is_some() && new_limit > old_limit;
            if resource == MEMORY && old_limit != new_limit && has_go_mem_limit && !outgrows {
                let reason = "its GOMEMLIMIT cannot follow the memory limit without a restart";
                return Err(ResizeBlocker::with_remedy(reason, "use `apply`, or --limits memory=keep"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::decode;

    #[test]
    fn a_patch_names_every_container_in_order_and_only_the_amounts_that_change() {
        let pod = |requests: Value| -> PodSpec {
            let sized = json!({"name": "a", "resources": {"requests": requests}});
            decode(&json!({"initContainers": [{"name": "setup"}], "containers": [{"name": "b"}, sized]})).unwrap()
        };
        let before = pod(json!({"cpu": "10m", "memory": "64Mi"}));
        let patch =
            |requests| json!({"containers": [{"name": "b"}, {"name": "a", "resources": {"requests": requests}}]});
        for (requests, expected) in [
            (json!({"cpu": "0.01", "memory": "64Mi"}), json!({})),
            (json!({"cpu": "20m", "memory": "64Mi"}), patch(json!({"cpu": "20m"}))),
            (json!({"cpu": "10m"}), patch(json!({"memory": null}))),
        ] {
            assert_eq!(resources_patch(&before, &pod(requests)), expected);
        }
    }
}
