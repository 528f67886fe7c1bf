//! Looks up owners: with single GETs for one object, and with lists for many pods.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use crate::calc::owners::{Chain, OwnerIndex, State};
use crate::cli::values::Reference;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Owner;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::model::workload::KINDS;
use crate::output;
use crate::source::Source;

/// Gets the object that the user named. A name without a kind means a pod.
pub async fn get(source: &Source, reference: &Reference) -> Result<(Kind, Value)> {
    let kind = match &reference.kind {
        Some(typed) => source.kind_typed(typed).await?,
        None => kind::POD,
    };
    let Some(object) = source.get(&kind, source.namespace(), &reference.name).await? else {
        let place = if kind.namespaced { format!(" in the namespace {}", source.namespace()) } else { String::new() };
        let message = format!("{} {:?} was not found{place}", kind.name.to_lowercase(), reference.name);
        return Err(problem(message, "check the name and -n; anything but a pod is written KIND/NAME"));
    };
    Ok((kind, object))
}

pub async fn chain(source: &Source, object: Value) -> Result<Chain> {
    let mut chain = Chain::start(object)?;
    while let Some(owner) = chain.wanted() {
        let lookup = match look_up(source, owner).await {
            Err(error) if kind_of(&error) == Some(ErrorKind::Forbidden) => Err(State::Forbidden),
            lookup => lookup?,
        };
        chain.extend(lookup)?;
    }
    Ok(chain)
}

async fn look_up(source: &Source, owner: &Owner) -> Result<Result<Value, State>> {
    let Some(kind) = source.kind_of(&owner.api_version, &owner.kind).await? else { return Ok(Err(State::UnknownKind)) };
    Ok(source.get(&kind, source.namespace(), &owner.name).await?.ok_or(State::Missing))
}

/// Reads the pods and their controllers. The built-in workload kinds are listed together with the pods. Other kinds
/// are listed when they turn up as owners.
pub async fn pods_with_owners(source: &Source, pods: Query) -> Result<(Snapshot, OwnerIndex)> {
    let namespace = pods.namespace.clone();
    let metadata_of = |kind: &Kind| Query::all(kind.clone()).within(namespace.as_deref()).metadata_only().optional();
    let snapshot = source.read(&KINDS.iter().map(metadata_of).chain([pods]).collect::<Vec<_>>()).await?;
    let (mut index, mut seen) = (OwnerIndex::default(), BTreeSet::new());
    for kind in &KINDS {
        index.add(&snapshot, kind)?;
    }
    loop {
        let new: Vec<_> =
            index.root_kinds(&snapshot.pods).into_iter().filter(|kind| seen.insert(kind.clone())).collect();
        if new.is_empty() {
            return Ok((snapshot, index));
        }
        for (api_version, name) in new {
            let refused = match source.kind_of(&api_version, &name).await {
                Ok(Some(kind)) if KINDS.contains(&kind) => {
                    let seldom_root = [kind::REPLICA_SET, kind::JOB].contains(&kind);
                    snapshot.was_refused(&kind) || seldom_root && snapshot.never_saved.contains(&kind)
                }
                Ok(Some(kind)) if kind != kind::POD => {
                    // Files do not say whether a custom kind has namespaces.
                    let query =
                        if source.live().is_some() { metadata_of(&kind) } else { metadata_of(&kind).within(None) };
                    let more = source.read(&[query]).await?;
                    index.add(&more, &kind)?;
                    more.was_refused(&kind)
                }
                Ok(_) => false,
                Err(_) => true,
            };
            if refused {
                output::warn(format!("{name} objects cannot be listed, so they are shown as root controllers"));
            }
        }
    }
}
