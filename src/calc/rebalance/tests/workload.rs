//! A workload's replicas, when it is steady, and the pod that it would create next.

use super::*;
use crate::calc::rebalance::replacement;
use crate::calc::rebalance::workload::counted_by;

#[test]
fn a_replacement_is_the_template_as_admission_would_change_it() {
    let containers = |containers: Value| json!({"spec": {"containers": containers}});
    let selected = || json!({"spec": {"nodeSelector": {"pool": "blue"}}});
    let of_deployment = changed(web("aa"), 0, owned_by("Deployment", "web"));
    // The expected values are the millicores that the replacement requests, and whether it has a node selector.
    for (case, objects, expected) in [
        ("no pods", web(""), (100, false)),
        (
            "an injected container",
            changed(web("aa"), 2, containers(json!([container("app", "100m"), container("proxy", "50m")]))),
            (150, false),
        ),
        (
            "only the newest pod counts",
            changed(web("aa"), 1, containers(json!([container("app", "900m")]))),
            (100, false),
        ),
        (
            "a larger request on the pod",
            changed(web("aa"), 2, containers(json!([container("app", "300m")]))),
            (300, false),
        ),
        (
            "a smaller request on the pod",
            changed(web("aa"), 2, containers(json!([container("app", "10m")]))),
            (100, false),
        ),
        ("overhead", changed(web("aa"), 2, json!({"spec": {"overhead": {"cpu": "5m"}}})), (105, false)),
        ("a bare ReplicaSet follows its template", changed(web("aa"), 2, selected()), (100, false)),
        ("a Deployment follows its pod", changed(of_deployment, 2, selected()), (100, true)),
    ] {
        let snapshot = snapshot(Vec::new(), &objects);
        let spec = replacement::spec(&workloads(&snapshot).unwrap()[0]);
        assert_eq!((spec.effective().requests.amount("cpu"), !spec.node_selector.is_empty()), expected, "{case}");
    }
}

#[test]
fn a_replica_set_counts_only_its_living_pods() {
    for (case, changes, expected) in [
        ("running", json!({}), Some("web")),
        ("terminating", json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}), None),
        ("finished", json!({"status": {"phase": "Failed"}}), None),
        ("of another kind of owner", owned_by("StatefulSet", "web"), None),
    ] {
        assert_eq!(counted_by(&fixtures::pod(merged(owned_by("ReplicaSet", "web"), changes))), expected, "{case}");
    }
}

#[test]
fn a_workload_is_moved_only_while_it_is_steady() {
    let revision = |name, placement| changed(replicas(name, placement), 0, owned_by("Deployment", "web"));
    let with_deployment = |changes| [revision("new", "aa"), vec![deployment("web", changes)]].concat();
    let ready_for_a_minute = |min_ready_seconds: i32| {
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T11:59:00Z"});
        let objects = changed(web("aa"), 1, json!({"status": {"conditions": [ready]}}));
        changed(objects, 0, json!({"spec": {"minReadySeconds": min_ready_seconds}}))
    };
    let deleted = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    for (case, objects, expected) in [
        ("steady", web("aa"), "ReplicaSet web: ok"),
        ("being deleted", changed(web("aa"), 0, deleted.clone()), "ReplicaSet web: it is being deleted"),
        ("one replica", web("a"), "ReplicaSet web: it has fewer than two replicas"),
        (
            "a terminating pod",
            changed(web("aa"), 1, deleted),
            "ReplicaSet web: it is short of replicas: 1 of 2 are Ready",
        ),
        (
            "a pod too many",
            changed(web("aaa"), 0, json!({"spec": {"replicas": 2}})),
            "ReplicaSet web: it is scaling down",
        ),
        ("Ready for long enough", ready_for_a_minute(60), "ReplicaSet web: ok"),
        (
            "Ready too briefly",
            ready_for_a_minute(61),
            "ReplicaSet web: a replica has not yet been Ready for its minReadySeconds of 61",
        ),
        ("an empty old revision", [revision("new", "aa"), revision("old", "")].concat(), "Deployment web: ok"),
        (
            "two running revisions",
            [revision("new", "aa"), revision("old", "a")].concat(),
            "Deployment web: it is in mid-rollout",
        ),
        (
            "an unobserved generation",
            with_deployment(json!({"metadata": {"generation": 1}})),
            "Deployment web: it is in mid-rollout",
        ),
        (
            "replicas that are not updated",
            with_deployment(json!({"status": {"replicas": 2, "updatedReplicas": 1}})),
            "Deployment web: it is in mid-rollout",
        ),
    ] {
        let snapshot = snapshot(Vec::new(), &objects);
        let [workload] = &workloads(&snapshot).unwrap()[..] else { panic!("{case}: not one workload") };
        let result = workload.check_steady().and_then(|()| workload.check_available(NOW));
        assert_eq!(format!("{} {}: {}", workload.kind(), workload.name(), verdict(result)), expected, "{case}");
    }
}
