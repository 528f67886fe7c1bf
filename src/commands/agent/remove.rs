//! `remove`: uninstall the agent.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::change::AgentChange;
use super::history::read_history;
use super::input::daemon_set_name;
use super::named::find_agent;
use super::planning::Planned;
use super::policies;
use super::read::{Depth, read_companions, read_run, read_state};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::answers::Answers;
use crate::calc::agent::plan::make;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::{Command, Goal, RolloutOptions, Wanted};
use crate::calc::agent::review::Review;
use crate::calc::risks::Consent;
use crate::change::mode::Mode;
use crate::cli::agent::RemoveArgs;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(args: &RemoveArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let state = read(args, source).await?;
    let wanted = [Wanted::new(Command::Remove, &state, Goal::Remove)];
    // A removal needs no nodes and makes no pods, so it reads and tries nothing else.
    let observed = Observed::new(Snapshot::default(), [(state.namespace.clone(), Vec::new())].into(), vec![state]);
    let plans = make::plans(&wanted, &observed, &Answers::default(), RolloutOptions::default())?;
    let plans: Vec<_> = plans.into_iter().map(|plan| Planned { plan, review: Review::default() }).collect();
    let consents = Consent::given([(Consent::SyncPaused, args.sync.sync_paused)]);
    AgentChange::new(&plans, &observed, &consents, Duration::ZERO, mode).run().await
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
    let (selectors, policies) = (agent.selectors([]), policies::read(source, namespace, &agent.name).await?);
    let mut state = AgentState { namespace: namespace.to_owned(), agent, policies, ..AgentState::default() };
    read_state(source, &mut state, &selectors, Depth::default()).await?;
    read_companions(source, &mut state, &[]).await?;
    state.history = read_history(source, state.id()).await?;
    Ok(state)
}
