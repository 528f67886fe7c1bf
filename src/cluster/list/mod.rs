//! Paged lists. A list is whole or it is an error.

mod page;
mod schema;
mod wire;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::Value;

use self::page::{Meter, Page};
use super::Cluster;
use super::request::{JSON, Path, Request};
use super::send::Reply;
use crate::error::api::{ApiError, ErrorKind};
use crate::model::kind;
use crate::model::node::{Node, NodePools};
use crate::model::object::Json;
use crate::model::pod::{Pod, PodPools};
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};

const MOST_RESTARTS: usize = 3;
/// A list up to this long is always up to date, even where the cache would do.
const SHORT_LIST: usize = 200;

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
/// Every page makes the server count the rest, so few large ones cost it less than many small ones.
const PROTOBUF: Encoding = Encoding { accept: "application/vnd.kubernetes.protobuf,application/json", page_size: 2000 };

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
            Err(error) if query.optional && error.is_forbidden_or_not_found() => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot list {}", query.kind.plural)),
        });
        for (query, part) in queries.iter().zip(try_join_all(lists).await?) {
            match part {
                Some(part) => whole.merge(part),
                None => whole.refuse(query),
            }
        }
        Ok(whole.finish())
    }

    async fn read_one(&self, query: &Query) -> Result<SnapshotBuilder, ApiError> {
        let (part, _) = if query.kind == kind::POD {
            let mut pools = PodPools::default();
            let read = async |reply, meter: &mut Meter| page::compacted(reply, meter, |pod| pools.compact(pod)).await;
            let add = |part: &mut SnapshotBuilder, mut pods: Vec<Pod>| {
                pods.retain(|pod| query.admits_pod(pod));
                part.add_pods(pods);
                Ok(())
            };
            self.pages(query, PROTOBUF, read, add).await?
        } else if query.kind == kind::NODE {
            let mut pools = NodePools::default();
            let read = async |reply, meter: &mut Meter| page::compacted(reply, meter, |node| pools.compact(node)).await;
            let add = |part: &mut SnapshotBuilder, mut nodes: Vec<Node>| {
                nodes.retain(|node| query.admits_node(node));
                part.add_nodes(nodes);
                Ok(())
            };
            self.pages(query, PROTOBUF, read, add).await?
        } else {
            let queries = std::slice::from_ref(query);
            self.gather(query, |part: &mut SnapshotBuilder, object| part.add_if_wanted(&object, queries)).await?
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
        let add_each = |gathered: &mut T, objects: Vec<Value>| {
            objects.into_iter().try_for_each(|mut object| {
                // The items of a list do not say what they are.
                *object.make(&["apiVersion"]) = query.kind.api_version.as_ref().into();
                *object.make(&["kind"]) = query.kind.name.as_ref().into();
                add(gathered, object)
            })
        };
        let read = async |reply: Reply, _: &mut Meter| reply.json().await;
        self.pages(query, if query.metadata_only { METADATA } else { WHOLE }, read, add_each).await
    }

    async fn pages<I, T: Default>(
        &self,
        query: &Query,
        encoding: Encoding,
        mut read: impl AsyncFnMut(Reply, &mut Meter) -> Result<Page<I>, ApiError>,
        mut add: impl FnMut(&mut T, Vec<I>) -> Result<()>,
    ) -> Result<(T, String), ApiError> {
        let (mut gathered, mut next, mut restarts) = (T::default(), String::new(), 0);
        let mut meter = Meter::new(&query.kind.plural);
        loop {
            let may_use_cache = query.cached && next.is_empty();
            let list = |limit: usize| Request::list(query).with("limit", limit).accepting(encoding.accept);
            let request = list(if may_use_cache { SHORT_LIST } else { encoding.page_size }).with("continue", &next);
            let mut read = async |reply| read(reply, &mut meter).await;
            let mut page = match self.send(&request, &mut read).await {
                Err(error) if error.kind() == ErrorKind::Expired && restarts < MOST_RESTARTS => {
                    (gathered, next, restarts) = (T::default(), String::new(), restarts + 1);
                    meter.done = 0;
                    continue;
                }
                // A refusal comes in the format that was asked for, and only JSON ones are read.
                Err(ApiError::Refused(refusal)) if refusal.is_protobuf => {
                    self.send(&request.accepting(JSON).once(), &mut read).await?
                }
                page => page?,
            };
            if may_use_cache && page.streamed && !page.metadata.r#continue.is_empty() {
                // The cache sends everything at once, for a third of the work. If that fails, paging goes on.
                let from_cache = list(encoding.page_size).with("resourceVersion", 0).once();
                page = self.send(&from_cache, &mut read).await.unwrap_or(page);
            }
            let (items, metadata) = (page.items.unwrap_or_default(), page.metadata);
            meter.page_done(items.len(), &metadata);
            add(&mut gathered, items).map_err(|error| ApiError::Garbled(format!("{error:#}")))?;
            if metadata.r#continue.is_empty() {
                return Ok((gathered, metadata.resource_version));
            }
            if metadata.r#continue == next {
                return Err(ApiError::Garbled("it is the same page again".into()));
            }
            next = metadata.r#continue;
        }
    }
}
