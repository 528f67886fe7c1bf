//! The cluster at one moment, holding only the kinds that a command asked for.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::kind::{self, Kind};
use super::node::{Node, NodePools};
use super::object::{Json, Meta, decode};
use super::pod::{Pod, PodPools};
use super::query::Query;

/// Sorted by namespace and name, with each object once.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    /// Every other kind as JSON text, a tenth of the size of a parsed tree.
    others: BTreeMap<Kind, BTreeMap<(String, String), Box<RawValue>>>,
    /// The optional queries that the server refused.
    pub refused: Vec<Query>,
}

impl Snapshot {
    /// The objects of a kind other than nodes and pods, as `Value` or as any type that reads them.
    pub fn all<T: DeserializeOwned>(&self, kind: &Kind) -> Result<Vec<T>> {
        let objects = self.others.get(kind).into_iter().flatten();
        let decoded = objects.map(|((_, name), text)| {
            serde_json::from_str(text.get())
                .or_else(|_| decode(&serde_json::from_str(text.get())?))
                .with_context(|| format!("cannot read {} {name}", kind.name))
        });
        decoded.collect()
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.binary_search_by(|node| node.name.as_str().cmp(name)).ok().map(|index| &self.nodes[index])
    }

    pub fn was_refused(&self, kind: &Kind) -> bool {
        self.refused.iter().any(|query| query.kind == *kind)
    }
}

#[derive(Default)]
pub struct SnapshotBuilder {
    snapshot: Snapshot,
    node_pools: NodePools,
    pod_pools: PodPools,
}

impl SnapshotBuilder {
    /// Keeps the object if one of the queries wants it.
    pub fn offer(&mut self, object: &Value, queries: &[Query]) -> Result<()> {
        let mut queries = queries.iter().filter(|query| query.kind.describes(object)).peekable();
        let Some(kind) = queries.peek().map(|query| query.kind.clone()) else { return Ok(()) };
        let context = || format!("cannot read {}", object.reference());
        if kind == kind::POD {
            let pod = self.pod_pools.compact(decode(object).with_context(context)?);
            if queries.any(|query| query.admits_pod(&pod)) {
                self.snapshot.pods.push(pod);
            }
            return Ok(());
        }
        let meta: Meta = decode(&object["metadata"]).with_context(context)?;
        if !queries.any(|query| query.admits(&meta)) {
            return Ok(());
        }
        if kind == kind::NODE {
            self.snapshot.nodes.push(self.node_pools.compact(decode(object).with_context(context)?));
        } else {
            self.snapshot.others.entry(kind).or_default().insert((meta.namespace, meta.name), to_raw_value(object)?);
        }
        Ok(())
    }

    /// Takes over what another builder has gathered.
    pub fn absorb(&mut self, other: Self) {
        self.snapshot.nodes.extend(other.snapshot.nodes);
        self.snapshot.pods.extend(other.snapshot.pods);
        for (kind, objects) in other.snapshot.others {
            self.snapshot.others.entry(kind).or_default().extend(objects);
        }
    }

    pub fn refuse(&mut self, query: &Query) {
        self.snapshot.refused.push(query.clone());
    }

    /// Of an object given twice, the later one counts.
    pub fn finish(self) -> Snapshot {
        let mut snapshot = self.snapshot;
        snapshot.nodes.reverse();
        snapshot.nodes.sort_by(|a, b| a.name.cmp(&b.name));
        snapshot.nodes.dedup_by(|a, b| a.name == b.name);
        snapshot.pods.reverse();
        snapshot.pods.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        snapshot.pods.dedup_by(|a, b| (&a.namespace, &a.name) == (&b.namespace, &b.name));
        snapshot
    }
}
