//! What a plan says about sizes, so that it can be judged without arithmetic.

use super::*;

/// The agent, with these containers in place of its own.
fn with_containers(containers: Value) -> Value {
    agent("1").with(json!({"spec": {"template": {"spec": {"containers": containers}}}}))
}

fn container(name: &str, resources: Value) -> Value {
    json!({"name": name, "image": "registry.example/agent:1", "resources": resources})
}

fn saved(agent: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_agent(agent);
    sandbox
}

#[test]
fn every_command_that_sizes_warns_of_what_is_easy_to_miss() {
    let small = json!({"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"memory": "256Mi"}});
    let equal = json!({"cpu": "200m", "memory": "256Mi"});
    let guaranteed = json!({"requests": equal, "limits": equal});
    for (resources, flags, warnings) in [
        (
            &small,
            "",
            &[
                "agent: this reserves much more",
                "from 10m/40Mi to 1913m/4Gi",
                "recommend daemonset/agent",
                "256Mi to 180Mi",
            ][..],
        ),
        (&small, "--limits memory=8Gi", &["from 8Gi to 4Gi; pass --max memory=8Gi, or --exact"]),
        (&guaranteed, "", &["agent: its QoS class changes from Guaranteed to Burstable", "from 200m to 100m"]),
    ] {
        let sandbox = saved(&with_containers(json!([container("app", resources.clone())])));
        for command in ["groups", "render", "diff", "apply"] {
            let run = sandbox.run(&format!("{command} --demo -f agent.json --preset kubescape {flags}"));
            assert!(run.code < 2 && warnings.iter().all(|warning| run.stderr.contains(warning)), "{run}");
        }
    }
    let sandbox = saved(&with_containers(json!([container("app", small)])));
    sandbox
        .run("groups --demo -f agent.json --preset kubescape")
        .ok()
        .says("CPU 120m -> 3.6 (x31)")
        .never_says("one size for all");
    sandbox
        .run("apply --demo -f agent.json --exact --limits memory=8Gi")
        .ok()
        .says("-/256Mi -> -/8Gi")
        .never_says("Warn");
}

#[test]
fn the_flag_that_a_warning_names_keeps_the_limit_from_falling() {
    for (resource, limit, advice) in [
        ("cpu", "250m", "--min cpu=keep"),
        ("cpu", "4", "--limits cpu=keep"),
        ("memory", "1Gi", "--min memory=keep"),
        ("memory", "8Gi", "--limits memory=keep"),
    ] {
        let sandbox = saved(&with_containers(json!([container("app", json!({"limits": {resource: limit}}))])));
        sandbox.run("groups --demo -f agent.json --preset kubescape").ok().says(&format!("{advice} avoids that"));
        sandbox.run(&format!("groups --demo -f agent.json --preset kubescape {advice}")).ok().never_says("limit falls");
    }
}

#[test]
fn a_plan_names_the_containers_that_it_sizes() {
    let resources = json!({"requests": {"cpu": "10m", "memory": "40Mi"}});
    let sandbox =
        saved(&with_containers(["probe", "app", "proxy"].map(|name| container(name, resources.clone())).into()));
    for command in ["groups", "apply"] {
        let run = |flags| sandbox.run(&format!("{command} --demo -f agent.json {flags}")).ok();
        run("--preset kubescape").says("Sized: probe. Not sized: app, proxy");
        run("--preset kubescape -c app,proxy").says("Sized: app, proxy. Not sized: probe");
        run("-c '*' --exact --requests memory=keep+1Mi/core").never_says("Not sized").says("10m/135Mi");
    }
}

#[test]
fn a_limit_of_zero_is_no_limit() {
    let sandbox = saved(&with_containers(json!([container("app", json!({"limits": {"cpu": 0, "memory": 0}}))])));
    let rows = sandbox.run("groups --demo -f agent.json --preset kubescape -o json").ok().items();
    assert!(rows.len() == 4 && rows.iter().all(|row| row["limits"] == json!({})), "{rows:?}");
}

#[test]
fn pod_level_resources_are_the_total_and_bound_the_sizes() {
    let pod_level = json!({"resources": {"requests": {"cpu": "300m", "memory": "700Mi"}}});
    let sandbox = saved(&agent("1").with(json!({"spec": {"template": {"spec": pod_level}}})));
    sandbox.run("render --demo -f agent.json --preset kubescape").exits(2).says("above the pod-level 300m");
    sandbox
        .run("groups --demo -f agent.json --preset kubescape --max cpu=300m,memory=700Mi")
        .ok()
        .says("CPU 3.6 (as now), memory 8.2Gi");
}

#[test]
fn a_canary_says_that_its_rules_will_spread() {
    let run = Sandbox::new().run("apply --demo --preset kubescape --limits memory=4Gi --only-group t3.medium").ok();
    run.says("takes these rules to every group").says("`set-resources --only-group`");
}

#[test]
fn markdown_keeps_names_as_text() {
    let sandbox = Sandbox::new();
    let nodes = [machine("a", "m5.large").with(json!({"metadata": {"labels": {"pool": "x_y_z"}}}))];
    sandbox.write_list("nodes.json", &nodes);
    sandbox.save_agent(&agent("1"));
    for command in ["diff", "apply"] {
        let run = sandbox.run(&format!(
            "{command} --snapshot nodes.json -f agent.json --preset kubescape --group-by pool -o markdown"
        ));
        let expected = ["## Plan for agent", r"| x\_y\_z | create | 1 | 50m/100Mi -\> 100m/180Mi |", "### Warnings"];
        assert!(expected.iter().all(|text| run.stdout.contains(text)), "{run}");
    }
}

#[test]
fn no_table_wraps_at_80_columns() {
    let sandbox = Sandbox::new();
    let mut cluster = sandbox.run("snapshot --demo --usage").ok().stdout;
    for pool in ["system", "general", "compute", "batch"] {
        cluster = cluster.replace(&format!("\"{pool}-"), &format!("\"{pool:x<20}.eu-west-1.compute.inte-"));
    }
    sandbox.write("cluster.json", cluster.replace("log-shipper", "aws-for-fluent-bit-log-shipper"));
    let agent = "daemonset/aws-for-fluent-bit-log-shipper";
    for (command, kept) in [
        ("nodes".to_owned(), "MEMORY%"),
        ("containers -A".into(), "RESTARTS"),
        ("workloads -A".into(), "TOTAL-MEMORY"),
        ("status -A".into(), "OOM-KILLS"),
        (format!("status {agent}"), "LIMIT"),
        ("groups -A".into(), "REQUESTS"),
        (format!("groups {agent} --preset kubescape"), "BEFORE"),
        (format!("apply {agent} --preset kubescape"), "LIMITS"),
        (format!("apply {agent} --preset kubescape --via policy"), "LIMITS"),
        (format!("resize {agent} --exact --limits memory=2Gi"), "LIMITS"),
        ("recommend -A".into(), "14 OOM kills on 1 node"),
        (format!("recommend {agent}"), "REQUEST"),
        ("rebalance".into(), "evict"),
    ] {
        // A snapshot's DaemonSet is masked, so it cannot be applied.
        let source = if command.starts_with("apply") { "--demo" } else { "--snapshot cluster.json -n demo" };
        let command = if source == "--demo" { command.replace("aws-for-fluent-bit-", "") } else { command };
        let run = sandbox.run_in_terminal(80, &format!("{command} {source}"));
        let is_in_table = |line: &&str| line.trim().contains("  ");
        let widest = run.stdout.lines().filter(is_in_table).map(|line| line.chars().count()).max();
        assert!(widest.is_some_and(|widest| widest <= 80) && run.stdout.contains(kept), "{command}\n{run}");
    }
}

mod live {
    use super::*;

    #[test]
    fn keep_is_advised_only_where_it_works() {
        for method in [APPLY, super::super::policy::VIA_POLICY] {
            let lab = Lab::running(&agent("1"));
            lab.run(&format!("{method} --exact --limits cpu=100m --dry-run")).ok().says("cpu=keep avoids that");
            let in_group = lab.run("set-resources ds/agent --only-group m5.large --limits cpu=100m --dry-run");
            in_group.ok().says("from 250m to 100m").never_says("cpu=keep");
            lab.run(&format!("{method} --exact --limits cpu=2")).ok();
            lab.run(&format!("{method} --limits cpu=1 --dry-run")).ok().says("from 2 to 1").never_says("cpu=keep");
        }
    }

    #[test]
    fn a_new_manifest_keeps_the_stored_rules_and_markdown_shows_its_change_once() {
        let lab = Lab::running(&agent("1"));
        lab.write("sizes.yaml", "{version: 2, exact: true, limits: {memory: 300Mi + 1Mi/core}}");
        lab.run(&format!("{BARE_APPLY} --config sizes.yaml")).ok();
        lab.save_agent(&agent("2"));
        let summary = lab.run("diff -f agent.json -o markdown").exits(1);
        assert_eq!(summary.stdout.matches("registry.example/agent:2").count(), 1, "{summary}");
        let before = lab.by_node(|pod| size(&pod["spec"]));
        lab.run("apply -f agent.json --yes").ok();
        assert_eq!((lab.by_node(|pod| size(&pod["spec"])), lab.pods_with_image("2")), (before, 6));
    }
}
