//! Manifests with the shapes of well-known agents go through every method, and back.

mod live {
    use super::super::super::coverage::Coverage;
    use super::super::*;

    const RESIZE: &str = "resize daemonset/agent --exact";
    const SET_RESOURCES: &str = "set-resources daemonset/agent";
    const NODES: usize = 4;

    /// The resources of every container and init container of a pod, by name.
    type Sizes = BTreeMap<String, Value>;

    struct Shape {
        pod_spec: Value,
        rolling_update: Value,
        /// The most nodes that may be without a ready agent at once, and the most that may surge.
        budget: (usize, usize),
        /// Whether Kubernetes can give a running pod its new size.
        resizes_in_place: bool,
    }

    fn container(name: &str, resources: Value) -> Value {
        json!({"name": name, "image": format!("registry.example/{name}:1"), "resources": resources})
    }

    fn sidecar(name: &str, resources: Value) -> Value {
        container(name, resources).with(json!({"restartPolicy": "Always"}))
    }

    fn listening(container: Value, port: u16) -> Value {
        container.with(json!({"ports": [{"containerPort": port, "hostPort": port}]}))
    }

    fn containers<'a>(pod_spec: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        pod_spec[key].as_array().into_iter().flatten()
    }

    /// The sizes of the pod on each node. After a surge, the pod that it has replaced may still be terminating.
    fn sizes(lab: &Lab) -> BTreeMap<String, Sizes> {
        let pods: Vec<Value> =
            lab.pods().into_iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).collect();
        assert!(pods.len() == NODES && pods.iter().all(is_ready), "{}", lab.kubectl("get pods -o wide"));
        let of_pod = |spec: &Value| {
            let all = containers(spec, "initContainers").chain(containers(spec, "containers"));
            all.map(|container| (text(&container["name"]), container["resources"].clone())).collect()
        };
        pods.iter().map(|pod| (text(&pod["spec"]["nodeName"]), of_pod(&pod["spec"]))).collect()
    }

    impl Shape {
        fn new(pod_spec: Value) -> Self {
            Self { pod_spec, rolling_update: json!({}), budget: (1, 0), resizes_in_place: true }
        }

        /// The regular containers and the sidecars.
        fn sized_containers(&self) -> Vec<String> {
            let sidecars =
                containers(&self.pod_spec, "initContainers").filter(|init| init["restartPolicy"] == "Always");
            containers(&self.pod_spec, "containers").chain(sidecars).map(|container| text(&container["name"])).collect()
        }

        /// Both requests, and the limits that the manifest has, so a Guaranteed pod stays Guaranteed.
        fn resources(&self, cpu: &str) -> Value {
            let requests = json!({"cpu": cpu, "memory": "600Mi"});
            let limited = self.pod_spec["containers"][0]["resources"]["limits"].as_object();
            let limits = limited.map(|limits| Value::from_iter(limits.keys().map(|key| (key, requests[key].clone()))));
            json!({"requests": requests}).with(json!({"limits": limits}))
        }

        fn flags(&self, cpu: &str) -> String {
            let mut flags = format!("-c {} --yes", self.sized_containers().join(","));
            for (side, amounts) in self.resources(cpu).as_object().unwrap() {
                for (resource, amount) in amounts.as_object().unwrap() {
                    flags += &format!(" --{side} {resource}={}", text(amount));
                }
            }
            flags
        }

        /// Returns the sizes that the pods have as soon as the command has ended.
        #[track_caller]
        fn run_within_budget(&self, lab: &Lab, command: &str, code: i32) -> BTreeMap<String, Sizes> {
            let coverage = Coverage::watch(lab);
            lab.run(command).exits(code);
            let sizes = sizes(lab);
            lab.await_agents(NODES);
            let worst = coverage.finish(lab);
            let (unavailable, surge) = self.budget;
            let doubled = if surge == 0 { worst.nodes_with_two } else { worst.nodes_surging };
            assert!(worst.nodes_without <= unavailable && doubled <= surge, "{worst:?}");
            sizes
        }

        fn goes_through_every_method_and_back(&self) {
            let applying = |method: &str| format!("apply daemonset/agent {method} --exact");
            // The CPU that is asked for, and what that comes to on an m5.large and on an m5.2xlarge.
            let (fixed, by_node) = (("320m", ["320m"; 2]), ("300m+100m/core", ["493m", "1091m"]));
            let methods = [
                (applying(ONE_SIZE), fixed),
                (applying(SPLIT), by_node),
                (applying(POLICY), by_node),
                (RESIZE.into(), by_node),
                (SET_RESOURCES.into(), fixed),
            ];
            each(methods, |(command, (cpu, amounts))| self.goes_there_and_back(&command, cpu, amounts));
        }

        fn goes_there_and_back(&self, command: &str, cpu: &str, [on_small, on_large]: [&str; 2]) {
            let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], NODES / 2);
            lab.write("one-size.yaml", "{version: 2, split: false}");
            let strategy = json!({"spec": {"updateStrategy": {"rollingUpdate": self.rolling_update}}});
            lab.run_original(&with_pod_spec(agent("1"), self.pod_spec.clone()).with(strategy));
            let (spec, original, uids) = (lab.daemon_set("agent")["spec"].take(), sizes(&lab), lab.uids());

            let command_with_size = format!("{command} {}", self.flags(cpu));
            if command == RESIZE && !self.resizes_in_place {
                assert_eq!(self.run_within_budget(&lab, &command_with_size, 2), original);
                return assert_eq!(lab.uids(), uids);
            }
            let mut wanted = original.clone();
            for (node, sizes) in &mut wanted {
                let resources = self.resources(if type_of_node(node) == "m5.large" { on_small } else { on_large });
                sizes.extend(self.sized_containers().into_iter().map(|name| (name, resources.clone())));
            }
            assert_eq!(self.run_within_budget(&lab, &command_with_size, 0), wanted);
            if self.resizes_in_place && (command == RESIZE || command.contains(POLICY)) {
                assert_eq!(lab.uids(), uids, "a pod was replaced");
            }
            lab.run("status agent").ok();

            // `set-resources` edits the user's own DaemonSet, and stores nothing to go back to.
            if command == SET_RESOURCES {
                return drop(lab.run("revert agent --yes").ok().says("a single DaemonSet already"));
            }
            assert_eq!(self.run_within_budget(&lab, "revert agent --yes", 0), original, "after revert");
            assert_eq!((lab.daemon_set_names(), lab.policies()), (vec!["agent".to_owned()], vec![]));
            assert_eq!(lab.daemon_set("agent")["spec"], spec);
            lab.assert_tidy();
        }
    }

    #[test]
    fn a_critical_network_plugin_with_only_cpu_requests() {
        let cpu = || json!({"requests": {"cpu": "30m"}});
        let shape = Shape::new(json!({
            "priorityClassName": "system-node-critical", "hostNetwork": true,
            "initContainers": [container("install", cpu())],
            "containers": [listening(container("router", cpu()), 7001), listening(container("firewall", cpu()), 7002)],
        }));
        Shape { rolling_update: json!({"maxUnavailable": "30%"}), budget: (2, 0), ..shape }
            .goes_through_every_method_and_back();
    }

    #[test]
    fn a_proxy_with_no_resources() {
        let shape = Shape::new(json!({
            "priorityClassName": "system-node-critical", "hostNetwork": true,
            "tolerations": [{"operator": "Exists"}], "containers": [container("proxy", json!({}))],
        }));
        Shape { resizes_in_place: false, ..shape }.goes_through_every_method_and_back();
    }

    #[test]
    fn an_agent_that_avoids_its_own_pods_and_has_resources_only_in_an_init_container() {
        let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "agent"}}});
        let install = json!({"requests": {"cpu": "80m", "memory": "16Mi"}, "limits": {"cpu": "1", "memory": "768Mi"}});
        let shape = Shape::new(json!({
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
            "initContainers": [container("mount", json!({})), container("install", install)],
            "containers": [listening(container("mesh", json!({})), 7001)],
        }));
        Shape { rolling_update: json!({"maxUnavailable": 2}), budget: (2, 0), ..shape }
            .goes_through_every_method_and_back();
    }

    #[test]
    fn a_guaranteed_monitor_with_an_init_container_and_a_sidecar() {
        let both = |cpu: &str, memory: &str| {
            let amounts = json!({"cpu": cpu, "memory": memory});
            json!({"requests": amounts, "limits": amounts})
        };
        let shape = Shape::new(json!({
            "initContainers": [container("setup", both("50m", "64Mi")), sidecar("relay", both("20m", "32Mi"))],
            "containers": [listening(container("traces", both("150m", "300Mi")), 7001), container("probe", both("90m", "128Mi"))],
        }));
        Shape { rolling_update: json!({"maxUnavailable": "10%"}), ..shape }.goes_through_every_method_and_back();
    }

    #[test]
    fn a_storage_driver_with_only_memory_limits() {
        let memory = |limit: &str| json!({"requests": {"cpu": "15m", "memory": "24Mi"}, "limits": {"memory": limit}});
        let shape = Shape::new(json!({
            "priorityClassName": "system-cluster-critical",
            "containers": [container("plugin", memory("200Mi")), container("registrar", memory("24Mi")), container("health", memory("24Mi"))],
        }));
        Shape { rolling_update: json!({"maxUnavailable": "50%"}), budget: (2, 0), ..shape }
            .goes_through_every_method_and_back();
    }

    #[test]
    fn a_collector_with_only_limits_and_a_literal_gomemlimit() {
        let collector = container("collector", json!({"limits": {"cpu": "200m", "memory": "400Mi"}}))
            .with(json!({"env": [{"name": "GOMEMLIMIT", "value": "320MiB"}]}));
        Shape::new(json!({"containers": [listening(collector, 7001)]})).goes_through_every_method_and_back();
    }

    #[test]
    fn a_tunnel_that_surges() {
        let tunnel = container("tunnel", json!({"requests": {"cpu": "150m", "memory": "384Mi"}}));
        let shape = Shape::new(json!({"priorityClassName": "system-node-critical", "containers": [tunnel]}));
        Shape { rolling_update: json!({"maxSurge": 1, "maxUnavailable": 0}), budget: (0, 1), ..shape }
            .goes_through_every_method_and_back();
    }
}
