//! The writes that `--condition` and `--apply` make for a handler. A write that would change nothing is skipped.

use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::Value;

use super::list_watch::ListWatch;
use super::write_set::{SetWriter, is_same};
use crate::calc::watch::answer::Answer;
use crate::calc::watch::backlog::Job;
use crate::calc::watch::cached::CachedObject;
use crate::calc::watch::condition::{require_custom, result_patch};
use crate::calc::watch::owned::unnamed_set;
use crate::calc::watch::store::Key;
use crate::change::mode::{ChangeArgs, DryRun, Mode};
use crate::cli::watch::HandlerArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::{ErrorKind, if_present};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;

pub struct Writer<'a> {
    args: &'a HandlerArgs,
    cluster: &'a Cluster,
    mode: Mode<'a>,
    kind: &'a Kind,
    owned: SetWriter<'a>,
}

impl<'a> Writer<'a> {
    /// Returns None unless `--condition` or `--apply` is given.
    pub fn begin(args: &'a HandlerArgs, change: &'a ChangeArgs, list_watch: &'a ListWatch<'a>) -> Result<Option<Self>> {
        let flag = match (args.apply, &args.condition) {
            (true, _) => "--apply",
            (false, Some(_)) => "--condition",
            (false, None) => return Ok(None),
        };
        if let Some(name) = &args.condition {
            require_custom(name)?;
        }
        let (cluster, kind) = (list_watch.source.require_live(flag)?, &list_watch.query.kind);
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
        let mode = Mode::begin(change, list_watch.source)?;
        let command: Vec<String> = args.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let set = args.set.clone().unwrap_or_else(|| unnamed_set(&command, &list_watch.query.labels.to_string()));
        let owned = SetWriter::new(set, cluster, mode, kind, list_watch.source.namespace());
        Ok(Some(Self { args, cluster, mode, kind, owned }))
    }

    /// Reads the object again, because the watch may lag behind our own writes. Returns None if it is gone.
    async fn current(&self, key: &Key, uid: &str) -> Result<Option<Value>> {
        let object = self.cluster.get(self.kind, &key.namespace, &key.name).await.context("cannot read it again")?;
        Ok(object.filter(|object| object.uid() == uid))
    }

    fn patch(&self, key: &Key, patch: &Value) -> Request {
        let path = Path::object(self.kind, &key.namespace, &key.name);
        let path = if patch.get("status").is_some() { path.join("status") } else { path };
        Request::patch(path, Patch::Strategic, patch).with("fieldValidation", "Strict").dry_run(self.mode.is_dry_run())
    }

    /// Records the handler's result in the condition that `--condition` names.
    pub async fn set_condition(&self, job: &Job, failure: Option<&anyhow::Error>) -> Result<()> {
        let Some(name) = &self.args.condition else { return Ok(()) };
        let Some(object) = self.current(&job.key, &job.object.uid).await? else { return Ok(()) };
        let failure = failure.map(|error| format!("{error:#}"));
        let Some(patch) = result_patch(&object, name, failure.as_deref(), jiff::Timestamp::now()) else {
            return Ok(());
        };
        let written = if_present(self.cluster.call(&self.patch(&job.key, &patch)).await);
        if written.with_context(|| format!("cannot set the condition {name}"))?.is_none() {
            return Ok(());
        }
        let status = if failure.is_some() { "False" } else { "True" };
        self.mode.report(format!("{} condition {name}={status}", object.reference()))
    }

    /// Applies a handler's answer, for `--apply`. The server checks every write before the first is made. The patch
    /// is written last, so that it can state that the owned objects exist.
    ///
    /// A patch may replace a whole list, such as the taints. So if the object has changed since the handler saw it,
    /// the patch is not written, and this returns the newer object for the handler to run on.
    pub async fn apply_answer(
        &self,
        job: &Job,
        handled: &CachedObject,
        answer: &Answer,
        patched_states: &mut Vec<u64>,
    ) -> Result<Option<Rc<CachedObject>>> {
        let (key, uid) = (&job.key, &job.object.uid);
        let cached = |object: &Value| CachedObject::new(object.clone(), self.args.condition.as_deref());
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
        self.owned.reconcile(&owner, &answer.objects).await?;
        if patches.is_empty() {
            return Ok(None);
        }
        let Some(mut owner) = self.current(key, uid).await? else { return Ok(None) };
        if cached(&owner).state != handled.state {
            return Ok(Some(cached(&owner)));
        }
        for mut patch in patches {
            *patch.make(&["metadata", "resourceVersion"]) = owner.at(&["metadata", "resourceVersion"]).clone();
            owner = match self.cluster.call(&self.patch(key, &patch)).await {
                Err(error) if error.kind() == ErrorKind::Conflict => {
                    return Ok(self.current(key, uid).await?.as_ref().map(cached));
                }
                patched => patched.context("cannot patch it")?,
            };
            if !self.mode.is_dry_run() {
                patched_states.push(cached(&owner).state);
            }
            let part = if patch.get("status").is_some() { " status" } else { "" };
            self.mode.report(format!("{}{part} patched", owner.reference()))?;
        }
        Ok(None)
    }

    /// Deletes the objects of an owner that is gone, or that the selector no longer matches.
    pub async fn release(&self, last_seen: &CachedObject) -> Result<()> {
        if !self.args.apply {
            return Ok(());
        }
        let owner = last_seen.object();
        match self.current(&Key::of(&owner), &last_seen.uid).await? {
            Some(unselected) => self.owned.reconcile(&unselected, &[]).await,
            None => self.owned.delete_all(&owner).await,
        }
    }
}
