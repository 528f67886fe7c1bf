use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::budgets::Budgets;
use super::options::Options;
use super::plan::{Move, WorkloadPlan};
use super::planner::{Next, plan, recheck};
use super::protection::{self, Allowed};
use super::spread::{Spread, narrows};
use super::workload::{counted_by, workloads};
use super::{cooldown, replacement};
use crate::calc::scheduler::Scheduler;
use crate::fixtures;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::pod_spec::PodSpec;
use crate::model::query::Query;
use crate::model::selector::Labels;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};

/// 2026-01-01T12:00:00Z.
const NOW: Timestamp = Timestamp::constant(1_767_268_800, 0);
const NONE: Allowed = Allowed { critical: false, local_storage: false, opted_out: false };
const OPTIONS: Options =
    Options { rate: 1.0, max_evictions: None, allowed: NONE, ignore_cooldown: false, report_even: false, now: NOW };

fn merged(mut object: Value, changes: Value) -> Value {
    json_patch::merge(&mut object, &changes);
    object
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn owned_by(kind: &str, name: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": true});
    json!({"metadata": {"ownerReferences": [owner]}})
}

fn container(name: &str, cpu: &str) -> Value {
    json!({"name": name, "resources": {"requests": {"cpu": cpu}}})
}

/// Returns a node with four cores for each letter of `names`.
fn nodes(names: &str) -> Vec<Node> {
    names.chars().map(|name| fixtures::node(&name.to_string(), "4", "8Gi", json!({}))).collect()
}

/// Returns the nodes `a` and `b`, with `changes` merged into `b`.
fn a_and_b(changes: Value) -> Vec<Node> {
    vec![fixtures::node("a", "4", "8Gi", json!({})), fixtures::node("b", "4", "8Gi", changes)]
}

/// Returns a ReplicaSet, then a Ready pod on the node named by each letter of `placement`.
/// The pods are `NAME-1`, `NAME-2` and so on, from oldest to newest.
fn replicas(name: &str, placement: &str) -> Vec<Value> {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container("app", "100m")]}});
    let mut objects = vec![json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet",
        "metadata": {"namespace": "shop", "name": name, "uid": name},
        "spec": {"replicas": placement.len(), "selector": {"matchLabels": {"app": name}}, "template": template},
    })];
    for (number, node) in (1..).zip(placement.chars()) {
        let (pod, created) = (format!("{name}-{number}"), format!("2026-01-01T00:00:{number:02}Z"));
        let identity = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": "shop", "name": pod, "uid": pod, "creationTimestamp": created},
            "spec": {"nodeName": node},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        objects.push(merged(merged(template.clone(), identity), owned_by("ReplicaSet", name)));
    }
    objects
}

/// Merges `changes` into one of the [`replicas`]: the ReplicaSet at index 0, or the pod with that number.
fn changed(mut objects: Vec<Value>, index: usize, changes: Value) -> Vec<Value> {
    json_patch::merge(&mut objects[index], &changes);
    objects
}

fn web(placement: &str) -> Vec<Value> {
    replicas("web", placement)
}

fn deployment(name: &str, changes: Value) -> Value {
    let metadata = json!({"namespace": "shop", "name": name});
    merged(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}), changes)
}

fn budget(name: &str, allowed: i32, changes: Value) -> Value {
    let budget = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"namespace": "shop", "name": name},
        "spec": {"selector": {"matchLabels": {"app": "web"}}}, "status": {"disruptionsAllowed": allowed},
    });
    merged(budget, changes)
}

fn snapshot(nodes: Vec<Node>, objects: &[Value]) -> Snapshot {
    let queries = [kind::POD, kind::REPLICA_SET, kind::DEPLOYMENT, kind::DISRUPTION_BUDGET].map(Query::all);
    let mut builder = SnapshotBuilder::default();
    builder.add_nodes(nodes);
    for object in objects {
        builder.add_if_wanted(object, &queries).unwrap();
    }
    builder.finish()
}

fn plans(snapshot: &Snapshot, options: &Options) -> Vec<WorkloadPlan> {
    plan(snapshot, &workloads(snapshot).unwrap(), options).unwrap()
}

fn described(planned: &Move) -> String {
    format!("{} {}>{}", planned.pod, planned.from, planned.targets.join("|"))
}

/// Returns each workload's moves as `POD FROM>TARGET|TARGET`, followed by the reason why it has no more.
fn outcome(snapshot: &Snapshot, options: &Options) -> String {
    let mut parts = Vec::new();
    for plan in plans(snapshot, options) {
        parts.extend(plan.moves.iter().map(described));
        parts.extend(plan.reason.map(|reason| format!("{}: {reason}", plan.name)));
    }
    parts.join(", ")
}

/// Returns the reason of a failed check, or `ok`.
fn verdict(result: Result<(), String>) -> String {
    result.err().unwrap_or("ok".into())
}

#[test]
fn the_planner_shares_out_the_evictions() {
    let both = || [replicas("api", "aaa"), web("aaaaaa")].concat();
    for (case, objects, options, expected) in [
        ("an even workload is left out", web("aabc"), OPTIONS, ""),
        (
            "unless it is asked for",
            web("aabc"),
            Options { report_even: true, ..OPTIONS },
            "web: it is already as even as it can be",
        ),
        ("it stops once it is even", web("aaa"), OPTIONS, "web-3 a>b|c, web-2 a>c"),
        (
            "the rate caps a workload",
            web("aaaa"),
            Options { rate: 0.25, ..OPTIONS },
            "web-4 a>b|c, web: --rate allows 1 eviction a run",
        ),
        (
            "the most skewed workload goes first",
            both(),
            Options { max_evictions: Some(1), ..OPTIONS },
            "api: --max-evictions 1 is reached, web-6 a>b|c, web: --max-evictions 1 is reached",
        ),
        (
            "of two equally skewed, the first goes first",
            [replicas("api", "aa"), web("aa")].concat(),
            Options { max_evictions: Some(1), ..OPTIONS },
            "api-2 a>b|c, web: --max-evictions 1 is reached",
        ),
        (
            "a later workload sees the earlier moves",
            [replicas("api", "aa"), web("aa")].concat(),
            OPTIONS,
            "api-2 a>b|c, web-2 a>c",
        ),
    ] {
        assert_eq!(outcome(&snapshot(nodes("abc"), &objects), &options), expected, "{case}");
    }
}

#[test]
fn a_plan_counts_the_replicas_before_and_after() {
    let plan = plans(&snapshot(nodes("abc"), &web("aaaa")), &Options { rate: 0.25, ..OPTIONS }).remove(0);
    assert_eq!(json!([plan.before, plan.after]), json!([{"a": 4}, {"a": 3, "b": 1}]));
    assert_eq!((plan.replicas, plan.usable_nodes, plan.empty_nodes), (4, 3, [2, 1]));
}

#[test]
fn the_rate_rounds_down_but_allows_one_eviction() {
    for (case, rate, replicas, expected) in [
        ("a whole share", 0.25, 8, 2),
        ("rounded down", 0.25, 11, 2),
        ("at least one", 0.01, 2, 1),
        ("a product that is inexact in floating point", 0.29, 100, 29),
    ] {
        assert_eq!(Options { rate, ..OPTIONS }.allowance(replicas), expected, "{case}");
    }
}

#[test]
fn the_mover_picks_a_pod_or_says_why_it_cannot() {
    let keep = || annotated("karpenter.sh/do-not-disrupt", "true");
    let avoided = json!({"spec": {"taints": [{"key": "spot", "effect": "PreferNoSchedule"}]}});
    let until_tomorrow = r#"{"version": 1, "until": "2026-01-02T00:00:00Z", "reason": "it failed"}"#;
    for (case, nodes, objects, expected) in [
        ("the newest pod goes", nodes("ab"), web("aa"), "web-2 a>b"),
        ("the fullest node gives first", nodes("abc"), web("aabbb"), "web-5 b>c"),
        ("of equally full nodes, the one with older pods gives", nodes("abc"), web("bbaa"), "web-2 b>c"),
        ("a protected pod is passed over", nodes("ab"), changed(web("aa"), 2, keep()), "web-1 a>b"),
        (
            "all pods are protected",
            nodes("ab"),
            changed(changed(web("aa"), 1, keep()), 2, keep()),
            "web: its pods opt out with karpenter.sh/do-not-disrupt (--allow opted-out)",
        ),
        (
            "a spent budget",
            nodes("ab"),
            [web("aa"), vec![budget("strict", 0, json!({}))]].concat(),
            "web: the disruption budget strict allows no eviction",
        ),
        (
            "a cooldown",
            nodes("ab"),
            changed(web("aa"), 0, annotated("kubectl-nodeagent/rebalance-cooldown", until_tomorrow)),
            "web: in cooldown until 2026-01-02 00:00 UTC (--ignore-cooldown): it failed",
        ),
        (
            "the other node is cordoned",
            a_and_b(json!({"spec": {"unschedulable": true}})),
            web("aa"),
            "web: it has fewer than two usable nodes",
        ),
        (
            "the other node is too small",
            a_and_b(json!({"status": {"allocatable": {"cpu": "50m"}}})),
            web("aa"),
            "web: b has 50m CPU free and a replica needs 100m",
        ),
        (
            "the scheduler prefers the full node",
            a_and_b(avoided),
            web("aa"),
            "web: the scheduler would put it back on a, because of PreferNoSchedule taints",
        ),
    ] {
        assert_eq!(outcome(&snapshot(nodes, &objects), &OPTIONS), expected, "{case}");
    }
}

#[test]
fn a_recheck_evicts_only_planned_pods_that_still_help() {
    let full = json!({"status": {"allocatable": {"pods": "0"}}});
    let unready = json!({"status": {"conditions": []}});
    for (case, nodes, objects, planned, expected) in [
        ("nothing has changed", nodes("ab"), web("aaa"), "web-3", "evict web-3 a>b"),
        ("a newer pod was not planned", nodes("ab"), web("aaa"), "web-1", "evict web-1 a>b"),
        ("a tie goes to the first planned pod", nodes("abc"), web("aabb"), "web-4 web-2", "evict web-4 b>c"),
        (
            "budgets are left to the server",
            nodes("ab"),
            [web("aa"), vec![budget("strict", 0, json!({}))]].concat(),
            "web-2",
            "evict web-2 a>b",
        ),
        ("the target has filled up", a_and_b(full), web("aa"), "web-2", "no gain: b is at its limit of pods"),
        (
            "the planned pod is gone",
            nodes("ab"),
            web("aa"),
            "web-9",
            "stop: its fullest nodes have no replica left that may go",
        ),
        ("it has become even", nodes("ab"), web("ab"), "web-2", "stop: it is already as even as it can be"),
        (
            "a replica is not Ready",
            nodes("ab"),
            changed(web("aa"), 1, unready),
            "web-2",
            "stop: it is short of replicas: 1 of 2 are Ready",
        ),
    ] {
        let snapshot = snapshot(nodes, &objects);
        let to_move = |pod: &str| Move {
            pod: pod.into(),
            uid: pod.into(),
            from: String::new(),
            targets: Vec::new(),
            target_count: 0,
        };
        let planned: Vec<Move> = planned.split(' ').map(to_move).collect();
        let next = match recheck(&snapshot, &workloads(&snapshot).unwrap()[0], &planned, &OPTIONS).unwrap() {
            Next::Evict(next) => format!("evict {}", described(&next)),
            Next::NoGain(reason) => format!("no gain: {reason}"),
            Next::Stop(reason) => format!("stop: {reason}"),
        };
        assert_eq!(next, expected, "{case}");
    }
}

#[test]
fn a_protection_holds_until_its_own_flag_lifts_it() {
    let all = Allowed { critical: true, local_storage: true, opted_out: true };
    let priority = |priority: i32| json!({"spec": {"priority": priority}});
    let scratch = |changes| merged(json!({"spec": {"volumes": [{"name": "tmp", "emptyDir": {}}]}}), changes);
    let safe_volumes = |names| annotated("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", names);
    let started_an_hour_ago = |duration| {
        merged(
            annotated("karpenter.sh/do-not-disrupt", duration),
            json!({"status": {"startTime": "2026-01-01T11:00:00Z"}}),
        )
    };
    let critical = "its pods are critical (--allow critical)";
    let local = "its volume tmp is local storage (--allow local-storage)";
    for (case, pod, allowed, expected) in [
        ("a plain pod", json!({}), NONE, "ok"),
        ("a static pod", annotated("kubernetes.io/config.source", "file"), all, "it has static pods"),
        ("a pod from the API", annotated("kubernetes.io/config.source", "api"), NONE, "ok"),
        ("a DaemonSet's pod", owned_by("DaemonSet", "logs"), all, "its pods also belong to a DaemonSet"),
        ("just below critical", priority(1_999_999_999), NONE, "ok"),
        ("critical", priority(2_000_000_000), Allowed { critical: false, ..all }, critical),
        ("critical and allowed", priority(2_000_000_000), Allowed { critical: true, ..NONE }, "ok"),
        ("local storage", scratch(json!({})), Allowed { local_storage: false, ..all }, local),
        ("local storage and allowed", scratch(json!({})), Allowed { local_storage: true, ..NONE }, "ok"),
        ("a volume that is listed as safe", scratch(safe_volumes("cache, tmp")), NONE, "ok"),
        ("another volume is listed as safe", scratch(safe_volumes("cache")), NONE, local),
        (
            "a duration that still runs",
            started_an_hour_ago("61m"),
            Allowed { opted_out: false, ..all },
            "its pods opt out with karpenter.sh/do-not-disrupt (--allow opted-out)",
        ),
        ("a duration that is over", started_an_hour_ago("60m"), NONE, "ok"),
        ("opted out and allowed", started_an_hour_ago("true"), Allowed { opted_out: true, ..NONE }, "ok"),
    ] {
        assert_eq!(verdict(protection::check(&fixtures::pod(pod), &nodes("a")[0], allowed, NOW)), expected, "{case}");
    }
}

#[test]
fn a_node_can_opt_out_for_its_pods() {
    for (case, value, opted_out, expected) in [
        ("opted out", "true", false, "a opts out with karpenter.sh/do-not-disrupt (--allow opted-out)"),
        ("opted out and allowed", "true", true, "ok"),
        ("another value", "false", false, "ok"),
    ] {
        let node = fixtures::node("a", "4", "8Gi", annotated("karpenter.sh/do-not-disrupt", value));
        let result = protection::check(&fixtures::pod(json!({})), &node, Allowed { opted_out, ..NONE }, NOW);
        assert_eq!(verdict(result), expected, "{case}");
    }
}

#[test]
fn budgets_decide_as_the_eviction_api_would() {
    let spent = |changes| vec![budget("pdb", 0, changes)];
    let no_eviction = "the disruption budget pdb allows no eviction";
    for (case, budgets, expected) in [
        ("no budget", vec![], "ok"),
        ("one disruption left", vec![budget("pdb", 1, json!({}))], "ok"),
        ("none left", spent(json!({})), no_eviction),
        ("another namespace", spent(json!({"metadata": {"namespace": "other"}})), "ok"),
        ("other labels", spent(json!({"spec": {"selector": {"matchLabels": {"app": "api"}}}})), "ok"),
        ("no selector selects nothing", spent(json!({"spec": {"selector": null}})), "ok"),
        (
            "an empty selector selects everything",
            spent(json!({"spec": {"selector": {"matchLabels": null}}})),
            no_eviction,
        ),
        (
            "a stale status",
            vec![budget("pdb", 1, json!({"metadata": {"generation": 1}}))],
            "the disruption budget pdb has not been evaluated yet",
        ),
        (
            "two budgets",
            vec![budget("x", 1, json!({})), budget("y", 1, json!({}))],
            "two disruption budgets, x and y, select it; Kubernetes evicts no such pod",
        ),
    ] {
        let snapshot = snapshot(Vec::new(), &[web("a"), budgets].concat());
        assert_eq!(verdict(Budgets::new(&snapshot).unwrap().check(&snapshot.pods[0])), expected, "{case}");
    }
}

#[test]
fn a_cooldown_holds_until_it_expires_or_is_ignored() {
    let until = |time: &str| format!(r#"{{"version": 1, "until": "2026-01-01T{time}Z", "reason": "it failed"}}"#);
    let holds = "in cooldown until 2026-01-01 12:01 UTC (--ignore-cooldown): it failed";
    for (case, suffix, text, ignored, expected) in [
        ("running", "", until("12:01:00"), false, holds),
        ("under a numbered key", "-2", until("12:01:00"), false, holds),
        ("ends just now", "", until("12:00:00"), false, "ok"),
        ("ignored", "", until("12:01:00"), true, "ok"),
        (
            "broken",
            "",
            "soon".into(),
            false,
            "its annotation kubectl-nodeagent/rebalance-cooldown cannot be read; remove it",
        ),
        ("broken and ignored", "", "soon".into(), true, "ok"),
        (
            "a later format cannot be ignored",
            "",
            r#"{"version": 2}"#.into(),
            true,
            "its cooldown is in format 2; upgrade kubectl-nodeagent to read it",
        ),
    ] {
        let annotations = Labels::from([(format!("kubectl-nodeagent/rebalance-cooldown{suffix}"), text)]);
        assert_eq!(verdict(cooldown::check(&annotations, NOW, ignored)), expected, "{case}");
    }
}

#[test]
fn a_cooldown_avoids_the_keys_that_the_deployment_overwrites() {
    let [first, second, third] = ["", "-2", "-3"].map(|suffix| format!("kubectl-nodeagent/rebalance-cooldown{suffix}"));
    for (case, inherited, expected) in [
        ("none is inherited", vec![], &first),
        ("the first is inherited", vec![first.clone()], &second),
        ("two are inherited", vec![first.clone(), second.clone()], &third),
        ("only a later one is inherited", vec![second.clone()], &first),
    ] {
        assert_eq!(cooldown::key(&inherited), *expected, "{case}");
    }
}

#[test]
fn a_move_narrows_only_a_gap_of_two_or_more() {
    for (case, source, target, expected) in
        [("a gap of two", 2, 0, true), ("a swap", 2, 1, false), ("no gap", 2, 2, false), ("uphill", 1, 3, false)]
    {
        assert_eq!(narrows(source, target), expected, "{case}");
    }
}

#[test]
fn a_spread_looks_for_room_only_on_usable_nodes() {
    let cordoned = fixtures::node("c", "4", "8Gi", json!({"spec": {"unschedulable": true}}));
    let snapshot = snapshot([nodes("ab"), vec![cordoned]].concat(), &[]);
    let eligibility = Scheduler::new(&snapshot).unwrap().eligibility(&PodSpec::default());
    // The expected values are the fullest count, the emptiest count, the number of empty nodes and whether it is skewed.
    for (case, on_a_b_c, expected) in [
        ("no replicas", [0, 0, 0], (0, 0, 2, false)),
        ("one empty node", [2, 0, 0], (2, 0, 1, true)),
        ("an empty cordoned node is no room", [3, 2, 0], (3, 2, 0, false)),
        ("a full cordoned node is a source", [1, 1, 3], (3, 1, 0, true)),
    ] {
        let counts: BTreeMap<_, _> = on_a_b_c.into_iter().enumerate().filter(|(_, count)| *count > 0).collect();
        let spread = Spread { counts, eligibility: eligibility.clone() };
        assert_eq!((spread.fullest(), spread.emptiest(), spread.empty_nodes(), spread.is_skewed()), expected, "{case}");
        assert!(!spread.is_better(0, 2), "{case}");
    }
}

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
