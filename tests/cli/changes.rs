//! What every command that changes a cluster has in common.

mod live {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use serde_json::json;

    use crate::support::http::Request;
    use crate::support::objects::{MACHINES, With, is_ready, machine, pod_template, workload};
    use crate::support::proxy::{Fault, Gate, is_write};
    use crate::support::{Lab, eventually};

    /// More than are written at once, so that a stop leaves some for later.
    const NODES: usize = 12;
    const DENIAL: &str = "admission webhook \"policy.example\" denied the request: containers cannot run as root";
    const NO_PERMISSION: &str = "pods is forbidden: User \"sre\" cannot patch resource \"pods/resize\"";

    /// Each command, in an order in which each has work, and what it says when it is stopped at its first write.
    const COMMANDS: [(&str, &str); 8] = [
        ("sync-nodes --instances machines.csv", "not attempted"),
        ("rebalance deployment/web --rate 100%", "Not evicted: web-"),
        ("set-resources deployment/web --requests cpu=20m", "everything was done"),
        ("resize daemonset/agent --preset kubescape --force", "not attempted"),
        ("apply daemonset/agent --preset kubescape --force", "Not done: daemonset.apps/agent-m5-large created"),
        ("restart agent", "Written, but not rolled out: daemonset.apps/agent restarted"),
        ("revert agent --force", "Not done: daemonset.apps/agent-m5-large deleted"),
        ("remove agent", "Not done: daemonset.apps/agent deleted"),
    ];

    fn await_pods(lab: &Lab, count: usize) {
        eventually(&format!("{count} pods are ready"), || {
            let pods = lab.pods();
            pods.len() == count && pods.iter().all(is_ready)
        });
    }

    /// Four replicas are piled on the first node, and an agent runs on each. Returns the list of machines too.
    fn cluster() -> (Lab, String) {
        let (lab, mut machines) = (Lab::new(), "name,providerID,instanceType,internalIP\n".to_owned());
        for number in 0..NODES {
            let (name, instance_type) = (format!("node-{number}"), MACHINES[1 + number % 2].0);
            lab.api.create(
                &machine(&name, instance_type).with(json!({"spec": {"providerID": format!("metal://{name}")}})),
            );
            machines += &format!("{name},metal://{name},{instance_type},10.0.0.{}\n", number + 1);
            if number == 0 {
                lab.create(
                    &workload("Deployment", "web", pod_template("web", "10m", "10Mi"))
                        .with(json!({"spec": {"replicas": 4}})),
                );
                await_pods(&lab, 4);
            }
        }
        let all_at_once = json!({"spec": {"updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}});
        lab.create(&workload("DaemonSet", "agent", pod_template("agent", "10m", "10Mi")).with(all_at_once));
        await_pods(&lab, 4 + NODES);
        (lab, machines)
    }

    fn is_bookkeeping(request: &Request) -> bool {
        ["/leases", "/events", "selfsubject"].iter().any(|part| request.uri().path().contains(part))
    }

    #[test]
    fn every_command_fails_a_refused_server_dry_run_and_stops_on_sigterm_with_an_account() {
        let (lab, machines) = cluster();
        for (command, account) in COMMANDS {
            if command.starts_with("remove") {
                lab.run("apply daemonset/agent --preset kubescape --force --yes").ok();
            }
            let asked = Arc::new(AtomicBool::new(false));
            let was_asked = Arc::clone(&asked);
            let refusing = lab.behind(move |request| {
                // `rebalance` tries a replacement while it plans, and would plan no eviction if that were refused.
                let is_trial = command.starts_with("rebalance") && request.uri().path().ends_with("/pods");
                if request.method() == "GET" || is_bookkeeping(request) || is_trial {
                    return Fault::None;
                }
                was_asked.store(true, Ordering::Relaxed);
                // `resize` skips a pod that admission control refuses, in the real run too.
                Fault::Status(403, if command.starts_with("resize") { NO_PERMISSION } else { DENIAL })
            });
            refusing.write("machines.csv", &machines);
            let dry_run = || drop(refusing.run(&format!("{command} --dry-run=server")).exits(2).says(" cannot "));
            assert_eq!(lab.writes_during(dry_run), [""; 0], "{command}");
            assert!(asked.load(Ordering::Relaxed), "{command}");

            let gate = Gate::new(&lab, |request| is_write(request) && !is_bookkeeping(request));
            gate.sandbox.write("machines.csv", &machines);
            let running = gate.run_up_to(&format!("{command} --yes"));
            running.signal(libc::SIGTERM);
            // An eviction that gets no answer is not waited for.
            running.says(if command.starts_with("rebalance") { "Interrupted" } else { "Finishing the current step" });
            gate.open();
            running.ended().exits(if account == "everything was done" { 0 } else { 2 }).says(account);
            gate.sandbox.run(&format!("{command} --yes")).ok();
        }
    }

    #[test]
    fn diff_shows_a_webhooks_denial_and_not_a_missing_permission() {
        let (lab, _) = cluster();
        let refusing =
            lab.behind(|request| if request.method() == "GET" { Fault::None } else { Fault::Status(403, DENIAL) });
        refusing
            .run("diff daemonset/agent --preset kubescape")
            .exits(2)
            .says("containers cannot run as root")
            .never_says("may not write");
    }

    #[test]
    fn verbosity_adds_decisions_and_then_requests_to_standard_error_and_never_a_credential() {
        let (lab, _) = cluster();
        let quiet = lab.run("groups daemonset/agent --preset kubescape").ok();
        let verbose = lab.run("groups daemonset/agent --preset kubescape -v 9").ok().never_says(&lab.plane().token);
        assert_eq!(quiet.never_says("GET ").stdout, verbose.stdout);
        let is_request = |line: &str| line.contains(" GET https://") && line.contains(" 200 ") && line.ends_with(" ms");
        assert!(verbose.stderr.lines().any(|line| is_request(line) && line.contains("/api/v1/nodes")), "{verbose}");

        lab.run("apply daemonset/agent --preset kubescape --yes --force --v=1")
            .ok()
            .says("add a finalizer to daemonset.apps/agent")
            .says("agent-m5-large is rolled out")
            .never_says("GET ");
    }
}
