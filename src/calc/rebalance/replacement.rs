//! The pod that a ReplicaSet would create now.

use super::workload::Replicas;
use crate::model::pod_spec::{Container, PodSpec};

/// The template, with what admission did to it as far as the newest replica shows.
pub fn spec(workload: &Replicas) -> PodSpec {
    let template = &workload.replica_set.spec.template.spec;
    let Some(newest) = workload.pods.iter().max_by_key(|pod| pod.created) else { return template.clone() };
    let admitted = &*newest.spec;
    // Only a Deployment keeps a ReplicaSet's template as it was when the pods were made.
    let mut spec = if workload.deployment.is_some() { admitted.clone() } else { template.clone() };
    spec.containers = containers(&template.containers, &admitted.containers);
    spec.init_containers = containers(&template.init_containers, &admitted.init_containers);
    spec.overhead = admitted.overhead.clone();
    // A running pod has lost its gates and has a node whatever the template says.
    spec.scheduling_gates = template.scheduling_gates.clone();
    spec.node_name = template.node_name.clone();
    spec
}

/// Injected containers come again. Other requests than the template's are from admission, and come again, or
/// from a resize, and do not: the larger one is safe either way.
fn containers(template: &[Container], admitted: &[Container]) -> Vec<Container> {
    let mut containers = admitted.to_vec();
    for stated in template {
        match containers.iter_mut().find(|own| own.name == stated.name) {
            Some(own) => {
                own.resources.requests.raise_to(&stated.resources.defaulted_requests());
                own.ports = stated.ports.clone();
            }
            None => containers.push(stated.clone()),
        }
    }
    containers
}
