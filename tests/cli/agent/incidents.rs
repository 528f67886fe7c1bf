//! From an agent that is being killed somewhere to a higher limit there.

mod live {
    use super::super::policy::VIA_POLICY;
    use super::super::*;
    use crate::support::objects::{INSTANCE_TYPE, node};

    impl Lab {
        /// Runs the one command that `status` prints.
        pub fn follow_advice(&self) -> String {
            let status = self.run("status").ok();
            let mut commands = status.stdout.lines().filter_map(|line| line.strip_prefix("  kubectl nodeagent "));
            let (Some(command), None) = (commands.next(), commands.next()) else { panic!("{status}") };
            self.run(&format!("{command} --yes")).ok();
            command.replace(&format!(" -n {}", self.namespace), "")
        }
    }

    #[test]
    fn status_prints_the_command_that_raises_one_groups_limit_for_good() {
        for method in [APPLY, VIA_POLICY] {
            let lab = Lab::running(&agent("1"));
            lab.run(method).ok();
            lab.kill_on("m5.2xlarge-1", 60);
            let status = lab.run("status agent -o json").ok().json();
            let found = &status["incidents"][0];
            assert_eq!(
                json!([status["oomKills"], status["restarts"], found["group"], found["memoryLimit"], found["nodes"]]),
                json!([1, 14, "m5.2xlarge", 1527 << 20, ["m5.2xlarge-1"]])
            );
            lab.run("status agent --fail-on-oom").exits(1).says("OOMKilled");
            lab.run("containers").ok().says("14         OOMKilled");

            let (before, writes) = (lab.uids(), "set-resources daemonset/agent --only-group m5.2xlarge");
            assert_eq!(lab.follow_advice(), format!("{writes} -c app --limits memory=3054Mi"));
            let raised = |kind: &str| if kind == "m5.2xlarge" { "158m 611Mi 395m 3054Mi" } else { size_of_type(kind) };
            lab.assert_sizes(6, raised);
            let replaced = lab.uids().into_iter().filter(|(node, uid)| before[node] != *uid).count();
            assert_eq!(replaced, if method == APPLY { 2 } else { 0 });
            lab.run("diff daemonset/agent").ok();
            lab.assert_refuses("set-resources daemonset/agent --limits memory=2Gi --yes", "3054Mi to 2Gi");

            lab.run(&format!("{writes} --limits memory=6Gi --yes")).ok();
            lab.run(APPLY).ok().never_says("configured");
            assert_eq!(lab.by_node(|pod| size(&pod["spec"]))["m5.2xlarge-0"], "158m 611Mi 395m 6Gi");
            lab.assert_refuses(&format!("{writes} --limits memory=1Gi --yes"), "lowers the memory limit");
            lab.assert_refuses("set-resources ds/agent --only-group m5.xlarge --limits cpu=1", "did you mean");
        }
    }

    #[test]
    fn an_agent_that_is_not_sized_is_fixed_too() {
        let lab = Lab::running(&agent("1"));
        lab.kill_on("m5.large-0", 7200);
        lab.run("status -A --fail-on-oom=3h").exits(1);
        lab.run("status --fail-on-oom").ok();
        assert_eq!(lab.follow_advice(), "set-resources daemonset/agent -c app --limits memory=360Mi");

        let lab = Lab::running(&{
            let mut guaranteed = agent("1");
            guaranteed["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"] = Value::Null;
            guaranteed
        });
        let before = lab.uids();
        lab.kill_on("m5.large-0", 0);
        lab.follow_advice();
        lab.assert_sizes(6, |kind| if kind == "m5.large" { "250m 360Mi 250m 360Mi" } else { "250m 180Mi 250m 180Mi" });
        assert_eq!(lab.uids().into_iter().filter(|(node, uid)| before[node] != *uid).count(), 2);
        lab.assert_tidy();
    }

    #[test]
    fn a_size_that_was_given_in_place_is_made_to_last_by_one_command() {
        let lab = Lab::running(&agent("1"));
        lab.run("resize agent --exact --only-group c6i.4xlarge --limits memory=640Mi --yes").ok();
        lab.kill_on("c6i.4xlarge-0", 600);
        lab.run("status").ok().says("has been resized to 640Mi");
        lab.kill_on("m5.large-0", 0);
        assert_eq!(lab.follow_advice(), "set-resources daemonset/agent -c app --limits memory=640Mi");
    }

    #[test]
    fn the_fix_leaves_an_owners_daemon_set_alone_and_stays_within_a_pod_level_limit() {
        let mut owned = agent("1").with(json!({"metadata": {
            "labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {"meta.helm.sh/release-name": "logs"},
        }}));
        owned["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"] = Value::Null;
        let lab = Lab::running(&owned);
        lab.run("resize agent --exact --limits memory=1Gi --yes").exits(2).says("QoS class").says("6 pods could not");
        lab.run("set-resources ds/agent --limits memory=90Mi --requests memory=10Mi --dry-run")
            .ok()
            .says("180Mi to 90Mi")
            .says("from Guaranteed to Burstable")
            .says("will restart");
        lab.kill_on("m5.large-0", 0);
        assert!(lab.follow_advice().starts_with("resize daemonset/agent --exact --only-group m5.large"));
        assert_eq!(lab.daemon_set_names(), ["agent"]);
        lab.run("status").ok().says("Put that in its manifest");

        let pod_level = json!({"resources": {"limits": {"memory": "300Mi"}}});
        let lab = Lab::running(&agent("1").with(json!({"spec": {"template": {"spec": pod_level}}})));
        lab.kill_on("m5.large-0", 0);
        assert_eq!(lab.follow_advice(), "set-resources daemonset/agent -c app --limits memory=300Mi");
    }

    #[test]
    fn a_node_that_is_in_no_group_has_its_pod_resized() {
        let lab = Lab::running(&agent("1"));
        lab.api.create(&node("bare-0", "8", "32Gi"));
        lab.await_agents(7);
        lab.run(APPLY).ok();
        lab.kill_on("bare-0", 0);
        // The rules give a node of this size more than twice the limit that was hit.
        let expected =
            format!("resize daemonset/agent --exact -l ''\\!'{INSTANCE_TYPE}' -c app --limits memory=1638Mi");
        assert_eq!(lab.follow_advice(), expected);
        lab.assert_sizes(7, |kind| if kind == "bare" { "50m 100Mi 250m 1638Mi" } else { size_of_type(kind) });
    }

    #[test]
    fn one_amount_does_not_silently_undo_a_canary() {
        let lab = Lab::running(&agent("1"));
        lab.run(APPLY).ok();
        lab.save_agent(&agent("2"));
        lab.run("apply -f agent.json --preset kubescape --only-group m5.large --yes").ok();
        let command = "set-resources daemonset/agent --only-group m5.large --limits memory=1Gi --yes";
        lab.assert_always_refuses(command, "would also change spec.containers[app].image on m5.large");
    }

    #[test]
    fn every_agent_has_a_row_whether_it_is_split_or_not() {
        let lab = Lab::running(&agent("1"));
        lab.run(APPLY).ok();
        let mut other = workload("DaemonSet", "other", pod_template("other", "10m", "10Mi"));
        other["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "other"});
        other["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
        other["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example/other:broken".into();
        lab.create(&other);
        eventually("its pods run", || {
            lab.pods().iter().filter(|pod| pod["status"]["phase"] == "Running").count() == 12
        });

        lab.run("status").exits(1).says("other: No agent on c6i.4xlarge-0");
        let is_here = |row: &Value| row["namespace"] == *lab.namespace;
        let rows = |command: &str| lab.run(command).items().into_iter().filter(is_here);
        let figures =
            |row: Value| json!([row["name"], row["via"], row["owner"], row["healthy"], row["reserved"]["cpu"]]);
        assert_eq!(
            Value::from_iter(rows("status -A -o json").map(figures)),
            json!([["agent", "split", null, true, 1150], ["other", null, "Helm", false, 60]])
        );
        assert_eq!(rows("groups -A -o json").count(), 3);
        assert_eq!(rows("groups -A --preset kubescape -o json").count(), 6);
        let figures = |row: Value| json!([row["name"], row["replicas"], row["total"]["requests"]["cpu"]]);
        assert_eq!(
            Value::from_iter(rows("workloads --by-agent -o json").map(figures)),
            json!([["agent", 6, 1150], ["other", 6, 60]])
        );
    }
}
