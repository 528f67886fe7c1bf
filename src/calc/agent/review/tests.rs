use serde_json::{Value, json};

use super::*;
use crate::model::object::decode;

fn spec(resources: Value) -> PodSpec {
    decode(&json!({"containers": [{"name": "app", "resources": resources}, {"name": "probe"}]})).unwrap()
}

fn review(before: Value, after: Value) -> Review {
    let (before, after) = (Some(spec(before)), spec(after));
    let transitions = vec![Transition { group: "big".into(), nodes: 3, before, after, ..Transition::default() }];
    Review {
        agent: "csi".into(),
        namespace: "ops".into(),
        sized: ["app".into()].into(),
        transitions,
        ..Review::default()
    }
}

#[test]
fn each_surprise_has_its_warning_and_an_ordinary_change_has_none() {
    let requests = |cpu: &str, memory: &str| json!({"requests": {"cpu": cpu, "memory": memory}});
    let cpu_limit = |cpu: &str| json!({"requests": {"cpu": "100m"}, "limits": {"cpu": cpu}});
    for (before, after, expected) in [
        (requests("100m", "128Mi"), requests("150m", "200Mi"), None),
        (requests("10m", "20Mi"), requests("30m", "60Mi"), None),
        (requests("10m", "40Mi"), requests("570m", "40Mi"), Some("CPU 30m -> 1.7 (x57), memory 120Mi (as now)")),
        (json!({}), requests("10m", "10Mi"), Some("from BestEffort to Burstable on 3 nodes")),
        (cpu_limit("1"), cpu_limit("2"), None),
        (cpu_limit("1"), cpu_limit("200m"), Some("On big, that of app goes from 1 to 200m")),
        (cpu_limit("0"), cpu_limit("200m"), Some("from none to 200m")),
        (cpu_limit("1"), cpu_limit("0"), None),
    ] {
        let warnings = review(before, after).warnings(false);
        match expected {
            None => assert_eq!(warnings, [""; 0]),
            Some(part) => {
                assert!(
                    matches!(&warnings[..], [one] if one.starts_with("csi: ") && one.contains(part)),
                    "{warnings:?}"
                )
            }
        }
    }
}

#[test]
fn a_lower_memory_limit_is_pointed_out() {
    let limit = |memory: &str| json!({"limits": {"memory": memory}});
    assert!(review(limit("256Mi"), limit("180Mi")).lower_memory_limit().unwrap().contains("from 256Mi to 180Mi"));
    assert_eq!(review(limit("256Mi"), limit("1Gi")).lower_memory_limit(), None);
}

#[test]
fn keep_is_advised_only_if_it_holds_the_running_limit() {
    let limit = |memory: &str| json!({"requests": {"memory": "10Mi"}, "limits": {"memory": memory}});
    let manifest = |memory: &str| Some(KeepSource::manifest(&spec(limit(memory))));
    for (keep_source, running, is_advised) in [
        (manifest("1Gi"), "1Gi", true),
        (manifest("2Gi"), "1Gi", true),
        (manifest("0"), "1Gi", true),
        (manifest("200Mi"), "1Gi", false),
        (manifest("200Mi"), "0", false),
        (Some(KeepSource::RunningPod), "1Gi", true),
        (None, "1Gi", false),
    ] {
        let review = Review { keep_source, ..review(limit(running), limit("500Mi")) };
        let warning = review.lower_memory_limit().unwrap();
        assert_eq!(warning.contains("memory=keep"), is_advised, "{:?}: {warning}", review.keep_source);
    }
}

#[test]
fn the_containers_that_are_not_sized_are_named() {
    let described = review(json!({}), json!({})).describe_containers();
    assert_eq!(described.as_deref(), Some("Sized: app. Not sized: probe (see --container)."));
}

#[test]
fn growth_is_a_percentage_until_it_doubles() {
    for (after, expected) in [(75, "-25%"), (130, "+30%"), (250, "x2.5"), (5700, "x57")] {
        assert_eq!(growth(100, after), expected);
    }
}
