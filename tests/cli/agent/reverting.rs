//! The way back, after others have changed a split agent.

mod live {
    use super::super::*;

    fn split() -> Lab {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.run("apply -f agent.json --preset kubescape --yes").ok();
        lab
    }

    #[test]
    fn a_deleted_catch_all_is_a_problem_and_status_says_how_to_mend_it() {
        let lab = split();
        lab.kubectl("delete daemonset agent").ok();
        lab.run("status agent").exits(1).says("catch-all").says("apply -f");
        lab.assert_within_budget(0, || drop(lab.run("apply -f agent.json --preset kubescape --yes").ok()));
        lab.run("status agent").ok();
    }

    #[test]
    fn undoing_an_upgrade_that_reached_only_the_catch_all_needs_consent() {
        let lab = split();
        lab.kubectl("set image daemonset/agent app=registry.example/agent:2").ok();
        lab.assert_always_refuses("revert agent --yes", "--force-conflicts");
        lab.assert_always_refuses("revert agent --yes --force-conflicts", "lowers the memory limit");
        lab.run("revert agent --yes --force-conflicts --force").ok();
        assert_eq!(lab.pods_with_image("1"), 2);
    }

    #[test]
    fn the_original_is_rebuilt_when_flux_has_taken_our_fields_over() {
        let lab = Lab::running(&agent("1"));
        let spec = lab.daemon_set("agent")["spec"].take();
        lab.run(&format!("{APPLY} --max-unavailable 6")).ok();
        lab.write("git.yaml", lab.run("render -f agent.json --preset kubescape").ok().stdout);
        let before = lab.uids();
        // Flux renames each field manager that starts with `kubectl` to its own, and then applies what Git has.
        for name in lab.daemon_set_names() {
            let mut managers = lab.daemon_set(&name)["metadata"]["managedFields"].take();
            for entry in
                managers.as_array_mut().unwrap().iter_mut().filter(|entry| entry["manager"] == "kubectl-nodeagent")
            {
                entry["manager"] = "kustomize-controller".into();
            }
            lab.api.patch(
                &format!("{}/{name}", lab.daemon_sets_path()),
                &json!({"metadata": {"managedFields": managers}}),
            );
        }
        lab.kubectl("apply --server-side --field-manager kustomize-controller -f git.yaml").ok();
        assert!(lab.daemon_set("agent")["metadata"]["annotations"]["kubectl-nodeagent/original"].is_null());

        lab.run("status agent").ok();
        lab.run("diff daemonset/agent").ok();
        assert_eq!(lab.uids(), before);
        lab.run("revert agent --yes --sync-paused --max-unavailable 6").ok();
        assert_eq!(lab.daemon_set("agent")["spec"], spec);
    }

    #[test]
    fn a_templates_shared_objects_stay() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        let shared = "---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: []}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: default}]
";
        lab.write("agent.tera", [include_str!("../../../templates/daemonset.yaml.tera"), shared].concat());
        lab.run("apply --template agent.tera --preset kubescape --yes").ok();
        lab.run("revert log-shipper --yes").ok().says("shared objects stay");
        lab.kubectl("get role/reader rolebinding/reader configmap/log-shipper").ok();
        lab.kubectl("get configmap log-shipper-m5-large").exits(1).says("not found");
    }
}
