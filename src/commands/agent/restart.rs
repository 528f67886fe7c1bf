//! `restart`: roll every group, within one budget.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::apply::require_patience;
use super::runner::{self, Runner};
use super::show::restart_summary;
use super::state::{Named, read_named, read_run};
use crate::calc::agent::family::Member;
use crate::calc::agent::manifest::{DaemonSet, RESTARTED_AT};
use crate::calc::agent::record::{Held, Stored};
use crate::calc::agent::rollout::{self, Pace};
use crate::calc::agent::{risks, status};
use crate::change::mode::Change;
use crate::cli::agent::RestartArgs;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::problem;
use crate::model::kind;
use crate::model::object::Json;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::source::Source;

pub async fn run(args: &RestartArgs, source: &Source) -> Result<Outcome> {
    let change = Change::begin(&args.change, source)?;
    let Named { snapshot, family, .. } = read_named(&args.agent, source).await?;
    let earlier = read_run(source, source.namespace(), &family.agent).await?;
    if let Some(other) = status::unfinished(&family, earlier.as_ref())
        .filter(|_| earlier.as_ref().is_none_or(|run| run.operation != "restart"))
    {
        return Err(problem(other, "finish that first"));
    }
    let mut members: Vec<DaemonSet> = family.members.iter().map(as_released).collect::<Result<_>>()?;
    members.sort_by_key(|member| (!member.is_troubled(), member.status.desired_number_scheduled));
    let pods =
        |member: &DaemonSet| if member.strategy.is_on_delete() { 0 } else { member.status.desired_number_scheduled };
    let nodes = snapshot.nodes.iter().filter(|node| members.iter().any(|member| member.may_run(node))).count();
    let budget = members.iter().map(|member| member.strategy.max_unavailable(nodes)).min().unwrap_or(1);
    match args.change.output {
        Some(format) => {
            let items = members.iter().map(
                |member| json!({"name": member.name(), "namespace": source.namespace(), "restarts": pods(member)}),
            );
            format.print(&Items { items: items.collect::<Vec<_>>() })?;
        }
        None => output::line(format!(
            "{}: {}",
            family.agent,
            restart_summary(members.iter().map(pods).sum(), budget, args.rollout.parallel)
        ))?,
    }
    members.iter().take(1).filter_map(risks::surge_clash).for_each(output::warn);
    if members.iter().any(|member| member.strategy.is_on_delete()) {
        output::warn(
            "the update strategy is OnDelete: its pods are only marked as out of date, and restart when deleted",
        );
    }
    require_patience(args.rollout, members.len() > 1)?;
    let report = |member: &DaemonSet| format!("daemonset.apps/{} restarted", member.name());
    let Some(cluster) = change.confirm("Restart it")? else {
        members.iter().try_for_each(|member| change.report(report(member)))?;
        return Ok(change.outcome(true));
    };
    let job = runner::Job {
        operation: "restart",
        namespace: source.namespace(),
        family: &family,
        selectors: family.selectors([]),
        budget,
        rollout: args.rollout,
    };
    runner::exclusively(job, members.iter().map(report).collect(), cluster, change, async |runner| {
        for member in &members {
            runner.roll(member, async |pace| restart(runner, member, pace).await).await?;
            runner.done(&report(member))?;
        }
        runner.await_all(&members.iter().collect::<Vec<_>>()).await
    })
    .await?;
    Ok(Outcome::Done)
}

fn as_released(member: &Member) -> Result<DaemonSet> {
    DaemonSet::new(rollout::release(&member.object)?)
}

/// A resumed run has its first start time, so groups that are done do not restart again.
async fn restart(runner: &Runner<'_>, member: &DaemonSet, pace: Pace) -> Result<Value> {
    let own = json!({"metadata": {"annotations": {Held::ANNOTATION: null}}, "spec": {"updateStrategy": member.object.at(&["spec", "updateStrategy"])}});
    let mut patch = pace.imposed_on(&own);
    *patch.make(&["spec", "template", "metadata", "annotations", RESTARTED_AT]) = runner.started().into();
    let request =
        Request::patch(Path::object(&kind::DAEMON_SET, &member.meta.namespace, member.name()), Patch::Merge, &patch);
    runner.write(&request).await.with_context(|| format!("cannot restart {}", member.name()))
}
