//! When replicas count as skewed.

use std::collections::BTreeMap;

use super::*;
use crate::calc::rebalance::spread::{Spread, narrows};
use crate::calc::scheduler::Scheduler;
use crate::model::pod_spec::PodSpec;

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
    let eligibility = Scheduler::new(&snapshot, OPTIONS.version).unwrap().eligibility(&PodSpec::default());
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
        assert!(!spread.better_than(0)[2], "{case}");
    }
}
