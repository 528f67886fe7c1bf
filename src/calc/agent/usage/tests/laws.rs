//! Whichever way usage grows with the node, the sizes cover it and waste little.

use serde_json::json;

use super::fleet::{FLAT, Fleet, Law, PER_CORE, SHAPES, node};
use crate::calc::agent::usage::report::Verdict;
use crate::model::resources::CPU;

const GROWING: [Law; 5] = [
    PER_CORE,
    |cores, gib| (15.0 + 3.0 * cores, 150.0 + 2.5 * gib),
    |cores, _| (45.0 * cores.sqrt(), 40.0 + 22.0 * cores.sqrt()),
    |cores, _| (5.0 * cores.powf(1.2), 60.0 + 3.0 * cores.powf(1.3)),
    |cores, _| (40.0, 80.0 + 60.0 * cores.ln()),
];

#[test]
fn sizes_cover_the_need_within_a_quarter() {
    for (index, law) in GROWING.into_iter().enumerate() {
        for seed in 0..8 {
            let mut fleet = Fleet::seeded(law, 1 + seed as usize % 4, seed);
            // A type between two measured ones has only just joined.
            fleet.add_node(node((64, 192), 0));
            let (config, summary) = (fleet.config(), fleet.recommend().summary);
            let (mut given, mut needed) = ([0.0; 2], [0.0; 2]);
            for node in &fleet.nodes {
                let (cores, gib) = (node.allocatable.amount(CPU) / 1000, node.allocatable.amount("memory") >> 30);
                let (need, size) = (law(cores as f64, gib as f64), fleet.size_under(&config, &node.name));
                let sizes = [size.cpu.request.unwrap() as f64, (size.memory.request.unwrap() >> 20) as f64];
                for (at, need) in [need.0, need.1].into_iter().enumerate() {
                    assert!(sizes[at] >= 0.97 * need, "law {index}, seed {seed}: {sizes:?} on {}", node.name);
                    (given[at], needed[at]) = (given[at] + sizes[at], needed[at] + need);
                }
            }
            assert!(given[0] < 1.25 * needed[0] && given[1] < 1.25 * needed[1], "law {index}, seed {seed}");
            // The report and the config say the same.
            assert_eq!(summary.recommended.unwrap().cpu as f64, given[0]);
        }
    }
}

#[test]
fn noise_is_no_reason_to_split() {
    for seed in 0..100 {
        let fleet = Fleet::seeded(FLAT, 1 + seed as usize % 5, seed);
        assert_eq!(fleet.config()["agents"]["agent"]["split"], false, "seed {seed}");
    }
}

#[test]
fn the_formula_serves_a_type_that_joins_later() {
    for (law, expected) in [(PER_CORE, "Mi/core"), (GROWING[1], "%")] {
        let mut fleet = Fleet::new(law).limited_to(1300);
        let (config, formula) = (fleet.config(), fleet.recommend().containers.remove(0).formula);
        assert!(formula.memory.unwrap().ends_with(expected));
        fleet.add_node(node((192, 768), 0));
        let (memory, need) = (fleet.size_under(&config, "c192-0").memory, law(192.0, 768.0).1);
        let [request, limit] = [memory.request, memory.limit].map(|bytes| (bytes.unwrap() >> 20) as f64);
        assert!((need..1.25 * need).contains(&request) && limit > 1.5 * need, "{request} and {limit} for {need}");
    }
}

#[test]
fn one_step_ends_the_kills() {
    for (index, law) in GROWING.into_iter().enumerate() {
        for limit in [256, 320] {
            let fleet = Fleet::new(law).limited_to(limit);
            let summary = fleet.recommend().summary;
            assert_eq!(summary.verdict, if summary.oom_kills > 0 { Verdict::Starved } else { Verdict::Undersized });
            for (cores, gib) in SHAPES {
                let ([_, _, given], need) = (fleet.size(&format!("c{cores}-0")), law(cores.into(), gib.into()).1);
                assert!(given as f64 >= need.max(limit.into()), "law {index}: {given} for {need}");
            }
        }
    }
}

#[test]
fn the_grouping_with_the_fewest_daemon_sets_wins_among_those_that_save_as_much() {
    let step: Law = |cores, _| if cores < 16.0 { (50.0, 100.0) } else { (500.0, 900.0) };
    let label = |law, key: &str, value: fn(i64) -> String| {
        let mut fleet = Fleet::new(law);
        fleet
            .nodes
            .iter_mut()
            .for_each(|node| drop(node.labels.insert(key.into(), value(node.allocatable.amount(CPU) / 1000))));
        let summary = fleet.recommend().summary;
        json!([summary.group_by, summary.bands])
    };
    let (pool, cpus) = ("karpenter.sh/nodepool", "karpenter.k8s.aws/instance-cpu");
    assert_eq!(label(step, pool, |cores| (cores < 16).to_string()), json!([pool, []]));
    assert_eq!(label(step, cpus, |cores| cores.to_string()), json!([cpus, [16]]));
    assert_eq!(
        label(PER_CORE, pool, |cores| (cores < 16).to_string()),
        json!(["node.kubernetes.io/instance-type", []])
    );
}

#[test]
fn usage_that_follows_the_pool_and_not_the_size_is_split_by_pool() {
    let mut fleet = Fleet::seeded(FLAT, 4, 0);
    for node in &mut fleet.nodes {
        node.labels.insert(
            "eks.amazonaws.com/nodegroup".into(),
            if node.name.ends_with(['0', '1']) { "edge" } else { "rest" }.into(),
        );
    }
    for used in fleet.usage.containers.iter_mut().filter(|used| used.node.ends_with(['0', '1'])) {
        used.periods.iter_mut().for_each(|period| period.high.cpu = period.high.cpu.map(|cpu| cpu * 8.0));
    }
    assert_eq!(fleet.recommend().summary.group_by.unwrap(), "eks.amazonaws.com/nodegroup");
    assert!(fleet.size("c2-0")[0] > 320 && fleet.size("c2-2")[0] < 50);
}
