//! A cluster saved in files, read as a stream so that only what a command asks for is held.

pub mod header;
mod saved;
#[cfg(test)]
mod tests;
mod text;
mod walk;
pub mod write;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use self::header::Header;
use self::saved::Saved;
use self::walk::{Found, Type};
use super::input::{Input, expand_folders};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::query::Query;
use crate::model::snapshot::{Snapshot, SnapshotBuilder};
use crate::output::{self, progress::Progress};

/// Can be read any number of times, even if it came through a pipe.
pub struct SnapshotFiles(Vec<Saved>);

/// What the files hold, whether it was asked for or not.
#[derive(Default)]
pub struct Contents {
    types: BTreeSet<Type>,
    headers: Vec<Header>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identified {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity {
    namespace: String,
    name: String,
}

impl SnapshotFiles {
    pub fn open(inputs: &[Input]) -> Result<Self> {
        expand_folders(inputs, false)?.iter().map(Saved::open).collect::<Result<_>>().map(Self)
    }

    pub fn demo() -> Self {
        Self(vec![Saved::in_memory("the demo cluster", Value::from(super::demo::objects()).to_string())])
    }

    pub fn read(&self, queries: &[Query]) -> Result<Snapshot> {
        if let Some(field) = queries.iter().find_map(Query::server_only_field) {
            return Err(problem(format!("a snapshot cannot be selected by {field}"), "leave that field out"));
        }
        let mut builder = SnapshotBuilder::default();
        let contents = self.walk(|found| {
            match queries.iter().map(|query| &query.kind).find(|kind| found.is(kind)) {
                Some(kind) if *kind == kind::POD => builder.offer_pod(found.read()?, queries),
                Some(kind) if *kind == kind::NODE => builder.offer_node(found.read()?, queries),
                Some(_) => builder.offer(&found.whole()?, queries).with_context(|| found.origin().to_owned())?,
                None => {}
            }
            Ok(())
        })?;
        for query in queries {
            match contents.was_refused(&query.kind) {
                true if query.optional => builder.refuse(query),
                true => {
                    let message = format!("the snapshot lacks {}: its maker could not list them", query.kind.plural);
                    return Err(problem(message, "take it again as a user who can"));
                }
                false => contents.warn_of_gaps(query),
            }
        }
        let mut snapshot = builder.finish();
        snapshot.never_saved =
            queries.iter().map(|query| query.kind.clone()).filter(|kind| contents.never_saved(kind)).collect();
        snapshot.lacks_pods = contents.never_saved(&kind::POD) || contents.namespaces().is_some();
        Ok(snapshot)
    }

    /// An object saved without a namespace is found in any, since files do not say which kinds have none.
    pub fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Value>> {
        let mut latest = None;
        self.walk(|found| {
            if found.is(kind) {
                let own = found.read::<Identified>()?.metadata;
                if own.name == name && (own.namespace == namespace || own.namespace.is_empty() || !kind.namespaced) {
                    latest = Some(found.whole()?);
                }
            }
            Ok(())
        })?;
        Ok(latest)
    }

    /// Every object of these kinds, whole, with the index of its kind. One may come twice; the later counts.
    pub fn each(&self, kinds: &[&Kind], mut visit: impl FnMut(usize, Value) -> Result<()>) -> Result<Contents> {
        self.walk(|found| match kinds.iter().position(|kind| found.is(kind)) {
            Some(index) => visit(index, found.whole()?),
            None => Ok(()),
        })
    }

    pub fn kind_typed(&self, text: &str) -> Result<Kind> {
        if let Some(kind) = Kind::typed(text) {
            return Ok(kind);
        }
        let types = self.walk(|_| Ok(()))?.types;
        let mut kinds = types.iter().map(|own| saved_kind(&own.api_version, &own.kind));
        kinds.find(|kind| kind.answers_to(text, &[])).ok_or_else(|| {
            problem(
                format!("the snapshot has no kind {text:?}"),
                "`kubectl nodeagent snapshot --include KIND` saves more",
            )
        })
    }

    fn walk(&self, mut visit: impl FnMut(&mut Found<'_, '_>) -> Result<()>) -> Result<Contents> {
        let (mut contents, mut progress, mut count) = (Contents::default(), Progress::new("saved objects"), 0);
        for saved in &self.0 {
            let headers = saved.walk(&mut |found| {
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

impl Found<'_, '_> {
    fn is(&self, kind: &Kind) -> bool {
        kind.is(&self.of_type.api_version, &self.of_type.kind)
    }
}

impl Contents {
    fn holds(&self, kind: &Kind) -> bool {
        self.types.iter().any(|own| kind.is(&own.api_version, &own.kind))
    }

    /// Only a `snapshot` of a cluster vouches that a kind which it lacks had no objects.
    pub fn is_dump(&self) -> bool {
        self.headers.iter().all(|header| header.from_dump)
    }

    fn never_saved(&self, kind: &Kind) -> bool {
        self.is_dump() && !self.holds(kind)
    }

    pub fn was_refused(&self, kind: &Kind) -> bool {
        !self.holds(kind) && self.headers.iter().any(|header| header.refused.iter().any(|name| *name == kind.name))
    }

    /// The namespaces to which the files are limited, if they are.
    pub fn namespaces(&self) -> Option<Vec<&str>> {
        let saved: BTreeSet<&str> =
            self.headers.iter().flat_map(|header| &header.namespaces).map(String::as_str).collect();
        let limited = !saved.is_empty() && self.headers.iter().all(|header| !header.namespaces.is_empty());
        limited.then(|| saved.into_iter().collect())
    }

    /// What was never saved would otherwise read as zero.
    fn warn_of_gaps(&self, query: &Query) {
        if [kind::POD, kind::NODE].contains(&query.kind) && self.never_saved(&query.kind) {
            output::warn(format!(
                "the snapshot holds no {}; `kubectl get nodes,pods -A` saves both",
                query.kind.plural
            ));
        }
        let covers = |saved: &Vec<&str>| query.namespace.as_deref().is_some_and(|asked| saved.contains(&asked));
        if let Some(saved) = self.namespaces().filter(|saved| query.kind.namespaced && !covers(saved)) {
            output::warn(format!("the snapshot holds only the namespace {}", saved.join(", ")));
        }
    }
}

/// Files do not say where a server would serve a kind, so for one that is not built in the plural is a guess.
pub fn saved_kind(api_version: &str, name: &str) -> Kind {
    Kind::built_in(api_version, name).unwrap_or_else(|| Kind {
        api_version: api_version.to_owned().into(),
        name: name.to_owned().into(),
        plural: format!("{}s", name.to_lowercase()).into(),
        namespaced: true,
    })
}
