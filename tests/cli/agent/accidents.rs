//! What can happen to a node or to its pod.

use serde_json::{Value, json};

use super::text;
use crate::support::Lab;
use crate::support::api::MERGE;
use crate::support::kubelet::HEALTH;

impl Lab {
    /// The node's present pod fails.
    pub(super) fn fail_pod_on(&self, node: &str) {
        let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
        for path in self.pod_paths_on(node) {
            // The pod may have been deleted since it was listed.
            let _ = self.api.try_call("PATCH", &format!("{path}/status"), MERGE, &unready);
        }
    }

    /// The node's present pod runs on, and no later one gets Ready.
    pub(super) fn fail_new_pods_on(&self, node: &str) {
        self.set_node(node, "failing".into(), Value::Null, "True");
    }

    pub(super) fn fail_every_pod_on(&self, node: &str) {
        self.fail_new_pods_on(node);
        self.fail_pod_on(node);
    }

    /// Writes what a kubelet would after it has restarted the agent on this node 14 times.
    pub(super) fn kill_on(&self, node: &str, seconds_ago: i64) {
        let pod = &self.by_node(|pod| text(&pod["metadata"]["name"]))[node];
        let time = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds_ago);
        let exit = json!({"reason": "OOMKilled", "exitCode": 137, "finishedAt": time});
        let status = json!({"name": "app", "restartCount": 14, "lastState": {"terminated": exit}});
        let path = format!("{}/status", self.pod_path(pod));
        self.api.patch(&path, &json!({"status": {"containerStatuses": [status]}}));
    }

    /// Does what the node lifecycle controller does when a kubelet stops reporting.
    pub(super) fn kill_node(&self, node: &str) {
        let taints = ["NoSchedule", "NoExecute"]
            .map(|effect| json!({"key": "node.kubernetes.io/unreachable", "effect": effect}));
        self.set_node(node, "dead".into(), json!(taints), "Unknown");
        self.fail_pod_on(node);
    }

    /// New pods get Ready on the node again.
    pub(super) fn repair_kubelet(&self, node: &str) {
        self.set_node(node, Value::Null, Value::Null, "True");
    }

    /// The node works again, and starts a new pod.
    pub(super) fn repair_node(&self, node: &str) {
        self.repair_kubelet(node);
        self.delete_pods_on(node);
    }

    /// Also deletes its pods, as the pod garbage collector would.
    pub(super) fn delete_node(&self, node: &str) {
        self.api.delete(&format!("/api/v1/nodes/{node}"));
        self.delete_pods_on(node);
    }

    fn set_node(&self, node: &str, health: Value, taints: Value, ready: &str) {
        let path = format!("/api/v1/nodes/{node}");
        self.api.patch(&path, &json!({"metadata": {"annotations": {HEALTH: health}}, "spec": {"taints": taints}}));
        self.api
            .patch(&format!("{path}/status"), &json!({"status": {"conditions": [{"type": "Ready", "status": ready}]}}));
    }

    fn delete_pods_on(&self, node: &str) {
        self.api.delete(&format!("/api/v1/namespaces/{}/pods?fieldSelector=spec.nodeName={node}", self.namespace));
    }

    fn pod_paths_on(&self, node: &str) -> Vec<String> {
        let pods = self.pods().into_iter().filter(|pod| pod["spec"]["nodeName"] == node);
        pods.map(|pod| self.pod_path(&text(&pod["metadata"]["name"]))).collect()
    }
}
