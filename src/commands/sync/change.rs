//! Hands a sync to the driver. One operation is one node.

use anyhow::{Context, Result};
use serde_json::json;

use super::delete::{Deleter, RecheckFailed};
use super::instances::Instances;
use super::{show, update};
use crate::calc::risks::{Consent, Risks};
use crate::calc::sync::plan::{Action, Plan, Step};
use crate::change::driver::{Change, Done, WRITES_AT_ONCE};
use crate::change::event::Event;
use crate::change::progress::Progress;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::api::ApiError;
use crate::output;
use crate::output::page::View;

pub struct SyncChange<'a> {
    plan: &'a Plan<'a>,
    risks: Risks,
    consents: Vec<Consent>,
    operations: Vec<&'a Step<'a>>,
    deleter: Deleter<'a>,
    /// False under `--watch` if the last pass showed the same plan.
    is_new: bool,
}

impl<'a> SyncChange<'a> {
    pub fn new(plan: &'a Plan<'a>, risks: Risks, instances: &'a Instances<'a>, is_new: bool) -> Self {
        let consents = Consent::given([(Consent::Force, instances.args.force)]);
        Self { plan, risks, consents, operations: plan.operations(), deleter: Deleter::new(instances), is_new }
    }
}

impl<'a> Change for SyncChange<'a> {
    type Operation = &'a Step<'a>;

    const IS_ALL_OR_NOTHING: bool = false;

    fn operations(&self) -> &[&'a Step<'a>] {
        &self.operations
    }

    fn show(&self, view: View) -> Result<()> {
        if self.is_new {
            match view {
                View::Data(format) => format.print(&show::Report::of(self.plan))?,
                View::Page(page) => show::print(page, self.plan)?,
            }
            show::warn(self.plan);
        }
        // The updates go ahead all the same, so this is not an obstacle.
        self.plan.prune_refusal.iter().for_each(|refusal| output::error(&refusal.to_error()));
        Ok(())
    }

    fn question(&self) -> String {
        show::question(self.plan)
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        (self.risks.clone(), &self.consents)
    }

    fn concurrency(&self, step: &&Step) -> usize {
        if step.action == Action::Delete { 1 } else { WRITES_AT_ONCE }
    }

    async fn execute(&self, step: &&Step<'a>, writer: &Writer<'_>) -> Result<Option<Done>> {
        match step.machine.filter(|_| step.action == Action::Update) {
            Some(instance) => update::update(step, instance, writer).await.map(Some),
            None => self.deleter.delete(step, writer).await.with_context(|| format!("cannot {step}")),
        }
    }

    fn ends_the_run(&self, error: &anyhow::Error) -> bool {
        error.is::<RecheckFailed>()
    }

    fn failure_event(&self, step: &&Step, error: &anyhow::Error) -> Option<Event> {
        let is_about_this_node = !ApiError::within(error).is_some_and(ApiError::affects_every_object);
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": step.name, "uid": step.node.uid}});
        (step.action == Action::Update && is_about_this_node)
            .then(|| Event::warning(&node, "FailedSyncNode", &format!("{error:#}")))
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        progress.summary("node", self.operations.iter().map(|step| step.name))
    }
}
