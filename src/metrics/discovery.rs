//! Finds a store in the cluster, by the labels that the common charts and operators give its Service.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::connect::ServiceAddress;
use super::options::{DEFAULT_WINDOW, UsageArgs};
use super::promql::{self, MEMORY_SERIES};
use super::selection::Selection;
use super::store::Store;
use crate::cluster::Cluster;
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::output;

const NAME: &str = "app.kubernetes.io/name";
const COMPONENT: &str = "app.kubernetes.io/component";
/// No more Services than this are tried.
const MOST_CANDIDATES: usize = 6;

/// The labels of a store's Service, the ports that its query API may have, and the path of that API.
type Stack = (&'static [(&'static str, &'static str)], &'static [i64], &'static str);

/// Stores that hold only this cluster come first.
const STACKS: [Stack; 11] = [
    (&[("app", "kube-prometheus-stack-prometheus")], &[9090], ""),
    (&[(NAME, "prometheus"), (COMPONENT, "server")], &[80, 9090], ""),
    (&[(NAME, "prometheus"), (COMPONENT, "prometheus")], &[9090], ""),
    (&[("app", "prometheus"), ("component", "server")], &[80, 9090], ""),
    (&[(NAME, "vmsingle")], &[8428, 8429], ""),
    (&[(NAME, "victoria-metrics-single")], &[8428], ""),
    (&[("operated-prometheus", "true")], &[9090], ""),
    (&[(NAME, "vmselect")], &[8481], "/select/0/prometheus"),
    (&[(NAME, "thanos"), (COMPONENT, "query")], &[9090, 10902], ""),
    (&[(NAME, "thanos-query")], &[9090, 10902], ""),
    (&[(NAME, "mimir"), (COMPONENT, "query-frontend")], &[8080], "/prometheus"),
];

fn candidates(services: &[Value]) -> Vec<ServiceAddress> {
    let mut found = Vec::new();
    for (labels, usual_ports, prefix) in STACKS {
        for service in
            services.iter().filter(|service| labels.iter().all(|(key, value)| service.label(key) == Some(value)))
        {
            let ports = || service.list(&["spec", "ports"]).iter().filter_map(|port| port["port"].as_i64());
            let Some(port) = ports().find(|port| usual_ports.contains(port)).or(ports().next()) else { continue };
            let (namespace, name) = (service.namespace().to_owned(), service.name().to_owned());
            found.push(ServiceAddress { namespace, name, port: port.to_string(), prefix: prefix.to_owned() });
        }
    }
    found
}

/// The first store that has the containers' usage. Returns `None` if the cluster has no store at all.
pub async fn find<'a>(cluster: &'a Cluster, args: &UsageArgs) -> Result<Option<Store<'a>>> {
    let listed = cluster.read(&[Query::all(kind::SERVICE).optional()]).await?;
    if listed.was_refused(&kind::SERVICE) {
        output::warn("you may not list Services, so no store can be found; name one with --prometheus");
    }
    let mut first_error = None;
    for address in candidates(&listed.all(&kind::SERVICE)?).into_iter().take(MOST_CANDIDATES) {
        let store = address.open(cluster, args)?;
        match require_usage(&store, args).await {
            Ok(()) => {
                first_error.inspect(|error| output::warn(format!("{error:#}; using {} instead", store.name)));
                return Ok(Some(store));
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(None), Err)
}

/// Fails if the store does not have the kubelets' series.
pub async fn require_usage(store: &Store<'_>, args: &UsageArgs) -> Result<()> {
    let selection = Selection::new(&args.prometheus_selector);
    let lacks =
        async |question| anyhow::Ok(store.ask(question, &selection, Timestamp::now().as_second()).await?.is_empty());
    let window = args.window.unwrap_or(DEFAULT_WINDOW).as_secs();
    if lacks(promql::Query::HasUsage).await? && lacks(promql::Query::HadUsage { window }).await? {
        let selected = if args.prometheus_selector.is_empty() { "" } else { " that match --prometheus-selector" };
        return Err(problem(
            format!("{} has no series {MEMORY_SERIES}{selected}", store.name),
            "have it scrape the kubelets' /metrics/cadvisor, name another with --prometheus, or pass --sample-for",
        ));
    }
    Ok(())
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
