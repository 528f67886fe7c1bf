//! What happens when the user names nothing: no size is guessed, and no default does harm.

use super::*;

#[test]
fn without_rules_each_command_gives_the_sizes_that_recommend_does() {
    let sandbox = Sandbox::new();
    for flags in ["", "--memory-margin 50% --lower-limits", "--group-by eks.amazonaws.com/nodegroup"] {
        sandbox.write(
            "sizes.yaml",
            sandbox.run(&format!("recommend --demo -o config {flags}")).ok().says("via: split").stdout,
        );
        for command in ["groups -o json", "render", "diff -o json", "apply -o json", "resize log-shipper -o json"] {
            let measured = sandbox.run(&format!("{command} --demo {flags}")).says("has no rules");
            let given = sandbox.run(&format!("{command} --demo --config sizes.yaml"));
            assert_eq!((measured.code, measured.stdout), (given.code, given.stdout), "{command} {flags}");
        }
    }
    let rendered = sandbox.run("render --demo --template builtin -o json").ok().items();
    let sizes = rendered
        .iter()
        .filter(|object| object["kind"] == "DaemonSet")
        .map(|object| size(&object["spec"]["template"]["spec"]));
    assert!(sizes.clone().count() == 5 && sizes.into_iter().all(|size| size.matches('-').count() == 1));
}

#[test]
fn without_rules_or_usage_it_refuses_and_names_the_ways_forward() {
    let sandbox = Sandbox::new();
    sandbox.save_agent(&agent("1"));
    let installed = agent("1").with(json!({"metadata": {"namespace": "default"}}));
    sandbox.write_list("cluster.json", &[machines(&THREE_TYPES, 1), vec![installed]].concat());
    for command in [
        "groups ds/agent",
        "groups -A",
        "render -f agent.json",
        "diff ds/agent",
        "apply ds/agent --exact",
        "resize agent",
    ] {
        let run = sandbox.run(&format!("{command} --snapshot cluster.json")).exits(2);
        assert_eq!(
            run.says("no sizing rules").says("--prometheus").says("--requests").says("--preset kubescape").stdout,
            ""
        );
    }
    sandbox.run("apply --demo -f agent.json").exits(2).says("it is not installed");
    sandbox.run("groups --snapshot cluster.json").ok().says("m5.2xlarge").never_says("REQUESTS").never_says("Reserved");
}

#[test]
fn a_kind_that_is_misspelled_or_no_daemon_set_is_named() {
    let sandbox = Sandbox::new();
    for (changes, named) in [
        (json!({"kind": "Daemonset"}), "Daemonset"),
        (json!({"apiVersion": "extensions/v1beta1"}), "extensions/v1beta1"),
        (json!({"kind": "Deployment"}), "deployment"),
    ] {
        sandbox.save_agent(&agent("1").with(changes));
        sandbox.run("groups --demo -f agent.json -o json").exits(2).says(named);
    }
}

mod live {
    use super::*;
    use crate::support::each;
    use crate::support::prometheus::Prometheus;
    use crate::support::running::Running;

    /// Marks the agent as another tool's.
    fn owned_by(owner: &str) -> Value {
        agent("1").with(match owner {
            "Helm" => json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {"meta.helm.sh/release-name": "logs"}}}),
            _ => json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "logs:apps/DaemonSet:a/agent"}}}),
        })
    }

    fn with_resources(resources: Value) -> Value {
        let mut agent = agent("1");
        agent["spec"]["template"]["spec"]["containers"][0]["resources"] = resources;
        agent
    }

    /// Two days in which each pod has used these millicores and MiB. Returns the flags that read them.
    fn write_history(lab: &Lab, prometheus: &Prometheus, usage: (f64, f64)) -> String {
        for (node, pod) in lab.by_node(|pod| text(&pod["metadata"]["name"])) {
            let labels = [("namespace", &*lab.namespace), ("pod", &pod), ("container", "app"), ("node", &node)];
            prometheus.write_usage(&labels, -2880..0, |_| usage);
        }
        format!("--window 2d --prometheus {}", prometheus.url)
    }

    #[test]
    fn a_bare_apply_takes_its_sizes_from_usage_once_and_is_refused_without_any() {
        let (lab, prometheus) = (Lab::running(&agent("1")), Prometheus::start(50_000_000));
        lab.assert_always_refuses(BARE_APPLY, "no sizing rules");
        let store = write_history(&lab, &prometheus, (10.0, 30.0));
        lab.assert_refuses(&format!("{BARE_APPLY} {store} --min-history 900h"), "too little usage");
        lab.run(&format!("{BARE_APPLY} {store}")).ok().says("oversized");
        lab.assert_sizes(6, |_| "11m 33Mi 250m 180Mi");
        assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok())), [""; 0]);
        lab.run(&format!("diff daemonset/agent {store} --memory-margin 100%")).ok().says("--from-usage");
    }

    #[test]
    fn an_agent_that_is_fine_is_left_alone_but_its_new_manifest_is_applied() {
        let (lab, prometheus) = (Lab::running(&agent("1")), Prometheus::start(50_000_000));
        let store = write_history(&lab, &prometheus, (44.0, 89.0));
        for command in [BARE_APPLY, "apply -f agent.json --yes", "resize agent --yes"] {
            assert_eq!(
                lab.writes_during(|| drop(lab.run(&format!("{command} {store}")).ok().says("it is fine"))),
                [""; 0]
            );
        }
        lab.save_agent(&agent("2"));
        lab.run(&format!("apply -f agent.json --yes {store}")).ok();
        assert_eq!((lab.pods_with_image("2"), lab.daemon_set_names().len()), (6, 1));
        lab.assert_sizes(6, |_| ORIGINAL_SIZE);
    }

    #[test]
    fn flags_change_only_what_they_name_and_the_rules_outlast_a_new_manifest() {
        let lab = Lab::running(&with_resources(
            json!({"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "4Gi"}}),
        ));
        lab.run("resize agent --limits memory=8Gi --yes").ok();
        lab.assert_sizes(6, |_| "10m 16Mi - 8Gi");

        let lab = Lab::running(&agent("1"));
        lab.run(&format!("{BARE_APPLY} --requests cpu=20m+1m/core")).ok();
        let expected = |kind: &str| match kind {
            "m5.large" => "21m 100Mi 250m 180Mi",
            "m5.2xlarge" => "27m 100Mi 250m 180Mi",
            _ => "35m 100Mi 250m 180Mi",
        };
        lab.assert_sizes(6, expected);
        lab.save_agent(&agent("2"));
        lab.run("apply -f agent.json --yes").ok();
        assert_eq!(lab.pods_with_image("2"), 6);
        lab.assert_sizes(6, expected);
        lab.run("apply -f agent.json --yes --keep-rules=false --limits memory=200Mi").ok();
        lab.assert_sizes(6, |_| "50m 100Mi 250m 200Mi");
    }

    #[test]
    fn an_owner_s_agent_gets_a_policy_unless_a_flag_means_a_split() {
        const SIZE: &str = "--requests cpu=70m";
        each(
            [
                ("Helm", "--guard", 2),
                ("Helm", "--via split", 2),
                ("Helm", "--no-guard", 0),
                ("Argo CD", "--sync-paused", 2),
            ],
            |(owner, flag, guards)| {
                let lab = Lab::with_machines(&THREE_TYPES, 1);
                lab.run_original(&owned_by(owner));
                let plan = lab.run(&format!("diff daemonset/agent {SIZE}")).exits(1).says("a policy sizes it");
                plan.says("MutatingAdmissionPolicy").never_says("DaemonSet.");
                assert_eq!(lab.run(&format!("render daemonset/agent {SIZE} -o json")).ok().items().len(), 4);
                lab.save_agent(&agent("2"));
                lab.assert_refuses(&format!("apply -f agent.json {SIZE} --yes"), "a policy changes only sizes");
                lab.run(&format!("{BARE_APPLY} {SIZE} {flag}")).ok();
                assert_eq!((lab.daemon_set_names().len(), lab.policies().len()), (4, guards));
                assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok())), [""; 0]);
                lab.run(&format!("{BARE_APPLY} --no-guard")).ok();
                assert_eq!(lab.policies(), [""; 0]);
            },
        );
    }

    #[test]
    fn a_split_of_a_release_whose_guard_cannot_be_installed_needs_no_guard() {
        let lab = Lab::with_machines(&THREE_TYPES, 1);
        lab.run_original(&owned_by("Helm"));
        let user = format!("guardless-{}", lab.namespace);
        lab.grant(&user, include_str!("../../../deploy/rbac/apply.yaml"));
        eventually("the role holds", || lab.run(&format!("doctor apply --as {user}")).code == 0);
        lab.assert_always_refuses(&format!("{APPLY} --as {user}"), "--via split");
        lab.assert_always_refuses(&format!("{APPLY} --as {user} --via split"), "--no-guard");
        lab.run(&format!("{APPLY} --as {user} --no-guard")).ok();
        lab.assert_sizes(3, size_of_type);
    }

    #[test]
    fn a_watch_leaves_a_canary_and_a_reverted_agent_alone() {
        let lab = Lab::running(&agent("1"));
        lab.run(APPLY).ok();
        for flags in ["", "--preset kubescape"] {
            let watch = Running::start(&lab, &format!("{BARE_APPLY} --watch --interval 1s {flags}"));
            lab.run(&format!("{BARE_APPLY} --only-group m5.large --limits cpu=1")).ok();
            watch.says("has a canary on m5.large");
            let limits = lab.by_node(|pod| size(&pod["spec"]));
            assert_eq!(limits.values().filter(|size| size.contains(" 1 ")).count(), 2, "{limits:?}");
            lab.run_with_input("post-render", agent("2").to_string()).exits(2).says("has a canary");

            lab.run("revert agent --yes").ok();
            watch.says("was reverted");
            let passes = watch.count("Running again");
            watch.says_times("Running again", passes + 2);
            assert_eq!(lab.daemon_set_names(), ["agent"]);
            watch.terminate().ok();
            lab.run(APPLY).ok();
        }
    }

    #[test]
    fn resize_leaves_a_canary_and_a_reverted_agent_alone() {
        let lab = Lab::running(&agent("1"));
        lab.run(&format!("{BARE_APPLY} --requests cpu=60m")).ok();
        let watch = Running::start(&lab, "resize agent --watch --yes --interval 1s");
        watch.says_times("Running again", 1);
        lab.run(&format!("{BARE_APPLY} --only-group m5.large --requests cpu=70m")).ok();
        watch.says("has a canary on m5.large");
        lab.assert_refuses("resize agent --yes", "has a canary on m5.large");
        assert_eq!(lab.by_node(|pod| size(&pod["spec"])).values().filter(|size| size.starts_with("70m")).count(), 2);
        lab.run("revert agent --yes").ok();
        watch.says("was reverted");
        lab.assert_sizes(6, |_| ORIGINAL_SIZE);
        watch.terminate().ok();
    }

    #[test]
    fn rules_stay_with_their_container_when_another_is_named_or_comes_first() {
        for via in ["split", "policy"] {
            let named = |name: &str| {
                agent("1")["spec"]["template"]["spec"]["containers"][0]
                    .take()
                    .with(json!({"name": name, "ports": null}))
            };
            let with = |names: &[&str]| {
                agent("1").with(json!({"spec": {"template": {"spec": {"containers": Vec::from_iter(names.iter().map(|name| named(name)))}}}}))
            };
            let lab = Lab::with_machines(&["m5.large"], 1);
            let requests = || {
                let containers = lab.pods()[0]["spec"]["containers"].take();
                let describe = |container: &Value| {
                    format!("{} {}", text(&container["name"]), container["resources"]["requests"]).replace('"', "")
                };
                Vec::from_iter(containers.as_array().unwrap().iter().map(describe))
            };
            lab.run_original(&with(&["app"]));
            lab.run(&format!("{BARE_APPLY} --via {via} --requests cpu=70m")).ok();
            lab.save_agent(&with(&["proxy", "app"]));
            if via == "policy" {
                lab.kubectl("replace -f agent.json").ok();
                lab.kubectl("rollout status daemonset/agent").ok();
            }
            lab.run("apply -f agent.json --yes").ok();
            assert_eq!(requests(), ["proxy {cpu:50m,memory:100Mi}", "app {cpu:70m,memory:100Mi}"], "{via}");
            lab.run(&format!("{BARE_APPLY} -c proxy --requests memory=30Mi")).ok();
            assert_eq!(requests(), ["proxy {cpu:50m,memory:30Mi}", "app {cpu:70m,memory:100Mi}"], "{via}");
            lab.run("remove agent --yes").ok();
        }
    }

    #[test]
    fn under_a_policy_a_small_node_that_joins_keeps_the_manifest_s_limit_unless_that_was_allowed() {
        each([("", "1Gi"), ("--force", "165Mi")], |(flag, expected)| {
            let lab = Lab::with_machines(&["m5.2xlarge"], 1);
            lab.run_original(&with_resources(
                json!({"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "1Gi"}}),
            ));
            lab.run(&format!("{BARE_APPLY} --via policy --limits memory=5% {flag}")).ok();
            lab.add_machines(&["t3.medium"], 1);
            lab.await_agents(2);
            // On a busy server, the first pod can be created before admission has seen its node.
            lab.kubectl("delete pods --field-selector spec.nodeName=t3.medium-0").ok();
            lab.await_agents(2);
            lab.run("status agent").ok();
            lab.run("diff daemonset/agent").ok();
            lab.run(&format!("{BARE_APPLY} --requests cpu=20m")).ok();
            assert_eq!(lab.by_node(|pod| size(&pod["spec"]))["t3.medium-0"], format!("20m 16Mi - {expected}"));
            lab.assert_refuses(&format!("{BARE_APPLY} --limits memory=100Mi"), "lowers the memory limit");
        });
    }

    #[test]
    fn under_a_policy_a_node_that_is_too_small_for_the_size_gets_an_agent() {
        each(["--requests memory=4Gi --limits memory=4Gi", "--requests cpu=2 --limits cpu=2"], |flags| {
            let lab = Lab::with_machines(&["m5.2xlarge"], 1);
            lab.run_original(&agent("1"));
            lab.run(&format!("{BARE_APPLY} --via policy {flags}")).ok();
            lab.add_machines(&["t3.medium"], 1);
            lab.await_agents(2);
            assert_eq!(lab.by_node(|pod| size(&pod["spec"]))["t3.medium-0"], ORIGINAL_SIZE);
            lab.run("status agent").ok().says("does not fit on t3.medium-0");
            assert_eq!(lab.writes_during(|| drop(lab.run(BARE_APPLY).ok())), [""; 0]);
        });
    }

    #[test]
    fn a_revert_to_a_limit_that_was_killing_the_agent_needs_force() {
        let raise = "--limits memory=1Gi --yes";
        each(["apply daemonset/agent", "apply daemonset/agent --via policy", "resize agent"], |command| {
            let lab = Lab::with_machines(&THREE_TYPES, 1);
            lab.run_original(&agent("1"));
            lab.run(&format!("{command} {raise}")).ok();
            lab.run("revert agent --yes").ok();

            lab.kill_on("m5.2xlarge-0", 60);
            lab.run(&format!("{command} {raise}")).ok();
            if command.starts_with("apply") {
                lab.run("restart agent --yes").ok();
            }
            lab.assert_always_refuses("revert agent --yes", "has run out of memory before");
            lab.run("revert agent --yes --force").ok();
            lab.assert_sizes(3, |_| ORIGINAL_SIZE);
        });
    }

    #[test]
    fn credentials_in_annotations_and_in_a_diff_are_masked() {
        let check = r#"{"postgres": {"instances": [{"url": "postgres://u:hunter2@db"}]}}"#;
        let annotations = json!({"x.io/client-secret": "hunter2", "ad.datadoghq.com/app.checks": check});
        let mut agent = agent("1").with(json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}));
        agent["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "DD_API_KEY", "value": "hunter2"}]);
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run_original(&agent);
        for (command, code) in
            [("snapshot", 0), ("watch pods --once -o json", 0), ("diff ds/agent --requests cpu=1%", 1)]
        {
            lab.run(command).exits(code).says("postgres://u:").never_says("hunter2");
        }
    }
}
