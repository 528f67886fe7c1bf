//! `resize`.

mod live {
    use super::super::*;
    use crate::support::objects::pod;

    #[test]
    fn pods_get_their_nodes_sizes_and_keep_their_uids() {
        let lab = Lab::with_machines(&MACHINES.map(|machine| machine.0)[1..], 1);
        lab.run_original(&agent("1"));
        let before = lab.uids();
        lab.assert_refuses("resize daemonset/agent", "pass --yes");
        lab.run("resize daemonset/agent --yes").ok().says("5 pods to resize");
        lab.assert_sizes(5, size_of_type);
        assert_eq!(lab.uids(), before);
        assert_eq!(
            lab.writes_during(|| drop(lab.run("resize daemonset/agent --yes").ok().says("5 right already"))),
            [""; 0]
        );
        lab.assert_refuses("resize daemonset/agent --yes --limits memory=3%", "lowers the memory limit");
        // 3% is above the manifest's limit, but below what the pods have now.
        lab.assert_refuses("apply daemonset/agent --yes --limits memory=3%", "(app: 1527Mi to 916Mi)");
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
            assert_eq!(lab.writes_during(|| drop(lab.run("resize daemonset/agent --yes").ok().says(reason))), [""; 0]);
        }
    }

    #[test]
    fn an_older_server_is_named() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        let older = lab.behind(|request| match request.uri().path() {
            "/version" => crate::support::proxy::Fault::Answer(json!({"major": "1", "minor": "32+"})),
            _ => crate::support::proxy::Fault::None,
        });
        older.run("resize daemonset/agent --yes").ok().says("the server is 1.32");
        lab.assert_sizes(1, |_| ORIGINAL_SIZE);
    }
}
