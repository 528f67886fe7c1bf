//! Taking over, upgrading and giving back a running agent.

mod live {
    use serde_json::json;

    use super::super::coverage::Coverage;
    use super::super::*;
    use crate::support::objects::{INSTANCE_TYPE, node};

    const TWO_TYPES: [&str; 2] = ["m5.large", "m5.2xlarge"];

    #[test]
    fn twelve_nodes_keep_the_budget_through_apply_a_new_group_an_upgrade_and_revert() {
        let lab = Lab::with_machines(&MACHINES.map(|machine| machine.0), 2);
        lab.run_original(&agent("1"));
        lab.assert_within_budget(1, || {
            drop(lab.run("apply daemonset/agent --preset kubescape --yes").ok().says("12 pods will restart"))
        });
        lab.assert_sizes(12, size_of_type);

        lab.api.create(&machine("new-0", "m5.2xlarge").with(json!({"metadata": {"labels": {INSTANCE_TYPE: "new"}}})));
        lab.await_agents(13);
        let before = lab.uids();
        lab.assert_within_budget(1, || {
            drop(lab.run("apply daemonset/agent --preset kubescape --yes").ok().says("1 pod will restart"))
        });
        let sized = |kind: &str| size_of_type(if kind == "new" { "m5.2xlarge" } else { kind });
        lab.assert_sizes(13, sized);
        assert_eq!(lab.uids().iter().filter(|(node, uid)| before[*node] != **uid).count(), 1);

        lab.save_agent(&agent("2"));
        lab.assert_within_budget(1, || {
            drop(lab.run("apply -f agent.json --preset kubescape --yes").ok().says("containers[app].image"))
        });
        assert_eq!(lab.pods_with_image("2"), 13);
        lab.assert_sizes(13, sized);
        lab.run("status agent").ok().says("13 of 13");

        lab.assert_within_budget(1, || drop(lab.run("revert agent --yes").ok()));
        lab.assert_sizes(13, |_| ORIGINAL_SIZE);
        assert_eq!((lab.daemon_set_names(), lab.pods_with_image("2")), (vec!["agent".to_owned()], 13));
    }

    #[test]
    fn revert_gives_back_exactly_the_original_with_no_revision_to_undo_to() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run_original(
            &agent("1")
                .with(json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "logs", "team": "sre"}}})),
        );
        let parts = |daemon_set: Value| {
            [
                daemon_set["spec"].clone(),
                daemon_set["metadata"]["labels"].clone(),
                daemon_set["metadata"]["annotations"].clone(),
            ]
        };
        let before = parts(lab.daemon_set("agent"));
        lab.run("apply daemonset/agent --preset kubescape --no-guard --yes").ok().says("Helm installed agent");
        lab.run("revert agent --yes").ok();
        assert_eq!(parts(lab.daemon_set("agent")), before);
        // The garbage collector takes a moment over that of the DaemonSet which held the journal.
        let revisions = format!("/apis/apps/v1/namespaces/{}/controllerrevisions", lab.namespace);
        eventually("one revision is left", || lab.api.list(&revisions).len() == 1);
        assert!(lab.pods().iter().all(|pod| pod["metadata"]["labels"]["kubectl-nodeagent/group"].is_null()));
        lab.run("revert agent --yes").ok().says("single DaemonSet already");
    }

    #[test]
    fn a_broken_image_reaches_one_node_however_often_it_is_applied() {
        let lab = Lab::with_machines(&["t3.medium", "m5.large", "m5.2xlarge"], 2);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.assert_within_budget(1, || {
            lab.save_agent(&agent("broken"));
            for _ in 0..2 {
                lab.run("apply -f agent.json --preset kubescape --yes --timeout 3s")
                    .exits(2)
                    .says("did not get Ready")
                    .says("Not done");
                eventually("the broken pod exists", || lab.pods_with_image("broken") == 1);
            }
            lab.run("status agent").exits(1).says("is unfinished").says("is not Ready");
            lab.kubectl("get events").says("Failed");
            lab.save_agent(&agent("1"));
            lab.run("apply -f agent.json --preset kubescape --yes").ok();
        });
        lab.run("status agent").ok();
    }

    #[test]
    fn a_handover_to_a_broken_manifest_reverts_to_what_ran_before() {
        let lab = Lab::with_machines(&TWO_TYPES, 2);
        lab.run_original(&agent("1"));
        lab.save_agent(&agent("broken"));
        lab.assert_within_budget(1, || {
            lab.run("apply -f agent.json --preset kubescape --yes --timeout 3s").exits(2);
            lab.run("revert agent --yes").ok();
        });
        assert_eq!((lab.daemon_set_names().len(), lab.pods_with_image("1")), (1, 4));
    }

    #[test]
    fn regrouping_and_pruning_restart_no_pod_whose_size_stays() {
        let lab = Lab::with_machines(&TWO_TYPES, 2);
        lab.api.create(&node("bare-0", "4", "16Gi"));
        lab.add_machines(&["t3.medium"], 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.api.delete("/api/v1/nodes/t3.medium-0");
        lab.kubectl("delete pods -l kubectl-nodeagent/group=t3.medium --force --wait=false").ok();
        lab.await_agents(5);
        let before = lab.uids();
        lab.assert_within_budget(0, || {
            lab.run("apply -f agent.json --preset kubescape --yes --prune")
                .ok()
                .says("agent-t3-medium deleted")
                .says("No pod will restart");
            for (nodes, cores) in [("m5.large-0 m5.large-1", 2), ("m5.2xlarge-0 m5.2xlarge-1", 8)] {
                lab.kubectl(&format!("label node {nodes} cores={cores}")).ok();
            }
            lab.run("apply daemonset/agent --preset kubescape --yes --group-by cores --bands 4,16")
                .ok()
                .says("No pod will restart");
            // The grouping is remembered.
            lab.run("diff daemonset/agent").ok();
        });
        assert_eq!(lab.daemon_set_names(), ["agent", "agent-4-to-15", "agent-under-4"]);
        assert_eq!(lab.uids(), before);
        lab.run("status agent").ok().says("1 node on the catch-all, not sized: bare-0");
    }

    #[test]
    fn a_canary_changes_one_group_only() {
        let lab = Lab::with_machines(&TWO_TYPES, 2);
        lab.run_original(&agent("1"));
        lab.save_agent(&agent("2"));
        lab.assert_refuses(
            "apply -f agent.json --preset kubescape --yes --only-group m5.larg",
            "did you mean m5.large?",
        );
        lab.assert_within_budget(1, || {
            drop(lab.run("apply -f agent.json --preset kubescape --yes --only-group m5.large").ok())
        });
        lab.assert_sizes(4, |kind| if kind == "m5.large" { size_of_type(kind) } else { ORIGINAL_SIZE });
        assert_eq!(lab.pods_with_image("2"), 2);
        lab.assert_within_budget(1, || {
            drop(lab.run("apply -f agent.json --preset kubescape --yes").ok().says("2 pods will restart"))
        });
        lab.save_agent(&agent("3"));
        lab.run("apply -f agent.json --preset kubescape --yes --only-group m5.2xlarge").ok();
        assert_eq!([lab.pods_with_image("2"), lab.pods_with_image("3")], [2, 2]);
    }

    #[test]
    fn restart_keeps_the_budget_and_parallel_does_not() {
        let lab = Lab::with_machines(&["t3.medium", "m5.large", "m5.2xlarge"], 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        let before = lab.uids();
        lab.assert_within_budget(1, || drop(lab.run("restart agent --yes").ok()));
        assert!(lab.uids().iter().all(|(node, uid)| before[node] != *uid));
        lab.run("diff -f agent.json").ok();
        lab.run("status agent").ok();

        let coverage = Coverage::watch(&lab);
        lab.save_agent(&agent("broken"));
        lab.run("apply -f agent.json --preset kubescape --yes --parallel --timeout 0").ok();
        eventually("every group has rolled", || lab.pods_with_image("broken") == 3);
        assert_eq!(coverage.finish(&lab).nodes_without, 3);
        // The cure needs no --parallel, though the budget is spent three times over.
        lab.save_agent(&agent("1"));
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
    }

    #[test]
    fn a_node_that_lacks_its_agent_elsewhere_uses_up_the_budget() {
        let lab = Lab::with_machines(&["t3.medium"], 1);
        lab.add_machines(&["m5.2xlarge"], 4);
        let two_at_once =
            |image| agent(image).with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxUnavailable": 2}}}}));
        lab.save_agent(&two_at_once("1"));
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.assert_within_budget(2, || {
            let pod = &lab.by_node(|pod| text(&pod["metadata"]["name"]))["t3.medium-0"];
            let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
            lab.api.patch(&format!("{}/status", lab.pod_path(pod)), &unready);
            eventually("the controller has seen it", || {
                lab.daemon_set("agent-t3-medium")["status"]["numberUnavailable"] == 1
            });
            lab.save_agent(&two_at_once("2"));
            lab.run("apply -f agent.json --preset kubescape --yes --only-group m5.2xlarge").ok();
        });
        assert_eq!(lab.daemon_set("agent-m5-2xlarge")["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"], 2);
    }

    #[test]
    fn an_on_delete_original_stays_so_and_its_pods_keep_their_size() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run_original(&agent("1").with(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}})));
        lab.assert_within_budget(0, || {
            drop(lab.run("apply daemonset/agent --preset kubescape --yes").ok().says("keep their size until deleted"))
        });
        lab.assert_sizes(2, |_| ORIGINAL_SIZE);
        assert_eq!(lab.daemon_set("agent-m5-large")["spec"]["updateStrategy"]["type"], "OnDelete");
        lab.run("diff daemonset/agent").ok();
        lab.kubectl("delete pods --all").ok();
        lab.await_agents(2);
        lab.assert_sizes(2, size_of_type);
    }

    #[test]
    fn an_original_under_gitops_needs_its_sync_paused_and_then_matches_the_render() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run_original(
            &agent("1").with(json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "app"}}})),
        );
        lab.run("render -f agent.json --preset kubescape").ok().says("running unsplit");
        lab.assert_refuses("apply -f agent.json --preset kubescape --via split --yes", "Argo CD manages agent");
        lab.run("apply -f agent.json --preset kubescape --yes --sync-paused").ok();
        let tracking =
            |name| lab.daemon_set(name)["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"].is_string();
        assert_eq!([tracking("agent"), tracking("agent-m5-large")], [true, false]);

        let before = lab.uids();
        lab.write("git.yaml", lab.run("render -f agent.json --preset kubescape").ok().stdout);
        lab.kubectl("apply --server-side --field-manager argocd-controller -f git.yaml").ok();
        lab.run("diff -f agent.json").ok();
        assert_eq!(lab.uids(), before);

        // Git moves on, so the stored original is out of date.
        lab.save_agent(&agent("2"));
        lab.write("git.yaml", lab.run("render -f agent.json --preset kubescape").ok().stdout);
        lab.kubectl("apply --server-side --force-conflicts --field-manager argocd-controller -f git.yaml").ok();
        lab.run("render daemonset/agent --preset kubescape").ok().says("agent:2").never_says("agent:1");
    }

    #[test]
    fn a_surging_agent_is_never_missing_from_a_node() {
        let lab = Lab::with_machines(&TWO_TYPES, 2);
        let surge = json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}});
        let mut surging = agent("1").with(surge);
        surging["spec"]["template"]["spec"]["containers"][0]["ports"].take();
        lab.run_original(&surging);
        let coverage = Coverage::watch(&lab);
        lab.run("apply daemonset/agent --preset kubescape --yes").ok().says("beside the old one");
        lab.await_agents(4);
        assert_eq!(coverage.finish(&lab).nodes_without, 0);
        lab.assert_sizes(4, size_of_type);
    }

    #[test]
    fn remove_leaves_nothing() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.assert_refuses("remove agent", "pass --yes");
        lab.run("remove agent-m5-large --yes").ok().says("stops 2 pods");
        eventually("the pods are gone", || lab.pods().is_empty());
        lab.kubectl("get daemonsets,leases").says("No resources found");
        lab.run("remove agent --yes").exits(2).says("there is no DaemonSet agent");
    }
}
