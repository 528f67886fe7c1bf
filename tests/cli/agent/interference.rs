//! The world changes in the middle of a run.

mod live {
    use super::super::killing::kill_at_write;
    use super::super::*;
    use crate::support::http::Request;
    use crate::support::plane::Options;
    use crate::support::proxy::{Fault, Gate, is_write};

    fn writes(request: &Request, method: &str, path_end: &str) -> bool {
        is_write(request) && request.method() == method && request.uri().path().ends_with(path_end)
    }

    fn creates_catch_all(request: &Request) -> bool {
        writes(request, "PATCH", "/daemonsets/agent") && String::from_utf8_lossy(request.body()).contains("OnDelete")
    }

    #[test]
    fn the_original_cannot_be_created_again_while_its_pods_have_no_owner() {
        let lab = Lab::running(&agent("1"));
        lab.assert_within_budget(1, || {
            let gate = Gate::new(&lab, |request| writes(request, "PATCH", "/agent-m5-large"));
            let running = gate.run_up_to(APPLY);
            lab.kubectl("create -f original.json").exits(1).says("is being deleted");
            lab.kubectl("apply -f original.json").ok();
            gate.open();
            running.ended().ok();
        });
        lab.assert_sizes(6, size_of_type);
        lab.assert_tidy();
    }

    #[test]
    fn an_original_that_slips_in_before_the_catch_all_is_narrowed_and_reported() {
        let lab = Lab::running(&agent("1"));
        let gate = Gate::new(&lab, creates_catch_all);
        let running = gate.run_up_to(APPLY);
        let before = lab.uids();
        lab.kubectl("create -f original.json").ok();
        eventually("it has a pod for each node", || lab.pods().len() == 12);
        gate.open();
        running.ended().exits(2).says("something else created daemonset.apps/agent during the handover");
        lab.await_agents(6);
        assert_eq!(lab.uids(), before);
        lab.assert_within_budget(1, || drop(lab.run(APPLY).ok()));
        lab.assert_sizes(6, size_of_type);
    }

    #[test]
    fn an_original_that_replaces_the_catch_all_during_the_rollout_is_narrowed_and_reported() {
        // The catch-all's last write comes just after the first group starts, and long before the second does.
        for group in ["/agent-m5-large", "/agent-m5-2xlarge"] {
            let lab = Lab::running(&agent("1"));
            let gate = Gate::new(&lab, move |request| {
                writes(request, "PATCH", group) && !String::from_utf8_lossy(request.body()).contains("OnDelete")
            });
            let running = gate.run_up_to(APPLY);
            lab.kubectl("replace -f original.json").ok();
            gate.open();
            running.ended().exits(2).says("something else changed daemonset.apps/agent during this run");
            lab.await_agents(6);
            lab.assert_within_budget(1, || drop(lab.run(APPLY).ok()));
            lab.assert_sizes(6, size_of_type);
            lab.assert_tidy();
        }
    }

    /// A DaemonSet that has the agent's selector, and runs nowhere.
    fn rival() -> Value {
        let nowhere = json!({"spec": {"nodeSelector": {"nowhere": "true"}}});
        agent("1").with(json!({"metadata": {"name": "rival"}, "spec": {"template": nowhere}}))
    }

    #[test]
    fn a_rival_that_appears_before_the_pods_are_freed_stops_the_run() {
        let lab = Lab::running(&agent("1"));
        let before = lab.uids();
        let gate = Gate::new(&lab, |request| writes(request, "PATCH", "/agent-nodeagent-handover"));
        let running = gate.run_up_to(APPLY);
        lab.create(&rival());
        gate.open();
        running.ended().exits(2).says("daemonset/rival selects the pods").says("Every pod has an owner");
        assert_eq!(lab.uids(), before);
        lab.run("revert agent --yes").ok();
    }

    #[test]
    fn pods_that_a_rival_deletes_in_the_handover_are_reported() {
        let lab = Lab::running(&agent("1"));
        let gate = Gate::new(&lab, |request| writes(request, "PATCH", "/agent-m5-large"));
        let running = gate.run_up_to(APPLY);
        lab.create(&rival());
        eventually("the rival has deleted the pods", || lab.pods().is_empty());
        gate.open();
        running
            .ended()
            .exits(2)
            .says("something else deleted the agent's pod on 6 nodes")
            .says("a new node gets an agent");
    }

    #[test]
    fn a_policy_against_removing_the_finalizer_stops_the_run_before_the_original_is_deleted() {
        let lab = Lab::running(&agent("1"));
        let before = lab.uids();
        let probe = rival().with(json!({"metadata": {"name": "probe", "finalizers": ["example.com/probe"]}}));
        lab.create(&probe.with(json!({"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}}}})));
        lab.enforce(
            &["UPDATE"],
            &["daemonsets"],
            "!has(oldObject.metadata.finalizers) || has(object.metadata.finalizers)",
            r#"patch daemonset probe --type merge -p '{"metadata": {"finalizers": null}}'"#,
        );
        lab.run(APPLY).exits(2).says("needs to remove the finalizer").says("Every pod has an owner");
        lab.assert_covered();
        assert_eq!(lab.uids(), before);
        lab.assert_refuses(APPLY, "our policy forbids that");

        lab.kubectl("delete validatingadmissionpolicies --all").ok();
        for name in ["probe", "agent"] {
            let patch = format!(r#"patch daemonset {name} --type merge -p '{{"metadata": {{"finalizers": null}}}}'"#);
            eventually("the policy is gone", || lab.kubectl(&patch).code == 0);
        }
    }

    #[test]
    fn a_policy_that_allows_only_certain_names_is_no_obstacle() {
        let lab = Lab::running(&agent("1"));
        lab.write("rival.json", rival().to_string());
        let allowed = "object.metadata.name.matches('^agent($|-nodeagent-handover|-[a-z][0-9][a-z]?-)')";
        lab.enforce(&["CREATE"], &["daemonsets"], allowed, "create -f rival.json");
        lab.assert_within_budget(1, || drop(lab.run(APPLY).ok()));
        lab.assert_sizes(6, size_of_type);
    }

    #[test]
    fn a_closed_terminal_lets_the_handover_finish_and_status_describes_one_that_is_cut_off() {
        let lab = Lab::running(&agent("1"));
        let gate = Gate::new(&lab, |request| writes(request, "PATCH", "/agent-m5-large"));
        let running = gate.run_up_to(APPLY);
        lab.run("status agent").exits(1).says("agent is deleted").says("no DaemonSet owns 6 of the pods");
        running.signal(libc::SIGHUP);
        running.says("Finishing the current step").signal(libc::SIGHUP);
        gate.open();
        running.ended().exits(2).says("stopped on request").says("Every pod has an owner");
        lab.assert_covered();
    }

    #[test]
    fn nodes_of_a_new_type_that_join_while_the_prompt_waits_share_the_budget() {
        let lab = Lab::running(&agent("1"));
        for (new_type, image, nodes) in [("t3.medium", "2", 9), ("r6i.8xlarge", "3", 12)] {
            let gate = Gate::new(&lab, |request| writes(request, "POST", "/leases"));
            gate.sandbox.save_agent(&agent(image));
            let running = gate.run_up_to("apply -f agent.json --preset kubescape --yes");
            lab.add_machines(&[new_type], 3);
            lab.await_agents(nodes);
            lab.assert_within_budget(1, || {
                gate.open();
                let run = running.ended();
                // A plan that would now move a pod which it does not hand over is given up, and made again.
                if run.code != 0 {
                    run.exits(2).says("nothing was changed").says("the nodes have changed");
                    gate.sandbox.run("apply -f agent.json --preset kubescape --yes").ok();
                }
            });
            assert_eq!(lab.pods_with_image(image), nodes);
        }
    }

    #[test]
    fn a_run_that_is_killed_just_after_deleting_the_original_can_be_repeated_at_once() {
        let lab = Lab::running(&agent("1"));
        lab.assert_within_budget(1, || {
            // The Lease, two revisions, the journal, six labels, the finalizer and the deletion.
            assert!(kill_at_write(&lab, APPLY, 12));
            assert!(lab.daemon_set("agent")["metadata"]["deletionTimestamp"].is_string());
            lab.run(APPLY).ok();
        });
        lab.assert_sizes(6, size_of_type);
        lab.assert_tidy();
    }

    #[test]
    fn a_refusal_in_mid_handover_puts_the_original_back_with_the_same_pods() {
        let lab = Lab::running(&agent("1"));
        let (before, spec) = (lab.uids(), lab.daemon_set("agent")["spec"].take());
        let gate = Gate::new(&lab, |request| writes(request, "DELETE", "/daemonsets/agent"));
        let running = gate.run_up_to(APPLY);
        lab.write("group.json", agent("1").with(json!({"metadata": {"name": "agent-m5-2xlarge"}})).to_string());
        lab.enforce(&["CREATE"], &["daemonsets"], "object.metadata.name != 'agent-m5-2xlarge'", "create -f group.json");
        gate.open();
        running
            .ended()
            .exits(2)
            .says("our policy forbids that")
            .says("agent now has 1 DaemonSet (agent) and 6 pods, of which 6 ready")
            .says("Every pod has an owner, and a new node gets an agent");
        assert_eq!((lab.uids(), lab.daemon_set("agent")["spec"].take()), (before, spec));
        lab.run("revert agent --yes").ok();
        lab.assert_tidy();
    }

    #[test]
    fn groups_that_cannot_be_put_back_give_way_to_the_original() {
        let lab = Lab::with_machines(&THREE_TYPES, 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        let refusing = lab.behind(|request| match request.uri().path().rsplit_once("/daemonsets/agent-") {
            Some((_, group)) if is_write(request) && request.method() == "PATCH" && !group.contains("handover") => {
                Fault::Status(403, "admission webhook \"freeze\" denied the request")
            }
            _ => Fault::None,
        });
        lab.assert_within_budget(1, || {
            let run = refusing.run(&format!("{APPLY} --group-by kubernetes.io/hostname")).exits(2);
            run.says("cannot put back the DaemonSets as they were").says("Every pod has an owner");
        });
        assert_eq!(lab.daemon_set_names(), ["agent"]);
    }

    #[test]
    fn without_a_controller_manager_the_account_says_what_runs_and_what_covers_new_nodes() {
        let mut lab = Lab::dedicated(&Options::default());
        lab.add_machines(&THREE_TYPES, 2);
        lab.run_original(&agent("1"));
        let (before, impatient) = (lab.uids(), format!("{APPLY} --timeout 5s"));

        lab.plane_mut().stop_controller_manager();
        lab.run(&impatient)
            .exits(2)
            .says("is kube-controller-manager running?")
            .says("agent now has 1 DaemonSet (agent) and 6 pods, of which 6 ready")
            .says("Every pod has an owner, and a new node gets an agent");
        lab.plane_mut().start_controller_manager();

        // This time it goes down just as the original is deleted.
        let gate = Gate::new(&lab, |request| writes(request, "DELETE", "/daemonsets/agent"));
        let running = gate.run_up_to(&impatient);
        lab.plane_mut().stop_controller_manager();
        gate.open();
        running
            .ended()
            .exits(2)
            .says("Deleted, and not created again: daemonset.apps/agent")
            .says("No DaemonSet owns 6 of the pods")
            .says("A new node gets no agent")
            .says("Running the command again");
        assert_eq!(lab.uids(), before);

        lab.plane_mut().start_controller_manager();
        lab.assert_within_budget(1, || drop(lab.run(APPLY).ok()));
        lab.assert_sizes(6, size_of_type);
        lab.assert_tidy();
    }
}
