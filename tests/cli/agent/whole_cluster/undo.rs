//! An agent keeps its last sizes, and can go back to them.

mod live {
    use super::super::*;

    #[test]
    fn each_undo_goes_one_change_further_back() {
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[named("agent")], 1);
            lab.assert_refuses("undo agent --yes", "has no history");
            for cpu in ["60m", "70m", "70m"] {
                lab.run(&format!("apply daemonset/agent {method} --requests cpu={cpu} --yes")).ok();
            }
            lab.run("set-resources daemonset/agent --limits memory=300Mi --yes").ok();
            lab.run("resize agent --exact --requests cpu=80m --yes").ok();
            assert_eq!(lab.history("agent"), "1 found, 2 flags, 3 flags, 4 setResources");
            let second = lab.run("status agent -o json").json()["revisions"][1].take();
            assert_eq!(
                [&second["before"]["reserved"]["cpu"], &second["reserved"]["cpu"], &second["before"]["oomKills"]],
                [150, 180, 0]
            );

            for size in ["70m 100Mi - 300Mi", "70m 100Mi - 200Mi", "60m 100Mi - 200Mi", OLD] {
                lab.run("undo agent --yes").ok();
                lab.assert_all_have("agent", size);
            }
            assert_eq!(lab.daemon_set_names(), ["agent"]);
            lab.assert_refuses("undo agent --yes", "oldest sizes");
            lab.assert_refuses("undo agent --to-revision 11 --yes", "has no revision 11");
            lab.run("undo agent --to-revision 3 --yes").ok();
            lab.assert_all_have("agent", "70m 100Mi - 200Mi");
            lab.run("status agent").ok().says("undo to 3").says("manifest");
            lab.run("revert agent --yes").ok();
            assert_eq!(lab.history("agent"), "");
            lab.assert_tidy();
        });
    }

    #[test]
    fn a_pod_that_the_last_change_did_not_reach_is_not_given_its_sizes_by_an_undo() {
        each(METHODS, |method| {
            let lab = Lab::with_agents(&[named("agent")], 1);
            lab.run(&format!("apply daemonset/agent {method} --requests cpu=60m --yes")).ok();
            let pod = text(&lab.pods_of("agent")[0]["metadata"]["name"]);
            let patch = json!({"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "50m"}}}]}});
            lab.kubectl(&format!("patch pod {pod} --subresource resize -p '{patch}'")).ok();
            lab.run("undo agent --yes").ok().says("goes back to revision 1");
            lab.assert_all_have("agent", OLD);
        });
    }

    #[test]
    fn ten_revisions_are_kept() {
        let lab = Lab::with_agents(&[named("agent")], 1);
        (51..=61).for_each(|cpu| {
            drop(lab.run(&format!("apply daemonset/agent --via policy --requests cpu={cpu}m --yes")).ok())
        });
        assert_eq!(lab.history("agent"), Vec::from_iter((3..=12).map(|number| format!("{number} flags"))).join(", "));
        lab.run("remove agent --yes").ok();
        lab.kubectl("get controllerrevisions -l kubectl-nodeagent/history").says("No resources found");
    }

    #[test]
    fn an_undo_never_changes_the_image() {
        let lab = Lab::with_agents(&[agent("1")], 1);
        lab.run("apply daemonset/agent --requests cpu=60m --yes").ok();
        lab.save_agent(&agent("2"));
        lab.run("apply -f agent.json --requests cpu=70m --yes").ok();
        lab.run("undo agent --yes").ok();
        lab.assert_all_have("agent", "60m 100Mi 250m 180Mi");
        assert_eq!(lab.pods_with_image("2"), 3);
        lab.kubectl("set image daemonset/agent-m5-large *=registry.example/agent:3").ok();
        lab.assert_refuses("undo agent --force --force-conflicts --yes", "never changes an image");
    }
}
