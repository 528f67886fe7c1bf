//! `remove`: uninstall the agent.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::given::daemon_set_name;
use super::runner;
use super::show::require_consent;
use super::state::{Depth, find_family, read_companions, read_run, read_state};
use crate::calc::agent::family::Family;
use crate::calc::agent::handover;
use crate::calc::agent::plan::State;
use crate::calc::agent::risks::{Consent, Risks};
use crate::calc::agent::step::Step;
use crate::change::mode::Change;
use crate::cli::agent::{RemoveArgs, RolloutArgs};
use crate::cluster::request::Request;
use crate::cluster::write::Dependents;
use crate::error::api::if_present;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: &RemoveArgs, source: &Source) -> Result<Outcome> {
    let change = Change::begin(&args.change, source)?;
    let state = read(args, source).await?;
    let (family, steps) = (&state.family, steps(&state));
    let pods = state.pods.iter().filter(|pod| family.has(pod)).count();
    match args.change.output {
        Some(format) => {
            let item = |step: &Step| json!({"kind": step.kind.name, "name": step.name(), "namespace": state.namespace, "action": step.action});
            format.print(&Items { items: steps.iter().map(item).collect::<Vec<_>>() })?;
        }
        None => {
            output::line(format!(
                "This uninstalls {} from the namespace {}, and stops {}:",
                family.agent,
                state.namespace,
                count(pods, "pod")
            ))?;
            steps.iter().try_for_each(|step| output::line(format!("  {}", step.reference())))?;
        }
    }
    let mut risks = Risks::default();
    risks.check_managers(family.members.iter());
    require_consent([&risks], &[(Consent::SyncPaused, args.sync.sync_paused)], &change)?;
    let deletions =
        || steps.iter().map(|step| (step, Request::delete_object(&step.kind, step.object(), Dependents::Delete)));
    if let Some(cluster) = change.checker() {
        for (step, request) in deletions() {
            let checked = if_present(cluster.call(&request.dry_run(true)).await);
            checked
                .with_context(|| format!("nothing was changed: the server refuses to delete {}", step.reference()))?;
        }
    }
    let report = |step: &Step| format!("{} deleted", step.reference());
    let Some(cluster) = change.confirm(&format!("Remove {}", family.agent))? else {
        steps.iter().try_for_each(|step| change.report(report(step)))?;
        return Ok(change.outcome(true));
    };
    let rollout = RolloutArgs { timeout: std::time::Duration::ZERO, parallel: true };
    let job = runner::Job {
        operation: "remove",
        namespace: &state.namespace,
        family,
        selectors: family.selectors([]),
        budget: 0,
        rollout,
    };
    runner::exclusively(job, steps.iter().map(report).collect(), cluster, change, async |runner| {
        for step in &steps {
            runner.delete(&step.kind, step.object(), Dependents::Delete).await?;
            runner.record(step.object(), "Deleted").await;
            runner.done(&report(step))?;
        }
        Ok(())
    })
    .await?;
    Ok(Outcome::Done)
}

async fn read(args: &RemoveArgs, source: &Source) -> Result<State> {
    let (name, namespace) = (daemon_set_name(&args.agent.name)?, source.namespace());
    let neighbours: Vec<Value> =
        source.read(&[Query::all(kind::DAEMON_SET).within(namespace)]).await?.all(&kind::DAEMON_SET)?;
    let family = match find_family(name, namespace, &neighbours) {
        // A removal that was cut off after its last DaemonSet.
        Err(_) if read_run(source, namespace, name).await?.is_some() => {
            Family { agent: name.to_owned(), ..Family::default() }
        }
        found => found?,
    };
    let selectors = family.selectors([]);
    let mut state = read_state(source, namespace, family, &selectors, Depth::Pods).await?;
    read_companions(source, &mut state, &[]).await?;
    Ok(state)
}

/// What says where the rest is goes last, so that a run that is cut off can be repeated.
fn steps(state: &State) -> Vec<Step> {
    let family = &state.family;
    let orphans = state.pods.iter().filter(|pod| family.journal.is_some() && handover::is_orphan(pod)).map(|pod| {
        (kind::POD, json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid}}))
    });
    let mut members: Vec<_> = family.members.iter().collect();
    members.sort_by_key(|member| member.group().is_none());
    let holder = family.journal.iter().map(|(_, holder)| holder);
    let daemon_sets =
        members.into_iter().map(|member| &member.object).chain(holder).map(|object| (kind::DAEMON_SET, object.clone()));
    state
        .companions
        .iter()
        .cloned()
        .chain(orphans)
        .chain(daemon_sets)
        .map(|(kind, object)| Step::new(kind, Some(object), None))
        .collect()
}
