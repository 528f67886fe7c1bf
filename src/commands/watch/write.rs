//! What `--condition` and `--apply` write on a handler's behalf. Nothing is written that would change nothing.

use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::sync::Mutex;

use super::feed::Feed;
use crate::calc::watch::answer::Answer;
use crate::calc::watch::backlog::Job;
use crate::calc::watch::condition::{recording, require_custom};
use crate::calc::watch::known::Key;
use crate::calc::watch::seen::Seen;
use crate::change::mode::Change;
use crate::cli::change::{ChangeArgs, DryRun};
use crate::cli::watch::HandlerArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::{ErrorKind, if_present};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;

pub struct Writer<'a> {
    pub(super) args: &'a HandlerArgs,
    pub(super) cluster: &'a Cluster,
    pub(super) change: Change<'a>,
    pub(super) kind: &'a Kind,
    pub(super) default_namespace: &'a str,
    /// Held while an object is created, so that two owners cannot both take one name.
    pub(super) creating: Mutex<()>,
}

impl<'a> Writer<'a> {
    /// Nothing without `--condition` and `--apply`.
    pub fn begin(args: &'a HandlerArgs, change: &'a ChangeArgs, feed: &'a Feed<'a>) -> Result<Option<Self>> {
        let flag = match (args.apply, &args.condition) {
            (true, _) => "--apply",
            (false, Some(_)) => "--condition",
            (false, None) => return Ok(None),
        };
        args.condition.as_deref().map_or(Ok(()), require_custom)?;
        let (cluster, kind) = (feed.source.require_live(flag)?, &feed.query.kind);
        if ![kind::NODE, kind::POD].contains(kind) {
            return Err(problem(
                format!("{flag} is for nodes and pods, not {}", kind.plural),
                format!("leave out {flag}"),
            ));
        }
        if !change.yes && change.dry_run == DryRun::None {
            let hint = "pass --yes to go ahead, or --dry-run to only look";
            return Err(problem(format!("{flag} cannot ask before each change"), hint));
        }
        let (change, default_namespace) = (Change::begin(change, feed.source)?, feed.source.namespace());
        Ok(Some(Self { args, cluster, change, kind, default_namespace, creating: Mutex::new(()) }))
    }

    /// The object as it is now, since the watch may lag behind our own writes. Nothing if it is gone.
    pub(super) async fn current(&self, key: &Key, uid: &str) -> Result<Option<Value>> {
        let object = self.cluster.get(self.kind, &key.namespace, &key.name).await.context("cannot read it again")?;
        Ok(object.filter(|object| object.uid() == uid))
    }

    fn patch(&self, key: &Key, patch: &Value) -> Request {
        let path = Path::object(self.kind, &key.namespace, &key.name);
        let path = if patch.get("status").is_some() { path.join("status") } else { path };
        Request::patch(path, Patch::Strategic, patch)
            .with("fieldValidation", "Strict")
            .dry_run(self.change.is_dry_run())
    }

    /// `--condition`.
    pub async fn record(&self, job: &Job, failure: Option<&anyhow::Error>) -> Result<()> {
        let Some(name) = &self.args.condition else { return Ok(()) };
        let Some(object) = self.current(&job.key, &job.object.uid).await? else { return Ok(()) };
        let failure = failure.map(|error| format!("{error:#}"));
        let Some(patch) = recording(&object, name, failure.as_deref(), jiff::Timestamp::now()) else { return Ok(()) };
        let written = if_present(self.cluster.call(&self.patch(&job.key, &patch)).await);
        if written.with_context(|| format!("cannot set the condition {name}"))?.is_none() {
            return Ok(());
        }
        let status = if failure.is_some() { "False" } else { "True" };
        self.change.report(format!("{} condition {name}={status}", object.reference()))
    }

    /// `--apply`. The server checks everything before anything is written, and the patch comes last, so that it can
    /// say that the objects exist. A patch may replace a list such as the taints, so one made for an older state
    /// is held back: then this gives the newer object, to ask about again.
    pub async fn carry_out(
        &self,
        job: &Job,
        asked_about: &Seen,
        answer: &Answer,
        echoes: &mut Vec<u64>,
    ) -> Result<Option<Rc<Seen>>> {
        let (key, uid) = (&job.key, &job.object.uid);
        let seen = |object: &Value| Seen::new(object.clone(), self.args.condition.as_deref());
        let Some(owner) = self.current(key, uid).await? else { return Ok(None) };
        if owner.at(&["metadata", "deletionTimestamp"]).is_string() {
            return Ok(None);
        }
        let mut patches = Vec::new();
        for patch in answer.patch.iter().chain(&answer.status_patch) {
            let mut patch = patch.clone();
            patch.take_at(&["metadata", "resourceVersion"]);
            let tried = self.cluster.call(&self.patch(key, &patch).dry_run(true)).await;
            if !is_same(&tried.context("the patch is refused")?, &owner) {
                patches.push(patch);
            }
        }
        self.apply_set(&owner, &answer.objects).await?;
        if patches.is_empty() {
            return Ok(None);
        }
        let Some(mut owner) = self.current(key, uid).await? else { return Ok(None) };
        if seen(&owner).state != asked_about.state {
            return Ok(Some(seen(&owner)));
        }
        for mut patch in patches {
            *patch.make(&["metadata", "resourceVersion"]) = owner.at(&["metadata", "resourceVersion"]).clone();
            owner = match self.cluster.call(&self.patch(key, &patch)).await {
                Err(error) if error.kind() == ErrorKind::Conflict => {
                    return Ok(self.current(key, uid).await?.as_ref().map(seen));
                }
                patched => patched.context("cannot patch it")?,
            };
            echoes.extend((!self.change.is_dry_run()).then(|| seen(&owner).state));
            let part = if patch.get("status").is_some() { " status" } else { "" };
            self.change.report(format!("{}{part} patched", owner.reference()))?;
        }
        Ok(None)
    }
}

/// Whether a write that the server has tried would leave the live object as it is.
pub(super) fn is_same(tried: &Value, live: &Value) -> bool {
    let content = |object: &Value| {
        let mut object = object.clone();
        for field in ["managedFields", "resourceVersion"] {
            object.take_at(&["metadata", field]);
        }
        object
    };
    content(tried) == content(live)
}
