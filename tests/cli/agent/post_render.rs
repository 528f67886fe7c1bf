//! `post-render` as a filter, and the guard that stands in for it when it is forgotten.

use super::*;

/// A sandbox with `installed.yaml`, the demo's nodes split for `agent("1")`.
fn with_earlier_render() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_agent(&agent("1"));
    sandbox.write(
        "installed.yaml",
        sandbox.run("render --demo -f agent.json --preset kubescape --requests cpu=1.5%").ok().stdout,
    );
    sandbox
}

#[test]
fn from_files_alone_it_gives_the_same_groups_and_sizes_for_a_new_manifest() {
    let sandbox = with_earlier_render();
    let table =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "\tcpu\n1\t2\n"}});
    let filter = "post-render --previous installed.yaml --requests cpu=1";
    let run = sandbox
        .run_with_input(filter, format!("{}\n{table}", agent("2")))
        .ok()
        .says("keeps its 4 groups")
        .says("only files");
    sandbox.save_agent(&agent("2"));
    let expected =
        documents(&sandbox.run("render --demo -f agent.json --preset kubescape --requests cpu=1.5%").ok().stdout);
    assert_eq!(documents(&run.stdout), [expected, vec![table]].concat());
    assert!(run.stdout.contains(r#""\tcpu\n1\t2\n""#));
    assert_eq!(sandbox.run_with_input(filter, &run.stdout).ok().stdout, run.stdout);
    assert_eq!(sandbox.run_with_input(filter, "").ok().stdout, "");
}

#[test]
fn only_a_new_agent_with_rules_is_split_and_any_other_passes_through() {
    let sandbox = Sandbox::new();
    let unsplit = agent("1").with(json!({"metadata": {"name": "log-shipper"}}));
    let run = sandbox.run_with_input("post-render --demo", unsplit.to_string()).ok().says("runs unsplit in demo");
    assert_eq!(documents(&run.stdout), [unsplit]);
    let with_rules = "post-render --demo --requests cpu=0.2%";
    let run = sandbox.run_with_input(with_rules, agent("1").to_string()).ok().says("not installed");
    assert_eq!(documents(&run.stdout).len(), 5);

    sandbox.write("policy.yaml", "{version: 2, via: policy}");
    let hook = agent("1").with(json!({"metadata": {"annotations": {"helm.sh/hook": "pre-upgrade"}}}));
    for (filter, object) in [
        ("post-render --demo", agent("1")),
        ("post-render --demo --config policy.yaml", agent("1")),
        (with_rules, hook),
    ] {
        assert_eq!(documents(&sandbox.run_with_input(filter, object.to_string()).ok().stdout), [object], "{filter}");
    }
}

#[test]
fn an_agent_that_runs_in_two_namespaces_needs_its_namespace() {
    let sandbox = Sandbox::new();
    sandbox.write_list(
        "live.json",
        &["a", "b"].map(|namespace| agent("1").with(json!({"metadata": {"namespace": namespace}}))),
    );
    sandbox.save_agent(&agent("2"));
    let filter = "post-render -f agent.json --snapshot live.json";
    sandbox.run(filter).exits(2).says("it runs in a, b");
    crate::support::Run::of(sandbox.command(filter).env("HELM_NAMESPACE", "b")).ok().says("runs unsplit in b");

    let selector = json!({"matchLabels": {"app": "another-release"}});
    sandbox.write_list(
        "live.json",
        &[agent("1").with(json!({"metadata": {"namespace": "a"}, "spec": {"selector": selector}}))],
    );
    sandbox.run(filter).ok().says("not installed in default");
}

mod live {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::support::Run;
    use crate::support::plane::program;
    use crate::support::proxy::{Fault, is_write};
    use crate::support::run::BINARY;

    #[test]
    fn kustomize_runs_it_as_a_function() {
        let sandbox = Sandbox::new();
        sandbox.save_agent(&agent("1"));
        let script = sandbox.write("size", format!("#!/bin/sh\nexec {BINARY} post-render --demo\n"));
        std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o755)).unwrap();
        let annotations = json!({"config.kubernetes.io/function": "exec: {path: ./size}"});
        let spec = json!({"requests": {"cpu": "100m"}});
        let function = json!({"apiVersion": "kubectl-nodeagent/v1", "kind": "Sizes", "metadata": {"name": "a", "annotations": annotations}, "spec": spec});
        sandbox.write("sizes.yaml", function.to_string());
        sandbox.write("kustomization.yaml", "{resources: [agent.json], transformers: [sizes.yaml]}");
        let built =
            Run::of(&mut sandbox.program(program("kustomize"), "build --enable-alpha-plugins --enable-exec")).ok();
        let objects = documents(&built.never_says("config.k8s.io").stdout);
        assert_eq!(objects.len(), 5);
        assert!(objects[1..].iter().all(|group| size(&group["spec"]["template"]["spec"]).starts_with("100m ")));
    }

    #[test]
    fn a_guard_that_never_comes_into_force_fails_the_run_once_the_pods_have_their_sizes() {
        let (lab, mut is_written) = (Lab::running(&agent("1")), false);
        let without_plugin = lab.behind(move |request| {
            let path = request.uri().path();
            is_written |= is_write(request) && path.contains("/validatingadmissionpolicybindings");
            let is_trial =
                is_written && !is_write(request) && request.method() == "POST" && path.ends_with("/daemonsets");
            if is_trial { Fault::Answer(json!({})) } else { Fault::None }
        });
        without_plugin.run(&format!("{APPLY} --guard")).exits(2).says("its guard is not in force");
        lab.run("status agent").ok();
    }

    #[test]
    fn the_guard_refuses_what_would_undo_the_split_and_none_of_our_commands() {
        let lab = Lab::running(&agent("1"));
        lab.run(&format!("{APPLY} --guard")).ok();
        lab.write("earlier.yaml", lab.run("render daemonset/agent --preset kubescape").ok().stdout);
        let set_image = "set image daemonset/agent app=registry.example/agent:9";
        eventually("the guard is loaded", || lab.kubectl(&format!("{set_image} --dry-run=server")).code != 0);
        lab.assert_within_budget(1, || {
            lab.kubectl(set_image).exits(1).says("would reach no group");
            let checksum = json!({"spec": {"template": {"metadata": {"annotations": {"checksum": "2"}}}}});
            lab.kubectl(&format!("patch daemonset agent -p '{checksum}'")).exits(1).says("would reach no group");
            lab.kubectl("rollout restart daemonset/agent").ok();
            lab.kubectl("replace -f original.json").exits(1).says("agent is split");
            lab.kubectl("create -f original.json").exits(1).says("would run beside them");
            lab.save_agent(&agent("2"));
            lab.run("apply -f agent.json --preset kubescape --yes").ok();
            lab.run("restart agent --yes").ok();
        });
        lab.add_machines(&["r6i.8xlarge"], 1);
        lab.await_agents(7);
        lab.assert_within_budget(1, || {
            lab.run(APPLY).ok();
            lab.kubectl("replace -f earlier.yaml --dry-run=server").exits(1).says("the nodes of a group as well");
        });
        lab.delete_node("r6i.8xlarge-0");
        lab.await_agents(6);
        lab.run(&format!("{APPLY} --prune")).ok();
        assert_eq!(lab.policies().len(), 2);
        lab.assert_within_budget(1, || drop(lab.run("revert agent --yes").ok()));
        assert_eq!(lab.policies(), [""; 0]);
        lab.assert_tidy();

        lab.run(&format!("{APPLY} --guard")).ok();
        lab.run("remove agent --yes").ok();
        assert_eq!(lab.policies(), [""; 0]);
    }
}
