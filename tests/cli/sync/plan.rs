//! What the plan says, from a snapshot.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::machines::*;
use crate::support::Sandbox;
use crate::support::objects::{INSTANCE_TYPE, With, pod_template, workload};

const PLAN: &str = "sync-nodes --snapshot cluster.json --instances list";

fn sandbox(objects: &[Value], list: String) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_list("cluster.json", objects);
    sandbox.write("list", list);
    sandbox
}

#[test]
fn the_plan_names_every_change_and_why_the_rest_stay() {
    let nodes = [new_node(1), aws_node(2, "Unknown"), aws_node(3, "Unknown"), aws_node(4, "False")];
    let list = reservations(&[aws(1, "running"), aws(2, "stopped"), aws(5, "running")]).to_string();
    assert_snapshot!(sandbox(&nodes, list).run(&format!("{PLAN} --prune")), @"
    LEFT ALONE   REASON
    node-4       not listed; its kubelet still reports

    STOPPED   INSTANCE
    node-2    i-2

    NEVER JOINED   STATE     TYPE       ZONE         INTERNAL-IP
    i-5            running   m5.large   us-east-1a   10.0.0.5

    node/node-1 (i-1, found by IP)
      + eks.amazonaws.com/capacityType=SPOT
      + eks.amazonaws.com/nodegroup=web
      + node.kubernetes.io/instance-type=m5.large
      + topology.kubernetes.io/region=us-east-1
      + topology.kubernetes.io/zone=us-east-1a
      + providerID aws:///us-east-1a/i-1
      + ExternalIP 192.0.2.1
      - taint node.cloudprovider.kubernetes.io/uninitialized

    node/node-2 (i-2)
      + eks.amazonaws.com/capacityType=SPOT
      + eks.amazonaws.com/nodegroup=web
      + node.kubernetes.io/instance-type=m5.large
      + topology.kubernetes.io/region=us-east-1
      + topology.kubernetes.io/zone=us-east-1a
      + ExternalIP 192.0.2.2

    TO DELETE   INSTANCE     SILENT SINCE
    node-3      not listed   2020-01-01T00:00:00Z

    4 nodes: 2 to update, 1 to delete, 1 left alone.
    --- stderr
    No live cluster: this only shows the plan.
    --- exit 0
    ");
}

#[test]
fn the_plan_as_data_has_the_same_keys_for_every_node() {
    let sandbox = sandbox(&[new_node(1), aws_node(2, "True")], "name,ip,zone\na,10.0.0.1,z\nb,10.0.0.9,z\n".into());
    let nothing = json!({
        "name": "node-2", "action": "skip", "reason": "of another provider (aws)", "instance": null, "state": null,
        "joinedBy": null, "labels": [], "providerID": null, "addresses": null, "removeTaint": false, "problems": [],
        "agentMoves": [],
    });
    let first = json!({
        "name": "node-1", "action": "update", "reason": null, "instance": "a", "state": "running",
        "joinedBy": "internalIP", "labels": [{"key": "topology.kubernetes.io/zone", "from": null, "to": "z"}],
        "providerID": null, "addresses": null, "removeTaint": true, "problems": [], "agentMoves": [],
    });
    let unjoined =
        json!({"instance": "b", "state": "running", "instanceType": null, "zone": "z", "internalIP": "10.0.0.9"});
    assert_eq!(
        sandbox.run(&format!("{PLAN} -o json --exit-code")).exits(1).json(),
        json!({"items": [first, nothing], "unjoined": [unjoined], "pruneRefused": null})
    );
}

#[test]
fn a_label_that_moves_a_node_to_another_agent_group_is_warned_of() {
    let member = |name: &str, operator: &str, values: &[&str]| {
        let term = json!({"matchExpressions": [{"key": INSTANCE_TYPE, "operator": operator, "values": values}]});
        let affinity =
            json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
        workload("DaemonSet", name, pod_template("logs", "1", "1Gi").with(json!({"spec": {"affinity": affinity}})))
            .with(json!({"metadata": {"namespace": "ops", "labels": {"kubectl-nodeagent/agent": "logs"}}}))
    };
    let typed =
        |number, name: &str| aws_node(number, "True").with(json!({"metadata": {"labels": {INSTANCE_TYPE: name}}}));
    let objects = [
        member("logs", "NotIn", &["m5.large", "t3.medium"]),
        member("logs-m5", "In", &["m5.large"]),
        member("logs-t3", "In", &["t3.medium"]),
        aws_node(1, "True"),
        typed(2, "t3.medium"),
        typed(3, "m5.large"),
        new_node(4),
    ];
    assert_snapshot!(sandbox(&objects, running(1..=4)).run(PLAN).ok().stderr, @"
    No live cluster: this only shows the plan.
    Warning: the new labels move node-1 to another group of the agent ops/logs, from logs to logs-m5: its pod is replaced at once
    Warning: the new labels move node-2 to another group of the agent ops/logs, from logs-t3 to logs-m5: its pod is replaced at once
    Warning: 2 nodes would lose the agent ops/logs at once, and its budget allows 1, which needs --force
    ");
}

#[test]
fn the_demo_needs_no_listing_and_every_other_cluster_does() {
    let sandbox = sandbox(&[new_node(1)], running([1]));
    sandbox.run("sync-nodes --demo").ok().says("12 nodes: 2 to update, 9 in sync, 1 left alone.");
    for (flags, text) in [
        ("", "pass --instances FILE or --provider alibaba"),
        ("--instances list --max-deletes 1", "--prune"),
        ("--instances list --region cn-beijing", "cannot be used with"),
        ("--instances list --watch --yes", "needs a live cluster"),
    ] {
        sandbox.run(&format!("sync-nodes --snapshot cluster.json {flags}")).exits(2).says(text);
    }
}
