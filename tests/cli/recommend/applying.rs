//! From the recommendation to running pods, on a real control plane.

mod live {
    use super::super::*;
    use crate::support::proxy::Fault;

    /// The distinct requests of the containers and sidecars with this name.
    fn running_requests(lab: &Lab, name: &str) -> Vec<String> {
        let pods = lab.pods();
        let containers = pods
            .iter()
            .flat_map(|pod| ["containers", "initContainers"].map(|key| pod["spec"][key].as_array()))
            .flatten()
            .flatten();
        let requests = containers
            .filter(|container| container["name"] == name)
            .map(|container| &container["resources"]["requests"]);
        let texts = requests.map(|requests| format!("{} {}", requests["cpu"], requests["memory"]).replace('"', ""));
        texts.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    #[test]
    fn the_config_is_applied_and_the_history_outlasts_the_split() {
        let sidecar = json!({"name": "sidecar", "image": "registry.example/sidecar:1", "restartPolicy": "Always"});
        let mut template = pod_template("flat", "200m", "200Mi").with(json!({"spec": {"initContainers": [sidecar]}}));
        template["spec"]["containers"][0]["name"] = "main".into();
        let lab = running(&[agent(), workload("DaemonSet", "agent-flat", template)]);
        let prometheus = Prometheus::start(50_000_000);
        write_history(&prometheus, &lab.namespace, &[]);
        for (node, _, pod, _) in placements() {
            for (name, usage) in [("main", (10.0, 50.0)), ("sidecar", (2.0, 10.0))] {
                let pod = pod.replace("agent", "agent-flat");
                let labels = [("namespace", &*lab.namespace), ("pod", &pod), ("container", name), ("node", &node)];
                prometheus.write_usage(&labels, TWO_DAYS, |_| usage);
            }
        }
        let recommend = format!("recommend --window 2d --prometheus {} --exit-code", prometheus.url);
        let mut config = String::new();
        assert_eq!(lab.writes_during(|| config = lab.run(&format!("{recommend} -o config")).exits(1).stdout), [""; 0]);
        lab.write("sizes.yaml", &config);

        for name in ["agent", "agent-flat"] {
            lab.run(&format!("diff daemonset/{name} --config sizes.yaml")).exits(1);
            lab.run(&format!("apply daemonset/{name} --config sizes.yaml --yes")).ok();
            lab.run(&format!("diff daemonset/{name}")).ok();
            lab.run(&format!("resize daemonset/{name} --config sizes.yaml --dry-run --exit-code")).ok();
            lab.run(&format!("status {name}")).ok();
        }
        assert_eq!(running_requests(&lab, "app"), ["110m 198Mi", "198m 290Mi", "44m 132Mi"]);
        assert_eq!([running_requests(&lab, "main"), running_requests(&lab, "sidecar")], [["11m 55Mi"], ["3m 11Mi"]]);
        assert_eq!(lab.kubectl("get daemonsets -o name").stdout.lines().count(), 5);

        let again = lab.run(&format!("{recommend} -o json")).ok();
        assert!(again.items().iter().all(|item| item["verdict"] == "fine") && again.items().len() == 2, "{again}");
        assert_eq!(lab.run(&format!("{recommend} -o config")).ok().stdout, config);
        lab.run(&format!("snapshot saved.yaml -n {} --window 2d --prometheus {}", lab.namespace, prometheus.url)).ok();
        assert_eq!(
            lab.run(&format!("recommend -n {} --snapshot saved.yaml -o json", lab.namespace)).ok().items(),
            again.items()
        );

        lab.run("revert agent-flat --yes").ok();
        assert_eq!(
            [running_requests(&lab, "main"), running_requests(&lab, "sidecar")],
            [["200m 200Mi"], ["null null"]]
        );
    }

    #[test]
    fn a_split_and_one_size_can_follow_each_other() {
        let lab = running(&[agent()]);
        lab.write("one.yaml", "{version: 2, exact: true, split: false, requests: {cpu: 7m}}");
        lab.write("split.yaml", "{version: 2, exact: true, requests: {memory: 100Mi + 10Mi/core}}");
        for (config, expected) in
            [("one", &["7m 512Mi"][..]), ("split", &["500m 119Mi", "500m 179Mi", "500m 258Mi"]), ("one", &["7m 512Mi"])]
        {
            lab.run(&format!("apply daemonset/agent --config {config}.yaml --yes")).ok();
            assert_eq!(running_requests(&lab, "app"), expected);
            lab.run("status agent").ok();
        }
        assert_eq!(lab.kubectl("get daemonsets -o name").stdout, "daemonset.apps/agent\n");
    }

    /// The API server does not proxy to a loopback address, so the test's own proxy answers for the Service.
    #[test]
    fn a_store_is_found_by_its_labels_and_asked_through_the_service_proxy() {
        let (lab, prometheus) = (running(&[agent()]), Prometheus::start(50_000_000));
        write_history(&prometheus, &lab.namespace, &[]);
        let labels = json!({"app.kubernetes.io/name": "vmselect"});
        lab.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "store", "labels": labels}, "spec": {"ports": [{"port": 8481}]}}));
        let api = prometheus.api.clone();
        let proxied = lab.behind(move |request| {
            match request.uri().to_string().split_once("/services/store%3A8481/proxy/select/0/prometheus") {
                Some((_, query)) if request.headers().contains_key("x-tenant") => Fault::Answer(api.get(query)),
                Some(_) => Fault::Status(403, "services \"store:8481\" is forbidden"),
                None => Fault::None,
            }
        });
        let found = proxied.run("recommend --window 2d -o json --prometheus-header x-tenant=a");
        let refused = proxied.run("recommend");
        lab.kubectl("delete service store").ok();
        assert_eq!(requests(&found.ok()), REQUESTS);
        refused.exits(2).says("is forbidden").says("services/proxy");
    }

    /// No metrics-server can run here, so the test's proxy answers for it.
    #[test]
    fn without_a_store_metrics_server_is_sampled_and_proves_little() {
        let lab = running(&[agent()]);
        let nothing = lab.run("recommend").exits(2).says("finding a source of usage failed");
        nothing.says("no Prometheus was found").says("no kubelet gives usage").says("metrics-server is not installed");
        let used = json!([{"name": "app", "usage": {"cpu": "20000000n", "memory": "102400Ki"}}]);
        let items: Vec<Value> =
            lab.pods().iter().map(|pod| json!({"metadata": pod["metadata"], "containers": used})).collect();
        let proxied = lab.behind(move |request| match request.uri().path().starts_with("/apis/metrics.k8s.io/") {
            true => Fault::Answer(json!({"items": items})),
            false => Fault::None,
        });
        let run = proxied.run("recommend --sample-for 1s -o json").ok().says("1 second of samples proves little");
        assert_eq!(
            (&run.items()[0]["verdict"], &groups(&run)[0]["cpu"]["high"]),
            (&json!("tooLittleData"), &json!(20))
        );
        let run = proxied.run("recommend --sample-for 1s --min-history 0 -o json").ok().says("proves little");
        assert_eq!(requests(&run), "(all nodes) 22m 110Mi");
    }
}
