//! Which operations a command is made of, and in which order.

use serde_json::json;

use super::upgrade;
use crate::calc::agent::plan::object_change::Action;
use crate::calc::agent::plan::rollback::{self, Cause, Target};
use crate::calc::agent::plan::steps::{Phase, Plan};
use crate::simulation::cluster::{agent, rolling_update};
use crate::simulation::run::Request;
use crate::simulation::world::World;

fn unsplit() -> World {
    World::new(0, &["c2-0", "c2-1", "c16-0"], agent("1", json!({})))
}

fn split() -> World {
    let mut world = unsplit();
    world.finish(&Request::apply(""));
    world
}

/// One line for each step. A `!` marks those during which a pod may have no owner.
fn steps(plan: &Plan) -> String {
    let mark = |phase| if phase == Phase::Exposed { "!" } else { "-" };
    let lines = plan.steps.iter().map(|step| format!("{} {}\n", mark(step.phase), step.operation));
    lines.collect::<String>().replace("daemonset.apps/", "")
}

#[test]
fn a_first_apply() {
    insta::assert_snapshot!(steps(&unsplit().plan(&Request::apply(""))), @r"
    - take the agent's Lease
    - check that the plan still holds
    - add the sizes to the agent's history
    - store the original in agent-nodeagent-handover
    - wait for the DaemonSet controller
    - label the pods for their next owner
    - wait for terminating pods
    - check that nothing else would adopt the pods
    - add a finalizer to agent
    ! delete agent and leave its pods running
    ! wait until the pods of agent have no owner
    ! delete the old ControllerRevisions
    ! label the pods for their next owner
    ! wait for terminating pods
    ! write agent-c2 as OnDelete
    ! write agent-c16 as OnDelete
    ! wait until the pods are adopted
    ! remove the finalizer from agent
    ! write agent as OnDelete
    ! wait until the pods are adopted
    ! mark the pods that need no restart as up to date
    - check that every pod has reached its owner
    - roll out agent-c16, agent-c2, agent
    - check that every pod has its size
    - delete the stored journal
    - delete the agent's Lease
    ");
}

#[test]
fn a_revert_frees_the_catch_all_first_and_drops_the_journal_before_it_rolls() {
    insta::assert_snapshot!(steps(&split().plan(&Request::new("revert agent"))), @r"
    - take the agent's Lease
    - check that the plan still holds
    - store the original in agent-nodeagent-handover
    - wait for the DaemonSet controller
    - label the pods for their next owner
    - wait for terminating pods
    - check that nothing else would adopt the pods
    - add a finalizer to agent
    ! delete agent and leave its pods running
    ! wait until the pods of agent have no owner
    ! delete agent-c16 and leave its pods running
    ! delete agent-c2 and leave its pods running
    ! wait until the pods of agent-c16, agent-c2 have no owner
    ! delete the old ControllerRevisions
    ! label the pods for their next owner
    ! wait for terminating pods
    ! wait until the pods are adopted
    ! remove the finalizer from agent
    ! write agent as OnDelete
    ! wait until the pods are adopted
    ! mark the pods that need no restart as up to date
    - check that every pod has reached its owner
    - delete the stored journal
    - roll out agent
    - check that every pod has its size
    - delete the agent's Lease
    ");
}

#[test]
fn other_commands_need_no_handover() {
    const CHECK: &str = "check that every pod has its size";
    let cases: [(Request, &[&str]); 4] = [
        (upgrade(), &["roll out agent-c16, agent-c2, agent", CHECK]),
        (
            Request::apply_file(agent("1", json!({"spec": {"revisionHistoryLimit": 3}})), ""),
            &["write agent-c2", "write agent-c16", "write agent", CHECK],
        ),
        (Request::new("restart agent"), &["roll out agent, agent-c16, agent-c2"]),
        (Request::new("remove agent"), &["delete agent-c16", "delete agent-c2", "delete agent"]),
    ];
    let world = split();
    for (request, expected) in cases {
        let text = steps(&world.plan(&request));
        let lines: Vec<&str> = text.lines().map(|line| line.strip_prefix("- ").unwrap()).collect();
        assert_eq!(&lines[2..lines.len() - 1], expected, "{request:?}");
    }
    assert_eq!(steps(&world.plan(&Request::apply(""))), "");
}

#[test]
fn only_pods_whose_template_changes_restart() {
    let keep = "--requests cpu=50m,memory=100Mi --limits memory=180Mi --min cpu=1m,memory=1Mi";
    let cases = [
        ("a first apply", unsplit(), Request::apply(""), 3),
        ("a first apply with the same sizes", unsplit(), Request::apply(keep), 0),
        ("a new grouping with the same sizes", split(), Request::apply("--group-by cores"), 0),
        (
            "one group gets a new size",
            split(),
            Request::apply("").with_file("--config", json!({"groups": {"c16": {"requests": {"cpu": "1"}}}})),
            1,
        ),
        ("a revert", split(), Request::new("revert agent"), 3),
        ("a restart", split(), Request::new("restart agent"), 3),
    ];
    for (name, mut world, request, restarts) in cases {
        let before = world.cluster.pods.clone();
        assert_eq!(world.plan(&request).restarts(), restarts, "{name}");
        world.finish(&request);
        let kept = world.cluster.pods.iter().filter(|pod| before.iter().any(|old| old.uid == pod.uid)).count();
        assert_eq!(kept, 3 - restarts, "{name}");
    }
}

#[test]
fn the_budget_is_the_originals_over_all_nodes() {
    let nodes: Vec<String> = (0..12).map(|number| format!("c{}-{number}", 2 << (number % 3))).collect();
    for (settings, pods, max_unavailable) in [
        (json!({}), 1, 1),
        (json!({"maxUnavailable": 5}), 5, 5),
        (json!({"maxUnavailable": "25%"}), 3, 3),
        (json!({"maxUnavailable": "10%"}), 2, 2),
        (json!({"maxUnavailable": 0, "maxSurge": "50%"}), 6, 0),
    ] {
        let budget =
            World::new(0, &nodes, agent("1", rolling_update(settings.clone()))).plan(&Request::apply("")).budget();
        assert_eq!((budget.pods, budget.max_unavailable()), (pods, max_unavailable), "{settings}");
    }
}

#[test]
fn a_run_that_was_killed_is_planned_from_what_it_left() {
    use Action::{Create, Recreate, Update};
    for (killed_before, actions) in [
        ("add a finalizer", [Create, Create, Recreate]),
        ("delete daemonset.apps/agent", [Create, Create, Recreate]),
        ("write daemonset.apps/agent-c16", [Update, Create, Recreate]),
        ("write daemonset.apps/agent as", [Update, Update, Create]),
        ("roll out", [Update, Update, Update]),
    ] {
        let mut world = unsplit();
        world.run_until(&Request::apply(""), killed_before);
        world.settle();
        let planned: Vec<Action> =
            world.plan(&Request::apply("")).diff.daemon_sets.iter().map(|change| change.action).collect();
        assert_eq!(planned, actions, "{killed_before}");
    }
}

#[test]
fn only_a_failure_that_will_not_pass_is_rolled_back() {
    use Target::{AsFound, Original};
    let first = unsplit().plan(&Request::apply(""));
    let regroup = split().plan(&Request::apply("--group-by cores"));
    let upgrade = split().plan(&upgrade());
    let mut killed = unsplit();
    killed.run_until(&Request::apply(""), "write");
    let resumed = killed.plan(&Request::apply(""));
    let cases: [(&Plan, &str, Cause, &[Target]); 10] = [
        (&first, "store the original", Cause::Refused, &[]),
        (&first, "wait for the DaemonSet controller", Cause::ControllerIsDown, &[AsFound]),
        (&first, "label the pods", Cause::Refused, &[AsFound]),
        (&first, "write", Cause::Refused, &[AsFound]),
        (&first, "write", Cause::Other, &[]),
        (&first, "roll out", Cause::EarlierFailures, &[AsFound]),
        (&first, "roll out", Cause::Other, &[]),
        (&regroup, "write", Cause::Refused, &[AsFound, Original]),
        (&resumed, "write", Cause::Refused, &[Original]),
        (&upgrade, "roll out", Cause::EarlierFailures, &[]),
    ];
    for (plan, failed, cause, targets) in cases {
        let step = plan.steps.iter().find(|step| step.operation.to_string().starts_with(failed)).unwrap();
        assert_eq!(rollback::targets(plan, step, cause), targets, "{failed}: {cause:?}");
    }
}
