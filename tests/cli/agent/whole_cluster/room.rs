//! `--make-room`.

mod live {
    use super::super::*;

    const GROW: &str = "apply daemonset/agent --via policy --requests cpu=500m --limits memory=400Mi --yes";

    /// The small node has 1930m, of which the agent holds 50m. `extra` adds to the pod template of the large replicas.
    fn crowded(extra: Value) -> Lab {
        let lab = Lab::with_machines(&THREE_TYPES[..1], 1);
        lab.run_original(&named("agent"));
        for (name, cpu, replicas, extra) in [("large", "500m", 2, extra), ("small", "150m", 5, json!({}))] {
            let deployment = workload("Deployment", name, pod_template(name, cpu, "10Mi").with(extra));
            lab.create(&deployment.with(json!({"spec": {"replicas": replicas}})));
            lab.kubectl(&format!("rollout status deployment/{name}")).ok();
        }
        lab
    }

    fn add_large_node(lab: &Lab) {
        lab.add_machines(&THREE_TYPES[2..], 1);
        eventually("it has an agent", || lab.pods_of("agent").iter().filter(|pod| is_ready(pod)).count() == 2);
    }

    fn evictions(lab: &Lab, command: &str) -> Vec<String> {
        let writes = lab.writes_during(|| drop(lab.run(command).ok()));
        writes.iter().filter_map(|write| Some(write.strip_prefix("create pods/eviction ")?[..5].to_owned())).collect()
    }

    #[test]
    fn the_fewest_pods_move_and_only_if_they_have_somewhere_to_go() {
        let lab = crowded(json!({}));
        lab.assert_refuses(&format!("{GROW} --make-room"), "too few of the pods there may be evicted");
        add_large_node(&lab);
        lab.assert_refuses(GROW, "--make-room");
        let plan = lab.run(&format!("{GROW} --make-room --dry-run=server -o json")).ok().json();
        assert_eq!(plan["moves"][0]["moves"][0]["targets"], json!(["c6i.4xlarge-0"]));
        lab.run(&format!("{GROW} --make-room --dry-run")).ok().says("evicted first, to make room");
        assert_eq!(evictions(&lab, &format!("{GROW} --make-room")), ["large"]);
        lab.assert_all_have("agent", "500m 100Mi - 400Mi");
    }

    #[test]
    fn a_protected_pod_stays_and_the_refusal_offers_the_limits_alone() {
        let lab = crowded(json!({"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}}));
        add_large_node(&lab);
        let refusal = lab.run(GROW).exits(2).stderr;
        let offered = refusal.split('`').find_map(|part| part.strip_prefix("kubectl nodeagent ")).unwrap();
        lab.run(&format!("{offered} --yes")).ok();
        lab.assert_all_have("agent", "50m 100Mi - 400Mi");
        assert_eq!(evictions(&lab, "apply -A --requests cpu=500m --make-room --yes"), ["small"; 3]);
        lab.assert_all_have("agent", "500m 100Mi - 400Mi");
    }
}
