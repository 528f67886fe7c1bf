//! Reads node usage from metrics-server. Most failures here only mean that it is not installed.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use crate::cluster::request::Request;
use crate::error::api::ErrorKind;
use crate::model::kind::Kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::source::Source;

pub const NODE_METRICS: Kind = Kind {
    api_version: Cow::Borrowed("metrics.k8s.io/v1beta1"),
    name: Cow::Borrowed("NodeMetrics"),
    plural: Cow::Borrowed("nodes"),
    namespaced: false,
};

/// Without this limit, we would wait far longer for the API server to give up on a metrics-server that is down.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Makes one request and does not retry it. metrics-server does not page its lists.
pub async fn of_nodes(source: &Source) -> Result<Vec<Value>> {
    let query = Query::all(NODE_METRICS);
    let Some(cluster) = source.live() else {
        let saved: Vec<Value> = source.read(&[query]).await?.all(&NODE_METRICS)?;
        return if saved.is_empty() { bail!("the snapshot holds none") } else { Ok(saved) };
    };
    let answer = tokio::time::timeout(TIMEOUT, cluster.call(&Request::list(&query).once())).await;
    let list = answer.map_err(|_| anyhow!("metrics-server did not answer within {TIMEOUT:?}"))?;
    let list = list.map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("metrics-server is not installed"),
        ErrorKind::Transient if error.refusal().is_some() => anyhow!("metrics-server is not answering"),
        _ => error.into(),
    })?;
    let typed = list.list(&["items"]).iter().cloned().map(|mut item| {
        *item.make(&["apiVersion"]) = NODE_METRICS.api_version.into();
        *item.make(&["kind"]) = NODE_METRICS.name.into();
        item
    });
    Ok(typed.collect())
}
