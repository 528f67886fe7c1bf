//! Each command that the product prints is pasted into a shell, which knows no cluster but the one that it names.

use std::collections::BTreeSet;
use std::path::Path;

/// The files that make a command, each with how many. The live test below has a situation for every one.
const PLACES: [(&str, usize); 25] = [
    ("calc/agent/delivery/policy/health.rs", 1),
    ("calc/agent/plan/account.rs", 1),
    ("calc/agent/plan/gate/policy.rs", 1),
    // The test of full nodes runs this one.
    ("calc/agent/plan/gate/sizes.rs", 1),
    ("calc/agent/plan/undo.rs", 3),
    ("calc/agent/review/warnings.rs", 1),
    ("calc/agent/status/coverage.rs", 1),
    ("calc/agent/status/incidents.rs", 1),
    ("change/agent/failure.rs", 1),
    ("cluster/discovery.rs", 1),
    ("cluster/kubeconfig/mod.rs", 1),
    ("commands/agent/batch/run.rs", 2),
    ("commands/agent/named.rs", 1),
    ("commands/agent/read.rs", 1),
    ("commands/agent/status/show.rs", 1),
    ("commands/inventory/nodes.rs", 1),
    ("commands/inventory/snapshot.rs", 1),
    ("commands/inventory/workloads.rs", 2),
    ("commands/rebalance/moves.rs", 2),
    ("commands/rebalance/read.rs", 2),
    ("commands/recommend/text.rs", 3),
    ("commands/usage.rs", 1),
    ("error/api.rs", 1),
    ("files/snapshot/mod.rs", 2),
    // This one does not end by itself, so the test of the ways to a store checks its text.
    ("metrics/prometheus/service.rs", 1),
];

/// The text of the guard and the heading of a config are stored, so they cannot have one user's flags.
const STORED_TEXTS: [&str; 2] = ["calc/agent/delivery/policy/guard.rs", "commands/recommend/formats.rs"];

#[test]
fn every_command_is_made_in_one_place_and_has_a_situation_here() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut folders, mut places, mut spelled_out) = (vec![root.clone()], BTreeSet::new(), BTreeSet::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            if path.is_dir() {
                folders.extend((!["cli", "bin"].contains(&&*name)).then_some(path));
                continue;
            }
            let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let calls: usize = ["nodeagent", "for_agent", "kubectl"]
                .map(|call| code.matches(&format!("hint::{call}")).count())
                .iter()
                .sum();
            places.extend((calls > 0).then(|| (name.clone(), calls)));
            spelled_out.extend(code.contains("kubectl nodeagent ").then_some(name));
        }
    }
    assert_eq!(places, PLACES.map(|(name, calls)| (name.to_owned(), calls)).into());
    assert_eq!(spelled_out, STORED_TEXTS.map(str::to_owned).into());
}

mod live {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::super::*;
    use crate::rebalance::fixtures::{budget, pile, template};
    use crate::support::Run;
    use crate::support::proxy::{Fault, is_write};
    use crate::support::run::installed;

    struct Shell {
        sandbox: Sandbox,
        flags: String,
    }

    impl Shell {
        /// `cluster` is a sandbox whose commands reach the cluster. The new shell reaches it only through flags.
        fn beside(cluster: &Sandbox, lab: &Lab) -> Self {
            let mut config = cluster.kubeconfig();
            config["contexts"][0]["name"] = "my prod".into();
            config["contexts"][0]["context"]["namespace"] = "elsewhere".into();
            config["current-context"] = "".into();
            let sandbox = Sandbox::new();
            sandbox.write("prod", config.to_string());
            Self { sandbox, flags: format!("--kubeconfig prod --context 'my prod' -n {}", lab.namespace) }
        }

        fn run(&self, command: &str) -> Run {
            let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
            self.sandbox.run(&format!("{verb} {} {rest}", self.flags))
        }

        /// Pastes each printed command that starts with `start`. A change gets as far as its question.
        #[track_caller]
        fn paste(&self, run: &Run, start: &str) {
            let text = run.to_string();
            let on_their_own = text.lines().filter_map(|line| line.strip_prefix("  "));
            let printed = on_their_own.chain(text.split('`').skip(1).step_by(2));
            let commands: Vec<&str> =
                printed.filter(|command| command.starts_with(&format!("kubectl {start}"))).collect();
            assert!(!commands.is_empty(), "no `kubectl {start}` is in:\n{run}");
            for command in commands {
                let pasted = Run::of(installed(self.sandbox.program("sh", "-c")).arg(command));
                // `status` and `doctor` exit with 1 for what they find.
                let has_worked = pasted.code == 0 || pasted.code == 1 && !pasted.stdout.is_empty();
                assert!(has_worked || pasted.stderr.contains("there is no terminal to ask on"), "{command}\n{pasted}");
            }
        }

        #[track_caller]
        fn follow(&self, command: &str, start: &str) {
            self.paste(&self.run(command), start);
        }
    }

    #[test]
    fn the_hints_after_a_mistake_run_as_printed() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        let shell = Shell::beside(&lab, &lab);
        shell.sandbox.write_list("nodes.json", &machines(&["m5.large"], 1));
        shell.sandbox.write_list("empty.json", &[agent("1")]);
        for (command, start) in [
            ("status zzz", "nodeagent workloads"),
            ("nodes zzz", "nodeagent nodes"),
            ("nodes zzz --snapshot nodes.json", "nodeagent nodes"),
            ("nodes --snapshot nodes.json", "get nodes,pods"),
            ("nodes --user zzz", "config get-users"),
            ("watch zzz", "api-resources"),
            ("status agent --as nobody", "nodeagent doctor"),
            ("workloads --as nobody", "nodeagent doctor workloads"),
            ("snapshot --as nobody", "nodeagent doctor snapshot"),
            ("workloads --snapshot nodes.json", "nodeagent snapshot"),
            ("rebalance --snapshot empty.json", "nodeagent snapshot"),
            ("find-controller flowschemas/a --snapshot nodes.json", "nodeagent snapshot --include"),
            ("groups daemonset/agent --group-by zzz", "nodeagent nodes -o yaml"),
        ] {
            shell.follow(command, start);
        }
    }

    #[test]
    fn the_next_step_of_recommend_runs_as_printed_and_overwrites_no_file() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        let (shell, prometheus) =
            (Shell::beside(&lab, &lab), crate::support::prometheus::Prometheus::start(50_000_000));
        let pod = text(&lab.pods()[0]["metadata"]["name"]);
        let labels = [("namespace", &*lab.namespace), ("pod", &pod), ("container", "app"), ("node", "m5.large-0")];
        prometheus.write_usage(&labels, -2880..0, |_| (10.0, 30.0));
        let recommend = format!("recommend --window 2d --prometheus {}", prometheus.url.replace("//", "//me:hunter2@"));
        shell.paste(&shell.run(&recommend).ok().says("Add the credentials").never_says("hunter2"), "nodeagent apply");

        let old = "{version: 3, agents: {agent: {requests: {cpu: 200m}}}}";
        for name in ["sizes.yaml", "sizes-2.yaml"] {
            shell.sandbox.write(name, old);
        }
        shell.follow(&format!("{recommend} --config sizes.yaml"), "nodeagent");
        let read = |name| std::fs::read_to_string(shell.sandbox.path().join(name)).unwrap();
        assert!(read("sizes.yaml") == old && read("sizes-2.yaml") == old && read("sizes-3.yaml").contains("11m"));
        shell.follow(&format!("{recommend} --config sizes-3.yaml"), "nodeagent apply");
        shell.paste(&shell.sandbox.run("groups --demo --preset kubescape --requests cpu=2"), "nodeagent recommend");
    }

    #[test]
    fn the_hints_about_an_agent_run_as_printed() {
        let mut agent = agent("1");
        agent["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "GOMEMLIMIT", "value": "100MiB"}]);
        let lab = Lab::with_machines(&["m5.large"], 2);
        lab.run_original(&agent);
        let shell = Shell::beside(&lab, &lab);
        lab.kill_on("m5.large-0", 0);
        shell.follow("status", "nodeagent set-resources");
        lab.kubectl("delete pods --all --force").ok();
        lab.await_agents(2);
        shell.follow("apply daemonset/agent --via policy --limits memory=1Gi --yes", "nodeagent restart");
        let size_policy = format!("nodeagent-size.{}.agent", lab.namespace);
        lab.kubectl(&format!(
            "delete mutatingadmissionpolicybindings -l kubectl-nodeagent/namespace={}",
            lab.namespace
        ))
        .ok();
        shell.follow("status agent", "nodeagent apply");
        shell.follow("status", "nodeagent status");
        lab.kubectl(&format!("delete mutatingadmissionpolicy {size_policy}")).ok();
        shell.follow("status agent", "nodeagent revert");
        lab.kubectl("delete daemonset agent").ok();
        shell.follow("status agent", "nodeagent remove");
        lab.run("remove agent --yes").ok();
    }

    #[test]
    fn the_hints_about_an_undo_run_as_printed() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        let shell = Shell::beside(&lab, &lab);
        shell.sandbox.write("sizes.yaml", "{version: 3, agents: {agent: {requests: {cpu: 70m}}}}");
        shell.follow("apply --all --config sizes.yaml --yes", "nodeagent undo");
        lab.run("apply daemonset/agent --requests cpu=80m --yes").ok();
        shell.follow("undo --all --yes", "nodeagent undo");
        lab.run("undo agent --to-revision 1 --yes").ok();
        shell.follow("undo agent --yes", "nodeagent status");
        lab.run("apply daemonset/agent --requests cpu=80m --yes").ok();
        lab.kubectl("delete controllerrevisions -l kubectl-nodeagent/history").ok();
        shell.follow("undo agent --yes", "nodeagent revert");
    }

    #[test]
    fn the_hints_after_a_failed_run_run_as_printed() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent("1"));
        // The server fails from the second write of a DaemonSet or a pod, until it is mended.
        let (mut writes, is_mended) = (0, Arc::new(AtomicBool::new(false)));
        let mended = Arc::clone(&is_mended);
        let failing = lab.behind(move |request| {
            let path = request.uri().path();
            let is_record = ["/leases", "/events", "/controllerrevisions"].iter().any(|kind| path.contains(kind));
            writes += usize::from(is_write(request) && !is_record);
            let fails = writes >= 2 && !path.contains("/leases") && !mended.load(Ordering::Relaxed);
            if fails { Fault::Status(400, "no") } else { Fault::None }
        });
        let shell = Shell::beside(&failing, &lab);
        let run = shell.run("apply daemonset/agent --preset kubescape --yes").exits(2);
        is_mended.store(true, Ordering::Relaxed);
        shell.paste(&run, "nodeagent status");
        shell.paste(&run, "nodeagent revert");
    }

    #[test]
    fn the_hints_of_rebalance_run_as_printed() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 2);
        pile(&lab, &template("web"), &["m5.2xlarge-0"; 4]);
        let shell = Shell::beside(&lab, &lab);
        shell.sandbox.write("dump.json", lab.kubectl("get nodes,pods,replicasets -o json").ok().stdout);
        shell.follow("rebalance --snapshot dump.json", "nodeagent snapshot");

        let api = lab.api.clone();
        let closed = budget("web", "web", 0).with(json!({"metadata": {"namespace": lab.namespace}}));
        let mut closed = Some(closed);
        let closing = lab.behind(move |request| {
            closed.take_if(|_| is_write(request)).iter().for_each(|budget| drop(api.create(budget)));
            Fault::None
        });
        Shell::beside(&closing, &lab).follow("rebalance --yes --timeout 1s", "get pdb");
        lab.kubectl("delete pdb web").ok();
        lab.kubectl("set image rs/web app=registry.example/app:broken").ok();
        shell.follow("rebalance --yes --timeout 2s", "describe");
    }
}
