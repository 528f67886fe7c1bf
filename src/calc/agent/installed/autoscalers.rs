//! The VerticalPodAutoscalers that size an agent too.

use serde_json::Value;

use super::agent::InstalledAgent;
use crate::model::object::Json;
use crate::model::words::some_of;

pub const API_VERSION: &str = "autoscaling.k8s.io/v1";
pub const KIND: &str = "VerticalPodAutoscaler";

/// Names those of the autoscalers that change the agent's pods, if any do.
pub fn describe(namespace: &str, agent: &InstalledAgent, autoscalers: &[Value]) -> Option<String> {
    let is_active = |autoscaler: &&Value| {
        let (target, spec) = (autoscaler.at(&["spec", "targetRef"]), &autoscaler["spec"]);
        let name = target.text(&["name"]);
        let containers = spec.list(&["resourcePolicy", "containerPolicies"]);
        let is_off_for_each = containers.iter().any(|policy| policy["containerName"] == "*")
            && containers.iter().all(|policy| policy["mode"] == "Off");
        autoscaler.namespace() == namespace
            && target.kind() == "DaemonSet"
            && (name == agent.name || agent.member(name).is_some())
            && spec.text(&["updatePolicy", "updateMode"]) != "Off"
            && !is_off_for_each
    };
    let names = some_of(autoscalers.iter().filter(is_active).map(Json::name));
    (!names.is_empty()).then(|| format!("the {KIND} {names} sizes its pods too"))
}
