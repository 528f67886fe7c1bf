//! The record that leaves a workload alone after a move went wrong.

use super::*;
use crate::calc::rebalance::cooldown;
use crate::model::selector::Labels;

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
