//! Which pods may not be evicted, because of what they are or because of a disruption budget.

use super::*;
use crate::calc::rebalance::budgets::Budgets;
use crate::calc::rebalance::protection;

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
