//! `groups`, `render` and plans on a saved cluster.

use insta::assert_snapshot;
use serde_json::json;

use super::*;
use crate::support::objects::{INSTANCE_TYPE, node, pod};

pub fn saved(nodes: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_list("cluster.json", nodes);
    sandbox.save_agent(&agent("1"));
    sandbox
}

#[test]
fn groups_shows_the_reference_sizes_and_what_they_save() {
    let run = saved(&machines(&MACHINES.map(|machine| machine.0), 2))
        .run("groups -f agent.json --preset kubescape --snapshot cluster.json");
    assert_snapshot!(run, @r"
    GROUP          NODES   ALLOCATABLE   REQUESTS     LIMITS        BOUND     BEFORE      LIMITS-BEFORE
    t3.medium      2       1.9/3.2Gi     100m/180Mi   100m/180Mi    min       50m/100Mi   250m/180Mi
    m5.large       2       1.9/6.8Gi     100m/180Mi   100m/352Mi    min       50m/100Mi   250m/180Mi
    m5.2xlarge     2       7.9/29.8Gi    158m/611Mi   395m/1527Mi   -         50m/100Mi   250m/180Mi
    c6i.4xlarge    2       15.8/27.9Gi   317m/572Mi   794m/1430Mi   -         50m/100Mi   250m/180Mi
    r6i.8xlarge    2       31.8/244Gi    637m/4Gi     1592m/4Gi     max mem   50m/100Mi   250m/180Mi
    m6i.24xlarge   2       95.6/362Gi    1913m/4Gi    2/4Gi         max       50m/100Mi   250m/180Mi

    Reserved on all nodes: CPU 600m -> 6.4 (x11), memory 1.1Gi -> 19Gi (x16)
    --- stderr
    Warning: agent: this reserves much more: CPU 600m -> 6.4 (x11), memory 1.1Gi -> 19Gi (x16). A whole pod on m6i.24xlarge goes from 50m/100Mi to 1913m/4Gi. `kubectl nodeagent recommend daemonset/agent -n default --snapshot=cluster.json` finds out what it needs
    Warning: agent: its QoS class changes from Burstable to Guaranteed on 2 nodes
    Warning: agent: a CPU limit falls on 4 nodes. On m5.large, that of app goes from 250m to 100m, so it may be throttled; --min cpu=keep avoids that
    --- exit 0
    ");
}

#[test]
fn groups_without_an_agent_gives_the_sizes_of_a_preset_as_integers() {
    let items = saved(&machines(&["m5.2xlarge"], 1))
        .run("groups --snapshot cluster.json --preset kubescape -o json")
        .ok()
        .items();
    assert_eq!(items[0]["limits"], json!({"cpu": 395, "memory": 1527 << 20}));
    assert_eq!((&items[0]["goMemLimit"], &items[0]["allocatable"]["cpu"]), (&json!("1222MiB"), &json!(7910)));
}

#[test]
fn render_is_a_filter_that_keeps_unknown_fields_and_changes_nothing_a_second_time() {
    let sandbox = saved(&machines(&["m5.large", "m5.2xlarge"], 1));
    let other = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "y"}, "spec": {"on": "0644", "empty": null}});
    let input =
        format!("{other}\n{}", agent("1").with(json!({"spec": {"template": {"spec": {"futureField": {"a": [1]}}}}})));
    let first = sandbox
        .run_with_input("render -f - --preset kubescape --snapshot cluster.json --requests cpu=3%", input)
        .ok()
        .stdout;
    let objects = documents(&first);
    assert_eq!(
        objects.iter().map(|daemon_set| text(&daemon_set["metadata"]["name"])).collect::<Vec<_>>(),
        ["y", "agent", "agent-m5-large", "agent-m5-2xlarge"]
    );
    assert_eq!(objects[0], other);
    assert_eq!(objects[3]["spec"]["template"]["spec"]["futureField"], json!({"a": [1]}));
    assert_eq!(size(&objects[1]["spec"]["template"]["spec"]), ORIGINAL_SIZE);
    for flags in ["--requests cpu=3%", ""] {
        assert_eq!(
            sandbox
                .run_with_input(&format!("render -f - --preset kubescape --snapshot cluster.json {flags}"), &first)
                .ok()
                .stdout,
            first
        );
    }
}

#[test]
fn the_previous_render_keeps_names_sizes_and_empty_groups() {
    let of_type =
        |kind: &str, memory| node(kind, "8", memory).with(json!({"metadata": {"labels": {INSTANCE_TYPE: kind}}}));
    let sandbox = saved(&[of_type("a.b", "100000Mi"), of_type("gone", "16Gi")]);
    sandbox
        .write("last.yaml", sandbox.run("render -f agent.json --preset kubescape --snapshot cluster.json").ok().stdout);
    sandbox.write_list("cluster.json", &[of_type("a.b", "99000Mi"), of_type("a-b", "200Gi")]);
    let render = |flags: &str| -> Vec<String> {
        let items = sandbox
            .run(&format!("render -f agent.json --preset kubescape --snapshot cluster.json -o json {flags}"))
            .ok()
            .items();
        items
            .iter()
            .map(|daemon_set| {
                format!("{} {}", text(&daemon_set["metadata"]["name"]), size(&daemon_set["spec"]["template"]["spec"]))
            })
            .collect()
    };
    let kept = render("--previous last.yaml");
    assert_eq!(kept[1..], ["agent-gone 160m 327Mi 400m 819Mi", "agent-a-b 160m 2000Mi 400m 4Gi"]);
    assert_eq!(render("--previous last.yaml --prune").len(), 2);

    // Without --previous the cluster's names count, and the new type gets a group.
    let installed = documents(&std::fs::read_to_string(sandbox.path().join("last.yaml")).unwrap());
    let in_default = |object: Value| object.with(json!({"metadata": {"namespace": "default"}}));
    sandbox.write_list("installed.json", &Vec::from_iter(installed.into_iter().map(in_default)));
    let all = render("--snapshot installed.json");
    assert!(all[..3] == kept && all[3].starts_with("agent-a-b-"), "{all:?}");
}

#[test]
fn a_limit_without_a_request_must_fit_too() {
    let mut limited = agent("1");
    limited["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"limits": {"memory": "500Mi"}});
    let sandbox = saved(&[
        node("a", "4", "1000Mi"),
        pod("other", "a", "1", "700Mi").with(json!({"metadata": {"namespace": "x"}})),
    ]);
    sandbox.save_agent(&limited);
    sandbox
        .run("apply -f agent.json --preset kubescape --snapshot cluster.json")
        .ok()
        .says("a is short by 200Mi memory");
}

#[test]
fn the_old_agents_request_is_credited() {
    // compute-1 has 15890m, of which an application holds 6 cores, the other agents 60m, and this one 500m.
    let plan = |cpu: &str| {
        Sandbox::new()
            .run(&format!("apply --demo --preset kubescape --only-group c6i.4xlarge --max cpu=20 --requests cpu={cpu}"))
            .ok()
    };
    plan("9830m").never_says("Does not fit");
    plan("9840m").says("compute-1 is short by 10m cpu");
}

#[test]
fn a_masked_object_is_never_rendered() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "masked.json",
        sandbox
            .run("render --demo --preset kubescape -o json")
            .ok()
            .stdout
            .replace("kubectl-nodeagent/record", "kubectl-nodeagent/masked"),
    );
    sandbox
        .run("render -f masked.json --preset kubescape --demo")
        .exits(2)
        .says("masked.json")
        .says("comes from a snapshot");
}

#[test]
fn records_of_version_1_are_read_and_later_ones_refused() {
    let sandbox = saved(&machines(&["t3.medium"], 1));
    let stored = include_str!("stored/v1.yaml");
    sandbox.write("v1.yaml", stored);
    let rendered = sandbox.run("render -f v1.yaml --preset kubescape --snapshot cluster.json -o json").ok().items();
    assert_eq!(
        rendered.iter().map(|daemon_set| text(&daemon_set["metadata"]["name"])).collect::<Vec<_>>(),
        ["agent", "agent-t3-medium", "agent-m5-2xlarge"]
    );
    assert_eq!(size(&rendered[2]["spec"]["template"]["spec"]), "237m 611Mi 395m 1527Mi");
    // The digests must stay the same too, or every agent would look edited by hand.
    sandbox
        .run("status agent --snapshot v1.yaml --snapshot cluster.json")
        .never_says("differs from what was rendered")
        .never_says("edited")
        .says("agent-m5-2xlarge");
    sandbox.write("v3.yaml", stored.replace(r#"version\":1"#, r#"version\":3"#));
    sandbox
        .run("render -f v3.yaml --preset kubescape --snapshot cluster.json")
        .exits(2)
        .says("upgrade kubectl-nodeagent");
}

#[test]
fn an_external_diff_program_gets_two_folders() {
    let sandbox = Sandbox::new();
    let run = crate::support::Run::of(sandbox.command("diff --demo").env("KUBECTL_EXTERNAL_DIFF", "diff -rq"));
    assert_eq!(run.exits(1).stdout.matches("differ").count(), 5);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = crate::support::Run::of(
        Sandbox::new().command("groups --demo --preset kubescape --min memory=keep").stdout(writer),
    );
    assert_eq!(run.ok().stderr, "");
}

#[test]
fn the_advice_under_karpenter_names_a_label_that_the_nodes_have() {
    for cores in ["karpenter.k8s.aws/instance-cpu", "eks.amazonaws.com/instance-cpu", "karpenter.azure.com/sku-cpu"] {
        let labels = json!({"metadata": {"labels": {"karpenter.sh/nodepool": "general", cores: "2"}}});
        let sandbox = Sandbox::new();
        sandbox.write_list("nodes.json", &[machines(&["m5.large"], 1).remove(0).with(labels)]);
        sandbox.write("agent.json", agent("1").to_string());
        let run = sandbox.run("groups -f agent.json --preset kubescape --snapshot nodes.json");
        run.ok().says(&format!("--group-by {cores} --bands"));
    }
}
