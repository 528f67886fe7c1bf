//! Makes the objects that a node or pod owns match a handler's answer.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::calc::watch::owned::{Member, OwnedSet};
use crate::change::mode::Mode;
use crate::cluster::Cluster;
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

pub struct SetWriter<'a> {
    set_name: String,
    cluster: &'a Cluster,
    mode: Mode<'a>,
    owner_kind: &'a Kind,
    default_namespace: &'a str,
    /// This is held while an object is created, so that two owners cannot both take the same name.
    creating: Mutex<()>,
}

impl<'a> SetWriter<'a> {
    pub fn new(
        set_name: String,
        cluster: &'a Cluster,
        mode: Mode<'a>,
        owner_kind: &'a Kind,
        default_namespace: &'a str,
    ) -> Self {
        Self { set_name, cluster, mode, owner_kind, default_namespace, creating: Mutex::new(()) }
    }

    /// Applies `objects`, and deletes the other objects of the owner's set.
    pub async fn reconcile(&self, owner: &Value, objects: &[Value]) -> Result<()> {
        let set = OwnedSet { name: &self.set_name, owner };
        let (recorded, mut wanted, mut writes) = (set.recorded()?, BTreeSet::<Member>::new(), Vec::new());
        for object in objects {
            let (api_version, name) = (object.text(&["apiVersion"]), object.kind());
            let kind = self.cluster.kind_of(api_version, name).await?;
            let kind = kind.with_context(|| format!("the server has no kind {name} in {api_version}"))?;
            let object = set.marked(object.clone(), &kind, self.default_namespace)?;
            let member = Member::of(&object);
            ensure!(!wanted.iter().any(|other| other.is(&member)), "the answer has {member} twice");
            let creates_namespace =
                wanted.iter().any(|other| other.kind == "Namespace" && other.name == member.namespace);
            let write = self.plan(set, kind, object, creates_namespace).await;
            writes.extend(write.with_context(|| format!("cannot apply {member}"))?);
            wanted.insert(member);
        }
        // An object is recorded before it is created and until it is deleted, so that a crash cannot lose track of it.
        let either = &recorded | &wanted;
        self.write_record(set, &recorded, &either).await?;
        for write in &writes {
            self.apply(set, write).await.with_context(|| format!("cannot apply {}", write.object.reference()))?;
        }
        for member in recorded.iter().filter(|member| !wanted.iter().any(|other| other.is(member))) {
            self.prune(set, member).await?;
        }
        self.write_record(set, &either, &wanted).await
    }

    /// Deletes the objects of an owner that no longer exists.
    pub async fn delete_all(&self, owner: &Value) -> Result<()> {
        let set = OwnedSet { name: &self.set_name, owner };
        for member in set.recorded()? {
            self.prune(set, &member).await?;
        }
        Ok(())
    }

    /// Reads the live object, and fails if it exists but belongs to someone else.
    async fn live(&self, set: OwnedSet<'_>, kind: &Kind, object: &Value) -> Result<Option<Value>> {
        let live = self.cluster.get(kind, object.namespace(), object.name()).await?;
        ensure!(
            live.as_ref().is_none_or(|live| set.may_write(live)),
            "it exists, and is not in the set {:?} of {}; delete it or choose another name",
            set.name,
            set.owner.reference()
        );
        Ok(live)
    }

    /// Tries the write as a server dry run. Returns None if it would change nothing.
    async fn plan(
        &self,
        set: OwnedSet<'_>,
        kind: Kind,
        object: Value,
        creates_namespace: bool,
    ) -> Result<Option<Write>> {
        let live = self.live(set, &kind, &object).await?;
        let tried = self.cluster.call(&Request::apply(&kind, &object, true).dry_run(true)).await;
        // The dry run fails with "not found" if the same answer has yet to create the object's namespace.
        let tried = if creates_namespace { if_present(tried)? } else { Some(tried?) };
        let unchanged = tried.zip(live.as_ref()).is_some_and(|(tried, live)| is_same(&tried, live));
        Ok((!unchanged).then_some(Write { kind, object, is_new: live.is_none() }))
    }

    async fn apply(&self, set: OwnedSet<'_>, Write { kind, object, is_new }: &Write) -> Result<()> {
        if !self.mode.is_dry_run() {
            let _only_one = if *is_new { Some(self.creating.lock().await) } else { None };
            self.live(set, kind, object).await?;
            self.cluster.call(&Request::apply(kind, object, true)).await?;
        }
        self.mode.report(format!("{} {}", object.reference(), if *is_new { "created" } else { "configured" }))
    }

    async fn prune(&self, set: OwnedSet<'_>, member: &Member) -> Result<()> {
        let pruned = async {
            let Some(kind) = self.cluster.kind_of(&member.api_version, &member.kind).await? else { return Ok(()) };
            let live = self.cluster.get(&kind, &member.namespace, &member.name).await?;
            let Some(live) = live.filter(|live| set.holds(live)) else { return Ok(()) };
            let delete = Request::delete_object(&kind, &live, Dependents::Delete).dry_run(self.mode.is_dry_run());
            if_present(self.cluster.call(&delete).await)?;
            self.mode.report(format!("{member} deleted"))
        };
        pruned.await.with_context(|| format!("cannot delete {member}"))
    }

    async fn write_record(&self, set: OwnedSet<'_>, from: &BTreeSet<Member>, to: &BTreeSet<Member>) -> Result<()> {
        if from != to {
            let path = Path::object(self.owner_kind, set.owner.namespace(), set.owner.name());
            let request = Request::patch(path, Patch::Merge, &set.record_patch(to)).dry_run(self.mode.is_dry_run());
            self.cluster.call(&request).await.context("cannot record its objects")?;
        }
        Ok(())
    }
}

/// Whether the result of a server dry run is the same as the live object.
pub fn is_same(tried: &Value, live: &Value) -> bool {
    let content = |object: &Value| {
        let mut object = object.clone();
        for field in ["managedFields", "resourceVersion"] {
            object.take_at(&["metadata", field]);
        }
        object
    };
    content(tried) == content(live)
}
