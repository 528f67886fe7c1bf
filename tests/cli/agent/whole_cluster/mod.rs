//! One command sizes many agents, proves its work, and can be undone.

mod autoscalers;
mod batch;
mod canary;
mod room;
mod undo;

use std::collections::BTreeSet;
use std::thread;

use super::*;
use crate::support::each;
use crate::support::kubelet::NEED;

const METHODS: [&str; 2] = ["--via split", "--via policy"];
/// The size of [`named`].
const OLD: &str = "50m 100Mi - 200Mi";

/// An agent that needs 150Mi, and is killed under a lower limit.
fn named(name: &str) -> Value {
    let mut template = pod_template(name, "50m", "100Mi");
    template["spec"]["containers"][0]["resources"]["limits"] = json!({"memory": "200Mi"});
    template["metadata"]["annotations"] = json!({NEED: "150"});
    workload("DaemonSet", name, template).with(json!({"metadata": {"labels": {"agent": name}}}))
}

fn of_helm(agent: Value) -> Value {
    let annotations = json!({"meta.helm.sh/release-name": "release", "meta.helm.sh/release-namespace": "default"});
    agent.with(json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": annotations}}))
}

fn of_argo(agent: Value) -> Value {
    agent.with(
        json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "app:apps/DaemonSet:default/agent"}}}),
    )
}

impl Lab {
    /// `each` nodes of each of three types, on which these agents run.
    fn with_agents(agents: &[Value], each: usize) -> Self {
        let lab = Self::with_machines(&THREE_TYPES, each);
        lab.write_list("agents.json", agents);
        lab.kubectl("apply -f agents.json").ok();
        lab.await_agents(3 * each * agents.len());
        lab
    }

    fn pods_of(&self, agent: &str) -> Vec<Value> {
        let is_its =
            |pod: &Value| pod["metadata"]["labels"]["app"] == agent && pod["metadata"]["deletionTimestamp"].is_null();
        self.pods().into_iter().filter(is_its).collect()
    }

    #[track_caller]
    fn assert_all_have(&self, agent: &str, expected: &str) {
        let sizes = BTreeSet::from_iter(self.pods_of(agent).iter().map(|pod| size(&pod["spec"])));
        assert_eq!(Vec::from_iter(sizes), [expected], "{agent}");
    }

    /// The number and the source of each revision.
    fn history(&self, agent: &str) -> String {
        let status = self.run(&format!("status {agent} -o json")).json();
        let describe = |revision: &Value| format!("{} {}", revision["revision"], text(&revision["source"]));
        Vec::from_iter(status["revisions"].as_array().unwrap().iter().map(describe)).join(", ")
    }

    /// Every state that the namespace's pods pass through during `action`, in order.
    fn pod_events_during(&self, action: impl FnOnce()) -> Vec<Value> {
        let (events, first) =
            (self.api.watch(&format!("/api/v1/namespaces/{}/pods", self.namespace)), self.pods().len());
        let is_last = |event: &Value| event["object"]["metadata"]["annotations"]["tests.example/end"].is_string();
        let watcher = thread::spawn(move || Vec::from_iter(events.take_while(|event| !is_last(event))));
        action();
        let pod = self.pods().into_iter().find(|pod| pod["metadata"]["deletionTimestamp"].is_null()).unwrap();
        let mark = |value: Value| {
            self.api.patch(
                &self.pod_path(&text(&pod["metadata"]["name"])),
                &json!({"metadata": {"annotations": {"tests.example/end": value}}}),
            )
        };
        mark("yes".into());
        let events = watcher.join().unwrap();
        mark(Value::Null);
        assert!(events.len() >= first);
        events
    }

    /// The nodes on which a pod has this memory limit at any moment of `action`.
    fn nodes_that_get(&self, limit: &str, action: impl FnOnce()) -> BTreeSet<String> {
        let events = self.pod_events_during(action);
        let specs = events
            .iter()
            .map(|event| &event["object"]["spec"])
            .filter(|spec| size(spec).ends_with(&format!(" {limit}")));
        specs.filter_map(|spec| spec["nodeName"].as_str().map(String::from)).collect()
    }
}
