//! Something else sets the sizes of the agent's pods too.

mod live {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::super::*;
    use crate::support::http::{respond, serve_tls};
    use crate::support::plane::Options;
    use crate::support::prometheus::Prometheus;

    /// Has a webhook give each new pod of the namespace a CPU request of 77m. Webhooks run after policies.
    fn add_webhook(lab: &Lab) {
        let url = serve_tls(&lab.plane().folder, |request, stream| {
            let mut review: Value = serde_json::from_slice(request.body())?;
            let patch = json!([{"op": "add", "path": "/spec/containers/0/resources/requests/cpu", "value": "77m"}]);
            review["response"] = json!({
                "uid": review["request"].take()["uid"], "allowed": true,
                "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string()),
            });
            respond(stream, 200, &[("content-type", "application/json")], &review.to_string())
        });
        let authority = BASE64_STANDARD.encode(std::fs::read(lab.plane().folder.join("ca.crt")).unwrap());
        lab.api.create(&json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": lab.namespace},
            "webhooks": [{
                "name": "sizer.tests.example", "admissionReviewVersions": ["v1"], "sideEffects": "None",
                "reinvocationPolicy": "IfNeeded", "clientConfig": {"url": url, "caBundle": authority},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": lab.namespace}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            }],
        }));
        lab.write("probe.json", crate::support::objects::pod("probe", "m5.large-0", "1m", "1Mi").to_string());
        let probe = "create -f probe.json --dry-run=server -o yaml";
        eventually("the webhook is in force", || lab.kubectl(probe).stdout.contains("cpu: 77m"));
    }

    #[test]
    fn a_policy_whose_sizes_a_webhook_overwrites_is_not_left_in_place() {
        let lab = Lab::new().on_three_nodes(&[agent("1")]);
        add_webhook(&lab);
        let before = lab.uids();
        lab.run(&apply(POLICY, "--requests cpu=120m")).exits(2);
        assert_eq!((lab.policies(), lab.uids()), (vec![], before));
        lab.assert_sizes(3, |_| ORIGINAL_SIZE);
        lab.assert_tidy();
    }

    const AUTOSCALER: &str = "right-sizer";

    fn add_autoscaler_kind(lab: &Lab) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        lab.api.create(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {
                "name": "verticalpodautoscalers.autoscaling.k8s.io",
                "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
            },
            "spec": {
                "group": "autoscaling.k8s.io", "scope": "Namespaced",
                "names": {"kind": "VerticalPodAutoscaler", "plural": "verticalpodautoscalers"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        }));
        eventually("the kind is served", || {
            lab.api.try_get("/apis/autoscaling.k8s.io/v1/verticalpodautoscalers").is_ok()
        });
    }

    /// With no mode, a VerticalPodAutoscaler acts.
    fn set_autoscaler(lab: &Lab, target: &str, mode: Option<&str>) {
        lab.api.delete(&format!("/apis/autoscaling.k8s.io/v1/namespaces/{}/verticalpodautoscalers", lab.namespace));
        let spec = json!({"targetRef": {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": target}});
        lab.create(&json!({
            "apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": AUTOSCALER},
            "spec": spec.with(json!({"updatePolicy": mode.map(|mode| json!({"updateMode": mode}))})),
        }));
    }

    #[test]
    fn a_vertical_pod_autoscaler_that_acts_on_the_agent_is_named_and_a_change_needs_consent() {
        // The kind would stay on a shared control plane, where other tests expect a cluster without it.
        let lab = Lab::dedicated(&Options::default()).on_three_nodes(&[agent("1")]);
        let prometheus = Prometheus::start(50_000_000);
        for (node, pod) in lab.by_node(|pod| text(&pod["metadata"]["name"])) {
            let labels = [("namespace", &*lab.namespace), ("pod", &pod), ("container", "app"), ("node", &node)];
            prometheus.write_usage(&labels, -2880..0, |_| (20.0, 50.0));
        }
        add_autoscaler_kind(&lab);
        let mut changes = METHODS.map(|method| apply(method, "--requests cpu=120m")).to_vec();
        changes.push("resize agent --exact --requests cpu=120m --yes".into());
        changes.push("set-resources daemonset/agent --requests cpu=120m --yes".into());

        for (target, mode) in [("agent", Some("Off")), ("other", Some("Recreate"))] {
            set_autoscaler(&lab, target, mode);
            changes.iter().for_each(|change| drop(lab.run(&format!("{change} --dry-run=server")).ok()));
        }
        each([Some("Initial"), None], |mode| {
            set_autoscaler(&lab, "agent", mode);
            let reports = ["status agent".into(), format!("recommend --window 2d --prometheus {}", prometheus.url)];
            each(reports, |command| drop(lab.run(&command).says(AUTOSCALER)));
            each(&changes, |change| lab.assert_needs_force(change));
        });
    }
}
