//! The pod that a ReplicaSet would create now.

use super::workload::Replicas;
use crate::calc::inventory::quota::ResourceQuota;
use crate::model::pod_spec::{Container, PodSpec};

/// Returns the template with the changes that admission would make, as far as the newest replica shows them.
pub fn spec(workload: &Replicas) -> PodSpec {
    let template = &workload.replica_set.spec.template.spec;
    let Some(newest) = workload.pods.iter().max_by_key(|pod| pod.created) else { return template.clone() };
    let admitted = &*newest.spec;
    // The template of a bare ReplicaSet may have been edited since its pods were made. A Deployment's never is.
    let mut spec = if workload.deployment.is_some() { admitted.clone() } else { template.clone() };
    spec.containers = containers(&template.containers, &admitted.containers);
    spec.init_containers = containers(&template.init_containers, &admitted.init_containers);
    spec.overhead = admitted.overhead.clone();
    // A running pod always has a node and no scheduling gates, so these two come from the template.
    spec.scheduling_gates = template.scheduling_gates.clone();
    spec.node_name = template.node_name.clone();
    spec
}

/// Fails with the reason why the server would refuse the replacement, which would leave the workload a replica short.
pub fn check_admission(workload: &Replicas, spec: &PodSpec, quotas: &[ResourceQuota]) -> Result<(), String> {
    let of_namespace = quotas.iter().filter(|quota| quota.metadata.namespace == workload.namespace());
    let mut verdicts =
        of_namespace.flat_map(|quota| workload.pods.iter().map(|pod| quota.check_replacement(&pod.spec, spec)));
    match workload.refusal.clone().or_else(|| verdicts.find_map(Result::err)) {
        Some(reason) => Err(format!("a replacement would be refused: {reason}")),
        None => Ok(()),
    }
}

/// Keeps injected containers, because admission will inject them again.
///
/// If a pod's requests differ from the template's, either admission changed them and will again, or a resize did and
/// will not. The larger of the two is safe in both cases.
fn containers(template: &[Container], admitted: &[Container]) -> Vec<Container> {
    let mut containers = admitted.to_vec();
    for stated in template {
        match containers.iter_mut().find(|container| container.name == stated.name) {
            Some(container) => {
                container.resources.requests.raise_to(&stated.resources.defaulted_requests());
                container.ports = stated.ports.clone();
            }
            None => containers.push(stated.clone()),
        }
    }
    containers
}
