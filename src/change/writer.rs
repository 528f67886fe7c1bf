//! What an operation writes through. It adds `dryRun`, checks the Lease, and knows whether anything was written.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::sleep;

use super::event::Event;
use super::lease::{Lease, RENEW_INTERVAL};
use crate::cluster::Cluster;
use crate::cluster::request::Request;
use crate::cluster::write::Dependents;
use crate::error::api::{ErrorKind, kind_of};
use crate::model::kind::Kind;

pub struct Writer<'a> {
    /// For reading. Writes go through this type.
    pub cluster: &'a Cluster,
    is_dry_run: bool,
    lease: RefCell<Option<Rc<Lease<'a>>>>,
    /// The writes that have happened, may have happened, or are on their way.
    writes: Cell<usize>,
    writes_before_lease: Cell<usize>,
}

impl<'a> Writer<'a> {
    pub fn dry_run(cluster: &'a Cluster) -> Self {
        Self::new(cluster, true)
    }

    /// Only the driver makes a writer that really writes.
    pub(super) fn new(cluster: &'a Cluster, is_dry_run: bool) -> Self {
        Self { cluster, is_dry_run, lease: None.into(), writes: 0.into(), writes_before_lease: 0.into() }
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    pub async fn write(&self, request: Request) -> Result<Value> {
        if let Some(lease) = self.lease() {
            lease.ensure_held().await?;
        }
        self.writes.update(|writes| writes + 1);
        let result = self.cluster.call(&request.dry_run(self.is_dry_run)).await;
        if result.as_ref().is_err_and(|error| error.kind() != ErrorKind::Transient && !error.may_have_been_written()) {
            self.writes.update(|writes| writes - 1);
        }
        Ok(result?)
    }

    /// Returns `None` if the object is gone.
    pub async fn write_if_present(&self, request: Request) -> Result<Option<Value>> {
        match self.write(request).await {
            Err(error) if kind_of(&error) == Some(ErrorKind::NotFound) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Deletes exactly this object. One that is gone already counts as deleted.
    pub async fn delete(&self, kind: &Kind, object: &Value, dependents: Dependents) -> Result<()> {
        self.write_if_present(Request::delete_object(kind, object, dependents)).await.map(drop)
    }

    /// Does nothing in a dry run.
    pub async fn record(&self, event: Event) {
        if !self.is_dry_run {
            event.record(self.cluster).await;
        }
    }

    /// The driver renews the Lease from now on, and releases it if the run fails.
    pub async fn acquire_lease(&self, namespace: &str, agent: &str, run: (&str, Option<Timestamp>)) -> Result<()> {
        let lease = Lease::acquire(self.cluster, namespace, agent, run, self.is_dry_run).await?;
        if !self.is_dry_run {
            self.lease.replace(Some(lease.into()));
            self.writes_before_lease.set(self.writes.get());
        }
        Ok(())
    }

    pub async fn delete_lease(&self) -> Result<()> {
        match self.lease.take() {
            Some(lease) => lease.delete().await,
            None => Ok(()),
        }
    }

    /// For a run that has undone all of its own work. An earlier run's work stays unfinished.
    pub async fn delete_new_lease(&self) -> Result<()> {
        if self.has_taken_lease_over() { Ok(()) } else { self.delete_lease().await }
    }

    /// When the command that holds the Lease was first started. A resumed run has the same time.
    pub fn started(&self) -> Option<String> {
        self.lease().map(|lease| lease.run.started.clone())
    }

    pub fn writes(&self) -> usize {
        self.writes.get()
    }

    /// Says that all writes after the first `count` have been undone.
    pub fn forget_writes_after(&self, count: usize) {
        self.writes.set(count);
    }

    pub fn has_written(&self) -> bool {
        !self.is_dry_run && self.writes.get() > 0
    }

    pub(super) fn has_taken_lease_over(&self) -> bool {
        self.lease().is_some_and(|lease| !lease.is_new)
    }

    fn lease(&self) -> Option<Rc<Lease<'a>>> {
        self.lease.borrow().clone()
    }

    /// Renews whichever Lease is held. Ends only when one is lost.
    pub(super) async fn keep_lease(&self) -> anyhow::Error {
        loop {
            sleep(RENEW_INTERVAL).await;
            if let Some(lease) = self.lease()
                && let Err(error) = lease.renew().await
                // We may have deleted it ourselves while the renewal was on its way.
                && self.lease().is_some_and(|held| Rc::ptr_eq(&held, &lease))
            {
                return error;
            }
        }
    }

    /// Gives up the Lease after a failure. It stays as a sign of unfinished work, unless there is none.
    pub(super) async fn abandon_lease(&self) {
        match self.lease.take() {
            Some(lease) if lease.is_new && self.writes.get() == self.writes_before_lease.get() => {
                let _ = lease.delete().await;
            }
            Some(lease) => lease.release().await,
            None => {}
        }
    }
}
