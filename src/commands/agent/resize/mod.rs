//! `resize`: each running pod gets the size of its own node, in place.

mod change;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};

use self::change::{ResizeChange, ResizePlan};
use super::input::read_rules;
use super::policies;
use super::read::{NamedAgent, read_named};
use crate::calc::agent::delivery::in_place::{self, Action, Resize};
use crate::calc::agent::installed::pods::agent_queries;
use crate::calc::agent::rules::groups::require_known;
use crate::calc::agent::rules::resolved::{Rules, RulesInput};
use crate::change::agent::apply::resize_request;
use crate::change::driver::{self, WRITES_AT_ONCE};
use crate::change::mode::Mode;
use crate::change::writer::Writer;
use crate::cli::agent::ResizeArgs;
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::api::ApiError;
use crate::error::problem;
use crate::model::kind;
use crate::model::node::Node;
use crate::model::query::Query;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::source::Source;

pub async fn run(args: &ResizeArgs, source: &Source) -> Result<Outcome> {
    let repeat = Repeat::begin(&args.repeat, &args.change, source, args.sizing.config.as_slice())?;
    let rules = read_rules(&args.sizing)?;
    let mode = Mode::begin(&args.change, source)?;
    let Some(repeat) = repeat else { return pass(args, &rules, source, mode).await };
    let selectors = read_named(&args.agent, source).await?.agent.selectors([]);
    let pods = agent_queries(&kind::POD, source.namespace(), &selectors)?.into_iter().map(Watched::pods);
    let watched: Vec<_> = pods.chain([Watched::nodes(Query::all(kind::NODE))]).collect();
    let mut rules = LastGood::new(rules);
    repeat.run(&watched, async || pass(args, rules.update(read_rules(&args.sizing)), source, mode).await).await
}

async fn pass(args: &ResizeArgs, rules: &RulesInput, source: &Source, mode: Mode<'_>) -> Result<Outcome> {
    let mut plan = plan(args, rules, source).await?;
    if let Some(cluster) = mode.server() {
        skip_refused(&Writer::dry_run(cluster), &mut plan.pods).await.context("nothing was changed")?;
    }
    let outcome = driver::run(&ResizeChange::new(&plan, args, mode), mode).await?;
    let unapplied = plan.pods.iter().filter(|pod| pod.is_unapplied).count();
    let skipped = plan.pods.iter().filter(|pod| pod.action == Action::Skip).count();
    if mode.is_dry_run() || args.repeat.watch {
        return Ok(outcome);
    } else if unapplied > 0 {
        return Err(problem(
            format!("{}: the kubelet has not applied an earlier resize of {}", plan.agent, count(unapplied, "pod")),
            "remove the cause that it gives above, or `resize` to another size",
        ));
    } else if skipped > 0 && args.sizing.exact {
        return Err(problem(
            format!("{}: {} could not be given the amounts that you named", plan.agent, count(skipped, "pod")),
            "remove the cause that is given above, or use `set-resources`, which replaces the pods",
        ));
    }
    Ok(outcome)
}

async fn plan(args: &ResizeArgs, rules: &RulesInput, source: &Source) -> Result<ResizePlan> {
    let NamedAgent { agent, nodes: mut snapshot, .. } = read_named(&args.agent, source).await?;
    let (namespace, queries) =
        (source.namespace(), agent_queries(&kind::POD, source.namespace(), &agent.selectors([]))?);
    let mut pods = source.read(&queries).await?.pods;
    let policies = policies::read(source, namespace, &agent.name).await?;
    if policies.sizing().is_some() && rules.is_given() {
        output::warn(format!(
            "a policy sizes {}, so a new pod gets the policy's size again; `apply` changes that",
            agent.name
        ));
    }
    let stored = agent.stored_rules(&policies)?;
    let stored = if args.sizing.exact { stored.map(Rules::without_sizes) } else { stored };
    let rules = rules.for_agent(namespace, &agent.name, stored)?;
    let (agent_name, is_exact) = (agent.name.clone(), rules.config.exact);
    let finish = |pods| Ok(ResizePlan { agent: agent_name, namespace: namespace.to_owned(), pods, queries, is_exact });
    if rules.config.skip {
        output::note(format!("The config leaves {} alone.", agent.name));
        return finish(Vec::new());
    }
    let group_of = |node: &Node| rules.grouping.key_of(node).map(|key| key.label());
    // A watch may be waiting for the first node of a group.
    if !args.repeat.watch {
        require_known(&agent.name, &args.only_group, snapshot.nodes.iter().filter_map(group_of))?;
    }
    let is_chosen = |node: &Node| {
        args.selector.matches(&node.labels)
            && (args.only_group.is_empty() || group_of(node).is_some_and(|group| args.only_group.contains(&group)))
    };
    pods.retain(|pod| pod.node_name().and_then(|name| snapshot.node(name)).is_some_and(is_chosen));
    if pods.is_empty() && !(args.selector.is_empty() && args.only_group.is_empty()) {
        output::warn(format!("{} has no pod on the chosen nodes", agent.name));
    }
    let minor = match source.live() {
        Some(cluster) => cluster.minor_version().await?,
        None => None,
    };
    let plan = in_place::plan(&agent, &pods, &snapshot, &rules, minor)?;
    if plan.iter().all(|resize| resize.action != Action::Resize) {
        return finish(plan);
    }
    // Only now is it worth reading every pod, to see what room there is.
    let everything = source.read(&[Query::all(kind::POD).active().optional()]).await?;
    if everything.was_refused(&kind::POD) {
        output::warn("you may not list the pods of all namespaces, so whether there is room is unchecked");
    }
    snapshot.pods = everything.pods;
    finish(in_place::plan(&agent, &pods, &snapshot, &rules, minor)?)
}

/// A pod that the server would refuse to resize, because of a LimitRange or a quota for example, is skipped.
async fn skip_refused(dry_run: &Writer<'_>, pods: &mut [Resize]) -> Result<()> {
    let pending = pods.iter_mut().filter(|pod| pod.action == Action::Resize);
    let trials = stream::iter(pending).map(async |pod| (dry_run.write_if_present(resize_request(pod)).await, pod));
    let mut trials = trials.buffered(WRITES_AT_ONCE);
    while let Some((result, pod)) = trials.next().await {
        match result {
            Err(error) if ApiError::within(&error).is_some_and(ApiError::is_about_the_object) => {
                (pod.action, pod.reason) = (Action::Skip, Some(error.to_string()));
            }
            Err(error) => return Err(error),
            Ok(_) => {}
        }
    }
    Ok(())
}
