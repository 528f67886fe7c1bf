//! A policy outlives its pods and its namespace, and its parts can be deleted one by one.

mod live {
    use super::super::*;

    #[test]
    fn without_the_size_policy_status_fails_and_revert_takes_the_sizes_back() {
        each(
            [("status agent", 1, SIZED_BY_POLICY), ("revert agent --yes", 0, ORIGINAL_SIZE)],
            |(command, code, size)| {
                let lab = Lab::under_a_policy();
                lab.kubectl(&format!("delete mutatingadmissionpolicy nodeagent-size.{}.agent", lab.namespace)).ok();
                lab.run(command).exits(code);
                lab.assert_sizes(3, |_| size);
                assert_eq!(lab.policies().len(), if code == 0 { 0 } else { 3 });
            },
        );
    }

    #[test]
    fn remove_deletes_the_policies_of_a_namespace_that_is_terminating_or_gone() {
        each([false, true], |is_gone| {
            let lab = Lab::under_a_policy();
            // No namespace controller runs here, so the test does its work.
            lab.clear();
            lab.add_machines(&THREE_TYPES, 1);
            let path = format!("/api/v1/namespaces/{}", lab.namespace);
            lab.api.delete(&path);
            if is_gone {
                let finalized = lab.api.get(&path).with(json!({"spec": {"finalizers": []}}));
                lab.api.try_call("PUT", &format!("{path}/finalize"), "application/json", &finalized).unwrap();
            }
            let probe = "create configmap probe --dry-run=server";
            let refusal = if is_gone { "not found" } else { "being terminated" };
            eventually("the namespace takes no new object", || lab.kubectl(probe).stderr.contains(refusal));
            assert_eq!(lab.policies().len(), 4);

            lab.run("remove agent --yes").ok();
            assert_eq!(lab.policies(), [""; 0]);
        });
    }

    /// A chart may have a second DaemonSet for Windows, with the same selector.
    #[test]
    fn status_does_not_warn_of_a_daemon_set_that_has_no_pods() {
        let lab = Lab::under_a_policy();
        let windows = with_pod_spec(agent("1"), json!({"nodeSelector": {"kubernetes.io/os": "windows"}}));
        lab.create(&windows.with(json!({"metadata": {"name": "windows"}})));
        let assert_no_warning = || {
            each(["status windows", "status"], |command| drop(lab.run(command).ok().never_says("Warning")));
        };
        assert_no_warning();
        lab.run(&format!("apply daemonset/windows {POLICY} --exact --requests cpu=200m --yes")).ok();
        assert_no_warning();
        lab.assert_sizes(3, |_| SIZED_BY_POLICY);
    }
}
