//! The Lease that lets only one run at a time change an agent.
//!
//! A run that fails releases the Lease but does not delete it. It then tells `status` that the work is unfinished.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::{self, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use serde_json::json;
use tokio::time::Instant;

use super::conflict::{DEFAULT_RETRIES, retry_on_conflict};
use super::wait::Wait;
use crate::calc::agent::installed::names;
use crate::calc::agent::installed::record::{Run, Stored};
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::send::Reply;
use crate::cluster::write::Dependents;
use crate::error::api::{ErrorKind, if_present};
use crate::error::problem;
use crate::model::kind;

pub const RENEW_INTERVAL: Duration = Duration::from_secs(1);
/// This is short so that a killed run can be resumed at once. A holder that was only slow finds out that it has
/// lost the Lease before its next write.
const DURATION: Duration = Duration::from_secs(4);
/// No two clocks differ by this much, so a Lease that was renewed this long ago has certainly expired.
const CERTAINLY_EXPIRED: SignedDuration = SignedDuration::from_mins(10);

pub struct Lease<'a> {
    cluster: &'a Cluster,
    path: Path,
    identity: String,
    object: RefCell<v1::Lease>,
    renewed: Cell<Instant>,
    /// A resumed run has the start time of the first.
    pub run: Run,
    /// Whether this run created it, rather than taking over an unfinished run's.
    pub is_new: bool,
}

impl<'a> Lease<'a> {
    /// Fails if another run holds the Lease. In a dry run, it only checks that the server would let us write it.
    pub async fn acquire(
        cluster: &'a Cluster,
        namespace: &str,
        agent: &str,
        (command, batch): (&str, Option<Timestamp>),
        dry_run: bool,
    ) -> Result<Self> {
        let name = names::lease(agent);
        let path = Path::object(&kind::LEASE, namespace, &name);
        let busy = || {
            let hint = "let it finish, follow it with `status`, then run this again";
            problem(format!("another run is changing {agent}"), hint)
        };
        let existing = read(cluster, &path).await?;
        // Clocks differ, so a Lease counts as expired once we have seen it go unrenewed for its whole duration.
        if !dry_run && existing.as_ref().is_some_and(may_be_held) {
            let mut wait = Wait::new(DURATION);
            while wait.pause().await {
                if read(cluster, &path).await? != existing {
                    return Err(busy());
                }
            }
        }
        let earlier = Run::read(&json!(existing))?.filter(|run| run.command == command);
        let started = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string();
        let run = Run { command: command.to_owned(), started: earlier.map_or(started, |run| run.started), batch };
        let identity = format!("{:016x}", fastrand::u64(..));
        let resource_version =
            existing.as_ref().filter(|_| !dry_run).and_then(|lease| lease.metadata.resource_version.clone());
        let metadata = ObjectMeta { name: Some(name), resource_version, ..ObjectMeta::default() };
        let mut wanted = json!(v1::Lease { metadata, spec: Some(held_by(&identity)) });
        run.write(&mut wanted);
        let request = match existing {
            None => Request::create(Path::collection(&kind::LEASE, namespace), &wanted),
            Some(_) => Request::patch(path.clone(), Patch::Merge, &wanted),
        };
        let object = match cluster.send(&request.dry_run(dry_run), Reply::json).await {
            Err(error) if matches!(error.kind(), ErrorKind::Conflict) => return Err(busy()),
            taken => RefCell::new(taken?),
        };
        Ok(Self { cluster, path, identity, object, renewed: Instant::now().into(), run, is_new: existing.is_none() })
    }

    /// Call this before each write. It fails if another run has taken over.
    pub async fn ensure_held(&self) -> Result<()> {
        if self.renewed.get().elapsed() < RENEW_INTERVAL * 2 {
            return Ok(());
        }
        self.renew().await
    }

    pub async fn renew(&self) -> Result<()> {
        let sent = Instant::now();
        self.update(held_by(&self.identity)).await?;
        self.renewed.set(sent);
        Ok(())
    }

    /// Lets the next run take the Lease without waiting. If this fails, the Lease expires by itself.
    pub async fn release(&self) {
        let _ = self.update(held_by("")).await;
    }

    pub async fn delete(&self) -> Result<()> {
        self.ensure_held().await?;
        let request = Request::delete_object(&kind::LEASE, &json!(*self.object.borrow()), Dependents::Delete);
        if_present(self.cluster.call(&request).await).context("cannot delete the agent's Lease")?;
        Ok(())
    }

    async fn update(&self, spec: LeaseSpec) -> Result<()> {
        let taken_over = || problem("another run has taken over", "let it finish, and follow it with `status`");
        let attempt = async |is_retry| {
            // The conflict may have been with one of our own renewals.
            if is_retry {
                let ours = read(self.cluster, &self.path).await?.filter(|lease| holder(lease) == self.identity);
                self.object.replace(ours.ok_or_else(taken_over)?);
            }
            let resource_version = self.object.borrow().metadata.resource_version.clone();
            let metadata = ObjectMeta { resource_version, ..ObjectMeta::default() };
            let patch = json!(v1::Lease { metadata, spec: Some(spec.clone()) });
            let request = Request::patch(self.path.clone(), Patch::Merge, &patch);
            let updated = if_present(self.cluster.send(&request, Reply::json).await);
            self.object.replace(updated.context("cannot renew the agent's Lease")?.ok_or_else(taken_over)?);
            Ok(())
        };
        retry_on_conflict(DEFAULT_RETRIES, attempt).await
    }
}

async fn read(cluster: &Cluster, path: &Path) -> Result<Option<v1::Lease>> {
    if_present(cluster.send(&Request::get(path.clone()), Reply::json).await).context("cannot read the agent's Lease")
}

fn holder(lease: &v1::Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}

fn may_be_held(lease: &v1::Lease) -> bool {
    let renewed = lease.spec.as_ref().and_then(|spec| spec.renew_time.as_ref());
    !holder(lease).is_empty() && renewed.is_some_and(|time| Timestamp::now().duration_since(time.0) < CERTAINLY_EXPIRED)
}

fn held_by(identity: &str) -> LeaseSpec {
    LeaseSpec {
        holder_identity: Some(identity.to_owned()),
        renew_time: Some(MicroTime(Timestamp::now())),
        lease_duration_seconds: Some(DURATION.as_secs() as i32),
        ..LeaseSpec::default()
    }
}
