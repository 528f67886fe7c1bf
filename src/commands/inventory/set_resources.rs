//! `set-resources`: change a workload's requests, limits or replicas.

use anyhow::{Context, Result};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use serde_json::Value;

use super::owners;
use crate::calc::inventory::limit_range::LimitRange;
use crate::calc::inventory::set_resources::{self, Edit, Plan, Wanted};
use crate::change::mode::Change;
use crate::cli::inventory::SetResourcesArgs;
use crate::cluster::Cluster;
use crate::cluster::request::{Patch, Path, Request};
use crate::error::api::ErrorKind;
use crate::error::problem;
use crate::model::kind::{self, Kind};
use crate::model::object::Json;
use crate::model::quantity::exact;
use crate::model::query::Query;
use crate::outcome::Outcome;
use crate::output::data::Items;
use crate::output::table::{Cell, Table};
use crate::output::{self, style};
use crate::source::Source;

pub const AUTOSCALER: Kind = Kind::of::<HorizontalPodAutoscaler>(true);

/// A busy controller writes the status often, and each write makes a patch stale.
const MOST_ATTEMPTS: usize = 10;

struct Target<'a> {
    kind: Kind,
    object: Value,
    wanted: Wanted<'a>,
    ranges: Vec<LimitRange>,
}

pub async fn run(args: &SetResourcesArgs, source: &Source) -> Result<Outcome> {
    let change = Change::begin(&args.change, source)?;
    let (kind, object) = workload(args, source).await?;
    let beside = |kind| Query::all(kind).within(source.namespace()).optional();
    let queries: Vec<_> =
        [kind::LIMIT_RANGE].into_iter().chain(args.replicas.map(|_| AUTOSCALER)).map(beside).collect();
    let snapshot = source.read(&queries).await?;
    if snapshot.was_refused(&kind::LIMIT_RANGE) {
        output::warn("you may not list limitranges, so the new size is not checked against them");
    }
    let wanted = Wanted {
        containers: &args.containers,
        requests: &args.requests,
        limits: &args.limits,
        replicas: args.replicas,
    };
    let target = Target { kind, object, wanted, ranges: snapshot.all(&kind::LIMIT_RANGE)? };
    let mut plan = target.plan(&target.object)?;
    if plan.changes.iter().any(|edit| edit.container.is_none()) {
        plan.warnings.extend(set_resources::autoscaler_warning(&target.object, &snapshot.all(&AUTOSCALER)?));
    }

    match args.change.output {
        Some(format) => format.print(&Items { items: [&plan] })?,
        None if plan.changes.is_empty() => {}
        None => print_changes(&plan.changes)?,
    }
    plan.warnings.iter().for_each(output::warn);
    let reference = target.object.reference();
    if plan.changes.is_empty() {
        change.report(format!("{reference} unchanged"))?;
        return Ok(Outcome::Done);
    }
    if let Some(cluster) = change.checker() {
        target.write(cluster, &plan, true).await.with_context(|| format!("{reference} was not changed"))?;
    }
    if let Some(cluster) = change.confirm(&format!("Change {reference}"))? {
        target.write(cluster, &plan, false).await.with_context(|| format!("cannot change {reference}"))?;
    }
    change.report(format!("{reference} configured"))?;
    Ok(change.outcome(true))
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

    /// If the object has changed since it was read, goes on only while the plan stays the one that was shown.
    async fn write(&self, cluster: &Cluster, shown: &Plan, dry_run: bool) -> Result<()> {
        let path = Path::object(&self.kind, &shown.namespace, &shown.name);
        let mut patch = shown.patch.clone();
        for _ in 0..MOST_ATTEMPTS {
            match cluster.call(&Request::patch(path.clone(), Patch::Merge, &patch).dry_run(dry_run)).await {
                Err(error) if error.kind() == ErrorKind::Conflict => {}
                answer => return Ok(answer.map(drop)?),
            }
            let current = cluster.get(&self.kind, &shown.namespace, &shown.name).await?;
            let same = current.filter(|current| current.uid() == self.object.uid());
            match same.map(|current| self.plan(&current)).transpose()? {
                // An attempt whose answer was lost went through.
                Some(plan) if plan.changes.is_empty() => return Ok(()),
                Some(plan) if plan.changes == shown.changes => patch = plan.patch,
                _ => break,
            }
        }
        Err(problem("something else changed it after the plan was made", "run the command again to see a new plan"))
    }
}

fn print_changes(changes: &[Edit]) -> Result<()> {
    let mut table = Table::new(["CONTAINER", "FIELD", "FROM", "TO"]);
    for edit in changes {
        let resource = edit.resource.as_deref();
        let spelled =
            |amount: Option<i64>| amount.map_or("<none>".into(), |amount| exact(resource.unwrap_or(""), amount));
        table.row([
            Cell::from(edit.container.as_deref().unwrap_or("-")),
            resource.map_or(edit.field.into(), |resource| format!("{}.{resource}", edit.field)).into(),
            spelled(edit.from).into(),
            Cell::styled(style::ACCENT, spelled(edit.to)),
        ]);
    }
    table.print()
}
