//! One run at a time per agent. The Lease outlives a run that fails, to say that the job is unfinished.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::calc::agent::names;
use crate::calc::agent::record::{Run, Stored};
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::ErrorKind;
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;

const RENEWAL: Duration = Duration::from_secs(1);
/// Short, so that a killed run is resumed at once. A holder that was only slow notices before its next write.
const DURATION: Duration = Duration::from_secs(4);
/// Beyond any skew between clocks, so there is no need to watch it.
const LONG_DEAD: jiff::SignedDuration = jiff::SignedDuration::from_mins(10);

pub struct Lease<'a> {
    cluster: &'a Cluster,
    identity: String,
    object: RefCell<Value>,
    renewed: Cell<Instant>,
    pub run: Run,
    /// No earlier run had left one.
    pub is_new: bool,
}

fn busy(agent: &str) -> anyhow::Error {
    problem(format!("another run is changing {agent}"), "let it finish, follow it with `status`, then run this again")
}

fn holder(lease: &Value) -> &str {
    lease.text(&["spec", "holderIdentity"])
}

fn held_by(identity: &str) -> Value {
    let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    json!({"holderIdentity": identity, "renewTime": now, "leaseDurationSeconds": DURATION.as_secs()})
}

impl<'a> Lease<'a> {
    pub async fn acquire(cluster: &'a Cluster, namespace: &str, agent: &str, operation: &str) -> Result<Self> {
        let name = names::lease(agent);
        let read = async || cluster.get(&kind::LEASE, namespace, &name).await.context("cannot read the agent's Lease");
        let existing = read().await?;
        let renewed = |lease: &Value| lease.text(&["spec", "renewTime"]).parse::<Timestamp>().unwrap_or_default();
        if existing.as_ref().is_some_and(|lease| {
            !holder(lease).is_empty() && Timestamp::now().duration_since(renewed(lease)) < LONG_DEAD
        }) {
            let expiry = Instant::now() + DURATION;
            while Instant::now() < expiry {
                sleep(RENEWAL / 2).await;
                if read().await? != existing {
                    return Err(busy(agent));
                }
            }
        }
        let earlier = existing.as_ref().map(Run::read).transpose()?.flatten().filter(|run| run.operation == operation);
        let started = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string();
        let run = earlier.unwrap_or(Run { operation: operation.to_owned(), started });
        let identity = names::digest(&format!("{} {}", std::process::id(), Timestamp::now()), 16);
        let mut wanted = json!({"metadata": {"name": name}, "spec": held_by(&identity)});
        run.write(&mut wanted);
        let request = match &existing {
            None => Request::create(Path::collection(&kind::LEASE, namespace), &wanted),
            Some(lease) => {
                wanted["metadata"]["resourceVersion"] = lease.at(&["metadata", "resourceVersion"]).clone();
                Request::patch(Path::object(&kind::LEASE, namespace, &name), Patch::Merge, &wanted)
            }
        };
        let object = match cluster.call(&request).await {
            Err(error) if error.kind() == ErrorKind::Conflict => return Err(busy(agent)),
            taken => taken.context("cannot take the agent's Lease")?,
        };
        Ok(Self {
            cluster,
            identity,
            object: object.into(),
            renewed: Instant::now().into(),
            run,
            is_new: existing.is_none(),
        })
    }

    /// Fails if another run has taken over.
    pub async fn keep(&self) -> Result<()> {
        if self.renewed.get().elapsed() < RENEWAL * 2 {
            return Ok(());
        }
        self.renew().await
    }

    /// Ends only when the Lease is lost.
    pub async fn keep_renewing(&self) -> anyhow::Error {
        loop {
            sleep(RENEWAL).await;
            if let Err(error) = self.renew().await {
                return error;
            }
        }
    }

    async fn renew(&self) -> Result<()> {
        let sent = Instant::now();
        self.update(held_by(&self.identity)).await?;
        self.renewed.set(sent);
        Ok(())
    }

    async fn update(&self, spec: Value) -> Result<()> {
        loop {
            let known = self.object.borrow().clone();
            let patch =
                json!({"metadata": {"resourceVersion": known.at(&["metadata", "resourceVersion"])}, "spec": spec});
            let path = Path::object(&kind::LEASE, known.namespace(), known.name());
            let error = match self.cluster.call(&Request::patch(path, Patch::Merge, &patch)).await {
                Ok(lease) => {
                    self.object.replace(lease);
                    return Ok(());
                }
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict) => error,
                Err(error) => return Err(error).context("cannot renew the agent's Lease"),
            };
            // The conflict may be with a renewal of our own.
            match self.cluster.get(&kind::LEASE, known.namespace(), known.name()).await? {
                Some(lease) if holder(&lease) == self.identity && lease != known => drop(self.object.replace(lease)),
                Some(lease) if holder(&lease) == self.identity => {
                    return Err(error).context("cannot renew the agent's Lease");
                }
                _ => return Err(problem("another run has taken over", "let it finish, and follow it with `status`")),
            }
        }
    }

    /// The job is done.
    pub async fn delete(&self) -> Result<()> {
        self.keep().await?;
        let object = self.object.borrow().clone();
        self.cluster.delete(&kind::LEASE, &object, Dependents::Delete).await.context("cannot delete the agent's Lease")
    }

    /// The job is unfinished, and the next run need not wait. If this fails, the Lease expires.
    pub async fn release(&self) {
        let _ = self.update(json!({"holderIdentity": null})).await;
    }
}
