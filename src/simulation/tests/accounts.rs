//! What the user is told about an agent whose handover has stopped.

use serde_json::json;

use crate::calc::agent::plan::account::{self, Reached};
use crate::simulation::cluster::agent;
use crate::simulation::run::Request;
use crate::simulation::world::World;

fn unsplit() -> World {
    World::new(0, &["c2-0", "c16-0"], agent("1", json!({})))
}

#[test]
fn the_account_describes_the_cluster_as_it_is() {
    let cases: [(&str, &[&str]); 4] = [
        (
            "add a finalizer",
            &[
                "agent now has 1 DaemonSet (agent) and 2 pods, of which 2 ready.",
                "Every pod has an owner, and a new node gets an agent.",
            ],
        ),
        (
            "write daemonset.apps/agent-c2",
            &[
                "agent now has no DaemonSet and 2 pods, of which 2 ready.",
                "No DaemonSet owns 2 of the pods. They run on, but nothing replaces one that dies.",
                "A new node gets no agent.",
            ],
        ),
        (
            "write daemonset.apps/agent-c16",
            &[
                "agent now has 1 DaemonSet (agent-c2) and 2 pods, of which 2 ready.",
                "No DaemonSet owns 1 of the pods. They run on, but nothing replaces one that dies.",
                "These have a temporary update strategy, which keeps the budget: agent-c2.",
                "A new node gets an agent only if it is in one of those groups.",
            ],
        ),
        (
            "roll out",
            &[
                "agent now has 3 DaemonSets (agent, agent-c16, agent-c2) and 2 pods, of which 2 ready.",
                "These have a temporary update strategy, which keeps the budget: agent, agent-c16, agent-c2.",
                "Every pod has an owner, and a new node gets an agent.",
            ],
        ),
    ];
    for (stopped_before, expected) in cases {
        let mut world = unsplit();
        world.run_until(&Request::apply(""), stopped_before);
        world.settle();
        let state = world.state();
        assert_eq!(account::describe(&state.agent, &state.pods), expected, "{stopped_before}");
    }
}

#[test]
fn each_object_is_reported_as_far_as_it_has_come() {
    let plan = unsplit().plan(&Request::apply(""));
    for (reached, expected) in [
        (None, Some("Not done: daemonset.apps/agent configured")),
        (Some(Reached::Unknown), Some("Perhaps done, as no answer came: daemonset.apps/agent configured")),
        (Some(Reached::Orphaned), Some("Deleted, and not created again: daemonset.apps/agent")),
        (Some(Reached::Written), Some("Written, but not rolled out: daemonset.apps/agent configured")),
        (Some(Reached::Done), None),
    ] {
        let lines =
            account::unfinished_objects(
                &plan,
                |change| if change.name() == "agent" { reached } else { Some(Reached::Done) },
            );
        assert_eq!(lines, expected.as_slice());
    }
}
