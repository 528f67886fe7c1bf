//! What is trusted, what is kept, and what is never done unasked.

use serde_json::json;

use super::fleet::{FLAT, Fleet, Law, MI, PER_CORE, node};
use crate::calc::agent::usage::report::{Basis, Verdict};
use crate::model::usage::{ContainerUsage, NodePrices, PastNode, PerResource, Period};

#[test]
fn verdicts() {
    for (resources, verdict, reason) in [
        (json!({"requests": {"cpu": "45m", "memory": "110Mi"}}), Verdict::Fine, ""),
        (json!({"requests": {"cpu": "1", "memory": "110Mi"}}), Verdict::Oversized, "95% of its CPU is spare"),
        (json!({"requests": {"cpu": "1", "memory": "50Mi"}}), Verdict::Undersized, "memory above request on 18 nodes"),
        (json!({"requests": {"cpu": "1"}}), Verdict::Undersized, "no memory request on 18 nodes"),
        (json!({"requests": {"cpu": "10m", "memory": "1Gi"}}), Verdict::Undersized, "CPU above request on 18 nodes"),
        (json!({"limits": {"cpu": "1", "memory": "104Mi"}}), Verdict::Undersized, "near its memory limit on 18 nodes"),
        (json!({"limits": {"cpu": "40m", "memory": "1Gi"}}), Verdict::Starved, "throttled on 18 nodes"),
    ] {
        let mut fleet = Fleet::new(FLAT).with_resources(resources);
        fleet.usage.containers.iter_mut().for_each(|used| used.typical.memory = Some(80.0 * MI));
        let result = fleet.recommend();
        assert_eq!((result.summary.verdict, &*result.summary.reason), (verdict, reason));
        assert_eq!(
            (result.section.is_some(), result.summary.needs_action),
            (verdict != Verdict::Fine, verdict != Verdict::Fine)
        );
    }
}

#[test]
fn limits_are_lowered_or_added_only_when_asked() {
    let limited = json!({"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "1Gi"}});
    let guaranteed = json!({"limits": {"cpu": "1", "memory": "1Gi"}});
    for (resources, lowers, adds, expected) in [
        (json!({}), false, false, [44, 110, 0]),
        (json!({"limits": {"memory": "0"}}), true, false, [44, 110, 0]),
        (json!({}), false, true, [44, 110, 150]),
        (limited.clone(), false, false, [44, 110, 1024]),
        (limited, true, false, [44, 110, 150]),
        (guaranteed.clone(), false, false, [1000, 1024, 1024]),
        (guaranteed, true, false, [60, 125, 125]),
    ] {
        let mut fleet = Fleet::new(FLAT).with_resources(resources.clone());
        fleet
            .on("c2-0")
            .periods
            .fill(Period { seen: u32::MAX, high: PerResource { cpu: Some(40.0), memory: Some(100.0 * MI) } });
        (fleet.options.lowers_limits, fleet.options.adds_limits) = (lowers, adds);
        assert_eq!(fleet.size("c8-0"), expected, "{resources} {lowers} {adds}");
    }
}

#[test]
fn a_guaranteed_pod_stays_guaranteed_on_every_type_that_there_is_or_will_be() {
    for lowers_limits in [false, true] {
        let mut fleet = Fleet::new(PER_CORE).with_resources(json!({"limits": {"cpu": "300m", "memory": "400Mi"}}));
        fleet.options.lowers_limits = lowers_limits;
        let config = fleet.config();
        [(1, 2), (192, 768)].into_iter().for_each(|shape| fleet.add_node(node(shape, 0)));
        for size in fleet.nodes.iter().map(|node| fleet.size_under(&config, &node.name)) {
            assert_eq!((size.cpu.request, size.memory.request), (size.cpu.limit, size.memory.limit));
            assert!(size.cpu.limit.is_some() && (lowers_limits || size.memory.limit >= Some(400 << 20)));
        }
    }
}

#[test]
fn an_outlier_is_named_and_covered_by_the_limit_alone() {
    for (each, days, factor) in [(3, 1, 2.5), (3, 7, 4.0), (1, 1, 4.0)] {
        let mut fleet = Fleet::seeded(PER_CORE, each, 0).limited_to(1300);
        let usual = fleet.size("c32-0");
        fleet.on("c32-0").periods[..days].iter_mut().for_each(|period| period.high.memory = Some(420.0 * factor * MI));
        let [_, request, limit] = fleet.size("c32-0");
        assert!(request <= usual[1] && limit as f64 > 420.0 * factor, "{request} {limit}");
        fleet.assert_warns("on-c32-0 on c32-0 used");
    }
}

#[test]
fn a_few_spikes_or_kills_and_an_outlier_with_few_peers_set_no_size() {
    let spike = |used: &mut ContainerUsage| used.periods[2].high.memory = Some(1500.0 * MI);
    let kill = |used: &mut ContainerUsage| (used.oom_kills, used.killed_at) = (1, Some(2048.0 * MI));
    let always =
        |used: &mut ContainerUsage| used.periods.iter_mut().for_each(|day| day.high.memory = Some(1000.0 * MI));
    type Change<'a> = &'a dyn Fn(&mut ContainerUsage);
    let cases: [(usize, &[&str], Change); 3] =
        [(4, &["c8-0", "c8-1"], &spike), (4, &["c8-0", "c8-1"], &kill), (2, &["c32-0"], &always)];
    for (each, nodes, change) in cases {
        let mut fleet = Fleet::seeded(FLAT, each, 0).limited_to(2048);
        nodes.iter().for_each(|node| change(fleet.on(node)));
        assert!(fleet.size(nodes[0])[1] <= 110, "{nodes:?}");
        nodes.iter().for_each(|node| fleet.assert_warns(&format!("on-{node} on {node}")));
    }
}

#[test]
fn a_pod_that_does_set_its_group_s_size_alone_is_named() {
    let mut fleet = Fleet::seeded(PER_CORE, 2, 0);
    // With a second such pod, it is no leader.
    for node in ["c32-0", "c96-0"] {
        fleet.on(node).periods.iter_mut().for_each(|day| day.high.memory = Some(5000.0 * MI));
    }
    fleet.assert_warns("pod on-c96-0 on c96-0 sets its group's memory");
}

#[test]
fn a_busy_hour_does_not_set_the_cpu_and_a_busy_day_does() {
    for (in_window, expected) in [(38.0, 40..=44), (800.0, 880..=880)] {
        let mut fleet = Fleet::new(FLAT);
        for used in &mut fleet.usage.containers {
            (used.periods[2].high.cpu, used.cpu_in_window) = (Some(900.0), Some(in_window));
        }
        assert!(expected.contains(&fleet.size("c2-0")[0]));
    }
}

#[test]
fn kills_that_nothing_explains_end_on_the_largest_and_on_the_newest_nodes_too() {
    let steep: Law = |cores, _| (40.0, 60.0 + 60.0 * cores);
    let mut fleet = Fleet::new(steep).limited_to(200);
    fleet.add_node(node((64, 192), 0));
    for cores in [2, 8, 32, 64] {
        assert!(fleet.size(&format!("c{cores}-0"))[2] as f64 > steep(cores.into(), 0.0).1, "{cores}");
    }
    assert!(fleet.size("c2-0")[1] < 200);
}

#[test]
fn a_departed_node_of_unknown_size_sets_no_size() {
    let mut fleet = Fleet::new(FLAT);
    let periods = vec![Period { seen: u32::MAX, high: PerResource { cpu: Some(90.0), memory: Some(250.0 * MI) } }; 7];
    let departed = ContainerUsage { pod: "gone".into(), node: "gone".into(), periods, ..fleet.on("c2-0").clone() };
    fleet.usage.containers.push(departed);
    assert_eq!(fleet.size("c2-0"), Fleet::new(FLAT).size("c2-0"));
    fleet.assert_warns("1 departed node is not known");
}

#[test]
fn gaps_and_growth_are_named() {
    type Change<'a> = &'a dyn Fn(usize, &mut Period);
    let cases: [(Change, &str); 3] = [
        (
            &|day, period| period.high.cpu = period.high.cpu.filter(|_| day < 2),
            "history of CPU covers only 2 days of 7",
        ),
        (&|day, period| *period = if day < 3 { *period } else { Period::default() }, "ends over 4 days ago"),
        (&|day, period| period.high.memory = Some((100.0 + 8.0 * day as f64) * MI), "grew by 48%"),
    ];
    for (change, warning) in cases {
        let mut fleet = Fleet::new(FLAT);
        fleet
            .usage
            .containers
            .iter_mut()
            .flat_map(|used| used.periods.iter_mut().enumerate())
            .for_each(|(day, period)| change(day, period));
        fleet.assert_warns(warning);
    }
}

#[test]
fn a_previous_config_keeps_what_is_not_a_size_and_says_what_it_loses() {
    let mut fleet = Fleet::new(FLAT);
    fleet.set_previous(&json!({"version": 2, "exact": true, "skip": true}));
    assert_eq!((fleet.recommend().summary.verdict, &fleet.config()["skip"]), (Verdict::Skipped, &json!(true)));

    let section = json!({"skip": false, "via": "policy", "goMemLimit": "90%", "max": {"memory": "64Mi"}});
    fleet.set_previous(&json!({"version": 2, "exact": true, "skip": true, "agents": {"agent": section}}));
    let kept = ["skip", "via", "goMemLimit"];
    assert_eq!(kept.map(|key| fleet.config()["agents"]["agent"][key].clone()), kept.map(|key| section[key].clone()));
    fleet.assert_warns("have a `max`");
}

fn with_hours_of_history(mut fleet: Fleet, hours: u32) -> Fleet {
    for used in &mut fleet.usage.containers {
        used.periods[..6].fill(Period::default());
        used.periods[6].seen = (1 << hours) - 1;
    }
    fleet
}

#[test]
fn too_little_history_gives_no_number() {
    let result = with_hours_of_history(Fleet::new(PER_CORE), 6).recommend();
    assert_eq!(
        (result.summary.verdict, &*result.summary.reason),
        (Verdict::TooLittleData, "6 hours of history, needs 1 day")
    );
    assert!(result.summary.recommended.is_none() && result.section.is_none() && !result.summary.needs_action);
    assert!(result.containers[0].groups.iter().all(|group| group.memory.recommended_request.is_none()));
    with_hours_of_history(Fleet::new(PER_CORE), 24).assert_warns("covers only 1 day of 7 days");
}

#[test]
fn a_kill_counts_even_without_history_and_raises_only_the_memory() {
    let mut fleet = with_hours_of_history(Fleet::new(FLAT).limited_to(200), 1);
    (fleet.on("c2-0").oom_kills, fleet.on("c2-0").killed_at) = (1, Some(200.0 * MI));
    assert_eq!(fleet.recommend().summary.reason, "1 OOM kill on 1 node");
    assert_eq!(fleet.size("c2-0"), [2000, 330, 600]);
    fleet.assert_warns("is a guess");
}

#[test]
fn kills_under_a_limit_that_has_been_raised_since_raise_nothing_again() {
    let killed = Fleet::new(PER_CORE).limited_to(512);
    let [_, request, limit] = killed.size("c96-0");
    let resources =
        json!({"requests": {"cpu": "2", "memory": format!("{request}Mi")}, "limits": {"memory": format!("{limit}Mi")}});
    let raised = killed.with_resources(resources);
    assert_eq!(
        (raised.recommend().summary.verdict, &raised.size("c96-0")[1..]),
        (Verdict::Oversized, &[request, limit][..])
    );
}

#[test]
fn throttled_usage_is_only_a_lower_bound() {
    let mut fleet =
        Fleet::new(PER_CORE).with_resources(json!({"requests": {"cpu": "100m"}, "limits": {"cpu": "500m"}}));
    for period in fleet.usage.containers.iter_mut().flat_map(|used| &mut used.periods) {
        period.high.cpu = period.high.cpu.map(|cpu| cpu.min(490.0));
    }
    let size = fleet.size_under(&fleet.config(), "c96-0").cpu;
    assert!(size.request > Some(980) && size.limit > Some(1500), "{size:?}");
    assert_eq!(fleet.recommend().containers[0].groups[5].cpu.basis, Some(Basis::CutOff));
}

#[test]
fn nodes_that_each_lived_for_hours_make_a_history_together() {
    let mut fleet = Fleet::new(PER_CORE);
    for used in std::mem::take(&mut fleet.usage.containers) {
        for (day, half) in (0..7).flat_map(|day| [(day, 0xfff), (day, 0xfff000)]) {
            let name = format!("gone-{}-{day}-{half}", used.node);
            let mut periods = vec![Period::default(); 7];
            periods[day] = Period { seen: half, ..used.periods[day] };
            let instance_type = used.node.split('-').next().unwrap().to_owned();
            fleet.usage.past_nodes.push(PastNode { name: name.clone(), instance_type, ..PastNode::default() });
            fleet.usage.containers.push(ContainerUsage { pod: name.clone(), node: name, periods, ..used.clone() });
        }
    }
    assert_eq!(fleet.size("c96-0")[1], Fleet::new(PER_CORE).size("c96-0")[1]);
}

#[test]
fn a_previous_config_changes_only_where_it_is_no_longer_good() {
    let previous = Fleet::seeded(PER_CORE, 3, 1).limited_to(2000).config();
    for seed in 2..12 {
        let mut next_week = Fleet::seeded(PER_CORE, 3, seed).limited_to(2000);
        next_week.set_previous(&previous);
        assert_eq!((next_week.config(), next_week.recommend().summary.needs_action), (previous.clone(), false));

        for number in 0..3 {
            next_week.on(&format!("c8-{number}")).periods[3].high.memory = Some(250.0 * MI);
        }
        let config = next_week.config();
        let is_changed = |name: &&String| next_week.size_under(&config, name) != next_week.size_under(&previous, name);
        let changed: Vec<&String> = next_week.nodes.iter().map(|node| &node.name).filter(is_changed).collect();
        assert_eq!(changed, ["c8-0", "c8-1", "c8-2"]);
        assert!(next_week.recommend().summary.needs_action);
    }
}

#[test]
fn a_previous_config_keeps_its_skips_and_its_other_agents() {
    let mut fleet = Fleet::new(PER_CORE);
    let agents = json!({"ns/agent": {"skip": true}, "other": {"requests": {"cpu": "1"}}});
    fleet.set_previous(&json!({"version": 2, "exact": true, "agents": agents}));
    assert_eq!((fleet.recommend().summary.verdict, &fleet.config()["agents"]), (Verdict::Skipped, &agents));
}

#[test]
fn the_backtest_notices_usage_that_grew_at_the_end() {
    let mut fleet = Fleet::new(PER_CORE).limited_to(1300);
    assert_eq!(fleet.recommend().backtest.unwrap().above_request, PerResource::default());
    fleet.on("c96-0").periods[6].high.memory = Some(1400.0 * MI);
    let backtest = fleet.recommend().backtest.unwrap();
    assert_eq!((backtest.containers, backtest.above_request.memory, backtest.above_memory_limit), (18, 1, 1));
}

#[test]
fn a_flag_s_price_wins_over_the_store_s_and_that_over_the_default() {
    let mut fleet = Fleet::new(FLAT);
    fleet.options.prices.memory = Some(0.0);
    let freed_cores = (2000 - fleet.size("c2-0")[0]) as f64 / 1000.0;
    let hourly = PerResource { cpu: Some(1.0), memory: Some(1.0) };
    fleet.usage.prices.push(NodePrices { node: "c2-0".into(), hourly });
    let expected = -freed_cores * (1.0 + 17.0 * 0.031611) * 730.0;
    assert!((fleet.recommend().summary.monthly_cost_change.unwrap() - expected).abs() < 0.01);
}
