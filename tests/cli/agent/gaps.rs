//! Changes that could leave nodes without an agent, or do more than their plan says.

use super::offline::saved;
use super::*;

fn tainted(name: &str, key: &str, ready: &str) -> Value {
    machine(name, type_of_node(name)).with(json!({
        "spec": {"taints": [{"key": key, "effect": "NoSchedule"}]},
        "status": {"conditions": [{"type": "Ready", "status": ready}]},
    }))
}

fn running() -> Value {
    agent("1").with(json!({"metadata": {"namespace": "default", "generation": 1}, "status": {"observedGeneration": 1}}))
}

#[test]
fn a_node_tainted_for_being_not_ready_keeps_its_group_and_is_counted_apart() {
    let down = tainted("m5.large-0", "node.kubernetes.io/unreachable", "Unknown");
    let sandbox = saved(&[down, tainted("t3.medium-0", "gpu", "Unknown"), running()]);
    sandbox
        .run("render -f agent.json --preset kubescape --prune --snapshot cluster.json")
        .ok()
        .says("agent-m5-large")
        .never_says("t3");
    sandbox.run("status agent --snapshot cluster.json").ok().says("1 node NotReady, counted apart: m5.large-0");
}

#[test]
fn a_config_that_is_empty_or_has_no_number_is_not_taken_for_the_defaults() {
    let sandbox = saved(&[]);
    for (config, message) in
        [("", "config.json is empty"), (r#"{"nodeAgentAutoscaler": {"goMemLimitPercentage": "n/a"}}"#, "goMemLimit")]
    {
        sandbox.write("config.json", config);
        sandbox.run("render --demo -f agent.json --preset kubescape --config config.json").exits(2).says(message);
    }
}

#[test]
fn a_plan_names_groups_as_only_group_takes_them_and_fits_80_columns() {
    let sandbox = saved(&machines(&MACHINES.map(|machine| machine.0), 1));
    sandbox.save_agent(&agent("1").with(json!({"metadata": {"name": "prometheus-node-exporter"}})));
    let plan = sandbox
        .run_in_terminal(80, "apply -f agent.json --preset kubescape --snapshot cluster.json")
        .ok()
        .says("\nm5.large ")
        .stdout;
    assert!(plan.lines().skip(1).take(10).all(|line| line.len() <= 80), "{plan}");
}

mod live {
    use super::*;

    const TWO_TYPES: [&str; 2] = ["m5.large", "m5.2xlarge"];

    #[test]
    fn leaving_on_delete_restarts_the_old_pods_within_the_budget() {
        let lab = Lab::with_machines(&TWO_TYPES, 1);
        lab.run_original(&agent("1").with(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}})));
        lab.run("apply daemonset/agent --preset kubescape --yes").ok();
        lab.assert_within_budget(1, || {
            drop(lab.run("apply -f agent.json --preset kubescape --yes").ok().says("2 pods will restart"))
        });
        lab.assert_sizes(2, size_of_type);
    }

    #[test]
    fn a_plan_names_the_nodes_that_lose_their_agent() {
        let lab = Lab::with_machines(&TWO_TYPES, 2);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.save_agent(&agent("1").with(json!({"spec": {"template": {"spec": {"nodeSelector": {"os": "linxu"}}}}})));
        lab.assert_refuses("apply -f agent.json --preset kubescape --yes", "this takes the agent off 4 nodes");
        lab.kubectl("taint node m5.large-0 gpu:NoSchedule").ok();
        lab.save_agent(&agent("2"));
        lab.assert_always_refuses("apply -f agent.json --yes", "will not come back on m5.large-0:");
        lab.run("apply -f agent.json --force --dry-run=server").ok().says("will not come back on m5.large-0:");
    }

    #[test]
    fn a_value_of_the_wrong_type_is_the_manifests_fault_and_is_not_shown() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let mut unquoted = agent("1");
        unquoted["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "PIN", "value": 918273}]);
        lab.save_agent(&unquoted);
        lab.run("diff -f agent.json --preset kubescape")
            .exits(2)
            .says("expected string")
            .says("needs quotes")
            .never_says("918273");
    }

    #[test]
    fn a_handover_drops_no_field_that_was_set_by_hand() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.write("patch.yaml", "spec: {minReadySeconds: 1}");
        lab.kubectl("patch daemonset agent --patch-file patch.yaml").ok();
        lab.add_machines(&["m5.2xlarge"], 1);
        lab.await_agents(2);
        lab.assert_refuses("apply daemonset/agent --preset kubescape --yes", "spec.minReadySeconds (kubectl-patch)");
        lab.run("apply daemonset/agent --preset kubescape --yes --force-conflicts").ok();
    }

    #[test]
    fn a_stalled_group_holds_up_the_rest_and_going_back_restarts_only_what_it_reached() {
        let lab = Lab::with_machines(&["m5.large"], 2);
        lab.add_machines(&["m5.2xlarge"], 3);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab.save_agent(&agent("broken"));
        lab.run("apply -f agent.json --preset kubescape --yes --timeout 3s").exits(2);
        eventually("the broken pod exists", || lab.pods_with_image("broken") == 1);
        lab.save_agent(&agent("broken").with(json!({"metadata": {"annotations": {"attempt": "2"}}})));
        lab.run("apply -f agent.json --preset kubescape --yes --timeout 3s")
            .exits(2)
            .says("agent-m5-large did not get Ready");
        lab.save_agent(&agent("1"));
        let before = lab.uids();
        lab.run("apply -f agent.json --preset kubescape --yes").ok().says("1 pod will restart");
        assert_eq!(lab.uids().iter().filter(|(node, uid)| before[*node] != **uid).count(), 1);
    }
}
