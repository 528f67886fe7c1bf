use proptest::prelude::*;
use serde_json::{Value, json};

use super::post_render::reproduce;
use super::render::{Split, SplitInput, split};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::digest;
use crate::calc::agent::installed::record::{NamedRecord, Record, Stored};
use crate::calc::agent::rules::input::RulesInput;
use crate::calc::agent::rules::resolved::Rules;
use crate::fixtures::{self, seeded};
use crate::model::node::Node;
use crate::model::object::Json;

const TYPE: &str = "node.kubernetes.io/instance-type";

fn node(name: &str, kind: &str, cpu: &str, memory: &str) -> Node {
    fixtures::node(name, cpu, memory, json!({"metadata": {"labels": {TYPE: kind}}}))
}

fn labelled(name: &str, labels: Value) -> Node {
    fixtures::node(name, "4", "16Gi", json!({"metadata": {"labels": labels}}))
}

fn agent(spec: Value) -> DaemonSet {
    let mut object = json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"},
        "spec": {
            "selector": {"matchLabels": {"app": "agent"}},
            "template": {"metadata": {"labels": {"app": "agent"}}, "spec": {"containers": [{"name": "main", "image": "a:1"}]}},
        },
    });
    json_patch::merge(object.make(&["spec", "template", "spec"]), &spec);
    DaemonSet::new(object).unwrap()
}

fn with_terms(terms: Value) -> DaemonSet {
    agent(
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}}),
    )
}

fn term(key: &str, operator: &str, value: &str) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]})
}

fn try_split(agent: &DaemonSet, nodes: &[Node], config: Value, previous: &[NamedRecord]) -> anyhow::Result<Split> {
    split(agent, &SplitInput { rules: &Rules::with_preset(&config)?, nodes, previous, prune: false, withheld: &[] })
}

fn split_of(agent: &DaemonSet, nodes: &[Node], config: Value) -> Split {
    try_split(agent, nodes, config, &[]).unwrap()
}

fn installed(split: &Split) -> InstalledAgent {
    InstalledAgent::find("agent", split.rendered.iter().map(|part| &part.daemon_set.object)).unwrap()
}

fn running_on<'a>(split: &'a Split, node: &Node) -> Vec<&'a str> {
    split
        .rendered
        .iter()
        .filter(|rendered| rendered.daemon_set.may_run(node))
        .map(|rendered| rendered.daemon_set.name())
        .collect()
}

fn resources(split: &Split, index: usize, container: &str) -> Value {
    split.rendered[index].daemon_set.container(container)["resources"].clone()
}

#[test]
fn a_node_without_the_label_gets_the_catch_all() {
    let nodes = [node("a", "m5", "4", "16Gi"), labelled("b", json!({}))];
    let split = split_of(&agent(json!({})), &nodes, json!({}));
    assert_eq!(running_on(&split, &nodes[0]), ["agent-m5"]);
    assert_eq!(running_on(&split, &nodes[1]), ["agent"]);
}

#[test]
fn the_smallest_node_decides_in_either_order() {
    let mut nodes = [node("a", "m5", "4", "16116152Ki"), node("b", "m5", "4", "15944120Ki")];
    let one = split_of(&agent(json!({})), &nodes, json!({}));
    nodes.reverse();
    let other = split_of(&agent(json!({})), &nodes, json!({}));
    assert_eq!(resources(&one, 0, "main")["requests"]["memory"], "311Mi");
    assert_eq!(one.rendered[0].daemon_set.object.to_string(), other.rendered[0].daemon_set.object.to_string());
}

#[test]
fn a_label_that_says_little_about_size_is_warned_of() {
    let nodes = [node("a", "k3s", "2", "16Gi"), node("b", "k3s", "32", "16Gi")];
    let split = split_of(&agent(json!({})), &nodes, json!({"requests": {"cpu": "10%"}}));
    assert_eq!(resources(&split, 0, "main")["requests"]["cpu"], "200m");
    assert!(["says little about size", "--group-by", "`resize`"].iter().all(|part| split.warnings[0].contains(part)));
}

#[test]
fn every_affinity_term_is_narrowed_in_groups_and_catch_all() {
    let nodes = ["a", "b", "c"].map(|zone| labelled(zone, json!({"zone": zone, TYPE: "m5"})));
    let split = split_of(&with_terms(json!([term("zone", "In", "a"), term("zone", "In", "b")])), &nodes, json!({}));
    assert_eq!(nodes.each_ref().map(|node| running_on(&split, node).len()), [1, 1, 0]);
    let later = ["a", "b", "c"].map(|zone| labelled(zone, json!({"zone": zone, TYPE: "new"})));
    assert_eq!(later.each_ref().map(|node| running_on(&split, node)), [vec!["agent"], vec!["agent"], vec![]]);
}

#[test]
fn excluded_nodes_form_no_group() {
    let nodes = [node("a", "m5", "4", "16Gi"), labelled("b", json!({"compute": "fargate", TYPE: "fargate"}))];
    let split = split_of(&with_terms(json!([term("compute", "NotIn", "fargate")])), &nodes, json!({}));
    let parts: Vec<_> =
        split.rendered.iter().map(|rendered| (rendered.daemon_set.name(), rendered.nodes.len())).collect();
    assert_eq!(parts, [("agent-m5", 1), ("agent", 0)]);
}

#[test]
fn a_request_is_never_above_its_limit() {
    let failed =
        try_split(&agent(json!({})), &[node("a", "big", "16", "64Gi")], json!({"limits": {"cpu": "200m"}}), &[]);
    assert_eq!(
        failed.unwrap_err().to_string(),
        "container main in group big would request 320m of cpu, above its limit of 200m"
    );
}

#[test]
fn a_limit_is_sized_only_if_the_manifest_has_it_or_the_user_asks() {
    let limited = agent(
        json!({"containers": [{"name": "main", "resources": {"limits": {"memory": "1Gi", "nvidia.com/gpu": 1}}}]}),
    );
    let nodes = [node("a", "m5", "10", "10000Mi")];
    for (config, limits) in [
        (json!({}), json!({"memory": "500Mi", "nvidia.com/gpu": 1})),
        (
            json!({"limits": {"cpu": "5%", "memory": "keep"}}),
            json!({"cpu": "500m", "memory": "1Gi", "nvidia.com/gpu": 1}),
        ),
        (json!({"limits": {"memory": "none"}}), json!({"nvidia.com/gpu": 1})),
    ] {
        assert_eq!(resources(&split_of(&limited, &nodes, config), 0, "main")["limits"], limits);
    }
}

#[test]
fn only_a_literal_gomemlimit_follows_the_limit() {
    for (variable, expected) in [
        (json!({"name": "GOMEMLIMIT", "value": "100MiB"}), json!("1222MiB")),
        (json!({"name": "GOMEMLIMIT", "value": "$(LIMIT)"}), json!("$(LIMIT)")),
        (json!({"name": "GOMEMLIMIT", "valueFrom": {}}), Value::Null),
    ] {
        let agent = agent(
            json!({"containers": [{"name": "main", "env": [variable], "resources": {"limits": {"memory": "1Gi"}}}]}),
        );
        let split = split_of(&agent, &[node("a", "m5", "7910m", "31285036Ki")], json!({}));
        assert_eq!(split.rendered[0].daemon_set.container("main")["env"][0]["value"], expected);
    }
}

#[test]
fn a_group_wins_over_a_container_over_the_top_and_a_flag_over_all() {
    let agent = agent(json!({"containers": [{"name": "main"}, {"name": "proxy"}]}));
    let nodes = [node("a", "small", "4", "8Gi"), node("b", "large", "40", "80Gi")];
    let config = json!({
        "requests": {"cpu": "10%", "memory": "100Mi + 10Mi/core + 1Mi/pod"},
        "requestBounds": {"min": {"cpu": "10m"}, "max": {"cpu": "3"}},
        "containers": {"main": null, "proxy": {"requests": {"cpu": "20m"}}},
        "groups": {
            "large": {"containers": {"proxy": {"requests": {"cpu": "50m"}}}},
            "gpu": {"allocatable": {"cpu": 64, "memory": "1Ti"}, "requests": {"memory": "2Gi"}},
        },
    });
    let requests = |split: &Split| {
        [(0, "main"), (0, "proxy"), (1, "main"), (1, "proxy"), (2, "main")].map(|(index, name)| {
            let requests = &resources(split, index, name)["requests"];
            format!("{} {}", requests.text(&["cpu"]), requests.text(&["memory"]))
        })
    };
    assert_eq!(
        requests(&split_of(&agent, &nodes, config.clone())),
        ["400m 250Mi", "20m 250Mi", "3 610Mi", "50m 610Mi", "3 2Gi"]
    );
    let flags = RulesInput::from_flags(&json!({"requests": {"cpu": "5%"}, "max": {"cpu": "1"}}));
    let flagged = json!(flags.for_agent("", "agent", Rules::with_preset(&config).ok()).unwrap().config);
    assert_eq!(
        requests(&split_of(&agent, &nodes, flagged)),
        ["200m 250Mi", "200m 250Mi", "1 610Mi", "1 610Mi", "1 2Gi"]
    );
}

#[test]
fn the_catch_all_gets_fixed_amounts_and_nothing_else() {
    let env = json!([{"name": "GOMEMLIMIT", "value": "100MiB"}]);
    let resources = json!({"requests": {"cpu": "10m"}, "limits": {"cpu": "1", "memory": "128Mi"}});
    let agent = agent(json!({"containers": [{"name": "main", "env": env, "resources": resources}]}));
    let nodes = [node("a", "m5", "4", "16Gi"), labelled("b", json!({}))];
    let config = json!({"fixed": {"main": {"limits": {"cpu": "none", "memory": "1000Mi"}}}});
    let first = split_of(&agent, &nodes, config);
    let catch_all = |split: &Split| split.rendered.last().unwrap().daemon_set.container("main").clone();
    let expected = json!({"requests": {"cpu": "10m"}, "limits": {"memory": "1000Mi"}});
    assert_eq!((&catch_all(&first)["resources"], &catch_all(&first)["env"][0]["value"]), (&expected, &json!("800MiB")));

    let installed = installed(&first);
    assert!(installed.members.iter().all(|member| !member.is_edited()));
    assert_eq!(installed.catch_all().unwrap().unsplit().unwrap(), agent.object);
    assert_eq!(reproduce(&agent.object, &installed).unwrap()[0], first.rendered[1].daemon_set.object);

    // A canary of other rules leaves the catch-all's pods alone.
    let input = SplitInput {
        rules: &Rules::with_preset(&json!({})).unwrap(),
        nodes: &nodes,
        previous: &installed.records(),
        prune: false,
        withheld: &[],
    };
    let mut canary = split(&agent, &input).unwrap();
    canary.limit_to(&["m5".into()], true, &agent, &input).unwrap();
    assert_eq!(catch_all(&canary), catch_all(&first));
}

#[test]
fn a_record_of_version_1_stays_until_it_must_say_something_else() {
    let (agent, nodes) = (agent(json!({})), [node("a", "m5", "4", "16Gi")]);
    let declared = json!({"groups": {"p5": {"allocatable": {"cpu": 4, "memory": "16Gi"}}}});
    for config in [json!({}), json!({"version": 2, "split": false}), declared] {
        let objects = |split: Split| Vec::from_iter(split.rendered.into_iter().map(|part| part.daemon_set.object));
        let mut released = objects(split_of(&agent, &nodes, config.clone()));
        for object in &mut released {
            let text = object.make(&["metadata", "annotations", Record::ANNOTATION]);
            let mut record: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
            if record.take_at(&["catchAll", "rules"]).is_some() {
                record["catchAll"]["settings"] = config.clone();
            }
            record["version"] = 1.into();
            *text = record.to_string().into();
        }
        let installed = InstalledAgent::find("agent", &released).unwrap();
        let again = |config: Value| objects(try_split(&agent, &nodes, config, &installed.records()).unwrap());
        assert_eq!(again(config.clone()), released, "{config}");
        assert_eq!(reproduce(&agent.object, &installed).unwrap().first(), released.last(), "{config}");
        let changed = again(json!({"goMemLimit": "90%"})).pop().unwrap();
        assert!(changed.annotation(Record::ANNOTATION).unwrap().contains(r#""version":2"#));
    }
}

#[test]
fn jitter_keeps_a_size_and_an_empty_group_stays() {
    let first = split_of(&agent(json!({})), &[node("a", "m5", "10", "100000Mi")], json!({}));
    let memory_with = |nodes: &[Node]| {
        let again = try_split(&agent(json!({})), nodes, json!({}), &installed(&first).records()).unwrap();
        resources(&again, 0, "main")["requests"]["memory"].clone()
    };
    assert_eq!(memory_with(&[node("a", "m5", "10", "98001Mi")]), "2000Mi");
    assert_eq!(memory_with(&[node("a", "m5", "10", "98000Mi")]), "1960Mi");
    assert_eq!(memory_with(&[]), "2000Mi");
}

#[test]
fn bands_cover_numbers_not_yet_seen_and_leave_the_rest_to_the_catch_all() {
    let of = |value: &str| labelled(value, json!({"cores": value}));
    let split = split_of(
        &agent(json!({})),
        &["4", "96", "large", "4.0"].map(of),
        json!({"groupBy": "cores", "bands": [4, 16, 64]}),
    );
    for (value, name) in [
        ("15", "agent-4-to-15"),
        ("64", "agent-64-up"),
        ("2", "agent"),
        ("16", "agent"),
        ("large", "agent"),
        ("4.0", "agent"),
    ] {
        assert_eq!(running_on(&split, &of(value)), [name], "{value}");
    }
    assert_eq!(running_on(&split, &labelled("bare", json!({}))), ["agent"]);
}

#[test]
fn karpenter_nodes_by_instance_type_are_warned_of() {
    let nodes = [labelled("a", json!({TYPE: "m5", "karpenter.sh/nodepool": "default"}))];
    assert!(split_of(&agent(json!({})), &nodes, json!({})).warnings[0].contains("--bands"));
}

fn any_value() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["", "a", "A", "a.b", "a-b", "0", "2", "4", "04", "16", "100", "4.0"])
}

fn any_key() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["size", "zone"])
}

fn any_term() -> impl Strategy<Value = Value> {
    let operator = prop::sample::select(vec!["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
    let requirement =
        (any_key(), operator, prop::collection::vec(any_value(), 1..3)).prop_map(|(key, operator, mut values)| {
            values.truncate(if operator.ends_with("In") { 2 } else { usize::from(operator.len() == 2) });
            json!({"key": key, "operator": operator, "values": values})
        });
    let field = (any::<bool>(), 0..4).prop_map(|(is, number)| {
        json!({"key": "metadata.name", "operator": if is { "In" } else { "NotIn" }, "values": [format!("n{number}")]})
    });
    (prop::collection::vec(requirement, 0..3), prop::collection::vec(field, 0..2))
        .prop_map(|(expressions, fields)| json!({"matchExpressions": expressions, "matchFields": fields}))
}

fn any_nodes() -> impl Strategy<Value = Vec<Node>> {
    prop::collection::vec(prop::collection::btree_map(any_key(), any_value(), 0..=2), 0..8).prop_map(|all| {
        all.iter().enumerate().map(|(index, labels)| labelled(&format!("n{index}"), json!(labels))).collect()
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn each_node_of_the_original_matches_exactly_one_daemon_set_and_no_other_node_any(
        terms in prop::option::of(prop::collection::vec(any_term(), 0..3)),
        selector in prop::collection::btree_map(any_key(), any_value(), 0..2),
        nodes in any_nodes(),
        later in any_nodes(),
        banded: bool,
    ) {
        let mut object = terms.map_or(agent(json!({})), |terms| with_terms(json!(terms))).object;
        *object.make(&["spec", "template", "spec", "nodeSelector"]) = json!(selector);
        let original = DaemonSet::new(object).unwrap();
        let split = split_of(&original, &nodes, json!({"groupBy": "size", "bands": if banded { vec![4, 16] } else { vec![] }}));
        // Affinity cannot say "no integer", so with bands such a value is covered only once it has been seen.
        let is_expressible = |node: &&Node| !banded || node.label("size").is_none_or(|value| value.parse::<i64>().is_ok());
        for node in nodes.iter().chain(later.iter().filter(is_expressible)) {
            prop_assert_eq!(running_on(&split, node).len(), usize::from(original.may_run(node)), "{:?}", node.labels);
        }
        let recovered = installed(&split).catch_all().unwrap().unsplit().unwrap();
        prop_assert_eq!(digest::of_manifest(&recovered), digest::of_manifest(&original.object));
    }
}
