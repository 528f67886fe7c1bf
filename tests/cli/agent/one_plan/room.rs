//! No pod is deleted that cannot come back, and no size is given that a node has no room for.

mod live {
    use super::super::*;
    use crate::support::objects::pod;

    fn small(name: &str) -> Value {
        agent_with(name, json!({"requests": {"cpu": "50m", "memory": "100Mi"}}))
    }

    /// Either agent alone may get the size, and the two together may not.
    fn assert_only_one_may_grow(lab: &Lab, flags: &str, cause: &str) {
        each(METHODS, |method| {
            for name in ["first", "second"] {
                lab.run(&format!("apply daemonset/{name} {method} --exact {flags} --dry-run=server")).ok();
            }
            lab.assert_always_refuses(&format!("apply -f agents.json {method} --exact {flags} --yes"), cause);
        });
    }

    #[test]
    fn two_agents_share_one_quota() {
        let lab = Lab::new().on_three_nodes(&[small("first"), small("second")]);
        lab.set_quota("requests.memory", "7Gi");
        assert_only_one_may_grow(&lab, "--requests memory=1638Mi", "ResourceQuota");
    }

    #[test]
    fn two_agents_share_the_room_on_a_node() {
        let lab = Lab::new().on_three_nodes(&[small("first"), small("second")]);
        lab.create(&pod("tenant", "m5.large-0", "1", "1Mi"));
        assert_only_one_may_grow(&lab, "--requests cpu=600m", "--force");
    }

    #[test]
    fn a_size_that_does_not_fit_on_one_node_needs_consent() {
        each(METHODS, |method| {
            let lab = Lab::new().on_three_nodes(&[small("agent")]);
            lab.create(&pod("tenant", "m5.large-0", "1500m", "1Mi"));
            let command = apply(method, "--requests cpu=600m");
            if method != POLICY {
                return lab.assert_needs_force(&command);
            }
            // With consent the others are resized. The pod that has no room runs on, so the work is not done.
            lab.assert_always_refuses(&command, "--force");
            lab.run(&format!("{command} --force")).exits(2).says("1 pod could not be given");
            lab.kubectl("delete pod tenant").ok();
            lab.assert_sizes(3, |kind| if kind == "m5.large" { "50m 100Mi - -" } else { "600m 100Mi - -" });
        });
    }
}
