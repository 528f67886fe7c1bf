//! Sizes from one read of the kubelets.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::fleet::{FLAT, Fleet, MI, node};
use crate::calc::agent::usage::kubelets::{Counters, choose_nodes};
use crate::calc::agent::usage::report::Cause::{Cache, PastPeak};
use crate::calc::agent::usage::report::Verdict;
use crate::fixtures;
use crate::model::node::Node;
use crate::model::pod::Pod;

const DAY: f64 = 86_400.0;

/// A pod on each node, which has run for this long.
fn add_pods(fleet: &mut Fleet, age: impl Fn(usize) -> Duration) {
    let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true});
    let containers = &fleet.daemon_set["spec"]["template"]["spec"]["containers"];
    let pod = |(index, node): (usize, &Node)| {
        fixtures::pod(json!({
            "metadata": {"name": format!("on-{}", node.name), "namespace": "ns", "ownerReferences": [owner]},
            "spec": {"nodeName": node.name, "containers": containers},
            "status": {"phase": "Running", "startTime": fleet.usage.window.end - age(index)},
        }))
    };
    fleet.pods = fleet.nodes.iter().enumerate().map(pod).collect();
}

/// Ten days at 40 millicores, with these MiB of working set, usage and peak.
fn counters([working_set, usage, peak]: [f64; 3]) -> Counters {
    let [working_set, usage, max_usage] = [working_set, usage, peak].map(|mebibytes| Some(mebibytes * MI));
    Counters { cpu_time: Some(0.04 * 10.0 * DAY), working_set, usage, max_usage, ..Counters::default() }
}

fn fleet(resources: &Value, counters: Counters) -> Fleet {
    let mut fleet = Fleet::new(FLAT).with_resources(resources.clone());
    add_pods(&mut fleet, |_| Duration::from_hours(240));
    fleet.read_kubelets(fleet.pods.clone().iter().map(|pod| (pod, counters)));
    fleet
}

fn sized(request: &str, limit: &str) -> Value {
    json!({"requests": {"cpu": "1", "memory": request}, "limits": {"memory": limit}})
}

#[test]
fn a_peak_is_covered_and_cache_is_not() {
    let with = |figures, cache: Option<f64>, active: Option<f64>| Counters {
        cache: cache.map(|mebibytes| mebibytes * MI),
        active_file: active.map(|mebibytes| mebibytes * MI),
        ..counters(figures)
    };
    for (case, resources, counters, expected, causes) in [
        ("a busy hour", sized("1Gi", "2Gi"), counters([100.0, 100.0, 130.0]), [77, 143, 2048], &[][..]),
        ("a start, from above", sized("1Gi", "2Gi"), counters([100.0, 100.0, 400.0]), [77, 485, 2048], &[PastPeak]),
        ("a start, from between", sized("300Mi", "2Gi"), counters([100.0, 100.0, 400.0]), [77, 300, 2048], &[PastPeak]),
        ("a start, from below", sized("64Mi", "420Mi"), counters([100.0, 100.0, 400.0]), [77, 165, 660], &[PastPeak]),
        (
            "cache",
            sized("1Gi", "2Gi"),
            with([500.0, 700.0, 700.0], Some(600.0), Some(400.0)),
            [77, 128, 2048],
            &[Cache],
        ),
        (
            "cache by the older series",
            sized("1Gi", "2Gi"),
            with([500.0, 700.0, 700.0], Some(600.0), None),
            [77, 128, 2048],
            &[Cache],
        ),
        (
            "cache that once reached the limit",
            sized("200Mi", "256Mi"),
            with([130.0, 130.0, 256.0], Some(30.0), Some(30.0)),
            [77, 128, 256],
            &[Cache],
        ),
        ("tmpfs", sized("16Mi", "2Gi"), with([50.0, 50.0, 52.0], Some(50.0), Some(0.0)), [77, 58, 2048], &[]),
        ("no peak is kept", sized("1Gi", "2Gi"), counters([100.0, 100.0, 0.0]), [77, 1024, 2048], &[]),
    ] {
        let fleet = fleet(&resources, counters);
        let result = fleet.recommend();
        assert_eq!((fleet.size("c8-0"), &result.summary.causes[..]), (expected, causes), "{case}");
        assert!(result.backtest.is_none(), "{case}");
    }
}

#[test]
fn without_the_exact_series_a_volume_in_memory_is_no_cache() {
    let mut fleet =
        fleet(&sized("16Mi", "2Gi"), Counters { cache: Some(90.0 * MI), ..counters([100.0, 100.0, 100.0]) });
    fleet.daemon_set["spec"]["template"]["spec"]["volumes"] = json!([{"name": "a", "emptyDir": {"medium": "Memory"}}]);
    assert_eq!(fleet.size("c8-0")[1], 110);
}

#[test]
fn a_limit_falls_or_is_added_only_where_every_peak_is_known() {
    let known = counters([100.0, 100.0, 120.0]);
    let cached = Counters { active_file: Some(300.0 * MI), ..counters([400.0, 400.0, 420.0]) };
    let no_peak = counters([100.0, 100.0, 0.0]);
    let unlimited = json!({"requests": {"cpu": "1", "memory": "1Gi"}});
    for (case, counters, unread, [lowered, added]) in [
        ("all is known", known, 0, [180, 180]),
        ("a pod was not read", known, 1, [2048, 0]),
        ("cache may hide a peak", cached, 0, [2048, 0]),
        ("no peak is kept", no_peak, 0, [2048, 0]),
    ] {
        for (resources, limit) in [(&sized("1Gi", "2Gi"), lowered), (&unlimited, added)] {
            let mut fleet = fleet(resources, counters);
            fleet.usage.containers.drain(..unread);
            (fleet.options.lowers_limits, fleet.options.adds_limits) = (true, true);
            assert_eq!(fleet.size("c8-0")[2], limit, "{case}");
        }
    }
}

#[test]
fn a_request_does_not_fall_on_nodes_that_no_other_can_stand_in_for() {
    let is_large = |pod: &Pod| pod.name.contains("c96");
    for (case, hours_on_large, read_on_large, expected) in [
        ("all are read", 240, 3, [77, 110]),
        ("one is read", 240, 1, [77, 110]),
        ("none is read", 240, 0, [1000, 1024]),
        ("they are young", 20, 3, [1000, 1024]),
    ] {
        let mut fleet = Fleet::new(FLAT).with_resources(sized("1Gi", "2Gi"));
        fleet.nodes.retain(|node| node.name.starts_with("c2-") || node.name.starts_with("c96-"));
        add_pods(&mut fleet, |index| Duration::from_hours(if index < 3 { 240 } else { hours_on_large }));
        let pods = fleet.pods.clone();
        fleet.read_kubelets(pods.iter().take(3 + read_on_large).map(|pod| {
            let hours = if is_large(pod) { hours_on_large } else { 240 };
            (pod, Counters { cpu_time: Some(0.04 * 3600.0 * hours as f64), ..counters([100.0; 3]) })
        }));
        assert_eq!([&fleet.size("c2-0")[..2], &fleet.size("c96-0")[..2]], [[77, 110], expected], "{case}");
        if expected[0] == 1000 {
            fleet.assert_warns("no node like c96-0");
        }
    }
}

#[test]
fn a_type_of_node_that_is_not_read_keeps_its_size_and_causes_no_split() {
    let mut fleet = fleet(&sized("1Gi", "2Gi"), counters([100.0; 3]));
    fleet.usage.containers.retain(|used| !used.node.starts_with("c8-"));
    assert_eq!((fleet.recommend().summary.group_by, fleet.size("c8-0")), (None, [1000, 1024, 2048]));
    fleet.assert_warns("no node like c8-0");
}

#[test]
fn a_restart_hides_neither_a_peak_nor_a_tmpfs() {
    let (own, sidecar) = (counters([1.0, 1.0, 3.0]), counters([20.0, 20.0, 25.0]));
    for (case, pod, expected) in [
        ("a tmpfs", [121.0, 121.0, 124.0], [101.0, 101.0, 104.0]),
        ("a peak", [21.0, 21.0, 170.0], [1.0, 1.0, 150.0]),
        ("a pod that was read earlier", [15.0, 15.0, 15.0], [1.0, 1.0, 3.0]),
    ] {
        assert_eq!(own.after_restart(&counters(pod), &[sidecar]), counters(expected), "{case}");
    }
}

#[test]
fn only_throttling_makes_a_cpu_limit_too_low_and_none_falls() {
    for (limit, throttled, verdict, expected) in [
        ("60m", 0.0, Verdict::Oversized, 60),
        ("60m", 0.4, Verdict::Starved, 180),
        ("4", 0.0, Verdict::Undersized, 4000),
    ] {
        let resources = json!({"requests": {"cpu": "60m", "memory": "1Gi"}, "limits": {"cpu": limit}});
        let throttling =
            Counters { cfs_periods: Some(1.0), throttled_periods: Some(throttled), ..counters([100.0; 3]) };
        let mut fleet = fleet(&resources, throttling);
        fleet.options.lowers_limits = true;
        let size = fleet.size_under(&fleet.config(), "c2-0");
        assert_eq!(
            (fleet.recommend().summary.verdict, size.cpu.limit),
            (verdict, Some(expected)),
            "{limit} {throttled}"
        );
    }
}

#[test]
fn the_age_of_the_containers_is_the_history() {
    for (minutes, min_hours, has_size) in
        [(3, 24.0, false), (3, 1.0 / 60.0, true), (20 * 60, 24.0, false), (24 * 60, 24.0, true)]
    {
        let mut fleet = Fleet::new(FLAT);
        add_pods(&mut fleet, |_| Duration::from_mins(minutes));
        fleet.read_kubelets(fleet.pods.clone().iter().map(|pod| (pod, counters([100.0; 3]))));
        fleet.options.min_hours = min_hours;
        let summary = fleet.recommend().summary;
        assert_eq!(summary.recommended.is_some(), has_size, "{minutes} minutes");
        assert!((summary.hours - minutes as f64 / 60.0).abs() < 0.02 * summary.hours.max(1.0), "{}", summary.hours);
    }
}

#[test]
fn a_large_cluster_is_sampled_by_group_and_the_oldest_pods_come_first() {
    for (large, expected) in [(490, [490, 3]), (2000, [250, 3])] {
        let mut fleet = Fleet::new(FLAT);
        fleet.nodes =
            (0..large).map(|number| node((2, 4), number)).chain((0..3).map(|number| node((96, 384), number))).collect();
        fleet.nodes.sort_by(|a, b| a.name.cmp(&b.name));
        add_pods(&mut fleet, |index| Duration::from_hours(index as u64));
        let chosen = choose_nodes(&[fleet.agent()], &fleet.nodes);
        let mut by_type = BTreeMap::<_, usize>::new();
        chosen.iter().for_each(|node| *by_type.entry(node.name.split('-').next()).or_default() += 1);
        assert_eq!(Vec::from_iter(by_type.into_values()), expected);
        assert_eq!([&*chosen[0].name, &*chosen[1].name], [&*fleet.nodes[large - 1].name, "c96-2"]);
    }
}
