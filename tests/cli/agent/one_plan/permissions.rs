//! What a user may not read is unknown, not absent.

mod live {
    use super::super::*;

    /// Returns the `--as` flag of a user who may do anything in the namespace and in `api_groups`. Beyond that, the user
    /// may read only nodes, LimitRanges, priority classes and `resources`.
    fn user(lab: &Lab, api_groups: &[&str], resources: &[&str]) -> String {
        let rule = |groups: &[&str], resources: &[&str], verbs: &[&str]| json!({"apiGroups": groups, "resources": resources, "verbs": verbs});
        let role = |scope: &str, rules: Value| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": scope}, "rules": rules});
        let readable = [&["nodes", "limitranges", "priorityclasses"], resources].concat();
        let mut rules = vec![rule(&["", "scheduling.k8s.io"], &readable, &["get", "list"])];
        rules.extend(api_groups.iter().map(|group| rule(&[group], &["*"], &["*"])));
        let roles = [role("cluster", json!(rules)), role("namespace", json!([rule(&["*"], &["*"], &["*"])]))];
        let name = format!("user-{}", lab.namespace);
        lab.grant(&name, &roles.map(|role| role.to_string()).join("\n---\n"));
        for request in ["list nodes", "patch daemonsets"] {
            eventually("the role holds", || lab.kubectl(&format!("auth can-i {request} --as {name}")).code == 0);
        }
        format!("--as {name}")
    }

    #[test]
    fn a_critical_agent_grows_only_with_consent_if_the_other_pods_cannot_be_listed() {
        each(METHODS, |method| {
            let critical = with_pod_spec(agent("1"), json!({"priorityClassName": "system-node-critical"}));
            let lab = Lab::new().on_three_nodes(&[critical]);
            let user = user(&lab, &["admissionregistration.k8s.io"], &[]);
            let command = apply(method, "--requests cpu=200m");
            lab.run(&format!("{command} --dry-run=server")).ok();
            lab.assert_needs_force(&format!("{command} {user}"));
        });
    }

    #[test]
    fn a_user_who_may_not_read_policies_cannot_change_an_agent_that_has_one() {
        each([apply("", "--requests cpu=200m"), "revert agent --yes".into()], |command| {
            let lab = Lab::under_a_policy();
            lab.assert_always_refuses(&format!("{command} {}", user(&lab, &[], &["pods"])), "polic");
        });
    }

    #[test]
    fn status_cannot_tell_if_the_user_may_not_read_policies() {
        let lab = Lab::under_a_policy();
        let run = lab.run(&format!("status agent {}", user(&lab, &[], &["pods"]))).says("cannot tell");
        assert!([1, 2].contains(&run.code), "{run}");
    }
}
