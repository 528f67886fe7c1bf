//! What stops a plan before its first write.

use serde_json::{Value, json};

use super::upgrade;
use crate::calc::agent::plan::observed::{Namespace, Part};
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::risks::Risks;
use crate::model::object::decode;
use crate::simulation::cluster::{agent, rolling_update};
use crate::simulation::plan::plan;
use crate::simulation::run::Request;
use crate::simulation::world::{Event, World};

const NODES: [&str; 4] = ["c2-0", "c2-1", "c16-0", "c16-1"];

fn running(changes: Value) -> World {
    World::new(0, &NODES, agent("1", changes))
}

fn split() -> World {
    let mut world = running(json!({}));
    world.finish(&Request::apply(""));
    world
}

/// `refused`, `warning` or a flag, and then some words of the message.
type Finding<'a> = (&'a str, &'a str);

#[track_caller]
fn assert_found(name: &str, risks: &Risks, expected: &[Finding]) {
    let obstacles =
        risks.obstacles.iter().map(|obstacle| (obstacle.flag.map_or("refused", |flag| flag.flag()), &obstacle.message));
    let found: Vec<_> = obstacles.chain(risks.warnings.iter().map(|warning| ("warning", warning))).collect();
    let is_same = |((level, message), (expected_level, words)): (&(&str, &String), &(&str, &str))| {
        level == expected_level && message.contains(words)
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_same), "{name}: {found:#?}");
}

#[test]
fn what_the_original_says_about_itself() {
    let labelled = |key: &str, value: &str| json!({"metadata": {"labels": {key: value}}});
    let managed_by = |manager: &str| json!({"metadata": {"managedFields": [{"manager": manager}]}});
    let avoids = |app: &str| {
        let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}});
        let mut changes = rolling_update(json!({"maxSurge": 1, "maxUnavailable": 0}));
        changes["spec"]["template"]["spec"]["affinity"] =
            json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        changes
    };
    let add_on_mode = "addonmanager.kubernetes.io/mode";
    let cases: [(Value, &[Finding]); 11] = [
        (json!({}), &[]),
        (managed_by("kubectl-client-side-apply"), &[]),
        (managed_by("eks"), &[("--sync-paused", "an EKS add-on manages agent")]),
        (managed_by("argocd-controller"), &[("--sync-paused", "Argo CD manages agent")]),
        (labelled(add_on_mode, "Reconcile"), &[("--sync-paused", "the add-on manager")]),
        (labelled(add_on_mode, "EnsureExists"), &[("--sync-paused", "the add-on manager")]),
        (labelled("kustomize.toolkit.fluxcd.io/name", "apps"), &[("--sync-paused", "Flux manages agent")]),
        (labelled("app.kubernetes.io/managed-by", "Helm"), &[("warning", "Helm installed agent")]),
        (json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}), &[("warning", "OnDelete and stays so")]),
        (avoids("agent"), &[("warning", "anti-affinity to its own pods and maxSurge")]),
        (avoids("database"), &[]),
    ];
    for (changes, expected) in cases {
        assert_found(&changes.to_string(), &running(changes).plan(&Request::apply("--via split")).risks, expected);
    }
}

#[test]
fn a_reconciler_that_only_managed_fields_named_is_known_on_later_runs() {
    let mut world = running(json!({"metadata": {"managedFields": [{"manager": "argocd-controller"}]}}));
    world.finish(&Request::apply("--no-guard"));
    let upgrade = upgrade();
    assert_found("an upgrade", &world.plan(&upgrade).risks, &[("--sync-paused", "Argo CD manages agent")]);
}

#[test]
fn what_else_is_in_the_namespace() {
    let other = |kind: &str, name: &str, selector: Value| json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {"selector": selector}});
    let same = json!({"matchLabels": {"app": "agent"}});
    let any_group = json!({"matchExpressions": [{"key": "kubectl-nodeagent/group", "operator": "Exists"}]});
    let cases: [(Value, &[Finding]); 7] = [
        (other("DaemonSet", "twin", same.clone()), &[("refused", "twin selects the pods of agent too")]),
        (other("ReplicaSet", "web", same), &[("refused", "web selects")]),
        (other("ReplicationController", "old", json!({"app": "agent"})), &[("refused", "old selects")]),
        (other("DaemonSet", "later", any_group), &[("refused", "later selects")]),
        (other("DaemonSet", "narrower", json!({"matchLabels": {"app": "agent", "os": "windows"}})), &[]),
        (other("ReplicaSet", "agent-c2", json!({"matchLabels": {"app": "web"}})), &[]),
        (
            other("DaemonSet", "agent-c2", json!({"matchLabels": {"app": "web"}})),
            &[("refused", "is not part of agent")],
        ),
    ];
    for (other, expected) in cases {
        let add = |namespace: &mut Namespace| match other["kind"] == "DaemonSet" {
            true => namespace.daemon_sets.push(other.clone()),
            false => namespace.adopters = Part::of(vec![other.clone()]),
        };
        assert_found(&other.to_string(), &running(json!({})).plan_with(&Request::apply(""), add).risks, expected);
    }
}

#[test]
fn what_has_happened_to_a_split_agent() {
    fn edit(world: &mut World, name: &str) {
        world
            .cluster
            .edit(name, |object| object["spec"]["template"]["spec"]["containers"][0]["image"] = "agent:edited".into());
        world.settle();
    }
    fn hold(world: &mut World, name: &str) {
        world.cluster.edit(name, |object| object["metadata"]["finalizers"] = json!(["example.com/keep"]));
    }
    let only_big = json!({"spec": {"template": {"spec": {"nodeSelector": {"cores": "16"}}}}});
    let cases: [(&str, Event, Request, &[Finding]); 10] = [
        (
            "a dead node",
            |world| world.kill_node("c2-0"),
            upgrade(),
            &[("--max-unavailable", "used up by 1 node (c2-0)")],
        ),
        ("a node that has never been Ready", |world| world.kill_node("c2-new"), upgrade(), &[]),
        ("a dead node, and nothing to restart", |world| world.kill_node("c2-0"), Request::apply(""), &[]),
        ("a failing pod", |world| world.fail_pod_on("c2-0"), upgrade(), &[("warning", "not ready on 1 node (c2-0)")]),
        ("an edit to a group", |world| edit(world, "agent-c2"), upgrade(), &[("--force-conflicts", "image")]),
        ("fewer nodes", |_| {}, Request::apply_file(agent("1", only_big), ""), &[("--force", "off 2 nodes")]),
        ("a revert", |_| {}, Request::new("revert agent"), &[("warning", "lowers the memory limit")]),
        (
            "a revert that would undo an upgrade of the catch-all",
            |world| edit(world, "agent"),
            Request::new("revert agent"),
            &[("--force-conflicts", "agent was edited by hand"), ("--force", "lowers the memory limit")],
        ),
        (
            "a finalizer, and a handover",
            |world| hold(world, "agent-c2"),
            Request::apply("--group-by cores"),
            &[("refused", "the finalizer example.com/keep")],
        ),
        ("a finalizer, and no handover", |world| hold(world, "agent"), upgrade(), &[]),
    ];
    for (name, event, request, expected) in cases {
        let mut world = split();
        event(&mut world);
        assert_found(name, &world.plan(&request).risks, expected);
    }
}

#[test]
fn a_quota_must_have_room_for_the_peak() {
    let surging = || running(rolling_update(json!({"maxSurge": 2, "maxUnavailable": 0})));
    let plain = || running(json!({}));
    let (daemon_sets, critical) = ("count/daemonsets.apps", json!({"scopes": ["PriorityClass"]}));
    // The pods ask for 200m now, and for 840m after the split. The last column is the peak, if it does not fit.
    let cases = [
        (plain(), Request::apply(""), json!({}), daemon_sets, "1", "3", Some("4")),
        (plain(), Request::apply(""), json!({}), daemon_sets, "1", "4", None),
        (split(), Request::new("revert agent"), json!({}), daemon_sets, "3", "3", Some("4")),
        (split(), Request::new("restart agent"), json!({}), daemon_sets, "3", "3", None),
        (plain(), Request::apply(""), json!({}), "count/leases.coordination.k8s.io", "2", "2", Some("3")),
        (plain(), Request::apply(""), json!({}), "requests.cpu", "200m", "800m", Some("840m")),
        (plain(), Request::apply(""), json!({}), "cpu", "200m", "840m", None),
        (plain(), Request::apply(""), critical, "cpu", "0", "0", None),
        (plain(), Request::apply(""), json!({}), "pods", "4", "4", None),
        (surging(), Request::apply(""), json!({}), "pods", "4", "5", Some("6")),
        (split(), Request::new("revert agent"), json!({}), "requests.cpu", "840m", "840m", None),
    ];
    for (world, request, spec, key, used, hard, peak) in cases {
        let quota =
            json!({"metadata": {"name": "team"}, "spec": spec, "status": {"hard": {key: hard}, "used": {key: used}}});
        let mut risks = world.plan_with(&request, |namespace| namespace.quotas = Part::of(vec![quota.clone()])).risks;
        risks.warnings.retain(|warning| !warning.contains("lowers the memory limit"));
        let words = peak.map(|peak| format!("needs up to {peak}"));
        assert_found(&quota.to_string(), &risks, words.as_deref().map(|words| ("refused", words)).as_slice());
    }
}

#[test]
fn a_limit_range_must_accept_each_new_pod() {
    let cases: [(Value, &[Finding]); 4] = [
        (json!({"type": "Container", "default": {"cpu": "1"}}), &[]),
        (json!({"type": "Container", "default": {"cpu": "120m"}}), &[("refused", "the pods of agent-c16")]),
        (json!({"type": "Container", "max": {"memory": "1Gi"}}), &[("refused", "the pods of agent-c16")]),
        (json!({"type": "Pod", "min": {"cpu": "150m"}}), &[("refused", "the pods of agent-c2")]),
    ];
    for (limit, expected) in cases {
        let range = decode(&json!({"metadata": {"name": "range"}, "spec": {"limits": [limit]}})).unwrap();
        let add = |namespace: &mut Namespace| namespace.limit_ranges = Part::of(vec![range]);
        let risks = running(json!({})).plan_with(&Request::apply(""), add).risks;
        assert_found(&limit.to_string(), &risks, expected);
    }
}

#[test]
fn a_quota_on_an_amount_refuses_pods_without_it() {
    for (key, limits, is_refused) in
        [("limits.memory", "none", true), ("limits.memory", "1Gi", false), ("cpu", "none", false)]
    {
        let quota = json!({"metadata": {"name": "team"}, "status": {"hard": {key: "1Ti"}}});
        let request = Request::apply(&format!("--exact --limits memory={limits}"));
        let risks = running(json!({})).plan_with(&request, |namespace| namespace.quotas = Part::of(vec![quota])).risks;
        let refusal = is_refused.then_some(("refused", "without limits.memory of app"));
        assert_found(&format!("{key} {limits}"), &risks, refusal.as_slice());
    }
}

#[test]
fn a_pod_that_differs_from_its_template_passes_the_gate_whatever_its_daemon_set_is_doing() {
    let cases: [(&str, Value, Event); 3] = [
        ("at rest", json!({}), |_| {}),
        ("OnDelete", json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}), |_| {}),
        ("rolling", json!({}), |world| {
            world
                .cluster
                .edit("agent", |object| object["spec"]["template"]["spec"]["containers"][0]["image"] = "b".into())
        }),
    ];
    for (name, changes, event) in cases {
        let mut world = running(changes);
        world.finish(&Request::new("resize agent --exact --limits memory=2Gi"));
        event(&mut world);
        let risks = world.plan(&Request::new("set-resources daemonset/agent --limits memory=180Mi")).risks;
        assert_found(name, &risks, &[("--force", "2Gi to 180Mi")]);
    }
}

#[test]
fn a_new_size_takes_the_agent_off_a_tainted_node_only_with_consent() {
    let raise = || Request::new("set-resources daemonset/agent --limits memory=1Gi");
    let cases: [(&str, Request, Finding); 3] = [
        ("gpu", raise(), ("--force", "will not come back on c2-0")),
        ("karpenter.sh/disrupted", raise(), ("warning", "will not come back on c2-0")),
        ("gpu", Request::apply("--via policy --exact --limits memory=none"), ("warning", "would not tolerate a taint")),
    ];
    for (key, request, expected) in cases {
        let mut observed = running(json!({})).observed();
        let node = observed.nodes.nodes.iter_mut().find(|node| node.name == "c2-0").unwrap();
        node.taints = decode(&json!([{"key": key, "effect": "NoSchedule"}])).unwrap();
        assert_found(&request.line, &plan(&request, &observed).risks, &[expected]);
    }
}

#[test]
fn a_policy_does_not_lower_a_request_to_a_default_limit_in_silence() {
    let limit = json!({"type": "Container", "default": {"cpu": "120m"}});
    let range = decode(&json!({"metadata": {"name": "range"}, "spec": {"limits": [limit]}})).unwrap();
    let request = Request::apply("--via policy --exact --requests cpu=200m");
    let plan = running(json!({})).plan_with(&request, |namespace| namespace.limit_ranges = Part::of(vec![range]));
    assert_found("a request above it", &plan.risks, &[("refused", "a LimitRange forbids these sizes")]);
}

#[test]
fn a_restart_that_surges_needs_room_for_two_pods() {
    let mut changes = rolling_update(json!({"maxSurge": 1, "maxUnavailable": 0}));
    changes["spec"]["template"]["spec"]["containers"] =
        json!([{"name": "app", "image": "agent:1", "resources": {"requests": {"cpu": "1500m"}}}]);
    let plan = running(changes).plan(&Request::new("restart agent"));
    assert!(plan.needs_room());
    assert_found("a restart", &plan.risks, &[("--force", "stay Pending on c2-0, c2-1")]);
}

#[test]
fn a_size_that_a_kubelet_has_not_applied_is_still_work() {
    let (mut world, request) = (running(json!({})), Request::new("resize agent --exact --limits memory=2Gi"));
    let before = world.cluster.pods[0].allocation.clone();
    world.finish(&request);
    assert!(!world.plan(&request).has_changes());
    world.cluster.pods[0].allocation = before;
    assert_eq!(world.plan(&request).pods_to(PodAction::Resize).count(), 1);
}
