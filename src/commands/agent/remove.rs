//! `remove`: uninstall the agent.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::change::AgentChange;
use super::input::daemon_set_name;
use super::policies;
use super::preflight::Planned;
use super::read::{Depth, find_agent, read_companions, read_run, read_state};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::steps::{Command, Plan, RolloutOptions};
use crate::calc::risks::Consent;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::agent::RemoveArgs;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: &RemoveArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let plan = Plan::new(Command::Remove, Diff::for_remove(read(args, source).await?), RolloutOptions::default());
    // A removal needs no nodes, and its role may not list them.
    let nodes = Snapshot::default();
    let plans = [Planned::unchecked(plan, &nodes, &[])];
    let consents = Consent::given([(Consent::SyncPaused, args.sync.sync_paused)]);
    driver::run(&AgentChange::new(&plans, &nodes, &consents, Duration::ZERO, mode), mode).await
}

async fn read(args: &RemoveArgs, source: &Source) -> Result<AgentState> {
    let (name, namespace) = (daemon_set_name(&args.agent.name)?, source.namespace());
    let daemon_sets: Vec<Value> =
        source.read(&[Query::all(kind::DAEMON_SET).within(namespace)]).await?.all(&kind::DAEMON_SET)?;
    let agent = match find_agent(name, namespace, &daemon_sets) {
        // A removal that was cut off after its last DaemonSet has only its Lease left.
        Err(_) if read_run(source, namespace, name).await?.is_some() => InstalledAgent::find(name, [])?,
        // Another tool has uninstalled the agent, and knew nothing of its policies.
        Err(_) if !policies::read(source, namespace, name).await?.objects.is_empty() => InstalledAgent::find(name, [])?,
        found => found?,
    };
    let selectors = agent.selectors([]);
    let mut state = read_state(source, namespace, agent, &selectors, Depth::Pods).await?;
    state.policies = policies::read(source, namespace, &state.agent.name).await?;
    read_companions(source, &mut state, &[]).await?;
    Ok(state)
}
