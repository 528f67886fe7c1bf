//! The ways to a store in the cluster. The API server is real, and does not proxy to the loopback that the stores are on.

mod live {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, Mutex};

    use super::super::*;
    use crate::support::http::{respond, serve_tls};
    use crate::support::objects::pod;
    use crate::support::plane::reserve_port;
    use crate::support::port_forward::node_that_forwards;
    use crate::support::proxy::Fault;

    const RECOMMEND: &str = "recommend --window 2d -o json";

    /// A Service with a pod for each of some ports on loopback. It is deleted at the end, since other tests would find it.
    struct Service<'a>(&'a Lab, String);

    impl<'a> Service<'a> {
        fn new(lab: &'a Lab, (namespace, name, port): (&str, &str, u16), labels: Value, urls: &[&str]) -> Self {
            lab.api.create(&node_that_forwards(lab.plane(), name));
            let metadata = json!({"namespace": namespace, "name": name, "labels": labels});
            let spec = json!({"ports": [{"name": "web", "port": port}]});
            lab.create(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}));
            for (index, url) in urls.iter().enumerate() {
                let (own, port) = (format!("{name}-{index}"), url.rsplit(':').next().unwrap().parse::<u16>().unwrap());
                lab.create(&pod(&own, name, "1m", "1Mi").with(json!({"metadata": {"namespace": namespace}})));
                lab.create(&json!({
                    "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
                    "metadata": {"namespace": namespace, "name": own, "labels": {"kubernetes.io/service-name": name}},
                    "ports": [{"name": "web", "port": port}],
                    "endpoints": [{"addresses": ["192.0.2.1"], "targetRef": {"kind": "Pod", "name": own, "namespace": namespace}}],
                }));
            }
            Self(lab, format!("/api/v1/namespaces/{namespace}/services/{name}"))
        }

        fn of_the_stack(lab: &'a Lab, urls: &[&str]) -> Self {
            Self::new(lab, (&lab.namespace, "store", 9090), json!({"app": "kube-prometheus-stack-prometheus"}), urls)
        }
    }

    impl Drop for Service<'_> {
        fn drop(&mut self) {
            self.0.api.delete(&self.1);
        }
    }

    fn with_history() -> (Lab, Prometheus) {
        let (lab, prometheus) = (running(&[agent()]), Prometheus::start(50_000_000));
        write_history(&prometheus, &lab.namespace, &[]);
        (lab, prometheus)
    }

    /// A proxy that takes TLS and this token, in front of Prometheus. Also returns the credentials that it has been sent.
    fn protected(
        lab: &Lab,
        store: &Prometheus,
        token: &str,
        prefix: &'static str,
    ) -> (String, Arc<Mutex<Vec<String>>>) {
        let (api, wanted, seen) = (store.api.clone(), format!("Bearer {token}"), Arc::<Mutex<Vec<String>>>::default());
        let noted = Arc::clone(&seen);
        let url = serve_tls(&lab.plane().folder, move |request, stream| {
            let given = request.headers().get("authorization").map(|value| value.to_str().unwrap().to_owned());
            noted.lock().unwrap().extend(given.clone());
            match request.uri().to_string().strip_prefix(prefix).filter(|_| given.as_ref() == Some(&wanted)) {
                Some(query) => respond(stream, 200, &[], &api.get(query).to_string()),
                None => respond(stream, 401, &[], "Unauthorized"),
            }
        });
        (url, seen)
    }

    #[test]
    fn a_port_forward_takes_over_where_the_proxy_s_packets_are_dropped() {
        let (lab, store) = with_history();
        let _service = Service::of_the_stack(&lab, &[&store.url]);
        let firewalled = |may_forward: bool| {
            lab.behind(move |request| match request.uri().path() {
                path if path.contains("/proxy/") => Fault::Stall,
                path if path.ends_with("/portforward") && may_forward => Fault::PortForward,
                path if path.ends_with("/portforward") => {
                    Fault::Status(403, "cannot get resource \"pods/portforward\"")
                }
                _ => Fault::None,
            })
        };
        assert_eq!(requests(&firewalled(true).run(RECOMMEND).ok()), REQUESTS);
        let command = format!("`kubectl port-forward -n {} service/store '9090:9090'`", lab.namespace);
        let refused = firewalled(false).run(RECOMMEND).exits(2).says("Waiting for").says("reaching").says(&command);
        refused.says("the service proxy gave no answer in 6s").says("pods/portforward");
    }

    #[test]
    fn a_store_that_takes_tls_and_a_token_is_reached_by_a_port_forward() {
        let (lab, store) = with_history();
        let (url, seen) = protected(&lab, &store, "hunter22", "/select/0/prometheus");
        let labels =
            json!({"app.kubernetes.io/name": "victoria-metrics-cluster", "app.kubernetes.io/component": "vmselect"});
        let _service = Service::new(&lab, (&lab.namespace, "select", 8481), labels, &[&url]);
        let address = format!("{}/select:8481/select/0/prometheus", lab.namespace);
        lab.run(RECOMMEND).exits(2).says("logging in failed").says(&address).says("--prometheus-token-file");
        lab.run(&format!("{RECOMMEND} --prometheus-cluster-token")).exits(2).says("goes to no other store unasked");
        assert!(seen.lock().unwrap().is_empty());

        let named = format!("--prometheus {address} --prometheus-token-command 'echo hunter22' -v 9");
        assert_eq!(requests(&lab.run(&format!("{RECOMMEND} {named}")).ok().never_says("hunter22")), REQUESTS);
        lab.run(&format!("doctor recommend --window 2d {named}"))
            .ok()
            .says("a port-forward to pod select-0")
            .says("2 days");
        // The certificate is for localhost, and not for the Service.
        let checked = format!("{RECOMMEND} {named} --prometheus-ca {}/ca.crt", lab.plane().folder.display());
        lab.run(&checked).exits(2).says(&format!("select.{}.svc", lab.namespace));
    }

    #[test]
    fn a_pod_that_does_not_listen_gives_the_kubelet_s_reason() {
        let lab = running(&[agent()]);
        let _service = Service::of_the_stack(&lab, &[&format!(":{}", reserve_port())]);
        lab.run(RECOMMEND)
            .exits(2)
            .says("port-forward to pod store-0")
            .says("error forwarding port: connection refused");
    }

    #[test]
    fn openshift_s_monitoring_gets_the_cluster_s_token_only_on_request() {
        let (lab, store) = with_history();
        let (url, seen) = protected(&lab, &store, &lab.plane().token, "");
        lab.add_namespace("openshift-monitoring");
        let labels =
            json!({"app.kubernetes.io/name": "thanos-query", "app.kubernetes.io/part-of": "openshift-monitoring"});
        let _service = Service::new(&lab, ("openshift-monitoring", "thanos-querier", 9091), labels, &[&url]);
        lab.run(RECOMMEND).exits(2).says("logging in failed").says("pass --prometheus-cluster-token");
        assert!(seen.lock().unwrap().is_empty());
        let run = lab.run(&format!("{RECOMMEND} --prometheus-cluster-token -v 9")).ok().never_says(&lab.plane().token);
        assert_eq!(requests(&run), REQUESTS);
        lab.behind(|_| Fault::None).run("recommend --prometheus-cluster-token").exits(2).says("no token to send");
    }

    #[test]
    fn every_shard_is_read_and_the_replica_with_the_most_history() {
        let lab = running(&[agent()]);
        let stores = [(); 3].map(|()| Prometheus::start(50_000_000));
        // The first is a replica of the second, and has lost its disk.
        for (index, (node, _, pod, usage)) in placements().enumerate() {
            let labels = [("node", &*node)];
            let labels = container(&lab.namespace, &pod, &labels);
            stores[1 + index / 3].write_usage(&labels, TWO_DAYS, |_| usage);
            stores[..1 - index / 3].iter().for_each(|store| store.write_usage(&labels, -30..0, |_| usage));
        }
        let _service = Service::of_the_stack(&lab, &stores.each_ref().map(|store| &*store.url));
        let run = lab.run(RECOMMEND).ok();
        assert_eq!(requests(&run), REQUESTS);
        assert!(groups(&run).iter().all(|group| group["pods"] == 2), "{run}");
        let route = lab.run("doctor recommend --window 2d -o json").ok().json()["usage"]["route"].to_string();
        assert!(!route.contains("store-0") && route.contains("store-1") && route.contains("store-2"), "{route}");

        // With the service proxy alone, each query would see one shard.
        let (shards, turn) = ([&stores[1], &stores[2]].map(|store| store.api.clone()), AtomicUsize::new(0));
        let by_proxy =
            lab.behind(move |request| match request.uri().to_string().split_once("/services/store%3A9090/proxy") {
                Some((_, query)) => Fault::Answer(shards[turn.fetch_add(1, Ordering::Relaxed) % 2].get(query)),
                None if request.uri().path().contains("/endpoint") => Fault::Status(403, "forbidden"),
                None => Fault::None,
            });
        by_proxy.run(RECOMMEND).exits(2).says("hold different data").says("deploy/rbac/store.yaml");
    }

    #[test]
    fn the_role_for_a_store_is_enough_for_a_port_forward() {
        let (lab, store) = with_history();
        let _service = Service::of_the_stack(&lab, &[&store.url]);
        let user = format!("reader-{}", lab.namespace);
        let role =
            |name| std::fs::read_to_string(format!("{}/deploy/rbac/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        lab.grant(&user, &(role("recommend") + &role("store").replace(":store:namespace", ":store:store")));
        eventually("the roles are in force", || lab.run(&format!("{RECOMMEND} --as {user}")).code == 0);
        assert_eq!(requests(&lab.run(&format!("{RECOMMEND} --as {user}")).ok()), REQUESTS);
    }
}
