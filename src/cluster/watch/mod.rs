//! The one watch loop: list, watch from there, and list again after a gap. Upstream: client-go's `Reflector`.
//!
//! kube-runtime is not used. Its watcher needs a `kube::Api`, which bypasses `Cluster::send`. Its reflector keeps whole
//! objects, and does not report what was deleted during a gap.

mod events;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use self::events::{Event, Events};
use super::Cluster;
use super::request::Request;
use crate::calc::watch::queue::back_off;
use crate::calc::watch::store::{Key, Update};
use crate::error::api::{ApiError, ErrorKind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::output;

/// The server ends each watch after this long, which is how a dead connection is told from a quiet one.
const WATCH_SECONDS: u32 = 290;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_mins(1);
/// A watch that lasts this long has worked, however it ends.
const STEADY: Duration = Duration::from_secs(10);

impl Cluster {
    /// What `keep` makes of each object, and the version from which to watch.
    pub async fn list_by_key<T>(
        &self,
        query: &Query,
        keep: impl Fn(Value) -> T,
    ) -> Result<(BTreeMap<Key, T>, String), ApiError> {
        let add = |objects: &mut BTreeMap<Key, T>, object: Value| {
            objects.insert(Key::of(&object), keep(object));
            Ok(())
        };
        self.gather(query, add).await
    }

    /// Reports what exists, then each change, for ever. Nothing is read ahead of `report`.
    /// The server can make it fail only before the first report; later faults are waited out.
    pub async fn follow<T>(
        &self,
        query: &Query,
        keep: impl Fn(Value) -> T,
        mut report: impl FnMut(Update<T>) -> Result<()>,
    ) -> Result<Infallible> {
        let plural = &query.kind.plural;
        let (objects, version) =
            self.list_by_key(query, &keep).await.with_context(|| format!("cannot list {plural}"))?;
        // Opened before anything is reported, so that a user who may list but not watch is told before any work.
        let mut opened = match self.open_watch(query, &version).await {
            Err(error) if !needs_list(&error) && error.kind() != ErrorKind::Transient => {
                return Err(error).with_context(|| format!("cannot watch {plural}"));
            }
            opened => opened,
        };
        report(Update::Listed(objects))?;
        let (mut version, mut outage) = (Some(version), Outage::default());
        loop {
            let fault = match opened {
                Err(error) => Some(error),
                Ok(mut events) => {
                    outage.reconnected(plural);
                    let began = Instant::now();
                    let fault = loop {
                        let (event, object) = match events.next().await {
                            Ok(Some(next)) => next,
                            end => break end.err(),
                        };
                        version = Some(object.text(&["metadata", "resourceVersion"]).to_owned());
                        outage.attempts = 0;
                        match event {
                            Event::Added | Event::Modified => report(Update::Modified(Key::of(&object), keep(object)))?,
                            Event::Deleted => report(Update::Deleted(Key::of(&object)))?,
                            Event::Bookmark | Event::Error => {}
                        }
                    };
                    if began.elapsed() > STEADY {
                        outage.attempts = 0;
                    }
                    fault
                }
            };
            version.take_if(|_| fault.as_ref().is_some_and(needs_list));
            sleep(outage.pause(plural, fault)).await;
            opened = match &version {
                Some(version) => self.open_watch(query, version).await,
                None => match self.list_by_key(query, &keep).await {
                    Ok((objects, listed_at)) => {
                        report(Update::Listed(objects))?;
                        self.open_watch(query, version.insert(listed_at)).await
                    }
                    Err(error) => Err(error),
                },
            };
        }
    }

    async fn open_watch(&self, query: &Query, version: &str) -> Result<Events, ApiError> {
        let request = Request::list(query)
            .watch()
            .with("resourceVersion", version)
            .with("allowWatchBookmarks", true)
            .with("timeoutSeconds", WATCH_SECONDS)
            .once();
        self.send(&request, async |reply| Ok(Events::new(reply))).await
    }
}

#[derive(Default)]
struct Outage {
    /// Since a watch last worked.
    attempts: u32,
    /// The kind of error that the user was last told of.
    told: Option<ErrorKind>,
}

impl Outage {
    /// Load balancers cut idle connections all day, so a first fault gets neither a pause nor a word.
    fn pause(&mut self, plural: &str, fault: Option<ApiError>) -> Duration {
        let backoff = if self.attempts == 0 { Duration::ZERO } else { back_off(self.attempts) };
        let asked = fault.as_ref().and_then(|error| error.refusal()?.retry_after).unwrap_or_default();
        if let Some(error) = fault.filter(|error| self.attempts > 0 && error.kind() != ErrorKind::Expired)
            && self.told.replace(error.kind()) != Some(error.kind())
        {
            output::note(format!("Lost the watch on {plural}, and will keep trying: {error}"));
        }
        self.attempts += 1;
        backoff.min(LONGEST_PAUSE).max(asked.min(LONGEST_ASKED_PAUSE))
    }

    fn reconnected(&mut self, plural: &str) {
        if self.told.take().is_some() {
            output::note(format!("Watching {plural} again."));
        }
    }
}

/// Whether the server cannot go on from our version: it is too old, or newer than a restored etcd.
fn needs_list(error: &ApiError) -> bool {
    matches!(error.kind(), ErrorKind::Garbled | ErrorKind::Expired)
}
