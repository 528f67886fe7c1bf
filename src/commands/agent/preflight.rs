//! Finds out, before the first write, what would stop a plan halfway: admission control, quotas, other controllers
//! and full nodes. A check that needs a permission which the user lacks is skipped with a warning.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::calc::agent::delivery::container;
use crate::calc::agent::plan::diff::Diff;
use crate::calc::agent::plan::fit::{self, Misfit};
use crate::calc::agent::plan::object_change::ObjectChange;
use crate::calc::agent::plan::policy_change::PolicyChange;
use crate::calc::agent::plan::risks::{self, ADOPTING_KINDS};
use crate::calc::agent::plan::steps::{Command, Plan, RolloutOptions};
use crate::calc::agent::plan::{admission, quota};
use crate::calc::agent::review::Review;
use crate::calc::agent::rules::amount::SIZED_RESOURCES;
use crate::calc::risks::{Consent, Risks};
use crate::change::driver::WRITES_AT_ONCE;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::error::api::ErrorKind;
use crate::model::kind;
use crate::model::object::{Json, decode};
use crate::model::pod_spec::PodSpec;
use crate::model::query::Query;
use crate::model::snapshot::Snapshot;
use crate::output;
use crate::source::Source;

/// Under a policy, each node may have a size of its own. This many are tried, from the smallest to the largest.
const MOST_TRIED_SIZES: usize = 30;

/// A plan, with what was found out about it.
pub struct Planned {
    pub plan: Plan,
    pub risks: Risks,
    pub misfits: Vec<Misfit>,
    pub review: Review,
    /// Whether `risks` covers the ResourceQuotas.
    pub has_read_quotas: bool,
}

impl Planned {
    /// With only the risks that the plan itself shows. `daemon_sets` are all those of the namespace.
    pub fn unchecked(plan: Plan, nodes: &Snapshot, daemon_sets: &[Value]) -> Self {
        let risks = risks::assess(&plan, nodes, daemon_sets);
        Self { risks, plan, misfits: Vec::new(), review: Review::default(), has_read_quotas: false }
    }
}

/// Orders the operations of `diff`, and checks them. Without a `server`, no pod is tried.
pub async fn plan_and_check(
    source: &Source,
    server: Option<&Cluster>,
    (command, options): (Command, RolloutOptions),
    mut diff: Diff,
    nodes: &Snapshot,
    daemon_sets: &[Value],
) -> Result<Planned> {
    let namespace = read_namespace(source, &diff).await?;
    let mut found = Risks::default();
    admission::apply_limit_ranges(&mut diff, &namespace.all(&kind::LIMIT_RANGE)?, &mut found);
    if let Some(cluster) = server.filter(|_| !found.is_refused() && admission::can_try_pods(&diff)) {
        try_pods(cluster, &mut diff, nodes, &mut found).await?;
    }
    if let Some(cluster) = server.filter(|_| diff.is_via_policy()) {
        try_sized_pods(cluster, &diff, nodes, &mut found).await?;
    }
    let mut neighbours = daemon_sets.to_vec();
    for kind in &ADOPTING_KINDS {
        neighbours.extend(namespace.all::<Value>(kind)?);
    }
    let mut planned = Planned::unchecked(Plan::new(command, diff, options), nodes, &neighbours);
    quota::check(&planned.plan, &namespace.all(&kind::RESOURCE_QUOTA)?, &mut found);
    planned.has_read_quotas = !namespace.was_refused(&kind::RESOURCE_QUOTA);
    if command != Command::Restart && !planned.plan.diff.is_via_policy() {
        planned.misfits = find_misfits(source, &planned.plan.diff, nodes).await?;
        fit::require_force_for_preemption(&planned.misfits, &mut found);
    }
    if server.is_none() {
        found.turn_refusals_into_warnings();
    }
    planned.risks.extend(found);
    Ok(planned)
}

async fn read_namespace(source: &Source, diff: &Diff) -> Result<Snapshot> {
    let adopting = ADOPTING_KINDS.into_iter().filter(|_| diff.handover.is_some());
    let kinds = [kind::LIMIT_RANGE, kind::RESOURCE_QUOTA].into_iter().chain(adopting);
    let queries: Vec<Query> =
        kinds.map(|kind| Query::all(kind).within(diff.state.namespace.as_str()).optional()).collect();
    let snapshot = source.read(&queries).await?;
    if !snapshot.refused.is_empty() {
        let kinds: Vec<&str> = snapshot.refused.iter().map(|query| query.kind.plural.as_ref()).collect();
        output::warn(format!("you may not list {}, so the plan is not checked against them", kinds.join(", ")));
    }
    Ok(snapshot)
}

enum Trial {
    Admitted(Box<PodSpec>),
    Refused(String),
    Unknown,
}

/// Has the server try one pod of each DaemonSet that will create pods.
async fn try_pods(cluster: &Cluster, diff: &mut Diff, nodes: &Snapshot, risks: &mut Risks) -> Result<()> {
    let creating = diff.daemon_sets.iter().enumerate().filter(|(_, change)| diff.creates_pods(change));
    let try_group = async |(index, change): (usize, &ObjectChange)| {
        let node = &change.nodes()[0];
        let trial = try_pod(cluster, change.outcome().unwrap_or(change.object()), node).await?;
        let old_pod_passes = match (&trial, admission::running_on(diff, node, nodes)) {
            (Trial::Refused(_), Some(old)) => !matches!(try_pod(cluster, &old.object, node).await?, Trial::Refused(_)),
            _ => true,
        };
        anyhow::Ok((index, trial, old_pod_passes))
    };
    let trials: Vec<_> = stream::iter(creating).map(try_group).buffered(WRITES_AT_ONCE).try_collect().await?;
    for (index, trial, old_pod_passes) in trials {
        let change = &mut diff.daemon_sets[index];
        match trial {
            Trial::Admitted(spec) => change.admitted_pod = Some(*spec),
            Trial::Refused(cause) => admission::add_refusal(change, &cause, old_pod_passes, risks),
            Trial::Unknown => {}
        }
    }
    Ok(())
}

/// Has the server try a pod of each size that the policy will give, so that no other rule refuses one later.
async fn try_sized_pods(cluster: &Cluster, diff: &Diff, nodes: &Snapshot, risks: &mut Risks) -> Result<()> {
    let Some(PolicyChange { admission, daemon_set, .. }) = &diff.policy else { return Ok(()) };
    let mut written = daemon_set.object.clone();
    *written.make(&["metadata", "namespace"]) = diff.state.namespace.as_str().into();
    let mut sized = BTreeMap::new();
    for node in nodes.nodes.iter().filter(|node| daemon_set.is_for(node)) {
        let sizes = admission.sizes(&daemon_set.template.spec, node)?;
        let order: Vec<_> =
            sizes.iter().map(|size| SIZED_RESOURCES.map(|name| size.resources.requests.amount(name))).collect();
        sized.entry(order).or_insert((node, sizes));
    }
    let (sized, mut refusals) = (Vec::from_iter(sized.into_values()), Vec::new());
    let step = sized.len().div_ceil(MOST_TRIED_SIZES).max(1);
    for (_, (node, sizes)) in
        sized.iter().enumerate().filter(|(index, _)| index % step == 0 || index + 1 == sized.len())
    {
        let mut object = written.clone();
        sizes.iter().for_each(|size| container::set_size(&mut object, size));
        // No node has this name, so a policy that is in force already leaves the pod as it is.
        if let Trial::Refused(cause) = try_pod(cluster, &object, "dry-run").await? {
            refusals.push(format!("the server would refuse the pod on {} with its new size: {cause}", node.name));
        }
    }
    let Some(refusal) = refusals.pop() else { return Ok(()) };
    match try_pod(cluster, &written, "dry-run").await? {
        Trial::Refused(_) => risks.require(
            Consent::Force,
            refusal,
            "it refuses the manifest's size too. If the rule is about you, pass --force",
        ),
        _ => risks.refuse(refusal, "change the sizes to meet that rule, or have the rule changed"),
    }
    Ok(())
}

async fn try_pod(cluster: &Cluster, daemon_set: &Value, node: &str) -> Result<Trial> {
    let path = Path::collection(&kind::POD, daemon_set.namespace());
    let request = Request::create(path, &admission::trial_pod(daemon_set, node)).dry_run(true);
    match cluster.call(&request).await {
        Ok(pod) => Ok(Trial::Admitted(decode(&pod["spec"]).context("cannot read the pod of a dry run")?)),
        // The trial is one pod more than the agent will have. The quota is judged over the whole plan instead.
        Err(error) if error.kind() == ErrorKind::QuotaExceeded => Ok(Trial::Unknown),
        Err(error) if error.kind() == ErrorKind::Forbidden => {
            output::warn(
                "you may not create pods, so no dry run has shown that admission control accepts the new ones",
            );
            Ok(Trial::Unknown)
        }
        // This includes a webhook that is down, which would refuse the controller's pods too.
        Err(error) if error.refusal().is_some() => Ok(Trial::Refused(error.to_string())),
        Err(error) => Err(error).context("nothing was changed: cannot try a pod"),
    }
}

/// This reads every pod in the cluster, so it does nothing for a plan that creates no pod.
async fn find_misfits(source: &Source, diff: &Diff, nodes: &Snapshot) -> Result<Vec<Misfit>> {
    if !diff.daemon_sets.iter().any(|change| diff.creates_pods(change)) {
        return Ok(Vec::new());
    }
    let queries = [Query::all(kind::POD).active().optional(), Query::all(kind::PRIORITY_CLASS).optional()];
    let everything = source.read(&queries).await?;
    if everything.was_refused(&kind::POD) {
        output::warn("you may not list the pods of all namespaces, so whether the new sizes fit is unchecked");
    }
    Ok(fit::misfits(diff, nodes, &everything.pods, &everything.all(&kind::PRIORITY_CLASS)?))
}
