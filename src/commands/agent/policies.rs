//! Reads an agent's admission policies.

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::Value;

use crate::calc::agent::installed::policies::{BETA, MUTATING_POLICY, Policies, Purpose, STABLE, Support, kind_of};
use crate::error::api::ErrorKind;
use crate::model::object::Json;
use crate::source::Source;

pub async fn support(source: &Source) -> Result<Support> {
    let Some(cluster) = source.live() else { return Ok(Support::Unknown) };
    for api_version in [STABLE, BETA] {
        match cluster.kind_of(api_version, MUTATING_POLICY).await {
            Ok(Some(_)) => return Ok(Support::Served(api_version)),
            Ok(None) => {}
            Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(Support::Forbidden),
            Err(error) => return Err(error).context("cannot ask the server whether it has admission policies"),
        }
    }
    Ok(Support::NotServed)
}

pub async fn read(source: &Source, namespace: &str, agent: &str) -> Result<Policies> {
    read_with(source, support(source).await?, namespace, agent).await
}

pub async fn read_with(source: &Source, support: Support, namespace: &str, agent: &str) -> Result<Policies> {
    let guard = Purpose::Guard.objects(STABLE, namespace, agent);
    read_objects(source, support, sizing_objects(support, namespace, agent).into_iter().chain(guard)).await
}

/// For many agents at once. The policy and its binding show that an agent has none, and a guard is not looked for.
pub async fn read_if_sized(source: &Source, support: Support, namespace: &str, agent: &str) -> Result<Policies> {
    let found = read_objects(source, support, sizing_objects(support, namespace, agent).into_iter().take(2)).await?;
    if found.objects.is_empty() { Ok(found) } else { read_with(source, support, namespace, agent).await }
}

fn sizing_objects(support: Support, namespace: &str, agent: &str) -> Vec<Value> {
    match support {
        Support::Served(version) => {
            [Purpose::Size, Purpose::Fallback].map(|purpose| purpose.objects(version, namespace, agent)).concat()
        }
        Support::NotServed | Support::Forbidden | Support::Unknown => Vec::new(),
    }
}

/// A guard that the user may not read is left out, since a dry run reports its denial.
async fn read_objects(source: &Source, support: Support, wanted: impl Iterator<Item = Value>) -> Result<Policies> {
    let Some(cluster) = source.live() else { return Ok(Policies::default()) };
    let get = async |object: Value| match cluster.get(&kind_of(&object), "", object.name()).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => Ok((None, Purpose::of(&object) != Some(Purpose::Guard))),
        found => found.map(|found| (found, false)).with_context(|| format!("cannot read {}", object.reference())),
    };
    let (objects, refusals): (Vec<_>, Vec<_>) = try_join_all(wanted.map(get)).await?.into_iter().unzip();
    let is_unknown = support == Support::Forbidden || refusals.contains(&true);
    Ok(Policies { support, objects: objects.into_iter().flatten().collect(), is_unknown })
}
