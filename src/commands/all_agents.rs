//! Reads every agent of a namespace or of the cluster.

use anyhow::Result;
use futures::{StreamExt, stream};
use serde_json::Value;

use super::agent::policies;
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::policies::Support;
use crate::calc::agent::installed::state::AgentState;
use crate::change::driver::WRITES_AT_ONCE;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::source::Source;

pub struct AllAgents {
    /// Sorted by namespace and name. One that cannot be read is an error that names it.
    pub agents: Vec<Result<AgentState>>,
    /// The DaemonSets, and the answers to the other queries.
    pub snapshot: Snapshot,
}

/// Policies are looked for only if `support` says that the server has them.
pub async fn read(
    source: &Source,
    namespace: Option<&str>,
    support: Support,
    mut queries: Vec<Query>,
) -> Result<AllAgents> {
    queries.push(Query::all(kind::DAEMON_SET).within(namespace));
    let snapshot = source.read(&queries).await?;
    let daemon_sets: Vec<Value> = snapshot.all(&kind::DAEMON_SET)?;
    let mut installed = Vec::new();
    for objects in daemon_sets.chunk_by(|a, b| a.namespace() == b.namespace()) {
        installed
            .extend(InstalledAgent::all(objects).into_iter().map(|agent| (objects[0].namespace().to_owned(), agent)));
    }
    let with_policies = async |(namespace, agent): (String, Result<InstalledAgent>)| {
        let agent = agent?;
        let policies = policies::read_if_sized(source, support, &namespace, &agent.name).await?;
        Ok(AgentState { namespace, agent, policies, ..AgentState::default() })
    };
    let agents = stream::iter(installed).map(with_policies).buffered(WRITES_AT_ONCE).collect().await;
    Ok(AllAgents { agents, snapshot })
}
