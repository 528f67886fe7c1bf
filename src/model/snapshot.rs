//! The cluster at one moment, holding only the kinds that a command asked for.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::kind::{self, Kind};
use super::node::{Node, NodeObject, NodePools};
use super::object::{Json, Meta, decode};
use super::pod::{Pod, PodObject, PodPools};
use super::query::Query;

/// Each object is held once, and they are sorted by namespace and name.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub nodes: Vec<Node>,
    pub pods: Vec<Pod>,
    /// Every other kind is held as JSON text, which takes a tenth of the memory of a parsed value.
    others: BTreeMap<Kind, BTreeMap<(String, String), Box<RawValue>>>,
    /// The optional queries that the server refused.
    pub refused: Vec<Query>,
    /// The kinds that were asked for but never saved in the files. The cluster may still have had some.
    pub never_saved: Vec<Kind>,
    /// The snapshot was read from files that lack the pods of some or all namespaces.
    pub lacks_pods: bool,
}

impl Snapshot {
    /// Returns the objects of a kind other than nodes and pods, as `Value` or as any type that can read them.
    pub fn all<T: DeserializeOwned>(&self, kind: &Kind) -> Result<Vec<T>> {
        self.each(kind).collect()
    }

    /// Like [`Self::all`], but decodes one object at a time.
    pub fn each<T: DeserializeOwned>(&self, kind: &Kind) -> impl Iterator<Item = Result<T>> {
        let objects = self.others.get(kind).into_iter().flatten();
        objects.map(|((_, name), text)| {
            decode_text(text.get()).with_context(|| format!("cannot read {} {name}", kind.name))
        })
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
    unwanted_nodes: Unwanted<String>,
    unwanted_pods: Unwanted<(Arc<String>, String)>,
}

/// The objects that no query wanted, each with the number of objects that had been kept before it came.
/// If one of those is an earlier copy of the same object, that copy is out of date.
#[derive(Default)]
struct Unwanted<K>(FxHashMap<K, usize>);

impl<K: Eq + Hash> Unwanted<K> {
    fn drop_earlier_copies<T>(&self, kept: &mut Vec<T>, key: impl Fn(&T) -> K) {
        if self.0.is_empty() {
            return;
        }
        let mut seen = 0;
        kept.retain(|object| {
            seen += 1;
            self.0.get(&key(object)).is_none_or(|kept_before| *kept_before < seen)
        });
    }
}

impl SnapshotBuilder {
    /// Keeps the object if one of the queries wants it.
    pub fn add_if_wanted(&mut self, object: &Value, queries: &[Query]) -> Result<()> {
        let Some(query) = queries.iter().find(|query| query.kind.describes(object)) else { return Ok(()) };
        let kind = query.kind.clone();
        let context = || format!("cannot read {}", object.reference());
        if kind == kind::POD {
            self.offer_pod(decode(object).with_context(context)?, queries);
        } else if kind == kind::NODE {
            self.offer_node(decode(object).with_context(context)?, queries);
        } else {
            let meta: Meta = decode(&object["metadata"]).with_context(context)?;
            let admitting: Vec<&Query> = of_kind(queries, &query.kind).filter(|query| query.admits(&meta)).collect();
            let (objects, key) = (self.snapshot.others.entry(kind).or_default(), (meta.namespace, meta.name));
            if admitting.is_empty() {
                // An earlier copy of the object is out of date.
                objects.remove(&key);
            } else if admitting.iter().all(|query| query.metadata_only) {
                objects.insert(key, to_raw_value(&identity_and_owners(object))?);
            } else {
                objects.insert(key, to_raw_value(object)?);
            }
        }
        Ok(())
    }

    pub fn offer_pod(&mut self, pod: PodObject, queries: &[Query]) {
        let pod = self.pod_pools.compact(pod);
        if of_kind(queries, &kind::POD).any(|query| query.admits_pod(&pod)) {
            self.snapshot.pods.push(pod);
        } else {
            self.unwanted_pods.0.insert((pod.namespace, pod.name), self.snapshot.pods.len());
        }
    }

    pub fn offer_node(&mut self, node: NodeObject, queries: &[Query]) {
        let node = self.node_pools.compact(node);
        if of_kind(queries, &kind::NODE).any(|query| query.admits_node(&node)) {
            self.snapshot.nodes.push(node);
        } else {
            self.unwanted_nodes.0.insert(node.name, self.snapshot.nodes.len());
        }
    }

    pub fn add_pods(&mut self, pods: Vec<Pod>) {
        if self.snapshot.pods.is_empty() {
            // Taking the vector avoids a second copy of the largest list.
            self.snapshot.pods = pods;
        } else {
            self.snapshot.pods.extend(pods);
        }
    }

    pub fn add_nodes(&mut self, nodes: Vec<Node>) {
        self.snapshot.nodes.extend(nodes);
    }

    /// Takes over what another builder has gathered.
    pub fn merge(&mut self, other: Self) {
        self.add_nodes(other.snapshot.nodes);
        self.add_pods(other.snapshot.pods);
        for (kind, objects) in other.snapshot.others {
            self.snapshot.others.entry(kind).or_default().extend(objects);
        }
    }

    pub fn refuse(&mut self, query: &Query) {
        self.snapshot.refused.push(query.clone());
    }

    /// Sorts the objects. If an object was given twice, the later one is kept.
    pub fn finish(self) -> Snapshot {
        let mut snapshot = self.snapshot;
        self.unwanted_nodes.drop_earlier_copies(&mut snapshot.nodes, |node| node.name.clone());
        self.unwanted_pods.drop_earlier_copies(&mut snapshot.pods, |pod| (pod.namespace.clone(), pod.name.clone()));
        snapshot.nodes.reverse();
        snapshot.nodes.sort_by(|a, b| a.name.cmp(&b.name));
        snapshot.nodes.dedup_by(|a, b| a.name == b.name);
        snapshot.pods.reverse();
        snapshot.pods.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        snapshot.pods.dedup_by(|a, b| (&a.namespace, &a.name) == (&b.namespace, &b.name));
        snapshot
    }
}

fn of_kind<'a>(queries: &'a [Query], kind: &'a Kind) -> impl Iterator<Item = &'a Query> {
    queries.iter().filter(move |query| query.kind == *kind)
}

fn identity_and_owners(object: &Value) -> Value {
    let owners = object.list(&["metadata", "ownerReferences"]);
    json!({
        "apiVersion": object["apiVersion"], "kind": object["kind"],
        "metadata": {"namespace": object.namespace(), "name": object.name(), "uid": object.uid(), "ownerReferences": owners},
    })
}

/// Like [`decode`], but it builds a `Value` only if the text holds a null or an error.
pub fn decode_text<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).or_else(|_| decode(&serde_json::from_str(text)?))
}
