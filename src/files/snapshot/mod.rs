//! A cluster saved in files. They are read as a stream, so only what a command asks for is held in memory.

pub mod header;
#[cfg(test)]
mod tests;
pub mod write;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use self::header::Header;
use super::input::{Input, expand_folders};
use super::reader::Reader;
use super::walk::{Findings, Found, TypeMeta, Visit, Walk};
use crate::error::{hint, problem};
use crate::model::kind::{self, Kind};
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};
use crate::model::words::some_of;
use crate::output::{self, progress::Progress};

/// The files of a snapshot. They can be read any number of times, even if they came through a pipe.
pub struct SnapshotFiles(Vec<Reader>);

/// A summary of everything in the files, including what the command did not ask for.
#[derive(Default)]
pub struct Contents {
    types: BTreeSet<TypeMeta>,
    headers: Vec<Header>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    metadata: NamespacedName,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NamespacedName {
    namespace: String,
    name: String,
}

impl SnapshotFiles {
    pub fn open(inputs: &[Input]) -> Result<Self> {
        expand_folders(inputs, false)?.iter().map(Reader::open).collect::<Result<_>>().map(Self)
    }

    /// Without their folders, which mean nothing to the reader of a report.
    pub fn names(&self) -> String {
        some_of(self.0.iter().map(|reader| Path::new(&reader.origin).file_name().unwrap_or_default().to_string_lossy()))
    }

    pub fn demo() -> Self {
        let text = Value::from(super::demo::objects()).to_string();
        Self(vec![Reader::in_memory("the demo cluster", text)])
    }

    pub fn read(&self, queries: &[Query]) -> Result<Snapshot> {
        if let Some(field) = queries.iter().find_map(Query::server_only_field) {
            return Err(problem(format!("a snapshot cannot be selected by {field}"), "leave that field out"));
        }
        let mut builder = SnapshotBuilder::default();
        let contents = self.walk(|found| {
            match queries.iter().map(|query| &query.kind).find(|kind| found.of_type.is(kind)) {
                Some(kind) if *kind == kind::POD => builder.offer_pod(found.read()?, queries),
                Some(kind) if *kind == kind::NODE => builder.offer_node(found.read()?, queries),
                Some(_) => {
                    builder.add_if_wanted(&found.whole()?, queries).with_context(|| found.origin().to_owned())?
                }
                None => {}
            }
            Ok(())
        })?;
        for query in queries {
            if !contents.was_refused(&query.kind) {
                contents.warn_of_gaps(query);
            } else if query.optional {
                builder.refuse(query);
            } else {
                let message = format!("the snapshot lacks {}: its maker could not list them", query.kind.plural);
                return Err(problem(message, "take it again as a user who can"));
            }
        }
        let mut snapshot = builder.finish();
        snapshot.never_saved =
            queries.iter().map(|query| query.kind.clone()).filter(|kind| contents.never_saved(kind)).collect();
        snapshot.lacks_pods = contents.never_saved(&kind::POD) || contents.namespaces().is_some();
        Ok(snapshot)
    }

    /// An object that was saved without a namespace matches any, because files do not say which kinds are namespaced.
    pub fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>> {
        let mut latest = None;
        self.walk(|found| {
            if found.of_type.is(kind) {
                let saved = found.read::<Named>()?.metadata;
                if saved.name == name
                    && (saved.namespace == namespace || saved.namespace.is_empty() || !kind.namespaced)
                {
                    latest = Some(found.whole()?);
                }
            }
            Ok(())
        })?;
        Ok(latest)
    }

    /// Visits every object of these kinds, with the index of its kind. If an object comes twice, the later one counts.
    pub fn each(&self, kinds: &[&Kind], mut visit: impl FnMut(usize, Value) -> Result<()>) -> Result<Contents> {
        self.walk(|found| match kinds.iter().position(|kind| found.of_type.is(kind)) {
            Some(index) => visit(index, found.whole()?),
            None => Ok(()),
        })
    }

    /// Resolves a kind as the user typed it, among the built-in kinds and those in the files.
    pub fn kind_typed(&self, text: &str) -> Result<Kind> {
        if let Some(kind) = Kind::typed(text) {
            return Ok(kind);
        }
        let types = self.walk(|_| Ok(()))?.types;
        let mut kinds = types.iter().map(|saved| saved_kind(&saved.api_version, &saved.kind));
        kinds.find(|kind| kind.answers_to(text, &[])).ok_or_else(|| {
            problem(
                format!("the snapshot has no kind {text:?}"),
                format!("save it too, with {}", hint::nodeagent_live(&["snapshot", "--include", text])),
            )
        })
    }

    fn walk(&self, mut visit: impl FnMut(&mut Found<'_, '_>) -> Result<()>) -> Result<Contents> {
        let (mut contents, mut progress, mut count) = (Contents::default(), Progress::new("saved objects"), 0);
        for reader in &self.0 {
            let headers = walk_file(reader, &mut |found| {
                if !contents.types.contains(found.of_type) {
                    contents.types.insert(found.of_type.clone());
                }
                count += 1;
                if count % 1000 == 0 {
                    progress.set(count, None);
                }
                visit(found)
            })?;
            contents.headers.extend(headers);
        }
        Ok(contents)
    }
}

/// Visits the objects of one file and returns its headers. An object may be visited twice.
fn walk_file(reader: &Reader, visit: &mut Visit<'_>) -> Result<Vec<Header>> {
    let check_version = |list: &Value| Header::of(list, &reader.origin).map(|_| ());
    let mut findings = Findings::default();
    loop {
        let known = findings.late_types.len();
        reader.read_json(|window| Walk::run(window, &mut findings, &check_version, &mut |found| visit(found)))?;
        if findings.late_types.len() == known {
            break;
        }
    }
    let mut headers = Vec::new();
    for list in &findings.lists {
        headers.extend(Header::of(list, &reader.origin)?);
    }
    Ok(headers)
}

impl Contents {
    fn holds(&self, kind: &Kind) -> bool {
        self.types.iter().any(|saved| saved.is(kind))
    }

    /// Whether the files come from another tool. Then a kind that they lack may still have had objects.
    pub fn is_dump(&self) -> bool {
        self.headers.iter().all(|header| header.from_dump)
    }

    fn never_saved(&self, kind: &Kind) -> bool {
        self.is_dump() && !self.holds(kind)
    }

    pub fn was_refused(&self, kind: &Kind) -> bool {
        !self.holds(kind) && self.headers.iter().any(|header| header.refused.iter().any(|name| *name == kind.name))
    }

    /// Returns the namespaces to which the files are limited, or None if they cover the whole cluster.
    pub fn namespaces(&self) -> Option<Vec<&str>> {
        let saved: BTreeSet<&str> =
            self.headers.iter().flat_map(|header| &header.namespaces).map(String::as_str).collect();
        let limited = !saved.is_empty() && self.headers.iter().all(|header| !header.namespaces.is_empty());
        limited.then(|| saved.into_iter().collect())
    }

    /// Warns when the files cannot answer the query in full, because what is missing would look like zero.
    fn warn_of_gaps(&self, query: &Query) {
        if [kind::POD, kind::NODE].contains(&query.kind) && self.never_saved(&query.kind) {
            output::warn(format!(
                "the snapshot holds no {}; {} saves both nodes and pods",
                query.kind.plural,
                hint::kubectl(&["get", "nodes,pods", "-A", "-o", "json"])
            ));
        }
        let covers = |saved: &Vec<&str>| query.namespace.as_deref().is_some_and(|asked| saved.contains(&asked));
        if let Some(saved) = self.namespaces().filter(|saved| query.kind.namespaced && !covers(saved)) {
            output::warn(format!("the snapshot holds only the namespace {}", saved.join(", ")));
        }
    }
}

/// Files do not hold a kind's resource name, so the plural is a guess unless the kind is built in.
pub fn saved_kind(api_version: &str, name: &str) -> Kind {
    Kind::built_in(api_version, name).unwrap_or_else(|| Kind {
        api_version: api_version.to_owned().into(),
        name: name.to_owned().into(),
        plural: format!("{}s", name.to_lowercase()).into(),
        namespaced: true,
    })
}
