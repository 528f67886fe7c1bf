//! `--via policy`: the API server sizes each pod, and the DaemonSet stays as it is.

use super::*;

pub const VIA_POLICY: &str = "apply daemonset/agent --preset kubescape --via policy --yes --force";

impl Lab {
    /// The names of the policies and bindings that are about this test's namespace.
    pub(super) fn policies(&self) -> Vec<String> {
        let kinds = "mutatingadmissionpolicies,mutatingadmissionpolicybindings,validatingadmissionpolicies,validatingadmissionpolicybindings";
        let listed = self.kubectl(&format!("get {kinds} -o name -l kubectl-nodeagent/namespace={}", self.namespace));
        listed.ok().stdout.lines().map(str::to_owned).collect()
    }

    /// Waits until each node has one ready pod, of this image.
    pub(super) fn await_image(&self, tag: &str, nodes: usize) {
        eventually("the image is rolled out", || self.pods_with_image(tag) == nodes);
        self.await_agents(nodes);
    }
}

#[test]
fn render_prints_the_policies_and_marks_the_manifest_with_their_digest() {
    let sandbox = Sandbox::new();
    sandbox.save_agent(&agent("1"));
    sandbox.write("sizes.yaml", "{version: 2, via: policy}");
    let run = sandbox
        .run("render --demo -f agent.json --preset kubescape --via policy")
        .ok()
        .says("written as admissionregistration.k8s.io/v1beta1");
    let objects = documents(&run.stdout);
    let record: Value = text(&objects[0]["metadata"]["annotations"]["kubectl-nodeagent/policy"]).parse().unwrap();
    let rolled =
        json!({"spec": {"template": {"metadata": {"annotations": {"kubectl-nodeagent/sizes": record["digest"]}}}}});
    assert_eq!((objects.len(), objects.last()), (5, Some(&agent("1").with(rolled))));
    assert!(objects.iter().all(|object| object["spec"]["failurePolicy"] != "Fail"));
    assert_eq!(
        sandbox.run_with_input("render --demo -f - --preset kubescape --via policy", &run.stdout).ok().stdout,
        run.stdout
    );
    assert_eq!(documents(&sandbox.run("render --demo --preset kubescape --config sizes.yaml").ok().stdout).len(), 4);
    for (flags, message) in [("--template builtin", "template"), ("--guard", "is for a split")] {
        sandbox.run(&format!("apply --demo --preset kubescape --via policy {flags}")).exits(2).says(message);
    }
}

mod live {
    use super::*;
    use crate::support::plane::Options;

    fn limit_range(limits: Value) -> Value {
        json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [limits]}})
    }

    #[test]
    fn every_pod_gets_its_size_without_a_restart_and_revert_leaves_nothing() {
        let lab = Lab::running(&agent("1"));
        let before = lab.uids();
        lab.run("diff daemonset/agent --via policy --preset kubescape").exits(1).says("6 pods be resized");
        assert_eq!(lab.writes_during(|| drop(lab.run(&format!("{VIA_POLICY} --dry-run=server")).ok())), [""; 0]);
        let writes =
            lab.writes_during(|| drop(lab.run("apply daemonset/agent --preset kubescape --via policy --yes").ok()));
        assert!(writes.iter().all(|write| !write.contains("daemonsets")), "{writes:?}");
        lab.assert_sizes(6, size_of_type);
        assert_eq!((lab.uids(), lab.policies().len()), (before, 4));
        assert_eq!(lab.run("status agent -o json").ok().json()["via"], "policy");
        lab.run("diff daemonset/agent").ok();
        assert_eq!(lab.writes_during(|| drop(lab.run(APPLY).ok())), [""; 0]);

        lab.add_machines(&["m6i.24xlarge"], 1);
        lab.await_agents(7);
        lab.kubectl("set image daemonset/agent app=registry.example/agent:2").ok();
        lab.await_image("2", 7);
        lab.assert_sizes(7, size_of_type);

        // New rules replace the old, on running pods too.
        lab.run(&format!("{APPLY} --requests cpu=100m")).ok();
        assert!(lab.pods().iter().all(|pod| size(&pod["spec"]).starts_with("100m ")));
        let before = lab.uids();
        let writes = lab.writes_during(|| drop(lab.run("revert agent --yes").ok()));
        assert!(writes.iter().all(|write| !write.contains("daemonsets")), "{writes:?}");
        lab.assert_sizes(7, |_| ORIGINAL_SIZE);
        assert_eq!((lab.uids(), lab.policies().len()), (before, 0));
        assert!(lab.pods().iter().all(|pod| pod["metadata"]["annotations"].is_null()));
        lab.assert_tidy();
    }

    #[test]
    fn an_agent_moves_from_a_split_to_a_policy_and_back_within_the_budget() {
        let lab = Lab::running(&agent("1"));
        lab.assert_within_budget(1, || {
            lab.run(&format!("{APPLY} --guard")).ok();
            lab.run("apply daemonset/agent --preset kubescape --via policy --yes").ok();
            lab.assert_sizes(6, size_of_type);
            assert_eq!((lab.daemon_set_names(), lab.policies().len()), (vec!["agent".to_owned()], 4));
            lab.run("status agent").ok();
            lab.run(&format!("{APPLY} --via split")).ok();
        });
        lab.assert_sizes(6, size_of_type);
        assert_eq!((lab.daemon_set_names().len(), lab.policies().len()), (4, 0));
        lab.assert_tidy();
    }

    #[test]
    fn pods_that_cannot_be_resized_are_replaced_both_ways() {
        let mut manifest = agent("1");
        manifest["spec"]["template"]["spec"]["containers"][0]["env"] =
            json!([{"name": "GOMEMLIMIT", "value": "144MiB"}]);
        manifest["spec"]["template"]["spec"]["containers"][0]["resizePolicy"] =
            json!([{"resourceName": "memory", "restartPolicy": "RestartContainer"}]);
        let lab = Lab::running(&manifest);
        lab.assert_within_budget(1, || drop(lab.run(VIA_POLICY).ok().says("6 pods cannot be resized in place")));
        lab.run("status agent").ok();
        assert_eq!(
            lab.by_node(|pod| text(&pod["spec"]["containers"][0]["env"][0]["value"]))["m5.2xlarge-0"],
            "1222MiB"
        );

        lab.assert_within_budget(1, || drop(lab.run("revert agent --yes").ok().says("6 pods will restart")));
        lab.assert_sizes(6, |_| ORIGINAL_SIZE);
        lab.run(&format!("{VIA_POLICY} --exact --requests cpu=60m")).ok().says("keeps its GOMEMLIMIT");

        // The DaemonSet's owner uninstalls it, and knows nothing of the policy.
        lab.kubectl("delete daemonset agent").ok();
        lab.run("status agent").exits(2).says("nodeagent remove daemonset/agent");
        lab.run("remove agent --yes").ok();
        assert_eq!(lab.policies(), [""; 0]);
    }

    #[test]
    fn the_policy_is_never_why_a_pod_is_refused() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        lab.run_original(&agent("1"));
        lab.run(&format!("{VIA_POLICY} --limits cpu=keep")).ok();
        let upgrade = |image: &str, changes: Value| {
            let mut manifest = agent(image);
            let container = &mut manifest["spec"]["template"]["spec"]["containers"][0];
            *container = container.take().with(changes);
            lab.write("next.json", manifest.to_string());
            lab.kubectl("replace -f next.json").ok();
            lab.await_image(image, 1);
            size(&lab.pods()[0]["spec"])
        };
        assert_eq!(upgrade("2", json!({"resources": {"limits": {"cpu": "90m"}}})), "90m 611Mi 90m 1527Mi");
        assert_eq!(upgrade("3", json!({"name": "renamed"})), ORIGINAL_SIZE);
        lab.run("status agent").exits(1).says("the container app, which the DaemonSet no longer has");

        for (image, limits) in [
            ("4", json!({"type": "Container", "max": {"memory": "1Gi"}})),
            ("5", json!({"type": "Pod", "max": {"memory": "1Gi"}})),
            ("6", json!({"type": "Container", "maxLimitRequestRatio": {"memory": "2"}})),
        ] {
            lab.create(&limit_range(limits));
            lab.assert_always_refuses(VIA_POLICY, "a LimitRange forbids these sizes");
            assert_eq!(upgrade(image, json!({})), ORIGINAL_SIZE);
            lab.run("status agent").exits(1).says("the LimitRange range forbade that");
            lab.kubectl("delete limitrange range").ok();
        }
        lab.create(&limit_range(json!({"type": "Container", "max": {"memory": "2Gi"}})));
        assert_eq!(upgrade("7", json!({})), "158m 611Mi 250m 1527Mi");
    }

    #[test]
    fn a_pod_that_is_exactly_at_a_limit_range_s_maximum_keeps_its_size() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        let mut manifest = agent("1");
        let resources = json!({"requests": {"cpu": "10m"}, "limits": {"cpu": "100m"}});
        let proxy = json!({"name": "proxy", "image": "registry.example/proxy:1", "resources": resources});
        manifest["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().push(proxy);
        lab.create(&limit_range(json!({"type": "Pod", "max": {"cpu": "300m"}})));
        lab.save_agent(&manifest);
        // As floating-point numbers, 0.1 and 0.2 add up to more than 0.3.
        lab.run("apply -f agent.json --preset kubescape --via policy --yes --limits cpu=200m").ok();
        lab.run_original(&manifest);
        lab.assert_sizes(1, |_| "158m 611Mi 200m 1527Mi");
    }

    #[test]
    fn only_that_daemon_set_s_pods_are_touched() {
        let lab = Lab::with_machines(&["m5.2xlarge"], 1);
        lab.run("apply -f agent.json --preset kubescape --via policy --yes")
            .ok()
            .says("Left alone, for `kubectl apply`");
        let twin = workload("DaemonSet", "twin", pod_template("agent", "50m", "100Mi"));
        lab.create(&twin);
        lab.create(&agent("1"));
        lab.await_agents(2);
        let sizes: Vec<String> = lab.pods().iter().map(|pod| size(&pod["spec"])).collect();
        assert_eq!(sizes, [size_of_type("m5.2xlarge"), "50m 100Mi - -"]);
    }

    #[test]
    fn status_finds_a_policy_that_has_stopped_working_and_apply_mends_it() {
        let lab = Lab::running(&agent("1"));
        lab.run(VIA_POLICY).ok();
        let name = format!("nodeagent-size.{}.agent", lab.namespace);
        lab.kubectl(&format!("delete mutatingadmissionpolicybinding {name}")).ok();
        lab.run("status agent").exits(1).says("is gone");
        lab.run(APPLY).ok();

        let never = json!([{"op": "replace", "path": "/spec/matchConditions/0/expression", "value": "false"}]);
        lab.kubectl(&format!("patch mutatingadmissionpolicy {name} --type json -p '{never}'")).ok();
        eventually("status notices", || lab.run("status agent").stdout.contains("has stopped working"));
        lab.run(&format!("{APPLY} --force-conflicts")).ok();
        lab.run("status agent").ok();
    }

    #[test]
    fn a_quota_or_another_policy_that_would_refuse_the_new_sizes_stops_the_run() {
        let lab = Lab::running(&agent("1"));
        let rule = "object.spec.containers.all(c, !has(c.resources.requests) || quantity(c.resources.requests.cpu).isLessThan(quantity('300m')))";
        lab.write("big.json", crate::support::objects::pod("big", "m5.large-0", "1", "1Mi").to_string());
        lab.enforce(&["CREATE"], &["pods"], rule, "create -f big.json");
        lab.assert_always_refuses(VIA_POLICY, "would refuse the pod on c6i.4xlarge-0 with its new size");
        lab.kubectl("create quota small --hard requests.cpu=500m").ok();
        eventually("the quota has a status", || lab.kubectl("get quota small").stdout.contains("300m/500m"));
        lab.assert_always_refuses(&format!("{VIA_POLICY} --requests cpu=100m"), "the ResourceQuota small allows 500m");
    }

    #[test]
    fn writing_a_policy_needs_a_role_of_its_own() {
        let lab = Lab::running(&agent("1"));
        let role = |name: &str| {
            std::fs::read_to_string(format!("{}/deploy/rbac/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
        };
        let (user, command) = (format!("user-{}", lab.namespace), format!("{VIA_POLICY} --as user-{}", lab.namespace));
        lab.grant(&user, &role("apply"));
        eventually("the role holds", || lab.run(&format!("doctor apply --as {user}")).code == 0);
        lab.assert_always_refuses(&command, "deploy/rbac/policy.yaml");
        lab.grant(&format!("{user}-2"), &role("policy"));
        lab.kubectl(&format!("set subject clusterrolebinding {user}-2-cluster --user {user}")).ok();
        lab.kubectl(&format!("set subject rolebinding {user}-2-namespace --user {user}")).ok();
        eventually("the role holds", || lab.run(&format!("{command} --dry-run=server")).code == 0);
        lab.run(&command).ok().never_says("may not");
        lab.assert_sizes(6, size_of_type);
    }

    #[test]
    fn a_server_without_policies_says_what_it_needs_and_what_to_use() {
        let lab = Lab::dedicated(&Options { without_policies: true, ..Options::default() });
        lab.add_machines(&THREE_TYPES, 1);
        lab.run_original(&agent("1").with(json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "logs"}}})));
        lab.assert_always_refuses(VIA_POLICY, "needs Kubernetes 1.36");
        lab.run("render daemonset/agent --preset kubescape --via policy").exits(2).says("--via split");
        lab.run(&format!("{APPLY} --guard")).ok().says("post-render").never_says("--via policy");
    }
}
