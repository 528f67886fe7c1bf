//! Hands the plan of `resize` to the driver: a patch for each pod, and then one wait for the kubelets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};

use crate::calc::agent::delivery::in_place::{Action, Resize, Verdict};
use crate::calc::agent::review::{Review, warnings};
use crate::calc::risks::{Consent, Risks};
use crate::change::agent::apply::resize_request;
use crate::change::agent::kubelet;
use crate::change::driver::{Change, Done, WRITES_AT_ONCE};
use crate::change::mode::Mode;
use crate::change::progress::{Progress, State};
use crate::change::writer::Writer;
use crate::cli::agent::ResizeArgs;
use crate::cluster::Cluster;
use crate::commands::agent::show;
use crate::error::problem;
use crate::model::query::Query;
use crate::model::words::count;
use crate::output;
use crate::output::data::Items;
use crate::output::page::{Page, View};
use crate::output::table::{Cell, Table};

pub struct ResizePlan {
    pub agent: String,
    pub namespace: String,
    /// The chosen pods of the agent, and the queries that list them.
    pub pods: Vec<Resize>,
    pub queries: Vec<Query>,
    pub is_exact: bool,
}

pub enum Operation<'a> {
    Patch(&'a Resize),
    WaitForKubelets,
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Patch(pod) => pod.fmt(f),
            Self::WaitForKubelets => f.write_str("wait for the kubelets"),
        }
    }
}

pub struct ResizeChange<'a> {
    plan: &'a ResizePlan,
    args: &'a ResizeArgs,
    mode: Mode<'a>,
    review: Review,
    consents: Vec<Consent>,
    operations: Vec<Operation<'a>>,
    /// The pods that have been patched, and whose kubelet has yet to answer.
    awaited: RefCell<Vec<&'a Resize>>,
}

impl ResizePlan {
    fn with(&self, action: Action) -> impl Iterator<Item = &Resize> {
        self.pods.iter().filter(move |pod| pod.action == action)
    }
}

impl<'a> ResizeChange<'a> {
    pub fn new(plan: &'a ResizePlan, args: &'a ResizeArgs, mode: Mode<'a>) -> Self {
        let waits = !mode.is_dry_run() && !args.timeout.is_zero();
        let wait = waits && plan.with(Action::Resize).any(|pod| pod.has_reporting_kubelet);
        Self {
            operations: plan
                .with(Action::Resize)
                .map(Operation::Patch)
                .chain(wait.then_some(Operation::WaitForKubelets))
                .collect(),
            review: Review::of_resizes(&plan.agent, &plan.namespace, &plan.pods),
            consents: Consent::given([(Consent::Force, args.force)]),
            awaited: RefCell::default(),
            plan,
            args,
            mode,
        }
    }

    async fn patch(&self, pod: &'a Resize, writer: &Writer<'_>) -> Result<Option<Done>> {
        if writer.write_if_present(resize_request(pod)).await.with_context(|| format!("cannot {pod}"))?.is_none() {
            output::warn(format!("pod {} is gone", pod.name));
            return Ok(None);
        }
        Ok(Some(match pod.has_reporting_kubelet && !writer.is_dry_run() {
            false => Done::with_result(resized(pod)),
            true if self.args.timeout.is_zero() => Done::with_result(format!("pod/{} patched", pod.name)),
            true => {
                self.awaited.borrow_mut().push(pod);
                Done::default()
            }
        }))
    }

    async fn wait(&self, cluster: &Cluster) -> Result<Option<Done>> {
        let mut patched = self.awaited.take();
        patched.sort_by_key(|pod| (&pod.node, &pod.name));
        let verdicts = kubelet::wait_for_resizes(cluster, &self.plan.queries, &patched, self.args.timeout).await?;
        for (pod, verdict) in &verdicts {
            match verdict {
                Verdict::Applied => self.mode.report(resized(pod))?,
                Verdict::Gone => output::warn(format!("pod {} is gone", pod.name)),
                Verdict::NotApplied(_) => {}
            }
        }
        match kubelet::describe_unapplied(&verdicts).as_slice() {
            [] => Ok(Some(Done::default())),
            reasons => Err(problem(
                format!("{}: the kubelet has not applied every resize\n  {}", self.plan.agent, reasons.join("\n  ")),
                "the kubelet keeps trying unless it is infeasible; to take it back, `resize` to the old size",
            )),
        }
    }

    fn print(&self, page: Page) -> Result<()> {
        let ResizePlan { agent, namespace, .. } = self.plan;
        page.markdown_title(&format!("Plan for {agent} in the namespace {namespace}"))?;
        let [resized, right, skipped] =
            [Action::Resize, Action::Unchanged, Action::Skip].map(|action| self.plan.with(action).count());
        let summary =
            format!("{} to resize in place, {right} right already, {skipped} skipped.", count(resized, "pod"));
        if resized == 0 {
            return output::line(summary);
        }
        let mut table = Table::new(["POD", "NODE", "REQUESTS", "LIMITS"]).dropping(&["POD"]).shortening(&["NODE"]);
        for resize in self.plan.with(Action::Resize) {
            let names = [Cell::from(&resize.name), Cell::from(&resize.node)];
            table.row(names.into_iter().chain(show::old_and_new(Some(&resize.before), &resize.after)));
        }
        page.table(table)?;
        let lines = self.review.describe_containers().into_iter().chain([show::total(&self.review), summary]);
        page.statements(&lines.collect::<Vec<_>>())
    }
}

fn resized(pod: &Resize) -> String {
    format!("pod/{} resized", pod.name)
}

impl<'a> Change for ResizeChange<'a> {
    type Operation = Operation<'a>;

    const IS_ALL_OR_NOTHING: bool = false;

    fn operations(&self) -> &[Operation<'a>] {
        &self.operations
    }

    fn show(&self, view: View) -> Result<()> {
        match view {
            _ if self.args.repeat.watch && self.operations.is_empty() => Ok(()),
            View::Data(format) => format.print(&Items { items: &self.plan.pods }),
            View::Page(page) => self.print(page),
        }
    }

    fn question(&self) -> String {
        "Resize them".into()
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        let mut skipped = BTreeMap::<&str, Vec<String>>::new();
        for pod in &self.plan.pods {
            if let Some(reason) = &pod.reason {
                skipped.entry(reason).or_default().push(format!("\n  {} on {}", pod.name, pod.node));
            }
        }
        let mut risks = Risks::default();
        for (reason, pods) in skipped {
            risks.warn(format!("cannot resize {}: {reason}{}", count(pods.len(), "pod"), pods.concat()));
        }
        let pending = || self.plan.with(Action::Resize);
        risks.warnings.extend(self.review.warnings(self.plan.is_exact));
        risks.warnings.extend(warnings::of_bounds(&self.plan.agent, pending().flat_map(|pod| &pod.overridden)));
        risks.require_force_for_lower_limits(pending().flat_map(Resize::lowered_limits));
        risks.name(&self.plan.agent);
        (risks, &self.consents)
    }

    fn expected_results(&self, operation: &Operation) -> Vec<String> {
        if let Operation::Patch(pod) = operation { vec![resized(pod)] } else { Vec::new() }
    }

    fn concurrency(&self, operation: &Operation) -> usize {
        if let Operation::Patch(_) = operation { WRITES_AT_ONCE } else { 1 }
    }

    async fn execute(&self, operation: &Operation<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        match operation {
            Operation::Patch(pod) => self.patch(pod, writer).await,
            Operation::WaitForKubelets => self.wait(writer.cluster).await,
        }
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        let names: Vec<&str> = self.plan.with(Action::Resize).map(|pod| pod.name.as_str()).collect();
        let (patches, wait) = progress.states.split_at(names.len());
        let mut lines = Progress { states: patches.to_vec(), ..*progress }.summary("pod", names);
        if matches!(wait, [State::NotStarted | State::Started]) {
            lines.push(
                "The kubelets have not confirmed the new sizes. `resize --dry-run` shows any that they refuse.".into(),
            );
        }
        lines
    }
}
