use serde_json::{Value, json};

use super::amount::Allocatable;
use super::edit::{GroupEdit, NamedAmount};
use super::file::ConfigFile;
use super::input::RulesInput;
use super::resolved::{ContainerNames, Rules};
use super::size::{self, MEBIBYTE, PodToSize, Size};
use crate::calc::agent::installed::record::{Journal, PolicyRecord, Record, Stored};
use crate::model::object::decode;
use crate::model::pod_spec::PodSpec;

const NODE: Allocatable = Allocatable { cpu: 8000, memory: 10_000 * MEBIBYTE, pods: 110 };

fn names() -> ContainerNames {
    ContainerNames { default: "main".into(), all: vec!["main".into(), "side".into()] }
}

/// The sizes of a pod whose two containers each have `10m/40Mi -/256Mi`.
fn sizes_on(node: Allocatable, rules: &Rules, group: Option<&str>) -> Vec<Size> {
    let resources = json!({"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"memory": "256Mi"}});
    let containers = ["main", "side"].map(|name| json!({"name": name, "resources": resources}));
    let spec: PodSpec = decode(&json!({"containers": containers})).unwrap();
    size::sizes(rules, Some(PodToSize { spec: &spec, names: &names() }), group, &node, "").unwrap()
}

fn text(sizes: &[Size]) -> String {
    let text =
        |size: &Size| format!("{} {} {}", size.container, size.resources.requests.pair(), size.resources.limits.pair());
    sizes.iter().map(text).collect::<Vec<_>>().join(", ")
}

fn sizes(rules: &Rules, group: &str) -> String {
    text(&sizes_on(NODE, rules, Some(group)))
}

fn parse(config: Value) -> Rules {
    Rules::with_preset(&config).unwrap()
}

fn with_flags(stored: &Rules, flags: Value) -> Rules {
    RulesInput::from_flags(&flags).for_agent("ns", "agent", Some(stored.clone())).unwrap()
}

/// Sets a memory limit, and returns the rules as a later run reads them.
fn set_limit(stored: Option<Rules>, group: Option<&str>, container: &str, mebibytes: i64) -> Rules {
    let amounts = vec![NamedAmount { field: "limits", resource: "memory", amount: Some(mebibytes * MEBIBYTE) }];
    let groups = group.map(|group| vec![group.to_owned()]);
    let edit = GroupEdit { groups: groups.as_deref(), containers: vec![container.into()], amounts };
    let rules = edit.apply_to(stored, &names()).unwrap();
    assert_eq!(edit.apply_to(Some(rules.clone()), &names()).unwrap(), rules);
    with_flags(&decode(&json!(rules)).unwrap(), json!({}))
}

#[test]
fn in_one_group_only_the_named_amount_changes_whatever_the_rules_say() {
    for (stored, container, mebibytes, in_big, elsewhere) in [
        (None, "main", 512, "main 10m/40Mi -/512Mi", "main 10m/40Mi -/256Mi"),
        (Some(json!({})), "main", 8192, "main 160m/200Mi -/8Gi", "main 160m/200Mi -/500Mi"),
        (Some(json!({"max": {"memory": "keep"}})), "main", 512, "main 160m/40Mi -/512Mi", "main 160m/40Mi -/256Mi"),
        (Some(json!({})), "side", 100, "main 160m/200Mi -/500Mi, side 10m/40Mi -/100Mi", "main 160m/200Mi -/500Mi"),
        (
            Some(json!({"version": 2, "exact": true, "split": false, "requests": {"cpu": "20m"}})),
            "main",
            512,
            "main 20m/40Mi -/512Mi",
            "main 20m/40Mi -/256Mi",
        ),
        (
            Some(json!({"fixed": {"side": {"requests": {"cpu": "5m"}, "limits": {"memory": "64Mi"}}}})),
            "side",
            100,
            "main 160m/200Mi -/500Mi, side 5m/40Mi -/100Mi",
            "main 160m/200Mi -/500Mi, side 5m/40Mi -/64Mi",
        ),
    ] {
        let rules = set_limit(stored.map(parse), Some("big"), container, mebibytes);
        assert_eq!([sizes(&rules, "big"), sizes(&rules, "small")], [in_big, elsewhere], "{}", json!(rules));
    }
}

#[test]
fn in_the_whole_agent_only_the_named_amount_changes_whatever_the_rules_say() {
    let own = json!({"requests": {"cpu": "1"}, "limits": {"memory": "300Mi"}, "max": {"memory": "190Mi"}});
    for (stored, container, in_big, in_a_later_group) in [
        (None, "main", "main 10m/40Mi -/8Gi", "main 10m/40Mi -/8Gi"),
        (Some(json!({})), "main", "main 160m/200Mi -/8Gi", "main 160m/200Mi -/8Gi"),
        (Some(json!({"max": {"memory": "keep"}})), "main", "main 160m/40Mi -/8Gi", "main 160m/40Mi -/8Gi"),
        (Some(json!({"groups": {"big": own}})), "main", "main 1/190Mi -/8Gi", "main 160m/200Mi -/8Gi"),
        (
            Some(json!({"groups": {"big": own}})),
            "side",
            "main 1/190Mi -/190Mi, side 10m/40Mi -/8Gi",
            "main 160m/200Mi -/500Mi, side 10m/40Mi -/8Gi",
        ),
        (
            Some(json!({"groups": {"big": {"containers": {"side": own}}}})),
            "side",
            "main 160m/200Mi -/500Mi, side 1/190Mi -/8Gi",
            "main 160m/200Mi -/500Mi, side 10m/40Mi -/8Gi",
        ),
    ] {
        let rules = set_limit(stored.map(parse), None, container, 8192);
        assert_eq!([sizes(&rules, "big"), sizes(&rules, "later")], [in_big, in_a_later_group], "{}", json!(rules));
        assert_eq!(text(&sizes_on(NODE, &rules, None)), in_a_later_group);
        assert_eq!(sizes(&rules.for_catch_all().unwrap(), ""), format!("{container} 10m/40Mi -/8Gi"));
    }
}

#[test]
fn a_fixed_amount_gives_way_only_to_a_flag_that_is_about_it() {
    let stored = set_limit(Some(parse(json!({}))), None, "main", 8192);
    for (flags, expected) in [
        (json!({"requests": {"cpu": "1"}}), "main 1/200Mi -/8Gi"),
        (json!({"groupBy": "pool", "max": {"cpu": "120m"}}), "main 120m/200Mi -/8Gi"),
        (json!({"limits": {"memory": "10%"}}), "main 160m/200Mi -/1000Mi"),
        (json!({"limits": {"memory": "10%"}, "container": "side"}), "side 160m/200Mi -/1000Mi, main 10m/40Mi -/8Gi"),
        (json!({"max": {"memory": "1Gi"}}), "main 160m/200Mi -/1Gi"),
    ] {
        assert_eq!(sizes(&with_flags(&stored, flags.clone()), "big"), expected, "{flags}");
    }
}

#[test]
fn an_edit_refuses_an_amount_that_could_not_be_read_again() {
    let amounts = vec![NamedAmount { field: "limits", resource: "memory", amount: Some(512) }];
    let edit = GroupEdit { groups: None, containers: vec!["main".into()], amounts };
    assert!(edit.apply_to(None, &names()).unwrap_err().to_string().contains("like 512Mi"));
}

#[test]
fn a_file_is_written_as_it_was_spelled() {
    let section = json!({
        "preset": "kubescape", "container": "*", "requests": {"cpu": 2, "memory": "1024Mi+ 8Mi/core"}, "goMemLimit": "90.0%",
        "limitBounds": {"max": {"cpu": 2.5}}, "groups": {"a": {"allocatable": {"cpu": 4, "memory": "16Gi"}}},
    });
    let document = json!({"version": 3, "agents": {"a": section, "ns/b": {"skip": true}}});
    assert_eq!(ConfigFile::read(&document).unwrap().document(), document);
}

#[test]
fn only_a_preset_sizes_what_is_not_named_and_it_stays_until_it_is_replaced() {
    const NAMED: &str = "main 30m/40Mi -/256Mi";
    const PRESET: &str = "main 100m/200Mi -/500Mi";
    let (named, with_preset) = (json!({"requests": {"cpu": "30m"}}), || Some(parse(json!({}))));
    let with = |mut keys: Value| {
        json_patch::merge(&mut keys, &named);
        keys
    };
    let of_file = |keys| RulesInput { config: Some(ConfigFile::read(&with(keys)).unwrap()), ..RulesInput::default() };
    let of_flags = |keys| RulesInput::from_flags(&with(keys));
    for (case, input, stored, expected) in [
        ("flags", of_flags(json!({})), None, NAMED),
        ("--preset", of_flags(json!({"preset": "kubescape"})), None, PRESET),
        ("flags on a stored preset", of_flags(json!({})), with_preset(), PRESET),
        ("--exact", of_flags(json!({"preset": "none"})), with_preset(), NAMED),
        ("--keep-rules=false", RulesInput { starts_afresh: true, ..of_flags(json!({})) }, with_preset(), NAMED),
        ("no version", of_file(json!({})), None, NAMED),
        ("no version, on a stored preset", of_file(json!({})), with_preset(), PRESET),
        ("no version, but exact", of_file(json!({"exact": true})), with_preset(), NAMED),
        ("version 1", of_file(json!({"version": 1})), None, PRESET),
        ("version 2", of_file(json!({"version": 2})), None, PRESET),
        ("version 2, exact", of_file(json!({"version": 2, "exact": true})), with_preset(), NAMED),
        ("version 2, exact here", of_file(json!({"version": 2, "agents": {"agent": {"exact": true}}})), None, NAMED),
        ("version 3", of_file(json!({"version": 3})), with_preset(), NAMED),
        ("version 3, preset", of_file(json!({"version": 3, "preset": "kubescape"})), None, PRESET),
    ] {
        assert_eq!(sizes(&input.for_agent("ns", "agent", stored).unwrap(), "a"), expected, "{case}");
    }
}

#[test]
fn usage_decides_only_if_nothing_else_names_a_size() {
    for (flags, stored, expected) in [
        (json!({}), None, true),
        (json!({"preset": "none", "groupBy": "pool", "max": {"cpu": 1}, "container": "a"}), None, true),
        (json!({}), Some(Rules::as_written()), true),
        (json!({}), Some(Rules::default()), false),
        (json!({"limits": {"cpu": "none"}}), None, false),
        (json!({"preset": "kubescape"}), None, false),
    ] {
        assert_eq!(RulesInput::from_flags(&flags).needs_usage(stored), expected, "{flags}");
    }
}

fn read<T: Stored>(stored: Value) -> anyhow::Result<T> {
    T::read(&json!({"metadata": {"annotations": {T::ANNOTATION: stored.to_string()}}})).map(Option::unwrap)
}

/// A config in each of the three places where version 1 stored one.
fn released(config: &Value) -> [Rules; 3] {
    let catch_all = json!({"alternatives": 1, "revision": "r", "settings": config});
    let record = json!({"version": 1, "catchAll": catch_all});
    let journal = json!({"version": 1, "previous": [{"name": "agent", "record": {"catchAll": catch_all}}]});
    let policy = json!({"version": 1, "config": config, "defaultContainer": "main", "digest": "d"});
    [
        read::<Record>(record).unwrap().catch_all.unwrap().rules,
        read::<Journal>(journal).unwrap().previous.remove(0).record.catch_all.unwrap().rules,
        read::<PolicyRecord>(policy).unwrap().rules,
    ]
}

/// The expected sizes are those that version 0.1.0 gives. They must not change when a default does.
#[test]
fn rules_that_were_stored_without_their_defaults_give_the_same_sizes() {
    let nodes = [(1000, 2000), (8000, 10_000), (200_000, 400_000)];
    for (config, flags, expected) in [
        (json!({}), json!({}), ["100m/180Mi -/180Mi", "160m/200Mi -/500Mi", "2/4Gi -/4Gi"]),
        (
            json!({"version": 1, "requests": {"cpu": "3%"}, "max": {"memory": "100Mi"}}),
            json!({}),
            ["100m/100Mi -/100Mi", "240m/100Mi -/100Mi", "2/100Mi -/100Mi"],
        ),
        (
            json!({"version": 2, "exact": true, "requests": {"cpu": "2%"}}),
            json!({}),
            ["20m/40Mi -/256Mi", "160m/40Mi -/256Mi", "4/40Mi -/256Mi"],
        ),
        (json!({"version": 2}), json!({"min": {"cpu": "3"}}), ["3/180Mi -/180Mi", "3/200Mi -/500Mi", "3/4Gi -/4Gi"]),
        (
            json!({}),
            json!({"limits": {"cpu": "5%"}}),
            ["100m/180Mi 100m/180Mi", "160m/200Mi 400m/500Mi", "2/4Gi 2/4Gi"],
        ),
        (
            json!({"requests": {"cpu": "1%"}}),
            json!({"preset": "none"}),
            ["10m/40Mi -/256Mi", "80m/40Mi -/256Mi", "2/40Mi -/256Mi"],
        ),
    ] {
        for stored in released(&config) {
            let rules = with_flags(&decode(&json!(stored)).unwrap(), flags.clone());
            let on = |(cpu, memory)| Allocatable { cpu, memory: memory * MEBIBYTE, ..NODE };
            let found = nodes.map(|node| text(&sizes_on(on(node), &rules, None)));
            assert_eq!(found, expected.map(|size| format!("main {size}")), "{config} {flags}");
        }
    }
    for rules in released(&json!({"groups": {"a": {"allocatable": {"cpu": 4, "memory": "16Gi"}}}})) {
        assert_eq!(rules.grouping.label, "node.kubernetes.io/instance-type");
        assert_eq!(sizes_on(NODE, &rules, None)[0].go_mem_limit.as_deref(), Some("400MiB"));
        assert_eq!(rules.config.groups["a"].allocatable.as_ref().unwrap().with(&rules.defaults).pods, 110);
    }
}

#[test]
fn stored_defaults_win_over_those_of_this_release_and_must_be_whole() {
    let with = |patch: Value| {
        let mut rules = json!(parse(json!({})));
        json_patch::merge(&mut rules, &patch);
        read::<PolicyRecord>(json!({"version": 2, "rules": rules, "defaultContainer": "main", "digest": "d"}))
    };
    let defaults = json!({"groupBy": "pool", "request": "0.35%", "limit": "10%", "min": {"cpu": 0, "memory": 0}});
    let rules = with_flags(&with(json!({"defaults": defaults})).unwrap().rules, json!({"limits": {"cpu": "1"}}));
    assert_eq!((&*rules.grouping.label, &*sizes(&rules, "a")), ("pool", "main 28m/35Mi 1/1000Mi"));
    assert_eq!(json!(rules)["defaults"]["request"], "0.35%");
    for damage in [json!({"limit": null}), json!({"min": {"cpu": 9000}}), json!({"groupBy": "no label"})] {
        assert!(with(json!({"defaults": damage})).unwrap_err().to_string().contains("is damaged"), "{damage}");
    }
}
