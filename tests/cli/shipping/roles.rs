//! Runs each command as a user who has exactly its roles from deploy/rbac/.

mod live {
    use std::collections::BTreeSet;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;

    use serde_json::json;

    use super::super::{await_pods, project, with_running_agent};
    use crate::support::http::Request;
    use crate::support::objects::{With, node, pod, pod_template, workload};
    use crate::support::prometheus::Prometheus;
    use crate::support::proxy::Fault;
    use crate::support::{Lab, Run, eventually};

    /// Roles outlive a test, so each run gets a new user.
    static USERS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone, Copy, PartialEq)]
    enum Grant {
        Whole,
        /// Only the rules that `doctor` does not call optional.
        Required,
    }

    /// Creates a user with the command's roles. Returns the name, and each granted permission as `verb resource`.
    fn enrol(lab: &Lab, command: &str, grant: Grant) -> (String, BTreeSet<String>) {
        let user = format!("{command}-{}", USERS.fetch_add(1, Ordering::Relaxed));
        let text = std::fs::read_to_string(project(&format!("deploy/rbac/{command}.yaml"))).unwrap();
        let (mut lines, mut kept) = (text.lines(), String::new());
        while let Some(line) = lines.next() {
            if grant == Grant::Required && line.contains("# Optional") {
                lines.find(|line| line.contains("verbs:"));
            } else {
                kept.extend([line, "\n"]);
            }
        }
        let granted = lab.grant(&user, &kept);
        eventually(&format!("doctor lets {user} run {command}"), || {
            let verdict = lab.run(&format!("doctor {command} --as {user} -o json")).items().remove(0);
            verdict["allowed"] == true && (grant == Grant::Required || verdict["missing"] == json!([]))
        });
        (user, granted)
    }

    /// Returns `verb resource`, or None for discovery and self reviews, which every user may request.
    fn permission_for(request: &Request) -> Option<String> {
        let segments: Vec<_> = request.uri().path().split('/').collect();
        let rest = segments.get(if segments[1] == "api" { 3 } else { 4 }..)?;
        let rest = if rest.len() > 2 && rest[0] == "namespaces" { &rest[2..] } else { rest };
        let verb = match request.method().as_str() {
            "GET" if request.uri().query().is_some_and(|query| query.contains("watch=")) => "watch".into(),
            "GET" if rest.len() == 1 => "list".into(),
            "POST" => "create".into(),
            other => other.to_lowercase(),
        };
        let resource = rest.first().filter(|resource| !resource.starts_with("selfsubject"))?;
        Some(format!("{verb} {resource}{}", rest.get(2).map(|sub| format!("/{sub}")).unwrap_or_default()))
    }

    /// Commands ignore some refusals, so this also checks that a whole role covers every request that was made.
    #[track_caller]
    fn run_with(lab: &Lab, grant: Grant, line: &str) -> Run {
        let (user, granted) = enrol(lab, line.split(' ').next().unwrap(), grant);
        let (sender, asked) = mpsc::channel();
        let proxied = lab.behind(move |request| {
            let _ = sender.send(permission_for(request));
            Fault::None
        });
        let run = Run::of(proxied.command(&format!("--as {user} {line}")).current_dir(lab.path()));
        if grant == Grant::Required {
            return run;
        }
        let asked: BTreeSet<_> = asked.try_iter().flatten().collect();
        assert!(!asked.is_empty() && asked.is_subset(&granted), "{line} also uses {:?}\n{run}", &asked - &granted);
        run.never_says("forbidden").never_says("may not")
    }

    fn look_after_an_agent(grant: Grant) {
        let lab = with_running_agent();
        let run = |line| run_with(&lab, grant, line);
        run("groups -f agent.json --preset kubescape").ok().says("m5.2xlarge");
        let store = Prometheus::start(1000);
        let labels = [("namespace", &*lab.namespace), ("pod", "agent-bcdfg"), ("container", "app")];
        store.write_usage(&labels, -5..0, |_| (1.0, 1.0));
        run_with(&lab, grant, &format!("recommend --prometheus {}", store.url)).ok().says("too little data");
        run("render -f agent.json --preset kubescape").ok().says("agent-m5-2xlarge");
        run("diff -f agent.json --preset kubescape").exits(1).says("agent-m5-2xlarge");
        run("resize daemonset/agent --preset kubescape --yes").ok().says("2 pods to resize");
        let writes = lab.writes_during(|| drop(run("apply -f agent.json --preset kubescape --yes").ok()));
        assert!(writes.iter().any(|write| write.starts_with("patch pods ")), "no handover: {writes:?}");
        run("diff -f agent.json").ok();
        run("status agent").ok();
        run("restart agent --yes").ok().says("restarted");
        if grant == Grant::Whole {
            run("apply -f agent.json --requests cpu=77m --yes").ok();
            run("undo agent --yes").ok();
        }
        run("revert agent --yes --force").ok();
        await_pods(&lab, 2);
        run("remove agent --yes").ok().says("deleted");
        await_pods(&lab, 0);
    }

    fn look_after_a_cluster(grant: Grant) {
        let lab = Lab::new();
        let run = |line| run_with(&lab, grant, line);
        let registered = json!({"spec": {"providerID": "metal://a"}});
        lab.api.create(&node("a", "4", "8Gi").with(registered));
        let web = workload("Deployment", "web", pod_template("web", "500m", "1Gi"));
        lab.create(&web.with(json!({"spec": {"replicas": 4}})));
        await_pods(&lab, 4);
        lab.api.create(&node("b", "4", "8Gi"));
        lab.write("machines.csv", "name,providerID,instanceType,internalIP\na,metal://a,m5.large,10.0.0.1\n");
        let owned = format!("find-controller {}", lab.pods()[0]["metadata"]["name"].as_str().unwrap());
        lab.create(&pod("bare", "a", "1m", "1Mi"));

        run("nodes").ok().says("50%");
        run("containers").ok().says("bare");
        run("workloads").ok().says("web");
        run(&owned).ok().says("deployment/web");
        run("snapshot").ok().says("bare");
        run("watch pods --once").ok().says("bare");
        let writes = lab.writes_during(|| {
            run("rebalance --yes").ok();
            run("set-resources deployment/web --requests cpu=400m --yes").ok();
            // Without the optional rule, it cannot see whether the new labels take an agent off the node.
            let consent = if grant == Grant::Required { "--force" } else { "" };
            run_with(&lab, grant, &format!("sync-nodes --instances machines.csv --yes {consent}")).ok();
        });
        for write in ["create pods/eviction ", "patch deployments web", "patch nodes a", "patch nodes/status a"] {
            assert!(writes.iter().any(|written| written.starts_with(write)), "no {write}: {writes:?}");
        }
        lab.run("doctor --as nobody").exits(1).says("list nodes");
    }

    #[test]
    fn the_agent_commands_lack_nothing_with_their_roles() {
        look_after_an_agent(Grant::Whole);
    }

    #[test]
    fn the_agent_commands_work_without_the_optional_rules() {
        look_after_an_agent(Grant::Required);
    }

    #[test]
    fn the_other_commands_lack_nothing_with_their_roles() {
        look_after_a_cluster(Grant::Whole);
    }

    #[test]
    fn the_other_commands_work_without_the_optional_rules() {
        look_after_a_cluster(Grant::Required);
    }
}
