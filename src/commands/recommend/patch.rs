//! `-o patch`, and the sized DaemonSets that `-o values` starts from too.

use std::collections::BTreeMap;

use anyhow::Result;

use super::formats::SIZES_FROM;
use super::text;
use crate::calc::agent::delivery::in_place::template_patch;
use crate::calc::agent::delivery::method::{Delivery, OneSize};
use crate::calc::agent::delivery::patch;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::state::AgentState;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::{Command, Goal, Wanted};
use crate::calc::agent::usage::agent::Agent;
use crate::calc::agent::usage::report::Recommendation;
use crate::commands::agent::fit::require_fit;
use crate::error::problem;
use crate::model::node::Node;
use crate::model::snapshot::SnapshotBuilder;
use crate::output::{self, data};
use crate::source::Source;

pub struct SizedAgent<'a> {
    pub agent: &'a Agent,
    pub result: &'a Recommendation,
    /// Its DaemonSet with the one size.
    pub daemon_set: DaemonSet,
}

impl<'a> SizedAgent<'a> {
    pub fn new(agent: &'a Agent, result: &'a Recommendation, nodes: &[Node]) -> Result<Self> {
        Ok(Self { agent, result, daemon_set: patch::sized(&agent.original, result.section.as_ref(), nodes)? })
    }

    /// Fails if a change to its manifest would not reach its pods.
    pub fn require_plain(&self) -> Result<()> {
        let Agent { installed, policies, pods, .. } = self.agent;
        let state = match policies.sizing().is_some() || pods.iter().any(health::was_sized) {
            true => "a policy sizes",
            false if installed.is_split() => "the rules that are stored with it size",
            false => return Ok(()),
        };
        Err(problem(
            format!("{state} {}, so one size in its manifest would not hold", installed.name),
            "print its sizes with -o config, or `revert` it first",
        ))
    }
}

/// An error for whatever an output lacks, and the results that it is about.
pub type Printed<'a> = (Vec<anyhow::Error>, Vec<&'a Recommendation>);

pub async fn print<'a>(all: &[SizedAgent<'a>], nodes: &[Node], source: &Source, force: bool) -> Result<Printed<'a>> {
    let (mut plain, mut errors) = (Vec::new(), Vec::new());
    for sized in all {
        match sized.require_plain() {
            Ok(()) => plain.push(sized),
            Err(error) => errors.push(error),
        }
    }
    explain_and_check(&plain, nodes, source, force).await?;
    let patch = |sized: &&SizedAgent| patch::between(&sized.agent.original, &sized.daemon_set, &sized.agent.namespace);
    let patches = Vec::from_iter(plain.iter().filter_map(patch));
    if !patches.is_empty() {
        output::print(&format!("{SIZES_FROM} It is a strategic merge patch.\n{}", data::yaml_documents(&patches)?))?;
    } else if errors.is_empty() {
        errors.push(no_sizes());
    }
    Ok((errors, plain.iter().map(|sized| sized.result).collect()))
}

pub fn no_sizes() -> anyhow::Error {
    problem("there are no sizes to print", "no container has a request or a limit, or enough usage to get one")
}

/// Says what each agent gets, and takes that through the checks of `apply` for room, quotas and LimitRanges.
pub async fn explain_and_check(all: &[&SizedAgent<'_>], nodes: &[Node], source: &Source, force: bool) -> Result<()> {
    let (mut wanted, mut states, mut daemon_sets) = (Vec::new(), Vec::new(), BTreeMap::new());
    for SizedAgent { agent, result, daemon_set } in all {
        text::one_size_notes(result).into_iter().for_each(output::note);
        let Some(live) = agent.installed.catch_all().filter(|_| result.section.is_some()) else { continue };
        let (namespace, policies) = (agent.namespace.clone(), agent.policies.clone());
        let state = AgentState { namespace, agent: agent.installed.clone(), policies, ..AgentState::default() };
        let (patch, object) = template_patch(live, &daemon_set.object)?;
        let goal = Goal::Deliver(Delivery::OneSize(OneSize::Patched { patch, object }));
        wanted.push(Wanted::new(Command::SetResources, &state, goal));
        daemon_sets.insert(state.namespace.clone(), Vec::new());
        states.push(state);
    }
    let mut snapshot = SnapshotBuilder::default();
    snapshot.add_nodes(nodes.to_vec());
    require_fit(source, &wanted, Observed::new(snapshot.finish(), daemon_sets, states), force).await
}
