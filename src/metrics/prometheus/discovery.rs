//! Finds a store in the cluster, by the labels that the common charts and operators give its Service.

use std::fmt;

use serde_json::Value;

use crate::model::object::Json;
use crate::model::selector::is_dns_subdomain;

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";
/// Only a cluster's administrators can create a namespace of this name on OpenShift.
const OPENSHIFT_NAMESPACE: &str = "openshift-monitoring";
/// Its stores, the better one first. Both have a proxy on this port, which takes TLS and a token.
const OPENSHIFT_SERVICES: [&str; 2] = ["thanos-querier", "prometheus-k8s"];
const OPENSHIFT_PORT: &str = "9091";

/// A Service in the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct ServiceAddress {
    pub namespace: String,
    pub name: String,
    /// A number or a name.
    pub port: String,
    /// What comes before `/api/v1`, such as `/prometheus`.
    pub prefix: String,
}

impl ServiceAddress {
    pub fn parse(text: &str) -> Option<Self> {
        let (namespace, rest) = text.split_once('/')?;
        let (service, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (name, port) = service.split_once(':')?;
        [namespace, name, port].into_iter().all(is_dns_subdomain).then(|| Self::new([namespace, name, port, prefix]))
    }

    fn new(parts: [&str; 4]) -> Self {
        let [namespace, name, port, prefix] = parts.map(str::to_owned);
        Self { namespace, name, port, prefix }
    }

    pub fn is_openshift_s(&self) -> bool {
        self.namespace == OPENSHIFT_NAMESPACE && OPENSHIFT_SERVICES.contains(&&*self.name)
    }
}

impl fmt::Display for ServiceAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}:{}{}", self.namespace, self.name, self.port, self.prefix)
    }
}

/// The store that every OpenShift has, for a user who may not list Services.
pub fn openshift() -> ServiceAddress {
    ServiceAddress::new([OPENSHIFT_NAMESPACE, OPENSHIFT_SERVICES[0], OPENSHIFT_PORT, ""])
}

/// The labels of a store's Service, the ports that its query API may have, and the path of that API.
type Stack = (&'static [(&'static str, &'static str)], &'static [i64], &'static str);

/// Stores that hold only this cluster come first.
const STACKS: [Stack; 13] = [
    (&[("app", "kube-prometheus-stack-prometheus")], &[9090], ""),
    (&[(NAME, "prometheus"), (COMPONENT, "server")], &[80, 9090], ""),
    (&[(NAME, "prometheus"), (COMPONENT, "prometheus")], &[9090], ""),
    (&[("app", "prometheus"), ("component", "server")], &[80, 9090], ""),
    (&[(NAME, "vmsingle")], &[8428, 8429], ""),
    (&[(NAME, "victoria-metrics-single")], &[8428], ""),
    (&[("operated-prometheus", "true")], &[9090], ""),
    (&[(NAME, "vmselect")], &[8481], "/select/0/prometheus"),
    (&[(NAME, "victoria-metrics-cluster"), (COMPONENT, "vmselect")], &[8481], "/select/0/prometheus"),
    (&[(NAME, "victoria-metrics-cluster"), ("app", "vmselect")], &[8481], "/select/0/prometheus"),
    (&[(NAME, "thanos"), (COMPONENT, "query")], &[9090, 10902], ""),
    (&[(NAME, "thanos-query")], &[9090, 10902], ""),
    (&[(NAME, "mimir"), (COMPONENT, "query-frontend")], &[8080], "/prometheus"),
];

/// The Services that may be a store, the likeliest first.
pub fn candidates(services: &[Value]) -> Vec<ServiceAddress> {
    let exists = |name: &&str| services.iter().any(|own| (own.namespace(), own.name()) == (OPENSHIFT_NAMESPACE, name));
    let of_openshift = OPENSHIFT_SERVICES.into_iter().find(exists);
    let mut found = Vec::from_iter(of_openshift.map(|name| ServiceAddress { name: name.into(), ..openshift() }));
    // OpenShift's other Services lead to the same series, or to none of the kubelets'.
    let others = || services.iter().filter(|own| of_openshift.is_none() || !own.namespace().starts_with("openshift-"));
    for (labels, usual_ports, prefix) in STACKS {
        for service in others().filter(|service| labels.iter().all(|(key, value)| service.label(key) == Some(value))) {
            let ports = || service.list(&["spec", "ports"]).iter().filter_map(|port| port["port"].as_i64());
            let Some(port) = ports().find(|port| usual_ports.contains(port)).or(ports().next()) else { continue };
            let address = ServiceAddress::new([service.namespace(), service.name(), &port.to_string(), prefix]);
            if !found.contains(&address) {
                found.push(address);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_stack_is_found_with_its_port_and_path() {
        for (labels, ports, expected) in [
            (json!({"app": "kube-prometheus-stack-prometheus"}), &[8080, 9090][..], "9090"),
            (json!({NAME: "prometheus", COMPONENT: "server"}), &[80], "80"),
            (json!({NAME: "prometheus", COMPONENT: "alertmanager"}), &[80], ""),
            (json!({NAME: "vmsingle"}), &[1234], "1234"),
            (json!({NAME: "vmselect"}), &[8481], "8481/select/0/prometheus"),
            (json!({NAME: "victoria-metrics-cluster", COMPONENT: "vmselect"}), &[8481], "8481/select/0/prometheus"),
            (json!({NAME: "victoria-metrics-cluster", COMPONENT: "vminsert"}), &[8480], ""),
            (json!({NAME: "thanos", COMPONENT: "query"}), &[10901, 10902], "10902"),
            (json!({NAME: "mimir", COMPONENT: "query-frontend"}), &[9095, 8080], "8080/prometheus"),
            (json!({NAME: "vmsingle"}), &[], ""),
        ] {
            let ports: Vec<Value> = ports.iter().map(|port| json!({"port": port})).collect();
            let found = candidates(&[json!({"metadata": {"labels": labels}, "spec": {"ports": ports}})]);
            assert_eq!(
                found.iter().map(|found| format!("{}{}", found.port, found.prefix)).collect::<String>(),
                expected
            );
        }
    }
}
