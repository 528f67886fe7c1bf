//! The life of a release under the real Helm 3 and Helm 4, with each method.

mod live {
    use std::path::Path;

    use super::super::coverage::Coverage;
    use super::super::policy::VIA_POLICY;
    use super::super::*;
    use crate::support::Run;
    use crate::support::plane::program;
    use crate::support::run::BINARY;

    const NODES: usize = 3;

    struct Release {
        lab: Lab,
        helm: String,
        post_renderer: &'static str,
    }

    impl Release {
        /// Installs a chart whose DaemonSet has a required node affinity, and names no namespace.
        fn install(version: &str) -> Self {
            let lab = Lab::with_machines(&THREE_TYPES, 1);
            let term =
                json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]});
            let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
            let daemon_set =
                agent("{{ .Values.tag }}").with(json!({"spec": {"template": {"spec": {"affinity": affinity}}}}));
            lab.write("chart/Chart.yaml", "{apiVersion: v2, name: logs, version: 1.0.0}");
            lab.write("chart/templates/agent.yaml", serde_saphyr::to_string(&daemon_set).unwrap());
            lab.write(
                "chart/templates/config.yaml",
                "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: logs\ndata:\n  a: \"\\tb\\n1\\n\"\n",
            );
            let post_renderer = match version {
                "helm3" => "--post-renderer kubectl-nodeagent --post-renderer-args post-render",
                _ => "--post-renderer nodeagent",
            };
            let release = Self { lab, helm: program(version), post_renderer };
            if version == "helm4" {
                release.helm(&format!("plugin install {}/deploy/helm", env!("CARGO_MANIFEST_DIR"))).ok();
            }
            release.helm("install logs ./chart --set tag=1").ok();
            release.lab.await_agents(NODES);
            release
        }

        fn helm(&self, arguments: &str) -> Run {
            Run::of(self.lab.program(&self.helm, arguments).env("PATH", Path::new(BINARY).parent().unwrap()))
        }

        fn upgrade(&self, tag: &str) {
            self.helm(&format!("upgrade logs ./chart --set tag={tag} {}", self.post_renderer)).ok();
            self.lab.await_image(tag, NODES);
        }

        fn uninstall(&self) {
            self.helm("uninstall logs").ok();
            eventually("nothing is left", || {
                self.lab.kubectl("get daemonsets,pods,configmaps").stderr.contains("No resources found")
            });
        }
    }

    fn with_a_split(version: &str) {
        let release = Release::install(version);
        let (lab, coverage) = (&release.lab, Coverage::watch(&release.lab));
        lab.run(&format!("{APPLY} --via split")).ok().says("post-render").says("--via policy");
        lab.run("restart agent --yes").ok();
        let forgotten = "upgrade logs ./chart --set tag=9";
        release.helm(forgotten).exits(1).says("agent is split");

        let before = lab.uids();
        release.upgrade("1");
        lab.run("status agent").ok();
        assert_eq!(lab.uids(), before);
        release.upgrade("2");
        lab.assert_sizes(NODES, size_of_type);
        release.helm("rollback logs 3").ok();
        lab.await_image("1", NODES);
        release.helm(forgotten).exits(1).says("agent is split");
        release.helm("rollback logs 1").exits(1).says("agent is split");

        // Our own changes and Helm's take turns, and neither needs a flag for the other's.
        lab.run(&format!("{APPLY} --requests cpu=100m")).ok();
        release.upgrade("3");
        assert!(lab.pods().iter().all(|pod| size(&pod["spec"]).starts_with("100m ")));
        lab.run("revert agent --yes").ok();
        release.upgrade("4");
        lab.assert_sizes(NODES, |_| ORIGINAL_SIZE);
        lab.run(&format!("{APPLY} --no-guard")).ok();
        release.upgrade("5");
        lab.run("status agent").ok();
        assert_eq!(coverage.finish(lab).nodes_with_two, 0);
        release.uninstall();
    }

    fn with_a_policy(version: &str) {
        let release = Release::install(version);
        let (lab, coverage, before) = (&release.lab, Coverage::watch(&release.lab), release.lab.uids());
        lab.run(VIA_POLICY).ok();
        release.upgrade("1");
        assert_eq!(lab.uids(), before);
        release.helm("upgrade logs ./chart --set tag=2").ok();
        lab.await_image("2", NODES);
        lab.assert_sizes(NODES, size_of_type);
        release.helm("rollback logs 1").ok();
        lab.await_image("1", NODES);
        lab.assert_sizes(NODES, size_of_type);
        assert_eq!(coverage.finish(lab).nodes_with_two, 0);
        release.uninstall();
        lab.run("remove agent --yes").ok();
        assert_eq!(lab.policies(), [""; 0]);
    }

    /// Both the command that `status` prints for a kill and a plain patch leave Helm 4 no conflict.
    #[test]
    fn helm_4_upgrades_after_an_incident_and_after_a_bare_apply() {
        let release = Release::install("helm4");
        let (lab, plain_upgrade) =
            (&release.lab, |tag| release.helm(&format!("upgrade logs ./chart --set tag={tag}")).ok());
        lab.run("set-resources daemonset/agent --limits memory=1Gi --yes").ok().says("Helm manages it");
        plain_upgrade("2");
        lab.await_image("2", NODES);

        lab.kill_on("m5.large-0", 0);
        assert_eq!(lab.follow_advice(), "apply daemonset/agent --via policy -c app --limits memory=360Mi");
        plain_upgrade("3");
        lab.await_image("3", NODES);
        lab.assert_sizes(NODES, |_| "50m 100Mi 250m 360Mi");

        lab.run("revert agent --yes --force").ok();
        lab.run(APPLY).ok();
        plain_upgrade("4");
        lab.await_image("4", NODES);
        lab.assert_sizes(NODES, size_of_type);
        lab.run("remove agent --yes").ok();
    }

    #[test]
    fn helm_3_with_a_split() {
        with_a_split("helm3");
    }

    #[test]
    fn helm_4_with_a_split() {
        with_a_split("helm4");
    }

    #[test]
    fn helm_3_with_a_policy() {
        with_a_policy("helm3");
    }

    #[test]
    fn helm_4_with_a_policy() {
        with_a_policy("helm4");
    }
}
