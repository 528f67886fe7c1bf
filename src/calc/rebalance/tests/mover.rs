//! Which pod of a workload goes next, in the plan and during the run.

use super::*;
use crate::calc::rebalance::planner::{Next, recheck};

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
