//! The plan says what an autoscaler will assume, and the default method does not mislead it.

mod live {
    use super::super::*;
    use crate::support::objects::pod;
    use crate::support::plane::Options;

    const PLAN: &str = "apply daemonset/agent --requests cpu=10m/core --dry-run=server";

    #[test]
    fn a_policy_is_no_default_where_an_autoscaler_would_misjudge_it() {
        let lab = Lab::dedicated(&Options::default());
        lab.add_machines(&THREE_TYPES, 1);
        lab.run_original(&of_helm(named("agent")));
        lab.run(PLAN).ok().says("A policy sizes each new pod").never_says("will assume");

        let status = json!({"status": "nodeGroups:\n- name: gpu\n  health:\n    minSize: 0\n"});
        let metadata = json!({"name": "cluster-autoscaler-status", "namespace": "kube-system"});
        lab.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": status}));
        lab.run(PLAN)
            .ok()
            .never_says("A policy sizes")
            .says("For the first node of gpu, cluster-autoscaler will assume the size of the node's group");
        lab.run(&format!("{PLAN} --via policy"))
            .ok()
            .says("will assume the manifest's 50m/100Mi, although the pods have ");
        lab.kubectl("delete configmap cluster-autoscaler-status -n kube-system").ok();

        lab.kubectl("label nodes --all karpenter.sh/nodepool=general").ok();
        lab.run(&format!("{PLAN} --via policy")).ok().says("Karpenter will assume the size of its newest pod");
        lab.run(PLAN).ok().never_says("A policy sizes").says("before 1.14, the sum of the groups");
        let mut karpenter = pod("karpenter", "m5.large-0", "1m", "1Mi");
        karpenter["metadata"]["labels"] = json!({"app.kubernetes.io/name": "karpenter"});
        karpenter["spec"]["containers"][0]["image"] = "registry.example/controller:1.6.0".into();
        lab.create(&karpenter);
        lab.run(PLAN).ok().says("Karpenter will assume the sum of all groups that could run in the NodePool");
        lab.run(&format!("{PLAN} --group-by karpenter.sh/nodepool")).ok().says("in the NodePool: 19m/100Mi.");
    }
}
