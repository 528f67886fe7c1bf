//! Tera templates, and the objects that they render beside each DaemonSet.

use super::*;

const BUILT_IN: &str = include_str!("../../../templates/daemonset.yaml.tera");

#[test]
fn a_bad_template_is_refused_with_its_name_and_the_cause() {
    let sandbox = Sandbox::new();
    for (template, cause) in [
        (BUILT_IN.replace("group.suffix", "group.sufix"), "sufix"),
        ("{% if %}".into(), "agent.tera is not a valid template"),
        ("{{ .Nmae }}".into(), "agent.tera"),
        ("# nothing".into(), "gives 0 DaemonSets"),
        (BUILT_IN.replace("{{ group.suffix }}", ""), "end its name with {{ group.suffix }}"),
        (
            "{% for a in range(end=10000) %}{% for b in range(end=10000) %}0123456789{% endfor %}{% endfor %}".into(),
            "over the limit of 4 MiB",
        ),
    ] {
        sandbox.write("agent.tera", template);
        sandbox.run("render --demo --preset kubescape --template agent.tera").exits(2).says(cause);
    }
}

#[test]
fn a_templates_output_passes_through_render_unchanged() {
    let sandbox = Sandbox::new();
    let rendered = sandbox
        .run("render --demo --preset kubescape --template builtin --group-by kubernetes.io/hostname")
        .ok()
        .stdout;
    assert_eq!(documents(&rendered).len(), 2 * 13);
    assert_eq!(sandbox.run_with_input("render --demo -f - --preset kubescape", &rendered).ok().stdout, rendered);
}

mod live {
    use super::*;

    fn names(lab: &Lab, kinds: &str) -> String {
        lab.kubectl(&format!("get {kinds} -o name")).ok().stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn diff_apply_prune_and_revert_treat_all_its_objects_as_one_set() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        let secret = |value: &str| {
            format!(
                "{BUILT_IN}---\n{{apiVersion: v1, kind: Secret, metadata: {{name: shared}}, stringData: {{key: {value}}}}}\n"
            )
        };
        lab.write("agent.tera", secret("first-secret"));
        lab.run("apply --template agent.tera --preset kubescape --yes").ok();
        lab.assert_sizes(2, size_of_type);
        assert_eq!(
            names(&lab, "configmaps,secrets"),
            "configmap/log-shipper configmap/log-shipper-m5-2xlarge configmap/log-shipper-m5-large secret/shared"
        );
        assert_eq!(
            lab.writes_during(|| drop(lab.run("apply --template agent.tera --preset kubescape --yes").ok())),
            [""; 0]
        );

        lab.write("agent.tera", secret("second-secret").replace("Match ", "Match_Regex "));
        lab.run("diff --template agent.tera")
            .exits(1)
            .says("+        Match_Regex")
            .says("Secret.")
            .never_says("-secret")
            .never_says("LXNlY3Jld");

        lab.write("agent.tera", BUILT_IN);
        lab.api.delete("/api/v1/nodes/m5.large-0");
        lab.run("apply --template agent.tera --preset kubescape --yes").ok().says("no longer renders secret/shared");
        lab.run("diff --template agent.tera --prune").exits(1).says("3 to delete");
        lab.run("apply --template agent.tera --preset kubescape --yes --prune").ok();
        assert_eq!(names(&lab, "configmaps,secrets"), "configmap/log-shipper configmap/log-shipper-m5-2xlarge");

        lab.assert_refuses("apply daemonset/log-shipper --preset kubescape --yes", "made from a template");
        lab.run("revert log-shipper --yes").ok();
        assert_eq!(names(&lab, "configmaps,daemonsets"), "configmap/log-shipper daemonset.apps/log-shipper");
    }

    #[test]
    fn an_object_that_is_not_the_agents_is_never_overwritten_and_remove_takes_only_its_own() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.kubectl("create configmap log-shipper-m5-large").ok();
        lab.kubectl("create configmap unrelated").ok();
        lab.assert_refuses(
            "apply --template builtin --preset kubescape --yes",
            "configmap/log-shipper-m5-large exists and is not part of log-shipper",
        );
        lab.kubectl("delete configmap log-shipper-m5-large").ok();
        lab.run("apply --template builtin --preset kubescape --yes").ok();
        lab.run("remove log-shipper --yes").ok();
        assert_eq!(names(&lab, "configmaps,daemonsets"), "configmap/unrelated");
    }
}
