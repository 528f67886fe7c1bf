//! `resize`.

mod live {
    use super::super::*;
    use crate::support::objects::pod;
    use crate::support::running::Running;

    #[test]
    fn pods_get_their_nodes_sizes_and_keep_their_uids() {
        let lab = Lab::with_machines(&MACHINES.map(|machine| machine.0)[1..], 1);
        lab.run_original(&agent("1"));
        let before = lab.uids();
        lab.assert_refuses("resize daemonset/agent --preset kubescape", "pass --yes");
        lab.run("resize daemonset/agent --preset kubescape --yes").ok().says("5 pods to resize");
        lab.assert_sizes(5, size_of_type);
        assert_eq!(lab.uids(), before);
        assert_eq!(
            lab.writes_during(|| drop(
                lab.run("resize daemonset/agent --preset kubescape --yes").ok().says("5 right already")
            )),
            [""; 0]
        );
        lab.assert_refuses(
            "resize daemonset/agent --preset kubescape --yes --limits memory=3%",
            "lowers the memory limit",
        );
        // 3% is above the manifest's limit, but below what the pods have now.
        lab.assert_refuses(
            "apply daemonset/agent --preset kubescape --yes --limits memory=3%",
            "(app: 1527Mi to 916Mi)",
        );
    }

    #[test]
    fn a_pod_that_cannot_be_resized_is_skipped_with_the_reason() {
        let restarts = json!({"resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}]});
        for (container, neighbour, reason) in [
            (json!({"resources": null}), "1m", "from BestEffort to Burstable"),
            (
                json!({"resources": {"requests": {"cpu": "250m", "memory": "180Mi"}}}),
                "1m",
                "from Guaranteed to Burstable",
            ),
            (restarts, "1m", "its resizePolicy restarts app"),
            (json!({"env": [{"name": "GOMEMLIMIT", "value": "100MiB"}]}), "1m", "GOMEMLIMIT cannot follow"),
            (json!({}), "7800m", "no room: its node is short by 48m cpu"),
        ] {
            let lab = Lab::with_machines(&["m5.2xlarge"], 1);
            let mut original = agent("1");
            json_patch::merge(&mut original["spec"]["template"]["spec"]["containers"][0], &container);
            lab.run_original(&original);
            lab.create(&pod("neighbour", "m5.2xlarge-0", neighbour, "1Mi"));
            assert_eq!(
                lab.writes_during(|| drop(
                    lab.run("resize daemonset/agent --preset kubescape --yes").exits(2).says(reason)
                )),
                [""; 0]
            );
        }
    }

    #[test]
    fn only_the_chosen_pods_and_the_named_amount_change() {
        let lab = Lab::running(&agent("1"));
        lab.run("resize agent --only-group m5.large --exact --limits memory=1Gi --yes").ok();
        lab.run("resize agent -l kubernetes.io/hostname=m5.2xlarge-0 --exact --limits cpu=1 --yes").ok();
        let changed = lab.by_node(|pod| size(&pod["spec"])).into_values().filter(|size| size != ORIGINAL_SIZE);
        assert_eq!(Vec::from_iter(changed), ["50m 100Mi 1 180Mi", "50m 100Mi 250m 1Gi", "50m 100Mi 250m 1Gi"]);
        lab.assert_refuses("resize agent --preset kubescape --only-group m5.larg --yes", "did you mean m5.large?");
    }

    /// The test writes the status that a kubelet would.
    #[test]
    fn a_resize_is_done_only_once_the_kubelet_has_applied_it() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        let status = format!("{}/status", lab.pod_path(&text(&lab.pods()[0]["metadata"]["name"])));
        let report = |limit: &str, condition: Option<Value>| {
            let resources =
                json!({"requests": {"cpu": "50m", "memory": "100Mi"}, "limits": {"cpu": "250m", "memory": limit}});
            let conditions = Vec::from_iter(condition.into_iter().chain([json!({"type": "Ready", "status": "True"})]));
            let containers = json!([{"name": "app", "resources": resources}]);
            lab.api.patch(&status, &json!({"status": {"containerStatuses": containers, "conditions": conditions}}));
        };
        let resize = |limit: &str| format!("resize agent --exact --limits memory={limit} --force --yes");
        let start = |limit: &str| {
            let running = Running::in_background(&lab, &resize(limit));
            eventually("the pod is patched", || size(&lab.pods()[0]["spec"]).ends_with(limit));
            running
        };
        for (limit, name, reason, said) in [
            ("200Mi", "PodResizePending", "Deferred", "deferred: the kubelet's words"),
            ("210Mi", "PodResizePending", "Infeasible", "infeasible: the kubelet's words"),
            ("110Mi", "PodResizeInProgress", "Error", "failed: the kubelet's words"),
        ] {
            report("180Mi", None);
            let running = start(limit);
            report(
                "180Mi",
                Some(json!({"type": name, "status": "True", "reason": reason, "message": "the kubelet's words"})),
            );
            running.ended().exits(2).says(said).never_says(" resized");
            lab.run(&resize(limit)).exits(2).says(said).says("0 right already");
        }
        report("180Mi", None);
        lab.run(&format!("{} --timeout 1s", resize("220Mi"))).exits(2).says("the kubelet has not answered");
        let running = start("230Mi");
        report("230Mi", None);
        running.ended().ok().says(" resized");
    }

    #[test]
    fn an_amount_builds_on_the_manifest_however_often_it_is_given() {
        let lab = Lab::running(&agent("1"));
        let flags = "--requests memory=keep+1Mi/core --limits memory=keep+64Mi --yes";
        lab.run(&format!("resize agent {flags}")).ok().says("6 pods to resize");
        assert_eq!(lab.by_node(|pod| size(&pod["spec"]))["m5.2xlarge-0"], "50m 107Mi 250m 244Mi");
        lab.run(&format!("resize agent {flags}")).ok().says("6 right already");
        lab.run(&format!("apply daemonset/agent {flags}")).ok();
        lab.run("resize agent --yes").ok().says("6 right already");
    }

    #[test]
    fn an_older_server_is_named() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        let older = lab.behind(|request| match request.uri().path() {
            "/version" => crate::support::proxy::Fault::Answer(json!({"major": "1", "minor": "32+"})),
            _ => crate::support::proxy::Fault::None,
        });
        older.run("resize daemonset/agent --preset kubescape --yes").exits(2).says("the server is 1.32");
        lab.assert_sizes(1, |_| ORIGINAL_SIZE);
    }
}
