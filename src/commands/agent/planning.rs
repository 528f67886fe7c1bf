//! Reads what a plan needs from the cluster, and has `calc::rollout` make it.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::input::{AgentInput, require_unmasked};
use super::policies;
use super::preflight::{self, Planned};
use super::read::{Depth, RenderOptions, read_and_render, read_companions, read_state};
use crate::calc::agent::delivery::agents::{Item, RenderedAgent, agents};
use crate::calc::agent::delivery::in_place;
use crate::calc::agent::delivery::policy::sizing::SizingPolicy;
use crate::calc::agent::delivery::policy::{advice, guard};
use crate::calc::agent::installed::agent::InstalledAgent;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::policies::{Policies, Purpose};
use crate::calc::agent::plan::desired::{ApplyOptions, DesiredState};
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::object_change::ObjectChange;
use crate::calc::agent::plan::policy_change::{self, PolicyChange};
use crate::calc::agent::plan::risks;
use crate::calc::agent::plan::steps::{Command, Plan, RolloutOptions};
use crate::calc::agent::review::{Review, warnings};
use crate::calc::agent::rules::config::Via;
use crate::calc::risks::{Consent, Risks};
use crate::change::agent::apply::try_apply;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::mode::Mode;
use crate::change::writer::Writer;
use crate::cli::agent::WantedArgs;
use crate::cli::values::Reference;
use crate::cluster::Cluster;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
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

    /// Returns a plan for each agent in the input, with the warnings about its sizes and rules, and the nodes.
    pub async fn plan_apply(&self, args: &WantedArgs, input: &AgentInput) -> Result<(Vec<Planned>, Snapshot)> {
        self.plan_each(args, input, |agent, Planned { risks, review, .. }| {
            risks.warnings.extend(review.warnings(agent.rules.config.exact));
            if !risks.requires(Consent::Force) {
                risks.warnings.extend(review.lower_memory_limit());
            }
            risks.warnings.extend(warnings::of_rules(agent));
            risks.warnings.extend(warnings::of_canary(agent, &args.only_group));
        })
        .await
    }

    /// Like [`Self::plan_apply`], with the risks that `assess` adds to each plan.
    pub async fn plan_each(
        &self,
        args: &WantedArgs,
        input: &AgentInput,
        assess: impl Fn(&RenderedAgent, &mut Planned),
    ) -> Result<(Vec<Planned>, Snapshot)> {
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
            let (nodes, daemon_sets) = (&render.nodes, &render.daemon_sets[&agent.namespace]);
            let diff = match agent.via {
                Via::Split => self.diff_for_split(args, agent, nodes, daemon_sets).await?,
                Via::Policy => self.diff_for_policy(args, agent, nodes, daemon_sets).await?,
            };
            let mut planned = self.plan(Command::Apply, diff, nodes, daemon_sets).await?;
            assess(agent, &mut planned);
            plans.push(planned);
        }
        Ok((plans, render.nodes))
    }

    async fn diff_for_split(
        &self,
        args: &WantedArgs,
        agent: &RenderedAgent,
        nodes: &Snapshot,
        daemon_sets: &[Value],
    ) -> Result<Diff> {
        let RenderedAgent { namespace, split, .. } = agent;
        require_unmasked(&split.original.object)?;
        let owners = self.owner_references(args.owner.as_ref(), namespace).await?;
        let options = ApplyOptions { prune: args.prune, only_groups: &args.only_group, owners: owners.as_deref() };
        let desired = DesiredState::for_apply(agent, &nodes.nodes, &options)?;
        let policies = match split.from_template {
            true => policies::read(self.source, namespace, &split.agent).await?,
            false => agent.policies.clone(),
        };
        if !args.only_group.is_empty() && policies.record()?.is_some() {
            return Err(problem("leaving a policy moves every node, so it has no canary", "leave out --only-group"));
        }
        let mut diff = self.diff(desired, agent.installed.clone(), namespace, nodes, daemon_sets).await?;
        (diff.manifest, diff.is_from_template) = (Some(split.original.clone()), split.from_template);
        if !self.is_for_diff {
            diff.join_helm_release();
        }
        let guard = if args.guard { guard::objects(namespace, &split.agent).to_vec() } else { Vec::new() };
        self.add_policies(&mut diff, (policies, guard), true, None, nodes).await?;
        Ok(diff)
    }

    async fn diff_for_policy(
        &self,
        args: &WantedArgs,
        agent: &RenderedAgent,
        nodes: &Snapshot,
        daemon_sets: &[Value],
    ) -> Result<Diff> {
        let RenderedAgent { namespace, installed, split, .. } = agent;
        for (is_given, flag) in
            [(!args.only_group.is_empty(), "--only-group"), (args.owner.is_some(), "--owner"), (args.guard, "--guard")]
        {
            if is_given {
                return Err(problem(
                    format!("{flag} is for a split, and {} is sized by a policy", split.agent),
                    "leave it out, or pass --via split",
                ));
            }
        }
        if !args.agent.filename.is_empty() {
            output::note(format!("Left alone, for `kubectl apply`: {}", split.original.object.reference()));
        }
        let api_version = advice::api_version(agent.policies.support, &nodes.nodes)?;
        let mut diff = self.diff_for_single(installed.clone(), &split.original, namespace, nodes, daemon_sets).await?;
        let daemon_set = diff.wanted_daemon_sets().pop().unwrap_or(&split.original).clone();
        let policy = SizingPolicy::new(&agent.rules, &split.original);
        let objects = policy.objects(api_version, namespace, &daemon_set)?;
        self.add_policies(&mut diff, (agent.policies.clone(), objects), false, Some((policy, daemon_set)), nodes)
            .await?;
        Ok(diff)
    }

    /// The change that leaves the agent with one DaemonSet, which is none at all unless it is split.
    pub async fn diff_for_single(
        &self,
        agent: InstalledAgent,
        original: &DaemonSet,
        namespace: &str,
        nodes: &Snapshot,
        daemon_sets: &[Value],
    ) -> Result<Diff> {
        if agent.is_split() || agent.members.iter().any(|member| member.is_held()) {
            let desired = DesiredState::for_revert(&agent, &nodes.nodes, namespace)?;
            return self.diff(desired, agent, namespace, nodes, daemon_sets).await;
        }
        let selectors = agent.selectors([original]);
        let depth = if self.is_for_diff || self.server.is_none() { Depth::WhateverIsAllowed } else { Depth::Pods };
        Ok(Diff::without_daemon_sets(read_state(self.source, namespace, agent, &selectors, depth).await?, original))
    }

    /// Adds the change from the `live` policies and bindings to the `wanted` ones, and what that does to running pods.
    /// `sizing` is the wanted sizing policy with its DaemonSet, if there is one.
    pub async fn add_policies(
        &self,
        diff: &mut Diff,
        (live, wanted): (Policies, Vec<Value>),
        keeps_guard: bool,
        sizing: Option<(SizingPolicy, DaemonSet)>,
        nodes: &Snapshot,
    ) -> Result<()> {
        diff.policies = policy_change::objects(&live, wanted, keeps_guard);
        if let Some(cluster) = self.server {
            for change in diff.policies.iter_mut().filter(|change| policy_change::can_be_tried(change, &live)) {
                self.predict(&Writer::dry_run(cluster), change).await?;
            }
        }
        diff.policies.iter_mut().for_each(ObjectChange::finish);
        let earlier = live.record()?.as_ref().map(SizingPolicy::from_record).transpose()?;
        diff.state.policies = live;

        let is_in_force = sizing.is_some();
        let removed = earlier.clone().zip(diff.wanted_daemon_sets().pop().cloned());
        let Some((policy, daemon_set)) = sizing.or(removed) else { return Ok(()) };
        let mut admission = policies::read_admission(self.source, &diff.state.namespace, policy, is_in_force).await?;
        admission.earlier_containers = earlier.map(|earlier| earlier.containers()).unwrap_or_default();
        let resizes =
            |nodes| admission.resizes(&diff.state.agent, Some(&daemon_set.template.spec), &diff.state.pods, nodes);
        let mut planned = resizes(nodes)?;
        if !self.is_for_diff && planned.iter().any(|resize| resize.action != in_place::Action::Unchanged) {
            planned = resizes(&self.read_room().await?)?;
        }
        // A split gives the pods their sizes itself. Only the few that it keeps are resized, at the end.
        if !is_in_force && diff.changed_daemon_sets().next().is_some() {
            planned.clear();
        }
        diff.policy = Some(PolicyChange { admission, daemon_set, resizes: planned });
        Ok(())
    }

    /// The nodes, and the pods of all namespaces.
    async fn read_room(&self) -> Result<Snapshot> {
        let everything = self.source.read(&[Query::all(kind::NODE), Query::all(kind::POD).active().optional()]).await?;
        if everything.was_refused(&kind::POD) {
            output::warn("you may not list the pods of all namespaces, so whether the new sizes fit is unchecked");
        }
        Ok(everything)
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
            Err(error) if kind_of(&error) == Some(ErrorKind::Forbidden) && Purpose::of(wanted).is_some() => {
                let message = format!("nothing was changed: you may not write {}", change.reference());
                return Err(problem(
                    message,
                    "that needs the role in deploy/rbac/policy.yaml, which says what it allows",
                ));
            }
            Err(error) => {
                return Err(error).context(format!("nothing was changed: the server refuses {}", change.reference()));
            }
        }
        Ok(())
    }

    /// Orders the operations, and finds out what should stop them.
    pub async fn plan(&self, command: Command, diff: Diff, nodes: &Snapshot, daemon_sets: &[Value]) -> Result<Planned> {
        let mut planned = if self.is_for_diff || !diff.has_work() {
            Planned::unchecked(Plan::new(command, diff, self.options), nodes, daemon_sets)
        } else {
            preflight::plan_and_check(self.source, self.server, (command, self.options), diff, nodes, daemon_sets)
                .await?
        };
        planned.review = Review::of_plan(&planned.plan.diff, nodes)?;
        planned.risks.name(&planned.review.agent);
        Ok(planned)
    }
}
