//! The views and formats, from saved usage.

use super::*;

/// The demo with its usage, and a second agent that has none.
fn two_agents() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut items = sandbox.run("snapshot --demo --usage").ok().items();
    for kind in ["DaemonSet", "AgentUsage"] {
        let copy = items.iter().find(|item| item["kind"] == kind).unwrap().clone();
        let empty = if kind == "AgentUsage" { json!({"usage": {"containers": []}}) } else { json!({}) };
        items.push(copy.with(json!({"metadata": {"name": "new.agent"}})).with(empty));
    }
    sandbox.write_list("cluster.json", &items);
    sandbox
}

#[test]
fn several_agents_have_a_row_each_in_every_format() {
    let sandbox = two_agents();
    let run = |flags: &str| sandbox.run(&format!("recommend -A --snapshot cluster.json {flags}")).ok();
    insta::assert_snapshot!(format!(
        "{}\n\n{}\n\n{}\n\n{}",
        run(""),
        run("-o markdown"),
        run("-o csv"),
        run("-o config")
    ));
    assert_eq!(run("-o json").json(), serde_saphyr::from_str::<Value>(&run("-o yaml").stdout).unwrap());
}

#[test]
fn one_agent_has_its_evidence_in_every_format() {
    let run = |flags: &str| Sandbox::new().run(&format!("recommend log-shipper --demo {flags}")).ok();
    assert!(run("").stdout.lines().all(|line| line.chars().count() <= 80));
    insta::assert_snapshot!(format!("{}\n\n{}", run("-o markdown"), run("-o csv")));
}

#[test]
fn the_config_is_taken_as_it_is_and_is_still_good_the_next_time() {
    let sandbox = Sandbox::new();
    let config = sandbox.run("recommend --demo -o config --exit-code").exits(1).stdout;
    sandbox.write("sizes.yaml", &config);
    assert_eq!(sandbox.run("recommend --demo -o config --config sizes.yaml --exit-code").ok().stdout, config);
    sandbox.run("recommend --demo --config sizes.yaml").ok().says("still good, but it is not what is installed");
    let recommended = groups(&sandbox.run("recommend --demo -o json").ok());
    for (group, row) in recommended.iter().zip(sandbox.run("groups --demo --config sizes.yaml -o json").ok().items()) {
        assert!(row.to_string().contains(&format!(r#""memory":{}"#, group["memory"]["recommendedRequest"])), "{row}");
    }
    sandbox.run("apply --demo --config sizes.yaml").ok().never_says("Warning");
}

#[test]
fn a_snapshot_without_usage_or_from_a_later_release_says_so() {
    let sandbox = Sandbox::new();
    sandbox.run("snapshot plain.json --demo").ok();
    sandbox.run("recommend -n demo --snapshot plain.json").exits(2).says("snapshot --usage");
    let saved = sandbox.run("snapshot --demo --usage").ok().stdout;
    for (from, to, message) in [
        (r#""version":2"#, r#""version":3"#, "upgrade"),
        (r#""periods":7"#, r#""periods":9"#, "take the snapshot again"),
    ] {
        sandbox.run_with_input("recommend -n demo --snapshot -", saved.replace(from, to)).exits(2).says(message);
    }
}

#[test]
fn a_config_has_a_section_for_each_agent_and_can_skip_one() {
    let sandbox = Sandbox::new();
    let named = |name: &str| agent().with(json!({"metadata": {"name": name}}));
    sandbox.write_list("agents.json", &["flat", "split", "skipped", "unnamed"].map(named));
    sandbox.write(
        "sizes.yaml",
        "version: 2\nexact: true\nagents:\n  flat: {split: false, requests: {cpu: 5m}}\n  \
         demo/split: {limits: {memory: 512Mi + 100Mi/core}}\n  skipped: {skip: true}\n",
    );
    let run = sandbox
        .run("render --demo -f agents.json --config sizes.yaml -o json")
        .ok()
        .says("leaves skipped, unnamed alone");
    let resources = |name: &str| {
        let object = run.items().into_iter().find(|object| object["metadata"]["name"] == name).unwrap();
        object["spec"]["template"]["spec"]["containers"][0]["resources"].clone()
    };
    let written = agent()["spec"]["template"]["spec"]["containers"][0]["resources"].take();
    assert_eq!(resources("flat"), written.clone().with(json!({"requests": {"cpu": "5m"}})));
    assert_eq!(resources("split-m6i-24xlarge"), written.with(json!({"limits": {"memory": "10081Mi"}})));
    assert_eq!((run.items().len(), &run.items()[6..]), (8, &["skipped", "unnamed"].map(named)[..]));
}

#[test]
fn an_agent_with_a_damaged_record_is_named_and_the_others_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("saved.json", sandbox.run("snapshot --demo --usage").ok().stdout);
    let annotations = json!({"kubectl-nodeagent/record": "{cut off"});
    let metadata = json!({"name": "broken", "namespace": "demo", "annotations": annotations});
    sandbox.write_list("broken.json", &[agent().with(json!({"metadata": metadata}))]);
    let run = sandbox.run("recommend -A --snapshot saved.json --snapshot broken.json -o json");
    let run = run.exits(2).says("daemonset/broken is damaged");
    assert_eq!(
        Vec::from_iter(run.items().iter().map(|agent| agent["name"].clone())),
        ["log-shipper", "trace-relay", "file-scanner", "metrics-agent"]
    );
}

/// The name is reserved, and the proxy that would be asked for it is a closed port on loopback.
#[test]
fn a_credential_goes_over_plain_http_only_with_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("token", "hunter2");
    let proxy = format!("http://127.0.0.1:{}", crate::support::plane::reserve_port());
    let run = |flags: &str| {
        Run::of(sandbox.command(&format!("recommend --demo --prometheus {flags}")).env("HTTP_PROXY", &proxy))
    };
    for flags in [
        "http://me:hunter2@store.invalid",
        "http://store.invalid --prometheus-token-file token",
        "http://store.invalid --prometheus-header X-Api-Key:hunter2",
    ] {
        run(flags).exits(2).says("--prometheus-allow-http").never_says("hunter2");
    }
    for flags in ["--prometheus-header X-Scope-OrgID:prod", "--prometheus-token-file token --prometheus-allow-http"] {
        run(&format!("http://store.invalid {flags}")).exits(2).says("Connection refused").never_says("unencrypted");
    }
}
