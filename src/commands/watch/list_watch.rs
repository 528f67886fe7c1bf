//! Lists the objects that `watch` was asked for, and then watches them. Upstream: client-go's `ListWatch`.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::calc::watch::cached::CachedObject;
use crate::calc::watch::store::{Key, Update};
use crate::change::stop::stopping;
use crate::cli::watch::WatchArgs;
use crate::error::problem;
use crate::files::snapshot::SnapshotFiles;
use crate::model::object::{Json, Meta, decode};
use crate::model::query::Query;
use crate::model::words::count;
use crate::output;
use crate::source::{Backend, Source};

pub struct ListWatch<'a> {
    pub source: &'a Source,
    pub query: Query,
    pub once: bool,
    /// The condition that `--condition` writes. A change to it does not count as a change to the object.
    written_condition: Option<&'a str>,
}

impl<'a> ListWatch<'a> {
    pub async fn open(args: &'a WatchArgs, source: &'a Source) -> Result<Self> {
        let (typed, name) = args.kind.split_once('/').map_or((&*args.kind, None), |(kind, name)| (kind, Some(name)));
        if typed.contains(',') || name == Some("") {
            return Err(problem(format!("cannot watch {:?}", args.kind), "write one KIND, or KIND/NAME"));
        }
        if source.live().is_none() && !args.once {
            return Err(problem("watch needs a live cluster", "leave out --snapshot and --demo, or add --once"));
        }
        let kind = source.kind_typed(typed).await?;
        let query = Query::all(kind).within(source.scope(args.scope.all_namespaces));
        let query = Query { name: name.map(str::to_owned), ..query.labelled(args.scope.selector.clone()) };
        Ok(Self { source, query, once: args.once, written_condition: args.handler.condition.as_deref() })
    }

    /// Returns the name to show, such as `node-a`, or `kube-system/dns-1` when all namespaces are watched.
    pub fn name_of(&self, key: &Key) -> String {
        if self.query.namespace.is_some() { key.name.clone() } else { key.to_string() }
    }

    /// Reports what exists. Without `--once`, it then reports each change until a stop is requested.
    pub async fn run(&self, mut report: impl FnMut(Update<Rc<CachedObject>>) -> Result<()>) -> Result<()> {
        let mut first = true;
        let report = |update| {
            if first && let Update::Listed(objects) = &update {
                self.announce(objects.len());
            }
            first = false;
            report(update)
        };
        tokio::select! {
            result = self.read(report) => result,
            () = stopping() => Ok(()),
        }
    }

    async fn read(&self, mut report: impl FnMut(Update<Rc<CachedObject>>) -> Result<()>) -> Result<()> {
        let keep = |object| CachedObject::new(object, self.written_condition);
        let objects = match &self.source.backend {
            Backend::Live(cluster) if !self.once => match cluster.follow(&self.query, keep, report).await? {},
            Backend::Live(cluster) => {
                let listed = cluster.list_by_key(&self.query, keep).await;
                listed.with_context(|| format!("cannot list {}", self.query.kind.plural))?.0
            }
            Backend::Files(files) => self.saved(files, keep)?,
        };
        // A missing object is an error, or a check that never ran would seem to have passed.
        if objects.is_empty()
            && let Some(name) = &self.query.name
        {
            let message = format!("{}/{name} is not found", self.query.kind.name.to_lowercase());
            return Err(problem(message, "check the name, the namespace and the selector"));
        }
        report(Update::Listed(objects))
    }

    fn saved<T>(&self, files: &SnapshotFiles, keep: impl Fn(Value) -> T) -> Result<BTreeMap<Key, T>> {
        let (kind, mut objects) = (&self.query.kind, BTreeMap::new());
        // Files do not say which kinds are namespaced, so an object without a namespace matches any.
        let anywhere = self.query.clone().within(None);
        let contents = files.each(&[kind], |_, object| {
            let meta: Meta =
                decode(&object["metadata"]).with_context(|| format!("cannot read {}", object.reference()))?;
            let query = if meta.namespace.is_empty() { &anywhere } else { &self.query };
            if query.admits(&meta) {
                objects.insert(Key::of(&object), keep(object));
            }
            Ok(())
        })?;
        if contents.was_refused(kind) {
            let message = format!("the snapshot lacks {}: its maker could not list them", kind.plural);
            return Err(problem(message, "take it again as a user who can"));
        }
        Ok(objects)
    }

    fn announce(&self, found: usize) {
        let kind = &self.query.kind;
        let place = self.query.namespace.as_ref().map(|name| format!(" in {name} namespace")).unwrap_or_default();
        let objects = if found == 1 { count(1, &kind.name.to_lowercase()) } else { format!("{found} {}", kind.plural) };
        match self.source.live().filter(|_| !self.once) {
            Some(cluster) => output::note(format!("Watching {objects}{place} of context {}.", cluster.context())),
            None if found == 0 => output::note(format!("No resources found{place}.")),
            None => {}
        }
    }
}
