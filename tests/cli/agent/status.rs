//! `status` on saved clusters, in states that a real one passes through too quickly.

use super::offline::saved;
use super::*;
use crate::support::Run;
use crate::support::objects::{node, pod};

fn daemon_set(status: Value) -> Value {
    agent("1").with(json!({"metadata": {"namespace": "default", "generation": 1}, "status": status}))
}

fn agent_pod(name: &str, node: &str, status: Value) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true});
    let metadata = json!({"namespace": "default", "labels": {"app": "agent"}, "ownerReferences": [owner]});
    pod(name, node, "50m", "100Mi").with(json!({"metadata": metadata, "status": status}))
}

fn status(objects: &[Value], flags: &str) -> Run {
    saved(objects).run(&format!("status agent --snapshot cluster.json {flags}"))
}

#[test]
fn a_rollout_is_complete_only_when_observed_updated_and_available() {
    for (rollout, complete) in [
        (
            json!({"observedGeneration": 1, "desiredNumberScheduled": 3, "numberReady": 3, "numberAvailable": 3, "updatedNumberScheduled": 1}),
            false,
        ),
        (json!({"observedGeneration": 1, "desiredNumberScheduled": 0}), true),
        (json!({"desiredNumberScheduled": 0, "numberReady": 0}), false),
    ] {
        assert_eq!(
            status(&[daemon_set(rollout)], "-o json").exits(i32::from(!complete)).items()[0]["complete"],
            complete
        );
    }
}

#[test]
fn each_fault_has_its_reason_and_excluded_or_unready_nodes_are_no_gap() {
    let ready = || json!({"conditions": [{"type": "Ready", "status": "True"}]});
    let crashing =
        json!({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
    let not_fargate =
        json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["fargate"]}]});
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [not_fargate]}}});
    let mut objects = ["good", "none", "crashing", "two", "fargate"].map(|name| node(name, "2", "4Gi")).to_vec();
    objects.extend([
        node("down", "2", "4Gi").with(json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}})),
        daemon_set(json!({"observedGeneration": 1, "desiredNumberScheduled": 5, "updatedNumberScheduled": 4, "numberReady": 2, "numberAvailable": 2}))
            .with(json!({"spec": {"template": {"spec": {"affinity": affinity}}}})),
        agent_pod("a", "good", ready()),
        agent_pod("b", "crashing", crashing),
        agent_pod("c", "two", ready()),
        agent_pod("d", "two", ready()),
    ]);
    insta::assert_snapshot!(status(&objects, ""), @r"
    DAEMONSET   DESIRED   READY   UPDATED   STATE
    agent       5         2       4         pods not ready

    Nodes with exactly one ready agent: 1 of 4
    No agent on crashing: pod b is not Ready: CrashLoopBackOff
    No agent on none: agent has made no pod for it
    More than one agent on two: it runs c of agent, d of agent
    1 node NotReady, counted apart: down
    agent: pods not ready
    --- exit 1
    ");
}
