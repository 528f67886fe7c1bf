//! What version 0.1.0 has left in a cluster is continued and reverted, by a user who has that version's roles.
//!
//! released/apply.jsonl has each write of its first `apply` to `agent("1")` on two nodes. Do not record it again.

mod live {
    use super::super::*;

    const WRITES: &str = include_str!("released/apply.jsonl");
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
        for command in [APPLY, "apply -f agent.json --yes"] {
            assert_eq!(lab.writes_during(|| drop(lab.run(command).ok().never_says("edited"))), [""; 0]);
        }
    }
}
