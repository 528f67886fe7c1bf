//! Which workloads are moved, how far, and how the plan is shown.

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::Sandbox;
use crate::support::objects::{With, node, pod, pod_template, workload};

fn move_counts(objects: &[Vec<Value>], arguments: &str) -> Vec<usize> {
    let items = offline(objects, &format!("-o json {arguments}")).ok().items();
    items.iter().map(|item| item["moves"].as_array().unwrap().len()).collect()
}

#[test]
fn the_demo_shows_the_spread_and_each_move() {
    insta::assert_snapshot!(Sandbox::new().run("rebalance --demo"), @r"
    deployment/web in demo: 8 replicas, 12 usable nodes
      before  ██··········  fullest 4, emptiest 0
      after   ▆▆▂▂········  fullest 3, emptiest 0
      evict   web-7c9f6d5b8-45381   general-1 → general-3
      evict   web-7c9f6d5b8-6cc5d   general-2 → batch-1
      no more: --rate allows 2 evictions a run
    --- stderr
    No live cluster: this only shows the plan.

    2 evictions in 1 workload; 2 workloads already even.
    --- exit 0
    ");
}

#[test]
fn the_plan_as_data_names_every_tied_target() {
    let run = offline(&[workers(&["a", "b", "c"]), saved(&template("web"), &["a", "a"])], "-o json --exit-code");
    let expected = json!({
        "namespace": "default", "kind": "ReplicaSet", "name": "web", "replicaSet": "web", "replicas": 2, "usableNodes": 3,
        "before": {"a": 2}, "after": {"a": 1, "b": 1}, "reason": null, "rejected": null,
        "moves": [{"pod": "web-0", "from": "a", "targets": ["b", "c"], "targetCount": 2}],
    });
    assert_eq!(run.exits(1).items(), [expected]);
}

#[test]
fn an_even_spread_is_not_touched() {
    let control_plane = ["x", "y", "z"].map(|name| tainted(name, "NoSchedule")).to_vec();
    for (nodes, on_nodes) in [
        (workers(&["a", "b", "c"]), ["a", "b", "c"].repeat(4)),
        (workers(&["a", "b", "c", "d"]), vec!["a", "a", "b", "b", "c", "d"]),
    ] {
        let run = offline(&[control_plane.clone(), nodes, saved(&template("web"), &on_nodes)], "--exit-code");
        assert_eq!(run.ok().says("Nothing to evict; 1 workload already even.").stdout, "");
    }
}

#[test]
fn a_full_node_is_named_with_what_it_lacks() {
    let cluster = [workers(&["a", "b"]), vec![pod("filler", "b", "3900m", "1Gi")], saved(&template("web"), &["a"; 3])];
    insta::assert_snapshot!(offline(&cluster, "").ok().stdout, @r"
    replicaset/web in default: 3 replicas, 2 usable nodes
      now     █·  fullest 3, emptiest 0
      left alone: b has 100m CPU free and a replica needs 500m
    ");
}

#[test]
fn budgets_count_as_they_would_in_a_real_run() {
    let unseen = budget("new", "web", 1).with(json!({"metadata": {"generation": 1}}));
    for (budgets, expected) in [
        (vec![budget("strict", "web", 0)], "the disruption budget strict allows no eviction"),
        (vec![budget("other", "api", 0)], "a -> b"),
        (vec![budget("far", "web", 0).with(json!({"metadata": {"namespace": "far"}}))], "a -> b"),
        (vec![budget("none", "web", 0).with(json!({"spec": {"selector": null}}))], "a -> b"),
        (vec![unseen], "the disruption budget new has not been evaluated yet"),
        (
            vec![budget("one", "web", 1), budget("two", "web", 1)],
            "two disruption budgets, one and two, select it; Kubernetes evicts no such pod",
        ),
    ] {
        assert_eq!(verdict(&[workers(&["a", "b"]), saved(&template("web"), &FOUR_ON_A), budgets], ""), expected);
    }
    let recovering = [workers(&["a", "b"]), saved(&template("web"), &FOUR_ON_A), vec![budget("web", "web", 1)]];
    assert_eq!(move_counts(&recovering, "--rate 1"), [2]);
}

#[test]
fn one_name_in_two_namespaces_is_two_workloads() {
    let elsewhere = |object: Value| object.with(json!({"metadata": {"namespace": "other"}}));
    let other = saved(&template("web"), &["b", "b"]).into_iter().map(elsewhere).collect();
    let cluster = [workers(&["a", "b"]), saved(&template("web"), &["a", "a"]), other];
    let items = offline(&cluster, "-A -o json").ok().items();
    let found: Vec<_> = items.iter().map(|item| json!([item["namespace"], item["before"], item["after"]])).collect();
    assert_eq!(found, [json!(["default", {"a": 2}, {"a": 1, "b": 1}]), json!(["other", {"b": 2}, {"a": 1, "b": 1}])]);
    assert_eq!(move_counts(&cluster, "-n other"), [1]);
}

#[test]
fn the_caps_and_the_selector_bound_a_run() {
    let small = |app| pod_template(app, "10m", "20Mi");
    let cluster = [workers(&["a", "b", "c"]), saved(&small("api"), &["a"; 3]), saved(&small("web"), &["a"; 12])];
    for (arguments, expected) in [
        ("", vec![1, 3]),
        ("--rate 50%", vec![1, 6]),
        ("--rate 1", vec![2, 8]),
        ("--max-evictions 2", vec![0, 2]),
        ("--max-evictions 0", vec![0, 0]),
        ("-l app=web", vec![3]),
    ] {
        assert_eq!(move_counts(&cluster, arguments), expected, "{arguments}");
    }
}

#[test]
fn workloads_share_scarce_room() {
    let avoided = node("a", "32", "64Gi").with(json!({"spec": tainted("a", "PreferNoSchedule")["spec"]}));
    let nodes = vec![avoided, node("b", "2", "64Gi")];
    let cluster = [nodes, saved(&template("api"), &["a"; 10]), saved(&template("web"), &["a"; 10])];
    assert_eq!(move_counts(&cluster, "--rate 1"), [2, 2]);
}

#[test]
fn an_unsteady_workload_is_left_alone() {
    let unready = json!({"status": {"conditions": []}});
    let cooldown = |text: &str| json!({"metadata": {"annotations": {COOLDOWN: text}}});
    let until = |time| cooldown(&json!({"version": 1, "until": time, "reason": "it went wrong"}).to_string());
    let (pod, replica_set) = (0, 4);
    for (index, change, arguments, expected) in [
        (pod, unready, "", "it is short of replicas: 3 of 4 are Ready"),
        (replica_set, json!({"spec": {"replicas": 1}}), "", "it has fewer than two replicas"),
        (replica_set, json!({"spec": {"replicas": 3}}), "", "it is scaling down"),
        (
            replica_set,
            json!({"spec": {"template": {"spec": {"nodeName": "a"}}}}),
            "",
            "it has fewer than two usable nodes",
        ),
        (
            replica_set,
            until("2999-01-01T00:00:00Z"),
            "",
            "in cooldown until 2999-01-01 00:00 UTC (--ignore-cooldown): it went wrong",
        ),
        (replica_set, until("2999-01-01T00:00:00Z"), "--ignore-cooldown", "a -> b"),
        (replica_set, until("2020-01-01T00:00:00Z"), "", "a -> b"),
        (
            replica_set,
            cooldown(r#"{"version":2}"#),
            "--ignore-cooldown",
            "its cooldown is in format 2; upgrade kubectl-nodeagent to read it",
        ),
        (
            replica_set,
            cooldown("soon"),
            "",
            "its annotation kubectl-nodeagent/rebalance-cooldown cannot be read; remove it",
        ),
    ] {
        let mut web = saved(&template("web"), &FOUR_ON_A);
        web[index] = web[index].take().with(change);
        assert_eq!(verdict(&[workers(&["a", "b"]), web], arguments), expected);
    }
}

#[test]
fn a_deployment_in_mid_rollout_is_left_alone() {
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": true});
    let owned = |object: Value| object.with(json!({"metadata": {"ownerReferences": [owner]}}));
    for (observed, updated, old_replicas, expected) in [
        (2, 4, 0, "a -> b"),
        (1, 4, 0, "it is in mid-rollout"),
        (2, 0, 0, "it is in mid-rollout"),
        (2, 4, 1, "it is in mid-rollout"),
    ] {
        let mut web = saved(&template("web"), &FOUR_ON_A);
        web[4] = owned(web[4].take());
        web.push(owned(
            workload("ReplicaSet", "old", template("web")).with(json!({"spec": {"replicas": old_replicas}})),
        ));
        let status = json!({"observedGeneration": observed, "replicas": 4, "updatedReplicas": updated});
        web.push(
            workload("Deployment", "web", template("web"))
                .with(json!({"metadata": {"generation": 2}, "status": status})),
        );
        assert_eq!(verdict(&[workers(&["a", "b"]), web], ""), expected, "{observed} {updated} {old_replicas}");
    }
}

#[test]
fn long_names_wrap_within_eighty_columns() {
    let [a, b, c] = [1, 2, 3].map(|number| format!("ip-10-0-100-10{number}.eu-west-1.compute.internal"));
    let web = saved(&template("kube-prometheus-stack-kube-state-metrics"), &[a.as_str(); 2]);
    for (others, expected) in [
        (workers(&[&b]), b.as_str()),
        (workers(&[&b, &c]), "or 1 other"),
        (vec![tainted(&b, "PreferNoSchedule")], "PreferNoSchedule"),
    ] {
        let run = offline(&[workers(&[&a]), others, web.clone()], "").ok().says(expected);
        assert!(run.stdout.lines().all(|line| line.chars().count() <= 80), "{run}");
    }
}

#[test]
fn of_equally_full_nodes_the_one_filled_lately_is_spared() {
    for (late, expected) in [(0, "b -> c"), (2, "a -> c")] {
        let mut web = saved(&template("web"), &["a", "a", "b", "b"]);
        for (index, pod) in web[..4].iter_mut().enumerate() {
            let year = if index == late { 2021 } else { 2020 };
            pod["metadata"]["creationTimestamp"] = format!("{year}-01-01T00:00:00Z").into();
        }
        assert_eq!(verdict(&[workers(&["a", "b", "c"]), web], ""), expected);
    }
}

#[test]
fn a_replica_counts_only_after_min_ready_seconds() {
    for (seconds, expected) in
        [(60, "a -> b"), (2_000_000_000, "a replica has not yet been Ready for its minReadySeconds of 2000000000")]
    {
        let mut web = saved(&template("web"), &FOUR_ON_A);
        web[0]["status"]["conditions"][0]["lastTransitionTime"] = "2020-01-01T00:00:00Z".into();
        web[4]["spec"]["minReadySeconds"] = seconds.into();
        assert_eq!(verdict(&[workers(&["a", "b"]), web], ""), expected);
    }
}

#[test]
fn a_snapshot_of_one_namespace_gets_a_warning() {
    let (nodes, web) = (workers(&["a", "b"]), saved(&template("web"), &FOUR_ON_A));
    offline(&[nodes.clone(), web.clone()], "").ok().says("less room");
    let system = pod("dns", "a", "10m", "20Mi").with(json!({"metadata": {"namespace": "kube-system"}}));
    offline(&[nodes, web, vec![system]], "").ok().never_says("less room");
}

#[test]
fn a_dump_without_disruption_budgets_gets_a_warning() {
    let warning = "holds no disruption budgets";
    let (nodes, web) = (workers(&["a", "b"]), saved(&template("web"), &FOUR_ON_A));
    offline(&[nodes.clone(), web.clone()], "").ok().says(warning);
    offline(&[nodes, web, vec![budget("other", "api", 1)]], "").ok().never_says(warning);
    // Our own snapshot has asked for budgets, so it shows that there are none.
    let header = json!({"annotations": {"kubectl-nodeagent/snapshot-version": "1"}});
    let in_default = |object: Value| object.with(json!({"metadata": {"namespace": "default"}}));
    let items = [workers(&["a", "b"]), saved(&template("web"), &FOUR_ON_A).into_iter().map(in_default).collect()];
    let sandbox = Sandbox::new();
    let list = json!({"apiVersion": "v1", "kind": "List", "metadata": header, "items": items.concat()});
    sandbox.write("saved.json", list.to_string());
    sandbox.run("rebalance --snapshot saved.json").ok().says("1 eviction").never_says(warning);
}

#[test]
fn bad_input_is_refused_with_the_fix() {
    for (arguments, expected) in [
        ("--rate 0", "like 0.25 or 25%"),
        ("--rate 25", "like 0.25 or 25%"),
        ("--rate NaN", "like 0.25 or 25%"),
        ("--timeout 0", "like 30s or 5m"),
        ("--allow everything", "local-storage"),
        ("daemonset/log-shipper", "name a deployment/NAME or a replicaset/NAME"),
        ("deploy/webb", "did you mean deployment/web?"),
        ("web -n other", "there is no deployment/web in the namespace other"),
        ("web -A", "cannot be used with"),
    ] {
        Sandbox::new().run(&format!("rebalance --demo {arguments}")).exits(2).says(expected);
    }
    let web = saved(&template("web"), &FOUR_ON_A);
    offline(std::slice::from_ref(&web), "").exits(2).says("there are no nodes");
    offline(&[workers(&["a", "b"]), web[..4].to_vec()], "").exits(2).says("but no ReplicaSets");
}
