//! Checks sizes that are only printed. Whatever installs them deletes each running pod before it finds that they do not fit.

use anyhow::Result;

use super::planning::Planner;
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::wanted::Wanted;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::output;
use crate::source::Source;

/// Fails if the nodes, a quota or a LimitRange have no room for a new pod. Printing needs no right to read those, so
/// what the user may not read gets a warning.
pub async fn require_fit(source: &Source, wanted: &[Wanted], mut observed: Observed, force: bool) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let plans = match Planner::for_print(source).plan(wanted, &mut observed).await {
        Ok(plans) => plans,
        // A server that fails for a moment must not let a scheduled job commit sizes that were never checked.
        Err(error) if !force && kind_of(&error).is_some_and(|kind| kind != ErrorKind::Forbidden) => {
            return Err(error.context("cannot check that the new pods fit"));
        }
        Err(error) => {
            output::warn(format!("it is not known whether the new pods fit: {error:#}"));
            return Ok(());
        }
    };
    let mut namespaces = observed.namespaces.values();
    if observed.all_pods.is_unknown() || namespaces.any(|own| own.quotas.is_unknown() || own.limit_ranges.is_unknown())
    {
        output::warn("you may not list all pods, quotas and LimitRanges, so it is not known whether the new pods fit");
    }
    let misfits = Vec::from_iter(plans.into_iter().flat_map(|planned| planned.plan.risks.misfits));
    if force || misfits.is_empty() {
        misfits.into_iter().for_each(output::warn);
        return Ok(());
    }
    Err(problem(
        misfits.join("\n"),
        "make room for them or choose smaller sizes, or print them all the same with --force",
    ))
}
