//! What a pod holds on its node (upstream: `resource.PodRequests` and `resource.PodLimits`).

use super::pod::{Allocation, ContainerAllocation, Pod};
use super::pod_spec::{Container, PodSpec};
use super::quantity::Quantity;
use super::resources::{CPU, MEMORY, Requirements, Resources};

impl Pod {
    pub fn effective(&self) -> Requirements {
        effective(&self.spec, &self.allocation)
    }
}

impl PodSpec {
    /// What a new pod with this spec would hold.
    pub fn effective(&self) -> Requirements {
        effective(self, &Allocation::default())
    }
}

fn effective(spec: &PodSpec, allocation: &Allocation) -> Requirements {
    let during_resize = |container: &Container, wanted: Resources, granted: fn(&ContainerAllocation) -> Resources| {
        let resizable = container.is_sidecar() || spec.containers.iter().any(|regular| regular.name == container.name);
        let Some(status) = allocation.containers.iter().find(|status| resizable && status.name == container.name)
        else {
            return wanted;
        };
        let mut held = granted(status);
        if !allocation.is_resize_infeasible() {
            held.raise_to(&wanted);
        }
        held
    };
    let mut requests = aggregate(spec, |container| {
        during_resize(container, container.resources.defaulted_requests(), |status| {
            let mut granted = status.in_effect.requests.clone();
            granted.raise_to(&status.allocated);
            granted
        })
    });
    let mut limits = aggregate(spec, |container| {
        during_resize(container, container.resources.limits.clone(), |status| status.in_effect.limits.clone())
    });
    for (resource, limit) in pod_level(&spec.resources.limits) {
        limits.set(resource, limit);
        // The API server defaults the request to the limit on pods, but not on templates.
        if requests.get(resource).is_none() {
            requests.set(resource, limit);
        }
    }
    for (resource, request) in pod_level(&spec.resources.requests) {
        requests.set(resource, request);
    }
    requests.add(&spec.overhead);
    for (resource, overhead) in spec.overhead.iter() {
        if let Some(limit) = limits.get(resource).filter(|limit| *limit != Quantity::ZERO) {
            limits.set(resource, limit + overhead);
        }
    }
    Requirements { requests, limits }
}

fn pod_level(resources: &Resources) -> impl Iterator<Item = (&str, Quantity)> {
    resources.iter().filter(|(resource, _)| [CPU, MEMORY].contains(resource) || resource.starts_with("hugepages-"))
}

/// Returns the peak over the pod's life. Each init container runs together with the sidecars that started before it.
/// After that, the regular containers run together with all sidecars.
pub fn aggregate(spec: &PodSpec, of: impl Fn(&Container) -> Resources) -> Resources {
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    for container in &spec.init_containers {
        let mut resources = of(container);
        if container.is_sidecar() {
            running.add(&resources);
        } else {
            resources.add(&running);
            peak.raise_to(&resources);
        }
    }
    for container in &spec.containers {
        running.add(&of(container));
    }
    running.raise_to(&peak);
    running
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::fixtures;

    fn container(name: &str, cpu: &str) -> Value {
        json!({"name": name, "resources": {"requests": {"cpu": cpu}}})
    }

    fn sidecar(cpu: &str) -> Value {
        json!({"name": "sidecar", "restartPolicy": "Always", "resources": {"requests": {"cpu": cpu}}})
    }

    #[test]
    fn a_pod_requests_what_the_scheduler_counts() {
        let app = container("app", "100m");
        for (case, spec, millicores) in [
            ("a sidecar adds", json!({"containers": [app], "initContainers": [sidecar("100m")]}), 200),
            (
                "a large init container wins",
                json!({"containers": [app], "initContainers": [container("i", "1")]}),
                1000,
            ),
            (
                "beside earlier sidecars",
                json!({"containers": [app], "initContainers": [sidecar("50m"), container("i", "1")]}),
                1050,
            ),
            (
                "but not later ones",
                json!({"containers": [app], "initContainers": [container("i", "1"), sidecar("50m")]}),
                1000,
            ),
            ("overhead adds", json!({"containers": [app], "overhead": {"cpu": "10m"}}), 110),
            ("pod level replaces", json!({"containers": [app], "resources": {"requests": {"cpu": "2"}}}), 2000),
            ("a limit stands in", json!({"containers": [{"resources": {"limits": {"cpu": "300m"}}}]}), 300),
        ] {
            assert_eq!(fixtures::pod(json!({"spec": spec})).effective().requests.amount("cpu"), millicores, "{case}");
        }
    }

    #[test]
    fn a_resize_holds_the_larger_size_unless_it_is_infeasible() {
        for (wanted, reason, millicores) in
            [("500m", "Deferred", 500), ("100m", "Deferred", 200), ("500m", "Infeasible", 200)]
        {
            let status = json!({
                "containerStatuses": [container("app", "200m")],
                "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
            });
            let pod = fixtures::pod(json!({"spec": {"containers": [container("app", wanted)]}, "status": status}));
            assert_eq!(pod.effective().requests.amount("cpu"), millicores, "{wanted} {reason}");
        }
    }
}
