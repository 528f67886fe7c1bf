use jiff::SignedDuration;
use proptest::prelude::*;

use super::super::fixtures::{instance, node, uninitialized};
use super::*;
use crate::calc::sync::instance::Made;
use crate::fixtures::seeded;
use crate::model::object::Condition;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn ago(seconds: i64) -> Option<Timestamp> {
    Some(NOW - SignedDuration::from_secs(seconds))
}

fn ready(status: &str, seconds: i64, node: Node) -> Node {
    let ready = Condition { status: status.into(), last_transition_time: ago(seconds), ..Condition::default() };
    Node { ready: Some(ready), ..node }
}

fn silent(number: u8) -> Node {
    ready("Unknown", 300, node(number))
}

fn id(text: &str, node: Node) -> Node {
    Node { provider_id: text.into(), ..node }
}

fn is(state: State, number: u8) -> Instance {
    Instance { state, ..instance(number) }
}

fn listing(instances: &[Instance]) -> Listing {
    Listing { instances: instances.to_vec(), ..Listing::default() }
}

fn pruning<'a>(nodes: &'a [Node], listing: &'a Listing, max_deletes: Option<usize>) -> Plan<'a> {
    let rules = Rules { assumes_current: false, selector: &Selector::default(), prune: true, max_deletes, now: NOW };
    Plan::new(nodes, listing, &Agents::default(), &rules)
}

fn deleted<'a>(plan: &Plan<'a>) -> Vec<&'a str> {
    plan.with(Action::Delete).map(|step| step.name).collect()
}

#[test]
fn a_node_is_deleted_only_when_every_rule_allows_it() {
    let dead = || vec![is(State::Terminated, 1), instance(2)];
    let only_2 = || vec![instance(2)];
    let listed = |text: &str| vec![Instance { provider_id: text.into(), ..instance(2) }];
    let excluded = Node { labels: [("kubectl-nodeagent/exclude-node".into(), String::new())].into(), ..silent(1) };
    let (west, set) = ("aws:///us-west-2a/i-9", "azure:///subscriptions/s/resourceGroups/g/virtualMachineScaleSets");
    let [in_a, in_b] = ["a", "b"].map(|name| format!("{set}/{name}/virtualMachines/0"));
    let gce = "gce://p/us-east1-b/b";
    for (case, nodes, instances, kept_because) in [
        ("terminated", vec![silent(1), node(2)], dead(), None),
        ("terminated, in a filtered listing", vec![silent(1), node(2), node(3)], dead(), None),
        ("absent", vec![silent(1), node(2)], only_2(), None),
        ("absent, and another region unlisted", vec![silent(1), node(2), id(west, node(9))], only_2(), None),
        ("absent, beside another cloud", vec![silent(1), node(2), id(gce, node(9))], only_2(), None),
        ("absent from a plain list", vec![id("", silent(1)), id("", node(2))], listed(""), None),
        ("a second short", vec![ready("Unknown", 299, node(1)), node(2)], dead(), Some("under 5 minutes")),
        ("silent from the future", vec![ready("Unknown", -900, node(1)), node(2)], dead(), Some("under 5 minutes")),
        ("NotReady", vec![ready("False", 900, node(1)), node(2)], dead(), Some("still reports")),
        ("Ready", vec![node(1), node(2)], dead(), Some("it is Ready")),
        ("no condition", vec![Node { ready: None, ..node(1) }, node(2)], dead(), Some("no Ready condition")),
        ("excluded", vec![excluded, node(2)], dead(), Some("excluded")),
        ("filtered", vec![silent(1), node(2), node(3)], only_2(), Some("lacks 1 Ready node (node-3)")),
        ("a Ready node of no known place", vec![silent(1), node(2), uninitialized(3)], only_2(), Some("lacks 1")),
        ("an unlisted region", vec![id(west, silent(1)), node(2)], only_2(), Some("no Ready node of us-west-2")),
        ("no Ready node at all", vec![silent(1), silent(2)], only_2(), Some("no Ready node")),
        ("any region", vec![id("i-1", silent(1)), node(2), id(west, node(9))], only_2(), Some("lacks 1")),
        ("no provider ID", vec![id("", silent(1)), node(2)], only_2(), Some("no provider ID")),
        ("another cloud", vec![id(gce, silent(1)), node(2)], only_2(), Some("another provider")),
        ("a malformed ID", vec![id("aws:///what", silent(1)), node(2)], only_2(), Some("has nothing of")),
        ("a project", vec![id("gce://q/us-east1-b/a", silent(1)), id(gce, node(2))], listed(gce), Some("nothing of q")),
        ("a scale set", vec![id(&in_a, silent(1)), id(&in_b, node(2))], listed(&in_b), Some("has nothing of")),
    ] {
        let listing = listing(&instances);
        let plan = pruning(&nodes, &listing, None);
        let step = &plan.steps[0];
        assert_eq!(step.action, if kept_because.is_some() { Action::Skip } else { Action::Delete }, "{case}: {step:?}");
        assert!(step.reason.as_ref().unwrap().contains(kept_because.unwrap_or_default()), "{case}: {step:?}");
    }
}

#[test]
fn a_file_says_nothing_of_a_node_that_came_after_it() {
    let nodes = [Node { created: ago(600), ..silent(1) }, node(2)];
    for (age, expected) in [(601, 0), (599, 1)] {
        for instances in [vec![instance(2)], vec![is(State::Terminated, 1), instance(2)]] {
            let listing = Listing { made: vec![Made::At(ago(age).unwrap())], ..listing(&instances) };
            assert_eq!(deleted(&pruning(&nodes, &listing, None)).len(), expected);
        }
    }
}

#[test]
fn a_provider_id_comes_only_from_a_listing_that_is_newer_than_the_node() {
    let (at, day) = (|age| Made::At(ago(age).unwrap()), 86_400);
    for (case, listed, launched, neighbour_age, expected) in [
        ("an older file", at(601), ago(700), day, Action::Skip),
        ("a newer file", at(599), ago(day), day, Action::Update),
        ("a pipe", Made::Unknown, None, day, Action::Skip),
        ("a pipe with an earlier machine", Made::Unknown, ago(day), day, Action::Skip),
        ("a pipe with a machine that has just started", Made::Unknown, ago(700), day, Action::Update),
        ("a pipe that knows of a later node", Made::Unknown, None, 500, Action::Update),
        ("the cloud itself", Made::Now, ago(day), day, Action::Update),
    ] {
        let nodes = [Node { created: ago(600), ..uninitialized(1) }, Node { created: ago(neighbour_age), ..node(2) }];
        let listing = listing(&[Instance { listed, launched, ..instance(1) }, instance(2)]);
        assert_eq!(pruning(&nodes, &listing, None).steps[0].action, expected, "{case}");
    }
}

#[test]
fn one_node_over_the_limit_stops_every_deletion() {
    for (total, gone, max_deletes, expected) in [
        (3, 1, None, 1),
        (19, 2, None, 0),
        (20, 2, None, 2),
        (4, 3, Some(3), 3),
        (4, 3, Some(2), 0),
        (4, 1, Some(0), 0),
    ] {
        let nodes: Vec<_> =
            (1..=total).map(|number| if number <= gone { silent(number) } else { node(number) }).collect();
        let listing = listing(&(gone + 1..=total).map(instance).collect::<Vec<_>>());
        let plan = pruning(&nodes, &listing, max_deletes);
        assert_eq!(
            (deleted(&plan).len(), plan.prune_refusal.is_some()),
            (expected, expected == 0),
            "{gone} of {total}"
        );
    }
}

#[test]
fn a_selector_narrows_the_changes_but_not_the_evidence() {
    let (nodes, listing) = ([silent(1), node(2), node(3)], listing(&[instance(2)]));
    let selector = &"kubernetes.io/hostname!=node-3".parse().unwrap();
    let plan = Plan::new(
        &nodes,
        &listing,
        &Agents::default(),
        &Rules { assumes_current: false, selector, prune: true, max_deletes: None, now: NOW },
    );
    assert_eq!((plan.steps.len(), deleted(&plan).len()), (2, 0));
}

#[test]
fn only_the_clusters_own_living_instances_are_missed() {
    let of = |name: &str, instance| Instance { clusters: vec![name.into()], ..instance };
    let excluded = Node { labels: [("kubectl-nodeagent/exclude-node".into(), String::new())].into(), ..node(6) };
    let nodes = [node(1), excluded];
    let listing = listing(&[
        of("ours", instance(1)),
        of("ours", instance(2)),
        of("ours", is(State::Terminated, 3)),
        of("theirs", instance(4)),
        instance(5),
        of("ours", instance(6)),
    ]);
    let plan = pruning(&nodes, &listing, None);
    assert_eq!(plan.unjoined.iter().map(|unjoined| unjoined.instance).collect::<Vec<_>>(), ["i-2"]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_deletion_rests_on_a_doubt(machines in prop::collection::vec((0..4usize, 0..4usize), 1..8), cut_off: bool) {
        let (mut nodes, mut listing) = (Vec::new(), Listing { why_incomplete: cut_off.then(String::new), ..Listing::default() });
        for (number, (health, state)) in (1..).zip(&machines) {
            let (status, age) = [("True", 900), ("False", 900), ("Unknown", 10), ("Unknown", 900)][*health];
            nodes.push(ready(status, age, node(number)));
            let state = [State::Running, State::Stopped, State::Terminated].get(*state);
            listing.instances.extend(state.map(|state| is(*state, number)));
        }
        let covered = machines.iter().any(|(health, _)| *health == 0) && !machines.contains(&(0, 3));
        for (step, machine) in pruning(&nodes, &listing, Some(9)).steps.iter().zip(&machines) {
            let gone = *machine == (3, 2) || *machine == (3, 3) && covered;
            prop_assert_eq!(step.action == Action::Delete, gone && !cut_off);
        }
    }
}
