//! Makes the objects that a node or pod owns match a handler's answer.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::write::{Writer, is_same};
use crate::calc::watch::known::Key;
use crate::calc::watch::owned::{Member, OwnedSet};
use crate::calc::watch::seen::Seen;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::if_present;
use crate::model::kind::Kind;
use crate::model::object::Json;

struct Write {
    kind: Kind,
    object: Value,
    is_new: bool,
}

impl Writer<'_> {
    pub(super) async fn apply_set(&self, owner: &Value, objects: &[Value]) -> Result<()> {
        let set = OwnedSet { name: &self.args.set, owner };
        let (recorded, mut wanted, mut writes) = (set.recorded()?, BTreeSet::<Member>::new(), Vec::new());
        for object in objects {
            let (api_version, name) = (object.text(&["apiVersion"]), object.kind());
            let kind = self.cluster.kind_of(api_version, name).await?;
            let kind = kind.with_context(|| format!("the server has no kind {name} in {api_version}"))?;
            let object = set.marked(object.clone(), &kind, self.default_namespace)?;
            let member = Member::of(&object);
            ensure!(!wanted.iter().any(|own| own.is(&member)), "the answer has {member} twice");
            let namespace_comes = wanted.iter().any(|own| own.kind == "Namespace" && own.name == member.namespace);
            let write = self.plan(set, kind, object, namespace_comes).await;
            writes.extend(write.with_context(|| format!("cannot apply {member}"))?);
            wanted.insert(member);
        }
        // Recorded before they exist and until they are gone, so that no crash loses track of one.
        let either = &recorded | &wanted;
        self.write_record(set, &recorded, &either).await?;
        for write in &writes {
            self.apply(set, write).await.with_context(|| format!("cannot apply {}", write.object.reference()))?;
        }
        for member in recorded.iter().filter(|member| !wanted.iter().any(|own| own.is(member))) {
            self.prune(set, member).await?;
        }
        self.write_record(set, &either, &wanted).await
    }

    /// For an owner that is gone, or no longer selected.
    pub async fn release(&self, last_seen: &Seen) -> Result<()> {
        if !self.args.apply {
            return Ok(());
        }
        let owner = last_seen.object();
        if let Some(unselected) = self.current(&Key::of(&owner), &last_seen.uid).await? {
            return self.apply_set(&unselected, &[]).await;
        }
        let set = OwnedSet { name: &self.args.set, owner: &owner };
        for member in set.recorded()? {
            self.prune(set, &member).await?;
        }
        Ok(())
    }

    async fn live(&self, set: OwnedSet<'_>, kind: &Kind, object: &Value) -> Result<Option<Value>> {
        let live = self.cluster.get(kind, object.namespace(), object.name()).await?;
        ensure!(
            live.as_ref().is_none_or(|live| set.holds(live)),
            "it exists, and is not in the set {:?} of {}; delete it or choose another name",
            set.name,
            set.owner.reference()
        );
        Ok(live)
    }

    /// Nothing if the object is as wanted.
    async fn plan(&self, set: OwnedSet<'_>, kind: Kind, object: Value, namespace_comes: bool) -> Result<Option<Write>> {
        let live = self.live(set, &kind, &object).await?;
        let tried = self.cluster.call(&Request::apply(&kind, &object, true).dry_run(true)).await;
        // The server cannot check an object whose namespace is an earlier object of the same answer.
        let tried = if namespace_comes { if_present(tried)? } else { Some(tried?) };
        let unchanged = tried.zip(live.as_ref()).is_some_and(|(tried, live)| is_same(&tried, live));
        Ok((!unchanged).then_some(Write { kind, object, is_new: live.is_none() }))
    }

    async fn apply(&self, set: OwnedSet<'_>, Write { kind, object, is_new }: &Write) -> Result<()> {
        if !self.change.is_dry_run() {
            let _only_one = if *is_new { Some(self.creating.lock().await) } else { None };
            self.live(set, kind, object).await?;
            self.cluster.call(&Request::apply(kind, object, true)).await?;
        }
        self.change.report(format!("{} {}", object.reference(), if *is_new { "created" } else { "configured" }))
    }

    async fn prune(&self, set: OwnedSet<'_>, member: &Member) -> Result<()> {
        let pruned = async {
            let Some(kind) = self.cluster.kind_of(&member.api_version, &member.kind).await? else { return Ok(()) };
            let live = self.cluster.get(&kind, &member.namespace, &member.name).await?;
            let Some(live) = live.filter(|live| set.holds(live)) else { return Ok(()) };
            let delete = Request::delete_object(&kind, &live, Dependents::Delete).dry_run(self.change.is_dry_run());
            if_present(self.cluster.call(&delete).await)?;
            self.change.report(format!("{member} deleted"))
        };
        pruned.await.with_context(|| format!("cannot delete {member}"))
    }

    async fn write_record(&self, set: OwnedSet<'_>, from: &BTreeSet<Member>, to: &BTreeSet<Member>) -> Result<()> {
        if from != to {
            let path = Path::object(self.kind, set.owner.namespace(), set.owner.name());
            let request = Request::patch(path, Patch::Merge, &set.recording(to)).dry_run(self.change.is_dry_run());
            self.cluster.call(&request).await.context("cannot record its objects")?;
        }
        Ok(())
    }
}
