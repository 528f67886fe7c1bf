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

    #[test]
    fn a_policy_for_a_daemon_set_without_pods_gives_no_warning() {
        let lab = Lab::with_machines(&THREE_TYPES, 1);
        lab.create(&with_pod_spec(agent("1"), json!({"nodeSelector": {"kubernetes.io/os": "windows"}})));
        lab.run(&apply(POLICY, "--requests cpu=120m")).ok();
        for command in ["status agent", "status"] {
            lab.run(command).ok().never_says("Warning");
        }
        let status = lab.run("status agent -o json").ok().json();
        assert_eq!((&status["via"], &status["warnings"]), (&json!("policy"), &json!([])));
    }
}
