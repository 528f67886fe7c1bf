//! Reads present usage from metrics-server. Most failures here only mean that it is not installed.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cluster::request::Request;
use crate::error::api::ErrorKind;
use crate::model::kind::Kind;
use crate::model::object::{Json, decode};
use crate::model::query::Query;
use crate::output;
use crate::source::Source;

pub const NODE_METRICS: Kind = Kind {
    api_version: Cow::Borrowed("metrics.k8s.io/v1beta1"),
    name: Cow::Borrowed("NodeMetrics"),
    plural: Cow::Borrowed("nodes"),
    namespaced: false,
};

pub const POD_METRICS: Kind = Kind {
    api_version: Cow::Borrowed("metrics.k8s.io/v1beta1"),
    name: Cow::Borrowed("PodMetrics"),
    plural: Cow::Borrowed("pods"),
    namespaced: true,
};

/// Without this limit, we would wait far longer for the API server to give up on a metrics-server that is down.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Makes one request and does not retry it. metrics-server does not page its lists.
pub async fn list(source: &Source, query: &Query) -> Result<Vec<Value>> {
    let Some(cluster) = source.live() else {
        let saved: Vec<Value> = source.read(std::slice::from_ref(query)).await?.all(&query.kind)?;
        return if saved.is_empty() { bail!("the snapshot holds none") } else { Ok(saved) };
    };
    let answer = tokio::time::timeout(TIMEOUT, cluster.call(&Request::list(query).once())).await;
    let list = answer.map_err(|_| anyhow!("metrics-server did not answer within {TIMEOUT:?}"))?;
    let list = list.map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("metrics-server is not installed"),
        ErrorKind::Transient if error.refusal().is_some() => anyhow!("metrics-server is not answering"),
        _ => error.into(),
    })?;
    let typed = list.list(&["items"]).iter().cloned().map(|mut item| {
        *item.make(&["apiVersion"]) = query.kind.api_version.as_ref().into();
        *item.make(&["kind"]) = query.kind.name.as_ref().into();
        item
    });
    Ok(typed.collect())
}

/// A listing goes on without usage, with a warning that says why.
pub async fn list_or_warn<T: DeserializeOwned>(source: &Source, query: &Query) -> Vec<T> {
    let metrics = list(source, query).await.and_then(|items| items.iter().map(decode).collect());
    metrics.unwrap_or_else(|error| {
        output::warn(format!("there are no usage figures: {error:#}"));
        Vec::new()
    })
}
