//! `revert`: back to the single, original DaemonSet, and its size.

use anyhow::Result;

use super::change::AgentChange;
use super::planning::Planner;
use super::policies;
use super::read::{NamedAgent, read_named, read_run};
use crate::calc::agent::plan::desired::DesiredState;
use crate::calc::agent::plan::steps::Command;
use crate::calc::risks::Consent;
use crate::change::driver;
use crate::change::mode::Mode;
use crate::cli::agent::RevertArgs;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

pub async fn run(args: &RevertArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    let NamedAgent { agent, nodes, daemon_sets } = read_named(&args.agent, source).await?;
    let namespace = source.namespace();
    let is_held = agent.members.iter().any(|member| member.is_held());
    let (policies, run) =
        (policies::read(source, namespace, &agent.name).await?, read_run(source, namespace, &agent.name).await?);
    if !agent.is_split() && !is_held && run.is_none() && policies.objects.is_empty() {
        output::note(format!("{} is a single DaemonSet already.", agent.name));
        if let View::Data(format) = mode.view() {
            format.print(&Items { items: [(); 0] })?;
        }
        return Ok(Outcome::Done);
    }
    let desired = DesiredState::for_revert(&agent, &nodes.nodes, namespace)?;
    let planner = Planner::for_change(source, mode, args.rollout.options());
    // A DaemonSet that a policy sizes was never ours to write.
    let mut diff = match policies.record()? {
        Some(_) => planner.diff_for_single(agent, &desired.original, namespace, &nodes, &daemon_sets).await?,
        None => planner.diff(desired, agent, namespace, &nodes, &daemon_sets).await?,
    };
    planner.add_policies(&mut diff, (policies, Vec::new()), false, None, &nodes).await?;
    let plans = [planner.plan(Command::Revert, diff, &nodes, &daemon_sets).await?];
    let consents = Consent::given([
        (Consent::Force, args.force),
        (Consent::ForceConflicts, args.force_conflicts),
        (Consent::SyncPaused, args.sync.sync_paused),
    ]);
    driver::run(&AgentChange::new(&plans, &nodes, &consents, args.rollout.timeout, mode), mode).await
}
