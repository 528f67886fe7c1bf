//! Exit code 0 means that the pods have the planned sizes.

mod live {
    use super::super::*;

    #[test]
    fn containers_that_are_not_in_alphabetical_order_are_resized_in_place() {
        each(["apply daemonset/agent --via policy", "resize daemonset/agent"], |command| {
            let container = |name| json!({"name": name, "image": "registry.example/app:1", "resources": {"requests": {"cpu": "25m"}}});
            let agent = with_pod_spec(agent("1"), json!({"containers": [container("b"), container("a")]}));
            let lab = Lab::new().on_three_nodes(&[agent]);
            let containers = json!({"a": {"requests": {"cpu": "40m"}}, "b": {"requests": {"cpu": "60m"}}});
            lab.write("sizes.json", json!({"version": 2, "exact": true, "containers": containers}).to_string());
            let before = lab.uids();

            lab.run(&format!("{command} --config sizes.json --yes")).ok();
            for pod in lab.pods() {
                let cpu = |index: usize| text(&pod["spec"]["containers"][index]["resources"]["requests"]["cpu"]);
                assert_eq!([cpu(0), cpu(1)], ["60m", "40m"]);
            }
            assert_eq!(lab.uids(), before);
            lab.run("status agent").ok();
        });
    }

    #[test]
    fn a_policy_replaces_the_pods_that_cannot_be_resized_and_its_plan_says_so() {
        let lab = Lab::new().on_three_nodes(&[agent_with("agent", json!({}))]);
        let flags = "--requests cpu=120m,memory=64Mi";
        let plan = lab.run(&format!("diff daemonset/agent {POLICY} --exact {flags} -o json")).exits(1).json();
        assert_eq!(plan["agents"][0]["restarts"], 3);
        let command = apply(POLICY, flags);
        lab.run(&format!("{command} --dry-run")).ok().says("restart").never_says("No pod will restart");

        lab.assert_within_budget(1, || drop(lab.run(&command).ok()));
        lab.assert_sizes(3, |_| "120m 64Mi - -");
        assert!(lab.pods().iter().all(is_ready));
        lab.run("status agent").ok();
    }

    #[test]
    fn revert_replaces_the_pods_that_a_policy_has_given_a_request_which_the_manifest_lacks() {
        let lab = Lab::new().on_three_nodes(&[agent_with("agent", json!({"requests": {"memory": "64Mi"}}))]);
        lab.run(&apply(POLICY, "--requests cpu=120m")).ok();
        lab.assert_sizes(3, |_| "120m 64Mi - -");

        lab.assert_within_budget(1, || drop(lab.run("revert agent --yes").ok()));
        lab.assert_sizes(3, |_| "- 64Mi - -");
        assert!(lab.pods().iter().all(is_ready));
        assert_eq!(lab.policies(), [""; 0]);
        lab.assert_tidy();
    }

    #[test]
    fn under_a_policy_a_limit_that_only_one_group_has_reaches_no_other() {
        let lab = Lab::new().on_three_nodes(&[agent_with("agent", json!({"requests": {"cpu": "50m"}}))]);
        lab.write("sizes.yaml", "{exact: true, requests: {cpu: 200m}, groups: {c6i.4xlarge: {limits: {cpu: 500m}}}}");
        lab.run(&format!("{BARE_APPLY} {POLICY} --config sizes.yaml")).ok();
        let limits = lab.by_node(|pod| pod["spec"]["containers"][0]["resources"]["limits"].to_string());
        assert_eq!(Vec::from_iter(limits.into_values()), [r#"{"cpu":"500m"}"#, "null", "null"]);
        lab.run("status agent").ok();
    }

    #[test]
    fn a_limit_that_came_from_a_limit_range_is_raised_without_consent() {
        each(METHODS, |method| {
            let lab = Lab::new();
            let limits = json!([{"type": "Container", "default": {"memory": "256Mi"}}]);
            lab.create(&json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": limits}}));
            let lab = lab.on_three_nodes(&[agent_with("agent", json!({"requests": {"memory": "64Mi"}}))]);
            lab.assert_sizes(3, |_| "- 64Mi - 256Mi");
            lab.kill_on("m5.large-0", 60);

            lab.run(&apply(method, "--limits memory=770Mi")).ok();
            lab.assert_sizes(3, |_| "- 64Mi - 770Mi");
        });
    }
}
