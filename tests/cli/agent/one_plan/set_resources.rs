//! `set-resources` passes the same gate as `apply`, and reaches the pods however the agent is sized.

mod live {
    use super::super::*;
    use crate::support::api::path_of;

    #[test]
    fn a_request_that_fits_on_no_node_is_refused() {
        let lab = Lab::new().on_three_nodes(&[agent_with("agent", json!({"requests": {"cpu": "50m"}}))]);
        lab.assert_always_refuses("set-resources daemonset/agent --requests cpu=250 --yes", "cpu");
        lab.assert_within_budget(1, || drop(lab.run("set-resources daemonset/agent --requests cpu=250m --yes").ok()));
        lab.assert_sizes(3, |_| "250m - - -");
    }

    #[test]
    fn a_lower_memory_limit_needs_consent_for_any_workload() {
        let agent = agent_with("agent", json!({"requests": {"memory": "16Mi"}, "limits": {"memory": "1Gi"}}));
        each(["DaemonSet", "Deployment", "StatefulSet"], |kind| {
            let lab = Lab::with_machines(&THREE_TYPES, 1);
            let path = path_of(&lab.create(&agent.clone().with(json!({"kind": kind}))));
            let pods = if kind == "DaemonSet" { 3 } else { 1 };
            eventually("its pods run", || lab.pods().iter().filter(|pod| is_ready(pod)).count() == pods);

            let command = format!("set-resources {kind}/agent --limits memory=20Mi --yes");
            lab.assert_needs_force(&command);
            lab.run(&format!("{command} --force")).ok();
            assert_eq!(size(&lab.api.get(&path)["spec"]["template"]["spec"]), "- 16Mi - 20Mi");
        });
    }

    #[test]
    fn every_pod_of_a_sized_agent_gets_the_amount_for_good() {
        each(METHODS, |method| {
            let lab = Lab::new().on_three_nodes(&[agent("1")]);
            lab.run(&apply(method, "--requests cpu=120m --limits memory=512Mi")).ok();
            let raised = |_: &str| "120m 100Mi 250m 2Gi";

            lab.assert_within_budget(1, || {
                drop(lab.run("set-resources daemonset/agent --limits memory=2Gi --yes").ok())
            });
            lab.assert_sizes(3, raised);
            lab.run("diff daemonset/agent").ok();
            lab.recreate_pods();
            lab.assert_sizes(3, raised);

            lab.add_machines(&["r6i.8xlarge"], 1);
            lab.await_agents(4);
            lab.run(BARE_APPLY).ok();
            lab.assert_sizes(4, raised);
        });
    }
}
