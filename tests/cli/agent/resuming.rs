//! Runs that are cut off, and runs that meet.

mod live {
    use std::process::Stdio;
    use std::thread;

    use serde_json::json;

    use super::super::killing::{expire_lease, kill_at_write};
    use super::super::*;
    use crate::support::Run;
    use crate::support::objects::INSTANCE_TYPE;

    /// For each write in turn: `prepare`, cut the command off there, run it again, and `check`.
    fn cut_off_everywhere(command: &str, least_writes: usize, prepare: impl Fn(&Lab), check: impl Fn(&Lab)) {
        for cut in 0.. {
            let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
            prepare(&lab);
            let mut was_cut = false;
            lab.assert_within_budget(1, || {
                was_cut = kill_at_write(&lab, command, cut);
                if was_cut && cut > 0 {
                    lab.run("status agent").exits(1).says("unfinished");
                    expire_lease(&lab);
                }
                lab.run(command).ok();
            });
            lab.run("status agent").ok();
            lab.kubectl("get leases").says("No resources found");
            check(&lab);
            if !was_cut {
                return assert!(cut >= least_writes, "only {cut} writes");
            }
        }
    }

    fn split(lab: &Lab) {
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
    }

    #[test]
    fn a_first_apply_finishes_after_a_kill_at_any_write() {
        cut_off_everywhere(
            "apply daemonset/agent --preset kubescape --yes",
            12,
            |lab| lab.run_original(&agent("1")),
            |lab| {
                lab.assert_sizes(2, size_of_type);
                lab.run("diff -f agent.json").ok();
            },
        );
    }

    #[test]
    fn a_new_group_finishes_after_a_kill_at_any_write() {
        let prepare = |lab: &Lab| {
            split(lab);
            lab.add_machines(&["c6i.4xlarge"], 1);
            lab.api.create(&machine("bare-0", "m5.large").with(json!({"metadata": {"labels": {INSTANCE_TYPE: null}}})));
            lab.await_agents(4);
        };
        cut_off_everywhere("apply daemonset/agent --preset kubescape --yes", 12, prepare, |lab| {
            lab.assert_sizes(4, |kind| if kind == "bare" { ORIGINAL_SIZE } else { size_of_type(kind) });
            assert_eq!(lab.daemon_set_names().len(), 4);
        });
    }

    #[test]
    fn an_upgrade_finishes_after_a_kill_at_any_write() {
        let prepare = |lab: &Lab| {
            split(lab);
            lab.save_agent(&agent("2"));
        };
        cut_off_everywhere("apply -f agent.json --preset kubescape --yes", 5, prepare, |lab| {
            assert_eq!(lab.pods_with_image("2"), 2)
        });
    }

    #[test]
    fn a_revert_finishes_after_a_kill_at_any_write() {
        cut_off_everywhere("revert agent --yes", 12, split, |lab| {
            lab.assert_sizes(2, |_| ORIGINAL_SIZE);
            assert_eq!(lab.daemon_set_names(), ["agent"]);
            lab.kubectl("diff -f agent.json").ok();
        });
    }

    #[test]
    fn a_restart_that_is_resumed_restarts_no_group_twice() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        split(&lab);
        let before = lab.uids();
        // The Lease, the empty catch-all and one group.
        assert!(kill_at_write(&lab, "restart agent --yes", 3));
        let halfway = lab.uids();
        lab.run("restart agent --yes").ok();
        let changed = |a: &BTreeMap<String, String>, b: &BTreeMap<String, String>| {
            a.iter().filter(|(node, uid)| b[*node] != **uid).count()
        };
        assert_eq!(
            [changed(&before, &halfway), changed(&halfway, &lab.uids()), changed(&before, &lab.uids())],
            [1, 1, 2]
        );
    }

    #[test]
    fn ctrl_c_stops_between_groups_and_says_what_is_left() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        split(&lab);
        lab.save_agent(&agent("broken"));
        let child = lab
            .command("apply -f agent.json --preset kubescape --yes")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the first group rolls", || lab.pods_with_image("broken") == 1);
        Run::of(&mut lab.program("sh", &format!("-c 'kill -INT {}'", child.id()))).ok();
        Run::from(child.wait_with_output().unwrap())
            .exits(2)
            .says("stopped on request")
            .says("Written, but not rolled out: daemonset.apps/agent-m5-large")
            .says("Not done: daemonset.apps/agent-m5-2xlarge");
    }

    #[test]
    fn two_runs_at_once_do_no_harm() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 2);
        lab.run_original(&agent("1"));
        lab.assert_within_budget(1, || {
            let runs = thread::scope(|scope| {
                [(); 2]
                    .map(|()| scope.spawn(|| lab.run("apply daemonset/agent --preset kubescape --yes")))
                    .map(|run| run.join().unwrap())
            });
            assert!(runs.iter().any(|run| run.code == 0), "{}\n{}", runs[0], runs[1]);
            runs.into_iter().filter(|run| run.code != 0).for_each(|run| drop(run.exits(2).says("nothing was changed")));
        });
        lab.assert_sizes(4, size_of_type);
        lab.run("status agent").ok();
    }

    #[test]
    fn an_original_that_comes_back_in_mid_handover_is_taken_over_again() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        // After the groups are made, before the catch-all is.
        assert!(kill_at_write(&lab, "apply daemonset/agent --preset kubescape --yes", 12));
        eventually("the groups own the pods", || {
            lab.pods().iter().all(|pod| pod["metadata"]["ownerReferences"].is_array())
        });
        lab.kubectl("apply -f original.json").ok();
        eventually("every node has two", || lab.pods().len() == 4);
        lab.run("status agent").exits(1).says("More than one agent on m5.large-0");
        lab.run("apply daemonset/agent --preset kubescape --yes").ok();
        lab.await_agents(2);
        lab.assert_sizes(2, size_of_type);
    }
}
