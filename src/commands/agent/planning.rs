//! Making a plan, and having the server check all of it before the first write.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::given::{Given, require_unmasked};
use super::resolve::{self, Agent, Entry, Options, Resolved};
use super::state::{Depth, read_companions, read_state};
use crate::calc::agent::family::{self, Family};
use crate::calc::agent::fit::Misfit;
use crate::calc::agent::goal::{self, Goal, Leftovers};
use crate::calc::agent::handover;
use crate::calc::agent::manifest::DaemonSet;
use crate::calc::agent::plan::Plan;
use crate::calc::agent::risks::Risks;
use crate::calc::agent::split::Inputs;
use crate::calc::agent::step::{Action, Step};
use crate::cli::agent::WantedArgs;
use crate::cli::values::Reference;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::cluster::write::Dependents;
use crate::error::api::ErrorKind;
use crate::error::api::{ApiError, if_present};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::{FIELD_MANAGER, Json};
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;
use crate::output;
use crate::source::Source;

const CHECKS_AT_ONCE: usize = 8;

pub struct Planned {
    pub plan: Plan,
    pub risks: Risks,
    pub misfits: Vec<Misfit>,
}

#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub source: &'a Source,
    /// The server that is asked what it would make of each write.
    pub checker: Option<&'a Cluster>,
    /// For `diff` and client dry runs, which do with what the user may read.
    pub only_looks: bool,
}

impl Planner<'_> {
    /// A plan for each agent, and the nodes.
    pub async fn for_apply(&self, args: &WantedArgs, given: &Given) -> Result<(Vec<Planned>, Snapshot)> {
        let options = Options { prune: args.prune, ..Options::default() };
        let Resolved { snapshot, daemon_sets, agents, layout } = resolve::resolve(given, self.source, &options).await?;
        let others: Vec<String> = layout
            .iter()
            .filter_map(|entry| if let Entry::Other(object) = entry { Some(object.reference()) } else { None })
            .collect();
        if agents.is_empty() {
            let hint = "give the original manifest, a whole render of one, or the template with --template";
            return Err(problem(format!("there is no DaemonSet to split among {}", some_of(&others)), hint));
        }
        if !others.is_empty() {
            output::note(format!("Left alone, for `kubectl apply`: {}", others.join(", ")));
        }
        let leftovers = match (args.only_group.is_empty(), args.prune) {
            (false, _) => Leftovers::None,
            (true, true) => Leftovers::All,
            (true, false) => Leftovers::OfDroppedGroups,
        };
        let mut plans = Vec::new();
        for Agent { namespace, mut split, live, settings, previous } in agents {
            require_unmasked(&split.original.object)?;
            if leftovers == Leftovers::None {
                let running = running_original(&live, split.templated)?.unwrap_or_else(|| split.original.clone());
                let inputs = Inputs { settings: &settings, nodes: &snapshot.nodes, previous: &previous, prune: false };
                split.limit_to(&args.only_group, &running, &inputs)?;
            }
            let owners = self.owners(args.owner.as_ref(), &namespace).await?;
            let goal = goal::of_apply(split, &live, previous, &namespace, owners.as_deref(), leftovers)?;
            plans.push(self.plan(goal, live, &namespace, &snapshot, &daemon_sets[&namespace]).await?);
        }
        Ok((plans, snapshot))
    }

    async fn owners(&self, owner: Option<&Reference>, namespace: &str) -> Result<Option<Vec<Value>>> {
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
            return Err(problem(
                format!("there is no {} {name} in {namespace}", kind.name),
                "an owner lives in the agent's namespace",
            ));
        };
        Ok(Some(vec![
            json!({"apiVersion": kind.api_version, "kind": kind.name, "name": name, "uid": owner.uid(), "controller": true}),
        ]))
    }

    pub async fn plan(
        &self,
        goal: Goal,
        family: Family,
        namespace: &str,
        nodes: &Snapshot,
        neighbours: &[Value],
    ) -> Result<Planned> {
        let selectors = family.selectors(goal.parts.iter().map(|part| &part.daemon_set));
        let depth = if self.only_looks { Depth::Estimate } else { Depth::Revisions };
        let mut state = read_state(self.source, namespace, family, &selectors, depth).await?;
        let kinds = read_companions(self.source, &mut state, &goal.companions).await?;
        let mut plan = Plan::draft(goal, state, nodes, &kinds)?;
        // A name that is taken would fail the server's check with a message that says less.
        let names_are_free =
            Risks::of(&plan, nodes, neighbours).obstacles.iter().all(|obstacle| obstacle.flag.is_some());
        if let Some(cluster) = self.checker.filter(|_| names_are_free) {
            self.check(cluster, &mut plan).await?;
        }
        plan.settle(nodes);
        Ok(Planned { risks: Risks::of(&plan, nodes, neighbours), plan, misfits: Vec::new() })
    }

    async fn check(&self, cluster: &Cluster, plan: &mut Plan) -> Result<()> {
        let checks = stream::iter(plan.steps_mut()).map(async |step| match predict(cluster, step).await {
            Err(error) if self.only_looks && error.kind() == ErrorKind::Forbidden => {
                output::warn("you may not write these objects, so the server was not asked what it would make of them");
                Ok(())
            }
            checked => checked.with_context(|| format!("nothing was changed: the server refuses {}", step.reference())),
        });
        checks.buffered(CHECKS_AT_ONCE).try_collect::<()>().await?;
        if !self.only_looks {
            check_the_rest(cluster, plan).await.context("nothing was changed: the server would refuse a later step")?;
        }
        Ok(())
    }

    /// Looks at every pod in the cluster, so only for plans that make new pods.
    pub async fn check_fit(&self, plans: &mut [Planned], nodes: &Snapshot) -> Result<()> {
        if plans.iter().all(|planned| planned.plan.making_pods().next().is_none()) {
            return Ok(());
        }
        let queries = [Query::all(kind::POD).active().optional(), Query::all(kind::PRIORITY_CLASS).optional()];
        let everything = self.source.read(&queries).await?;
        if everything.was_refused(&kind::POD) {
            output::warn("you may not list the pods of all namespaces, so whether the new sizes fit is unchecked");
        }
        let classes = everything.all(&kind::PRIORITY_CLASS)?;
        for planned in plans {
            planned.misfits = planned.plan.misfits(nodes, &everything.pods, &classes);
            planned.risks.check_fit(&planned.misfits);
        }
        Ok(())
    }
}

/// What the catch-all stays during a canary.
fn running_original(live: &Family, templated: bool) -> Result<Option<DaemonSet>> {
    let manifest = match live.catch_all().filter(|member| templated && member.record.is_some()) {
        Some(catch_all) => Some(family::unsplit(catch_all)?),
        None => live.original()?.map(|original| original.manifest),
    };
    manifest.map(DaemonSet::new).transpose()
}

/// The fields that a refused apply would take from managers other than us; none if it was refused for another reason.
pub fn foreign_fields(error: &ApiError) -> Option<Vec<String>> {
    let foreign = error.field_conflicts().into_iter().filter(|conflict| conflict.manager != FIELD_MANAGER);
    let named = foreign.map(|conflict| format!("{} ({})", conflict.field, conflict.manager));
    (error.kind() == ErrorKind::FieldConflict).then(|| named.collect())
}

async fn predict(cluster: &Cluster, step: &mut Step) -> Result<(), ApiError> {
    let Some(wanted) = &step.wanted else { return Ok(()) };
    let apply = async |force| cluster.call(&Request::apply(&step.kind, wanted, force).dry_run(true)).await;
    step.predicted = Some(if step.action == Action::Recreate {
        // Under another name, since its own is still taken.
        let mut trial = wanted.clone();
        trial.take_at(&["metadata", "name"]);
        *trial.make(&["metadata", "generateName"]) = format!("{}-", wanted.name()).into();
        let request =
            Request::create(Path::collection(&step.kind, wanted.namespace()), &trial).with("fieldValidation", "Strict");
        let mut made = cluster.call(&request.dry_run(true)).await?;
        made.take_at(&["metadata", "generateName"]);
        *made.make(&["metadata", "name"]) = wanted.name().into();
        made
    } else {
        match apply(false).await {
            Err(error) => {
                step.conflicts = foreign_fields(&error).ok_or(error)?;
                apply(true).await?
            }
            Ok(made) => made,
        }
    });
    Ok(())
}

/// The deletions and the handover's own writes: a permission that is missing must not show halfway.
async fn check_the_rest(cluster: &Cluster, plan: &Plan) -> Result<()> {
    let removed = plan.steps().filter(|step| matches!(step.action, Action::Delete | Action::Recreate));
    let mut requests: Vec<Request> = removed
        .filter_map(|step| Some(Request::delete_object(&step.kind, step.live.as_ref()?, Dependents::Delete)))
        .collect();
    requests.extend(plan.handover.iter().map(|handover| Request::apply(&kind::DAEMON_SET, &handover.holder, true)));
    let moves = plan.handover.is_some()
        || plan
            .daemon_sets
            .iter()
            .any(|step| step.live.is_some() && step.action == Action::Update && step.changes_placement());
    let pod = plan.state.pods.iter().find(|pod| moves && pod.labels.contains_key(handover::REVISION_LABEL));
    requests.extend(
        pod.map(|pod| Request::patch(Path::object(&kind::POD, &pod.namespace, &pod.name), Patch::Merge, &json!({}))),
    );
    for request in requests {
        if_present(cluster.call(&request.dry_run(true)).await)?;
    }
    Ok(())
}
