//! An agent's life under a real Argo CD with self-heal. The budget is one node, and no node may have two agents.

mod live {
    use super::super::*;
    use crate::support::argo_cd::{ArgoCd, in_network_namespace};

    const NODES: usize = 6;
    const PRESET: &str = "--preset kubescape";

    /// Calls `test` once Argo CD has installed the plain manifest.
    fn with_synced_agent(test: impl FnOnce(&Lab, &ArgoCd)) {
        in_network_namespace(|| {
            let lab = Lab::with_machines(&THREE_TYPES, 2);
            let argo = ArgoCd::start(&lab, &agent("1").to_string());
            lab.await_agents(NODES);
            test(&lab, &argo);
        });
    }

    fn render(lab: &Lab, flags: &str) -> crate::support::Run {
        lab.run(&format!("render -f agent.json --previous git/agent.yaml {flags}"))
    }

    fn await_requests(lab: &Lab, nodes: usize, cpu: &str) {
        lab.await_agents(nodes);
        assert!(lab.pods().iter().all(|pod| size(&pod["spec"]).starts_with(cpu)));
    }

    #[test]
    fn a_policy_by_apply_and_then_a_merged_one() {
        with_synced_agent(|lab, argo| {
            let before = lab.uids();
            lab.assert_within_budget(0, || drop(lab.run(APPLY).ok().says("Argo CD")));
            lab.assert_sizes(NODES, size_of_type);
            assert!(argo.is_in_sync());
            lab.assert_within_budget(0, || drop(lab.run("revert agent --yes --force").ok()));
            assert_eq!(lab.uids(), before);

            let first = render(lab, &format!("{PRESET} --via policy")).ok().never_says("restarts no pod").stdout;
            lab.assert_within_budget(1, || argo.merge(&first));
            lab.await_agents(NODES);
            lab.assert_sizes(NODES, size_of_type);
            lab.run("status agent").ok();
            lab.run("diff -f agent.json").ok();
            assert_eq!(render(lab, "").ok().never_says("Warning").stdout, first);

            for (command, in_git) in [
                ("revert agent --force", "commit the plain manifest"),
                ("remove agent", "delete the agent"),
                ("apply daemonset/agent --requests cpu=100m", "commit the output of `render"),
                ("set-resources daemonset/agent --limits memory=2Gi", "commit the output of `render"),
            ] {
                lab.assert_refuses(&format!("{command} --yes"), "Argo CD keeps mutatingadmissionpolicy");
                lab.assert_refuses(&format!("{command} --dry-run=server"), in_git);
            }
            assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok())), [""; 0]);

            lab.assert_within_budget(1, || argo.merge(&render(lab, "--requests cpu=100m").ok().stdout));
            await_requests(lab, NODES, "100m ");
            // A change that is taken back before its sync must not leave its mark.
            let synced = render(lab, "").ok().stdout;
            lab.write("unsynced.yaml", render(lab, "--requests cpu=110m --limits cpu=500m").ok().stdout);
            let back = format!(
                "render -f agent.json --previous unsynced.yaml --keep-rules=false {PRESET} --requests cpu=100m"
            );
            let mark =
                |render: &str| documents(render).pop().unwrap()["spec"]["template"]["metadata"]["annotations"].take();
            assert_eq!(mark(&lab.run(&back).ok().stdout), mark(&synced));
            lab.add_machines(&["m6i.24xlarge"], 1);
            await_requests(lab, NODES + 1, "100m ");

            // In an incident the policy changes here first, and its commit then restarts nothing.
            let before = lab.uids();
            argo.pause();
            lab.run("apply daemonset/agent --requests cpu=101m --limits cpu=500m --sync-paused --yes").ok();
            argo.commit(&render(lab, "--requests cpu=101m --limits cpu=500m").ok().stdout);
            argo.resume();
            assert_eq!(lab.uids(), before);

            lab.assert_within_budget(1, || argo.merge(&agent("1").to_string()));
            lab.await_agents(NODES + 1);
            lab.assert_sizes(NODES + 1, |_| ORIGINAL_SIZE);
            assert_eq!(lab.policies(), [""; 0]);
        });
    }

    #[test]
    fn a_split_from_its_takeover_to_the_way_back() {
        with_synced_agent(|lab, argo| {
            let waiting = render(lab, PRESET).ok().says("passes through").says("`apply --sync-paused`").stdout;
            assert_eq!(documents(&waiting), [agent("1")]);
            lab.assert_refuses(&format!("{APPLY} --via split"), "--sync-paused");
            let take_over = |is_synced_too_early: bool| {
                argo.pause();
                lab.run(&format!("apply -f agent.json {PRESET} --sync-paused --yes")).ok();
                let before = lab.uids();
                if is_synced_too_early {
                    assert!(argo.fail_to_sync().contains("agent is split"));
                }
                argo.commit(&render(lab, PRESET).ok().never_says("Warning").stdout);
                argo.resume();
                assert_eq!(lab.uids(), before);
            };
            lab.assert_within_budget(1, || take_over(false));
            lab.assert_sizes(NODES, size_of_type);
            lab.run("diff -f agent.json").ok();

            lab.assert_within_budget(1, || {
                argo.merge(&render(lab, "--requests cpu=101m --limits cpu=500m").ok().stdout)
            });
            await_requests(lab, NODES, "101m ");
            render(lab, "--group-by kubernetes.io/hostname").exits(2).says("to another DaemonSet");
            render(lab, "--via policy").exits(2).says("to another DaemonSet");
            lab.write("skip.yaml", "{version: 3, skip: true}");
            render(lab, "--config skip.yaml").exits(2).says("its plain manifest would undo that");

            lab.add_machines(&["m6i.24xlarge"], 2);
            lab.await_agents(NODES + 2);
            let scheduled = render(lab, "--keep-rules=false --preset kubescape").ok().says("no group for m6i.24xlarge");
            lab.assert_within_budget(1, || argo.merge(&scheduled.stdout));
            lab.await_agents(NODES + 2);
            assert_eq!(lab.daemon_set_names().len(), 4);
            lab.assert_within_budget(1, || take_over(true));
            lab.assert_sizes(NODES + 2, size_of_type);

            lab.kubectl("delete nodes m6i.24xlarge-0 m6i.24xlarge-1").ok();
            lab.kubectl("delete pods --force -l kubectl-nodeagent/group=m6i.24xlarge").ok();
            lab.await_agents(NODES);
            render(lab, "--prune").exits(2).says("which a sync would not delete");

            lab.assert_within_budget(1, || {
                argo.pause();
                lab.run("revert agent --sync-paused --force --yes").ok();
                argo.commit(&agent("1").to_string());
                argo.resume();
            });
            lab.await_agents(NODES);
            lab.assert_sizes(NODES, |_| ORIGINAL_SIZE);
            assert_eq!(lab.daemon_set_names(), ["agent"]);
        });
    }
}
