//! What the simulated API server makes of a new pod, and of a resize.

use serde_json::{Value, json};

use super::cluster::Cluster;
use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::affinity::REQUIRED_AFFINITY;
use crate::calc::agent::installed::record::{PolicyRecord, Stored};
use crate::model::object::{Json, decode};
use crate::model::pod_spec::PodSpec;
use crate::model::resources::{CPU, MEMORY};

impl Cluster {
    /// The server notices a change to a policy only after a while. A policy without its binding does nothing.
    pub fn load_policy(&mut self) {
        let bindings = self.all("mutatingadmissionpolicybindings");
        let is_bound = |policy: &&Value| bindings.iter().any(|binding| binding.name() == policy.name());
        let mut policies = self.all("mutatingadmissionpolicies").iter().filter(is_bound);
        self.policy = policies.find(|policy| policy.annotation(PolicyRecord::ANNOTATION).is_some()).cloned();
    }

    /// Sizes the pod by the rules in the policy's record. Only a real server can show that the CEL does the same.
    pub fn admit_pod(&self, mut pod: Value) -> Value {
        let pinned = pod.at(&REQUIRED_AFFINITY[2..])["nodeSelectorTerms"][0]["matchFields"][0]["values"][0].as_str();
        let node = self.nodes.node(pinned.unwrap_or(pod.text(&["spec", "nodeName"])));
        let Some((policy, node)) = self.policy.as_ref().zip(node) else { return pod };
        let record = PolicyRecord::read(policy).unwrap().unwrap();
        let admission = Admission { policy: Some(SizingPolicy::from_record(&record)), ..Admission::default() };
        let sized = admission.new_pod(&decode(&pod["spec"]).unwrap(), Some(node)).unwrap();
        for (index, container) in sized.containers.iter().enumerate() {
            pod["spec"]["containers"][index]["resources"] = json!(container.resources);
        }
        *pod.make(&["metadata", "annotations", "kubectl-nodeagent/sized"]) = record.digest.into();
        pod
    }
}

/// Applies a strategic merge patch to the `resize` subresource. Upstream: `ValidatePodResize`.
pub fn resize(mut pod: Value, patch: &Value) -> Result<Value, (u16, String)> {
    let invalid = |reason: &str| Err((422, format!("the pod is invalid: {reason}")));
    let before: PodSpec = decode(&pod["spec"]).unwrap();
    let index = |named: &Value| before.containers.iter().position(|container| named["name"] == container.name);
    let containers = patch.list(&["spec", "containers"]);
    // The patched containers end up in the order that the patch gives them.
    let order = patch["spec"]["$setElementOrder/containers"].as_array().map_or(containers, Vec::as_slice);
    if !order.iter().map(index).is_sorted() {
        return invalid("containers may not be renamed or reordered on resize");
    }
    for container in containers {
        json_patch::merge(&mut pod["spec"]["containers"][index(container).unwrap()], container);
    }
    let after: PodSpec = decode(&pod["spec"]).unwrap();
    if before.qos_class() != after.qos_class() {
        return invalid("Pod QOS Class may not change as a result of resizing");
    }
    for (old, new) in before.containers.iter().zip(&after.containers) {
        for (old, new) in
            [(&old.resources.requests, &new.resources.requests), (&old.resources.limits, &new.resources.limits)]
        {
            if [CPU, MEMORY].iter().any(|resource| old.get(resource).is_some() && new.get(resource).is_none()) {
                return invalid("resource requests and limits cannot be removed");
            }
        }
    }
    Ok(pod)
}
