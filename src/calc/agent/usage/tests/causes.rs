//! Each cause, and what looks like it but is none.

use serde_json::json;

use super::fleet::{FLAT, Fleet, MI, PER_CORE, node};
use super::world::{Habits, World};
use crate::calc::agent::usage::causes::leak::find_rise;
use crate::calc::agent::usage::report::{Cause, Verdict};
use crate::model::image::Image;
use crate::model::object::decode;
use crate::model::usage::{CacheSeries, ContainerUsage, PerResource, Settled, Trace};

/// The working set is 500Mi under a limit of 512Mi, and the series says that 80Mi of it is no cache.
fn full_of_cache(series: CacheSeries) -> Fleet {
    let mut fleet = Fleet::new(FLAT).limited_to(512);
    fleet.usage.cache_series = Some(series);
    for used in &mut fleet.usage.containers {
        used.periods.iter_mut().for_each(|period| period.high.memory = Some(500.0 * MI));
        (used.without_cache, used.least_outside_rss) = (vec![Some(80.0 * MI); 7], Some(10.0 * MI));
    }
    fleet
}

#[test]
fn cache_is_left_out_only_where_the_series_can_tell_it() {
    type Change = fn(&mut Fleet);
    let tmpfs: Change = |fleet| {
        fleet.daemon_set["spec"]["template"]["spec"]["volumes"] =
            json!([{"name": "a", "emptyDir": {"medium": "Memory"}}])
    };
    let from_the_start: Change =
        |fleet| fleet.usage.containers.iter_mut().for_each(|used| used.least_outside_rss = Some(400.0 * MI));
    let stalled: Change = |fleet| fleet.usage.containers.iter_mut().for_each(|used| used.memory_stalled = Some(0.05));
    let cases: [(CacheSeries, Change, &[Cause], [i64; 2]); 10] = [
        (CacheSeries::ActiveFile, |fleet| fleet.on("c2-0").without_cache[4] = None, &[Cause::Cache], [106, 512]),
        (CacheSeries::Rss, |fleet| fleet.on("c2-0").suspected_kills = 1, &[Cause::FillsLimit], [512, 512]),
        (CacheSeries::ActiveFile, |_| {}, &[Cause::Cache], [106, 512]),
        (CacheSeries::ActiveFile, tmpfs, &[Cause::Cache], [106, 512]),
        (CacheSeries::ActiveFile, stalled, &[], [550, 750]),
        (CacheSeries::UsageAndCache, |_| {}, &[Cause::Cache], [106, 512]),
        (CacheSeries::UsageAndCache, tmpfs, &[Cause::FillsLimit], [512, 512]),
        (CacheSeries::Cache, |_| {}, &[Cause::Cache], [119, 512]),
        (CacheSeries::Rss, |_| {}, &[Cause::Cache], [120, 512]),
        (CacheSeries::Rss, from_the_start, &[Cause::FillsLimit], [512, 512]),
    ];
    for (index, (series, change, causes, memory)) in cases.into_iter().enumerate() {
        let mut fleet = full_of_cache(series);
        change(&mut fleet);
        assert_eq!(
            (&fleet.recommend().summary.causes[..], &fleet.size("c2-0")[1..]),
            (causes, &memory[..]),
            "case {index}"
        );
    }
}

#[test]
fn one_start_sets_the_limit_of_every_type_that_there_is_or_will_be() {
    let mut fleet = Fleet::new(PER_CORE).limited_to(8192);
    fleet.options.lowers_limits = true;
    let (usual, used) = (fleet.size("c2-0")[1], fleet.on("c2-0"));
    used.settled = vec![Settled { period: 3, high: used.periods[3].high, without_cache: None }];
    used.periods[3].high.memory = Some(480.0 * MI);
    let config = fleet.config();
    assert_eq!((fleet.size("c2-0")[1], fleet.recommend().summary.causes), (usual, vec![Cause::Startup]));
    fleet.add_node(node((192, 768), 0));
    for cores in [2, 32, 192] {
        let limit = fleet.size_under(&config, &format!("c{cores}-0")).memory.limit.unwrap() as f64 / MI;
        assert!(limit > 4.0 * PER_CORE(cores.into(), 0.0).1, "{limit} on {cores} cores");
    }
}

#[test]
fn a_leader_is_one_pod_at_a_time_that_is_always_above_its_peers() {
    type Leads = fn(&str, usize) -> bool;
    let (always, in_turn): (Leads, Leads) =
        (|node, _| node == "c8-0", |node, day| node == if day < 3 { "c8-0" } else { "c2-1" });
    let cases: [(Leads, f64, Option<f64>, &str, bool); 7] = [
        (always, 400.0, None, "", true),
        (always, 160.0, None, "", false),
        (always, 160.0, None, "--leader-elect", true),
        (in_turn, 160.0, None, "", true),
        (in_turn, 160.0, Some(90.0 * MI), "", false),
        (|node, day| node == "c8-0" && day == 2, 400.0, None, "", false),
        (|node, _| node.ends_with('0'), 400.0, None, "", false),
    ];
    for (index, (leads, memory, typical, argument, is_leader)) in cases.into_iter().enumerate() {
        let mut fleet = Fleet::new(FLAT).limited_to(180);
        fleet.daemon_set["spec"]["template"]["spec"]["containers"][0]["args"] = json!([argument]);
        for used in &mut fleet.usage.containers {
            let led = used.periods.iter_mut().enumerate().filter(|(day, _)| leads(&used.node, *day));
            led.for_each(|(_, period)| period.high.memory = Some(memory * MI));
            used.typical.memory = typical;
        }
        assert_eq!(fleet.recommend().summary.causes == [Cause::Leader], is_leader, "case {index}");
        let [_, request, limit] = fleet.size("c96-2");
        assert!(!is_leader || request <= 110 && limit as f64 > memory * 1.15, "case {index}: {request} {limit}");
    }
}

/// The pods were replaced so many hours ago, and the new image uses this multiple of what the old one did.
fn upgraded(hours: usize, factor: f64) -> Fleet {
    let mut fleet = Fleet::new(FLAT)
        .with_resources(json!({"requests": {"cpu": "250m", "memory": "300Mi"}, "limits": {"memory": "1Gi"}}));
    for mut old in std::mem::take(&mut fleet.usage.containers) {
        let mut new = ContainerUsage { pod: format!("new-{}", old.node), image: "a:2".into(), ..old.clone() };
        for (ago, (old, new)) in old.periods.iter_mut().zip(&mut new.periods).rev().enumerate() {
            new.seen = (1 << hours.saturating_sub(ago * 24).min(24)) - 1;
            new.high = PerResource::from_fn(|resource| {
                old.high.get(resource).filter(|_| new.seen != 0).map(|high| high * factor)
            });
            old.seen &= !new.seen;
            old.high = if old.seen == 0 { PerResource::default() } else { old.high };
        }
        fleet.usage.containers.extend([ContainerUsage { image: "a:1".into(), ..old }, new]);
    }
    fleet.daemon_set["spec"]["template"]["spec"]["containers"][0]["image"] = "a:2".into();
    fleet.options.lowers_limits = true;
    fleet
}

#[test]
fn the_version_that_runs_now_decides_once_it_has_a_history() {
    for (hours, factor, verdict, causes, size) in [
        (72, 0.4, Verdict::Oversized, &[Cause::Upgrade][..], [18, 44, 150]),
        (72, 2.0, Verdict::Oversized, &[Cause::Upgrade], [88, 219, 300]),
        (72, 1.0, Verdict::Oversized, &[], [44, 110, 150]),
        (6, 0.4, Verdict::TooLittleData, &[Cause::Upgrade], [250, 300, 1024]),
        (6, 4.0, Verdict::Undersized, &[Cause::Upgrade], [250, 440, 1024]),
    ] {
        let (fleet, case) = (upgraded(hours, factor), format!("{hours} hours at {factor}"));
        let summary = fleet.recommend().summary;
        assert_eq!((summary.verdict, &summary.causes[..]), (verdict, causes), "{case}");
        let given = fleet.size("c8-0");
        assert!(given.iter().zip(size).all(|(given, expected)| given.abs_diff(expected) <= 5), "{case}: {given:?}");
    }
}

#[test]
fn an_image_is_the_same_in_any_registry() {
    for (text, expected) in [
        ("docker.io/library/agent:1.2", Some(("agent", "1.2"))),
        ("mirror.example:5000/agent:1.2@sha256:ab", Some(("agent", "1.2"))),
        ("mirror.example:5000/agent@sha256:ab", Some(("agent", ""))),
        ("sha256:ab", None),
        ("", None),
    ] {
        assert_eq!(Image::parse(text).map(|image| (image.name, image.tag)), expected);
    }
}

#[test]
fn a_leak_is_a_rise_that_does_not_level_off() {
    type Memory = fn(f64) -> f64;
    let cases: [(&str, Memory, bool, Option<f64>); 8] = [
        ("steady growth", |hour| 100.0 + hour, false, Some(1.0)),
        ("growth up to a kill", |hour| 60.0 + 8.0 * (hour % 40.0), true, Some(8.0)),
        (
            "growth after a peak at the start",
            |hour| if hour % 40.0 == 0.0 { 300.0 } else { 60.0 + 8.0 * (hour % 40.0) },
            true,
            Some(8.0),
        ),
        ("a daily flush", |hour| 60.0 + 8.0 * (hour % 24.0), false, None),
        ("a warm-up", |hour| 100.0 + 4.0 * hour.min(60.0), false, None),
        ("a daily wave", |hour| 100.0 + 30.0 * (hour / 24.0 * std::f64::consts::TAU).sin(), true, None),
        (
            "one climb to a kill",
            |hour| if (50.0..62.0).contains(&hour) { 30.0 * hour - 1400.0 } else { 100.0 },
            true,
            None,
        ),
        ("kills within minutes", |hour| 400.0 + 37.0 * (hour * 7.0 % 4.0), true, None),
    ];
    for (case, memory, has_restarted, per_hour) in cases {
        let trace = Trace { step_seconds: 3600, memory: (0..168).map(|hour| memory(hour.into()) * MI).collect() };
        assert_eq!(find_rise(&trace, has_restarted).map(|rise| (rise.per_hour / MI).round()), per_hour, "{case}");
    }
}

#[test]
fn a_leak_is_told_with_its_rate_and_its_next_kill() {
    let mut world = World::new(FLAT, 384, Habits { leak: 190.0, ..Habits::default() }, None, 0);
    world.run_a_week();
    let result = world.fleet.recommend();
    assert_eq!((result.summary.verdict, result.summary.oom_kills), (Verdict::Leaking, world.kills));
    let evidence = &result.findings[0].evidence;
    let rate: f64 = evidence.split("about ").nth(1).unwrap().split("Mi a day").next().unwrap().parse().unwrap();
    assert!((170.0..210.0).contains(&rate) && evidence.contains("the next kill is due"), "{evidence}");
}

#[test]
fn a_slow_leak_does_not_explain_a_crash_loop_or_a_burst() {
    for (kills, keeps_its_trace) in [(600, false), (1, true)] {
        let mut world = World::new(FLAT, 1024, Habits { leak: 40.0, ..Habits::default() }, None, 0);
        world.run_a_week();
        let used = world.fleet.usage.containers.last_mut().unwrap();
        (used.oom_kills, used.killed_at, used.periods[6].high.memory) = (kills, Some(1024.0 * MI), Some(1000.0 * MI));
        used.trace.take_if(|_| !keeps_its_trace);
        let node = used.node.clone();
        assert_eq!(world.fleet.recommend().summary.verdict, Verdict::Starved);
        assert!(world.fleet.size(&node)[2] > 1024);
    }
}

#[test]
fn a_full_heap_gets_a_higher_limit_only_where_it_is_killed() {
    let mut fleet = Fleet::new(FLAT).limited_to(105);
    fleet.daemon_set["spec"]["template"]["spec"]["containers"][0]["env"] =
        json!([{"name": "GOMEMLIMIT", "value": "hunter2"}]);
    for node in ["c96-0", "c96-1"] {
        (fleet.on(node).oom_kills, fleet.on(node).killed_at) = (9, Some(105.0 * MI));
    }
    let result = fleet.recommend();
    let remedy = result.findings[0].remedy.as_deref().unwrap();
    assert!(
        result.summary.causes == [Cause::FillsLimit] && remedy.contains("GOMEMLIMIT") && !remedy.contains("hunter2")
    );
    assert!(fleet.size("c32-0")[2] == 105 && fleet.size("c96-2")[2] == 210, "{:?}", fleet.config());

    // Usage that follows the node is near the limit on the largest only, and would be killed there next.
    let fleet = Fleet::new(PER_CORE).limited_to(1100);
    assert!(fleet.recommend().summary.causes.is_empty() && fleet.size("c96-0")[2] > 1500);
}

#[test]
fn a_cpu_limit_falls_only_if_throttling_is_ruled_out() {
    for (limit, throttled, falls) in
        [(200, Some(0.4), false), (200, Some(0.0), true), (200, None, false), (1000, None, true)]
    {
        let mut fleet = Fleet::new(FLAT)
            .with_resources(json!({"requests": {"cpu": "100m"}, "limits": {"cpu": format!("{limit}m")}}));
        fleet.options.lowers_limits = true;
        fleet.usage.containers.iter_mut().for_each(|used| used.throttled = throttled);
        assert_eq!(fleet.size_under(&fleet.config(), "c2-0").cpu.limit < Some(limit), falls, "{limit} {throttled:?}");
    }
}

#[test]
fn every_size_is_within_the_limit_ranges_also_on_a_later_type() {
    for mut rule in
        [json!({"min": {"cpu": "50m"}, "max": {"memory": "1Gi"}}), json!({"maxLimitRequestRatio": {"memory": "2"}})]
    {
        let mut fleet = Fleet::new(PER_CORE).limited_to(1000);
        rule["type"] = "Container".into();
        fleet.limit_ranges = vec![decode(&json!({"spec": {"limits": [rule]}})).unwrap()];
        let config = fleet.config();
        [(1, 2), (192, 768)].into_iter().for_each(|shape| fleet.add_node(node(shape, 0)));
        for size in fleet.nodes.iter().map(|node| fleet.size_under(&config, &node.name)) {
            let [request, limit] = [size.memory.request, size.memory.limit].map(Option::unwrap);
            let is_within = if rule["min"].is_object() {
                size.cpu.request >= Some(50) && limit <= 1 << 30
            } else {
                limit <= 2 * request
            };
            assert!(is_within && request <= limit, "{rule}: {size:?}");
        }
    }
}
