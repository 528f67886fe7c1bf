//! `diff` and `apply` against a real server.

mod live {
    use serde_json::json;

    use super::super::*;
    use crate::support::objects::{node, pod};

    const TWO_TYPES: [&str; 2] = ["m5.large", "m5.2xlarge"];

    fn applied() -> Lab {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab
    }

    #[test]
    fn every_node_gets_one_pod_of_its_size_and_a_new_type_gets_the_catch_all() {
        let lab = Lab::with_machines(&MACHINES.map(|machine| machine.0)[..5], 1);
        lab.write("other.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
        lab.run("diff -f agent.json --preset kubescape").exits(1).says("6 to create");
        lab.run("apply -f agent.json --preset kubescape -f other.yaml --yes")
            .ok()
            .says("Context: lab")
            .says("Left alone, for `kubectl apply`: configmap/settings");
        lab.assert_sizes(5, size_of_type);
        assert_eq!(
            lab.writes_during(|| drop(
                lab.run("apply -f agent.json --preset kubescape --yes").ok().says("agent unchanged")
            )),
            [""; 0]
        );
        assert_eq!(lab.run("diff -f agent.json").ok().stdout, "");

        lab.add_machines(&["m6i.24xlarge"], 1);
        lab.await_agents(6);
        lab.assert_sizes(6, |kind| if kind == "m6i.24xlarge" { ORIGINAL_SIZE } else { size_of_type(kind) });
    }

    #[test]
    fn nothing_is_written_without_consent() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.assert_refuses("apply -f agent.json --preset kubescape", "there is no terminal to ask on");
        let writes = lab.writes_during(|| {
            lab.run("apply -f agent.json --preset kubescape --dry-run").ok().says("agent created (dry run)");
            let plan =
                lab.run("apply -f agent.json --preset kubescape --dry-run=server --exit-code -o json").exits(1).items();
            assert_eq!(plan[1]["requests"], json!({"cpu": 158, "memory": 611 << 20}));
        });
        assert_eq!(writes, [""; 0]);
    }

    #[test]
    fn other_spellings_and_server_defaults_are_no_difference() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        let mut spelled = agent("1");
        let containers = spelled["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
        containers.push(json!({
            "name": "side", "image": "side", "resources": {"limits": {"cpu": "1000m", "memory": "1024Mi"}, "requests": {"cpu": 0.1, "memory": "0.25Gi"}},
            "env": [{"name": "LIMIT", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory"}}}, {"name": "EMPTY", "value": ""}],
            "readinessProbe": {"httpGet": {"port": 80}}, "securityContext": {},
        }));
        spelled["spec"]["template"]["spec"]["volumes"] = json!([{"name": "a", "emptyDir": null}, {"name": "b", "hostPath": {"path": "/"}}, {"name": "c", "secret": {"secretName": "c"}}]);
        lab.save_agent(&spelled);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        assert_eq!(lab.writes_during(|| drop(lab.run("apply -f agent.json --preset kubescape --yes").ok())), [""; 0]);
        lab.write("cluster.json", lab.kubectl("get nodes,daemonsets,pods -o json").ok().stdout);
        for command in ["diff -f agent.json", "diff daemonset/agent", "status agent"] {
            lab.run(command).ok();
            lab.run(&format!("{command} --snapshot cluster.json -n {}", lab.namespace)).ok();
        }
        assert!(lab.daemon_set("agent")["metadata"]["annotations"]["kubectl-nodeagent/admitted"].is_null());
    }

    #[test]
    fn only_what_differs_is_written_with_an_event_each() {
        let lab = applied();
        lab.write("sizes.yaml", "groups:\n  m5.2xlarge:\n    requests: {cpu: 300m}\n");
        lab.run("diff -f agent.json --config sizes.yaml")
            .exits(1)
            .says("-            cpu: 158m\n+            cpu: 300m")
            .says("1 pod would restart");
        let mut writes = lab
            .writes_during(|| drop(lab.run("apply -f agent.json --preset kubescape --config sizes.yaml --yes").ok()));
        writes.retain(|write| write.contains("daemonsets"));
        // The catch-all remembers the settings.
        assert_eq!(writes, ["patch daemonsets agent-m5-2xlarge", "patch daemonsets agent"]);
        lab.kubectl("get events --field-selector source=kubectl-nodeagent").says("Created").says("Updated");
    }

    #[test]
    fn an_empty_group_stays_until_it_is_pruned_in_its_own_namespace() {
        let lab = applied();
        let other = format!("{}-other", lab.namespace);
        lab.add_namespace(&other);
        lab.run(&format!("apply -f agent.json --preset kubescape -n {other} --yes --timeout 0")).ok();
        lab.api.delete("/api/v1/nodes/m5.large-0");
        lab.run("diff -f agent.json").ok();
        lab.run("diff -f agent.json --prune").exits(1).says("1 to delete");
        lab.run("apply -f agent.json --preset kubescape --prune --yes").ok();
        assert_eq!(lab.daemon_set_names(), ["agent", "agent-m5-2xlarge"]);
        lab.kubectl("get events --field-selector source=kubectl-nodeagent").says("Deleted");
        lab.kubectl(&format!("get daemonset agent-m5-large -n {other}")).ok();
    }

    #[test]
    fn a_changed_selector_is_said_before_any_write() {
        let lab = applied();
        let labels = json!({"app": "agent", "tier": "node"});
        lab.save_agent(&agent("1").with(
            json!({"spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}),
        ));
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "a selector cannot change");
        lab.assert_within_budget(1, || drop(lab.run("apply -f agent.json --preset kubescape --yes --force").ok()));
        lab.run("status agent").ok();
    }

    #[test]
    fn a_host_port_with_a_surge_is_warned_of() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.save_agent(
            &agent("1")
                .with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}})),
        );
        lab.run("apply -f agent.json --preset kubescape --dry-run=server").ok().says("a rollout cannot finish");
    }

    #[test]
    fn another_daemon_set_of_a_groups_name_is_never_overwritten() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.create(&workload("DaemonSet", "agent-m5-large", pod_template("stranger", "1m", "1Mi")));
        lab.assert_refuses(
            "apply -f agent.json --preset kubescape --yes --force --force-conflicts",
            "daemonset/agent-m5-large exists and is not part of agent",
        );
    }

    #[test]
    fn the_whole_plan_is_checked_before_the_first_write() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.save_agent(&agent("1").with(json!({"spec": {"minReadySecond": 5}})));
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "minReadySecond");
        lab.run_original(&agent("1"));
        lab.save_agent(&agent("1").with(json!({"spec": {"minReadySeconds": -5}})));
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "nothing was changed");
    }

    #[test]
    fn an_edit_by_hand_is_noticed_and_never_undone_silently() {
        let lab = applied();
        lab.kubectl("set image daemonset/agent app=registry.example/agent:hotfix").ok();
        lab.run("status agent").exits(1).says("agent was edited by hand (spec.containers[app].image)");
        lab.assert_refuses("apply daemonset/agent --preset kubescape --yes", "edited by hand");
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "kubectl-set");
        // The edited catch-all can serve as the manifest, to carry the edit to every group.
        lab.run_with_input("apply -f - --preset kubescape --yes", lab.daemon_set("agent").to_string()).ok();
        assert_eq!(lab.pods_with_image("hotfix"), 2);
        lab.run("status agent").ok();
        lab.kubectl("set image daemonset/agent-m5-large app=registry.example/agent:other").ok();
        lab.run("apply -f agent.json --preset kubescape --yes --force-conflicts").ok();
        assert_eq!(lab.pods_with_image("1"), 2);
    }

    #[test]
    fn lowering_a_memory_limit_needs_force() {
        let lab = applied();
        lab.assert_refuses(
            "apply -f agent.json --preset kubescape --yes --limits memory=3%",
            "agent-m5-2xlarge (app: 1527Mi to 916Mi)",
        );
        lab.run("apply -f agent.json --preset kubescape --yes --limits memory=3% --force").ok();
    }

    #[test]
    fn groups_get_their_owner_and_no_other_tool_claims_them() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        let owner = lab.create(
            &workload("Deployment", "operator", pod_template("operator", "1m", "1Mi"))
                .with(json!({"spec": {"replicas": 0}})),
        );
        let claims = json!({"app.kubernetes.io/managed-by": "Helm", "kustomize.toolkit.fluxcd.io/name": "apps"});
        lab.save_agent(&agent("1").with(json!({"metadata": {"labels": claims}})));
        lab.run("render -f agent.json --preset kubescape").ok().never_says("Prune=false");
        lab.assert_refuses(
            "apply -f agent.json --preset kubescape --yes --owner deployment/nobody",
            "there is no Deployment nobody",
        );
        lab.run("apply -f agent.json --preset kubescape --yes --owner deployment/operator").ok();
        let metadata = lab.daemon_set("agent-m5-large")["metadata"].take();
        assert_eq!(metadata["ownerReferences"][0]["uid"], owner["metadata"]["uid"]);
        assert!(
            metadata["labels"]["kustomize.toolkit.fluxcd.io/name"].is_null()
                && metadata["labels"]["app.kubernetes.io/managed-by"] != "Helm"
        );
        for (key, value) in [
            ("argocd.argoproj.io/sync-options", "Prune=false"),
            ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
            ("helm.sh/resource-policy", "keep"),
        ] {
            assert_eq!(metadata["annotations"][key], value);
        }
        lab.run("diff -f agent.json").ok();
        lab.run("diff -f agent.json --owner none").exits(1);
    }

    #[test]
    fn preempting_other_pods_needs_force() {
        let lab = Lab::new();
        lab.api.create(
            &node("full-0", "4", "10000Mi")
                .with(json!({"metadata": {"labels": {"node.kubernetes.io/instance-type": "full"}}})),
        );
        lab.create(&pod("batch", "full-0", "1", "9900Mi"));
        lab.save_agent(&agent("1"));
        lab.run("apply -f agent.json --preset kubescape --dry-run=server")
            .ok()
            .says("full-0 is short by 100Mi memory: its pod would stay Pending");
        lab.save_agent(
            &agent("1").with(json!({"spec": {"template": {"spec": {"priorityClassName": "system-node-critical"}}}})),
        );
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "would preempt other pods on full-0");
        lab.run("apply -f agent.json --preset kubescape --yes --force").ok();
    }
}
