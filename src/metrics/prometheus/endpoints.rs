//! The pods behind a Service.

use std::collections::BTreeSet;

use anyhow::Result;
use k8s_openapi::api::core::v1::Endpoints;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use serde_json::Value;

use super::discovery::ServiceAddress;
use crate::cluster::Cluster;
use crate::cluster::request::Request;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::selector::Selector;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    pub pod: String,
    pub port: u16,
}

/// The ready pods, sorted by name. There are none if the user may not see them.
pub async fn read(cluster: &Cluster, address: &ServiceAddress) -> Result<Vec<Endpoint>> {
    let list = async |query: Query| {
        // Endpoints are deprecated, but a Service that is kept by hand may have nothing else.
        match cluster.call(&Request::list(&query.within(&*address.namespace)).without_warnings()).await {
            Err(error) if error.is_forbidden_or_not_found() => Ok(Vec::new()),
            list => list.map(|list| list.list(&["items"]).to_vec()),
        }
    };
    let of_service = Selector::of("kubernetes.io/service-name", &address.name);
    let (services, mut slices) = tokio::try_join!(
        list(Query::all(kind::SERVICE).named(&address.name)),
        list(Query::all(Kind::of::<EndpointSlice>(true)).labelled(of_service))
    )?;
    if slices.is_empty() {
        let endpoints = list(Query::all(Kind::of::<Endpoints>(true)).named(&address.name)).await?;
        slices = endpoints.iter().flat_map(|endpoints| endpoints.list(&["subsets"])).cloned().collect();
    }
    Ok(ready_pods(services.first().unwrap_or(&Value::Null), &address.port, &slices))
}

/// `slices` are EndpointSlices, or the subsets of an Endpoints.
fn ready_pods(service: &Value, port: &str, slices: &[Value]) -> Vec<Endpoint> {
    let mut ports = service.list(&["spec", "ports"]).iter();
    let numbered = ports.find(|own| port.parse::<i64>().is_ok_and(|number| own["port"] == number));
    let name = numbered.map_or(port, |own| own.text(&["name"]));
    let mut pods = BTreeSet::new();
    for slice in slices {
        let target = slice.list(&["ports"]).iter().find(|target| target.text(&["name"]) == name);
        let Some(port) = target.and_then(|target| target["port"].as_u64()?.try_into().ok()) else { continue };
        let is_ready_pod =
            |endpoint: &&Value| endpoint["conditions"]["ready"] != false && endpoint["targetRef"]["kind"] == "Pod";
        let endpoints = slice.list(&["endpoints"]).iter().chain(slice.list(&["addresses"])).filter(is_ready_pod);
        pods.extend(endpoints.map(|endpoint| Endpoint { pod: endpoint.text(&["targetRef", "name"]).to_owned(), port }));
    }
    pods.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_port_of_the_service_leads_to_that_of_each_ready_pod() {
        let service = json!({"spec": {"ports": [{"name": "grpc", "port": 81}, {"name": "web", "port": 80}]}});
        let ports = json!([{"name": "grpc", "port": 10901}, {"name": "web", "port": 9090}]);
        let pod = |name, ready| json!({"targetRef": {"kind": "Pod", "name": name}, "conditions": {"ready": ready}});
        let slice = json!({"ports": ports, "endpoints": [pod("b", true), pod("down", false), {}]});
        let slices = [slice.clone(), slice, json!({"ports": ports, "addresses": [pod("a", true)]})];
        for (port, expected) in [("80", "a:9090 b:9090"), ("grpc", "a:10901 b:10901"), ("9090", "")] {
            let found =
                ready_pods(&service, port, &slices).into_iter().map(|Endpoint { pod, port }| format!("{pod}:{port}"));
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected);
        }
    }
}
