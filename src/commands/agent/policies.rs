//! Reads an agent's admission policies, and asks the server what they do to a new pod.

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::Value;

use crate::calc::agent::delivery::policy::pods::Admission;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::installed::policies::{BETA, MUTATING_POLICY, Policies, Purpose, STABLE, Support, kind_of};
use crate::cluster::Cluster;
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::source::Source;

pub async fn support(source: &Source) -> Result<Support> {
    let Some(cluster) = source.live() else { return Ok(Support::Unknown) };
    for api_version in [STABLE, BETA] {
        match cluster.kind_of(api_version, MUTATING_POLICY).await {
            Ok(Some(_)) => return Ok(Support::Served(api_version)),
            Err(error) if error.kind() != ErrorKind::Forbidden => {
                return Err(error).context("cannot ask the server whether it has admission policies");
            }
            _ => {}
        }
    }
    Ok(Support::NotServed)
}

pub async fn read(source: &Source, namespace: &str, agent: &str) -> Result<Policies> {
    read_with(source, support(source).await?, namespace, agent).await
}

/// A user who may not read policies finds none. The roles of earlier releases do not allow it.
pub async fn read_with(source: &Source, support: Support, namespace: &str, agent: &str) -> Result<Policies> {
    let Some(cluster) = source.live() else { return Ok(Policies::default()) };
    let guard = Purpose::Guard.objects(STABLE, namespace, agent).to_vec();
    let sizing = match support {
        Support::Served(version) => {
            [Purpose::Size, Purpose::Fallback].map(|purpose| purpose.objects(version, namespace, agent)).concat()
        }
        _ => Vec::new(),
    };
    let objects = try_join_all(sizing.iter().chain(&guard).map(|object| get(cluster, object))).await?;
    Ok(Policies { support, objects: objects.into_iter().flatten().collect() })
}

/// For many agents at once. One request shows that an agent has no sizing policy, and a guard is not looked for.
pub async fn read_if_sized(source: &Source, support: Support, namespace: &str, agent: &str) -> Result<Policies> {
    if let (Some(cluster), Support::Served(version)) = (source.live(), support)
        && get(cluster, &Purpose::Size.objects(version, namespace, agent)[0]).await?.is_some()
    {
        return read_with(source, support, namespace, agent).await;
    }
    Ok(Policies { support, objects: Vec::new() })
}

async fn get(cluster: &Cluster, object: &Value) -> Result<Option<Value>> {
    match cluster.get(&kind_of(object), "", object.name()).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok(None),
        found => found.with_context(|| format!("cannot read {}", object.reference())),
    }
}

pub async fn read_admission(
    source: &Source,
    namespace: &str,
    policy: SizingPolicy,
    is_in_force: bool,
) -> Result<Admission> {
    let listed = source.read(&[Query::all(kind::LIMIT_RANGE).within(namespace).optional()]).await?;
    Ok(Admission {
        policy,
        is_in_force,
        limit_ranges: listed.all(&kind::LIMIT_RANGE)?,
        earlier_containers: Default::default(),
    })
}
