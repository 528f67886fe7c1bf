//! Switching from kubescape's autoscaler.

use super::*;
use crate::support::objects::{INSTANCE_TYPE, node};

/// Uses every field that the operator gives a template.
const TEMPLATE: &str = r#"apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "{{ .Name }}"
  labels: {kubescape.io/managed-by: operator-autoscaler, kubescape.io/node-group: "{{ .NodeGroupLabel }}"}
spec:
  selector:
    matchLabels: {app: sensor, kubescape.io/node-group: "{{ .NodeGroupLabel }}"}
  template:
    metadata:
      labels: {app: sensor, kubescape.io/node-group: "{{ .NodeGroupLabel }}"}
    spec:
      containers:
      - name: sensor
        image: registry.example/sensor:1
        env: [{name: GOMEMLIMIT, value: "{{ .GoMemLimit }}"}]
        securityContext: {seLinuxOptions: {type: "{{ .SELinuxType }}"}}
        resources:
          requests: {cpu: "{{ .Resources.Requests.CPU }}", memory: "{{ .Resources.Requests.Memory }}"}
          limits: {cpu: "{{ .Resources.Limits.CPU }}", memory: "{{ .Resources.Limits.Memory }}"}
      {{- if not .IsDefaultGroup }}
      nodeSelector:
        {{ .NodeGroupLabelKey }}: "{{ .NodeGroupLabel }}"
      {{- else }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [matchExpressions: [{key: {{ .NodeGroupLabelKey }}, operator: DoesNotExist}]]
      {{- end }}
"#;
const FILES: &str = "--template template.yaml --config config.json";

fn save(sandbox: &Sandbox) {
    sandbox.write("template.yaml", TEMPLATE);
    let autoscaler = json!({"resourcePercentages": {"requestCPU": 2, "limitMemory": 5}, "goMemLimitPercentage": 0.8, "reconcileInterval": "5m"});
    sandbox.write("config.json", json!({"namespace": "kubescape", "nodeAgentAutoscaler": autoscaler}).to_string());
}

#[test]
fn names_sizes_and_variables_are_the_operators() {
    let mut nodes = machines(&MACHINES.map(|machine| machine.0), 1);
    nodes[1]["status"]["nodeInfo"] = json!({"osImage": "Bottlerocket OS 1.20"});
    nodes.extend(
        ["A_b", "a.b"]
            .map(|kind| node(kind, "200", "1Ti").with(json!({"metadata": {"labels": {INSTANCE_TYPE: kind}}}))),
    );
    let sandbox = super::offline::saved(&nodes);
    save(&sandbox);
    let items = sandbox.run(&format!("render --snapshot cluster.json {FILES} -o json")).ok().items();
    let lines: Vec<String> = items
        .iter()
        .map(|daemon_set| {
            let (spec, container) =
                (&daemon_set["spec"]["template"]["spec"], &daemon_set["spec"]["template"]["spec"]["containers"][0]);
            [
                text(&daemon_set["metadata"]["name"]),
                size(spec),
                text(&container["env"][0]["value"]),
                text(&container["securityContext"]["seLinuxOptions"]["type"]),
            ]
            .join(" ")
        })
        .collect();
    insta::assert_snapshot!(lines.join("\n"), @r"
    node-agent-default 100m 180Mi 100m 180Mi 144MiB spc_t
    node-agent-t3-medium 100m 180Mi 100m 180Mi 144MiB spc_t
    node-agent-m5-large 100m 180Mi 100m 352Mi 282MiB super_t
    node-agent-m5-2xlarge 158m 611Mi 395m 1527Mi 1222MiB spc_t
    node-agent-c6i-4xlarge 317m 572Mi 794m 1430Mi 1144MiB spc_t
    node-agent-r6i-8xlarge 637m 4Gi 1592m 4Gi 3276MiB spc_t
    node-agent-m6i-24xlarge 1913m 4Gi 2 4Gi 3276MiB spc_t
    node-agent-a-b-08eb65 2 4Gi 2 4Gi 3276MiB spc_t
    node-agent-a-b-2e7336 2 4Gi 2 4Gi 3276MiB spc_t
    ");
}

mod live {
    use super::*;

    /// What the operator would have made.
    fn operators(group: &str, size: &str, go_mem_limit: &str, owner: &Value) -> Value {
        let (head, targeting) = TEMPLATE.split_once("      {{- if not .IsDefaultGroup }}\n").unwrap();
        let (by_label, unlabelled) =
            targeting.trim_end().trim_end_matches("{{- end }}").split_once("      {{- else }}\n").unwrap();
        let name = format!("node-agent-{}", group.replace('.', "-"));
        let amounts =
            ["Resources.Requests.CPU", "Resources.Requests.Memory", "Resources.Limits.CPU", "Resources.Limits.Memory"];
        let fields = [
            ("Name", name.as_str()),
            ("NodeGroupLabel", group),
            ("NodeGroupLabelKey", INSTANCE_TYPE),
            ("GoMemLimit", go_mem_limit),
            ("SELinuxType", "spc_t"),
        ];
        let text = format!("{head}{}", if group == "default" { unlabelled } else { by_label });
        let text = fields
            .into_iter()
            .chain(amounts.into_iter().zip(size.split(' ')))
            .fold(text, |text, (field, value)| text.replace(&format!("{{{{ .{field} }}}}"), value));
        let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "operator", "uid": owner["metadata"]["uid"], "controller": true});
        documents(&text).remove(0).with(json!({"metadata": {"ownerReferences": [owner]}}))
    }

    #[test]
    fn the_operators_daemon_sets_are_taken_over_with_no_restart_and_outlive_it() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 2);
        lab.api.create(&machine("bare-0", "m5.large").with(json!({"metadata": {"labels": {INSTANCE_TYPE: null}}})));
        save(&lab);
        let owner = lab.create(
            &workload("Deployment", "operator", pod_template("operator", "1m", "1Mi"))
                .with(json!({"spec": {"replicas": 0}})),
        );
        lab.create(&operators("m5.2xlarge", SIZES[2], "1222MiB", &owner));
        lab.create(&operators("default", SIZES[1], "282MiB", &owner));
        lab.await_agents(3);
        let before = lab.uids();
        lab.assert_within_budget(0, || drop(lab.run(&format!("apply {FILES} --yes")).ok().says("No pod will restart")));
        assert_eq!(lab.uids(), before);
        assert_eq!(lab.daemon_set_names(), ["node-agent-default", "node-agent-m5-2xlarge"]);
        let metadata = lab.daemon_set("node-agent-m5-2xlarge")["metadata"].take();
        assert!(
            metadata["ownerReferences"].is_null()
                && lab.daemon_set("node-agent-default")["metadata"]["ownerReferences"].is_null()
        );
        assert_eq!(metadata["annotations"]["argocd.argoproj.io/compare-options"], "IgnoreExtraneous");
        lab.run(&format!("diff {FILES}")).ok();

        lab.add_machines(&["c6i.4xlarge"], 1);
        lab.await_agents(4);
        lab.assert_within_budget(1, || drop(lab.run(&format!("apply {FILES} --yes")).ok()));
        lab.assert_sizes(4, |kind| size_of_type(if kind == "bare" { "m5.large" } else { kind }));
        lab.run("status node-agent").ok();

        // The way back leads to one DaemonSet of the agent's name, with the default group's size.
        lab.assert_within_budget(1, || drop(lab.run("revert node-agent --yes").ok()));
        assert_eq!(lab.daemon_set_names(), ["node-agent"]);
        lab.assert_sizes(4, |_| SIZES[1]);
        lab.run("status node-agent").ok();
    }
}
