//! Where the model expects a replacement to land, and the reason that it gives when that node is no better.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::objects::{With, node, pod, pod_template};

/// Returns the verdict for four replicas with `spec` on node `a`, in a cluster with the other objects.
fn with_spec(spec: Value, others: Vec<Value>) -> String {
    verdict(&[vec![in_zone("a", "1")], others, saved(&template("web").with(json!({"spec": spec})), &FOUR_ON_A)], "")
}

fn neighbour(spec: Value) -> Value {
    pod("db", "b", "10m", "20Mi").with(json!({"spec": spec}))
}

#[test]
fn filters_and_scores_decide() {
    let b = || in_zone("b", "2");
    let port = json!({"containers": [{"name": "app", "ports": [{"containerPort": 80, "hostPort": 80}]}]});
    let likes_a =
        json!([{"weight": 1, "preference": {"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["1"]}]}}]);
    let on_racks = json!([term("web", "rack").with(json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}))]);
    let unready = in_zone("c", "3").with(json!({"status": {"conditions": []}}));
    let cached = json!({"status": {"images": [{"names": ["registry.example/app:1"], "sizeBytes": 900_000_000}]}});
    for (spec, others, expected) in [
        (json!({}), vec![b(), in_zone("c", "1")], "a -> b"),
        (json!({}), vec![b(), in_zone("c", "2").with(cached)], "a -> c"),
        (json!({}), vec![b().with(json!({"spec": {"unschedulable": true}}))], "it has fewer than two usable nodes"),
        (json!({}), vec![b(), unready], "the scheduler might as well put it on c, which is cordoned or not Ready"),
        (json!({}), vec![b().with(json!({"status": {"allocatable": {"pods": "0"}}}))], "b is at its limit of pods"),
        (
            json!({}),
            vec![tainted("b", "PreferNoSchedule")],
            "the scheduler would put it back on a, because of PreferNoSchedule taints",
        ),
        (
            json!({"affinity": {"nodeAffinity": {PREFERRED: likes_a}}}),
            vec![b()],
            "the scheduler would put it back on a, because of preferred node affinity",
        ),
        (port.clone(), vec![b(), neighbour(port)], "b has host port 80 in use"),
        (json!({"topologySpreadConstraints": on_racks}), vec![b()], "b would break its spread over rack"),
        (
            json!({"affinity": {"podAffinity": {REQUIRED: [term("web", ZONE)]}}}),
            vec![b()],
            "b does not meet its pod affinity",
        ),
        (
            json!({}),
            vec![b(), neighbour(json!({"affinity": {"podAntiAffinity": {REQUIRED: [term("web", HOSTNAME)]}}}))],
            "b is ruled out by pod anti-affinity",
        ),
        (json!({"schedulerName": "volcano"}), vec![b()], "cannot predict the scheduler volcano"),
        (
            json!({"resourceClaims": [{"name": "gpu"}]}),
            vec![b()],
            "cannot predict where its resource claim gpu can be met",
        ),
        (
            json!({"schedulingGates": [{"name": "queue"}]}),
            vec![b()],
            "cannot predict what its scheduling gate queue will do",
        ),
    ] {
        assert_eq!(with_spec(spec, others), expected);
    }
}

#[test]
fn the_evicted_pod_holds_its_room_unless_it_has_no_grace_period() {
    let nodes = vec![node("a", "2", "4Gi"), tainted("b", "PreferNoSchedule")];
    for (seconds, expected) in
        [(30, "a -> b"), (0, "the scheduler would put it back on a, because of PreferNoSchedule taints")]
    {
        let template = template("web").with(json!({"spec": {"terminationGracePeriodSeconds": seconds}}));
        assert_eq!(verdict(&[nodes.clone(), saved(&template, &FOUR_ON_A)], ""), expected);
    }
}

#[test]
fn a_terminating_pod_may_stay_or_go() {
    let leaving = |node, cpu| {
        pod("old", node, cpu, "1Mi").with(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))
    };
    assert_eq!(with_spec(json!({}), vec![worker("b"), leaving("b", "4")]), "b has 0 CPU free and a replica needs 500m");
    assert!(with_spec(json!({}), vec![tainted("b", "PreferNoSchedule"), leaving("a", "2")]).ends_with("back on a"));
}

#[test]
fn an_injected_sidecar_counts_though_the_template_lacks_it() {
    let mut web = saved(&template("web"), &["a"; 2]);
    let sidecar = json!({"name": "proxy", "restartPolicy": "Always", "resources": {"requests": {"cpu": "250m"}}});
    for pod in &mut web[..2] {
        pod["spec"]["initContainers"] = json!([sidecar]);
    }
    let nodes = vec![worker("a"), node("b", "600m", "8Gi")];
    assert_eq!(verdict(&[nodes, web], ""), "b has 600m CPU free and a replica needs 750m");
}

#[test]
fn a_volume_limits_where_a_replica_can_go() {
    let claim = |mode| {
        let spec = json!({"accessModes": [mode], "volumeName": "pv"});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec})
    };
    let volume = |zones| json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "pv", "labels": {ZONE: zones}}});
    let terms = json!([{"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["a"]}]}]);
    let local = volume("1__2").with(json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}}));
    for (mut storage, expected) in [
        (vec![claim("ReadWriteMany"), volume("1__2")], "a -> b"),
        (vec![claim("ReadWriteMany"), volume("1")], "b cannot reach its volume"),
        (vec![claim("ReadWriteMany"), local], "b cannot reach its volume"),
        (vec![claim("ReadWriteOnce"), volume("1__2")], "its claim data attaches to one node at a time"),
        (vec![], "cannot predict its placement without the claim data and its volume"),
    ] {
        storage.push(in_zone("b", "2"));
        let spec = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
        assert_eq!(with_spec(spec, storage), expected);
    }
}

#[test]
fn a_namespace_selector_needs_the_namespaces() {
    let selecting = term("db", HOSTNAME).with(json!({"namespaceSelector": {"matchLabels": {"team": "data"}}}));
    let namespace =
        |team| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "far", "labels": {"team": team}}});
    for (mut others, expected) in [
        (vec![namespace("data")], "b is ruled out by pod anti-affinity"),
        (vec![namespace("web")], "a -> b"),
        (vec![], "cannot predict its pod affinity without the labels of the namespace far"),
    ] {
        others.extend([worker("b"), neighbour(json!({})).with(json!({"metadata": {"namespace": "far"}}))]);
        assert_eq!(with_spec(json!({"affinity": {"podAntiAffinity": {REQUIRED: [selecting]}}}), others), expected);
    }
}

#[test]
fn on_a_large_cluster_the_scheduler_may_not_see_the_one_empty_node() {
    for (size, is_moved) in [(100, true), (150, false)] {
        let names: Vec<_> = (0..size).map(|number| format!("n{number:03}")).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let on_nodes = [&names[1..], &names[1..2]].concat();
        let verdict = verdict(&[workers(&names), saved(&pod_template("web", "10m", "20Mi"), &on_nodes)], "");
        assert_eq!(verdict == "n001 -> n000", is_moved, "{verdict}");
    }
}
