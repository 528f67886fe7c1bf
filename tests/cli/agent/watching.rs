//! `apply --watch` and `resize --watch`.

mod live {
    use super::super::*;
    use crate::support::running::Running;

    #[test]
    fn apply_follows_new_types_and_changed_files_and_an_idle_cluster_causes_no_write() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let running = Running::start(&lab, "apply -f agent.json --preset kubescape --yes --watch");
        lab.add_machines(&["m5.2xlarge"], 1);
        running.says("daemonset.apps/agent-m5-2xlarge created");
        lab.await_agents(2);
        lab.assert_sizes(2, size_of_type);

        lab.write("agent.json", "{ cut off");
        running.says("agent.json");
        lab.add_machines(&["c6i.4xlarge"], 1);
        running.says("daemonset.apps/agent-c6i-4xlarge created");
        lab.save_agent(&agent("2"));
        eventually("the upgrade is through", || lab.pods_with_image("2") == 3 && lab.run("status agent").code == 0);
        running.terminate().ok();

        let writes = lab.writes_during(|| {
            let running = Running::start(&lab, "apply -f agent.json --preset kubescape --yes --watch --interval 1s");
            running.says_times("Running again", 2);
            running.terminate().ok();
        });
        assert_eq!(writes, [""; 0]);
    }

    #[test]
    fn resize_gives_a_new_pod_its_size() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        let running = Running::start(&lab, "resize daemonset/agent --preset kubescape --yes --watch");
        lab.add_machines(&["m5.2xlarge"], 1);
        running.says_times(" resized", 2);
        lab.assert_sizes(2, size_of_type);
        running.terminate().ok();
    }
}
