//! One size: `-o patch`, and a config with `split: false`.

use super::*;

#[test]
fn a_config_with_one_size_keeps_it_and_says_what_that_costs() {
    let sandbox = Sandbox::new();
    sandbox.write("sizes.yaml", "version: 3\nagents:\n  log-shipper: {split: false, requests: {memory: 1Gi}}\n");
    let run = |flags: &str| sandbox.run(&format!("recommend log-shipper --demo --config sizes.yaml {flags}")).ok();
    run("").says("less than a size for each of 4 groups").says("On 3 nodes it uses more than it requests");
    let config = run("-o config").says("split: false").never_says("groups:").stdout;
    sandbox.write("sizes.yaml", &config);
    assert_eq!(run("-o config --exit-code").stdout, config);
    insta::assert_snapshot!(run("-o patch"));
}

mod live {
    use super::super::*;
    use crate::support::objects::pod;
    use crate::support::plane::program;

    /// The largest nodes need more memory than the smallest have.
    fn write_steep_history(store: &Prometheus, namespace: &str) {
        for (node, kind, pod, (cpu, mebibytes)) in placements() {
            let usage = (cpu, if kind == "c6i.4xlarge" { 9000.0 } else { mebibytes * 4.0 });
            store.write_usage(&container(namespace, &pod, &[("node", &node)]), TWO_DAYS, |_| usage);
        }
    }

    #[test]
    fn a_patch_fits_on_a_full_node_and_is_the_same_the_next_week() {
        let mut agent = agent();
        let containers = agent["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
        containers.insert(
            0,
            json!({"name": "z-first", "image": "registry.example/proxy:1", "resources": {"requests": {"memory": "0"}}}),
        );
        let (lab, store) = (running(&[agent.clone()]), Prometheus::start(50_000_000));
        write_steep_history(&store, &lab.namespace);
        let allocatable = &lab.run("nodes -o json").ok().items()[4]["allocatable"]["memory"];
        let tenant = (allocatable.as_i64().unwrap() - (700 << 20)).to_string();
        lab.create(&pod("tenant", "m5.large-0", "10m", &tenant));
        let recommend = |flags: &str| lab.run(&format!("recommend --window 2d --prometheus {} {flags}", store.url));

        lab.set_quota("requests.memory", &format!("{}Mi", (tenant.parse::<i64>().unwrap() >> 20) + 3100));
        assert_eq!(recommend("-o patch").exits(2).says("the ResourceQuota team allows").stdout, "");
        recommend("-o patch --force").ok().says("Warning: agent: the ResourceQuota").says("kind: DaemonSet");
        lab.kubectl("delete quota team").ok();
        lab.run("render daemonset/agent -c app --requests memory=2Gi --limits memory=2Gi --via policy")
            .exits(2)
            .says("would stay Pending on m5.large-0")
            .never_says("kind:");

        let patch = recommend("-o patch --exit-code").exits(1).says("no more room on m5.large-0").stdout;
        lab.write("patch.yaml", &patch);
        lab.write("agent.json", agent.to_string());
        let kustomization = json!({"namespace": lab.namespace, "resources": ["base"]});
        lab.write("base/agent.json", agent.to_string());
        lab.write(
            "base/kustomization.yaml",
            json!({"namespace": lab.namespace, "resources": ["agent.json"]}).to_string(),
        );
        lab.write("kustomization.yaml", kustomization.with(json!({"patches": [{"path": "patch.yaml"}]})).to_string());
        let built: Value =
            serde_saphyr::from_str(&Run::of(&mut lab.program(program("kustomize"), "build .")).ok().stdout).unwrap();
        let patched = lab.kubectl("patch daemonset agent --patch-file patch.yaml -o json").ok().json();
        for object in [built, patched] {
            let containers = &object["spec"]["template"]["spec"]["containers"];
            let resources = &containers[1]["resources"];
            let found = [&containers[0]["name"], &resources["requests"]["memory"], &resources["limits"]["memory"]];
            assert_eq!(found, ["z-first", "700Mi", "13500Mi"]);
        }
        lab.kubectl("rollout status daemonset/agent --timeout 2m").ok();

        assert_eq!(recommend("-o patch --exit-code").ok().says("It keeps its size").stdout, patch);
        let result = recommend("--one-size -o json").ok().items().remove(0);
        let since = &result["sinceChange"];
        assert_eq!(
            [&result["verdict"], &since["foundIn"], &since["tooEarly"]],
            [&json!("fine"), &json!("daemonSet"), &json!(true)]
        );
        assert_eq!(
            [&since["before"], &since["after"]].map(|side| &side["reserved"]["memory"]),
            [(6 * 512_i64) << 20, (6 * 700_i64) << 20]
        );

        lab.run("apply daemonset/agent -c app --limits memory=14Gi --via policy --yes").ok();
        recommend("-o patch").exits(2).says("a policy sizes agent").never_says("kind: DaemonSet");
        let since = recommend("-o json").ok().items().remove(0)["sinceChange"].take();
        assert_eq!(since["foundIn"], "history");
        recommend("").ok().says("too early to tell");
        lab.run("revert agent --yes --force").ok();
    }
}
