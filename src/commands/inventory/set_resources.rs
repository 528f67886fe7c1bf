//! `set-resources`: change a workload's requests, limits or replicas.

use anyhow::{Context, Result};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use serde_json::Value;

use super::owners;
use crate::calc::inventory::limit_range::LimitRange;
use crate::calc::inventory::set_resources::{self, Plan, Wanted, suspect_cpu};
use crate::calc::risks::{Consent, Risks};
use crate::change::conflict::retry_on_conflict;
use crate::change::driver::{self, Change, Done};
use crate::change::helm;
use crate::change::mode::Mode;
use crate::change::progress::Progress;
use crate::change::writer::Writer;
use crate::cli::inventory::SetResourcesArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::commands::agent::input::daemon_set_name;
use crate::commands::agent::{set_resources as of_agent, show};
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::query::Query;
use crate::outcome::Outcome;
use crate::output;
use crate::output::data::Items;
use crate::output::page::View;
use crate::source::Source;

pub const AUTOSCALER: Kind = Kind::of::<HorizontalPodAutoscaler>(true);

/// A busy controller writes the workload's status often, and each of its writes is a conflict for us.
const CONFLICT_RETRIES: usize = 9;

struct Target<'a> {
    kind: Kind,
    object: Value,
    wanted: Wanted<'a>,
    ranges: Vec<LimitRange>,
}

pub async fn run(args: &SetResourcesArgs, source: &Source) -> Result<Outcome> {
    let mode = Mode::begin(&args.change, source)?;
    if !args.group.only_group.is_empty() {
        return of_agent::run(args, daemon_set_name(&args.object)?, source, mode).await;
    }
    let (kind, object) = workload(args, source).await?;
    if kind == kind::DAEMON_SET && args.replicas.is_none() {
        return of_agent::run(args, object.name(), source, mode).await;
    }
    let beside = |kind| Query::all(kind).within(source.namespace()).optional();
    let queries: Vec<_> =
        [kind::LIMIT_RANGE].into_iter().chain(args.replicas.map(|_| AUTOSCALER)).map(beside).collect();
    let snapshot = source.read(&queries).await?;
    if snapshot.was_refused(&kind::LIMIT_RANGE) {
        output::warn("you may not list limitranges, so the new size is not checked against them");
    }
    let target = Target { kind, object, wanted: args.wanted(), ranges: snapshot.all(&kind::LIMIT_RANGE)? };
    let mut plan = target.plan(&target.object)?;
    if plan.changes.iter().any(|edit| edit.container.is_none()) {
        plan.warnings.extend(set_resources::autoscaler_warning(&target.object, &snapshot.all(&AUTOSCALER)?));
    }
    let consents = args.group.consents.given();
    driver::run(&SetResources { target, plan, consents }, mode).await
}

async fn workload(args: &SetResourcesArgs, source: &Source) -> Result<(Kind, Value)> {
    let (kind, object) = owners::get(source, &args.object).await?;
    if kind != kind::POD {
        return Ok((kind, object));
    }
    let pod = object.reference();
    let chain = owners::chain(source, object).await?;
    if let Some(node) = chain.static_pod_node() {
        return Err(problem(format!("{pod} is a static pod"), format!("change its manifest file on the node {node}")));
    }
    let root = chain.root();
    match (&chain.doubt, source.kind_of(&root.api_version, &root.kind).await?) {
        (None, Some(kind)) => {
            if kind != kind::POD {
                output::note(format!("The root controller of {pod} is {}.", root.reference()));
            }
            Ok((kind, root.object.clone()))
        }
        (doubt, _) => Err(problem(
            format!("the root controller of {pod} is not certain: {}", doubt.as_deref().unwrap_or("its kind is gone")),
            "name the workload itself, as KIND/NAME",
        )),
    }
}

impl Target<'_> {
    fn plan(&self, object: &Value) -> Result<Plan> {
        set_resources::plan(&self.kind, object, &self.wanted, &self.ranges)
    }
}

struct SetResources<'a> {
    target: Target<'a>,
    plan: Plan,
    consents: Vec<Consent>,
}

impl Change for SetResources<'_> {
    /// The whole plan is one patch.
    type Operation = Plan;

    const IS_ALL_OR_NOTHING: bool = true;

    fn operations(&self) -> &[Plan] {
        if self.plan.changes.is_empty() { &[] } else { std::slice::from_ref(&self.plan) }
    }

    fn show(&self, view: View) -> Result<()> {
        match view {
            View::Data(format) => format.print(&Items { items: [&self.plan] }),
            View::Page(_) if self.plan.changes.is_empty() => Ok(()),
            View::Page(page) => show::edits(page, &self.plan),
        }
    }

    fn question(&self) -> String {
        format!("Change {}", self.target.object.reference())
    }

    fn risks(&self) -> (Risks, &[Consent]) {
        let mut risks = Risks { warnings: self.plan.warnings.clone(), ..Risks::default() };
        risks.require_force_for_lower_limits(self.plan.lowered_limits.clone());
        let requests = self.plan.changes.iter().filter(|edit| edit.field == "requests");
        for message in requests.filter_map(|edit| suspect_cpu(edit.resource.as_deref()?, edit.to?)) {
            risks.warnings.retain(|warning| *warning != message);
            risks.require(Consent::Force, message, "add the `m`, or pass --force if the nodes have that many");
        }
        (risks, &self.consents)
    }

    fn unchanged(&self) -> Vec<String> {
        Vec::from_iter(self.plan.changes.is_empty().then(|| format!("{} unchanged", self.target.object.reference())))
    }

    fn expected_results(&self, _: &Plan) -> Vec<String> {
        vec![format!("{} configured", self.target.object.reference())]
    }

    fn refusal(&self, _: &Plan) -> String {
        format!("{} was not changed", self.target.object.reference())
    }

    /// If the object has changed since it was read, this goes on only while the plan stays the one that was shown.
    async fn execute(&self, shown: &Plan, writer: &Writer<'_>) -> Result<Option<Done>> {
        let Target { kind, object, .. } = &self.target;
        let attempt = async |is_retry| {
            let mut patch = shown.patch.clone();
            if is_retry {
                let current = writer.cluster.get(kind, &shown.namespace, &shown.name).await?;
                let current = current.filter(|current| current.uid() == object.uid());
                match current.map(|current| self.target.plan(&current)).transpose()? {
                    // An earlier attempt went through, and only its answer was lost.
                    Some(plan) if plan.changes.is_empty() => return Ok(()),
                    Some(plan) if plan.changes == shown.changes => patch = plan.patch,
                    _ => {
                        let hint = "run the command again to see a new plan";
                        return Err(problem("something else changed it after the plan was made", hint));
                    }
                }
            }
            let path = Path::object(kind, &shown.namespace, &shown.name);
            helm::give_up_fields(writer, kind, writer.write(Request::patch(path, Patch::Merge, &patch)).await?).await;
            Ok(())
        };
        let result = retry_on_conflict(CONFLICT_RETRIES, attempt).await;
        if writer.is_dry_run() { result } else { result.with_context(|| format!("cannot {shown}")) }?;
        Ok(self.expected_results(shown).pop().map(Done::with_result))
    }

    async fn account(&self, progress: &Progress, _: &Cluster) -> Vec<String> {
        let doubt = || {
            format!(
                "{} may or may not have been changed. Running the command again is safe.",
                self.target.object.reference()
            )
        };
        Vec::from_iter((!progress.is_complete()).then(doubt))
    }
}
