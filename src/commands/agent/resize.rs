//! `resize`: each running pod gets the size of its own node, in place.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};

use super::executor::apply::resize_request;
use super::input::read_rules;
use super::policies;
use super::read::{NamedAgent, agent_queries, read_named};
use crate::calc::resize::{self, Action, Resize};
use crate::calc::risks::{Consent, Risks};
use crate::calc::sizing::rules::RulesInput;
use crate::change::driver::{self, Change, Done, WRITES_AT_ONCE};
use crate::change::mode::Mode;
use crate::change::progress::Progress;
use crate::change::writer::Writer;
use crate::cli::agent::ResizeArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Path, Request};
use crate::commands::watch::repeat::{LastGood, Repeat, Watched};
use crate::error::api::ApiError;
use crate::model::kind;
use crate::model::object::Json;
use crate::model::query::Query;
use crate::model::words::count;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::output::table::Table;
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
    let mut pods = plan(args, rules, source).await?;
    if let Some(cluster) = mode.server() {
        skip_refused(&Writer::dry_run(cluster), &mut pods).await.context("nothing was changed")?;
    }
    let pending = pods.iter().filter(|pod| pod.action == Action::Resize).cloned().collect();
    let consents = Consent::given([(Consent::Force, args.force)]);
    driver::run(&ResizeChange { pods, pending, consents, is_watching: args.repeat.watch }, mode).await
}

async fn plan(args: &ResizeArgs, rules: &RulesInput, source: &Source) -> Result<Vec<Resize>> {
    let NamedAgent { agent, nodes: mut snapshot, .. } = read_named(&args.agent, source).await?;
    let pods = source.read(&agent_queries(&kind::POD, source.namespace(), &agent.selectors([]))?).await?.pods;
    let policy = policies::read(source, source.namespace(), &agent.name).await?.record()?;
    if policy.is_some() && rules.is_given() {
        output::warn(format!(
            "a policy sizes {}, so a new pod gets the policy's size again; `apply` changes that",
            agent.name
        ));
    }
    let stored = policy.map(|policy| policy.config).or(agent.catch_all_record().map(|record| record.config));
    let rules = rules.for_agent(source.namespace(), &agent.name, stored)?;
    if rules.config.skip {
        output::note(format!("The config leaves {} alone.", agent.name));
        return Ok(Vec::new());
    }
    let mut minor = None;
    if let Some(cluster) = source.live() {
        let version = cluster.call(&Request::get(Path::fixed("/version"))).await?;
        minor = version.text(&["minor"]).trim_end_matches('+').parse().ok();
    }
    let plan = resize::plan(&agent, &pods, &snapshot, &rules, minor)?;
    if plan.iter().all(|resize| resize.action != Action::Resize) {
        return Ok(plan);
    }
    // Only now is it worth reading every pod, to see what room there is.
    let everything = source.read(&[Query::all(kind::POD).active().optional()]).await?;
    if everything.was_refused(&kind::POD) {
        output::warn("you may not list the pods of all namespaces, so whether there is room is unchecked");
    }
    snapshot.pods = everything.pods;
    resize::plan(&agent, &pods, &snapshot, &rules, minor)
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

struct ResizeChange {
    /// All of the agent's pods, and those of them that are to be resized.
    pods: Vec<Resize>,
    pending: Vec<Resize>,
    consents: Vec<Consent>,
    is_watching: bool,
}

impl Change for ResizeChange {
    type Operation = Resize;

    const IS_ALL_OR_NOTHING: bool = false;

    fn operations(&self) -> &[Resize] {
        &self.pending
    }

    fn show(&self, view: View) -> Result<()> {
        match view {
            _ if self.is_watching && self.pending.is_empty() => Ok(()),
            View::Data(format) => format.print(&Items { items: &self.pods }),
            View::Page(_) => print(&self.pods),
        }
    }

    fn question(&self) -> String {
        "Resize them".into()
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        let mut skipped = BTreeMap::<&str, Vec<String>>::new();
        for pod in &self.pods {
            if let Some(reason) = &pod.reason {
                skipped.entry(reason).or_default().push(format!("\n  {} on {}", pod.name, pod.node));
            }
        }
        let mut risks = Risks::default();
        for (reason, pods) in skipped {
            risks.warn(format!("cannot resize {}: {reason}{}", count(pods.len(), "pod"), pods.concat()));
        }
        risks.require_force_for_lower_limits(self.pending.iter().flat_map(Resize::lowered_limits));
        (risks, &self.consents)
    }

    fn expected_results(&self, pod: &Resize) -> Vec<String> {
        vec![format!("pod/{} resized", pod.name)]
    }

    fn concurrency(&self, _: &Resize) -> usize {
        WRITES_AT_ONCE
    }

    async fn execute(&self, pod: &Resize, writer: &Writer<'_>) -> Result<Option<Done>> {
        if writer.write_if_present(resize_request(pod)).await.with_context(|| format!("cannot {pod}"))?.is_none() {
            output::warn(format!("pod {} is gone", pod.name));
            return Ok(None);
        }
        Ok(self.expected_results(pod).pop().map(Done::with_result))
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        progress.summary("pod", self.pending.iter().map(|pod| pod.name.as_str()))
    }
}

fn print(plan: &[Resize]) -> Result<()> {
    let number = |action| plan.iter().filter(|resize| resize.action == action).count();
    if number(Action::Resize) > 0 {
        let mut table = Table::new(["POD", "NODE", "REQUESTS", "LIMITS", "BEFORE"]);
        for resize in plan.iter().filter(|resize| resize.action == Action::Resize) {
            table.row([
                &resize.name,
                &resize.node,
                &resize.after.requests.pair(),
                &resize.after.limits.pair(),
                &resize.before.requests.pair(),
            ]);
        }
        table.print()?;
        output::line("")?;
    }
    let (resized, right, skipped) = (number(Action::Resize), number(Action::Unchanged), number(Action::Skip));
    output::line(format!("{} to resize in place, {right} right already, {skipped} skipped.", count(resized, "pod")))
}
