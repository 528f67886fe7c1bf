//! What version 0.1.0 has left in a cluster is continued and reverted, by a user who has that version's roles.
//!
//! released/apply.jsonl has each write of its first `apply` to `agent("1")` on two nodes. Do not record it again.
//! released/policy.jsonl has the policies that it rendered for that agent, before they had a table.

mod live {
    use super::super::*;
    use crate::support::api::path_of;

    const WRITES: &str = include_str!("released/apply.jsonl");
    const POLICIES: &str = include_str!("released/policy.jsonl");
    const ROLES: [(&str, &str); 2] =
        [("apply", include_str!("released/apply-roles.yaml")), ("revert", include_str!("released/revert-roles.yaml"))];

    /// Makes the first `count` of its writes, and waits after each as it did.
    fn replay(lab: &Lab, count: usize) {
        let revision = text(&lab.pods()[0]["metadata"]["labels"]["controller-revision-hash"]);
        let mut writes = WRITES.replace("NAMESPACE", &lab.namespace).replace("REVISION", &revision);
        for (node, pod) in lab.by_node(|pod| text(&pod["metadata"]["name"])) {
            writes = writes.replace(&format!("POD-ON-{node}"), &pod);
        }
        for write in writes.lines().take(count).map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let [method, path, content_type] = ["method", "path", "contentType"].map(|key| text(&write[key]));
            lab.api.try_call(&method, &path, &content_type, &write["body"]).unwrap();
            // The controller's cache must have the labels before a DaemonSet looks for its pods.
            if path.contains("/pods/") {
                std::thread::sleep(std::time::Duration::from_millis(500));
            }
            eventually("the controllers have done their part", || {
                let is_settled = |daemon_set: &Value| {
                    let (metadata, status) = (&daemon_set["metadata"], &daemon_set["status"]);
                    metadata["deletionTimestamp"].is_null() && status["observedGeneration"] == metadata["generation"]
                };
                let (are_settled, pods) = (lab.api.list(&lab.daemon_sets_path()).iter().all(is_settled), lab.pods());
                are_settled && pods.len() == 2 && pods.iter().all(is_ready)
            });
        }
    }

    /// Runs the command after each number of writes in turn, and checks what it leaves.
    fn after_each_write(command: &str, check: impl Fn(&Lab)) {
        let (name, roles) = ROLES.into_iter().find(|(name, _)| command.starts_with(name)).unwrap();
        for count in 1..=WRITES.lines().count() {
            println!("after {count} writes");
            let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
            let user = format!("released-{name}-{}", lab.namespace);
            lab.grant(&user, roles);
            lab.run_original(&agent("1"));
            lab.assert_within_budget(1, || {
                replay(&lab, count);
                lab.run(&format!("{command} --as {user}")).ok();
            });
            lab.assert_tidy();
            lab.run("status agent").ok();
            check(&lab);
        }
    }

    #[test]
    fn a_split_that_was_cut_off_anywhere_is_continued() {
        after_each_write(APPLY, |lab| {
            lab.assert_sizes(2, size_of_type);
            lab.run("diff -f agent.json").ok();
        });
    }

    #[test]
    fn a_split_that_was_cut_off_anywhere_is_reverted() {
        after_each_write("revert agent --yes", |lab| {
            lab.assert_sizes(2, |_| ORIGINAL_SIZE);
            lab.kubectl("diff -f agent.json").ok();
        });
    }

    #[test]
    fn a_finished_split_needs_no_write_and_does_not_look_edited() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        replay(&lab, usize::MAX);
        lab.run("status agent").ok();
        for command in [BARE_APPLY, "apply -f agent.json --yes"] {
            assert_eq!(lab.writes_during(|| drop(lab.run(command).ok().never_says("edited"))), [""; 0]);
        }
    }

    #[test]
    fn a_policy_without_a_table_is_written_again_only_if_something_changes() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        let policies = POLICIES.replace("NAMESPACE", &lab.namespace);
        let policies: Vec<Value> = policies.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let path = path_of(&policies[0]);
        let install = || {
            for object in &policies {
                let path = format!("{}?fieldManager=kubectl-nodeagent&force=true", path_of(object));
                lab.api.try_call("PATCH", &path, "application/apply-patch+yaml", object).unwrap();
            }
        };
        let has_table = || lab.api.get(&path)["spec"]["variables"][0]["name"] == "table";

        // The first run only resizes the pods, as that release would have.
        install();
        let writes = lab.writes_during(|| drop(lab.run(BARE_APPLY).ok()));
        assert!(writes.iter().all(|write| !write.contains("admission")), "{writes:?}");
        lab.run("status agent").ok();
        assert_eq!(lab.run("diff daemonset/agent").ok().stdout, "");
        assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok().never_says("edited"))), [""; 0]);
        lab.run("revert agent --yes").ok();
        lab.assert_sizes(2, |_| ORIGINAL_SIZE);
        assert_eq!(lab.policies(), [""; 0]);

        let edited = |from: &str, to: &str| -> Value {
            assert!(policies[0].to_string().contains(from), "{from}");
            serde_json::from_str(&policies[0].to_string().replace(from, to)).unwrap()
        };
        for (flags, patch) in [
            ("--requests memory=3%", json!({})),
            ("", edited("x > 2000 ? 2000", "x > 2000 ? 1999")),
            ("", edited("'MiB'", "'GiB'")),
            ("", edited("70m", "80m")),
            ("", json!({"spec": {"failurePolicy": "Fail"}})),
        ] {
            install();
            assert!(!has_table());
            lab.api.patch(&path, &patch);
            lab.run(&format!("{BARE_APPLY} --force --force-conflicts {flags}")).ok();
            assert!(has_table(), "{flags} {patch}");
            lab.run("revert agent --yes").ok();
        }

        install();
        lab.run("remove agent --yes").ok();
        assert_eq!(lab.policies(), [""; 0]);
    }
}
