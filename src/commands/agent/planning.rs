//! Reads what a plan needs from the cluster, and has `calc::rollout` make it.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::executor::apply::try_apply;
use super::input::{AgentInput, require_unmasked};
use super::preflight::{self, Planned};
use super::read::{Depth, RenderOptions, read_and_render, read_companions, read_state};
use crate::calc::agent::installed::InstalledAgent;
use crate::calc::render::agents::{Item, agents};
use crate::calc::risks::Risks;
use crate::calc::rollout::desired::{ApplyOptions, DesiredState};
use crate::calc::rollout::diff::Diff;
use crate::calc::rollout::object_change::ObjectChange;
use crate::calc::rollout::plan::{Command, Plan, RolloutOptions};
use crate::calc::rollout::risks;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::mode::Mode;
use crate::change::writer::Writer;
use crate::cli::agent::WantedArgs;
use crate::cli::values::Reference;
use crate::cluster::Cluster;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::model::kind::Kind;
use crate::model::object::Json;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;
use crate::output;
use crate::source::Source;

pub struct Planner<'a> {
    source: &'a Source,
    /// The server that is asked what it would make of each object.
    server: Option<&'a Cluster>,
    /// `diff` only compares objects. It makes do with what the user may read, and skips the checks before a run.
    is_for_diff: bool,
    options: RolloutOptions,
}

impl<'a> Planner<'a> {
    pub fn for_change(source: &'a Source, mode: Mode<'a>, options: RolloutOptions) -> Self {
        Self { source, server: mode.server(), is_for_diff: false, options }
    }

    pub fn for_diff(source: &'a Source) -> Self {
        Self { source, server: source.live(), is_for_diff: true, options: RolloutOptions::default() }
    }

    /// Returns a plan for each agent in the input, and the nodes.
    pub async fn plan_apply(&self, args: &WantedArgs, input: &AgentInput) -> Result<(Vec<Planned>, Snapshot)> {
        let render =
            read_and_render(input, self.source, &RenderOptions { prune: args.prune, ..Default::default() }).await?;
        let others =
            render.items.iter().filter_map(|item| if let Item::Other(object) = item { Some(object) } else { None });
        let others: Vec<String> = others.map(Json::reference).collect();
        if others.len() == render.items.len() {
            let hint = "give the original manifest, a whole render of one, or the template with --template";
            return Err(problem(format!("there is no DaemonSet to split among {}", some_of(&others)), hint));
        }
        if !others.is_empty() {
            output::note(format!("Left alone, for `kubectl apply`: {}", others.join(", ")));
        }
        let mut plans = Vec::new();
        for agent in agents(&render.items) {
            require_unmasked(&agent.split.original.object)?;
            let (namespace, daemon_sets) = (&agent.namespace, &render.daemon_sets[&agent.namespace]);
            let owners = self.owner_references(args.owner.as_ref(), namespace).await?;
            let options = ApplyOptions { prune: args.prune, only_groups: &args.only_group, owners: owners.as_deref() };
            let desired = DesiredState::for_apply(agent, &render.nodes.nodes, &options)?;
            let diff = self.diff(desired, agent.installed.clone(), namespace, &render.nodes, daemon_sets).await?;
            plans.push(self.plan(Command::Apply, diff, &render.nodes, daemon_sets).await?);
        }
        Ok((plans, render.nodes))
    }

    /// Returns `None` without `--owner`, and an empty list for `--owner none`.
    async fn owner_references(&self, owner: Option<&Reference>, namespace: &str) -> Result<Option<Vec<Value>>> {
        let (kind, name) = match owner {
            None => return Ok(None),
            Some(Reference { kind: None, name }) if name == "none" => return Ok(Some(Vec::new())),
            Some(Reference { kind: None, .. }) => {
                return Err(problem("--owner needs a kind", "write it like deployment/NAME"));
            }
            Some(Reference { kind: Some(kind), name }) => (kind, name),
        };
        let kind = match Kind::typed(kind) {
            Some(kind) => kind,
            None => self.source.require_live("an owner of that kind")?.kind_typed(kind).await?,
        };
        let Some(owner) = self.source.get(&kind, namespace, name).await? else {
            let message = format!("there is no {} {name} in {namespace}", kind.name);
            return Err(problem(message, "an owner lives in the agent's namespace"));
        };
        Ok(Some(vec![
            json!({"apiVersion": kind.api_version, "kind": kind.name, "name": name, "uid": owner.uid(), "controller": true}),
        ]))
    }

    /// Compares the desired state with the cluster. `daemon_sets` are all those of the namespace.
    pub async fn diff(
        &self,
        desired: DesiredState,
        agent: InstalledAgent,
        namespace: &str,
        nodes: &Snapshot,
        daemon_sets: &[Value],
    ) -> Result<Diff> {
        let selectors = agent.selectors(desired.rendered.iter().map(|rendered| &rendered.daemon_set));
        let depth = if self.is_for_diff || self.server.is_none() { Depth::WhateverIsAllowed } else { Depth::Revisions };
        let mut state = read_state(self.source, namespace, agent, &selectors, depth).await?;
        let kinds = read_companions(self.source, &mut state, &desired.companions).await?;
        let mut diff = Diff::draft(desired, state, nodes, &kinds)?;
        // If a wanted name is taken, the server would refuse it with a message that says less than ours.
        let mut taken_names = Risks::default();
        risks::check_names(&diff, daemon_sets, &mut taken_names);
        if let Some(cluster) = self.server.filter(|_| !taken_names.is_refused()) {
            let writer = Writer::dry_run(cluster);
            let predictions = stream::iter(diff.changes_mut()).map(|change| self.predict(&writer, change));
            predictions.buffered(WRITES_AT_ONCE).try_collect::<()>().await?;
        }
        diff.finish(nodes);
        Ok(diff)
    }

    /// Asks the server what it would make of the wanted object.
    async fn predict(&self, writer: &Writer<'_>, change: &mut ObjectChange) -> Result<()> {
        let Some(wanted) = &change.wanted else { return Ok(()) };
        match try_apply(writer, change, wanted).await {
            Ok(applied) => (change.predicted, change.conflicts) = (Some(applied.object), applied.conflicts),
            // Whether the quota has room is judged over the whole plan, which may free some first.
            Err(error) if kind_of(&error) == Some(ErrorKind::QuotaExceeded) => {}
            Err(error) if self.is_for_diff && kind_of(&error) == Some(ErrorKind::Forbidden) => {
                output::warn("you may not write these objects, so the server was not asked what it would make of them");
            }
            Err(error) => {
                return Err(error).context(format!("nothing was changed: the server refuses {}", change.reference()));
            }
        }
        Ok(())
    }

    /// Orders the operations, and finds out what should stop them.
    pub async fn plan(&self, command: Command, diff: Diff, nodes: &Snapshot, daemon_sets: &[Value]) -> Result<Planned> {
        if self.is_for_diff || !diff.has_work() {
            return Ok(Planned::unchecked(Plan::new(command, diff, self.options), nodes, daemon_sets));
        }
        preflight::plan_and_check(self.source, self.server, (command, self.options), diff, nodes, daemon_sets).await
    }
}
