//! What would stop a handover halfway is found before its first write.

mod live {
    use serde_json::json;

    use super::super::*;
    use crate::support::objects::pod;

    fn container(agent: &mut Value) -> &mut Value {
        &mut agent["spec"]["template"]["spec"]["containers"][0]
    }

    fn set_limit_range(lab: &Lab, limit: Value) {
        let range = json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [limit]}});
        lab.write("range.json", range.to_string());
        lab.kubectl("delete limitranges --all").ok();
        lab.kubectl("create -f range.json").ok();
    }

    #[test]
    fn another_controller_that_would_adopt_the_freed_pods_is_refused() {
        let lab = Lab::running(&agent("1"));
        let on_other_nodes = json!({"spec": {"nodeSelector": {"kubernetes.io/os": "windows"}}});
        let template = pod_template("agent", "1m", "1Mi").with(on_other_nodes);
        lab.create(&workload("DaemonSet", "windows", template.clone()));
        lab.assert_always_refuses(APPLY, "daemonset/windows selects the pods of agent too");
        lab.kubectl("delete daemonset windows").ok();

        lab.create(&workload("ReplicaSet", "old", template).with(json!({"spec": {"replicas": 0}})));
        lab.assert_always_refuses(APPLY, "replicaset/old selects the pods of agent too");
    }

    #[test]
    fn a_quota_on_daemon_sets_must_have_room_for_the_peak_of_apply_and_of_revert() {
        let lab = Lab::running(&agent("1"));
        lab.set_quota("count/daemonsets.apps", "3");
        lab.assert_always_refuses(APPLY, "raise count/daemonsets.apps to 5");
        lab.set_quota("count/daemonsets.apps", "5");
        lab.assert_within_budget(1, || drop(lab.run(APPLY).ok()));

        lab.set_quota("count/daemonsets.apps", "4");
        eventually("the quota has seen the journal go", || lab.kubectl("get quota").stdout.contains(" 4/4"));
        lab.assert_always_refuses("revert agent --yes", "raise count/daemonsets.apps to 5");
        lab.set_quota("count/daemonsets.apps", "5");
        lab.assert_within_budget(1, || drop(lab.run("revert agent --yes").ok()));
        lab.assert_tidy();
    }

    #[test]
    fn a_quota_on_resources_must_have_room_for_every_new_pod() {
        let lab = Lab::running(&agent("1"));
        lab.set_quota("requests.cpu", "1");
        lab.assert_always_refuses(APPLY, "allows 1 of requests.cpu, 300m is used, and this plan needs up to 1150m");
        lab.run(&format!("{APPLY} --dry-run")).ok().says("so a real run is refused");
        lab.set_quota("requests.cpu", "1150m");
        lab.run(APPLY).ok();
        lab.assert_sizes(6, size_of_type);
    }

    #[test]
    fn a_policy_against_changing_a_pods_labels_is_refused() {
        let lab = Lab::running(&agent("1"));
        lab.enforce(
            &["UPDATE"],
            &["pods"],
            "object.metadata.labels == oldObject.metadata.labels",
            "label pods --all a=b",
        );
        lab.assert_always_refuses(APPLY, "our policy forbids that");
    }

    #[test]
    fn a_policy_against_the_new_pods_is_refused() {
        let lab = Lab::running(&agent("1"));
        lab.write("big.json", pod("big", "m5.large-0", "300m", "1Mi").to_string());
        let is_small =
            "quantity(string(dyn(object).spec.containers[0].resources.requests.cpu)).isLessThan(quantity('200m'))";
        lab.enforce(&["CREATE"], &["pods"], is_small, "create -f big.json");
        lab.assert_always_refuses(APPLY, "the server would refuse the pods of agent-c6i-4xlarge");
    }

    #[test]
    fn someone_elses_finalizer_is_refused() {
        let lab = Lab::running(&agent("1").with(json!({"metadata": {"finalizers": ["example.com/keep"]}})));
        lab.assert_always_refuses(APPLY, "the finalizer example.com/keep would keep it Terminating");
        lab.api.patch(&format!("{}/agent", lab.daemon_sets_path()), &json!({"metadata": {"finalizers": null}}));
    }

    #[test]
    fn a_limit_range_below_the_new_size_is_refused() {
        let mut without_cpu_limit = agent("1");
        container(&mut without_cpu_limit)["resources"]["limits"] = json!({"memory": "180Mi"});
        let lab = Lab::running(&without_cpu_limit);
        for limit in [json!({"default": {"cpu": "120m"}}), json!({"max": {"memory": "1Gi"}})] {
            set_limit_range(&lab, limit.with(json!({"type": "Container"})));
            lab.assert_always_refuses(APPLY, "the server would refuse the pods of agent-m5-2xlarge");
        }
    }

    #[test]
    fn a_default_request_for_a_sidecar_counts_in_the_fit() {
        let mut with_sidecar = agent("1");
        let containers = with_sidecar["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
        containers.push(json!({"name": "sidecar", "image": "registry.example/sidecar:1"}));
        let lab = Lab::running(&with_sidecar);
        lab.create(&pod("neighbour", "m5.large-0", "1500m", "1Mi"));
        lab.run(&format!("{APPLY} --dry-run=server")).ok().never_says("Does not fit");
        set_limit_range(&lab, json!({"type": "Container", "defaultRequest": {"cpu": "500m"}}));
        for dry_run in ["client", "server"] {
            lab.run(&format!("{APPLY} --dry-run={dry_run}")).says("Does not fit: m5.large-0 is short by 170m cpu");
        }
    }

    #[test]
    fn an_agent_that_names_a_variable_twice_is_adopted_upgraded_and_reverted_exactly() {
        let twice = |image| {
            let mut agent = agent(image);
            container(&mut agent)["env"] =
                json!([{"name": "LEVEL", "value": "info"}, {"name": "LEVEL", "value": "debug"}]);
            agent
        };
        let lab = Lab::running(&twice("1"));
        let spec = lab.daemon_set("agent")["spec"].take();
        lab.assert_within_budget(1, || {
            lab.run(APPLY).ok();
            lab.assert_sizes(6, size_of_type);
            lab.run("diff daemonset/agent").ok();
            for image in ["2", "1"] {
                lab.save_agent(&twice(image));
                lab.run("apply -f agent.json --preset kubescape --yes").ok();
                assert_eq!(lab.pods_with_image(image), 6);
            }
            lab.run("revert agent --yes").ok();
        });
        assert_eq!(lab.daemon_set("agent")["spec"], spec);
        lab.assert_tidy();
    }

    #[test]
    fn a_surge_that_anti_affinity_would_stall_is_warned_of() {
        let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "agent"}}});
        let mut surging = agent("1").with(json!({"spec": {
            "updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
            "template": {"spec": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}},
        }}));
        container(&mut surging)["ports"].take();
        let lab = Lab::running(&surging);
        lab.run(&format!("{APPLY} --dry-run=server")).ok().says("anti-affinity to its own pods and maxSurge");
    }

    #[test]
    fn an_owner_that_only_a_field_manager_names_needs_its_sync_paused_on_every_run() {
        for (manager, tool) in [("eks", "an EKS add-on manages agent"), ("argocd-controller", "Argo CD manages agent")]
        {
            let lab = Lab::with_machines(&["m5.large"], 1);
            lab.kubectl(&format!("apply --server-side --field-manager {manager} -f agent.json")).ok();
            lab.await_agents(1);
            lab.assert_always_refuses(&format!("{APPLY} --via split"), tool);
            lab.run(&format!("{APPLY} --sync-paused")).ok();
            lab.save_agent(&agent("2"));
            lab.assert_always_refuses("apply -f agent.json --preset kubescape --yes", tool);
            lab.assert_always_refuses("revert agent --yes", tool);
        }
    }

    #[test]
    fn a_restart_under_flux_is_written_by_a_field_manager_that_flux_leaves_alone() {
        let lab = Lab::running(
            &agent("1").with(json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}})),
        );
        lab.run("restart agent --yes --max-unavailable 6").ok().says("Flux manages agent");
        let managers = lab.daemon_set("agent")["metadata"]["managedFields"].take();
        let owners = managers.as_array().unwrap().iter().filter(|entry| entry.to_string().contains("restartedAt"));
        assert_eq!(owners.map(|entry| text(&entry["manager"])).collect::<Vec<_>>(), ["nodeagent-restart"]);
    }
}
