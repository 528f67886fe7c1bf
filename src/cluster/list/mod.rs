//! Paged lists. A list is whole or it is an error.

mod page;
mod schema;
mod wire;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::Value;

use self::page::Page;
use super::Cluster;
use super::error::ApiError;
use super::request::{JSON, Path, Request};
use super::send::Reply;
use crate::model::kind;
use crate::model::node::NodePools;
use crate::model::object::Json;
use crate::model::pod::PodPools;
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};
use crate::output::progress::Progress;

const MOST_RESTARTS: usize = 3;

#[derive(Clone, Copy)]
struct Encoding {
    accept: &'static str,
    page_size: usize,
}

const WHOLE: Encoding = Encoding { accept: JSON, page_size: 500 };
const METADATA: Encoding = Encoding {
    accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
    page_size: 1000,
};
/// The server walks the rest of its cache for every page, so small pages cost it more than large ones.
const PROTOBUF: Encoding = Encoding { accept: "application/vnd.kubernetes.protobuf,application/json", page_size: 5000 };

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
        let lists = queries.iter().map(async |query| match self.read_one(query).await {
            Ok(part) => Ok(Some(part)),
            Err(error) if query.optional && matches!(error.code(), Some(403 | 404)) => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot list {}", query.kind.plural)),
        });
        for (query, part) in queries.iter().zip(try_join_all(lists).await?) {
            match part {
                Some(part) => whole.absorb(part),
                None => whole.refuse(query),
            }
        }
        Ok(whole.finish())
    }

    async fn read_one(&self, query: &Query) -> Result<SnapshotBuilder, ApiError> {
        let queries = std::slice::from_ref(query);
        let (part, _) = if query.kind == kind::POD {
            let mut pools = PodPools::default();
            let read = async |reply| page::compacted(reply, |pod| pools.compact(pod)).await;
            let keep = |part: &mut SnapshotBuilder, pod| {
                part.keep_pod(pod, queries);
                Ok(())
            };
            self.pages(query, PROTOBUF, read, keep).await?
        } else if query.kind == kind::NODE {
            let mut pools = NodePools::default();
            let read = async |reply| page::compacted(reply, |node| pools.compact(node)).await;
            let keep = |part: &mut SnapshotBuilder, node| {
                part.keep_node(node, queries);
                Ok(())
            };
            self.pages(query, PROTOBUF, read, keep).await?
        } else {
            self.gather(query, |part: &mut SnapshotBuilder, object| part.offer(&object, queries)).await?
        };
        Ok(part)
    }

    /// Folds each whole object into a `T`, which starts afresh if the list expires between pages.
    /// Also returns the version from which to watch.
    pub async fn gather<T: Default>(
        &self,
        query: &Query,
        mut add: impl FnMut(&mut T, Value) -> Result<()>,
    ) -> Result<(T, String), ApiError> {
        let add_typed = |gathered: &mut T, mut object: Value| {
            // The items of a list do not say what they are.
            *object.make(&["apiVersion"]) = query.kind.api_version.as_ref().into();
            *object.make(&["kind"]) = query.kind.name.as_ref().into();
            add(gathered, object)
        };
        self.pages(query, if query.metadata_only { METADATA } else { WHOLE }, Reply::json, add_typed).await
    }

    async fn pages<I, T: Default>(
        &self,
        query: &Query,
        encoding: Encoding,
        mut read: impl AsyncFnMut(Reply) -> Result<Page<I>, ApiError>,
        mut add: impl FnMut(&mut T, I) -> Result<()>,
    ) -> Result<(T, String), ApiError> {
        let mut progress = Progress::new(&query.kind.plural);
        let (mut gathered, mut count, mut next, mut restarts) = (T::default(), 0, String::new(), 0);
        loop {
            let request = Request::list(query).with("limit", encoding.page_size).with("continue", &next);
            let page = match self.send(&request.clone().accepting(encoding.accept), &mut read).await {
                Err(error) if error.code() == Some(410) && restarts < MOST_RESTARTS => {
                    (gathered, count, next, restarts) = (T::default(), 0, String::new(), restarts + 1);
                    continue;
                }
                // A refusal comes in the format that was asked for, and only JSON ones are read.
                Err(ApiError::Refused(refusal)) if refusal.message.contains("k8s\0") => {
                    self.send(&request.once(), &mut read).await?
                }
                page => page?,
            };
            for item in page.items.into_iter().flatten() {
                add(&mut gathered, item).map_err(|error| ApiError::Garbled(format!("{error:#}")))?;
                count += 1;
            }
            if page.metadata.r#continue.is_empty() {
                return Ok((gathered, page.metadata.resource_version));
            }
            if page.metadata.r#continue == next {
                return Err(ApiError::Garbled("it is the same page again".into()));
            }
            let remaining = page.metadata.remaining_item_count.and_then(|left| usize::try_from(left).ok());
            progress.set(count, remaining.map(|left| left.saturating_add(count)));
            next = page.metadata.r#continue;
        }
    }
}
