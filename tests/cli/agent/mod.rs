//! Sizing an agent, and looking after it.

mod accidents;
mod applying;
mod argo_cd;
mod budget;
mod chaos;
mod coverage;
mod defaults;
mod faults;
mod files;
mod gaps;
mod handover;
mod helm;
mod hints;
mod incidents;
mod interference;
mod killing;
mod kubescape;
mod offline;
mod one_plan;
mod plans;
mod policy;
mod policy_sizes;
mod post_render;
mod preflight;
mod released;
mod resizing;
mod resuming;
mod reverting;
mod status;
mod templates;
mod versions;
mod watching;
mod whole_cluster;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::objects::{MACHINES, With, is_ready, machine, pod_template, workload};
use crate::support::{Lab, Sandbox, eventually};

/// Requests and limits with the preset, as kubescape's operator gives them, for each of the `MACHINES`.
const SIZES: [&str; 6] = [
    "100m 180Mi 100m 180Mi",
    "100m 180Mi 100m 352Mi",
    "158m 611Mi 395m 1527Mi",
    "317m 572Mi 794m 1430Mi",
    "637m 4Gi 1592m 4Gi",
    "1913m 4Gi 2 4Gi",
];
const THREE_TYPES: [&str; 3] = ["m5.large", "m5.2xlarge", "c6i.4xlarge"];
const APPLY: &str = "apply daemonset/agent --preset kubescape --yes";
/// With the rules that are stored, or else from usage.
const BARE_APPLY: &str = "apply daemonset/agent --yes";
const ORIGINAL_SIZE: &str = "50m 100Mi 250m 180Mi";

fn size_of_type(instance_type: &str) -> &'static str {
    SIZES[MACHINES.iter().position(|machine| machine.0 == instance_type).unwrap()]
}

/// With a host port, so that two on one node cannot both run.
pub fn agent(image: &str) -> Value {
    let mut template = pod_template("agent", "50m", "100Mi");
    template["spec"]["containers"][0] = template["spec"]["containers"][0].take().with(json!({
        "image": format!("registry.example/agent:{image}"),
        "ports": [{"containerPort": 9100, "hostPort": 9100}],
        "resources": {"limits": {"cpu": "250m", "memory": "180Mi"}},
    }));
    workload("DaemonSet", "agent", template)
}

fn with_max_unavailable(agent: Value, pods: impl Into<Value>) -> Value {
    agent.with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxUnavailable": pods.into()}}}}))
}

fn size(pod_spec: &Value) -> String {
    let resources = &pod_spec["containers"][0]["resources"];
    let amounts =
        ["requests", "limits"].map(|side| ["cpu", "memory"].map(|name| resources[side][name].as_str().unwrap_or("-")));
    amounts.concat().join(" ")
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Nodes named after their type, such as `m5.large-0`.
fn machines(types: &[&str], each: usize) -> Vec<Value> {
    types.iter().flat_map(|kind| (0..each).map(move |number| machine(&format!("{kind}-{number}"), kind))).collect()
}

fn type_of_node(name: &str) -> &str {
    name.rsplit_once('-').unwrap().0
}

fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

impl Sandbox {
    pub fn save_agent(&self, agent: &Value) {
        self.write("agent.json", agent.to_string());
    }
}

impl Lab {
    pub fn with_machines(types: &[&str], each: usize) -> Self {
        let lab = Self::new();
        lab.add_machines(types, each);
        lab.save_agent(&agent("1"));
        lab
    }

    /// Six nodes of three types, on which `agent` runs as a single DaemonSet.
    fn running(agent: &Value) -> Self {
        let lab = Self::with_machines(&THREE_TYPES, 2);
        lab.run_original(agent);
        lab
    }

    fn add_machines(&self, types: &[&str], each: usize) {
        machines(types, each).iter().for_each(|node| drop(self.api.create(node)));
    }

    fn daemon_sets_path(&self) -> String {
        format!("/apis/apps/v1/namespaces/{}/daemonsets", self.namespace)
    }

    fn daemon_set(&self, name: &str) -> Value {
        self.api.get(&format!("{}/{name}", self.daemon_sets_path()))
    }

    fn daemon_set_names(&self) -> Vec<String> {
        self.api.list(&self.daemon_sets_path()).iter().map(|daemon_set| text(&daemon_set["metadata"]["name"])).collect()
    }

    fn await_agents(&self, count: usize) {
        eventually(&format!("{count} agents are ready"), || {
            let available: u64 = self
                .api
                .list(&self.daemon_sets_path())
                .iter()
                .filter_map(|daemon_set| daemon_set["status"]["numberAvailable"].as_u64())
                .sum();
            let pods = self.pods();
            pods.len() == count && pods.iter().all(is_ready) && available == count as u64
        });
    }

    /// Installs the single DaemonSet as a user would have, and waits until it runs everywhere.
    pub fn run_original(&self, agent: &Value) {
        self.write("original.json", agent.to_string());
        self.kubectl("apply -f original.json").ok();
        self.await_agents(self.api.list("/api/v1/nodes").len());
    }

    /// Returns once the quota's controller has counted what is in use.
    pub fn set_quota(&self, key: &str, hard: &str) {
        let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": {key: hard}}});
        self.write("quota.json", quota.to_string());
        self.kubectl("apply -f quota.json").ok();
        eventually("the quota is counted", || {
            let status =
                self.api.get(&format!("/api/v1/namespaces/{}/resourcequotas/team", self.namespace))["status"].take();
            status["hard"][key] == hard && status["used"][key].is_string()
        });
    }

    /// Something of each node's one pod.
    fn by_node(&self, of: impl Fn(&Value) -> String) -> BTreeMap<String, String> {
        let pods = self.pods();
        let by_node: BTreeMap<_, _> = pods.iter().map(|pod| (text(&pod["spec"]["nodeName"]), of(pod))).collect();
        assert_eq!(by_node.len(), pods.len(), "a node has two pods");
        by_node
    }

    fn uids(&self) -> BTreeMap<String, String> {
        self.by_node(|pod| text(&pod["metadata"]["uid"]))
    }

    #[track_caller]
    fn assert_sizes(&self, nodes: usize, expected: impl Fn(&str) -> &'static str) {
        let sizes = self.by_node(|pod| size(&pod["spec"]));
        assert_eq!(sizes.len(), nodes);
        sizes.iter().for_each(|(node, size)| assert_eq!(size, expected(type_of_node(node)), "{node}"));
    }

    fn pods_with_image(&self, tag: &str) -> usize {
        self.pods()
            .iter()
            .filter(|pod| text(&pod["spec"]["containers"][0]["image"]).ends_with(&format!(":{tag}")))
            .count()
    }

    #[track_caller]
    fn assert_refuses(&self, command: &str, message: &str) {
        assert_eq!(self.writes_during(|| drop(self.run(command).exits(2).says(message))), [""; 0]);
    }

    /// Both the real run and a server dry run exit 2 with the message, and write nothing.
    #[track_caller]
    fn assert_always_refuses(&self, command: &str, message: &str) {
        self.assert_refuses(&format!("{command} --dry-run=server"), message);
        self.assert_refuses(command, message);
    }

    /// Nothing temporary is left: no Lease, no journal, no finalizer, no held strategy and no pod without an owner.
    #[track_caller]
    fn assert_tidy(&self) {
        self.kubectl("get leases").says("No resources found");
        self.assert_covered();
        for daemon_set in self.api.list(&self.daemon_sets_path()) {
            let metadata = &daemon_set["metadata"];
            let is_temporary = |key| metadata["annotations"][format!("kubectl-nodeagent/{key}")].is_string();
            assert!(
                !is_temporary("held") && !is_temporary("journal") && metadata["finalizers"].is_null(),
                "{metadata}"
            );
        }
    }

    /// Every pod has an owner, and a new node would get an agent.
    #[track_caller]
    fn assert_covered(&self) {
        assert!(self.daemon_set("agent")["metadata"]["deletionTimestamp"].is_null());
        for metadata in self.pods().iter().map(|pod| &pod["metadata"]) {
            assert!(metadata["ownerReferences"].is_array() || metadata["deletionTimestamp"].is_string(), "{metadata}");
        }
    }
}
