//! One budget over all groups, on clusters that have dead nodes and failing pods.

mod live {
    use super::super::coverage::Coverage;
    use super::super::*;
    use crate::support::proxy::{Gate, is_write};

    fn running_on(each: usize, agent: &Value) -> Lab {
        let lab = Lab::with_machines(&THREE_TYPES, each);
        lab.run_original(agent);
        lab
    }

    /// The nodes on which the pod has the size that the default rules give.
    fn sized_nodes(lab: &Lab) -> usize {
        let pods = lab.pods().into_iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        pods.filter(|pod| size(&pod["spec"]) == size_of_type(type_of_node(&text(&pod["spec"]["nodeName"])))).count()
    }

    #[test]
    fn small_groups_roll_side_by_side_and_one_group_may_use_the_whole_budget() {
        for (types, each) in [(&MACHINES.map(|machine| machine.0)[..], 1), (&THREE_TYPES[..2], 4)] {
            let lab = Lab::with_machines(types, each);
            lab.run_original(&with_max_unavailable(agent("1"), "50%"));
            let coverage = Coverage::watch(&lab);
            // A broken image holds every pod that was let go, however slow the machine is.
            lab.save_agent(&with_max_unavailable(agent("broken"), "50%"));
            lab.run("apply -f agent.json --preset kubescape --yes --timeout 5s").exits(2).says("did not get Ready");
            let budget = types.len() * each / 2;
            assert_eq!((coverage.finish(&lab).nodes_without, lab.pods_with_image("broken")), (budget, budget));
            lab.assert_covered();
        }
    }

    #[test]
    fn a_pod_that_never_gets_ready_holds_up_no_other_and_a_later_edit_stays() {
        let lab = running_on(3, &with_max_unavailable(agent("1"), 3));
        lab.fail_every_pod_on("m5.large-0");
        lab.assert_within_budget(3, || {
            lab.run(APPLY).ok().says("no ready agent on m5.large-0 (pod agent-m5-large-");
            lab.assert_sizes(9, size_of_type);
            lab.assert_tidy();
            lab.run("revert agent --yes").ok().says("no ready agent on m5.large-0 (pod agent-");
            lab.assert_sizes(9, |_| ORIGINAL_SIZE);
            lab.assert_tidy();

            lab.kubectl("set image daemonset/agent app=registry.example/agent:2").ok();
            lab.run(APPLY).ok();
        });
        assert_eq!(lab.pods_with_image("2"), 9);
    }

    #[test]
    fn a_dead_node_takes_its_share_of_a_percentage_and_blocks_nothing() {
        let lab = running_on(4, &with_max_unavailable(agent("1"), "25%"));
        lab.kill_node("m5.large-0");
        lab.assert_within_budget(3, || {
            lab.run(APPLY).ok().says("1 node (m5.large-0) not Ready");
            assert_eq!(sized_nodes(&lab), 11);
            lab.assert_tidy();
            lab.run("restart agent --yes").ok();
            lab.run("revert agent --yes").ok();
        });
        assert_eq!(sized_nodes(&lab), 0);
        lab.assert_tidy();
    }

    #[test]
    fn dead_nodes_that_use_up_the_whole_budget_are_refused_until_it_is_raised() {
        let lab = Lab::running(&agent("1"));
        lab.kill_node("m5.large-0");
        lab.assert_always_refuses(APPLY, "pass --max-unavailable 2");
        lab.assert_within_budget(2, || drop(lab.run(&format!("{APPLY} --max-unavailable 2")).ok()));
        assert_eq!(sized_nodes(&lab), 5);
        lab.assert_tidy();
    }

    #[test]
    fn a_failing_pod_that_uses_up_the_whole_budget_leaves_the_original_in_place() {
        let lab = Lab::running(&agent("1"));
        lab.fail_every_pod_on("m5.large-0");
        lab.assert_within_budget(1, || {
            lab.run(&format!("{APPLY} --timeout 4s")).exits(2).says("m5.large-0").says("Putting back the original");
        });
        assert_eq!(lab.daemon_set_names(), ["agent"]);
        assert_eq!(lab.daemon_set("agent")["spec"]["updateStrategy"]["type"], "RollingUpdate");
        lab.assert_covered();
    }

    #[test]
    fn a_node_that_dies_after_pods_were_replaced_leads_to_no_rollback() {
        let lab = Lab::running(&agent("1"));
        let gate = Gate::new(&lab, |request| {
            let is_released = !String::from_utf8_lossy(request.body()).contains("OnDelete");
            is_write(request) && request.uri().path().ends_with("/agent-m5-2xlarge") && is_released
        });
        let running = gate.run_up_to(&format!("{APPLY} --timeout 5s"));
        let sized = sized_nodes(&lab);
        lab.kill_node("m5.large-0");
        gate.open();
        running.ended().exits(2).never_says("Putting back").says("There is no ready agent on 1 node: m5.large-0");
        assert!(sized > 0 && sized_nodes(&lab) >= sized);
        lab.assert_covered();
    }

    #[test]
    fn a_pod_that_fails_in_a_finished_group_pauses_the_group_that_rolls() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.add_machines(&["m5.2xlarge"], 6);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        let gate = Gate::new(&lab, |request| is_write(request) && request.uri().path().ends_with("/agent-m5-2xlarge"));
        gate.sandbox.save_agent(&agent("2"));
        let running = gate.run_up_to("apply -f agent.json --preset kubescape --yes -v 1");
        // The first pod of the large group will not get Ready until the test has seen the pause.
        let large: Vec<String> = (0..6).map(|number| format!("m5.2xlarge-{number}")).collect();
        large.iter().for_each(|node| lab.fail_new_pods_on(node));
        gate.open();
        eventually("the large group has started", || lab.pods_with_image("2") == 2);
        lab.fail_pod_on("m5.large-0");
        running.says("agent-m5-2xlarge is paused");

        let is_new = |pod: &Value| text(&pod["spec"]["containers"][0]["image"]).ends_with(":2");
        let first = lab
            .by_node(|pod| is_new(pod).to_string())
            .into_iter()
            .find(|(node, new)| large.contains(node) && new == "true");
        let first = first.unwrap().0;
        lab.repair_node(&first);
        eventually("that pod is ready", || lab.pods().iter().filter(|pod| is_ready(pod)).count() == 6);
        std::thread::sleep(std::time::Duration::from_secs(2));
        assert_eq!((lab.pods().iter().filter(|pod| is_ready(pod)).count(), lab.pods_with_image("2")), (6, 2));

        large.iter().for_each(|node| lab.repair_kubelet(node));
        lab.repair_node("m5.large-0");
        running.ended().ok();
        assert_eq!(lab.pods_with_image("2"), 7);
    }
}
