//! A lower limit goes to one node of each group first, and is taken back if it kills.

mod live {
    use super::super::*;
    use crate::agent::killing::expire_lease;
    use crate::support::kubelet::HEALTH;
    use crate::support::prometheus::Prometheus;
    use crate::support::running::Running;

    fn lower(method: &str, limit: &str) -> String {
        format!("apply daemonset/agent {method} --limits memory={limit} --force --yes --verify 2s")
    }

    #[test]
    fn a_limit_that_kills_reaches_at_most_one_pod_of_each_group_and_is_taken_back() {
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[with_max_unavailable(named("agent"), 6)], 4);
            let (uids, spec) = (lab.uids(), lab.daemon_set("agent")["spec"].clone());
            let reached = lab.nodes_that_get("120Mi", || {
                lab.run(&lower(method, "120Mi"))
                    .exits(2)
                    .says("was OOMKilled at the memory limit of 120Mi")
                    .says("as it was before");
            });
            assert!((1..=3).contains(&reached.len()), "{reached:?}");
            lab.await_agents(12);
            lab.assert_all_have("agent", OLD);
            assert_eq!(
                lab.uids().into_iter().filter(|(node, uid)| uids[node] != *uid && !reached.contains(node)).count(),
                0
            );
            assert_eq!((lab.daemon_set_names(), &lab.daemon_set("agent")["spec"]), (vec!["agent".into()], &spec));
            assert_eq!(lab.history("agent"), "");
            lab.run("status agent").ok().says("put back").never_says("A policy").never_says("ran out of memory");
            let store = Prometheus::start(1000);
            let labels = [("namespace", &*lab.namespace), ("pod", "agent-bcdfg"), ("container", "app")];
            store.write_usage(&labels, -5..0, |_| (1.0, 1.0));
            lab.run(&format!("recommend --prometheus {}", store.url)).ok().never_says("OOM kill");
            lab.assert_tidy();
        });
    }

    #[test]
    fn a_sized_agent_gets_its_own_earlier_sizes_back_by_every_command() {
        let commands = ["apply daemonset/agent", "set-resources daemonset/agent", "resize agent"];
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[named("agent")], 2);
            lab.run(&format!("apply daemonset/agent {method} --limits memory=300Mi --yes")).ok();
            for command in commands {
                let reached = lab.nodes_that_get("120Mi", || {
                    lab.run(&format!("{command} --limits memory=120Mi --force --yes --verify 2s"))
                        .exits(2)
                        .says("OOMKilled")
                        .says("as it was before");
                });
                assert!(reached.len() <= 3, "{command}: {reached:?}");
                lab.await_agents(6);
                lab.assert_all_have("agent", "50m 100Mi - 300Mi");
                lab.run("diff daemonset/agent").ok();
                assert_eq!(lab.history("agent"), "1 found, 2 flags");
                lab.assert_tidy();
            }
        });
    }

    #[test]
    fn a_patch_is_taken_back_and_so_is_a_first_limit_even_without_a_canary() {
        let unlimited = named("agent").with(json!({"spec": {"template": {"spec": {"containers": pod_template("agent", "50m", "100Mi")["spec"]["containers"]}}}}));
        each(
            [
                "set-resources daemonset/agent --verify 2s",
                "set-resources daemonset/agent",
                "apply daemonset/agent",
                "resize agent --verify 2s",
            ],
            |command| {
                let lab = Lab::with_agents(std::slice::from_ref(&unlimited), 1);
                lab.run(&format!("{command} --limits memory=120Mi --force --yes")).exits(2).says("as it was before");
                lab.await_agents(3);
                lab.assert_all_have("agent", "50m 100Mi - -");
                lab.assert_tidy();
            },
        );
    }

    #[test]
    fn a_limit_that_works_reaches_the_others_only_after_the_watch() {
        let surging = named("agent")
            .with(json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}}));
        each([(named("agent"), METHODS[0]), (surging, METHODS[0]), (named("agent"), METHODS[1])], |(agent, method)| {
            let lab = Lab::with_agents(&[agent], 2);
            let command = lower(method, "160Mi");
            lab.run(&format!("{command} --dry-run=server"))
                .ok()
                .says("Lower limits are watched for 2 seconds first, on ");
            let running = Running::in_background(&lab, &command.replace("2s", "1h"));
            running.says("Watching 3 pods");
            let lowered = || lab.pods_of("agent").into_iter().filter(|pod| size(&pod["spec"]).ends_with("160Mi"));
            let canaries = || BTreeSet::from_iter(lowered().map(|pod| text(&pod["spec"]["nodeName"])));
            let first = canaries();
            assert_eq!(
                Vec::from_iter(first.iter().map(|node| type_of_node(node))),
                ["c6i.4xlarge", "m5.2xlarge", "m5.large"]
            );
            drop(running);
            expire_lease(&lab);
            assert_eq!(canaries(), first);

            // The run that takes over watches the same pods.
            let plan = lab.run(&format!("{command} --dry-run -o json")).json();
            assert_eq!(plan["agents"][0]["canaries"], json!(first));
            lab.run(&command).ok();
            lab.await_agents(6);
            lab.assert_all_have("agent", "50m 100Mi - 160Mi");
            assert_eq!(lab.history("agent"), "1 found, 2 flags");
            lab.assert_tidy();
        });
    }

    #[test]
    fn a_run_that_takes_over_judges_the_pods_that_the_first_one_changed() {
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[named("agent")], 1);
            let command = lower(method, "160Mi");
            Running::in_background(&lab, &command.replace("2s", "1h")).says("Watching 3 pods");
            expire_lease(&lab);
            lab.kubectl(&format!("annotate pods --all --overwrite {NEED}=170")).ok();
            lab.run(&command).exits(2).says("OOMKilled at the memory limit of 160Mi").says("as it was before");
            lab.await_agents(3);
            lab.assert_all_have("agent", OLD);
        });
    }

    #[test]
    fn a_kill_of_another_pod_during_a_failed_change_still_counts() {
        let lab = Lab::with_agents(&[named("agent")], 2);
        let running = Running::in_background(&lab, &lower("--via policy", "160Mi").replace("2s", "1h"));
        running.says("Watching 3 pods");
        let need = |node: &str, mebibytes: u32| {
            let chosen = format!("--field-selector spec.nodeName={node}");
            lab.kubectl(&format!("annotate pods {chosen} --overwrite {NEED}={mebibytes}")).ok();
        };
        need("m5.large-1", 250);
        eventually("that pod is killed", || !lab.pods().iter().all(is_ready));
        need("m5.2xlarge-0", 170);
        running.ended().exits(2).says("as it was before");
        lab.run("status agent").says("ran out of memory on m5.large").never_says("m5.2xlarge");
    }

    #[test]
    fn a_canary_that_is_removed_proves_nothing() {
        let lab = Lab::with_agents(&[named("agent")], 2);
        let reached = lab.nodes_that_get("160Mi", || {
            let running = Running::in_background(&lab, &lower("--via policy", "160Mi").replace("2s", "8s"));
            running.says("Watching 3 pods");
            lab.kubectl("delete pods --field-selector spec.nodeName=m5.large-0 --wait=false").ok();
            running.ended().exits(2).says("the canary was removed").says("as it was before");
        });
        assert_eq!(reached.len(), 3);
        lab.await_agents(6);
        lab.assert_all_have("agent", OLD);
    }

    #[test]
    fn a_pod_that_was_failing_before_is_no_canary_and_no_evidence() {
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[with_max_unavailable(named("agent"), 2)], 2);
            lab.api.patch("/api/v1/nodes/m5.large-0", &json!({"metadata": {"annotations": {HEALTH: "failing"}}}));
            lab.kubectl("delete pods --field-selector spec.nodeName=m5.large-0").ok();
            eventually("its next pod runs", || {
                lab.pods().iter().filter(|pod| pod["status"]["phase"] == "Running").count() == 6
            });
            let plan = lab.run(&format!("{} -o json", lower(method, "160Mi"))).ok().json();
            assert_eq!(plan["agents"][0]["canaries"][2], "m5.large-1");
            lab.assert_all_have("agent", "50m 100Mi - 160Mi");
        });
    }

    #[test]
    fn a_policy_can_give_its_rules_to_some_groups_only() {
        let lab = Lab::with_agents(&[named("agent")], 1);
        let apply = |flags: &str| lab.run(&format!("apply daemonset/agent --via policy --yes {flags}"));
        let assert_cpu = |expected: [&str; 3]| {
            lab.run("status agent").ok();
            lab.kubectl("delete pods --all").ok();
            lab.await_agents(3);
            assert_eq!(
                Vec::from_iter(lab.by_node(|pod| size(&pod["spec"]).replace(" 100Mi - 200Mi", "")).into_values()),
                expected
            );
        };
        apply("--requests cpu=70m --only-group m5.lage").exits(2).says("did you mean m5.large?");
        apply("--requests cpu=70m --only-group m5.large").ok();
        assert_cpu(["50m", "50m", "70m"]);
        apply("--only-group m5.2xlarge").ok();
        assert_cpu(["50m", "70m", "70m"]);
        apply("").ok();
        apply("--requests cpu=90m --only-group c6i.4xlarge").ok();
        assert_cpu(["90m", "70m", "70m"]);
        apply("--requests cpu=95m --only-group m5.large").exits(2).says("canary with other rules on c6i.4xlarge");
        lab.run("apply --all --yes").ok().says("it has a canary on c6i.4xlarge");
        lab.run("undo agent --yes").ok();
        assert_cpu(["70m"; 3]);
    }
}
