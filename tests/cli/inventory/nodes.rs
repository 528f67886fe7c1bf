use insta::assert_snapshot;
use serde_json::{Value, json};

use super::container;
use crate::support::Sandbox;
use crate::support::objects::*;

fn sidecar(cpu: &str) -> Value {
    container("proxy", json!({"requests": {"cpu": cpu}, "limits": {"cpu": "1"}}))
        .with(json!({"restartPolicy": "Always"}))
}

#[test]
fn finished_pods_hold_nothing_sidecars_count_and_every_node_is_listed() {
    let sandbox = Sandbox::new();
    let in_phase = |name, phase| pod(name, "a", "100m", "1Mi").with(json!({"status": {"phase": phase}}));
    let gpus = json!({"containers": [container("app", json!({"limits": {"nvidia.com/gpu": "3"}}))]});
    sandbox.write_list(
        "c.json",
        &[
            node("a", "1", "1Gi").with(json!({"spec": {"unschedulable": true}})),
            node("b", "1", "1Gi").with(json!({"spec": {"taints": [{"key": "x", "effect": "NoSchedule"}]}})),
            node("c", "1", "1Gi").with(json!({"status": {"allocatable": {"nvidia.com/gpu": "4"}}})),
            in_phase("running", "Running"),
            in_phase("succeeded", "Succeeded"),
            in_phase("failed", "Failed"),
            pod("meshed", "b", "100m", "1Mi").with(json!({"spec": {"initContainers": [sidecar("100m")]}})),
            pod("training", "c", "0", "0").with(json!({"spec": gpus})),
            pod("waiting", "", "1", "1Mi"),
        ],
    );
    assert_snapshot!(sandbox.run("nodes --snapshot c.json --resources cpu,nvidia.com/gpu"), @"
    NAME   STATUS                     CPU      CPU%         GPU   GPU%         PODS
    a      Ready,SchedulingDisabled   100m/1   █░░░░  10%   -     -            1/110
    b      Ready                      200m/1   █░░░░  20%   -     -            1/110
    c      Ready                      0/1      ░░░░░   0%   3/4   ████░  75%   1/110
    --- stderr
    Not counted: 1 pod waiting for a node.
    --- exit 0
    ");
    assert_eq!(sandbox.run("nodes --snapshot c.json node/a b -o name").ok().stdout, "node/a\nnode/b\n");
    sandbox.run("nodes --snapshot c.json").ok().says("GPU%");
    assert_eq!(
        sandbox.run("nodes --snapshot c.json --field-selector spec.unschedulable=true -o name").stdout,
        "node/a\n"
    );
    assert_snapshot!(sandbox.run("containers --snapshot c.json -A --node b -o custom-columns=N:.name,T:.type"), @"
    N       T
    proxy   sidecar
    app     regular
    --- exit 0
    ");
}

#[test]
fn a_sum_of_usage_says_which_share_of_the_nodes_it_lacks() {
    let sandbox = Sandbox::new();
    let metrics = json!({
        "apiVersion": "metrics.k8s.io/v1beta1", "kind": "NodeMetrics", "metadata": {"name": "a"}, "usage": {"cpu": "1"},
    });
    sandbox.write_list("c.json", &[machine("a", "m5.large"), machine("b", "m5.large"), metrics]);
    sandbox.run(&format!("nodes --snapshot c.json --usage --group-by {INSTANCE_TYPE}")).ok().says("leaves out 1 node");
}

#[test]
fn groups_sum_to_the_total() {
    let sandbox = Sandbox::new();
    let report = sandbox.run("nodes --demo --group-by eks.amazonaws.com/capacityType -o json").ok().json();
    let figures =
        |row: &Value| json!([row["name"], row["nodes"], row["requests"]["cpu"], row["daemonSets"]["requests"]["cpu"]]);
    assert_eq!(figures(&report["items"][0]), json!(["ON_DEMAND", 10, 15_800, 5600]));
    assert_eq!(figures(&report["items"][1]), json!(["SPOT", 2, 13_120, 1120]));
    assert_eq!(figures(&report["total"]), json!(["TOTAL", 12, 28_920, 6720]));
    sandbox
        .run("nodes --demo --group-by zone")
        .ok()
        .says("<none>   12")
        .says("did you mean topology.kubernetes.io/zone?");
}

mod live {
    use super::super::{define_kind, user_with};
    use super::*;
    use crate::support::api::path_of;
    use crate::support::{Lab, eventually};

    #[test]
    fn requests_and_limits_equal_those_of_kubectl_describe() {
        let lab = Lab::new();
        lab.api.create(&node("a", "16", "64Gi"));
        lab.api.create(&json!({
            "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": lab.namespace},
            "handler": "vm", "overhead": {"podFixed": {"cpu": "17m", "memory": "3Mi"}},
        }));
        let init = container("setup", json!({"requests": {"cpu": "700m"}, "limits": {"memory": "300Mi"}}));
        let shapes = [
            ("plain", json!({})),
            ("sidecar-first", json!({"initContainers": [sidecar("33m"), init]})),
            ("sidecar-last", json!({"initContainers": [init, sidecar("33m")]})),
            ("overhead", json!({"runtimeClassName": lab.namespace, "initContainers": [sidecar("5m")]})),
            ("shrinking", json!({})),
            ("done", json!({})),
        ];
        let pods = shapes.map(|(name, spec)| lab.create(&pod(name, "a", "101m", "7Mi").with(json!({"spec": spec}))));
        eventually("the pods run", || lab.pods().iter().all(is_ready));
        let held = json!({"name": "app", "image": "i", "imageID": "", "resources": {"requests": {"cpu": "450m", "memory": "7Mi"}}});
        lab.api.patch(&format!("{}/status", path_of(&pods[4])), &json!({"status": {"containerStatuses": [held]}}));
        lab.api.patch(&format!("{}/status", path_of(&pods[5])), &json!({"status": {"phase": "Succeeded"}}));

        let ours = &lab.run("nodes -o json").ok().items()[0];
        let described = lab.kubectl("describe node a").ok().says("(5 in total)").stdout;
        let summary = described.split("Allocated resources").nth(1).unwrap();
        for (resource, unit, suffix) in [("cpu", 1, "m"), ("memory", 1 << 20, "Mi")] {
            let line = summary.lines().find(|line| line.trim_start().starts_with(resource)).unwrap();
            let words: Vec<&str> = line.split_whitespace().collect();
            let spelled = |field: &str| format!("{}{suffix}", ours[field][resource].as_i64().unwrap() / unit);
            assert_eq!([spelled("requests"), spelled("limits")], [words[1], words[3]], "{summary}");
        }
        assert_eq!([&ours["pods"], &ours["requests"]["cpu"]], [5, 101 + 733 + 700 + 123 + 450]);

        // kubectl 1.34 ignores pod-level resources; the scheduler does not.
        lab.create(&pod("whole", "a", "1m", "1Mi").with(json!({"spec": {"resources": {"requests": {"cpu": "2"}}}})));
        assert_eq!(lab.run("nodes a -o json").ok().items()[0]["requests"]["cpu"], 2107 + 2000);
    }

    #[test]
    fn a_user_of_one_namespace_sees_that_and_is_told_what_is_missing() {
        let lab = Lab::new();
        lab.api.create(&node("a", "1", "1Gi"));
        lab.create(&pod("mine", "a", "100m", "1Mi"));
        lab.create(&pod("theirs", "a", "500m", "1Mi").with(json!({"metadata": {"namespace": "default"}})));
        lab.run("nodes --as nobody").exits(2).says("cannot list resource \"pods\"").says("doctor");

        let rules = json!([{"verbs": ["list"], "apiGroups": ["", "apps"], "resources": ["pods", "deployments"]}]);
        let user = user_with(&lab, rules, json!([]));
        lab.run(&format!("snapshot s.json -n {} {user}", lab.namespace)).ok().says("you may not list nodes");
        for from in [user.as_str(), "--snapshot s.json"] {
            let run = lab.run(&format!("nodes -o json {from}")).ok().says("may not list nodes").says(&lab.namespace);
            let seen = &run.items()[0];
            assert_eq!(
                json!([seen["name"], seen["pods"], seen["requests"]["cpu"], seen["free"]]),
                json!(["a", 1, 100, {}])
            );
        }
        lab.run(&format!("containers {user}")).ok().says("mine");
        lab.run(&format!("workloads {user}")).ok().says("you may not list statefulsets").says("limitranges");
        lab.run(&format!("workloads -A {user}")).exits(2).says("in all namespaces");
    }

    #[test]
    fn usage_is_shown_where_the_metrics_api_is_served() {
        let lab = Lab::new();
        lab.api.create(&node("a", "1", "1Gi"));
        lab.run("nodes --usage").ok().says("metrics-server is not installed").never_says("USED");

        define_kind(&lab, "metrics.k8s.io/v1beta1", "NodeMetrics", "nodes", "Cluster");
        let metrics = json!({
            "apiVersion": "metrics.k8s.io/v1beta1", "kind": "NodeMetrics", "metadata": {"name": "a"},
            "usage": {"cpu": "249000001n", "memory": "524288Ki"},
        });
        lab.api.try_call("POST", "/apis/metrics.k8s.io/v1beta1/nodes", "application/json", &metrics).unwrap();
        lab.run("snapshot s.json").ok();
        for from in ["", "--snapshot s.json"] {
            lab.run(&format!("nodes --usage {from}")).ok().says("CPU-USED").says("250m(25%)").says("512Mi(50%)");
        }
        lab.api.delete("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodes.metrics.k8s.io");

        define_kind(&lab, "metrics.k8s.io/v1beta1", "PodMetrics", "pods", "Namespaced");
        lab.create(&crate::support::objects::pod("p", "a", "100m", "256Mi"));
        let metrics = json!({
            "apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": "p"},
            "containers": [{"name": "app", "usage": {"cpu": "250m", "memory": "128Mi"}}],
        });
        let path = format!("/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods", lab.namespace);
        lab.api.try_call("POST", &path, "application/json", &metrics).unwrap();
        lab.run("containers --usage").ok().says("250m(250%/-)").says("128Mi(50%/-)");
        lab.api.delete("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/pods.metrics.k8s.io");
    }
}
