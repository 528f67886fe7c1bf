//! The main path on a server with its default features. Set `CONTROL_PLANE_BIN` to try another version of Kubernetes.

mod live {
    use super::super::*;
    use crate::support::plane::Options;

    #[test]
    fn the_main_path_needs_no_optional_feature() {
        let lab = Lab::dedicated(&Options { without_policies: true, ..Options::default() });
        println!("{}", lab.api.get("/version")["gitVersion"]);
        lab.add_machines(&THREE_TYPES, 2);
        lab.run_original(&agent("1"));
        assert_eq!(lab.run("groups daemonset/agent --preset kubescape -o json").ok().items().len(), THREE_TYPES.len());

        lab.run(APPLY).ok();
        lab.assert_sizes(6, size_of_type);
        lab.assert_tidy();
        lab.run("diff daemonset/agent").ok();
        lab.run("status agent").ok().says("6 of 6");
        lab.run("status -A").ok().says("6/6");
        let requested: Vec<Value> =
            lab.run("nodes -o json").ok().items().iter().map(|node| node["requests"]["cpu"].clone()).collect();
        assert_eq!(requested, [317, 317, 158, 158, 100, 100]);

        lab.run("set-resources daemonset/agent --only-group m5.large --limits memory=1Gi --yes").ok();
        assert!(lab.by_node(|pod| size(&pod["spec"]))["m5.large-0"].ends_with(" 1Gi"));

        lab.run("revert agent --yes --force").ok();
        lab.assert_sizes(6, |_| ORIGINAL_SIZE);
        assert_eq!(lab.daemon_set_names(), ["agent"]);
        lab.assert_tidy();
    }
}
