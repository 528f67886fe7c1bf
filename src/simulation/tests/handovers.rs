//! Which DaemonSets a handover deletes, which labels it writes, and when a plan is too old to carry out.

use serde_json::json;

use super::upgrade;
use crate::calc::agent::installed::pods::{GENERATION_LABEL, node_of};
use crate::calc::agent::installed::record::GROUP_LABEL;
use crate::calc::agent::plan::handover;
use crate::simulation::cluster::agent;
use crate::simulation::run::{Faults, Request, Stop};
use crate::simulation::world::{Event, World};

fn unsplit() -> World {
    World::new(0, &["c2-0", "c16-0"], agent("1", json!({})))
}

fn split() -> World {
    let mut world = unsplit();
    world.finish(&Request::apply(""));
    world
}

#[test]
fn the_daemon_sets_that_gain_or_lose_a_pod_are_orphaned() {
    let prune = Request::apply("--prune");
    let new_selector = json!({"spec": {"selector": {"matchLabels": {"tier": "a"}}, "template": {"metadata": {"labels": {"tier": "a"}}}}});
    let everything = Some("agent agent-c16 agent-c2");
    let cases: [(&str, Event, Request, Option<&str>); 8] = [
        ("an upgrade", |_| {}, upgrade(), None),
        ("a node of a known type", |world| world.add_node("c2-1"), Request::apply(""), None),
        (
            "a node of a new type, which has no pod yet",
            |world| world.add_node("c8-0"),
            Request::apply(""),
            Some("agent"),
        ),
        (
            "a node of a new type",
            |world| {
                world.add_node("c8-0");
                world.settle();
            },
            Request::apply(""),
            Some("agent"),
        ),
        ("an empty group is pruned", |world| world.cluster.set_node("c2-0", None), prune, None),
        ("a new grouping", |_| {}, Request::apply("--group-by cores"), everything),
        ("a new selector", |_| {}, Request::apply_file(agent("1", new_selector), ""), everything),
        ("a revert", |_| {}, Request::new("revert agent"), everything),
    ];
    for (name, event, request, expected) in cases {
        let mut world = split();
        event(&mut world);
        let orphaned = world.plan(&request).diff.handover.map(|handover| Vec::from_iter(handover.to_orphan).join(" "));
        assert_eq!(orphaned.as_deref(), expected, "{name}");
    }
}

/// The group label that each pod would be given now, by node.
fn labels_to_write(world: &mut World, request: &Request) -> Vec<(String, Option<String>)> {
    let (diff, mut snapshot) = (world.plan(request).diff, world.copy_of_nodes());
    snapshot.pods = world.cluster.pods.clone();
    let (state, to_orphan) = (&diff.state, &diff.handover.as_ref().unwrap().to_orphan);
    let changes =
        handover::label_changes(&state.agent, to_orphan, &diff.wanted_daemon_sets(), &snapshot, &state.revisions);
    assert!(changes.iter().all(|(pod, changes)| !handover::relabelled(pod, changes).contains_key(GENERATION_LABEL)));
    changes.into_iter().map(|(pod, changes)| (node_of(pod).to_owned(), changes[GROUP_LABEL].clone())).collect()
}

#[test]
fn a_pod_is_labelled_only_while_that_costs_it_no_owner() {
    let labelled = |c16: Option<&str>, c2: Option<&str>| {
        vec![("c16-0".to_owned(), c16.map(str::to_owned)), ("c2-0".to_owned(), c2.map(str::to_owned))]
    };
    assert_eq!(labels_to_write(&mut unsplit(), &Request::apply("")), labelled(Some("c16"), Some("c2")));

    let mut world = split();
    assert_eq!(labels_to_write(&mut world, &Request::new("revert agent")), [], "a group would release the pod");
    world.run_until(&Request::new("revert agent"), "delete the old ControllerRevisions");
    let mut changes = labels_to_write(&mut world, &Request::new("revert agent"));
    changes.sort();
    assert_eq!(changes, labelled(None, None));
}

#[test]
fn an_orphan_is_not_taken_from_a_daemon_set_that_is_about_to_adopt_it() {
    let mut world = unsplit();
    world.run_until(&Request::apply(""), "write daemonset.apps/agent-c16");
    let orphaned = world.plan(&Request::new("revert agent")).diff.handover.unwrap().to_orphan;
    assert_eq!(Vec::from_iter(orphaned), ["agent", "agent-c2"]);
    assert_eq!(labels_to_write(&mut world, &Request::new("revert agent")), [("c16-0".to_owned(), None)]);
}

#[test]
fn a_plan_is_given_up_if_the_cluster_has_overtaken_it() {
    let regroup = Request::apply("--group-by cores");
    let cases: [(&str, Event, bool); 5] = [
        ("a node joins", |world| world.add_node("c8-0"), true),
        ("a pod fails and recovers", |world| (world.fail_pod_on("c2-0"), world.repair("c2-0")).0, true),
        ("a group is deleted", |world| drop(world.cluster.daemon_sets.remove("agent-c2")), false),
        ("the catch-all is edited", |world| world.cluster.apply(agent("2", json!({}))), false),
        (
            "a DaemonSet with the same selector appears",
            |world| world.cluster.apply(agent("1", json!({"metadata": {"name": "other"}}))),
            false,
        ),
    ];
    for (name, event, holds) in cases {
        let result = split().run(&regroup, Faults { after_plan: Some(event), ..Faults::default() });
        assert_eq!(result, if holds { Ok(()) } else { Err(Stop::Untouched) }, "{name}");
    }
}
