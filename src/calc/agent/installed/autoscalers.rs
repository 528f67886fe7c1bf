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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_an_autoscaler_that_changes_the_pods_is_named() {
        let modes = |modes: &[(&str, &str)]| {
            let policies = modes.iter().map(|(name, mode)| json!({"containerName": name, "mode": mode}));
            json!({"spec": {"resourcePolicy": {"containerPolicies": Vec::from_iter(policies)}}})
        };
        for (changes, is_named) in [
            (json!({}), true),
            (json!({"spec": {"updatePolicy": {"updateMode": "Initial"}}}), true),
            (json!({"spec": {"updatePolicy": {"updateMode": "Off"}}}), false),
            (json!({"spec": {"targetRef": {"kind": "Deployment"}}}), false),
            (json!({"spec": {"targetRef": {"name": "other"}}}), false),
            (json!({"metadata": {"namespace": "other"}}), false),
            (modes(&[("*", "Off")]), false),
            (modes(&[("*", "Off"), ("app", "Auto")]), true),
            (modes(&[("sidecar", "Off")]), true),
        ] {
            let spec = json!({"targetRef": {"kind": "DaemonSet", "name": "agent"}});
            let mut autoscaler = json!({"metadata": {"name": "vpa", "namespace": "ns"}, "spec": spec});
            json_patch::merge(&mut autoscaler, &changes);
            let agent = InstalledAgent::find("agent", []).unwrap();
            assert_eq!(describe("ns", &agent, &[autoscaler]).is_some(), is_named, "{changes}");
        }
    }
}
