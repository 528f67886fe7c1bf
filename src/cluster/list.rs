//! Paged lists. A list is whole or it is an error.

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;

use super::Cluster;
use super::error::ApiError;
use super::request::{Path, Request};
use super::send::Reply;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};

const PAGE_SIZE: usize = 500;
const MOST_RESTARTS: usize = 3;

#[derive(Deserialize)]
struct Page {
    metadata: PageMeta,
    items: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMeta {
    r#continue: String,
    resource_version: String,
}

impl Request {
    pub fn list(query: &Query) -> Self {
        Self::get(Path::collection(&query.kind, query.namespace.as_deref()))
            .with("labelSelector", &query.labels)
            .with("fieldSelector", query.field_selector())
    }
}

impl Cluster {
    /// Runs the queries side by side.
    pub async fn read(&self, queries: &[Query]) -> Result<Snapshot> {
        let mut whole = SnapshotBuilder::default();
        let lists = queries.iter().map(async |query| {
            let keep = |part: &mut SnapshotBuilder, object: Value| part.offer(&object, std::slice::from_ref(query));
            match self.gather(query, keep).await {
                Ok((part, _)) => Ok(Some(part)),
                Err(error) if query.optional && matches!(error.code(), Some(403 | 404)) => Ok(None),
                Err(error) => Err(error).with_context(|| format!("cannot list {}", query.kind.plural)),
            }
        });
        for (query, part) in queries.iter().zip(try_join_all(lists).await?) {
            match part {
                Some(part) => whole.absorb(part),
                None => whole.refuse(query),
            }
        }
        Ok(whole.finish())
    }

    /// Folds each whole object into a `T`, which starts afresh if the list expires between pages.
    /// Also returns the version from which to watch.
    pub async fn gather<T: Default>(
        &self,
        query: &Query,
        mut add: impl FnMut(&mut T, Value) -> Result<()>,
    ) -> Result<(T, String), ApiError> {
        let (mut gathered, mut next, mut restarts) = (T::default(), String::new(), 0);
        loop {
            let request = Request::list(query).with("limit", PAGE_SIZE).with("continue", &next);
            let page: Page = match self.send(&request, Reply::json).await {
                Err(error) if error.code() == Some(410) && restarts < MOST_RESTARTS => {
                    (gathered, next, restarts) = (T::default(), String::new(), restarts + 1);
                    continue;
                }
                page => page?,
            };
            for mut object in page.items.into_iter().flatten() {
                // The items of a list do not say what they are.
                *object.make(&["apiVersion"]) = query.kind.api_version.as_ref().into();
                *object.make(&["kind"]) = query.kind.name.as_ref().into();
                add(&mut gathered, object).map_err(|error| ApiError::Garbled(format!("{error:#}")))?;
            }
            if page.metadata.r#continue.is_empty() {
                return Ok((gathered, page.metadata.resource_version));
            }
            next = page.metadata.r#continue;
        }
    }
}
